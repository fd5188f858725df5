"""The program that the plugin runs in: the GUI, or pvpython and pvbatch."""

from __future__ import annotations

import atexit
import ctypes
import os
import re
import sys
import textwrap
from pathlib import Path
from typing import Any

from paraview.modules.vtkRemotingCore import vtkProcessModule
from vtkmodules.vtkCommonCore import vtkOutputWindow

_failures: dict[int, str] = {}  # of the filters whose last update failed


def is_gui() -> bool:
    program = vtkProcessModule.GetProcessModule().GetProgramPath()
    return Path(program).name.lower().startswith("paraview")


def in_panel_words(message: str) -> str:
    """The worker names command-line options and scratch files."""
    message = re.sub(r"\S*flowmend-\w+/([A-Za-z]+)\S*\.(?:vtm|pvd)", r"the filter's \1", message)
    return re.sub(r"--([a-z-]+)", lambda option: option[1].replace("-", " ").title(), message)


def wrapped(status: str) -> str:
    return textwrap.fill(in_panel_words(status), 80)


def note_outcome(algorithm: Any, failure: str | None) -> None:
    if failure is None:
        _failures.pop(id(algorithm), None)
    elif _failures.get(id(algorithm)) != failure:
        _failures[id(algorithm)] = failure
        vtkOutputWindow.GetInstance().DisplayErrorText(f"Flowmend: {in_panel_words(failure)}\n")


@atexit.register
def _fail_the_script() -> None:
    """ParaView exits with 0 after a failed filter, and Python cannot change that from here.

    So the C library is told to, as its first step in exiting: by then Python has closed the
    script's files, and MPI has been finalised.
    """
    if not _failures or _GUI:
        return
    if sys.platform == "win32":
        os._exit(1)
    libc = ctypes.CDLL(None)
    libc["__cxa_atexit"](libc._exit, ctypes.c_void_p(1), None)
    libc["__cxa_atexit"](libc.fflush, None, None)


_GUI = is_gui()


def proxy_of(algorithm: Any) -> Any:
    """The pipeline's handle on a filter; None with a remote server."""
    from paraview import simple

    return next(
        (p for p in simple.GetSources().values() if p.GetClientSideObject() is algorithm), None
    )
