"""Running the application for as long as a command does."""

import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from ray import serve

from jobmtl.artifacts.folder import ModelFolder
from jobmtl.artifacts.predictors import load_predictor
from jobmtl.cluster.session import ray_session
from jobmtl.errors import EndpointError
from jobmtl.serving.deployment import build

APPLICATION = "jobmtl"


@contextmanager
def serving(model: ModelFolder, host: str, port: int) -> Iterator[str]:
    """Yields the URL once it answers. On the way out, removes this application and no other."""
    # Serve would retry a bad model or port for minutes, and then bury the cause.
    load_predictor(model)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise EndpointError(
            f"Can't listen on {host} port {port}: {cause}. Give another --host or --port."
        ) from None

    logging.getLogger("ray.serve").addFilter(lambda record: record.levelno >= logging.WARNING)
    with ray_session():
        quiet = {"log_level": "WARNING"}
        serve.start(http_options={"host": host, "port": port}, logging_config=quiet)
        try:
            serve.run(build({"model": str(model.place)}), name=APPLICATION)
            yield (
                f"http://[{host}]:{port}" if family == socket.AF_INET6 else f"http://{host}:{port}"
            )
        finally:
            serve.delete(APPLICATION)
