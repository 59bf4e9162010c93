"""The checks of validate.py for wells, bonds, friction, moving walls, a constant pressure and coexistence."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator

from validation_rows import Check, Result, Row, Run, over_seeds

SPHERE = math.pi / 6
LAST_STATE = "output.state = 'last.csv'"


def square_well(run: Run) -> Iterator[Row]:
    result = run("thermostat = {temperature = 2, rate = 0.5}", balls=2000, density=SPHERE / 2, well=1.5, time=200)
    name, reason = "square wells of width 1.5 at kT 2 and number density 0.5", "an equation of state"
    yield Row(f"Z, {name}", *result.mean("compressibility"), 1.366, 0.02, reason)
    yield Row("potential energy of the same", *result.mean("potential_energy"), -3.672, 0.02, reason)


def second_virial(run: Run) -> Iterator[Row]:
    density, width, kt = 0.005, 1.5, 2
    bath = f"thermostat = {{temperature = {kt}, rate = 0.01}}"
    z, error = run(bath, balls=1000, density=SPHERE * density, well=width, time=20000).mean("compressibility")
    exact = 2 * math.pi / 3 * (1 - (width**3 - 1) * math.expm1(1 / kt))
    name = "second virial coefficient of the same wells, at number density 0.005"
    yield Row(name, (z - 1) / density, error / density, exact, 0.01, "the third coefficient")


def well_energy(run: Run) -> Iterator[Row]:
    summary = run(balls=1372, density=SPHERE / 2, well=1.5, time=520).summary
    name = f"energy of square wells after {summary['collisions'] / 1e6:.0f} million events, over the first"
    yield Row(name, 1 + summary["energy_drift"], 0, 1, 1e-10, "rounding")


def chain_exponent(run: Run) -> Iterator[Row]:
    """With beads of about 0.4 of a bond's length, short chains already have the exponent of long ones."""

    def size(beads: int) -> tuple[float, float]:
        keys = {"balls": beads, "chain": beads, "bond_length": [1.5, 3.0], "box": 8 * beads, "time": 3e5}
        return run(f"thermostat.rate = {0.3 / beads}", **keys).mean("gyration_radius")

    (short, short_error), (long, long_error) = size(8), size(32)
    error = math.hypot(short_error / short, long_error / long) / math.log(4)
    name = "size exponent of a chain, from 8 to 32 beads"
    yield Row(name, math.log(long / short) / math.log(4), error, 0.587597, 0.02, "the chains are short")


def rough_equipartition(run: Run) -> Iterator[Row]:
    """The balls start with no spin."""
    results = [
        run(balls=500, density=0.2, speed=1, tangential_restitution=1, time=200, seed=seed) for seed in range(1, 21)
    ]
    ratios = [result.mean("rotational_temperature")[0] / result.mean("mean_temperature")[0] for result in results]
    yield Row("kT of spin over that of flight, perfectly rough spheres", *over_seeds(ratios), 1)


def rough_cooling(run: Run) -> Iterator[Row]:
    """With Maxwell's velocities and spins, the two temperatures fall at one rate if their ratio is this one."""
    normal, tangential, inertia = 0.9, 0.0, 0.4
    losses = 1 - normal**2 - (1 - inertia) / (1 + inertia) * (1 - tangential**2)
    half = losses * (1 + inertia) ** 2 / (2 * inertia * (1 + tangential) ** 2)

    def ratio(seed: int) -> float:
        keys = {"restitution": normal, "tangential_restitution": tangential, "seed": seed}
        balls = run(LAST_STATE, balls=500, density=0.005, time=2000, **keys).tables["last"]
        spin, flight = (sum(ball[kind + axis] ** 2 for ball in balls for axis in "xyz") for kind in "wv")
        return inertia * 0.5**2 * spin / flight

    name = "kT of spin over that of flight, rough spheres that cool freely"
    ratios = over_seeds([ratio(seed) for seed in range(1, 101)])
    yield Row(name, *ratios, math.hypot(1, half) + half, 0.02, "the theory has Maxwell's distributions")


def adiabat(run: Run) -> Iterator[Row]:
    """The entropy of Carnahan and Starling's gas stays the same. Centres keep a radius from each wall."""
    piston = "wall.x_high = {travel = 100, speed = 0.001}"
    summary = run(piston, balls=500, box=[200, 20, 20], time=1e5).summary
    first, last = (500 * SPHERE / (400 * (length - 1)) for length in (200, 100))
    excess = [packing * (4 - 3 * packing) / (1 - packing) ** 2 for packing in (first, last)]
    expected = (last / first * math.exp(excess[1] - excess[0])) ** (2 / 3)
    name = "kT of a gas whose volume a slow piston has halved"
    yield Row(name, summary["temperature"], 0, expected, 0.003, "one run of 500 balls")


def constant_pressure(run: Run) -> Iterator[Row]:
    result = run(balls=2000, density=0.2, pressure=3.98398 * 0.3 / SPHERE, time=400)
    yield Row("packing fraction at the pressure that spheres have at 0.3", *result.mean("mean_packing_fraction"), 0.3)


