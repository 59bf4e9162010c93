#!/usr/bin/env python3
"""Projects the speed-up on more cores than this machine has. It needs two. The result is a model, not a measurement.

The real kernel and its real sectors are replayed on virtual cores, whose clocks move by costs measured here:
those of a step and a message from a one-thread run of the same sectors, and those of crossing between cores from
PHOLD on two threads. The two-core projection is checked against a real two-thread run. docs/scaling.md has the rest.

With --nodes it projects a cluster, from a periodic patch of it whose sectors have as many balls. See docs/mpi.md.
"""

import argparse
import json
import math
import resource
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

from chart import Curve, Panel, write_chart
from harness import Summary, interleave, median, parser, positive, ratio, require_same, shrunk, table, verdict, warpball

Costs = dict[str, float]

# Assumed, not measured: waking the workers for a run and joining them.
LAUNCH_SECONDS = 100e-6

# Assumed of a network: sending or receiving a batch, and a message's share of the wire and of its two copies.
NETWORK_BATCH_SECONDS = 5e-6
NETWORK_TRANSFER_SECONDS = 100e-9
# Counted in the code: the reductions at a stop.
REDUCTIONS_A_STOP = 12
# Sectors in the patch. Each has the whole border of a sector in the cluster.
PATCH = 8


def crossing_costs(binary: Path, distance: float, shrink: int) -> Costs:
    """What it costs to reach another core, times `distance`."""

    def phold(*flags: object) -> Summary:
        runs = [warpball(binary, "phold", "--sync", "conservative", *flags)["warp"] for _ in range(3)]
        return dict(min(runs, key=lambda run: run["wall_seconds"]))

    # With no lookahead, every event has a burst, a wave and perhaps a batch to itself.
    alone = phold("--threads", 1, "--lookahead", 0, "--time", 50 / shrink)
    sparse = phold("--threads", 2, "--lookahead", 0, "--remote", 1, "--time", 50 / shrink)
    dense = phold("--threads", 2, "--lookahead", 1, "--remote", 1, "--time", 1000 / shrink)
    crossing = {
        "transfer": dense["seconds"]["messages"] / dense["messages"],
        "batch": sparse["seconds"]["messages"] / sparse["batches"] / 2,
        "latency": sparse["wall_seconds"] / sparse["gvt_waves"],
        "hop": sparse["seconds"]["gvt"] / sparse["gvt_waves"] / 2,
    }
    local = {"burst": alone["wall_seconds"] / alone["steps"], "launch": LAUNCH_SECONDS}
    return local | {name: distance * seconds for name, seconds in crossing.items()}


@dataclass
class Gas:
    """The default gas, at one size."""

    binary: Path
    balls: int
    end: float

    def run(self, *flags: object, end: float | None = None) -> Summary:
        """Adds the share of the wall clock for which the run had a core, since other programs take some."""
        before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
        # Blocks of the pressure end at stops, dozens early in a run and then ever fewer. A long run is modelled.
        times = ["--time", end or self.end, "--warmup", 0.999 * (end or self.end)]
        summary = warpball(self.binary, "run", "--balls", self.balls, *times, *flags)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        return summary | {"running": cpu / (time.monotonic() - began)}

    def replay(self, cores: int, costs: Costs, end: float | None = None) -> Summary:
        table = ", ".join(f"{name} = {seconds:e}" for name, seconds in costs.items())
        return self.run("--threads", cores, "--set", f"engine.replay={{{table}}}", end=end)

    def on_one_thread(self, set_up: Summary) -> Summary:
        """Runs the sectors of `set_up`, a run that ended at once, and adds their costs."""
        layout = set_up["warp"]
        # Short turns make stragglers about as late, and so as dear, as they are between cores.
        in_step = ["--window", layout["window"]["widest"] / 8] if layout["threads"] > 1 else []
        summary = self.run("--threads", 1, "--sectors", "x".join(map(str, layout["grid"])), *in_step)
        warp, seconds = summary["warp"], summary["warp"]["seconds"]
        scale = summary["running"]
        kernel, mail = scale * (warp["wall_seconds"] - seconds["output"]), scale * seconds["messages"]
        step, message = (kernel - mail) / warp["steps"], mail / max(1, warp["messages"])
        return summary | {"kernel_seconds": kernel, "step": step, "message": message}


def project(gas: Gas, core_counts: list[int], crossings: list[Costs], repeats: int) -> Iterator[Summary]:
    set_ups = {cores: gas.replay(cores, crossings[0], end=1e-9) for cores in [1, *core_counts]}
    cases: dict[int | str, Callable[[], Summary]] = {
        cores: partial(gas.on_one_thread, set_up) for cores, set_up in set_ups.items()
    }
    if 2 in core_counts:
        cases["real"] = partial(gas.run, "--threads", 2)
    runs = interleave(cases, repeats)
    for cores, crossing in product(core_counts, crossings):
        costs = crossing | {name: median(runs[cores], name) for name in ("step", "message")}
        replayed = gas.replay(cores, costs)
        require_same("digest", [replayed], *runs.values())
        warp, projection = replayed["warp"], replayed["warp"]["projection"]
        # The ratio of runs made side by side is steadier than the machine's speed.
        inflation, core_seconds = ratio(runs[cores], runs[1], "kernel_seconds"), warp["threads"] * projection["seconds"]
        yield {
            "balls": gas.balls,
            "cores": warp["threads"],
            "projected_speed_up": median(runs[cores], "kernel_seconds") / inflation / projection["seconds"],
            "projected_collisions_per_second": replayed["collisions"] / projection["seconds"],
            "measured_speed_up": ratio(runs[1], runs["real"]) if cores == 2 else None,
            "work_over_one_sector": inflation,
            "steps_over_one_sector": warp["steps"] / runs[1][0]["warp"]["steps"],
            "overhead_share": projection["overhead_seconds"] / core_seconds,
            "waiting_share": 1 - (projection["step_seconds"] + projection["overhead_seconds"]) / core_seconds,
            "committed_share": warp["efficiency"],
            "costs": costs,
        }


