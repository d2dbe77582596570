"""A predictor to the files of a model folder, and back."""

import json
import os
from collections.abc import Sequence

import safetensors.numpy
import safetensors.torch
import torch
from pydantic import ValidationError

from jobmtl.artifacts.folder import Manifest, ModelFolder
from jobmtl.config import Config, with_settings
from jobmtl.data.duplicates import has_duplicate_in, sketch
from jobmtl.errors import ModelError, SettingsError
from jobmtl.inference.calibration import Calibration
from jobmtl.inference.predictor import Predictor
from jobmtl.model.lexicon import Lexicon
from jobmtl.model.network import Network
from jobmtl.schema import Posting
from jobmtl.signals.retriever import Past, PastTexts
from jobmtl.signals.salience import Salience
from jobmtl.text.tokenizer import dictionary_identity

_WEIGHTS = "weights.safetensors"
_LEXICON = "lexicon.json"
_CALIBRATION = "calibration.json"
_SALIENCE = "salience.safetensors"
_PAST_TEXTS, _PAST_ARRAYS = "past.json", "past.safetensors"

_PHRASES = "phrases.json"

_FILE = "trained_rows.safetensors"


def predictor_files(predictor: Predictor) -> dict[str, bytes]:
    files = {
        _WEIGHTS: safetensors.torch.save(predictor.network.weights()),
        _LEXICON: predictor.lexicon.model_dump_json().encode(),
        _CALIBRATION: predictor.calibration.model_dump_json(indent=2).encode(),
    }
    if predictor.salience is not None:
        files[_SALIENCE] = safetensors.numpy.save(predictor.salience.arrays())
    if predictor.past is not None:
        files[_PAST_TEXTS] = predictor.past.texts.model_dump_json().encode()
        files[_PAST_ARRAYS] = safetensors.numpy.save(predictor.past.arrays)
    return files


def load_predictor(folder: ModelFolder, device: str | None = None) -> Predictor:
    """By default on a GPU if this process can see one."""
    config = _with_local_dictionary(folder.manifest)
    try:
        lexicon = Lexicon.model_validate_json(folder.read(_LEXICON))
        network = Network.restored(config, lexicon, safetensors.torch.load(folder.read(_WEIGHTS)))
    except ValidationError:
        raise folder.damaged(f"{_LEXICON} isn't as this jobmtl writes it") from None
    except ValueError as error:
        raise folder.damaged(str(error)) from None
    if not all(weight.isfinite().all() for weight in network.parameters()):
        raise folder.damaged("some of its weights aren't numbers")
    network.to(device or ("cuda" if torch.cuda.is_available() else "cpu"))
    salience = past = None
    if config.text.passages and lexicon.outputs:
        salience = Salience.from_arrays(safetensors.numpy.load(folder.read(_SALIENCE)))
    if config.decode.joint:
        texts = PastTexts.model_validate_json(folder.read(_PAST_TEXTS))
        past = Past(texts, safetensors.numpy.load(folder.read(_PAST_ARRAYS)))
    calibration = Calibration.model_validate_json(folder.read(_CALIBRATION))
    return Predictor(network, lexicon, config, salience, past, calibration, folder.manifest.name)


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


def phrases_files(phrases: dict[str, list[str]]) -> dict[str, bytes]:
    return {_PHRASES: json.dumps(phrases, ensure_ascii=False, indent=1).encode()} if phrases else {}


def load_phrases(folder: ModelFolder) -> dict[str, list[str]]:
    return dict(json.loads(folder.read(_PHRASES))) if _PHRASES in folder.manifest.files else {}


def trained_rows_files(train: Sequence[Posting]) -> dict[str, bytes]:
    return {_FILE: safetensors.numpy.save({"sketches": sketch([p.body for p in train])})}


def unseen_by(model: ModelFolder, postings: Sequence[Posting]) -> list[Posting]:
    """Those that the model didn't train on, not even as a near-duplicate."""
    trained = safetensors.numpy.load(model.read(_FILE))["sketches"]
    seen = has_duplicate_in(sketch([posting.body for posting in postings]), trained)
    return [posting for posting, is_seen in zip(postings, seen, strict=True) if not is_seen]
