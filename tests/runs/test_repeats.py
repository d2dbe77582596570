"""Validation and test rows that repeat training rows, through the steps of a run without Ray."""

from dataclasses import replace

import pytest

from jobmtl import evaluate, load
from jobmtl.data.splits import Splits
from jobmtl.inference.features import PRIOR_CATEGORY_WEIGHTS
from jobmtl.pipeline.run import Run
from jobmtl.pipeline.steps import finish_run, prepare_run, print_verdicts, write_report
from jobmtl.runs.folder import SPEC, RunFolder, RunSpec
from jobmtl.storage import StoragePath
from jobmtl.training.loop import train_alone
from tests.support import CPU, english, tiny

TRAIN, VALID, TEST = english(60), english(12, seed=1), english(30, seed=2)
REPOSTS = [replace(row, id=f"again-{row.id}", body=f"{row.body} !") for row in TRAIN[:20]]


def run(path, valid, test=()):
    folder, splits = RunFolder(StoragePath.at(path)), Splits(TRAIN, valid, list(test))
    corpus, prepared = prepare_run(folder, splits, tiny())
    folder.save_inputs(splits, prepared.vectors)
    trained = train_alone(prepared, prepared.config, lambda event: None, CPU)
    finished = finish_run(folder, corpus, prepared, [trained], lambda work: work(CPU))
    write_report(folder, finished)
    print_verdicts(finished)
    return finished, Run(folder, None, [], False).result()


def test_repeats_neither_choose_nor_calibrate_the_model(tmp_path):
    (clean, _), (mixed, _) = run(tmp_path / "a", VALID), run(tmp_path / "b", REPOSTS + VALID)
    assert mixed.trained.best.scores == clean.trained.best.scores
    assert mixed.calibrated == clean.calibrated
    assert load(tmp_path / "b").calibration == load(tmp_path / "a").calibration


def test_a_run_warns_as_evaluate_does_and_judges_only_new_rows(tmp_path, capsys):
    _, result = run(tmp_path, REPOSTS[:5] + VALID, REPOSTS + VALID[:3] + TEST)
    out, err = capsys.readouterr()
    for split in ("valid", "test"):
        evaluation = evaluate(tmp_path, tmp_path / f"{split}.jsonl")
        for field in ("warnings", "subsets", "verdicts", "counts"):
            assert getattr(result.evaluations[split], field) == getattr(evaluation, field)
    expected = ["trained on 5 of these 17", "trained on 20 of these 53", "calibrated on 3 of these"]
    for place in (err, (tmp_path / "report.html").read_text("utf-8"), " ".join(result.warnings)):
        assert [words for words in expected if words not in place] == []
    assert len(result.warnings) == 3 and "Not trained on" in out
    assert result.counts["test"]["accuracy"] == 53
    assert {verdict.rows for verdict in result.verdicts.values()} == {len(TEST)}


def test_a_model_validated_on_its_training_rows_is_uncalibrated_and_unmeasured(tmp_path, capsys):
    _, result = run(tmp_path, TRAIN)
    assert "no rows will calibrate the model" in capsys.readouterr().err
    calibration = load(tmp_path).calibration
    assert calibration.category_weights == PRIOR_CATEGORY_WEIGHTS._asdict()
    assert not calibration.candidate_weights
    assert [verdict.outcome for verdict in result.verdicts.values()] == ["too_few_rows"] * 3
    assert not result.earns_promotion


def test_without_test_rows_the_scores_and_the_verdict_carry_a_caution(tmp_path, capsys):
    _, result = run(tmp_path, TEST)
    assert "chosen and calibrated on 30 of these 30 rows" in result.warnings[0]
    assert "Verdict (optimistic" in capsys.readouterr().out


@pytest.mark.parametrize(("saved", "rows"), [({}, 32), ({"selects_on_repeats": False}, 12)])
def test_a_run_of_format_1_goes_on_scoring_its_epochs_on_the_same_rows(tmp_path, saved, rows):
    folder = RunFolder(StoragePath.at(tmp_path))
    folder.save_json(SPEC, RunSpec(command="train", options={}, config=tiny(), data="", **saved))
    assert len(prepare_run(folder, Splits(TRAIN, REPOSTS + VALID, []), tiny())[1].valid) == rows
