import json
import lzma
import tarfile
from pathlib import Path

import pytest

from tests.formats.unguarded import record_of

ARCHIVES = sorted(Path(__file__).parent.glob("format-*.tar.xz"))


@pytest.fixture(scope="session", params=ARCHIVES, ids=lambda path: path.name.partition(".")[0])
def archive(request):
    return request.param


@pytest.fixture(scope="session")
def released(archive, tmp_path_factory):
    """The folder that `make.py` filled with one released version. Tests must not change it."""
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(archive) as tar:
        tar.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="session")
def expected(released):
    """What that version predicted and scored, and how its interrupted runs ended."""
    return json.loads((released / "expected.json").read_bytes())


@pytest.fixture(scope="session")
def unguarded(archive):
    """What that version's models predicted and scored with their guards off."""
    return json.loads(lzma.decompress(record_of(archive).read_bytes()))
