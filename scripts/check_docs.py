#!/usr/bin/env python3
"""Runs the commands of the README and docs/: every indented block, and every block fenced as `sh`.

Each block runs in a scratch folder. A run that outlasts 1.5 seconds is stopped by SIGTERM, `scale` is cut down, and Slurm's commands
are stood in for by ones that run their job here. Builds, installs, benchmarks and long checks run only with --long,
in a clone; that takes hours. `ssh` needs a cluster, and is never run.
"""

import argparse
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from check_mpi import MPICH

ROOT = Path(__file__).resolve().parent.parent
LONG = re.compile(r"(cargo|pip|npm|node|python3) |(sbatch )?(bench|scripts)/|warpball sweep \S*hard-disks")
BRIEFLY = """case $1 in
run | resume | view) ;;
scale) exec {0} "$@" --balls 5000 --balls-each 2000 --time 0.1 --repeats 1 ;;
*) exec {0} "$@" ;;
esac
timeout --preserve-status -k 60 1.5 {0} "$@"; status=$?; [ $status -eq 75 ] || exit $status"""
SBATCH = """for word; do job=$word; done
case "$*" in *--wrap*) SLURM_ARRAY_TASK_ID=0 sh -c "$job" >&2 ;; *) bash "$job" >&2 ;; esac && echo 1"""
# The files that the manual supposes its reader to have.
INPUTS = """cp examples/spheres.toml scenario.toml; cp examples/mixture.toml .
printf '[base]\\nballs = 100\\n[grid]\\nseed = [1]\\n' > study.toml
cp tests/samples/formats/bare.txt bed.txt; echo '1 a 2 2 2 0.5' > bed.dat
seq 1 0.02 2 > measured.txt; { echo diameter; cat measured.txt; } > diameters.csv
warpball run --balls 200 --time 0.1 --every 0.05 --trajectory melt.dump.gz --output first.xyz > /dev/null
python3 -c 'import bz2, sys; sys.stdout.buffer.write(bz2.compress(sys.stdin.buffer.read()))' \\
    < tests/samples/formats/three.xml > config.xml.bz2"""
READS = {"run start.xyz": "cp first.xyz start.xyz", "convert run.gsd": "warpball convert first.xyz run.gsd"}


def blocks(page: Path) -> Iterator[str]:
    text = page.read_text()
    yield from re.findall(r"^```sh\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    prose = re.sub(r"^```.*?^```", "", text, flags=re.DOTALL | re.MULTILINE)
    for block in re.findall(r"(?<=\n\n)(?: {4}.*\n)+", prose):
        yield re.sub(r"(?m)^ {4}", "", block)


def write_stand_ins(folder: Path, binary: Path, mpi: Path | None) -> None:
    on_ranks = f'while [ "$1" != run ]; do shift; done; {MPICH} -n 2 {mpi} "$@" --set balls=2000 --set time=0.1'
    scripts = {"warpball": BRIEFLY.format(binary), "sbatch": SBATCH, "mpiexec": on_ranks, "srun": on_ranks}
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)


def runnable(block: str, long: bool, mpi: bool) -> tuple[str, int]:
    """The lines to run, and how many are left out."""
    lines = [line for line in block.replace("\\\n", " ").splitlines() if not line.startswith("#")]
    absent = ("ssh ",) if mpi else ("ssh ", "mpiexec ", "srun ")
    kept = [line for line in lines if not line.startswith(absent) and (long or not LONG.match(line))]
    return "\n".join(kept), len(lines) - len(kept)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", nargs="?", type=Path, default=ROOT / "target/release/warpball")
    parser.add_argument("--mpi", type=Path, metavar="BINARY", help="a build with MPI, for mpiexec and srun")
    parser.add_argument("--long", action="store_true", help="also run builds, installs, benchmarks and long checks")
    args = parser.parse_args()
    ran, left, failures = 0, 0, 0
    with tempfile.TemporaryDirectory() as scratch, socket.socket(type=socket.SOCK_DGRAM) as listener:
        home, template, folder = Path(scratch), Path(scratch) / "template", Path(scratch) / "block"
        listener.bind(("127.0.0.1", 0))
        write_stand_ins(home, args.binary.resolve(), args.mpi and args.mpi.resolve())
        environment = {name: value for name, value in os.environ.items() if not name.endswith("DISPLAY")}
        environment |= {"PATH": f"{home}:{os.environ['PATH']}", "CARGO_INSTALL_ROOT": scratch}
        here = {
            "127.0.0.1:3000": f"127.0.0.1:{listener.getsockname()[1]}",
            "--port 8080": "--port 0",
            "--git URL": f"--git {ROOT.as_uri()}",
            "~/": f"{home}/",
        }

        def shell(script: str, where: Path) -> subprocess.CompletedProcess[str]:
            command = ["bash", "-ec", script]
            return subprocess.run(command, cwd=where, env=environment, capture_output=True, text=True, check=False)

        if args.long:
            subprocess.run(["git", "clone", "--quiet", ROOT, template], check=True)
        for part in ("examples", "tests/samples"):
            shutil.copytree(ROOT / part, template / part, dirs_exist_ok=True)
        (home / ".local/share/bash-completion/completions").mkdir(parents=True)
        shell(INPUTS, template).check_returncode()
        for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]:
            for block in blocks(page):
                script, skipped = runnable(block, args.long, args.mpi is not None)
                ran, left = ran + len(script.splitlines()), left + skipped
                for written, local in here.items():
                    script = script.replace(written, local)
                shutil.copytree(template, folder, ignore=shutil.ignore_patterns("target"))
                if args.long:
                    (template / "target").mkdir(exist_ok=True)
                    (folder / "target").symlink_to(template / "target")
                done = shell("\n".join([*(step for use, step in READS.items() if use in script), script]), folder)
                shutil.rmtree(folder)
                if done.returncode != 0:
                    failures += 1
                    print(
                        f"{page.relative_to(ROOT)}: status {done.returncode} from\n{script}\n{done.stderr[-1000:]}",
                        flush=True,
                    )
    print(f"{ran} commands of the manual, {left} left out; {failures} blocks failed")
    return 1 if failures or not ran else 0


if __name__ == "__main__":
    sys.exit(main())
