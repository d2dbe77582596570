"""With `routing`, all that reaches into Serve's private parts."""

import ray
from ray._common.tls_utils import add_port_to_grpc_server
from ray.serve._private import constants, replica
from ray.serve.config import HTTPOptions
from ray.serve.context import _get_global_client


def running_http_options() -> HTTPOptions | None:
    """Where Serve really listens: once it runs, it ignores the host and port of later callers."""
    client = _get_global_client(raise_if_no_controller_running=False)
    return None if client is None else client.http_config


def listening_host() -> str:
    # In that mode, and so behind HAProxy, each replica has a port of its own on every interface.
    if constants.RAY_SERVE_ENABLE_DIRECT_INGRESS or (options := running_http_options()) is None:
        return ""
    return options.host or ""


def keep_replica_port_on_node_address() -> None:
    """After its constructor, a replica opens a gRPC port on every interface, with no setting.

    Its peers only ever use the node's address, which on a private Ray is loopback.
    """
    host = ray.util.get_node_ip_address()
    address = f"[{host}]:0" if ":" in host else f"{host}:0"
    vars(replica)["add_port_to_grpc_server"] = lambda server, _: add_port_to_grpc_server(
        server, address
    )
