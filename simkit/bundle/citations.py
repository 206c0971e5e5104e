"""BibTeX for the data and the models that a run used.

A paper is cited only if it is in `references.bib`. Anything else is cited by what the run
recorded of it, and nothing is guessed.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from simkit.core.predictors import name_of
from simkit.io.datasets import DATASETS, PLATFORMS
from simkit.report.export import latex_text
from simkit.studies.reactions.predictors.crowd import CLASSIFIER
from simkit.studies.reactions.predictors.stance import ENCODERS
from simkit.studies.reactions.reader_control import REAL_CROWD

# By the key of each paper, what calls for it in the name of a model or engine, or in a credit.
PAPERS = {
    "smollm2": "SmolLM2",
    "oasis": "^engine oasis",
    "mirofish": "^engine mirofish",
    "upworthy": "Upworthy Research Archive",
    "twin2k": "Twin-2K-500",
    "social_insure": "Cai, de Janvry and Sadoulet",
    "thornton_hiv": r"Thornton \(2008\)",
}
# The dataset behind each source of cases that ships with simkit, and behind the published twins.
SOURCES = {
    "cases/polls/polis.csv": "polis",
    "cases/experiments/headlines.csv": "upworthy",
    "published": "people-answers",
}


def bibtex(manifest: Mapping[str, Any]) -> str:
    """An entry for simkit, and for each dataset, model, engine and paper that the run drew on."""
    entries = {"simkit": _entry("simkit", f"Version {manifest['packages']['simkit']}")}
    credits = list(manifest.get("credits", []))
    entries |= {f"data-{at}": _entry(credit) for at, credit in enumerate(credits, 1)}
    for name in _datasets(manifest):
        dataset = DATASETS[name]
        url = f"https://github.com/{dataset.repository}/tree/{dataset.commit}"
        entries[f"data-{name}"] = _entry(dataset.repository, dataset.credit, url)
        credits.append(dataset.credit)
    models = dict(_models(manifest))
    for name, digest in models.items():
        note = f"Digest {digest}" if digest else "An encoder of the stance classifier"
        key = "model-" + re.sub(r"\W+", "-", name, flags=re.ASCII)
        entries[key] = _entry(name, note, _address(name, digest))
    listed = manifest["parameters"].get("predictors", [])
    engines = [f"engine {name_of(e.get('use', e) if isinstance(e, dict) else e)}" for e in listed]
    used = "\n".join([*credits, *models, *engines])
    papers = Path(__file__).with_name("references.bib").read_text(encoding="utf-8").split("\n\n")
    by_key = {paper.partition("{")[2].partition(",")[0]: paper.strip() for paper in papers}
    cited = [by_key[key] for key, sign in PAPERS.items() if re.search(sign, used, re.I | re.M)]
    own = [
        f"@misc{{{key},\n  key = {{{latex_text(key)}}},\n{fields}\n}}"
        for key, fields in entries.items()
    ]
    return "\n\n".join([*own, *cited]) + "\n"


def _entry(title: str, note: str = "", url: str = "") -> str:
    fields = {
        "title": f"{{{latex_text(title)}}}",
        "howpublished": url and f"\\url{{{url}}}",
        "note": latex_text(note),
    }
    return ",\n".join(f"  {name} = {{{text}}}" for name, text in fields.items() if text)


def _address(name: str, digest: str) -> str:
    """That of a model from the Hugging Face Hub. A local folder has no commit for its digest."""
    repository = re.fullmatch(r"(?:hf/|gguf/|(?!ollama/|openai/))(\w[\w.-]*/[\w.-]+)", name)
    from_hub = not digest or re.match(r"[0-9a-f]{40}\b", digest)
    return f"https://huggingface.co/{repository[1]}" if repository and from_hub else ""


def _datasets(manifest: Mapping[str, Any]) -> list[str]:
    """Those that the parameters name, and those that the ids of the cases come from."""
    named = []
    for parameter in ("cases", "dev_cases", "train"):
        given = manifest["parameters"].get(parameter)
        named += [
            SOURCES.get(each, each) for each in (given if isinstance(given, list) else [given])
        ]
    # Someone's own cases from those platforms have such ids too.
    if Path(str(manifest["parameters"].get("cases"))).name == "cases":
        platforms = (str(case).partition("-")[0] for case in manifest.get("cases", ()))
        named += [name for name in platforms if name in PLATFORMS]
    if manifest["notebook"] == "threads" and "cases" in named:
        named += PLATFORMS
    return [name for name in dict.fromkeys(named) if name in DATASETS]


def _models(manifest: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """The name and digest of each language model, and of each model that scored."""
    found = [manifest.get("model", {}), *manifest.get("models", {}).values()]
    found += manifest.get("instruments", {}).get("models", {}).values()
    if "objection_f1" in manifest.get("glossary", {}).get("metrics", ["objection_f1"]):
        found += _judging_models(manifest.get("judge", {}))
    reader = manifest.get("reader", {})
    if reader.get("name") != CLASSIFIER:
        found.append(reader)
    elif reader.get("predictors") or REAL_CROWD in manifest.get("glossary", {}).get(
        "predictors", ()
    ):
        # The manifest has one digest for both, so an encoder that also judged gets the judge's.
        yield from ((name, "") for name in ENCODERS)
    yield from ((info["name"], info["digest"]) for info in found if info.get("digest"))


def _judging_models(judge: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """The NLI judge records its two models under one name."""
    if judge.get("kind") != "nli":
        return [judge]
    parts = zip(judge["name"].split(" with "), judge["digest"].split("+"), strict=False)
    return [{"name": name, "digest": digest} for name, digest in parts]
