#!/usr/bin/env python3
"""Events against time steps, after Falcone: error and cost against dt, for a bouncing point and for a gas."""

import csv
import math
import tempfile
from pathlib import Path

import harness

SIDE, DURATION = 16.0, 180.0
START, VELOCITY = (4.0, 5.0), (2.07, 0.93)


def folded(x: float) -> float:
    """Where a point that would fly freely to x is, between two mirrors."""
    return SIDE - abs(x % (2 * SIDE) - SIDE)


def point(binary: Path, folder: Path) -> bool:
    start, end = folder / "point.csv", folder / "end.csv"
    start.write_text("x,y,vx,vy,radius\n" + ",".join(map(str, (*START, *VELOCITY, 0))) + "\n")
    truth = [folded(x + v * DURATION) for x, v in zip(START, VELOCITY, strict=True)]
    common = ("run", start, "--box", SIDE, "--boundary", "wall", "--time", DURATION, "--output", end, "--force")
    print("| dt | iterations | wall hits | error of the last position | as a share of the side | seconds |")
    print("|---|---|---|---|---|---|")
    errors = {}
    for dt in (1, 0.1, 0.01, 0.001, 0.0001, 0.00001, None):
        run = harness.warpball(binary, *common, "--engine", *(("stepped", "--dt", dt) if dt else ("serial",)))
        last = next(csv.DictReader(line for line in end.read_text().splitlines() if not line.startswith("#")))
        error = errors[dt] = math.dist((float(last["x"]), float(last["y"])), truth)
        iterations = round(DURATION / dt) if dt else run["wall_hits"] + 1
        print(
            f"| {dt or 'events'} | {iterations:,} | {run['wall_hits']} | {error:.2g} | {error / SIDE:.2g} "
            f"| {run['run_seconds']:.2g} |"
        )
    return harness.verdict(errors[None] < 1e-12, "events put the point where the closed form does")


def gas(binary: Path, folder: Path) -> None:
    *stepped, exact = harness.sweep(binary, "stepping", folder)
    print("\n| dt | Z | error of Z | collisions | least gap | seconds | over events |")
    print("|---|---|---|---|---|---|---|")
    for row in (*stepped, exact):
        z, collisions, seconds = (
            float(row[key]) / float(exact[key]) for key in ("compressibility", "collisions", "run_seconds")
        )
        print(
            f"| {row['engine.dt'] or 'events'} "
            f"| {float(row['compressibility']):.3f} ± {float(row['compressibility_error']):.3f} | {z - 1:+.1%} "
            f"| {collisions - 1:+.1%} | {float(row['min_gap']):.1g} | {float(row['run_seconds']):.2f} | {seconds:.2f} |"
        )


def main() -> int:
    options = harness.study_parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        met = point(options.binary, Path(scratch))
    gas(options.binary, options.output)
    return 0 if met else 1


if __name__ == "__main__":
    raise SystemExit(main())
