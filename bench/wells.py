#!/usr/bin/env python3
"""The square-well fluid: one thread against DynamO, and two threads against two serial runs at once.

    bench/wells.py --peer dynarun

The wells have width 1.5 and depth 1, at number density 0.5 and kT 2, with no thermostat. Both programs read one file.
DynamO's rate is the one that it reports for its own run, with no output plug-in but its least.
"""

import csv
import math
import re
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from harness import Summary, interleave, median, parser, ratio, require_same, shrunk, table, verdict, warpball
from speed import RATE, SERIAL, twice_at_once

# About what one ball has in a unit of time.
EVENTS = 15


def write_fluid(binary: Path, balls: int, path: Path) -> None:
    state = path.with_suffix(".csv")
    flags = ("--balls", balls, "--density", math.pi / 12, "--well", 1.5, "--temperature", 2, "--thermostat-every", 0.2)
    sides = warpball(binary, "run", *flags, "--time", 1, "--output", state, "--force")["box"]
    with state.open() as file:
        rows = list(csv.DictReader(line for line in file if not line.startswith("#")))

    def vector(values: list[float]) -> str:
        return " ".join(f'{axis}="{value!r}"' for axis, value in zip("xyz", values, strict=True))

    def particle(row: dict[str, str]) -> str:
        place = [float(row[axis]) - side / 2 for axis, side in zip("xyz", sides, strict=True)]
        return (
            f'<Pt ID="{row["id"]}"><P {vector(place)}/><V {vector([float(row["v" + axis]) for axis in "xyz"])}/></Pt>'
        )

    path.write_text(
        f"""<?xml version="1.0"?><DynamOconfig version="1.5.0"><Simulation>
        <Scheduler Type="NeighbourList"><Sorter Type="BoundedPQMinMax3"/></Scheduler><SimulationSize {vector(sides)}/>
        <Genus><Species Mass="1" Name="Bulk" Type="Point"><IDRange Type="All"/></Species></Genus><BC Type="PBC"/>
        <Topology/><Interactions><Interaction Type="SquareWell" Diameter="1" Lambda="1.5" WellDepth="1" Name="Bulk">
        <IDPairRange Type="All"/></Interaction></Interactions><Locals/><Globals/><SystemEvents/>
        <Dynamics Type="Newtonian"/></Simulation><Properties/>
        <ParticleData>{"".join(map(particle, rows))}</ParticleData></DynamOconfig>"""
    )


def run_dynamo(peer: Path, path: Path, events: int) -> Summary:
    results = path.with_name("results.xml")
    command = [peer.resolve(), path, "-c", str(events), "-o", path.with_name("end.xml"), "--out-data-file", results]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    found = done.returncode == 0 and re.search(r'EventsPerSec="([^"]+)"', results.read_text())
    if not found:
        sys.exit(f"{peer} gave no rate:\n{done.stderr[-2000:]}")
    return {RATE: float(found[1])}


def main() -> None:
    options = parser(__doc__, repeats=3)
    options.add_argument("--peer", type=Path, help="DynamO's dynarun")
    args, rows = options.parse_args(), []
    with tempfile.TemporaryDirectory() as folder:
        for usual, events in ((4_000, 400_000), (100_000, 1_500_000)):
            balls, path = shrunk(usual, args.shrink), Path(folder, "fluid.xml")
            write_fluid(args.binary, balls, path)
            run = partial(warpball, args.binary, "run", path, "--time", events / args.shrink / (EVENTS * balls))
            cases = {
                "one": partial(run, *SERIAL),
                "two": partial(run, "--threads", 2),
                "both": partial(twice_at_once, partial(run, *SERIAL)),
            }
            peers = {"peer": partial(run_dynamo, args.peer, path, min(events, 400_000))} if args.peer else {}
            runs = interleave(cases | peers, args.repeats)
            require_same("digest", *(runs[name] for name in cases))
            share, against = ratio(runs["two"], runs["both"], RATE), ["", ""]
            if usual == 100_000:
                verdict(share >= 0.85, f"two threads / two serial runs at once, {balls:,}: {share:.3f} (at least 0.85)")
            if args.peer:
                gain = ratio(runs["one"], runs["peer"], RATE)
                verdict(gain >= 3, f"one thread / DynamO, {balls:,}: {gain:.2f} (at least 3)")
                against = [f"{median(runs['peer'], RATE) / 1e6:.3f}", f"{gain:.2f}"]
            rows.append([balls, median(runs["one"], RATE) / 1e6, *against, f"{share:.0%}"])
    headings = ["million events a second on one thread", "the same for DynamO", "times as fast"]
    table(["balls", *headings, "two threads' share of what two cores can give"], rows)


if __name__ == "__main__":
    main()
