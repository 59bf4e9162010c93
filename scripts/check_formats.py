#!/usr/bin/env python3
"""Checks warpball's state files against the programs that people open them with, in both directions.

    scripts/check_formats.py target/release/warpball             needs the packages ase and gsd
    scripts/check_formats.py target/release/warpball ovito lammps     needs the packages of those names

Exits with status 1 at the first value that differs.
"""

import argparse
import csv
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from numpy.typing import NDArray

Floats = NDArray[np.float64]
SINGLE = 2.0**-23
SPECIES = ["sand", "gravel"]


@dataclass
class Balls:
    """A state whose every value this script knows without asking warpball."""

    dim: int
    box: Floats
    periodic: list[bool]
    positions: Floats
    velocities: Floats
    radii: Floats
    masses: Floats
    species: list[str]

    @staticmethod
    def random(dim: int) -> "Balls":
        random = np.random.default_rng(dim)
        in_plane = np.arange(3) < dim
        sites = np.argwhere(np.ones((5, 4, 3 if dim == 3 else 1)))
        count = len(sites)
        return Balls(
            dim=dim,
            box=np.array([10.1, 8.2, 6.3]) * in_plane,
            periodic=[True, False, dim == 3],
            positions=(2 * sites + random.uniform(0.6, 1.4, (count, 3))) * in_plane,
            velocities=random.normal(size=(count, 3)) * in_plane,
            radii=random.uniform(0.2, 0.5, count),
            masses=random.uniform(0.5, 3, count),
            species=[SPECIES[ball % 2] for ball in range(count)],
        )

    def save(self, path: Path) -> None:
        axes = "xyz"[: self.dim]
        boundary = ["periodic" if flag else "wall" for flag in self.periodic]
        with path.open("w", newline="") as file:
            print("# box =", *self.box[: self.dim].tolist(), file=file)
            print("# boundary =", *boundary[: self.dim], file=file)
            print("# time = 1.25", file=file)
            writer = csv.writer(file)
            writer.writerow([*axes, *("v" + axis for axis in axes), "radius", "mass", "species"])
            vectors = [self.positions[:, : self.dim], self.velocities[:, : self.dim]]
            numbers = np.column_stack([*vectors, self.radii, self.masses]).tolist()
            writer.writerows([*row, name] for row, name in zip(numbers, self.species, strict=True))


