#!/usr/bin/env python3
"""The speed and the memory of MPI ranks on this machine, against one process. Build with `--features mpi`."""

import shlex
import sys
from functools import partial

from harness import Summary, interleave, median, parser, positive, ratio, require_same, shrunk, table, verdict, warpball

MPICH = "env UCX_TLS=self,sm mpiexec.mpich -launcher fork -hosts 127.0.0.1 -iface lo"


def main() -> int:
    options = parser(__doc__, repeats=3)
    options.add_argument("--balls", type=positive, default=1_000_000)
    options.add_argument("--time", type=float, default=1.0)
    options.add_argument("--launcher", default=MPICH, help="the command that takes -n [default: %(default)s]")
    args = options.parse_args()

    def run(*flags: object, ranks: int = 0) -> Summary:
        launcher = [*shlex.split(args.launcher), "-n", str(ranks)] if ranks else []
        shared = ["--mpi", "--threads", 1] if ranks else []
        gas = ["--balls", shrunk(args.balls, args.shrink), "--time", args.time]
        return warpball(args.binary, "run", *gas, *flags, *shared, launcher=launcher)

    cases = {
        "serial": partial(run, "--engine", "serial"),
        "2 ranks": partial(run, ranks=2),
        "2 threads": partial(run, "--threads", 2),
    }
    runs = interleave(cases, args.repeats) | {"4 ranks": [run(ranks=4)]}
    require_same("digest", *runs.values())
    ranks, threads = (ratio(runs["serial"], runs[name]) for name in ("2 ranks", "2 threads"))
    half, share = (
        median(runs[name], "peak_memory_bytes") / median(runs["serial"], "peak_memory_bytes")
        for name in ("2 ranks", "4 ranks")
    )
    headings = [
        "ranks",
        "speed, as a multiple of two threads'",
        "memory of the largest rank, as a share of a serial run's",
    ]
    table(headings, [[2, ratio(runs["2 threads"], runs["2 ranks"]), f"{half:.0%}"], [4, "", f"{share:.0%}"]])
    met = [
        verdict(ranks >= 1.6, f"2 ranks run {ranks:.2f} times as fast as serial, of 1.6; 2 threads, {threads:.2f}"),
        verdict(share < 0.4, f"the largest of 4 ranks takes {share:.0%} of the serial engine's memory, of under 40%"),
    ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
