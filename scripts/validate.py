#!/usr/bin/env python3
"""Checks warpball's physics against published values and closed forms, and prints a Markdown table.

A row passes if it is within three standard errors plus its stated allowance. The exit status is 1 if any row fails.
The seeds are fixed, so the table is the same on every machine. It takes about twenty minutes of one core.
"""

from __future__ import annotations

import argparse
import math
import os
import statistics
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import validate_laws
from validation_rows import Check, Row, Run, over_seeds, run_warpball

# Z by packing fraction. docs/validation.md names the sources.
SPHERES = {0.1: 1.52165, 0.2: 2.40940, 0.3: 3.98398, 0.4: 6.94547, 0.45: 9.40414}
DISKS = {0.2: 1.57037, 0.4: 2.82933, 0.6: 6.45535}
CRYSTAL = {0.55: 11.514, 0.6: 15.522, 0.65: 24.187, 0.7: 54.467}
MIXTURE = {0.3: 3.5058, 0.4: 5.9305}


def collision_rate(dim: int, z: float) -> float:
    return 2 * dim * (z - 1) / math.sqrt(math.pi)


def carnahan_starling(packing: float) -> float:
    return (1 + packing + packing**2 - packing**3) / (1 - packing) ** 3


def lasting(collisions: float, rate: float) -> dict[str, float]:
    """The times of a run in which each ball has this many collisions after a warm-up of 500."""
    return {"warmup": 500 / rate, "time": (500 + collisions) / rate}


def fluid(dim: int, packing: float, z: float, run: Run) -> Iterator[Row]:
    balls, rate = 2000, collision_rate(dim, z)
    result = run(balls=balls, dim=dim, density=packing, **lasting(8000, rate))
    name = f"{'disks' if dim == 2 else 'spheres'} at {packing:.4g}"
    yield Row(f"Z, {name}", *result.mean("compressibility"), z)
    yield Row(f"collision rate, {name}", *result.mean("collision_rate"), rate)


def crystal(packing: float, z: float, run: Run) -> Iterator[Row]:
    """The centre of mass is free in the whole box, so one ball's share of the pressure is an ideal gas's."""
    balls = 2048
    result = run(balls=balls, density=packing, **lasting(5000, collision_rate(3, z)))
    yield Row(f"Z, FCC crystal at {packing}", *result.mean("compressibility"), z - (z - 1) / balls)


def mixture(packing: float, z: float, run: Run) -> Iterator[Row]:
    species = "species = [{radius = 0.5}, {radius = 0.25}]"
    result = run(species, balls=2000, density=packing, **lasting(4000, 2 * collision_rate(3, z)))
    name = f"Z, equimolar spheres of size ratio 0.5 at {packing}"
    yield Row(name, *result.mean("compressibility"), z, 0.005, "BMCSL is approximate")


def diffusion(run: Run) -> Iterator[Row]:
    result = run("measure.quantities = ['msd']", balls=1372, density=math.pi / 12, warmup=20, time=2500)
    yield Row("D, 1,372 spheres at number density 0.5", *result.mean("diffusion"), 0.247, 0.002, "three digits")
    yield Row("mean free time of the same", *result.mean("mean_free_time"), 1 / collision_rate(3, 3.2693735))


def chemical_potential(run: Run) -> Iterator[Row]:
    packing = 0.3
    result = run("measure.quantities = ['chemical_potential']", balls=2000, density=packing, warmup=20, time=1500)
    expected = packing * (8 - 9 * packing + 3 * packing**2) / (1 - packing) ** 3
    measured = result.mean("chemical_potential")
    yield Row("excess chemical potential, spheres at 0.3", *measured, expected, 0.005, "the formula is approximate")


def transport(run: Run) -> Iterator[Row]:
    """The errors fall with the time and not with the number of balls, so the system is small and the run long."""
    result = run("measure.quantities = ['viscosity', 'conductivity']", balls=500, density=0.3, warmup=20, time=15000)
    for key, enskog in (("viscosity", 0.732), ("conductivity", 3.08)):
        yield Row(f"{key}, 500 spheres at 0.3", *result.mean(key), enskog, 0.04, "Enskog's theory is approximate")


