#!/usr/bin/env python3
"""Rigid bodies: conservation and equipartition, two threads against one, and sweep-and-prune against the grid."""

import csv
import functools
import itertools
import math
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import harness
from harness import Summary

CUBES = Path(__file__).resolve().parent.parent / "examples" / "cubes.toml"
COSTS = ["collisions", "µs with the grid", "µs with the sweep", "sweep's time over the grid's"]


class Bench:
    def __init__(self, binary: Path, folder: Path, repeats: int, shrink: int) -> None:
        self.binary, self.folder, self.repeats, self.shrink = binary, folder, repeats, shrink

    def few(self, bodies: int) -> int:
        return harness.shrunk(bodies, self.shrink, least=10)

    def run(self, scenario: str, *flags: object) -> Summary:
        path = self.folder / "scenario.toml"
        path.write_text(scenario)
        return harness.warpball(self.binary, "run", path, *flags)

    def compare(self, scenario: str, *choices: tuple[object, ...]) -> list[list[Summary]]:
        """The runs of one scenario under each choice of flags, which must not change it."""
        cases = {flags: functools.partial(self.run, scenario, *flags) for flags in choices}
        runs = list(harness.interleave(cases, self.repeats).values())
        harness.require_same("digest", *runs)
        return runs

    def row(self, scenario: str) -> list[float]:
        """The cells under COSTS."""
        grid, sweep = self.compare(scenario, ("--engine", "serial"), ("--broad-phase", "sweep"))
        first = grid[0]
        body_time = first["bodies"] * first["time"]
        costs = (1e6 * harness.median(runs, "run_seconds") / body_time for runs in (grid, sweep))
        return [2 * first["collisions"] / body_time, *costs, harness.ratio(sweep, grid)]

    def ball_mesh(self, rings: int) -> tuple[Path, int]:
        """A sphere of diameter 1 cut along parallels and meridians, and its number of faces."""
        around = 2 * rings
        lines = ["v 0 0 0.5", "v 0 0 -0.5"]
        for ring in range(1, rings):
            across, height = 0.5 * math.sin(math.pi * ring / rings), 0.5 * math.cos(math.pi * ring / rings)
            angles = (2 * math.pi * step / around for step in range(around))
            lines += [f"v {across * math.cos(angle)} {across * math.sin(angle)} {height}" for angle in angles]

        def corner(ring: int, step: int) -> int:
            return 1 if ring == 0 else 2 if ring == rings else 3 + (ring - 1) * around + step % around

        halves = (((0, 0), (1, 0), (1, 1)), ((0, 0), (1, 1), (0, 1)))
        faces = [
            [corner(r + i, s + j) for i, j in half] for r in range(rings) for s in range(around) for half in halves
        ]
        faces = [face for face in faces if len(set(face)) == 3]
        path = self.folder / f"ball{rings}.obj"
        path.write_text("\n".join(lines + ["f {} {} {}".format(*face) for face in faces]) + "\n")
        return path, len(faces)


def dot(a: Sequence[float], b: Sequence[float]) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Sequence[float], b: Sequence[float]) -> list[float]:
    return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]


class Cube:
    """One of side 1, from a row of a trajectory."""

    def __init__(self, row: harness.Row) -> None:
        self.centre = [float(row[key]) for key in "xyz"]
        x, y, z, w = (float(row["q" + key]) for key in "xyzw")
        first = [1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)]
        second = [2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w)]
        self.axes = [first, second, cross(first, second)]

    def is_inside(self, cage: list[float]) -> bool:
        extents = (0.5 * sum(abs(axis[d]) for axis in self.axes) for d in range(3))
        return all(extent < x < side - extent for extent, x, side in zip(extents, self.centre, cage, strict=True))

    def is_apart(self, other: "Cube") -> bool:
        """By the theorem of separating axes, which shares nothing with warpball's distance query."""
        if math.dist(self.centre, other.centre) > math.sqrt(3):
            return True
        apart, axes = [a - b for a, b in zip(self.centre, other.centre, strict=True)], self.axes + other.axes
        normals = itertools.chain(axes, (cross(a, b) for a in self.axes for b in other.axes))
        return any(abs(dot(apart, n)) > 0.5 * sum(abs(dot(axis, n)) for axis in axes) for n in normals)


