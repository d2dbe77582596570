"""`jobmtl serve`."""

import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from jobmtl.cli import options
from jobmtl.config.serving import IMPORT_PATH, ServeSettings, load_serving
from jobmtl.reports.console import say

_USUAL_SETTINGS = Path("serve/app.py")


def serve(
    model: Annotated[str | None, Argument(metavar="MODEL", help=options.MODEL_HELP)] = None,
    host: Annotated[
        str, Option(metavar="H", help="The address to listen on. Any other needs JOBMTL_API_KEY.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=1, max=65535, metavar="P", help="The port.")] = 8000,
    metrics_port: Annotated[
        int | None, Option(min=1, max=65535, metavar="P", help="For Prometheus; else a free one.")
    ] = None,
    file: Annotated[
        Path | None,
        Option(
            "--settings", metavar="FILE", help="Replicas and queues; serve/app.py if it's here."
        ),
    ] = None,
) -> None:
    """Serve MODEL, or follow the store's current model, over HTTP until Ctrl-C."""
    from jobmtl.artifacts.store import find_source

    if file is None and _USUAL_SETTINGS.is_file():
        file = _USUAL_SETTINGS if IMPORT_PATH.encode() in _USUAL_SETTINGS.read_bytes() else None
    settings = ServeSettings() if file is None else load_serving(file)
    settings = settings.model_copy(update={"model": model or settings.model})
    # Before Ray and torch are imported, which takes seconds.
    find_source(settings.model)

    from jobmtl.serving.server import serving

    with serving(settings, host, port, metrics_port) as running, suppress(KeyboardInterrupt):
        how = f", as {file} says" if file else ""
        say(f"Serving model {running.model} at {running.url}{how}. The editor's page is there.")
        say(f"The API is at {running.url}/docs, and metrics are at {running.metrics_url}.")
        while True:
            signal.pause()
