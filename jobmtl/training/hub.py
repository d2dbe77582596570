"""Fetching a Hugging Face model by name or folder. No code that comes with it is ever run."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from jobmtl.config.tree import PretrainedConfig
from jobmtl.errors import SettingsError
from jobmtl.model.inputs import SUBWORD_STEP
from jobmtl.model.pretrained import Transformer, model_class, transformers_library
from jobmtl.schema import Posting
from jobmtl.text.subwords import Backbone

_ROWS_CHECKED = 200
_MOST_UNKNOWN = 0.05


def open_backbone(config: PretrainedConfig, train: Sequence[Posting]) -> Backbone | None:
    if config.model is None:
        return None
    backbone = _backbone(config)
    rows = train[:: max(len(train) // _ROWS_CHECKED, 1)]
    if (share := backbone.unknown_share([row.body for row in rows])) > _MOST_UNKNOWN:
        raise SettingsError(
            f"The tokenizer of {config.model} can't spell {share:.0%} of these postings' "
            "characters. Set pretrained.model to a model for their language, or a multilingual one."
        )
    return backbone


def pretrained_weights(name: str, backbone: Backbone) -> dict[str, NDArray[np.float32]]:
    """The model's weights, under the names that `Transformer` gives them."""
    with _loading(name) as source:
        model, report = model_class(backbone.architecture).from_pretrained(
            source, trust_remote_code=False, dtype=torch.float32, output_loading_info=True
        )
        transformer, ids = Transformer(model), torch.arange(SUBWORD_STEP)[None]
        # A model of pictures or sound fails here, and not in a worker.
        transformer(ids, ids < 0)
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise SettingsError(f"{name} lacks weights such as {missing[0]}. Choose a whole model.")
    return {key: p.detach().numpy() for key, p in transformer.named_parameters()}


def _backbone(config: PretrainedConfig) -> Backbone:
    library = transformers_library()
    with _loading(str(config.model)) as source:
        architecture = library.AutoConfig.from_pretrained(source, trust_remote_code=False)
        tokenizer = library.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    if not tokenizer.is_fast:
        raise SettingsError(
            f"{config.model} has no tokenizer.json, which tells where each subword stands. "
            "Set pretrained.model to a model that has one."
        )
    positions = getattr(architecture, "max_position_embeddings", None)
    return Backbone(
        architecture=_settings_of(architecture),
        tokenizer=tokenizer.backend_tokenizer.to_str(),
        special_ids=sorted(tokenizer.all_special_ids),
        unknown_id=tokenizer.unk_token_id,
        max_tokens=min(config.max_tokens, (positions or 2**20) // SUBWORD_STEP * SUBWORD_STEP),
    )


def _settings_of(architecture: Any) -> dict[str, Any]:
    return {key: value for key, value in architecture.to_dict().items() if key[0] != "_"}


@contextmanager
def _loading(name: str) -> Iterator[str]:
    transformers_library().logging.set_verbosity_error()
    transformers_library().logging.disable_progress_bar()
    try:
        yield str(Path(name).expanduser()) if name.startswith("~") else name
    # transformers raises many kinds of error, for a wrong name, no network or a damaged file.
    except Exception as error:
        cause = (str(error).strip() or type(error).__name__).splitlines()[0].split(". ")[0]
        raise SettingsError(
            f"Can't load {name}: {cause.rstrip('.')}. Set pretrained.model to the name or folder "
            "of a Hugging Face text model that needs no code of its own."
        ) from None
