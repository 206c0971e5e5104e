"""Sealed forecasts: one YAML file, whose `sealed` part a digest covers.

The part is JSON text, so that saving the file again in an editor cannot change what it means.
Format 2 added the study's name and the digests of the development cases.
"""

import hashlib
import json
import re
import textwrap
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, TypeVar, cast

from simkit.core import earlier, outputs
from simkit.core.checks import Check, notes
from simkit.core.entries import StoredTrial
from simkit.core.folders import INCIDENTAL, check_writable
from simkit.core.params import StudyParams
from simkit.core.trials import Item, as_json, cause_of
from simkit.errors import InputError
from simkit.io.cases import YAML_SUFFIXES, case_files
from simkit.io.files import read_text, read_yaml, write_text
from simkit.io.records import Date, Record, Text, Whole, format_up_to
from simkit.llm import ModelInfo
from simkit.privacy import redacted
from simkit.settings import resolve

P = TypeVar("P", bound=StudyParams)

FORMAT = 2
MAX_BYTES = 64 * 2**20
# What a sealed plan leaves open, and what has no meaning once the predictions are made.
UNSEALED = INCIDENTAL - {"seed"} | {"cases", "digest", "decisions"}
SPENT = {"n_cases", "predictions", "dev_cases"}

BY_TABLE = "write the path of the cases, with their outcomes, after `outcomes:`"
HEADER = """\
# A sealed forecast. Publish its digest now. Once the {outcome} is known,
# {how}. Then score it:
#   simkit run params/{study}/quick.yaml -p cases THIS_FILE -p digest THE_PUBLISHED_DIGEST
format: {format}
digest: "{digest}"
{outcome}s:
{blanks}
labelled_by:{labelled_by}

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

    def require_like(self, first: "Sealed", path: object) -> None:
        """Refuses to be scored together with one of another model or plan."""
        ours, theirs = ({**each.plan, "model": each.model.get("name")} for each in (self, first))
        if differing := [name for name in ours if theirs.get(name, ours[name]) != ours[name]]:
            raise InputError(
                f"{path}: {', '.join(differing)}: not as in the first forecast of its folder, so "
                "they cannot be scored together. Use another folder."
            )

    def write(self, path: Path, how: str) -> str:
        """Writes the file, and gives its digest. `how` tells its reader how to write an outcome."""
        content = redacted(self.model_dump(mode="json", by_alias=True))
        return self._write(path, how, content, {}, "")

    def fill(self, path: Path, how: str, outcomes: Mapping[str, Any], labelled_by: str) -> None:
        """Writes its file again, with those outcomes and the same digest."""
        self._write(path, how, verified(path)["sealed"], outcomes, labelled_by)

    def _write(
        self, path: Path, how: str, content: Any, outcomes: Mapping[str, Any], labelled_by: str
    ) -> str:
        filled = {name: f" {json.dumps(outcome)}" for name, outcome in outcomes.items()}
        lines = (f"  {_as_key(each.id)}:{filled.get(each.id, '')}" for each in self.cases if how)
        text = HEADER.format(
            outcome=self.outcome,
            how=f"write it under its id, {how}" if how else BY_TABLE,
            study=self.study,
            format=FORMAT,
            digest=(digest := digest_of(content)),
            blanks="\n".join(lines),
            labelled_by=labelled_by and f" {json.dumps(labelled_by)}",
            sealed=textwrap.indent(json.dumps(content, indent=1), "  "),
        )
        write_text(path, text)
        return digest


def _as_key(name: str) -> str:
    """YAML needs a long key to be marked."""
    quoted = json.dumps(name, ensure_ascii=not name.isprintable())
    return quoted if len(quoted) < 1000 else f"? {quoted}\n  "


class Forecast(Record):
    """The file: the sealed part, and the outcomes that have been written in since.

    In their place it may name a source of cases, as a study's `cases` would.
    """

    format: Annotated[Whole, format_up_to(FORMAT)]
    digest: str
    sealed: Sealed
    outcomes: dict[str, Any] | str | None = None
    labelled_by: str | None = None
    _parts: Sequence[Sealed] = ()

    @classmethod
    def of(
        cls,
        params: StudyParams,
        model: ModelInfo,
        cases: Mapping[str, Any],
        dev_cases: Mapping[str, str],
        predictions: Iterable[Mapping[str, Any]],
    ) -> Sealed:
        """The sealed part for those predictions, with the plan for scoring them, as of now."""
        plan = outputs.parameters_of(params)
        fields = {
            "made": datetime.now(UTC).isoformat(timespec="seconds"),
            "study": params.study.name,
            "model": asdict(model),
            "plan": {name: value for name, value in plan.items() if name not in UNSEALED | SPENT},
            "dev_cases": dev_cases,
            "cases": [cls.opened(name, case) for name, case in cases.items()],
            "predictions": [{**row, "notes": {}} for row in predictions],
        }
        return cast(Sealed, cls.model_fields["sealed"].annotation).model_validate(fields)

    @staticmethod
    def opened(name: str, case: Any) -> Any:
        """The case as it is sealed, without its truth."""
        about = {
            key: getattr(case, key) for key in ("cluster", "platform", "date") if hasattr(case, key)
        }
        return OpenCase(id=name, stimulus=as_json(case.as_stimulus()), **about)

    @classmethod
    def read(cls, path: Path, published: str | None = None, study: str = "") -> Self:
        """Refuses one that does not match its own digest, the `published` one, or the `study`.

        The forecasts in a folder are read as one.
        """
        if path.is_dir():
            if published:
                raise InputError(f"digest: {path} is a folder. Compare each file's digest instead.")
            return cls.joined({file: cls.read(file, None, study) for file in case_files(path)})
        fields = verified(path, published)
        if study and (own := fields["sealed"].get("study", study)) != study:
            raise InputError(f"{path}: it is a forecast of the {own} study. Score it with that.")
        forecast = cls.parse(fields, path)
        for name in forecast.known.keys() - {c.id for c in forecast.sealed.cases}:
            raise InputError(
                f"{path}: {forecast.sealed.outcome}s: '{name}' was not forecast. "
                "Correct or remove it."
            )
        return forecast

    @classmethod
    def joined(cls, parts: Mapping[Path, Self]) -> Self:
        """Forecasts of different cases, which one model made under one plan."""
        first, seen = next(iter(parts.values())).sealed, set[str]()
        for file, part in parts.items():
            part.sealed.require_like(first, file)
            for name in seen & (names := {case.id for case in part.sealed.cases}):
                raise InputError(f"{file}: '{name}' was forecast before. Remove one file.")
            seen |= names
        each = [part.sealed for part in parts.values()]
        sealed = first.model_copy(
            update={
                "cases": tuple(case for part in each for case in part.cases),
                "predictions": tuple(row for part in each for row in part.predictions),
            }
        )
        outcomes = {name: given for part in parts.values() for name, given in part.known.items()}
        makers = dict.fromkeys(filter(None, (part.labelled_by for part in parts.values())))
        changes = {"sealed": sealed, "outcomes": outcomes, "labelled_by": "; ".join(makers)}
        whole = next(iter(parts.values())).model_copy(update=changes)
        whole._parts = each
        return whole

    @property
    def known(self) -> dict[str, Any]:
        """The outcomes that have been filled in, by case."""
        written = self.outcomes if isinstance(self.outcomes, dict) else {}
        return {name: given for name, given in written.items() if given not in (None, "")}

    def resolved(self, case: Any, outcome: Any) -> Any:
        """The case with its truth. Both its stimulus and the `outcome` come as plain JSON."""
        return Item(case.id, case.stimulus, outcome, case.cluster, case.platform)

    def cases(self, path: object, how: str) -> Iterator[Any]:
        """Those whose outcomes have been written in. `how` says how one should be."""
        known = self.known
        if known and not how:
            raise InputError(f"{path}: outcomes: they cannot be written here. Instead, {BY_TABLE}.")
        for case in (case for case in self.sealed.cases if case.id in known):
            try:
                yield self.resolved(case, known[case.id])
            except (ValueError, TypeError, AttributeError) as error:
                raise InputError(
                    f"{path}: outcomes: {case.id}: {cause_of(error)} Write it {how}."
                ) from None

    def among(self, cases: Mapping[str, Any], source: str) -> dict[str, Any]:
        """Those of the cases that were forecast, which must show what they showed then."""
        forecast = [case for case in self.sealed.cases if case.id in cases]
        for case in forecast:
            if redacted(as_json(cases[case.id].as_stimulus())) != case.stimulus:
                raise InputError(
                    f"{source}: {case.id}: it is not the case that was forecast. Change only its "
                    "outcome."
                )
        return {case.id: cases[case.id] for case in forecast}

    def checks(self, path: object, known: Collection[str]) -> list[Check]:
        """What a report on those cases must say. It refuses a forecast with nothing to score."""
        sealed, outcome = self.sealed, self.sealed.outcome
        if not known:
            raise InputError(
                f"{path}: {outcome}s: none is filled in yet. Add those that are known."
            )
        text = (
            f"A forecast sealed at {sealed.made}, scored by its sealed plan. It counts as one only "
            f"if {self.digest} was published before the {outcome}s came."
        )
        if self._parts:
            text = (
                f"{len(self._parts)} sealed forecasts, scored by their plan. They count as "
                f"such only if their digests were published before the {outcome}s came."
            )
        if sealed.dev_cases:
            text += f" It lists the {len(sealed.dev_cases)} development cases that it had."
        checks = [Check("sealed", "note", text)]
        if left := len(sealed.cases) - len(known):
            text = (
                f"{left} of {len(sealed.cases)} forecasts have no {outcome} yet, and are left out."
            )
            checks.append(Check("unresolved", "caution", text))
        cautions = (text for part in self._parts or [sealed] for text in part.cautions(known))
        return [*checks, *notes("weak_seal", cautions, "caution")]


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
    check_writable(path.parent)
    return path


def is_forecast(path: Any) -> bool:
    """Whether it is the file of one, or a folder of them."""
    path = resolve(path) if isinstance(path, str) else path
    if isinstance(path, Path) and path.is_dir():
        return any(map(is_forecast, case_files(path)[:1]))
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


def named_by(params: Any, kind: type[Forecast]) -> Forecast | None:
    """The sealed forecast that `cases` names, if it does, checked against any published digest."""
    cases, digest = getattr(params, "cases", None), getattr(params, "digest", None)
    if is_forecast(cases):
        return kind.read(resolve(str(cases)), digest, params.study.name)
    if digest:
        raise InputError(f"digest: {cases} is not a sealed forecast. Remove `digest`.")
    return None


def as_planned(params: P, kind: type[Forecast]) -> P:
    """Where `cases` names a sealed forecast, its plan replaces these parameters."""
    if not (forecast := named_by(params, kind)):
        return params
    if params.predictions:
        raise InputError("predictions: they were not sealed with the forecast. Remove them.")
    plan = earlier.stored_params(params.study.name, forecast.sealed.plan)
    return params.parse(plan | params.model_dump(include=UNSEALED), params.cases)
