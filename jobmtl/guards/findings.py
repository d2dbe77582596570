"""The outcome of checking one claim."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import TypeVar

from jobmtl.guards.claims import Claim
from jobmtl.guards.mentions import Mention

Fact = TypeVar("Fact", bound=Mention)


class Reason(IntEnum):
    """Why a claim doesn't stand. The higher, the closer the posting comes to making it."""

    ABSENT = 1
    DIFFERENT = 2
    OTHER_PARTY = 3
    NOT_OFFERED = 4
    OTHER_JOB = 5
    CONTRADICTED = 6
    WEAKER = 7
    CONDITIONAL = 8


@dataclass(frozen=True)
class Finding:
    claim: Claim
    fact: Mention | None = None
    """What supports the claim, or else what comes closest."""
    reason: Reason | None = None
    """None if the claim stands."""


def best_finding(
    claim: Claim, facts: Iterable[Fact], objection: Callable[[Fact], Reason | None]
) -> Finding:
    """The first fact to which there is no objection, or else the one that comes closest."""
    best, closest = Reason.ABSENT, None
    for fact in facts:
        if (reason := objection(fact)) is None:
            return Finding(claim, fact)
        if reason > best:
            best, closest = reason, fact
    return Finding(claim, closest, best)


def absent(claim: Claim) -> Finding:
    return Finding(claim, None, Reason.ABSENT)
