#!/usr/bin/env python3
"""Collisions a second: against a peer and version 0.1.0, on two threads, with default flags, and in awkward systems.

    bench/speed.py                                   # everything that needs no other program
    bench/speed.py release --release OLD             # one thread, against a binary of version 0.1.0
    bench/speed.py peer --peer A --peer B --out res  # also writes res.json and res.svg

Every figure is a median of ratios of runs made side by side. A peer is any program that, called as
`PEER STATE.sph TIME`, simulates that state at kT = 1 for that time and prints as its last line
{"collisions": N, "run_seconds": S}, timed from when it has read the file. With several, the fastest on 32,000 balls
at each packing fraction counts.
The melted states are made on first use, and kept in target/fluids.
"""

import json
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
from harness import Summary, cores, interleave, median, parser, positive, ratio, require_same, verdict, warpball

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
    figures: list[Figure] = field(default_factory=list)

    def run(self, *arguments: object) -> Case:
        return partial(warpball, self.binary, "run", *arguments)

    def spheres(self, balls: int, packing: float, collisions: float, *arguments: object) -> Case:
        time = Fluid(balls, packing).time_for(collisions)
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


def one_thread_time(fluid: Fluid) -> float:
    """At least ten collisions a ball, or a flight of six diameters, so that neighbour lists have to be renewed."""
    return max(fluid.time_for(6e5 if fluid.packing < 0.1 else 2e6), min(fluid.time_for(5 * fluid.balls), 4))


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
def fastest_peer(peers: tuple[Path, ...], binary: Path, packing: float) -> Path:
    fluid = Fluid(32_000, packing)
    state, time = fluid.file(binary, "sph"), one_thread_time(fluid) / 8
    runs = interleave({peer: partial(run_peer, peer, state, time) for peer in peers}, 3)
    return max(peers, key=lambda peer: median(runs[peer], RATE))


def against_peer(suite: Suite, fluid: Fluid) -> float:
    state, time = fluid.file(suite.binary, "sph"), one_thread_time(fluid)
    peer = fastest_peer(tuple(suite.peers), suite.binary, fluid.packing)
    ours = suite.run(state, "--threads", 1, "--time", time)
    runs = interleave({"ours": ours, "peer": partial(run_peer, peer, state, time)}, suite.repeats)
    return suite.compare(f"one thread / {peer.stem}, {fluid}", runs["ours"], runs["peer"], 2)


def peer(suite: Suite) -> None:
    ratios = [
        against_peer(suite, Fluid(balls, packing))
        for balls in suite.sizes or (32_000, 1_000_000)
        for packing in (0.05, 0.3, 0.45)
    ]
    suite.record("one thread / peer, geometric mean", statistics.geometric_mean(ratios), 4)


def release(suite: Suite) -> None:
    assert suite.release
    for balls in suite.sizes or (32_000, 1_000_000):
        targets = {
            Fluid(balls, 0.05): 1.15,
            Fluid(balls, 0.3): 1.5,
            Fluid(balls, 0.45): 2.0,
            Fluid(balls, 0.7, dim=2): 1.6,
            Fluid(balls, 0.58, polydispersity=0.12): 2.3,
        }
        for fluid, target in targets.items():
            flags = ("run", fluid.file(suite.binary), "--threads", 1, "--time", one_thread_time(fluid))
            cases = {"now": partial(warpball, suite.binary, *flags), "then": partial(warpball, suite.release, *flags)}
            runs = interleave(cases, suite.repeats)
            require_same("digest", *runs.values())
            suite.compare(f"one thread / 0.1.0, {fluid}", runs["now"], runs["then"], target)


