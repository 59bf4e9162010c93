#!/usr/bin/env python3
"""Collisions a second: on one thread and two, against a peer and version 0.1.0, and in awkward systems.

    bench/speed.py                                   # everything that needs no other program
    bench/speed.py release --release OLD             # one thread, against a binary of version 0.1.0
    bench/speed.py single --peer A --peer B          # one thread, against the faster of two peers
    bench/speed.py threads --out res                 # also writes res.json and res.svg

Every figure is a median of ratios of runs made side by side. A peer is any program that, called as
`PEER STATE.sph TIME`, simulates that state at kT = 1 for that time and prints as its last line
{"collisions": N, "run_seconds": S}, timed from when it has read the file. With several, the fastest on 32,000 balls
at each packing fraction counts.
The melted states are made on first use, and kept in target/fluids.
"""

import json
import math
import statistics
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from functools import cache, partial
from pathlib import Path
from time import perf_counter

from chart import Bar, write_bars
from fluids import Fluid
from harness import (
    Summary,
    cores,
    interleave,
    median,
    parser,
    positive,
    ratio,
    require_same,
    shrunk,
    table,
    verdict,
    warpball,
)

RATE = "collisions_per_second"
EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
SERIAL = ("--engine", "serial")

# The least speed of default flags over the serial engine's.
NO_LOSS = 0.95

Case = Callable[[], Summary]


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
    release: Path | None
    sizes: list[int]
    shrink: int
    figures: list[Figure] = field(default_factory=list)

    def few(self, balls: int) -> int:
        return shrunk(balls, self.shrink)

    def balls(self, *usual: int) -> list[int]:
        return [self.few(balls) for balls in self.sizes or usual]

    def repeats_for(self, balls: int) -> int:
        """A long run averages the machine's noise itself."""
        return math.ceil(self.repeats / 3) if balls >= 1_000_000 else self.repeats

    def run(self, *arguments: object) -> Case:
        return partial(warpball, self.binary, "run", *arguments)

    def spheres(self, balls: int, packing: float, collisions: float, *arguments: object) -> Case:
        time = Fluid(balls, packing).time_for(collisions / self.shrink)
        return self.run("--balls", balls, "--density", packing, "--time", time, *arguments)

    def record(self, name: str, value: float, target: float, detail: str = "", at_least: bool = True) -> None:
        self.figures.append(Figure(name, value, target, at_least, detail))
        bound = "at least" if at_least else "at most"
        verdict(value >= target if at_least else value <= target, f"{name}: {value:.4g} ({bound} {target:g}) {detail}")

    def compare(self, name: str, above: list[Summary], below: list[Summary], target: float) -> float:
        value = ratio(above, below, RATE)
        self.record(name, value, target, f"{median(above, RATE) / 1e6:.2f} / {median(below, RATE) / 1e6:.2f} M/s")
        return value


def with_set_up(case: Case) -> Case:
    """The same run, with its set-up counted in its rate."""

    def run() -> Summary:
        summary = case()
        seconds = summary["setup_seconds"] + summary["run_seconds"]
        return summary | {"seconds": seconds, RATE: summary["collisions"] / seconds}

    return run


def twice_at_once(case: Case) -> Summary:
    """Two separate runs side by side, with the sum of their rates: the most that two cores can give."""
    with ThreadPoolExecutor(2) as pool:
        first, second = [job.result() for job in [pool.submit(case), pool.submit(case)]]
    return first | {RATE: first[RATE] + second[RATE]}


def one_thread_time(fluid: Fluid, shrink: int) -> float:
    """At least ten collisions a ball, or a flight of six diameters, so that neighbour lists have to be renewed."""
    return max(fluid.time_for((6e5 if fluid.packing < 0.1 else 2e6) / shrink), min(fluid.time_for(5 * fluid.balls), 4))