def over_network(crossing: Costs, nodes: int, latency: float) -> Costs:
    """The costs that make a patch behave as part of a cluster. All its mail is taken to cross the network."""
    reduction = max(1.0, math.log2(nodes)) * (latency + 2 * NETWORK_BATCH_SECONDS)
    return crossing | {
        "batch": crossing["batch"] + NETWORK_BATCH_SECONDS,
        "transfer": crossing["transfer"] + NETWORK_TRANSFER_SECONDS,
        "latency": crossing["latency"] + latency,
        # A wave in the patch takes two hops. In the cluster it takes four within a node, and a reduction.
        "hop": 2 * crossing["hop"] + reduction / 2,
        "launch": crossing["launch"] + REDUCTIONS_A_STOP * reduction,
    }


SHARES = ["time on messages", "time waiting"]


def shares(row: Summary) -> list[str]:
    return [f"{row['overhead_share']:.0%}", f"{row['waiting_share']:.0%}"]


def project_cluster(args: argparse.Namespace, crossing: Costs) -> list[Summary]:
    rows, lines = [], []
    for balls, nodes in product(args.balls, args.nodes):
        patches = nodes * args.node_cores / PATCH
        gas = Gas(
            args.binary,
            shrunk(round(balls / patches), args.shrink),
            args.time or min(5.0, max(0.3, 1e5 * patches / balls)),
        )
        networks = [over_network(crossing, nodes, latency) for latency in args.latency]
        for latency, patch in zip(args.latency, project(gas, [PATCH], networks, args.repeats), strict=True):
            scaled = {key: patches * patch[key] for key in ("projected_speed_up", "projected_collisions_per_second")}
            rows.append(patch | scaled | {"balls": balls, "nodes": nodes, "cores": nodes * args.node_cores})
            speed_up, rate = scaled["projected_speed_up"], scaled["projected_collisions_per_second"] / 1e6
            lines.append([balls, nodes, f"{1e6 * latency:g}", speed_up, rate, *shares(patch)])
    results = ["projected speed-up over one core", "million collisions a second"]
    table(["balls", "nodes", "latency in µs", *results, *SHARES], lines)
    return rows


def main() -> int:
    options = parser(__doc__, repeats=3)
    options.add_argument("--balls", type=positive, nargs="+", default=[10_000, 1_000_000, 10_000_000])
    options.add_argument("--cores", type=positive, nargs="+", default=[2, 4, 16, 64, 256])
    options.add_argument("--time", type=float, help="the end time [default: 5 for 10,000 balls, falling to 0.5]")
    options.add_argument("--distance", type=float, default=3.0, help="how much further apart cores are than here")
    options.add_argument("--costs", type=Path, help="take the costs of crossing from the JSON of an earlier projection")
    options.add_argument("--nodes", type=positive, nargs="+", help="project clusters of so many nodes")
    options.add_argument("--node-cores", type=positive, default=64, help="the cores of a node")
    options.add_argument("--latency", type=float, nargs="+", default=[2e-6, 50e-6], help="of the network, in seconds")
    options.add_argument("--out", help="write OUT.json, and for one machine OUT.svg, replacing them")
    args = options.parse_args()

    crossing = (
        json.loads(args.costs.read_text())[0]["costs"]
        if args.costs
        else crossing_costs(args.binary, args.distance, args.shrink)
    )
    print("nanoseconds:", ", ".join(f"{name} {1e9 * seconds:.0f}" for name, seconds in crossing.items()))
    if args.nodes:
        cluster = project_cluster(args, crossing)
        if args.out:
            Path(f"{args.out}.json").write_text(json.dumps(cluster, indent=1) + "\n")
        return 0
    rows, lines, sizes = [], [], [shrunk(balls, args.shrink) for balls in args.balls]
    for balls in sizes:
        gas = Gas(args.binary, balls, args.time or min(5.0, max(0.5, 1e5 / args.shrink / balls)))
        for row in project(gas, args.cores, [crossing], args.repeats):
            rows.append(row)
            speed_up, measured = row["projected_speed_up"], row["measured_speed_up"]
            costs = [row["steps_over_one_sector"], row["work_over_one_sector"], *shares(row)]
            check = speed_up / measured if measured else ""
            lines.append([balls, row["cores"], speed_up, *costs, f"{1 - row['committed_share']:.1%}", check])
    costs = ["steps, over one sector's", "processor time, over one sector's", *SHARES]
    table(["balls", "cores", "projected speed-up", *costs, "events undone", "projected over measured"], lines)
    if args.out:
        Path(f"{args.out}.json").write_text(json.dumps(rows, indent=1) + "\n")
        curves = [
            Curve(f"{balls:,} balls", [(r["cores"], r["projected_speed_up"]) for r in rows if r["balls"] == balls])
            for balls in sizes
        ]
        write_chart(Path(f"{args.out}.svg"), Panel("Projected scaling: a model, not a measurement", "cores", curves))
    met = [
        verdict(
            abs(row["projected_speed_up"] / row["measured_speed_up"] - 1) <= 0.15,
            "{balls:,} balls on two cores: {projected_speed_up:.2f} projected, {measured_speed_up:.2f} measured".format(
                **row
            ),
        )
        for row in rows
        if row["measured_speed_up"]
    ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
