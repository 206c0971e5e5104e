"""Running a study from Python, and opening one that has been saved."""

import re
import warnings
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from simkit.core import history
from simkit.core.forecasts import UNSEALED, is_forecast, new_file
from simkit.core.manifests import located
from simkit.core.outputs import IN_MEMORY, parameters_of
from simkit.core.params import Params, StudyParams
from simkit.core.predictors import name_of
from simkit.core.run import Run
from simkit.core.sealing import SealingStudy
from simkit.core.study import Study
from simkit.errors import InputError, suggest
from simkit.evaluation import EvaluateParams, Evaluation
from simkit.io.files import read_yaml
from simkit.io.records import field_name
from simkit.llm import Model
from simkit.privacy import PSEUDONYM, redacted
from simkit.report.sentences import LABELS
from simkit.settings import bundled, resolve
from simkit.studies.experiments import ExperimentStudy
from simkit.studies.people import PeopleStudy
from simkit.studies.polls import PollStudy
from simkit.studies.reactions import ReactionStudy
from simkit.studies.threads import ThreadStudy

STUDIES: dict[str, type[Study]] = {
    study.name: study
    for study in (PollStudy, ReactionStudy, ExperimentStudy, ThreadStudy, PeopleStudy)
}
_NOT_SAVED = f"{IN_MEMORY}|(?<='){PSEUDONYM}/"


def find_study(study: str | type[Study]) -> type[Study]:
    if isinstance(study, type) and issubclass(study, Study):
        return study
    if not isinstance(study, str) or study not in STUDIES:
        raise InputError(
            f"study: found {study!r:.60}. {suggest(study, STUDIES)} "
            "For a study of your own, pass its subclass of simkit.Study."
        )
    return STUDIES[study]


def run(
    study: str | type[Study],
    params: str | Path | Mapping[str, Any] | StudyParams | None = None,
    **parameters: Any,
) -> Run:
    """Runs a study, and returns its verdict and tables.

    It writes nothing but the reply cache unless `output_dir` is given, and opens a model only if
    a predictor needs one.

    Args:
        study: The name of a built-in study, or a subclass of `simkit.Study`.
        params: A params file, or a mapping of parameters. What a file leaves out takes the
            notebook's default, as under `simkit run`. Without a file, every case is run once.
        **parameters: Any parameter of the study's notebook, which overrides `params`. A table
            may be a DataFrame, a predictor a function, and `model` an open `Model`.

    Returns:
        A `Run`.

    Example:
        >>> run = simkit.run("polls", predictors=["uniform", "base_rate"], baseline="uniform")
        >>> print(run.verdict)
    """
    kind = find_study(study)
    model = parameters.pop("model") if isinstance(parameters.get("model"), Model) else None
    checked = read_params(kind, params, parameters)
    finished = kind.suited_to(checked)(checked, model).run()
    if checked.output_dir:
        finished.save()
    return finished


def seal(
    study: str | type[Study],
    file: str | Path,
    params: str | Path | Mapping[str, Any] | StudyParams | None = None,
    **parameters: Any,
) -> str:
    """Predicts cases whose truth is not known yet, and seals the predictions with their plan.

    Args:
        study: `"polls"`, or a subclass of `simkit.SealingStudy`.
        file: The YAML file to write. It must not exist.
        params: As for `run`.
        **parameters: As for `run`. The `cases` need no truth.

    Returns:
        The digest to publish. Later, write the outcomes in the file, and run it as `cases`.

    Example:
        >>> questions = pd.DataFrame({"question": "Open on Sundays?", "option": ["yes", "no"]})
        >>> simkit.seal("polls", "sealed.yaml", cases=questions, predictors=["single_llm"])
    """
    kind, path = find_study(study), new_file(resolve(file))
    if not issubclass(kind, SealingStudy):
        raise InputError(
            f"study: {kind.name} is not a SealingStudy. For reactions, use `simkit forecast`."
        )
    model = parameters.pop("model") if isinstance(parameters.get("model"), Model) else None
    sealed = kind.seal(read_params(kind, params, parameters), model)
    for caution in sealed.cautions():
        warnings.warn(caution, stacklevel=2)
    return sealed.write(path, kind.outcome_form)


