"""`jobmtl label` against a stand-in server."""

import json
import signal
import threading
import time
from dataclasses import replace
from random import Random
from statistics import fmean

import pyarrow.parquet
import pytest

from jobmtl.data.postings import read_postings
from jobmtl.labelling.selection import choose_rows
from jobmtl.sample import SAMPLE_PATH
from jobmtl.schema import Posting
from jobmtl.text.tokenizer import Tokenizer
from tests.stand_in import HANG, KEY, completion, failure
from tests.support import command, json_lines, running, save_postings, save_run, templated, wait_for

BODY = (
    "町の書店向けの在庫管理サービスをつくっています。経理担当を募集します。月次決算をお任せします。"
)
GOOD = {
    "category": "事務",
    "phrase": "経理担当",
    "headlines": ["書店を支えるサービスの経理担当を募集"],
    "hooks": ["町の書店向けの在庫管理サービス"],
}
LISTED = ["--category", "事務", "--category", "営業"]


def numbered(count):
    return [Posting(n, f"{BODY}求人番号は{n}です。") for n in range(count)]


@pytest.fixture
def label(jobmtl, tmp_path):
    def run(postings, *options, out="out.jsonl"):
        data = save_postings(postings, tmp_path / "in.jsonl")
        done = jobmtl("label", data, "--out", tmp_path / out, *options)
        done.rows = read_postings(tmp_path / out).postings if (tmp_path / out).exists() else None
        assert KEY not in done.err + done.out
        assert not any(KEY.encode() in path.read_bytes() for path in tmp_path.glob("out*"))
        return done

    return run


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "xlsx", "parquet"])
def test_it_fills_what_rows_lack_and_marks_only_that(label, llm, tmp_path, suffix):
    whole = Posting(1, f"- {BODY}", "+αのある経理", "経理", ("事務", "営業"), hooks=("月次決算",))
    part = Posting(2, f"{BODY}転勤はありません。", headline="人が書いた見出し")
    llm.answers(GOOD)
    done = label([whole, part, Posting(3, BODY)], out=f"out.{suffix}")
    filled = {"phrase": "経理担当", "categories": ("事務",), "hooks": tuple(GOOD["hooks"])}
    every = ("category", "phrase", "headline", "hooks")
    expected = [
        read_postings(tmp_path / "in.jsonl").postings[0],
        replace(part, **filled, model_labelled=("category", "phrase", "hooks")),
        Posting(3, BODY, GOOD["headlines"][0], **filled, model_labelled=every),
    ]
    assert [replace(row, id=int(row.id)) for row in done.rows] == expected
    assert expected[0].headline == "+αのある経理" and len(expected[0].categories) == 2
    assert sorted(len(asked.fields) for asked in llm.asked) == [3, 4]
    assert [path.name for path in tmp_path.glob("out*")] == [f"out.{suffix}"]


def test_other_columns_and_unusable_rows_are_kept(jobmtl, llm, tmp_path):
    (data := tmp_path / "in.csv").write_text(
        f"会社名,概要,業務,headline,備考\nミナモ,{BODY},請求書の処理。,悪い見出し,メモ\nカモ,,,,空\n"
    )
    llm.answers(GOOD)
    columns = ["--column", "body=概要", "--column", "body=業務", "--column", "headline="]
    jobmtl("label", data, "--out", out := tmp_path / "out.jsonl", *columns)
    first, second = json_lines(out.read_text())
    assert first["body"] == f"{BODY}\n請求書の処理。" and first["company"] == "ミナモ"
    assert (first["input_headline"], first["headline"]) == ("悪い見出し", GOOD["headlines"][0])
    assert (first["備考"], second["備考"], second["headline"]) == ("メモ", "空", None)


def test_it_says_what_it_will_send_and_a_dry_run_sends_nothing(label, llm):
    done = label(numbered(30), "--dry-run")
    assert done.code == 0 and done.rows is None and not llm.asked
    assert "To send: 30 rows, about" in done.err and f"made-up-model at {llm.url}" in done.err
    stated = int(done.err.split("about ")[1].split()[0].replace(",", ""))
    llm.answers(GOOD)
    label(numbered(30))
    texts = [message["content"] for asked in llm.asked for message in asked.request["messages"]]
    counted = sum(0.25 if character.isascii() else 1 for text in texts for character in text)
    assert stated == pytest.approx(counted, rel=0.05)


