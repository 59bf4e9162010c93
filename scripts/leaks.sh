#!/usr/bin/env bash
# Shoots balls at the shared edges and corners of closed meshes, and checks after every hit that none has got out.
#
#     scripts/leaks.sh [HITS]
set -euo pipefail
cd "$(dirname "$0")/.."

HITS=${1:-10000000} cargo test --release --lib millions_of_shots -- --ignored --nocapture
