"""`simkit forecast` and `simkit case new`."""

import argparse
from pathlib import Path

from simkit.commands.notebooks import plan
from simkit.core.outputs import check_writable
from simkit.errors import InputError
from simkit.io.cases import load_as
from simkit.io.files import parse_yaml, write_text
from simkit.llm import ModelInfo, open_model
from simkit.report.sentences import model_line
from simkit.settings import bundled
from simkit.studies.reactions import ReactionParams, drafts
from simkit.studies.reactions import forecast_tables as views
from simkit.studies.reactions.data.forecasts import Wording, write_forecast
from simkit.studies.reactions.data.originals import case_id
from simkit.studies.reactions.forecast import as_table, forecast, track_record, wording_gaps


def _free(path: Path) -> Path:
    if path.exists():
        raise InputError(f"{path}: it exists, and is never overwritten. Name another with --out.")
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"--out: {path} should end in .yaml.")
    check_writable(path.parent)
    return path


def seal(arguments: argparse.Namespace) -> int:
    out, announcements = _free(arguments.out), load_as(Wording, arguments.announcements)
    overrides = {name: parse_yaml(value, f"-p {name}") for name, value in arguments.parameters}
    file = arguments.params or bundled("params/reactions/quick.yaml")
    params = plan(file, overrides, "reactions", check=False).params
    assert isinstance(params, ReactionParams)
    digest = write_forecast(sealed := forecast(announcements, params), out)

    print(model_line(model := ModelInfo(**sealed.model)))
    table = as_table(sealed)
    for each in announcements:
        print(f"\n{each.id}: {each.subject}")
        for row in views.forecast_table(table[table["case"] == each.id]).to_dict("records"):
            name, listed = row.pop("predictor"), row.pop("objections")
            print(f"  {name}: {', '.join(f'{part} {value}' for part, value in row.items())}")
            print("      " + listed.replace("\n", "\n      "))
    if failed := [row for row in sealed.predictions if row.status != "ok"]:
        print(
            f"\n{len(failed)} trials failed, and will count as such. The first: {failed[0].error}"
        )
    if len(gaps := wording_gaps(sealed)):
        shown = views.gap_table(gaps)
        print("\nEach variant, less its first wording, on the same personas:")
        print(shown.to_string(index=False) if len(shown) else "No forecast changed.")
    record = track_record(model, arguments.record)
    print("", *views.record_lines(list(table["predictor"].unique()), record), sep="\n")
    print(f"\nSealed in {out}. Publish this digest before the reactions come:\n{digest}")
    return 0


def draft(arguments: argparse.Namespace) -> int:
    thread = drafts.find_thread(arguments.source, arguments.thread)
    name = "".join(c if c.isalnum() or c in "-_" else "_" for c in case_id(thread))
    out = _free(arguments.out or Path("drafts", f"{name}.yaml"))
    with open_model(arguments.model) as model:
        write_text(out, drafts.as_yaml(drafts.draft_case(thread, model), thread))
    print(f"Drafted {out}. Check it against the thread, and then move it into your cases.")
    return 0
