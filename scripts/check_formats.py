#!/usr/bin/env python3
"""Checks warpball's state files against the packages ase and gsd: theirs, ours, and ours after their edits.

    scripts/check_formats.py target/release/warpball

Exits with status 1 at the first value that differs.
"""

import argparse
import csv
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from numpy.typing import NDArray

Floats = NDArray[np.float64]
SINGLE = 2.0**-23
SPECIES = ["sand", "gravel"]
# The side of each frame's box, and the type and unwrapped x of its balls.
VARYING = [(10, [("1", 12), ("2", 6)]), (9, [("1", 8), ("1", 5)]), (8, [("3", -1)]), (10, [("2", 1), ("3", 25)])]

CHAINS = [[bead, bead + 1] for bead in range(12) if bead % 4 != 3]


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

    def warpball(self, *arguments: str, fails: bool = False) -> str:
        """Returns the notes."""
        done = subprocess.run([self.binary, *arguments], cwd=self.folder, capture_output=True, text=True, check=False)
        if (done.returncode != 0) != fails:
            raise SystemExit(f"warpball {' '.join(arguments)} ended with {done.returncode}:\n{done.stderr}")
        return done.stderr

    def written(self, extension: str) -> str:
        self.warpball("convert", "known.csv", f"ours.{extension}", "--force")
        return str(self.folder / f"ours.{extension}")

    def rough_chains(self, extension: str) -> str:
        """Twelve spinning beads in three chains, bonded from 0.8 to 1.25. The same state is in chains.csv."""
        keys = f"--dim {self.balls.dim} --balls 12 --box 9 --radius 0.75 --mass 3 --friction 0.5 --time 2 --force"
        for name in ["chains.csv", f"chains.{extension}"]:
            self.warpball("run", *keys.split(), "--chain", "4", "--bond-length", "0.8,1.25", "--output", name)
        return str(self.folder / f"chains.{extension}")

    def spins(self, name: str) -> Floats:
        self.warpball("convert", name, "spins.csv", "--force")
        return self.columns("spins.csv", "wx", "wy", "wz")

    def bonds(self, name: str) -> list[list[int]]:
        """The rows of each bond's balls, in order, as a run from this file has them."""
        self.warpball("run", name, "--time", "0.5", "--output", "bonds.data", "--force")
        lines = (self.folder / "bonds.data").read_text().split("\nBonds\n")[1].strip().splitlines()
        return sorted(sorted(int(atom) - 1 for atom in line.split()[2:]) for line in lines)

    def trajectory(self, extension: str) -> str:
        """41 frames of a run, enough to make a GSD index grow. The last is also in end.csv."""
        name = f"run.{extension}"
        outputs = ["--trajectory", name, "--every", "0.125", "--output", "end.csv"]
        self.warpball("run", "known.csv", "--time", "5", "--force", *outputs)
        return str(self.folder / name)

    def rows(self, name: str) -> list[dict[str, str]]:
        lines = (self.folder / name).read_text().splitlines()
        return list(csv.DictReader(line for line in lines if not line.startswith("#")))

    def columns(self, name: str, *titles: str) -> Floats:
        return np.array([[float(row.get(title, 0)) for title in titles] for row in self.rows(name)])

    def varying(self, extension: str) -> str:
        """The frames of VARYING, converted from a dump."""
        with (self.folder / "varying.lammpstrj").open("w") as file:
            for side, balls in VARYING:
                print("ITEM: TIMESTEP", 0, "ITEM: NUMBER OF ATOMS", len(balls), sep="\n", file=file)
                print("ITEM: BOX BOUNDS pp pp pp", *[f"0 {side}"] * 3, "ITEM: ATOMS type xu yu zu", sep="\n", file=file)
                file.writelines(f"{kind} {x} 2 2\n" for kind, x in balls)
        self.warpball("convert", "varying.lammpstrj", f"varying.{extension}", "--all-frames")
        return str(self.folder / f"varying.{extension}")

    def check_end(self, positions: Floats, tolerance: float = 0) -> None:
        assert_allclose(positions, self.columns("end.csv", "x", "y", "z"), rtol=0, atol=tolerance)

    def check_read(self, name: str, tolerance: float, balls: Balls | None = None) -> str:
        """A file that another program wrote reads as `balls`, or else as the known state. Returns the notes."""
        notes = self.warpball("convert", name, "back.csv", "--force")
        found = self.columns("back.csv", "x", "y", "z", "vx", "vy", "vz", "radius", "mass")
        balls = balls or self.balls
        expected = np.column_stack([balls.positions, balls.velocities, balls.radii, balls.masses])
        assert_allclose(found, expected, rtol=0, atol=tolerance, err_msg=name)
        box = (self.folder / "back.csv").read_text().splitlines()[0].split()[3:]
        assert_allclose(np.array(box, dtype=float), balls.box[: balls.dim], atol=tolerance, err_msg=name)
        return notes

    def check_species(self, expected: list[str]) -> None:
        """Those of the last file that was read."""
        assert_array_equal([row["species"] for row in self.rows("back.csv")], expected)


