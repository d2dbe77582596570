"""Job titles that a posting may be offering, with the evidence for each.

A title is either mentioned in the posting, or is a known name whose cues the posting has.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import log1p

from jobmtl.guards.japanese import is_offer
from jobmtl.guards.jobs import Job, OfferedJobs, jobs_in
from jobmtl.guards.mentions import Mention
from jobmtl.guards.sentences import Sentence
from jobmtl.guards.tokens import Token
from jobmtl.guards.wording import any_of
from jobmtl.spans.chunks import word_class
from jobmtl.spans.cues import Cues, is_cue
from jobmtl.spans.hook_features import label_nouns
from jobmtl.spans.job_names import (
    is_within,
    job_names,
    known_name,
    title_key,
    trade_of,
    without_employment,
)
from jobmtl.spans.linear import Features, bucket, indicators
from jobmtl.spans.topics import SectionedDocument, is_about_the_job, place_of

OWN_NARROW_TITLE = "narrowed stated with 0 others"
"""The feature of a known job with a modifier, if that is the only job said to be on offer."""

_TITLE_SUFFIX = re.compile("スタッフ|担当|候補|作業員|[職員係]")
_MAY_OFFER = any_of("募集 職種 として お任せ 求め 探し ポジション 資格 免許 仕事 業務")
# Titles are compared in pairs, so this bounds the time.
_MAX_TITLES = 100
_OPENING_SENTENCES, _USUAL_CHARS = 3, 1000
_MAX_CHARS, _MAX_MENTIONS, _MAX_CUED = 22, 8, 8


@dataclass(frozen=True)
class Title:
    text: str
    features: Features


def mentioned_titles(sentence: Sentence) -> Iterator[tuple[str, Mention]]:
    """Each job that a sentence names, in full: iOS/Androidエンジニア, 調理スタッフ."""
    tokens, known = sentence.tokens, job_names()
    # The guards don't know abbreviations such as CTO and SRE for jobs.
    short = [range(n, n + 1) for n, t in enumerate(tokens) if t.text in known and "latin" in t.tags]
    for job in [
        *jobs_in(sentence),
        *(Job(Mention(sentence, w), Mention(sentence, w)) for w in short),
    ]:
        start = job.name.words.start
        while start > 1 and tokens[start - 1].text in "/・" and tokens[start - 2].pos == "noun":
            start -= 2
        while start and _is_one_name(*tokens[start - 1 : start + 1]):
            start -= 1
        mention = Mention(sentence, range(start, job.core.words.stop))
        suffix = _TITLE_SUFFIX.match(mention.after)
        if text := without_employment(mention.spelling) + (suffix[0] if suffix else ""):
            yield text, job.name


def _is_one_name(left: Token, right: Token) -> bool:
    """As React Native is."""
    return "latin" in left.tags & right.tags


class TitleFinder:
    def __init__(self, document: SectionedDocument) -> None:
        self._document, self._section = document, document.section
        self._cues = Cues(document, self._section)
        self._spellings: dict[str, str] = {}
        self._mentions: defaultdict[str, list[Mention]] = defaultdict(list)
        stated = {(name.sentence.number, name.start) for name in OfferedJobs(document).stated}
        self._stated = set[str]()
        for sentence in filter(self._may_name_the_job, document):
            for text, mention in mentioned_titles(sentence):
                if len(self._mentions) >= _MAX_TITLES:
                    return
                self._spellings.setdefault(key := title_key(text), text)
                self._mentions[key].append(mention)
                is_stated = (sentence.number, mention.start) in stated or is_offer(mention)
                if is_stated and sentence.number < self._section.stop + _OPENING_SENTENCES:
                    self._stated.add(key)

    def _may_name_the_job(self, sentence: Sentence) -> bool:
        """Parsing the others would take most of the time, and find mostly other people's jobs."""
        is_placed = sentence.number < _OPENING_SENTENCES or sentence.number in self._section
        return sentence.is_japanese and (is_placed or bool(_MAY_OFFER.search(sentence.context)))

    def titles(self, others: Sequence[str] = ()) -> list[Title]:
        return [Title(text, self.features(key)) for key, text in self.spellings(others).items()]

    def spellings(self, others: Sequence[str]) -> dict[str, str]:
        """Each title to try, under its key.

        `others` are the board's. Its commonest is always tried, and the rest if they appear.
        """
        known = job_names()
        cued = self._cues.likeliest(_MAX_CUED)
        cued += filter(None, map(known_name, sorted(self._stated)))
        spellings = {k: known[k].name for key in cued for k in (key, *known[key].wider)}
        spellings |= self._spellings
        spellings |= {key: known[key].name for key in self._spellings if key in known}
        # 仕分け names a job only as 仕分けスタッフ.
        work = [key for key, (first, *_) in self._mentions.items() if _names_work(first, key)]
        spellings |= {f"{key}スタッフ": f"{self._spellings[key]}スタッフ" for key in work}
        has = self._document.has
        spellings |= {key: text for text in others if has((key := title_key(text))[:3])}
        spellings |= {title_key(text): text for text in others[:1]}
        return {key: text for key, text in spellings.items() if 1 < len(text) <= _MAX_CHARS}

    def features(self, key: str) -> Features:
        known, work = known_name(key), key.removesuffix("スタッフ")
        mentions = self._mentions.get(key) or self._mentions.get(work, [])
        name_type = "known" if key in job_names() else "narrowed" if known else "unknown"
        if mentions and key not in self._mentions:
            name_type = "work"
        kind = f"{name_type} {'mentioned' if mentions else 'inferred'}"
        features = indicators(
            "bias",
            kind,
            f"title {key}",
            f"trade {trade_of(key)}",
            f"ends {key[-2:]}",
            f"{name_type} chars {bucket(len(key))}",
            f"{name_type} {self._relation_to_stated(key)}",
        )
        if name_type != "known" and mentions:
            modifiers = mentions[0].tokens[:-1]
            features |= indicators(*(f"modifier {word.text}" for word in modifiers))
            features |= indicators(*(f"modifier {word_class(word)}" for word in modifiers))
            features["modifier is a cue"] = any(is_cue(word.text) for word in modifiers)
            features["modifier is a name"] = any("人名" in word.tags for word in modifiers)
        features["text length"] = log1p(len(self._document.text) / _USUAL_CHARS)
        features["mentions"] = log1p(len(mentions))
        narrower = (
            len(found) for k, found in self._mentions.items() if k != key and is_within(k, key)
        )
        features["only after section"] = {
            place_of(m.sentence, self._section) for m in mentions
        } == {"after"}
        features["narrower mentions"] = log1p(sum(narrower))
        for mention in mentions[-_MAX_MENTIONS:]:
            features |= _mention_features(mention, self._section)
        if known:
            of_cues = self._cues.features(known)
            features |= of_cues | {f"{name_type} {name}": v for name, v in of_cues.items()}
        return features

    def _relation_to_stated(self, key: str) -> str:
        """To the jobs that the posting says it is hiring for."""
        stated = self._stated
        if key in stated:
            return f"stated with {min(len(stated) - 1, 2)} others"
        if wider_than := sum(is_within(other, key) for other in stated):
            return f"wider than stated, all {wider_than == len(stated)}"
        if any(is_within(key, other) for other in stated):
            return f"narrower than stated, all {all(is_within(key, other) for other in stated)}"
        return "other than stated" if stated else "none stated"


