import pytest

from jobmtl.data.output import write_rows
from jobmtl.data.postings import as_row
from jobmtl.storage import StoragePath
from tests.support import TINY_FLAGS, command, english


@pytest.fixture
def learn(tmp_path):
    """The command line for a small file with a column name of its own."""
    rows = [as_row(posting) for posting in english(150)]
    write_rows(
        ({"text": row.pop("body"), **row} for row in rows), StoragePath.at(tmp_path / "data.csv")
    )
    data = [tmp_path / "data.csv", "--column", "body=text", "--out", tmp_path / "run"]
    return lambda verb, *options: command(verb, *data, *TINY_FLAGS, *options)
