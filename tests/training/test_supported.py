from dataclasses import replace

import pytest

from jobmtl.data.splits import Splits
from jobmtl.pipeline.steps import prepare_run
from jobmtl.runs.folder import RunFolder
from jobmtl.schema import Posting
from jobmtl.storage import StoragePath
from tests.support import english, prepare, templated, tiny


def invented(count, unsupported):
    """The first `unsupported` rows get two words of headline that no body has."""
    return [
        replace(p, headline=f"Qx{n}a Zy{n}b {p.phrase}") if n < unsupported else p
        for n, p in enumerate(english(count))
    ]


def skipped(rows, preset="default"):
    targets = prepare(rows, rows[:2], tiny(preset=preset)).examples.targets
    return [row for row, ids in enumerate(targets["headline"].rows()) if not ids]


def test_such_a_row_teaches_all_but_its_headline_and_train_says_so(tmp_path, capsys):
    rows, folder = invented(80, 9), RunFolder(StoragePath.at(tmp_path))
    for _ in ("new", "resumed"):
        _, prepared = prepare_run(folder, Splits(rows, rows[:3], []), tiny())
        assert "Left out 9 of the 80 training headlines" in capsys.readouterr().err
    targets = {task: list(map(bool, ids.rows())) for task, ids in prepared.examples.targets.items()}
    assert targets["headline"] == [False] * 9 + [True] * 71
    assert all(targets["phrase"]) and all(targets["category"]) and prepared.valid == rows[:3]


@pytest.mark.parametrize(
    ("count", "unsupported", "preset"),
    [(160, 90, "default"), (55, 9, "default"), (80, 9, "paper")],
    ids=["the board's way", "few rows", "paper"],
)
def test_every_headline_is_kept(count, unsupported, preset):
    assert skipped(invented(count, unsupported), preset) == []


@pytest.mark.parametrize(
    ("headline", "is_skipped"),
    [
        ("資金調達を終えた宇宙企業のエンジニア", True),
        ("宇宙アプリ開発エンジニア", False),
        ("積極採用！挑戦できるエンジニア募集", False),
        ("磨きたい、携わりたい", False),
        ("ロボット×センサー", False),
        ("制御設計のエンジニア", False),
    ],
    ids=["invented", "one word", "stock wording", "inflected", "parts of a compound", "job title"],
)
def test_what_counts_as_unsupported(headline, is_skipped):
    body = "ロボットセンサーアプリの開発に携わる、腕を磨くエンジニアです。"
    assert (
        0 in skipped([Posting("x", body, headline, "制御設計"), *templated()[:80]])
    ) == is_skipped
