#!/usr/bin/env bash
# Other machines: runs an aarch64 build under qemu-user, and type-checks for macOS and Windows.
#
#     scripts/check_machines.sh [X86_BINARY]
#
# The first needs Debian's qemu-user, gcc-aarch64-linux-gnu and libc6-dev-arm64-cross, and a rustc with the standard library of
# aarch64-unknown-linux-gnu: `rustup target add`, or Debian's rustc-web with libstd-rust-web-dev:arm64. The second needs one with
# those of aarch64-apple-darwin and x86_64-pc-windows-msvc. ARM_RUSTC and OTHER_RUSTC name them, if they are not the usual rustc.
set -euo pipefail
native=$(realpath "${1:-target/release/warpball}")
cd "$(dirname "$0")/.."
root=$PWD
export CARGO_TARGET_DIR=$root/target/machines CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc

RUSTC=${ARM_RUSTC:-rustc} cargo build --release --target aarch64-unknown-linux-gnu --no-default-features --features cli,bodies
arm=(qemu-aarch64 -L /usr/aarch64-linux-gnu "$CARGO_TARGET_DIR/aarch64-unknown-linux-gnu/release/warpball")

scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cd "$scratch"
digest() { grep -o '"digest":"[0-9a-f]*"'; }
# Runs a command on ARM, and holds it to a digest.
same() {
  local found
  found=$("${arm[@]}" "${@:2}" --json -q 2>errors | digest) || { cat errors; exit 1; }
  [[ $found == "$1" ]] || { echo "${*:2}: $found is not $1"; exit 1; }
  echo "$found from ${*:2}"
}

"${arm[@]}" run --balls 10 --time 0 --json 2>errors | grep -q '"simd":"neon"'
# The summaries of the release pin their digests.
cp -r "$root/tests/samples" "$root/examples" .
while read -r summary; do
  echo "$summary" >summary.json
  same "$(digest <summary.json)" run summary.json
done <samples/summaries-v1.jsonl

laws=("--density 0.45" "--dim 2 --density 0.7" "--density 0.02 --boundary wall --gravity 1 --restitution 0.9 --friction 0.3"
  "--well 1.5 --chain 10 --thermostat andersen" "--start random --set species.0.polydispersity=0.3")
for law in "${laws[@]}"; do
  read -ra flags <<<"--balls 1000 --time 1 $law"
  wanted=$("$native" run "${flags[@]}" --json 2>errors | digest)
  for engine in "--search lists" "--search cells" "--simd portable" "--threads 2 --sectors 4"; do
    read -ra more <<<"$engine"
    same "$wanted" run "${flags[@]}" "${more[@]}"
  done
done

for scenario in examples/sediment.toml examples/cage.toml; do
  "$native" run $scenario --time 0.2 --warmup 0 --checkpoint x86.ckpt --force &>errors
  same "$("$native" run $scenario --time 0.4 --warmup 0 --json 2>errors | digest)" resume x86.ckpt --time 0.4 --threads 2
done

cd "$root"
RUSTC=${OTHER_RUSTC:-rustc} cargo check --target aarch64-apple-darwin --target x86_64-pc-windows-msvc
echo "aarch64 gives the same digests, and macOS and Windows type-check"