def run_peer(peer: Path, state: Path, time: float) -> Summary:
    done = subprocess.run(
        [peer.resolve(), state.name, str(time)], cwd=state.parent, capture_output=True, text=True, check=False
    )
    try:
        result: Summary = json.loads(done.stdout.splitlines()[-1])
        return result | {RATE: result["collisions"] / result["run_seconds"]}
    except (IndexError, KeyError, TypeError, ValueError):
        sys.exit(f"{peer} did not end with the line that --help describes:\n{done.stdout[-500:]}{done.stderr[-500:]}")


@cache
def fastest_peer(peers: tuple[Path, ...], binary: Path, fluid: Fluid, shrink: int) -> Path:
    if len(peers) == 1:
        return peers[0]
    state, time = fluid.file(binary, "sph"), one_thread_time(fluid, shrink) / 8
    runs = interleave({peer: partial(run_peer, peer, state, time) for peer in peers}, 2)
    return max(peers, key=lambda peer: median(runs[peer], RATE))


def single(suite: Suite) -> None:
    """A peer is given equal spheres only."""
    sizes, rows, ratios = suite.balls(32_000, 1_000_000), list[list[object]](), []
    spheres = [Fluid(balls, packing) for balls in sizes for packing in (0.05, 0.3, 0.45)]
    others = [Fluid(sizes[0], 0.7, dim=2), Fluid(sizes[0], 0.58, polydispersity=0.12)]
    for fluid in others + spheres:
        state = fluid.file(suite.binary, "sph" if fluid in spheres else "csv")
        time = one_thread_time(fluid, suite.shrink)
        cases = {"ours": suite.run(state, "--threads", 1, "--time", time)}
        if suite.peers and fluid in spheres:
            peer = fastest_peer(tuple(suite.peers), suite.binary, Fluid(suite.few(32_000), fluid.packing), suite.shrink)
            cases["peer"] = partial(run_peer, peer, state, time)
        runs = interleave(cases, suite.repeats_for(fluid.balls))
        rows.append([fluid.kind, fluid.balls, str(fluid.packing), median(runs["ours"], RATE) / 1e6, "", ""])
        if "peer" in runs:
            ratios.append(suite.compare(f"one thread / {peer.stem}, {fluid}", runs["ours"], runs["peer"], 2))
            rows[-1][-2:] = ratios[-1], f"`{peer.stem}`"
    headings = ["system", "balls", "packing fraction", "million collisions a second"]
    if ratios:
        mean = statistics.geometric_mean(ratios)
        suite.record("one thread / peer, geometric mean", mean, 4)
        rows.append(["**geometric mean**", "", "", "", mean, ""])
        headings += ["times as fast as EDMD", "EDMD's fastest variant"]
    table(headings, (row[: len(headings)] for row in rows))


def release(suite: Suite) -> None:
    assert suite.release
    for balls in suite.balls(32_000, 1_000_000):
        targets = {
            Fluid(balls, 0.05): 1.15,
            Fluid(balls, 0.3): 1.5,
            Fluid(balls, 0.45): 2.0,
            Fluid(balls, 0.7, dim=2): 1.6,
            Fluid(balls, 0.58, polydispersity=0.12): 2.3,
        }
        for fluid, target in targets.items():
            flags = ("run", fluid.file(suite.binary), "--threads", 1, "--time", one_thread_time(fluid, suite.shrink))
            cases = {"now": partial(warpball, suite.binary, *flags), "then": partial(warpball, suite.release, *flags)}
            runs = interleave(cases, suite.repeats)
            require_same("digest", *runs.values())
            suite.compare(f"one thread / 0.1.0, {fluid}", runs["now"], runs["then"], target)


