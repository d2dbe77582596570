"""Whether a search's best model replaces the current one without anybody being asked."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

from jobmtl.artifacts.folder import ModelFolder
from jobmtl.artifacts.serialization import exposure_of, load_predictor
from jobmtl.artifacts.store import Promotion, Store
from jobmtl.data.duplicates import SketchCache
from jobmtl.data.labels import LabelMap, changes, renamed, spelled_as
from jobmtl.errors import ModelError
from jobmtl.evaluation.metrics import overall, score_rows
from jobmtl.evaluation.references import model_labelled_tasks, references_of
from jobmtl.evaluation.row_scores import Counts, Scores
from jobmtl.evaluation.verdicts import MIN_ROWS, why_unfit
from jobmtl.guards.companies import company_key
from jobmtl.schema import Posting, Prediction, Task, can_score


@dataclass(frozen=True)
class Decision:
    promoted: bool
    reason: str
    rows: int = 0
    scores: dict[str, Scores] = field(default_factory=dict)
    """Under `new` and `current`, on the `rows` that neither trained on."""
    counts: Counts = field(default_factory=dict)
    is_optimistic: bool = False
    """Whether some of those rows chose and calibrated the new model."""
    model_labelled: Sequence[Task] = ()
    """The outputs that were compared on a model's answers."""


def promote_if_better(
    store: Store, new: ModelFolder, held_out: Sequence[Posting], sketches: SketchCache
) -> Decision:
    """`new` is already in the store."""
    latest = store.latest()
    try:
        decision = _decide(store, latest, new, held_out, sketches)
    except ModelError as error:
        return Decision(False, f"the current model can't be compared with it. {error}".rstrip("."))
    if not decision.promoted:
        return decision
    store.record(new.manifest.name, "search", after=latest)
    if store.current_name() != new.manifest.name:
        return replace(decision, promoted=False, reason="another model was promoted meanwhile")
    return decision


def _decide(
    store: Store,
    latest: Promotion | None,
    new: ModelFolder,
    held_out: Sequence[Posting],
    sketches: SketchCache,
) -> Decision:
    unfit = why_unfit(new.manifest.verdicts, new.manifest.config.score)
    if latest is None:
        return Decision(not unfit, unfit or "the store had no current model")
    current = store.get(latest.model)
    candidate, incumbent = new.manifest, current.manifest
    if incumbent.trained_on_sample and not latest.by_hand:
        return Decision(not unfit, unfit or "the model before it was trained on the bundled sample")

    exposure = exposure_of(new, held_out, sketches)
    either = exposure.trained | exposure_of(current, held_out, sketches).trained
    fairest = replace(exposure, trained=either).fairest
    fair = list(compress(held_out, fairest))
    rows = list(compress(fair, (can_score([row], candidate.tasks) for row in references_of(fair))))
    by_model = [task for task in model_labelled_tasks(rows) if task in candidate.tasks]
    scored = {
        role: score_rows(rows, _predicted(model, rows, candidate.config.data.labels))
        for role, model in (("new", new), ("current", current))
    }
    scores = {role: own.means() for role, own in scored.items()}
    counts = scored["current"].counts() | scored["new"].counts()
    comparison = len(rows), scores, counts, bool(exposure.validated[fairest].any()), by_model
    if latest.by_hand:
        reason = f"the current model, {incumbent.name}, was chosen by hand"
    elif candidate.trained_on_sample:
        reason = "it was trained on the bundled sample"
    elif candidate.tasks != incumbent.tasks:
        reason = f"its outputs differ: it {changes(incumbent.tasks, candidate.tasks)}"
    elif candidate.labels != incumbent.labels:
        reason = f"its labels differ: it {changes(incumbent.labels, candidate.labels)}"
    elif len(rows) < MIN_ROWS:
        reason = f"only {len(rows)} held-out rows are new to both models, too few to compare them"
    elif overall(scores["new"], candidate.config.score) <= overall(
        scores["current"], candidate.config.score
    ):
        reason = f"it doesn't beat the current model, {incumbent.name}{_bias(new, current, rows)}"
    elif unfit:
        reason = unfit
    else:
        return Decision(True, f"its overall score is above that of {incumbent.name}", *comparison)
    return Decision(False, reason, *comparison)


def _predicted(model: ModelFolder, rows: Sequence[Posting], labels: LabelMap) -> list[Prediction]:
    """With categories renamed, so that a model isn't marked down for using an old name."""
    predictions = [
        prediction.model_copy(
            update={
                "category": labels.get(prediction.category or "", prediction.category),
                "labels": list(renamed(prediction.labels, labels)),
            }
        )
        for prediction in load_predictor(model).stream(posting.body for posting in rows)
    ]
    return spelled_as(predictions, rows)


def _bias(new: ModelFolder, current: ModelFolder, rows: Sequence[Posting]) -> str:
    """A model that was held out by row has seen the companies that a later one holds out."""
    seen, seen_by_new = (load_predictor(model).lexicon.companies for model in (current, new))
    advantage = seen - seen_by_new
    if 2 * sum(company_key(row.company or "") in advantage for row in rows) <= len(rows):
        return ""
    return ", which alone trained on these companies (--set data.hold_out=row compares evenly)"
