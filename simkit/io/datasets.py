"""Public datasets: their pinned sources and credits, finding them on disk, and fetching them.

Each comes from one git commit. A commit's id is a checksum of all its files, and git verifies it.
"""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from simkit.errors import InputError, SimkitError, suggest
from simkit.io import polis, upstream
from simkit.io.frames import Frame, TableSource
from simkit.io.upstream import Converter, copied, gathered
from simkit.settings import bundled, resolve, setting, user_cache

MIROBENCH_DOMAINS = ("credit_cards", "laptops", "cell_phones", "cameras", "headphones")

# The datasets of real threads, whose names are those of their platforms.
PLATFORMS = ("reddit", "hackernews")
GITHUB = "https://github.com"
TIMEOUT = 3600


@dataclass(frozen=True)
class Dataset:
    """`build(checkout, target)` makes the file or folder `place` from the `wanted` paths."""

    place: str
    repository: str
    commit: str
    wanted: tuple[str, ...]
    build: Converter
    credit: str = ""


_TWIN = "TianyiPeng/Twin-2K-500-Mega-Study", "1b84feea57320dd1abbbce2fe4a26f3f4e56fe44"
_TWIN_CREDIT = "Twin-2K-500 and its mega-study (Toubia, Peng and colleagues, 2025), Apache-2.0."
_SYN_DIGITS = "yw3453/syn-digits", "db891b6f821c914455b11763a96679864bf4fc48"
_TOXICHAT = "abaheti95/ToxiChat", "c1ffebd76596481b26aab35074816641b076f992"
_ARGKP = ("kpm_data/*.csv", "test_data/*.csv")
_GOEMOTIONS = tuple(f"goemotions/data/{name}" for name in ("dev.tsv", "test.tsv", "emotions.txt"))


def _made(
    place: str, source: tuple[str, str], paths: Sequence[str], build: Converter, credit: str
) -> Dataset:
    return Dataset(place, *source, tuple(f"/{path}" for path in paths), build, credit)


def _as_it_is(place: str, source: tuple[str, str], path: str, credit: str) -> Dataset:
    return _made(place, source, [path], copied(path), credit)


