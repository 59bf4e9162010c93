#!/usr/bin/env python3
"""Kill runs with SIGKILL at random moments, resume them, and compare all that they leave with an unbroken run."""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

STUDY = (
    "run --balls 4000 --time 12 --warmup 1 --boundary periodic,periodic,wall --measure all "
    "--thermostat rescale --thermostat-every 2.5 --restitution 0.99 --every 0.25 "
    "--events events.csv --log log.csv --output end.xyz --tables tables --checkpoint run.ckpt"
)
TRAJECTORIES = ["frames.gsd", "frames.xyz", "frames.dump.gz"]
ENGINES = ["--engine serial", "--threads 1 --sectors 4", "--threads 2", "--threads 3 --sectors 8"]
# Keys of the summary that depend on the engine or the machine.
VARYING = (
    "engine sector_crossings cell_crossings pair_tests setup_seconds run_seconds collisions_per_second "
    "checkpoint_seconds peak_memory_bytes simd warp scenario"
)


@dataclass
class Kills:
    total: int = 0
    mid_checkpoint: int = 0


def finish(command: list[str], folder: Path) -> dict[str, object]:
    """Run to the end, and return the summary's results and the bytes of every output."""
    done = subprocess.run([*command, "--json"], cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} exited {done.returncode}: {done.stderr}")
    results = {key: value for key, value in json.loads(done.stdout).items() if key not in VARYING.split()}
    outputs = [path for path in folder.rglob("*") if path.is_file() and path.name != "run.ckpt"]
    return results | {str(path.relative_to(folder)): path.read_bytes() for path in outputs if path.name[0] != "."}


def kill(command: list[str], folder: Path, delay: float, aim: bool, kills: Kills) -> bool:
    """Kill after `delay`, or with `aim` during the next checkpoint. Return False if the run ended first."""
    partial = folder / "run.ckpt.partial"
    began = time.time_ns()

    def is_saving() -> bool:
        try:
            return partial.stat().st_mtime_ns > began
        except FileNotFoundError:
            return False

    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        time.sleep(delay)
        while aim and process.poll() is None and not is_saving():
            time.sleep(0.0001)
        process.kill()
        errors = process.communicate()[1].decode()
    if process.returncode > 0:
        sys.exit(f"{' '.join(command)} exited {process.returncode}: {errors}")
    kills.total += process.returncode < 0
    kills.mid_checkpoint += is_saving()
    return process.returncode < 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=Path("target/release/warpball"))
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    binary, dice, kills, runs = str(arguments.binary.resolve()), random.Random(arguments.seed), Kills(), 0

    while kills.total < arguments.kills:
        study = [binary, *STUDY.split(), "--seed", str(runs), "--trajectory", TRAJECTORIES[runs % len(TRAJECTORIES)]]
        with tempfile.TemporaryDirectory() as unbroken, tempfile.TemporaryDirectory() as broken:
            began = time.perf_counter()
            expected = finish([*study, "--engine", "serial"], Path(unbroken))
            seconds = time.perf_counter() - began
            job = [*study, "--continue", "--checkpoint-every", "30ms"]
            for _ in range(min(10, arguments.kills - kills.total)):
                command = job + dice.choice(ENGINES).split()
                if not kill(command, Path(broken), dice.uniform(0, seconds / 4), dice.random() < 0.3, kills):
                    break
            by_name = runs % 2 == 1 and (Path(broken) / "run.ckpt").exists()
            last = [binary, "resume", "run.ckpt"] if by_name else job
            found = finish(last + dice.choice(ENGINES).split(), Path(broken))
        differing = sorted(key for key in expected.keys() | found.keys() if expected.get(key) != found.get(key))
        if differing:
            sys.exit(f"run {runs} differs from an unbroken one in: {', '.join(differing)}")
        runs += 1
    print(f"{kills.total} kills in {runs} runs, {kills.mid_checkpoint} of them mid-checkpoint: all results identical")


if __name__ == "__main__":
    main()
