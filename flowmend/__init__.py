"""Reconstruct a whole flow from a few probes.

Functions load on first use, so that ParaView's Python, which has no JAX, can import the package.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from flowmend.errors import FlowmendError, InputError, SetupError, TrainingError, UnsoundError
from flowmend.garbage import rarely_collected

if TYPE_CHECKING:
    from flowmend.campaign import batch
    from flowmend.comparison import compare
    from flowmend.files import convert, read
    from flowmend.reconstruction import reconstruct
    from flowmend.run import Run, load

__all__ = [
    "FlowmendError",
    "InputError",
    "Run",
    "SetupError",
    "TrainingError",
    "UnsoundError",
    "batch",
    "compare",
    "convert",
    "load",
    "read",
    "reconstruct",
]

_HOME = {
    "batch": "campaign",
    "compare": "comparison",
    "convert": "files",
    "read": "files",
    "reconstruct": "reconstruction",
    "Run": "run",
    "load": "run",
}


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module 'flowmend' has no attribute {name!r}")
    with rarely_collected():
        return getattr(import_module(f"flowmend.{_HOME[name]}"), name)