def evaluate(
    human: Any,
    synthetic: Any,
    *,
    questionnaire: Any = None,
    id: str | None = None,
    questions: Sequence[str] | None = None,
    profile: Sequence[str] = (),
    groups: Sequence[str] = (),
    weight: str | None = None,
    **parameters: Any,
) -> Run:
    """Compares synthetic respondents with real ones. It needs no model.

    Each table has a row for each respondent and a column for each question, and is a DataFrame or
    a CSV, Excel, JSON, SPSS or Stata file, as a survey tool exports it.

    Args:
        human: The real respondents.
        synthetic: One table, which is then called `synthetic`, or a mapping of names to tables.
        questionnaire: A `Questionnaire`, its file or its list of questions. Or it is inferred.
        id: The column that matches people between the tables. It adds the person-level metrics.
        questions: The columns to compare. The default is every closed question of `human`.
        profile: Demographics in `human`, from which a regression predicts each person.
        groups: Columns whose groups' differences are checked. The default is `profile`.
        weight: The column of survey weights.
        **parameters: `types`, `scales` and `missing` override the questionnaire. `baseline`,
            `primary`, `margin`, `seed` and `output_dir` are as in a study. See docs/evaluate.md.

    Returns:
        A `Run`, whose tables include `diagnosis`, `ranking`, `by_question` and `questions`.

    Example:
        >>> answers = np.random.default_rng(0).integers(1, 8, (2, 100, 2))
        >>> human, synthetic = (pd.DataFrame(each, columns=["trust", "price"]) for each in answers)
        >>> simkit.evaluate(human, synthetic).table("diagnosis")
    """
    given = {"human": human, "synthetic": synthetic, "id": id, "questions": questions}
    given |= {
        "profile": profile,
        "groups": groups,
        "weight": weight,
        "questionnaire": questionnaire,
    }
    finished = Evaluation(params := EvaluateParams.parse(given | parameters, "parameters")).run()
    if params.output_dir:
        finished.save()
    return finished


def read_params(study: type[Study], params: Any, overrides: Mapping[str, Any]) -> StudyParams:
    """The parameters of `run`, checked. Errors name the file if there is one."""
    where, given = "parameters", dict[str, Any]()
    if isinstance(params, str | Path):
        where, given = str(params), dict(study.notebook_defaults)
        params = read_yaml(bundled(str(params)))
    elif isinstance(params, StudyParams):
        params = {name: getattr(params, name) for name in params.model_fields_set}
    for source, part in [(f"{where}: ", params or {}), ("", overrides)]:
        for name, value in part.items():
            if field_name(name) not in (known := study.Params.model_fields):
                source = source.removeprefix("parameters: ")
                raise InputError(f"{source}{name}: unknown parameter. {suggest(name, known)}")
            given[field_name(name)] = value
    return study.Params.parse(given, where)


