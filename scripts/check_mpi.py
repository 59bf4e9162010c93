#!/usr/bin/env python3
"""Run warpball on real MPI ranks over loopback, and compare all that it leaves with the serial engine.

The binary must have been built with `--features mpi`; any profile will do.
"""

import argparse
import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from kill_and_resume import finish

MPICH = "env UCX_TLS=self,sm mpiexec.mpich -launcher fork -hosts 127.0.0.1 -iface lo"
OUTPUTS = "--events events.csv --log log.csv --trajectory frames.gsd --output end.xyz --tables tables"
FLUID = (
    f"run --balls 4000 --time 1 --warmup 0.1 --measure all --sample-every 0.25 --log-every 0.25 --every 0.5 {OUTPUTS}"
)
# The first is dealt out by one rank. In the second, messages are long enough to travel in pieces.
OTHERS = [
    f"run --balls 3000 --dim 2 --start corner --gravity 1 --thermostat rescale --time 2 --every 1 {OUTPUTS}",
    "run --balls 60000 --time 0.05 --output end.csv --events events.csv",
]
LONG = "run --balls 3000 --log log.csv --output end.csv"
PATIENCE = 120


@dataclass
class Job:
    """How to start warpball, and a scratch folder."""

    binary: str
    launcher: list[str]
    scratch: Path

    def command(self, ranks: int, flags: str) -> list[str]:
        """With no ranks, there is no launcher."""
        launch = ["timeout", str(PATIENCE), *self.launcher, "-n", str(ranks)] if ranks else []
        return [*launch, self.binary, *flags.split(), *(["--mpi"] if ranks else [])]

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def results(self, ranks: int, flags: str) -> dict[str, object]:
        return finish(self.command(ranks, flags), self.folder())


def require(holds: bool, complaint: str) -> None:
    if not holds:
        sys.exit(complaint)


def require_same(found: dict[str, object], expected: dict[str, object], what: str) -> None:
    differing = sorted(key for key in found.keys() | expected.keys() if found.get(key) != expected.get(key))
    require(not differing, f"{what} differs from the serial run in {', '.join(differing)}")


def ranks_give_the_serial_results(job: Job) -> None:
    serial = job.results(0, f"{FLUID} --engine serial")
    for ranks in (1, 2, 3, 4):
        for threads in (1, 2):
            require_same(job.results(ranks, f"{FLUID} --threads {threads}"), serial, f"{ranks} ranks of {threads}")
    for flags in OTHERS:
        require_same(job.results(3, flags), job.results(0, f"{flags} --engine serial"), flags)


def phold_gives_the_serial_checksum_and_one_profile(job: Job) -> None:
    def phold(ranks: int, flags: str) -> tuple[object, object]:
        command = job.command(ranks, f"phold --time 30 --json {flags}")
        summary = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        if ranks:
            workers = summary["warp"]["workers"]
            require(len(workers) == 2 * ranks and all(w["steps"] for w in workers), "a worker is not in the profile")
        return summary["checksum"], summary["committed"]

    require(phold(3, "--threads 2") == phold(0, "--engine serial"), "PHOLD differs across ranks")


def process_of(rank: int, folder: Path) -> int:
    """The id of a rank of the job that is running in `folder`."""
    names = {f"{name}={rank}".encode() for name in ("PMI_RANK", "OMPI_COMM_WORLD_RANK")}
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "cwd").samefile(folder) and names & set((process / "environ").read_bytes().split(b"\0")):
                return int(process.name)
        except OSError:
            continue
    sys.exit(f"rank {rank} is not running")


def interrupt(command: list[str], folder: Path, rank: int, how: signal.Signals) -> tuple[int, str]:
    """Signal one rank once the job has saved twice. Return the job's status and what it said."""
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as launcher:
        saves: set[int] = set()
        while len(saves) < 2 and launcher.poll() is None:
            saves |= {path.stat().st_mtime_ns for path in folder.glob("run.ckpt")}
            time.sleep(0.002)
        os.kill(process_of(rank, folder), how)
        said = launcher.communicate()[1]
    return launcher.returncode, said


def a_killed_or_stopped_job_resumes_on_other_ranks(job: Job) -> None:
    folder, saving = job.folder(), "--time 1e6 --checkpoint run.ckpt --checkpoint-every 0.05s"
    status, _ = interrupt(job.command(3, f"{LONG} {saving}"), folder, 1, signal.SIGKILL)
    require(status not in (0, 124), f"a job that lost a rank ended with status {status}")
    status, said = interrupt(job.command(4, "resume run.ckpt"), folder, 2, signal.SIGTERM)
    require(status == 75 and said.count("stopped by SIGTERM") == 1, f"SIGTERM gave status {status}: {said}")
    briefly = job.command(0, "resume run.ckpt --wall-limit 0.05s --json")
    stopped = subprocess.run(briefly, cwd=folder, capture_output=True, check=False)
    require(stopped.returncode == 75, f"resuming without MPI gave status {stopped.returncode}")
    ending = f"{LONG} --time {json.loads(stopped.stdout)['time'] + 1}"
    resumed = finish(job.command(2, f"{ending} --checkpoint run.ckpt --continue"), folder)
    require_same(resumed, job.results(0, f"{ending} --engine serial"), "the resumed run")


def an_error_ends_the_job_with_one_message(job: Job) -> None:
    folder = job.folder()
    (folder / "taken.csv").touch()
    cases = [
        (job.command(3, "run --output taken.csv"), 2, "the file exists"),
        (job.command(3, "run --engine serial"), 2, "--engine serial runs in one process"),
        (job.command(3, "run --balls 3000 --time 1 --events /dev/full"), 1, "cannot write /dev/full"),
        (job.command(3, "resume taken.csv"), 2, "is truncated"),
        (job.command(2, "verify"), 2, "unexpected argument '--mpi'"),
        (job.command(2, "run")[:-1], 2, "has started 2 copies"),
    ]
    for command, status, words in cases:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        is_right = done.returncode == status and done.stderr.count("error:") == 1 and words in done.stderr
        require(is_right, f"{shlex.join(command)} exited {done.returncode}: {done.stderr}")


CHECKS: list[Callable[[Job], None]] = [
    ranks_give_the_serial_results,
    phold_gives_the_serial_checksum_and_one_profile,
    a_killed_or_stopped_job_resumes_on_other_ranks,
    an_error_ends_the_job_with_one_message,
]


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("binary", type=Path)
    options.add_argument("--launcher", default=MPICH, help="the command that takes -n [default: %(default)s]")
    args = options.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        job = Job(str(args.binary.resolve()), shlex.split(args.launcher), Path(scratch))
        for check in CHECKS:
            began = time.monotonic()
            check(job)
            print(f"ok {check.__name__.replace('_', ' ')} ({time.monotonic() - began:.1f} s)", flush=True)


if __name__ == "__main__":
    main()
