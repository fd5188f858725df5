"""The filter that reconstructs a flow."""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from vtkmodules.vtkCommonDataModel import vtkDataObject
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline as Pipeline

from flowmend.errors import InputError
from flowmend.paraview_plugin import datasets, host, properties, views
from flowmend.paraview_plugin.algorithm import GRID, TABLE, Algorithm
from flowmend.settings import OPTIONS

INPUTS = ("Input", "Walls", "Taps", "OutputMesh")
PORTS = {
    "Field": GRID,
    "Walls": GRID,
    "Probes": GRID,
    "History": TABLE,
    "Summary": TABLE,
    "Progress": TABLE,
    "Suggestions": GRID,
}
SETTINGS = [name for name in OPTIONS if name != "velocity"]

PANEL = "".join(
    [
        properties.source("Input", 0, "Probes, or any data set with velocity.", optional=False),
        properties.array(
            "Velocity",
            "The velocity vector, or its first component. With auto, it is found by name.",
        ),
        properties.array(
            "SecondComponent", "If Velocity is a single component: the other one in the plane."
        ),
        properties.source("Walls", 1, "Lines along the walls, or a mesh whose holes are bodies."),
        *(properties.setting(name) for name in SETTINGS if OPTIONS[name].basic),
        properties.switch(
            "Train",
            "Untick to see the probes and walls in use, without training.",
            on=True,
            basic=True,
        ),
        properties.button("Stop", "Stop training and keep the result so far.", basic=True),
        properties.button("Restart", "Train again from the beginning.", basic=True),
        properties.source("Taps", 2, "Points with measured pressure, as p or Cp.", basic=False),
        properties.source(
            "OutputMesh", 3, "A mesh to give the fields on, instead of a grid.", basic=False
        ),
        *(properties.setting(name) for name in SETTINGS if not OPTIONS[name].basic),
        properties.path(
            "StartFrom", "The run.flowmend of an earlier run whose weights to begin with."
        ),
        properties.path("RunFolder", "Where Save Run writes. Apply first.", "<AcceptAnyFile/>"),
        properties.button("SaveRun", "Save the run in Run Folder, once training has ended."),
        properties.button("Wait", "Block until training has ended.", panel_visibility="never"),
        properties.STATUS,
        properties.TIMES,
        properties.outputs(list(PORTS)),
    ]
)
HINTS = (
    '<View type="None" port="3"/><View type="None" port="4"/>'
    '<OutputPort index="5" name="Progress" type="text"/>'
    '<RepresentationType view="RenderView" type="Surface" port="0"/>'
)


class Reconstruct(Algorithm):
    service = "reconstruct"
    ports = PORTS
    required_inputs, optional_inputs = 1, 3

    def __init__(self) -> None:
        super().__init__()
        self._input_times: list[float] = []
        self._files: dict[str, str | None] = dict.fromkeys(INPUTS)
        self._stamps: dict[str, Any] = {}
        self._snapshots: list[str] = []  # gathered so far
        self._asked: dict[str, Any] | None = None
        self._dressed = False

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

    def execute(self, request: Any, inputs: Any, time: float | None) -> None:
        if not self._collect(request, inputs) or not datasets.is_first_rank():
            return
        view = {
            "time": time if self.times or not self._asked else None,
            "mesh": self._files["OutputMesh"],
        }
        asked = {"job": self._job(), "view": view, "live": host.is_gui()}
        # A new time or mesh is quick, and an animation must get the frame that it asked for.
        only_the_view = (
            self._asked and self._asked["job"] == asked["job"] and self.reply["state"] == "done"
        )
        self._asked = asked
        self.ask(asked, wait=not host.is_gui() or bool(only_the_view))

    def _job(self) -> dict[str, Any]:
        options = properties.chosen_options(self.values, SETTINGS)
        chosen = [self.values.get(name) for name in ("Velocity", "SecondComponent")]
        if names := [
            name.translate(datasets.XML_SAFE) for name in chosen if name and name != properties.AUTO
        ]:
            options["velocity"] = ",".join(names)
        start = self.values.get("StartFrom")
        return {
            "data": self._files["Input"],
            "walls": self._files["Walls"],
            "taps": self._files["Taps"],
            "options": options,
            "train": bool(self.values.get("Train", True)),
            "start": os.path.abspath(start) if start else None,
        }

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

    def _collect(self, request: Any, inputs: Any) -> bool:
        """Write the inputs that changed to files. False while snapshots are still to come."""
        for port, name in enumerate(INPUTS):
            stamp = self._stamp(port)
            if stamp != self._stamps.get(name):
                file = self._write(name, vtkDataObject.GetData(inputs[port], 0)) if stamp else None
                if not port and self._input_times:
                    self._snapshots.append(file or "")
                    if len(self._snapshots) < len(self._wanted_times()):
                        request.Set(Pipeline.CONTINUE_EXECUTING(), 1)
                        return False
                    request.Remove(Pipeline.CONTINUE_EXECUTING())
                    file = self._write_series()
                self._discard(self._files[name])
                self._files[name], self._stamps[name] = file, stamp
        return True

    def _write(self, name: str, data: Any) -> str | None:
        bundle = datasets.gathered(data)
        if not datasets.is_first_rank():
            return None
        if not bundle.GetNumberOfBlocks():
            self._snapshots = []
            raise InputError(
                f"The filter's {name} has no points. Check the selection or filter that feeds it."
            )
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

    def GetNeedsUpdate(self) -> bool:
        """The GUI asks this a few times a second."""
        if not self.listen():
            return False
        self.Modified()
        if proxy := host.proxy_of(self):
            proxy.UpdatePipelineInformation()
            if "Field" in self.results:
                views.follow(proxy, first=not self._dressed)
                self._dressed = True
        return True

    def _command(self, command: str, wait: bool, **details: Any) -> None:
        if self._asked:
            self.ask(self._asked, wait, command=command, **details)
            self.report()
            self.Modified()

    def Stop(self) -> None:
        if self.reply["state"] == "training":
            self._command("stop", wait=False)

    def Restart(self) -> None:
        self._command("restart", wait=not host.is_gui())

    def Wait(self) -> None:
        if self._asked:
            self.ask(self._asked)
            self.Modified()

    def SaveRun(self) -> None:
        if not datasets.is_first_rank():
            return
        if not self.values.get("RunFolder") or "run" not in self.reply:
            host.note_outcome(
                self, "To save the run, set Run Folder, Apply, and let training end or stop it."
            )
            return
        finished, results = self.reply, self.results
        self._command("save", wait=True, folder=os.path.abspath(self.values["RunFolder"]))
        if self.reply["state"] == "failed" and host.is_gui():
            self.reply, self.results = finished, results