# A name's part before a hyphen names its whole family.
DATASETS = {
    "reddit": _made(
        "threads/reddit.jsonl.gz",
        ("maifeeulasad/LocalLLaMA", "13e832a4fadc38d511727eb5d98aa27ec87d92e8"),
        ["src/dump/*/index.json"],
        upstream.writer(upstream.reddit_threads),
        "Posts and comments belong to their authors; the repository has the MIT licence.",
    ),
    "hackernews": _made(
        "threads/hackernews.jsonl.gz",
        ("ivanvyazinin/hn-distill", "21c64e9728e96e536ffa24cced19c64aa8b50e29"),
        ["data/raw/"],
        upstream.writer(upstream.hackernews_threads),
        "Stories and comments belong to their authors; the repository states no licence.",
    ),
    "synthpai": _made(
        "threads/synthpai.jsonl.gz",
        ("eth-sri/SynthPAI", "ba9edc9c8aa1d398bc43bb619a8d859351df9d9c"),
        ["data/thread/generated_threads/json_threads/"],
        upstream.writer(upstream.synthpai_threads),
        "SynthPAI (Yukhymenko and others, 2024), MIT licence.",
    ),
    "mirobench": _made(
        "mirobench",
        ("yyu6/MiroBench", "e809a952ba8cef8439fd9767cdb878da7a1d25b7"),
        [
            f"mirobench/data/{domain}/{part}/"
            for domain in MIROBENCH_DOMAINS
            for part in ("reference_scores", "products")
        ],
        lambda checkout, target: shutil.move(checkout / "mirobench/data", target),
        "MiroBench; see its repository for the terms.",
    ),
    "polis": _made(
        "polls/polis.csv",
        ("compdemocracy/openData", "0bc2ce0f32c673f68da20b57bce15c457aa787b5"),
        ["*/comments.csv", "*/summary.csv"],
        polis.write_dataset,
        "Gathered with Polis, and published by The Computational Democracy Project, CC BY 4.0.",
    ),
    "upworthy": _made(
        "experiments/upworthy.csv.gz",
        ("elilk2/Upworthy-Analysis-Project", "5ff635b171053909b1d63617732924f206b0945b"),
        [upstream.UPWORTHY],
        upstream.upworthy,
        "The Upworthy Research Archive (Matias and others, 2021), CC BY 4.0.",
    ),
    "published-hewitt": _made(
        "published/hewitt-effects.csv.gz",
        (
            "insperatum/predicting-social-science-experiments-archive",
            "e726f97bd4e440028a5597964226ef4dd2d7d47c",
        ),
        [upstream.HEWITT.format(name) for name in ("experiments", "predictions")],
        upstream.hewitt,
        "Hewitt, Ashokkumar, Ghezae and Willer, CC0.",
    ),
    "published-twin2k": _as_it_is(
        "published/twin2k-specifications.csv",
        _TWIN,
        "post_metric_calculation/joint_vector_metrics.csv",
        _TWIN_CREDIT,
    ),
    "published-twin2k-wave4": _made(
        "published/twin2k-wave4.csv.gz",
        _SYN_DIGITS,
        [upstream.WAVE4.format(name) for name in upstream.WAVE4_SOURCES.values()],
        upstream.wave4,
        "SYN-DIGITS (arXiv 2604.07513), MIT licence, on the Twin-2K-500 panel, CC BY 4.0.",
    ),
    "published-pew-twins": _made(
        "published/pew-twins.csv.gz",
        _SYN_DIGITS,
        upstream.PEW,
        upstream.pew_twins,
        "SYN-DIGITS (arXiv 2604.07513), MIT licence, on Pew Research Center's surveys (OpinionQA).",
    ),
    "published-meister": _made(
        "published/meister-distributions.jsonl.gz",
        (
            "nicolemeister/benchmarking-distributional-alignment",
            "36869b56b214b5ddce13dc234d62b4cbce3706cd",
        ),
        [f"results/{name}/" for name in upstream.MEISTER_SETS],
        upstream.meister,
        "Meister, Guestrin and Hashimoto (arXiv 2411.05403); the repository states no licence.",
    ),
    **{
        f"published-argyle-{year}": _as_it_is(
            f"published/argyle-anes-{year}.csv",
            ("wingated/out_of_one_many", "683bf2576c9fec805a371bbb48c7d8492c7b53f9"),
            f"Study2_Data/full_results_{year}_2.csv",
            "Argyle and others (2023), on the American National Election Studies; MIT licence.",
        )
        for year in (2012, 2016, 2020)
    },
    "people-profiles": _made(
        "people/profiles.csv",
        (
            "cotycolson-sudo/twin2k-business-intelligence",
            "af606c0422207708c06004e37c8c2962171e6f3d",
        ),
        [upstream.PROFILES],
        upstream.profiles,
        "The Twin-2K-500 panel (Toubia and others, 2025), CC BY 4.0.",
    ),
    "people-surveys": _made(
        "people/surveys", _TWIN, [upstream.EXPORTS], upstream.surveys, _TWIN_CREDIT
    ),
    "people-answers": _made(
        "people/answers.csv.gz", _TWIN, [upstream.ANSWERS], upstream.answers, _TWIN_CREDIT
    ),
    "people-figures": _made(
        "people/published.csv",
        _TWIN,
        [upstream.ANSWERS, upstream.FIGURES],
        upstream.figures,
        _TWIN_CREDIT,
    ),
    "people-gss": _made(
        "people/gss-2010-panel.csv",
        ("kjhealy/gssr", "827d7f0b305ef8a61e312621af1919276d915f86"),
        [upstream.GSS],
        upstream.gss,
        "The General Social Survey (NORC), through Kieran Healy's gssr package.",
    ),
    "labels-argkp": _made(
        "labels/argkp",
        ("IBM/KPA_2021_shared_task", "2f5e2d5ad5a387fe731da2f00b423ce1d845c5d2"),
        _ARGKP,
        gathered(*_ARGKP),
        "ArgKP (Bar-Haim and others, 2020; IBM), CDLA-Sharing-1.0.",
    ),
    "labels-ukp": _as_it_is(
        "labels/ukp-aspect.tsv",
        ("Heidelberg-NLP/amr-argument-sim", "ff57654e2ef7406f6bf3c8fa91bd9fc99f7dd9f3"),
        "data/UKP_ASPECT.tsv",
        "UKP ASPECT (Reimers and others, 2019); its licence is unchecked, so only test on it.",
    ),
    "labels-goemotions": _made(
        "labels/goemotions",
        ("google-research/google-research", "2adf640a14f11025ae5a9d0ec493b78530d276d3"),
        _GOEMOTIONS,
        gathered(*_GOEMOTIONS, emotions="labels"),
        "GoEmotions (Demszky and others, 2020; Google), Apache-2.0.",
    ),
    "labels-politeness": _made(
        "labels/politeness.csv",
        ("sudhof/politeness", "0449a15089479ee94ecad6b1698e8f3a2e5637ce"),
        [upstream.POLITENESS],
        upstream.politeness,
        "The Stanford Politeness Corpus (Danescu-Niculescu-Mizil and others, 2013), Apache-2.0.",
    ),
    "labels-agreement": _made(
        "labels/agreement",
        ("YuanyuanLei69/SubReddit_agreement_dataset", "692fbddc754c6a5ba1386d8305a0eb9d9bc2d45c"),
        [upstream.AGREEMENT],
        upstream.agreement,
        "Lei and Huang (2022), who ask to be cited; the repository states no licence.",
    ),
    **{
        f"labels-toxichat-{split}": _as_it_is(
            f"labels/toxicity/toxichat-{split}.jsonl.gz",
            _TOXICHAT,
            f"data/ToxiChat/{split}.jsonl",
            "ToxiChat (Baheti and others, 2021), CC BY-SA. It holds offensive text.",
        )
        for split in ("train", "dev", "test")
    },
    "labels-surge": _as_it_is(
        "labels/toxicity/surge.csv",
        ("surge-ai/toxicity", "ea80324b95ed7e3cc787bdb6faeb763fcc0ae258"),
        "toxicity_en.csv",
        "Surge AI, MIT licence. It holds offensive text.",
    ),
}


