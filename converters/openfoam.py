"""OpenFOAM cases, through VTK's reader: values at the cells' centres, walls and viscosity."""

import gzip
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOGeometry import vtkOpenFOAMReader

from flowmend.converters import vtk_files
from flowmend.converters.labelled import Labelled
from flowmend.converters.meshes import check_size
from flowmend.errors import InputError
from flowmend.settings import Reading

NUMBER = r"[-+]?[\d.]+(?:[eE][-+]?\d+)?"
SLIPPING = ("symmetry", "symmetryPlane")
# By the powers of mass, length and time.
PRESSURE_UNITS: dict[tuple[int, ...], str] = {(1, -1, -2): "Pa", (0, 2, -2): "m2/s2"}


def read(case: Path, reading: Reading) -> Iterator[Labelled]:
    """Every time but the start; of a steady case or an average, only the last."""
    reader = _reader(case)
    times = _times(reader, case)
    steady = re.search(r"ddtSchemes\s*\{[^}]*\bsteadyState", _text(case / "system/fvSchemes"))
    mean = steady or "mean" in (reading.velocity or "").lower()
    for time in times[-1:] if mean else times[1:] or times:
        blocks = _blocks(reader, time)
        found = vtk_files.labelled([blocks["internalMesh"]], reading)
        found.info = {"format": "openfoam", "case": case, "units": {"x": "m", "u": "m/s"}}
        found.info["units"] |= _pressure_unit(case, time)
        found.info |= {} if mean else {"time": time}
        found.info |= {"viscosity": viscosity} if (viscosity := _viscosity(case)) else {}
        yield found


def walls(case: Path) -> dict[tuple[float, ...] | None, Labelled]:
    """The faces of the walls by their velocity, which is None where the fluid slips."""
    reader = _reader(case)
    listed = re.findall(
        r"([^\s{}]+)\s*\{[^{}]*?\btype\s+(\w+)", _text(case / "constant/polyMesh/boundary")
    )
    kinds = {name: kind for name, kind in listed if kind in (*SLIPPING, "wall", "mappedWall")}
    for name in kinds:
        reader.SetPatchArrayStatus(f"patch/{name}", 1)
    time = _times(reader, case)[-1]
    blocks, conditions = _blocks(reader, time), _text(_folder(case, time) / "U", whole=True)
    patches: dict[tuple[float, ...] | None, list[Any]] = {}
    for name in (name for name in kinds if name in blocks and blocks[name].GetNumberOfCells()):
        velocity = vtk_to_numpy(blocks[name].GetCellData().GetArray("U")).astype(float)
        entry = rf"(?<!\S){re.escape(name)}\s*\{{[^{{}}]*?\btype\s+slip\b"
        slips = kinds[name] in SLIPPING or re.search(entry, conditions)
        if not slips and np.ptp(velocity, axis=0).max() > 1e-6 * abs(velocity).max():
            raise InputError(
                f"The velocity varies along its wall {name}. "
                "Give the walls yourself (--wall and --wall-conditions)."
            )
        blocks[name].GetCellData().Initialize()
        patches.setdefault(None if slips else tuple(velocity[0]), []).append(blocks[name])
    return {key: vtk_files.labelled(faces, Reading()) for key, faces in patches.items()}


def _reader(case: Path) -> Any:
    if size := re.search(r"nCells:\s*(\d+)", _text(case / "constant/polyMesh/owner")):
        check_size(int(size[1]))
    if not (case / "constant/polyMesh").is_dir() or _latest(case / "processor0") > _latest(case):
        raise InputError(
            "This OpenFOAM case has no mesh, or its results are still in parts. "
            "Run its mesher and solver, and after a parallel run reconstructPar."
        )
    reader = vtkOpenFOAMReader()
    reader.SetFileName(str(case.resolve() / "system" / "controlDict"))
    reader.CreateCellToPointOff()
    with vtk_files.failures_raised():
        reader.UpdateInformation()
    return reader


def _folders(case: Path) -> dict[float, Path]:
    return {float(p.name): p for p in case.glob("[-0-9]*") if re.fullmatch(NUMBER, p.name)}


def _latest(case: Path) -> float:
    return max(_folders(case), default=-np.inf)


def _folder(case: Path, time: float) -> Path:
    folders = _folders(case)
    return folders[min(folders, key=lambda own: abs(own - time))]


def _times(reader: Any, case: Path) -> list[float]:
    times = [] if reader.GetTimeValues() is None else vtk_to_numpy(reader.GetTimeValues()).tolist()
    if not any(times) or not _folders(case):
        raise InputError("This OpenFOAM case has only initial conditions. Run its solver first.")
    return sorted({0.0, *times}) if min(times) >= 0 else times


def _blocks(reader: Any, time: float) -> dict[str, Any]:
    with vtk_files.failures_raised():
        reader.UpdateTimeStep(time)
    found, blocks = {}, reader.GetOutput().NewIterator()
    blocks.InitTraversal()
    while not blocks.IsDoneWithTraversal():
        copy = blocks.GetCurrentDataObject().NewInstance()
        copy.DeepCopy(blocks.GetCurrentDataObject())  # the reader reuses its own
        found[blocks.GetCurrentMetaData().Get(reader.GetOutput().NAME())] = copy
        blocks.GoToNextItem()
    return found


def _text(path: Path, whole: bool = False) -> str:
    """A dictionary without its comments, or nothing if there is none."""
    packed = path.with_name(f"{path.name}.gz")
    if not path.is_file() and not packed.is_file():
        return ""
    with path.open("rb") if path.is_file() else gzip.open(packed) as file:
        text = file.read(-1 if whole else 2**20).decode(errors="replace")
    return re.sub(r"//.*|/\*(?s:.*?)\*/", "", text)


def _pressure_unit(case: Path, time: float) -> dict[str, str]:
    found = re.search(r"\bdimensions\s*\[([-\d\s]+)\]", _text(_folder(case, time) / "p"))
    powers = tuple(map(int, found[1].split()[:3])) if found else ()
    return {"p": PRESSURE_UNITS[powers]} if powers in PRESSURE_UNITS else {}


def _viscosity(case: Path) -> float | None:
    """Of one Newtonian fluid, where it is given as a number."""
    text = "".join(_text(case / f"constant/{kind}Properties") for kind in ("transport", "physical"))
    models = re.findall(r"\b(?:transport|viscosity)Model\s+(\w+)", text)
    values = re.findall(rf"(?:^|[;}}])\s*nu\s+(?:nu\s+)?(?:\[[^\]]*\]\s*)?({NUMBER})\s*;", text)
    plain = len(values) == 1 and set(models) <= {"Newtonian", "constant"}
    return float(values[0]) if plain else None