def coexistence(run: Run) -> Iterator[Row]:
    """A slab of crystal beside its fluid. The stress across the faces is least where the crystal has no strain, so a small
    error in its density does not matter."""
    cell, cells, layers = (4 * SPHERE / 0.5433) ** (1 / 3), 6, 11
    side, thickness = cells * cell, layers * cell
    sites = itertools.product(range(2 * cells), range(2 * cells), range(2 * layers))
    crystal = [{axis: 0.5 * cell * at for axis, at in zip("xyz", site)} for site in sites if sum(site) % 2 == 0]
    # The fluid is made between walls, which then touch the crystal's first and last layers.
    start, length = thickness - 0.5 * cell + 0.5, thickness
    count = round(0.4915 * side * side * (length + 1 - 0.5 * cell) / SPHERE)
    box, boundary = [side, side, length], ["periodic", "periodic", "wall"]
    made = run(LAST_STATE, balls=count, box=box, boundary=boundary, start="random", time=0).tables["last"]
    fluid = [{"x": ball["x"], "y": ball["y"], "z": start + ball["z"]} for ball in made]
    measure, box = "measure.quantities = ['tensor']", [side, side, start + length + 0.5]
    result = run(measure, rows=crystal + fluid, box=box, boundary="periodic", warmup=150, time=1200)
    name = f"pressure of spheres where crystal and fluid coexist, {len(crystal) + count:,} balls"
    yield Row(name, *result.mean("pressure_tensor", "zz"), 11.5727, 0.003, "the two faces")


def free_time(result: Result, bath_share: float) -> tuple[float, float]:
    """DynamO counts the events of its thermostat too, and tunes their rate to a share of all."""
    value, error = result.mean("mean_free_time")
    factor = 2 / (2 + bath_share / (1 - bath_share))
    return factor * value, factor * error


def dynamo_well(run: Run) -> Iterator[Row]:
    """Its test lasts 400,000 events from a lattice, in which the liquid does not quite gather."""
    keys = {"balls": 1372, "density": SPHERE / 2, "start": "lattice", "well": 1.5, "warmup": 15, "time": 20}
    measured = free_time(run("thermostat = {temperature = 1, rate = 0.7}", **keys), 0.05)
    yield Row("mean free time in DynamO's test of square wells", measured[0], 0, 0.0368185, 0.08, "its tolerance")


def dynamo_steps(run: Run) -> Iterator[Row]:
    steps = [[step / 10, (11 - step) / 10] for step in range(1, 11)]
    # Neighbours begin just outside the last step.
    pitch = 1 + 1e-7
    lattice = [{"x": x * pitch, "y": y * pitch} for x in range(128) for y in range(128)]
    result = run(f"pair = [{{core = 0, steps = {steps}}}]", rows=lattice, box=[128 * pitch] * 2, warmup=5, time=10)
    yield Row(
        "mean free time in DynamO's test of ten steps",
        result.mean("mean_free_time")[0],
        0,
        0.0419518,
        0.01,
        "its tolerance",
    )


def dynamo_polymer(run: Run) -> Iterator[Row]:
    """Its beads overlap their neighbours. Their well has no width, so it holds no pair and makes three events of one."""
    rod = [{"x": 10 + 1.09 * bead, "y": 60, "z": 60} for bead in range(50)]
    keys = {"radius": 0.8, "chain": 50, "bond_length": [0.9 / 1.6, 1.1 / 1.6], "box": 120, "warmup": 2000, "time": 6000}
    measured = free_time(
        run("thermostat = {temperature = 1, rate = 0.5}", rows=rod, well=1.00001, well_depth=1e-9, **keys), 0.05
    )
    yield Row("mean free time in DynamO's test of a polymer", measured[0], 0, 0.0540588, 0.02, "its tolerance")


def dynamo_cup(run: Run) -> Iterator[Row]:
    """One ball bounces in a cup of eight fixed ones, which DynamO counts among the balls."""
    cup = [(0.6, 1), (-1.51, 1), (-2.51, 1.5), (-3.51, 2), (-3.51, 3.5), (1.6, 2), (2, 3.5), (-0.75, 0.5)]
    places = [(0, 4, 1), *((x, y, math.inf) for x, y in cup)]
    rows = [{"x": x + 6, "y": y + 2, "vx": 0, "vy": 0, "mass": mass} for x, y, mass in places]
    summary = run(rows=rows, box=[12, 12], gravity=1, time=869000).summary
    measured = 9 * summary["time"] / (2 * summary["obstacle_hits"])
    yield Row("mean free time in DynamO's test of fixed balls", measured, 0, 7.81945, 0.005, "its tolerance")


CHECKS: dict[str, list[Check]] = {
    "wells": [square_well, second_virial, well_energy],
    "chain": [chain_exponent],
    "rough": [rough_equipartition, rough_cooling],
    "piston": [adiabat],
    "pressure": [constant_pressure],
    "coexistence": [coexistence],
    "dynamo": [dynamo_well, dynamo_steps, dynamo_polymer, dynamo_cup],
}
