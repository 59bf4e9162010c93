#!/usr/bin/env python3
"""Checks warpball's state files against OVITO and LAMMPS: theirs, ours, and ours after their edits.

    scripts/check_programs.py target/release/warpball [ovito] [lammps]

Each needs the Python package of its name. Exits with status 1 at the first value that differs.
"""

from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np
from check_formats import CHAINS, SINGLE, VARYING, Bench, check_noted, main
from numpy.testing import assert_allclose, assert_array_equal, assert_equal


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

    for extension in ["xyz", "dump", "gsd"]:
        for data, (side, placed) in zip(ovito_io.import_file(bench.varying(extension)).frames, VARYING, strict=True):
            particles = data.particles
            images = particles["Periodic Image"][:, 0] if "Periodic Image" in particles else 0
            assert_equal(data.cell[0, 0], side)
            assert_array_equal(particles["Position"][:, 0] - data.cell[0, 3] + images * side, [x for _, x in placed])
    check_ovito_edits(bench)


def check_ovito_edits(bench: Bench) -> None:
    ovito_io, balls = import_module("ovito.io"), bench.balls
    edited = replace(balls, velocities=-2 * balls.velocities)

    def edit(frame: int, data: Any) -> None:
        data.particles_.velocities_[...] = edited.velocities

    def export(source: str, name: str, kind: str, **options: Any) -> None:
        pipeline = ovito_io.import_file(bench.written(source))
        pipeline.modifiers.append(edit)
        if kind in ["xyz", "lammps/dump"]:
            options["columns"] = [
                f"{title}.{component}" if column.component_count > 1 else title
                for title, column in pipeline.compute().particles.items()
                for component in (column.component_names or range(1, column.component_count + 1))
            ]
        ovito_io.export_file(pipeline, str(bench.folder / name), kind, **options)

    export("dump", "edited.dump", "lammps/dump")
    bench.check_read("edited.dump", 1e-7, edited)
    export("dump", "edited.xyz", "xyz")
    bench.check_read("edited.xyz", 1e-7, edited)
    # OVITO keeps radii in single precision, and a data file's masses follow from them.
    for restricted in [False, True]:
        export("data", "edited.data", "lammps/data", atom_style="sphere", restricted_triclinic=restricted)
        bench.check_read("edited.data", 10 * SINGLE, edited)
    # OVITO carries our momenta along as they were.
    export("xyz", "stale.xyz", "xyz")
    check_noted(bench.warpball("convert", "stale.xyz", "stale.csv", fails=True), "`velo` and `momenta` disagree")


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

    def dump(columns: str) -> str:
        lammps.command(f'write_dump all custom "{bench.folder / "edited.dump"}" {columns} modify sort id')
        return "edited.dump"

    # Two turns along x change only the images. With no elements named, LAMMPS calls every type C.
    edited = replace(
        balls, velocities=np.tile([3.0, -1.0, 0.0], (len(balls.radii), 1)), masses=np.full_like(found[2], 4)
    )
    lammps.commands_list(["velocity all set 3 -1 0", "set group all mass 4", "set group all image 2 0 0"])
    rest = "vx vy vz radius diameter mass"
    bench.check_read(dump(f"id type element x ys zu xu {rest}"), 1e-4, edited)
    bench.check_species([str(1 + ball % 2) for ball in range(len(balls.radii))])
    assert_array_equal(bench.columns("back.csv", "image_x"), 2)
    lammps.command(f'write_data "{bench.folder / "edited.data"}"')
    bench.check_read("edited.data", 1e-13, edited)
    bench.check_species(balls.species)
    for boundary in ["p m p", "p fm p", "m m p" if balls.dim == 2 else "m m m"]:
        lammps.command(f"change_box all boundary {boundary}")
        bench.check_read(dump(f"id type x y z {rest}"), 1e-4, edited)
    check_lammps_own(bench, lammps)
    check_lammps_chains(bench, lammps)


def check_lammps_chains(bench: Bench, lammps: Any) -> None:
    """Spinning beads with bonds, as LAMMPS takes them and writes them back."""
    style = [f"dimension {bench.balls.dim}", "atom_style hybrid sphere bond", "bond_style zero"]
    lammps.commands_list(["clear", *style, f'read_data "{bench.rough_chains("data")}"', "bond_coeff *"])
    spins = bench.columns("chains.csv", "wx", "wy", "wz")
    assert_array_equal(lammps.numpy.extract_atom("omega")[:12], spins)
    assert_allclose(lammps.numpy.extract_atom("rmass")[:12], 3, rtol=1e-15)
    assert_array_equal(lammps.numpy.extract_atom("molecule")[:12], np.arange(12) // 4 + 1)
    assert_equal(sorted((lammps.numpy.gather_bonds()[:, 1:] - 1).tolist()), CHAINS)
    lammps.command(f'write_data "{bench.folder / "beads.data"}"')
    columns = "id x y z radius omegax omegay omegaz"
    lammps.command(f'write_dump all custom "{bench.folder / "beads.dump"}" {columns} modify sort id')
    assert_array_equal(bench.spins("beads.data"), spins)
    assert_allclose(bench.spins("beads.dump"), spins, rtol=1e-5)
    assert_equal(bench.bonds("beads.data"), CHAINS)


def check_lammps_own(bench: Bench, lammps: Any) -> None:
    """Small balls of LAMMPS's own making, in a box that is given by its edges."""
    dim = bench.balls.dim
    depth, layers = (3, "0 1") if dim == 3 else (1, "-0.5 0.5")
    lammps.commands_list(
        [
            "clear",
            f"dimension {dim}",
            "atom_style sphere",
            f"lattice custom {1 / (20 * depth)} a1 5 0 0 a2 0 4 0 a3 0 0 {depth} basis 0 0 0 triclinic/general",
            f"create_box 1 NULL 0 1 0 1 {layers}",
            "create_atoms 1 random 12 1 NULL",
            "set group all diameter 0.125",
            "set group all density 1000",
            "velocity all create 1 1",
        ]
    )
    x, v, radii, masses = (lammps.numpy.extract_atom(name)[:12].copy() for name in ["x", "v", "radius", "rmass"])
    made = replace(bench.balls, box=np.array([5.0, 4, 3]), positions=x, velocities=v, radii=radii, masses=masses)
    for form in ["", "triclinic/general"]:
        data, dump = bench.folder / "own.data", bench.folder / "own.dump"
        lammps.command(f'write_data "{data}" {form}')
        modify = f"modify sort id {form and form + ' yes'}"
        lammps.command(f'write_dump all custom "{dump}" id type x y z vx vy vz radius mass {modify}')
        bench.check_read("own.data", 1e-13, made)
        bench.check_read("own.dump", 1e-5, made)


if __name__ == "__main__":
    main(__doc__, {"ovito": check_ovito, "lammps": check_lammps})
