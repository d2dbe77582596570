"""`jobmtl models`."""

from typing import TYPE_CHECKING, Annotated

import typer
from rich import box
from rich.table import Table

from jobmtl.cli import options
from jobmtl.cli.console import results, say
from jobmtl.errors import ModelError

if TYPE_CHECKING:
    from jobmtl.artifacts.folder import ModelFolder
    from jobmtl.artifacts.store import Action, Store

app = typer.Typer(help="Look after the model store, at JOBMTL_HOME.", no_args_is_help=True)


@app.command("list")
def list_models() -> None:
    """List the stored models, oldest first."""
    store = _store()
    names, latest = store.names(), store.latest()
    if not names:
        say(f"The model store at {store.place} is empty. Fill it with `jobmtl tune DATA`.")
        return
    table = Table("", "Model", "Outputs", "Trained on", box=box.SIMPLE_HEAD)
    for name in names:
        mark = "current" if latest is not None and latest.model == name else ""
        try:
            manifest = store.get(name).manifest
        except ModelError:
            table.add_row(mark, name, "damaged")
            continue
        rows = "the sample" if manifest.trained_on_sample else f"{manifest.rows['train']:,} rows"
        table.add_row(mark, name, ", ".join(manifest.tasks), rows)
    results.print(table)


@app.command()
def promote(model: options.Model) -> None:
    """Make MODEL the current model, copying it into the store if need be."""
    from jobmtl.artifacts.store import find_model

    _make_current(find_model(model), "promote")


@app.command()
def rollback() -> None:
    """Go back to the model that was current before this one."""
    _make_current(_store().previous(), "rollback")


@app.command()
def remove(model: Annotated[str, typer.Argument(metavar="MODEL", help="Its name.")]) -> None:
    """Delete a stored model that isn't the current one."""
    _store().remove(model)
    say(f"Removed {model}.")


def _store() -> "Store":
    from jobmtl.artifacts.store import Store

    return Store()


def _make_current(model: "ModelFolder", action: "Action") -> None:
    store = _store()
    name = store.add(model).manifest.name
    store.record(name, action, after=store.latest())
    say(f"Model {name} is now current. An endpoint that is running serves it once restarted.")
