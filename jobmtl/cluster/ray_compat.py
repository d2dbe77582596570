"""Every use of a private part of Ray. If an upgrade removes one, its lookup here fails by name."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from importlib import import_module
from typing import Any

import ray

from jobmtl.errors import JobmtlError

HEAD_NODE_RESOURCE = "ray._common.constants:HEAD_NODE_RESOURCE_NAME"
_CLUSTER_MODE = "ray._private.ray_constants:ENABLE_RAY_CLUSTER"
_START_DASHBOARD = "ray._private.node:Node.start_api_server"
_SERVE_CLIENT = "ray.serve.context:_get_global_client"
_DIRECT_INGRESS = "ray.serve._private.constants:RAY_SERVE_ENABLE_DIRECT_INGRESS"
_OPEN_REPLICA_PORT = "ray.serve._private.replica:add_port_to_grpc_server"
_ROUTER = "ray.serve._private.request_router.pow_2_router:PowerOfTwoChoicesRequestRouter"


def private(name: str) -> Any:
    """The object called `module:attribute.attribute`."""
    module, _, attributes = name.partition(":")
    try:
        return reduce(getattr, attributes.split("."), import_module(module))
    except (ImportError, AttributeError):
        raise JobmtlError(
            f"Ray {ray.__version__} has no {name}, which jobmtl needs. "
            "Install the version of Ray that jobmtl requires."
        ) from None


@contextmanager
def node_on_loopback() -> Iterator[None]:
    """For starting a Ray on this machine that contacts no other."""
    # Ray read RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER into this constant when it was imported.
    cluster_mode = _replace(_CLUSTER_MODE, False)
    # With the dashboard and usage statistics off, Ray still starts the dashboard's process, which
    # asks cloud metadata addresses where it runs. No setting stops that.
    start_dashboard = _replace(_START_DASHBOARD, lambda *arguments, **named: None)
    try:
        yield
    finally:
        _replace(_CLUSTER_MODE, cluster_mode)
        _replace(_START_DASHBOARD, start_dashboard)


def start_ray(metrics_port: int | None, **options: Any) -> None:
    """`ray.init` itself refuses the private keyword if it no longer knows it."""
    ray.init(address="local", include_dashboard=False, _metrics_export_port=metrics_port, **options)


def serve_address() -> tuple[str, int] | None:
    """Where Serve really listens. Once it runs, it ignores the host and port of later callers."""
    client = private(_SERVE_CLIENT)(raise_if_no_controller_running=False)
    return None if client is None else (client.http_config.host or "", client.http_config.port)


def replica_host() -> str:
    """The address on which this replica can be reached. Empty means every interface."""
    # With direct ingress, and so behind HAProxy, each replica opens a port on every interface.
    if private(_DIRECT_INGRESS) or (address := serve_address()) is None:
        return ""
    return address[0]


def bind_replica_to_node_address() -> None:
    """After its constructor, a replica opens a gRPC port on every interface, with no setting.

    Its peers only ever use the node's address, which on a private Ray is loopback.
    """
    host, open_port = ray.util.get_node_ip_address(), private(_OPEN_REPLICA_PORT)
    address = f"[{host}]:0" if ":" in host else f"{host}:0"
    _replace(_OPEN_REPLICA_PORT, lambda server, _: open_port(server, address))


def router_class() -> Any:
    """Serve's default router, checked for the members that `serving/load.py` relies on."""
    for member in ("choose_replicas", "on_new_queue_len_info", "replica_queue_len_cache"):
        private(f"{_ROUTER}.{member}")
    return private(_ROUTER)


def _replace(name: str, value: object) -> Any:
    """Returns the value that it had."""
    before = private(name)
    module, _, attributes = name.partition(":")
    *owners, attribute = attributes.split(".")
    setattr(reduce(getattr, owners, import_module(module)), attribute, value)
    return before