def check_noted(notes: str, words: str) -> None:
    if words not in notes:
        raise SystemExit(f"no note says {words!r}:\n{notes}")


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

    ase_io.write(bench.folder / "ase.xyz", atoms)
    bench.check_read("ase.xyz", 1e-7)
    bench.check_species(balls.species)

    # ASE changes its own columns, and carries velo and mass along as they were.
    atoms.set_masses(balls.masses[::-1])
    atoms.set_velocities(-2 * balls.velocities)
    atoms.set_cell(1.5 * atoms.cell, scale_atoms=True)
    ase_io.write(bench.folder / "edited.xyz", atoms)
    edited = replace(balls, box=1.5 * balls.box, positions=1.5 * balls.positions)
    edited = replace(edited, velocities=-2 * balls.velocities, masses=balls.masses[::-1])
    check_noted(bench.check_read("edited.xyz", 1e-7, edited), "`velo` and `momenta` disagree")

    doubled = atoms.repeat((2, 1, 1))
    ase_io.write(bench.folder / "doubled.xyz", doubled)
    bench.warpball("convert", "doubled.xyz", "doubled.csv")
    found = bench.columns("doubled.csv", "x", "y", "z", "vx", "vy", "vz")
    assert_allclose(found, np.hstack([doubled.positions, doubled.get_velocities()]), rtol=0, atol=1e-7)

    check_ase_elements(bench)
    check_ase_chains(bench)
    frames = ase_io.read(bench.varying("xyz"), ":")
    varied = [(f.cell[0, 0], list(zip(f.arrays["species_name"], f.positions[:, 0], strict=True))) for f in frames]
    assert_equal(varied, VARYING)

    dump = ase_io.read(bench.written("dump"), format="lammps-dump-text")
    assert_allclose(dump.positions, balls.positions, rtol=1e-15)
    assert_array_equal(dump.pbc[: balls.dim], balls.periodic[: balls.dim])

    frames = ase_io.read(bench.trajectory("xyz.gz"), ":")
    assert_array_equal([frame.info["Time"] for frame in frames], np.arange(41) / 8)
    bench.check_end(frames[-1].positions)


def check_ase_elements(bench: Bench) -> None:
    """A file of ASE's own making has momenta and no masses. This one has every element."""
    symbols = import_module("ase.data").chemical_symbols
    random, in_plane = np.random.default_rng(0), np.arange(3) < bench.balls.dim
    box, radii = bench.balls.box, np.full(len(symbols), 0.01)
    positions, velocities = random.uniform(0, 1, (2, len(symbols), 3)) * in_plane
    atoms = import_module("ase").Atoms(symbols, positions=positions, velocities=velocities, cell=box, pbc=True)
    atoms.new_array("radius", radii)
    atoms.write(bench.folder / "elements.xyz")
    made = replace(bench.balls, positions=positions, velocities=velocities, radii=radii, masses=atoms.get_masses())
    bench.check_read("elements.xyz", 1e-7, made)
    bench.check_species(symbols)


