"""`python -m benchmarks.ids DATA ids.pt`: some postings as token ids, for torch to load."""

import sys
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch

from benchmarks.workload import BEAM_BATCH_SIZE, DECODED_POSTINGS, TRAINED_POSTINGS
from jobmtl.config import load_config
from jobmtl.data.postings import read_postings
from jobmtl.data.splits import Splits
from jobmtl.model.inputs import Examples, Ragged
from jobmtl.model.network import Sizes
from jobmtl.schema import Posting
from jobmtl.text.vocabulary import END
from jobmtl.training.batching import epoch_batches, shard_of
from jobmtl.training.corpus import Corpus
from jobmtl.training.prepare import prepare
from jobmtl.training.step import ProcessGroup


def headlines_only(data: Path) -> list[Posting]:
    """The peer's work: it has no other task."""
    postings = read_postings(data).postings
    return [replace(row, phrase=None, categories=()) for row in postings if row.headline]


def save_ids(data: Path, out: Path) -> int:
    """The vocabulary is all of `data`'s, and the rows a sample. Returns a headline's mean words."""
    prepared = prepare(
        Corpus(Splits(headlines_only(data), [], []), load_config("paper", ["vectors.epochs=0"]))
    )
    whole, config = prepared.examples, prepared.config
    rows = np.random.default_rng(0).choice(
        len(whole), TRAINED_POSTINGS, len(whole) < TRAINED_POSTINGS
    )

    def sampled(ragged: Ragged) -> list[list[int]]:
        return [
            ragged.values[ragged.offsets[row] : ragged.offsets[row + 1]].tolist() for row in rows
        ]

    bodies, headlines = sampled(whole.words), sampled(whole.targets["headline"])
    sample = Examples(
        Ragged.of(bodies), Ragged.of(sampled(whole.cues)), {"headline": Ragged.of(headlines)}
    )
    batches = epoch_batches(sample, config.train.batch_size, seed=0, epoch=0)
    decoded = np.arange(DECODED_POSTINGS)
    ids = {
        "config": config.model_dump_json(),
        "sizes": asdict(Sizes.of(prepared.lexicon)),
        "shortlist": prepared.lexicon.outputs["headline"].shortlist,
        "bodies": bodies,
        "headlines": [[id_ for id_ in headline if id_ != END] for headline in headlines],
        "trained": [asdict(shard_of(sample, batch, ProcessGroup())) for batch in batches],
        "decoded": [asdict(sample.batch(part)) for part in decoded.reshape(-1, BEAM_BATCH_SIZE)],
        "decoded_singly": [asdict(sample.batch(row)) for row in decoded[:, None]],
    }
    torch.save(ids, out)
    return round(sum(map(len, headlines)) / len(headlines)) - 1


if __name__ == "__main__":
    save_ids(Path(sys.argv[1]), Path(sys.argv[2]))
