"""Reading text, YAML and JSON as people save them, within stated limits."""

import gzip
import json
import os
import re
import uuid
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from simkit.decoding import decode
from simkit.errors import InputError
from simkit.io.frames import TableSource

MAX_FILE_BYTES = 512 * 2**20
MAX_YAML_BYTES = 2**20
MAX_YAML_DEPTH = 50
MAX_YAML_NODES = 100_000

_TAG = "tag:yaml.org,2002:"
_NAMES = {"id", "cluster", "variant_of", "title"}


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """The file's bytes, unpacked if it is gzipped."""
    try:
        with path.open("rb") as file:
            too_large = os.fstat(file.fileno()).st_size > limit
            stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
            raw = b"" if too_large else stream.read(limit + 1)
    except FileNotFoundError:
        raise InputError(f"{path}: no such file. Check the path.") from None
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be read ({reason}). Check the file.") from None
    if too_large or len(raw) > limit:
        raise InputError(f"{path}: larger than the limit of {limit // 2**20} MB. Split the file.")
    return raw


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """The file's text, with Unix line ends."""
    text = decode(read_bytes(path, limit), path)
    if "\0" in text:
        raise InputError(f"{path}: not a text file. Save it as UTF-8 text.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_text(path: Path, text: str) -> None:
    """Writes the whole file or, if interrupted, leaves the old one. A `.gz` name is packed."""
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    raw = text.encode(errors="replace")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(gzip.compress(raw, mtime=0) if path.suffix == ".gz" else raw)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"{path}: cannot be written ({error.strerror}). Choose another path."
        ) from None


def suffix_of(path: Path) -> str:
    """The suffix in lower case, under any `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def stem_of(path: TableSource) -> str:
    """`gpt-4.1` for `gpt-4.1.csv.gz`."""
    return Path(path.stem).stem if path.name.lower().endswith(".gz") else path.stem


def visible_in(folder: Path, pattern: str = "*") -> Iterator[Path]:
    """What lies in the folder or below it, in order, without whatever is hidden."""
    for path in sorted(folder.rglob(pattern)):
        if not any(part.startswith(".") for part in path.relative_to(folder).parts):
            yield path


def read_jsonl(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each line's number and object. Blank lines are passed over."""
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", "nested too deeply")
            raise InputError(
                f"{path}: line {number}: not JSON ({reason}). Put one JSON object on each line."
            ) from None
        if not isinstance(row, dict):
            raise InputError(f"{path}: line {number}: expected a JSON object, in braces.")
        yield number, row


class _Loader(yaml.SafeLoader):
    """Refuses what PyYAML would silently lose, and leaves dates, ids and 007 as they are spelt."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, value in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"'{key.value}' is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
                if key.value.lower() in _NAMES and value.tag in (f"{_TAG}int", f"{_TAG}float"):
                    value.tag = f"{_TAG}str"
        return super().construct_mapping(node, deep)

    def construct_scalar(self, node: Any) -> Any:
        end, is_prose = node.end_mark, not node.style and " " in node.value
        if is_prose and re.match(r" #\w", end.buffer[end.pointer : end.pointer + 3]):
            raise yaml.MarkedYAMLError(problem="' #' would cut this text short", problem_mark=end)
        return super().construct_scalar(node)

    def whole_number(self, node: yaml.ScalarNode) -> int | str:
        return node.value if re.match(r"0\d", node.value) else self.construct_yaml_int(node)


class _WordLoader(_Loader):
    """Leaves yes, no, on, off, true and false as text too."""


_Loader.add_constructor(f"{_TAG}timestamp", lambda loader, node: node.value)
_Loader.add_constructor(f"{_TAG}int", _Loader.whole_number)
_WordLoader.add_constructor(f"{_TAG}bool", lambda loader, node: node.value)
# YAML 1.1 takes 1e-2 for text.
_Loader.add_implicit_resolver(f"{_TAG}float", re.compile(r"-?\d+e-\d+$"), list("-0123456789"))


def parse_yaml(text: str, where: str, words: bool = False) -> Any:
    """Parses `text`. `where` names its origin in errors; `words` keeps yes and no as text."""
    # Text pasted from a web page has no-break spaces where YAML needs plain ones.
    text = re.sub(
        r"(?m)^[ \xa0]*(- )?[\w ]+:\xa0|^ *\xa0[ \xa0]*", lambda m: m[0].replace("\xa0", " "), text
    )
    try:
        _check_size(text, where)
        return yaml.load(text, _WordLoader if words else _Loader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise InputError(
            f"{where}: {line}not valid YAML: {error.problem}. Indent with spaces, give each "
            "field once, and put quotes around text that contains ': ' or ' #'."
        ) from None
    except (yaml.YAMLError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{where}: not valid YAML: {error}") from None


def read_yaml(path: Path, limit: int = MAX_YAML_BYTES, words: bool = False) -> dict[str, Any]:
    """A YAML file of named fields. An empty file has none."""
    fields = parse_yaml(read_text(path, limit), str(path), words)
    if fields is None:
        return {}
    if not isinstance(fields, dict):
        raise InputError(f"{path}: expected lines of the form 'field: value'.")
    return fields


def _check_size(text: str, where: str) -> None:
    """Counts the nodes that aliases would expand to, without expanding them."""
    nodes = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, yaml.SafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, nodes))
            sizes[event.anchor] = MAX_YAML_NODES  # an alias inside its own anchor never ends
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = nodes - before
        nodes += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(opened) > MAX_YAML_DEPTH:
            raise InputError(f"{where}: nested deeper than {MAX_YAML_DEPTH} levels. Flatten it.")
        if nodes > MAX_YAML_NODES:
            raise InputError(
                f"{where}: expands to more than {MAX_YAML_NODES:,} values. Use fewer aliases."
            )