def threads(suite: Suite) -> None:
    rows = []
    for balls in suite.balls(10_000, 100_000, 1_000_000):
        fluid = Fluid(balls, 0.3)
        time = fluid.time_for(max(5 * balls, 2e6 / suite.shrink))
        case = partial(suite.run, fluid.file(suite.binary), "--time", time)
        cases: dict[int, Case] = {1: partial(twice_at_once, case(*SERIAL)), 2: case("--threads", 2)}
        runs = interleave(cases, suite.repeats_for(balls))
        require_same("digest", *runs.values())
        target = 0.90 if balls >= 1_000_000 else 0.88 if balls >= 100_000 else 0.75
        share = suite.compare(f"two threads / two serial runs at once, {balls:,}", runs[2], runs[1], target)
        kept = median((run["warp"] for run in runs[2]), "efficiency")
        suite.record(f"committed / processed, {balls:,}", kept, 0.98)
        rows.append(
            [balls, median(runs[2], RATE) / 1e6, median(runs[1], RATE) / 1e6, f"{share:.0%}", f"{1 - kept:.3%}"]
        )
    rates = ["million collisions a second on two threads", "the same for two serial runs together"]
    table(["balls", *rates, "share of what two cores can give", "events undone"], rows)


def against_serial(suite: Suite, name: str, *flags: object) -> tuple[int, float]:
    """The most threads that default flags used, and their speed over the serial engine's."""
    cases = {"serial": with_set_up(suite.run(*flags, *SERIAL)), "default": with_set_up(suite.run(*flags))}
    runs = interleave(cases, suite.repeats)
    require_same("digest", *runs.values())
    most = max(len(run["warp"]["workers"]) for run in runs["default"])
    seconds = f"{median(runs['default'], 'seconds'):.2f} s against {median(runs['serial'], 'seconds'):.2f} s"
    detail = f"{seconds}, on {'one thread' if most == 1 else f'up to {most} threads'}"
    gain = ratio(runs["serial"], runs["default"], "seconds")
    suite.record(f"default flags / serial, {name}", gain, NO_LOSS, detail)
    return most, gain


def small(suite: Suite) -> None:
    rows = []
    for balls in suite.balls(2, 100, 2_000, 5_000, 8_000, 10_000, 20_000):
        fluid = Fluid(balls, 0.1 if balls < 4 else 0.3)
        time = fluid.time_for((2e5 if balls < 1000 else 6e5) / suite.shrink)
        flags = ("--balls", balls, "--density", fluid.packing, "--time", time)
        rows.append([balls, *against_serial(suite, f"{balls:,}", *flags)])
    table(["balls", "most threads used", "times as fast as the serial engine"], rows)


def examples(suite: Suite) -> None:
    """As much of each as the serial engine does in half a second, or its set-up if that takes longer."""
    for path in sorted(EXAMPLES.glob("*.toml")):
        # Jamming is all set-up, which no limit cuts short: it takes minutes unless it has few balls and ends early.
        is_jammed = 'start = "jammed"' in path.read_text()
        flags = (path, *(("--balls", 200, "--set", "growth.pressure=100") if is_jammed else ()))
        time = suite.run(*flags, *SERIAL, "--wall-limit", "0.5s")()["time"]
        against_serial(suite, path.name, *flags, "--time", time, "--warmup", 0)


def crowd(suite: Suite) -> None:
    flags = ("run", Fluid(suite.few(10_000), 0.3).file(suite.binary), "--time", 10)
    case = partial(warpball, suite.binary, *flags, on_cores=cores()[:1])
    runs = interleave({8: partial(case, "--threads", 8), 1: partial(case, *SERIAL)}, suite.repeats)
    require_same("digest", *runs.values())
    suite.record("time of 8 threads on one core / serial, 10,000", ratio(runs[8], runs[1]), 1.8, at_least=False)


def size(suite: Suite) -> None:
    cases = {
        balls: suite.spheres(suite.few(balls), 0.3, max(3 * balls, 1e6), "--threads", 1)
        for balls in (10_000, 1_000_000)
    }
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
    balls = shrunk(32_000, suite.shrink, least=2_000)
    cases = {name: suite.run("--balls", balls, "--threads", 1, *more) for name, more in flags.items()}
    runs = interleave(cases, suite.repeats)
    shares = {name: suite.compare(f"{name} / equal spheres", runs[name], runs["equal"], 0.5) for name in others}
    rows = [
        ["A box with walls", balls, shares["a walled box"]],
        ["20 of the balls have ten times the diameter", balls, shares["size ratio 10"]],
    ]
    table(["system", "balls", "rate as a multiple of the usual fluid's"], rows)


