"""Times jobmtl's training step and beam search on any device. It needs torch and nothing else."""

import argparse
import json
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import torch

from benchmarks.machine import describe
from benchmarks.plain import PlainModel
from benchmarks.workload import DECODED_POSTINGS, FORCED_WORDS, TRAINED_POSTINGS, WARM_UP_STEPS
from jobmtl.inference.beam import beam_search
from jobmtl.model.batch import Batch
from jobmtl.model.decoder import Decoder, PointerGeneratorState
from jobmtl.model.network import Network, Sizes
from jobmtl.model.runtime import dedicate_process
from jobmtl.text.vocabulary import END
from jobmtl.training.step import Learner, ProcessGroup, Shard

Item = TypeVar("Item")


class Bench:
    def __init__(self, ids: dict[str, Any], device: torch.device, passes: int) -> None:
        self.ids = ids
        self.device = device
        self.passes = passes
        self.config = json.loads(ids["config"], object_hook=lambda keys: SimpleNamespace(**keys))
        self.shards = [Shard(self._batch(s["batch"]), s["scales"]) for s in ids["trained"]]

    def train(self, precision: str) -> float:
        self.config.train.precision = precision
        group = ProcessGroup(device=self.device)
        learner = Learner(self._network(), self.config, group, TRAINED_POSTINGS)
        return TRAINED_POSTINGS / self._seconds(lambda shard: learner.step(shard, 0), self.shards)

    def train_plainly(self) -> float:
        model = PlainModel(self.ids["sizes"]["vocabulary"]).to(self.device)
        optimizer = torch.optim.Adam(model.parameters(), weight_decay=self.config.train.l2)

        def step(shard: Shard) -> None:
            batch = shard.batch.to(self.device)
            optimizer.zero_grad()
            model(batch.words_BS, batch.targets["headline"]).backward()
            optimizer.step()

        return TRAINED_POSTINGS / self._seconds(step, self.shards)

    def decode(self, batches: str) -> float:
        network = self._network().to(self.device).eval()
        head = cast(Decoder, network.heads["headline"])
        assert head.output.bias is not None
        head.output.bias.data[END] = -50  # so that every output runs to the limit
        decoder = head.for_search(self.ids["shortlist"])

        @torch.inference_mode()
        def search(batch: Batch) -> None:
            state = PointerGeneratorState.start(decoder, network.encoder(batch.to(self.device)))
            no_blanks = torch.zeros_like(state.words_BX, dtype=torch.bool)
            beam_search(state, no_blanks, FORCED_WORDS, self.config.decode)

        return DECODED_POSTINGS / self._seconds(search, [*map(self._batch, self.ids[batches])])

    def _network(self) -> Network:
        torch.manual_seed(0)
        return Network(self.config, Sizes(**self.ids["sizes"]))

    def _batch(self, tensors: dict[str, Any]) -> Batch:
        return Batch(**tensors).pinned() if self.device.type == "cuda" else Batch(**tensors)

    def _seconds(self, run: Callable[[Item], object], items: Sequence[Item]) -> float:
        """For one pass over `items`, on average."""
        times = []
        for work in (items[:WARM_UP_STEPS], [*items] * self.passes):
            for item in work:
                run(item)
            if self.device.type == "cuda":
                torch.cuda.synchronize(self.device)
            times.append(time.perf_counter())
        return (times[1] - times[0]) / self.passes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ids", type=Path, help="written by benchmarks.ids")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--passes", type=int, default=3)
    parser.add_argument("--plain", action="store_true", help="also time a plain nn.GRU loop")
    options = parser.parse_args()

    dedicate_process(options.threads)
    bench = Bench(torch.load(options.ids), torch.device(options.device), options.passes)
    rates = {
        "train": bench.train("auto"),
        "train_fp32": bench.train("fp32"),
        "batches": bench.decode("decoded"),
        "single": bench.decode("decoded_singly"),
    }
    if options.plain:
        rates["train_plain"] = bench.train_plainly()
        rates["train_over_plain"] = rates["train"] / rates["train_plain"]
    print(
        json.dumps(
            {"machine": describe(options.device)} | {k: round(v, 2) for k, v in rates.items()}
        )
    )


if __name__ == "__main__":
    main()
