import json
import tarfile
from pathlib import Path

import pytest

ARCHIVES = sorted(Path(__file__).parent.glob("format-*.tar.xz"))


@pytest.fixture(scope="session", params=ARCHIVES, ids=lambda path: path.name.partition(".")[0])
def released(request, tmp_path_factory):
    """The folder that `make.py` filled with one released version. Tests must not change it."""
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(request.param) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="session")
def expected(released):
    """What that version predicted and scored, and how its interrupted runs ended."""
    return json.loads((released / "expected.json").read_bytes())
