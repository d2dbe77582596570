"""Whole runs over toy Hugging Face models, without Ray."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import safetensors.torch
import transformers as hf

from jobmtl import load
from jobmtl.artifacts.folder import ModelFolder
from jobmtl.data.output import write_rows
from jobmtl.data.postings import as_row
from jobmtl.errors import SettingsError
from jobmtl.sample import SAMPLE_PATH
from jobmtl.storage import StoragePath
from tests.support import english, prepare, save_run, templated, tiny

SETTINGS = {"train.epochs": 10, "train.patience": 10, "text.vocabulary_size": 12}


@pytest.fixture
def copy_of(tmp_path):
    return lambda preset: Path(shutil.copytree(Path(preset).with_name("model"), tmp_path / "hub"))


@pytest.mark.parametrize("kind", ["bert", "t5"])
def test_a_model_copies_whole_words_and_needs_nothing_outside_its_folder(
    kind, request, copy_of, tmp_path
):
    preset = request.getfixturevalue(kind)
    source, postings = copy_of(preset), english(240)
    settings = SETTINGS | {"pretrained.model": str(source)}
    saved = save_run(tmp_path / "run", postings, english(40, seed=1), settings, preset)
    shutil.rmtree(source)
    model = load(shutil.move(saved.path.fs_path, tmp_path / "moved"))

    # The tokenizers split this name, and one of them drops its accent and its capitals.
    body = "bcdfgkl mnprstv zbcdfgk. McZwëibrk seeks a night nurse. lmnprst vzbcdfg."
    result = model.predict(body)
    assert (result.category, result.phrase) == ("Care", "Night Nurse")
    assert result.headline == "Night Nurse at McZwëibrk"
    assert len(model.predict(body, max_chars=12).headline) <= 12
    bodies = [body, "x", "😀", "a" * 5000, *(posting.body for posting in english(9, seed=2))]
    together = [(r.headline, r.phrase, r.error) for r in model.predict_many(bodies)]
    assert together == [
        (r.headline, r.phrase, r.error) for b in bodies for r in model.predict_many([b])
    ]


def test_japanese_comes_out_as_the_posting_spelled_it(multilingual, tmp_path):
    save_run(
        tmp_path / "run", templated()[:400], templated()[400:440], {"train.epochs": 4}, multilingual
    )
    held_out = templated()[500:540]
    results = load(tmp_path / "run").predict_many(posting.body for posting in held_out)
    assert sum(r.phrase == p.phrase for r, p in zip(results, held_out, strict=True)) >= 20
    assert not [r for r in results if set(r.headline) & set("▁#\ufffd")]


def test_a_report_lists_each_categorys_phrases_as_text(bert, jobmtl, tmp_path):
    postings = [
        replace(p, headline=None, phrase=None, categories=(f"<b>{p.categories[0]}",))
        for p in english(60)
    ]
    save_run(tmp_path / "run", postings[:48], postings[48:], {"tags.variant": "with_common"}, bert)
    jobmtl(
        "evaluate", tmp_path / "run", tmp_path / "run/test.jsonl", "--report", tmp_path / "r.html"
    )
    listing = (tmp_path / "r.html").read_text().partition("Subword phrases")[2]
    assert "night nurse" in listing.partition("&lt;b&gt;Care")[2].partition("</tr>")[0]
    assert "<b>Care" not in listing and "No one category" in listing


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["pretrained.model=google/flan-t5-small"], "can't spell"),
        (["pretrained.model=nobody/has-this"], "Can't load nobody/has-this"),
        (["pretrained.model=/"], "Can't load /"),
    ],
)
def test_a_wrong_model_is_refused_before_training(jobmtl, tmp_path, settings, message):
    result = jobmtl("train", SAMPLE_PATH, "--out", tmp_path / "run", "--set", *settings)
    assert result.code == 1 and message in result.err and "Traceback" not in result.err
    assert not (tmp_path / "run").exists()


def test_phrases_of_categories_need_categories(jobmtl, tmp_path):
    write_rows(
        (as_row(replace(p, categories=())) for p in english(60)),
        StoragePath.at(tmp_path / "data.jsonl"),
    )
    result = jobmtl(
        "train", tmp_path / "data.jsonl", "--out", tmp_path / "run", "--config", "subword-phrase"
    )
    assert result.code == 1 and "tags.variant=class_free" in result.err


def test_a_model_that_lacks_weights_is_refused(bert, copy_of):
    path = copy_of(bert) / "model.safetensors"
    weights = safetensors.torch.load(path.read_bytes())
    safetensors.torch.save_file({k: v for k, v in weights.items() if "layer.1" not in k}, path)
    with pytest.raises(SettingsError, match="lacks weights"):
        prepare(english(12), [], tiny({"pretrained.model": str(path.parent)}))


def test_a_model_that_reads_no_text_is_refused(bert, copy_of):
    folder, sizes = copy_of(bert), {"hidden_size": 12, "num_hidden_layers": 1, "image_size": 16}
    hf.AutoModel.from_config(hf.ViTConfig(**sizes)).save_pretrained(folder)
    with pytest.raises(SettingsError, match="text model"):
        prepare(english(12), [], tiny({"pretrained.model": str(folder)}))


def test_a_models_own_code_is_never_run(bert, copy_of, tmp_path):
    folder, marker = copy_of(bert), tmp_path / "ran"
    (folder / "own.py").write_text(f"open({str(marker)!r}, 'w')\nclass Own: ...\n")
    config = json.loads((folder / "config.json").read_text())
    config["auto_map"] = {"AutoConfig": "own.Own", "AutoModel": "own.Own"}
    (folder / "config.json").write_text(json.dumps(config))
    saved = save_run(tmp_path / "run", english(24), english(6), {"pretrained.model": str(folder)})

    # Nor may a model folder name a kernel for the library to fetch.
    files = saved.read_all()
    lexicon = json.loads(files["lexicon.json"])
    lexicon["backbone"]["architecture"]["_attn_implementation"] = "nobody/kernel"
    files["lexicon.json"] = json.dumps(lexicon).encode()
    ModelFolder.write(StoragePath.at(tmp_path / "edited"), saved.manifest, files)
    assert load(tmp_path / "edited").predict("A night nurse").category

    (folder / "config.json").write_text(json.dumps(config | {"model_type": "own"}))
    with pytest.raises(SettingsError, match="no code of its own"):
        prepare(english(12), [], tiny({"pretrained.model": str(folder)}))
    assert not marker.exists()
