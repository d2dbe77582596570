"""The key, the sheet and the tally, without the command."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import load_workbook

from jobmtl.data.output import write_rows
from jobmtl.data.tables import read_table
from jobmtl.rating.key import make_key
from jobmtl.rating.ratings import Rating, read_sheet
from jobmtl.rating.sheet import write_sheet
from jobmtl.rating.systems import Answer
from jobmtl.rating.tally import tally
from jobmtl.rating.words import FAULTS, VERDICTS, words_by_language
from jobmtl.schema import Posting
from jobmtl.storage import StoragePath

PUBLISH, REJECT = Rating("publish", frozenset()), Rating("reject", frozenset({"false"}))
TEXTS = st.sampled_from(["=1+1", "-営業", "007", 'a,"b"', "#N/A", "_x0041_", "★", "経理", "TRUE"])
RATINGS = st.builds(Rating, st.sampled_from(VERDICTS), st.frozensets(st.sampled_from(FAULTS)))


def key_of(own=None, seed=0, **systems):
    answers = {
        name: [a if isinstance(a, Answer) else Answer(headline=a) for a in given]
        for name, given in systems.items()
    }
    rows = range(len(next(iter(answers.values()))))
    postings = [Posting(row, "body", own[row] if own else None) for row in rows]
    return make_key(postings, rows, answers, dict.fromkeys(answers, ""), seed)


def rate(key, rating_of):
    return {code: r for code, text in key.headlines.items() if (r := rating_of.get(text))}


@settings(max_examples=25)
@given(
    rows=st.lists(st.tuples(TEXTS, TEXTS | st.none(), TEXTS), min_size=1, max_size=5),
    rating_of=st.dictionaries(TEXTS, RATINGS, min_size=4),
    language=st.sampled_from(["en", "ja"]),
    suffixes=st.tuples(*[st.sampled_from(["xlsx", "csv"])] * 2),
    rng=st.randoms(),
)
def test_ratings_reach_their_systems_however_a_sheet_is_sorted_and_saved(
    tmp_path_factory, rows, rating_of, language, suffixes, rng
):
    new, own, old = zip(*rows, strict=True)
    key, words = key_of(own, rng.randrange(9), new=new, old=old), words_by_language()[language]
    empty, filled = (StoragePath.at(tmp_path_factory.mktemp("s") / f"s.{s}") for s in suffixes)
    write_sheet(key, ["=HYPERLINK(1)\n" + "長い。" * 200] * len(rows), words, empty)
    cells = [row for _, row in read_table(empty, words.header.values()).source.rows()]
    for row in cells:
        if rating := rating_of.get(key.headlines.get(row[words.header["code"]])):
            row[words.header["verdict"]] = words.verdicts[rating.verdict].label
            row.update({words.header[fault]: words.tick for fault in rating.faults})
    rng.shuffle(cells)
    write_rows(cells, filled)

    result = tally(key, {"editor": read_sheet(filled).ratings(key)})
    assert result.headlines == sum(len(set(row) - {None}) for row in rows)
    assert result.unrated == sum(len(set(row) - {None, *rating_of}) for row in rows)
    for name, system in result.systems.items():
        texts = {"new": new, "old": old, "reference": own}[name]
        rated = [rating_of[text] for text in texts if text in rating_of]
        assert system.rows == len(rated) and bool(system.shares) == bool(rated)
        for share, interval in system.shares.items():
            count = sum(share == r.verdict or share in r.faults for r in rated)
            assert interval.value == pytest.approx(count / len(rated))
            assert 0 <= interval.low <= interval.value <= interval.high <= 1


def test_the_order_follows_the_seed_and_not_the_systems():
    a, b = ["A"] * 200, ["B"] * 200
    shown = key_of(new=a, old=b).headlines
    assert shown == key_of(old=a, new=b).headlines
    assert [*shown.values()] != [*key_of(seed=1, new=a, old=b).headlines.values()]
    assert 75 < [*shown.values()][::2].count("A") < 125


def test_the_workbook_has_drop_downs_and_whole_bodies_but_no_formula(tmp_path):
    body = "=1+1\n\n" + "あ" * 2000
    path = tmp_path / "sheet.xlsx"
    write_sheet(key_of(new=["=A1"]), [body], words_by_language()["ja"], StoragePath.at(path))
    tab = load_workbook(path)["見出し"]
    _, *parts, headline = (cell.value for cell in tab["B"])
    assert headline == "=A1" and "".join("".join(parts).split()) == "".join(body.split())
    assert max(map(len, parts)) < 500 and {cell.data_type for cell in tab["B"]} == {"s"}
    assert 150 < max(row.height for row in tab.row_dimensions.values()) < 409
    assert tab.data_validations.dataValidation[0].formula1 == '"掲載可,要修正,不採用"'


def test_the_difference_uses_only_postings_where_both_are_rated():
    key = key_of(new=["good"] * 10 + ["bad"] * 10, old=["bad"] * 10 + ["unread"] * 10)
    systems = tally(key, {"editor": rate(key, {"good": PUBLISH, "bad": REJECT})}).systems
    lead = systems["old"].publish_difference
    assert (lead.value, lead.rows) == (-1, 10) and lead.high < 0
    assert systems["new"].publish_difference is None


def test_editors_are_averaged_and_add_no_rows():
    key = key_of(new=["good", "bad"] * 10)
    strict = rate(key, {"good": PUBLISH, "bad": REJECT})
    assert tally(key, {"a": strict, "b": strict}).systems == tally(key, {"a": strict}).systems
    both = tally(key, {"a": strict, "b": rate(key, {"good": PUBLISH, "bad": PUBLISH})})
    assert (both.systems["new"].shares["publish"].value, both.editor_agreement) == (0.75, 0.5)


def test_a_missing_headline_is_rejected_once_editors_reach_its_posting():
    key = key_of(new=["good", "good", "unread", None], old=["good", None, None, None])
    old = tally(key, {"editor": rate(key, {"good": PUBLISH})}).systems["old"]
    assert (old.rows, old.missing) == (3, 2)
    assert old.shares["reject"].value == pytest.approx(2 / 3)


def test_flags_and_quality_are_compared_with_the_verdicts():
    cases = [("good", [], 1.0), ("bad", [], 0.9), ("bad", ["a"], 0.1), ("bad", "a", "0.1")] * 5
    answers = [Answer.of(text, {"flags": flags, "quality": q}) for text, flags, q in cases]
    key = key_of(new=answers, old=["good"] * 20)
    new, old = tally(key, {"a": rate(key, {"good": PUBLISH, "bad": REJECT})}).systems.values()
    assert new.shares["flagged"].value == 0.5
    assert new.shares["rejected_flagged"].value == pytest.approx(2 / 3)
    bins = [(b.rows, round(b.promised, 2), b.observed.value) for b in new.calibration]
    assert bins == [(10, 0.1, 0), (10, 0.95, 0.5)]
    assert "flagged" not in old.shares and not old.calibration