def simd(suite: Suite) -> None:
    case = partial(suite.spheres, suite.few(10_000), 0.3, 5e5, "--threads", 1)
    runs = interleave({"widest": case(), "portable": case("--simd", "portable")}, suite.repeats)
    require_same("digest", *runs.values())
    widest = runs["widest"][0]["simd"]
    gain = suite.compare(f"{widest} / portable", runs["widest"], runs["portable"], 1)
    table(["instruction set", "times as fast as `--simd portable`"], [[f"`{widest}`", gain]])


def memory(suite: Suite) -> None:
    rows = []
    for balls in suite.balls(1_000_000):
        for count, limit in ((1, 400), (2, 480)):
            run = suite.spheres(balls, 0.3, min(2 * balls, 3e6), "--threads", count)()
            peak, set_up = run["peak_memory_bytes"], run["setup_seconds"]
            name = f"bytes a ball, {balls:,} on {count}"
            suite.record(name, peak / balls, limit, f"set-up {set_up:.1f} s", at_least=False)
            rows.append([balls, count, round(peak / balls), peak / 1e9, set_up])
    table(["balls", "threads", "bytes a ball", "GB in all", "seconds of set-up"], rows)


def starts(suite: Suite) -> None:
    rows = []
    for name, balls, flags in (
        ("Placed at random, at packing fraction 0.15", 1_000_000, ("--start", "random", "--density", 0.15)),
        ("Grown to packing fraction 0.6", 10_000, ("--start", "random", "--density", 0.6)),
        ("Grown until they jam", 500, ("--start", "jammed")),
    ):
        count = shrunk(balls, suite.shrink, least=32)
        rows.append([name, count, suite.run("--balls", count, *flags, "--time", 0)()["setup_seconds"]])
    table(["start", "spheres", "seconds of set-up"], rows)


def balance(suite: Suite) -> None:
    balls = ("--balls", suite.few(100_000))
    corner = partial(suite.run, EXAMPLES / "corner.toml", *balls, "--time", 12)
    runs = interleave({1: corner(*SERIAL), 2: corner("--threads", 2)}, suite.repeats)
    require_same("digest", *runs.values())
    spreading = suite.compare("a cloud in a corner, two threads / serial", runs[2], runs[1], 1.65)
    drift = partial(suite.run, EXAMPLES / "drift.toml", *balls, "--time", 8, "--threads", 2, "--balance")
    moving = interleave({choice: drift(choice) for choice in ("on", "off")}, suite.repeats)
    require_same("digest", *moving.values())
    drifting = suite.compare("a drifting cloud, balanced / fixed", moving["on"], moving["off"], 1.3)
    rows = [
        ["`examples/corner.toml`, a cloud that spreads", "The serial engine", spreading],
        ["`examples/drift.toml`, a cloud that drifts", "Two threads with `--balance off`", drifting],
    ]
    table(["scenario", "compared with", "times as fast on two balanced threads"], rows)


def cluster(suite: Suite) -> None:
    """Sticky balls are drawn onto a few heavy ones, which lie across any border that shares out the work."""
    species = "species=[{radius=0.5}, {count=3, radius=4.0, mass=2e5}]"
    settings = (species, "attractor.strength=4", "attractor.every=0.5")
    flags = ("--balls", 10_000, "--density", 0.12, "--boundary", "wall", "--restitution", 0.1, "--time", 3)
    against_serial(suite, "a heavy cluster", *flags, *(word for key in settings for word in ("--set", key)))


