"""Times jobmtl and OpenNMT-py in turn, on the same cores and the same postings."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.ids import save_ids
from benchmarks.machine import describe

ROWS = [
    ("Training", "train", "train"),
    ("Training in fp32, as without native bf16", "train_fp32", "train"),
    ("Beam 4, batches of 32", "batches", "batches"),
    ("Beam 4, one posting at a time", "single", "single"),
]
MODEL_ROWS = [
    ("Against 20 words, batches", "batches", "batches"),
    ("Against 20 words, one posting at a time", "single", "single"),
    ("Against a mean headline, batches", "batches", "batches_own"),
    ("Against a mean headline, one at a time", "single", "single_own"),
]
# What `dedicate_process` does for jobmtl, so that the peer gains from it too.
ALLOCATOR = {
    "MALLOC_TRIM_THRESHOLD_": str(2**30),
    "MALLOC_TOP_PAD_": str(2**26),
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
}


def rates(*command: object) -> Any:
    result = subprocess.run(
        [*map(str, command)], env=os.environ | ALLOCATOR, capture_output=True, text=True
    )
    if result.returncode != 0:
        sys.exit(result.stderr)
    return json.loads(result.stdout.splitlines()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="postings with headlines")
    parser.add_argument("peer_python", help="the Python of an environment with OpenNMT-py")
    parser.add_argument("--model", help="time all of this model's work, from text to text")
    parser.add_argument("--cores", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()

    cores = sorted(os.sched_getaffinity(0))[: options.cores]
    os.sched_setaffinity(0, cores)
    ours, theirs = [], []
    with tempfile.TemporaryDirectory(prefix="jobmtl-benchmark-") as work:
        ids = Path(work, "ids.pt")
        headline_words = save_ids(options.data, ids)
        timed, words = ["benchmarks.network", ids], []
        if options.model:
            timed, words = ["benchmarks.predictor", options.model, options.data], [headline_words]
        for number in range(1, options.rounds + 1):
            ours.append(rates(sys.executable, "-m", *timed, "--threads", len(cores)))
            theirs.append(
                rates(options.peer_python, "-m", "benchmarks.peer", work, len(cores), *words)
            )
            print(f"Round {number} of {options.rounds} done.", file=sys.stderr)

    print(f"{describe(cores=len(cores))}; postings a second, median of {options.rounds} rounds\n")
    print(f"{'':42}{'jobmtl':>8}{'peer':>8}{'ratio':>8}  range")
    for name, our_key, their_key in MODEL_ROWS if options.model else ROWS:
        we, they = [run[our_key] for run in ours], [run[their_key] for run in theirs]
        ratios = [a / b for a, b in zip(we, they, strict=True)]
        figures = f"{median(we):8.1f}{median(they):8.1f}{median(ratios):7.1f}×"
        print(f"{name:42}{figures}  {min(ratios):.1f}–{max(ratios):.1f}")


if __name__ == "__main__":
    main()
