#!/usr/bin/env python3
"""Instructions a collision, which repeat however busy the machine is. It needs valgrind, and takes a few minutes.

    bench/instructions.py                     # every case, beside the counts of version 0.1.0
    bench/instructions.py 10,976              # only the cases whose names contain this
    bench/instructions.py --save counts.json  # a baseline for a later --baseline

A count is the difference of a longer and a shorter run from one melted state, so the set-up cancels. Sectors take
turns on one thread between fixed borders, so the wall clock moves none of them. Valgrind has no AVX-512.
"""

import json
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from fluids import Fluid
from harness import binary_parser, cores, positive, shrunk, table, verdict, warpball

BASELINE = Path(__file__).resolve().parent / "instructions.json"


@dataclass(frozen=True)
class Case:
    fluid: Fluid
    sectors: int = 1
    # The most that it may cost over the serial engine.
    target: float | None = None

    def __str__(self) -> str:
        return f"{self.fluid}, {'serial' if self.sectors == 1 else f'{self.sectors} sectors'}"


SMALL, LARGE = Fluid(10_976, 0.3), Fluid(108_000, 0.3)
CASES = [
    Case(SMALL),
    Case(SMALL, 2, 1.20),
    Case(SMALL, 8, 1.50),
    Case(LARGE),
    Case(LARGE, 2, 1.08),
    Case(LARGE, 8, 1.18),
    Case(Fluid(10_976, 0.05)),
    Case(Fluid(10_976, 0.45)),
    Case(Fluid(10_976, 0.7, dim=2)),
    Case(Fluid(10_976, 0.58, polydispersity=0.12)),
]


def count(binary: Path, case: Case, collisions_a_ball: float) -> tuple[int, int]:
    """The instructions and the collisions of one whole run."""
    time = case.fluid.time_for(collisions_a_ball * case.fluid.balls / 2)
    engine = ("--engine", "serial") if case.sectors == 1 else ("--sectors", case.sectors, "--balance", "off")
    with tempfile.TemporaryDirectory() as folder:
        counts = Path(folder) / "counts"
        valgrind = ("valgrind", "--tool=cachegrind", "--cache-sim=no", f"--cachegrind-out-file={counts}")
        run = warpball(
            binary, "run", case.fluid.file(binary), "--time", time, "--threads", 1, *engine, launcher=valgrind
        )
        return int(counts.read_text().rpartition("summary:")[2]), run["collisions"]


def shrunk_case(case: Case, shrink: int) -> Case:
    return replace(case, fluid=replace(case.fluid, balls=shrunk(case.fluid.balls, shrink)))


def per_collision(binary: Path, case: Case, shrink: int) -> int:
    # Every ball starts with a fresh prediction and neighbourhood. The shorter run lasts until most have been renewed.
    lengths = (2, 4) if case.fluid == LARGE else (4, 10)
    shorter, longer = (count(binary, shrunk_case(case, shrink), length) for length in lengths)
    return round((longer[0] - shorter[0]) / (longer[1] - shorter[1]))


def report(case: Case, counts: dict[str, int], baseline: dict[str, int]) -> None:
    name, serial = str(case), str(Case(case.fluid))
    line = f"{name:<44}{counts[name]:>7,}" + (f" (baseline {baseline[name]:>6,})" if name in baseline else "")
    if case.target is None:
        print(f"{'':7}{line}", flush=True)
        return
    over = counts[name] / counts[serial]
    before = f"baseline {baseline[name] / baseline[serial]:.2f}, " if name in baseline else ""
    verdict(over <= case.target, f"{line}  {over:.3f} times serial ({before}at most {case.target:.2f})")


def main() -> None:
    options = binary_parser(__doc__)
    options.add_argument("names", nargs="*", metavar="TEXT", help="a part of the names of the cases to count")
    options.add_argument("--jobs", type=positive, default=len(cores()), help="cases counted at once")
    options.add_argument("--baseline", type=Path, default=BASELINE, help="earlier counts to print beside these")
    options.add_argument("--save", type=Path, help="write the counts here")
    args = options.parse_args()
    if not shutil.which("valgrind"):
        sys.exit("valgrind is not installed")
    named = [case for case in CASES if not args.names or any(text in str(case) for text in args.names)]
    if not named:
        options.error(f"no case has such a name; they are: {'; '.join(map(str, CASES))}")
    if not args.baseline.is_file():
        options.error(f"there is no {args.baseline}")
    cases = [case for case in CASES if any(case in (one, Case(one.fluid)) for one in named)]
    baseline, counts = json.loads(args.baseline.read_text()), {}

    # Jobs that share a fluid must not both make it.
    for case in cases:
        shrunk_case(case, args.shrink).fluid.file(args.binary)
    with ThreadPoolExecutor(args.jobs) as pool:
        results = pool.map(lambda case: per_collision(args.binary, case, args.shrink), cases)
        for case, instructions in zip(cases, results, strict=True):
            counts[str(case)] = instructions
            report(case, counts, baseline)
    rows = []
    for case in cases:
        fluid, cost = case.fluid, counts[str(case)]
        over = cost / counts[str(Case(fluid))] if case.sectors > 1 else ""
        rows.append([fluid.kind, fluid.balls, str(fluid.packing), case.sectors, cost, over])
    table(["system", "balls", "packing fraction", "sectors", "instructions a collision", "times one sector's"], rows)
    if args.save:
        args.save.write_text(json.dumps(counts, indent=1) + "\n")


if __name__ == "__main__":
    main()
