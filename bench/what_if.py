#!/usr/bin/env python3
"""Holds the two-thread rate that `--what-if` projects from a one-thread run against the measured one. It needs two cores."""

import sys
from functools import partial
from pathlib import Path

from harness import Summary, interleave, median, parser, ratio, require_same, shrunk, table, verdict, warpball

# The balls, the end time and the other flags.
SYSTEMS = {
    "the usual fluid": (10_000, 15, "--density 0.3"),
    "a dense fluid": (100_000, 0.5, "--density 0.48"),
    "disks": (50_000, 5, "--dim 2 --density 0.6"),
    "a dilute gas": (50_000, 25, "--density 0.05"),
    "square wells": (20_000, 1, "--density 0.25 --well 1.5 --temperature 2"),
}


def projected(binary: Path, flags: list[object]) -> Summary:
    summary = warpball(binary, *flags, "--threads", 1, "--what-if")
    return summary | {"rate": summary["what_if"]["projections"][0]["projected_collisions_per_second"]}


def measured(binary: Path, flags: list[object]) -> Summary:
    summary = warpball(binary, *flags, "--threads", 2)
    return summary | {"rate": summary["collisions_per_second"]}


def main() -> int:
    args = parser(__doc__, repeats=3).parse_args()
    rows, ratios = [], {}
    for name, (balls, end, words) in SYSTEMS.items():
        count = shrunk(balls, args.shrink, 1000)
        flags: list[object] = ["run", "--balls", count, "--time", end, "--warmup", 0.999 * end, *words.split()]
        runs = interleave({way: partial(way, args.binary, flags) for way in (projected, measured)}, args.repeats)
        require_same("digest", *runs.values())
        ratios[name] = ratio(runs[projected], runs[measured], "rate")
        rows.append([name, count, *(median(group, "rate") / 1e6 for group in runs.values()), ratios[name]])
    table(["system", "balls", "projected, million collisions a second", "measured", "projected over measured"], rows)
    met = [verdict(abs(share - 1) <= 0.15, f"{name}: {share:.2f} of the measured") for name, share in ratios.items()]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
