"""The model store: model folders that never change, and a log of promotions that only grows.

Nothing is renamed or rewritten, so it works in a bucket, and two writers can't undo each other.
"""

import os
import uuid
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from jobmtl.artifacts.folder import MANIFEST, ModelFolder
from jobmtl.errors import ModelError
from jobmtl.storage import Location, StoragePath

Action = Literal["search", "promote", "rollback"]


class Promotion(BaseModel):
    number: int
    model: str
    action: Action
    at: datetime = Field(default_factory=lambda: datetime.now(UTC))

    @property
    def by_hand(self) -> bool:
        return self.action != "search"


class Store:
    def __init__(self, location: Location | None = None) -> None:
        home = location or os.environ.get("JOBMTL_HOME") or Path.home() / ".jobmtl"
        self.path = StoragePath.at(home)
        self._models = self.path / "models"
        self._log = self.path / "promotions"

    def names(self) -> list[str]:
        return [name for name in self._models.names() if (self._models / name / MANIFEST).exists()]

    def get(self, name: str) -> ModelFolder:
        if name not in self.names():
            raise ModelError(f"The store has no model {name}. `jobmtl models list` names them.")
        return ModelFolder(self._models / name)

    def add(self, folder: ModelFolder) -> ModelFolder:
        """Copy a model in, unless it is there already. A damaged one is refused either way."""
        manifest, files = folder.manifest, folder.read_all()
        if manifest.name in self.names():
            stored = self.get(manifest.name)
            stored.read_all()
            return stored
        return ModelFolder.write(self._models / manifest.name, manifest, files)

    def remove(self, name: str) -> None:
        folder = self.get(name)
        if not self._is_current(name):
            # Hide the model, then check again. `record` writes, then checks that the model is
            # there. So a removal and a promotion that race can't both succeed.
            manifest = (folder.path / MANIFEST).read()
            (folder.path / MANIFEST).remove()
            if not self._is_current(name):
                return folder.path.remove()
            (folder.path / MANIFEST).write(manifest)
        raise ModelError(f"{name} is the current model. Promote another one first.")

    def latest(self) -> Promotion | None:
        records = self._record_names()
        return self._read_record(records[-1]) if records else None

    def current_name(self) -> str:
        """Reads only the latest record, so that a damaged older one stops nothing."""
        if (latest := self.latest()) is not None:
            return latest.model
        if names := self.names():
            raise ModelError(
                f"No model in the store at {self.path} is current. "
                f"Choose one, like `jobmtl models promote {names[-1]}`."
            )
        raise ModelError(
            f"The model store at {self.path} is empty. Fill it with `jobmtl tune DATA`, "
            "`ray job submit tune/search.py`, or `jobmtl models promote RUN_FOLDER`."
        )

    def current(self) -> ModelFolder:
        return self.get(self.current_name())

    def earlier_names(self) -> list[str]:
        """The models that one rollback after another would return to."""
        stack: list[str] = []
        for record in map(self._read_record, self._record_names()):
            if record.action == "rollback":
                while stack and stack.pop() != record.model:
                    pass
            stack.append(record.model)
        return list(dict.fromkeys(reversed(stack)))[1:]

    def record(self, name: str, action: Action, after: Promotion | None) -> None:
        """Make `name` current, in place of `after`: the latest record when this was decided.

        Of two records with one number, one made by hand sorts last, so it wins over a search's.
        """
        record = Promotion(number=after.number + 1 if after else 1, model=name, action=action)
        file = self._log / f"{record.number:08}-{record.by_hand:d}-{uuid.uuid4().hex}.json"
        file.write(record.model_dump_json(indent=2).encode())
        if not (self._models / name / MANIFEST).exists():
            file.remove()
            raise ModelError(f"{name} was removed just now. Promote its run folder, or another.")

    def previous(self) -> ModelFolder:
        """The model that a rollback returns to. Rolling back again goes further back."""
        stored = self.names()
        if earlier := [name for name in self.earlier_names() if name in stored]:
            return self.get(earlier[0])
        raise ModelError("No earlier model to roll back to. Use `jobmtl models promote MODEL`.")

    def _is_current(self, name: str) -> bool:
        return (latest := self.latest()) is not None and latest.model == name

    def _record_names(self) -> list[str]:
        return [name for name in self._log.names() if name.endswith(".json") and name[0].isdigit()]

    def _read_record(self, name: str) -> Promotion:
        try:
            return Promotion.model_validate_json((self._log / name).read())
        except ValidationError:
            raise ModelError(f"The record {self._log / name} is damaged. Delete it.") from None


Source = Store | ModelFolder
"""What an endpoint serves: one model, or whichever is current in the store."""


def find_source(model: Location | None) -> Source:
    """`model`, or without one the store, which must have a current model."""
    if model is not None:
        return find_model(model)
    (store := Store()).current_name()
    return store


def find_model(model: Location) -> ModelFolder:
    """What `MODEL` means everywhere: a model folder, a run folder, or a name in the store."""
    path = StoragePath.at(model)
    for folder in (path, path / "model"):
        if (folder / MANIFEST).exists():
            return ModelFolder(folder)
    if path.exists():
        raise ModelError(
            f"{model} holds no model: it has no {MANIFEST}. "
            "Name the folder that a finished `jobmtl train` or `jobmtl tune` left, copied whole."
        )
    if str(model) in (store := Store()).names():
        return store.get(str(model))
    raise ModelError(
        f"There is no model {model}. Name a run folder, or a model from `jobmtl models list`."
    )
