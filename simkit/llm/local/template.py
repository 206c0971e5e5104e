"""What a chat template is told of the date and of thinking, so that a prompt never changes."""

import datetime as dt
import re
from pathlib import Path
from typing import Any

TODAY = dt.datetime(2025, 7, 1)
TEMPLATE_SETTINGS: dict[str, Any] = {"enable_thinking": False, "reasoning_effort": "low"}


def with_fixed_date(template: str) -> str:
    """The template with each call for today's date replaced by what it gives on `TODAY`."""
    call = r"""strftime_now\(\s*(["'])(.*?)\1\s*\)"""
    return re.sub(call, lambda found: repr(TODAY.strftime(found[2])), template)


def template_tag(folder: Path) -> str:
    """The part of a model's digest that holds those settings, if its template reads any."""
    files = [*folder.glob("chat_template.*"), *folder.glob("tokenizer_config.json")]
    template = b"".join(file.read_bytes() for file in files)
    reads_any = any(name.encode() in template for name in ("strftime_now", "reasoning_effort"))
    return f"-{TODAY:%Y%m%d}-unthinking" if reads_any else ""


def for_llama_cpp(template: str) -> str:
    """The template with a fixed date, or "" if it reads none.

    llama.cpp also hands every template today's date in two variables.
    """
    dates = f"{{% set date_string, datetime = ['{TODAY:%d %b %Y}', '{TODAY:%b %d %Y}'] %}}"
    reads_any = re.search(r"\b(strftime_now|date_string|datetime)\b", template)
    return dates + with_fixed_date(template) if reads_any else ""
