"""The parameters of the explore notebook, and what it reads from finished runs."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from simkit.core.params import ModelName, Params, PathText
from simkit.core.run import Run
from simkit.core.trials import Trial
from simkit.errors import InputError
from simkit.io.case_records import Case
from simkit.io.cases import case_files, read_case
from simkit.io.datasets import find_dataset
from simkit.io.threads import Thread, iter_threads
from simkit.settings import bundled, resolve
from simkit.studies.reactions.data.material import gather
from simkit.studies.reactions.data.originals import PLATFORMS
from simkit.studies.reactions.data.predictions import PredictionRow


@dataclass(frozen=True)
class Reactions:
    """A finished reaction study. `files` has the YAML file of each case that has one."""

    run: Run
    cases: dict[str, Case]
    files: dict[str, Path]
    trials: list[Trial]

    @property
    def changed(self) -> list[str]:
        """The cases that are no longer as the run saw them."""
        return [n for n, case in self.cases.items() if case.digest != self.run.manifest["cases"][n]]


class ExploreParams(Params):
    """The parameters of `notebooks/explore.ipynb`."""

    run: PathText = "outputs/reference/reactions-quick"
    threads_run: PathText = "outputs/reference/threads"
    model: ModelName = "auto"
    decisions: PathText = "labels/objection_pairs.csv"

    def check(self) -> None:
        self._finished(self.run, "reactions")
        self._finished(self.threads_run, "threads")

    @staticmethod
    def _finished(folder: str, notebook: str) -> Run:
        if (run := Run.read(bundled(folder))).notebook != notebook:
            raise InputError(f"{folder}: it is a {run.notebook} run. Name a {notebook} run here.")
        return run

    def reactions(self) -> Reactions:
        run = self._finished(self.run, "reactions")
        source = run.manifest["parameters"]["cases"]
        every = gather(source, None, None, original=False).cases
        cases = {case.id: case for case in every if case.id in run.manifest["cases"]}
        if not cases:
            raise InputError(f"{source}: it holds none of the cases that {self.run} used.")
        files = {read_case(file).id: file for file in case_files(resolve(source))}
        trials = [trial for trial in run.trials(PredictionRow) if trial.case in cases]
        return Reactions(run, cases, files, trials)

    def simulated_threads(self) -> dict[str, dict[str, Thread]]:
        """By post and then by simulator, the first seed's threads."""
        threads: dict[str, dict[str, Thread]] = defaultdict(dict)
        for row in self._finished(self.threads_run, "threads").records("predictions.jsonl"):
            if row["prediction"] and not row["seed"]:
                threads[row["case"]][row["predictor"]] = Thread.parse(
                    row["prediction"], self.threads_run
                )
        return dict(threads)

    def real_threads(self) -> dict[str, Thread]:
        """Those posts' real threads, cut to the same size, where their text is at hand."""
        run = self._finished(self.threads_run, "threads")
        given = run.manifest["parameters"]["cases"]
        places = [resolve(name) for name in ([given] if isinstance(given, str) else given)]
        files = [p for p in places if p.is_file() and p.suffix.lower() not in (".yaml", ".yml")]
        wanted, found = set(run.manifest["cases"]), dict[str, Thread]()
        for file in [*files, *filter(None, map(find_dataset, PLATFORMS))]:
            if wanted - found.keys():
                found |= {thread.id: thread for thread in iter_threads(file) if thread.id in wanted}
        size = run.manifest["parameters"]["comments"]
        return {name: thread.earliest(size) for name, thread in found.items()}
