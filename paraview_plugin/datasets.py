"""ParaView's data objects to files for the worker, and the worker's results back."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from vtkmodules.vtkCommonCore import vtkDoubleArray, vtkStringArray
from vtkmodules.vtkCommonDataModel import vtkMultiBlockDataSet, vtkTable
from vtkmodules.vtkIOXML import vtkXMLMultiBlockDataWriter, vtkXMLUnstructuredGridReader
from vtkmodules.vtkParallelCore import vtkMultiProcessController

from flowmend.errors import SetupError

TAG = 7341  # of the MPI messages
MOVERS = re.compile("Transform|Warp|Programmable|PythonAlgorithm")
XML_SAFE = str.maketrans('<>&"', "()+'")  # VTK writes array names into XML as they are


def is_first_rank() -> bool:
    controller = vtkMultiProcessController.GetGlobalController()
    return controller is None or controller.GetLocalProcessId() == 0


def _leaves(data: Any) -> list[Any]:
    if data is None or data.IsA("vtkDataSet"):
        return [data] if data is not None and data.GetNumberOfPoints() else []
    leaves, blocks = [], data.NewIterator()
    blocks.InitTraversal()
    while not blocks.IsDoneWithTraversal():
        leaves += _leaves(blocks.GetCurrentDataObject())
        blocks.GoToNextItem()
    return leaves


def _bundle(leaves: list[Any]) -> Any:
    """Copies that share the arrays, without the time at which the pipeline happened to stand."""
    bundle = vtkMultiBlockDataSet()
    for index, leaf in enumerate(leaves):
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
    controller, leaves = vtkMultiProcessController.GetGlobalController(), _leaves(data)
    if not is_first_rank():
        controller.Send(_bundle(leaves), 0, TAG)
    elif controller is not None:
        for rank in range(1, controller.GetNumberOfProcesses()):
            received = vtkMultiBlockDataSet()
            controller.Receive(received, rank, TAG)
            leaves += _leaves(received)
    return _bundle(leaves)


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
    while algorithm is not None and not MOVERS.search(algorithm.GetClassName()):
        if algorithm.IsA("vtkTableToPolyData") or algorithm.IsA("vtkTableToStructuredGrid"):
            flat = algorithm.IsA("vtkTableToPolyData") and algorithm.GetCreate2DPoints()
            return [getattr(algorithm, f"Get{axis}Column")() or "" for axis in "XYZ"[: 3 - flat]]
        if algorithm.IsA("vtkArrayCalculator") and algorithm.GetCoordinateResults():
            break
        # Probes and resampling take their points from the first input too.
        fed = algorithm.GetNumberOfInputPorts() and algorithm.GetNumberOfInputConnections(0)
        algorithm = algorithm.GetInputAlgorithm(0, 0) if fed else None
    return []


def note_axes(bundle: Any, labels: list[str]) -> None:
    for leaf in _leaves(bundle) if labels else ():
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
