"""Holds a headline's claims against a posting's facts: a claim stands only if a fact affirms it."""

import re
from collections.abc import Callable, Container, Iterable, Iterator
from itertools import chain

from jobmtl.guards.claims import Claim, ClaimKind, is_place, read_headline
from jobmtl.guards.companies import companies_in, letters
from jobmtl.guards.facts import Facts, stem
from jobmtl.guards.findings import Finding, Reason, absent, best_finding
from jobmtl.guards.mentions import Mention
from jobmtl.guards.number_claims import check_number
from jobmtl.guards.objections import Comparison, denial, is_opposite
from jobmtl.guards.title_claims import check_job
from jobmtl.guards.tokens import KATAKANA
from jobmtl.guards.wording import wording

_AFTER_PLACE_WORD = re.compile(r"\b(?:in|at|from|to|by|on)(?: [\w&']+,?){0,3}(?: and)? $|office: ")
_AFTER_IN = re.compile(r"(?:\b(?:in|near)|location:) (?:[\w ]+, )?$")
# With an object of two words or more, since a Build Engineer is a job.
_IMPERATIVE = re.compile(
    r"(?:build|create|make|develop|shape|grow|change|improve|help|love) \w+ (?!with|in|at|for)\w"
)
_PUT_TO_USE = re.compile(r"[をがはも][^、。!をが]{0,8}(?:[活生]か[さしすせそ]|役に?立)")
_ONLY = re.compile("のみ|だけ|限[定りる]|必須")
_ARTS_AND_SCIENCES = ("文系理系", "理系文系", "文系・理系", "理系・文系")
_MAX_ACRONYM_CHARS = 3
# Longer parts of a loanword mostly keep their meaning: オリジナル|グッズ, マーケ|ティング.
_MAX_CUT_CHARS, _MAX_SUFFIX_CHARS = 5, 3


def check_claims(
    text: str, facts: Facts, free: Container[str] = (), companies: Container[str] = ()
) -> list[Finding]:
    """`free` is the board's own wording. It never excuses a number, a place or a listed term."""
    pair = Comparison(read_headline(text), facts, free)
    findings = [_RULES[claim.kind](claim, pair) for claim in pair.headline.claims]
    for name in companies_in(pair.headline.document, companies) if companies else ():
        if letters(name.text) not in facts.letters:
            findings.append(absent(Claim("name", name)))
    return findings


def places_in(text: str, facts: Facts) -> Iterator[Mention]:
    """The places that a headline names, true or not. In English, the posting's wording tells."""
    for claim in read_headline(text).claims:
        said = claim.mention
        if said.sentence.is_japanese:
            names_one = claim.kind == "name" and is_place(said)
        else:
            mentions = facts.of_words(said.text) if claim.kind in ("workplace", "setting") else ()
            names_one = any(m.is_capitalised and _AFTER_IN.search(m.before) for m in mentions)
        if names_one:
            yield said


def _term(claim: Claim, pair: Comparison) -> Finding:
    said, term = claim.mention, claim.mention.term
    assert term is not None
    facts = list(pair.facts.of_term(term))
    if term.name == "週休":
        facts += (days for days in pair.facts.quantities if days.is_weekly_rest)
    found = best_finding(
        claim, facts, lambda f: pair.other_meaning(said, f) or pair.limits(said, f)
    )
    if term.kind == "skill":
        return found
    synonyms = [f for f in facts if f.tokens[0].name == term.name and not is_opposite(said, f)]
    if term.name == "経験" and _PUT_TO_USE.match(said.after) and not _ONLY.search(said.after):
        # Experience that isn't required may still be of use.
        synonyms = [fact for fact in synonyms if _PUT_TO_USE.match(fact.after)]
    return _unless_outweighed(found, synonyms, pair)


def _unless_outweighed(found: Finding, facts: Iterable[Mention], pair: Comparison) -> Finding:
    """A passing mention doesn't outweigh a plain denial, or a note that limits it."""
    said = found.claim.mention
    if found.reason or said.is_denied or _is_explicit(found.fact):
        return found
    for fact in facts:
        if fact.grammar.prefix(fact) == said.grammar.prefix(said) and not pair.other_job(fact):
            if fact.is_flatly_denied and not fact.condition:
                return Finding(found.claim, fact, Reason.CONTRADICTED)
            if fact.sentence.text[0] == "※" and pair.limits(said, fact) == Reason.CONDITIONAL:
                return Finding(found.claim, fact, Reason.CONDITIONAL)
    return found


