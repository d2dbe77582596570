"""`jobmtl models`."""

from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer
from rich import box
from rich.table import Table

from jobmtl.cli import options
from jobmtl.data.labels import changes
from jobmtl.errors import ModelError
from jobmtl.reports.console import results, say

if TYPE_CHECKING:
    from jobmtl.artifacts.folder import Manifest, ModelFolder
    from jobmtl.artifacts.store import Action, Store

app = typer.Typer(help="Look after the model store, at JOBMTL_HOME.", no_args_is_help=True)


@app.command("list")
def list_models() -> None:
    """List the stored models, oldest first."""
    store = _store()
    names, latest = store.names(), store.latest()
    if not names:
        say(f"The model store at {store.path} is empty. Fill it with `jobmtl tune DATA`.")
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
    new, latest = store.add(model).manifest, store.latest()
    store.record(new.name, action, after=latest)
    if (current := store.current().manifest.name) != new.name:
        raise ModelError(
            f"{current} was promoted at the same moment, and is current. {new.name} is in the "
            f"store: run `jobmtl models promote {new.name}` if it should win."
        )
    say(f"Model {new.name} is now current. Endpoints that follow the store change over to it.")
    if latest is not None and latest.model != new.name:
        with suppress(ModelError):
            _say_changes(store.get(latest.model).manifest, new)


def _say_changes(old: "Manifest", new: "Manifest") -> None:
    if outputs := changes(old.tasks, new.tasks):
        say(f"Outputs: it {outputs}.")
    labels = changes(old.labels, new.labels)
    say(f"Labels: it {labels}." if labels else f"Its labels are those of {old.name}.")
    for label, now in new.config.data.labels.items():
        if label in old.labels and label not in new.labels:
            say(f"  {label} is {f'now {now}' if now else 'retired'}.")
