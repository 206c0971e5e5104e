"""Turning the files of public repositories into the tables and threads that simkit reads.

Each converter takes a checkout and the path to write.
"""

import gzip
import json
import re
import shutil
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from simkit.io.files import read_text
from simkit.io.threads import hackernews, reddit
from simkit.io.threads.native import write_threads
from simkit.io.threads.records import POSTER, Thread
from simkit.io.threads.source import Row, Source, descend

Converter = Callable[[Path, Path], object]

POLITENESS = "corpora/*.annotated.csv"
AGREEMENT = "SubReddit-*.csv"

PROFILES = "data/processed/twin2k_flat.csv"
GSS = "data/gss_panel10_long.rda"
EXPORTS = ".dat/*/raw_data/response.csv"
ANSWERS = "mega_study_evaluation/*/test/*meta analysis individual level.csv"
FIGURES = "mega_study_evaluation/*/test/*meta analysis.csv"
RENAMED = {"default_eric": "defaults"}
# The manual's figures are for the other 18 studies.
LEFT_OUT = "hiring_algorithms"

GSS_PROFILE = "age sex race degree marital relig attend wrkstat polviews partyid"
GSS_ANSWERS = "cappun grass gunlaw abany trust fear owngun postlife happy"
# The lowest point of a question's scale is in the authors' scripts, and is 1 except for these.
LOWEST = {
    r"choice_target|target_behavior|percent_correct|scenario_.*_QI": 0,
    r"algo_knowledge|pref_control|strategization": 0,
    r"DV1$": 3,
    r"task 1 - attitude_change": -100,
    r"Father education": 10,
}

UPWORTHY = "data/processed/upworthy_clean.parquet"
WAVE4 = "data/2K500/synthetic_control/{}.csv"
WAVE4_SOURCES = {
    "human": "JSON Persona - GPT4.1/real",
    "gpt-4.1": "JSON Persona - GPT4.1/LLM",
    "gpt-4.1-mini": "Text Persona - GPT4.1-mini/LLM",
    "demographics-only": "Demographics Only - GPT4.1-mini/LLM",
    "fine-tuned": "LLM Finetuning (500 training samples) - GPT4.1-mini/LLM",
    "reasoning": "Text Persona (Reasoning) - GPT4.1-mini/LLM",
}
PEW = tuple(
    f"data/OpinionQA/distribution_calibration/{name}"
    for name in ("Qs_likert_scale_5_choices.json", "persona_answers.csv")
)
HEWITT = "code/output/processed_data/df_{}.rds"
# The tests behind the manual's figures. None is from the weeks whose randomisation is in doubt.
UPWORTHY_TESTS = Path(__file__).with_name("upworthy-tests.csv.gz")
MEISTER_SETS = ("globalvalues", "nytimes", "opinionqa")
# The steering methods and groups that the authors' leaderboard averages over.
MEISTER_STEERING = ("task1", "task3_easy_hard")
MEISTER_GROUPS = ("0", "1", "2", "Democrat", "Republican", "Female", "Male", "Black", "White")

# Which of an archive's threads belong to the set, and their split by date.
INDEX = Path(__file__).with_name("threads") / "index.csv.gz"
ARTICLE_CHARACTERS = 2000
HACKERNEWS_DEPTH = 2


def copied(name: str) -> Converter:
    """The file as it is, compressed if the target's name ends in .gz."""

    def copy(checkout: Path, target: Path) -> None:
        content = (checkout / name).read_bytes()
        target.write_bytes(gzip.compress(content) if target.suffix == ".gz" else content)

    return copy


def gathered(*patterns: str, **renamed: str) -> Converter:
    """A folder of the files that match, each under its own name or the one given for its stem."""

    def gather(checkout: Path, target: Path) -> None:
        target.mkdir()
        for file in (file for pattern in patterns for file in checkout.glob(pattern)):
            shutil.copy(file, target / file.with_stem(renamed.get(file.stem, file.stem)).name)

    return gather


def r_columns(file: Path, names: Sequence[str]) -> pd.DataFrame:
    """Those columns of the one data frame in an R file. A nested frame is a dict of arrays."""
    import rdata

    def convert(part: Any) -> Any:
        factors: Any = {"factor": rdata.conversion.DEFAULT_CLASS_MAP["factor"]}
        return rdata.conversion.convert(part, constructor_dict=factors, default_encoding="utf-8")

    with warnings.catch_warnings(action="ignore"):  # of R classes that have no Python twin
        table: Any = rdata.parser.parse_file(file).object
        table = table.value[0] if file.suffix == ".rda" else table
        columns = dict(zip(convert(table.attributes)["names"], table.value, strict=True))
        return pd.DataFrame({name: convert(columns[name]) for name in names})


def politeness(checkout: Path, target: Path) -> None:
    """Each request with its normalised rating, without raters' ids or the one email address."""
    names = {"Request": "text", "Normalized Score": "politeness"}
    tables = (
        pd.read_csv(file).rename(columns=names).assign(site=file.name.partition(".")[0])
        for file in sorted(checkout.glob(POLITENESS))
    )
    rows = pd.concat(tables)[["site", *names.values()]]
    rows[~rows["text"].str.contains("AT gmail.com", regex=False)].to_csv(target, index=False)


