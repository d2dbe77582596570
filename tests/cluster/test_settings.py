"""What jobmtl hands to Ray. No Ray starts here."""

import ast
import os
from pathlib import Path

import pytest
import ray
import yaml
from ray._private import ray_constants, services
from ray._private.node import Node
from ray.autoscaler._private.util import prepare_config, validate_config
from ray.serve.schema import ServeDeploySchema

from jobmtl.cluster.resources import plan
from jobmtl.cluster.session import LOOPBACK_ENVIRONMENT, ray_session
from jobmtl.config.serving import ServeSettings, load_serving
from jobmtl.config.tree import ResourcesConfig
from jobmtl.errors import ModelError, SettingsError
from jobmtl.serving import build

ROOT = Path(__file__).parents[2]


@pytest.fixture
def handed(monkeypatch):
    """What `ray.init` would find, for a user whose environment asks for none of it."""
    seen, real_dashboard = {}, Node.start_api_server

    def init(**arguments):
        seen.update(arguments, environment=dict(os.environ))
        seen["dashboard_process"] = Node.start_api_server is real_dashboard
        seen["node_address"] = services.get_node_ip_address()

    for name in [*LOOPBACK_ENVIRONMENT, "RAY_ADDRESS"]:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(ray_constants, "ENABLE_RAY_CLUSTER", True)
    monkeypatch.setattr(services, "node_ip_address_from_perspective", lambda address: "outside")
    monkeypatch.setattr(ray, "init", init)
    return seen


def test_a_private_ray_is_kept_to_loopback_and_the_users_home_stays(handed, monkeypatch):
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "1")
    before = dict(os.environ)
    with ray_session():
        environment = handed["environment"]
    assert (handed["address"], handed["node_address"]) == ("local", "127.0.0.1")
    assert not handed["include_dashboard"] and not handed["dashboard_process"]
    assert environment["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] == "0"
    assert environment["RAY_USAGE_STATS_ENABLED"] == "0"
    assert environment["GLOO_SOCKET_IFNAME"] in ("lo", "lo0")
    assert environment["HOME"] == before["HOME"] and dict(os.environ) == before


def test_a_users_cluster_keeps_its_own_network(handed, monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "auto")
    with ray_session():
        assert handed["address"] == "auto"
    assert not LOOPBACK_ENVIRONMENT.keys() & handed["environment"].keys()


@pytest.mark.parametrize(
    ("nodes", "workers", "runs", "expected"),
    [
        ([{"CPU": 2}], 1, 1, (2, 0, 1)),
        ([{"CPU": 2}], 2, 8, (1, 0, 1)),
        ([{"CPU": 16}], 1, 4, (4, 0, 4)),
        ([{"CPU": 3}, {"CPU": 3}], 3, 1, (1, 0, 1)),
        ([{"CPU": 8}, {"CPU": 8, "GPU": 4}], 2, 8, (2, 1, 2)),
    ],
)
def test_workers_share_what_the_cluster_has(nodes, workers, runs, expected):
    found = plan(ResourcesConfig(), nodes, workers, runs)
    assert (found.cpus, found.gpus, found.runs_at_once) == expected


@pytest.mark.parametrize("is_private", [True, False])
@pytest.mark.parametrize(
    ("settings", "workers"), [({}, 3), ({"gpus": 1}, 1), ({"cpus": 2}, 2), ({"memory_gb": 9}, 1)]
)
def test_what_a_fixed_cluster_lacks_is_refused(settings, workers, is_private):
    nodes = [{"CPU": 2, "memory": 8 * 2**30}]
    with pytest.raises(SettingsError, match="Lower --workers"):
        plan(ResourcesConfig(**settings), nodes, workers, is_private=is_private)


def test_a_cluster_that_grows_is_asked_for_what_it_declares(monkeypatch):
    monkeypatch.setenv("JOBMTL_GPUS", "1")
    monkeypatch.setenv("JOBMTL_MAX_WORKERS", "4")
    found = plan(ResourcesConfig(), [{"CPU": 8}], workers=2, runs=9, is_private=False)
    assert (found.gpus, found.runs_at_once) == (1, 2)
    with pytest.raises(SettingsError, match="grows to 4 workers, not 5"):
        plan(ResourcesConfig(), [{"CPU": 8}], workers=5, is_private=False)
    monkeypatch.setenv("JOBMTL_GPUS", "yes")
    with pytest.raises(SettingsError, match="0 or 1"):
        plan(ResourcesConfig(), [{"CPU": 8}], workers=1)


@pytest.mark.parametrize(("estimate_gb", "expected"), [(1, (8, 1)), (3, (2, 4)), (99, (1, 8))])
def test_memory_limits_the_trials_at_once_and_an_estimate_refuses_none(estimate_gb, expected):
    found = plan(ResourcesConfig(), [{"CPU": 8, "memory": 8 * 2**30}], 1, 20, estimate_gb * 2**30)
    assert (found.runs_at_once, found.cpus) == expected and found.memory <= 8 * 2**30


def test_the_serve_file_is_python_and_yaml_and_listens_on_loopback():
    text = (ROOT / "serve/app.py").read_text()
    ast.parse(text)
    config = ServeDeploySchema.model_validate(yaml.safe_load(text))
    assert config.http_options.host == "127.0.0.1"
    assert load_serving(ROOT / "serve/app.py") == ServeSettings()
    with pytest.raises(ModelError, match="Fill it with `jobmtl tune DATA`"):
        build(config.applications[0].args)


def test_the_cluster_file_is_valid_pinned_and_closed():
    config = prepare_config(yaml.safe_load((ROOT / "cluster.yaml").read_text()))
    validate_config(config)
    assert ray.__version__ in config["docker"]["image"]
    workers = config["available_node_types"]["gpu"]
    assert f"--env JOBMTL_MAX_WORKERS={workers['max_workers']}" in config["docker"]["run_options"]
    assert workers["min_workers"] == 0
    commands = str({key: value for key, value in config.items() if key.endswith("commands")})
    assert "--dashboard-host=127.0.0.1" in commands
    assert "0.0.0.0" not in commands and "ray-wheels" not in commands
