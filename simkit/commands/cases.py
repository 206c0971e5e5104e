"""`simkit forecast` and `simkit case new`."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

from simkit.commands.notebooks import notebook_paths, plan
from simkit.core.forecasts import Sealed, new_file
from simkit.core.sealing import SealingParams
from simkit.errors import InputError
from simkit.io.cases import load_as
from simkit.io.files import parse_yaml, write_text
from simkit.llm import ModelInfo, open_model
from simkit.report.sentences import model_line
from simkit.settings import bundled
from simkit.studies.reactions import ReactionParams, drafts
from simkit.studies.reactions import forecast_tables as views
from simkit.studies.reactions.data.forecasts import Sealed as SealedReactions
from simkit.studies.reactions.data.forecasts import Wording, write_forecast
from simkit.studies.reactions.data.originals import case_id
from simkit.studies.reactions.forecast import as_table, forecast, track_record, wording_gaps


def seal(arguments: argparse.Namespace) -> int:
    out = new_file(arguments.out)
    overrides = {name: parse_yaml(value, f"-p {name}") for name, value in arguments.parameters}
    file = arguments.params or bundled("params/reactions/quick.yaml")
    named = None if file.absolute().parent.name in notebook_paths() else "reactions"
    params = plan(file, overrides, arguments.notebook or named, check=False).params
    sealed: Sealed
    if isinstance(params, ReactionParams):
        sealed = reactions = forecast(load_as(Wording, arguments.announcements), params)
        digest = write_forecast(reactions, out)
        _show_reactions(reactions, arguments.record)
    elif isinstance(params, SealingParams):
        whole = {"cases": str(arguments.announcements), "n_cases": overrides.get("n_cases")}
        sealed = params.study.seal(params.parse(params.model_dump() | whole, file))
        digest = sealed.write(out, params.study.outcome_form)
        print(model_line(ModelInfo(**sealed.model)))
        for row in (row for row in sealed.predictions if row.status == "ok"):
            print(f"{row.case}: {row.predictor}: {json.dumps(row.prediction, ensure_ascii=False)}")
    else:
        raise InputError(f"{file}: its study seals no forecasts. Polls and reactions do.")
    if failed := [row for row in sealed.predictions if row.status != "ok"]:
        print(
            f"\n{len(failed)} trials failed, and will count as such. The first: {failed[0].error}"
        )
    for caution in sealed.cautions():
        print(f"\nWarning: {caution}")
    print(f"\nSealed in {out}. Publish this digest before the {sealed.outcome}s come:\n{digest}")
    return 0


def _show_reactions(sealed: SealedReactions, records: Sequence[str]) -> None:
    print(model_line(model := ModelInfo(**sealed.model)))
    table = as_table(sealed)
    for each in sealed.announcements:
        print(f"\n{each.id}: {each.subject}")
        for row in views.forecast_table(table[table["case"] == each.id]).to_dict("records"):
            name, listed = row.pop("predictor"), row.pop("objections")
            print(f"  {name}: {', '.join(f'{part} {value}' for part, value in row.items())}")
            print("      " + listed.replace("\n", "\n      "))
    if len(gaps := wording_gaps(sealed)):
        shown = views.gap_table(gaps)
        print("\nEach variant, less its first wording, on the same personas:")
        print(shown.to_string(index=False) if len(shown) else "No forecast changed.")
    record = track_record(model, records)
    print("", *views.record_lines(list(table["predictor"].unique()), record), sep="\n")


def draft(arguments: argparse.Namespace) -> int:
    thread = drafts.find_thread(arguments.source, arguments.thread)
    name = "".join(c if c.isalnum() or c in "-_" else "_" for c in case_id(thread))
    out = new_file(arguments.out or Path("drafts", f"{name}.yaml"))
    with open_model(arguments.model) as model:
        write_text(out, drafts.as_yaml(drafts.draft_case(thread, model), thread))
    print(f"Drafted {out}. Check it against the thread, and then move it into your cases.")
    return 0