def threads(suite: Suite) -> None:
    for balls in suite.sizes or (10_000, 100_000, 1_000_000):
        fluid = Fluid(balls, 0.3)
        case = partial(suite.run, fluid.file(suite.binary), "--time", fluid.time_for(max(5 * balls, 2e6)))
        runs = interleave({1: partial(twice_at_once, case(*SERIAL)), 2: case("--threads", 2)}, suite.repeats)
        require_same("digest", *runs.values())
        target = 0.90 if balls >= 1_000_000 else 0.88 if balls >= 100_000 else 0.75
        suite.compare(f"two threads / two serial runs at once, {balls:,}", runs[2], runs[1], target)
        suite.record(f"committed / processed, {balls:,}", median((run["warp"] for run in runs[2]), "efficiency"), 0.98)


def against_serial(suite: Suite, name: str, *flags: object) -> None:
    cases = {"serial": with_set_up(suite.run(*flags, *SERIAL)), "default": with_set_up(suite.run(*flags))}
    runs = interleave(cases, suite.repeats)
    require_same("digest", *runs.values())
    most = max(len(run["warp"]["workers"]) for run in runs["default"])
    seconds = f"{median(runs['default'], 'seconds'):.2f} s against {median(runs['serial'], 'seconds'):.2f} s"
    detail = f"{seconds}, on {'one thread' if most == 1 else f'up to {most} threads'}"
    suite.record(f"default flags / serial, {name}", ratio(runs["serial"], runs["default"], "seconds"), NO_LOSS, detail)


def small(suite: Suite) -> None:
    for balls in suite.sizes or (2, 100, 2_000, 5_000, 8_000, 10_000, 20_000):
        fluid = Fluid(balls, 0.1 if balls < 4 else 0.3)
        time = fluid.time_for(2e5 if balls < 1000 else 6e5)
        against_serial(suite, f"{balls:,}", "--balls", balls, "--density", fluid.packing, "--time", time)


def examples(suite: Suite) -> None:
    """As much of each as the serial engine does in half a second, or its set-up if that takes longer."""
    for path in sorted(EXAMPLES.glob("*.toml")):
        # Jamming is all set-up, which no limit cuts short: it takes minutes unless it has few balls and ends early.
        is_jammed = 'start = "jammed"' in path.read_text()
        flags = (path, *(("--balls", 200, "--set", "growth.pressure=100") if is_jammed else ()))
        time = suite.run(*flags, *SERIAL, "--wall-limit", "0.5s")()["time"]
        against_serial(suite, path.name, *flags, "--time", time, "--warmup", 0)


def crowd(suite: Suite) -> None:
    flags = ("run", Fluid(10_000, 0.3).file(suite.binary), "--time", 10)
    case = partial(warpball, suite.binary, *flags, on_cores=cores()[:1])
    runs = interleave({8: partial(case, "--threads", 8), 1: partial(case, *SERIAL)}, suite.repeats)
    require_same("digest", *runs.values())
    suite.record("time of 8 threads on one core / serial, 10,000", ratio(runs[8], runs[1]), 1.8, at_least=False)


def size(suite: Suite) -> None:
    cases = {balls: suite.spheres(balls, 0.3, max(3 * balls, 1e6), "--threads", 1) for balls in (10_000, 1_000_000)}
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
        for count, limit in ((1, 400), (2, 480)):
            run = suite.spheres(balls, 0.3, min(2 * balls, 3e6), "--threads", count)()
            detail = f"set-up {run['setup_seconds']:.1f} s"
            suite.record(
                f"bytes a ball, {balls:,} on {count}", run["peak_memory_bytes"] / balls, limit, detail, at_least=False
            )


def balance(suite: Suite) -> None:
    corner = partial(suite.run, EXAMPLES / "corner.toml", "--time", 12)
    runs = interleave({1: corner(*SERIAL), 2: corner("--threads", 2)}, suite.repeats)
    require_same("digest", *runs.values())
    suite.compare("a cloud in a corner, two threads / serial", runs[2], runs[1], 1.65)
    drift = partial(suite.run, EXAMPLES / "drift.toml", "--time", 8, "--threads", 2, "--balance")
    moving = interleave({choice: drift(choice) for choice in ("on", "off")}, suite.repeats)
    require_same("digest", *moving.values())
    suite.compare("a drifting cloud, balanced / fixed", moving["on"], moving["off"], 1.3)


