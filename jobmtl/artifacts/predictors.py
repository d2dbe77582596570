"""A predictor to the files of a model folder, and back."""

import os

import safetensors.numpy
import safetensors.torch
import torch
from pydantic import ValidationError

from jobmtl.artifacts.folder import ModelFolder
from jobmtl.artifacts.manifest import Manifest
from jobmtl.config import Config, with_settings
from jobmtl.errors import ModelError, SettingsError
from jobmtl.inference.calibration import Calibration
from jobmtl.inference.predictor import Predictor
from jobmtl.model.network import Network
from jobmtl.signals.past import Past, PastTexts
from jobmtl.signals.salience import Salience
from jobmtl.text.lexicon import Lexicon
from jobmtl.text.mecab import dictionary_identity

_WEIGHTS = "weights.safetensors"
_LEXICON = "lexicon.json"
_CALIBRATION = "calibration.json"
_SALIENCE = "salience.safetensors"
_PAST_TEXTS, _PAST_ARRAYS = "past.json", "past.safetensors"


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
