import json
import os
from types import SimpleNamespace

import pytest
import torch
from hypothesis import settings

from jobmtl.cli import main
from tests import hub
from tests.support import english, save_run, templated

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)
os.environ["HF_HUB_OFFLINE"] = "1"


@pytest.fixture(scope="session", autouse=True)
def no_users_ray_or_store(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_ADDRESS", "local")
        patch.setenv("JOBMTL_HOME", str(tmp_path_factory.mktemp("store")))
        patch.setenv("JOBMTL_CACHE", str(tmp_path_factory.mktemp("cache")))
        for name in [name for name in os.environ if name.startswith("JOBMTL_LLM_")]:
            patch.delenv(name)
        yield


@pytest.fixture(autouse=True)
def empty_store(tmp_path, monkeypatch):
    monkeypatch.setenv("JOBMTL_HOME", str(tmp_path / "store"))


@pytest.fixture(scope="session")
def japanese_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "japanese"
    save_run(folder, templated()[:500], templated()[500:600], {"train.epochs": 4})
    return folder


@pytest.fixture(scope="session")
def english_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "english"
    # Too few places in the vocabulary for the companies, so that they can only be copied.
    settings = {"train.epochs": 12, "train.patience": 12, "text.vocabulary_size": 12}
    save_run(folder, english(240), english(40, seed=1), settings)
    return folder


def toy_preset(name, tmp_path_factory):
    """A file for `--config`: `pretrained` over a toy model, which is in `model/` beside it."""
    folder = tmp_path_factory.mktemp("toy")
    settings = {"model": hub.shrunk(name, folder / "model"), "learning_rate": 0.003}
    (folder / "config.yaml").write_text(
        json.dumps({"preset": "pretrained", "pretrained": settings})
    )
    return str(folder / "config.yaml")


@pytest.fixture(scope="session")
def bert(tmp_path_factory):
    return toy_preset(hub.ENCODER, tmp_path_factory)


@pytest.fixture(scope="session")
def t5(tmp_path_factory):
    return toy_preset(hub.T5, tmp_path_factory)


@pytest.fixture(scope="session")
def multilingual(tmp_path_factory):
    return toy_preset(hub.MULTILINGUAL, tmp_path_factory)


@pytest.fixture
def jobmtl(capsys):
    """Runs the command in this process. Any exception but the exit fails the test."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=ending.value.code, out=out, err=err)

    return run
