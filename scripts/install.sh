#!/bin/sh
# Builds .venv/: from environment.yml where a conda tool is on PATH, else with venv and pip.
set -eu

# The CPU build that simkit is tested on. Any torch from 2.6 works.
TORCH_CPU="torch==2.13.0+cpu"
PREFIX="$(pwd)/.venv"

has() { command -v "$1" >/dev/null 2>&1; }
pip() { "$PREFIX/bin/python" -m pip --disable-pip-version-check "$@"; }

create() {
    rm -rf "$PREFIX"
    if has micromamba; then
        micromamba create --yes --quiet --prefix "$PREFIX" --file environment.yml
    elif has mamba; then
        CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true mamba env create --prefix "$PREFIX" --file environment.yml
    elif has conda; then
        CONDA_ALWAYS_YES=true conda env create --prefix "$PREFIX" --file environment.yml
    else
        for python in "${PYTHON:-python3}" python3.13 python3.12 python3.11; do
            if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
                "$python" -m venv "$PREFIX"
                return
            fi
        done
        echo "simkit needs Python 3.11 or later, or micromamba. Install one, or set PYTHON." >&2
        exit 1
    fi
}

# On Linux, plain `torch` is a CUDA build of several GB, which is wasted without a GPU.
install_cpu_torch() {
    pip install --quiet "$TORCH_CPU" 2>/dev/null ||
        pip install --quiet --retries 1 torch --index-url https://download.pytorch.org/whl/cpu ||
        echo "No CPU build of torch could be had, so pip will take the default one." >&2
}

refuse() {
    echo "$1 See docs/install.md." >&2
    exit 1
}

# pip would find these out late, and blame a library.
if [ "$(uname)" = Darwin ]; then
    if [ "$(sw_vers -productVersion | cut -d. -f1)" -lt 13 ]; then
        refuse "simkit needs macOS 13 or later."
    elif [ "$(uname -m)" = x86_64 ] && ! { has micromamba || has mamba || has conda; }; then
        refuse "pip has no PyTorch 2.6 for Intel Macs. Install micromamba, and run this again."
    fi
fi

echo "Building .venv/. The first time, this takes a few minutes."
if ! cmp -s environment.yml "$PREFIX/.environment.yml"; then
    create
    cp environment.yml "$PREFIX/.environment.yml"
fi
if [ "$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1 && ! pip show torch >/dev/null 2>&1; then
    install_cpu_torch
fi
pip install --quiet --editable ".[dev]"
