"""The chance that an editor publishes a headline unchanged, fitted on model-rated headlines."""

from typing import NamedTuple

from pydantic import BaseModel

from jobmtl.spans.analysis import Analysis, RankedHook, RankedTitle
from jobmtl.spans.chunks import word_class
from jobmtl.spans.frames import parts_of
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

    def logits(self, features: Features, other_logits: tuple[float, float] = (0, 0)) -> Logits:
        """Logits add up, so a hook is scored once for all its frames."""
        sound, appealing = other_logits
        return Logits(
            sound + score(self.sound, features), appealing + score(self.appealing, features)
        )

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


def lead_features(lead: RankedHook, ranked: RankedHook) -> Features:
    """Of an article's headline in two parts, in which `lead` comes before the main hook."""
    own = {f"lead {name}": value / 2 for name, value in lead.features.items()}
    return (
        own
        | {"lead log prob": lead.log_prob / 2}
        | indicators(
            f"{lead.hook.kind} leads {ranked.hook.kind}",
            f"lead ends in name {lead.hook.head.is_named} {ranked.hook.head.is_named}",
            f"lead shares {min(len(lead.hook.words & ranked.hook.words), 2)}",
        )
    )


def link_features(ranked: RankedHook, link: str, title: RankedTitle) -> Features:
    """Whether the link suits the hook before it and the title after it."""
    hook, head, features = ranked.hook, ranked.hook.head, ranked.features
    frame = f"{hook.kind}+{link}"
    governor = next((name for name in features if " governor " in name), "")
    key = title_key(title.text)
    return indicators(
        frame,
        f"{frame} head {head.lemma}",
        f"{frame} class {word_class(head.words[-1])}",
        f"{frame} ends {hook.text[-1]}",
        f"{frame} link {head.link}",
        f"{frame} {governor}",
        f"{frame} trade {trade_of(title.text)}",
        f"{frame} after {hook.chunks[-2].link if len(hook.chunks) > 1 else None}",
        f"{frame} has を {'を' in hook.text} が {'が' in hook.text}",
        f"{frame} in focus {features['share in focus'] > 0.5}",
        f"link repeats {len(link) > 2 and link[1:3] in hook.text + title.text}",
        f"{frame} title repeats {any(len(word) > 1 and word in key for word in hook.words)}",
        f"title in hook {key[-4:] in hook.text.lower()}",
    )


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
