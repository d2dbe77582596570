"""Each system's shares of the verdicts and faults, with intervals.

A headline's ratings are averaged over its editors first, so that every posting counts once and a
second editor doesn't pass for a second sample.

Shapes: N postings, W resamples.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import fmean

import numpy as np
from pydantic import BaseModel

from jobmtl.evaluation.bootstrap import Interval, bootstrap
from jobmtl.evaluation.clusters import Clusters
from jobmtl.evaluation.row_scores import Floats, PooledMetric, RowScores
from jobmtl.rating.key import Item, Key
from jobmtl.rating.ratings import Rating
from jobmtl.rating.systems import Answer
from jobmtl.rating.words import FAULTS, VERDICTS

# Few, since a sheet has tens of postings.
_BINS = 5
_NO_HEADLINE = Rating("reject", frozenset())


class QualityBin(BaseModel):
    low: float
    high: float
    rows: int
    promised: float
    """The mean `quality`."""
    observed: Interval
    """The share that editors would publish."""


class SystemTally(BaseModel):
    rows: int
    """The postings on which it is rated."""
    missing: int
    """Those of them that it has no headline for, which count as rejected."""
    shares: dict[str, Interval]
    """Each verdict and fault and, if the system has flags, `flagged` and `rejected_flagged`."""
    publish_difference: Interval | None
    """Its share of `publish` minus the first system's, on the postings where both are rated."""
    calibration: list[QualityBin]


class Tally(BaseModel):
    postings: int
    headlines: int
    unrated: int
    """The headlines that no editor gave a verdict."""
    unrated_by_sheet: dict[str, int]
    editor_agreement: float | None
    """How often two editors of one headline gave the same verdict."""
    systems: dict[str, SystemTally]
    warnings: list[str]


def tally(
    key: Key, sheets: Mapping[str, Mapping[str, Rating]], warnings: Sequence[str] = ()
) -> Tally:
    """`sheets` has each editor's ratings, by code."""
    by_code = {
        code: [ratings[code] for ratings in sheets.values() if code in ratings]
        for code in key.headlines
    }
    clusters_N = np.array([item.cluster for item in key.items], dtype=np.int32)
    systems, first_N = {}, None
    for name in key.systems:
        answers = [item.answers.get(name, Answer(headline=None)) for item in key.items]
        values = _values([_ratings_of(name, item, by_code) for item in key.items])
        publish_N = values["publish"]
        is_rated_N = ~np.isnan(publish_N)
        is_written_N = is_rated_N & [answer.headline is not None for answer in answers]
        flagged_N, quality_N = (
            np.where(is_written_N, np.array(column, dtype=float), np.nan)
            for column in ([a.is_flagged for a in answers], [a.quality for a in answers])
        )
        caught = {"rejected_flagged": _share_among(flagged_N, values["reject"])}
        systems[name] = SystemTally(
            rows=int(is_rated_N.sum()),
            missing=int((is_rated_N & ~is_written_N).sum()),
            shares=_intervals(values | {"flagged": flagged_N}, clusters_N, caught),
            publish_difference=None if first_N is None else _lead(publish_N, first_N, clusters_N),
            calibration=_calibration(quality_N, publish_N, clusters_N),
        )
        first_N = publish_N if first_N is None else first_N
    pairs = [
        a.verdict == b.verdict for given in by_code.values() for a, b in combinations(given, 2)
    ]
    return Tally(
        postings=len(key.items),
        headlines=len(by_code),
        unrated=sum(not given for given in by_code.values()),
        unrated_by_sheet={name: len(by_code) - len(ratings) for name, ratings in sheets.items()},
        editor_agreement=fmean(pairs) if pairs else None,
        systems=systems,
        warnings=list(warnings),
    )


def _ratings_of(system: str, item: Item, by_code: Mapping[str, list[Rating]]) -> list[Rating]:
    if (answer := item.answers.get(system)) is None:
        return []
    if answer.headline is None:
        # Only once editors reach the posting, or a half-filled sheet would overcount the gaps.
        is_reached = not item.headlines or any(by_code[code] for code in item.headlines)
        return [_NO_HEADLINE] if is_reached else []
    return next(by_code[code] for code, text in item.headlines.items() if text == answer.headline)


def _values(ratings: Sequence[Sequence[Rating]]) -> dict[str, Floats]:
    """For each verdict and fault, the share of each posting's editors who gave it, or NaN."""
    return {
        name: np.array(
            [
                fmean(name in (r.verdict, *r.faults) for r in given) if given else np.nan
                for given in ratings
            ]
        )
        for name in (*VERDICTS, *FAULTS)
    }


def _share_among(values_N: Floats, members_N: Floats) -> PooledMetric:
    """The mean of the values in a group that a row may partly belong to."""
    members_N = np.where(np.isnan(values_N), 0, members_N)

    def of(weights_WN: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            return weights_WN @ (members_N * np.nan_to_num(values_N)) / (weights_WN @ members_N)

    return PooledMetric(of, members_N > 0)


def _intervals(
    values: dict[str, Floats], clusters_N: Clusters, pooled: dict[str, PooledMetric] | None = None
) -> dict[str, Interval]:
    """Over the rows with a verdict. A share that none of them has is left out."""
    if not (chosen_N := ~np.isnan(values["publish"])).any():
        return {}
    return bootstrap(RowScores(len(chosen_N), values, pooled or {}), {}, clusters_N, chosen_N).model


def _lead(ours_N: Floats, first_N: Floats, clusters_N: Clusters) -> Interval | None:
    if not (both_N := ~np.isnan(ours_N + first_N)).any():
        return None
    ours, first = (RowScores(len(both_N), {"publish": v_N}, {}) for v_N in (ours_N, first_N))
    return bootstrap(ours, {"first": first}, clusters_N, both_N).differences["first"]["publish"]


def _calibration(quality_N: Floats, publish_N: Floats, clusters_N: Clusters) -> list[QualityBin]:
    binned = defaultdict(list)
    for row in np.flatnonzero(~np.isnan(quality_N)):
        binned[min(int(quality_N[row] * _BINS), _BINS - 1)].append(row)
    return [
        QualityBin(
            low=index / _BINS,
            high=(index + 1) / _BINS,
            rows=len(rows),
            promised=fmean(quality_N[rows]),
            observed=_intervals({"publish": publish_N[rows]}, clusters_N[rows])["publish"],
        )
        for index, rows in sorted(binned.items())
    ]
