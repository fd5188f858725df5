"""Write meshes, in the format that the file's suffix names. A file appears whole or not at all."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from xml.etree import ElementTree

import meshio
import numpy as np

from flowmend.converters import nektar_text, tables, tecplot, xdmf
from flowmend.converters.meshes import Table, as_grid, table_of
from flowmend.converters.names import AXES, COMPONENTS
from flowmend.converters.series import by_time, join
from flowmend.errors import InputError

SUFFIXES = (".vtu", ".vti", ".pvd", ".xdmf", ".xmf", ".dat", ".csv", ".pts")


def check_target(path: Path, inputs: Sequence[Path] = ()) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"Cannot write {path}. End its name in one of {', '.join(SUFFIXES)}.")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Choose another name for the output.")
    if path.exists() and any(other.exists() and path.samefile(other) for other in inputs):
        raise InputError(
            f"{path} is an input and would be lost. Choose another name for the output."
        )


def write(path: Path, frames: Iterable[meshio.Mesh], inputs: Sequence[Path] = ()) -> None:
    check_target(path, inputs)
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".flowmend-", dir=path.parent) as name:
        scratch = Path(name)
        _write(scratch / path.name, iter(frames))
        made = sorted(
            (p.relative_to(scratch) for p in scratch.rglob("*") if p.is_file()),
            key=lambda p: -len(p.parts),
        )
        for file in made:
            check_target(path.parent / file, inputs)
        for file in made:
            (path.parent / file).parent.mkdir(exist_ok=True)
            os.replace(scratch / file, path.parent / file)


def _write(path: Path, frames: Iterator[meshio.Mesh]) -> None:
    suffix = path.suffix.lower()
    if suffix == ".pvd":
        _write_collection(path, _timed(frames))
    elif suffix in (".xdmf", ".xmf"):
        xdmf.write(path, [_self_explaining(mesh) for mesh in _timed(frames)])
    elif suffix == ".dat":
        tecplot.write(path, ((_labelled(mesh), mesh) for mesh in frames))
    elif suffix == ".csv":
        tables.write(path, _labelled(join(list(frames))))
    else:
        mesh = join(list(frames))
        if suffix != ".vtu" and "t" in mesh.point_data and np.ptp(mesh.point_data["t"]) > 0:
            raise InputError(f"A {suffix} file holds one time. Write .pvd, or choose a time.")
        _write_one(path, mesh)


def _write_one(path: Path, mesh: meshio.Mesh) -> None:
    if path.suffix.lower() == ".pts":
        nektar_text.write_points(path, _planar(table_of(_self_explaining(mesh))))
        return
    from flowmend.converters import vtk_files

    if not mesh.info["axes"]:
        raise InputError("The data have no positions, so they make no VTK file. Write .csv.")
    (vtk_files.write_image if path.suffix.lower() == ".vti" else vtk_files.write_unstructured)(
        path, mesh
    )


def _timed(frames: Iterator[meshio.Mesh]) -> Iterator[meshio.Mesh]:
    frames = (as_grid(frame) for mesh in frames for frame in by_time(mesh))
    start = list(islice(frames, 2))
    for mesh in chain(start, frames):
        if len(start) > 1 and "time" not in mesh.info:
            raise InputError(
                "The snapshots state no times. Give the time between them (--frame-interval), "
                "or reduce them to a mean flow (--average)."
            )
        yield mesh


def _write_collection(path: Path, frames: Iterator[meshio.Mesh]) -> None:
    root = ElementTree.Element("VTKFile", type="Collection", version="0.1")
    collection = ElementTree.SubElement(root, "Collection")
    folder = path.with_name(f"{path.stem}_frames")
    folder.mkdir()
    for index, mesh in enumerate(frames):
        file = folder / f"{index:04}.{'vti' if mesh.info.get('regular') else 'vtu'}"
        _write_one(file, mesh)
        when = {"timestep": repr(float(mesh.info["time"]))} if "time" in mesh.info else {}
        ElementTree.SubElement(collection, "DataSet", when, file=f"{folder.name}/{file.name}")
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(path, "utf-8", xml_declaration=True)


def _planar(table: Table) -> Table:
    """Without the third axis, where it holds only zeros."""
    flat = "z" in table and not table["z"].any()
    return {
        k: c
        for k, c in table.items()
        if not (flat and k in ("z", "w") and not np.nan_to_num(c).any())
    }


def _unusual_units(mesh: meshio.Mesh) -> dict[str, str]:
    units = mesh.info.get("units", {})
    of_column = dict.fromkeys(AXES, units.get("x")) | dict.fromkeys(COMPONENTS, units.get("u"))
    if {units.get("x"), units.get("u")} <= {None, "m", "m/s"}:
        of_column = {}
    return {name: unit for name, unit in (of_column | {"p": units.get("p")}).items() if unit}


def _labelled(mesh: meshio.Mesh) -> Table:
    """Plain names mean consistent units; any others go into the names."""
    units = _unusual_units(mesh)
    return {f"{k} [{units[k]}]" if k in units else k: c for k, c in _planar(table_of(mesh)).items()}


def _self_explaining(mesh: meshio.Mesh) -> meshio.Mesh:
    if units := _unusual_units(mesh):
        listed = ", ".join(sorted(set(units.values())))
        raise InputError(
            f"This format records no units, and the data's are {listed}. "
            "Give the units and scales so that they become SI, or write .vtu, .dat or .csv."
        )
    return mesh
