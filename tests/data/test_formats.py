"""The same postings as different programs save them."""

import csv
import gzip
import io
import json

import openpyxl
import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from jobmtl.data.columns import parse_columns
from jobmtl.data.labels import relabelled
from jobmtl.data.postings import read_postings
from jobmtl.errors import DataError
from jobmtl.schema import Posting

EXPECTED = [
    Posting("007", '経理です。\n"髙橋"㈱, 東京; 駅前|3分', "経理募集！", "経理", ("NA",)),
    Posting("010", "Sales, mostly", "R&D sales", None, ("営業",)),
]
CELLS = [[p.id, p.body, p.headline, p.phrase, p.categories[0]] for p in EXPECTED]
HEADERS = [
    ["id", "body", "headline", "phrase", "category"],
    ["求人番号", "業務内容（必須）", "キャッチコピー", "募集職種", "ｶﾃｺﾞﾘｰ"],
    [" Job ID", "JobDescription ", "TITLE", "job-title", "Job Category*"],
]
TITLES = [[], [["求人一覧"], []], [["Exported", "2026-03-01"], ["by the sales team, Tokyo"]]]


@given(
    st.sampled_from(HEADERS),
    st.sampled_from(TITLES),
    st.sampled_from(",\t;|"),
    st.sampled_from(["utf-8", "utf-8-sig", "cp932", "utf-16"]),
    st.sampled_from(["a.csv", "a.TSV", "a.txt", "a.csv.gz"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_delimited_text_reads_alike(tmp_path_factory, header, title, separator, code, name, ending):
    text = io.StringIO()
    rows = [*title, header, CELLS[0], [""] * 5, [], CELLS[1]]
    csv.writer(text, delimiter=separator, lineterminator=ending).writerows(rows)
    content, path = text.getvalue().encode(code), tmp_path_factory.mktemp("csv") / name
    path.write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    file = read_postings(path)
    assert (file.postings, file.bad_rows) == (EXPECTED, [])
    assert bool(file.table.source.notes) == bool(title)
    assert [entry.number for entry in file] == [len(title) + 2, len(title) + 5]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.active.append(["このブックについて"])
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


def test_a_workbook_is_read_as_it_looks(tmp_path):
    book = workbook(path := tmp_path / "a.xlsx", jobs=[["求人一覧"], [], HEADERS[1], *CELLS])
    sheet = book["jobs"]
    sheet["A4"], sheet["A4"].number_format = 7, "000"
    sheet["B4"], sheet["D5"] = EXPECTED[0].body.replace("\n", "_x000D_\n"), "#N/A"
    book.save(path)
    file = read_postings(path)
    assert file.postings == EXPECTED and "Read the sheet jobs" in file.table.source.notes[0]


def test_postings_in_two_visible_sheets_are_refused(tmp_path):
    rows = [HEADERS[0], *CELLS]
    book = workbook(path := tmp_path / "a.xlsx", may=rows, june=rows)
    with pytest.raises(DataError, match="sheets may and june"):
        read_postings(path)
    book["june"].sheet_state = "hidden"
    book.save(path)
    assert read_postings(path).postings == EXPECTED


ROWS = [dict(zip(HEADERS[0], cells, strict=True)) for cells in CELLS]


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
@pytest.mark.parametrize("chunk", [7, 2**20])
def test_json_is_an_array_or_lines_whatever_its_name(tmp_path, monkeypatch, name, chunk):
    monkeypatch.setattr("jobmtl.data.formats.json_text._CHUNK", chunk)
    for text in (json.dumps(ROWS, indent=1), "\n".join(map(json.dumps, ROWS))):
        (tmp_path / name).write_text(text)
        assert read_postings(tmp_path / name).postings == EXPECTED


@pytest.mark.parametrize("indent", [None, 2])
def test_an_api_response_is_unwrapped_and_its_objects_become_columns(tmp_path, indent):
    jobs = [{"description": "<p>a&amp;b</p><p>c</p>", "company": {"name": "Acme", "size": 3}}]
    (tmp_path / "a.json").write_text(
        json.dumps({"total": 1, "data": {"jobs": jobs}}, indent=indent)
    )
    file = read_postings(tmp_path / "a.json")
    assert file.postings == [Posting(1, "a&b\nc", company="Acme")]
    assert file.unused_columns == ["company.size"]


def test_parquet_keeps_lists_and_reads_nan_as_nothing(tmp_path):
    parquet.write_table(pyarrow.Table.from_pylist(ROWS), tmp_path / "a.parquet")
    assert read_postings(tmp_path / "a.parquet").postings == EXPECTED
    columns = {"id": [3.0], "text": ["x"], "labels": [["a", "b"]], "title": [float("nan")]}
    parquet.write_table(pyarrow.table(columns), tmp_path / "b.parquet")
    assert read_postings(tmp_path / "b.parquet").postings == [
        Posting("3", "x", None, None, ("a", "b"))
    ]


@pytest.mark.parametrize(
    ("name", "text", "numbers", "reason"),
    [
        ("a.csv", "id,body\n1,x\n2,y,z\n3,w\n", [3], "more cells than the header"),
        ("a.csv", "id,body\n1,x\nid,body\n3,w\n", [3], "repeats the header"),
        ("a.jsonl", '{"body":"x"}\n{"body":\n7\n{"body":"w"}', [2, 3], "a JSON object"),
    ],
)
def test_a_broken_row_leaves_the_other_rows_readable(tmp_path, name, text, numbers, reason):
    (tmp_path / name).write_text(text)
    file = read_postings(tmp_path / name)
    assert [posting.body for posting in file.postings] == ["x", "w"]
    assert [row.number for row in file.bad_rows] == numbers and reason in file.bad_rows[0].reason


@pytest.mark.parametrize(
    ("header", "options", "expected"),
    [
        ("本文,body,Body", [], {"body": ["body"]}),
        ("詳細,仕事内容,職種,職種名", [], {"body": ["仕事内容"], "phrase": ["職種名"]}),
        ("本文,職種名", ["headline=職種名"], {"body": ["本文"], "headline": ["職種名"]}),
        ("本文,タイトル,見出し", ["headline="], {"body": ["本文"], "headline": []}),
        ("表題\nＡ欄,Ｂ欄", ["body=B欄"], {"body": ["Ｂ欄"]}),
    ],
)
def test_exact_names_then_the_users_choice_then_clear_names_win(
    tmp_path, header, options, expected
):
    (tmp_path / "a.csv").write_text(f"{header}\nx,y\n", encoding="utf-8")
    assert read_postings(tmp_path / "a.csv", parse_columns(options)).columns == expected


def test_labels_that_differ_in_spaces_width_or_case_are_one():
    spelled = ["IT エンジニア", "ＩＴエンジニア", "ＩＴエンジニア", "itｴﾝｼﾞﾆｱ", "営業"]
    postings = [Posting(n, "x", categories=(label,)) for n, label in enumerate(spelled)]

    def labels(*arguments):
        return {p.categories[0] for p in relabelled(postings, *arguments)}

    assert labels({}) == {"ＩＴエンジニア", "営業"}
    assert labels({}, ["ITエンジニア"]) == {"ITエンジニア", "営業"}
    assert labels({"IT エンジニア": "技術"}) == {"技術", "営業"}


@pytest.mark.parametrize(
    ("encoding", "body"),
    [
        ("cp1252", "We’re hiring a café manager – send a résumé."),
        ("euc_jp", "経理を募集します。"),
        ("utf_8", "A¡"),
    ],
)
def test_other_encodings_are_not_taken_for_cp932(tmp_path, encoding, body):
    (tmp_path / "a.csv").write_text(f"body\n{body}\n", encoding=encoding)
    assert read_postings(tmp_path / "a.csv").postings[0].body == body
