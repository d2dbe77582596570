import re
from pathlib import Path

import pytest
import yaml

from docs import settings
from jobmtl.config import Config, load_config
from jobmtl.config.search import DEFAULT_SPACE, Range, load_search, usable_space
from jobmtl.errors import SettingsError
from jobmtl.sample import SAMPLE_PATH
from jobmtl.schema import TASKS

ROOT = Path(__file__).parents[1]


def test_paper_preset_has_the_papers_values():
    paper = load_config("paper")
    text, model, train = paper.text, paper.model, paper.train
    assert (text.vocabulary_size, text.body_words) == (12_000, 300)
    assert (text.headline_words, text.phrase_words, paper.vectors.size) == (32, 8, 300)
    assert (model.hidden_size, model.encoder_layers, model.decoder_layers) == (256, 2, 2)
    assert (model.attention, model.dropout, model.coverage_weight) == ("additive", 0.5, 0.1)
    assert (train.learning_rate, train.batch_size, train.l2) == (0.001, 16, 0.0001)
    schedules = [getattr(paper.schedule, task) for task in TASKS]
    assert [(s.p_th, s.lambda_const) for s in schedules] == [(0, 5), (1, 1), (2, 1)]


def test_a_file_changes_its_preset_and_set_changes_the_file(tmp_path):
    path = tmp_path / "mine.yaml"
    path.write_text("preset: paper\ntrain: {epochs: 3, seed: 7}\nschedule.category.p_th: 4")
    config = load_config(str(path), ["train.epochs=5", "train.learning_rate=1e-4"])
    assert (config.train.epochs, config.train.seed, config.train.learning_rate) == (5, 7, 1e-4)
    assert (config.schedule.category.p_th, config.schedule.category.lambda_const) == (4, 5)


def test_saved_settings_load_as_they_were(tmp_path):
    config = load_config("paper", ["data.columns.body=[a, b]"])
    path = tmp_path / "config.yaml"
    path.write_text(yaml.safe_dump(config.model_dump()))
    assert load_config(str(path)) == config


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("train.epoch=3", "no setting train.epoch. Did you mean train.epochs?"),
        ("dropout=0.1", "Did you mean model.dropout?"),
        ("modle.depth=3", "Did you mean model?"),
        ("train.epochs=0", "train.epochs can't be 0"),
        ("train.epochs.x=1", "no setting train.epochs.x"),
        ("train.learning_rate=.nan", "can't be nan"),
        ("model.attention=fancy", "'additive' or 'dot'"),
        ("train.epochs", "like --set train.epochs=5"),
    ],
)
def test_a_wrong_setting_gets_its_remedy(assignment, message):
    with pytest.raises(SettingsError, match=message):
        load_config("default", [assignment])


def test_an_unknown_preset_gets_the_nearest():
    with pytest.raises(SettingsError, match="Did you mean paper"):
        load_config("papers")


def test_the_shipped_search_names_the_sample_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    search = load_search(ROOT / "tune/search.yaml")
    assert SAMPLE_PATH.samefile(search.data)
    assert search.space == DEFAULT_SPACE


def test_a_search_leaves_out_fixed_settings_and_absent_tasks():
    space = usable_space(
        DEFAULT_SPACE, Config(), ["category", "headline"], fixed=["model.hidden_size"]
    )
    assert "schedule.headline.p_th" in space
    assert not [key for key in space if "phrase" in key or "hidden" in key]


def test_a_search_varies_the_subtask_and_fine_tuning_only_where_they_are_used():
    def searched(preset, space=DEFAULT_SPACE):
        return set(usable_space(space, load_config(preset), ["category"], fixed=[]))

    subtask = {"tags.variant", "tags.phrases", "schedule.tags.lambda_const"}
    always = {"model.dropout", "train.learning_rate"}
    weighed = {"schedule.category.lambda_const", "pretrained.learning_rate"}
    assert searched("subword-phrase") == always | subtask | weighed
    assert searched("default") == always | {"model.hidden_size", "model.encoder_layers"}
    assert subtask < searched("default", DEFAULT_SPACE | {"tags.variant": [None, "class_free"]})


@pytest.mark.parametrize(
    "space",
    [
        {"vectors.size": [8, 16]},
        {"model.dropout": Range(low=0, high=2)},
        {"model.depth": [1]},
        {"pretrained.model": ["a", "b"]},
        {"model.dropout": []},
    ],
)
def test_a_wrong_space_is_refused_before_any_trial(space):
    with pytest.raises(SettingsError):
        usable_space(space, Config(), TASKS, fixed=[])


def test_the_settings_page_is_what_the_config_classes_say():
    assert settings.PAGE.read_text(encoding="utf-8") == settings.page(), "run `make docs`"


def test_every_link_in_the_manual_leads_somewhere():
    def anchors(page):
        titles = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}

    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
        for path, anchor in links:
            target = page.parent / path if path else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (
                page,
                path,
                anchor,
            )
