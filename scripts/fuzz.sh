#!/usr/bin/env bash
# Fuzzes each reader of state files and meshes in turn. Needs cargo-fuzz; stable Rust will do.
#   scripts/fuzz.sh [SECONDS [FORMAT...]]      600 seconds each by default; the format `auto` is detection
# The fuzz package is in a hidden folder because `cargo install --git` refuses a repository in which it finds two
# packages with binaries.
set -euo pipefail
cd "$(dirname "$0")/.."
seconds=${1:-600}
formats=("${@:2}")
((${#formats[@]})) || formats=(csv xyz gsd lammps-dump lammps-data sph algs4 dynamo xyzd auto mesh)

for format in "${formats[@]}"; do
    mkdir -p ".fuzz/corpus/$format"
    samples=tests/samples/formats
    [[ $format != mesh ]] || samples=tests/samples/meshes
    # The readers forbid unsafe code, so overflow checks and the limits below find more than a sanitizer would.
    FUZZ_FORMAT=$format cargo fuzz run --fuzz-dir .fuzz --sanitizer none --debug-assertions --release formats \
        ".fuzz/corpus/$format" "$samples" -- \
        -max_total_time="$seconds" -max_len=8192 -timeout=20 -malloc_limit_mb=256 -print_final_stats=1
done
