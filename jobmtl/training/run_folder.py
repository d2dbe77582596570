"""The folder that `train` and `tune` leave: the model, and what it takes to repeat the run."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from uuid import uuid4

import safetensors.numpy
import yaml

from jobmtl.config import Config
from jobmtl.data.postings import as_row
from jobmtl.data.splits import Splits
from jobmtl.data.writing import write_rows
from jobmtl.errors import SettingsError
from jobmtl.text.vectors import WordVectors

_CLAIM = ".running"


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def model(self) -> Path:
        return self.path / "model"

    @property
    def report(self) -> Path:
        return self.path / "report.html"

    @property
    def scratch(self) -> Path:
        """Ray's checkpoints, until the model is saved."""
        return self.path / "checkpoints"

    def save_inputs(self, splits: Splits, vectors: WordVectors) -> None:
        ids = {name: [posting.id for posting in rows] for name, rows in vars(splits).items()}
        self.save_json("splits.json", ids)
        for name, rows in (("valid", splits.valid), ("test", splits.test)):
            if rows:
                write_rows(map(as_row, rows), self.path / f"{name}.jsonl")
        # fastText's threads race, so the same text doesn't give the same vectors twice.
        content = safetensors.numpy.save({"vectors": vectors.matrix})
        (self.path / "vectors.safetensors").write_bytes(content)

    def save_config(self, config: Config) -> None:
        text = yaml.safe_dump(config.model_dump(), sort_keys=False, allow_unicode=True)
        (self.path / "config.yaml").write_text(text, encoding="utf-8")

    def save_json(self, name: str, content: object) -> None:
        text = json.dumps(content, ensure_ascii=False, indent=1)
        (self.path / name).write_text(text + "\n", encoding="utf-8")


@contextmanager
def new_run_folder(out: Path | None) -> Iterator[RunFolder]:
    """Never an earlier run's folder, or a running one's. A run that saved nothing leaves none."""
    path = out or Path("runs", f"{datetime.now():%Y%m%d-%H%M%S}-{uuid4().hex[:4]}")
    created = [folder for folder in (path, *path.parents) if not folder.exists()]
    try:
        path.mkdir(parents=True, exist_ok=True)
        if any(path.iterdir()):
            raise FileExistsError
        (path / _CLAIM).touch(exist_ok=False)
    except FileExistsError:
        raise SettingsError(f"{path} already holds something. Give another --out.") from None
    except OSError as error:
        raise SettingsError(f"Can't create {path}: {error.strerror}. Give another --out.") from None
    try:
        yield RunFolder(path)
    finally:
        (path / _CLAIM).unlink(missing_ok=True)
        with suppress(OSError):
            for folder in created:
                folder.rmdir()