def _mention_features(mention: Mention, section: range) -> Features:
    sentence, grammar = mention.sentence, mention.grammar
    tokens, words = sentence.tokens, mention.words
    following = [token.text for token in tokens[words.stop : words.stop + 2]]
    place, offers = place_of(sentence, section), grammar.is_offer(mention)
    return indicators(
        f"before {' '.join(following[:1])}",
        f"before two {' '.join(following)}",
        f"after {tokens[words.start - 1].text if words.start else ''}",
        f"in fifth {5 * sentence.start // len(sentence.document.text)}",
        f"{place} section",
        f"{place} section {sentence.is_heading} {offers}",
        f"in first line {sentence.number == 0}",
        f"in heading {sentence.is_heading}",
        f"starts with {word_class(mention.tokens[0])}",
        f"ends with {mention.tokens[-1].term.kind if mention.tokens[-1].term else None}",
        f"offer {offers}",
        f"role {grammar.is_role(mention)}",
        f"colleague {grammar.is_colleague(mention)}",
        f"denied {mention.is_denied}",
        f"about the job {is_about_the_job(sentence)}",
        *(f"label {noun}" for noun in label_nouns(sentence)),
    )


def _names_work(mention: Mention, key: str) -> bool:
    term = mention.tokens[-1].term
    return bool(term and term.kind == "work" and key.endswith(mention.tokens[-1].text))