def heavy_cluster(suite: Suite) -> None:
    """Sticky balls are drawn onto a few heavy ones, which lie across any border that shares out the work."""
    species = "species=[{radius=0.5}, {count=3, radius=4.0, mass=2e5}]"
    settings = (species, "attractor.strength=4", "attractor.every=0.5")
    flags = ("--balls", 10_000, "--density", 0.12, "--boundary", "wall", "--restitution", 0.1, "--time", 3)
    against_serial(suite, "a heavy cluster", *flags, *(word for key in settings for word in ("--set", key)))


def crawls(suite: Suite) -> None:
    """Systems whose sizes or free paths suit no ordinary grid, against a usual fluid of as many balls."""
    sizes = ("--set", "species.0.polydispersity=0.9", "--set", "species.0.distribution=lognormal")
    awkward = {
        "widely varied sizes": (80_000, (*sizes, "--time", 1), 0.5),
        # A ball passes hundreds of others between two collisions, and no search makes that free.
        "packing fraction 2e-6": (8_000, ("--density", 2e-6, "--time", 1e6), 0.01),
        "a long thin tube": (8_000, ("--box", "3,4,4e6", "--time", 5e4), 0.01),
    }
    for name, (balls, flags, target) in awkward.items():
        cases = {
            name: suite.run("--balls", balls, *flags, "--threads", 1, "--wall-limit", "2s"),
            "usual": suite.spheres(balls, 0.3, 4e5, "--threads", 1),
        }
        runs = interleave({key: with_set_up(case) for key, case in cases.items()}, suite.repeats)
        suite.compare(f"{name} / usual, set-up included", runs[name], runs["usual"], target)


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


def cliffs(suite: Suite) -> None:
    for part in (heavy_cluster, crawls, tenfold):
        part(suite)


PARTS = {
    part.__name__: part
    for part in (peer, release, threads, small, examples, crowd, size, kinds, simd, memory, balance, cliffs)
}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all by default")
    options.add_argument("--peer", type=Path, action="append", default=[], help="a peer's binary; may be repeated")
    options.add_argument("--release", type=Path, help="a binary of version 0.1.0")
    options.add_argument(
        "--balls", type=positive, nargs="+", default=[], help="sizes, for peer, release, threads, small and memory"
    )
    options.add_argument("--out", help="the name of the results, less their extensions")
    options.add_argument("--force", action="store_true", help="replace existing results")
    args = options.parse_args()
    given = {"peer": args.peer, "release": args.release}
    parts = args.parts or [name for name in PARTS if given.get(name, True)]
    if unknown := [name for name in parts if name not in PARTS]:
        options.error(f"there is no part {unknown[0]}: choose from {', '.join(PARTS)}")
    if "peer" in parts and not (args.peer and all(path.is_file() for path in args.peer)):
        options.error("give the path of each peer's binary with --peer")
    if "release" in parts and not (args.release and args.release.is_file()):
        options.error("give the path of a binary of version 0.1.0 with --release")
    data, picture = Path(f"{args.out}.json"), Path(f"{args.out}.svg")
    if args.out and not (data.parent.is_dir() and (args.force or not (data.exists() or picture.exists()))):
        options.error(f"{data} or {picture} exists, or its folder does not: give another --out, or --force")

    suite = Suite(args.binary, args.repeats, args.peer, args.release, args.balls)
    for name in parts:
        PARTS[name](suite)
    if args.out:
        data.write_text(json.dumps([asdict(figure) for figure in suite.figures], indent=1) + "\n")
        write_bars(
            picture, [Bar(figure.name, figure.value, figure.target) for figure in suite.figures if figure.at_least]
        )


if __name__ == "__main__":
    main()
