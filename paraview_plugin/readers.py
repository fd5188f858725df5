"""File > Open, for tables, PIV and Nektar++ files and for saved runs."""

from __future__ import annotations

import os
from bisect import bisect_right
from dataclasses import fields
from pathlib import Path
from typing import Any

from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline as Pipeline

from flowmend.errors import FlowmendError
from flowmend.paraview_plugin import datasets, properties, reconstruct
from flowmend.paraview_plugin.algorithm import GRID, Algorithm
from flowmend.settings import Reading

FILE_PORTS = {"Field": GRID}
EXTENSIONS = "csv tsv vec v3d vc7 dat tec txt mat nc fld chk his pts npz h5 hdf5 xlsx gz xy raw"
READING = [f.name for f in fields(Reading)]
FILE_PANEL = "".join(
    [
        properties.element(
            "StringVectorProperty",
            properties.element("FileListDomain", name="files"),
            name="FileNames",
            command="AddFileNames",
            clean_command="ClearFileNames",
            repeat_command=1,
            number_of_elements_per_command=1,
            panel_visibility="never",
        ),
        properties.path("Mesh", "The mesh of a Nektar++ field.", basic=True),
        properties.path(
            "Session", "The Nektar++ session, for the viscosity if the field states none."
        ),
        *(properties.setting(name, basic=True) for name in READING),
        properties.REPORT,
        properties.STATUS,
        properties.TIMES,
    ]
)

SHOWING = ("resolution", "frames", "suggestions")
RUN_PANEL = "".join(
    [
        properties.path("FileName", "The run.flowmend in a run's folder.", basic=True),
        *(properties.setting(name, basic=True) for name in SHOWING),
        properties.REVOLVE,
        properties.REPORT,
        properties.STATUS,
        properties.TIMES,
        properties.outputs(list(reconstruct.PORTS)),
    ]
)


def _saved(files: list[str]) -> list[float]:
    """In the request, this makes File > Reload Files read a changed file again."""
    return [os.path.getmtime(file) for file in files if os.path.exists(file)]


class Reader(Algorithm):
    def RequestInformation(self, request: Any, inputs: Any, outputs: Any) -> int:
        """The times must be known now, and only the worker can tell them."""
        try:
            self.execute(request, inputs, None)
        except FlowmendError as error:
            self.forget(str(error), "failed")
        self.times = datasets.from_first_rank(self.times)
        return super().RequestInformation(request, inputs, outputs)


class FileReader(Reader):
    service = "read"
    ports = FILE_PORTS

    def execute(self, request: Any, inputs: Any, time: float | None) -> None:
        files = [os.path.abspath(name) for name in self.values.get("FileNames", ()) if name]
        if not datasets.is_first_rank() or not files:
            return
        meshes = [
            os.path.abspath(self.values[name])
            for name in ("Mesh", "Session")
            if self.values.get(name)
        ]
        job = {
            "files": files,
            "meshes": meshes,
            "options": properties.chosen_options(self.values, READING),
        }
        index = 0 if time is None else max(bisect_right(self.times, time + 1e-9 * abs(time)) - 1, 0)
        self.ask({"job": {**job, "saved": _saved(files + meshes)}, "index": index})
        if "file" in self.reply:
            self.results = {"Field": datasets.read(Path(self.reply["file"]))}
            if self.reply["timed"]:
                self.results["Field"].GetFieldData().AddArray(datasets.column(datasets.TIMED, [1]))


class RunReader(Reader):
    service = "reconstruct"
    ports = reconstruct.PORTS

    def execute(self, request: Any, inputs: Any, time: float | None) -> None:
        if datasets.is_first_rank() and self.values.get("FileName"):
            options = properties.chosen_options(self.values, SHOWING[1:])
            job = {
                "run": os.path.abspath(self.values["FileName"]),
                "options": options,
                "saved": _saved([self.values["FileName"]]),
            }
            view = properties.view(self.values, time if self.times else None)
            # ParaView asks for the times before any property is set, so those come alone.
            only_times = request.Has(Pipeline.REQUEST_INFORMATION())
            self.ask({"job": job, "view": None if only_times else view})
