"""The commands that put a model behind an endpoint: `serve` and `models`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from jobmtl.cli import options

models = Typer(help="Look after the model store, at JOBMTL_HOME.", no_args_is_help=True)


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
    from jobmtl.pipeline import deploy

    deploy.serve(model, host, port, metrics_port, file)


@models.command("list")
def list_models() -> None:
    """List the stored models, oldest first."""
    from jobmtl.pipeline import deploy

    deploy.list_models()


@models.command()
def promote(model: options.Model) -> None:
    """Make MODEL the current model, copying it into the store if need be."""
    from jobmtl.pipeline import deploy

    deploy.promote(model)


@models.command()
def rollback() -> None:
    """Go back to the model that was current before this one."""
    from jobmtl.pipeline import deploy

    deploy.rollback()


@models.command()
def remove(model: Annotated[str, Argument(metavar="MODEL", help="Its name.")]) -> None:
    """Delete a stored model that isn't the current one."""
    from jobmtl.pipeline import deploy

    deploy.remove(model)
