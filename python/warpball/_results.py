"""Summaries, tables and reports, which show themselves in a notebook."""

from __future__ import annotations

import html
import json
import pathlib
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from ._keys import Path

if TYPE_CHECKING:
    from ._core import _Results


class Table(dict[str, NDArray[Any]]):
    """An array for each column. `pandas.DataFrame` takes it as it is. NaN stands for a value that does not exist."""


class Summary(dict[str, Any]):
    """The results of a run, with the keys that `warpball run --json` prints. `tables` has what `--tables` writes."""

    tables: dict[str, Table]
    _rows: list[tuple[str, str]]

    @classmethod
    def _of(cls, results: _Results) -> Summary:
        summary = cls(json.loads(results[0]))
        summary._rows, summary.tables = results[1], {name: Table(columns) for name, columns in results[2]}
        return summary

    @property
    def sectors(self) -> list[dict[str, Any]]:
        """The rollback profile of each sector, which `pandas.json_normalize` takes. Only Time Warp has any."""
        return list((self["warp"] or {}).get("per_sector", []))

    def __str__(self) -> str:
        width = max(len(label) for label, _ in self._rows)
        return "\n".join(f"{label:<{width}}  {value}" for label, value in self._rows)

    def _repr_html_(self) -> str:
        rows = [*self._rows, *(("warning", warning) for warning in self["warnings"])]
        line = '<tr><th style="text-align:left">{}</th><td style="text-align:left">{}</td></tr>'
        return "<table>" + "".join(line.format(*map(html.escape, row)) for row in rows) + "</table>"


class Report:
    """A page of plots that needs no other file. `html` is its text."""

    def __init__(self, text: str) -> None:
        self.html = text

    @classmethod
    def read(cls, path: Path) -> Report:
        """The page that a run's `report` or a sweep has written."""
        return cls(pathlib.Path(path).read_text(encoding="utf-8"))

    def save(self, path: Path, *, force: bool = False) -> None:
        """Writes the page. Only `force` lets it replace a file."""
        with open(path, "w" if force else "x", encoding="utf-8") as file:
            file.write(self.html)

    def _repr_html_(self) -> str:
        return f'<iframe sandbox srcdoc="{html.escape(self.html)}" style="width:100%;height:800px;border:0"></iframe>'
