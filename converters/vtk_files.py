"""VTK's formats, through VTK itself: meshio loses cells of a file in several pieces."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import meshio
import numpy as np
from meshio._vtk_common import meshio_to_vtk_type, vtk_to_meshio_type
from vtkmodules import vtkIOXML
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import (
    vtkLogger,
    vtkOutputWindow,
    vtkPoints,
    vtkStringArray,
    vtkStringOutputWindow,
)
from vtkmodules.vtkCommonDataModel import (
    vtkCellArray,
    vtkDataObjectTypes,
    vtkImageData,
    vtkUnstructuredGrid,
)
from vtkmodules.vtkFiltersCore import vtkAppendFilter, vtkCellCenters
from vtkmodules.vtkIOLegacy import vtkDataSetReader

from flowmend.converters import limits, notes
from flowmend.converters.choosing import LIKE_VELOCITY, choices, vectors
from flowmend.converters.labelled import Labelled
from flowmend.converters.meshes import check_size, in_fluid, split_arrays
from flowmend.converters.names import AXES, VELOCITIES, parse_label, with_unit
from flowmend.errors import InputError
from flowmend.settings import Reading

XML_READERS = {
    "UnstructuredGrid", "PolyData", "ImageData", "RectilinearGrid", "StructuredGrid",
    "PUnstructuredGrid", "PPolyData", "PImageData", "PRectilinearGrid", "PStructuredGrid",
}  # fmt: skip
GHOSTS, HIDDEN = "vtkGhostType", 2
PIXEL, VOXEL, POLY_LINE, STRIP = 8, 11, 4, 6
NOTES = {"TimeValue": "time", "viscosity": "viscosity"}
UNITS = {"length_unit": "x", "velocity_unit": "u", "pressure_unit": "p"}
AXIS_LABELS = "axis_labels"  # from the plugin: the table's columns that the points were made of


@contextmanager
def failures_raised() -> Iterator[None]:
    """VTK prints its errors and carries on with empty or partial data."""
    log, before = vtkStringOutputWindow(), vtkOutputWindow.GetInstance()
    vtkLogger.SetStderrVerbosity(vtkLogger.VERBOSITY_OFF)
    vtkOutputWindow.SetInstance(log)
    try:
        yield
    finally:
        vtkOutputWindow.SetInstance(before)
    if "ERROR" in log.GetOutput() or "Error reading" in log.GetOutput():
        cause = log.GetOutput().strip().splitlines()[1].split("): ")[-1]
        raise InputError(f"VTK failed on it ({cause}). If it is cut short, export it again.")


def load(path: Path, kind: str) -> list[Any]:
    """The data sets in a file. `kind` is the type of a VTK XML file, "legacy" or "stl"."""
    limits.check_bytes(limits.VTK_BYTES_PER_POINT * limits.check_vtk(path))
    if kind == "legacy":
        reader = vtkDataSetReader()
        for what in ("Scalars", "Vectors", "Tensors", "Fields"):
            getattr(reader, f"ReadAll{what}On")()
    elif kind == "stl":
        from vtkmodules.vtkIOGeometry import vtkSTLReader

        reader = vtkSTLReader()
    elif kind in XML_READERS:
        reader = getattr(vtkIOXML, f"vtkXML{kind}Reader")()
    elif kind in (
        "vtkMultiBlockDataSet",
        "vtkPartitionedDataSet",
        "vtkPartitionedDataSetCollection",
    ):
        name = kind.removeprefix("vtk").replace("BlockDataSet", "BlockData")
        reader = getattr(vtkIOXML, f"vtkXML{name}Reader")()
    else:
        raise InputError(f"It holds a VTK {kind}, which has no points. Save it as .vtu.")
    reader.SetFileName(str(path))
    with failures_raised():
        reader.Update()
    return leaves(reader.GetOutputDataObject(0))


def leaves(data: Any) -> list[Any]:
    """Shallow copies of the data sets that have points, so that the caller's stay as they are."""
    found = [data]
    if data is not None and data.IsA("vtkCompositeDataSet"):
        found, walk = [], data.NewIterator()
        walk.InitTraversal()
        while not walk.IsDoneWithTraversal():
            found.append(walk.GetCurrentDataObject())
            walk.GoToNextItem()
    blocks = []
    for own in found:
        if own is not None and own.IsA("vtkDataSet") and own.GetNumberOfPoints():
            blocks.append(vtkDataObjectTypes.NewDataObject(own.GetDataObjectType()))
            blocks[-1].ShallowCopy(own)
    check_size(sum(block.GetNumberOfPoints() for block in blocks))
    return blocks


