"""Keeping a checkpoint's bytes safe: the last two, each under its checksum."""

import hashlib
from dataclasses import dataclass
from typing import Protocol

from jobmtl.data.place import Place

_SUFFIX = ".safetensors"


class Shelf(Protocol):
    """Where one model's checkpoints go."""

    def save(self, content: bytes) -> None: ...

    def latest(self) -> bytes | None: ...


@dataclass(frozen=True)
class Checkpoints:
    place: Place

    def save(self, content: bytes) -> None:
        earlier = self._names()
        number = int(earlier[-1].partition("-")[0]) + 1 if earlier else 1
        name = f"{number:08}-{_checksum(content)}{_SUFFIX}"
        (self.place / name).write(content)
        # This also clears the half that a killed writer left.
        for stale in set(self.place.names()) - {name, *earlier[-1:]}:
            (self.place / stale).remove()

    def latest(self) -> bytes | None:
        """The newest that is whole."""
        for name in reversed(self._names()):
            if _checksum(content := (self.place / name).read()) in name:
                return content
        return None

    def _names(self) -> list[str]:
        return [name for name in self.place.names() if name.endswith(_SUFFIX) and name[0].isdigit()]


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
