"""Times OpenNMT-py. It runs in the peer's own environment, and imports nothing of jobmtl.

`python -m benchmarks.peer FOLDER THREADS [WORDS]` reads FOLDER/ids.pt, and prints rates as JSON.
With WORDS, it also times outputs of that length.
"""

import json
import os
import sys
import time
from pathlib import Path
from typing import Any

os.environ["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"

import torch
from onmt.bin import train as onmt_train
from onmt.bin import translate as onmt_translate
from onmt.constants import CorpusTask
from onmt.inference_engine import InferenceEnginePY
from onmt.inputters.dynamic_iterator import build_dynamic_dataset_iter
from onmt.trainer import Trainer
from onmt.utils.parse import ArgumentParser

from benchmarks.workload import BEAM_BATCH_SIZE, FORCED_WORDS, WARM_UP_STEPS

BATCH_SIZE = 16

# The paper's sizes. No coverage, which jobmtl does compute, and no loader processes, for which
# there is no spare core. Its bf16 and int8 settings do nothing on a CPU.
SETTINGS = {
    "encoder_type": "brnn",
    "decoder_type": "rnn",
    "rnn_type": "GRU",
    "layers": 2,
    "word_vec_size": 300,
    "hidden_size": 256,
    "global_attention": "mlp",
    "bridge": True,
    "copy_attn": True,
    "reuse_copy_attn": True,
    "share_vocab": True,
    "share_embeddings": True,
    "src_vocab_size": 12_000,
    "tgt_vocab_size": 12_000,
    "dropout": [0.5],
    "optim": "adam",
    "learning_rate": 0.001,
    "max_grad_norm": 0,
    "batch_size": BATCH_SIZE,
    "num_workers": 0,
    "seed": 1,
}


def as_text(rows: list[list[int]]) -> list[str]:
    return [" ".join(f"w{id_}" for id_ in row) for row in rows]


def time_training(work: Path, ids: dict[str, Any], steps: int) -> float:
    """From the end of one step to the end of a later one, so that no start-up is counted."""
    files = {
        "bodies.txt": as_text(ids["bodies"]),
        "headlines.txt": as_text(ids["headlines"]),
        "vocabulary.txt": [f"w{id_}\t1" for id_ in ids["sizes"]["output_words"]["headline"]],
    }
    for name, lines in files.items():
        (work / name).write_text("\n".join(lines) + "\n")
    corpus = {"path_src": str(work / "bodies.txt"), "path_tgt": str(work / "headlines.txt")}
    settings = SETTINGS | {
        "data": {"corpus": corpus},
        "src_vocab": str(work / "vocabulary.txt"),
        "save_model": str(work / "peer"),
        "bucket_size": len(ids["bodies"]),
        "train_steps": WARM_UP_STEPS + steps,
    }
    (work / "peer.yaml").write_text(json.dumps(settings))
    ends, step = [], Trainer._gradient_accumulation

    def timed_step(*arguments: Any) -> None:
        step(*arguments)
        ends.append(time.perf_counter())

    Trainer._gradient_accumulation = timed_step
    onmt_train.train(onmt_train._get_parser().parse_args(["-config", str(work / "peer.yaml")]))
    return steps * BATCH_SIZE / (ends[-1] - ends[WARM_UP_STEPS - 1])


def time_decoding(checkpoint: Path, bodies: list[str], batch_size: int, words: int) -> float:
    """Only the encoder and the search: batches are made beforehand, and no text is written."""
    lengths = f"-min_length {words} -max_length {words}"
    options = onmt_translate._get_parser().parse_args(
        [
            *f"-beam_size 4 -batch_size {batch_size} -batch_type sents {lengths}".split(),
            *["-model", str(checkpoint), "-src", os.devnull, "-output", os.devnull],
        ]
    )
    ArgumentParser._get_all_transform_translate(options)
    engine = InferenceEnginePY(options)
    loader = build_dynamic_dataset_iter(
        options, {}, engine.vocabs, task=CorpusTask.INFER, src=bodies, copy=True
    )
    batches = [batch for batch, _ in loader]
    engine.translator.translate_batch(batches[-1], False)
    started = time.perf_counter()
    for batch in batches:
        engine.translator.translate_batch(batch, False)
    return len(bodies) / (time.perf_counter() - started)


def repair(checkpoint: Path) -> None:
    """OpenNMT-py 3.5.1 saves a copying generator where it can't load it from."""
    saved = torch.load(checkpoint)
    saved["model"] |= {f"generator.{name}": value for name, value in saved["generator"].items()}
    torch.save(saved | {"generator": {}}, checkpoint)


def main(work: Path, threads: int, *own_words: int) -> None:
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    ids = torch.load(work / "ids.pt")
    steps = len(ids["bodies"]) // BATCH_SIZE
    rates = {"train": time_training(work, ids, steps)}
    checkpoint = work / f"peer_step_{WARM_UP_STEPS + steps}.pt"
    repair(checkpoint)
    bodies = as_text(ids["bodies"][: len(ids["decoded"]) * BEAM_BATCH_SIZE])
    for suffix, words in [("", FORCED_WORDS), *(("_own", words) for words in own_words)]:
        rates[f"batches{suffix}"] = time_decoding(checkpoint, bodies, BEAM_BATCH_SIZE, words)
        rates[f"single{suffix}"] = time_decoding(checkpoint, bodies, 1, words)
    print(json.dumps(rates))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
