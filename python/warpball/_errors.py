"""What can go wrong. A file that cannot be written raises `OSError`."""


class InputError(ValueError):
    """An argument or an input file is wrong. `argument` names the first to look at, if the message names any."""

    def __init__(self, message: str, argument: str | None = None) -> None:
        super().__init__(message)
        self.argument = argument


class RunError(RuntimeError):
    """A run began and cannot go on."""


class RunWarning(UserWarning):
    """A reason not to trust an estimate, such as too short a run."""
