#!/usr/bin/env python3
"""What driving a run from Python costs. It needs the package to be installed."""

import statistics
from time import perf_counter

import numpy as np
import warpball
from harness import parser, shrunk, table, verdict

FREE_TIME, STEPS = 0.1, 30


def seconds(balls: int, steps: int) -> float:
    simulation = warpball.Simulation(balls=balls, density=0.3, threads=1, quiet=True)
    began = perf_counter()
    for time in np.linspace(0, STEPS * FREE_TIME, steps + 1)[1:]:
        simulation.advance_to(time)
    return perf_counter() - began


def main() -> None:
    args = parser(__doc__).parse_args()
    balls = shrunk(100_000, args.shrink)
    cost = statistics.median(seconds(balls, STEPS) / seconds(balls, 1) for _ in range(args.repeats)) - 1
    verdict(cost < 0.05, f"stepping a mean free time at a time, {balls:,} balls: {cost:+.1%} (under 5%)")

    many, times = shrunk(1_000_000, args.shrink), []
    simulation = warpball.Simulation(balls=many, density=0.3, quiet=True)
    for step in range(1, args.repeats + 1):
        simulation.advance_to(0.01 * step)
        began = perf_counter()
        count = len(simulation.positions)
        times.append(1000 * (perf_counter() - began))
    reading = statistics.median(times)
    verdict(reading < 50, f"reading {count:,} positions: {reading:.1f} ms (under 50)")
    rows = [
        ["Stopping after each mean free time", balls, f"{cost:+.1%}"],
        ["Reading `positions`", many, f"{reading:.0f} ms"],
    ]
    table(["from Python", "balls", "cost"], rows)


if __name__ == "__main__":
    main()
