"""The folder that a run leaves: the model, and what it takes to repeat or resume the run."""

import hashlib
import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeVar

import safetensors.numpy
import yaml
from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import to_json

from jobmtl.artifacts.folder import FORMAT_VERSION, MANIFEST
from jobmtl.config import Config, with_settings
from jobmtl.config.loading import GivenSettings, StoredConfig, flatten
from jobmtl.data.duplicates import SketchCache
from jobmtl.data.output import write_rows
from jobmtl.data.postings import as_row, from_row, to_hold
from jobmtl.data.splits import Splits
from jobmtl.errors import DataError, SettingsError
from jobmtl.schema import Posting
from jobmtl.storage import StoragePath
from jobmtl.text.vectors import WordVectors
from jobmtl.text.words import key_of

Content = TypeVar("Content")
Command = Literal["train", "tune", "ablate"]

SPEC, TRIALS, SPLIT_IDS = "run.json", "trials.json", "splits.json"
EVALUATIONS, REPORT = "evaluations.json", "report.html"
# Under checkpoints/, beside a folder for each model in training.
PREPARED, _ROWS = "prepared", "rows"
_BEFORE_A_MODEL = (
    *("checkpoints", SPLIT_IDS, "valid.jsonl", "test.jsonl"),
    *("vectors.safetensors", TRIALS, SPEC),
)
# These don't affect the weights, so a resumed run may change them.
_FREE_TO_CHANGE: dict[str, Any] = {"resources": True, "train": {"checkpoint_steps"}}


class RunSpec(BaseModel):
    """`run.json`: what a run was started with, and so goes on with when it is resumed."""

    format_version: int = FORMAT_VERSION
    command: Command
    options: dict[str, Any]
    """Those of the command that shape the result, such as `workers`."""
    config: StoredConfig
    data: str
    """The `rows_digest` of its splits."""
    files: str | None = None
    """A digest of the bytes of the files that they came from. Format 1 has none."""
    selects_on_repeats: bool = True
    """Format 1 scored epochs on repeats of training rows too. Its later epochs must compare."""
    is_finished: bool = False

    def conflict(self, settings: GivenSettings, options: Mapping[str, Any]) -> str | None:
        """The first thing that the user asks for and that this run wasn't started with."""
        known_options = {name: value for name, value in options.items() if name in self.options}
        asked = _comparable(
            with_settings(self.config, settings.values), self.options | known_options
        )
        saved = _comparable(self.config, self.options)
        for key in saved | asked:
            if saved.get(key) != asked.get(key):
                was, now = (json.dumps(s.get(key), ensure_ascii=False) for s in (saved, asked))
                return f"with {key}={was}, not {now}"
        return None