def check_ase_chains(bench: Bench) -> None:
    """ASE carries spins along in XYZ, and writes the bonds of a data file."""
    ase_io = import_module("ase.io")
    atoms = ase_io.read(bench.rough_chains("xyz"))
    spins = bench.columns("chains.csv", "wx", "wy", "wz")
    assert_array_equal(atoms.arrays["angular_velocity"], spins)
    ase_io.write(bench.folder / "turning.xyz", atoms[::-1])
    assert_allclose(bench.spins("turning.xyz"), spins[::-1], rtol=0, atol=1e-8)

    places = [[2 + bead % 4, 2 + 2 * (bead // 4), 2] for bead in range(12)]
    rods = import_module("ase").Atoms("C12", positions=places, cell=[9, 9, 9], pbc=True)
    rods.new_array("bonds", np.array([f"{bead + 1}(1)" if bead % 4 != 3 else "_" for bead in range(12)]))
    ase_io.write(bench.folder / "rods.data", rods, format="lammps-data", atom_style="full", bonds=True, masses=True)
    assert_equal(bench.bonds("rods.data"), CHAINS)


def check_gsd_chains(bench: Bench) -> None:
    """Bonds and spins, also once the balls' own axes are turned."""
    hoomd, dim = import_module("gsd.hoomd"), bench.balls.dim
    with hoomd.open(bench.rough_chains("gsd")) as file:
        (frame,) = file
    spins, particles = bench.columns("chains.csv", "wx", "wy", "wz"), frame.particles
    moments = 3 * 0.75**2 * np.array([0.4, 0.4, 0.4] if dim == 3 else [0, 0, 0.5])
    assert_allclose(particles.moment_inertia, np.tile(moments, (12, 1)), rtol=SINGLE)
    assert_array_equal(particles.orientation, np.tile([1, 0, 0, 0], (12, 1)))
    assert_allclose(particles.angmom, np.column_stack([np.zeros(12), 2 * moments * spins]), rtol=SINGLE)
    assert_equal((frame.bonds.types, frame.bonds.group.tolist()), (["length_0.8_1.25"], CHAINS))

    # The momentum 2 q (0, L) has L along a ball's own axes, and so is 2 (0, L) q with L along those of the box.
    turns = np.random.default_rng(1).normal(size=(12, 4)) * ([1, 1, 1, 1] if dim == 3 else [1, 0, 0, 1])
    turns /= np.linalg.norm(turns, axis=1, keepdims=True)
    momenta, real, axes = moments * spins, turns[:, :1], turns[:, 1:]
    particles.orientation = turns
    particles.angmom = 2 * np.column_stack([-(momenta * axes).sum(axis=1), real * momenta + np.cross(momenta, axes)])
    frame.bonds.N, frame.bonds.group, frame.bonds.typeid = 8, frame.bonds.group[1:], frame.bonds.typeid[1:]
    with hoomd.open(bench.folder / "turned.gsd", "w") as file:
        file.append(frame)
        file.append(frame)
    assert_allclose(bench.spins("turned.gsd"), spins, rtol=0, atol=20 * SINGLE)
    assert_equal(bench.bonds("turned.gsd"), CHAINS[1:])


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
    with hoomd.open(bench.folder / "theirs.gsd", "w") as file:
        particles.position = particles.position / 2
        file.append(frame)
    with hoomd.open(bench.folder / "theirs.gsd", "a") as file:
        particles.position = particles.position * 2
        file.append(frame)
    check_noted(bench.check_read("theirs.gsd", 10 * SINGLE), "particles/velocity is taken from frame 0")
    bench.check_species(balls.species)

    # The log, with our ids and our box, is carried along as it was.
    particles.N, frame.configuration.box = particles.N - 1, 2 * frame.configuration.box
    for name, column in list(vars(particles).items()):
        if isinstance(column, np.ndarray):
            setattr(particles, name, column[1:])
    particles.velocity = -particles.velocity
    with hoomd.open(bench.folder / "edited.gsd", "w") as file:
        file.append(frame)
    edited = replace(balls, box=2 * balls.box, positions=balls.positions[1:] + balls.box / 2)
    edited = replace(edited, velocities=-balls.velocities[1:], radii=balls.radii[1:], masses=balls.masses[1:])
    bench.check_read("edited.gsd", 20 * SINGLE, edited)

    check_gsd_shapes(bench)
    check_gsd_chains(bench)
    with hoomd.open(bench.varying("gsd")) as file:
        for frame, expected in zip(file, VARYING, strict=True):
            side, particles = frame.configuration.box[0], frame.particles
            unwrapped = particles.position[:, 0] + (particles.image[:, 0] + 0.5) * side
            kinds = [particles.types[index] for index in particles.typeid]
            assert_equal((side, list(zip(kinds, unwrapped, strict=True))), expected)

    with hoomd.open(bench.trajectory("gsd")) as file:
        assert_array_equal([frame.log["warpball/time"][0] for frame in file], np.arange(41) / 8)
        bench.check_end(file[-1].particles.position + balls.box / 2, 10 * SINGLE)


def check_gsd_shapes(bench: Bench) -> None:
    """Two balls that touch, with their diameter rounded up to six digits as HOOMD prints it."""
    hoomd = import_module("gsd.hoomd")

    def pair(distance: float, diameters: list[float] | None = None) -> None:
        frame = hoomd.Frame()
        frame.configuration.box = [*bench.balls.box, 0, 0, 0]
        frame.particles.N, frame.particles.position = 2, [[0, 0, 0], [distance, 0, 0]]
        frame.particles.type_shapes, frame.particles.diameter = [{"type": "Sphere", "diameter": 1.20001}], diameters
        with hoomd.open(bench.folder / "pair.gsd", "w") as file:
            file.append(frame)

    pair(1.2000051)
    check_noted(bench.warpball("run", "pair.gsd", "--time", "1"), "repaired")
    pair(1.19998)
    check_noted(bench.warpball("run", "pair.gsd", "--time", "1", fails=True), "overlap")
    pair(2, [0.5, 0.5])
    check_noted(bench.warpball("run", "pair.gsd", "--time", "1", fails=True), "disagree")


def main(description: str, checks: dict[str, Callable[[Bench], None]]) -> None:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("programs", nargs="*", default=list(checks), help=f"any of {', '.join(checks)}")
    arguments = parser.parse_args()
    for program in arguments.programs:
        if program not in checks:
            parser.error(f"no check for {program}")
        for dim in [2, 3]:
            with tempfile.TemporaryDirectory() as folder:
                bench = Bench(arguments.binary.resolve(), Path(folder), Balls.random(dim))
                bench.balls.save(bench.folder / "known.csv")
                checks[program](bench)
            print(f"{program} agrees in {dim}-D")


if __name__ == "__main__":
    main(__doc__, {"ase": check_ase, "gsd": check_gsd})
