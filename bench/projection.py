#!/usr/bin/env python3
"""Projects the speed-up on more cores than this machine has. It needs two. The result is a model, not a measurement.

The real kernel and its real sectors are replayed on virtual cores, whose clocks move by costs measured here:
those of a step and a message from a one-thread run of the same sectors, and those of crossing between cores from
PHOLD on two threads. The two-core projection is checked against a real two-thread run. docs/scaling.md has the rest.
"""

import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from chart import Curve, Panel, write_chart
from harness import Summary, interleave, median, parser, positive, ratio, require_same, verdict, warpball

Costs = dict[str, float]
Run = Callable[..., Summary]

# Assumed, not measured: waking the workers for a run and joining them.
LAUNCH_SECONDS = 100e-6


def crossing_costs(binary: Path, distance: float) -> Costs:
    """What it costs to reach another core, times `distance`."""

    def phold(*flags: object) -> Summary:
        runs = [warpball(binary, "phold", "--sync", "conservative", *flags)["warp"] for _ in range(3)]
        return dict(min(runs, key=lambda run: run["wall_seconds"]))

    # With no lookahead, every event has a burst, a wave and perhaps a batch to itself.
    alone = phold("--threads", 1, "--lookahead", 0, "--time", 50)
    sparse = phold("--threads", 2, "--lookahead", 0, "--remote", 1, "--time", 50)
    dense = phold("--threads", 2, "--lookahead", 1, "--remote", 1, "--time", 1000)
    crossing = {
        "transfer": dense["seconds"]["messages"] / dense["messages"],
        "batch": sparse["seconds"]["messages"] / sparse["batches"] / 2,
        "latency": sparse["wall_seconds"] / sparse["gvt_waves"],
        "hop": sparse["seconds"]["gvt"] / sparse["gvt_waves"] / 2,
    }
    local = {"burst": alone["wall_seconds"] / alone["steps"], "launch": LAUNCH_SECONDS}
    return local | {name: distance * seconds for name, seconds in crossing.items()}


def unit_costs(runs: list[Summary]) -> Costs:
    """From one-thread runs."""

    def of(warp: Summary) -> Costs:
        seconds = warp["seconds"]
        stepping = sum(seconds[part] for part in ("forward", "duplicated", "undo", "commit"))
        return {"step": stepping / warp["steps"], "message": seconds["messages"] / max(1, warp["messages"])}

    costs = [of(run["warp"]) for run in runs]
    return {name: median(costs, name) for name in costs[0]}


def replay(run: Run, cores: int, costs: Costs) -> Summary:
    table = ", ".join(f"{name} = {seconds:e}" for name, seconds in costs.items())
    return run("--threads", cores, "--set", f"engine.replay={{{table}}}")


def in_kernel(summary: Summary) -> Summary:
    """Adds the seconds of a one-thread run, less its stops."""
    return summary | {"kernel_seconds": summary["warp"]["wall_seconds"] - summary["warp"]["seconds"]["output"]}


def project(run: Run, cores: int, crossing: Costs, repeats: int) -> Summary:
    glance = run("--threads", cores, "--set", "engine.replay={step = 1e-7}", end=1e-9)["warp"]
    layout = "x".join(map(str, glance["grid"]))
    cases = {
        "one": lambda: in_kernel(run("--threads", 1)),
        "cut": lambda: in_kernel(run("--threads", 1, "--sectors", layout)),
    }
    if cores == 2:
        cases["real"] = lambda: run("--threads", 2)
    runs = interleave(cases, repeats)
    costs = crossing | unit_costs(runs["cut"])
    replayed = replay(run, cores, costs)
    require_same("digest", [replayed], *runs.values())
    warp, projection = replayed["warp"], replayed["warp"]["projection"]
    # The ratio within each pair of runs is steadier than the machine's speed.
    speed_up = ratio(runs["one"], runs["cut"], "kernel_seconds") * median(runs["cut"], "kernel_seconds")
    core_seconds = warp["threads"] * projection["seconds"]
    return {
        "balls": replayed["balls"],
        "cores": warp["threads"],
        "sectors": warp["sectors"],
        "projected_speed_up": speed_up / projection["seconds"],
        "measured_speed_up": ratio(runs["one"], runs["real"]) if "real" in runs else None,
        "steps_over_one_thread": warp["steps"] / runs["one"][0]["warp"]["steps"],
        "overhead_share": projection["overhead_seconds"] / core_seconds,
        "waiting_share": 1 - (projection["step_seconds"] + projection["overhead_seconds"]) / core_seconds,
        "committed_share": warp["efficiency"],
        "costs": costs,
    }


def main() -> int:
    options = parser(__doc__, repeats=3)
    options.add_argument("--balls", type=positive, nargs="+", default=[10_000, 1_000_000, 10_000_000])
    options.add_argument("--cores", type=positive, nargs="+", default=[2, 4, 16, 64, 256])
    options.add_argument("--time", type=float, help="the end time [default: 10 for 10,000 balls, falling to 0.5]")
    options.add_argument("--distance", type=float, default=3.0, help="how much further apart cores are than here")
    options.add_argument("--out", help="write OUT.json and OUT.svg, replacing them")
    args = options.parse_args()

    crossing = crossing_costs(args.binary, args.distance)
    print("nanoseconds:", ", ".join(f"{name} {1e9 * seconds:.0f}" for name, seconds in crossing.items()))
    print("PROJECTION\n      balls  cores  sectors  speed-up  steps  overhead  waiting  committed")

    def run(balls: int, *flags: object, end: float | None = None) -> Summary:
        end = end or args.time or min(10.0, max(0.5, 1e5 / balls))
        return warpball(args.binary, "run", "--balls", balls, "--time", end, *flags)

    rows = []
    for balls in args.balls:
        for cores in args.cores:
            rows.append(project(partial(run, balls), cores, crossing, args.repeats))
            print(
                "{balls:11,} {cores:6} {sectors:8} {projected_speed_up:9.2f} {steps_over_one_thread:6.2f} "
                "{overhead_share:9.1%} {waiting_share:8.1%} {committed_share:10.1%}".format(**rows[-1]),
                flush=True,
            )
    if args.out:
        Path(f"{args.out}.json").write_text(json.dumps(rows, indent=1) + "\n")
        curves = [
            Curve(f"{balls:,} balls", [(r["cores"], r["projected_speed_up"]) for r in rows if r["balls"] == balls])
            for balls in args.balls
        ]
        write_chart(Path(f"{args.out}.svg"), Panel("Projected scaling: a model, not a measurement", "cores", curves))
    met = [
        verdict(
            abs(row["projected_speed_up"] / row["measured_speed_up"] - 1) <= 0.15,
            "{balls:,} balls on two cores: {projected_speed_up:.2f} projected, {measured_speed_up:.2f} measured".format(**row),
        )
        for row in rows
        if row["measured_speed_up"]
    ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
