"""`jobmtl models`."""

from typing import Annotated

import typer

from jobmtl.cli import options

app = typer.Typer(help="Look after the model store, at JOBMTL_HOME.", no_args_is_help=True)


@app.command("list")
def list_models() -> None:
    """List the stored models, oldest first."""
    from jobmtl.pipeline import models

    models.list_models()


@app.command()
def promote(model: options.Model) -> None:
    """Make MODEL the current model, copying it into the store if need be."""
    from jobmtl.pipeline import models

    models.promote(model)


@app.command()
def rollback() -> None:
    """Go back to the model that was current before this one."""
    from jobmtl.pipeline import models

    models.rollback()


@app.command()
def remove(model: Annotated[str, typer.Argument(metavar="MODEL", help="Its name.")]) -> None:
    """Delete a stored model that isn't the current one."""
    from jobmtl.pipeline import models

    models.remove(model)
