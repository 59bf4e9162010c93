"""Exact, event-driven hard spheres and disks, in parallel by Time Warp.

>>> import warpball
>>> summary = warpball.run(balls=4000, density=0.3, time=20)
>>> summary["compressibility"]["value"]

Every key of a scenario file, and every flag of `warpball run`, is a keyword argument. docs/python.md is the manual.
"""

from ._command import convert, sweep
from ._core import VERSION as __version__
from ._errors import InputError, RunError, RunWarning
from ._frames import Bonds, Frame, read, read_all
from ._results import Report, Summary, Table
from ._simulation import EVENT, EventKind, Simulation, resume, run

__all__ = [
    "EVENT",
    "Bonds",
    "EventKind",
    "Frame",
    "InputError",
    "Report",
    "RunError",
    "RunWarning",
    "Simulation",
    "Summary",
    "Table",
    "__version__",
    "convert",
    "read",
    "read_all",
    "resume",
    "run",
    "sweep",
]
