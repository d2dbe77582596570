"""How strongly a posting's tools and duties suggest each known job, whatever it calls the job."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache
from math import log1p

from jobmtl.guards.sentences import Document
from jobmtl.spans.job_names import job_names
from jobmtl.spans.linear import Features
from jobmtl.spans.topics import is_about_the_job, place_of

# What follows a cue that is someone else's, or that the job is said to be without.
_NOT_THIS_JOB = re.compile(
    r"[^\Wぁ-ん]{0,4}(?:と(?!して)|が|から|さん|たち|出身|\d+[名人]|向け|[はも][^、。]{0,12}(?:ません|不要|なし))"
)
# By where a sentence is, beside the section that describes the job.
_WEIGHTS = {"before": 0.5, "inside": 1.5, "after": 0.7}
# Two to one against every rival.
_CLEAR_LEAD = 2 / 3


def is_cue(word: str) -> bool:
    return word in _jobs_by_cue()


class Cues:
    def __init__(self, document: Document, section: range) -> None:
        everywhere, in_duties = defaultdict[str, float](float), defaultdict[str, float](float)
        self._strongest = defaultdict[str, dict[str, float]](dict)
        for sentence in document:
            matches = _cue_pattern().finditer(sentence.text)
            cues = [m[0] for m in matches if not _NOT_THIS_JOB.match(sentence.text, m.end())]
            if not cues:
                continue
            is_duty = is_about_the_job(sentence)
            weight = _WEIGHTS[place_of(sentence, section)] * (2 if is_duty else 1)
            pairs = [(job, cue) for cue in cues for job in _jobs_by_cue()[cue]]
            for job, cue in pairs:
                self._strongest[job][cue] = max(self._strongest[job].get(cue, 0), weight)
            for job in dict(pairs):
                everywhere[job] += weight
                in_duties[job] += is_duty and sentence.number in section
        different = {job: sum(weights.values()) for job, weights in self._strongest.items()}
        self._scores = {"cues": everywhere, "duty cues": in_duties, "different cues": different}
        self._features: dict[str, Features] = {}

    def likeliest(self, count: int) -> list[str]:
        return [job for job, _ in Counter(self._scores["different cues"]).most_common(count)]

    def features(self, job: str) -> Features:
        """Its own score, its trade's against other trades', and its own against its siblings'."""
        if job not in self._features:
            self._features[job] = self._compared(job)
        return self._features[job]

    def _compared(self, job: str) -> Features:
        names = job_names()
        lineage = (job, *names[job].wider)
        in_trade = {
            other for other in self._strongest if lineage[-1] in (other, *names[other].wider)
        }
        siblings = [o for o in in_trade if o not in lineage and job not in names[o].wider]
        features = {f"depth {len(lineage)}": 1.0}
        for scope, scores in self._scores.items():
            own, of_trade = scores.get(job, 0), max((scores[o] for o in in_trade), default=0)
            features[scope] = log1p(own)
            features[f"{scope} of trade"] = _share(
                of_trade, (scores[o] for o in scores.keys() - in_trade)
            )
            if len(lineage) > 1:
                share = _share(own, (scores[sibling] for sibling in siblings))
                features |= {f"{scope} in trade": share, f"{scope} lead": share > _CLEAR_LEAD}
        return features


def _share(own: float, rivals: Iterable[float]) -> float:
    return own / (own + max(rivals, default=0) + 1)


@cache
def _jobs_by_cue() -> dict[str, list[str]]:
    jobs = defaultdict(list)
    for key, name in job_names().items():
        for cue in name.cues if key == name.job else ():
            jobs[cue].append(key)
    return dict(jobs)


@cache
def _cue_pattern() -> re.Pattern[str]:
    """Grouped by first character, so that a search needn't try every cue at every place."""
    rests = defaultdict(list)
    for cue in sorted(_jobs_by_cue(), key=lambda cue: (cue.isascii(), -len(cue))):
        rest = re.escape(cue[1:])
        # A Latin cue must be a whole word.
        rests[cue[0]].append(f"(?<![a-z].){rest}(?![a-z])" if cue.isascii() else rest)
    groups = (f"{re.escape(first)}(?:{'|'.join(own)})" for first, own in rests.items())
    return re.compile("|".join(groups))
