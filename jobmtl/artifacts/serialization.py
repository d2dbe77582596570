"""Objects to stored files and back: the name of each file and array, and the migrations.

Nothing here takes a key from an attribute's name. The fields of pydantic models and the names of
the network's parameters are stored too, and `tests/formats` fails if one of those is renamed.
"""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
import safetensors.numpy
import safetensors.torch
import torch
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError
from pydantic_core import to_json
from scipy.sparse import csr_matrix

from jobmtl.artifacts.folder import Manifest, ModelFolder
from jobmtl.config import Config, with_settings
from jobmtl.data.duplicates import SketchCache
from jobmtl.data.splits import Splits
from jobmtl.errors import ModelError, SettingsError
from jobmtl.evaluation.exposure import Exposure
from jobmtl.inference.predictor import Predictor
from jobmtl.inference.rerank import Calibration
from jobmtl.model.inputs import Examples, Ragged
from jobmtl.model.lexicon import Lexicon
from jobmtl.model.network import Network, Sizes
from jobmtl.schema import Head, Posting
from jobmtl.signals.auxiliary import AuxiliaryModels
from jobmtl.signals.classifiers import LinearClassifier, TitleClassifier
from jobmtl.signals.retriever import Retriever
from jobmtl.signals.salience import Salience
from jobmtl.signals.tfidf import InvertedLists, TfIdf
from jobmtl.spans.composer import SpanModel
from jobmtl.spans.quality import Quality
from jobmtl.text.tokenizer import dictionary_identity
from jobmtl.text.vectors import WordVectors

# Imported where they are used, since they bring scikit-learn, which prediction doesn't need.
if TYPE_CHECKING:
    from jobmtl.evaluation.baselines import Baselines
    from jobmtl.evaluation.training_set import TrainingSetStats

Arrays = dict[str, NDArray[Any]]
Files = dict[str, bytes]
Model = TypeVar("Model", bound=BaseModel)

_WEIGHTS = "weights.safetensors"
_LEXICON = "lexicon.json"
_CALIBRATION = "calibration.json"
_SALIENCE = "salience.safetensors"
_TFIDF = "tfidf.safetensors"
_AUXILIARY_JSON, _AUXILIARY_ARRAYS = "past.json", "past.safetensors"
_BASELINES_JSON, _BASELINES_ARRAYS = "baselines.json", "baselines.safetensors"
_STATS_JSON, _STATS_ARRAYS = "evaluation.json", "evaluation.safetensors"
_SPANS, _QUALITY = "spans.json", "quality.json"
_SKETCHES = "trained_rows.safetensors"
_PHRASES = "phrases.json"
_SUBWORD_ARRAYS = ("ids", "starts", "ends")

# The keys of calibration.json that format 2 renamed.
_FORMAT_1_CALIBRATION = {
    "draft_weights": "candidate_weights",
    "least_familiarity": "min_familiarity",
    "least_length": "min_body_words",
    "least_likelihood": "min_log_prob_per_word",
    "strict_junctions": "strict_fluency",
    "likelihood_per_word": "log_prob_per_word",
    "likelihood": "log_prob",
    "likelihood_of_ending": "end_log_prob",
    "length": "log_length",
    "like_other_drafts": "consensus",
    "like_neighbours": "neighbour_overlap",
    "like_other_output": "other_task_overlap",
    "past_uses": "log_training_count",
    "in_posting": "copied_words",
    "quoted": "copied_bigrams",
}


class PreparedData(NamedTuple):
    """What the cache and an unfinished run keep of the training rows."""

    lexicon: Lexicon
    salience: Salience | None
    vectors: WordVectors
    examples: Examples