def _benefit(claim: Claim, pair: Comparison) -> Finding:
    said = claim.mention
    facts = _whole_or_parts(said, pair.facts)
    if not said.sentence.is_japanese and said.text in pair.free:
        return Finding(claim)  # Part of a job class, as in "Engineer (Non Managerial)".
    if len(said.tokens) > 1 and not pair.facts.document.has(stem(said.tokens[0].text)):
        return absent(claim)
    if said.text == "文理":
        facts = chain(facts, *map(pair.facts.of_words, _ARTS_AND_SCIENCES))
    if said.after.startswith("休"):
        facts = (fact for fact in facts if "休" in fact.surroundings)
    found = best_finding(claim, facts, lambda f: pair.polarity(said, f) or pair.limits(said, f))
    return _unless_outweighed(found, pair.facts.of_words(said.text), pair)


def _workplace(claim: Claim, pair: Comparison) -> Finding:
    said, posting = claim.mention, pair.facts
    facts = list(posting.of_words(said.text))
    if not facts and claim.kind == "workplace":
        facts = list(posting.of_words(said.tokens[0].text))
    if not facts:
        # The rule for names refuses those that ipadic knows. This one is spelt like a brand.
        first = said.tokens[0]
        is_brand = claim.kind == "workplace" and "unknown" in first.tags
        is_known = first.text in pair.free or posting.document.has(first.text)
        return absent(claim) if is_brand and not is_known else Finding(claim)
    # 取引先は東京！ itself says that the place is another party's.
    is_predicate = said.before.endswith(("は", "が")) and not said.after[:1].isalnum()
    if is_predicate and said.grammar.is_workplace(said) is False:
        return Finding(claim)
    # A news article has no workplace.
    if not (pair.headline.job_names or posting.jobs.is_hiring or posting.document.has("勤務")):
        return Finding(claim)

    def objection(fact: Mention) -> Reason | None:
        is_name = _names_a_party(fact, claim)
        if not (is_name or fact.sentence.is_japanese):
            return denial(fact) or pair.other_job(fact)
        is_workplace = fact.grammar.is_workplace(fact)
        if is_workplace is None:
            # A place that is only mentioned will do, unless the posting names another.
            is_workplace = not is_name or (is_place(said) and not posting.names_its_place)
        if not is_workplace or fact.grammar.is_elsewhere(fact):
            return Reason.OTHER_PARTY
        is_shared_wish = "たくな" in said.after and "たくな" in fact.after
        if (fact.is_flatly_denied and not is_shared_wish) or (is_name and fact.is_denied):
            return Reason.CONTRADICTED
        return pair.other_job(fact) if fact.sentence.number > 0 and posting.jobs.sections else None

    return best_finding(claim, facts, objection)


def _name(claim: Claim, pair: Comparison) -> Finding:
    said = claim.mention
    found = best_finding(claim, pair.facts.of_words(said.text), denial)
    if found.reason != Reason.ABSENT:
        return Finding(claim) if said.is_denied else found
    for index, token in zip(said.words, said.tokens, strict=True):
        # An unknown katakana word, or a short acronym, is more often a common noun than a name.
        is_proper = "固有名詞" in token.tags and "unknown" not in token.tags
        is_proper = is_proper and not _is_fragment(index, said)
        is_located = said.before.endswith((" in ", " at "))
        is_acronym = len(token.text) <= _MAX_ACRONYM_CHARS and not is_located
        is_label = token.text in pair.free and "地域" not in token.tags
        is_name = is_proper or (token.text.isascii() and not is_acronym)
        if is_name and not is_label and not any(pair.facts.of_words(token.text)):
            return absent(Claim("name", Mention(said.sentence, range(index, index + 1))))
    return Finding(claim)


def _slogan(claim: Claim, pair: Comparison) -> Finding:
    words = (token.text for token in claim.mention.tokens)
    is_grounded = any(
        word in pair.free
        or any(pair.facts.of_words(word))
        or (not word.isascii() and pair.facts.document.has(word))
        for word in words
    )
    return _word(claim, pair) if is_grounded else absent(claim)


