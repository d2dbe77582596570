"""Saves one of everything that jobmtl stores, with what it predicts, as a fixture archive.

It uses only the command line and `jobmtl.load`, so it runs against any release. docs/formats.md
says when and how to run it. Its postings are model-written.
"""

import gzip
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import jobmtl

TINY = {"vectors.size": 8, "vectors.epochs": 1, "model.hidden_size": 16, "train.epochs": 12}
TINY |= {"model.dropout": 0.1, "train.learning_rate": 0.02, "train.precision": "fp32"}
TINY |= {"train.batch_size": 8, "train.patience": 99}
PRETRAINED = {"pretrained.learning_rate": 0.005, "pretrained.max_tokens": 64, "vectors.epochs": 0}
# Many short steps, so that there is time to interrupt them.
SLOW = {"train.batch_size": 2, "train.epochs": 4, "train.checkpoint_steps": 7}
SLOW |= {"train.learning_rate": 0.003, "resources.cpus": 1}
SEARCH = {"space": {"train.l2": {"low": 0, "high": 0.01}}, "trials": 3, "grace_epochs": None}

# Each model's data, preset and settings.
MODELS = {
    "japanese": ("ja", "default", {"text.body_words": 60}),
    "paper": ("ja", "paper", {"text.body_words": 60, "text.vocabulary_size": 300}),
    "several-categories": ("en", "default", {}),
    "encoder": ("en", "subword-phrase", PRETRAINED | {"pretrained.model": "toy-bert"}),
    "t5": ("en", "pretrained", PRETRAINED | {"pretrained.model": "toy-t5"}),
}
OPTIONS = {
    "ja": [{}, {"candidates": 3, "board": "wantedly"}, {"max_chars": 14}, {"phrase": "広報"}],
    "en": [{}, {"candidates": 3}, {"max_chars": 14}, {"category": "Care", "company": "Zorvex"}],
}
JOBS = {"Data Analyst": "Office", "Night Nurse": "Care", "Bus Driver": "Transport"}


def japanese_rows():
    saved = Path(__file__).parents[1] / "data" / "templated.jsonl.gz"
    rows = list(map(json.loads, gzip.decompress(saved.read_bytes()).splitlines()))
    titles = sorted({row["phrase"] for row in rows if "phrase" in row})[::5]
    rows = [row for row in rows if row.get("phrase") in titles][:130]
    # Markup, invisible marks and Markdown, which a later release may clean differently.
    for row, dirt in zip(rows[::7], ["<p>{}</p>", "{}\u200b\u200e", "**{}**"] * 9, strict=False):
        row["body"] = dirt.format(row["body"])
    return rows


def english_rows():
    draw, rows = random.Random(0), []
    for number in range(130):
        company, *filler = ("".join(draw.choices("bdgklmnrstaeio", k=6)) for _ in range(6))
        jobs = draw.sample(list(JOBS), draw.choice([1, 1, 2]))
        sought = " and a ".join(jobs).lower()
        rows.append(
            {
                "id": number,
                "body": f"{' '.join(filler)}. {company.title()} seeks a {sought}. Apply today.",
                "headline": f"{jobs[0]} at {company.title()}",
                "phrase": jobs[0],
                "category": [JOBS[job] for job in jobs],
            }
        )
    return rows


def save_toy_models(texts):
    """A BERT and a T5 with random weights, and tokenizers of a hundred subwords."""
    import tokenizers as tk
    import transformers as hf

    specials = ["<pad>", "</s>", "<unk>"]
    bert, t5 = tk.Tokenizer(tk.models.WordPiece(unk_token="<unk>")), tk.Tokenizer(tk.models.BPE())
    bert.pre_tokenizer, bert.decoder = tk.pre_tokenizers.BertPreTokenizer(), tk.decoders.WordPiece()
    t5.pre_tokenizer, t5.decoder = tk.pre_tokenizers.Metaspace(), tk.decoders.Metaspace()
    sizes = {"vocab_size": 150, "num_hidden_layers": 1, "num_attention_heads": 2, "hidden_size": 16}
    models = {
        "toy-bert": hf.BertModel(hf.BertConfig(intermediate_size=16, **sizes)),
        "toy-t5": hf.T5ForConditionalGeneration(
            hf.T5Config(vocab_size=150, d_model=16, d_kv=8, d_ff=16, num_layers=1, num_heads=2)
        ),
    }
    for (name, model), tokenizer in zip(models.items(), (bert, t5), strict=True):
        trainer = tk.trainers.BpeTrainer if tokenizer is t5 else tk.trainers.WordPieceTrainer
        tokenizer.train_from_iterator(texts, trainer(vocab_size=150, special_tokens=specials))
        model.save_pretrained(name)
        hf.PreTrainedTokenizerFast(
            tokenizer_object=tokenizer, pad_token="<pad>", eos_token="</s>", unk_token="<unk>"
        ).save_pretrained(name)


