"""The end of a run: calibrate and score the best weights, and save them as a model folder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from itertools import compress
from uuid import uuid4

import torch

from jobmtl.artifacts.folder import MANIFEST, Manifest, ModelFolder
from jobmtl.artifacts.serialization import Files, model_files
from jobmtl.data.postings import read_postings
from jobmtl.evaluation.baselines import Baselines
from jobmtl.evaluation.bootstrap import Intervals, bootstrap
from jobmtl.evaluation.clusters import clusters_of
from jobmtl.evaluation.evaluate import Evaluation, evaluate_predictions
from jobmtl.evaluation.exposure import Exposure
from jobmtl.evaluation.metrics import score_rows, with_overall
from jobmtl.evaluation.row_scores import Counts, Scores
from jobmtl.evaluation.training_set import TrainingSetStats
from jobmtl.inference.predictor import SearchCache
from jobmtl.runs.folder import EVALUATIONS, RunFolder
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
class Outcome:
    """How a run's finalists did."""

    winner: int
    evaluations: dict[str, Evaluation]
    """The winner's, under `valid`, and under `test` if there are test rows."""
    calibrated: list[Scores]
    """Each finalist's scores, `overall` included, on the validation rows that chose among them."""
    selection_counts: Counts
    gain: Intervals | None
    """The gain over `FIRST_TRIAL` on the held-out rows, if a search found something better."""

    @property
    def held_out(self) -> str:
        return "test" if "test" in self.evaluations else "valid"

    @property
    def evaluation(self) -> Evaluation:
        return self.evaluations[self.held_out]


@dataclass(frozen=True)
class Finished(Outcome):
    model: ModelFolder
    trained: Trained


Assessment = tuple[Outcome, Manifest, Files]
OnDevice = Callable[[Callable[[torch.device], Assessment]], Assessment]
"""Calls a function where the run trained, with the device there."""


def finish(
    run: RunFolder,
    corpus: Corpus,
    prepared: Prepared,
    finalists: Sequence[Trained],
    on_device: OnDevice = lambda work: work(torch.device("cpu")),
) -> Finished:
    """`finalists` are one model, or a search's first trial and its best. The better is saved."""
    outcome, manifest, files = on_device(partial(_assess, corpus, prepared, finalists))
    trained = finalists[outcome.winner]
    # A run that was interrupted here may have left the manifest of an earlier model.
    (run.model / MANIFEST).remove()
    model = ModelFolder.write(run.model, manifest, files)
    # Not the manifest's, which has this machine's precision: bf16 may be slow on another.
    run.save_config(trained.config)
    run.save_json("history.json", trained.history)
    run.save_json(EVALUATIONS, outcome.evaluations)
    return Finished(**vars(outcome), model=model, trained=trained)


def _assess(
    corpus: Corpus, prepared: Prepared, finalists: Sequence[Trained], device: torch.device
) -> Assessment:
    splits, lexicon, weights = corpus.splits, prepared.lexicon, prepared.config.score
    is_joint = any(trained.config.decode.joint for trained in finalists)
    auxiliary = fit_auxiliary(corpus, prepared) if is_joint else None

    # Compare the finalists after calibration, as a user would meet them.
    predictors, on_valid = [], []
    for trained in finalists:
        searches: SearchCache = {}
        predictor = calibrated_predictor(corpus, prepared, trained, auxiliary, searches, device)
        predictors.append(predictor)
        on_valid.append(predictor.predict_tokenized(corpus.valid, searches))
    selecting = [splits.valid[row] for row in corpus.selection_rows]
    contest = [
        with_overall(score_rows(selecting, [own[row] for row in corpus.selection_rows]), weights)
        for own in on_valid
    ]
    calibrated = [rows.means() for rows in contest]
    winner = max(range(len(finalists)), key=lambda n: calibrated[n]["overall"])
    trained, predictor = finalists[winner], predictors[winner]

    bodies, predicted = {"valid": corpus.valid}, {"valid": dict(enumerate(on_valid))}
    if can_score(splits.test, lexicon.tasks):
        bodies["test"] = corpus.test
        predicted["test"] = {n: predictors[n].predict_tokenized(corpus.test) for n in {0, winner}}
    now = datetime.now(UTC)
    name = f"{now:%Y%m%d-%H%M%S}-{uuid4().hex[:6]}"
    baselines, stats = Baselines.fit(corpus.index), TrainingSetStats.fit(splits.train)
    met = splits.sketches.of(splits.train), splits.sketches.of(splits.valid)
    exposures = {s: Exposure.of(splits.sketches.of(splits.parts[s]), *met) for s in bodies}
    evaluations = {
        split: evaluate_predictions(
            splits.parts[split],
            predicted[split][winner],
            baselines.predict(bodies[split]),
            stats,
            model=name,
            labels=lexicon.labels,
            exposure=exposures[split],
            sketches=splits.sketches,
        )
        for split in bodies
    }
    *_, held_out = evaluations
    gain, rows, fairest = None, splits.parts[held_out], exposures[held_out].fairest
    if winner != 0 and can_score(compress(rows, fairest), lexicon.tasks):
        best, first = (
            with_overall(score_rows(rows, predicted[held_out][n]), weights) for n in (winner, 0)
        )
        clusters = clusters_of(rows, splits.sketches, stats.companies)
        gain = bootstrap(best, {FIRST_TRIAL: first}, clusters, fairest)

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
        scores={split: evaluation.scores for split, evaluation in evaluations.items()},
        counts={split: evaluation.counts for split, evaluation in evaluations.items()},
        verdicts=evaluations[held_out].verdicts,
    )
    # A checkpoint of format 1 doesn't hold the phrases.
    phrases = trained.top_phrases or with_tags(prepared.examples, lexicon, trained.config.tags)[1]
    outcome = Outcome(winner, evaluations, calibrated, contest[winner].counts(), gain)
    return outcome, manifest, model_files(predictor, baselines, stats, splits, phrases)


def _is_sample(train: Sequence[Posting]) -> bool:
    """By content, so that a copy of the sample, or a part of it, counts too."""
    bodies = {posting.body for posting in read_postings(SAMPLE_PATH).postings}
    return all(posting.body in bodies for posting in train)
