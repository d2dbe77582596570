"""What an English sentence says of some of its words, from the clause around them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from jobmtl.guards.sentences import Sentence, Span, cached_by_text
from jobmtl.guards.tokens import SENTENCES_CACHED, Token
from jobmtl.guards.wording import any_of, wording


def _words(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"\b{any_of(alternatives).pattern}\b")


_FUNCTION_WORDS = frozenset(
    """a an and are as at be by for from in into is of on or our s the their this to us we with you
    your who that will has have near no not per plus""".split()  # noqa: SIM905
)
_AUXILIARY = "(?:is|are|was|were|will|do|does|can|cannot|has|have|must|would)"
_CLAUSE_END = any_of(rf"""
    [;:()|/!] _-+_ \b(but|while|whereas|although|though|because|so|however|instead(?!_of)|just)\b
    (,|\band|\bas)_(?=(and_)?(we|you|they|it|this|there|(\w+_){{0,2}}{_AUXILIARY})\b)
""")

# Negation.
_NOT = re.compile(
    r"\b(?:no|not|never|without|neither|nor|cannot|zero|unable|ineligible|exclud(?:ing|e[ds])|except"
    r"|rather than|instead of|free of|far from|abolished|eliminated)\b|n['’]t\b"
)
# A negation reaches over a list, but not into a new phrase: "no travel and a car".
_NEGATED_BEFORE = re.compile(
    rf"(?:{_NOT.pattern})(?! only| just| limited| later| less| more than)"
    r"(?:(?!\b(?:with|and|in|at|who|that|to (?:start|apply)|required|needed)\b)[^,.]){0,50}$"
    r"|\bnon[- ](?:\w+-)?$"
)
_NEGATED_LIST = re.compile(rf"(?:{_NOT.pattern})[^.]{{0,60}}, ?(?:n?or )?$")
_NEGATIVE_PREDICATE = any_of(rf"""
    {_AUXILIARY}_(\w+ly_)?(not|never|no_longer)\b \w+n['’]t cannot unavailable prohibited abolished
    banned ruled_out discontinued eliminated excluded unnecessary ended a_thing_of_the_past
    not_(required|needed|necessary|available|offered|provided|included)
""")
_NEGATED_AFTER = re.compile(rf"(?:,?[ -][a-z']+){{0,5}}? {_NEGATIVE_PREDICATE.pattern}|-free\b")
_ANSWERED_NO = re.compile(
    r"(?:[ -][a-z]+){0,3} ?(?::|\.\.+|\(|- ) ?(?:no|none|never|n/a|not \w+)(?:$|[^\w -])"
)
_MAX_WORDS_AFTER_NOT = 3

# Conditions.
_CONDITION = _words(r"""
    after once if when who(?!_will) whose upon may might could depending subject_to provided_you
    during top some sometimes occasional(ly)? rare(ly)? potential possib\w+
    (chance|opportunity)_to_(become|go|move|earn) path convert\w* conversion lead_to only_for solely
    for_those reserved_for case.by.case on_\w+days in_the_future next_year plan(ning|s)?_to
    ris(es|ing)_to (one|two|three|\d)_days?_(a|per|each)_week
    (experienced|senior|certified|licensed|full.time|salaried)_\w+s(?=_(get|earn|can|are|receive))
""")
_PAY_CONDITION = re.compile(r"\b(?:for|with) (?!the\b|our\b|all\b|this\b|your\b)")
_OPENING_CONDITION = _words("after once if when upon provided should")
_LIMITING_NOTE = re.compile(r"[\w /]{0,24}(?: \(|: )([^)]*\b(?:\w+ only|after|if|reserved)\b[^)]*)")

# Whom a statement is about.
_ELSEWHERE = _words(r"""
    previously formerly used_to was were unlike other_(compan|employer)\w+ hoping_for
""")
_OTHER_PARTY = _words(r"""
    clients?(?!_list) customers? suppliers? vendors? partner(s|ed)? competitors? rivals? stocked
    parent owned_by subsidiary headquarter\w* hq head_office registered_office founded founder
    former(ly)? previously born backed_by investors? spun_out ships? shipped exports? imports?
    imported sourced? supplies delivers? from through next_to next_door opposite accounts trained
    your_\w+_is brands agency screened competes chain donation interview(s|ing)?
""")
_WORKPLACE = _words(r"""
    hiring work(ing|s)? location role position job vacancy needs? seek\w+ looking recruit\w+ join
    company employer site stores? shop office depot anywhere remote where
""")
_TRADE = _words("sells? makes? offers? runs? serves? taking_on_the rival giant")
_COLLEAGUE = re.compile(
    _words(r"""
        (?<=\w_)our their your with to(?!_(appoint|hire|be)) by from under alongside former
        (?<!title_)(?<!role_)(?<!post_)(?<!position_)(?<!ibilities_)(?<!duties_)of
        support(s|ing)? assist(s|ing)? help(s|ing)?(?!_desk) supervis(es?|ing) train
    """).pattern
    + r":?(?: (?!as\b|an?\b)[\w-]+){0,3} $"
)

# Jobs.
PERSON = re.compile(r"[a-z]{3}(?:[eo]r|ist|ian|ant|man|guard)s?$")
_OFFER = re.compile(
    _words(r"""
        hiring hire seeks? seeking needs? recruit\w* wants? appoint(ing)? adding taking_on
        hear_from as (looking|searching|openings?|vacancy|applications)_for
        (position|role|post)_(of|is)
    """).pattern
    + r"(?:[^.;:]{0,80}\b(?:and|or|plus)\b|[^.;:]{0,40},)?:? "
    + r"(?:an?|one|two|three|\d|our (?:next|first|new))? ?"
    + r"(?:(?!\b(?:to|who|with|for|our|the|of)\b)[\w'/&#+,-]+ ){0,5}$"
)
_OFFER_AFTER = re.compile(r" (?:wanted|needed|position|role|title|opening|vacancy)\b")


def is_denied(span: Span) -> bool:
    before, after = _clause(span)
    in_list = _NEGATED_LIST.search(before) and re.search(r"\bn?or\b", before[-5:] + after)
    is_negated = bool(
        in_list
        or _NEGATED_BEFORE.search(before)
        or _NEGATED_AFTER.match(after)
        or _ANSWERED_NO.match(span.after)
    )
    if span.term and span.term.kind == "day":
        return is_negated != bool(re.search(r"\b(?:off|closed|free)\b", before[-12:] + after[:24]))
    return is_negated


def is_main_clause(span: Span) -> bool:
    """Whether the negation is next to it: "no cold calling", but not "don't miss our office"."""
    before, _ = _clause(span)
    distance = len(_NOT.split(before)[-1].split())
    return not _NEGATED_BEFORE.search(before) or distance <= _MAX_WORDS_AFTER_NOT


def is_in_doubt(span: Span) -> bool:
    """Never, since `is_denied` already reaches over a whole English phrase."""
    return False


def condition(span: Span) -> str:
    """The words that limit who gets it, or when: "after a year", "drivers who hold a CDL"."""
    before, after = _clause(span)
    opening, comma, _ = span.before.rpartition(";")[2].strip().partition(",")
    if comma and _OPENING_CONDITION.match(opening):
        return opening
    if limit := _CONDITION.search(before):
        return before[limit.start() :]
    after = re.split(",| and | plus ", after)[0]
    if remark := _LIMITING_NOTE.match(span.after):
        return remark[1]
    limit = _CONDITION.search(after) or (
        _PAY_CONDITION.search(after) if span.text[0] in "$£€" else None
    )
    return after[limit.start() :] if limit else ""


def is_elsewhere(span: Span) -> bool:
    """Whether it is said only of the past, or of other employers."""
    return bool(_ELSEWHERE.search(_clause(span)[0].rpartition(",")[2]))


def is_workplace(span: Span) -> bool | None:
    """Whether a name is the workplace or the employer, or another party. None if it isn't said."""
    sentence, (before, after) = span.sentence, _clause(span)
    lead = f"{sentence.label} {span.before if sentence.number == 0 else before}"
    # The later cue decides: "we supply Tesco, and are hiring in Leeds".
    ours, theirs = (_last_end(cue, lead) for cue in (_WORKPLACE, _OTHER_PARTY))
    works_from = re.search(r"\bwork\w* from$", lead[:theirs])
    if (theirs > ours and not works_from) or re.match(r" (?:headq|hq|head office)", after):
        return False
    is_subject = re.fullmatch(r"\W*(?:at )?(?:(?:\w+ ){0,4}in )?", before)
    is_opening = sentence.number == 0 and not _TRADE.search(before)
    is_opening |= not sentence.text.endswith(".") and sentence.number < 2
    is_stated = ours >= 0 or sentence.label or _WORKPLACE.search(f"{sentence.labels} {after[:24]}")
    is_based = re.search(r"\b(?:based|located)\b", before)
    return bool(is_stated or is_subject or is_opening or is_based) or None


def is_colleague(span: Span) -> bool:
    """Whether a job is someone else's: "reports to the Director", "our attorneys"."""
    is_person = span.term is None or span.term.kind == "job"
    return is_person and bool(_COLLEAGUE.search(span.before))


def is_role(span: Span) -> bool:
    """Whether a person is named as the reader's own role: "the Analyst will", not "analysts"."""
    if is_colleague(span) or re.match("our |your ", span.before[-40:]):
        return False
    if span.text.endswith("s"):
        return span.is_capitalised and span.start > 0
    return span.is_capitalised or not re.search(r"\w (?:the|an?|or) (?:\w+ ){0,2}$", span.before)


def is_offer(name: Span) -> bool:
    """Whether the sentence says that it is hiring for the job."""
    before = name.sentence.text[: name.tokens[-1].start]
    return bool(_OFFER.search(before) or _OFFER_AFTER.match(name.after))


def is_advertised(name: Span) -> bool:
    """In a headline, whether a job is the one on offer, unlike "for Nurses" or a last "Denver"."""
    if re.search(r"\b(?:for|to|with|of|our|the|by|at|in) $", name.before):
        return False
    names = [words for words, _ in job_names(name.sentence)]
    listed = [words for words in names if name.sentence.tokens[words[-1]].term]
    return name.words == (names if name.words.start == 0 else listed or names)[0]


@cached_by_text
def job_names(sentence: Sentence) -> Iterator[tuple[range, range]]:
    """Each run of words up to a job noun, with that noun: "Data [Analyst]"."""
    tokens = sentence.tokens
    for run in compounds(sentence):
        listed = [i for i in run if (term := tokens[i].term) and term.kind == "job"]
        unlisted = [i for i in run if not (tokens[i].term or tokens[i].is_in(wording().frames))]
        is_place = run.start > 0 and tokens[run.start - 1].text in ("in", "at", "near")
        guessed = [i for i in unlisted[-1:] if PERSON.search(tokens[i].text) and not is_place]
        # "Bar Staff" names its job by its first word.
        is_generic = len(run) > 1 and tokens[run[-1]].is_in(wording().generic_jobs)
        for last in (listed or guessed or (unlisted if is_generic else []))[-1:]:
            yield range(run.start, last + 1), range(last, last + 1)


def clause(span: Span) -> str:
    return span.text.join(_clause(span))


def head(span: Span) -> str:
    """Unknown, since English words aren't tagged."""
    return ""


def prefix(span: Span) -> str:
    return ""


def modifiers(span: Span) -> Sequence[Token]:
    """The words that can make it stronger: its neighbours."""
    return span.sentence.tokens[max(span.words.start - 1, 0) : span.words.stop + 1]


@cached_by_text
def compounds(sentence: Sentence) -> Iterator[range]:
    """Each run of content words."""
    start = 0
    for has_content, run in groupby(sentence.tokens, _is_content):
        end = start + len(list(run))
        if has_content:
            yield range(start, end)
        start = end


def _last_end(pattern: re.Pattern[str], text: str) -> int:
    return max((match.end() for match in pattern.finditer(text)), default=-1)


def _is_content(token: Token) -> bool:
    return token.pos == "noun" and token.text not in _FUNCTION_WORDS


def _clause(span: Span) -> tuple[str, str]:
    """Its clause, before it and after it."""
    text = span.sentence.text
    starts, ends = _clause_edges(text)
    start, end = starts[bisect_right(starts, span.start) - 1], ends[bisect_left(ends, span.end)]
    return text[start : span.start], text[span.end : end]


@lru_cache(maxsize=SENTENCES_CACHED)
def _clause_edges(text: str) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Where each clause starts, and where each ends."""
    breaks = list(_CLAUSE_END.finditer(text))
    return (0, *(b.end() for b in breaks)), (*(b.start() for b in breaks), len(text))