def awkward(suite: Suite) -> None:
    """Systems whose sizes or free paths suit no ordinary grid, against a usual fluid of as many balls."""
    sizes = ("--set", "species.0.polydispersity=0.9", "--set", "species.0.distribution=lognormal")
    systems = {
        "Lognormal sizes of width 0.9": (shrunk(80_000, suite.shrink, least=2_000), (*sizes, "--time", 1), 0.5),
        # A ball passes hundreds of others between two collisions, and no search makes that free.
        "Packing fraction 2e-6": (suite.few(8_000), ("--density", 2e-6, "--time", 1e6 / suite.shrink), 0.01),
        "A thin gas in a long tube": (suite.few(8_000), ("--box", "3,4,4e6", "--time", 5e4), 0.01),
    }
    rows = []
    for name, (balls, flags, target) in systems.items():
        cases = {
            name: suite.run("--balls", balls, *flags, "--threads", 1, "--wall-limit", "2s"),
            "usual": suite.spheres(balls, 0.3, 4e5, "--threads", 1),
        }
        runs = interleave({key: with_set_up(case) for key, case in cases.items()}, suite.repeats)
        rows.append([name, balls, suite.compare(f"{name} / usual, set-up included", runs[name], runs["usual"], target)])
    table(["system", "balls", "rate as a multiple of the usual fluid's, set-up included"], rows)


def extra_time(case: Case, plain: Case) -> Summary:
    """The seconds that a whole process takes beyond those of a plainer one."""
    began = perf_counter()
    plain()
    between = perf_counter()
    case()
    return {"run_seconds": (perf_counter() - between) - (between - began)}


def tenfold(suite: Suite) -> None:
    """Work that should grow as the number of balls. The allowance over ten is for caches."""

    def order(balls: int) -> Summary:
        plain = partial(suite.run, "--start", "clusters", "--balls", balls, "--time", 0, "--threads", 1)
        return extra_time(plain("--measure", "order"), plain())

    def add(balls: int) -> Summary:
        plain = partial(suite.run, "--balls", balls, "--density", 0.05, "--time", 0.002, "--threads", 1)
        return extra_time(plain("--set", f'decision=[{{time=0.001, action="add", count={balls // 4}}}]'), plain())

    for name, case in (("bond order in clusters", order), ("adding balls anywhere", add)):
        runs = interleave({balls: partial(case, balls) for balls in (200_000, 20_000)}, suite.repeats)
        detail = " / ".join(f"{median(each, 'run_seconds'):.3f}" for each in runs.values()) + " s"
        suite.record(
            f"time of {name}, 200,000 / 20,000", ratio(runs[200_000], runs[20_000]), 13, detail, at_least=False
        )


FLUIDS = (single, release, threads, small, crowd, size, simd, memory)
PARTS = {part.__name__: part for part in (*FLUIDS, examples, kinds, starts, balance, cluster, awkward, tenfold)}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all by default")
    options.add_argument("--peer", type=Path, action="append", default=[], help="a peer's binary; may be repeated")
    options.add_argument("--release", type=Path, help="a binary of version 0.1.0")
    options.add_argument(
        "--balls", type=positive, nargs="+", default=[], help="sizes, for single, release, threads, small and memory"
    )
    options.add_argument("--out", help="the name of the results, less their extensions")
    options.add_argument("--force", action="store_true", help="replace existing results")
    args = options.parse_args()
    parts = args.parts or [name for name in PARTS if name != "release" or args.release]
    if unknown := [name for name in parts if name not in PARTS]:
        options.error(f"there is no part {unknown[0]}: choose from {', '.join(PARTS)}")
    if not all(path.is_file() for path in args.peer):
        options.error("give the path of each peer's binary with --peer")
    if "release" in parts and not (args.release and args.release.is_file()):
        options.error("give the path of a binary of version 0.1.0 with --release")
    data, picture = Path(f"{args.out}.json"), Path(f"{args.out}.svg")
    if args.out and not (data.parent.is_dir() and (args.force or not (data.exists() or picture.exists()))):
        options.error(f"{data} or {picture} exists, or its folder does not: give another --out, or --force")

    suite = Suite(args.binary, args.repeats, args.peer, args.release, args.balls, args.shrink)
    for name in parts:
        PARTS[name](suite)
    if args.out:
        data.write_text(json.dumps([asdict(figure) for figure in suite.figures], indent=1) + "\n")
        write_bars(
            picture, [Bar(figure.name, figure.value, figure.target) for figure in suite.figures if figure.at_least]
        )


if __name__ == "__main__":
    main()