def agreement(checkout: Path, target: Path) -> None:
    """The same tables, in UTF-8."""
    target.mkdir()
    for file in checkout.glob(AGREEMENT):
        table = pd.read_csv(file, encoding="cp1252", encoding_errors="replace")
        table.to_csv(target / file.name, index=False)


def profiles(checkout: Path, target: Path) -> None:
    table = pd.read_csv(checkout / PROFILES).rename(columns={"pid": "person"})
    table.sort_values("person").to_csv(target, index=False)


def surveys(checkout: Path, target: Path) -> None:
    """Each study's Qualtrics export, as it is."""
    target.mkdir()
    for file in checkout.glob(EXPORTS):
        study = file.parents[1].name
        shutil.copy(file, target / f"{RENAMED.get(study, study)}.csv")


def _of_every_study(checkout: Path, pattern: str) -> pd.DataFrame:
    files = {file.parents[1].name: file for file in sorted(checkout.glob(pattern))}
    return pd.concat(
        pd.read_csv(file).assign(study=RENAMED.get(study, study))
        for study, file in files.items()
        if study != LEFT_OUT
    )


def _answers(checkout: Path) -> pd.DataFrame:
    names = {"variable_name": "question", "TWIN_ID": "person"}
    rows = _of_every_study(checkout, ANSWERS).rename(columns=names).dropna(subset="person")
    keys = ["study", "question", "person"]
    wide = rows.astype({"person": int}).pivot_table("value", keys, "respondent_type")
    return wide[["human", "twin"]].dropna().reset_index()


def answers(checkout: Path, target: Path) -> None:
    """What each person and their twin answered."""
    _answers(checkout).to_csv(target, index=False)


def wave4(checkout: Path, target: Path) -> None:
    """The answers of people and of five kinds of twin, with a row for each `source` and person."""
    tables = {k: pd.read_csv(checkout / WAVE4.format(name)) for k, name in WAVE4_SOURCES.items()}
    pd.concat(tables, names=["source"]).droplevel(1).to_csv(target)


def pew_twins(checkout: Path, target: Path) -> None:
    """For each option of each Pew question, how many people and how many twins chose it."""
    twins = pd.read_csv(checkout / PEW[1], index_col=0)
    rows = [
        {"id": name, "wave": name.rpartition("_")[2]}
        | {"question": asked["question"].rpartition(" [")[0], "option": option}
        | {"human": asked["choice_counts"].get(str(code), 0), "twins": sum(twins.loc[name] == code)}
        for name, asked in json.loads((checkout / PEW[0]).read_bytes()).items()
        for code, option in enumerate(asked["choices"], 1)
    ]
    pd.DataFrame(rows).to_csv(target, index=False)


def figures(checkout: Path, target: Path) -> None:
    """The authors' results for each question. Its scale's width follows from its accuracy."""
    names = {
        "variable name": "question",
        "sample size": "n",
        "correlation between the responses from humans vs. their twins": "correlation",
        "accuracy between humans vs. their twins": "accuracy",
    }
    kept = [*names.values(), "mean_human", "mean_twin", "std_human", "std_twin"]
    table = _of_every_study(checkout, FIGURES).rename(columns=names)[["study", *kept]]
    rows = _answers(checkout)
    errors = (rows["human"] - rows["twin"]).abs().groupby([rows["study"], rows["question"]]).mean()
    table = table.merge(errors.rename("error").reset_index())
    width = (table.pop("error") / (1 - table["accuracy"])).round()
    low = pd.Series(1.0, table.index).where(width.notna())
    for pattern, lowest in LOWEST.items():
        low[table["question"].str.match(pattern)] = lowest
    table.assign(scale_min=low, scale_max=low + width).to_csv(target, index=False)


def gss(checkout: Path, target: Path) -> None:
    """The people who were interviewed in 2010 and again in 2012."""
    asked = GSS_ANSWERS.split()
    rows = r_columns(checkout / GSS, ["firstid", "wave", *GSS_PROFILE.split(), *asked])
    first, second = (
        rows[rows["wave"] == n].set_index("firstid").drop(columns="wave") for n in (1, 2)
    )
    table = first.join(second[asked].dropna(how="all"), how="inner", rsuffix="_retest")
    table.index = pd.RangeIndex(1, len(table) + 1, name="person")
    table.to_csv(target)


def upworthy(checkout: Path, target: Path) -> None:
    """The listed tests, each with its one listed image. Repeats are added up."""
    names = {"clickability_test_id": "test", "test_week": "week", "eyecatcher_id": "image"}
    rows = pd.read_parquet(checkout / UPWORTHY).rename(columns=names)
    rows = rows.merge(pd.read_csv(UPWORTHY_TESTS))
    arms = rows.groupby(["test", "week", "headline"], as_index=False)[
        ["impressions", "clicks"]
    ].sum()
    arms.assign(headline=arms["headline"].str.strip()).to_csv(target, index=False)


