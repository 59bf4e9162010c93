#!/usr/bin/env python3
"""Runs the benchmarks one after another, and writes their tables to docs/figures.md. It needs Linux and two quiet cores.

    bench/figures.py                    # about ten minutes
    bench/figures.py --only memory      # measures one section again, with the same binary, and keeps the others
    bench/figures.py --render           # writes the page again from docs/figures.json, and measures nothing
    bench/figures.py --smoke FOLDER     # tries everything at tiny sizes; its figures mean nothing

sections.py has each section's command and text. A section that fails is reported and left without its tables, and the
others go on. The results are saved after each one.
"""

import argparse
import hashlib
import json
import os
import platform
import re
import signal
import subprocess
import sys
import tempfile
import textwrap
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from chart import Curve, Panel, write_chart
from harness import DEFAULT_BINARY, ROOT, Summary, cores, markdown, warpball
from sections import INTRODUCTION, SECTIONS, Section

SMOKE_SHRINK = 500
CHART = "images/projection.svg"
# The programs that are no Python script, by the words with which a user would start them.
CARGO_BENCH, NODE = "cargo bench --bench contacts --", "node"

Cells = list[list[str]]


def describe_machine(binary: Path) -> Summary:
    def git(*words: str) -> str:
        return subprocess.run(["git", "-C", ROOT, *words], capture_output=True, text=True, check=False).stdout.strip()

    cpu = dict(re.findall(r"(?m)^(.*?)\s*: (.*)$", Path("/proc/cpuinfo").read_text()))
    # A virtual machine often gives only the brand.
    model = f" (family {cpu['cpu family']}, model {cpu['model']})" if "cpu family" in cpu else ""
    is_edited = bool(git("status", "--porcelain", "src", "Cargo.toml", "Cargo.lock"))
    return {
        "processor": cpu.get("model name", platform.machine()) + model,
        "cores": f"{len(cores())}" + (", in a virtual machine" if "hypervisor" in cpu.get("flags", "").split() else ""),
        "instruction set": warpball(binary, "run", "--balls", 100, "--time", 0.1)["simd"],
        "commit": (git("rev-parse", "--short", "HEAD") or "unknown") + (", with changes" if is_edited else ""),
        "date": datetime.now(UTC).date().isoformat(),
    }


def tables_in(lines: list[str]) -> list[Cells]:
    """The Markdown tables in a benchmark's output, each with its headings as its first row."""
    blocks = re.findall(r"(?m)(?:^\|.*\n)+", "\n".join(lines) + "\n")
    rows = ([line for line in block.splitlines() if not line.startswith("|---")] for block in blocks)
    return [[[cell.strip() for cell in line.split("|")[1:-1]] for line in block] for block in rows]


def command_for(section: Section, args: argparse.Namespace, scratch: str) -> list[str]:
    if section.command.startswith(CARGO_BENCH):
        return [str(args.contacts), *section.command.removeprefix(CARGO_BENCH).split()]
    program, *words = section.command.split()
    words += ["--binary", str(args.mpi if section.needs in ("mpi", "network") else args.binary)]
    if program == NODE:
        return [program, *words, *(["--time", "0.2", "--repeats", "1"] if args.smoke else [])]
    if section.peers:
        words += [word for peer in getattr(args, section.peers) for word in ("--peer", str(peer))]
    if section.is_sweep:
        # A sweep would otherwise hand back the times that an earlier build left.
        words += ["--output", scratch]
    if args.smoke:
        words += ["--shrink", str(SMOKE_SHRINK), *section.smoke, *(["--repeats", "1"] if "--repeats" in words else [])]
    return [sys.executable, program, *words]


def output_of(command: list[str], seconds: float | None) -> tuple[str, str]:
    """What a command prints, and its complaints. At the time limit it is ended, with all that it has started."""
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=ROOT, stdout=pipe, stderr=pipe, text=True, start_new_session=True) as job:
        try:
            return job.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            return "", "it ran out of time"
        finally:
            if job.poll() is None:
                # First a chance to remove its files and namespaces.
                os.killpg(job.pid, signal.SIGINT)
                try:
                    job.wait(5)
                except subprocess.TimeoutExpired:
                    os.killpg(job.pid, signal.SIGKILL)


def measure(section: Section, args: argparse.Namespace, seconds: float | None) -> Summary | None:
    """A benchmark's status also counts missed targets, so it has succeeded if its tables came."""
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            printed, complaints = output_of(command_for(section, args, scratch), seconds)
        except OSError as error:
            printed, complaints = "", str(error)
    lines, taken = printed.splitlines(), round(time.monotonic() - began, 1)
    if len(tables_in(lines)) != len(section.captions):
        print(f"{section.name}: FAILED after {taken} s\n{complaints[-2000:]}", flush=True)
        return None
    missed = [f"    {line}" for line in lines if line.startswith("MISSED") and not args.smoke]
    print(f"{section.name}: {taken} s", *missed, sep="\n", flush=True)
    peers = " --peer PEER" * len(getattr(args, section.peers, ()))
    return {"command": section.command + peers, "seconds": taken, "output": lines}


def paragraph(text: str) -> str:
    return textwrap.fill(" ".join(text.split()), 120, break_long_words=False, break_on_hyphens=False)


