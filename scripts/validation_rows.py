"""A row of the validation table, and the runs that give one."""

from __future__ import annotations

import csv
import json
import math
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SIGMAS = 3.0


@dataclass(frozen=True)
class Row:
    """One comparison. The allowance is a share of the expected value."""

    name: str
    value: float
    error: float
    expected: float
    allowance: float = 0
    reason: str = ""

    @property
    def passes(self) -> bool:
        return abs(self.value - self.expected) <= SIGMAS * self.error + self.allowance * abs(self.expected)

    def __str__(self) -> str:
        digits = max(0, 1 - math.floor(math.log10(self.error))) if self.error else 0
        plain = f"{self.value:.14g}" if self.allowance < 1e-6 else f"{self.value:.5g}"
        measured = f"{self.value:.{digits}f} ± {self.error:.{digits}f}" if self.error else plain
        allowance = f"{100 * self.allowance:.2g}%: {self.reason}" if self.allowance else "none"
        difference = f"{100 * (self.value / self.expected - 1):+.2f}%"
        cells = [self.name, measured, f"{self.expected:.6g}", difference, allowance, "yes" if self.passes else "NO"]
        return f"| {' | '.join(cells)} |"


@dataclass(frozen=True)
class Result:
    summary: dict[str, Any]
    tables: dict[str, list[dict[str, float]]]

    def mean(self, *path: str | int) -> tuple[float, float]:
        estimate: Any = self.summary
        for key in path:
            estimate = estimate[key]
        return estimate["value"], estimate["error"]


Run = Callable[..., Result]
Check = Callable[[Run], Iterator[Row]]


def run_warpball(binary: str, *tables: str, rows: Sequence[Mapping[str, float]] = (), **keys: object) -> Result:
    """Runs the scenario that has these top-level keys and these lines of TOML, from these balls if there are any."""
    with tempfile.TemporaryDirectory() as folder:
        if rows:
            lines = [list(rows[0]), *([repr(value) for value in row.values()] for row in rows)]
            Path(folder, "start.txt").write_text("".join(",".join(line) + "\n" for line in lines))
            keys["input"] = "start.txt"
        scenario = Path(folder, "scenario.toml")
        scenario.write_text("\n".join([*(f"{key} = {json.dumps(value)}" for key, value in keys.items()), *tables]))
        command = [binary, "run", str(scenario), "--json", "--threads", "1", "--tables", folder]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(f"warpball failed on\n{scenario.read_text()}\n{done.stderr}")
        return Result(json.loads(done.stdout), {path.stem: read_table(path) for path in Path(folder).glob("*.csv")})


def read_table(path: Path) -> list[dict[str, float]]:
    with path.open(newline="") as file:
        rows = csv.DictReader(line for line in file if not line.startswith("#"))
        return [{name: float(cell or "nan") for name, cell in row.items() if name != "species"} for row in rows]


def over_seeds(values: list[float]) -> tuple[float, float]:
    return statistics.mean(values), statistics.stdev(values) / math.sqrt(len(values))
