#!/usr/bin/env python3
"""Opens warpball's VTK and Parquet files with their real readers, and compares every value with its CSV files.

    scripts/check_exports.py target/release/warpball             needs the packages vtk and pyarrow

It also has VTK write meshes for warpball to read. Exits with status 1 at the first value that differs.
"""

import argparse
import csv
import json
import subprocess
import tempfile
from dataclasses import dataclass
from importlib import import_module
from itertools import product
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

Rows = list[dict[str, str]]
MIXTURE = """
boundary = "wall"
density = 0.3
[[species]]
name = "sand"
count = 150
mass = 3
[[species]]
name = "grès"
count = 50
radius = 0.7
mass = 3
"""
CUBES = 'density = 0.1\n[[body]]\nshape = "cube"\ncount = 12\n'


@dataclass
class Warpball:
    binary: Path
    folder: Path

    def __call__(self, line: str) -> Any:
        command = [str(self.binary), *line.split(), "--json"]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise SystemExit(f"warpball {line}\n{done.stderr}")
        return json.loads(done.stdout)

    def rows(self, name: str) -> Rows:
        lines = (self.folder / name).read_text(encoding="utf-8").splitlines()
        return list(csv.DictReader(line for line in lines if not line.startswith("#")))


def vtk(module: str, name: str) -> Any:
    return getattr(import_module(f"vtkmodules.vtk{module}"), f"vtk{name}")()


def check_balls(path: Path, rows: Rows, time: float, box: list[float]) -> None:
    reader = vtk("IOXML", "XMLPolyDataReader") if path.suffix == ".vtp" else vtk("IOLegacy", "PolyDataReader")
    reader.SetFileName(str(path))
    reader.Update()
    data, values = reader.GetOutput(), import_module("vtkmodules.util.numpy_support").vtk_to_numpy
    each, whole = data.GetPointData(), data.GetFieldData()

    def vectors(prefix: str) -> list[list[float]]:
        return [[float(row.get(prefix + axis, 0)) for axis in "xyz"] for row in rows]

    assert_array_equal(values(data.GetPoints().GetData()), vectors(""))
    assert_array_equal(values(each.GetArray("velocity")), vectors("v"))
    assert_array_equal(values(each.GetArray("image")), vectors("image_"))
    assert_array_equal(values(each.GetArray("angular_velocity")), vectors("w"))
    for name in ["radius", "mass", "id"]:
        assert_array_equal(values(each.GetArray(name)), [float(row[name]) for row in rows])
    names = whole.GetAbstractArray("species_names")
    assert [names.GetValue(kind) for kind in values(each.GetArray("species"))] == [row["species"] for row in rows]
    assert_array_equal(values(data.GetVerts().GetConnectivityArray()), range(len(rows)))
    assert data.GetNumberOfVerts() == len(rows)
    assert_array_equal(values(whole.GetArray("TimeValue")), [time])
    assert_array_equal(values(whole.GetArray("box"))[0, : len(box)], box)
    assert_array_equal(values(whole.GetArray("periodic"))[0], [1, 0, 0])


def check_vtk(warpball: Warpball, dim: int) -> None:
    boundary = ",".join(["periodic", "wall", "wall"][:dim])
    run = f"run mixture.toml --dim {dim} --boundary {boundary} --friction 0.1 --every 0.25 --force"
    box = warpball(f"{run} --time 2 --output end.csv --trajectory all.csv")["box"][:dim]
    warpball(f"{run} --time 2 --output end.vtk")
    warpball(f"{run} --time 1.1 --trajectory all.pvd --checkpoint vtk{dim}")
    warpball(f"resume vtk{dim} --time 2 --output end.vtp --force")
    for name in ["end.vtk", "end.vtp"]:
        check_balls(warpball.folder / name, warpball.rows("end.csv"), 2, box)
    rows, frames = warpball.rows("all.csv"), list(ElementTree.parse(warpball.folder / "all.pvd").iter("DataSet"))
    assert [float(frame.attrib["timestep"]) for frame in frames] == [number / 4 for number in range(9)]
    for number, frame in enumerate(frames):
        own = [row for row in rows if int(row["frame"]) == number]
        check_balls(warpball.folder / frame.attrib["file"], own, number / 4, box)
    print(f"VTK, {dim}-D: two states and {len(frames)} frames equal the CSV")


