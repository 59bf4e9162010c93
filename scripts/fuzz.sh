#!/usr/bin/env bash
# Fuzzes each reader of state files and meshes in turn, with libFuzzer. It needs a C++ compiler; stable Rust will do.
#   scripts/fuzz.sh [SECONDS [FORMAT...]]      600 seconds each by default; the format `auto` is detection
set -euo pipefail
cd "$(dirname "$0")/.."
seconds=${1:-600}
formats=("${@:2}")
((${#formats[@]})) || formats=(csv xyz gsd lammps-dump lammps-data sph algs4 dynamo xyzd auto mesh poses)

# The readers forbid unsafe code, so overflow checks and the limits below find more than a sanitizer would.
# Naming the target keeps these flags from build scripts.
host=$(rustc --print host-tuple)
flags="--cfg fuzzing -Cpasses=sancov-module"
for option in level=4 inline-8bit-counters pc-table trace-compares; do
    flags+=" -Cllvm-args=-sanitizer-coverage-$option"
done
RUSTFLAGS=$flags cargo build --release --examples --manifest-path tests/fuzz/Cargo.toml --target "$host" --target-dir target/fuzz

for format in "${formats[@]}"; do
    mkdir -p "target/fuzz/corpus/$format"
    case $format in
        mesh) samples=meshes ;;
        poses) samples=poses ;;
        *) samples=formats ;;
    esac
    FUZZ_FORMAT=$format "target/fuzz/$host/release/examples/formats" "target/fuzz/corpus/$format" "tests/samples/$samples" \
        -artifact_prefix=target/fuzz/ -max_total_time="$seconds" -max_len=8192 -timeout=20 -malloc_limit_mb=256 -print_final_stats=1
done
