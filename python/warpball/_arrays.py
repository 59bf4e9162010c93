"""A user's arrays, checked and brought to the form that the native half reads."""

from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import InputError


def refuse(name: str, complaint: str) -> NoReturn:
    raise InputError(f"`{name}` {complaint}", name)


def numbers(name: str, value: ArrayLike, kind: type[np.number[Any]], *, infinite: bool = False) -> NDArray[Any]:
    """Nothing is rounded, wrapped or dropped on the way to `kind`."""
    if np.ma.is_masked(value):  # type: ignore[no-untyped-call,unused-ignore]
        refuse(name, "has masked entries: fill them, or leave out their balls")
    try:
        array = np.asarray(value)
    except ValueError:
        refuse(name, "has rows of different lengths")
    if array.dtype.kind not in "fiu":
        refuse(name, f"holds values of type {array.dtype}: give real numbers")
    if np.issubdtype(kind, np.integer):
        limits = np.iinfo(np.dtype(kind).name)
        wrong, wanted = ~((array >= limits.min) & (array <= limits.max) & (array == np.floor(array))), "whole"
        wanted += f" numbers from {limits.min} to {limits.max}"
    else:
        wrong, wanted = np.isnan(array) if infinite else ~np.isfinite(array), "finite numbers"
    if wrong.any():
        place = tuple(int(index) for index in np.argwhere(wrong)[0])
        refuse(name, f"has {array[place]}{f' in row {place[0]}' if place else ''}: give {wanted}")
    return np.require(array, kind, ["C", "A"])


def vectors(
    name: str, value: ArrayLike, shape: tuple[int, ...], kind: type[np.number[Any]] = np.float64
) -> NDArray[Any]:
    """With three columns, whatever the number of dimensions."""
    array = numbers(name, value, kind)
    if array.shape != shape:
        refuse(name, f"has the shape {array.shape}: give a row for each ball, in the shape {shape}")
    return array if shape[1] == 3 else np.pad(array, ((0, 0), (0, 1)))


def each(name: str, array: NDArray[Any], count: int) -> NDArray[Any]:
    """One value stands for all the balls."""
    if array.shape not in ((), (count,)):
        refuse(name, f"has the shape {array.shape}: give one value, or one for each of the {count} balls")
    return np.ascontiguousarray(np.broadcast_to(array, (count,)))
