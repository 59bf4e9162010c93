"""What the benchmarks share: running warpball, interleaving cases, and printing tables and verdicts.

A benchmark prints a table only once its runs have passed their checks, because figures.py takes every table it sees.
"""

import argparse
import csv
import json
import os
import re
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

Summary = dict[str, Any]
Row = dict[str, str]

ROOT = Path(__file__).resolve().parent.parent
DEFAULT_BINARY = ROOT / "target" / "release" / "warpball"

# The exit status of a run that has reached its --wall-limit.
STOPPED_EARLY = 75


def binary_parser(description: str | None) -> argparse.ArgumentParser:
    """A command line with only --binary and --shrink."""
    options = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("--binary", type=Path, default=DEFAULT_BINARY, help="warpball, built with --release")
    options.add_argument(
        "--shrink", type=positive, default=1, metavar="N", help="try the script on about an Nth of the work"
    )
    return options


def study_parser(description: str | None) -> argparse.ArgumentParser:
    """A command line for a benchmark that runs the files of bench/studies."""
    options = binary_parser(description)
    folder = DEFAULT_BINARY.parent.parent / "studies"
    options.add_argument("--output", type=Path, default=folder, help="where runs are kept; delete it to run them again")
    return options


def parser(description: str | None, repeats: int = 5) -> argparse.ArgumentParser:
    """A command line with the options that every benchmark has."""
    options = binary_parser(description)
    options.add_argument("--repeats", type=positive, default=repeats, help="runs of each case")
    return options


def positive(text: str) -> int:
    """A count, also as 1e6."""
    value = float(text)
    if not (value >= 1 and value.is_integer()):
        raise argparse.ArgumentTypeError(f"{text} is not a whole number of 1 or more")
    return int(value)


def shrunk(count: int, shrink: int, least: int = 200) -> int:
    """A number of balls under --shrink."""
    return max(count // shrink, min(count, least))


def cores() -> list[int]:
    """The cores that this process may use."""
    if sys.platform == "linux":
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


def _program(binary: Path) -> str:
    if not binary.is_file():
        sys.exit(f"there is no {binary}: run `cargo build --release`, or give --binary")
    return str(binary.resolve())


def _shrunk_study(study: Path, folder: Path) -> Path:
    """A copy with the same rows, each of them small and short."""
    text = study.read_text().replace('"../../', f'"{ROOT}/')
    text = re.sub(r"balls = (\d+)", lambda found: f"balls = {int(found[1]) // 20}", text)
    text = re.sub(r"(?m)^time = .*", "time = 0.3", re.sub(r"(?m)^warmup = .*", "warmup = 0", text))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / study.name).write_text(text)
    return folder / study.name


def sweep(binary: Path, name: str, folder: Path, shrink: int) -> list[Row]:
    """Runs what is missing of a study in bench/studies, and gives its rows."""
    study, results = ROOT / "bench" / "studies" / f"{name}.toml", folder / name
    if shrink > 1:
        study = _shrunk_study(study, folder)
    command = [_program(binary), "sweep", str(study), "--output", str(results)]
    if subprocess.run(command, stdout=sys.stderr, check=False).returncode != 0:
        sys.exit(f"{' '.join(command)} did not finish")
    return read_rows(results / "results.csv")


def read_rows(path: Path) -> list[Row]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def warpball(binary: Path, *arguments: object, on_cores: Iterable[int] = (), launcher: Iterable[str] = ()) -> Summary:
    """Runs one command with --json, and gives its summary. `on_cores` confines it, with taskset."""
    mask = ",".join(map(str, on_cores))
    command = [*(["taskset", "-c", mask] if mask else []), *launcher, _program(binary), *map(str, arguments), "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in (0, STOPPED_EARLY if "--wall-limit" in command else 0):
        sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
    summary: Summary = json.loads(done.stdout)
    return summary


def interleave(cases: Mapping[Any, Callable[[], Summary]], repeats: int) -> dict[Any, list[Summary]]:
    """Runs every case once, then every case again, so that a change in the machine's speed falls on all alike."""
    results: dict[Any, list[Summary]] = {name: [] for name in cases}
    for _ in range(repeats):
        for name, case in cases.items():
            results[name].append(case())
    return results


def median(runs: Iterable[Summary], key: str) -> float:
    return float(statistics.median(run[key] for run in runs))


def ratio(above: Iterable[Summary], below: Iterable[Summary], key: str = "run_seconds") -> float:
    """The median of the ratios of runs that were made side by side."""
    return float(statistics.median(a[key] / b[key] for a, b in zip(above, below, strict=True)))


def require_same(key: str, *groups: Iterable[Summary]) -> None:
    """Ends the benchmark unless all these runs agree on `key`."""
    values = {run[key] for group in groups for run in group}
    if len(values) > 1:
        sys.exit(f"runs that must agree differ in {key}: {sorted(values)}")


def digits(value: float) -> str:
    """Three significant digits, with no exponent for ordinary sizes."""
    return f"{float(f'{value:.3g}'):,.0f}" if abs(value) >= 99.95 else f"{value:#.3g}"


def markdown(headings: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    def cell(value: object) -> str:
        return digits(value) if isinstance(value, float) else f"{value:,}" if isinstance(value, int) else str(value)

    first, *rest = ("| " + " | ".join(map(cell, row)) + " |" for row in (headings, *rows))
    return "\n".join([first, "|---" * len(headings) + "|", *rest])


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n{markdown(headings, rows)}\n", flush=True)


def verdict(met: bool, text: str) -> bool:
    print(f"{'ok    ' if met else 'MISSED'} {text}", flush=True)
    return met
