"""Running the application for as long as a command does."""

import logging
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import httpx
import ray
from ray import serve

from jobmtl.artifacts.store import Source
from jobmtl.cluster import cluster_address
from jobmtl.cluster.ray_compat import serve_address
from jobmtl.cluster.resources import how_many_fit
from jobmtl.cluster.session import environment, failure_cause, node_resources, ray_session
from jobmtl.config.access import api_key, check_access
from jobmtl.config.llm import llm_settings, names_an_llm
from jobmtl.config.serving import ServeSettings
from jobmtl.errors import AccessError, EndpointError, SettingsError
from jobmtl.serving.deployment import application
from jobmtl.serving.reloader import ModelReloader

APPLICATION = "jobmtl"
_SECONDS_TO_DRAIN = 60
# A second event loop in the proxy only costs each request two more hand-overs.
PROXY_ENVIRONMENT = {"RAY_SERVE_RUN_ROUTER_IN_SEPARATE_LOOP": "0"}


@dataclass(frozen=True)
class Running:
    url: str
    model: str
    metrics_url: str


@contextmanager
def serving(
    source: Source, settings: ServeSettings, host: str, port: int, metrics_port: int | None = None
) -> Iterator[Running]:
    """Yields once it answers. On the way out, removes this application and no other."""
    # Serve would retry a bad key, port or model for minutes, and then bury the cause.
    if cluster_address() is None:
        check_access(host, has_key=api_key() is not None)
        _check_free(host, port, "--host or --port")
        if metrics_port:
            _check_free("127.0.0.1", metrics_port, "--metrics-port")
    elif metrics_port:
        raise SettingsError("A cluster has its own metrics port. Leave out --metrics-port.")
    if names_an_llm():
        llm_settings()
    model = ModelReloader(source, "cpu").served.manifest.name

    logging.getLogger("ray.serve").addFilter(lambda record: record.levelno >= logging.WARNING)
    with environment(PROXY_ENVIRONMENT), ray_session(metrics_port):
        was_running = serve_address() is not None
        if cluster_address() is None:
            settings, has_llm = _capped_to_this_machine(settings), names_an_llm()
        else:
            _check_cluster(host, port)
            has_llm = _cluster_names_an_llm()
        if not was_running:
            _start_serve(host, port)
        try:
            try:
                serve.run(application(source, settings, has_llm), name=APPLICATION)
            except RuntimeError as error:
                raise EndpointError(f"No replica could start: {failure_cause(error)}") from None
            (node, *_) = ray.nodes()
            metrics = _url(node["NodeManagerAddress"], node["MetricsExportPort"])
            yield Running(_url(host, port), model, f"{metrics}/metrics")
            _drain(_url(host, port))
        finally:
            serve.delete(APPLICATION)
            if not was_running and cluster_address() and not serve.status().applications:
                serve.shutdown()


def _check_free(host: str, port: int, options: str) -> None:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except (OSError, UnicodeError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise EndpointError(
            f"Can't listen on {host} port {port}: {cause}. Give another {options}."
        ) from None


def _start_serve(host: str, port: int) -> None:
    quiet = {"log_level": "WARNING", "enable_access_log": False}
    try:
        serve.start(http_options={"host": host, "port": port}, logging_config=quiet)
    except RuntimeError as error:
        if "Failed to bind" not in str(error):
            raise
        # On a user's cluster, Serve would stay behind and refuse any other port.
        if cluster_address():
            serve.shutdown()
        raise EndpointError(
            f"Can't listen on {host} port {port}: something took it while Ray was starting. "
            "Try again, or give another --port."
        ) from None


def _check_cluster(host: str, port: int) -> None:
    has_key = ray.get(ray.remote(num_cpus=0)(lambda: api_key() is not None).remote())
    check_access(host, has_key)
    if api_key() and not has_key:
        raise AccessError(
            "JOBMTL_API_KEY is set here but not on the cluster, whose endpoint would be open. "
            "Set it before `ray start`, or unset it here."
        )
    if (running := serve_address()) is None:
        _check_free(host, port, "--host or --port")
    elif running != (host, port):
        raise EndpointError(
            f"Serve already runs on this cluster, at {running[0]} port {running[1]}, and "
            "can't move. Give that --host and --port, or end it with `serve shutdown`."
        )
    elif APPLICATION in serve.status().applications:
        raise EndpointError(
            f"This cluster already serves an application named {APPLICATION}. Stop that first."
        )


def _cluster_names_an_llm() -> bool:
    has_llm = ray.get(ray.remote(num_cpus=0)(names_an_llm).remote())
    if names_an_llm() and not has_llm:
        raise SettingsError(
            "JOBMTL_LLM_URL is set here but not on the cluster, whose replicas would read it. "
            "Set it before `ray start`, or unset it here."
        )
    return has_llm


def _capped_to_this_machine(settings: ServeSettings) -> ServeSettings:
    room = how_many_fit(node_resources(), {"CPU": settings.cpus, "GPU": settings.gpus})
    if room < max(settings.min_replicas, 1):
        raise SettingsError(
            f"This machine has room for {room} replicas, not {max(settings.min_replicas, 1)}. "
            "Lower min_replicas, cpus or gpus."
        )
    return settings.model_copy(update={"max_replicas": min(settings.max_replicas, room)})


def _drain(url: str) -> None:
    """Waits for Serve's queue to empty, since shutting down would drop the requests in it."""
    deadline = time.monotonic() + _SECONDS_TO_DRAIN
    with suppress(httpx.HTTPError), httpx.Client(trust_env=False) as client:
        while (left := deadline - time.monotonic()) > 0:
            if client.get(f"{url}/healthz", timeout=left).status_code != 503:
                return
            time.sleep(0.05)


def _url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
