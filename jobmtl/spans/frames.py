"""Frames: the words that join a hook to a job title, and the board's way of ending a headline."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from pydantic import BaseModel

from jobmtl.guards.mentions import Mention
from jobmtl.guards.sentences import Document
from jobmtl.guards.wording import wording
from jobmtl.spans.chunks import content_words
from jobmtl.spans.hooks import Hook
from jobmtl.spans.titles import mentioned_titles

SEPARATOR = "|"
"""The link that stands for the board's own mark between two parts of a headline."""
NOUN_LINKS = (
    "の",
    SEPARATOR,
    "を開発する",
    "をつくる",
    "を支える",
    "に携わる",
    "で働く",
    "を担う",
    "で",
)
CLAUSE_LINKS = ("", SEPARATOR, "たい", "ませんか？", "会社の")
_AFTER_CONTINUATIVE = ("たい", "ませんか？")

# The built-in style, as the number of employers that it counts for.
_PRIOR_ENDINGS, _PRIOR_PAUSES = {"募集": 4, "を募集": 3}, {"！": 3}
_PAUSES = {"!": "！", "。": "。", "|": "｜", "/": "／", " ": "　", "、": "、", "♪": "♪", "★": "★"}
# A verb after で would lack its object: 少人数で担う.
_LINK = re.compile(r"[をに][^\Wをにでがはの]{1,6}?(?:する|[うくぐすつぶむる])$")
# An ending must be true after any title, as を募集しています is and 候補 isn't.
_ENDING = re.compile(
    r"(?:[をの、\s]?(?:大?募集|求人|求む|wanted|ウォンテッド)[中ぁ-ん]*)?[!！。♪]*", re.I
)
# ipadic would join it to the title.
_WANTED = re.compile(r"(?:wanted|ウォンテッド)\W*$", re.IGNORECASE)
_TERMS_AFTER_TITLE = re.compile(r"^の?インターン(?:シップ|生)?")
# Wording that fewer employers use may be one company's slogan.
MIN_EMPLOYERS, _MAX_LINKS = 3, 12
# A board's headlines are taken to have titles, or hooks, if this share of them do.
_MIN_SHARE = 0.3
_DEFAULT_CHARS, _LONG_QUANTILE = 37, 0.95
# A hook, a link and a title need more room than a writer does to say the same.
_LONG_QUANTILE_WITH_TITLES = 0.99


class Parts(NamedTuple):
    """A headline, cut around the last job that it names."""

    before: str
    title: str
    after: str
    has_hook: bool


@lru_cache(maxsize=2**12)
def parts_of(headline: str) -> Parts | None:
    """Cached, since `quality` asks twice, and retrieved headlines recur in many postings."""
    document = Document(_WANTED.sub("", headline))
    found = [named for sentence in document for named in mentioned_titles(sentence)]
    advertised = [(text, name) for text, name in found if name.grammar.is_advertised(name)]
    if not advertised:
        return None
    title, name = advertised[-1]
    start, end = (name.sentence.start + offset for offset in (name.start, _end_of_title(name)))
    outside = [
        word
        for sentence in document
        for word in content_words(sentence.tokens)
        if not (start <= sentence.start + word.start < end or word.is_in(wording().stock))
    ]
    after = headline[document.original_span(end, end)[0] :].strip()
    # The title may start before its last compound, as iOS/Androidエンジニア does.
    before = document.cased[:start].removesuffix(title[: max(title.lower().find(name.text[:2]), 0)])
    return Parts(before, title, after, has_hook=len(outside) > 1)


def _end_of_title(name: Mention) -> int:
    """ipadic's compounds run on into 募集."""
    return name.start + len(re.sub("(?:大?募集|求人|採用$).*", "", name.text) or name.text)


class Style(BaseModel, extra="forbid"):
    """How a board's headlines are put together."""

    has_titles: bool = True
    """False for news, whose headlines name no job."""
    has_hooks: bool = True
    """False where a headline is a job title and little else."""
    links: list[str] = []
    """The board's own links after a noun, such as をリードする."""
    pause: str = "！"
    endings: list[str] = list(_PRIOR_ENDINGS)
    """What follows the title, commonest first."""
    max_chars: int = _DEFAULT_CHARS
    """Few of its headlines are longer."""

    @classmethod
    def learn(cls, headlines: Sequence[tuple[str, str]]) -> Self:
        """From each headline and its employer."""
        parsed = [(parts, who) for text, who in headlines if (parts := parts_of(text))]
        links = _employers((m[0], who) for p, who in parsed if (m := _LINK.search(p.before)))
        pauses = _employers((_PAUSES.get(p.before[-1:], ""), who) for p, who in parsed)
        del pauses[""]
        endings = _employers((_TERMS_AFTER_TITLE.sub("", p.after), who) for p, who in parsed)
        endings = Counter({text: n for text, n in endings.items() if _ENDING.fullmatch(text)})
        has_titles = len(parsed) >= _MIN_SHARE * len(headlines)
        quantile = _LONG_QUANTILE_WITH_TITLES if has_titles else _LONG_QUANTILE
        longest = np.quantile([len(text) for text, _ in headlines], quantile)
        has_hooks = sum(parts.has_hook for parts, _ in parsed) >= _MIN_SHARE * len(parsed)
        return cls(
            has_titles=has_titles,
            has_hooks=has_hooks,
            links=[link for link in _shared(links) if link not in NOUN_LINKS][:_MAX_LINKS],
            pause=(pauses + Counter(_PRIOR_PAUSES)).most_common(1)[0][0],
            endings=_shared(endings + Counter(_PRIOR_ENDINGS)),
            max_chars=int(longest),
        )

    def links_after(self, hook: Hook) -> Sequence[str]:
        return (*NOUN_LINKS, *self.links) if hook.kind == "noun" else CLAUSE_LINKS

    def joined(self, hook: Hook, link: str) -> str:
        """The hook, in the form that the link needs, and the link."""
        if link == SEPARATOR:
            return hook.text + self.pause
        return (hook.continuative if link in _AFTER_CONTINUATIVE else hook.text) + link

    def ended(self, text: str, max_chars: int) -> str | None:
        """With the commonest ending that fits, or with none. None if even that is too long."""
        for ending in (*self.endings, ""):
            if len(text) + len(ending) <= max_chars:
                return text + ending
        return None


def _employers(uses: Iterable[tuple[str, str]]) -> Counter[str]:
    """How many use each wording, so that one employer's many postings count once."""
    users = defaultdict(set)
    for text, employer in uses:
        users[text].add(employer)
    return Counter({text: len(employers) for text, employers in users.items()})


def _shared(employers: Counter[str]) -> list[str]:
    return [text for text, count in employers.most_common() if count >= MIN_EMPLOYERS]