def overlaps(trajectory: Path, cage: list[float]) -> list[int]:
    """For each frame, how many cubes reach into a wall or another."""
    with trajectory.open(newline="") as file:
        frames = (list(map(Cube, rows)) for _, rows in itertools.groupby(csv.DictReader(file), lambda row: row["time"]))
        return [
            sum(not cube.is_inside(cage) for cube in cubes)
            + sum(not a.is_apart(b) for a, b in itertools.combinations(cubes, 2))
            for cubes in frames
        ]


def accuracy(bench: Bench) -> bool:
    trajectory = bench.folder / "cubes.csv"
    run = harness.warpball(bench.binary, "run", CUBES, "--trajectory", trajectory, "--every", 0.25)
    found = overlaps(trajectory, run["box"])
    shares = run["translational_temperature"] + run["rotational_temperature"]
    # Each run's spins and velocities share one fixed energy, so the mean of the six is known exactly.
    even = run["kinetic_energy"] / (3 * run["bodies"])
    listed = ", ".join(f"{share['value']:.4f} ± {share['error']:.4f}" for share in shares)
    checks = [
        (run["collisions"] >= 100_000, f"{run['collisions']:,} collisions of {run['bodies']} cubes"),
        (len(found) > 0 and sum(found) == 0, f"{sum(found)} overlaps in {len(found)} frames"),
        (abs(run["energy_drift"]) < 1e-9, f"energy drift {run['energy_drift']:.1e}, against 1e-9"),
        (all(abs(share["value"] - even) < 4 * share["error"] for share in shares), f"kT {listed}, against {even:.4f}"),
    ]
    verdicts = [harness.verdict(met, text) for met, text in checks]
    return all(verdicts)


def speed(bench: Bench) -> bool:
    cubes = bench.few(5000)
    scenario = f"density = 0.2\ntime = 4\n[[body]]\ncount = {cubes}"
    serial, parallel = bench.compare(scenario, ("--engine", "serial"), ("--threads", 2))
    rates = (harness.median(runs, "collisions_per_second") for runs in (serial, parallel))
    gain, undone = harness.ratio(serial, parallel), 1 - parallel[0]["warp"]["efficiency"]
    headings = ["cubes", "collisions a second, serial", "the same on two threads", "speed-up", "events undone"]
    harness.table(headings, [[cubes, *rates, gain, f"{undone:.2%}"]])
    return harness.verdict(gain >= 1.5, f"two threads are {gain:.2f} times as fast as serial, against 1.5")


def count(bench: Bench) -> bool:
    rows = []
    for bodies in map(bench.few, (30, 100, 1_000, 10_000, 30_000)):
        time = max(8000 / bench.shrink / bodies, 0.5)
        rows.append([bodies, *bench.row(f"density = 0.1\ntime = {time}\n[[body]]\ncount = {bodies}")])
    harness.table(["cubes", *COSTS], rows)
    return True


def size(bench: Bench) -> bool:
    rows = []
    for shape in ("cube", "triangle", "sphere"):
        for side, time in ((0.25, 30), (0.5, 15), (1, 5), (1.5, 1)):
            body = f"shape = '{shape}'\nsize = {side}\ncount = {bench.few(1000)}"
            rows.append([shape, str(side), *bench.row(f"box = 20\ntime = {time}\n[[body]]\n{body}")])
    harness.table(["shape", "size", *COSTS], rows)
    return True


def complexity(bench: Bench) -> bool:
    rows = []
    for rings in (3, 8, 24, 72):
        path, faces = bench.ball_mesh(harness.shrunk(rings, bench.shrink, least=8))
        rows.append([faces, *bench.row(f"box = 20\ntime = 5\n[[body]]\nmesh = '{path}'\ncount = {bench.few(1000)}")])
    harness.table(["faces", *COSTS], rows)
    return True


PARTS: dict[str, Callable[[Bench], bool]] = {part.__name__: part for part in (accuracy, speed, count, size, complexity)}


def main() -> int:
    parser = harness.parser(__doc__, repeats=3)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS), help="the parts to run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.binary, Path(scratch), options.repeats, options.shrink)
        met = [PARTS[name](bench) for name in options.only]
    return 0 if all(met) else 1


if __name__ == "__main__":
    raise SystemExit(main())
