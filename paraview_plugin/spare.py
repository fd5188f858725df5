"""A worker that loads JAX while ParaView itself starts, for the first filter that needs one."""

from __future__ import annotations

import atexit
import os
import shutil
import tempfile
from pathlib import Path

from flowmend.errors import SetupError
from flowmend.paraview_plugin.child import Child

SERVICE = "reconstruct"
WANTED = "FLOWMEND_SPARE"  # set by the launcher: other sessions may have no use for Flowmend
_waiting: list[tuple[Child, object]] = []


def new_scratch() -> Path:
    return Path(tempfile.mkdtemp(prefix="flowmend-"))


def start() -> None:
    if os.environ.pop(WANTED, None):
        scratch = new_scratch()
        try:
            _waiting.append((Child(SERVICE, scratch), _surroundings()))
        except (SetupError, OSError):  # the filter will say so
            scratch.rmdir()


def take(service: str) -> Child | None:
    """None too if a script has since changed what a worker inherits, such as the visible GPUs."""
    if service == SERVICE and _waiting and _waiting[0][1] == _surroundings():
        return _waiting.pop()[0]
    return None


def _surroundings() -> object:
    return dict(os.environ), os.getcwd()


@atexit.register
def _dismiss() -> None:
    for child, _ in _waiting:
        shutil.rmtree(child.scratch, ignore_errors=True)
