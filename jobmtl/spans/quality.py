"""The chance that an editor publishes a headline unchanged, fitted on model-rated headlines."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pydantic import BaseModel

from jobmtl.spans.analysis import Analysis, RankedHook, RankedTitle
from jobmtl.spans.frames import parts_of
from jobmtl.spans.hooks import Hook
from jobmtl.spans.job_names import job_names, title_key, trade_of
from jobmtl.spans.linear import Features, indicators, logit, score, sigmoid

_MAX_LOGIT = 4


BESIDE_REFERENCE = "beside reference"
"""Editors are stricter with a reference headline in view. A prediction always assumes one."""
NO_HOOK = indicators("bias", "no hook", BESIDE_REFERENCE)


class Logits(NamedTuple):
    sound: float
    appealing: float


class Quality(BaseModel, extra="forbid"):
    """Two logistic regressions, whose product is the chance."""

    sound: dict[str, float] = {}
    """That a headline is neither false nor broken, and names the right job."""
    appealing: dict[str, float] = {}
    """That a sound one is published."""

    def logits(self, features: Features, *others: Logits) -> Logits:
        """Logits add up, so each part of a headline is scored once for all that have it."""
        sound, appealing = score(self.sound, features), score(self.appealing, features)
        for other in others:
            sound, appealing = sound + other.sound, appealing + other.appealing
        return Logits(sound, appealing)

    def chance(self, logits: Logits, may_be_plain: bool = False) -> float:
        """`may_be_plain` on a board whose own headlines are little more than a job title."""
        return sigmoid(logits.sound) * (1 if may_be_plain else sigmoid(logits.appealing))


def hook_features(ranked: RankedHook) -> Features:
    # The ranker has weighed each word already, on more postings than were rated.
    own = {name: value / 2 for name, value in ranked.features.items()}
    return own | {
        "bias": 1,
        BESIDE_REFERENCE: 1,
        "hook score": ranked.score / 2,
        "hook log prob": ranked.log_prob / 2,
    }


def lead_features(lead: RankedHook) -> Features:
    """Of an article's headline in two parts, in which `lead` comes before the main hook."""
    own = {f"lead {name}": value / 2 for name, value in lead.features.items()}
    return own | {"lead log prob": lead.log_prob / 2}


def sequel_features(lead: Hook, hook: Hook) -> Features:
    """Whether the main hook follows well from the lead."""
    return indicators(
        f"{lead.kind} leads {hook.kind}",
        f"lead ends in name {lead.head.is_named} {hook.head.is_named}",
        f"lead shares {min(len(lead.words & hook.words), 2)}",
    )


def link_features(ranked: RankedHook, links: Sequence[str]) -> Iterator[Features]:
    """Whether each link suits the hook before it."""
    hook, head, features = ranked.hook, ranked.hook.head, ranked.features
    traits = (
        f"head {head.lemma}",
        f"class {head.classes[-1]}",
        f"ends {hook.text[-1]}",
        f"link {head.link}",
        next((name for name in features if " governor " in name), ""),
        f"after {hook.chunks[-2].link if len(hook.chunks) > 1 else None}",
        f"has を {'を' in hook.text} が {'が' in hook.text}",
        f"in focus {features['share in focus'] > 0.5}",
    )
    for link in links:
        frame = _frame(hook, link)
        yield indicators(frame, *[f"{frame} {trait}" for trait in traits])


def pairing_features(hook: Hook, links: Sequence[str], title: str) -> Iterator[Features]:
    """Whether each link suits the title after it, and whether the parts repeat one another."""
    key, trade = title_key(title), trade_of(title)
    title_repeats = any(len(word) > 1 and word in key for word in hook.words)
    in_hook = f"title in hook {key[-4:] in hook.text.lower()}"
    for link in links:
        frame = _frame(hook, link)
        yield indicators(
            f"{frame} trade {trade}",
            f"link repeats {len(link) > 2 and link[1:3] in hook.text + title}",
            f"{frame} title repeats {title_repeats}",
            in_hook,
        )


def _frame(hook: Hook, link: str) -> str:
    return f"{hook.kind}+{link}"


def title_features(title: RankedTitle) -> Features:
    key = title_key(title.text)
    depth = len(job_names()[key].wider) if key in job_names() else None
    return (
        {"title logit": min(max(logit(title.probability), -_MAX_LOGIT), _MAX_LOGIT)}
        | {"title preference": title.preference, "text length": title.features["text length"]}
        | indicators(
            f"title depth {depth} {trade_of(key) == 'エンジニア'}",
            f"title ends {key[-2:]}",
            f"title is internship {key != title.text.lower()}",
            *(f"title {name}" for name in title.features if "stated" in name or "inferred" in name),
        )
    )


def free_text_features(text: str, analysis: Analysis) -> Features:
    """Of a posting's headline that wasn't composed here: whether it names the right job."""
    if (parts := parts_of(text)) is None:
        return indicators("posting", "no title")
    title = analysis.rank_title(parts.title + "インターン" * ("インターン" in text))
    return title_features(title) | indicators("posting", f"has hook {parts.has_hook}")
