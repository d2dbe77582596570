"""The filter's verdicts, with guards written out here and no trained model."""

import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobmtl.guards.companies import company_key
from jobmtl.guards.form import FormRules
from jobmtl.inference.filter import Filter, Guards, Verdict, are_alike
from jobmtl.inference.request import Request, ResolvedOptions
from jobmtl.model.lexicon import Lexicon
from jobmtl.signals.ngrams import BigramFluency
from jobmtl.text.tokenizer import Tokenizer, detect_language

JAPANESE = "東京の病院で看護師として働きます。週3日の勤務で、時給1800円です。リモートはできません。"
ENGLISH = "Acme needs nurses for a blue ward with a sky view. Level 2, at 3 sites. Not remote."
TOKENIZERS = {"ja": Tokenizer("ja"), "en": Tokenizer("en")}
FORM = FormRules(
    strict=["stutter", "bracket", "never_opened", "loose_end"],
    never_first=frozenset(),
    never_last=frozenset(["を", "at"]),
    word_chars=3,
)
COMPANIES = frozenset([company_key("Blue Sky, Inc.")])
GUARDS = Guards(
    frozenset(["募集", "を", "【", "】", "!", "(", ")", "at", "wanted"]), FORM, COMPANIES
)
HEADLINES, PHRASES = Filter("headline", GUARDS), Filter("phrase", GUARDS)
UNGUARDED = Filter("headline")


def request_for(body, forbidden=(), **options):
    tokenizer = TOKENIZERS[detect_language([body])]
    lexicon = Lexicon(
        language=tokenizer.language,
        words=[],
        labels=[],
        outputs={},
        companies=COMPANIES,
    )
    resolved = ResolvedOptions.of(options, [], tokenizer)
    resolved = replace(resolved, forbidden=[*resolved.forbidden, *map(re.compile, forbidden)])
    words = tokenizer.split(resolved.prefix + body)
    # The network reads four words. Support comes from the whole posting all the same.
    return Request.of(body, words, resolved, lexicon, salience=None, max_words=4)


def check(text, body, by=HEADLINES, title="", is_fluent=False, **options):
    split = TOKENIZERS[detect_language([body])].split
    request = request_for(body, **options)
    return by.check(text, split(text).keys, request, split(title).keys, is_fluent)


@pytest.mark.parametrize(
    ("text", "body"),
    [
        ("東京の看護師を募集！", JAPANESE),
        ("【週３日】看護師", JAPANESE),
        ("時給1800円", JAPANESE),
        ("Nurses Wanted at ACME", ENGLISH),
        ("Ward Nurse (Level 2)", ENGLISH),
    ],
)
def test_the_postings_words_and_the_free_words_pass(text, body):
    verdict = check(text, body)
    assert verdict == Verdict() and verdict.is_clean


@pytest.mark.parametrize(
    ("text", "body", "culprit"),
    [
        pytest.param("週4日の看護師", JAPANESE, "4", id="ja-new-number"),
        pytest.param("時給3円", JAPANESE, "3", id="ja-number-of-something-else"),
        pytest.param("大阪の看護師", JAPANESE, "大阪", id="ja-new-name"),
        pytest.param("正社員の看護師", JAPANESE, "正社員", id="ja-new-claim"),
        pytest.param("リモートの看護師", JAPANESE, "リモート", id="ja-denied-claim"),
        pytest.param("Nurse Level 4", ENGLISH, "4", id="en-new-number"),
        pytest.param("Nurse Level 3", ENGLISH, "3", id="en-number-of-something-else"),
        pytest.param("Nurse at Globex", ENGLISH, "globex", id="en-new-name"),
        pytest.param("Nurse at Blue Sky", ENGLISH, "sky", id="en-name-from-scattered-words"),
        pytest.param("Remote Nurse", ENGLISH, "remote", id="en-denied-claim"),
    ],
)
def test_what_the_posting_doesnt_say_is_refused_unless_guards_are_off(text, body, culprit):
    verdict = check(text, body)
    assert verdict.refused and not verdict.is_clean
    assert set(verdict.culprits) == {culprit}
    assert check(text, body, UNGUARDED).is_clean


def test_words_that_make_no_claim_pass_though_the_posting_lacks_them():
    assert check("患者さんに寄り添うナースを募集", JAPANESE).is_clean
    assert check("Nurse Wanted to Look After Patients", ENGLISH).is_clean


