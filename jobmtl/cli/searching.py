"""A search from its first trial, or from where it was interrupted, to its report."""

from dataclasses import replace

from jobmtl.artifacts.folder import ModelFolder
from jobmtl.cli.learning import learn, report
from jobmtl.cluster.job import Job
from jobmtl.cluster.tune import search
from jobmtl.config import Config
from jobmtl.config.search import SearchSettings
from jobmtl.data.splits import Splits
from jobmtl.reports.console import notes, results, say
from jobmtl.reports.progress import SearchDisplay
from jobmtl.reports.run import Search
from jobmtl.reports.scores import gain_table
from jobmtl.runs.folder import TRIALS, RunFolder
from jobmtl.runs.trials import Trial
from jobmtl.training.events import Trained


def run_search(
    run: RunFolder, splits: Splits, config: Config, settings: SearchSettings, deadline: float | None
) -> ModelFolder:
    trials, finalists = run.read_json(TRIALS, list[Trial]) or [], dict[int, Trained]()
    say(f"Searching {', '.join(settings.space) or 'nothing: --set fixes all that applies'}.")
    if kept := [trial for trial in trials if trial.is_scored]:
        say(f"Keeping {len(kept)} finished trial{'s' * (len(kept) > 1)}.")

    def fit(job: Job) -> list[Trained]:
        with SearchDisplay(notes, settings.trials, config.train.epochs, deadline, kept) as display:

            def on_change(trial: Trial) -> None:
                run.save_json(TRIALS, trials)
                display(trial)

            finalists.update(search(replace(job, deadline=deadline), settings, trials, on_change))
        return list(finalists.values())

    count = settings.trials if settings.space else 1
    finished = learn(run, splits, config, fit, settings.workers, count, settings.space)
    (number,) = (number for number, trained in finalists.items() if trained is finished.trained)
    if finished.gain:
        title = f"Trial {number} against the first, on {finished.rows_in_words}"
        results.print(gain_table(title, finished.gain))
    elif number == 1:
        say("No trial beat the first, the settings as given, on the validation rows.")
    report(run, finished, Search(trials, number, settings.space, config))
    return finished.model