def flags(settings):
    return [part for key, value in settings.items() for part in ("--set", f"{key}={value}")]


def run(*arguments):
    return subprocess.check_output([sys.executable, "-m", "jobmtl", *arguments], text=True)


def read_json(path):
    return json.loads(Path(path).read_bytes())


def predictions(folder, language, options=OPTIONS):
    lines = Path(f"{language}-new.jsonl").read_text(encoding="utf-8").splitlines()
    model, bodies = jobmtl.load(folder), [json.loads(line)["body"] for line in lines]
    return [
        {"options": own, "results": [r.model_dump() for r in model.predict_many(bodies, **own)]}
        for own in options[language]
    ]


def interrupted(name, arguments, wanted_file):
    """Leaves the run unfinished in `name`. Returns a copy of it that was resumed to its end."""
    command = [sys.executable, "-m", "jobmtl", *arguments, "--out", name]
    with subprocess.Popen(command) as process:
        while not list(Path(name).glob(wanted_file)):
            assert process.poll() is None, f"{name} ended before it could be interrupted"
            time.sleep(0.01)
        process.send_signal(signal.SIGTERM)
    assert not read_json(f"{name}/run.json")["is_finished"]
    resumed = shutil.copytree(name, Path("../resumed", name))
    run(*arguments, "--out", resumed, "--resume")
    return resumed


def save_everything():
    for language, rows in {"ja": japanese_rows(), "en": english_rows()}.items():
        for name, part in {language: rows[:-10], f"{language}-new": rows[-10:]}.items():
            lines = [json.dumps(row, ensure_ascii=False) + "\n" for row in part]
            Path(f"{name}.jsonl").write_text("".join(lines), encoding="utf-8")
    save_toy_models([row["body"] for row in english_rows()])
    expected = {"models": {}, "runs": {}}
    for name, (language, preset, settings) in MODELS.items():
        run(
            "train", f"{language}.jsonl", "--out", name, "--config", preset, *flags(TINY | settings)
        )
        expected["models"][name] = {
            "language": language,
            "predictions": predictions(name, language),
            "evaluation": json.loads(run("evaluate", name, f"{language}.jsonl", "--json")),
        }

    os.environ["JOBMTL_HOME"] = "store"
    for name in ("paper", "japanese", "several-categories"):
        run("models", "promote", name)
    run("models", "rollback")
    os.environ["JOBMTL_HOME"] = "../resumed/store"

    Path("search.yaml").write_text(json.dumps(SEARCH))
    train = ["train", "ja.jsonl", *flags(TINY | SLOW | {"text.body_words": 60})]
    # All of the machine for each trial, so that they run in turn.
    in_turn = {"resources.cpus": os.cpu_count(), "tags.variant": "with_common"}
    tune = ["tune", "en.jsonl", "--search", "search.yaml", *flags(TINY | SLOW | in_turn)]
    ablate = ["ablate", "en.jsonl", "--folds", "2", "--column", "phrase="]
    ablate += flags(TINY | {"train.epochs": 2, "text.passages": False})
    for name, arguments, wanted_file, outcome in [
        ("train", train, "checkpoints/model/00000010-*", "history.json"),
        ("tune", tune, "checkpoints/trial-3/00000003-*", "trials.json"),
        ("ablate", ablate, "predictions/*.json", "tables.json"),
    ]:
        resumed = interrupted(f"interrupted-{name}", arguments, wanted_file)
        expected["runs"][name] = {"arguments": arguments, outcome: read_json(resumed / outcome)}
    Path("expected.json").write_text(json.dumps(expected, ensure_ascii=False), encoding="utf-8")
    for name in ("toy-bert", "toy-t5"):
        shutil.rmtree(name)


def main(archive):
    def anonymous(member):
        return member.replace(uid=0, gid=0, uname="", gname="", deep=False)

    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(RAY_ADDRESS="local", JOBMTL_CACHE=f"{scratch}/cache")
        (folder := Path(scratch, "fixtures")).mkdir()
        # Every path is relative, so that no stored file names this machine's folders.
        with chdir(folder):
            save_everything()
        with tarfile.open(archive, "w:xz", preset=9) as tar:
            tar.add(folder, ".", filter=anonymous)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
