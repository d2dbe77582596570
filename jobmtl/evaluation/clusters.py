"""Which rows an interval must not take for independent: reposts, and one company's postings."""

from collections.abc import Sequence, Set

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from jobmtl.data.duplicates import SketchCache, duplicate_groups
from jobmtl.evaluation.audit.names import bare_company_name
from jobmtl.schema import Posting

Clusters = NDArray[np.int32]
"""A cluster number for each row."""

MIN_CLUSTERS = 5


def clusters_of(
    postings: Sequence[Posting], sketches: SketchCache, known_companies: Set[str] = frozenset()
) -> Clusters:
    """Rows share a cluster if a chain of near-duplicates and shared companies joins them.

    `known_companies` are those of the training rows.
    """
    groups = duplicate_groups(sketches.of(postings))
    names = {row: bare_company_name(p.company) for row, p in enumerate(postings) if p.company}
    everyone = {*known_companies, *names.values()}
    # A model for one employer, or for a few, will meet no others. Its rows sample their postings.
    if len(everyone) <= 1 or (everyone == known_companies and len(everyone) < MIN_CLUSTERS):
        return groups
    first_rows: dict[str, int] = {}
    firsts = [first_rows.setdefault(name, row) for row, name in names.items()]
    ends = groups[[*names]], groups[firsts]
    links = coo_array((np.ones(len(names)), ends), shape=(len(postings),) * 2)
    joined: Clusters = connected_components(links, directed=False)[1]
    return joined[groups]


def effective_count(clusters: Clusters) -> float:
    """Kish's effective number of clusters, which is lower if a few hold most of the rows."""
    sizes = np.bincount(clusters)
    return float(sizes.sum() ** 2 / (sizes @ sizes))


def are_enough(clusters: Clusters) -> bool:
    """Whether resampling them says anything about how much a score varies."""
    return len(np.unique(clusters)) >= MIN_CLUSTERS and effective_count(clusters) >= 2