def transport_coverage(run: Run) -> Iterator[Row]:
    """No exact value is known for so small a system, so the bars are held to the mean of all seeds."""
    measure, seeds = "measure.quantities = ['viscosity', 'conductivity']", 200
    results = [run(measure, balls=64, density=0.3, seed=seed, time=300) for seed in range(1, seeds + 1)]
    for key in ("viscosity", "conductivity"):
        bars = [result.mean(key) for result in results if result.summary[key]]
        mean = statistics.mean(value for value, _ in bars)
        covered = 100 * sum(error is not None and abs(value - mean) <= error for value, error in bars) / seeds
        name = f"% of one-sigma bars that cover the mean {key}: {seeds} seeds, 64 spheres at 0.3"
        yield Row(name, covered, 0, 67.5, 12.5 / 67.5, "55 to 80")


def contact(dim: int, packing: float, z: float, run: Run) -> Iterator[Row]:
    measure = "measure = {quantities = ['rdf'], max_distance = 1.25}"
    result = run(measure, balls=2000, dim=dim, density=packing, **lasting(8000, collision_rate(dim, z)))
    name = f"Z from g(r) at contact, {'disks' if dim == 2 else 'spheres'} at {packing}"
    yield Row(name, *result.mean("contact_compressibility"), z, 0.001, "extrapolation")


def wall(run: Run) -> Iterator[Row]:
    """The bulk is the middle of the box, which the layers at the walls leave a little thinner than the mean.

    Its density is measured too, so the error of the ratio comes from the scatter of seeds.
    """
    measure = "measure = {quantities = ['profile'], every = 0.25}"
    box, boundary = [9.0, 9.0, 40.0], ["periodic", "periodic", "wall"]
    ratios = []
    for seed in range(1, 13):
        result = run(measure, balls=1840, box=box, boundary=boundary, seed=seed, warmup=100, time=400)
        middle = statistics.mean(row["density"] for row in result.tables["profile"] if 8 < row["position"] < 32)
        bulk = middle * SPHERES[0.3] * carnahan_starling(middle * math.pi / 6) / carnahan_starling(0.3)
        ratios.append(statistics.mean(result.mean("wall_pressure", face)[0] for face in ("z_low", "z_high")) / bulk)
    yield Row("pressure on a wall over the bulk's, at 0.3", *over_seeds(ratios), 1)


def barometric(run: Run) -> Iterator[Row]:
    balls, gravity, side, radius = 1000, 0.5, 40.0, 0.1
    height = 1 / gravity
    lines = ["wall_temperature.all = 1", "measure = {quantities = ['profile'], every = 2, bins = 12}"]
    box = [side, side, 6 * height]
    result = run(*lines, balls=balls, radius=radius, box=box, gravity=gravity, warmup=500, time=20000)
    floor_density = balls / (side * side * height * -math.expm1(-(box[2] - 2 * radius) / height))
    # The second virial coefficient moves each slab's density by less than this.
    allowance = 4 * floor_density * 4 / 3 * math.pi * radius**3
    for slab in result.tables["profile"][1:11:3]:
        mean_of_exponential = 2 * math.sinh(0.25) / 0.5
        expected = floor_density * math.exp(-(slab["position"] - radius) / height) * mean_of_exponential
        name = f"barometric density at {slab['position'] / height:g} kT/mg"
        yield Row(name, slab["density"], slab["density_error"], expected, allowance, "4 × the floor's packing")


def haff(run: Run) -> Iterator[Row]:
    """A collision loses (1 - e²) kT on average, so dT/dt = -(1 - e²) w T / d, and w falls as the root of T."""
    restitution, packing = 0.9, 0.01
    tau = 2 * 3 / ((1 - restitution**2) * collision_rate(3, carnahan_starling(packing)))
    for taus in (1, 3):
        cool = partial(run, balls=500, density=packing, restitution=restitution, time=taus * tau)
        temperature = over_seeds([cool(seed=seed).summary["temperature"] for seed in range(1, 41)])
        name = f"Haff's law at restitution 0.9, kT after {taus} tau"
        yield Row(name, *temperature, 1 / (1 + taus) ** 2, 0.01, "the law ignores flows and non-Maxwell speeds")


