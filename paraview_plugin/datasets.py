"""ParaView's data objects to files for the worker, and the worker's results back."""

from __future__ import annotations

import hashlib
import re
from itertools import takewhile
from pathlib import Path
from typing import Any

from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkDoubleArray, vtkStringArray
from vtkmodules.vtkCommonDataModel import vtkMultiBlockDataSet, vtkTable
from vtkmodules.vtkFiltersCore import vtkArrayCalculator
from vtkmodules.vtkFiltersGeneral import vtkTableToPolyData, vtkTableToStructuredGrid
from vtkmodules.vtkIOXML import vtkXMLMultiBlockDataWriter, vtkXMLUnstructuredGridReader
from vtkmodules.vtkParallelCore import vtkMultiProcessController

from flowmend.errors import InputError, SetupError

TAG = 7341  # of the MPI messages
TIMED = "flowmend_timed"  # field data: the times are real, even if they are 0, 1, 2...
MOVERS = re.compile("Transform|Warp|Programmable|PythonAlgorithm")
XML_SAFE = str.maketrans('<>&"', "()+'")  # VTK writes array names into XML as they are


def is_first_rank() -> bool:
    controller = vtkMultiProcessController.GetGlobalController()
    return controller is None or controller.GetLocalProcessId() == 0


def leaves(data: Any) -> list[Any]:
    if data is None or data.IsA("vtkDataSet"):
        return [data] if data is not None and data.GetNumberOfPoints() else []
    if not data.IsA("vtkCompositeDataSet"):
        raise InputError(
            "A table has no points. Open it with the Flowmend Reader, or add Table To Points."
        )
    found, blocks = [], data.NewIterator()
    blocks.InitTraversal()
    while not blocks.IsDoneWithTraversal():
        found += leaves(blocks.GetCurrentDataObject())
        blocks.GoToNextItem()
    return found


def _bundle(parts: list[Any]) -> Any:
    """Copies that share the arrays, without the time at which the pipeline happened to stand."""
    bundle = vtkMultiBlockDataSet()
    for index, leaf in enumerate(parts):
        copy = leaf.NewInstance()
        copy.ShallowCopy(leaf)
        copy.GetInformation().Remove(copy.DATA_TIME_STEP())
        copy.GetFieldData().RemoveArray("TimeValue")
        for attributes in (copy.GetPointData(), copy.GetCellData(), copy.GetFieldData()):
            for array in [
                attributes.GetAbstractArray(i) for i in range(attributes.GetNumberOfArrays())
            ]:
                name = array.GetName() or ""
                if name != name.translate(XML_SAFE):
                    renamed = array.NewInstance()
                    renamed.DeepCopy(array)
                    renamed.SetName(name.translate(XML_SAFE))
                    attributes.RemoveArray(name)
                    attributes.AddArray(renamed)
        bundle.SetBlock(index, copy)
    return bundle


def gathered(data: Any) -> Any:
    """The blocks of every MPI rank, on the first. Every rank must call this."""
    controller, parts = vtkMultiProcessController.GetGlobalController(), leaves(data)
    if not is_first_rank():
        controller.Send(_bundle(parts), 0, TAG)
    elif controller is not None:
        for rank in range(1, controller.GetNumberOfProcesses()):
            received = vtkMultiBlockDataSet()
            controller.Receive(received, rank, TAG)
            parts += leaves(received)
    return _bundle(parts)


def from_first_rank(numbers: list[float]) -> list[float]:
    """Every rank must call this."""
    controller, array = vtkMultiProcessController.GetGlobalController(), column("", numbers)
    if controller is not None and controller.GetNumberOfProcesses() > 1:
        controller.Broadcast(array, 0)
    return [array.GetValue(i) for i in range(array.GetNumberOfValues())]


def axis_labels(algorithm: Any) -> list[str]:
    """The columns that a Table To Points upstream made the positions of, with their units.

    There are none if a filter on the way may have scaled the points.
    """
    for own in takewhile(lambda own: not MOVERS.search(own.GetClassName()), upstream(algorithm)):
        if isinstance(own, (vtkTableToPolyData, vtkTableToStructuredGrid)):
            flat = isinstance(own, vtkTableToPolyData) and own.GetCreate2DPoints()
            return [getattr(own, f"Get{axis}Column")() or "" for axis in "XYZ"[: 3 - flat]]
        if isinstance(own, vtkArrayCalculator) and own.GetCoordinateResults():
            break
    return []


def upstream(algorithm: Any) -> list[Any]:
    """It and its first inputs, from which probes and resampling take their points too.

    Each has its own methods only if its class was imported, which a pvserver does not do itself.
    """
    fed = algorithm.GetNumberOfInputPorts() and algorithm.GetNumberOfInputConnections(0)
    return [algorithm, *(upstream(algorithm.GetInputAlgorithm(0, 0)) if fed else ())]


def shape_of(bundle: Any) -> list[Any]:
    """The same for data whose points are in the same places."""

    def places(leaf: Any) -> Any:
        if not leaf.IsA("vtkPointSet"):
            return leaf.GetBounds()
        return hashlib.sha256(vtk_to_numpy(leaf.GetPoints().GetData()).tobytes()).digest()

    return list(map(places, leaves(bundle)))


def note_axes(bundle: Any, labels: list[str]) -> None:
    for leaf in leaves(bundle) if labels else ():
        leaf.GetFieldData().AddArray(column("axis_labels", labels))


def write(bundle: Any, path: Path) -> str:
    writer = vtkXMLMultiBlockDataWriter()
    writer.SetInputData(bundle)
    writer.SetFileName(str(path))
    writer.SetCompressorTypeToNone()
    if not writer.Write():
        raise SetupError(f"Cannot write to {path.parent}. Free some space there, or set TMPDIR.")
    return str(path)


def read(path: Path) -> Any:
    reader = vtkXMLUnstructuredGridReader()
    reader.SetFileName(str(path))
    reader.Update()
    return reader.GetOutput()


def column(name: str, values: list[Any]) -> Any:
    array = (
        vtkStringArray() if any(isinstance(value, str) for value in values) else vtkDoubleArray()
    )
    array.SetName(name)
    for value in values:
        array.InsertNextValue(value)
    return array


def table(columns: dict[str, list[Any]]) -> Any:
    result = vtkTable()
    for name, values in columns.items():
        result.AddColumn(column(name, values))
    return result
