"""Runs: to their end in one call, or a stretch at a time."""

from __future__ import annotations

import enum
import itertools
import math
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import refuse
from ._errors import RunWarning
from ._frames import Bonds, Floats, Frame
from ._keys import Path, arguments
from ._progress import Console
from ._results import Report, Summary

if TYPE_CHECKING:
    from typing_extensions import Self

_VECTORS = [f"{who}{axis}" for who in ("a", "b", "av", "bv") for axis in "xyz"]
EVENT = np.dtype(
    [("time", "f8"), ("kind", "u1"), ("a", "u4"), ("b", "i8"), *((name, "f8") for name in ["impulse", *_VECTORS])]
)
"""A row of events, with the columns of the event log. `b` is the other ball, the wall or the obstacle, or else -1."""


class EventKind(enum.IntEnum):
    """The `kind` of an event."""

    COLLISION = 0
    WALL = 1
    OBSTACLE = 2
    THERMOSTAT = 3


class Simulation:
    """A run that goes on when it is told to. Where and how often it pauses changes no bit of it.

    `source` is a scenario file, a summary's JSON, a state file or a `Frame`. The balls may also be given as arrays, as
    the fields of a `Frame` are, where one value stands for all. Any other argument is a key of a scenario or a flag of
    `warpball run`, and overrides the source. `quiet` hides progress and notes. With `resume`, a `checkpoint` of the same
    scenario is taken up if it exists.

    Ctrl-C leaves it at the time that it has reached, and it can go on from there.
    """

    def __init__(
        self,
        source: Path | Frame | None = None,
        /,
        *,
        positions: ArrayLike | None = None,
        velocities: ArrayLike | None = None,
        radii: ArrayLike | None = None,
        masses: ArrayLike | None = None,
        ids: ArrayLike | None = None,
        types: ArrayLike | None = None,
        spins: ArrayLike | None = None,
        bonds: ArrayLike | None = None,
        resume: bool = False,
        quiet: bool = False,
        **keys: Any,
    ) -> None:
        arrays: dict[str, Any] = {"positions": positions, "velocities": velocities, "radii": radii, "masses": masses}
        arrays |= {"ids": ids, "types": types, "spins": spins, "bonds": bonds}
        arrays = {name: array for name, array in arrays.items() if array is not None}
        if arrays and (source is not None or positions is None):
            refuse(next(iter(arrays)), "needs `positions`, and no file or frame. Keys such as `radius` need neither")
        if bonds is not None:
            arrays["bonds"] = [Bonds(arrays["bonds"])]
        given = Frame(**arrays) if arrays else source
        path, balls = (None, given._native()) if isinstance(given, Frame) else (given, None)
        if resume and balls:
            refuse("resume", "cannot tell whether a checkpoint is of these arrays: use `Simulation.from_checkpoint`")
        self._open(path, keys, balls, None, resume, quiet)

    @classmethod
    def from_checkpoint(cls, path: Path, /, *, quiet: bool = False, **changes: Any) -> Simulation:
        """Goes on from a checkpoint. Only the end time, the engine and the outputs can change."""
        simulation = cls.__new__(cls)
        simulation._open(None, changes, None, path, False, quiet)
        return simulation

    def _open(
        self, path: Path | None, keys: dict[str, Any], balls: Any, checkpoint: Path | None, resume: bool, quiet: bool
    ) -> None:
        self._quiet, self._is_observed, console = quiet, False, Console(quiet)
        self._end: Summary | None = None
        try:
            self._run = _core.Run(path, arguments(keys), balls, checkpoint, resume, console.progress)
        finally:
            console.clear()
        # With nothing but a default to say when it ends, it has finished wherever it stops.
        self._is_open_ended = path is None and checkpoint is None and not keys.keys() & {"time", "stage"}
        self._dim = self._run.dim()
        console.notes(self._run.step(-math.inf)[3])

    @property
    def time(self) -> float:
        """The time reached. Every event before it has happened, and none after."""
        return self._run.clock()[0]

    @property
    def end_time(self) -> float:
        """The time that `finish` runs to."""
        return self._run.clock()[1]

    @property
    def collisions(self) -> int:
        """The collisions of two balls so far."""
        return self._run.clock()[2]

    @property
    def positions(self) -> Floats:
        """A copy of the centres, in the order of their ids."""
        return np.ascontiguousarray(self._run.positions()[:, : self._dim])

    @property
    def velocities(self) -> Floats:
        """A copy of the velocities, in the same order."""
        return np.ascontiguousarray(self._run.velocities()[:, : self._dim])

    @property
    def poses(self) -> tuple[Floats, Floats]:
        """The orientations of rigid bodies, as quaternions x, y, z, w, and their angular velocities."""
        orientations, spins = self._run.poses()
        return orientations, spins

    @property
    def digest(self) -> str:
        """A hash of every bit of the state. Equal digests mean equal trajectories."""
        return self._run.digest()

    def frame(self) -> Frame:
        """A copy of the balls as they are now."""
        return Frame._of(self._run.frame())

    def _steps(self, goal: float, name: str, console: Console | None = None) -> Iterator[None]:
        now, end, _ = self._run.clock()
        if not now <= goal < math.inf:
            refuse(name, f"is {goal}: give a finite time that has not passed, from {now} on")
        if goal > end:
            self._run.set_end_time(goal)
        is_own, console, more = console is None, console or Console(self._quiet), goal > now
        try:
            while more:
                more, reached, collisions, notes = self._run.step(goal)
                console.notes(notes)
                if is_own:
                    stage = f"time {reached:.6g} of {goal:.6g}, {collisions:,} collisions"
                    console.progress(stage, (reached - now) / (goal - now))
                yield
        finally:
            if is_own:
                console.clear()

    def advance_to(self, time: float) -> None:
        """Runs to exactly this time, unless a `wall_limit` comes first. A later time than `end_time` becomes that."""
        for _ in self._steps(float(time), "time"):
            pass

    def frames(self, every: float, until: float | None = None) -> Iterator[Frame]:
        """The frame of the present, and then one at intervals of `every`, up to `until` or else `end_time`."""
        if not 0 < every < math.inf:
            refuse("every", f"is {every}: give a time above 0")
        first, last, console = self.time, self.end_time if until is None else until, Console(self._quiet)
        # They fall on the decimals that a user would type.
        times = (max(first, float(f"{first + count * every:.15g}")) for count in itertools.count())
        try:
            for time in itertools.takewhile(lambda time: time <= last, times):
                for _ in self._steps(time, "every", console):
                    console.progress(f"time {self.time:.6g} of {last:.6g}", (self.time - first) / (last - first))
                if self.time < time:
                    return
                yield self.frame()
        finally:
            console.clear()

    def events(self, until: float | None = None) -> Iterator[NDArray[np.void]]:
        """Runs to `until` or else `end_time`, and gives the committed events in order, as arrays of type `EVENT`.

        Each array holds those of a fraction of a second, and none is kept. `numpy.concatenate` joins a list of them.
        """
        if not self._is_observed:
            self._run.observe()
            self._is_observed = True
        self._run.keep_events(True)
        try:
            for _ in self._steps(self.end_time if until is None else float(until), "until"):
                # Whatever the caller runs meanwhile is not kept, so that a forgotten iterator fills no memory.
                rows = self._run.keep_events(False)
                events = np.empty(len(rows), EVENT)
                for name, column in zip(EVENT.names or (), rows.T, strict=True):
                    events[name] = column
                if len(events):
                    yield events
                self._run.keep_events(True)
        finally:
            self._run.keep_events(False)

    def decide(self, action: str, **keys: Any) -> float:
        """Makes a decision to "add", "remove" or "kick", with the keys of a `[[decision]]`. Returns its time.

        With no `time` it is made at once. The summary's scenario records it, and so repeats the run.
        """
        if self._is_open_ended and self.time >= self.end_time:
            self._run.set_end_time(2 * self.end_time)
        named = {f"decision.0.{name}": value for name, value in (keys | {"action": action}).items()}
        time, notes = self._run.decide(arguments(named))
        Console(self._quiet).notes(notes)
        return time

    def save(self, path: Path, *, force: bool = False) -> None:
        """Writes a checkpoint. Only the run's own `checkpoint` is replaced without `force`."""
        self._run.save(path, force)

    def summary(self) -> Summary:
        """The results so far. Its key `warp` is the rollback profile."""
        return Summary._of(self._run.summary())

    def report(self) -> Report:
        """The page of plots of the run so far, with its rollback profile."""
        return Report(self._run.report())

    def finish(self) -> Summary:
        """Runs to `end_time`, and stops."""
        self.advance_to(self.end_time)
        return self._stop()

    def stop(self) -> Summary:
        """Ends the run here, and writes its remaining outputs. Before a given end time, that is only its checkpoint."""
        if self._is_open_ended:
            self._run.set_end_time(self.time)
        return self._stop()

    def _stop(self) -> Summary:
        if self._end is None:
            results = self._run.stop()
            self._end = Summary._of(results)
            Console(self._quiet).notes(results[3])
            for warning in self._end["warnings"]:
                warnings.warn(warning, RunWarning, stacklevel=4)
        return self._end

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None:
            self.stop()
        elif kind is KeyboardInterrupt:
            self._stop()


def run(source: Path | Frame | None = None, /, **keys: Any) -> Summary:
    """Runs a scenario to its end. The arguments are those of `Simulation`. Ctrl-C saves the `checkpoint`, if it has one."""
    with Simulation(source, **keys) as simulation:
        simulation._is_open_ended = False
        return simulation.finish()


def resume(checkpoint: Path, /, **changes: Any) -> Summary:
    """Runs a checkpoint to its end, or to a new `time`."""
    with Simulation.from_checkpoint(checkpoint, **changes) as simulation:
        return simulation.finish()