def load_run(folder: str | Path) -> Run:
    """Opens a saved run, of this release or an earlier one. It runs no code from the folder.

    Args:
        folder: An output folder, which holds `manifest.json`.

    Returns:
        A `Run`.

    Example:
        >>> simkit.load_run("outputs/reference/polls").contrasts
    """
    loaded = Run.read(
        bundled(str(folder)) if str(folder).startswith("outputs/reference") else folder
    )
    try:
        loaded.verify()
        LABELS.update(dict(loaded.manifest.get("labels", {})) | LABELS)
    except (TypeError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{folder}: its manifest is damaged, so run the study again.") from None
    loaded.kind = {**STUDIES, Evaluation.name: Evaluation}.get(loaded.notebook)
    return loaded


def rescore(saved: Run | str | Path, study: type[Study] | None = None, **parameters: Any) -> Run:
    """Scores a run's stored predictions again. No predictor runs, and none is imported.

    The new run's cautions say how its plan and its inputs differ from the first run's. Once the
    plan has changed in more than its `margin`, no contrast is primary, and all are adjusted.

    Args:
        saved: A `Run`, or its folder.
        study: The run's class, if it is a study of your own.
        **parameters: Parameters to change, such as `baseline` or `margin`. One that shaped the
            predictions, such as `runs`, is refused. Give `cases` again if it was a DataFrame.

    Returns:
        A new `Run`, which is saved only if you give `output_dir`.

    Example:
        >>> run = simkit.run("polls", predictors=["uniform", "base_rate"], baseline="uniform")
        >>> simkit.rescore(run, margin=0.05).contrasts
    """
    stored = saved if isinstance(saved, Run) else load_run(saved)
    scoring, replanned = prepared(stored, study, True, **parameters)
    again = scoring.run()
    history.add(again.manifest, stored.manifest, replanned, scoring, bool(stored.snapshot))
    if parameters.get("output_dir"):
        again.save()
    return again


def prepared(
    stored: Run, study: type[Study] | None = None, ready: bool = False, /, **parameters: Any
) -> tuple[Any, dict[str, Any]]:
    """The study that scores a stored run again, and the parts of its first plan that differ.

    Only if `ready` does it open what scores.
    """
    parameters = {field_name(name): value for name, value in parameters.items()}
    given = located(stored.manifest) | {"output_dir": None}
    for name in given.keys() - {"predictions", "files", "predictors", *parameters}:
        if not stored.snapshot and (lost := re.search(_NOT_SAVED, repr(given[name]))):
            if not stored.study:
                was = IN_MEMORY if lost[0] == IN_MEMORY else "a path outside the workspace"
                raise InputError(f"{name}: it was {was}, which is not saved. Pass it again.")
            given[name] = getattr(stored.study.params, name)
    if stored.kind is Evaluation:
        terms = EvaluateParams.parse(given | parameters, stored.name)
        replanned = history.replanned(stored.manifest, _asked(terms, parameters))
        # Its inputs are its predictions, so other ones undo the plan too.
        changed = not stored.snapshot and history.changed_inputs(stored.manifest, dict(terms))
        evaluation = Evaluation(terms, stored.snapshot)
        if changed or history.voids(replanned):
            evaluation.primary = None
        return evaluation, replanned
    kind = find_study(study or stored.kind or stored.notebook)
    checked = read_params(kind, _for_stored_trials(kind, stored, given), parameters)
    _refuse_unusable(asked := _asked(checked, parameters), checked, stored)
    scoring = kind.suited_to(checked)(checked, ready=ready, stored=stored)
    if history.voids(replanned := history.replanned(stored.manifest, asked)):
        scoring.primary = None
    return scoring, replanned


def _asked(params: Params, names: Collection[str]) -> dict[str, Any]:
    """Those of the parameters, as a manifest would hold them."""
    return {k: v for k, v in redacted(parameters_of(params)).items() if k in names}


def _refuse_unusable(asked: Mapping[str, Any], params: StudyParams, stored: Run) -> None:
    """Refuses a new value for a parameter that could not reach the stored predictions' scores."""
    before = {**params.when_absent, **stored.manifest["parameters"], "predictions": [], "files": {}}
    fixed = params.of_trials | {*params.study.shared_options, "predictions", "files"}
    fixed |= params.of_text if stored.lacks_text else set()
    # What was learned from may have moved, but cannot be added. What was withheld is gone.
    fixed |= {name for name in ("dev_cases", "train") if not before.get(name)}
    fixed |= {"withhold_real_text"} if before.get("withhold_real_text") else set()
    fixed |= asked.keys() - UNSEALED - {"decisions"} if is_forecast(params.cases) else set()
    if changed := [name for name in asked if name in fixed and asked[name] != before.get(name)]:
        raise InputError(
            f"{', '.join(changed)}: rescoring cannot change this, since the predictions are made. "
            "Use `simkit.run`, which takes this run's predictions.jsonl among its `predictions`."
        )


def _for_stored_trials(kind: type[Study], stored: Run, given: dict[str, Any]) -> dict[str, Any]:
    """A run's parameters, without those that would read or import what made its predictions."""
    given = {**kind.Params.when_absent, **given}
    if tuple(given["primary"] or ()) == kind.Params.model_fields["primary"].default:
        del given["primary"]  # the study's own is dropped where it does not apply
    informed = stored.manifest.get("saw_answers", [])
    listed = {name_of(entry): entry for entry in given["predictors"]}
    outside = {trial.predictor for trial in stored.trials() if trial.elsewhere}
    given |= {"predictions": []} | ({"files": {}} if "files" in given else {})
    given["predictors"] = [
        _without_personas(listed[name])
        if kind.is_built_in(listed.get(name))
        else _stand_in(name, name in informed)
        for name in (listed or outside)
    ]
    return given


def _without_personas(entry: Any) -> Any:
    """Their table may be gone, and no trial is run."""
    if not isinstance(entry, dict):
        return entry
    return {k: v for k, v in entry.items() if k not in ("personas", "persona_columns")}


def _stand_in(name: str, saw_answers: bool) -> dict[str, Any]:
    """Keeps the place of a predictor whose code is not available."""

    def stored(stimulus: Any, context: Any) -> None:
        """Its trials are read, and never run."""

    vars(stored)["uses_answers"] = saw_answers
    return {"use": stored, "name": name}