def equipartition(run: Run) -> Iterator[Row]:
    """All balls start at one speed, so the heavy ones are ten times as hot."""
    lines = ["species = [{mass = 1}, {mass = 10}]", "measure.quantities = ['species']"]
    result = run(*lines, balls=2000, density=0.2, speed=1, warmup=50, time=1500)
    for index, name in enumerate(("light", "heavy")):
        measured = result.mean("species_temperature", index)
        yield Row(f"kT of the {name} species at mass ratio 10", *measured, result.summary["temperature"])


def coverage(seeds: int, balls: int, packing: float, z: float, run: Run) -> Iterator[Row]:
    """A perfect bar falls outside 55 to 80 in about one set of 200 seeds out of 10,000."""
    bars = [run(balls=balls, density=packing, seed=seed).mean("compressibility") for seed in range(1, seeds + 1)]
    covered = 100 * sum(error is not None and abs(value - z) <= error for value, error in bars) / seeds
    name = f"% of one-sigma bars that cover Z in a default run: {seeds} seeds, {balls} spheres at {packing}"
    yield Row(name, covered, 0, 67.5, 12.5 / 67.5, "55 to 80")


def two_disks(run: Run) -> Iterator[Row]:
    """Their partition function is V (V - pi)."""
    result = run(balls=2, box=[3, 3], time=2e6)
    yield Row(
        "pressure of two disks in a periodic square of side 3", *result.mean("pressure"), 1 / 9 + 1 / (9 - math.pi)
    )


CHECKS: dict[str, list[Check]] = {
    "spheres": [partial(fluid, 3, *point) for point in [*SPHERES.items(), (math.pi / 12, 3.2693735)]],
    "disks": [partial(fluid, 2, *point) for point in [*DISKS.items(), (math.pi / 10, 2.1514393)]],
    "two-disks": [two_disks],
    "crystal": [partial(crystal, *point) for point in CRYSTAL.items()],
    "mixture": [partial(mixture, *point) for point in MIXTURE.items()],
    "diffusion": [diffusion],
    "chemical-potential": [chemical_potential],
    "transport": [transport],
    "transport-coverage": [transport_coverage],
    "contact": [partial(contact, 3, 0.3, SPHERES[0.3]), partial(contact, 2, 0.6, DISKS[0.6])],
    "wall": [wall],
    "barometric": [barometric],
    "haff": [haff],
    "equipartition": [equipartition],
    "coverage": [partial(coverage, 200, 1000, *point) for point in ((0.3, SPHERES[0.3]), (0.48, 11.3931))],
    **validate_laws.CHECKS,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="*", metavar="CHECK", help=f"any of {', '.join(CHECKS)}; all by default")
    parser.add_argument("--binary", default=str(Path(__file__).parents[1] / "target/release/warpball"))
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="runs at a time; one a core by default")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.checks if name not in CHECKS]:
        parser.error(f"no check is called {unknown[0]}: choose from {', '.join(CHECKS)}")
    if not Path(arguments.binary).is_file():
        parser.error(f"{arguments.binary} does not exist: run `cargo build --release`, or give --binary")

    run = partial(run_warpball, arguments.binary)
    checks = [check for name in arguments.checks or CHECKS for check in CHECKS[name]]
    print("| quantity and system | measured value | expected value | difference | allowance, and its reason | passes |")
    print("|---|---|---|---|---|---|")
    failures = 0
    with ThreadPoolExecutor(max(1, arguments.jobs or 1)) as pool:
        for rows in pool.map(lambda check: list(check(run)), checks):
            print(*rows, sep="\n", flush=True)
            failures += sum(not row.passes for row in rows)
    if failures:
        print(f"{failures} rows failed", file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
