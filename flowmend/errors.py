"""Failures that the user can act on. Each message gives the cause and the remedy."""


class FlowmendError(Exception):
    """Shown to the user as a message, without a traceback."""


class InputError(FlowmendError, ValueError):
    """The data or the settings cannot be used as they are."""


class SetupError(FlowmendError):
    """A program that Flowmend needs is missing or has failed."""


class TrainingError(FlowmendError):
    """Training gave no usable result."""
