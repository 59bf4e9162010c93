"""Frames: the balls at one time, as arrays."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import each, numbers, refuse, vectors
from ._keys import Path, arguments
from ._progress import Console

if TYPE_CHECKING:
    import ase

Floats = NDArray[np.float64]


@dataclass
class Bonds:
    """Bonds of one type. `pairs` holds rows of a frame, and `length` the least and most distance over the sum of two radii."""

    pairs: NDArray[np.uint32]
    length: Sequence[float] | None = None
    name: str | None = None


@dataclass(eq=False)
class Frame:
    """One configuration. What its source does not say is None.

    Vectors have a row for each ball, and a column for each of the 2 or 3 dimensions. The box runs from 0 to `box`, and
    the unwrapped position is `positions + images * box`. A disk's spin is one number. `types` names each ball's species.
    """

    positions: Floats
    velocities: Floats | None = None
    radii: Floats | None = None
    masses: Floats | None = None
    box: Floats | None = None
    periodic: Sequence[bool] | None = None
    time: float | None = None
    ids: NDArray[np.uint32] | None = None
    types: NDArray[np.str_] | None = None
    images: NDArray[np.int32] | None = None
    spins: Floats | None = None
    bonds: list[Bonds] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.positions)

    def write(self, path: Path, *, format: str | None = None, force: bool = False) -> None:
        """Writes a state file in the format that its extension names. Only `force` lets it replace a file."""
        Console().notes(_core.write(path, self._native(), arguments({"format": format, "force": force})))

    def to_freud(self) -> tuple[Any, Floats]:
        """The box and the points, centred as freud has them. Any of its `compute` methods takes them as a system."""
        import freud

        sides, periodic, positions = self._padded()
        box = freud.box.Box(*sides, is2D=self.positions.shape[1] == 2)
        # freud wants the flat axis of a plane to be periodic.
        box.periodic = [bool(is_periodic or side == 0) for is_periodic, side in zip(periodic, sides, strict=True)]
        return box, positions - sides / 2

    def to_ase(self) -> ase.Atoms:
        """Atoms of the element X, with the arrays `radius` and `id`, and a tag for each type in alphabetical order."""
        import ase

        sides, periodic, positions = self._padded()
        atoms: Any = ase.Atoms(positions=positions, cell=sides, pbc=periodic)  # type: ignore[no-untyped-call,unused-ignore]
        native = self._native()
        atoms.set_masses(np.ones(len(self)) if self.masses is None else native["masses"])
        if self.velocities is not None:
            atoms.set_momenta(native["velocities"] * np.nan_to_num(atoms.get_masses(), posinf=0)[:, None])
        if self.types is not None:
            atoms.set_tags(np.unique(self.types, return_inverse=True)[1])
        for name, column in (("radius", native["radii"]), ("id", native["ids"])):
            if column is not None:
                atoms.new_array(name, column)
        return atoms  # type: ignore[no-any-return]

    def _padded(self) -> tuple[Floats, list[bool], Floats]:
        native = self._native()
        if native["box"] is None:
            refuse("box", "is None, since the frame's source has none: set it first")
        return np.array(native["box"]), native["periodic"] or [side > 0 for side in native["box"]], native["positions"]

    @classmethod
    def _of(cls, native: dict[str, Any]) -> Frame:
        dim = native.pop("dim")
        Console().notes(native.pop("notes"))
        for key in ("positions", "velocities", "images"):
            native[key] = None if native[key] is None else np.ascontiguousarray(native[key][:, :dim])
        if native["spins"] is not None and dim == 2:
            native["spins"] = native["spins"][:, 2].copy()
        native["box"] = None if native["box"] is None else np.array(native["box"][:dim])
        native["periodic"] = native["periodic"] and native["periodic"][:dim]
        native["types"] = None if native["types"] is None else np.array(native["types"][1])[native["types"][0]]
        native["bonds"] = [Bonds(*bonds) for bonds in native["bonds"]]
        return cls(**native)

    def _native(self) -> dict[str, Any]:
        shape = numbers("positions", self.positions, np.float64).shape
        if len(shape) != 2 or shape[1] not in (2, 3):
            refuse("positions", f"has the shape {shape}: give a row for each ball, with 2 or 3 columns")
        count, dim = shape

        def by_axis(name: str, array: NDArray[Any]) -> list[Any]:
            if array.shape not in ((), (dim,)):
                refuse(name, f"has the shape {array.shape}: give one value, or one for each of the {dim} axes")
            return [*np.broadcast_to(array, (dim,)).tolist(), *np.zeros(3 - dim, array.dtype).tolist()]

        def types(given: Any) -> tuple[NDArray[np.uint32], list[str]]:
            # The first species is the first that a ball has, as in a file.
            names, first, index = np.unique(each("types", np.asarray(given), count), True, True)
            return np.argsort(np.argsort(first))[index].astype(np.uint32), [str(it) for it in names[np.argsort(first)]]

        def spins(given: Any) -> Floats:
            about_z = dim == 2 and np.pad(
                each("spins", numbers("spins", given, np.float64), count)[:, None], ((0, 0), (2, 0))
            )
            return vectors("spins", given if about_z is False else about_z, (count, 3))

        def bonds(given: Bonds) -> tuple[Any, ...]:
            pairs = numbers("bonds", given.pairs, np.uint32)
            if pairs.ndim != 2 or pairs.shape[1] != 2:
                refuse(
                    "bonds", f"has the shape {pairs.shape}: give a row for each bond, with the rows of its two balls"
                )
            return pairs, given.length, given.name

        readers: dict[str, Any] = {
            "positions": lambda given: vectors("positions", given, shape),
            "velocities": lambda given: vectors("velocities", given, shape),
            "images": lambda given: vectors("images", given, shape, np.int32),
            "radii": lambda given: each("radii", numbers("radii", given, np.float64), count),
            "masses": lambda given: each("masses", numbers("masses", given, np.float64, infinite=True), count),
            "ids": lambda given: each("ids", numbers("ids", given, np.uint32), count),
            "box": lambda given: by_axis("box", numbers("box", given, np.float64)),
            "periodic": lambda given: by_axis("periodic", np.asarray(given, bool)),
            "time": float,
            "types": types,
            "spins": spins,
            "bonds": lambda given: [bonds(one) for one in given],
        }
        given = {name: getattr(self, name) for name in readers}
        return {"dim": dim} | {name: None if value is None else readers[name](value) for name, value in given.items()}


def read(
    path: Path, *, frame: int | None = None, format: str | None = None, columns: Sequence[str] | None = None
) -> Frame:
    """Reads one frame of a state file: the last, or number `frame`, from 0 or if negative from the end."""
    return Frame._of(_core.read(arguments({"input": path, "frame": frame, "format": format, "columns": columns})))


def read_all(path: Path, *, format: str | None = None, columns: Sequence[str] | None = None) -> Iterator[Frame]:
    """Reads the frames of a trajectory one at a time, so that a file of any length fits in memory."""
    reader = _core.Reader(arguments({"input": path, "format": format, "columns": columns}))
    return map(Frame._of, iter(reader.next, None))
