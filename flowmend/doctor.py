"""Check what Flowmend needs, and say how to get what is missing."""

import shutil
import subprocess
import sys
from collections.abc import Callable

from flowmend.caches import cache_folder, is_ready
from flowmend.errors import SetupError
from flowmend.launch import environment, find_program


def examine() -> int:
    """Only the backend is essential, so only its failure fails the command."""
    checks: dict[str, Callable[[], str]] = {
        "backend": _backend,
        "GPU": _gpu,
        "ParaView": _paraview,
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
    result = subprocess.run(
        command,
        capture_output=True,
        text=True,
        errors="replace",
        stdin=subprocess.DEVNULL,
        env=env,
        check=False,
    )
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
        cause = (
            "JAX does not see the NVIDIA card"
            if shutil.which("nvidia-smi")
            else "No NVIDIA driver was found"
        )
        raise SetupError(
            f"{cause}, so the CPU trains. With a card and its driver: pip install '.[cuda]'"
        ) from error


def _paraview() -> str:
    code = "from paraview.simple import *; FlowmendReconstruct; print(GetParaViewSourceVersion())"
    remedy = "ParaView 5.11 or later is needed, with its Python (apt install python3-paraview)."
    return (
        _last_line([find_program("pvpython"), "-c", code], remedy, environment())
        + "; the plugin loads"
    )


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
