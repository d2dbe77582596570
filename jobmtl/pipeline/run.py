"""How `train`, `tune` and `ablate` begin: a new run is read from its files, or one is resumed."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from uuid import uuid4

from jobmtl.artifacts.folder import FORMAT_VERSION, ModelFolder
from jobmtl.artifacts.store import Store
from jobmtl.cluster import cluster_address
from jobmtl.config import Config, with_settings
from jobmtl.config.loading import GivenSettings
from jobmtl.data.formats import opened
from jobmtl.data.splits import Splits
from jobmtl.errors import JobmtlError, SettingsError
from jobmtl.evaluation.verdicts import Verdict, why_unearned
from jobmtl.pipeline.inputs import ColumnNames, named_columns, read_folds, read_splits
from jobmtl.reports.console import HOW_TO_RESUME, say
from jobmtl.runs.folder import EVALUATIONS, Command, RunFolder, RunSpec, rows_digest
from jobmtl.runs.resume import claimed, read_spec, recover_format_1_splits, unfinished_runs
from jobmtl.schema import Task
from jobmtl.storage import Location, StoragePath

if TYPE_CHECKING:
    from jobmtl.evaluation.evaluate import Evaluation


@dataclass(frozen=True)
class RunRequest:
    command: Command
    data: Location
    valid: Location | None
    test: Location | None
    settings: GivenSettings
    options: Mapping[str, Any]
    """The command's options that the user gave. A resumed run must agree with them."""
    default_options: Mapping[str, Any]

    def conflict(self, spec: RunSpec) -> str | None:
        if spec.command != self.command:
            return f"by jobmtl {spec.command}"
        preset = {"preset": self.settings.preset} if self.settings.preset else {}
        return spec.conflict(self.settings, {**self.options, **preset})

    def read(self, config: Config, options: Mapping[str, Any]) -> tuple[list[Splits], Config]:
        if self.command == "ablate":
            return read_folds(self.data, options["folds"], config)
        splits, config = read_splits(self.data, self.valid, self.test, config)
        return [splits], config

    def files_digest(self) -> str:
        digest = hashlib.sha256()
        for location in (self.data, self.valid, self.test):
            if location is not None:
                with opened(StoragePath.at(location)) as stream:
                    digest.update(hashlib.file_digest(stream, "sha256").digest())  # type: ignore[call-overload]
            digest.update(b"\n")
        return digest.hexdigest()


@dataclass(frozen=True)
class RunResult:
    path: str
    """The run folder, which `jobmtl.load` and `jobmtl.evaluate` take."""
    model: str
    """The model's name."""
    scores: dict[str, dict[str, float]]
    """On the `valid` rows, and on the `test` rows if there are any."""
    counts: dict[str, dict[str, int]]
    """The rows that each of those scores covers."""
    warnings: list[str]
    verdicts: dict[Task, Verdict]
    earns_promotion: bool
    evaluations: "dict[str, Evaluation]" = field(repr=False)
    """For each of those splits, what `jobmtl.evaluate` gives. Empty for a run of format 1."""


@dataclass(frozen=True)
class Run:
    folder: RunFolder
    spec: RunSpec
    folds: list[Splits]
    """Just one, except in an ablation."""
    is_resumed: bool

    def with_option(self, name: str, value: Any, is_given: bool) -> Self:
        """For an option that depends on the data. A resumed run keeps its own value."""
        if not self.is_resumed:
            options = self.spec.options | {name: value}
            return replace(self, spec=self.spec.model_copy(update={"options": options}))
        if is_given and (conflict := self.spec.conflict(GivenSettings(None, {}), {name: value})):
            raise _started_otherwise(self.folder, conflict)
        return self

    @contextmanager
    def in_progress(self) -> Iterator[None]:
        """Holds the folder while the block runs. If that is cut short, says how to resume."""
        with claimed(self.folder, self.spec, self.is_resumed):
            try:
                self.folder.save_rows(self.folds)
                yield
            except (KeyboardInterrupt, JobmtlError, OSError) as error:
                if isinstance(error, KeyboardInterrupt) or self.folder.has_progress():
                    path, how = self.folder.path, HOW_TO_RESUME.get()
                    say(f"\nThe run in {path} is unfinished. To go on with it:\n  {how}")
                raise

    def result(self) -> RunResult:
        from jobmtl.evaluation.evaluate import Evaluation
        from jobmtl.reports.verdicts import run_warnings

        manifest = ModelFolder(self.folder.model).manifest
        evaluations = self.folder.read_json(EVALUATIONS, dict[str, Evaluation]) or {}
        return RunResult(
            path=str(self.folder.path),
            model=manifest.name,
            scores=manifest.scores,
            counts=manifest.counts,
            warnings=run_warnings(evaluations),
            verdicts=manifest.verdicts,
            earns_promotion=why_unearned(manifest.verdicts, manifest.config.score) is None,
            evaluations=evaluations,
        )


