#!/usr/bin/env bash
# Installs the last commit in every way that the manual names, each outside the checkout, and runs the manual's first example.
# Five release builds take long. They share CARGO_TARGET_DIR, if it is set, and then only warpball itself is built each time.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
git clone --quiet "$root" clone
python3 -m venv tools
tools/bin/pip install --quiet maturin
(cd clone && ../tools/bin/maturin build --quiet --release --out ../dist && ../tools/bin/maturin sdist --out ../dist)
(cd clone && cargo package --quiet --no-verify --target-dir ../packed)
tar xf packed/package/warpball-*.crate

example='
import numpy as np, warpball
summary = warpball.run(balls=4000, density=0.3, time=2)
x = np.indices((8, 8, 8)).reshape(3, -1).T * 2.5 + 1
sim = warpball.Simulation(positions=x, velocities=np.sin(x[::-1] * x), radii=0.5, box=[20, 20, 20], threads=8)
sim.advance_to(5.0)
assert sim.positions.shape == sim.velocities.shape == (512, 3) and len(sim.digest) == 16
print(summary["digest"])'
digest() { "$1" run --balls 4000 --density 0.3 --time 2 --json | grep -oP '"digest":"\K\w+'; }
same() {
  [[ $2 == "${wanted:=$2}" ]] || { echo "$1 gave the digest $2, not $wanted"; exit 1; }
  echo "$2 from $1"
}

for source in dist/*.whl dist/*.tar.gz "git+file://$scratch/clone"; do
  python3 -m venv --clear fresh
  fresh/bin/pip install --quiet "$source"
  same "the command of $source" "$(digest fresh/bin/warpball)"
  same "the module of $source" "$(fresh/bin/python -c "$example")"
done
for source in "--path $(echo warpball-*)" "--git file://$scratch/clone"; do
  read -ra words <<<"$source"
  cargo install --quiet --locked --force --root installed "${words[@]}"
  same "cargo install $source" "$(digest installed/bin/warpball)"
done