@dataclass
class Bench:
    """The binary under test, a scratch folder and a known state."""

    binary: Path
    folder: Path
    balls: Balls

    def warpball(self, *arguments: str) -> None:
        done = subprocess.run([self.binary, *arguments], cwd=self.folder, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise SystemExit(f"warpball {' '.join(arguments)} failed:\n{done.stderr}")

    def written(self, extension: str) -> str:
        self.warpball("convert", "known.csv", f"ours.{extension}", "--force")
        return str(self.folder / f"ours.{extension}")

    def trajectory(self, extension: str) -> str:
        """41 frames of a run, enough to make a GSD index grow. The last is also in end.csv."""
        name = f"run.{extension}"
        outputs = ["--trajectory", name, "--every", "0.125", "--output", "end.csv"]
        self.warpball("run", "known.csv", "--time", "5", "--force", *outputs)
        return str(self.folder / name)

    def columns(self, name: str, *titles: str) -> Floats:
        lines = (self.folder / name).read_text().splitlines()
        rows = csv.DictReader(line for line in lines if not line.startswith("#"))
        return np.array([[float(row.get(title, 0)) for title in titles] for row in rows])

    def check_end(self, positions: Floats, tolerance: float = 0) -> None:
        assert_allclose(positions, self.columns("end.csv", "x", "y", "z"), rtol=0, atol=tolerance)

    def check_read(self, name: str, tolerance: float) -> None:
        """A file that another program wrote reads as the known state."""
        self.warpball("convert", name, "back.csv", "--force")
        found = self.columns("back.csv", "x", "y", "z", "vx", "vy", "vz", "radius", "mass")
        balls = self.balls
        expected = np.column_stack([balls.positions, balls.velocities, balls.radii, balls.masses])
        assert_allclose(found, expected, rtol=0, atol=tolerance, err_msg=name)
        box = (self.folder / "back.csv").read_text().splitlines()[0].split()[3:]
        assert_allclose(np.array(box, dtype=float), balls.box[: balls.dim], atol=tolerance, err_msg=name)


def check_ase(bench: Bench) -> None:
    ase_io, balls = import_module("ase.io"), bench.balls
    atoms = ase_io.read(bench.written("xyz"))
    assert_array_equal(atoms.positions, balls.positions)
    assert_allclose(atoms.get_velocities(), balls.velocities, rtol=1e-15)
    assert_array_equal(atoms.get_masses(), balls.masses)
    assert_array_equal(atoms.arrays["radius"], balls.radii)
    assert_array_equal(atoms.arrays["species_name"], balls.species)
    assert_array_equal(atoms.cell.lengths()[: balls.dim], balls.box[: balls.dim])
    assert_array_equal(atoms.pbc, balls.periodic)
    assert_array_equal(atoms.info["Time"], 1.25)

    # Without velo, the velocities must come from ASE's own columns, momenta and masses.
    del atoms.arrays["velo"], atoms.arrays["mass"]
    ase_io.write(bench.folder / "ase.xyz", atoms)
    bench.check_read("ase.xyz", 1e-7)

    dump = ase_io.read(bench.written("dump"), format="lammps-dump-text")
    assert_allclose(dump.positions, balls.positions, rtol=1e-15)
    assert_array_equal(dump.pbc[: balls.dim], balls.periodic[: balls.dim])

    frames = ase_io.read(bench.trajectory("xyz.gz"), ":")
    assert_array_equal([frame.info["Time"] for frame in frames], np.arange(41) / 8)
    bench.check_end(frames[-1].positions)


def check_gsd(bench: Bench) -> None:
    hoomd, balls = import_module("gsd.hoomd"), bench.balls
    with hoomd.open(bench.written("gsd")) as file:
        (frame,) = file
    particles = frame.particles
    assert_array_equal(frame.configuration.dimensions, balls.dim)
    assert_array_equal(frame.configuration.box, np.append(balls.box, [0, 0, 0]).astype(np.float32))
    assert_array_equal(particles.position, (balls.positions - balls.box / 2).astype(np.float32))
    assert_array_equal(particles.velocity, balls.velocities.astype(np.float32))
    assert_array_equal(particles.diameter, (2 * balls.radii).astype(np.float32))
    assert_array_equal(particles.mass, balls.masses.astype(np.float32))
    assert_array_equal([particles.types[index] for index in particles.typeid], balls.species)

    # The package leaves out of the second frame whatever equals the first.
    frame.log.clear()
    with hoomd.open(bench.folder / "theirs.gsd", "w") as file:
        particles.position = particles.position / 2
        file.append(frame)
    with hoomd.open(bench.folder / "theirs.gsd", "a") as file:
        particles.position = particles.position * 2
        file.append(frame)
    bench.check_read("theirs.gsd", 10 * SINGLE)

    with hoomd.open(bench.trajectory("gsd")) as file:
        assert_array_equal([frame.log["warpball/time"][0] for frame in file], np.arange(41) / 8)
        bench.check_end(file[-1].particles.position + balls.box / 2, 10 * SINGLE)


def check_ovito(bench: Bench) -> None:
    ovito_io, balls = import_module("ovito.io"), bench.balls
    volumes = 4 / 3 * np.pi * balls.radii**3
    for extension in ["xyz", "dump", "data", "gsd"]:
        data = ovito_io.import_file(bench.written(extension)).compute()
        cell, particles = np.array(data.cell[...]), data.particles
        tolerance = 10 * SINGLE if extension == "gsd" else 1e-14
        pairs = [
            (np.diag(cell)[: balls.dim], balls.box[: balls.dim]),
            ((particles["Position"][...] - cell[:, 3])[:, : balls.dim], balls.positions[:, : balls.dim]),
            (particles["Velocity"][...], balls.velocities),
            (particles["Density"][...] * volumes if extension == "data" else particles["Mass"][...], balls.masses),
        ]
        for found, expected in pairs:
            assert_allclose(found, expected, rtol=0, atol=tolerance, err_msg=extension)
        # OVITO keeps radii in single precision.
        assert_allclose(particles["Radius"][...], balls.radii, rtol=SINGLE, err_msg=extension)
    for extension in ["xyz", "dump"]:
        pipeline = ovito_io.import_file(bench.trajectory(extension))
        assert_array_equal(pipeline.num_frames, 41)
        # OVITO's parser of numbers can be off in the last bit.
        bench.check_end(np.array(pipeline.compute(40).particles["Position"]), 1e-14)

    vectors = [f"{name}.{axis}" for name in ["Position", "Velocity"] for axis in "XYZ"]
    pipeline = ovito_io.import_file(bench.written("xyz"))
    for name, kind in [("ovito.xyz", "xyz"), ("ovito.dump", "lammps/dump")]:
        ovito_io.export_file(pipeline, str(bench.folder / name), kind, columns=[*vectors, "Radius", "Mass"])
        bench.check_read(name, 1e-7)


def check_lammps(bench: Bench) -> None:
    balls = bench.balls
    lammps: Any = import_module("lammps").lammps(cmdargs=["-screen", "none", "-log", "none"])
    columns = "id type xs ys zs vx vy vz diameter mass"
    lammps.commands_list(
        [
            f"dimension {balls.dim}",
            "boundary p f p",
            "atom_style sphere",
            f'read_data "{bench.written("data")}"',
            f'write_data "{bench.folder / "lammps.data"}"',
            f'write_dump all custom "{bench.folder / "lammps.dump"}" {columns} modify sort id',
        ]
    )
    found = [lammps.numpy.extract_atom(name)[: len(balls.radii)] for name in ["x", "v", "radius", "rmass"]]
    for values, expected in zip(found, [balls.positions, balls.velocities, balls.radii, balls.masses], strict=True):
        assert_allclose(values, expected, rtol=1e-15)
    bench.check_read("lammps.data", 1e-14)
    bench.check_read("lammps.dump", 1e-5)


CHECKS: dict[str, Callable[[Bench], None]] = {
    "ase": check_ase,
    "gsd": check_gsd,
    "ovito": check_ovito,
    "lammps": check_lammps,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("programs", nargs="*", default=["ase", "gsd"], help=f"any of {', '.join(CHECKS)}")
    arguments = parser.parse_args()
    for program in arguments.programs:
        if program not in CHECKS:
            parser.error(f"no check for {program}")
        for dim in [2, 3]:
            with tempfile.TemporaryDirectory() as folder:
                bench = Bench(arguments.binary.resolve(), Path(folder), Balls.random(dim))
                bench.balls.save(bench.folder / "known.csv")
                CHECKS[program](bench)
            print(f"{program} agrees in {dim}-D")


if __name__ == "__main__":
    main()
