"""Sealed forecasts: one YAML file, whose `sealed` part a digest covers.

The part is JSON text, so that saving the file again in an editor cannot change what it means.
"""

import hashlib
import json
import re
import textwrap
from pathlib import Path
from typing import Annotated, Any, Literal

from simkit.errors import InputError
from simkit.io.case_records import Announcement, Case, Truth
from simkit.io.cases import YAML_SUFFIXES
from simkit.io.files import read_text, read_yaml, write_text
from simkit.io.records import Record, Whole, format_up_to
from simkit.studies.reactions.data.predictions import PredictionRow

FORMAT = 1
MAX_BYTES = 64 * 2**20

HEADER = """\
# A sealed forecast. Publish its digest now. Once a reaction is known, write it under its id, with
# the fields of a case's `reaction`. Then score it:
#   simkit run params/reactions/quick.yaml -p cases THIS_FILE -p digest THE_PUBLISHED_DIGEST
format: {format}
digest: "{digest}"
reactions:
{reactions}
labelled_by:

# Any change below breaks the seal.
sealed: |
{sealed}
"""


class Wording(Announcement):
    """One that is a `variant_of` another gets that one's seeds, and so its personas."""

    variant_of: str = ""


class Sealed(Record):
    made: str
    model: dict[str, Any]
    plan: dict[str, Any]
    announcements: tuple[Wording, ...]
    predictions: tuple[PredictionRow, ...]


class Forecast(Record):
    format: Annotated[Whole, format_up_to(FORMAT)]
    digest: str
    sealed: Sealed
    reactions: dict[str, Truth | Literal[""] | None] | None = None
    labelled_by: str | None = None

    @property
    def cases(self) -> list[Case]:
        """The announcements whose reactions have been filled in."""
        return [
            Case(
                **each.model_dump(exclude={"variant_of", "cluster"}),
                cluster=each.cluster or each.variant_of or each.id,
                reaction=truth,
                labelled_by=self.labelled_by or "",
            )
            for each in self.sealed.announcements
            if (truth := (self.reactions or {}).get(each.id))
        ]


def digest_of(sealed: Any) -> str:
    """SHA-256 of the JSON with sorted keys, no spaces and ASCII escapes."""
    text = json.dumps(sealed, sort_keys=True, separators=(",", ":"))
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"


def write_forecast(sealed: Sealed, path: Path) -> str:
    """Writes the file, and gives its digest."""
    content = sealed.model_dump(mode="json")
    text = HEADER.format(
        format=FORMAT,
        digest=(digest := digest_of(content)),
        reactions="\n".join(f"  {json.dumps(each.id)}:" for each in sealed.announcements),
        sealed=textwrap.indent(json.dumps(content, indent=1), "  "),
    )
    write_text(path, text)
    return digest


def is_forecast(path: Path) -> bool:
    if path.suffix.lower() not in YAML_SUFFIXES or not path.is_file():
        return False
    return bool(re.search(r"^sealed:", read_text(path, MAX_BYTES), re.MULTILINE | re.IGNORECASE))


def read_forecast(path: Path, published: str | None = None) -> Forecast:
    """Refuses a forecast that does not match its own digest, or the one that was `published`."""
    fields = {str(key).lower(): value for key, value in read_yaml(path, MAX_BYTES).items()}
    try:
        content = json.loads(fields["sealed"])
        actual = digest_of(content)
    except (ValueError, TypeError, KeyError, RecursionError):
        content = actual = None
    stated = {"its digest": fields.get("digest"), "the published digest": published or actual}
    for which, digest in stated.items():
        if not actual or str(digest).strip().lower().rpartition(":")[2] != actual[7:]:
            raise InputError(
                f"{path}: sealed: it does not match {which}, so it was changed after it was "
                "sealed, or is another forecast. Restore the file, and fill in only `reactions`."
            )
    forecast = Forecast.parse(fields | {"sealed": content}, path)
    known = {each.id for each in forecast.sealed.announcements}
    for name in (forecast.reactions or {}).keys() - known:
        raise InputError(f"{path}: reactions: '{name}' was not forecast. Correct or remove it.")
    return forecast