def test_with_no_model_named_nothing_is_read_or_written(label):
    done = label(numbered(1))
    assert (done.code, done.rows) == (1, None) and "JOBMTL_LLM_URL" in done.err


@pytest.mark.parametrize(
    ("field", "wrong", "reason"),
    [
        ("headlines", ["年収800万円の経理担当"], "800万円"),
        (
            "headlines",
            ["書店向けの在庫管理サービスで月次決算を担う経理担当を募集しています"],
            "limit",
        ),
        ("headlines", ["20代歓迎！書店の経理担当"], "20代"),
        ("phrase", "看護師", "posting"),
        ("category", "医療", "categories"),
        ("hooks", ["世界を変えるサービス"], "copied exactly"),
        ("hooks", ["の"], "too short"),
        ("phrase", "月次決算をお任せします。", "job title"),
    ],
)
def test_a_label_that_fails_is_asked_for_again_and_then_left_empty(
    label, llm, field, wrong, reason
):
    stubborn, willing = numbered(2)

    def reply(asked):
        is_mended = "refused" in asked.data and asked.data["posting"] == willing.body
        return GOOD if is_mended else GOOD | {field: wrong}

    llm.reply = reply
    done = label([stubborn, willing], *LISTED, "--max-chars", 25)
    again = [asked for asked in llm.asked if "refused" in asked.data]
    assert len(llm.asked) == 4 and [list(asked.fields) for asked in again] == [[field]] * 2
    assert reason in again[0].data["refused"][0]["reason"]
    name = field.replace("headlines", "headline")
    values = [row.hooks if name == "hooks" else row.answer(name) for row in done.rows]
    assert not values[0] and values[1] and name not in done.rows[0].model_labelled
    assert f"Left empty: {name} 1." in done.err


def test_examples_are_peoples_nearest_and_their_names_are_refused(label, llm):
    near = Posting(1, f"家計簿アプリのミント。{BODY}", "ミントを支える経理", "経理", ("事務",))
    far = Posting(2, "トラックでの配送です。", "配送ドライバー", "ドライバー", ("物流",))
    own = replace(
        far, id=3, body=f"{BODY}。", headline="機械の見出し", model_labelled=("headline",)
    )
    llm.answers({"headlines": ["書店向けのミントを支える経理担当"]})
    done = label([far, own, near, Posting(4, BODY)], "--fill", "headline")
    first, second = llm.asked
    assert [e.get("headline") for e in first.data["examples"]] == [
        near.headline,
        far.headline,
        None,
    ]
    assert "ミント" in second.data["refused"][0]["reason"]
    assert done.code == 1 and done.rows is None


def test_a_boards_own_job_class_needs_no_support(label, llm):
    body = "You will keep the agency's books and prepare its monthly reports."
    llm.answers({"phrase": "STAFF ANALYST", "headlines": ["Books and Reports Analyst"]})
    done = label([Posting(1, "Review budgets.", "Budget Lead", "STAFF ANALYST"), Posting(2, body)])
    assert done.rows[1].phrase == "STAFF ANALYST" and "hooks" not in llm.asked[0].fields


def test_requests_run_side_by_side_within_the_limit(label, llm, monkeypatch):
    monkeypatch.setenv("JOBMTL_LLM_CONCURRENCY", "3")
    together, open_now, most = threading.Barrier(3), [], []

    def reply(asked):
        open_now.append(1)
        together.wait(30)
        most.append(len(open_now))
        time.sleep(0.02)
        open_now.pop()
        return GOOD

    llm.reply = reply
    assert label(numbered(12)).code == 0 and max(most) == 3


def test_retry_after_holds_back_every_request(label, llm, monkeypatch):
    monkeypatch.setenv("JOBMTL_LLM_CONCURRENCY", "2")

    def reply(asked):
        if asked is llm.asked[0]:
            return failure(429, Retry_After="1")
        time.sleep(0.3 if asked is llm.asked[1] else 0)
        return GOOD

    llm.reply = reply
    assert all(row.headline for row in label(numbered(6)).rows)
    assert len(llm.asked) == 7 and min(a.at for a in llm.asked[2:]) >= llm.asked[0].at + 1


