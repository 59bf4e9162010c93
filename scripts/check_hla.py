#!/usr/bin/env python3
"""Build warpball against OpenRTI, start that on loopback, and hold what a second federate hears to the run's own files.

RTI_FOLDER is where OpenRTI is installed, with bin/rtinode, include/rti1516e and lib. It needs g++.
"""

import argparse
import csv
import json
import math
import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from check_mpi import PATIENCE, require

ROOT = Path(__file__).resolve().parent.parent
THRESHOLD = 0.02
SYSTEMS = {
    "balls": "--balls 200 --density 0.1 --gravity 0.5 --threads 2 --sectors 2 --time 4",
    "bodies": "bricks.toml --time 4",
}

Line = dict[str, Any]


def build(rti: Path, folder: Path) -> Path:
    headers, libraries = rti / "include" / "rti1516e", rti / "lib"
    flags = [
        "-std=c++14",
        "-w",
        "-Wl,--no-as-needed",
        f"-I{headers}",
        f"-L{libraries}",
        f"-Wl,-rpath,{libraries}",
        "-o",
        f"{folder}/listener",
    ]
    subprocess.run(["g++", ROOT / "scripts/hla/listener.cpp", *flags, "-lrti1516e", "-lfedtime1516e"], check=True)
    cargo = ["cargo", "build", "--features", "hla", "--config", "profile.dev.package.warpball.opt-level=0"]
    subprocess.run(
        cargo, cwd=ROOT, env=os.environ | {"RTI_INCLUDE": str(headers), "RTI_LIB": str(libraries)}, check=True
    )
    return ROOT / "target" / "debug" / "warpball"


def run(binary: Path, folder: Path, flags: str) -> Line:
    command = [str(binary), "run", *flags.split(), "--json", "--force", "--quiet"]
    return dict(json.loads(subprocess.check_output(command, cwd=folder, timeout=PATIENCE)))


def rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(line for line in path.read_text().splitlines() if not line.startswith("#")))


def error_of(update: Line, now: float, truth: dict[str, str]) -> float:
    dt = now - update["Time"][0]
    motion = zip(update["Position"], update["Velocity"], update["Acceleration"], strict=True)
    return math.dist([x + v * dt + a * dt * dt / 2 for x, v, a in motion], [float(truth[axis]) for axis in "xyz"])


def check_listening(binary: Path, folder: Path, address: str, name: str) -> None:
    command = [f"{folder}/listener", address, name, str(ROOT / "src/live/hla/warpball.xml")]
    heard = folder / f"{name}.txt"
    with heard.open("w") as out, subprocess.Popen(["timeout", "-s", "KILL", "20", *command], stdout=out) as listener:
        while not heard.read_text():
            require(listener.poll() is None, "the listener could not join")
            time.sleep(0.01)
        federated = f"--hla {name} --hla-rti {address} --hla-threshold {THRESHOLD} --pace 2 --events events.csv"
        live = run(binary, folder, f"{SYSTEMS[name]} {federated}")
    require(listener.returncode == 0, "the listener failed")
    lines: list[Line] = [json.loads(line) for line in heard.read_text().splitlines()[1:]]
    stamps = [line["stamp"] for line in lines]
    require(all(line["ordered"] for line in lines) and stamps == sorted(stamps), "messages came out of order")

    logged = [
        (float(row["time"]), int(row["a"]), int(row["b"]))
        for row in rows(folder / "events.csv")
        if row["kind"] != "wall"
    ]
    collisions = [(line["Time"][0], line["A"], line["B"]) for line in lines if "A" in line]
    require(sorted(collisions) == sorted(logged) and len(logged) > 0, "the collisions are not those of the event log")
    outcomes = [line["Text"] for line in lines if "Text" in line]
    require(len(outcomes) == len(live["scenario"]["decision"]) == 1, f"the kick was not recorded: {outcomes}")
    live["scenario"].pop("output")
    (folder / "live.json").write_text(json.dumps(live))
    require(run(binary, folder, "live.json")["digest"] == live["digest"], "the replay differs")
    require(run(binary, folder, SYSTEMS[name])["digest"] != live["digest"], "the kick changed nothing")

    updates, errors = [line for line in lines if "Id" in line], []
    times = sorted({update["Time"][0] for update in updates})
    for now in times[:: max(1, len(times) // 8)]:
        known = {update["Id"]: update for update in updates if update["Time"][0] <= now}
        run(binary, folder, f"live.json --time {now!r} --output state.csv")
        errors += [error_of(known[int(row["id"])], now, row) for row in rows(folder / "state.csv")]
    require(0 < max(errors) <= THRESHOLD, f"an extrapolation is wrong by {max(errors)}")
    print(f"{name}: {len(updates)} updates and {len(collisions)} collisions; the worst of {len(errors)} extrapolations")
    print(
        f"  is wrong by {max(errors):.4f}, within {THRESHOLD}; the kick was {outcomes[0]}, and replays to {live['digest']}"
    )


def check_loss(binary: Path, folder: Path, address: str, node: subprocess.Popen[bytes]) -> None:
    command = [str(binary), "run", *SYSTEMS["balls"].split(), "--hla", "lost", "--hla-rti", address, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as job:
        time.sleep(2)
        node.kill()
        printed, notes = job.communicate(timeout=PATIENCE)
    # OpenRTI's library tells no federate of the loss. It goes on by itself, with this line of its own.
    told = [line for line in notes.splitlines() if "RTI is lost" in line or "Removing parent connect" in line]
    require(job.returncode == 0 and len(told) > 0, f"a lost RTI gave status {job.returncode}:\n{notes}")
    require(json.loads(printed)["digest"] == run(binary, folder, SYSTEMS["balls"])["digest"], "it changed the run")
    print(f"with its RTI killed, a run ends with the same digest, after: {told[0]}")
    refused = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)
    require(refused.returncode == 2 and "cannot join" in refused.stderr, f"with no RTI: {refused.stderr}")


def main() -> int:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("rti", type=Path, metavar="RTI_FOLDER")
    rti = options.parse_args().rti.resolve()
    require((rti / "bin" / "rtinode").is_file(), f"there is no bin/rtinode in {rti}: give the folder of OpenRTI")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"rti://127.0.0.1:{free.getsockname()[1]}"
    with tempfile.TemporaryDirectory() as scratch:
        binary, folder = build(rti, Path(scratch)), Path(scratch)
        (folder / "bricks.toml").write_text("box = 12\n[[body]]\nshape = 'box'\ncount = 12\nsize = [3, 1, 0.5]\n")
        os.environ["LD_LIBRARY_PATH"] = str(rti / "lib")
        with subprocess.Popen([rti / "bin" / "rtinode", "-i", address]) as node:
            try:
                time.sleep(1)
                for name in SYSTEMS:
                    check_listening(binary, folder, address, name)
                check_loss(binary, folder, address, node)
            finally:
                node.kill()
    return 0


if __name__ == "__main__":
    sys.exit(main())
