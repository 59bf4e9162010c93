"""What is done by the command, in a process of its own."""

from __future__ import annotations

import csv
import os
import pathlib
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError, RunError
from ._keys import Path, toml
from ._results import Table

BAD_INPUT = 2


def _command(name: str, paths: Sequence[Path], flags: Mapping[str, Any]) -> None:
    given = {f"--{flag.replace('_', '-')}": value for flag, value in flags.items() if value is not None}
    words = [flag if value is True else f"{flag}={value}" for flag, value in given.items() if value is not False]
    command = [sys.executable, "-m", "warpball", name, *words, "--", *(os.fspath(path) for path in paths)]
    errors: list[str] = []
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            for line in process.stderr or ():
                if errors or line.startswith("error: "):
                    errors.append(line.removeprefix("error: "))
                else:
                    print(line, end="", file=sys.stderr)
        except BaseException:
            process.terminate()
            raise
    if process.returncode != 0:
        raise (InputError if process.returncode == BAD_INPUT else RunError)("".join(errors).strip() or "it was stopped")


def _column(cells: Sequence[str]) -> NDArray[Any]:
    for kind in (int, float):
        try:
            return np.array([kind(cell or "nan") for cell in cells])
        except ValueError:
            pass
    return np.array(cells)


def sweep(
    study: Path | Mapping[str, Any],
    output: Path | None = None,
    *,
    jobs: int | None = None,
    force: bool = False,
    quiet: bool = False,
) -> Table:
    """Runs a study, and returns a row for each run. The study is a file, or a dictionary with a file's keys.

    The folder `output` keeps the results and `report.html`, and a later sweep into it runs only what is missing. With
    none, nothing is kept. Paths in a dictionary must be absolute.
    """
    with tempfile.TemporaryDirectory() as scratch:
        folder = pathlib.Path(output or pathlib.Path(scratch, "results"))
        if isinstance(study, Mapping):
            text = "".join(f"{toml(key, key)} = {toml(value, key)}\n" for key, value in study.items())
            (study := pathlib.Path(scratch, "study.toml")).write_text(text, encoding="utf-8")
        _command("sweep", [study], {"output": folder, "jobs": jobs, "force": force, "quiet": quiet})
        with open(folder / "results.csv", newline="", encoding="utf-8") as file:
            columns = zip(*csv.reader(file), strict=True)
            return Table({name: np.array(cells) if name == "digest" else _column(cells) for name, *cells in columns})


def convert(
    source: Path,
    target: Path,
    *,
    frame: int | None = None,
    all_frames: bool = False,
    format: str | None = None,
    output_format: str | None = None,
    columns: Sequence[str] | None = None,
    force: bool = False,
) -> None:
    """Converts a state file, or with `all_frames` a whole trajectory, to the format that the extension of `target` names."""
    flags = {"frame": frame, "all_frames": all_frames, "format": format, "output_format": output_format, "force": force}
    _command("convert", [source, target], flags | {"columns": columns and ",".join(columns)})
