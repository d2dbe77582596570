import hashlib
import shlex
from dataclasses import replace

import pytest

from jobmtl.config import Config
from jobmtl.data.check import survey
from jobmtl.data.postings import Entry
from jobmtl.data.splits import split
from jobmtl.schema import Posting
from tests.support import english, save_postings, templated


def output(result):
    return " ".join(result.out.split())


def test_check_reports_each_planted_problem(jobmtl, tmp_path):
    postings = english(90)
    postings[4] = replace(postings[0], id="copy", categories=("[b]Rare",))
    postings[7] = replace(postings[7], categories=("ＣＡＲＥ",))
    postings[9] = replace(postings[9], body="経理を募集します".encode().decode("cp932", "ignore"))
    postings[10] = replace(postings[10], body="We’re hiring".encode().decode("cp1252"))
    postings[20:22] = [Posting(20, "nothing to learn"), replace(postings[21], body=" ")]
    data = save_postings(postings, tmp_path / "my export.jsonl")
    result = jobmtl("check", data, "--column", "phrase=")
    for expected in [
        "90 rows with id, body, headline, category; not used: phrase",
        "Body only 1 more",
        "Row 22. ! The body is empty",
        "88 usable, 87 of them distinct",
        "under 20 rows: [b]Rare (1)",
        "reading ＣＡＲＥ as Care",
        "such as rows 1, 5",
        "Garbled Row 10-11",
    ]:
        assert expected in output(result)
    assert shlex.split(result.out.splitlines()[-1])[1:6] == [
        *("jobmtl", "train", str(data), "--column", "phrase=")
    ]


def test_a_clean_japanese_file_has_no_fault_and_a_tiny_one_no_next_step(jobmtl, tmp_path):
    clean = output(jobmtl("check", save_postings(templated(), tmp_path / "a.jsonl")))
    assert "in Japanese" in clean and "Garbled None" in clean and "Left out" not in clean
    tiny = jobmtl("check", save_postings(templated()[:4], tmp_path / "b.jsonl"))
    assert tiny.code == 0 and "Training needs 10" in output(tiny) and "Next" not in tiny.out


def test_the_share_of_headline_words_that_are_in_the_body():
    posting = Posting(1, "Nurse " + "filler " * 400 + "nights", "Nurse for nights, Leeds clinic")
    facts = survey([Entry(1, {}, posting)], Config()).texts["headline"]
    assert (facts.overlap, facts.early_overlap) == pytest.approx((2 / 4, 1 / 4))


def test_near_duplicates_are_counted_however_far_into_the_file():
    rows = [Posting(n, hashlib.sha512(b"%d" % n).hexdigest(), "x") for n in range(10_200)]
    rows += [replace(row, body=f"{row.body} !") for row in rows[-150:] + rows[:50]]
    assert survey((Entry(n, {}, row) for n, row in enumerate(rows)), Config()).distinct == 10_200


def test_check_says_what_training_would_hold_out(jobmtl, tmp_path):
    rows = [replace(row, company=f"Firm {n // 3}") for n, row in enumerate(english(300))]
    splits, data = split(rows, Config().data), save_postings(rows, tmp_path / "a.csv")
    counts = f"{len(splits.valid)} rows to validate and {len(splits.test)} to test"
    assert f"{counts}, by company" in output(jobmtl("check", data))
    undated = output(jobmtl("check", data, "--set", "data.hold_out=date"))
    assert "--column date=NAME" in undated and "Next" not in undated