def model_files(
    predictor: Predictor,
    baselines: Baselines,
    stats: TrainingSetStats,
    splits: Splits,
    top_phrases: dict[str, list[str]],
) -> Files:
    """Every file of a model folder but its manifest."""
    train, valid = map(splits.sketches.of, (splits.train, splits.valid))
    files = {
        _WEIGHTS: safetensors.torch.save(predictor.network.weights()),
        _LEXICON: to_json(predictor.lexicon),
        _CALIBRATION: to_json(predictor.calibration, indent=2),
        _TFIDF: _dump({"hashes": baselines.tfidf.hashes, "idf": baselines.tfidf.idf}),
        _SKETCHES: _dump({"sketches": train, "valid": valid}),
    }
    if predictor.salience is not None:
        files[_SALIENCE] = _dump(_salience_arrays(predictor.salience))
    if predictor.auxiliary is not None:
        files |= _auxiliary_files(predictor.auxiliary)
    if top_phrases:
        files[_PHRASES] = to_json(top_phrases, indent=1)
    return files | _baseline_files(baselines) | _stats_files(stats)


def load_predictor(folder: ModelFolder, device: str | None = None) -> Predictor:
    """By default on a GPU, if this process can see one."""
    config = _with_local_dictionary(folder.manifest)
    try:
        lexicon = Lexicon.model_validate_json(folder.read(_LEXICON))
        calibration = _load_calibration(folder)
        network = Network(config, Sizes.of(lexicon))
        network.load_weights(safetensors.torch.load(folder.read(_WEIGHTS)))
    except ValidationError:
        raise folder.damaged(f"{_LEXICON} or {_CALIBRATION} isn't as jobmtl writes it") from None
    except ValueError as error:
        raise folder.damaged(str(error)) from None
    if not all(weight.isfinite().all() for weight in network.parameters()):
        raise folder.damaged("some of its weights aren't numbers")
    network.to(device or ("cuda" if torch.cuda.is_available() else "cpu"))
    has_salience = config.text.passages and lexicon.outputs
    salience = _salience_from(_arrays(folder, _SALIENCE)) if has_salience else None
    auxiliary = _load_auxiliary(folder, lexicon) if config.decode.joint else None
    name = folder.manifest.name
    return Predictor(network, lexicon, config, salience, auxiliary, calibration, name)


def load_baselines(folder: ModelFolder) -> Baselines:
    from jobmtl.evaluation.baselines import Baselines

    texts, arrays = json.loads(folder.read(_BASELINES_JSON)), _arrays(folder, _BASELINES_ARRAYS)
    return Baselines(
        _load_tfidf(folder, arrays),
        LinearClassifier(_weights_from(arrays, "linear")),
        texts["labels"],
        _lists_from(arrays) if texts["answers"] else None,
        texts["answers"],
        texts["constants"],
        texts.get("commonest_label"),
    )


def load_stats(folder: ModelFolder) -> TrainingSetStats:
    from jobmtl.evaluation.agreement import Judge
    from jobmtl.evaluation.audit.names import WordUsage
    from jobmtl.evaluation.training_set import TrainingSetStats

    texts, arrays = json.loads(folder.read(_STATS_JSON)), _arrays(folder, _STATS_ARRAYS)
    judge = None
    if "judge" in arrays:
        judge = Judge(texts["judge_labels"], texts["judge_grams"], arrays["judge"])
    companies, labels = frozenset(texts["companies"]), frozenset(texts["labels"])
    return TrainingSetStats(
        companies, arrays["headlines"], WordUsage(**texts["usage"]), labels, judge
    )


def load_top_phrases(folder: ModelFolder) -> dict[str, list[str]]:
    return dict(json.loads(folder.read(_PHRASES))) if _PHRASES in folder.manifest.files else {}


def exposure_of(
    folder: ModelFolder, postings: Sequence[Posting], sketches: SketchCache
) -> Exposure:
    """Format 1 has no sketches of the validation rows."""
    arrays = _arrays(folder, _SKETCHES)
    return Exposure.of(sketches.of(postings), arrays["sketches"], arrays.get("valid"))


