"""`jobmtl serve` and `jobmtl models`: the endpoint, and the store's current model."""

import signal
from contextlib import suppress
from pathlib import Path

from rich import box
from rich.table import Table

from jobmtl.artifacts.folder import Manifest, ModelFolder
from jobmtl.artifacts.store import Action, Store, find_model, find_source
from jobmtl.config.serving import IMPORT_PATH, ServeSettings, load_serving
from jobmtl.data.labels import changes
from jobmtl.errors import ModelError
from jobmtl.evaluation.verdicts import why_unfit
from jobmtl.reports.console import results, say
from jobmtl.reports.verdicts import short_verdict

_USUAL_SETTINGS = Path("serve/app.py")


def serve(
    model: str | None, host: str, port: int, metrics_port: int | None, file: Path | None
) -> None:
    """Until Ctrl-C. `file` has the settings; by default, those of serve/app.py if it is here."""
    if file is None and _USUAL_SETTINGS.is_file():
        file = _USUAL_SETTINGS if IMPORT_PATH.encode() in _USUAL_SETTINGS.read_bytes() else None
    settings = ServeSettings() if file is None else load_serving(file)
    source = find_source(model or settings.model)
    from jobmtl.serving.server import serving

    with (
        serving(source, settings, host, port, metrics_port) as running,
        suppress(KeyboardInterrupt),
    ):
        how = f", as {file} says" if file else ""
        say(f"Serving model {running.model} at {running.url}{how}. The editor's page is there.")
        say(f"The API is at {running.url}/docs, and metrics are at {running.metrics_url}.")
        while True:
            signal.pause()


def list_models() -> None:
    store = Store()
    names, latest = store.names(), store.latest()
    if not names:
        say(f"The model store at {store.path} is empty. Fill it with `jobmtl tune DATA`.")
        return
    table = Table("", "Model", "Trained on", "Outputs, against baselines", box=box.SIMPLE_HEAD)
    for column in table.columns[:2]:
        column.no_wrap = True
    for name in names:
        mark = "current" if latest is not None and latest.model == name else ""
        try:
            manifest = store.get(name).manifest
        except ModelError:
            table.add_row(mark, name, "damaged")
            continue
        rows = "the sample" if manifest.trained_on_sample else f"{manifest.rows['train']:,} rows"
        outputs = [short_verdict(task, manifest.verdicts.get(task)) for task in manifest.tasks]
        table.add_row(mark, name, rows, "\n".join(outputs))
    results.print(table)


def promote(model: str) -> None:
    _make_current(find_model(model), "promote")


def rollback() -> None:
    _make_current(Store().previous(), "rollback")


def remove(name: str) -> None:
    Store().remove(name)
    say(f"Removed {name}.")


def _make_current(model: ModelFolder, action: Action) -> None:
    store = Store()
    new, latest = store.add(model).manifest, store.latest()
    store.record(new.name, action, after=latest)
    if (current := store.current_name()) != new.name:
        raise ModelError(
            f"{current} was promoted at the same moment, and is current. {new.name} is in the "
            f"store: run `jobmtl models promote {new.name}` if it should win."
        )
    say(f"Model {new.name} is now current. Endpoints that follow the store change over to it.")
    if latest is not None and latest.model != new.name:
        with suppress(ModelError):
            _say_changes(store.get(latest.model).manifest, new)
    if new.verdicts and (reason := why_unfit(new.verdicts, new.config.score)):
        say(f"Warning: {reason[0].upper()}{reason[1:]}.")


def _say_changes(old: Manifest, new: Manifest) -> None:
    if outputs := changes(old.tasks, new.tasks):
        say(f"Outputs: it {outputs}.")
    labels = changes(old.labels, new.labels)
    say(f"Labels: it {labels}." if labels else f"Its labels are those of {old.name}.")
    for label, now in new.config.data.labels.items():
        if label in old.labels and label not in new.labels:
            say(f"  {label} is {f'now {now}' if now else 'retired'}.")
