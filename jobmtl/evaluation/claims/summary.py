"""The audit's findings as rates, the model's beside the references'."""

from collections import Counter
from collections.abc import Sequence

from pydantic import BaseModel

from jobmtl.evaluation.claims.finding import KINDS, Finding, Kind
from jobmtl.evaluation.rates import Rate, Rates

_STRINGS_KEPT = 50


class Offences(BaseModel):
    """The commonest strings, each with its number of headlines."""

    model: dict[str, int]
    reference: dict[str, int]


class Claims(Rates):
    """`rates` has each kind, and `any`."""

    strings: dict[Kind, Offences]


def summarise(model: Sequence[list[Finding]], reference: Sequence[list[Finding]]) -> Claims:
    rates, strings = {"any": Rate.of(model, reference)}, {}
    for kind in KINDS:
        ours, theirs = (
            [sorted({finding.text for finding in row if finding.kind == kind}) for row in rows]
            for rows in (model, reference)
        )
        rates[kind] = Rate.of(ours, theirs)
        strings[kind] = Offences(model=_commonest(ours), reference=_commonest(theirs))
    return Claims(rows=len(model), rates=rates, strings=strings)


def _commonest(rows: list[list[str]]) -> dict[str, int]:
    return dict(Counter(text for row in rows for text in row).most_common(_STRINGS_KEPT))
