"""The answers that a labelling run has paid for, each saved as it arrives."""

import hashlib
import json
import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from jobmtl.errors import DataError
from jobmtl.storage import StoragePath

# In place of a row's key, for the digest of what an unfinished run wrote.
_OUTPUT = "output"


class Paid(NamedTuple):
    """The raw answer, so that a resumed run checks it by its own rules."""

    setup: str
    """A digest of the model and the options that it was asked with."""
    text: str = ""
    error: str | None = None


class Journal:
    def __init__(self, out: StoragePath) -> None:
        self._out = out
        # A bucket can't be appended to, so its journal is in the current folder.
        self.path = Path(f"{out if out.is_local else out.name}.answers").expanduser()
        self._answers = defaultdict[str, list[Paid]](list)
        for line in self.path.read_bytes().splitlines() if self.path.exists() else ():
            # A run that was killed may have written half a line.
            with suppress(ValueError, TypeError):
                key, *fields = json.loads(line)
                self._answers[key].append(Paid(*fields))

    def check(self, resume: bool) -> None:
        """What is there already was paid for, and a person may have corrected it since."""
        if self.path.exists() and not resume:
            raise DataError(
                f"{self.path} has the answers of an unfinished run. Add --resume, or delete it."
            )
        if self._out.exists() and self._output_digest() not in self.answers(_OUTPUT):
            state = "has changed since it was written" if self.answers(_OUTPUT) else "exists"
            raise DataError(
                f"{self._out} {state}. Give another --out. To label more of it, give it as DATA."
            )

    def answers(self, key: str) -> list[Paid]:
        return self._answers.get(key, [])

    def add(self, key: str, answer: Paid) -> None:
        # Private, since answers quote postings.
        with open(self.path, "a", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write("\n" + json.dumps([key, *answer]))
        self._answers[key].append(answer)

    def note_output(self) -> None:
        """So that a resumed run may replace it."""
        self.add(_OUTPUT, self._output_digest())

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)

    def _output_digest(self) -> Paid:
        digest = hashlib.sha256()
        with self._out.open() as stream:
            while chunk := stream.read(2**20):
                digest.update(chunk)
        return Paid(digest.hexdigest())
