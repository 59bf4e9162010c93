#!/usr/bin/env python3
"""The cost of an event as one obstacle is cut into more triangles, and what an obstacle adds to a plain run."""

import functools
import math
import struct
import tempfile
from pathlib import Path

import harness

COUNTS = (1_000, 10_000, 100_000)
CASES = {
    "A fluid round the torus": (3, "--balls 10000 --density 0.3 --obstacle"),
    "A gas inside it": (300, "--balls 2000 --density 0.01 --inside"),
    "The same under gravity": (250, "--balls 2000 --density 0.01 --gravity 0.05 --inside"),
}


def write_torus(path: Path, triangles: int) -> None:
    """A ring whose hole is as wide as its tube, as a binary STL file."""
    across = round(math.sqrt(triangles / 4))
    along = round(triangles / (2 * across))

    def point(i: int, j: int) -> tuple[float, float, float]:
        turn, twist = math.tau * (i % along) / along, math.tau * (j % across) / across
        return (2 + math.cos(twist)) * math.cos(turn), (2 + math.cos(twist)) * math.sin(turn), math.sin(twist)

    with path.open("wb") as file:
        file.write(struct.pack("<80xI", 2 * along * across))
        for i in range(along):
            for j in range(across):
                file.write(struct.pack("<12x9f2x", *point(i, j), *point(i + 1, j), *point(i + 1, j + 1)))
                file.write(struct.pack("<12x9f2x", *point(i, j), *point(i + 1, j + 1), *point(i, j + 1)))


def timed(binary: Path, *arguments: object) -> harness.Summary:
    run = harness.warpball(binary, "run", "--engine", "serial", *arguments)
    events = run["collisions"] + run["wall_hits"] + run["obstacle_hits"]
    return {**run, "microseconds": 1e6 * run["run_seconds"] / events, "share": run["obstacle_hits"] / events}


def main() -> int:
    options = harness.parser(__doc__, repeats=3).parse_args()
    rows, worst = [], 0.0
    with tempfile.TemporaryDirectory() as scratch:
        meshes = {count: Path(scratch) / f"{count}.stl" for count in COUNTS}
        for count, path in meshes.items():
            write_torus(path, harness.shrunk(count, options.shrink))
        for name, (time, flags) in CASES.items():
            words = ["--time", time / min(options.shrink, 50), *flags.split()]
            cases = {count: functools.partial(timed, options.binary, *words, path) for count, path in meshes.items()}
            cases[0] = functools.partial(timed, options.binary, *words[:-1])
            runs = harness.interleave(cases, options.repeats)
            growth = harness.ratio(runs[COUNTS[-1]], runs[COUNTS[0]], "microseconds")
            costs = (harness.median(runs[count], "microseconds") for count in (0, *COUNTS))
            rows.append([name, f"{runs[COUNTS[0]][0]['share']:.0%}", *costs])
            worst = max(worst, growth)
    meshed = (f"µs with {count:,} triangles" for count in COUNTS)
    harness.table(["system", "events that are obstacle hits", "µs an event with no mesh", *meshed], rows)
    met = harness.verdict(worst <= 3, f"a hundred times the triangles cost at most {worst:.2f} times as much (limit 3)")
    return 0 if met else 1


if __name__ == "__main__":
    raise SystemExit(main())
