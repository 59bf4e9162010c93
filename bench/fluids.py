"""Melted fluids for benchmarks to start from. Each is made once, and kept under target/."""

import csv
import itertools
import math
from dataclasses import dataclass
from pathlib import Path

from harness import DEFAULT_BINARY, warpball

FOLDER = DEFAULT_BINARY.parent.parent / "fluids"

# A larger fluid is tiled from copies of a small one, since growing a million balls to a glass takes minutes.
LARGEST_MELTED = 40_000


@dataclass(frozen=True)
class Fluid:
    """Balls of mean diameter 1 and mass 1 at kT = 1, in a periodic box."""

    balls: int
    packing: float
    dim: int = 3
    polydispersity: float = 0.0

    @property
    def kind(self) -> str:
        return "disks" if self.dim == 2 else "spheres in a glass" if self.polydispersity else "spheres"

    def __str__(self) -> str:
        return f"{self.balls:,} {self.kind} at {self.packing}"

    def time_for(self, collisions: float) -> float:
        """The time that holds about this many collisions, by Enskog's rate."""
        phi = self.packing
        if self.dim == 2:
            rate = 8 * phi * (1 - 7 * phi / 16) / (1 - phi) ** 2
        else:
            rate = 24 * phi * (1 - phi / 2) / (1 - phi) ** 3
        return 2 * collisions / self.balls / (rate / math.sqrt(math.pi))

    def file(self, binary: Path, extension: str = "csv") -> Path:
        """The state after the lattice has melted. Every version of warpball can start from it."""
        path = FOLDER / f"{self.balls}-{self.packing}-{self.dim}d-{self.polydispersity}.{extension}"
        if not path.exists():
            FOLDER.mkdir(parents=True, exist_ok=True)
            unfinished = path.with_stem("unfinished")
            self._make(binary, unfinished)
            unfinished.replace(path)
        return path

    def _make(self, binary: Path, path: Path) -> None:
        output = ("--output", path, "--force")
        if path.suffix != ".csv":
            warpball(binary, "run", self.file(binary), "--time", self.time_for(1), *output)
        elif copies := self._copies():
            tile = Fluid(self.balls // copies**self.dim, self.packing, self.dim, self.polydispersity)
            _write_tiled(tile.file(binary), copies, self.dim, path)
            # With fresh velocities the copies part at once, and no longer collide in step.
            tiled = path.replace(path.with_stem("tiled"))
            warpball(binary, "run", tiled, "--temperature", 1, "--time", self.time_for(self.balls), *output)
            tiled.unlink()
        else:
            sizes = ("--start", "random", "--set", f"species.0.polydispersity={self.polydispersity}")
            flags = ("--balls", self.balls, "--density", self.packing, "--dim", self.dim)
            time = self.time_for((50 if self.packing > 0.4 else 10) * self.balls)
            warpball(binary, "run", *flags, *(sizes if self.polydispersity else ()), "--time", time, *output)

    def _copies(self) -> int | None:
        """The fewest copies along each axis of a small fluid that make exactly this one."""
        fits = (n for n in range(2, 11) if self.balls % n**self.dim == 0 and self.balls <= LARGEST_MELTED * n**self.dim)
        return next(fits, None) if self.balls > LARGEST_MELTED else None


def _write_tiled(tile: Path, copies: int, dim: int, path: Path) -> None:
    lines = tile.read_text().splitlines()
    sides = next([float(side) for side in line.split()[3:]] for line in lines if line.startswith("# box ="))
    rows = csv.DictReader(line for line in lines if not line.startswith("#"))
    axes = "xyz"[:dim]
    balls = [([float(row[axis]) for axis in axes], row["radius"]) for row in rows]
    with path.open("w") as file:
        print("# box =", *(copies * side for side in sides), file=file)
        print("# boundary =", *["periodic"] * dim, file=file)
        print(*axes, "radius", sep=",", file=file)
        for cell in itertools.product(range(copies), repeat=dim):
            for position, radius in balls:
                shifted = (x + index * side for x, index, side in zip(position, cell, sides, strict=True))
                print(*shifted, radius, sep=",", file=file)
