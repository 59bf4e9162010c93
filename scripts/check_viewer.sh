#!/usr/bin/env bash
# The viewer's types, its page in Chromium, and its PDUs in another's decoder: check_viewer.sh BINARY
# Needs node, Python, and chromium on PATH or in CHROMIUM.
set -euo pipefail
binary=$(realpath "${1:?give the path of warpball}")
cd "$(dirname "$0")/.."

(cd scripts/viewer && npm ci --silent --no-audit --no-fund && npx tsc --project .)
for check in check states examples; do
  node --test-reporter=spec "scripts/viewer/$check.js" "$binary"
done

# It needs an older numpy than the other checks.
python3 -m venv target/opendis
target/opendis/bin/pip install --quiet opendis
target/opendis/bin/python scripts/check_dis.py "$binary"