def _dataset(name: str) -> Dataset:
    if name not in DATASETS:
        raise InputError(f"no dataset is named '{name}'. {suggest(name, DATASETS)}")
    return DATASETS[name]


def family(name: str) -> list[str]:
    """The datasets that a name stands for: its own, those of its family, or `all`."""
    members = [key for key in DATASETS if name in ("all", key) or key.startswith(f"{name}-")]
    return members or [name]


def find_file(place: str) -> Path | None:
    """That path in `SIMKIT_DATA`, or else in the user's cache. This never uses the network."""
    named = setting("SIMKIT_DATA")
    folders = [*([resolve(named)] if named else []), user_cache() / "data"]
    return next(filter(Path.exists, (folder / place for folder in folders)), None)


def find_dataset(name: str) -> Path | None:
    return find_file(_dataset(name).place)


def require_dataset(name: str) -> Path:
    if path := find_dataset(name):
        return path
    raise InputError(
        f"the dataset '{name}' is not here. Run `simkit fetch {name}`, or set SIMKIT_DATA to a "
        f"folder that holds {DATASETS[name].place}."
    )


def locate(name: str | Path) -> Path:
    """A path, or else the dataset of that name."""
    path = resolve(name)
    return require_dataset(str(name)) if str(name) in DATASETS and not path.exists() else path


def fetch(name: str) -> Path:
    """Downloads a public dataset, unless it is here already. It appears only when complete.

    Args:
        name: One of the names in docs/formats.md.

    Returns:
        The path of its file or folder.

    Example:
        >>> pd.read_csv(simkit.fetch("upworthy"))  # doctest: +SKIP
    """
    if path := find_dataset(name):
        return path
    dataset = DATASETS[name]
    target = user_cache() / "data" / dataset.place
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".fetching-", dir=target.parent) as scratch:
            checkout, draft = Path(scratch, "checkout"), Path(scratch, target.name)
            _check_out(dataset, checkout)
            dataset.build(checkout, draft)
            draft.replace(target)
    except OSError as error:
        raise SimkitError(f"{target}: cannot be written ({error}). Check the disk.") from None
    return target


def _check_out(dataset: Dataset, folder: Path) -> None:
    """Downloads only the wanted files of the one commit. `SIMKIT_GIT_HOST` names a mirror."""
    url = f"{(setting('SIMKIT_GIT_HOST') or GITHUB).rstrip('/')}/{dataset.repository}"
    if not shutil.which("git"):
        raise SimkitError("Fetching needs git. Install it, or set SIMKIT_DATA to the datasets.")
    folder.mkdir()
    # A hook or an alias may have set variables that would point git at the user's own repository.
    hidden = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    environment = {key: value for key, value in os.environ.items() if key not in hidden}
    environment |= {"GIT_TERMINAL_PROMPT": "0", "GIT_LFS_SKIP_SMUDGE": "1"}
    for step in (
        ["init", "--quiet"],
        ["remote", "add", "origin", url],
        ["sparse-checkout", "set", "--no-cone", *dataset.wanted],
        ["fetch", "--quiet", "--depth=1", "--filter=blob:none", "origin", dataset.commit],
        ["-c", "core.autocrlf=false", "checkout", "--quiet", dataset.commit],
    ):
        try:
            subprocess.run(
                ["git", *step],
                cwd=folder,
                env=environment,
                timeout=TIMEOUT,
                check=True,
                capture_output=True,
            )
        except subprocess.SubprocessError as error:
            said = (getattr(error, "stderr", None) or b"no answer").decode(errors="replace")
            raise SimkitError(
                f"{url}: commit {dataset.commit[:12]} could not be fetched "
                f"({' '.join(said.split())[:200]}). Check your connection, or set SIMKIT_DATA to a "
                f"folder that holds {dataset.place}."
            ) from None


def locate_table(source: str | Frame, default: str | None = None) -> TableSource:
    """As `locate`, for a parameter that may hold a DataFrame, or a `default` that ships."""
    if isinstance(source, Frame):
        return source
    return bundled(source) if source == default else locate(source)
