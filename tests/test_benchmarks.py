"""That the benchmark runs. What it measures is not tested."""

import json
import subprocess
import sys
from pathlib import Path

import torch

from benchmarks.ids import save_ids
from jobmtl.data.output import write_rows
from jobmtl.data.postings import as_row
from jobmtl.storage import StoragePath
from tests.support import english

ABSENT = ["numpy", "scipy", "pydantic", "yaml", "httpx", "fugashi", "safetensors", "ray", "sklearn"]
ABSENT += ["numba", "threadpoolctl"]


def test_the_network_is_timed_with_torch_alone_and_no_compiler(tmp_path):
    write_rows(map(as_row, english(30)), StoragePath.at(tmp_path / "data.jsonl"))
    save_ids(tmp_path / "data.jsonl", tmp_path / "ids.pt")
    ids = torch.load(tmp_path / "ids.pt")
    torch.save(
        ids | {key: ids[key][:2] for key in ("trained", "decoded_singly")}, tmp_path / "ids.pt"
    )
    code = f"import sys; sys.modules.update(dict.fromkeys({ABSENT})); "
    code += "from benchmarks.network import main; main()"
    output = subprocess.check_output(
        [sys.executable, "-c", code, tmp_path / "ids.pt", "--plain", "--passes=1", "--threads=1"],
        cwd=Path(__file__).parents[1],
        env={"PATH": ""},
    )
    assert json.loads(output).keys() >= {"train", "batches", "single", "train_over_plain"}
