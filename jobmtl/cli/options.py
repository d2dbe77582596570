"""Arguments and options that several commands share."""

from typing import Annotated, Any

from typer import Argument, Option

from jobmtl.config.loading import parse_assignments
from jobmtl.config.tree import Columns
from jobmtl.errors import SettingsError

DATA_HELP = "Postings, as CSV, Excel, JSON or Parquet: a path or a URI."
MODEL_HELP = "A run folder, a model folder, or a name from `jobmtl models list`."

Data = Annotated[str, Argument(metavar="DATA", help=DATA_HELP)]
Model = Annotated[str, Argument(metavar="MODEL", help=MODEL_HELP)]
Valid = Annotated[
    str | None,
    Option(metavar="FILE", help="Validation rows. Without this, some of DATA is held out."),
]
Test = Annotated[str | None, Option(metavar="FILE", help="Rows for the final scores alone.")]
Out = Annotated[
    str | None, Option(metavar="DIR", help="A new folder for the run; by default, under runs/.")
]
Workers = Annotated[
    int | None,
    Option(min=1, metavar="N", help="DDP workers for each model; JOBMTL_WORKERS or 1."),
]
Resume = Annotated[
    bool, Option("--resume", help="Go on with the run that this command left unfinished.")
]
Preset = Annotated[
    str | None,
    Option(
        "--config",
        metavar="PRESET_OR_YAML",
        help="default, paper, pretrained, subword-phrase, or a YAML file.",
    ),
]
Assignments = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a setting, like train.epochs=5. Repeatable."),
]
ColumnNames = Annotated[
    list[str] | None,
    Option(
        "--column",
        metavar="ROLE=NAME",
        help="The column for a role, like body=仕事内容. Naming body again joins; ROLE= is none.",
    ),
]
Against = Annotated[
    list[str] | None,
    Option(metavar="NAME=FILE", help="Another system's predictions, to compare. Repeatable."),
]
MaxChars = Annotated[int | None, Option(metavar="N", help="The longest that a headline may be.")]
Board = Annotated[
    str | None, Option(metavar="NAME", help="Apply a board's limits and rules, like wantedly.")
]


def settings(assignments: list[str] | None) -> dict[str, Any]:
    return parse_assignments(assignments or [])


def rivals(options: list[str] | None) -> dict[str, str]:
    files: dict[str, str] = {}
    for option in options or []:
        name, _, file = option.partition("=")
        if not file:
            raise SettingsError(
                f"Can't read --against {option}. Write it like --against old=old.csv."
            )
        if name in files:
            raise SettingsError(f"--against names {name} twice. Give each file its own name.")
        files[name] = file
    return files


def columns(options: list[str] | None) -> Columns:
    from jobmtl.data.columns import parse_columns

    return parse_columns(options or [])
