#!/usr/bin/env python3
"""Collisions a second: against a peer, on two threads, across sizes and kinds of system; and peak memory.

    bench/speed.py                                   # everything that needs no peer
    bench/speed.py peer --peer A --peer B --out res  # also writes res.json and res.svg

Every figure is a median of ratios of runs made side by side. A peer is any program that, called as
`PEER STATE.sph TIME`, simulates that state at kT = 1 for that time and prints as its last line
{"collisions": N, "run_seconds": S}. With several, the fastest on each case counts.
"""

import json
import math
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

from chart import Bar, write_bars
from harness import Summary, interleave, median, parser, positive, ratio, require_same, verdict, warpball

RATE = "collisions_per_second"
EXAMPLES = Path(__file__).resolve().parent.parent / "examples"


@dataclass
class Figure:
    name: str
    value: float
    target: float
    at_least: bool
    detail: str


@dataclass
class Suite:
    binary: Path
    repeats: int
    peers: list[Path]
    sizes: list[int]
    figures: list[Figure] = field(default_factory=list)

    def run(self, *arguments: object) -> Callable[[], Summary]:
        return partial(warpball, self.binary, "run", *arguments)

    def spheres(self, balls: int, packing: float, collisions: float, *arguments: object) -> Callable[[], Summary]:
        return self.run(
            "--balls", balls, "--density", packing, "--time", time_for(balls, packing, collisions), *arguments
        )

    def record(self, name: str, value: float, target: float, detail: str = "", at_least: bool = True) -> None:
        self.figures.append(Figure(name, value, target, at_least, detail))
        bound = "at least" if at_least else "at most"
        verdict(value >= target if at_least else value <= target, f"{name}: {value:.4g} ({bound} {target:g}) {detail}")

    def compare(self, name: str, above: list[Summary], below: list[Summary], target: float) -> float:
        value = ratio(above, below, RATE)
        self.record(name, value, target, f"{median(above, RATE) / 1e6:.2f} / {median(below, RATE) / 1e6:.2f} M/s")
        return value


def time_for(balls: int, packing: float, collisions: float) -> float:
    """The time in which spheres have about this many collisions, by Enskog's rate."""
    rate = 24 * packing * (1 - packing / 2) / (1 - packing) ** 3 / math.sqrt(math.pi)
    return 2 * collisions / balls / rate


def run_peer(peer: Path, state: Path, time: float) -> Summary:
    done = subprocess.run(
        [peer.resolve(), state.name, str(time)], cwd=state.parent, capture_output=True, text=True, check=False
    )
    try:
        result: Summary = json.loads(done.stdout.splitlines()[-1])
        return result | {RATE: result["collisions"] / result["run_seconds"]}
    except (IndexError, KeyError, TypeError, ValueError):
        sys.exit(f"{peer} did not end with the line that --help describes:\n{done.stdout[-500:]}{done.stderr[-500:]}")


def against_peer(suite: Suite, balls: int, packing: float, target: float) -> float:
    with tempfile.TemporaryDirectory() as folder:
        state = Path(folder) / "state.sph"
        suite.spheres(balls, packing, max(2 * balls, 5e5), "--output", state)()
        # In less than a unit of time, neighbour lists made during the untimed set-up would hardly need rebuilding.
        time = max(1.0, time_for(balls, packing, max(balls, 1e6)))
        trial = time_for(balls, packing, max(0.3 * balls, 2e5))
        peer = max(suite.peers, key=lambda peer: float(run_peer(peer, state, trial)[RATE]))
        ours = suite.run(state, "--threads", 1, "--time", time)
        runs = interleave({"ours": ours, "peer": partial(run_peer, peer, state, time)}, suite.repeats)
    return suite.compare(f"one thread / {peer.stem}, {balls:,} at {packing}", runs["ours"], runs["peer"], target)


def peer(suite: Suite) -> None:
    ratios = [
        against_peer(suite, balls, packing, 2)
        for balls in suite.sizes or (32_000, 1_000_000)
        for packing in (0.05, 0.3, 0.45)
    ]
    suite.record("one thread / peer, geometric mean", statistics.geometric_mean(ratios), 3)


def threads(suite: Suite) -> None:
    for balls in suite.sizes or (10_000, 100_000, 1_000_000):
        case = partial(suite.spheres, balls, 0.3, min(max(50 * balls, 2e6), 6e6))
        runs = interleave({1: case("--engine", "serial"), 2: case("--threads", 2)}, suite.repeats)
        require_same("digest", *runs.values())
        suite.compare(f"two threads / serial, {balls:,}", runs[2], runs[1], 1.8 if balls >= 100_000 else 1.5)
        suite.record(f"committed / processed, {balls:,}", median((run["warp"] for run in runs[2]), "efficiency"), 0.98)


