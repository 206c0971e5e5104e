"""The parameters of the explore notebook."""

from simkit.api import load_run
from simkit.core.params import ModelName, Params, PathText
from simkit.api import Run
from simkit.errors import InputError
from simkit.explore import sources
from simkit.io.threads import Thread
from simkit.settings import bundled
from simkit.studies.reactions.data.decisions import DECISIONS


class ExploreParams(Params):
    """The parameters of `notebooks/explore.ipynb`. `run` may be a run of any study."""

    run: PathText = "outputs/reference/reactions-quick"
    threads_run: PathText = "outputs/reference/threads"
    model: ModelName = "auto"
    decisions: PathText = DECISIONS

    def check(self) -> None:
        load_run(self.run)
        self._finished(self.threads_run, "threads")

    @staticmethod
    def _finished(folder: str, notebook: str) -> Run:
        if (run := Run.read(bundled(folder))).notebook != notebook:
            raise InputError(f"{folder}: it is a {run.notebook} run. Name a {notebook} run here.")
        return run

    def reactions(self) -> sources.Reactions:
        """`run`, which must be a reaction study, with its cases."""
        return sources.Reactions.of(self._finished(self.run, "reactions"))

    def simulated_threads(self) -> dict[str, dict[str, Thread]]:
        """By post and then by simulator, the first seed's threads in `threads_run`."""
        return sources.simulated_threads(self._finished(self.threads_run, "threads"))

    def real_threads(self) -> dict[str, Thread]:
        """Those posts' real threads, cut to the same size, where their text is available."""
        return sources.real_threads(self._finished(self.threads_run, "threads"))
