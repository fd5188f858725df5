"""What the filters and readers share: a worker, its replies, and their way to the output ports."""

from __future__ import annotations

import shutil
import time
import weakref
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from vtkmodules.util.vtkAlgorithm import VTKPythonAlgorithmBase
from vtkmodules.vtkCommonDataModel import vtkDataObject
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline as Pipeline

from flowmend.errors import FlowmendError
from flowmend.paraview_plugin import datasets, host, spare
from flowmend.paraview_plugin.child import Child, Reply
from flowmend.paraview_plugin.properties import Properties

GRID, TABLE = "vtkUnstructuredGrid", "vtkTable"
RUN_KEY = "flowmend_run"  # field data by which the comparison finds the run
PANEL_WIDTH = 34  # characters
FAILED, UNSOUND = "Failed: ", "Unsound: "


class Algorithm(Properties, VTKPythonAlgorithmBase):  # type: ignore[misc]
    service: ClassVar[str]
    ports: ClassVar[dict[str, str]]
    required_inputs: ClassVar[int] = 0
    optional_inputs: ClassVar[int] = 0

    def __init__(self) -> None:
        self.values = {}
        self.reply: Reply = {"state": "done", "status": ""}
        self.results: dict[str, Any] = {}
        self.times: list[float] = []
        self._child: Child | None = None
        self._request: dict[str, Any] | None = None
        inputs = self.required_inputs + self.optional_inputs
        VTKPythonAlgorithmBase.__init__(self, nInputPorts=inputs, nOutputPorts=len(self.ports))

    def execute(self, request: Any, inputs: Any, time: float | None) -> None:
        raise NotImplementedError

    def changed(self) -> None:
        self.Modified()

    @cached_property
    def scratch(self) -> Path:
        early = spare.take(self.service)
        self._child = early or self._child
        folder = early.scratch if early else spare.new_scratch()
        weakref.finalize(self, shutil.rmtree, folder, True)
        return folder

    def ask(self, request: dict[str, Any], wait: bool = True, **command: Any) -> None:
        """Send the request unless it is the one already answered, or being answered."""
        if request != self._request or command:
            scratch = self.scratch  # which may bring a worker with it
            if self._child is None or not self._child.alive:
                self._child = Child(self.service, scratch)
            self._request = request
            self._child.send({**request, **command, "service": self.service})
            self.reply = {"state": "training", "status": "Starting..."}
        while wait and self.reply["state"] == "training":
            if not self.listen():
                time.sleep(0.01)

    def ask_upstream(self, request: dict[str, Any]) -> None:
        """The idle worker of a filter upstream has JAX loaded, and the run's code compiled."""
        ours = (own for own in datasets.upstream(self)[1:] if isinstance(own, Algorithm))
        idle = (own._child for own in ours if own.reply["state"] == "done")
        if not (lent := next((child for child in idle if child and child.alive), None)):
            return self.ask(request)
        own, self._child = self._child, lent
        try:
            self.ask(request)
        finally:
            self._child = own

    def forget(self, status: str, state: str = "done") -> None:
        self._request, self.results = None, {}
        self.reply = {"state": state, "status": status}

    def listen(self) -> bool:
        """Take the worker's news, if there is any."""
        reply = self._child.poll() if self._child and self.reply["state"] == "training" else None
        if reply:
            self.accept(reply)
        return bool(reply)

    def accept(self, reply: Reply) -> None:
        self.reply = reply
        if reply["state"] == "failed":
            self.results = {}
        elif "folder" in reply and Path(reply["folder"]).exists():
            self.results = {
                file.stem: datasets.read(file) for file in Path(reply["folder"]).iterdir()
            }
            self.results.update(
                {name: datasets.table(t) for name, t in reply.get("tables", {}).items()}
            )
            if "run" in reply:
                self.results["Field"].GetFieldData().AddArray(
                    datasets.column(RUN_KEY, [reply["run"]])
                )
            shutil.rmtree(reply["folder"])
        self.times = reply.get("times", self.times)

    def GetStatus(self) -> str:
        failed, unsound = self.reply["state"] == "failed", bool(self.reply.get("unsound"))
        return f"{FAILED * failed}{UNSOUND * unsound}{self.reply['status']}"

    def GetReport(self) -> str:
        """For the panel: the status or, once there is a result, its main figures."""
        summary = self.reply.get("tables", {}).get("Summary")
        rows = zip(summary["quantity"], summary["value"]) if summary else ()
        lines = [f"{name}: {value}" for name, value in rows] or [self.GetStatus()]
        return "\n".join(host.wrapped(line, PANEL_WIDTH, " " * bool(summary)) for line in lines)

    def FillInputPortInformation(self, port: int, info: Any) -> int:
        # With vtkDataSet, a multiblock input would run the filter once for each block.
        info.Set(self.INPUT_REQUIRED_DATA_TYPE(), "vtkDataObject")
        info.Set(self.INPUT_IS_OPTIONAL(), int(port >= self.required_inputs))
        return 1

    def FillOutputPortInformation(self, port: int, info: Any) -> int:
        info.Set(vtkDataObject.DATA_TYPE_NAME(), list(self.ports.values())[port])
        return 1

    def RequestInformation(self, request: Any, inputs: Any, outputs: Any) -> int:
        self._advertise_times(outputs)
        return 1

    def _advertise_times(self, outputs: Any) -> None:
        for port in range(len(self.ports)):
            info = outputs.GetInformationObject(port)
            for key in (Pipeline.TIME_STEPS(), Pipeline.TIME_RANGE(), Pipeline.WHOLE_EXTENT()):
                info.Remove(key)
            if len(self.times) > 1:
                info.Set(Pipeline.TIME_STEPS(), self.times, len(self.times))
                info.Set(Pipeline.TIME_RANGE(), [self.times[0], self.times[-1]], 2)

    def RequestData(self, request: Any, inputs: Any, outputs: Any) -> int:
        # Only the port that asked knows the time; the others' is stale.
        asking = outputs.GetInformationObject(max(request.Get(Pipeline.FROM_OUTPUT_PORT()), 0))
        when = (
            asking.Get(Pipeline.UPDATE_TIME_STEP())
            if asking.Has(Pipeline.UPDATE_TIME_STEP())
            else None
        )
        try:
            self.execute(request, inputs, when)
        except FlowmendError as error:
            request.Remove(Pipeline.CONTINUE_EXECUTING())
            self.forget(str(error), "failed")
        if request.Has(Pipeline.CONTINUE_EXECUTING()):
            return 1
        self._advertise_times(outputs)  # those of a table with a column t are known only now
        results = dict(self.results)
        if datasets.is_first_rank():
            results["Progress"] = datasets.table({"Text": [host.wrapped(self.GetStatus())]})
        for port, name in enumerate(self.ports):
            output = vtkDataObject.GetData(outputs, port)
            output.ShallowCopy(results[name]) if name in results else output.Initialize()
        return int(self.report())

    def report(self) -> bool:
        """Tell of a failure. In the GUI the update still succeeds, so that its text shows.

        An unsound result keeps its outputs for diagnosis, but fails a script all the same.
        """
        failed = self.reply["state"] == "failed"
        host.note_outcome(
            self, self.reply["status"] if failed or self.reply.get("unsound") else None
        )
        return host.is_attended() or not failed
