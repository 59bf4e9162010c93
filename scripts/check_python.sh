#!/usr/bin/env bash
# Builds the wheel, installs it, and runs its tests, the manual's examples and the notebooks: check_python.sh VENV
# The environment needs maturin, pytest, pandas, matplotlib, ase, freud-analysis, nbclient and ipykernel.
set -euo pipefail
export PATH=$(realpath "${1:?give the folder of a virtual environment}")/bin:$PATH
cd "$(dirname "$0")/.."
root=$PWD scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

maturin build --release --out "$scratch"
pip install --quiet --force-reinstall --no-deps "$scratch"/warpball-*.whl
cd "$scratch"
pytest -q -p no:cacheprovider "$root/python/tests"
sed -n '/^```python/,/^```$/{/^```/!p}' "$root/docs/python.md" | python - >/dev/null
jupyter-execute --timeout 300 "$root"/examples/notebooks/*.ipynb
