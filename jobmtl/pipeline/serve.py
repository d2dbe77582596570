"""`jobmtl serve`."""

import signal
from contextlib import suppress
from pathlib import Path

from jobmtl.artifacts.store import find_source
from jobmtl.config.serving import IMPORT_PATH, ServeSettings, load_serving
from jobmtl.reports.console import say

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