def small(suite: Suite) -> None:
    for balls in suite.sizes or (2, 100, 2_000, 5_000):
        case = partial(suite.spheres, balls, 0.1 if balls < 4 else 0.3, 2e5 if balls < 1000 else 6e5)
        runs = interleave({"serial": case("--engine", "serial"), "default": case()}, suite.repeats)
        suite.compare(f"default flags / serial, {balls:,}", runs["default"], runs["serial"], 1 / 1.1)


def size(suite: Suite) -> None:
    cases = {balls: suite.spheres(balls, 0.3, max(8 * balls, 2e6), "--threads", 1) for balls in (10_000, 1_000_000)}
    runs = interleave(cases, suite.repeats)
    suite.compare("1,000,000 / 10,000 balls, one thread", runs[1_000_000], runs[10_000], 0.7)


def kinds(suite: Suite) -> None:
    mixture = "species=[{count=20, radius=5.0, mass=1000.0}, {radius=0.5}]"
    others = {
        "disks at 0.7": ("--dim", 2, "--density", 0.7, "--time", 3),
        "a walled box": ("--boundary", "wall", "--density", 0.3, "--time", 6),
        "size ratio 10": ("--set", mixture, "--density", 0.3, "--time", 6),
    }
    flags = others | {"equal": ("--density", 0.3, "--time", 6)}
    runs = interleave(
        {name: suite.run("--balls", 32_000, "--threads", 1, *more) for name, more in flags.items()}, suite.repeats
    )
    for name in others:
        suite.compare(f"{name} / equal spheres", runs[name], runs["equal"], 0.5)


def simd(suite: Suite) -> None:
    case = partial(suite.spheres, 10_000, 0.3, 5e5, "--threads", 1)
    runs = interleave({"widest": case(), "portable": case("--simd", "portable")}, suite.repeats)
    require_same("digest", *runs.values())
    suite.compare(f"{runs['widest'][0]['simd']} / portable", runs["widest"], runs["portable"], 1)


def memory(suite: Suite) -> None:
    for balls in suite.sizes or (1_000_000,):
        for count, limit in ((1, 350), (2, 600)):
            run = suite.spheres(balls, 0.3, min(2 * balls, 3e6), "--threads", count)()
            detail = f"set-up {run['setup_seconds']:.1f} s"
            suite.record(
                f"bytes a ball, {balls:,} on {count}", run["peak_memory_bytes"] / balls, limit, detail, at_least=False
            )


def balance(suite: Suite) -> None:
    corner = partial(suite.run, EXAMPLES / "corner.toml", "--time", 12)
    runs = interleave({1: corner("--engine", "serial"), 2: corner("--threads", 2)}, suite.repeats)
    require_same("digest", *runs.values())
    suite.compare("a cloud in a corner, two threads / serial", runs[2], runs[1], 1.6)
    drift = partial(suite.run, EXAMPLES / "drift.toml", "--time", 8, "--threads", 2, "--balance")
    moving = interleave({choice: drift(choice) for choice in ("on", "off")}, suite.repeats)
    require_same("digest", *moving.values())
    suite.compare("a drifting cloud, balanced / fixed", moving["on"], moving["off"], 1.3)


PARTS = {part.__name__: part for part in (peer, threads, small, size, kinds, simd, memory, balance)}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all by default")
    options.add_argument("--peer", type=Path, action="append", default=[], help="a peer's binary; may be repeated")
    options.add_argument(
        "--balls", type=positive, nargs="+", default=[], help="sizes, for peer, threads, small and memory"
    )
    options.add_argument("--out", help="the name of the results, less their extensions")
    options.add_argument("--force", action="store_true", help="replace existing results")
    args = options.parse_args()
    parts = args.parts or [name for name in PARTS if name != "peer" or args.peer]
    if unknown := [name for name in parts if name not in PARTS]:
        options.error(f"there is no part {unknown[0]}: choose from {', '.join(PARTS)}")
    if "peer" in parts and not (args.peer and all(path.is_file() for path in args.peer)):
        options.error("give the path of each peer's binary with --peer")
    data, picture = Path(f"{args.out}.json"), Path(f"{args.out}.svg")
    if args.out and not (data.parent.is_dir() and (args.force or not (data.exists() or picture.exists()))):
        options.error(f"{data} or {picture} exists, or its folder does not: give another --out, or --force")

    suite = Suite(args.binary, args.repeats, args.peer, args.balls)
    for name in parts:
        PARTS[name](suite)
    if args.out:
        data.write_text(json.dumps([asdict(figure) for figure in suite.figures], indent=1) + "\n")
        write_bars(
            picture, [Bar(figure.name, figure.value, figure.target) for figure in suite.figures if figure.at_least]
        )


if __name__ == "__main__":
    main()
