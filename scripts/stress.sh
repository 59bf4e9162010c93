#!/usr/bin/env bash
# Long batches of hostile schedules, each checked against the oracle's digest and event log, on every core.
#
#     scripts/stress.sh [SMALL [LARGE [FIRST_SEED]]]
#
# SMALL runs have up to 24 balls and LARGE ones up to 2,000. A failure names its seed; to replay it:
#
#     FIRST_SEED=seed SEEDS=1 MOST_BALLS=24 cargo test --release --lib a_long_batch -- --ignored
set -euo pipefail
cd "$(dirname "$0")/.."

cargo test --release --lib --no-run
# A fault in rollback can eat all memory.
ulimit -v $((4000000 + 1000000 * $(getconf _NPROCESSORS_ONLN))) || true

batch() {
  FIRST_SEED=$1 SEEDS=$2 MOST_BALLS=$3 cargo test --release --lib a_long_batch -- --ignored --nocapture
}
first=${3:-1000000}
batch "$first" "${1:-100000}" 24
batch $((first + ${1:-100000})) "${2:-1000}" 2000