def check_parquet(warpball: Warpball, run: str, end: float, mass: float | None) -> None:
    warpball(f"run {run} --time {end} --events log.csv --force")
    warpball(f"run {run} --time {end / 3} --events log.parquet --checkpoint log --force")
    warpball(f"resume log --time {end}")
    (warpball.folder / "log").unlink()
    parquet, rows = import_module("pyarrow.parquet"), warpball.rows("log.csv")
    table = parquet.read_table(warpball.folder / "log.parquet").to_pydict()
    assert list(table) == list(dict.fromkeys([*rows[0], "impulse"]))
    for name in rows[0]:
        parse = str if name == "kind" else float
        assert table[name] == [parse(row[name]) if row[name] else None for row in rows], name
    late = parquet.read_table(warpball.folder / "log.parquet", filters=[("time", ">", 0.9 * end)])
    assert late["time"].to_pylist() == [time for time in table["time"] if time > 0.9 * end]
    if mass is not None:
        latest: dict[str, list[float]] = {}
        pairs = []
        for row, impulse in zip(rows, table["impulse"], strict=True):
            for party in "ab" if row["kind"] == "ball" else "a":
                after = [float(row.get(f"{party}v{axis}", 0)) for axis in "xyz"]
                if row[party] in latest:
                    pairs.append([impulse, *np.subtract(after, latest[row[party]])])
                latest[row[party]] = after
        found = np.array(pairs)
        assert_allclose(found[:, 0], mass * np.linalg.norm(found[:, 1:], axis=1), rtol=0, atol=1e-12)
    print(f"Parquet, {run}: {len(rows)} events equal the CSV")


def check_meshes(warpball: Warpball) -> None:
    """VTK fills a block with each kind of cell. Its surface must leave the balls the volume of the block."""
    kinds = {"tetrahedra": 10, "hexahedra": 12, "wedges": 13, "pyramids": 14}
    for (name, kind), is_grid, binary, version in product(kinds.items(), [True, False], [True, False], [42, 51]):
        source, surface = vtk("FiltersSources", "CellTypeSource"), vtk("FiltersGeometry", "GeometryFilter")
        source.SetCellType(kind)
        source.SetBlocksDimensions(3, 4, 5)
        surface.SetInputConnection(source.GetOutputPort())
        last = source if is_grid else surface
        last.Update()
        data, label = last.GetOutput(), vtk("CommonCore", "StringArray")
        label.SetName("label")
        label.InsertNextValue("a block")
        data.GetFieldData().AddArray(label)
        # A range that has been asked for is written as metadata.
        data.GetPoints().GetData().GetRange(-1)
        writer = vtk("IOLegacy", "UnstructuredGridWriter" if is_grid else "PolyDataWriter")
        writer.SetInputData(data)
        writer.SetFileName(str(warpball.folder / "block.vtk"))
        writer.SetFileType(2 if binary else 1)
        writer.SetFileVersion(version)
        writer.Write()
        summary = warpball("run --balls 4 --box 6 --boundary wall --inside block.vtk --time 0.1")
        assert_allclose(4 * np.pi / 6 / summary["packing_fraction"], 60, rtol=1e-9, err_msg=name)
    print("VTK meshes: 32 files of VTK's own writers enclose their volume")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    binary = parser.parse_args().binary.resolve()
    with tempfile.TemporaryDirectory() as folder:
        warpball = Warpball(binary, Path(folder))
        (warpball.folder / "mixture.toml").write_text(MIXTURE, encoding="utf-8")
        (warpball.folder / "cubes.toml").write_text(CUBES, encoding="utf-8")
        for dim in [2, 3]:
            check_vtk(warpball, dim)
        check_parquet(warpball, "mixture.toml", 120, 3)
        check_parquet(warpball, "mixture.toml --dim 2 --thermostat andersen", 10, 3)
        check_parquet(warpball, "cubes.toml", 6, None)
        check_meshes(warpball)


if __name__ == "__main__":
    main()
