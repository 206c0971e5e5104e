"""Every released name imports from its released path, and takes the arguments that it took.

`fixtures/signatures.json.gz` holds what `describe` said of each name in the release. A class's
`members` are those whose names appear in the released notebooks, docs, benchmarks or scripts.
Optional parameters, optional fields, and entries of a dict or a tuple may be added.
"""

import dataclasses
import gzip
import inspect
import json
from functools import cached_property
from importlib import import_module
from pathlib import Path

import pytest
from pydantic import BaseModel

FIXTURES = Path(__file__).with_name("fixtures")
RELEASED = json.loads(gzip.decompress((FIXTURES / "signatures.json.gz").read_bytes()))
REQUIRED, OPAQUE = "<required>", "<not plain data>"
BY_NAME_ONLY = ("KEYWORD_ONLY", "VAR_KEYWORD")


def plain(value):
    """The value as JSON holds it, with `OPAQUE` for each part that JSON cannot hold."""
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, dict):
        return {str(key): plain(each) for key, each in value.items()}
    return OPAQUE


def parameters_of(function):
    """The name, kind and default of each parameter, in order."""
    return [
        [p.name, p.kind.name, REQUIRED if p.default is p.empty else plain(p.default)]
        for p in inspect.signature(function).parameters.values()
    ]


def default_of(field):
    return REQUIRED if field.is_required() else plain(field.get_default(call_default_factory=True))


def describe_member(owner, name):
    member = inspect.getattr_static(owner, name)
    if isinstance(member, property | cached_property) or not callable(getattr(owner, name)):
        return {"kind": "attribute"}
    parameters = parameters_of(getattr(owner, name))
    if inspect.isclass(owner) and not isinstance(member, classmethod | staticmethod):
        return {"kind": "method", "parameters": parameters[1:]}
    return {"kind": "function", "parameters": parameters}


def describe(thing):
    if inspect.ismodule(thing):
        return {"kind": "module"}
    if inspect.isclass(thing) and issubclass(thing, BaseModel):
        fields = thing.model_fields.items()
        return {
            "kind": "record",
            "fields": {name: default_of(field) for name, field in fields},
            "aliases": {name: field.alias for name, field in fields if field.alias},
        }
    if callable(thing):
        kind = "class" if inspect.isclass(thing) else "function"
        return {"kind": kind, "parameters": parameters_of(thing)}
    return {"kind": "constant", "type": type(thing).__name__, "value": plain(thing)}


def same_default(now, released):
    return now != REQUIRED if released == OPAQUE else now == released


def check_parameters(now, released):
    names, kept = [name for name, _, _ in now], [name for name, _, _ in released]
    assert [name for name in names if name in kept] == kept
    for position, (name, kind, default) in enumerate(released):
        _, kind_now, default_now = now[names.index(name)]
        assert kind_now == kind, f"{name} is of another kind"
        assert kind in BY_NAME_ONLY or names.index(name) == position, f"{name} has moved"
        assert same_default(default_now, default), f"{name} has another default"
    for name, kind, default in now:
        optional = default != REQUIRED or kind.startswith("VAR_")
        assert name in kept or optional, f"{name} is new and required"


def check_fields(now, released):
    for name, default in released.items():
        assert name in now, f"{name} is gone"
        improved = (name, default) == ("judge", "embedding")  # that judge remains, by its name
        assert improved or same_default(now[name], default), f"{name} has another default"
    assert [name for name in now if name not in released and now[name] == REQUIRED] == []


def check_value(now, released):
    if isinstance(released, dict):
        assert released.keys() <= now.keys()
        for key, value in released.items():
            check_value(now[key], value)
    elif isinstance(released, list):
        remaining = iter(now)
        assert all(entry in remaining for entry in released), f"{now} lacks some of {released}"
    else:
        assert released in (OPAQUE, now)


def imported(name):
    """As `from module import name` does it, which also finds a submodule."""
    module, _, attribute = name.partition(":")
    import_module(module)
    return getattr(__import__(module, fromlist=[attribute]), attribute)


@pytest.mark.parametrize("name", RELEASED)
def test_a_name_imports_and_keeps_its_arguments(name):
    now, released = describe(imported(name)), RELEASED[name]
    assert now["kind"] == released["kind"]
    if "parameters" in released:
        check_parameters(now["parameters"], released["parameters"])
    if "fields" in released:
        check_fields(now["fields"], released["fields"])
        assert released["aliases"].items() <= now["aliases"].items()
    if "value" in released:
        assert now["type"] == released["type"]
        check_value(now["value"], released["value"])


@pytest.mark.parametrize(
    ("name", "member"),
    [(name, member) for name in RELEASED for member in RELEASED[name].get("members", {})],
)
def test_a_member_remains_and_keeps_its_arguments(name, member):
    owner, released = imported(name), RELEASED[name]["members"][member]
    fields = [f.name for f in dataclasses.fields(owner)] if dataclasses.is_dataclass(owner) else []
    if member in [*fields, *getattr(owner, "model_fields", [])]:
        now = {"kind": "attribute"}  # to a caller, a field is as good as a property
    else:
        now = describe_member(owner, member)
    assert now["kind"] == released["kind"]
    check_parameters(now.get("parameters", []), released.get("parameters", []))
