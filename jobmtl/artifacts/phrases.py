"""The top phrases of Kimura's subtask, which a model folder keeps for its reports."""

import json

from jobmtl.artifacts.folder import ModelFolder

_PHRASES = "phrases.json"


def phrases_files(phrases: dict[str, list[str]]) -> dict[str, bytes]:
    return {_PHRASES: json.dumps(phrases, ensure_ascii=False, indent=1).encode()} if phrases else {}


def load_phrases(folder: ModelFolder) -> dict[str, list[str]]:
    return dict(json.loads(folder.read(_PHRASES))) if _PHRASES in folder.manifest.files else {}
