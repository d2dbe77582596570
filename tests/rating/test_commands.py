"""`jobmtl rating sheet` and `jobmtl rating tally`, as a user types them."""

import json
import zipfile
from pathlib import Path

import pytest
from openpyxl import load_workbook

from jobmtl.data.output import write_rows
from jobmtl.storage import StoragePath
from tests.support import english, save_postings, save_run

POSTINGS = english(8, seed=7)
SHEET = ["rating", "sheet", "rows.jsonl", "--against", "rival=rival.csv"]


@pytest.fixture(autouse=True)
def sheet(jobmtl, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_postings(POSTINGS, tmp_path / "rows.jsonl")
    rows = [
        {"id": p.id, "headline": f"Job {n}", "flags": ["rough"] * (n < 2), "quality": n / 10}
        for n, p in enumerate(POSTINGS)
    ]
    write_rows(rows[::-1], StoragePath.at("rival.csv"))
    assert jobmtl(*SHEET, "--out", "sheet.xlsx").code == 0


def fill(name, source="sheet.xlsx", **cells):
    """Rejects the rival's headlines and publishes the rest. Row 2 is a body; 3 and 4 headlines."""
    book = load_workbook(source)
    tab = book["Headlines"]
    for code, text, verdict, *_ in tab.iter_rows(min_row=2):
        if code.value.count("-") == 2:
            verdict.value = "reject" if text.value.startswith("Job") else " Publish"
    for cell, value in cells.items():
        tab[cell] = tab[value[1:]].value if str(value).startswith("=") else value
    book.save(name)
    return name


def test_renamed_copies_are_tallied(jobmtl):
    copies = fill("ann.xlsx"), fill("bo.xlsx", C3=None)
    result = json.loads(jobmtl("rating", "tally", *copies, "--json").out)
    assert (result["unrated"], result["unrated_by_sheet"]) == (0, {"ann.xlsx": 0, "bo.xlsx": 1})
    assert result["systems"]["rival"]["shares"]["rejected_flagged"]["value"] == 0.25
    table = jobmtl("rating", "tally", "bo.xlsx").out
    assert "reference minus rival: +100 points" in table and "Promised" in table
    assert "Unrated: 1 of 16" in table


def test_flags_and_quality_are_matched_by_id():
    for item in json.loads(Path("sheet.key.json").read_bytes())["items"]:
        n = int(item["id"][-1])
        expected = {"headline": f"Job {n}", "is_flagged": n < 2, "quality": n / 10}
        assert item["answers"]["rival"] == expected


def test_no_part_of_the_workbook_names_a_system():
    with zipfile.ZipFile("sheet.xlsx") as book:
        assert not any(b"rival" in book.read(part) for part in book.namelist())


def test_neither_a_sheet_nor_its_key_is_overwritten(jobmtl):
    fill("sheet.xlsx")
    before = {path: path.read_bytes() for path in Path().glob("sheet.*")}
    for out in ("sheet.xlsx", "sheet.csv"):
        assert "Give another --out" in jobmtl(*SHEET, "--seed", 1, "--out", out).err
    assert before == {path: path.read_bytes() for path in Path().glob("sheet.*")}


def test_a_key_elsewhere_must_be_named_and_be_the_sheets_own(jobmtl):
    Path("sheet.key.json").rename("secret.json")
    jobmtl(*SHEET, "--seed", 1, "--out", "other.xlsx")
    tally = ["rating", "tally", fill("ann.xlsx")]
    assert "No key beside ann.xlsx" in jobmtl(*tally).err
    assert "one sheet at a time" in jobmtl(*tally, "--key", "other.key.json").err
    assert jobmtl(*tally, "--key", "secret.json").code == 0


@pytest.mark.parametrize(
    ("cells", "code", "message"),
    [
        ({"C3": "good"}, 1, "Row 3 of ann.xlsx has the verdict 'good'"),
        ({"D3": "×"}, 1, "Put x or ○"),
        ({"C2": "edit"}, 1, "no headline's code"),
        ({"B3": "=B4"}, 1, "sort only whole rows"),
        ({"A3": "=A4", "B3": "=B4"}, 1, "again, differently"),
        ({"C1": "Mine"}, 1, "no column Verdict"),
        ({"B3": "Better words"}, 0, "row 3 has a reworded headline"),
        ({"C3": "publish", "D3": True}, 0, "rule out publishing"),
        ({"A3": None, "C3": None}, 0, "no row for 1 of"),
    ],
)
def test_an_editors_slip_is_named(jobmtl, cells, code, message):
    result = jobmtl("rating", "tally", fill("ann.xlsx", **cells))
    assert result.code == code and message in result.err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("tally sheet.xlsx", "None of the 16 headlines has a verdict"),
        ("tally sheet.xlsx ./sheet.xlsx", "named twice"),
        ("tally sheet.key.json", "is a key"),
        ("tally absent.xlsx", "Check the path"),
        ("tally rival.csv", "no column Code"),
        ("tally sheet.xlsx --key rows.jsonl", "isn't a key"),
        ("sheet rows.jsonl --out new.xlsx", "nothing to rate"),
        ("sheet rows.jsonl --out new.pdf --against a=rival.csv", ".xlsx or .csv"),
        ("sheet rows.jsonl --out new.csv --against reference=rival.csv", "called reference"),
        ("sheet rows.jsonl --out new.csv --against a=rival.csv --max-chars 9", "only to a model"),
    ],
)
def test_bad_input_gets_a_short_error(jobmtl, command, message):
    result = jobmtl("rating", *command.split())
    assert (result.code, result.out) == (1, "") and message in result.err.splitlines()[-1]


def test_a_model_comes_first_and_is_not_rated_on_its_training_rows(jobmtl, tmp_path):
    trained = english(30)
    save_run(tmp_path / "run", trained, english(6, seed=1), {"train.epochs": 1})
    save_postings([*trained, *POSTINGS], tmp_path / "rows.jsonl")
    assert "Left out 30 rows" in jobmtl(*SHEET, "--model", "run", "--out", "new.csv").err
    key = json.loads(Path("new.key.json").read_bytes())
    assert [*key["systems"]] == ["model", "rival", "reference"]
    assert {item["id"] for item in key["items"]} == {posting.id for posting in POSTINGS}
