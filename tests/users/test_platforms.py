"""What installation promises: the platforms, and shipped cases that are found from anywhere."""

import shutil
import subprocess
from pathlib import Path

import pytest
from support.inputs import ROOT

import simkit


@pytest.mark.parametrize(
    ("version", "processor", "said"), [("12.7", "arm64", "macOS 13"), ("14.1", "x86_64", "Intel")]
)
def test_a_mac_that_cannot_work_is_refused_before_anything_is_built(version, processor, said):
    (tools := Path("tools").absolute()).mkdir()
    (tools / "cut").symlink_to(shutil.which("cut"))
    stand_ins = {
        "uname": f'[ "$1" ] && echo {processor} || echo Darwin',
        "sw_vers": f"echo {version}",
    }
    for name, script in stand_ins.items():
        (tools / name).write_text(f"#!/bin/sh\n{script}\n")
        (tools / name).chmod(0o755)
    command = ["/bin/sh", ROOT / "scripts/install.sh"]
    done = subprocess.run(command, env={"PATH": str(tools)}, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "") and said in done.stderr


def test_the_shipped_reaction_cases_are_found_outside_a_workspace():
    def mixed(stimulus, context):
        return simkit.Reaction(sentiment={"positive": 0.3, "mixed": 0.4, "negative": 0.3})

    terms = {"predictors": [mixed], "baseline": "mixed", "control_cases": 0}
    run = simkit.run("reactions", n_cases=3, **terms)
    assert not Path("cases").exists() and len(run.manifest["cases"]) == 3 and run.failures.empty