def test_the_company_and_phrase_options_support_their_words():
    text = "Midwife at Globex"
    assert check(text, ENGLISH).culprits == ["midwife", "globex"]
    assert check(text, ENGLISH, company="Globex").culprits == ["midwife"]
    assert check(text, ENGLISH, company="Globex", phrase="Midwife").is_clean


def test_a_headline_may_repeat_its_titles_words_but_not_a_denied_claim():
    assert check("Midwife at Acme", ENGLISH, title="Midwife").is_clean
    assert check("Remote Midwife", ENGLISH, title="Remote Midwife").refused


@pytest.mark.parametrize("by", [HEADLINES, UNGUARDED], ids=["guarded", "unguarded"])
class TestOptions:
    def test_an_empty_output_is_refused(self, by):
        assert check("", ENGLISH, by).refused
        assert by.check("", ["nurses"], request_for(ENGLISH)).refused

    @pytest.mark.parametrize(
        ("text", "body", "chars"), [("看護師を募集", JAPANESE, 6), ("Ward Nurse", ENGLISH, 10)]
    )
    def test_the_limit_is_in_characters_and_inclusive(self, by, text, body, chars):
        assert check(text, body, by, max_chars=chars).is_clean
        assert check(text, body, by, max_chars=chars - 1) == Verdict(refused=True)

    @pytest.mark.parametrize(
        ("text", "board", "culprits"),
        [
            ("時給1800円", "wantedly", {"時給", "円"}),
            ("【看護師】募集", "wantedly", {"【", "】"}),
            ("看護師を募集！", "indeed", {"!"}),
        ],
    )
    def test_a_boards_forbidden_wording_is_refused_in_any_width(self, by, text, board, culprits):
        assert check(text, JAPANESE, by).is_clean
        verdict = check(text, JAPANESE, by, board=board)
        assert verdict.refused and set(verdict.culprits) == culprits

    @pytest.mark.parametrize(("rule", "culprit"), [("Blue Ward", "ward"), ("urs", "nurse")])
    def test_a_forbidden_match_blames_its_last_word_or_the_word_around_it(self, by, rule, culprit):
        verdict = check("Blue Ward Nurse", ENGLISH, by, forbidden=[rule])
        assert verdict.refused and verdict.culprits == [culprit]

    def test_an_avoided_headline_is_refused_whatever_its_case_and_punctuation(self, by):
        assert check("Nurse at Acme", ENGLISH, by, avoid=["Driver", "NURSE, at acme!"]).refused
        assert check("看護師を募集", JAPANESE, by, avoid=["【看護師】を募集！"]).refused

    def test_a_headline_close_to_an_avoided_one_is_only_marked(self, by):
        avoid = ["Acme Ward Nurse"]
        close = check("Ward Nurse at Acme", ENGLISH, by, avoid=avoid)
        assert close == Verdict(resembles_avoided=True) and not close.is_clean
        assert check("Nurse Wanted", ENGLISH, by, avoid=avoid).is_clean


def test_max_chars_and_avoid_dont_apply_to_phrases():
    assert check("Ward Nurse", ENGLISH, PHRASES, max_chars=3, avoid=["Ward Nurse"]).is_clean


@pytest.mark.parametrize("by", [HEADLINES, PHRASES], ids=["headline", "phrase"])
def test_a_boards_limit_holds_under_a_looser_max_chars(by):
    body = f"{'a' * 28} {'b' * 29}"
    assert check("a" * 28, body, by, board="hellowork", max_chars=50).is_clean
    assert check("b" * 29, body, by, board="hellowork", max_chars=50).refused


def test_sharing_only_the_title_isnt_resembling():
    text, avoid = "Blue Ward Nurse at Acme", ["Blue Ward Nurse Wanted"]
    assert check(text, ENGLISH, avoid=avoid).resembles_avoided
    assert check(text, ENGLISH, avoid=avoid, title="Blue Ward Nurse").is_clean
    title = frozenset(["ward", "nurse"])
    assert are_alike(title, title, title)


@pytest.mark.parametrize("by", [HEADLINES, UNGUARDED], ids=["guarded", "unguarded"])
@pytest.mark.parametrize(
    ("text", "body", "culprit"),
    [
        ("看護婦を募集", "看護婦を探しています。", "婦"),
        ("女性限定の受付", "女性限定の受付です。", "限定"),
        ("３０代の営業", "30代の営業です。", "30"),
        ("Waitress Wanted", "We need a waitress.", "waitress"),
    ],
)
def test_limiting_sex_or_age_is_flagged_even_if_the_posting_does_it(by, text, body, culprit):
    assert check(text, body, by) == Verdict(flags=["sex_or_age"], culprits=[culprit])


