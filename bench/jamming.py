#!/usr/bin/env python3
"""Jams spheres by growth, and checks the packing from the state that is written.

The contacts are counted here, over all pairs, with none of warpball's own geometry.
"""

import csv
import math
import sys
import tempfile
from itertools import combinations
from pathlib import Path

import harness

# Of a diameter. At Z = 1e9 the gaps that carry force are near 1e-9, and hardly any others are this small.
CONTACT = 1e-6


def gaps(path: Path, side: float) -> dict[tuple[int, int], float]:
    """The distance less a diameter of each pair that is nearly in contact."""
    with path.open(newline="") as file:
        rows = csv.DictReader(line for line in file if not line.startswith("#"))
        centres = [[float(row[axis]) for axis in "xyz"] for row in rows]
    near = {}
    for (i, a), (j, b) in combinations(enumerate(centres), 2):
        if abs(math.remainder(a[0] - b[0], side)) < 1.1:
            gap = math.hypot(*(math.remainder(p - q, side) for p, q in zip(a, b, strict=True))) - 1
            if gap < CONTACT:
                near[i, j] = gap
    return near


def backbone(contacts: list[tuple[int, int]]) -> tuple[int, int]:
    """The spheres and the contacts that are left once the rattlers, with fewer than four contacts, are taken out."""
    while True:
        counts: dict[int, int] = {}
        for ball in (ball for pair in contacts for ball in pair):
            counts[ball] = counts.get(ball, 0) + 1
        kept = [pair for pair in contacts if all(counts[ball] >= 4 for ball in pair)]
        if len(kept) == len(contacts):
            return len(counts), len(kept)
        contacts = kept


def main() -> None:
    options = harness.parser(__doc__, repeats=1)
    options.add_argument("--balls", type=harness.positive, default=2000)
    options.add_argument("flags", nargs="*", help="more flags for warpball, after --")
    given = options.parse_args()
    met = []
    for seed in range(1, given.repeats + 1):
        with tempfile.TemporaryDirectory() as folder:
            state = Path(folder) / "jammed.csv"
            flags = ["--start", "jammed", "--balls", given.balls, "--seed", seed, "--output", state, *given.flags]
            summary = harness.warpball(given.binary, "run", *flags)
            near = gaps(state, summary["box"][0])
        held, contacts = backbone(list(near))
        packing, pressure = summary["packing_fraction"], summary["compressibility"]["value"]
        seconds, mean = summary["setup_seconds"] + summary["run_seconds"], 2 * contacts / max(held, 1)
        least = min(near.values(), default=CONTACT)
        print(f"seed {seed}")
        met += [
            harness.verdict(0.63 < packing < 0.66, f"packing fraction {packing:.4f} (0.63 to 0.66)"),
            harness.verdict(pressure > 1e6, f"Z = {pressure:.2g} after growth has stopped (above 1e6)"),
            harness.verdict(seconds < 120, f"{seconds:.1f} s (under 120)"),
            harness.verdict(least > -1e-13, f"least gap {least:.1e} (no overlap beyond rounding)"),
            harness.verdict(abs(mean - 6) < 0.1, f"{mean:.3f} contacts, {given.balls - held} rattlers apart (near 6)"),
        ]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
