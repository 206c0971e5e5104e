"""Sealed forecasts: one YAML file, whose `sealed` part a digest covers.

The part is JSON text, so that saving the file again in an editor cannot change what it means.
Format 2 added the study's name and the digests of the development cases.
"""

import hashlib
import json
import re
import textwrap
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, TypeVar

from simkit.core import outputs
from simkit.core.entries import StoredTrial
from simkit.core.failures import require_results
from simkit.core.params import StudyParams
from simkit.core.trials import Trial
from simkit.errors import InputError
from simkit.io.cases import YAML_SUFFIXES
from simkit.io.files import read_text, read_yaml, write_text
from simkit.io.records import Date, Record, Text, Whole, format_up_to
from simkit.llm import ModelInfo
from simkit.privacy import redacted
from simkit.settings import resolve

P = TypeVar("P", bound=StudyParams)

FORMAT = 2
MAX_BYTES = 64 * 2**20
# What a sealed plan leaves open, and what has no meaning once the predictions are made.
UNSEALED = {"cases", "digest", "output_dir"}
UNSEALED |= {"concurrency", "timeout", "hosts", "scheduler", "token_cap"}
UNSEALED |= {"price", "dollar_cap", "offline"}
SPENT = {"n_cases", "predictions", "dev_cases"}

HEADER = """\
# A sealed forecast. Publish its digest now. Once the {outcome} is known, write it under its id,
# {how}. Then score it:
#   simkit run params/{study}/quick.yaml -p cases THIS_FILE -p digest THE_PUBLISHED_DIGEST
format: {format}
digest: "{digest}"
{outcome}s:
{blanks}
labelled_by:

# Any change below breaks the seal.
sealed: |
{sealed}
"""


class OpenCase(Record):
    """A case whose truth is not known yet."""

    id: Text
    stimulus: Any
    cluster: str = ""
    platform: str = ""
    date: Date | None = None


class Sealed(Record):
    """What the digest covers. `dev_cases` has a digest for each case that could be learned from."""

    outcome: ClassVar[str] = "outcome"

    made: str
    study: str = ""
    model: dict[str, Any]
    plan: dict[str, Any]
    dev_cases: dict[str, str] | None = None
    cases: tuple[OpenCase, ...]
    predictions: tuple[StoredTrial, ...]

    @classmethod
    def of(
        cls,
        params: StudyParams,
        model: ModelInfo,
        cases: Iterable[Any],
        examples: Iterable[Any],
        trials: Sequence[Trial],
    ) -> Self:
        """Those trials, with the plan for scoring them, as of now."""
        require_results(trials, params.baseline)
        plan = outputs.parameters_of(params)
        fields = {
            "made": datetime.now(UTC).isoformat(timespec="seconds"),
            "study": params.study.name,
            "model": asdict(model),
            "plan": {name: value for name, value in plan.items() if name not in UNSEALED | SPENT},
            "dev_cases": {each.id: each.digest for each in examples},
            "cases": tuple(cases),
            "predictions": [row | {"notes": {}} for row in outputs.trial_records(trials)],
        }
        return cls.model_validate(fields)

    def cautions(self, among: Collection[str] | None = None) -> list[str]:
        """Why its cases, or those `among` them, may not have been forecasts at all."""
        cases = self.cases if among is None else [c for c in self.cases if c.id in among]
        early = sorted((c.date, c.id) for c in cases if c.date and str(c.date) < self.made[:10])
        found = []
        if early:
            found.append(
                f"{len(early)} of {len(cases)} cases are dated before the seal ({early[0][1]} on "
                f"{early[0][0]}), so their {self.outcome}s may have been known already."
            )
        if self.dev_cases is None:
            found.append(
                "This forecast does not record its development cases, so it cannot show that "
                "no predictor was fitted on the cases that it predicted."
            )
        return found

    def write(self, path: Path, how: str) -> str:
        """Writes the file, and gives its digest. `how` tells its reader how to write an outcome."""
        content = redacted(self.model_dump(mode="json", by_alias=True))
        text = HEADER.format(
            outcome=self.outcome,
            how=how,
            study=self.study,
            format=FORMAT,
            digest=(digest := digest_of(content)),
            blanks="\n".join(f"  {_as_key(each.id)}:" for each in self.cases),
            sealed=textwrap.indent(json.dumps(content, indent=1), "  "),
        )
        write_text(path, text)
        return digest


def _as_key(name: str) -> str:
    """YAML needs a long key to be marked."""
    quoted = json.dumps(name, ensure_ascii=not name.isprintable())
    return quoted if len(quoted) < 1000 else f"? {quoted}\n  "


