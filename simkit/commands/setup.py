"""`simkit doctor`, `fetch` and `engines`: what a study needs beforehand."""

import argparse
import sys

from simkit.commands.doctor import examine
from simkit.engines.oasis_install import install
from simkit.io import datasets


def doctor(arguments: argparse.Namespace) -> int:
    status = 0
    for finding in examine():
        print(f"{finding.state:7} {finding.subject:18} {finding.detail}", flush=True)
        status |= finding.state == "broken"
    return status


def fetch(arguments: argparse.Namespace) -> int:
    names = [each for name in arguments.names for each in datasets.family(name)]
    for name, found in {name: datasets.find_dataset(name) for name in names}.items():
        if not found:
            print(f"Fetching {name} from {datasets.DATASETS[name].repository}", file=sys.stderr)
        print(f"{name}: {datasets.fetch(name)}", flush=True)
        print(f"  Credit: {datasets.DATASETS[name].credit}", file=sys.stderr)
    return 0


def engines(arguments: argparse.Namespace) -> int:
    print(f"OASIS is ready, in {install(lambda text: print(text, flush=True))}.")
    return 0
