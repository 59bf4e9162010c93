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


def point(binary: Path, folder: Path, shrink: int) -> bool:
    start, end = folder / "point.csv", folder / "end.csv"
    start.write_text("x,y,vx,vy,radius\n" + ",".join(map(str, (*START, *VELOCITY, 0))) + "\n")
    truth = [folded(x + v * DURATION) for x, v in zip(START, VELOCITY, strict=True)]
    common = ("run", start, "--box", SIDE, "--boundary", "wall", "--time", DURATION, "--output", end, "--force")
    rows, errors = [], {}
    for dt in (*(dt for dt in (1, 0.1, 0.01, 0.001, 0.0001, 0.00001) if dt >= 0.00001 * shrink), None):
        run = harness.warpball(binary, *common, "--engine", *(("stepped", "--dt", dt) if dt else ("serial",)))
        last = next(csv.DictReader(line for line in end.read_text().splitlines() if not line.startswith("#")))
        error = errors[dt] = math.dist((float(last["x"]), float(last["y"])), truth)
        iterations = round(DURATION / dt) if dt else run["wall_hits"] + 1
        rows.append([str(dt or "events"), iterations, run["wall_hits"], f"{error:.2g}", f"{error / SIDE:.2g}"])
    harness.table(["`dt`", "iterations", "wall hits", "error of the last position", "as a share of the side"], rows)
    return harness.verdict(errors[None] < 1e-12, "events put the point where the closed form does")


def gas(binary: Path, folder: Path, shrink: int) -> None:
    *stepped, exact = harness.sweep(binary, "stepping", folder, shrink)
    rows = []
    for row in (*stepped, exact):
        z, collisions, seconds = (
            float(row[key]) / float(exact[key]) for key in ("compressibility", "collisions", "run_seconds")
        )
        estimate = " ± ".join(
            f"{float(row[key]):.3f}" for key in ("compressibility", "compressibility_error") if row[key]
        )
        errors = [f"{z - 1:+.1%}", f"{collisions - 1:+.1%}", f"{float(row['min_gap']):.1g}"]
        rows.append([row["engine.dt"] or "events", estimate, *errors, seconds])
    errors = ["error of Z", "error of the number of collisions", "least gap in diameters"]
    harness.table(["`dt`", "Z", *errors, "time, as a multiple of the exact run's"], rows)


def main() -> int:
    options = harness.study_parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        met = point(options.binary, Path(scratch), options.shrink)
    gas(options.binary, options.output, options.shrink)
    return 0 if met else 1


if __name__ == "__main__":
    raise SystemExit(main())