class Forecast(Record):
    """The file: the sealed part, and the outcomes that have been written in since."""

    format: Annotated[Whole, format_up_to(FORMAT)]
    digest: str
    sealed: Sealed
    outcomes: dict[str, Any] | None = None
    labelled_by: str | None = None

    @classmethod
    def read(cls, path: Path, published: str | None = None, study: str = "") -> Self:
        """Refuses one that does not match its own digest, the `published` one, or the `study`."""
        fields = verified(path, published)
        if study and (own := fields["sealed"].get("study", study)) != study:
            raise InputError(f"{path}: it is a forecast of the {own} study. Score it with that.")
        forecast = cls.parse(fields, path)
        for name in (forecast.outcomes or {}).keys() - {c.id for c in forecast.sealed.cases}:
            raise InputError(
                f"{path}: {forecast.sealed.outcome}s: '{name}' was not forecast. "
                "Correct or remove it."
            )
        return forecast

    @property
    def known(self) -> dict[str, Any]:
        """The outcomes that have been filled in, by case."""
        return {
            name: given for name, given in (self.outcomes or {}).items() if given not in (None, "")
        }

    def notes(self, path: Path) -> list[str]:
        """What a report on it must say. It refuses a forecast with nothing to score."""
        sealed, outcome = self.sealed, self.sealed.outcome
        if not self.known:
            raise InputError(
                f"{path}: {outcome}s: none is filled in yet. Add those that are known."
            )
        notes = [
            f"A forecast sealed at {sealed.made}, scored by its sealed plan. It counts as one only "
            f"if {self.digest} was published before the {outcome}s came."
        ]
        if sealed.dev_cases:
            notes[0] += f" It lists the {len(sealed.dev_cases)} development cases that it had."
        if left := len(sealed.cases) - len(self.known):
            notes.append(
                f"{left} of {len(sealed.cases)} forecasts have no {outcome} yet, and are left out."
            )
        return [*notes, *sealed.cautions(self.known)]


def digest_of(sealed: Any) -> str:
    """SHA-256 of the JSON with sorted keys, no spaces and ASCII escapes."""
    text = json.dumps(sealed, sort_keys=True, separators=(",", ":"))
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"


def new_file(path: Path) -> Path:
    """Checks, before any work, that a YAML file can be written there and would replace nothing."""
    if path.exists():
        raise InputError(f"{path}: it exists, and is never overwritten. Name another with --out.")
    if path.suffix.lower() not in YAML_SUFFIXES:
        raise InputError(f"--out: {path} should end in .yaml.")
    outputs.check_writable(path.parent)
    return path


def is_forecast(path: Any) -> bool:
    path = resolve(path) if isinstance(path, str) else path
    if not isinstance(path, Path) or path.suffix.lower() not in YAML_SUFFIXES or not path.is_file():
        return False
    return bool(re.search(r"^sealed:", read_text(path, MAX_BYTES), re.MULTILINE | re.IGNORECASE))


def verified(path: Path, published: str | None = None) -> dict[str, Any]:
    """The file's fields, if its sealed part matches its own digest and the `published` one."""
    given = read_yaml(path, MAX_BYTES, words=True)  # yes and no may be a poll's options
    fields = {str(key).lower(): value for key, value in given.items()}
    try:
        content = json.loads(fields["sealed"])
        actual = digest_of(content) if isinstance(content, Mapping) else None
    except (ValueError, TypeError, KeyError, RecursionError):
        content = actual = None
    stated = {"its digest": fields.get("digest"), "the published digest": published or actual}
    for which, digest in stated.items():
        if not actual or str(digest).strip().lower().rpartition(":")[2] != actual[7:]:
            raise InputError(
                f"{path}: sealed: it does not match {which}, so it was changed after it was "
                "sealed, or is another forecast. Restore the file, and leave `sealed` as it is."
            )
    return fields | {"sealed": content}


def as_planned(params: P, kind: type[Forecast] = Forecast, **changes: Any) -> P:
    """Where `cases` names a sealed forecast, its plan replaces these parameters."""
    digest = getattr(params, "digest", None)
    if not is_forecast(params.cases):
        if digest:
            raise InputError(f"digest: {params.cases} is not a sealed forecast. Remove `digest`.")
        return params
    if params.predictions:
        raise InputError("predictions: they were not sealed with the forecast. Remove them.")
    plan = kind.read(path := resolve(str(params.cases)), digest, params.study.name).sealed.plan
    plan = {**params.when_absent, **plan}
    return params.parse(plan | params.model_dump(include=UNSEALED) | changes, path)