@pytest.mark.parametrize(
    ("text", "body", "culprits"),
    [
        pytest.param("Nurse Nurse", ENGLISH, ["nurse"], id="stutter"),
        pytest.param("【看護師を募集", JAPANESE, ["【"], id="open-bracket"),
        pytest.param("看護師を", JAPANESE, [], id="ja-loose-end"),
        pytest.param("Nurse at", ENGLISH, [], id="en-loose-end"),
        pytest.param("for a", ENGLISH, [], id="no-content"),
    ],
)
def test_bad_form_is_flagged_and_blames_a_word_only_if_a_ban_would_help(text, body, culprits):
    verdict = check(text, body)
    assert (verdict.refused, verdict.flags) == (False, ["rough_wording"])
    assert verdict.culprits == culprits
    assert check(text, body, UNGUARDED).is_clean


def test_a_rule_that_the_board_often_breaks_is_only_counted():
    lenient = Filter("headline", replace(GUARDS, form=FORM.model_copy(update={"strict": []})))
    verdict = check("【看護師を", JAPANESE, lenient)
    assert verdict == Verdict(soft_faults=2) and verdict.is_clean


def test_a_bad_bigram_is_a_fault_only_where_the_board_is_fluent():
    fluency = BigramFluency([["nurse", "wanted", "at", "acme"]] * 20, japanese=False)
    lenient = replace(HEADLINES, fluency=fluency)
    strict = replace(lenient, strict_fluency=True)
    clumsy = "Nurse at Acme"  # No output has "nurse at", though both words are common.
    assert check("Nurse Wanted at Acme", ENGLISH, strict) == Verdict()
    assert check(clumsy, ENGLISH, lenient) == Verdict(disfluency=1)
    assert check(clumsy, ENGLISH, strict) == Verdict(
        flags=["rough_wording"], disfluency=1, is_disfluent=True
    )
    assert check(clumsy, ENGLISH, strict, is_fluent=True) == Verdict()
    new_compound = check("Ward Nurse", ENGLISH, strict)
    assert new_compound.is_clean and 0 < new_compound.disfluency < 1


def test_tiers_run_from_clean_through_resembling_and_rough_to_sex_or_age():
    body, avoid = f"{ENGLISH} And a waitress.", ["Acme Ward Nurse"]
    best_first = [
        "Nurse Wanted",
        "Ward Nurse at Acme",
        "Nurse at",
        "Ward Nurse Acme at",
        "Waitress Wanted",
    ]
    tiers = [check(text, body, avoid=avoid).tier for text in best_first]
    assert tiers == sorted(set(tiers))
    assert Verdict(soft_faults=3, disfluency=0.9).tier == tiers[0]


SUPPORTED, INVENTED = ["Nurse", "Ward", "Wanted", "at Acme"], ["at Globex", "Remote", "7", "Python"]


@given(st.lists(st.sampled_from(SUPPORTED + INVENTED), min_size=1, max_size=6), st.integers(1, 40))
def test_a_text_is_refused_exactly_if_it_invents_something_or_is_too_long(parts, limit):
    text = ", ".join(parts)
    invented = {part.split()[-1].lower() for part in parts if part in INVENTED}
    verdict = check(text, ENGLISH, max_chars=limit)
    assert verdict.refused == (bool(invented) or len(text) > limit)
    assert invented == set(verdict.culprits)


CONDITIONS = "未経験歓迎 リモート 在宅 時短 フレックス 副業 週３日 土日祝休 扶養内 転勤なし 私服OK"


@pytest.mark.parametrize("condition", CONDITIONS.split())
def test_wantedly_takes_no_working_conditions(condition):
    text = f"{condition}の看護師"
    assert check(text, JAPANESE, UNGUARDED).is_clean
    assert check(text, JAPANESE, UNGUARDED, board="wantedly").refused


@pytest.mark.parametrize(
    ("text", "body", "is_allowed"),
    [
        ("看護師", JAPANESE, True),
        ("在宅医療の看護師", JAPANESE, True),
        ("販売パートナー", JAPANESE, True),
        ("東京の看護師", JAPANESE, False),
        ("看護師（パート）", JAPANESE, False),
        ("Nurse, Surgery", "We need a nurse for surgery in Leeds.", True),
        ("Nurse - Leeds", "We need a nurse for surgery in Leeds.", False),
        ("Full-Time Nurse", ENGLISH, False),
    ],
)
def test_indeed_takes_no_employment_type_or_place(text, body, is_allowed):
    assert check(text, body, UNGUARDED, board="indeed").is_clean == is_allowed
