"""Which spans are tried. The sentences are model-written, and no ranker is involved."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobmtl.spans.chunks import read_document, segments_of
from jobmtl.spans.hooks import HookFinder
from jobmtl.spans.statements import StatementFinder
from jobmtl.spans.topics import job_section


def hooks(body, finder=HookFinder):
    document = read_document(body)
    return {hook.text: hook for hook in finder(document, {}).hooks(document)}


def test_a_sentence_is_cut_into_chunks_that_know_their_heads():
    (segment,) = segments_of(read_document("農家の負担を減らすアプリを開発・運営しています。")[0])
    assert [(chunk.text, chunk.head) for chunk in segment.chunks] == [
        ("農家の", 1),
        ("負担を", 2),
        ("減らす", 3),
        ("アプリを", 4),
        ("開発・運営しています", 5),
    ]


def test_a_noun_phrase_keeps_its_modifiers_and_may_lose_its_name():
    found = hooks("当社は、農家の負担を減らすアプリ「ノウキバ（β版）」を運営しています。")
    assert {"農家の負担を減らすアプリ「ノウキバ」", "農家の負担を減らすアプリ"} <= found.keys()
    assert found["農家の負担を減らす"].kind == "clause"
    assert not [text for text in found if "当社" in text or "β" in text]


@pytest.mark.parametrize(
    ("body", "never"),
    [
        ("農家の負担を減らすアプリを運営しています。", "減らすアプリ"),
        ("夜間の配送は行いません。休日の出勤を求めません。", "休日の出勤を求める"),
        ("全国の病院に導入されています。", "全国の病院に導入する"),
        ("その課題を解決するサービスです。", "その課題を解決するサービス"),
        ("対象：法人のお客様／地域：関西の工場", "法人のお客様地域"),
        ("詳しくは https://example.com/about-us をご覧ください。", "example.com/about-us"),
    ],
)
def test_no_span_loses_an_object_a_denial_or_what_it_points_to(body, never):
    assert never not in hooks(body)


@pytest.mark.parametrize(
    ("verb", "before_tai"),
    [
        ("つくっています", "つくり"),
        ("変えました", "変え"),
        ("開発しており、", "開発し"),
        ("支え続けます", "支え続け"),
        ("担って", "担い"),
        ("生み出す", "生み出し"),
        ("論ずる", "論じ"),
    ],
)
def test_a_clause_is_put_in_the_form_that_its_frame_needs(verb, before_tai):
    clauses = [h for h in hooks(f"地域の医療を{verb}").values() if h.kind == "clause"]
    assert f"地域の医療を{before_tai}" in [hook.continuative for hook in clauses]


def test_lines_broken_by_hand_are_joined_and_list_items_are_not():
    assert "町の書店に必要な在庫管理サービス" in hooks("町の書店に必要な\n在庫管理サービスです。")
    assert not [text for text in hooks("・画面をつくる\n・試験の計画。") if "つくる試験" in text]


def test_a_statement_drops_what_lies_between_its_subject_and_its_clause():
    body = "ミナモ電機は26日、同社の会見で、折りたたみ式の新型端末を発表しました。"
    assert "ミナモ電機、折りたたみ式の新型端末を発表" in hooks(body, StatementFinder)
    denied = hooks("ミナモ電機は26日、新型端末の価格を発表しませんでした。", StatementFinder)
    assert not [text for text in denied if text.endswith("発表")]


@pytest.mark.parametrize("heading", ["こんなことやります", "■ポジションについて", "THE ROLE"])
def test_the_jobs_section_is_found_under_any_heading(heading):
    company, teasers = "創業から十年、地域とともに歩んできました。\n" * 12, "社員の一日を紹介\n" * 6
    job = "在庫の管理をお任せします。\n必須：事務の経験\n丁寧に作業できる方\n"
    document = read_document(f"{company}{heading}\n{job}{teasers}")
    assert job_section(document) == range(12, 16)


@given(st.text("農家のをがにはでと開発するしたいアプリ「」『』（）、。・/ \nA1%→！", max_size=60))
def test_any_text_gives_only_hooks_that_fit_and_hold_no_line_break(body):
    for finder in (HookFinder, StatementFinder):
        for text in hooks(body, finder):
            assert 0 < len(text) <= finder.MAX_CHARS and "\n" not in text


def test_only_the_two_ends_of_a_huge_body_are_read():
    body = "冒頭の事業の説明です。" + "途中の長い説明です。" * 19_000 + "末尾の仕事の説明です。"
    document = read_document(body)
    assert len(document.text) < 7000
    assert (document[0].text, document[len(document) - 1].text) == (body[:11], body[-11:])


def test_no_hook_comes_from_a_sentence_that_was_cut_for_its_length():
    assert not list(HookFinder(read_document("家計簿アプリを開発する" * 18_000), {}).sentences())


def test_a_sentence_of_many_subjects_gives_statements_in_proportion():
    def count(clauses):
        document = read_document("当社が開発し、" * clauses + "新型端末を発表した。")
        return len(list(StatementFinder(document, {}).hooks(document)))

    assert count(50) < 2.5 * count(25)
