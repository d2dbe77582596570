"""The private parts of Ray that jobmtl relies on. No Ray starts here."""

import inspect

import pytest
import ray

from jobmtl.cluster import ray_compat
from jobmtl.cluster.ray_compat import node_on_loopback, private, router_class
from jobmtl.errors import JobmtlError

NAMES = [v for v in vars(ray_compat).values() if isinstance(v, str) and v.startswith("ray.")]


@pytest.mark.parametrize("name", NAMES)
def test_the_installed_ray_has_every_private_name(name):
    assert private(name) is not None


def test_rays_functions_take_the_private_keywords():
    client = inspect.signature(private(ray_compat._SERVE_CLIENT))
    assert "raise_if_no_controller_running" in client.parameters
    # `ray.init` takes it from `**kwargs`, so its signature doesn't show it.
    assert '"_metrics_export_port"' in inspect.getsource(ray.init)


@pytest.mark.parametrize(
    "name", ["ray._private.gone:Node", "ray._private.node:Gone", "ray._private.node:Node.gone"]
)
def test_a_missing_name_is_reported_with_rays_version(name):
    with pytest.raises(JobmtlError) as raised:
        private(name)
    assert f"Ray {ray.__version__} has no {name}" in str(raised.value)
    assert "Install the version of Ray" in str(raised.value)


def test_a_router_that_lost_a_member_is_refused(monkeypatch):
    for base in router_class().__mro__:
        if "choose_replicas" in vars(base):
            monkeypatch.delattr(base, "choose_replicas")
    with pytest.raises(JobmtlError, match=r"has no \S+\.choose_replicas"):
        router_class()


def test_a_missing_switch_is_not_set_as_if_it_worked(monkeypatch):
    monkeypatch.delattr(ray_compat._CLUSTER_MODE.replace(":", "."))
    with pytest.raises(JobmtlError, match="ENABLE_RAY_CLUSTER"), node_on_loopback():
        pass


def test_ray_is_left_as_it_was_even_if_starting_fails(monkeypatch):
    monkeypatch.setattr(ray_compat._CLUSTER_MODE.replace(":", "."), True)
    start_dashboard = private(ray_compat._START_DASHBOARD)
    with pytest.raises(ConnectionError), node_on_loopback():
        assert private(ray_compat._CLUSTER_MODE) is False
        raise ConnectionError
    assert private(ray_compat._CLUSTER_MODE) is True
    assert private(ray_compat._START_DASHBOARD) is start_dashboard
