"""A cluster whose head trains nothing, with data, runs and the store in a bucket."""

import json
import shlex
import time
from pathlib import Path

import pytest
import torch
import yaml
from ray._raylet import GcsClient
from ray.core.generated.autoscaler_pb2 import GetClusterResourceStateReply

import jobmtl
from jobmtl.artifacts.store import Store
from jobmtl.storage import StoragePath
from tests.cluster.nodes import add_node, bucket, several_nodes
from tests.support import (
    TINY_FLAGS,
    command,
    english,
    json_lines,
    run,
    running,
    save_postings,
    wait_for,
)

pytestmark = [pytest.mark.ray, pytest.mark.cluster]
ROOT = Path(__file__).parents[2]


def test_a_search_and_a_prediction_need_nothing_but_a_bucket(tmp_path, monkeypatch):
    (here := tmp_path / "here").mkdir()
    monkeypatch.chdir(here)
    with bucket(tmp_path / "s3.log") as s3:
        monkeypatch.setenv("JOBMTL_HOME", f"{s3}/store")
        data = save_postings(english(600), f"{s3}/求人 2026.csv")
        with several_nodes(1, 1):
            search = run(command("tune", data, "--trials", 2, "--workers", 2, *TINY_FLAGS))
            assert search.returncode == 0, search.stderr
            (name,) = Store().names()
            scoring = run(
                command("predict", name, data, "--workers", 2, "--out", f"{s3}/out.jsonl")
            )
            assert scoring.returncode == 0, scoring.stderr

            started = time.monotonic()
            for too_much in (["--workers", 3], ["--set", "resources.gpus=1"]):
                refused = run(command("train", data, *too_much))
                assert refused.returncode == 1 and "There is room for" in refused.stderr
            assert time.monotonic() - started < 90

        (folder,) = (runs := Store().path / "runs").names()
        assert {"report.html", "config.yaml"} < set((runs / folder).names())
        assert not (runs / folder / "checkpoints").exists()
        trials = json.loads((runs / folder / "trials.json").read())
        assert [trial["error"] for trial in trials] == [None, None]
        model = jobmtl.load(f"{s3}/store/runs/{folder}")
        expected = model.predict_many(posting.body for posting in english(600))
        rows = json_lines(StoragePath.at(f"{s3}/out.jsonl").read().decode())
        assert [row["id"] for row in rows] == [posting.id for posting in english(600)]
        assert [row["headline"] for row in rows] == [own.headline for own in expected]
    assert not list(here.iterdir())


def test_the_aws_clusters_settings_make_a_search_wait_for_a_gpu(learn, tmp_path, monkeypatch):
    docker = yaml.safe_load((ROOT / "cluster.yaml").read_text())["docker"]
    declared = dict(shlex.split(option)[1].split("=") for option in docker["run_options"])
    for name in declared.keys() - {"JOBMTL_HOME"}:
        monkeypatch.setenv(name, declared[name])

    def gpus_asked_for():
        reply = GetClusterResourceStateReply.FromString(gcs.get_cluster_resource_state())
        groups = reply.cluster_resource_state.pending_gang_resource_requests
        return sum(one.resources_bundle["GPU"] for group in groups for one in group.requests)

    search, log = learn("tune", "--search", ROOT / "tune/search.yaml"), tmp_path / "log"
    # The node with CPUs alone stands for the head, which has room to train and must not.
    with several_nodes(8) as cluster, running(search, log) as process:
        gcs = GcsClient(cluster.address)
        wait_for(lambda: gpus_asked_for() == int(declared["JOBMTL_MAX_WORKERS"]))
        assert "Trial" not in log.read_text() and not [*tmp_path.glob("run/checkpoints/trial-*")]
        add_node(cluster, num_cpus=4, num_gpus=1)
        code = process.wait(300)
    if torch.cuda.is_available():
        assert code == 0
    else:
        # The trials reached the new node, whose GPU is only a number.
        assert code == 1 and "torch can't use it" in log.read_text().splitlines()[-1]
