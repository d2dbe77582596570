"""The answers that a labelling run has paid for, each saved as it arrives."""

import json
import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from jobmtl.storage import StoragePath


class Journal:
    """Raw answers, so that a resumed run checks them by its own rules."""

    def __init__(self, out: StoragePath) -> None:
        # A bucket can't be appended to, so its journal is in the current folder.
        self.path = Path(f"{out if out.is_local else out.name}.answers").expanduser()
        self._answers = defaultdict[str, list[str]](list)
        for line in self.path.read_bytes().splitlines() if self.path.exists() else ():
            # A run that was killed may have written half a line.
            with suppress(ValueError, TypeError):
                key, answer = json.loads(line)
                self._answers[key].append(answer)

    def answers(self, key: str) -> list[str]:
        return self._answers.get(key, [])

    def add(self, key: str, answer: str) -> None:
        # Private, since answers quote postings.
        with open(self.path, "a", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write("\n" + json.dumps([key, answer]))
        self._answers[key].append(answer)

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)
