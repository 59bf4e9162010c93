#!/usr/bin/env python3
"""Run the examples `cellular` and `epidemic` in every way that the kernel has, and require one checksum and one output.

cargo build --release --examples --features mpi && scripts/check_model.py target/release/examples --mpi
"""

import argparse
import itertools
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from check_mpi import MPICH, PATIENCE, require

KILLS = 20
WAYS = ["--serial", "--threads 2", "--threads 3", "--threads 3 --hostile 1"]

Result = tuple[bytes, bytes]


def whole(program: Path, flags: str, folder: Path, ranks: int = 0) -> Result:
    launch = [*MPICH.split(), "-n", str(ranks)] if ranks else []
    command = [*launch, str(program), *flags.split(), "--output", "out", *(["--mpi"] if ranks else [])]
    printed = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True, timeout=PATIENCE).stdout
    return printed, (folder / "out").read_bytes()


def killed(program: Path, folder: Path, size: int) -> None:
    """Kills it at random moments, each time after its output has grown, on one engine after another."""
    output, dice = folder / "out", random.Random(1)
    for kill, flags in zip(range(1, KILLS + 1), itertools.cycle(WAYS[:3])):
        command = [str(program), *flags.split(), "--output", "out", "--checkpoint", "saved"]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as job:
            began = time.monotonic()
            time.sleep(0.03 * dice.random())
            while not output.exists() or output.stat().st_size < kill * size / (3 * KILLS):
                require(job.poll() is None and time.monotonic() - began < PATIENCE, f"job {kill} got nowhere")
                time.sleep(0.001)
            time.sleep(0.005 * dice.random())
            require(job.poll() is None, f"job {kill} ended before it was killed")
            job.kill()


def main() -> int:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("examples", type=Path, help="the folder of the built examples")
    options.add_argument("--mpi", action="store_true", help="they have the feature mpi, and MPICH is installed")
    args = options.parse_args()
    for name in ("cellular", "epidemic"):
        program = (args.examples / name).resolve()
        with tempfile.TemporaryDirectory() as scratch:
            folders = (Path(tempfile.mkdtemp(dir=scratch)) for _ in itertools.count())
            results = {flags: whole(program, flags, next(folders)) for flags in WAYS}
            if args.mpi:
                results["3 ranks"] = whole(program, "--threads 1", next(folders), ranks=3)
            serial, folder = results[WAYS[0]], next(folders)
            killed(program, folder, len(serial[1]))
            last = "--threads 2 --checkpoint saved"
            results[f"{KILLS} kills"] = whole(program, last, folder, ranks=2 if args.mpi else 0)
        differing = [way for way, result in results.items() if result != serial]
        require(len(serial[1]) > 0 and not differing, f"{name} differs from its serial run with {differing}")
        print(f"{name}: {len(serial[1]):,} bytes of output, the same with {', '.join(results)}\n{serial[0].decode()}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
