#!/usr/bin/env python3
"""Two MPI ranks over TCP between two network namespaces, with a delay on the wire. It needs Linux, root and MPICH.

The wire is this script: it holds each Ethernet frame between two TAP devices for the delay, so the kernel needs no
netem. It shares the cores with the ranks. At the end one rank is killed, and the run is resumed.
"""

import fcntl
import json
import os
import select
import signal
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from harness import Summary, interleave, median, parser, positive, ratio, require_same, shrunk, table, verdict, warpball

TUNSETIFF, IFF_TAP, IFF_NO_PI = 0x400454CA, 0x0002, 0x1000
MTU = 60_000
PATIENCE = "10m"
# MPICH must take the ranks for strangers, or it would use shared memory.
ONLY_TCP = ["env", "MPIR_CVAR_NOLOCAL=1", "UCX_TLS=tcp,self"]


class Wire(threading.Thread):
    """Carries frames both ways."""

    def __init__(self, taps: list[int]) -> None:
        super().__init__(daemon=True)
        self.taps, self.delay, self.bytes, self.is_cut = taps, 0.0, 0, False

    def run(self) -> None:
        held: deque[tuple[float, int, bytes]] = deque()
        while not self.is_cut:
            wait = max(0.0, held[0][0] - time.monotonic()) if held else 0.1
            for tap in select.select(self.taps, [], [], wait)[0]:
                held.append((time.monotonic() + self.delay, sum(self.taps) - tap, os.read(tap, 1 << 16)))
            while held and held[0][0] <= time.monotonic():
                self.bytes += os.write(*held.popleft()[1:])


@contextmanager
def namespaces() -> Iterator[tuple[list[str], Wire]]:
    """Two namespaces, each with one device of its own name, and nothing else to reach."""

    def ip(*words: object) -> None:
        subprocess.run(["ip", *map(str, words)], check=True)

    names, taps = [f"wb{os.getpid()}{end}" for end in "ab"], []
    with ExitStack() as cleanup:
        for host, name in enumerate(names, 1):
            ip("netns", "add", name)
            cleanup.callback(ip, "netns", "delete", name)
            taps.append(os.open("/dev/net/tun", os.O_RDWR))
            fcntl.ioctl(taps[-1], TUNSETIFF, struct.pack("16sH22x", name.encode(), IFF_TAP | IFF_NO_PI))
            ip("link", "set", name, "netns", name)
            ip("-n", name, "address", "add", f"192.0.2.{host}/24", "dev", name)
            ip("-n", name, "link", "set", name, "mtu", MTU, "up")
            ip("-n", name, "link", "set", "lo", "up")
        wire = Wire(taps)
        wire.start()
        cleanup.callback(wire.join)
        cleanup.callback(setattr, wire, "is_cut", True)
        yield names, wire


def across(names: list[str], binary: Path, *flags: object) -> list[str]:
    """The command for one rank in each namespace. The launcher lives in the first, and reaches them by pipes."""
    launcher = [
        "timeout",
        PATIENCE,
        "ip",
        "netns",
        "exec",
        names[0],
        "mpiexec.mpich",
        "-launcher",
        "fork",
        "-hosts",
        "127.0.0.1",
    ]
    program = [str(binary.resolve()), *map(str, flags), "--mpi", "--threads", "1", "--json"]
    ranks = [["-n", "1", "ip", "netns", "exec", n, *ONLY_TCP, f"UCX_NET_DEVICES={n}", *program] for n in names]
    return [*launcher, "-iface", "lo", *ranks[0], ":", *ranks[1]]


def summary_of(command: list[str]) -> Summary:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    summary: Summary = json.loads(done.stdout)
    return summary


def kill_and_resume(names: list[str], binary: Path, gas: list[object]) -> Summary:
    """Kills the second rank after the first checkpoint of the running job."""
    with tempfile.TemporaryDirectory() as folder:
        checkpoint, saves = Path(folder) / "run.ckpt", set[int]()
        command = across(names, binary, *gas, "--checkpoint", checkpoint, "--checkpoint-every", "0.2s")
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as job:
            while len(saves) < 2 and job.poll() is None:
                saves |= {path.stat().st_mtime_ns for path in checkpoint.parent.glob(checkpoint.name)}
                time.sleep(0.005)
            for process in subprocess.check_output(["ip", "netns", "pids", names[1]]).split():
                os.kill(int(process), signal.SIGKILL)
            if job.wait(timeout=30) == 0:
                sys.exit("the job ended before a rank could be killed: raise --time")
        return summary_of(across(names, binary, "resume", checkpoint))


def main() -> int:
    options = parser(__doc__, repeats=3)
    options.add_argument("--balls", type=positive, default=1_000_000)
    options.add_argument("--time", type=float, default=1.0)
    options.add_argument("--delay", type=float, nargs="+", default=[0.0, 1e-3], help="seconds, each way")
    args = options.parse_args()
    gas = ["run", "--balls", shrunk(args.balls, args.shrink), "--time", args.time]

    with namespaces() as (names, wire):

        def delayed(delay: float) -> Summary:
            wire.delay, wire.bytes = delay, 0
            return summary_of(across(names, args.binary, *gas)) | {"wire_bytes": wire.bytes}

        cases = {"serial": partial(warpball, args.binary, *gas, "--engine", "serial")}
        runs = interleave(cases | {delay: partial(delayed, delay) for delay in args.delay}, args.repeats)
        require_same("digest", *runs.values())
        rows = []
        for delay in args.delay:
            warps = [run["warp"] for run in runs[delay]]
            waiting = median((w["seconds"] for w in warps), "waiting") / (2 * median(warps, "wall_seconds"))
            speed, undone = ratio(runs["serial"], runs[delay]), 1 - median(warps, "efficiency")
            interval = 1e3 * median((w["gvt_interval"] for w in warps), "p50")
            sent = median(runs[delay], "wire_bytes") / 1e6
            rows.append([f"{1e3 * delay:g}", speed, f"{undone:.2%}", f"{waiting:.0%}", interval, sent])
        results = [
            "times as fast as the serial engine",
            "events undone",
            "time waiting",
            "ms in a round of GVT",
            "MB sent",
        ]
        table(["delay each way in ms", *results], rows)
        resumed = kill_and_resume(names, args.binary, gas)
    is_same = resumed["digest"] == runs["serial"][0]["digest"]
    return 0 if verdict(is_same, "a job that lost a rank ended, and resumed to the serial digest") else 1


if __name__ == "__main__":
    sys.exit(main())