@pytest.mark.parametrize(
    ("reply", "reason"),
    [(failure(401), "JOBMTL_LLM_KEY"), (failure(503), "503"), (HANG, "didn't answer")],
    ids=["401", "503", "hang"],
)
def test_an_outage_stops_it_and_resuming_pays_for_no_row_twice(
    label, llm, monkeypatch, tmp_path, reply, reason
):
    monkeypatch.setenv("JOBMTL_LLM_CONCURRENCY", "1")
    monkeypatch.setenv("JOBMTL_LLM_TIMEOUT", "0.5")
    llm.answers(*[GOOD] * 4, reply)
    stopped = label(numbered(30))
    assert stopped.code == 1 and reason in stopped.err and "--resume" in stopped.err
    assert len({asked.data["posting"] for asked in llm.asked}) == 7
    assert [bool(row.headline) for row in stopped.rows] == [True] * 4 + [False] * 26
    assert (tmp_path / "out.jsonl.answers").stat().st_mode & 0o077 == 0
    assert "Add --resume" in label(numbered(30)).err

    llm.asked.clear(), llm.answers(GOOD)
    resumed = label(numbered(30)[::-1], "--resume")
    assert all(row.headline for row in resumed.rows) and len(llm.asked) == 26
    assert "Give another --out" in label(numbered(30), "--resume").err


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_run_that_is_interrupted_or_killed_resumes(jobmtl, llm, tmp_path, ending):
    data, journal = save_postings(numbered(12), tmp_path / "in.jsonl"), tmp_path / "out.csv.answers"
    arguments = ["label", data, "--out", tmp_path / "out.csv", "--yes"]
    llm.answers(*[GOOD] * 5, HANG)
    with running(command(*arguments), log := tmp_path / "log") as process:
        wait_for(lambda: len(llm.asked) == 12 and journal.read_text().count("\n") == 5)
        process.send_signal(ending)
        assert process.wait(30) != 0
    assert "Traceback" not in log.read_text()
    assert ending == signal.SIGKILL or "--resume" in log.read_text()
    with journal.open("a") as file:
        file.write('\n["half a li')
    llm.asked.clear(), llm.answers(GOOD)
    assert jobmtl(*arguments, "--resume").code == 0 and len(llm.asked) == 7


@pytest.mark.parametrize(
    "reply",
    [
        "I can't.",
        completion(None, refusal="No."),
        '{"phrase": "経',
        failure(400),
        GOOD | {"phrase": "{}", "headlines": ["{}"]},
    ],
)
def test_a_model_that_answers_only_nonsense_is_not_paid_for_the_whole_file(label, llm, reply):
    llm.answers(reply)
    done = label(numbered(100))
    assert done.code == 1 and "more capable" in done.err
    assert len({asked.data["posting"] for asked in llm.asked}) <= 28


def test_rows_that_the_server_refuses_are_left_empty_and_stop_nothing(label, llm, monkeypatch):
    monkeypatch.setenv("JOBMTL_LLM_CONCURRENCY", "1")
    rows = numbered(6)
    too_long = {row.body for row in rows[:4]}
    llm.reply = lambda asked: failure(400) if asked.data["posting"] in too_long else GOOD
    done = label(rows)
    assert done.code == 0 and [bool(row.headline) for row in done.rows] == [0, 0, 0, 0, 1, 1]


def test_requests_that_were_all_refused_are_sent_again_once_the_server_is_mended(label, llm):
    llm.answers(failure(400))
    assert "8,192 tokens" in label(numbered(2)).err
    llm.answers(GOOD)
    assert all(row.headline for row in label(numbered(2), "--resume").rows)


def test_cut_off_answers_are_asked_for_again_only_with_a_higher_limit(label, llm, monkeypatch):
    llm.answers(completion('{"phrase": "経', "length"))
    assert "JOBMTL_LLM_ANSWER_TOKENS" in label(numbered(3)).err
    llm.asked.clear(), llm.answers(GOOD)
    assert "JOBMTL_LLM_ANSWER_TOKENS" in label(numbered(3), "--resume").err and not llm.asked
    monkeypatch.setenv("JOBMTL_LLM_ANSWER_TOKENS", "4000")
    assert all(row.headline for row in label(numbered(3), "--resume").rows)


