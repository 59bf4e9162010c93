#!/usr/bin/env python3
"""Starts a one-node Slurm on loopback, and runs the manual's job scripts under it, made small.

It needs root, two cores, and Debian's slurm-wlm and munge. It touches no installed configuration, and takes about two
minutes, since Slurm's least time limit is one.
"""

import argparse
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from check_docs import blocks
from check_mpi import require

ROOT = Path(__file__).resolve().parent.parent
PATIENCE = 200
CONFIGURATION = """ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthInfo=socket={home}/munge.socket
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
MpiDefault=pmi2
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 State=UNKNOWN
PartitionName=all Nodes=ALL Default=YES State=UP
"""


def shell(script: str, folder: Path) -> str:
    done = subprocess.run(["bash", "-ec", script], cwd=folder, capture_output=True, text=True, check=False)
    require(done.returncode == 0, f"{script}\nfailed:\n{done.stderr}")
    return done.stdout


def wait_until(what: str, holds: Callable[[], bool], folder: Path) -> None:
    deadline = time.monotonic() + PATIENCE
    while not holds():
        if time.monotonic() > deadline:
            sys.exit(
                f"gave up waiting until {what}:\n" + "".join(log.read_text()[-1500:] for log in folder.glob("*.out"))
            )
        time.sleep(0.5)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def cluster(home: Path) -> Iterator[None]:
    home.chmod(0o755)
    (home / "munge.key").write_bytes(os.urandom(128))
    (home / "munge.key").chmod(0o600)
    host, ports = socket.gethostname().split(".")[0], [free_port(), free_port()]
    (home / "slurm.conf").write_text(CONFIGURATION.format(host=host, home=home, ports=ports))
    os.environ |= {"SLURM_CONF": str(home / "slurm.conf"), "UCX_TLS": "self,sm"}
    files = (f"--{name}-file={home}/munge.{name}" for name in ("key", "pid", "seed"))
    with ExitStack() as daemons:
        for command in (
            ["munged", "-F", "-f", f"--socket={home}/munge.socket", *files],
            ["slurmctld", "-D"],
            ["slurmd", "-D"],
        ):
            log = daemons.enter_context((home / f"{command[0]}.out").open("w"))
            daemon = daemons.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
            daemons.callback(daemon.terminate)
            wait_until("munge listens", (home / "munge.socket").exists, home)
        wait_until("the node is idle", lambda: "idle" in shell("sinfo -h -o %T || true", home), home)
        daemons.callback(shell, "scancel --me; sleep 1", home)
        yield


def shrunk(script: str, changes: dict[str, str]) -> str:
    for old, new in changes.items():
        require(old in script, f"the job script no longer has `{old}`")
        script = script.replace(old, new)
    return script


def run_jobs(folder: Path, submit: str) -> int:
    """Waits for the jobs and for all that they submit. Gives their number."""
    before = len(list(folder.glob("slurm-*.out")))
    shell(submit, folder)
    wait_until("the queue is empty", lambda: not shell("squeue -h", folder), folder)
    return len(list(folder.glob("slurm-*.out"))) - before


def digest(folder: Path, command: str) -> str:
    return str(json.loads(shell(f"warpball {command} --json", folder))["digest"])


def summary(folder: Path) -> dict[str, object]:
    text = (folder / "summary.json").read_text()
    require(text.startswith("{"), "no summary came:\n" + "".join(log.read_text() for log in folder.glob("*.out")))
    return dict(json.loads(text))


def manual(page: str, word: str) -> str:
    return next(block for block in blocks(ROOT / "docs" / page) if word in block)


def resubmitted(folder: Path) -> None:
    """A pace keeps the run from ending within a job, however fast the machine is."""
    (folder / "scenario.toml").write_text("balls = 200\n")
    script = shrunk(manual("checkpoints.md", "#SBATCH"), {"task=64": "task=1", "04:00:00": "1", "100000": "80"})
    (folder / "job.sh").write_text(shrunk(script, {"3:55:00": "3:55:00 --pace 0.1"}))
    jobs, stopped = run_jobs(folder, "sbatch job.sh"), summary(folder)
    told = "".join(log.read_text() for log in folder.glob("*.out"))
    require("TIME LIMIT" in told and "stopped by SIGTERM" in told, f"the time limit did not stop the job:\n{told}")
    require(jobs == 1 and not stopped["finished"], "a job that Slurm has stopped must not submit itself")
    print(f"the time limit left a checkpoint at time {stopped['time']:.3g}")

    (folder / "job.sh").write_text(shrunk(script, {"3:55:00": "1s --pace 30"}))
    jobs = run_jobs(folder, "sbatch job.sh")
    wanted = digest(folder, "run scenario.toml --time 80 --trajectory whole.gsd --every 10")
    require(jobs > 1 and summary(folder)["digest"] == wanted, f"{jobs} jobs did not give the digest of one run")
    require((folder / "run.gsd").read_bytes() == (folder / "whole.gsd").read_bytes(), "the trajectories differ")
    print(f"{jobs} more jobs, each submitted by the last, gave the digest and the trajectory of one run")


def array(folder: Path) -> None:
    (folder / "study.toml").write_text("[base]\nballs = 100\ntime = 1\n[grid]\nseed = [1, 2, 3]\n")
    run_jobs(folder, manual("sweeps.md", "--array"))
    require((folder / "study.results/results.csv").read_text().count(",done,") == 3, "the array left rows undone")
    print("a job array ran a sweep")


def scaling(folder: Path, binary: Path) -> None:
    changes = {"task=64": "task=2", "4e6": "8000", "1e5": "4000 --time 0.2", "target/release/warpball": str(binary)}
    (folder / "job.sh").write_text(shrunk((ROOT / "bench/scaling.sbatch").read_text(), changes))
    run_jobs(folder, "sbatch job.sh")
    pages = [page.read_text() for page in folder.glob("scaling-*.html")]
    require(len(pages) == 1 and "2 threads" in pages[0], "the scaling job did not use its two cores")
    print("the scaling job took its threads from its allocation")


def on_ranks(folder: Path, binary: Path) -> None:
    changes = {"nodes=64": "nodes=1", "node=8": "node=2", "task=8": "task=1", "1e9": "2000", "time 1000": "time 1"}
    script = shrunk((ROOT / "bench/mpi.sbatch").read_text(), changes | {"target/release/warpball": str(binary)})
    (folder / "job.sh").write_text(re.sub(r"--wall-limit \S+", "--wall-limit 20s", script))
    run_jobs(folder, "sbatch job.sh")
    found, wanted = summary(folder), digest(folder, "run --balls 2000 --start lattice --time 1")
    require('"ranks": 2' in json.dumps(found) and found["digest"] == wanted, "two ranks did not give the serial digest")
    print("srun started two MPI ranks, which gave the serial digest")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", nargs="?", type=Path, default=ROOT / "target/release/warpball")
    parser.add_argument("--mpi", type=Path, metavar="BINARY", help="a build with MPICH, for srun")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, cluster(home := Path(scratch)):
        (home / "warpball").symlink_to(args.binary.resolve())
        os.environ["PATH"] = f"{home}:{os.environ['PATH']}"
        array(Path(tempfile.mkdtemp(dir=home)))
        scaling(Path(tempfile.mkdtemp(dir=home)), args.binary.resolve())
        if args.mpi:
            on_ranks(Path(tempfile.mkdtemp(dir=home)), args.mpi.resolve())
        resubmitted(Path(tempfile.mkdtemp(dir=home)))


if __name__ == "__main__":
    main()
