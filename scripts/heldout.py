"""The labels behind the judges and the fast scoring models, and their held-out accuracy.

The audit notebook and the scripts that fit those models share it, so that they split labels alike.
"""

import csv
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from simkit import stats
from simkit.errors import InputError
from simkit.io.datasets import find_dataset
from simkit.io.threads import iter_threads
from simkit.seeds import derive_seed
from simkit.settings import bundled, resolve
from simkit.studies.reactions.metrics.judges import Judge, read_ahead
from simkit.studies.threads.metrics import classifiers
from simkit.studies.threads.metrics.catalogue import OFFENCE
from simkit.studies.threads.metrics.instruments import Instruments
from simkit.studies.threads.metrics.scores import top

STEP = 2000


def data_folder() -> Path | None:
    """The folder of datasets, if it has people's labels."""
    argkp = find_dataset("labels-argkp") or resolve("labels/argkp")
    return argkp.parents[1] if argkp.is_dir() else None


def _table(items: Iterable, labels: Iterable, held_out: Iterable[bool]) -> pd.DataFrame:
    rows = zip(items, labels, held_out, strict=True)
    return pd.DataFrame(rows, columns=["item", "labels", "held_out"])


def _emotion(folder: Path) -> pd.DataFrame:
    """GoEmotions' dev split is fitted on, and its test split held out."""
    names = (folder / "labels/goemotions/labels.txt").read_text().split()
    tables = []
    for split in ("dev", "test"):
        file = folder / f"labels/goemotions/{split}.tsv"
        rows = pd.read_csv(file, sep="\t", header=None, quoting=csv.QUOTE_NONE, dtype=str)
        labels = [tuple(names[int(i)] for i in cell.split(",")) for cell in rows[1]]
        tables.append(_table(rows[0], labels, [split == "test"] * len(rows)))
    return pd.concat(tables, ignore_index=True)


def _politeness(folder: Path) -> pd.DataFrame:
    """As in the corpus's paper, the top quarter is polite and the bottom quarter impolite."""
    rows = pd.read_csv(folder / "labels/politeness.csv")
    classes = pd.qcut(rows["politeness"], [0, 0.25, 0.75, 1], ["impolite", "neutral", "polite"])
    return _table(rows["text"], zip(classes, strict=True), rows.index % 5 == 0)


def _story(folder: Path) -> pd.DataFrame:
    """These are model-labelled: see scripts/labels/README.md."""
    rows = pd.read_csv(bundled("scripts/labels/story.csv"), dtype=str)
    texts = {
        (platform, comment.id): comment.text
        for platform in rows["platform"].unique()
        for thread in iter_threads(folder / f"threads/{platform}.jsonl.gz")
        for comment in thread.comments
    }
    items = [texts[key] for key in zip(rows["platform"], rows["comment_id"], strict=True)]
    labels = [("story" if cell == "1" else "other",) for cell in rows["story"]]
    return _table(items, labels, rows["split"] == "heldout")


def _disagreement(folder: Path) -> pd.DataFrame:
    """Replies to one comment stay on one side of the split."""
    names = ("CovidVaccine", "MaskMandate")
    rows = pd.concat(pd.read_csv(folder / f"labels/agreement/SubReddit-{n}.csv") for n in names)
    rows = rows.dropna()
    labels = [(("disagree", "neutral", "agree")[relation],) for relation in rows["relation"]]
    pairs = zip(rows["quote_text"], rows["response_text"], strict=True)
    return _table(pairs, labels, [derive_seed(text) % 5 == 0 for text in rows["quote_text"]])


def _offence(folder: Path) -> pd.DataFrame:
    """People's turns in ToxiChat, whose test split is held out, and a fifth of Surge's comments."""
    tables = []
    for split in ("train", "dev", "test"):
        threads = pd.read_json(folder / f"labels/toxicity/toxichat-{split}.jsonl.gz", lines=True)
        turns = pd.DataFrame(list(threads["reddit_thread"].explode()))
        turns = turns.assign(rude=turns["offense_label"] == "Offensive", held_out=split == "test")
        tables.append(turns.assign(source="ToxiChat"))
    surge = pd.read_csv(folder / "labels/toxicity/surge.csv")
    surge = surge.assign(rude=surge["is_toxic"] == "Toxic", held_out=surge.index % 5 == 0)
    rows = pd.concat([*tables, surge.assign(source="Surge")])
    # Threads share their opening posts, and a text that was fitted on is not held out.
    rows = rows.assign(text=rows["text"].str.strip().str.removeprefix("Title: "))
    rows = rows.sort_values("held_out", kind="stable").drop_duplicates("text")
    labels = [(OFFENCE if rude else "safe",) for rude in rows["rude"]]
    return _table(rows["text"], labels, rows["held_out"]).assign(source=list(rows["source"]))


_READERS: dict[str, Callable[[Path], pd.DataFrame]] = {
    "emotion": _emotion,
    "politeness": _politeness,
    "story": _story,
    "disagreement": _disagreement,
    OFFENCE: _offence,
}


def labelled(signal: str, folder: Path) -> pd.DataFrame:
    """Columns `item`, `labels` (each is right) and `held_out`, from a folder of datasets."""
    try:
        return _READERS[signal](folder)
    except FileNotFoundError as error:
        raise InputError(
            f"{error.filename}: no such file. Run `simkit fetch all`, or set SIMKIT_DATA."
        ) from None


