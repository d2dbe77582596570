"""Records what an archive's models predict and score with their guards off.

The guards get stricter between releases, and that applies to old models too. With them off, every
stored file must give exactly what it gave. Run this with the release that made the archive.
"""

import json
import lzma
import shutil
import sys
import tarfile
import tempfile
from contextlib import chdir
from pathlib import Path

from tests.formats.make import MODELS, predictions, read_json, run

# No `candidates`, which changed the top headline in format 1, and no board whose rules changed.
OPTIONS = {
    "ja": [{}, {"board": "hellowork"}, {"max_chars": 14}, {"phrase": "広報"}],
    "en": [{}, {"max_chars": 14}, {"category": "Care", "company": "Zorvex"}],
}


def unguarded_copy(run_folder, destination):
    manifest = shutil.copytree(Path(run_folder, "model"), destination) / "manifest.json"
    fields = read_json(manifest)
    fields["config"]["decode"]["guards"] = False
    manifest.write_text(json.dumps(fields))
    return destination


def record_of(archive):
    return archive.with_name(archive.name.replace(".tar.xz", "-unguarded.json.xz"))


def main(archive):
    saved = {}
    with tempfile.TemporaryDirectory() as folder, tarfile.open(archive) as tar, chdir(folder):
        tar.extractall(filter="data")
        for name, (language, _, _) in MODELS.items():
            model = unguarded_copy(name, Path(f"{name}-unguarded"))
            saved[name] = {
                "language": language,
                "predictions": predictions(model, language, OPTIONS),
                "evaluation": json.loads(run("evaluate", model, f"{language}.jsonl", "--json")),
            }
    record_of(archive).write_bytes(lzma.compress(json.dumps(saved).encode()))


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
