"""The writers of CSV and Excel, against other programs' readers and writers."""

import csv
import datetime
import io
import zipfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.utils.escape import unescape

from jobmtl.data.output import write_rows
from jobmtl.storage import StoragePath

CELLS = st.none() | st.integers() | st.booleans() | st.text(',"\r\n a求\t;')


@settings(derandomize=True, deadline=None, max_examples=50)
@given(cells=st.lists(CELLS, min_size=1, max_size=3))
def test_csv_is_what_the_standard_library_writes(tmp_path_factory, cells):
    path, expected = tmp_path_factory.mktemp("csv") / "a.csv", io.StringIO()
    row = {f"c{n}": cell for n, cell in enumerate(cells)}
    write_rows([row], StoragePath.at(path))
    csv.writer(expected).writerows([row, cells])
    assert path.read_bytes().decode("utf-8-sig") == expected.getvalue()


SAME = [7, -2.5, 1e-9, 10**15 - 1, True, False, None, "007", "=1+1", "#N/A", " <a>&amp;]]> \n"]
ESCAPED = ["a\r\n\x00\uffff", "_x0041_", "a_b_"]
CHANGED = [
    (10**15, "1000000000000000"),
    (float("nan"), None),
    ("", None),
    ("\ud800", "\\ud800"),
    (datetime.date(2026, 3, 1), "2026-03-01"),
    (["a", {"b": 1, "c": 2}], "a\n1 2"),
    ("あ" * 40_000, "あ" * 32_766 + "…"),
]


def test_a_workbook_keeps_each_value_and_its_type(tmp_path):
    pairs = [(value, value) for value in SAME + ESCAPED] * 2 + CHANGED  # past column Z
    row = {f"c{n}": value for n, (value, _) in enumerate(pairs)}
    write_rows([row, row], StoragePath.at(tmp_path / "a.xlsx"))

    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx")["Predictions"]
    header, *rows = sheet.iter_rows()
    assert [cell.value for cell in header] == list(row) and sheet.freeze_panes == "A2"
    assert len(rows) == 2
    for cell, (_, expected) in zip(rows[1], pairs, strict=True):
        value = unescape(cell.value) if cell.data_type == "s" else cell.value
        assert (value, type(value)) == (expected, type(expected))
        assert cell.data_type not in "fe"


@pytest.mark.parametrize(("count", "extent"), [(0, "A1:A1"), (3, "A1:B4")])
def test_a_workbook_states_its_extent(tmp_path, count, extent):
    write_rows([{"a": 1, "b": None}] * count, StoragePath.at(tmp_path / "a.xlsx"))
    with zipfile.ZipFile(tmp_path / "a.xlsx") as book:
        assert f'<dimension ref="{extent}"/>' in book.read("xl/worksheets/sheet1.xml").decode()
