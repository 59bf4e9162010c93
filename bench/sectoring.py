#!/usr/bin/env python3
"""Reruns the sectoring experiments of Paulo and Malone, and tries adaptive cells and shells on a cluster.

docs/studies/sectoring.md explains the tables. Each study also leaves its runs, regressions and page in --output.
"""

import math
import statistics
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import harness
from harness import Row, table

DESIGNS = {"spheres": ("216", "1000"), "disks": ("36", "100", "144")}
STUDIES = (*DESIGNS, "ten-thousand", "cluster")


def design(runs: list[Row], their_grids: Sequence[str]) -> bool:
    points: dict[tuple[float, str, str], dict[str, float]] = defaultdict(dict)
    for run in runs:
        point = (round(float(run["packing_fraction"]), 4), run["balls"], run["radius"])
        points[point][run["engine.cells"]] = 1e3 * float(run["seconds_per_time"])
    rows, ratios = [], []
    for point, times in sorted(points.items()):
        automatic = times.pop("auto")
        best, theirs = min(times, key=times.__getitem__), min(their_grids, key=times.__getitem__)
        ratios.append(automatic / times[best])
        dim, fitting = int(runs[0]["dim"]), math.ceil(float(runs[0]["box.0"]) / (2 * float(point[2]))) - 1
        grid = f"{min(round(int(best) ** (1 / dim)), fitting)}{'²³'[dim - 2]}"
        listed = [times[cells] for cells in ("1", *their_grids)]
        rows.append(
            [str(point[0]), *point[1:], *listed, f"{1 - times[theirs] / times['1']:.0%}", grid, f"{ratios[-1]:.2f}"]
        )
    costs = ["ms with 1 cell", *(f"ms with {cells} cells" for cells in their_grids), "time saved by the best of these"]
    table(["packing fraction", "balls", "radius", *costs, "fastest grid", "default's time over that grid's"], rows)
    worst = max(ratios)
    return harness.verdict(worst <= 1.1, f"the default takes at most {worst:.2f} of the best grid's time (limit 1.1)")


def regression(fits: Path) -> None:
    """The study's two fits side by side: that of the time, and that of its logarithm."""
    columns: dict[str, dict[str, float]] = defaultdict(dict)
    quality = {}
    for row in harness.read_rows(fits):
        term = row["term"].replace("engine.cells", "cells").replace("packing_fraction", "density")
        term = term.replace("*", " × ").replace("^2", "²")
        columns[row["fit"]][term] = float(row["coefficient"])
        quality[row["fit"]] = float(row["r_squared"])
    terms = dict.fromkeys(term for column in columns.values() for term in column)
    rows = [[term, *(column.get(term, "–") for column in columns.values())] for term in terms]
    table(["term", "coefficient for seconds", "coefficient for their logarithm"], [*rows, ["R²", *quality.values()]])


def searches(runs: list[Row], labels: dict[str, str]) -> None:
    """`labels` has a heading for each key that varies."""
    for start in {(run.get("radius"), run["seed"]) for run in runs}:
        harness.require_same("digest", [run for run in runs if (run.get("radius"), run["seed"]) == start])
    groups: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for run in runs:
        groups[tuple(run[key] for key in labels)].append(run)
    rows = []
    for settings, group in groups.items():
        collisions, tests, crossings = (
            statistics.mean(int(run[key]) for run in group) for key in ("collisions", "pair_tests", "cell_crossings")
        )
        seconds = statistics.median(float(run["run_seconds"]) for run in group)
        work = [f"{collisions:,.0f}", f"{tests / max(collisions, 1):,.0f}", f"{crossings / max(collisions, 1):.2f}"]
        rows.append([*settings, *work, seconds])
    table([*labels.values(), "collisions", "comparisons a collision", "crossings a collision", "seconds"], rows)


def main() -> int:
    parser = harness.study_parser(__doc__)
    parser.add_argument("--only", choices=STUDIES, help="one of the studies")
    options = parser.parse_args()
    met = True
    for name in [options.only] if options.only else STUDIES:
        began = time.monotonic()
        runs = harness.sweep(options.binary, name, options.output, options.shrink)
        print(f"\n{name}: {len(runs)} runs, {time.monotonic() - began:.0f} s")
        if name in DESIGNS:
            met &= design(runs, DESIGNS[name])
            if name == "spheres":
                regression(options.output / name / "fits.csv")
        elif name == "cluster":
            searches(
                runs, {"engine.cells": "`--cells`", "engine.adaptive.by": "`by`", "engine.adaptive.split": "`split`"}
            )
        else:
            searches(runs, {"radius": "radius", "engine.cells": "`--cells`"})
    return 0 if met else 1


if __name__ == "__main__":
    raise SystemExit(main())
