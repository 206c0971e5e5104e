"""`simkit forecast` and `simkit case`."""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path

from simkit.commands.notebooks import notebook_paths, overrides, plan
from simkit.core import pipeline
from simkit.core.forecasts import new_file
from simkit.core.params import StudyParams
from simkit.core.plan import Plan, study_for
from simkit.errors import InputError
from simkit.io.cases import load_cases
from simkit.io.files import write_text
from simkit.llm import ModelInfo, open_model
from simkit.report.sentences import model_line
from simkit.settings import bundled
from simkit.studies.reactions import forecast as views
from simkit.studies.reactions import imports
from simkit.studies.reactions.data.forecasts import Sealed as SealedReactions
from simkit.studies.reactions.labels import FEWEST, agreement_lines, label_agreement, trust_notes


def forecast_params(file: Path, arguments: argparse.Namespace, notebook: str | None) -> StudyParams:
    """The file's parameters, with those of `-p`."""
    params = plan(file, overrides(arguments), notebook, check=False).params
    if not isinstance(params, StudyParams):
        raise InputError(f"{file}: it runs no study with predictors, so it cannot forecast.")
    return params


def seal(arguments: argparse.Namespace) -> int:
    out = new_file(arguments.out)
    file = arguments.params or bundled("params/reactions/quick.yaml")
    named = None if file.absolute().parent.name in notebook_paths() else "reactions"
    params = forecast_params(file, arguments, arguments.notebook or named)
    whole = {"cases": str(arguments.announcements), "n_cases": overrides(arguments).get("n_cases")}
    study = study_for(params.study, params.parse(params.model_dump() | whole, file), sealing=True)
    sealed = pipeline.seal(Plan(study))
    digest = sealed.write(out, study.outcome_form)
    print(model_line(ModelInfo(**sealed.model)))
    if isinstance(sealed, SealedReactions):
        _show_reactions(sealed, arguments.record)
    else:
        for row in (row for row in sealed.predictions if row.status == "ok"):
            print(f"{row.case}: {row.predictor}: {json.dumps(row.prediction, ensure_ascii=False)}")
    if failed := [row for row in sealed.predictions if row.status != "ok"]:
        print(
            f"\n{len(failed)} trials failed, and will count as such. The first: {failed[0].error}"
        )
    for caution in sealed.cautions():
        print(f"\nWarning: {caution}")
    print(f"\nSealed in {out}. Publish this digest before the {sealed.outcome}s come:\n{digest}")
    return 0


def _show_reactions(sealed: SealedReactions, records: Sequence[str]) -> None:
    table = views.as_table(sealed)
    for wording in sealed.cases:
        print(f"\n{wording.id}: {wording.subject}")
        for row in views.forecast_table(table[table["case"] == wording.id]).to_dict("records"):
            name, listed = row.pop("predictor"), row.pop("objections")
            print(f"  {name}: {', '.join(f'{part} {value}' for part, value in row.items())}")
            print("      " + listed.replace("\n", "\n      "))
    if len(gaps := views.wording_gaps(sealed)):
        shown = views.gap_table(gaps)
        print("\nEach variant minus its first wording, on the same personas:")
        print(shown.to_string(index=False) if len(shown) else "No forecast changed.")
    record = views.track_record(ModelInfo(**sealed.model), records)
    print("", *views.record_lines(list(table["predictor"].unique()), record), sep="\n")


def draft(arguments: argparse.Namespace) -> int:
    if arguments.thread and arguments.verb != "new":
        raise InputError("--thread: only `simkit case new` takes one thread. Leave it out.")
    return {"new": _new, "import": _import, "agreement": _agreement}[arguments.verb](arguments)


def _new(arguments: argparse.Namespace) -> int:
    thread = imports.find_thread(arguments.source, arguments.thread)
    out = new_file(arguments.out or Path("drafts", imports.file_name(thread)))
    with open_model(arguments.model) as model:
        write_text(out, imports.as_yaml(imports.draft_case(thread, model), thread))
    print(f"Drafted {out}. Check it against the thread, and then move it into your cases.")
    return 0


def _import(arguments: argparse.Namespace) -> int:
    out = arguments.out or Path("drafts")
    made = imports.import_cases(arguments.source, out, arguments.model, arguments.n_cases)
    cases = list(made.cases.values())
    drafted = sum(case.reaction.objections is not None for case in cases)
    print(f"{out}: {len(cases):,} cases, of which {drafted:,} have model-labelled objections.")
    if drafted + len(made.failed) < len(cases) and arguments.model != imports.NO_MODEL:
        print("Objections are left unknown where no comment was counted against.")
    for reason, count in made.left_out.items():
        print(f"Left out: {count:,} {reason}.")
    if made.originals:
        print(f"Against the labels in {arguments.source}, with 95% confidence intervals:")
        print(*agreement_lines(label_agreement(cases, made.originals)), sep="\n")
    else:
        print(
            f"Stances are model-labelled. Review the first {FEWEST} or more in the explorer, and "
            f"then run `simkit case agreement {out}`."
        )
    if made.failed:
        name, error = next(iter(made.failed.items()))
        print(
            f"The model drafted no objections for {len(made.failed):,} cases. The first is {name}: "
            f"{error} Run it again, with another --model if need be.",
            file=sys.stderr,
        )
    return int(bool(made.failed))


def _agreement(arguments: argparse.Namespace) -> int:
    if not (notes := trust_notes(load_cases(arguments.source))):
        raise InputError(
            f"{arguments.source}: correction: no model-labelled case has one. Review a random "
            "sample in the explorer, and confirm each case whose labels are right."
        )
    print(*notes, sep="\n")
    return 0
