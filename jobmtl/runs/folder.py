"""The folder that a run leaves: the model, and what it takes to repeat or resume the run."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any, Literal, TypeVar

import safetensors.numpy
import yaml
from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import to_json

from jobmtl.config import Config
from jobmtl.config.loading import flatten
from jobmtl.data.output import write_rows
from jobmtl.data.postings import as_row
from jobmtl.data.splits import Splits
from jobmtl.errors import SettingsError
from jobmtl.storage import StoragePath
from jobmtl.text.vectors import WordVectors

Content = TypeVar("Content")

RECIPE, TRIALS = "run.json", "trials.json"
PREPARED = "prepared"
"""How the names of the checkpoints that hold prepared data start."""
_BEFORE_A_MODEL = (
    *("checkpoints", "splits.json", "valid.jsonl", "test.jsonl"),
    *("vectors.safetensors", TRIALS, RECIPE),
)

Command = Literal["train", "tune", "ablate"]

# These don't decide the weights.
_FREE_TO_CHANGE: dict[str, Any] = {"resources": True, "train": {"checkpoint_steps"}}


@dataclass(frozen=True)
class RunFolder:
    path: StoragePath

    @property
    def model(self) -> StoragePath:
        return self.path / "model"

    @property
    def report(self) -> StoragePath:
        return self.path / "report.html"

    @property
    def checkpoints(self) -> StoragePath:
        """A folder for each model in training, until the run is finished."""
        return self.path / "checkpoints"

    def has_progress(self) -> bool:
        """Whether anything has been learnt that resuming would keep."""
        started = [name for name in self.checkpoints.names() if not name.startswith(PREPARED)]
        return bool(started or set(self.path.names()) - set(_BEFORE_A_MODEL))

    def clear(self) -> None:
        for name in _BEFORE_A_MODEL:
            (self.path / name).remove()
        # In a bucket, pyarrow leaves a marker for the empty folder.
        if not (self.path.is_local or self.path.names()):
            self.path.remove()

    def save_inputs(self, splits: Splits, vectors: WordVectors) -> None:
        ids = {name: [posting.id for posting in rows] for name, rows in vars(splits).items()}
        self.save_json("splits.json", ids)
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
                f"{file} is damaged, or is a newer jobmtl's. Start again with another --out."
            ) from None


class RunSpec(BaseModel):
    format_version: int = 1
    """Of everything under `checkpoints/` too."""
    command: Command
    options: dict[str, Any]
    config: Config
    data: str
    """A digest of the rows as they were read and split, in whatever file."""
    is_finished: bool = False

    @classmethod
    def of(
        cls, command: Command, splits: Sequence[Splits], config: Config, **options: Any
    ) -> "RunSpec":
        digest = hashlib.sha256()
        for rows in (rows for one in splits for rows in vars(one).values()):
            for posting in rows:
                digest.update(json.dumps(astuple(posting)).encode())
            digest.update(b"\n")
        return cls(command=command, options=options, config=config, data=digest.hexdigest())

    def difference(self, asked: "RunSpec") -> str | None:
        """The first way in which this run was started that `asked` doesn't repeat."""
        if self.command != asked.command:
            return f"by jobmtl {self.command}"
        ours, theirs = self._settings(), asked._settings()
        for key in ours | theirs:
            if ours.get(key) != theirs.get(key):
                was, now = (json.dumps(s.get(key), ensure_ascii=False) for s in (ours, theirs))
                return f"with {key}={was}, not {now}"
        return "on other data" if self.data != asked.data else None

    def _settings(self) -> dict[str, Any]:
        options = self.model_dump(mode="json", include={"options"})["options"]
        return dict(flatten(options | self.config.model_dump(exclude=_FREE_TO_CHANGE)))
