#!/usr/bin/env python3
"""The Time Warp kernel under strain, with balls. It needs Linux and two cores.

memory     a tiny history budget keeps the digest, and a run ten times longer takes no more memory
crowding   more threads than cores, and a full disk
faults     plants three faults: the report must name each, and its advice must help; a huge window must do no harm
overhead   the cost of the statistics (with perf) and of a trace
"""

import html
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from harness import Summary, cores, interleave, median, parser, ratio, require_same, shrunk, table, verdict, warpball

# What a profiler calls the kernel's statistics and its reads of the clock.
STATISTICS = re.compile(r"warp::statistics|hdrhistogram|vdso|clock_gettime|Timespec|time::Instant")

FAULTS = {
    "uneven load": "--balls 100000 --density 0.02 --start corner --time 2 --threads 2 --balance off",
    "too thin": "--balls 20000 --time 1 --threads 2 --sectors 216",
    "too many threads": "--balls 20000 --time 1 --threads 64",
}


@dataclass
class Bench:
    binary: Path
    repeats: int
    folder: Path
    shrink: int
    # What was done, what was measured, and its value.
    rows: list[tuple[str, str, object]] = field(default_factory=list)

    def words(self, flags: str) -> list[str]:
        return re.sub(r"(?<=--balls )\d+", lambda found: str(shrunk(int(found[0]), self.shrink)), flags).split()

    def run(self, flags: str, core_count: int = 2) -> Summary:
        return warpball(self.binary, "run", *self.words(flags), on_cores=cores()[:core_count])

    def compare(self, first: str, second: str, core_count: int = 2) -> tuple[list[Summary], list[Summary]]:
        """Interleaved runs of two ways to compute the same thing."""
        runs = interleave({flags: partial(self.run, flags, core_count) for flags in (first, second)}, self.repeats)
        require_same("digest", *runs.values())
        return runs[first], runs[second]

    def diagnosis(self, flags: str) -> str:
        page = self.folder / "report.html"
        self.run(f"{flags} --report {page} --force")
        callouts = re.findall(r'<p class="callout">((?:The main|No) loss.*?)</p>', page.read_text())
        return html.unescape(re.sub("</?code>", "`", callouts[0]))


def memory(bench: Bench) -> Iterator[bool]:
    flags = "--balls 20000 --time 1 --threads 2"
    tight, free = bench.compare(f"{flags} --history-memory 16kB", flags)
    held = [median((run["warp"] for run in runs), "peak_history_bytes") / 1e3 for runs in (tight, free)]
    text = f"a 16 kB budget keeps the digest: {held[0]:.0f} kB of history, not {held[1]:.0f}"
    yield verdict(held[0] < held[1], f"{text}, in {ratio(tight, free):.2f} times the time")
    strain = "20,000 balls with `--history-memory 16kB`"
    bench.rows.append((strain, "Time, as a multiple of that with the default budget", ratio(tight, free)))
    bench.rows.append((strain, "Peak history in kB, and the same by default", f"{held[0]:,.0f} and {held[1]:,.0f}"))
    short, long = (bench.run(f"--balls 50000 --threads 2 --time {end}")["peak_memory_bytes"] for end in (3, 30))
    bench.rows.append(
        ("50,000 balls for ten times as long", "Peak memory, as a multiple of the short run's", long / short)
    )
    yield verdict(
        long <= 1.1 * short, f"a run ten times longer peaks at {long / 1e6:.1f} MB, against {short / 1e6:.1f}"
    )


def crowding(bench: Bench) -> Iterator[bool]:
    over_serial = "Time, as a multiple of the serial engine's"
    for balls, end in ((10_000, 5), (100_000, 1)):
        flags = f"--balls {balls} --time {end}"
        cost = ratio(*bench.compare(f"{flags} --threads 8", f"{flags} --engine serial", core_count=1))
        bench.rows.append((f"{balls:,} balls on 8 threads and one core", over_serial, cost))
        yield verdict(cost <= 2, f"{flags}: 8 threads on one core take {cost:.2f} times the serial time")
    cost = ratio(*bench.compare(f"{flags} --threads 64", f"{flags} --engine serial"))
    bench.rows.append((f"{balls:,} balls on 64 threads and two cores", over_serial, cost))
    for output in ("--events", "--trajectory"):
        began = time.perf_counter()
        endless = [str(bench.binary.resolve()), "run", "--time", "1e6", "--threads", "2", output, "/dev/full"]
        done = subprocess.run(endless, capture_output=True, check=False, timeout=60)
        seconds = time.perf_counter() - began
        yield verdict(done.returncode == 1 and seconds < 1, f"{output} on a full disk fails after {seconds:.2f} s")


