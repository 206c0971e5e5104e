"""The index page of a batch."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from urllib.parse import quote

from simkit.core.folders import set_aside
from simkit.io.files import write_text
from simkit.privacy import redacted

CAUTION = "Each run's verdict stands alone. Among many runs, some will name a winner by chance."
PAGE = """\
<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
body {{ font: 16px/1.55 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; }}
section {{ border-left: 5px solid #0173b2; padding: 0 1.2rem; margin: 1.5rem 0; }}
section.failed {{ border-color: #d55e00; }}
h1, body > p {{ padding: 0 0.7rem; }}
h2 {{ font-size: 1.1rem; overflow-wrap: anywhere; }}
p {{ margin: 0.3rem 0; white-space: pre-line; overflow-wrap: anywhere; }}
</style>
</head>
<body>
<h1>{title}</h1>
<p>{caution}</p>
{sections}
</body>
</html>
"""


@dataclass(frozen=True)
class Entry:
    """`state` is finished, skipped or failed. `lines` are the verdict, or the error."""

    folder: Path
    state: str
    lines: Sequence[str]


def render_index(entries: Sequence[Entry], home: Path) -> str:
    sections = []
    for entry in entries:
        place = Path(os.path.relpath(entry.folder, home)).as_posix()
        name = f'<a href="{quote(place)}/report.html">{escape(place)}</a>'
        if entry.state == "failed":
            name = f"{escape(entry.folder.name)}: failed"
        lines = "".join(f"<p>{escape(line)}</p>" for line in redacted(entry.lines[:4]))
        sections.append(f'<section class="{entry.state}"><h2>{name}</h2>{lines}</section>')
    failed = sum(entry.state == "failed" for entry in entries)
    title = f"{len(entries) - failed} of {len(entries)} runs finished"
    return PAGE.format(title=title, caution=CAUTION, sections="\n".join(sections))


def write_index(entries: Sequence[Entry], file: Path) -> None:
    """It replaces only an earlier index, which is known by its caution."""
    if file.is_file() and CAUTION.encode() not in file.read_bytes():
        set_aside(file)
    write_text(file, render_index(entries, file.parent))
