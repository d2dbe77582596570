"""The `jobmtl` command. Each command parses its arguments and calls one function of `pipeline`."""

import shlex
import signal
import sys
from collections.abc import Sequence
from importlib.metadata import version
from io import TextIOWrapper
from typing import Annotated, cast

import typer

from jobmtl.cli import deployment, labelling, prediction, rating, training
from jobmtl.cli.process import redeliver_dropped_interrupts, restart_in_utf8
from jobmtl.errors import JobmtlError
from jobmtl.reports.console import HOW_TO_RESUME, say

app = typer.Typer(
    help="A category, a job title and a headline for a job posting, from one multitask model.",
    no_args_is_help=True,
    add_completion=False,
    # Typer's tracebacks can show variables, and those hold postings.
    pretty_exceptions_enable=False,
)
_TRAINING = (training.check, labelling.label, training.train, training.tune, training.ablate)
_PREDICTION = (prediction.evaluate, prediction.predict, prediction.review)
for command in (*_TRAINING, *_PREDICTION, deployment.serve):
    app.command()(command)
app.add_typer(rating.commands, name="rating")
app.add_typer(deployment.models, name="models")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"jobmtl {version('jobmtl')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main(arguments: Sequence[str] | None = None, typed: Sequence[str] | None = None) -> None:
    """`typed` is the command that a user would repeat, if it isn't `jobmtl` and the arguments."""
    if arguments is None or typed:
        restart_in_utf8()
    arguments = sys.argv[1:] if arguments is None else arguments
    # JSON is UTF-8, whatever the locale.
    cast(TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8", errors="backslashreplace")
    redeliver_dropped_interrupts()
    # A job that is stopped, or a spot node that is taken back, should end as on Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    again = [word for word in typed or ["jobmtl", *arguments] if word != "--resume"]
    HOW_TO_RESUME.set(shlex.join([*again, "--resume"]))
    try:
        app(arguments, prog_name="jobmtl")
    except JobmtlError as error:
        say(f"Error: {error}")
        sys.exit(1)
    except OSError as error:
        say(f"Error: {error}. Check the path, its permissions and the free space.")
        sys.exit(1)