def given_settings(
    config: Location | None, settings: Mapping[str, Any] | None, columns: ColumnNames | None
) -> GivenSettings:
    given = GivenSettings.read(config, {**(settings or {})})
    values = given.values | {f"data.columns.{r}": n for r, n in named_columns(columns).items()}
    if dictionary := values.get("text.dictionary"):
        # Workers and replicas have working folders of their own.
        values["text.dictionary"] = str(Path(str(dictionary)).expanduser().absolute())
    return replace(given, values={k: v for k, v in values.items() if v != {}})


def load_run(request: RunRequest, out: Location | None, resume: bool) -> Run:
    """Everything that can be wrong with the settings or the rows shows here, before Ray starts."""
    config = request.settings.resolve()
    if resume and out is None:
        return _resume_latest(request, config)
    name = f"{datetime.now():%Y%m%d-%H%M%S}-{uuid4().hex[:4]}"
    folder = RunFolder(_runs() / name if out is None else StoragePath.at(out))
    if resume and (spec := read_spec(folder)):
        return _resume(request, folder, spec)

    preset = request.settings.preset or "default"
    options = {**request.default_options, **request.options, "preset": preset}
    folds, config = request.read(config, options)
    _check_settings(folds[0], config)
    spec = RunSpec(
        command=request.command,
        options=options,
        config=config,
        data=rows_digest(folds),
        files=request.files_digest(),
        selects_on_repeats=False,
    )
    return Run(folder, spec, folds, is_resumed=False)


def _resume(request: RunRequest, folder: RunFolder, spec: RunSpec) -> Run:
    """The run goes on with its own settings and rows, whatever this version would make of them."""
    if conflict := request.conflict(spec):
        raise _started_otherwise(folder, conflict)
    folds, files = folder.read_rows(), request.files_digest()
    has_own_rows = spec.is_finished or (folds is not None and rows_digest(folds) == spec.data)
    if not (files == spec.files and has_own_rows):
        # The rows may be in another file, or the run may be of format 1, which didn't save them.
        has_saved_rows = folds is not None
        folds, _ = request.read(spec.config, spec.options)
        if rows_digest(folds) != spec.data:
            postings = [row for rows in folds[0].parts.values() for row in rows]
            if has_saved_rows or not (splits := recover_format_1_splits(folder, postings)):
                raise _started_otherwise(folder, "on other data")
            say(
                "Some rows read differently than when the run began. It keeps its own splits, "
                f"and {len(splits.train):,} of its training rows were found again."
            )
            folds = [splits]
    if spec.is_finished or folds is None:
        folder.checkpoints.remove()
        say(f"The run in {folder.path} is already finished.")
        return Run(folder, spec, [], is_resumed=True)

    # Resources belong to this machine, and not to the run.
    config = with_settings(
        spec.config, {"resources": request.settings.resolve().resources.model_dump()}
    )
    if steps := request.settings.values.get("train.checkpoint_steps"):
        config = with_settings(config, {"train.checkpoint_steps": steps})
    current = {"format_version": FORMAT_VERSION, "data": rows_digest(folds), "files": files}
    return Run(folder, spec.model_copy(update=current | {"config": config}), folds, is_resumed=True)


def _resume_latest(request: RunRequest, config: Config) -> Run:
    """The latest unfinished run that fits, and if possible one with exactly these settings."""

    def differs(spec: RunSpec) -> bool:
        exact = GivenSettings(None, config.model_dump(exclude={"data"}))
        return spec.conflict(exact, {**request.default_options, **request.options}) is not None

    errors = []
    runs = unfinished_runs(_runs(), request.command)
    for folder, spec in sorted(runs, key=lambda run: differs(run[1])):
        try:
            return _resume(request, folder, spec)
        except JobmtlError as error:
            errors.append(error)
    raise errors[0]


def _check_settings(splits: Splits, config: Config) -> None:
    """Refuses settings that can't be used with these rows."""
    if not any(getattr(config.score, task) for task in splits.tasks):
        raise SettingsError(
            f"No output counts in the overall score. Set score.{splits.tasks[-1]} above 0."
        )
    if config.tags.variant not in (None, "class_free") and "category" not in splits.tasks:
        raise SettingsError(
            "No row has a category to mine phrases for. "
            "Add --column category=NAME, or --set tags.variant=class_free."
        )
    if config.pretrained.model is not None:
        from jobmtl.training.hub import open_backbone

        say(f"Loading {config.pretrained.model}.")
        open_backbone(config.pretrained, splits.train)


def _started_otherwise(folder: RunFolder, how: str) -> SettingsError:
    return SettingsError(
        f"The run in {folder.path} was started {how}. "
        "Resume it as it was started, or start anew with another --out."
    )


def _runs() -> StoragePath:
    """On a cluster, a job's working folder may be temporary, and the head itself may go."""
    return Store().path / "runs" if cluster_address() else StoragePath.at("runs")
