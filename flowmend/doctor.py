"""Check what Flowmend needs, and say how to get what is missing."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from flowmend.caches import cache_folder, is_ready
from flowmend.errors import SetupError
from flowmend.installation import is_installed
from flowmend.launch import ask, environment, find_program

# The oldest driver and compute capability that each of JAX's builds supports
EXTRAS = {"cuda": (580, 7.5), "cuda12": (525, 5.2)}
# It leaves at once, before the GUI can ask a question or save its settings.
GUI_PROBE = """
import os, sys
with open({answer}, "w") as file:
    file.write(str("flowmend.paraview_plugin.reconstruct" in sys.modules))
os._exit(0)
"""


def examine() -> int:
    """Only the backend is essential, so only its failure fails the command."""
    checks: dict[str, Callable[[], str]] = {
        "backend": _backend,
        "GPU": _gpu,
        "ParaView": _paraview,
        "GUI": _gui,
        "FieldConvert": _fieldconvert,
        "cache": _cache,
    }
    failed = []
    for name, check in checks.items():
        try:
            print(f"ok       {name}: {check()}", flush=True)
        except SetupError as error:
            failed.append(name)
            print(f"missing  {name}: {error}", flush=True)
    return int("backend" in failed)


def _last_line(command: list[str], remedy: str, env: dict[str, str] | None = None) -> str:
    result = ask(command, env)
    output = result.stderr if result.returncode else result.stdout
    said = (output.strip() or "no output").splitlines()
    if result.returncode:
        raise SetupError(f"{said[-1]}. {remedy}")
    return said[-1]


def _backend() -> str:
    code = "import flowmend.reconstruction, vtk, jax; print('JAX', jax.__version__)"
    return _last_line([sys.executable, "-c", code], "Install Flowmend again: pip install .")


def _gpu() -> str:
    code = "import flowmend.backend, jax; print(jax.devices('gpu')[0].device_kind)"
    try:
        return _last_line([sys.executable, "-c", code], "")
    except SetupError as error:
        raise SetupError(_gpu_remedy()) from error


def _gpu_remedy() -> str:
    if not (smi := shutil.which("nvidia-smi")):
        return "No NVIDIA driver was found, so the CPU trains."
    if sys.platform != "linux":
        return "JAX uses an NVIDIA card only under Linux, so the CPU trains. On Windows, use WSL 2."
    said = ask([smi, "--query-gpu=driver_version,compute_cap", "--format=csv,noheader"]).stdout
    cards = [
        (int(a), float(b)) for a, b in re.findall(r"^(\d+)[\d.]*, *(\d+\.\d+)", said, re.MULTILINE)
    ]
    for extra, (driver, capability) in EXTRAS.items():
        if cards and all(card[0] >= driver and card[1] >= capability for card in cards):
            return f"JAX does not see the NVIDIA card. Run pip install '.[{extra}]'"
    driver, capability = EXTRAS["cuda12"]
    return (
        f"JAX needs NVIDIA's driver {driver} or later and a card of compute capability "
        f"{capability} or more, so the CPU trains. nvidia-smi says: {said.strip() or 'nothing'}"
    )


def _paraview() -> str:
    code = "from paraview.simple import *; FlowmendReconstruct; print(GetParaViewSourceVersion())"
    remedy = "ParaView 5.11 or later is needed, with its Python (apt install python3-paraview)."
    return (
        _last_line([find_program("pvpython"), "-c", code], remedy, environment())
        + "; the plugin loads"
    )


def _gui() -> str:
    """Start the real one: only it can tell whether it reads its list of plugins as we write it."""
    command, installed = [find_program("paraview")], is_installed()
    if sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        if not (xvfb := shutil.which("xvfb-run")):
            raise SetupError("There is no display to start it on. Run this in a desktop session.")
        command = [xvfb, "-a", "-s", "-noreset -screen 0 1280x1024x24", *command]
    with tempfile.TemporaryDirectory() as folder:
        script, answer = Path(folder, "probe.py"), Path(folder, "answer")
        script.write_text(GUI_PROBE.format(answer=ascii(str(answer))))
        result = ask(
            [*command, f"--script={script}", "--exit"], None if installed else environment()
        )
        if not answer.exists():
            said = (result.stderr.strip() or "no output").splitlines()[-1]
            raise SetupError(f"It did not start, or has no Python ({said}).")
        if answer.read_text() != "True":
            remedy = "Close it and run `flowmend install`, or start it with `flowmend paraview`."
            raise SetupError(f"It does not load the plugin. {remedy}")
    hint = "`flowmend paraview` loads the plugin; after `flowmend install`, plain paraview will"
    return "plain paraview loads the plugin" if installed else hint


def _fieldconvert() -> str:
    from flowmend.converters.nektar import find_fieldconvert

    return find_fieldconvert()


def _cache() -> str:
    folder = cache_folder("compiled")
    if not is_ready(folder):
        raise SetupError(
            f"{folder.parent} cannot be written. Name another folder in FLOWMEND_CACHE."
        )
    return str(folder.parent)
