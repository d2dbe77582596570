"""What `predict --out` writes."""

import csv
import datetime
import json

import openpyxl
import pyarrow
import pytest
from openpyxl.utils.escape import unescape
from pyarrow import parquet

from tests.support import json_lines

ROWS = [
    {
        "id": "007",
        "body": "経理を募集します。",
        "headline": "=1+1",
        "input_headline": "a\x01_x0041_",
    },
    {"id": 8, "body": " ", "pay": -5, "=cmd": "@SUM(A1)"},
    {"body": "看護師を募集。\ud800", "tags": ["a", "b"], "pay": 2.5},
]


def read_back(path):
    if path.suffix == ".jsonl":
        return json_lines(path.read_text(encoding="utf-8"))
    if path.suffix == ".parquet":
        return parquet.read_table(path).to_pylist()
    if path.suffix == ".csv":
        assert path.read_bytes().startswith(b"\xef\xbb\xbf")
        with path.open(encoding="utf-8-sig", newline="") as lines:
            return list(csv.DictReader(lines))
    cells = list(openpyxl.load_workbook(path).active.iter_rows())
    assert not [cell for row in cells for cell in row if cell.data_type == "f"]
    header, *rows = (
        [unescape(c.value) if c.data_type == "s" else c.value for c in r] for r in cells
    )
    return [dict(zip(header, row, strict=True)) for row in rows]


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".xlsx", ".parquet"])
def test_input_columns_are_kept_beside_the_predictions(jobmtl, japanese_run, tmp_path, suffix):
    data, out = tmp_path / "in.jsonl", tmp_path / f"out{suffix}"
    data.write_text("\n".join([*map(json.dumps, ROWS), "{broken"]))
    result = jobmtl("predict", japanese_run, data, "--out", out)
    assert result.code == 0 and "row 2" in result.err and "row 4" in result.err
    rows, guard = read_back(out), "'" * (suffix == ".csv")

    assert [str(row["id"]) for row in rows] == ["007", "8", "3", "4"]
    assert [(bool(row["headline"]), bool(row["error"])) for row in rows] == [(1, 0), (0, 1)] * 2
    first, second, *_ = rows
    assert first["body"] == ROWS[0]["body"] and "経理" in first["headline"]
    assert first["input_input_headline"] == f"{guard}=1+1"
    assert first["input_headline"] == ROWS[0]["input_headline"]
    assert second[f"{guard}=cmd"] == f"{guard}@SUM(A1)" and float(second["pay"]) == -5
    assert sorted(path.name for path in tmp_path.iterdir()) == [data.name, out.name]


def test_parquet_keeps_its_own_types_and_other_formats_take_them(jobmtl, japanese_run, tmp_path):
    table = pyarrow.table(
        {"求人ID": [5], "本文": ["経理を募集"], "掲載日": [datetime.date(2026, 3, 1)]}
    )
    parquet.write_table(table, tmp_path / "in.parquet")
    for suffix in (".parquet", ".jsonl", ".xlsx"):
        jobmtl("predict", japanese_run, tmp_path / "in.parquet", "--out", tmp_path / f"out{suffix}")
        (row,) = read_back(tmp_path / f"out{suffix}")
        assert (row["id"], str(row["掲載日"])) == (5, "2026-03-01")
    assert parquet.read_table(tmp_path / "out.parquet").select(table.column_names) == table


def test_ambiguous_columns_are_ignored_unless_they_are_read(jobmtl, japanese_run, tmp_path):
    (tmp_path / "in.csv").write_text("本文,見出し,タイトル\n経理を募集,a,b\n", encoding="utf-8")
    (row,) = json_lines(jobmtl("predict", japanese_run, tmp_path / "in.csv").out)
    assert (row["見出し"], row["error"]) == ("a", None)