def read(path: Path, kind: str, reading: Reading) -> Labelled:
    found = labelled(load(path, kind), reading)
    if kind == "legacy":
        with path.open("rb") as file:
            title = file.read(512).decode(errors="replace").splitlines()[1]
        found.info["units"] |= notes.units_in([title])
        if speed := re.search(r"PIVlab \[((\w+)/\w+)\]", title):
            found.info["units"] |= {"x": speed[2], "u": speed[1]}
    return found


def labelled(blocks: list[Any], reading: Reading) -> Labelled:
    ranks = [[_rank(a, reading) for a in (b.GetPointData(), b.GetCellData())] for b in blocks]
    best = max(map(max, ranks))
    blocks = [block for block, own in zip(blocks, ranks, strict=True) if best in own]
    on_cells = _rank(blocks[0].GetPointData(), reading) < best
    grid = _joined([_centres(block) for block in blocks] if on_cells else blocks)
    if _rank(grid.GetPointData(), reading) < best:
        raise InputError("Its blocks name the velocity differently. Extract one, or rename them.")
    arrays = _arrays(grid.GetPointData())
    masks = [arrays.pop(label) > 0 for label in list(arrays) if parse_label(label).name == "valid"]
    masks += [arrays.pop(GHOSTS) == 0] if GHOSTS in arrays else []
    arrays |= {"valid": np.all(masks, axis=0)} if masks else {}
    points, cells = vtk_to_numpy(grid.GetPoints().GetData()), [] if on_cells else _cells(grid)
    axes = _axis_labels(blocks[0])
    return Labelled.of_arrays(points, arrays, cells, axes, format="vtk", **_notes(blocks[0]))


def _axis_labels(block: Any) -> list[str]:
    """Whatever those columns were called, they are x, y and z now; their units still hold."""
    stated, labels = block.GetFieldData().GetAbstractArray(AXIS_LABELS), list(AXES)
    for i in range(stated.GetNumberOfValues() if stated else 0):
        said = parse_label(stated.GetValue(i))
        axis = AXES[i].upper() if said.stem.isupper() else AXES[i]
        labels[i] = with_unit(axis, said.unit)
    return labels


def _rank(attributes: Any, reading: Reading) -> int:
    """3 for the velocity that the user named, 2 for components, 1 for the speed, else 0."""
    labels = split_arrays({name: array[:1] for name, array in _arrays(attributes).items()})
    with suppress(InputError):
        if any(map(choices([*AXES, *labels], reading).get, VELOCITIES)):
            return 3
        names = {parse_label(label).name for label in labels}
        if names & {"u", "v", "rhou"} or any(map(LIKE_VELOCITY.fullmatch, vectors(labels))):
            return 2
        return int("speed" in names)
    return 0


def _centres(block: Any) -> Any:
    """Values on cells belong to their centres; averaging them onto the corners would blur them."""
    ghosts = _arrays(block.GetCellData()).get(GHOSTS)
    if ghosts is not None:
        _add(block.GetCellData(), "isValid", (ghosts == 0).astype(np.uint8))
        block.GetCellData().RemoveArray(GHOSTS)
    centres = vtkCellCenters()
    centres.SetInputData(block)
    centres.Update()
    return centres.GetOutput()


def _joined(blocks: list[Any]) -> Any:
    append = vtkAppendFilter()
    append.SetOutputPointsPrecision(append.DOUBLE_PRECISION)
    ghosted = any(block.GetPointData().HasArray(GHOSTS) for block in blocks)
    for block in blocks:
        if ghosted and not block.GetPointData().HasArray(GHOSTS):
            _add(block.GetPointData(), GHOSTS, np.zeros(block.GetNumberOfPoints(), np.uint8))
        append.AddInputData(block)
    append.Update()
    return append.GetOutput()


def _arrays(attributes: Any) -> dict[str, np.ndarray]:
    arrays = (attributes.GetArray(i) for i in range(attributes.GetNumberOfArrays()))
    return {array.GetName(): vtk_to_numpy(array) for array in arrays if array and array.GetName()}


def _notes(block: Any) -> dict[str, Any]:
    fields = block.GetFieldData()
    numbers = _arrays(fields)
    noted: dict[str, Any] = {
        NOTES[k]: float(numbers[k].flat[0]) for k in NOTES if len(numbers.get(k, ()))
    }
    units = {name: fields.GetAbstractArray(label) for label, name in UNITS.items()}
    return noted | {"units": {name: unit.GetValue(0) for name, unit in units.items() if unit}}


