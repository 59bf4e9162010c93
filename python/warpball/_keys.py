"""Python values as the keys of a scenario."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._errors import InputError

Path = str | os.PathLike[str]


def toml(value: Any, name: str) -> str:
    """The text of a value. `name` is the argument that it is part of."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return repr(value)
    if isinstance(value, str | os.PathLike):
        return json.dumps(os.fspath(value), ensure_ascii=False)
    if isinstance(value, Mapping):
        pairs = (f"{toml(str(key), name)} = {toml(inner, name)}" for key, inner in value.items() if inner is not None)
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, Sequence) and not isinstance(value, bytes):
        return "[" + ", ".join(toml(inner, name) for inner in value) + "]"
    raise InputError(f"`{name}` holds a {type(value).__name__}: give numbers, text, lists or dictionaries", name)


def arguments(keys: Mapping[str, Any]) -> list[tuple[str, str]]:
    """A key that is None is not given."""
    return [(name, toml(value, name)) for name, value in keys.items() if value is not None]