def test_resuming_neither_sends_on_a_dry_run_nor_replaces_a_correction(label, llm, tmp_path):
    first, second = numbered(2)
    llm.reply = lambda asked: (
        failure(402)
        if "refused" in asked.data
        else GOOD
        | ({"headlines": ["年収800万円の経理"]} if asked.data["posting"] == first.body else {})
    )
    assert label([first, second]).code == 1
    llm.asked.clear()
    assert label([first, second], "--resume", "--dry-run").code == 0 and not llm.asked
    out = tmp_path / "out.jsonl"
    out.write_text(out.read_text().replace("書店を支える", "本屋を支える"))
    done = label([first, second], "--resume")
    assert "has changed" in done.err and "本屋" in done.rows[1].headline and not llm.asked


def test_lists_and_ids_survive_and_unreadable_rows_are_not_counted(jobmtl, llm, tmp_path):
    llm.answers(GOOD)
    pyarrow.parquet.write_table(
        pyarrow.table({"id": ["-a1"], "body": [BODY], "tags": [["a", "b"]]}),
        data := tmp_path / "in.parquet",
    )
    for suffix in ("parquet", "csv"):
        jobmtl("label", data, "--out", out := tmp_path / f"out.{suffix}")
        assert read_postings(out).postings[0].id == "-a1"
    assert pyarrow.parquet.read_table(tmp_path / "out.parquet")["tags"].to_pylist() == [["a", "b"]]
    (data := tmp_path / "in.jsonl").write_text(f'{{"body": "{BODY}", "title": "x"}}\n{{"body": ,}}')
    options = ["--fill", "phrase", "--column", "headline="]
    done = jobmtl("label", data, "--out", out := tmp_path / "out.jsonl", *options)
    assert "Wrote 1 row" in done.err and "not the 1 that can't be read" in done.err
    assert [row.headline for row in read_postings(out).postings] == [None]


def test_the_rows_asked_for_are_made_up_from_those_that_lack_less(label, llm):
    first, *others = read_postings(SAMPLE_PATH).postings[:12]
    rows = [replace(first, headline=None), *(replace(row, categories=()) for row in others)]
    llm.reply = lambda asked: {"category": first.categories[0], "headlines": [first.phrase]}
    label(rows, "--rows", 5, "--fill", "headline", "--fill", "category")
    sent = {asked.data["posting"] for asked in llm.asked}
    assert len(sent) == 5 and first.body in sent


def test_identical_rows_are_paid_for_once(label, llm):
    llm.answers(GOOD)
    assert all(row.headline for row in label([Posting(n, BODY) for n in range(5)]).rows)
    assert len(llm.asked) == 1


def test_the_chosen_rows_repeat_neither_each_other_nor_a_labelled_one_and_are_no_stubs():
    first, *others = read_postings(SAMPLE_PATH).postings[:20]
    copies = [replace(row, body=f"{row.body}以上。") for row in [first, *others]]
    stubs = [Posting("stub", text) for text in ("テスト", "asdf qwer", "後で書く")]
    chosen = choose_rows([*stubs, *others, *copies], [first], 19, Tokenizer("ja"))
    assert sorted(row.id for row in chosen) == sorted(row.id for row in others)


def test_the_chosen_rows_cover_more_categories_than_random_ones():
    def categories(rows):
        return len({row.categories for row in rows})

    sample = read_postings(SAMPLE_PATH).postings
    files = [Random(seed).sample(sample, 300) for seed in range(4)]
    by_chance = fmean(categories(Random(seed).sample(sample, 15)) for seed in range(200))
    chosen = fmean(categories(choose_rows(rows, [], 15, Tokenizer("ja"))) for rows in files)
    assert chosen > by_chance + 0.8


def test_a_board_with_no_headlines_trains_on_the_output(label, llm, tmp_path):
    truth = {row.body: row for row in templated()[:150] if row.headline and row.phrase}

    def reply(asked):
        row = truth[asked.data["posting"]]
        answer = {"phrase": row.phrase, "headlines": [row.headline], "category": row.categories[0]}
        return answer | {"hooks": [row.body[:10]]}

    llm.reply = reply
    listed = {row.categories[0] for row in truth.values()}
    options = [part for name in sorted(listed) for part in ("--category", name)]
    rows = label([Posting(r.id, r.body) for r in truth.values()], "--rows", 60, *options).rows
    taught = [row for row in rows if row.model_labelled]
    assert (len(rows), len(taught)) == (len(truth), 60)
    model = save_run(tmp_path / "run", taught[:50], taught[50:])
    assert model.manifest.tasks == ["category", "phrase", "headline"]
    evaluations = json.loads((tmp_path / "run" / "evaluations.json").read_text())
    assert "headline" in evaluations["test"]["model_labelled"]
