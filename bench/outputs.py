#!/usr/bin/env python3
"""Measure what checkpoints and trajectories cost, in time and in memory."""

import contextlib
import os
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import harness

# At packing fraction 0.3 a ball collides 10.1 times in a unit of time.
TWENTY_COLLISIONS = 1.98

Rows = Iterator[list[object]]
HEADINGS = {
    "checkpoints": ["MB", "seconds to write", "seconds for the disk alone", "seconds to read"],
    "trajectory": ["time, as a multiple of that with no trajectory", "least", "greatest"],
    "memory": ["outputs", "peak bytes a ball"],
}


def summary(binary: Path, folder: Path, line: str) -> harness.Summary:
    with contextlib.chdir(folder):
        return harness.warpball(binary, *line.split(), "--force")


def raw_write(path: Path, size: int) -> float:
    """The seconds that the disk alone takes for this many bytes."""
    block = os.urandom(1 << 20)
    began = time.perf_counter()
    with path.open("wb") as file:
        for _ in range(size // len(block)):
            file.write(block)
        file.flush()
        os.fdatasync(file.fileno())
    seconds = time.perf_counter() - began
    path.unlink()
    return seconds


def checkpoints(binary: Path, folder: Path, balls: int, repeats: int) -> Rows:
    before = summary(binary, folder, f"run --balls {balls} --start lattice --time 0 --checkpoint c")
    size, writes, reads, raws = (folder / "c").stat().st_size, [], [], []
    for _ in range(repeats):
        after = summary(binary, folder, "resume c")
        writes.append(after["checkpoint_seconds"])
        reads.append(after["setup_seconds"] - before["setup_seconds"])
        raws.append(raw_write(folder / "raw", size))
        before = after
    yield [balls, size / 1e6, *map(statistics.median, (writes, raws, reads))]


def trajectory(binary: Path, folder: Path, balls: int, repeats: int) -> Rows:
    plain = f"run --balls {balls} --density 0.3 --time {4 * TWENTY_COLLISIONS}"

    def seconds(line: str) -> float:
        began = time.perf_counter()
        summary(binary, folder, line)
        return time.perf_counter() - began

    lines, ratios = [plain, f"{plain} --trajectory t.gsd --every {TWENTY_COLLISIONS}"], []
    for repeat in range(repeats):
        taken = {line: seconds(line) for line in (lines[::-1] if repeat % 2 else lines)}
        ratios.append(taken[lines[1]] / taken[plain])
    yield [balls, statistics.median(ratios), min(ratios), max(ratios)]


def memory(binary: Path, folder: Path, balls: int) -> Rows:
    for outputs in ["", "--output o.gsd --checkpoint c", "--trajectory t.gsd --every 0.1", "--events /dev/null"]:
        peak = summary(binary, folder, f"run --balls {balls} --start lattice --time 0.2 {outputs}")["peak_memory_bytes"]
        yield [balls, outputs or "none", round(peak / balls)]


def main() -> None:
    parser = harness.parser(__doc__, repeats=4)
    parser.add_argument("what", choices=HEADINGS)
    parser.add_argument("--balls", type=harness.positive, nargs="+", default=[1_000_000])
    arguments = parser.parse_args()
    rows: list[list[object]] = []
    for balls in arguments.balls:
        with tempfile.TemporaryDirectory() as name:
            where = (arguments.binary.resolve(), Path(name), harness.shrunk(balls, arguments.shrink))
            if arguments.what == "checkpoints":
                rows += checkpoints(*where, arguments.repeats)
            elif arguments.what == "trajectory":
                rows += trajectory(*where, arguments.repeats)
            else:
                rows += memory(*where)
    harness.table(["balls", *HEADINGS[arguments.what]], rows)


if __name__ == "__main__":
    main()
