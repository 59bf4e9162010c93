#!/usr/bin/env python3
"""PHOLD's committed events a second: serial and threaded, and beside ROOT-Sim if it is given as a peer.

The model has 1,024 processes with one event each, a delay of 0.1 plus an exponential of mean 0.9, and a quarter of
its events sent to a random process. A peer is a program that runs the same model when called as

    PEER THREADS END_TIME

with 0 threads for its serial engine. Both programs are timed from start to exit. The mean delay is 1, so the peer is
credited with as many events as warpball commits: 1,024 in each unit of time, to within 0.1%.
"""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from harness import Summary, interleave, median, parser, positive, ratio, require_same, table, verdict, warpball


def ours(binary: Path, threads: int, end: float) -> Summary:
    engine = ["--threads", threads] if threads else ["--engine", "serial"]
    began = time.perf_counter()
    summary = warpball(binary, "phold", "--time", end, *engine)
    return summary | {"seconds": time.perf_counter() - began}


def apart(binary: Path, copies: int, threads: int, end: float) -> Summary:
    """The seconds for each run, of several at the same time."""
    with ThreadPoolExecutor(copies) as pool:
        runs = list(pool.map(lambda _: ours(binary, threads, end), range(copies)))
    return {"seconds": 1 / sum(1 / run["seconds"] for run in runs)}


def theirs(peer: Path, threads: int, end: float) -> Summary:
    began = time.perf_counter()
    subprocess.run([peer.resolve(), str(threads), str(end)], stdout=subprocess.DEVNULL, check=True)
    return {"seconds": time.perf_counter() - began}


def main() -> int:
    options = parser(__doc__)
    options.add_argument("--peer", type=Path, help="ROOT-Sim's PHOLD")
    options.add_argument("--threads", type=positive, default=2)
    options.add_argument("--time", type=positive, default=10_000, help="the end time")
    args = options.parse_args()
    if args.peer and not args.peer.is_file():
        options.error(f"there is no {args.peer}")

    cases = {}
    for threads in (0, args.threads):
        cases["warpball", threads] = partial(ours, args.binary, threads, args.time / args.shrink)
        if args.peer:
            cases["peer", threads] = partial(theirs, args.peer, threads, args.time / args.shrink)
    for threads in (0, 1):
        cases["apart", threads] = partial(apart, args.binary, args.threads, threads, args.time / args.shrink)
    runs = interleave(cases, args.repeats)
    require_same("checksum", runs["warpball", 0], runs["warpball", args.threads])

    events = runs["warpball", 0][0]["committed"]
    names = {0: "serial", args.threads: f"{args.threads} threads"}
    undone = 1 - median((run["warp"] for run in runs["warpball", args.threads]), "efficiency")
    share, of_one = (ratio(runs["apart", threads], runs["warpball", args.threads], "seconds") for threads in (0, 1))
    rows = [
        [label, *(events / median(runs[kernel, threads], "seconds") / 1e6 for threads in names), *more]
        for kernel, label, *more in (
            ("warpball", "warpball", f"{share:.0%}", f"{of_one:.0%}", f"{undone:.1%}"),
            ("peer", "ROOT-Sim", "", "", ""),
        )
        if (kernel, 0) in runs
    ]
    rates = ["million events a second, serial", f"the same on {args.threads} threads"]
    table(
        ["kernel", *rates, "share of as many separate serial runs", "of as many runs on one thread", "events undone"],
        rows,
    )
    met = [verdict(share >= 0.8, f"{share:.2f} of as many separate serial runs")]
    for threads, least in ((0, 1), (args.threads, 2)) if args.peer else ():
        lead = ratio(runs["peer", threads], runs["warpball", threads], "seconds")
        met.append(verdict(lead >= least, f"{names[threads]}: {lead:.2f} times the peer"))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
