"""The `simkit` command. A subcommand is imported only when it runs, so that `--help` is instant."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from simkit import __version__
from simkit.errors import SimkitError

INTERRUPTED = 130
# The commands that take real and synthetic respondents: how many panels, and the option for groups.
OF_TABLES = {
    "evaluate": ("compare synthetic respondents with real ones", "+", "--groups", "are compared"),
    "estimate": ("combine real respondents with digital twins", None, "--by", "get estimates"),
}


def _names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"found '{text}'. Give a whole number above 0.")
    return int(text)


def _repeatable(command: argparse.ArgumentParser, flag: str, **terms: Any) -> None:
    """Adds an option that may be given any number of times."""
    command.add_argument(flag, action="append", default=[], **terms)


def _takes_parameters(command: argparse.ArgumentParser) -> None:
    about = "set a parameter; VALUE is read as YAML"
    _repeatable(command, "-p", dest="parameters", nargs=2, metavar=("NAME", "VALUE"), help=about)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="simkit", description="Check whether simulations of people predict real people."
    )
    parser.add_argument("--version", action="version", version=f"simkit {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add(name: str, action: str, about: str) -> argparse.ArgumentParser:
        """`action` is the module and the function that carry it out."""
        command = commands.add_parser(name, help=about)
        command.set_defaults(command=name, action=action)
        return command

    command = add("init", "setup.init", "make a workspace of notebooks, params and cases")
    command.add_argument(
        "folder", nargs="?", type=Path, metavar="DIR", help="with --update, default: this workspace"
    )
    command.add_argument(
        "--update", action="store_true", help="renew outdated notebooks, and keep your edited ones"
    )

    command = add("run", "run.run", "run a notebook on params files, and render it")
    command.add_argument(
        "params",
        nargs="+",
        type=Path,
        metavar="PARAMS",
        help="params files, or a manifest.json to repeat",
    )
    _takes_parameters(command)
    command.add_argument("--out", type=Path, metavar="DIR", help="default: outputs/NOTEBOOK/NAME")
    command.add_argument("--notebook", help="a name or a path; default: the params file's folder")
    _repeatable(command, "--sweep", metavar="NAME=a,b", help="run once for each value")
    command.add_argument("--force", action="store_true", help="in a batch, redo finished runs")
    command.add_argument("--dry-run", action="store_true", help="estimate tokens, cost and time")
    command.add_argument("--offline", action="store_true", help="use only cached replies")

    for name, (about, tables, option, groups) in OF_TABLES.items():
        command = add(name, "run.compare", about)
        command.add_argument("human", metavar="HUMAN", help="a table with a row for each person")
        command.add_argument("synthetic", nargs=tables, metavar="SYNTHETIC", help="a panel's table")
        command.add_argument("--id", metavar="COLUMN", help="matches people between the tables")
        command.add_argument("--weight", metavar="COLUMN", help="survey weights")
        command.add_argument("--formula", help="effects to fit, such as 'buy ~ arm + age'")
        command.add_argument("--cluster", metavar="COLUMN", help="rows that go together")
        command.add_argument("--questions", metavar="a,b", help="default: every closed question")
        command.add_argument("--profile", metavar="a,b", help="demographics, for the regression")
        command.add_argument(option, metavar="a,b", help=f"columns whose groups {groups}")
        _takes_parameters(command)
        command.add_argument(
            "--out", type=Path, metavar="DIR", help=f"default: outputs/{name}/NAME"
        )

    command = add("survey", "run.survey", "have a model answer a questionnaire as personas")
    command.add_argument("questionnaire", metavar="QUESTIONNAIRE", help="a YAML file")
    command.add_argument("personas", metavar="PERSONAS", help="a table with a row for each")
    command.add_argument("--id", metavar="COLUMN", help="names each persona")
    command.add_argument("--profile", metavar="a,b", help="the columns that the model is shown")
    command.add_argument("--model", metavar="NAME", help="default: auto")
    _takes_parameters(command)
    command.add_argument("--out", type=Path, metavar="DIR", help="default: outputs/survey/NAME")

    command = add("export", "export.export", "write one table, or a bundle for a paper")
    command.add_argument("run", type=Path, metavar="DIR")
    command.add_argument("table", nargs="?", default="summary", metavar="TABLE")
    command.add_argument("--out", type=Path, metavar="FILE", help=".md, .tex or .csv")
    command.add_argument(
        "--bundle",
        type=Path,
        metavar="FOLDER",
        help="tables, figures, methods, BibTeX and a replay",
    )

    command = add("report", "export.report", "make a report of a notebook that you ran")
    command.add_argument("notebook", type=Path, metavar="NOTEBOOK.ipynb")
    command.add_argument("--out", type=Path, metavar="FILE.html", help="default: beside it")

    command = add("replay", "export.replay", "compute a bundle's tables again, offline")
    command.add_argument("bundle", type=Path, metavar="FOLDER")
    command.add_argument("--out", type=Path, metavar="DIR", help="save the new run there")

    command = add("forecast", "cases.seal", "seal forecasts of outcomes still to come")
    command.add_argument("announcements", type=Path, metavar="PATH", help="cases with no outcome")
    command.add_argument("--notebook", help="polls or reactions; default: the params file's folder")
    command.add_argument("--params", type=Path, help="default: params/reactions/quick.yaml")
    _takes_parameters(command)
    command.add_argument("--out", type=Path, default=Path("forecast.yaml"), metavar="FILE.yaml")
    about = "where to find earlier runs, for a track record; default: outputs"
    _repeatable(command, "--record", metavar="DIR", help=about)

    command = add("live", "live.live", "forecast new Hacker News stories, and score them")
    command.add_argument("verb", choices=["forecast", "score"])
    command.add_argument("--folder", type=Path, default=Path("live"), metavar="DIR")
    command.add_argument("--params", type=Path, help="default: params/reactions/live.yaml")
    _takes_parameters(command)
    command.add_argument(
        "--hours", type=float, default=24, help="how long after its seal a forecast is due"
    )
    command.add_argument("--model", help="drafts the real objections; 'none' skips them")

    command = add("case", "cases.draft", "draft cases from threads, for you to review")
    command.add_argument("verb", choices=["new", "import", "agreement"])
    command.add_argument("source", metavar="SOURCE", help="a Reddit or Hacker News link, or a file")
    command.add_argument("--thread", metavar="ID", help="which one, if the file holds several")
    command.add_argument("--model", default="auto", help="for import, 'none' skips objections")
    command.add_argument("--n-cases", type=_count, metavar="N", help="import only the first N")
    command.add_argument("--out", type=Path, metavar="PATH", help="default: in drafts/")

    command = add("check", "checking.check", "validate input files, or folders of them")
    command.add_argument("paths", nargs="+", type=Path, metavar="PATH")
    command.add_argument(
        "--trust", action="store_true", help="import the predictors that params files name"
    )

    command = add(
        "compare",
        "compare.compare",
        "compare predictors in any table of scores, with confidence intervals",
    )
    command.add_argument("scores", type=Path, metavar="SCORES.csv")
    command.add_argument("--baseline", default="single_llm", metavar="NAME")
    command.add_argument("--out", type=Path, metavar="FILE.csv")
    command.add_argument("--margin", help="a number, or '{metric: number, ...}'; default: 0.05")
    command.add_argument(
        "--primary", metavar="PREDICTOR:METRIC", help="the contrast to test without adjustment"
    )
    about = "which way is better, if the metric's name does not say"
    _repeatable(command, "--direction", nargs=2, metavar=("METRIC", "higher|lower"), help=about)

    command = add("score", "compare.score", "measure threads, or compare them with real ones")
    command.add_argument("threads", metavar="THREADS", help="a file, a folder or a dataset's name")
    command.add_argument("--against", metavar="REAL", help="real threads, or a table of scores")
    command.add_argument("--out", type=Path, metavar="FILE.csv")
    command.add_argument("--metrics", type=_names, metavar="a,b", help="metrics, axes or signals")
    command.add_argument(
        "--leave-out", type=_names, default=[], metavar="a,b", help="those to skip"
    )
    command.add_argument("--instruments", default="fast", choices=["fast", "mirobench"])
    command.add_argument("--comments", type=_count, metavar="N", help="score only the earliest N")
    command.add_argument(
        "--min-comments", type=_count, default=0, metavar="N", help="leave out smaller threads"
    )
    command.add_argument("--predictor", metavar="NAME", help="which one, in a predictions.jsonl")
    command.add_argument("--unpaired", action="store_true", help="do not pair threads by their ids")

    command = add("fetch", "setup.fetch", "download datasets, pinned and checksummed")
    command.add_argument("names", nargs="+", metavar="NAME", help="see docs/formats.md")

    command = add("doctor", "setup.doctor", "list what is installed, reachable and missing")

    command = add("engines", "setup.engines", "build a simulation engine's own environment")
    command.add_argument("verb", choices=["install"])
    command.add_argument("engine", choices=["oasis"], help="MiroFish is a server that you run")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    module, function = arguments.action.split(".")
    try:
        return int(getattr(import_module(f"simkit.commands.{module}"), function)(arguments))
    except SimkitError as error:
        print(error, file=sys.stderr)
        return 1
    except BrokenPipeError:  # as when the output goes to `head`
        return 1
    except OSError as error:
        print(f"{error}. Check the path, its permissions and the disk's space.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print(
            "\nStopped. Finished model calls are cached: run it again to resume.", file=sys.stderr
        )
        return INTERRUPTED
