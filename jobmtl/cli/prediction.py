"""The commands that run a model on a file: `evaluate`, `predict` and `review`."""

from typing import Annotated

from typer import Argument, Option

from jobmtl.cli import options
from jobmtl.reports.console import show, show_table
from jobmtl.schema import Options, ReviewOptions

File = Annotated[str | None, Argument(metavar="FILE", help=options.DATA_HELP)]
Text = Annotated[str | None, Option(help="One posting's body, in place of FILE.")]
OutFile = Annotated[
    str | None, Option(metavar="FILE", help="A .jsonl, .csv, .xlsx or .parquet file.")
]
Company = Annotated[
    str | None, Option(metavar="NAME", help="The company, which a headline may then name.")
]


def evaluate(
    model: options.Model,
    data: options.Data,
    as_json: Annotated[bool, Option("--json", help="Print JSON, not a table.")] = False,
    report: Annotated[
        str | None,
        Option(metavar="FILE.html", help="Also write a page with every figure and the worst rows."),
    ] = None,
    against: options.Against = None,
    max_chars: options.MaxChars = None,
    board: options.Board = None,
    columns: options.ColumnNames = None,
) -> None:
    """Score a model on postings whose answers are known, beside the baselines."""
    from jobmtl.pipeline.evaluate import evaluate

    evaluation = evaluate(
        model,
        data,
        against=options.rivals(against),
        max_chars=max_chars,
        board=board,
        columns=options.columns(columns),
        report=report,
    )
    from jobmtl.reports.scores import evaluation_table
    from jobmtl.reports.verdicts import verdict_lines

    if as_json:
        print(evaluation.model_dump_json(indent=2))
    else:
        show_table(evaluation_table(evaluation))
        show(verdict_lines(evaluation))


def predict(
    model: options.Model,
    file: File = None,
    text: Text = None,
    out: OutFile = None,
    workers: Annotated[
        int, Option(min=1, metavar="N", help="Processes that share a large FILE, on Ray.")
    ] = 1,
    candidates: Annotated[
        int | None, Option(metavar="N", help="How many different headlines to give.")
    ] = None,
    max_chars: options.MaxChars = None,
    board: options.Board = None,
    company: Company = None,
    avoid: Annotated[
        list[str] | None, Option(metavar="HEADLINE", help="One that is already used. Repeatable.")
    ] = None,
    category: Annotated[
        str | None, Option(metavar="LABEL", help="Fix the category; the other outputs follow it.")
    ] = None,
    phrase: Annotated[
        str | None, Option(metavar="TITLE", help="Fix the job title; the other outputs follow it.")
    ] = None,
    llm: Annotated[
        bool, Option("--llm", help="Send each posting to the model at JOBMTL_LLM_URL, for drafts.")
    ] = False,
    columns: options.ColumnNames = None,
) -> None:
    """Predict for each posting: one row out for each row in, in order."""
    from jobmtl.pipeline.predict import predict

    asked = Options(
        candidates=candidates,
        max_chars=max_chars,
        board=board,
        company=company,
        avoid=avoid,
        category=category,
        phrase=phrase,
        llm=llm,
    )
    predict(model, file, text, out, workers, options.columns(columns), asked)


def review(
    model: options.Model,
    file: File = None,
    text: Text = None,
    headline: Annotated[str | None, Option(help="The headline to review, with --text.")] = None,
    out: OutFile = None,
    max_chars: options.MaxChars = None,
    board: options.Board = None,
    company: Company = None,
    columns: options.ColumnNames = None,
) -> None:
    """Check anyone's headlines against their postings, and say what is wrong."""
    from jobmtl.pipeline.review import review

    asked = ReviewOptions(max_chars=max_chars, board=board, company=company)
    review(model, file, text, headline, out, options.columns(columns), asked)
