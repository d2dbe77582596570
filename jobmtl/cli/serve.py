"""`jobmtl serve`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from jobmtl.cli import options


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
    from jobmtl.pipeline.serve import serve

    serve(model, host, port, metrics_port, file)
