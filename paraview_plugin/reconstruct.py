"""The filter that reconstructs a flow."""

from __future__ import annotations

import os
from typing import Any

from flowmend.errors import InputError
from flowmend.paraview_plugin import datasets, host, properties
from flowmend.paraview_plugin.algorithm import GRID, TABLE
from flowmend.paraview_plugin.gathering import Gathering
from flowmend.settings import OPTIONS

PORTS = {
    "Field": GRID,
    "Walls": GRID,
    "Probes": GRID,
    "History": TABLE,
    "Summary": TABLE,
    "Progress": TABLE,
    "Suggestions": GRID,
    "Forces": TABLE,
    "Section": GRID,
}
SETTINGS = [name for name in OPTIONS if name != "velocity"]
BASIC = [*(name for name in SETTINGS if OPTIONS[name].basic), "axis"]
FIRST = ("viscosity", "model", "effort")  # above the report, which a small screen must show too

PANEL = "".join(
    [
        properties.source("Input", 0, "Probes, or any data set with velocity.", optional=False),
        properties.source("Walls", 1, "The walls as lines or, in a volume, surfaces; or a mesh."),
        *map(properties.setting, FIRST),
        properties.button("Stop", "Stop training and keep the result so far.", basic=True),
        properties.REPORT,
        properties.button("Restart", "Train again from the beginning.", basic=True),
        properties.switch(
            "Train",
            "Untick to see the probes and walls in use, without training.",
            on=True,
            basic=True,
        ),
        properties.array(
            "Velocity",
            "The velocity vector, its first component, or the speed. With auto, found by name.",
        ),
        properties.array(
            "SecondComponent", "If Velocity is a single component: the other one in the plane."
        ),
        *(properties.setting(name, basic=True) for name in BASIC if name not in FIRST),
        properties.REVOLVE,
        properties.source("Taps", 2, "Points with measured pressure, as p or Cp.", basic=False),
        properties.source(
            "OutputMesh", 3, "A mesh to give the fields on, instead of a grid.", basic=False
        ),
        *(properties.setting(name) for name in SETTINGS if name not in BASIC),
        properties.path(
            "StartFrom", "The run.flowmend of an earlier run whose weights to begin with."
        ),
        properties.path("RunFolder", "Where Save Run writes. Apply first.", "<AcceptAnyFile/>"),
        properties.button("SaveRun", "Save the run in Run Folder, once training has ended."),
        properties.button("Wait", "Block until training has ended.", panel_visibility="never"),
        properties.button("Attend", "A GUI is the client.", panel_visibility="never"),
        properties.STATUS,
        properties.TIMES,
        properties.outputs(list(PORTS)),
    ]
)
HINTS = (
    '<View type="None" port="3"/><View type="None" port="4"/><View type="None" port="7"/>'
    '<OutputPort index="5" name="Progress" type="text"/>'
    '<RepresentationType view="RenderView" type="Surface" port="0"/>'
)


class Reconstruct(Gathering):
    service = "reconstruct"
    ports = PORTS

    def __init__(self) -> None:
        super().__init__()
        self._asked: dict[str, Any] | None = None

    def execute(self, request: Any, inputs: Any, time: float | None) -> None:
        if not self.collect(request, inputs) or not datasets.is_first_rank():
            return
        when = time if self.times or not self._asked else None
        view = properties.view(self.values, when, self.files["OutputMesh"])
        asked: dict[str, Any] = {"job": self._job(), "view": view, "live": host.is_attended()}
        # A new time or mesh is quick, and an animation must get the frame that it asked for.
        only_the_view = (
            self._asked and self._asked["job"] == asked["job"] and self.reply["state"] == "done"
        )
        self._asked = asked
        if self.values.get("Revolve") and "axis" not in asked["job"]["options"]:
            raise InputError("Only an axisymmetric flow can be revolved. Give its Axis.")
        self.ask(asked, wait=not host.is_attended() or bool(only_the_view))

    def _job(self) -> dict[str, Any]:
        options = properties.chosen_options(self.values, SETTINGS)
        options.pop("resolution", None)
        chosen = [self.values.get(name) for name in ("Velocity", "SecondComponent")]
        if names := [
            name.translate(datasets.XML_SAFE) for name in chosen if name and name != properties.AUTO
        ]:
            options["velocity"] = ",".join(names)
        start = self.values.get("StartFrom")
        return {
            "data": self.files["Input"],
            "walls": self.files["Walls"],
            "taps": self.files["Taps"],
            "options": options,
            "train": bool(self.values.get("Train", True)),
            "start": os.path.abspath(start) if start else None,
        }

    def Attend(self) -> None:
        host.attend()

    def GetNeedsUpdate(self) -> bool:
        """The GUI asks this a few times a second."""
        self.Attend()
        if news := self.listen():
            self.Modified()
        return news

    def _command(self, command: str, wait: bool, **details: Any) -> None:
        if self._asked:
            self.ask(self._asked, wait, command=command, **details)
            self.report()
            self.Modified()

    def Stop(self) -> None:
        if self.reply["state"] == "training":
            self._command("stop", wait=False)
            self.reply["status"] = "Stopping..."

    def Restart(self) -> None:
        self._command("restart", wait=not host.is_attended())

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
        if self.reply["state"] == "failed" and host.is_attended():
            self.reply, self.results = finished, results
