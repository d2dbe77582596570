"""`jobmtl serve`."""

import signal
from contextlib import suppress
from typing import Annotated

from typer import Argument, Option

from jobmtl.cli import options
from jobmtl.cli.console import say


def serve(
    model: Annotated[str | None, Argument(metavar="MODEL", help=options.MODEL_HELP)] = None,
    host: Annotated[str, Option(metavar="H", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=1, max=65535, metavar="P", help="The port.")] = 8000,
) -> None:
    """Serve MODEL, or the store's current model, over HTTP until Ctrl-C."""
    from jobmtl.artifacts.store import Store, find_model

    folder = Store().current() if model is None else find_model(model)

    from jobmtl.serving.server import serving

    with serving(folder, host, port) as url, suppress(KeyboardInterrupt):
        say(f"Serving model {folder.manifest.name} at {url}; the API is at {url}/docs.")
        while True:
            signal.pause()