def _cells(grid: Any) -> list[meshio.CellBlock]:
    if not grid.GetNumberOfCells():
        return []
    types = vtk_to_numpy(grid.GetCellTypes())
    offsets = vtk_to_numpy(grid.GetCells().GetOffsetsArray())
    corners = vtk_to_numpy(grid.GetCells().GetConnectivityArray())
    sizes, blocks = np.diff(offsets), []
    for kind in np.unique(types):
        for size in np.unique(sizes[types == kind]):
            rows = corners[offsets[:-1][(types == kind) & (sizes == size), None] + np.arange(size)]
            if kind == PIXEL:
                blocks.append(meshio.CellBlock("quad", rows[:, [0, 1, 3, 2]]))
            elif kind == VOXEL:
                blocks.append(meshio.CellBlock("hexahedron", rows[:, [0, 1, 3, 2, 4, 5, 7, 6]]))
            elif kind == POLY_LINE:
                pairs = np.stack([rows[:, :-1], rows[:, 1:]], -1).reshape(-1, 2)
                blocks.append(meshio.CellBlock("line", pairs))
            elif kind == STRIP:
                threes = np.stack([rows[:, :-2], rows[:, 1:-1], rows[:, 2:]], -1).reshape(-1, 3)
                blocks.append(meshio.CellBlock("triangle", threes))
            elif vtk_to_meshio_type.get(kind, "vertex") not in ("vertex", "polyhedron", "empty"):
                blocks.append(meshio.CellBlock(vtk_to_meshio_type[kind], rows))
    return blocks


def write_unstructured(path: Path, mesh: meshio.Mesh, raw: bool = False) -> None:
    """A `raw` file is several times faster to write and read, but is large and no valid XML."""
    _write(vtkIOXML.vtkXMLUnstructuredGridWriter(), path, unstructured(mesh), raw)


def unstructured(mesh: meshio.Mesh) -> Any:
    grid, points, cells = vtkUnstructuredGrid(), vtkPoints(), vtkCellArray()
    points.SetData(numpy_to_vtk(mesh.points, deep=True))
    grid.SetPoints(points)
    blocks = mesh.cells or [meshio.CellBlock("vertex", np.arange(len(mesh.points))[:, None])]
    counts = [len(block.data) for block in blocks]
    offsets = np.r_[0, np.repeat([block.data.shape[1] for block in blocks], counts).cumsum()]
    corners = np.concatenate([block.data.ravel() for block in blocks])
    cells.SetData(*(numpy_to_vtk(part.astype(np.int64), deep=True) for part in (offsets, corners)))
    types = np.repeat([meshio_to_vtk_type[block.type] for block in blocks], counts)
    grid.SetCells(numpy_to_vtk(types.astype(np.uint8), deep=True), cells)
    return _filled(grid, mesh)


def write_image(path: Path, mesh: meshio.Mesh) -> None:
    shape, sides = np.array(mesh.info.get("grid_shape") or (0, 0)), np.ptp(mesh.points, axis=0)
    shape = shape if len(shape) > 2 else np.insert(shape, sides.argmin(), 1)
    spacing = np.where(shape > 1, sides / np.maximum(shape - 1, 1), 1)
    even = mesh.points.min(0) + spacing * np.indices(shape[::-1].tolist()).reshape(3, -1)[::-1].T
    if not shape.all() or (abs(even - mesh.points) > 0.02 * spacing).any():
        raise InputError("The points are not an evenly spaced grid, as .vti needs. Write .vtu.")
    image = vtkImageData()
    image.SetDimensions(*shape)
    image.SetOrigin(*mesh.points.min(0))
    image.SetSpacing(*spacing)
    _write(vtkIOXML.vtkXMLImageDataWriter(), path, _filled(image, mesh))


def _filled(data: Any, mesh: meshio.Mesh) -> Any:
    for name, array in mesh.point_data.items():
        _add(data.GetPointData(), name, array)
    data.GetPointData().SetActiveVectors("velocity")
    shown = next((name for name in ("velocity", *VELOCITIES) if name in mesh.point_data), "")
    data.GetPointData().SetActiveScalars(shown)  # ParaView colours by it
    if mesh.info.get("blanked"):
        _add(data.GetPointData(), GHOSTS, np.uint8(HIDDEN * ~in_fluid(mesh)))
    for label, name in NOTES.items():
        if mesh.info.get(name) is not None:
            _add(data.GetFieldData(), label, np.array([mesh.info[name]], float))
    for label, name in UNITS.items():
        if unit := mesh.info.get("units", {}).get(name):
            note = vtkStringArray()
            note.SetName(label)
            note.InsertNextValue(unit)
            data.GetFieldData().AddArray(note)
    return data


def _write(writer: Any, path: Path, data: Any, raw: bool = False) -> None:
    writer.SetInputData(data)
    writer.SetFileName(str(path))
    writer.SetCompressorType(writer.NONE if raw else writer.LZ4)
    writer.SetEncodeAppendedData(not raw)
    with failures_raised():
        writer.Write()


def _add(attributes: Any, name: str, values: Any) -> None:
    array = numpy_to_vtk(np.ascontiguousarray(values), deep=True)
    # VTK writes names into XML as they are.
    array.SetName(name.translate(str.maketrans('<>&"', "()+'")))
    attributes.AddArray(array)
