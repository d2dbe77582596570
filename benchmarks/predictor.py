"""Times a trained model from text to text: tokenizing, every output, the guards and the choice."""

import argparse
import json
import random
import time
from pathlib import Path

import jobmtl
from benchmarks.workload import DECODED_POSTINGS, TRAINED_POSTINGS, WARM_UP_STEPS
from jobmtl.data.postings import read_postings
from jobmtl.model.runtime import dedicate_process


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data", type=Path, help="postings that the model didn't train on")
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()

    dedicate_process(options.threads)
    model = jobmtl.load(options.model)
    bodies = [posting.body for posting in read_postings(options.data).postings]
    random.Random(0).shuffle(bodies)
    batch, singles = bodies[:TRAINED_POSTINGS], bodies[-2 * DECODED_POSTINGS :]
    model.predict_many(batch[-WARM_UP_STEPS:])

    started = time.perf_counter()
    model.predict_many(batch)
    between = time.perf_counter()
    for body in singles:
        model.predict(body)
    seconds = time.perf_counter() - between
    print(
        json.dumps({"batches": len(batch) / (between - started), "single": len(singles) / seconds})
    )


if __name__ == "__main__":
    main()
