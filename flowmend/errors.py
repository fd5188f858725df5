"""Failures that the user can act on. Each message gives the cause and the remedy."""

from typing import Any


class FlowmendError(Exception):
    """Shown to the user as a message, without a traceback."""


class InputError(FlowmendError, ValueError):
    """The data or the settings cannot be used as they are."""


class SetupError(FlowmendError):
    """A program that Flowmend needs is missing or has failed."""


class TrainingError(FlowmendError):
    """Training gave no usable result."""


class UnsoundError(TrainingError):
    """The result is not to be believed. `run` is there for diagnosis, and has no loads."""

    def __init__(self, message: str, run: Any = None) -> None:
        super().__init__(message)
        self.run = run