def advised(flags: str, sentence: str) -> str:
    """The flags of a user who does as the sentence says."""
    change = re.search(r"(Try|Leave out) `(--[a-z-]+) ?([^`]*)`", sentence)
    if not change:
        return flags
    verb, flag, value = change.groups()
    rest = re.sub(rf" ?{flag} \S+", "", flags)
    return f"{rest} {flag} {value}" if verb == "Try" else rest


def faults(bench: Bench) -> Iterator[bool]:
    for cause, flags in FAULTS.items():
        sentence = bench.diagnosis(flags)
        better = advised(flags, sentence)
        gain = ratio(*bench.compare(flags, better)) if better != flags else 1.0
        change = " ".join(better.split()[-2:]) if better != flags else ""
        advice = f"Times as fast with the report's advice, `{change}`" if change else "The report gave no advice"
        bench.rows.append((f"`{flags}`", advice, gain))
        yield verdict(cause in sentence and gain > 1.1, f"{flags}\n       {sentence}\n       {gain:.2f} times faster")
    # Rollback by sector is the most that a window can lose.
    flags = "--balls 5000 --time 0.5 --threads 2 --rollback sector"
    cost = ratio(*bench.compare(f"{flags} --window 100", flags))
    bench.rows.append((f"`{flags} --window 100`", "Time, as a multiple of that with a tuned window", cost))
    yield verdict(cost < 2, f"{flags} --window 100 takes {cost:.2f} times as long as a tuned window")


def can_sample() -> bool:
    """perf may be installed and yet forbidden, as in many containers."""
    trial = ["perf", "record", "-o", "-", "true"]
    return shutil.which("perf") is not None and subprocess.run(trial, capture_output=True, check=False).returncode == 0


def statistics_share(bench: Bench, flags: str) -> float:
    """Wall time cannot resolve a percent, but a sampling profiler can."""
    data = str(bench.folder / "perf.data")
    command = [str(bench.binary.resolve()), "run", *bench.words(flags)]
    subprocess.run(["perf", "record", "-F", "10000", "-o", data, *command], capture_output=True, check=True)
    report = ["perf", "report", "-i", data, "--stdio", "--fields", "sample,dso,symbol"]
    lines = subprocess.run(report, capture_output=True, text=True, check=True).stdout.splitlines()
    rows = [(int(line.split()[0]), line) for line in lines if line.strip() and not line.startswith("#")]
    return sum(count for count, line in rows if STATISTICS.search(line)) / sum(count for count, _ in rows)


def overhead(bench: Bench) -> Iterator[bool]:
    flags, trace = "--balls 10000 --time 30 --threads 2", bench.folder / "trace.json"
    if can_sample():
        # One thread, since a worker that spins reads the clock too.
        share = statistics_share(bench, "--balls 10000 --time 20 --threads 1 --sectors 2")
        bench.rows.append(("10,000 balls in two sectors", "Share of perf's samples in the statistics", f"{share:.1%}"))
        yield verdict(0 < share < 0.02, f"statistics take {share:.2%} of the samples")
    else:
        print("       statistics not measured: perf is not installed, or may not sample")

    def timed(extra: str) -> Summary:
        began = time.perf_counter()
        return bench.run(f"{flags} {extra}") | {"seconds": time.perf_counter() - began}

    runs = interleave({"on": partial(timed, f"--trace {trace} --force"), "off": partial(timed, "")}, bench.repeats)
    cost, size = ratio(runs["on"], runs["off"], "seconds") - 1, trace.stat().st_size / 1e6
    bench.rows.append(
        (f"10,000 balls with a `--trace` of {size:.1f} MB", "Time, as a multiple of that with none", 1 + cost)
    )
    yield verdict(cost < 0.1 and size < 12, f"a trace of {size:.1f} MB adds {cost:.1%}, its writing included")


def main() -> int:
    parts: dict[str, Callable[[Bench], Iterator[bool]]] = {
        part.__name__: part for part in (memory, crowding, faults, overhead)
    }
    options = parser(__doc__, repeats=3)
    options.add_argument("--only", choices=parts, action="append", help="run this part; may be repeated")
    args = options.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(args.binary, args.repeats, Path(folder), args.shrink)
        met = [result for name in args.only or parts for result in parts[name](bench)]
    table(["run", "what is measured", "value"], bench.rows)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
