"""Which model a replica serves: a given one, or the store's, as promotions come."""

import logging
import time
from contextlib import suppress
from dataclasses import dataclass

from jobmtl.artifacts.folder import Manifest, ModelFolder
from jobmtl.artifacts.serialization import load_predictor
from jobmtl.artifacts.store import Source, Store
from jobmtl.errors import JobmtlError, ModelError
from jobmtl.inference.predictor import Predictor

# A refused model is tried again, since the cause may pass, as when a bucket can't be reached.
_SECONDS_TO_RETRY = 30
_WARM_UP = "経理担当を募集します。月次決算をお任せします。 We are hiring an accountant. "

_log = logging.getLogger("ray.serve")


@dataclass(frozen=True)
class Served:
    manifest: Manifest
    predictor: Predictor

    @classmethod
    def load(cls, folder: ModelFolder, device: str) -> "Served":
        """A model that can't answer is refused here, and no request pays for a first call."""
        try:
            predictor = load_predictor(folder, device)
            predictor.predict_many([_WARM_UP, _WARM_UP * 50])
        except JobmtlError:
            raise
        except Exception as error:
            raise folder.damaged(f"it can't predict ({type(error).__name__})") from None
        return cls(folder.manifest, predictor)


class ModelReloader:
    def __init__(self, source: Source, device: str) -> None:
        self._source, self._device = source, device
        self._refused_name: str | None = None
        self._refused_at = 0.0
        self.refusal: str | None = None
        """Why the store's current model isn't the one being served."""
        self.served = self._load_first()

    def reload_if_promoted(self) -> None:
        """Requests go on being answered by the old model until the new one is ready."""
        if not isinstance(self._source, Store):
            return
        name = None
        try:
            latest = self._source.latest()
            name = latest.model if latest else self.served.manifest.name
            is_due = time.monotonic() - self._refused_at > _SECONDS_TO_RETRY
            if name == self._refused_name and not is_due:
                return
            if name != self.served.manifest.name:
                self.served = Served.load(self._source.get(name), self._device)
                _log.warning(f"Now serving model {name}.")
            self._refused_name = self.refusal = None
        # Whatever went wrong, the replica must go on serving and looking.
        except Exception as error:
            self._refuse(name, error)

    def _load_first(self) -> Served:
        """A replica that starts after a bad promotion serves what the others still do."""
        if isinstance(self._source, ModelFolder):
            return Served.load(self._source, self._device)
        name = self._source.current_name()
        try:
            return Served.load(self._source.get(name), self._device)
        except JobmtlError as error:
            self._refuse(name, error)
        for earlier in self._source.earlier_names():
            with suppress(JobmtlError):
                return Served.load(self._source.get(earlier), self._device)
        raise ModelError(self.refusal)

    def _refuse(self, name: str | None, error: Exception) -> None:
        if str(error) != self.refusal:
            _log.warning(f"Refused the store's current model. {error}")
        self._refused_name, self._refused_at, self.refusal = name, time.monotonic(), str(error)
