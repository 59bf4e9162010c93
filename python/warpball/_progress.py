"""Notes, and a line that tells how far a long call has got."""

import sys
import time
from collections.abc import Iterable

# Seconds. A quick call shows nothing.
FIRST_AFTER, BETWEEN, BETWEEN_IN_A_LOG = 1.0, 0.25, 30.0


class Console:
    def __init__(self, quiet: bool = False) -> None:
        self.quiet, self.due, self.drawn = quiet, time.monotonic() + FIRST_AFTER, 0

    def notes(self, notes: Iterable[str]) -> None:
        for note in () if self.quiet else notes:
            self.clear()
            print(f"note: {note}", file=sys.stderr)

    def progress(self, stage: str, share: float) -> None:
        if self.quiet or time.monotonic() < self.due:
            return
        line = f"{share:4.0%} {stage}"
        if sys.stderr.isatty() or "ipykernel" in sys.modules:
            print(f"\r{line:<{self.drawn}}", end="", file=sys.stderr, flush=True)
            self.due, self.drawn = time.monotonic() + BETWEEN, len(line)
        else:
            print(f"progress: {line.strip()}", file=sys.stderr, flush=True)
            self.due = time.monotonic() + BETWEEN_IN_A_LOG

    def clear(self) -> None:
        if self.drawn:
            print("\r" + " " * self.drawn + "\r", end="", file=sys.stderr, flush=True)
            self.drawn = 0