def dump_prepared(data: PreparedData) -> bytes:
    lexicon, salience, vectors, examples = data
    arrays: Arrays = {
        "lexicon": np.frombuffer(to_json(lexicon), dtype=np.uint8),
        "vectors": vectors.matrix,
        "coverage": np.array([vectors.coverage]),
    }
    subwords = zip(_SUBWORD_ARRAYS, examples.subwords, strict=False)
    inputs = [("words", examples.words), ("cues", examples.cues), *subwords]
    for name, ragged in [*inputs, *examples.targets.items()]:
        arrays |= {f"{name}.values": ragged.values, f"{name}.offsets": ragged.offsets}
    arrays |= _salience_arrays(salience) if salience else {}
    # Through a file, since `save` holds two copies of what may be most of a run's memory.
    with tempfile.TemporaryDirectory(prefix="jobmtl-") as scratch:
        safetensors.numpy.save_file(arrays, file := Path(scratch, "prepared.safetensors"))
        return file.read_bytes()


def load_prepared(content: bytes) -> PreparedData:
    arrays = safetensors.numpy.load(content)

    def ragged(name: str) -> Ragged:
        return Ragged(arrays[f"{name}.values"], arrays[f"{name}.offsets"])

    lexicon = Lexicon.model_validate_json(arrays["lexicon"].tobytes())
    targets: dict[Head, Ragged] = {task: ragged(task) for task in lexicon.tasks}
    subwords = tuple(map(ragged, _SUBWORD_ARRAYS if lexicon.backbone else ()))
    return PreparedData(
        lexicon,
        _salience_from(arrays) if "lifts" in arrays else None,
        WordVectors(arrays["vectors"], arrays["coverage"].item()),
        Examples(ragged("words"), ragged("cues"), targets, subwords),
    )


def _auxiliary_files(models: AuxiliaryModels) -> Files:
    retriever, titles = models.retriever, models.title_classifier
    texts = {
        "answers": retriever.outputs,
        "labels": retriever.labels,
        "title_words": titles.words if titles else [],
    }
    arrays = _lists_arrays(retriever.lists)
    arrays |= _weights_arrays("linear", models.body_classifier.weights)
    if titles is not None:
        arrays |= _weights_arrays("titles", titles.log_ratios)
    optional = {_SPANS: models.spans, _QUALITY: models.quality}
    files = {name: to_json(model) for name, model in optional.items() if model is not None}
    return files | {_AUXILIARY_JSON: to_json(texts), _AUXILIARY_ARRAYS: _dump(arrays)}


def _load_auxiliary(folder: ModelFolder, lexicon: Lexicon) -> AuxiliaryModels:
    texts, arrays = json.loads(folder.read(_AUXILIARY_JSON)), _arrays(folder, _AUXILIARY_ARRAYS)
    tfidf, lists = _load_tfidf(folder, arrays), _lists_from(arrays)
    titles = None
    if lexicon.labels and lexicon.outputs:
        titles = TitleClassifier(texts["title_words"], _weights_from(arrays, "titles"))
    return AuxiliaryModels(
        Retriever(tfidf, lists, texts["answers"], texts["labels"], len(lexicon.labels)),
        LinearClassifier(_weights_from(arrays, "linear")),
        titles,
        japanese=lexicon.language == "ja",
        spans=_load_optional(folder, _SPANS, SpanModel),
        quality=_load_optional(folder, _QUALITY, Quality),
    )


def _load_optional(folder: ModelFolder, name: str, kind: type[Model]) -> Model | None:
    try:
        return (
            kind.model_validate_json(folder.read(name)) if name in folder.manifest.files else None
        )
    except ValidationError:
        raise folder.damaged(f"{name} isn't as jobmtl writes it") from None


def _baseline_files(baselines: Baselines) -> Files:
    texts = {
        "labels": baselines.labels,
        "answers": baselines.answers,
        "constants": baselines.constants,
        "commonest_label": baselines.commonest_label,
    }
    arrays = _lists_arrays(baselines.lists) if baselines.lists else {}
    arrays |= _weights_arrays("linear", baselines.classifier.weights)
    return {
        _BASELINES_JSON: to_json(texts),
        _BASELINES_ARRAYS: _dump(arrays),
    }


