"""The folder that a run leaves: the model, and what it takes to repeat or resume the run."""

from dataclasses import dataclass
from typing import TypeVar

import safetensors.numpy
import yaml
from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from jobmtl.config import Config
from jobmtl.data.place import Place
from jobmtl.data.postings import as_row
from jobmtl.data.splits import Splits
from jobmtl.data.writing import write_rows
from jobmtl.errors import SettingsError
from jobmtl.text.vectors import WordVectors

Content = TypeVar("Content")

RECIPE, TRIALS = "run.json", "trials.json"
PREPARED = "prepared"
"""How the names of the checkpoints that hold prepared data start."""
_BEFORE_A_MODEL = (
    *("checkpoints", "splits.json", "valid.jsonl", "test.jsonl"),
    *("vectors.safetensors", TRIALS, RECIPE),
)


@dataclass(frozen=True)
class RunFolder:
    place: Place

    @property
    def model(self) -> Place:
        return self.place / "model"

    @property
    def report(self) -> Place:
        return self.place / "report.html"

    @property
    def checkpoints(self) -> Place:
        """A folder for each model in training, until the run is finished."""
        return self.place / "checkpoints"

    def has_progress(self) -> bool:
        """Whether anything has been learnt that resuming would keep."""
        started = [name for name in self.checkpoints.names() if not name.startswith(PREPARED)]
        return bool(started or set(self.place.names()) - set(_BEFORE_A_MODEL))

    def clear(self) -> None:
        for name in _BEFORE_A_MODEL:
            (self.place / name).remove()
        # In a bucket, pyarrow leaves a marker for the empty folder.
        if not (self.place.is_local or self.place.names()):
            self.place.remove()

    def save_inputs(self, splits: Splits, vectors: WordVectors) -> None:
        ids = {name: [posting.id for posting in rows] for name, rows in vars(splits).items()}
        self.save_json("splits.json", ids)
        for name, rows in (("valid", splits.valid), ("test", splits.test)):
            if rows:
                write_rows(map(as_row, rows), self.place / f"{name}.jsonl")
        # fastText's threads race, so the same text doesn't give the same vectors twice.
        content = safetensors.numpy.save({"vectors": vectors.matrix})
        (self.place / "vectors.safetensors").write(content)

    def save_config(self, config: Config) -> None:
        text = yaml.safe_dump(config.model_dump(), sort_keys=False, allow_unicode=True)
        (self.place / "config.yaml").write(text.encode())

    def save_json(self, name: str, content: object) -> None:
        (self.place / name).write(to_json(content, indent=1) + b"\n")

    def read_json(self, name: str, kind: type[Content]) -> Content | None:
        if not (file := self.place / name).exists():
            return None
        try:
            return TypeAdapter(kind).validate_json(file.read())
        except ValidationError:
            raise SettingsError(
                f"{file} is damaged, or is a newer jobmtl's. Start again with another --out."
            ) from None
