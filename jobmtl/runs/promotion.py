"""Whether a search's best model replaces the current one without anybody being asked."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from jobmtl.artifacts.folder import ModelFolder
from jobmtl.artifacts.serialization import load_predictor, unseen_by
from jobmtl.artifacts.store import Promotion, Store
from jobmtl.data.labels import LabelMap, changes, renamed
from jobmtl.errors import ModelError
from jobmtl.evaluation.metrics import overall, score
from jobmtl.evaluation.row_scores import Scores
from jobmtl.schema import Posting, Prediction

# Fewer rows than this say nothing about which model is better.
MIN_COMPARED_ROWS = 30


@dataclass(frozen=True)
class Verdict:
    promoted: bool
    reason: str
    rows: int = 0
    scores: dict[str, Scores] = field(default_factory=dict)
    """Under `new` and `current`, on the `rows` that neither trained on."""


def promote_if_better(store: Store, new: ModelFolder, held_out: Sequence[Posting]) -> Verdict:
    """`new` is already in the store."""
    latest = store.latest()
    try:
        verdict = _judge(store, latest, new, held_out)
    except ModelError as error:
        return Verdict(False, f"the current model can't be compared with it. {error}".rstrip("."))
    if not verdict.promoted:
        return verdict
    store.record(new.manifest.name, "search", after=latest)
    if store.current().manifest.name != new.manifest.name:
        return Verdict(False, "another model was promoted meanwhile", verdict.rows, verdict.scores)
    return verdict


def _judge(
    store: Store, latest: Promotion | None, new: ModelFolder, held_out: Sequence[Posting]
) -> Verdict:
    if latest is None:
        return Verdict(True, "the store had no current model")
    current = store.get(latest.model)
    ours, theirs = new.manifest, current.manifest
    if theirs.trained_on_sample and not latest.by_hand:
        return Verdict(True, "the model before it was trained on the bundled sample")

    rows = [
        posting
        for posting in unseen_by(current, unseen_by(new, held_out))
        if any(posting.teaches(task) for task in ours.tasks)
    ]
    scores = {
        role: score(rows, _predicted(model, rows, ours.config.data.labels))
        for role, model in (("new", new), ("current", current))
    }
    if latest.by_hand:
        reason = f"the current model, {theirs.name}, was chosen by hand"
    elif ours.trained_on_sample:
        reason = "it was trained on the bundled sample"
    elif ours.tasks != theirs.tasks:
        reason = f"its outputs differ: it {changes(theirs.tasks, ours.tasks)}"
    elif ours.labels != theirs.labels:
        reason = f"its labels differ: it {changes(theirs.labels, ours.labels)}"
    elif len(rows) < MIN_COMPARED_ROWS:
        reason = f"only {len(rows)} held-out rows are new to both models, too few to compare them"
    elif overall(scores["new"], ours.config.score) <= overall(scores["current"], ours.config.score):
        reason = f"it doesn't beat the current model, {theirs.name}"
    else:
        return Verdict(True, f"it beats {theirs.name}", len(rows), scores)
    return Verdict(False, reason, len(rows), scores)


def _predicted(model: ModelFolder, rows: Sequence[Posting], labels: LabelMap) -> list[Prediction]:
    """Under the new names, so that a model isn't marked down for calling a category by its old."""
    return [
        guess.model_copy(
            update={
                "category": labels.get(guess.category or "", guess.category),
                "labels": list(renamed(guess.labels, labels)),
            }
        )
        for guess in load_predictor(model).stream(posting.body for posting in rows)
    ]
