"""A predictor to the files of a model folder, and back."""

import os

import safetensors.torch
import torch

from jobmtl.artifacts.folder import ModelFolder
from jobmtl.artifacts.manifest import Manifest
from jobmtl.config import Config, with_settings
from jobmtl.errors import ModelError, SettingsError
from jobmtl.inference.predictor import Predictor
from jobmtl.model.network import Network
from jobmtl.text.lexicon import Lexicon
from jobmtl.text.mecab import dictionary_identity

_WEIGHTS = "weights.safetensors"
_LEXICON = "lexicon.json"


def predictor_files(predictor: Predictor) -> dict[str, bytes]:
    return {
        _WEIGHTS: safetensors.torch.save(predictor.network.weights()),
        _LEXICON: predictor.lexicon.model_dump_json().encode(),
    }


def load_predictor(folder: ModelFolder) -> Predictor:
    """On a GPU if this process can see one."""
    config = _with_local_dictionary(folder.manifest)
    lexicon = Lexicon.model_validate_json(folder.read(_LEXICON))
    try:
        network = Network.restored(config, lexicon, safetensors.torch.load(folder.read(_WEIGHTS)))
    except ValueError as error:
        raise folder.damaged(str(error)) from None
    network.to("cuda" if torch.cuda.is_available() else "cpu")
    return Predictor(network, lexicon, config, folder.manifest.name)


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
