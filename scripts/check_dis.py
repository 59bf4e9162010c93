#!/usr/bin/env python3
"""Reads warpball's PDUs on loopback with opendis, extrapolates them, and compares the result with the run.

python scripts/check_dis.py target/release/warpball
"""

import bisect
import csv
import math
import socket
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any

# By name, since opendis has no type annotations.
create_pdu = import_module("opendis.PduFactory").createPdu
GPS = import_module("opendis.RangeCoordinates").GPS()

ORIGIN, METRES, PACE, THRESHOLD = (54.4, 18.6, 30.0), 2.0, 0.5, 0.05
END, REMOVED, HEARTBEAT = 3.0, 1.5, 5.0
DEACTIVATED = 1 << 23
BALLS = f"""
balls = 40
density = 0.05
gravity = 0.3
time = {END}

[[decision]]
time = {REMOVED}
action = "remove"
ball = 7
"""
BODIES = f"""
box = 8
time = {END}

[[body]]
shape = "box"
count = 6
size = [1.5, 1, 0.5]
"""
Vector = list[float]


def require(holds: bool, fault: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {fault}")


def listen(binary: str, scenario: Path) -> dict[int, list[Any]]:
    """Each entity's PDUs, from a run that sends them to a socket of our own."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 22)
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(0.3)
        flags = f"--dis 127.0.0.1:{listener.getsockname()[1]} --dis-origin {','.join(map(str, ORIGIN))} --dis-scale {METRES}"
        flags += f" --dis-threshold {THRESHOLD} --dis-site 42 --dis-exercise 9 --pace {PACE} --quiet"
        run = subprocess.Popen([binary, "run", str(scenario), *flags.split()], stdout=subprocess.DEVNULL)
        datagrams = []
        while True:
            try:
                datagrams.append(listener.recv(2048))
            except TimeoutError:
                if run.poll() is not None:
                    break
    require(run.returncode == 0, "the run failed")
    entities = defaultdict(list)
    for datagram in datagrams:
        pdu = create_pdu(datagram)
        site, number = pdu.entityID.siteID, pdu.entityID.entityID
        fixed = (len(datagram), pdu.length, pdu.protocolVersion, pdu.exerciseID, pdu.pduType, site)
        require(fixed == (144, 144, 7, 9, 1, 42), f"a header has {fixed}")
        require(pdu.deadReckoningParameters.deadReckoningAlgorithm == 4, "the algorithm is not RVW")
        require(pdu.marking.charactersString() == str(number - 1), "a marking is not the id")
        entities[number - 1].append(pdu)
    return entities


def seconds(pdu: Any) -> float:
    return float((pdu.timestamp >> 1) * 3600 / 2**31)


def parts(vector: Any) -> Vector:
    return [vector.x, vector.y, vector.z]


def extrapolated(pdu: Any, time: float, arm: Sequence[float] = (0, 0, 0)) -> Vector:
    """The standard's algorithm 4, and then opendis's way back to the box. `arm` is along the world's axes."""
    dt, acceleration = time / PACE - seconds(pdu), pdu.deadReckoningParameters.entityLinearAcceleration
    start = [x + METRES * part for x, part in zip(parts(pdu.entityLocation), arm, strict=True)]
    motion = zip(start, parts(pdu.entityLinearVelocity), parts(acceleration), strict=True)
    north, east, down = GPS.ecef2ned([x + v * dt + a * dt * dt / 2 for x, v, a in motion], GPS.lla2ecef(ORIGIN))
    return [east / METRES, north / METRES, -down / METRES]


def engine_state(binary: str, scenario: Path, time: float) -> dict[int, dict[str, str]]:
    command = [binary, "run", str(scenario), "--time", repr(time), "--output", "-", "--output-format", "csv"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    rows = csv.DictReader(line for line in lines if not line.startswith("#"))
    return {int(row["id"]): row for row in rows}


def times(entities: dict[int, list[Any]]) -> list[float]:
    """Some of the frames at which the sender compared, and the end. There are 60 frames in a second."""
    frames = sorted({round(seconds(pdu) * 60) / 60 * PACE for pdus in entities.values() for pdu in pdus})
    return [*frames[:: max(1, len(frames) // 20)], END]


def latest(pdus: list[Any], time: float) -> Any:
    heard = [pdu for pdu in pdus if not pdu.entityAppearance & DEACTIVATED]
    return heard[bisect.bisect(heard, time / PACE + 1e-4, key=seconds) - 1]


def turned(point: Vector, axis: Vector, angle: float) -> Vector:
    """Rodrigues's formula."""
    (x, y, z), (a, b, c) = point, (part / (math.hypot(*axis) or 1) for part in axis)
    across, along = (b * z - c * y, c * x - a * z, a * y - b * x), (a * x + b * y + c * z) * (1 - math.cos(angle))
    terms = zip(point, across, (a, b, c), strict=True)
    return [p * math.cos(angle) + q * math.sin(angle) + k * along for p, q, k in terms]


def check_bodies(binary: str, scenario: Path) -> None:
    """Follows a corner of each brick, by the standard's Euler angles and rates about the body's axes."""
    entities, corner, worst = listen(binary, scenario), [0.75, 0.5, 0.25], 0.0
    for time in times(entities):
        for body, row in engine_state(binary, scenario, time).items():
            pdu = latest(entities[body], time)
            spin, angles = parts(pdu.deadReckoningParameters.entityAngularVelocity), pdu.entityOrientation
            arm = turned(corner, spin, math.hypot(*spin) * (time / PACE - seconds(pdu)))
            for axis, angle in ([1.0, 0, 0], angles.phi), ([0, 1.0, 0], angles.theta), ([0, 0, 1.0], angles.psi):
                arm = turned(arm, axis, angle)
            axis = [float(row[name]) for name in ("qx", "qy", "qz")]
            true_arm = turned(corner, axis, 2 * math.atan2(math.hypot(*axis), float(row["qw"])))
            true = [float(row[name]) + part for name, part in zip("xyz", true_arm, strict=True)]
            worst = max(worst, math.dist(extrapolated(pdu, time, arm), true))
    require(worst <= THRESHOLD + 1e-4, f"a brick's corner is {worst} from the run")
    print(f"ok  {sum(map(len, entities.values()))} PDUs for tumbling bricks; a corner is off by {worst:.4f} at worst")


def check_balls(binary: str, scenario: Path) -> None:
    entities = listen(binary, scenario)
    require(sorted(entities) == list(range(40)), "not every ball was heard of")
    worst = 0.0
    for time in times(entities):
        for ball, row in engine_state(binary, scenario, time).items():
            position = extrapolated(latest(entities[ball], time), time)
            worst = max(worst, math.dist(position, [float(row[axis]) for axis in "xyz"]))
    require(worst <= THRESHOLD + 1e-4, f"an extrapolation is {worst} from the run")
    for ball, pdus in entities.items():
        last = seconds(pdus[-1]) * PACE
        require(pdus[-1].entityAppearance == DEACTIVATED, f"ball {ball} was left active")
        require(REMOVED - 1e-4 <= last < END if ball == 7 else abs(last - END) < 1e-4, f"ball {ball} went at {last}")
    count, every_frame = sum(map(len, entities.values())), 40 * 60 * END / PACE
    require(count < every_frame / 20, f"{count} PDUs are too many")
    print(
        f"ok  {count} PDUs for {every_frame:.0f} states; the worst extrapolation is off by {worst:.4f} of {THRESHOLD}"
    )


def check_heartbeat(binary: str, scenario: Path) -> None:
    sent = [seconds(pdu) for pdu in listen(binary, scenario)[0]]
    gaps = [later - earlier for earlier, later in pairwise(sent)]
    require(3 <= len(sent) <= 5 and max(gaps) < HEARTBEAT + 0.5, f"a ball at rest was sent at {sent}")
    print(f"ok  a ball at rest was sent at {', '.join(f'{time:.1f}' for time in sent)} s")


def main() -> None:
    checks = {check_balls: BALLS, check_bodies: BODIES, check_heartbeat: f"balls = 1\nbox = 9\nspeed = 0\ntime = {END}"}
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
        jobs = []
        for check, text in checks.items():
            scenario = Path(folder) / f"{check.__name__}.toml"
            scenario.write_text(text)
            jobs.append(pool.submit(check, sys.argv[1], scenario))
        for job in jobs:
            job.result()


if __name__ == "__main__":
    main()
