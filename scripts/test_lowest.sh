#!/bin/sh
# Runs the tests with each library at the lowest version that pyproject.toml declares.
# Arguments go to pytest. The environment is .venv-lowest/, unless LOWEST_PREFIX names another.
set -eu

PREFIX="${LOWEST_PREFIX:-$(pwd)/.venv-lowest}"
PYTHON="${PYTHON:-python3.11}"

# Exact pins, so that a bound which another library rules out is an error, and is not raised unseen.
PINS="$("$PYTHON" -c '
import tomllib
with open("pyproject.toml", "rb") as file:
    project = tomllib.load(file)["project"]
for each in project["dependencies"] + project["optional-dependencies"]["dev"]:
    print(each.replace(">=", "=="))
')"
TORCH="$(echo "$PINS" | grep '^torch==')"

# Either way, torch is its CPU build.
if [ -d "$PREFIX" ]; then
    echo "Using $PREFIX. Delete it to start afresh."
elif command -v micromamba >/dev/null 2>&1; then
    micromamba create --yes --quiet --prefix "$PREFIX" --channel conda-forge \
        python=3.11 pip "py$TORCH=cpu*"
else
    "$PYTHON" -m venv "$PREFIX"
    "$PREFIX/bin/python" -m pip install --quiet "$TORCH" --index-url https://download.pytorch.org/whl/cpu
fi
# shellcheck disable=SC2086
"$PREFIX/bin/python" -m pip install --quiet --no-compile --editable . $PINS
PATH="$PREFIX/bin:$PATH" OMP_NUM_THREADS=1 "$PREFIX/bin/python" -m pytest "$@"