def _unnested(file: Path, nested: str, others: list[str]) -> pd.DataFrame:
    """The rows on all participants and no single hypothesis, with their nested tables laid out."""
    rows = r_columns(file, [*others, "hypothesis", "participants", nested])
    rows = rows[rows["hypothesis"].isna() & (rows["participants"] == "all")].dropna(subset=nested)
    return pd.concat(
        pd.DataFrame(row[nested]).assign(**{name: row[name] for name in others})
        for row in rows.to_dict("records")
    )


def hewitt(checkout: Path, target: Path) -> None:
    """Each measured effect, with a column for each model's prediction of it."""
    keys = ["study", "outcome.name", "reference_condition"]
    real = _unnested(checkout / HEWITT.format("experiments"), "df_reg", [*keys, "N_regression"])
    predicted = _unnested(checkout / HEWITT.format("predictions"), "df_llm", [*keys, "model"])
    keys.append("condition.name")
    wide = predicted.pivot(index=keys, columns="model", values="prediction").reset_index()
    real.merge(wide, how="left", on=keys).round(6).to_csv(target, index=False)


def meister(checkout: Path, target: Path) -> None:
    """A line for each model, method, group and question, with real and predicted shares."""
    rows = []
    for file in sorted(checkout.glob("results/*/*/*/*/**/*.json")):
        dataset, method, model, steering, *rest = file.relative_to(checkout / "results").parts
        if dataset in MEISTER_SETS and steering in MEISTER_STEERING and file.stem in MEISTER_GROUPS:
            about = {"dataset": dataset, "method": method, "model": model, "steering": steering}
            about |= {"wave": "".join(rest[:-2]), "group_var": rest[-2], "group": file.stem}
            for question, result in json.loads(file.read_bytes()).items():
                sides = {"human": "expected_results", "predicted": "avg_actual_results"}
                shares = {side: result.get(key) for side, key in sides.items()}
                rows.append(about | {"question": question} | shares)
    pd.DataFrame(rows).to_json(target, orient="records", lines=True, double_precision=5)


def splits(platform: str) -> dict[str, str]:
    """The split of each thread in the set, by id."""
    index = pd.read_csv(INDEX, dtype=str)
    return dict(index.loc[index["platform"] == platform, ["id", "split"]].to_numpy())


def _aliased(thread: Thread) -> Thread:
    """Authors become `op`, `bot`, `u1`, `u2` ..., so that no user's name is kept."""
    names: dict[str | None, str | None] = {None: None, POSTER: POSTER}
    comments = []
    for comment in thread.comments:
        alias = "bot" if comment.by_bot else names.setdefault(comment.author, f"u{len(names) - 1}")
        comments.append(comment.model_copy(update={"author": alias}))
    return thread.replace(comments=comments)


def reddit_threads(archive: Path) -> Iterator[Thread]:
    for name, split in splits("reddit").items():
        for thread in reddit.read_pages(Source(archive / "src/dump" / name / "index.json")):
            yield _aliased(thread).replace(split=split)


def hackernews_threads(archive: Path) -> Iterator[Thread]:
    raw = archive / "data/raw"
    for name, split in splits("hackernews").items():
        story = Source(raw / "items" / f"{name}.json").first
        comments = [
            row | {"time": row["timeiso"]}
            for _, row in Source(raw / "comments" / f"{name}.json").rows()
        ]
        page = read_text(raw / "articles" / f"{name}.md").split("Markdown Content:", 1)[-1]
        page = re.sub(r"\[([^][]*)\]\([^()]*\)", r"\1", re.sub(r"!\[[^][]*\]\([^()]*\)", "", page))
        more = {"text": page.strip()[:ARTICLE_CHARACTERS], "depth_cap": HACKERNEWS_DEPTH}
        thread = hackernews.as_thread(story | {"time": story["timeiso"]}, comments, name, **more)
        written = zip(thread.comments, comments, strict=True)
        plain = [c.model_copy(update={"text": row["textplain"].strip()}) for c, row in written]
        yield _aliased(thread.replace(comments=plain, split=split))


def synthpai_threads(archive: Path) -> Iterator[Thread]:
    for file in sorted(archive.glob("data/thread/generated_threads/json_threads/*/*.json")):
        post, comments = Source(file).first, list[Row]()
        for row, parent in descend(post["children"], lambda row: row["children"]):
            row["id"] = f"c{len(comments) + 1}"
            comments.append(row | {"parent": parent and parent["id"]})
        title, _, text = post["text"].removeprefix("Question:").partition("Question description:")
        about = {"platform": "simulated", "community": "SynthPAI", "topic": file.parent.name}
        yield Thread.parse(
            {"id": file.stem, **about, "title": title, "text": text, "comments": comments}, file
        )


def writer(read: Callable[[Path], Iterable[Thread]]) -> Callable[[Path, Path], None]:
    """A step that reads an archive's threads and writes them as one file."""
    return lambda archive, target: write_threads(read(archive), target)