@dataclass(frozen=True)
class RunFolder:
    path: StoragePath

    @property
    def model(self) -> StoragePath:
        return self.path / "model"

    @property
    def report(self) -> StoragePath:
        return self.path / REPORT

    @property
    def checkpoints(self) -> StoragePath:
        """What resuming needs. It is removed when the run finishes."""
        return self.path / "checkpoints"

    def has_progress(self) -> bool:
        """Whether anything has been learnt that resuming would keep."""
        models = [n for n in self.checkpoints.names() if not n.startswith((PREPARED, _ROWS))]
        return bool(models or set(self.path.names()) - set(_BEFORE_A_MODEL))

    def clear(self) -> None:
        for name in _BEFORE_A_MODEL:
            (self.path / name).remove()
        # In a bucket, pyarrow leaves a marker for the empty folder.
        if not (self.path.is_local or self.path.names()):
            self.path.remove()

    def save_rows(self, folds: Sequence[Splits]) -> None:
        """Every row as it was cleaned and split, which a later version may do differently."""
        parts = [(*fold.parts.values(), fold.unlabelled) for fold in folds]
        # The folds share their postings, and hashing one would read its whole body.
        distinct = {id(row): row for fold in parts for rows in fold for row in rows}
        numbers = {identity: number for number, identity in enumerate(distinct)}
        members = [[[numbers[id(row)] for row in rows] for rows in fold] for fold in parts]
        write_rows(map(as_row, distinct.values()), self.checkpoints / _ROWS / "postings.jsonl")
        (self.checkpoints / _ROWS / "folds.json").write(to_json(members))

    def read_rows(self) -> list[Splits] | None:
        """None if `save_rows` hasn't run, or its files are damaged."""
        try:
            postings = self.read_postings(f"checkpoints/{_ROWS}/postings.jsonl")
            members = json.loads((self.checkpoints / _ROWS / "folds.json").read())
            folds = [[[postings[number] for number in rows] for rows in fold] for fold in members]
            sketches = SketchCache()
            return [
                Splits(train, valid, test, sketches, unlabelled=unlabelled)
                for train, valid, test, unlabelled in folds
            ]
        except (OSError, ValueError, LookupError):
            return None

    def read_postings(self, name: str) -> list[Posting]:
        """Exactly as they were saved, with no cleaning."""
        if not (file := self.path / name).exists():
            return []
        with file.open() as raw:
            rows = map(json.loads, io.BufferedReader(raw))  # type: ignore[type-var]
            return [to_hold(from_row(row), count) for count, row in enumerate(rows)]

    def save_inputs(self, splits: Splits, vectors: WordVectors) -> None:
        ids = {name: [posting.id for posting in rows] for name, rows in splits.parts.items()}
        self.save_json(SPLIT_IDS, ids)
        for name, rows in (("valid", splits.valid), ("test", splits.test)):
            if rows:
                write_rows(map(as_row, rows), self.path / f"{name}.jsonl")
        # fastText's threads race, so the same text doesn't give the same vectors twice.
        content = safetensors.numpy.save({"vectors": vectors.matrix})
        (self.path / "vectors.safetensors").write(content)

    def save_config(self, config: Config) -> None:
        text = yaml.safe_dump(config.model_dump(), sort_keys=False, allow_unicode=True)
        (self.path / "config.yaml").write(text.encode())

    def save_json(self, name: str, content: object) -> None:
        (self.path / name).write(to_json(content, indent=1) + b"\n")

    def read_json(self, name: str, kind: type[Content]) -> Content | None:
        if not (file := self.path / name).exists():
            return None
        try:
            return TypeAdapter(kind).validate_json(file.read())
        except ValidationError:
            raise SettingsError(
                f"{file} is damaged, or a newer jobmtl wrote it. Start again with another --out."
            ) from None


def refuse_run_file(path: StoragePath) -> None:
    """A run's report and held-out rows can't be made again, so no output may replace them."""
    folder = replace(path, fs_path=path.fs_path.rpartition("/")[0])
    is_in_run = (folder / SPEC).exists() or (RunFolder(folder).model / MANIFEST).exists()
    if is_in_run and path.name.lower() in (REPORT, "valid.jsonl", "test.jsonl"):
        raise DataError(f"{path} would replace the run's own {path.name}. Give another name.")


def rows_digest(folds: Sequence[Splits]) -> str:
    digest = hashlib.sha256()
    for rows in (rows for fold in folds for rows in fold.parts.values()):
        for p in rows:
            fields = [p.id, p.body, p.headline, p.phrase, p.categories, p.company]
            # Only where there are some, so that the digests of earlier runs still match.
            if p.hooks or p.model_labelled:
                fields += [p.hooks, p.model_labelled]
            digest.update(json.dumps(fields).encode())
        digest.update(b"\n")
    # Last, and with no separator when there are none, so that format 1's digests still match.
    for number, fold in enumerate(folds):
        for posting in fold.unlabelled:
            digest.update(json.dumps([number, posting.body]).encode())
    return digest.hexdigest()


def _comparable(config: Config, options: Mapping[str, Any]) -> dict[str, Any]:
    settings = config.model_dump(exclude=_FREE_TO_CHANGE)
    # The run saved each column as the file spells it, and the user may spell it otherwise.
    columns = config.data.columns.items()
    settings["data"]["columns"] = {role: list(map(key_of, names)) for role, names in columns}
    return dict(flatten({**options, **settings}))
