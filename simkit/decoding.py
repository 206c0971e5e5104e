"""Turning bytes into text, and telling the user of input that was read with a doubt."""

import re
import sys
from functools import cache
from pathlib import Path

import chardet

from simkit.errors import InputError

UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
# With no list to choose from, chardet misreads short Windows-1252 files.
ENCODINGS = (*UNICODE, "cp1252", "cp1251", "gb18030")


def decode(raw: bytes, where: object, secret: bool = False) -> str:
    """The text, in whichever of `ENCODINGS` chardet finds. An older code page gets a warning.

    The warning quotes the first doubtful words, unless the text is `secret`.
    """
    fits = chardet.detect_all(raw, True, include_encodings=ENCODINGS, max_bytes=len(raw) or 1)
    # One accented letter fits several code pages equally, and Western Europe's is the commonest.
    best = max(fits, key=lambda fit: (fit["confidence"], fit["encoding"] == "Windows-1252"))
    encoding = best["encoding"] or "utf-8"
    try:
        text = raw.decode(encoding)
    except UnicodeDecodeError as error:
        raise InputError(
            f"{where}: not a text file in a known encoding (byte {error.start + 1:,} is not "
            f"{encoding}). Save it as UTF-8 text."
        ) from None
    if encoding.lower() not in UNICODE and (sample := re.search(r"[^\0-\x7f].{0,30}", text)):
        line = text.count("\n", 0, sample.start()) + 1
        found_there = "a character outside ASCII" if secret else repr(sample[0].strip())
        warn(
            f"{where}: it is not UTF-8, and was read as {encoding}. Line {line} then has "
            f"{found_there}. If that is garbled, correct the file and save it as UTF-8."
        )
    return text


def warn(message: str) -> None:
    """Prints a warning once, however often its file is read."""
    _print_once(message, Path.cwd())


@cache
def _print_once(message: str, folder: Path) -> None:
    """The same relative path in another `folder` is another file."""
    print(f"Warning: {message}", file=sys.stderr)
