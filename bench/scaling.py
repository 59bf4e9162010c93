#!/usr/bin/env python3
"""Measures strong and weak scaling on this machine, and writes OUT.json and OUT.svg.

Strong scaling runs the same balls on more and more threads; weak scaling gives each thread the same number.
Anything after `--` goes to `warpball run`:

    bench/scaling.py --balls 1e6 --out node -- --density 0.45 --pin
"""

import json
import sys
from functools import partial
from pathlib import Path

from chart import Curve, Panel, write_chart
from harness import Summary, cores, interleave, median, parser, positive, ratio, require_same, warpball


def thread_counts(most: int) -> list[int]:
    return sorted({1 << power for power in range(most.bit_length())} | {most})


def row(threads: int, runs: list[Summary], baseline: list[Summary]) -> Summary:
    profiles = [run["warp"] for run in runs]
    seconds = profiles[0]["seconds"]
    return {
        "threads": profiles[0]["threads"],
        "balls": runs[0]["balls"],
        "sectors": profiles[0]["sectors"],
        "collisions_per_second": median(runs, "collisions_per_second"),
        "speed_up": (speed_up := ratio(runs, baseline, "collisions_per_second")),
        "parallel_efficiency": speed_up / threads,
        "committed_share": median(profiles, "efficiency"),
        "waiting_share": seconds["waiting"] / sum(seconds.values()),
    }


def main() -> None:
    options = parser(__doc__, repeats=3)
    options.add_argument("--balls", type=positive, default=1_000_000, help="in all, for strong scaling")
    options.add_argument("--balls-each", type=positive, default=100_000, help="for each thread, for weak scaling")
    options.add_argument("--threads", type=positive, default=len(cores()), help="the most threads")
    options.add_argument("--time", type=float, default=2.0, help="the end time of each run")
    options.add_argument("--out", default="scaling", help="the name of the results, less their extensions")
    options.add_argument("--force", action="store_true", help="replace existing results")
    options.add_argument("flags", nargs="*", help="for `warpball run`")
    args = options.parse_args()
    data, picture = Path(f"{args.out}.json"), Path(f"{args.out}.svg")
    if not data.parent.is_dir():
        options.error(f"there is no folder {data.parent}")
    if not args.force and (data.exists() or picture.exists()):
        options.error(f"{data} or {picture} exists: give another --out, or --force")

    counts, results = thread_counts(args.threads), {}
    run = partial(warpball, args.binary, "run", "--time", args.time, *args.flags)
    for kind in ("strong", "weak"):
        sizes = {threads: args.balls if kind == "strong" else args.balls_each * threads for threads in counts}
        cases = {threads: partial(run, "--balls", balls, "--threads", threads) for threads, balls in sizes.items()}
        runs = interleave(cases, args.repeats)
        if kind == "strong":
            require_same("digest", *runs.values())
        if not runs[1][0]["collisions"]:
            sys.exit("nothing collided, so there is no rate to compare: raise --time")
        results[kind] = [row(threads, runs[threads], runs[1]) for threads in counts]
        print(f"{kind} scaling\nthreads       balls  sectors  collisions/s  speed-up  committed  waiting")
        for line in results[kind]:
            print(
                "{threads:7} {balls:11,} {sectors:8} {collisions_per_second:13,.0f} {speed_up:9.2f} "
                "{committed_share:10.1%} {waiting_share:8.1%}".format(**line),
                flush=True,
            )

    data.write_text(json.dumps(results | {"flags": args.flags, "time": args.time}, indent=1) + "\n")
    names = {"strong": f"strong: {args.balls:,} balls", "weak": f"weak: {args.balls_each:,} balls a thread"}
    curves = [Curve(names[kind], [(r["threads"], r["speed_up"]) for r in rows]) for kind, rows in results.items()]
    write_chart(picture, Panel("Measured scaling", "threads", curves))
    print(f"wrote {data} and {picture}")


if __name__ == "__main__":
    main()
