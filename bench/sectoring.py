#!/usr/bin/env python3
"""Reruns the sectoring experiments of Paulo and Malone, and tries adaptive cells and shells on a cluster.

Prints the tables of docs/sectoring.md. Each study also leaves its runs, regressions and page in --output.
"""

import math
import statistics
import time
from collections import defaultdict
from collections.abc import Sequence

import harness
from harness import Row

DESIGNS = {"spheres": ("216", "1000"), "disks": ("36", "100", "144")}
STUDIES = (*DESIGNS, "ten-thousand", "cluster")


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|")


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
        listed = [f"{float(f'{times[cells]:.3g}'):,g}" for cells in ("1", *their_grids)]
        rows.append([*point, *listed, f"{1 - times[theirs] / times['1']:.0%}", grid, f"{ratios[-1]:.2f}"])
    print("Milliseconds for a unit of time, by the number of cells")
    table(["density", "balls", "radius", "1", *their_grids, "gain", "best grid", "default / best"], rows)
    worst = max(ratios)
    return harness.verdict(worst <= 1.1, f"the default takes at most {worst:.2f} of the best grid's time (limit 1.1)")


def searches(runs: list[Row], keys: Sequence[str]) -> None:
    groups: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for run in runs:
        groups[tuple(run[key] for key in keys)].append(run)
    rows = []
    for settings, group in groups.items():
        collisions, tests, crossings = (
            statistics.mean(int(run[key]) for run in group) for key in ("collisions", "pair_tests", "cell_crossings")
        )
        seconds = statistics.median(float(run["run_seconds"]) for run in group)
        work = [f"{collisions:,.0f}", f"{tests / collisions:,.0f}", f"{crossings / collisions:.2f}"]
        rows.append([*settings, *work, f"{seconds:.3g}"])
    table([*keys, "collisions", "comparisons a collision", "crossings a collision", "seconds"], rows)
    for start in {(run.get("radius"), run["seed"]) for run in runs}:
        harness.require_same("digest", [run for run in runs if (run.get("radius"), run["seed"]) == start])


def main() -> int:
    parser = harness.study_parser(__doc__)
    parser.add_argument("--only", choices=STUDIES, help="one of the studies")
    options = parser.parse_args()
    met = True
    for name in [options.only] if options.only else STUDIES:
        began = time.monotonic()
        runs = harness.sweep(options.binary, name, options.output)
        print(f"\n{name}: {len(runs)} runs, {time.monotonic() - began:.0f} s")
        if name in DESIGNS:
            met &= design(runs, DESIGNS[name])
        elif name == "cluster":
            searches(runs, ("engine.cells", "engine.adaptive.by", "engine.adaptive.split"))
        else:
            searches(runs, ("radius", "engine.cells"))
    return 0 if met else 1


if __name__ == "__main__":
    raise SystemExit(main())
