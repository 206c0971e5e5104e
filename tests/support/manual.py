"""The manual's pages, and the code blocks in them."""

import re
from pathlib import Path

from support.inputs import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# A block's first line, where it is a comment that names a file, says where to save it.
BLOCK = re.compile(r"^```(\w+)\n(?:# ([\w/]+\.\w+)\n)?(.*?)^```", re.M | re.S)


def blocks_to_run(page, language):
    """The page's blocks in that language, in order. Its files are saved as they are reached."""
    for kind, name, code in BLOCK.findall(page.read_text()):
        if name:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(code)
        elif kind == language:
            yield code
