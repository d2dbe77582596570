"""What a released version saved opens whole: models, the store, and interrupted runs."""

import json
import re
import shutil
from pathlib import Path

import pytest

from jobmtl import Client, load
from tests.formats.make import MODELS
from tests.formats.unguarded import unguarded_copy
from tests.serving.endpoint import KEY, endpoint
from tests.support import command, json_lines, run, wait_for

every_model = pytest.mark.parametrize("name", MODELS)


def assert_holds(found, saved, tolerance=2e-4):
    """`found` may have more fields. Numbers may differ as much as they do between CPUs."""
    if isinstance(saved, dict):
        for key in saved.keys() - {"seconds"}:
            assert_holds(found[key], saved[key], tolerance)
    elif isinstance(saved, list):
        for ours, theirs in zip(found, saved, strict=True):
            assert_holds(ours, theirs, tolerance)
    else:
        assert found == (pytest.approx(saved, abs=tolerance) if type(saved) is float else saved)


def new_bodies(released, saved):
    lines = (released / f"{saved['language']}-new.jsonl").read_text(encoding="utf-8")
    return [row["body"] for row in json_lines(lines)]


@every_model
def test_without_its_guards_a_model_predicts_what_it_did(released, unguarded, name, tmp_path):
    model, saved = load(unguarded_copy(released / name, tmp_path / name)), unguarded[name]
    for case in saved["predictions"]:
        results = model.predict_many(new_bodies(released, saved), **case["options"])
        assert_holds([result.model_dump() for result in results], case["results"])


@every_model
def test_a_models_outputs_change_only_where_the_guards_now_refuse_them(released, expected, name):
    model, saved = load(released / name), expected["models"][name]
    bodies, (plain, *_) = new_bodies(released, saved), saved["predictions"]
    kept = 0
    for body, now, then in zip(bodies, model.predict_many(bodies), plain["results"], strict=True):
        texts = filter(None, [then["headline"], then["phrase"]])
        kinds = {problem.kind for text in texts for problem in model.review(body, text).problems}
        if "false" not in kinds or not model.config.decode.guards:
            kept += 1
            same = ("category", "phrase", "headline", "labels", "flags", "passages")
            assert_holds(now.model_dump(), {field: then[field] for field in same})
    assert kept >= len(bodies) / 2


@every_model
def test_a_model_and_its_baselines_score_what_they_did(
    released, unguarded, name, jobmtl, monkeypatch, tmp_path
):
    # The saved scores are of bodies that still had their Markdown and direction marks.
    monkeypatch.setattr("jobmtl.text.cleaning.is_markdown", lambda text: False)
    monkeypatch.setattr("jobmtl.text.cleaning._ZERO_WIDTH", re.compile("\u200b"))
    # Rounding put the scores that equal a limit just below it, in these batches.
    monkeypatch.setattr("jobmtl.inference.rerank._ROUNDING", -1e-6)
    saved, model = unguarded[name], unguarded_copy(released / name, tmp_path / name)
    result = jobmtl("evaluate", model, released / f"{saved['language']}.jsonl", "--json")
    # Format 1's intervals took every row for independent.
    expected_now = {key: value for key, value in saved["evaluation"].items() if key != "intervals"}
    assert_holds(json.loads(result.out), expected_now)


@pytest.fixture
def store(released, tmp_path):
    """A copy of the store, at `JOBMTL_HOME`. Its log: paper, japanese, another, a rollback."""
    return shutil.copytree(released / "store", tmp_path / "store")


def test_the_store_goes_on_from_its_log(store, expected, jobmtl):
    def current():
        (line,) = (line for line in jobmtl("models", "list").out.splitlines() if "current" in line)
        return line.split()[1]

    names = {name: own["evaluation"]["model"] for name, own in expected["models"].items()}
    assert current() == names["japanese"]
    jobmtl("models", "rollback")
    assert current() == names["paper"]
    jobmtl("models", "promote", names["several-categories"])
    assert current() == names["several-categories"]


@pytest.mark.ray
@pytest.mark.cluster
def test_the_store_is_served_and_takes_every_model(store, released, expected, jobmtl, tmp_path):
    def assert_serves(name):
        bodies = new_bodies(released, expected["models"][name])
        local = [result.model_dump() for result in load(released / name).predict_many(bodies)]
        assert_holds([result.model_dump() for result in client.predict_many(bodies)], local)

    with endpoint(tmp_path, max_replicas=1) as server, Client(server.url, api_key=KEY) as client:
        assert_serves("japanese")
        for name, saved in expected["models"].items():
            jobmtl("models", "promote", released / name)
            wait_for(lambda saved=saved: client.model().name == saved["evaluation"]["model"])
            assert_serves(name)


@pytest.fixture
def resume(released, expected, tmp_path, monkeypatch):
    """Repeats an interrupted run's command on a copy. Returns its outcome, and the saved one."""

    def resume(verb, file):
        monkeypatch.chdir(released)
        out = shutil.copytree(f"interrupted-{verb}", tmp_path / "run")
        saved = expected["runs"][verb]
        result = run(command(*saved["arguments"], "--out", out, "--resume"))
        assert result.returncode == 0, result.stderr
        assert not Path(out, "checkpoints").exists()
        return json.loads(Path(out, file).read_bytes()), saved[file], result.stderr

    return resume


def assert_same_losses(history, saved):
    assert_holds([epoch["losses"] for epoch in history], [e["losses"] for e in saved], 1e-3)


@pytest.mark.ray
@pytest.mark.cluster
def test_an_interrupted_train_ends_as_it_did(resume, tmp_path):
    history, saved, said = resume("train", "history.json")
    assert "Going on from the checkpoint" in said
    assert_same_losses(history, saved)
    assert load(tmp_path / "run").predict("経理を募集します。").headline


@pytest.mark.ray
@pytest.mark.cluster
def test_an_interrupted_tune_ends_as_it_did(resume, tmp_path):
    trials, saved, said = resume("tune", "trials.json")
    assert "Keeping 2 finished trials" in said
    for ours, theirs in zip(trials, saved, strict=True):
        assert ours["settings"] == theirs["settings"]
        assert_same_losses(ours["history"], theirs["history"])
    assert (tmp_path / "run/model/phrases.json").exists()


@pytest.mark.ray
@pytest.mark.cluster
def test_an_interrupted_ablation_keeps_its_finished_models(resume):
    tables, saved, said = resume("ablate", "tables.json")
    assert "are done" in said and tables["rows"] == saved["rows"]
    assert [own["title"] for own in tables["comparisons"]] == [
        own["title"] for own in saved["comparisons"]
    ]
