"""A filter's inputs as files for the worker. Of a series, data and walls give every time."""

from __future__ import annotations

import shutil
import tempfile
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from vtkmodules.vtkCommonDataModel import vtkDataObject
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline as Pipeline

from flowmend.errors import InputError
from flowmend.paraview_plugin import blanks, datasets
from flowmend.paraview_plugin.algorithm import Algorithm

INPUTS = ("Input", "Walls", "Taps", "OutputMesh")
DATA, WALLS = 0, 1


class Snapshot(NamedTuple):
    file: str
    shape: Any  # of walls, to tell whether they move
    timed: bool  # a Flowmend Reader says that its time is a real one


class Gathering(Algorithm):
    required_inputs, optional_inputs = 1, len(INPUTS) - 1

    def __init__(self) -> None:
        super().__init__()
        self.files: dict[str, str | None] = dict.fromkeys(INPUTS)
        self._input_times: dict[int, list[float]] = {}
        self._stamps: dict[int, Any] = {}
        self._snapshots: list[Snapshot] = []  # gathered so far

    def RequestInformation(self, request: Any, inputs: Any, outputs: Any) -> int:
        for port in (DATA, WALLS):
            info = inputs[port].GetInformationObject(0)
            times = (info and info.Get(Pipeline.TIME_STEPS())) or ()
            self._input_times[port] = list(times) if len(times) > 1 else []
        if self._changed(DATA):
            timeless = self.values.get("Average") or self._are_indices(DATA)
            self.times = [] if timeless else self._wanted_times(DATA)
        return super().RequestInformation(request, inputs, outputs)

    def RequestUpdateExtent(self, request: Any, inputs: Any, outputs: Any) -> int:
        gathering = self._next_series()
        for port in range(len(INPUTS)):
            info = inputs[port].GetInformationObject(0)
            if info is not None and info.Has(Pipeline.WHOLE_EXTENT()):
                info.Set(Pipeline.UPDATE_EXTENT(), info.Get(Pipeline.WHOLE_EXTENT()), 6)
            if info is None or not info.Has(Pipeline.TIME_STEPS()):
                continue
            if gathering is not None:  # for all inputs, since they may share a source
                time = self._wanted_times(gathering)[len(self._snapshots)]
            else:  # stay on the last time, so that moving the slider reads nothing again
                time = (self._wanted_times(port) or info.Get(Pipeline.TIME_STEPS())[:1])[-1]
            info.Set(Pipeline.UPDATE_TIME_STEP(), time)
        return 1

    def _next_series(self) -> int | None:
        return next((p for p in (DATA, WALLS) if self._wanted_times(p) and self._changed(p)), None)

    def _are_indices(self, port: int) -> bool:
        """ParaView numbers the files of a series 0, 1, 2... if they state no times."""
        return self._input_times[port] == list(range(len(self._input_times[port])))

    def _wanted_times(self, port: int) -> list[float]:
        times = self._input_times.get(port, [])
        first, last = self.values.get("TimeRange") or (0, 0)
        within = [time for time in times if first <= time <= last]
        return within if port == DATA and within[1:] and not self._are_indices(port) else times

    def _stamp(self, port: int) -> Any:
        if not self.GetNumberOfInputConnections(port):
            return None
        connection = self.GetInputConnection(port, 0)
        changed = self.GetInputExecutive(port, 0).GetPipelineMTime()
        return changed, connection.GetAddressAsString(""), self._wanted_times(port)

    def _changed(self, port: int) -> bool:
        return bool(self._stamps.get(port) != self._stamp(port))

    def collect(self, request: Any, inputs: Any) -> bool:
        """Write the inputs that changed to files. False while snapshots are still to come."""
        if (port := self._next_series()) is not None:
            earlier, self._snapshots = self._snapshots, []  # none stay after a failure
            self._snapshots = [*earlier, self._write(port, inputs, earlier)]
            if len(self._snapshots) == len(self._wanted_times(port)):
                self._keep(port, self._write_series(port))
            request.Set(Pipeline.CONTINUE_EXECUTING(), 1)
            return False
        request.Remove(Pipeline.CONTINUE_EXECUTING())
        for port in filter(self._changed, range(len(INPUTS))):
            self._keep(port, self._write(port, inputs, []).file if self._stamp(port) else None)
        return True

    def _keep(self, port: int, file: str | None) -> None:
        if stale := self.files[INPUTS[port]]:
            shutil.rmtree(Path(stale).parent, ignore_errors=True)
        self.files[INPUTS[port]], self._stamps[port] = file or None, self._stamp(port)

    def _write(self, port: int, inputs: Any, earlier: list[Snapshot]) -> Snapshot:
        name, bundle = INPUTS[port], datasets.gathered(vtkDataObject.GetData(inputs[port], 0))
        if not datasets.is_first_rank():
            return Snapshot("", None, False)
        if not bundle.GetNumberOfBlocks():
            raise InputError(
                f"The filter's {name} has no points. Check the selection or filter that feeds it."
            )
        shape = datasets.shape_of(bundle) if port == WALLS else None
        if shape and earlier and earlier[-1].shape == shape:
            return earlier[-1]
        source = self.GetInputAlgorithm(port, 0)
        blanks.restore(bundle, source)
        datasets.note_axes(bundle, datasets.axis_labels(source))
        folder = (
            Path(earlier[0].file).parent
            if earlier
            else Path(tempfile.mkdtemp(prefix=name, dir=self.scratch))
        )
        timed = bundle.GetBlock(0).GetFieldData().HasArray(datasets.TIMED)
        return Snapshot(datasets.write(bundle, folder / f"{len(earlier)}.vtm"), shape, bool(timed))

    def _write_series(self, port: int) -> str:
        snapshots, self._snapshots = self._snapshots, []
        if len({own.file for own in snapshots}) == 1:  # walls at rest, or another rank's data
            return snapshots[0].file
        root = ElementTree.Element("VTKFile", type="Collection")
        for own, time in zip(snapshots, self._wanted_times(port)):
            when = {"timestep": repr(time)} if own.timed or not self._are_indices(port) else {}
            ElementTree.SubElement(root, "DataSet", when, file=Path(own.file).name)
        path = Path(snapshots[0].file).with_name("series.pvd")
        ElementTree.ElementTree(root).write(path)
        return str(path)
