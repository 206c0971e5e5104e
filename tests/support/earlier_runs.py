"""Runs of a real model that stay as they are when the reference runs are made again.

Their predictions are those of the first release's reference runs, by SmolLM2-360M. Each file in
`earlier/` is compressed, and the reports, plots and prompts are left out, of the manifests too.

- `reactions-quick`: 30 cases and two seeds, with the release's reader and the embedding judge.
- `reactions-headline`: 120 cases and three seeds. Only its `scores` and `ranks` are kept.
- `people`: 100 people for each of five tasks, without `roleplay_reasoned`.
- `threads`: 60 threads, scored without Detoxify. The text of real posts and comments is withheld.
"""

import lzma
from pathlib import Path


def earlier_run(name, folder=None):
    """Unpacks that run into `folder`, or else `earlier/NAME`, and returns the folder."""
    folder = Path(folder or f"earlier/{name}")
    folder.mkdir(parents=True)
    for file in Path(__file__).with_name("earlier").joinpath(name).iterdir():
        (folder / file.stem).write_bytes(lzma.decompress(file.read_bytes()))
    return folder.absolute()
