"""The end of a run: calibrate and score the best weights, and save them as a model folder."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from uuid import uuid4

from jobmtl.artifacts.folder import ModelFolder, Place
from jobmtl.artifacts.manifest import Manifest
from jobmtl.artifacts.phrases import phrases_files
from jobmtl.artifacts.predictors import predictor_files
from jobmtl.artifacts.trained_rows import trained_rows_files
from jobmtl.config import with_settings
from jobmtl.data.postings import read_postings
from jobmtl.data.splits import Splits
from jobmtl.evaluation.assessment import Evaluation
from jobmtl.evaluation.background import Background
from jobmtl.evaluation.baselines import Baselines
from jobmtl.evaluation.evaluate import can_score, evaluate
from jobmtl.evaluation.metrics import score
from jobmtl.inference.predictor import Predictor
from jobmtl.model.network import Network
from jobmtl.sample import SAMPLE_PATH
from jobmtl.schema import Posting
from jobmtl.signals.corpus import Corpus
from jobmtl.signals.past import Past
from jobmtl.text.mecab import dictionary_identity
from jobmtl.training.calibration import calibrate
from jobmtl.training.events import Trained
from jobmtl.training.prepare import Prepared
from jobmtl.training.run_folder import RunFolder
from jobmtl.training.tagging import top_phrases


@dataclass(frozen=True)
class Finished:
    model: ModelFolder
    held_out: str
    """`test`, or `valid` where there are no test rows to score."""
    evaluation: Evaluation


def finish(run: RunFolder, splits: Splits, prepared: Prepared, trained: Trained) -> Finished:
    config = with_settings(trained.config, {"train.precision": trained.best.precision})
    lexicon, now = prepared.lexicon, datetime.now(UTC)
    name = f"{now:%Y%m%d-%H%M%S}-{uuid4().hex[:6]}"
    network = Network.restored(config, lexicon, trained.weights)
    predictor = Predictor(network, lexicon, config, prepared.salience, name=name)
    corpus = Corpus.of(splits.train, predictor.tokenizer)
    if config.decode.joint:
        predictor.past = Past.fit(corpus, lexicon, predictor.tokenizer)
    predictor.calibration = calibrate(predictor, splits.valid)
    baselines = Baselines.fit(corpus, predictor.tokenizer)
    held_out = "test" if can_score(predictor, splits.test) else "valid"
    background = Background.fit(splits.train)
    evaluation = evaluate(predictor, baselines, vars(splits)[held_out], background)
    scores = {held_out: evaluation.scores}
    if held_out != "valid":
        scores["valid"] = score(splits.valid, predictor.predict_many(p.body for p in splits.valid))

    manifest = Manifest(
        name=name,
        created=now,
        tasks=lexicon.tasks,
        labels=lexicon.labels,
        config=config,
        dictionary=dictionary_identity(config.text.dictionary)
        if lexicon.language == "ja"
        else None,
        vector_coverage=prepared.vectors.coverage,
        best_epoch=trained.best.epoch,
        trained_on_sample=_is_sample(splits.train),
        rows={split: len(rows) for split, rows in vars(splits).items()},
        scores=scores,
    )
    files = predictor_files(predictor) | baselines.files() | trained_rows_files(splits.train)
    files |= phrases_files(top_phrases(prepared.examples, lexicon, config.tags))
    model = ModelFolder.write(Place.at(run.model), manifest, files | background.files())
    # Without the precision, which is this machine's: bf16 would be slow on another.
    run.save_config(trained.config)
    run.save_json("history.json", [asdict(epoch) for epoch in trained.history])
    return Finished(model, held_out, evaluation)


def _is_sample(train: Sequence[Posting]) -> bool:
    """By content, so that a copy of the sample, or a part of it, counts too."""
    bodies = {posting.body for posting in read_postings(SAMPLE_PATH).postings}
    return all(posting.body in bodies for posting in train)
