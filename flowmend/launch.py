"""Start ParaView's programs with the plugin loaded."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from subprocess import CompletedProcess

from flowmend import paraview_plugin
from flowmend.errors import SetupError
from flowmend.paraview_plugin import spare

PLUGIN = Path(paraview_plugin.__file__).resolve().parent
BIND = "--bind-address"
ENTRY = PLUGIN / "entry" / "Flowmend.py"


def find_program(name: str) -> str:
    named = os.environ.get("FLOWMEND_PARAVIEW")
    homes = [Path(named)] if named else _installed()
    # In a macOS bundle, paraview is in Contents/MacOS and the others are in Contents/bin.
    inner = (".", "bin", "Contents/MacOS", "Contents/bin", "../MacOS", "../bin")
    folders = [os.path.normpath(home / folder) for home in homes for folder in inner]
    program = shutil.which(
        name, path=os.pathsep.join(([] if named else os.get_exec_path()) + folders)
    )
    if program is None:
        raise SetupError(
            f"{name} was not found. Install ParaView with its Python (from paraview.org, or apt "
            "install paraview python3-paraview), or name its folder in FLOWMEND_PARAVIEW."
        )
    return program


def _installed() -> list[Path]:
    """Where the installers of macOS and Windows put ParaView, newest first."""
    places = (Path("/Applications"), Path(os.environ.get("PROGRAMFILES", "/opt")))
    found = [home for place in places for home in place.glob("ParaView*")]
    return sorted(found, key=lambda home: [*map(int, re.findall(r"\d+", home.name))], reverse=True)


def ask(command: Sequence[str], env: dict[str, str] | None = None) -> CompletedProcess[str]:
    """Run a program for what it prints."""
    return subprocess.run(
        command,
        capture_output=True,
        text=True,
        errors="replace",
        stdin=subprocess.DEVNULL,
        env=env,
        check=False,
    )


def environment() -> dict[str, str]:
    added = {"PV_PLUGIN_PATH": ENTRY.parent, "PYTHONPATH": PLUGIN / "startup"}
    paths = {
        name: os.pathsep.join(filter(None, [str(own), os.environ.get(name)]))
        for name, own in added.items()
    }
    return {"FLOWMEND_PYTHON": sys.executable, **os.environ, **paths}


def launch(name: str, arguments: Sequence[str]) -> int:
    program = find_program(name)
    command = [program, *(_loopback(program, arguments) if name == "pvserver" else ()), *arguments]
    # The others may run on many ranks, of which only the first needs a worker.
    variables = environment() | ({spare.WANTED: "1"} if name in ("paraview", "pvpython") else {})
    if sys.platform == "win32":  # there, exec neither quotes its arguments nor waits
        return subprocess.call(command, env=variables)
    os.execve(program, command, variables)


def _loopback(server: str, arguments: Sequence[str]) -> list[str]:
    """Whoever connects to a pvserver can run code as its user."""
    given = {argument.partition("=")[0] for argument in arguments}
    if given & {BIND, "-r", "--rc", "--reverse-connection"}:
        return []
    if BIND in ask([server, "--help"]).stdout:
        return [f"{BIND}=127.0.0.1"]
    print(
        "flowmend: this pvserver cannot keep to loopback, so anyone who reaches its port can "
        "connect. Use --reverse-connection through a tunnel, or ParaView 5.13 or later.",
        file=sys.stderr,
    )
    return []
