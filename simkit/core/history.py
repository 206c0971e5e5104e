"""A run's history: its first plan and inputs, and which of them differ now."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from simkit.core.folders import INCIDENTAL
from simkit.core.manifests import checksum
from simkit.io.frames import Frame
from simkit.privacy import redacted
from simkit.settings import resolve

# These say how a run is carried out, where its inputs are and what it shows, and are no plan.
UNPLANNED = INCIDENTAL - {"seed"} | {"cases", "dev_cases", "train", "digest", "decisions"}
UNPLANNED |= {"withhold_real_text", "show_people", "export_inputs", "human", "synthetic"}


def input_digests(value: Any, name: str = "") -> dict[str, str]:
    """A hash of each DataFrame and file among the parameters, by names such as `synthetic.acme`."""
    if isinstance(value, Frame):
        return {name: hashlib.sha256(json.dumps(value.rows()).encode()).hexdigest()[:16]}
    if isinstance(value, dict | list):
        parts = value.items() if isinstance(value, dict) else enumerate(value)
        found = (input_digests(part, f"{name}.{key}".lstrip(".")) for key, part in parts)
        return {place: digest for each in found for place, digest in each.items()}
    with suppress(OSError, ValueError, RuntimeError):  # most texts are not paths
        if isinstance(value, str) and resolve(value).is_file():
            return {name: checksum(resolve(value))}
    return {}


def differing(then: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    """The names that have a digest in both, and not the same one. `then` has passed the gate."""
    return [name for name, digest in redacted(now).items() if then.get(name, digest) != digest]


def first_of(manifest: Mapping[str, Any]) -> dict[str, Any]:
    """What the first scoring of a run's predictions recorded."""
    own = {part: manifest.get(part, {}) for part in ("finished", "parameters", "inputs", "cases")}
    return manifest.get("history", {}).get("first", own)


def replanned(manifest: Mapping[str, Any], asked: Mapping[str, Any]) -> dict[str, Any]:
    """The parts of the first plan that differ once `asked` is applied, with their new values."""
    plan = first_of(manifest)["parameters"]
    given = manifest.get("history", {}).get("replanned", {}) | dict(asked)
    return {k: v for k, v in given.items() if k not in UNPLANNED and v != plan.get(k)}


def voids(changes: Mapping[str, Any]) -> bool:
    """Whether those changes of plan could pick a winner. A margin has no part in a p-value."""
    return bool(changes.keys() - {"margin"})
