"""The end of a run: calibrate and score the best weights, and save them as a model folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from uuid import uuid4

from jobmtl.artifacts.folder import MANIFEST, Manifest, ModelFolder
from jobmtl.artifacts.serialization import phrases_files, predictor_files, trained_rows_files
from jobmtl.config import with_settings
from jobmtl.data.postings import read_postings
from jobmtl.data.splits import Splits
from jobmtl.evaluation.baselines import Baselines
from jobmtl.evaluation.bootstrap import Intervals, bootstrap
from jobmtl.evaluation.evaluate import Evaluation
from jobmtl.evaluation.metrics import overall, score, score_rows, with_overall
from jobmtl.evaluation.training_set import TrainingSetStats
from jobmtl.inference.predictor import Predictor
from jobmtl.pipeline.scoring import evaluate
from jobmtl.runs.folder import RunFolder
from jobmtl.sample import SAMPLE_PATH
from jobmtl.schema import Posting, Prediction
from jobmtl.signals.retriever import Past
from jobmtl.signals.tfidf import Corpus
from jobmtl.text.tokenizer import Tokenizer, dictionary_identity
from jobmtl.training.calibrate import calibrate
from jobmtl.training.events import Trained
from jobmtl.training.prepare import Prepared
from jobmtl.training.subtask import top_phrases

FIRST_TRIAL = "first_trial"


@dataclass(frozen=True)
class Finished:
    model: ModelFolder
    trained: Trained
    held_out: str
    """`test`, or `valid` where there are no test rows to score."""
    evaluation: Evaluation
    gain: Intervals | None
    """Over `FIRST_TRIAL`, on those rows, if a search found something better."""

    @property
    def rows_in_words(self) -> str:
        return (
            f"{self.evaluation.rows:,} {'test' if self.held_out == 'test' else 'validation'} rows"
        )


@dataclass
class Calibrator:
    """Turns weights into predictors. What needs no weights is fitted once for all of them."""

    splits: Splits
    prepared: Prepared

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(self.prepared.lexicon.language, self.prepared.config.text.dictionary)

    @cached_property
    def corpus(self) -> Corpus:
        return Corpus.of(self.splits.train, self.tokenizer)

    @cached_property
    def past(self) -> Past:
        return Past.fit(self.corpus, self.prepared.lexicon, self.tokenizer)

    def predictor(self, trained: Trained) -> Predictor:
        config = with_settings(trained.config, {"train.precision": trained.best.precision})
        network = self.prepared.new_network(config)
        # Not strict, since frozen weights are absent and a shared one has only one of its names.
        network.load_state_dict(trained.weights, strict=False)
        past = self.past if config.decode.joint else None
        predictor = Predictor(network, self.prepared.lexicon, config, self.prepared.salience, past)
        predictor.calibration = calibrate(predictor, self.splits.valid)
        return predictor


def finish(
    run: RunFolder, splits: Splits, prepared: Prepared, finalists: Sequence[Trained]
) -> Finished:
    """Of a search's first trial and its best, keeps the better as a user would meet it."""
    calibrator, lexicon, now = Calibrator(splits, prepared), prepared.lexicon, datetime.now(UTC)
    predictors = [calibrator.predictor(trained) for trained in finalists]
    on_valid = [_predicted(predictor, splits.valid) for predictor in predictors]
    valid_scores = [score(splits.valid, predictions) for predictions in on_valid]
    overalls = [overall(scores, prepared.config.score) for scores in valid_scores]
    winner = overalls.index(max(overalls))
    trained, predictor = finalists[winner], predictors[winner]
    predictor.name = f"{now:%Y%m%d-%H%M%S}-{uuid4().hex[:6]}"

    has_test = any(posting.teaches(task) for posting in splits.test for task in lexicon.tasks)
    held_out, rows = ("test", splits.test) if has_test else ("valid", splits.valid)
    predicted = {
        at: _predicted(predictors[at], rows) if has_test else on_valid[at] for at in {0, winner}
    }
    baselines = Baselines.fit(calibrator.corpus, predictor.tokenizer)
    background = TrainingSetStats.fit(splits.train)
    evaluation = evaluate(predictor, baselines, rows, background, predictions=predicted[winner])
    gain = None
    if winner:
        ours, first = (
            with_overall(score_rows(rows, predicted[at]), prepared.config.score)
            for at in (winner, 0)
        )
        gain = bootstrap(ours, {FIRST_TRIAL: first})

    dictionary = predictor.config.text.dictionary
    manifest = Manifest(
        name=predictor.name,
        created=now,
        tasks=lexicon.tasks,
        labels=lexicon.labels,
        config=predictor.config,
        dictionary=dictionary_identity(dictionary) if lexicon.language == "ja" else None,
        vector_coverage=prepared.vectors.coverage,
        best_epoch=trained.best.epoch,
        trained_on_sample=_is_sample(splits.train),
        rows={split: len(postings) for split, postings in vars(splits).items()},
        scores={"valid": valid_scores[winner]} | {held_out: evaluation.scores},
    )
    files = predictor_files(predictor) | baselines.files() | trained_rows_files(splits.train)
    files |= phrases_files(top_phrases(prepared.examples, lexicon, trained.config.tags))
    # A run that is resumed here may have left one.
    (run.model / MANIFEST).remove()
    model = ModelFolder.write(run.model, manifest, files | background.files())
    # Without the precision, which is this machine's: bf16 would be slow on another.
    run.save_config(trained.config)
    run.save_json("history.json", trained.history)
    return Finished(model, trained, held_out, evaluation, gain)


def _predicted(predictor: Predictor, postings: Sequence[Posting]) -> list[Prediction]:
    return predictor.predict_many(posting.body for posting in postings)


def _is_sample(train: Sequence[Posting]) -> bool:
    """By content, so that a copy of the sample, or a part of it, counts too."""
    bodies = {posting.body for posting in read_postings(SAMPLE_PATH).postings}
    return all(posting.body in bodies for posting in train)