def _word(claim: Claim, pair: Comparison) -> Finding:
    said, headline, posting = claim.mention, pair.headline, pair.facts
    if said.is_denied:
        return Finding(claim)
    ends_clause = said.sentence.is_japanese and not said.after[:1].isalnum()
    titles = [name.words for name in headline.job_names if name.sentence is said.sentence]
    is_in_title = any(said.words.start in title for title in titles)
    precedes_title = any(0 < title.start - said.words.stop <= 2 for title in titles)
    is_head = precedes_title or said.after.startswith("で")
    is_of_the_job = ends_clause or precedes_title or not said.sentence.is_japanese

    def objection(fact: Mention) -> Reason | None:
        is_denied = fact.is_flatly_denied or (ends_clause and fact.is_denied and not fact.head)
        # 溶接未経験 agrees with 溶接はしたことがない.
        if is_denied and not (said.after.startswith("未経験") and "こと" in fact.after):
            return Reason.CONTRADICTED
        if _is_part_of_loanword(fact, is_head):
            return Reason.DIFFERENT
        if headline.is_universal:
            return pair.limits(said, fact)
        return pair.other_job(fact) if is_of_the_job and posting.jobs.sections else None

    is_asserted = ends_clause or headline.is_universal
    facts = _whole_or_parts(said, posting) if is_asserted else posting.of_words(said.text)
    found = best_finding(claim, facts, objection)
    if found.reason != Reason.ABSENT:
        return found
    if KATAKANA.fullmatch(said.text):
        # The バー of サーバー is another word, and no paraphrase.
        is_false = posting.document.has(said.text) and len(said.text) <= _MAX_CUT_CHARS
    else:
        # An English title's modifier may be a place or a name, and at best narrows the job.
        is_verb = not said.before and _IMPERATIVE.match(said.sentence.text)
        is_false = is_in_title and not (said.sentence.is_japanese or is_verb)
    return found if is_false and said.text not in pair.free else Finding(claim)


_RULES: dict[ClaimKind, Callable[[Claim, Comparison], Finding]] = {
    "number": check_number,
    "term": _term,
    "job": check_job,
    "benefit": _benefit,
    "workplace": _workplace,
    "setting": _workplace,
    "name": _name,
    "slogan": _slogan,
    "word": _word,
}


def _whole_or_parts(noun: Mention, facts: Facts) -> Iterator[Mention]:
    """往復の旅費 is a mention of 往復旅費."""
    if any(facts.of_words(noun.text)):
        return facts.of_words(noun.text)
    parts = (token.text for token in reversed(noun.tokens) if len(token.text) > 1)
    return next((facts.of_words(part) for part in parts if any(facts.of_words(part))), iter(()))


def _names_a_party(fact: Mention, claim: Claim) -> bool:
    """Whether it is a place's or an organisation's name. In English, the posting's case tells."""
    if fact.sentence.is_japanese:
        return claim.kind == "workplace"
    is_located = claim.kind == "workplace" or _AFTER_PLACE_WORD.search(fact.before)
    return fact.is_capitalised and bool(is_located)


def _is_fragment(index: int, noun: Mention) -> bool:
    """MeCab cuts a loanword that it doesn't know into short names: エン|タメ."""
    word = Mention(noun.sentence, range(index, index + 1))
    is_joined = KATAKANA.search(word.before[-1:] + word.text[0]) or KATAKANA.search(
        word.text[-1] + word.after[:1]
    )
    return bool(is_joined) and len(word.text) <= 2 and not is_place(word)


def _is_part_of_loanword(fact: Mention, is_head: bool) -> bool:
    """Whether it is only part of a loanword, as バス is of ユニットバス. カフェスタッフ is two."""
    tokens, words = fact.sentence.tokens, fact.words
    if not KATAKANA.fullmatch(fact.text):
        return False
    after = [t for t in tokens[words.stop :][:1] if t.start == fact.end and is_head]
    before = tokens[: words.start][-1:] if len(fact.text) <= _MAX_SUFFIX_CHARS else []
    rest = (t for t in [*before, *after] if KATAKANA.fullmatch(t.text))
    return any(not (token.term or token.is_in(wording().stock)) for token in rest)


def _is_explicit(fact: Mention | None) -> bool:
    """Whether it has a word such as あり or 歓迎."""
    return bool(fact and any(t.text in wording().qualifiers for t in fact.grammar.modifiers(fact)))
