"""Write meshes, in the format that the file's suffix names. A file appears whole or not at all."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from xml.etree import ElementTree

import meshio
import numpy as np

from flowmend.converters import nektar_text, netcdf, tables, targets, tecplot, xdmf
from flowmend.converters.formats import members
from flowmend.converters.meshes import Table, as_grid, table_of
from flowmend.converters.names import AXES, ERRORS, STRESSES, VELOCITIES, with_unit
from flowmend.converters.series import by_time, join
from flowmend.errors import InputError
from flowmend.scratch import scratch_in

SUFFIXES = (".vtu", ".vti", ".pvd", ".xdmf", ".xmf", ".dat", ".csv", ".pts", ".nc")


def check_target(path: Path, inputs: Sequence[Path] = ()) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"Cannot write {path}. End its name in one of {', '.join(SUFFIXES)}.")
    targets.require_replaceable(path, (part for other in inputs for part in members(other)))


def write(path: Path, frames: Iterable[meshio.Mesh], inputs: Sequence[Path] = ()) -> None:
    check_target(path, inputs)
    path.parent.mkdir(parents=True, exist_ok=True)
    with scratch_in(path.parent, "output") as scratch:
        _write(scratch / path.name, iter(frames))
        made = sorted(
            (p.relative_to(scratch) for p in scratch.rglob("*") if p.is_file()),
            key=lambda p: -len(p.parts),
        )
        sources = [part for other in inputs for part in members(other)]
        for file in made:
            targets.require_replaceable(path.parent / file, sources)
        for file in made:
            (path.parent / file).parent.mkdir(exist_ok=True)
            os.replace(scratch / file, path.parent / file)
    targets.note_written([path.parent / file for file in made])


def _write(path: Path, frames: Iterator[meshio.Mesh]) -> None:
    suffix = path.suffix.lower()
    if suffix == ".pvd":
        _write_collection(path, _timed(frames))
    elif suffix in (".xdmf", ".xmf"):
        xdmf.write(path, [_self_explaining(mesh) for mesh in _timed(frames)])
    elif suffix == ".nc":
        timed = list(_timed(frames))
        netcdf.write(path, [(_planar(table_of(mesh)), mesh) for mesh in timed], _units(timed[0]))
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
    image = path.suffix.lower() == ".vti"
    (vtk_files.write_image if image else vtk_files.write_unstructured)(path, mesh)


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


def _units(mesh: meshio.Mesh) -> dict[str, str]:
    """Of each column that has one."""
    length, speed, pressure = (mesh.info.get("units", {}).get(name) for name in "xup")
    units = dict.fromkeys(AXES, length) | dict.fromkeys(VELOCITIES, speed) | {"p": pressure}
    if speed == "m/s":
        units |= dict.fromkeys(ERRORS, speed) | dict.fromkeys(STRESSES, "m2/s2") | {"t": "s"}
    return {name: unit for name, unit in units.items() if unit}


def _unusual_units(mesh: meshio.Mesh) -> dict[str, str]:
    units = {name: unit for name, unit in _units(mesh).items() if name in (*AXES, *VELOCITIES, "p")}
    if {units.get("x"), units.get("u")} <= {None, "m", "m/s"}:
        return {name: unit for name, unit in units.items() if name == "p"}
    return units


def _labelled(mesh: meshio.Mesh) -> Table:
    """Plain names mean consistent units; any others go into the names."""
    units = _unusual_units(mesh)
    return {with_unit(k, units.get(k)): c for k, c in _planar(table_of(mesh)).items()}


def _self_explaining(mesh: meshio.Mesh) -> meshio.Mesh:
    units = _unusual_units(mesh)
    pressure = with_unit("pressure", units.pop("p", None))
    if units:
        listed = ", ".join(sorted(set(units.values())))
        raise InputError(
            f"This format records no units, and the data's are {listed}. Give the units and "
            "scales so that they become SI, or write .vtu, .nc, .dat or .csv."
        )
    data = {pressure if name == "pressure" else name: a for name, a in mesh.point_data.items()}
    return meshio.Mesh(mesh.points, mesh.cells, data, info=mesh.info)
