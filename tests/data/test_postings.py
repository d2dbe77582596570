import gzip
import tracemalloc
from collections import deque

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobmtl.data.columns import parse_columns
from jobmtl.data.output import write_rows
from jobmtl.data.postings import as_row, open_postings, read_postings, read_predictions
from jobmtl.errors import DataError, SettingsError
from jobmtl.schema import Posting
from jobmtl.storage import StoragePath
from jobmtl.text.cleaning import clean_body

EXPECTED = [
    Posting("007", '営業です。\n"髙橋"㈱, 東京', headline="営業募集！", categories=("NA",)),
    Posting("008", "経理です。", phrase="経理"),
]
CSV = (
    "id,body,headline,phrase,category\r\n"
    '007,"営業です。\r\n""髙橋""㈱, 東京",営業募集！,,NA\r\n,,,,\r\n008,経理です。,,経理\r\n'
)
JSON_LINES = (
    '{"id":"007","body":"営業です。\\n\\"髙橋\\"㈱, 東京",'
    '"headline":"営業募集！","category":"NA"}\n\n'
    '{"id":"008","body":"経理です。","headline":NaN,"phrase":"経理","category":null}\n'
)


@pytest.fixture
def read(tmp_path):
    def read(name, content, *columns, remembered=None):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_postings(tmp_path / name, parse_columns(columns), remembered)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp932", "utf-16"])
@pytest.mark.parametrize(("name", "text"), [("a.csv", CSV), ("a.JSONL", JSON_LINES)])
def test_formats_encodings_and_gzip_read_alike(read, name, text, encoding):
    assert read(name, text.encode(encoding)).postings == EXPECTED
    assert read(f"{name}.gz", gzip.compress(text.encode(encoding))).postings == EXPECTED


def test_named_columns_are_joined_in_order_and_win(read):
    file = read("a.csv", "body,給与,仕事内容\nx,月給,営業\n", "body=仕事内容", "body=給与")
    assert file.postings == [Posting(2, "営業\n月給")]
    assert file.unused_columns == ["body"]


def test_remembered_columns_are_used_where_the_file_has_them(read):
    remembered = {"body": ["a", "b"]}
    assert read("a.csv", "b,a\n2,1\n", remembered=remembered).postings[0].body == "1\n2"
    assert read("a.csv", " Body \n3\n", remembered=remembered).postings[0].body == "3"
    with pytest.raises(DataError, match="no column b"):
        read("a.csv", "a\n1\n", remembered=remembered)


def test_json_keeps_number_ids_and_lists_of_labels(read):
    file = read("a.jsonl", '{"id":0,"body":"x","category":["b","a"]}\n{"body":"y","category":3.0}')
    assert [(p.id, p.categories) for p in file.postings] == [(0, ("b", "a")), (2, ("3",))]


def test_a_bad_row_keeps_its_place_number_and_reason(read):
    file = read("a.jsonl", '{"body":"x"}\n{"id":"q","body":" "}\n{"body":["x"]}')
    assert [(row.id, row.number) for row in file.bad_rows] == [("q", 2), (3, 3)]
    assert "empty" in file.bad_rows[0].reason


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "no rows"),
        ("a.csv", "memo,title\nx,y\n", "it has memo, title. Add --column body=NAME"),
        ("a.csv", 'body\nx\n"open\ny\n', "Row 3 .* unclosed quote"),
        ("a.csv", "body,body\nx,y\n", r"could be body or body \(2\)"),
        ("a.csv", "本文,仕事内容\nx,y\n", "Add --column 'body=本文' or --column 'body=仕事内容'"),
        ("a.csv", "本文,見出し,タイトル\nx,y,z\n", "the headline could be 見出し or タイトル"),
        ("a.jsonl", '{"body":', "Row 1: It is not a JSON object"),
        ("a.json", '[{"body":"x"}, {"body":', "valid JSON after item 1"),
        ("a.json", '{"a": [{"body":"x"}],\n"b": [{"body":"y"}]}', "the lists a and b"),
        ("a.xlsx", "x", "damaged workbook"),
        ("a.parquet", "x", "complete Parquet"),
        ("a.jsonl.gz", gzip.compress(b'{"body":"x"}')[:-9], "complete gzip"),
        ("a.pdf", "x", "Save it as .csv"),
    ],
)
def test_a_broken_files_error_names_the_cause(read, name, content, message):
    with pytest.raises(DataError, match=message):
        read(name, content)


@pytest.mark.parametrize("options", [["body"], ["body="], ["title=x"], ["id=a", "id=b"]])
def test_a_wrong_column_option_is_refused(options):
    with pytest.raises(SettingsError, match="--column"):
        parse_columns(options)


@given(st.lists(st.text().map("a{}".format).map(clean_body), min_size=1, max_size=5))
def test_written_postings_read_back(tmp_path_factory, bodies):
    path = tmp_path_factory.mktemp("rows") / "rows.jsonl"
    postings = [Posting(number, body, categories=("a", "b")) for number, body in enumerate(bodies)]
    write_rows(map(as_row, postings), StoragePath.at(path))
    assert read_postings(path).postings == postings


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "out.jsonl"
    path.write_text("old")
    with pytest.raises(ZeroDivisionError):
        write_rows(({"id": 1 / n} for n in (1, 0)), StoragePath.at(path))
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.jsonl", "old")]


@pytest.mark.parametrize("encoding", ["utf-8", "cp932"])
def test_a_file_is_read_a_row_at_a_time_wherever_its_first_kanji_is(tmp_path, encoding):
    path = tmp_path / "large.csv"
    path.write_text("body\n" + f"{'x' * 999}\n" * 20_000 + "経理を募集\n", encoding=encoding)
    tracemalloc.start()
    (last,) = deque(open_postings(path), maxlen=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert last.parsed == Posting(20_002, "経理を募集") and peak < path.stat().st_size / 4


@pytest.mark.parametrize("header", ["id,headline", "ID,Headline", "ＩＤ, HEADLINE"])
def test_predictions_are_matched_by_id_however_the_header_is_typed(tmp_path, header):
    (file := tmp_path / "old.csv").write_text(f"{header}\nb,Second\na,First\n", encoding="utf-8")
    postings = [Posting(id="a", body="One"), Posting(id="b", body="Two")]
    assert [row.headline for row in read_predictions(file, postings)] == ["First", "Second"]
