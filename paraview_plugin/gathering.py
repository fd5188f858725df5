"""A filter's inputs as files for the worker. Of a series, the first input gives every time."""

from __future__ import annotations

import shutil
import tempfile
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from vtkmodules.vtkCommonDataModel import vtkDataObject
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline as Pipeline

from flowmend.errors import InputError
from flowmend.paraview_plugin import datasets
from flowmend.paraview_plugin.algorithm import Algorithm

INPUTS = ("Input", "Walls", "Taps", "OutputMesh")


class Gathering(Algorithm):
    required_inputs, optional_inputs = 1, len(INPUTS) - 1

    def __init__(self) -> None:
        super().__init__()
        self.files: dict[str, str | None] = dict.fromkeys(INPUTS)
        self._input_times: list[float] = []
        self._stamps: dict[str, Any] = {}
        self._snapshots: list[str] = []  # gathered so far

    def RequestInformation(self, request: Any, inputs: Any, outputs: Any) -> int:
        times = inputs[0].GetInformationObject(0).Get(Pipeline.TIME_STEPS()) or ()
        self._input_times = list(times) if len(times) > 1 else []
        if self._stamps.get("Input") != self._stamp(0):
            self.times = (
                [] if self.values.get("Average") or self._are_indices() else self._wanted_times()
            )
        return super().RequestInformation(request, inputs, outputs)

    def RequestUpdateExtent(self, request: Any, inputs: Any, outputs: Any) -> int:
        for port in range(len(INPUTS)):
            info = inputs[port].GetInformationObject(0)
            if info is not None and info.Has(Pipeline.WHOLE_EXTENT()):
                info.Set(Pipeline.UPDATE_EXTENT(), info.Get(Pipeline.WHOLE_EXTENT()), 6)
            if info is not None and info.Has(Pipeline.TIME_STEPS()):
                info.Set(Pipeline.UPDATE_TIME_STEP(), info.Get(Pipeline.TIME_STEPS())[0])
        if times := self._wanted_times():
            # Once gathered, stay on the last time, so that moving the slider reads nothing again.
            gathering = self._stamps.get("Input") != self._stamp(0)
            time = times[len(self._snapshots) if gathering else -1]
            inputs[0].GetInformationObject(0).Set(Pipeline.UPDATE_TIME_STEP(), time)
        return 1

    def _are_indices(self) -> bool:
        """ParaView numbers the files of a series 0, 1, 2... if they state no times."""
        return self._input_times == list(range(len(self._input_times)))

    def _wanted_times(self) -> list[float]:
        first, last = self.values.get("TimeRange") or (0, 0)
        within = [time for time in self._input_times if first <= time <= last]
        return within if len(within) > 1 and not self._are_indices() else self._input_times

    def _stamp(self, port: int) -> Any:
        if not self.GetNumberOfInputConnections(port):
            return None
        connection = self.GetInputConnection(port, 0)
        changed = self.GetInputExecutive(port, 0).GetPipelineMTime()
        return changed, connection.GetAddressAsString(""), self._wanted_times() if not port else ()

    def collect(self, request: Any, inputs: Any) -> bool:
        """Write the inputs that changed to files. False while snapshots are still to come."""
        for port, name in enumerate(INPUTS):
            stamp = self._stamp(port)
            if stamp != self._stamps.get(name):
                file = self._write(port, vtkDataObject.GetData(inputs[port], 0)) if stamp else None
                if not port and self._input_times:
                    self._snapshots.append(file or "")
                    if len(self._snapshots) < len(self._wanted_times()):
                        request.Set(Pipeline.CONTINUE_EXECUTING(), 1)
                        return False
                    request.Remove(Pipeline.CONTINUE_EXECUTING())
                    file = self._write_series()
                self._discard(self.files[name])
                self.files[name], self._stamps[name] = file, stamp
        return True

    def _write(self, port: int, data: Any) -> str | None:
        name, bundle = INPUTS[port], datasets.gathered(data)
        if not datasets.is_first_rank():
            return None
        if not bundle.GetNumberOfBlocks():
            self._snapshots = []
            raise InputError(
                f"The filter's {name} has no points. Check the selection or filter that feeds it."
            )
        datasets.note_axes(bundle, datasets.axis_labels(self.GetInputAlgorithm(port, 0)))
        folder = (
            Path(self._snapshots[0]).parent
            if self._snapshots
            else Path(tempfile.mkdtemp(prefix=name, dir=self.scratch))
        )
        return datasets.write(bundle, folder / f"{len(self._snapshots)}.vtm")

    def _write_series(self) -> str | None:
        snapshots, self._snapshots = self._snapshots, []
        if not datasets.is_first_rank():
            return None
        root = ElementTree.Element("VTKFile", type="Collection")
        for file, time in zip(snapshots, self._wanted_times()):
            when = {} if self._are_indices() else {"timestep": repr(time)}
            ElementTree.SubElement(root, "DataSet", when, file=Path(file).name)
        path = Path(snapshots[0]).with_name("series.pvd")
        ElementTree.ElementTree(root).write(path)
        return str(path)

    @staticmethod
    def _discard(file: str | None) -> None:
        if file:
            shutil.rmtree(Path(file).parent, ignore_errors=True)
