"""Start ParaView's programs with the plugin loaded."""

import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from flowmend import paraview_plugin
from flowmend.errors import SetupError

PLUGIN = Path(paraview_plugin.__file__).resolve().parent
ENTRY = PLUGIN / "entry" / "Flowmend.py"


def find_program(name: str) -> str:
    program = shutil.which(name, path=os.environ.get("FLOWMEND_PARAVIEW"))
    if program is None:
        raise SetupError(
            f"{name} was not found. Install ParaView with its Python (apt install paraview "
            "python3-paraview), or name its bin folder in FLOWMEND_PARAVIEW."
        )
    return program


def environment() -> dict[str, str]:
    added = {"PV_PLUGIN_PATH": ENTRY.parent, "PYTHONPATH": PLUGIN / "startup"}
    paths = {
        name: os.pathsep.join(filter(None, [str(own), os.environ.get(name)]))
        for name, own in added.items()
    }
    return {"FLOWMEND_PYTHON": sys.executable, **os.environ, **paths}


def launch(name: str, arguments: Sequence[str]) -> NoReturn:
    program = find_program(name)
    os.execve(program, [program, *arguments], environment())