def _stats_files(stats: TrainingSetStats) -> Files:
    texts = {
        "companies": sorted(stats.companies),
        "usage": stats.usage,
        "labels": sorted(stats.labels),
        "judge_labels": stats.judge.labels if stats.judge else [],
        "judge_grams": stats.judge.grams if stats.judge else [],
    }
    arrays: Arrays = {"headlines": stats.headlines}
    if stats.judge is not None:
        arrays["judge"] = stats.judge.weights
    return {_STATS_JSON: to_json(texts), _STATS_ARRAYS: _dump(arrays)}


def _load_calibration(folder: ModelFolder) -> Calibration:
    renamed = _FORMAT_1_CALIBRATION if folder.manifest.format_version == 1 else {}
    fields = json.loads(
        folder.read(_CALIBRATION),
        object_hook=lambda saved: {renamed.get(key, key): value for key, value in saved.items()},
    )
    return Calibration.model_validate(fields)


def _load_tfidf(folder: ModelFolder, beside: Arrays) -> TfIdf:
    """Format 1 has a copy of the table `beside` the arrays of each of its users."""
    arrays = beside if folder.manifest.format_version == 1 else _arrays(folder, _TFIDF)
    return TfIdf(arrays["hashes"], arrays["idf"])


def _lists_arrays(lists: InvertedLists) -> Arrays:
    return {"offsets": lists.offsets, "rows": lists.rows, "values": lists.values}


def _lists_from(arrays: Arrays) -> InvertedLists:
    return InvertedLists(arrays["offsets"], arrays["rows"], arrays["values"])


def _weights_arrays(name: str, weights: csr_matrix) -> Arrays:
    return {
        f"{name}.values": weights.data.astype(np.float16),
        f"{name}.labels": weights.indices.astype(np.min_scalar_type(weights.shape[1])),
        f"{name}.offsets": weights.indptr,
        f"{name}.shape": np.array(weights.shape),
    }


def _weights_from(arrays: Arrays, name: str) -> csr_matrix:
    """Earlier models have a classifier's weights as one dense array."""
    if name in arrays:
        return csr_matrix(arrays[name].astype(np.float32))
    values, labels, offsets, shape = (
        arrays[f"{name}.{part}"] for part in ("values", "labels", "offsets", "shape")
    )
    weights = csr_matrix((values.astype(np.float32), labels, offsets), shape=tuple(shape))
    # SciPy trusts the indices, and would write outside its arrays for a crafted file.
    weights.check_format()
    return weights


def _salience_arrays(salience: Salience) -> Arrays:
    hidden, output = salience.layers
    tables = {"lifts": salience.log_ratios, "familiarity": salience.log_counts}
    return tables | {"hidden": hidden, "output": output}


def _salience_from(arrays: Arrays) -> Salience:
    return Salience(arrays["lifts"], arrays["familiarity"], [arrays["hidden"], arrays["output"]])


def _dump(arrays: Arrays) -> bytes:
    return safetensors.numpy.save(arrays)


def _arrays(folder: ModelFolder, name: str) -> Arrays:
    return safetensors.numpy.load(folder.read(name))


def _with_local_dictionary(manifest: Manifest) -> Config:
    """Another dictionary would split words differently, and quietly give worse outputs."""
    if manifest.dictionary is None:
        return manifest.config
    for path in (manifest.config.text.dictionary, os.environ.get("JOBMTL_DICTIONARY")):
        try:
            if dictionary_identity(path) == manifest.dictionary:
                return with_settings(manifest.config, {"text.dictionary": path})
        except SettingsError:
            continue
    raise ModelError(
        f"Model {manifest.name} needs the MeCab dictionary that it was trained with, "
        f"{manifest.config.text.dictionary or 'ipadic'} ({manifest.dictionary}). "
        "Set JOBMTL_DICTIONARY to the folder of a copy."
    )
