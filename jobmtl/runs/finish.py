"""The end of a run: calibrate and score the best weights, and save them as a model folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from uuid import uuid4

from jobmtl.artifacts.folder import MANIFEST, Manifest, ModelFolder
from jobmtl.artifacts.serialization import model_files
from jobmtl.data.postings import read_postings
from jobmtl.evaluation.baselines import Baselines
from jobmtl.evaluation.bootstrap import Intervals, bootstrap
from jobmtl.evaluation.evaluate import Evaluation, evaluate_predictions
from jobmtl.evaluation.metrics import overall, score, score_rows, with_overall
from jobmtl.evaluation.training_set import TrainingSetStats
from jobmtl.inference.predictor import SearchCache
from jobmtl.runs.folder import RunFolder
from jobmtl.sample import SAMPLE_PATH
from jobmtl.schema import Posting, can_score
from jobmtl.text.tokenizer import dictionary_identity
from jobmtl.training.calibrate import calibrated_predictor, fit_auxiliary
from jobmtl.training.corpus import Corpus
from jobmtl.training.events import Trained
from jobmtl.training.prepare import Prepared
from jobmtl.training.subtask import with_tags

FIRST_TRIAL = "first_trial"


@dataclass(frozen=True)
class Finished:
    model: ModelFolder
    trained: Trained
    held_out: str
    """The split that `evaluation` is on: `test`, or `valid` if there are no test rows."""
    evaluation: Evaluation
    gain: Intervals | None
    """The gain over `FIRST_TRIAL` on that split, if a search found something better."""

    @property
    def rows_in_words(self) -> str:
        split = "test" if self.held_out == "test" else "validation"
        return f"{self.evaluation.rows:,} {split} rows"


def finish(
    run: RunFolder, corpus: Corpus, prepared: Prepared, finalists: Sequence[Trained]
) -> Finished:
    """`finalists` are one model, or a search's first trial and its best. The better is saved."""
    splits, lexicon, weights = corpus.splits, prepared.lexicon, prepared.config.score
    is_joint = any(trained.config.decode.joint for trained in finalists)
    auxiliary = fit_auxiliary(corpus, prepared) if is_joint else None

    # Compare the finalists after calibration, as a user would meet them.
    predictors, on_valid = [], []
    for trained in finalists:
        searches: SearchCache = {}
        predictors.append(calibrated_predictor(corpus, prepared, trained, auxiliary, searches))
        on_valid.append(predictors[-1].predict_tokenized(corpus.valid, searches))
    valid_scores = [score(splits.valid, predictions) for predictions in on_valid]
    winner = max(range(len(finalists)), key=lambda n: overall(valid_scores[n], weights))
    trained, predictor = finalists[winner], predictors[winner]

    held_out, bodies, predicted = "valid", corpus.valid, dict(enumerate(on_valid))
    if can_score(splits.test, lexicon.tasks):
        held_out, bodies = "test", corpus.test
        predicted = {n: predictors[n].predict_tokenized(bodies) for n in {0, winner}}
    now, rows = datetime.now(UTC), splits.parts[held_out]
    name = f"{now:%Y%m%d-%H%M%S}-{uuid4().hex[:6]}"
    baselines, stats = Baselines.fit(corpus.index), TrainingSetStats.fit(splits.train)
    evaluation = evaluate_predictions(
        rows, predicted[winner], baselines.predict(bodies), stats, model=name
    )
    gain = None
    if winner != 0:
        best, first = (with_overall(score_rows(rows, predicted[n]), weights) for n in (winner, 0))
        gain = bootstrap(best, {FIRST_TRIAL: first})

    dictionary = predictor.config.text.dictionary
    manifest = Manifest(
        name=name,
        created=now,
        tasks=lexicon.tasks,
        labels=lexicon.labels,
        config=predictor.config,
        dictionary=dictionary_identity(dictionary) if lexicon.language == "ja" else None,
        vector_coverage=prepared.vectors.coverage,
        best_epoch=trained.best.epoch,
        trained_on_sample=_is_sample(splits.train),
        rows={split: len(postings) for split, postings in splits.parts.items()},
        scores={"valid": valid_scores[winner]} | {held_out: evaluation.scores},
    )
    # A checkpoint of format 1 doesn't hold the phrases.
    phrases = trained.top_phrases or with_tags(prepared.examples, lexicon, trained.config.tags)[1]
    files = model_files(predictor, baselines, stats, splits.sketches.of(splits.train), phrases)
    # A run that was interrupted here may have left the manifest of an earlier model.
    (run.model / MANIFEST).remove()
    model = ModelFolder.write(run.model, manifest, files)
    # Not `predictor.config`, which has this machine's precision: bf16 may be slow on another.
    run.save_config(trained.config)
    run.save_json("history.json", trained.history)
    return Finished(model, trained, held_out, evaluation, gain)


def _is_sample(train: Sequence[Posting]) -> bool:
    """By content, so that a copy of the sample, or a part of it, counts too."""
    bodies = {posting.body for posting in read_postings(SAMPLE_PATH).postings}
    return all(posting.body in bodies for posting in train)
