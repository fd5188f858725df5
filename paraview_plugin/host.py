"""The program that the plugin runs in: the GUI, pvpython, pvbatch or pvserver."""

from __future__ import annotations

import atexit
import ctypes
import os
import re
import sys
import tempfile
import textwrap
import threading
from pathlib import Path
from typing import Any

from paraview.modules.vtkRemotingCore import vtkProcessModule
from vtkmodules.vtkCommonCore import vtkOutputWindow

SCRATCH_FILE = r"\S*flowmend-\w+[/\\](Input|Walls|Taps|OutputMesh|Reference)\S*\.(?:vtm|pvd)"
_failures: dict[str, str] = {}  # of the filters whose last update failed
_attended = threading.Event()


def is_gui() -> bool:
    program = vtkProcessModule.GetProcessModule().GetProgramPath()
    return Path(program).name.lower().startswith("paraview")


def is_server() -> bool:
    kinds = (vtkProcessModule.PROCESS_CLIENT, vtkProcessModule.PROCESS_BATCH)
    return vtkProcessModule.GetProcessType() not in kinds


def is_attended() -> bool:
    """Whether a GUI shows the filters, here or as a server's client. Then nothing may block."""
    return _attended.is_set() or is_gui()


def attend() -> None:
    _attended.set()


def in_panel_words(message: str) -> str:
    """The worker names command-line options and scratch files."""
    scratch = f"(?:{re.escape(tempfile.gettempdir())})?{SCRATCH_FILE}"  # it may have spaces
    message = re.sub(scratch, r"the filter's \1", message)
    return re.sub(r"--([a-z-]+)", lambda option: option[1].replace("-", " ").title(), message)


def wrapped(status: str, width: int = 80, indent: str = "") -> str:
    return textwrap.fill(in_panel_words(status), width, subsequent_indent=indent)


def note_outcome(algorithm: Any, failure: str | None) -> None:
    key = algorithm.GetAddressAsString("")
    if failure is None:
        _failures.pop(key, None)
    elif _failures.get(key) != failure:
        _failures[key] = failure
        vtkOutputWindow.GetInstance().DisplayErrorText(f"Flowmend: {in_panel_words(failure)}\n")


@atexit.register
def _fail_the_script() -> None:
    """ParaView exits with 0 after a failed filter, and Python cannot change that from here.

    So the C library is told to, as its first step in exiting: by then Python has closed the
    script's files, and MPI has been finalised.
    """
    if not _failures or not _SCRIPT:
        return
    if sys.platform == "win32":  # there, files that the script left open are not flushed
        sys.stdout.flush()
        os._exit(1)
    libc = ctypes.CDLL(None)
    libc["__cxa_atexit"](libc._exit, ctypes.c_void_p(1), None)
    libc["__cxa_atexit"](libc.fflush, None, None)


_SCRIPT = not is_gui() and not is_server()
