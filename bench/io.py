#!/usr/bin/env python3
"""Time reading and writing each state format, at a size and at a tenth of it.

A format is timed by converting it to itself, which is one read, one write and a flush to disk. The read alone
is timed by a conversion that stops after it, because it asks for a frame that the file lacks.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import harness

EXTENSIONS = ["csv", "xyz", "dump", "data", "sph", "gsd"]
TARGET_SECONDS_A_MILLION = 2.0


def seconds(command: list[str], expect: str = "") -> float:
    """The wall time of a command, which must succeed, or else fail with `expect` in its message."""
    began = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if (expect not in done.stderr) if expect else done.returncode != 0:
        raise SystemExit(f"{' '.join(command)}:\n{done.stderr}")
    return time.perf_counter() - began


def read_and_write(binary: str, source: Path, extension: str, repeats: int) -> tuple[float, float]:
    first, second = (source.with_name(f"{name}.{extension}") for name in ["first", "second"])
    seconds([binary, "convert", str(source), str(first)])
    copy = [binary, "convert", str(first), str(second), "--force"]
    reads, copies = [], []
    for _ in range(repeats):
        reads.append(seconds([*copy, "--frame", "-2"], expect="only one frame"))
        copies.append(seconds(copy))
    first.unlink()
    second.unlink()
    return min(reads), min(copies) - min(reads)


def main() -> None:
    options = harness.parser(__doc__, repeats=3)
    options.add_argument("--balls", type=harness.positive, default=1_000_000)
    arguments = options.parse_args()
    balls, binary = harness.shrunk(arguments.balls, arguments.shrink), arguments.binary
    with tempfile.TemporaryDirectory() as folder:
        sources = {count: Path(folder, f"{count}.csv") for count in [balls // 10, balls]}
        for count, source in sources.items():
            harness.warpball(binary, "run", "--balls", count, "--start", "lattice", "--time", 0.01, "--output", source)
        rows, verdicts = [], []
        for extension in EXTENSIONS:
            small, (read, write) = (
                read_and_write(str(binary), source, extension, arguments.repeats) for source in sources.values()
            )
            growth = (read + write) / sum(small)
            rows.append([f"`.{extension}`", read, write, growth])
            text = f"{extension:4}  read {read:.2f} s  write {write:.2f} s  {growth:.1f} times the cost of a tenth"
            verdicts.append(harness.verdict(max(read, write) < TARGET_SECONDS_A_MILLION * balls / 1e6, text))
    harness.table(["format", "seconds to read", "seconds to write", "times the cost for a tenth of the balls"], rows)
    sys.exit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()
