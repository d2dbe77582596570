"""A port that is free when chosen may be taken before Serve binds it."""

import socket
from contextlib import ExitStack

import pytest
from ray import serve

from jobmtl.cluster.ray_compat import serve_address
from jobmtl.cluster.session import ray_session
from jobmtl.demo import free_port
from tests.cluster.nodes import several_nodes


def test_free_ports_differ_and_are_neither_ephemeral_nor_in_use():
    with socket.create_server(("127.0.0.1", taken := free_port())):
        ports = [free_port() for _ in range(10_000)]
    assert taken not in ports and len(set(ports[:100])) == 100
    assert min(ports) > 19_999 and max(ports) < 32_768


@pytest.mark.ray
@pytest.mark.cluster
def test_a_port_taken_after_the_check_is_a_short_error_and_leaves_no_serve_behind(
    jobmtl, japanese_run, monkeypatch
):
    port, start = free_port(), serve.start

    def take_and_start(**options):
        stack.enter_context(socket.create_server(("127.0.0.1", port)))
        start(**options)

    monkeypatch.setattr(serve, "start", take_and_start)
    with several_nodes(head_cpus=1), ExitStack() as stack:
        result = jobmtl("serve", japanese_run, "--port", port)
        assert result.code == 1 and f"port {port}: something took it" in result.err
        assert "Traceback" not in result.err
        with ray_session():
            assert serve_address() is None