def vectors_for(items: Iterable) -> dict[str, np.ndarray]:
    """The shared encoder's vectors for texts, or pairs of texts."""
    texts = [text for item in items for text in (item if isinstance(item, tuple) else (item,))]
    instruments, vectors = Instruments("fast", ["embeddings"]), {}
    for start in range(0, len(texts), STEP):
        vectors.update(instruments.read([texts[start : start + STEP]], []).vectors)
    return vectors


def evaluate(
    folder: Path, signals: Iterable[str] = classifiers.SIGNALS, limit: int | None = None
) -> pd.DataFrame:
    """A row an instrument: its held-out accuracy against always giving the commonest label.

    `low`, `high` and `verdict` are for the paired gain in accuracy. Balanced accuracy is the mean
    over classes of the share that is found, and `auc` that of one class against the rest.
    `limit` takes a fixed sample of so many labels.
    """
    rows = []
    for signal in signals:
        table = labelled(signal, folder)
        majority = table.loc[~table["held_out"], "labels"].explode().mode()[0]
        held_out = table[table["held_out"]].sample(frac=1, random_state=0)[:limit].sort_index()
        items, labels = list(held_out["item"]), list(held_out["labels"])
        probabilities = classifiers.predict(signal, items, vectors_for(items))
        truth = pd.DataFrame([dict.fromkeys(item, 1.0) for item in labels]).fillna(0)
        guesses = {
            "instrument": [top(item) for item in probabilities],
            "majority": [majority] * len(probabilities),
        }
        right = pd.DataFrame({n: map(tuple.__contains__, labels, g) for n, g in guesses.items()})
        scores = right.astype(float).rename_axis("case").reset_index()
        scores = scores.melt("case", var_name="predictor").assign(metric="accuracy")
        gain = stats.contrast(scores, "majority").iloc[0]
        guessed = pd.get_dummies(guesses["instrument"]).reindex(columns=truth.columns, fill_value=0)
        rows.append(
            {
                "instrument": signal,
                "n": len(items),
                "accuracy": right["instrument"].mean(),
                "majority_accuracy": right["majority"].mean(),
                **gain[["low", "high", "verdict"]],
                "balanced_accuracy": ((guessed * truth).sum() / truth.sum()).mean(),
                "majority_balanced_accuracy": 1 / truth.shape[1],
                "auc": roc_auc_score(truth, pd.DataFrame(probabilities)[truth.columns]),
            }
        )
    return pd.DataFrame(rows)


def evaluate_toxicity(folder: Path, limit: int | None = None) -> pd.DataFrame:
    """The AUC of the offence classifier, and of Detoxify where it loads, on held-out labels.

    A row is one instrument on one source, with a 95% interval. `limit` takes a fixed sample.
    """
    table = labelled(OFFENCE, folder).query("held_out").sample(frac=1, random_state=0)[:limit]
    probabilities = (
        Instruments("fast", [OFFENCE, "detoxify"]).read([list(table["item"])], []).probabilities
    )
    rows = []
    for signal, name in [(OFFENCE, OFFENCE), ("detoxify", "toxicity")]:
        for source, part in table.groupby("source") if signal in probabilities else ():
            rude = [OFFENCE in labels for labels in part["labels"]]
            auc = stats.resampled(
                roc_auc_score, rude, [probabilities[signal][t][name] for t in part["item"]]
            )
            rows.append({"instrument": signal, "labels": source, **auc})
    return pd.DataFrame(rows)


def argkp_pairs(datasets: Path, split: str) -> pd.DataFrame:
    """Columns topic, argument, key_point and match. No topic is in two splits."""
    try:
        labels, arguments, points = (
            pd.read_csv(datasets / "labels" / "argkp" / f"{name}_{split}.csv")
            for name in ("labels", "arguments", "key_points")
        )
    except FileNotFoundError as error:
        raise InputError(
            f"{error.filename}: no such file. Run `simkit fetch all`, or set SIMKIT_DATA."
        ) from None
    pairs = labels.merge(arguments, on="arg_id").merge(points[["key_point_id", "key_point"]])
    return pairs.assign(match=pairs["label"] == 1)[["topic", "argument", "key_point", "match"]]


def ukp_pairs(datasets: Path) -> pd.DataFrame:
    """UKP ASPECT in ArgKP's columns. As in its paper, high or some similarity is a match."""
    if not (file := datasets / "labels" / "ukp-aspect.tsv").is_file():
        raise InputError(f"{file}: no such file. Run `simkit fetch all`, or set SIMKIT_DATA.")
    pairs = pd.read_csv(file, sep="\t", quoting=csv.QUOTE_NONE)
    pairs = pairs.rename(columns={"sentence_1": "argument", "sentence_2": "key_point"})
    return pairs.assign(match=pairs.pop("label").isin(["HS", "SS"]))


def likenesses(pairs: pd.DataFrame, judge: Judge) -> np.ndarray:
    """The judge's reading of each pair."""
    texts = list(zip(pairs["argument"], pairs["key_point"], pairs["topic"], strict=True))
    read_ahead(judge, texts)
    return np.array(
        [judge.likeness([ours], [theirs], topic)[0, 0] for ours, theirs, topic in texts]
    )


def kappa(first: np.ndarray, second: np.ndarray) -> float:
    """Cohen's κ."""
    chance = sum(np.mean(first == label) * np.mean(second == label) for label in np.unique(first))
    return float((np.mean(first == second) - chance) / (1 - chance)) if chance < 1 else np.nan
