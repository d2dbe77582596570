"""`run.json`: what a run was asked to do, so that it can't be resumed as something else."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import astuple
from typing import Any, Literal

from pydantic import BaseModel

from jobmtl.config import Config
from jobmtl.config.loading import flatten
from jobmtl.data.splits import Splits

Command = Literal["train", "tune", "ablate"]

# These don't decide the weights.
_FREE_TO_CHANGE: dict[str, Any] = {"resources": True, "train": {"checkpoint_steps"}}


class Recipe(BaseModel):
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
    ) -> "Recipe":
        digest = hashlib.sha256()
        for rows in (rows for one in splits for rows in vars(one).values()):
            for posting in rows:
                digest.update(json.dumps(astuple(posting)).encode())
            digest.update(b"\n")
        return cls(command=command, options=options, config=config, data=digest.hexdigest())

    def difference(self, asked: "Recipe") -> str | None:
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