def draw_projection(table: Cells, path: Path) -> None:
    curves: dict[str, Curve] = {}
    for balls, count, speed_up, *_ in table[1:]:
        point = float(count.replace(",", "")), float(speed_up.replace(",", ""))
        curves.setdefault(balls, Curve(f"{balls} balls", [])).points.append(point)
    path.parent.mkdir(exist_ok=True)
    write_chart(path, Panel("Projected scaling: a model, not a measurement", "cores", list(curves.values())))


def blocks_of(section: Section, result: Summary | None, folder: Path) -> Iterator[str]:
    yield f"## {section.title}"
    if not result:
        yield paragraph(f"This run did not measure it. The command is `{section.command}`.")
        return
    yield paragraph(section.method)
    yield f"Command: `{result['command']}`"
    for caption, table in zip(section.captions, tables_in(result["output"]), strict=True):
        if caption:
            yield paragraph(caption)
        columns = section.columns or dict(enumerate(table[0]))
        yield markdown(list(columns.values()), ([row[column] for column in columns] for row in table[1:]))
        if section.name == "projection":
            draw_projection(table, folder / CHART)
            yield f"![The projected speed-up against the number of cores]({CHART})"
    if section.remark and (found := re.search(section.remark, " ".join(result["output"]))):
        yield paragraph(found[0])


def render(results: Summary, folder: Path) -> None:
    machine = results["machine"]
    blocks = ["# Measured figures", paragraph(INTRODUCTION[0]), markdown(list(machine), [list(machine.values())])]
    blocks += map(paragraph, INTRODUCTION[1:])
    if results["smoke"]:
        blocks.insert(1, "**This is a smoke run at tiny sizes. Its figures mean nothing.**")
    for section in SECTIONS:
        blocks += blocks_of(section, results["sections"].get(section.name), folder)
    (folder / "figures.md").write_text("\n\n".join(blocks) + "\n")


def program(text: str) -> Path:
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"there is no {text}")
    return Path(text).resolve()


def parser() -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add, names = options.add_argument, [section.name for section in SECTIONS]
    add("--binary", type=program, default=DEFAULT_BINARY, help="warpball, built with --release")
    add("--peer", type=program, action="append", default=[], help="a variant of EDMD: see speed.py; may be repeated")
    add("--phold-peer", type=program, nargs=1, default=[], metavar="PEER", help="ROOT-Sim's PHOLD: see phold.py")
    add("--dynamo", type=program, nargs=1, default=[], metavar="PEER", help="DynamO's dynarun: see wells.py")
    add("--contacts", type=program, help="the program that `cargo bench --bench contacts --no-run` names")
    add("--mpi", type=program, help="warpball, built with --release --features mpi and MPICH")
    add("--network", action="store_true", help="with --mpi, also run ranks over a delayed wire; needs root")
    add("--viewer", action="store_true", help="also time the viewer; needs `npm ci --prefix scripts/viewer`")
    add("--python", action="store_true", help="also time the Python package, which this interpreter must have")
    add("--minutes", type=float, help="stop after so long, and give no section more than half of it")
    add("--only", nargs="+", choices=names, metavar="SECTION", help=f"any of {', '.join(names)}")
    add("--render", action="store_true", help="measure nothing")
    add("--smoke", type=Path, metavar="FOLDER", help="use tiny sizes, and write there instead of docs")
    return options


def main() -> int:
    options = parser()
    args = options.parse_args()
    if args.network and not args.mpi:
        options.error("--network needs --mpi")
    folder = args.smoke or ROOT / "docs"
    saved = folder / "figures.json"
    if (args.render or args.only) and not saved.is_file():
        options.error(f"there is no {saved}: make a whole run first")
    if args.render:
        render(json.loads(saved.read_text()), folder)
        return 0

    results: Summary = {"machine": describe_machine(args.binary), "smoke": bool(args.smoke), "sections": {}}
    results["binary"] = hashlib.sha256(args.binary.read_bytes()).hexdigest()
    if args.only:
        earlier = json.loads(saved.read_text())
        if (earlier["binary"], earlier["machine"]["processor"]) != (results["binary"], results["machine"]["processor"]):
            options.error(f"{saved} is from another binary or processor: leave out --only")
        results = earlier
    chosen = [section for section in SECTIONS if not args.only or section.name in args.only]
    if args.only and (lacking := [one for one in chosen if one.needs and not getattr(args, one.needs)]):
        options.error(f"the section {lacking[0].name} needs --{lacking[0].needs}")

    folder.mkdir(parents=True, exist_ok=True)
    began, failed = time.monotonic(), []
    for section in (one for one in chosen if not one.needs or getattr(args, one.needs)):
        left = args.minutes and min(30 * args.minutes, 60 * args.minutes - (time.monotonic() - began))
        if (left is None or left > 0) and (result := measure(section, args, left)):
            results["sections"][section.name] = result
            saved.write_text(json.dumps(results, indent=1, ensure_ascii=False) + "\n")
        else:
            failed.append(section.name)
    render(results, folder)
    print(f"wrote {folder / 'figures.md'} after {time.monotonic() - began:.0f} s")
    if failed:
        print(f"some sections were not measured: add --only {' '.join(failed)}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
