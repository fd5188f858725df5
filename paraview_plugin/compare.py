"""The filter that compares a reconstruction with a reference."""

from __future__ import annotations

from typing import Any

from vtkmodules.vtkCommonDataModel import vtkDataObject
from vtkmodules.vtkCommonExecutionModel import vtkStreamingDemandDrivenPipeline as Pipeline

from flowmend.errors import InputError
from flowmend.paraview_plugin import datasets, host, properties
from flowmend.paraview_plugin.algorithm import GRID, RUN_KEY, TABLE, Algorithm

PORTS = {"Errors": GRID, "Norms": TABLE, "Progress": TABLE}
PANEL = "".join(
    [
        properties.source("Input", 0, "The Field of a Flowmend reconstruction.", optional=False),
        properties.source("Reference", 1, "The true flow, such as a DNS."),
        properties.setting("bounds", basic=True, help="The box to compare in."),
        properties.button(
            "SideBySide",
            "Show reference, reconstruction and error in a new layout.",
            basic=True,
            command="GetStatus",  # a button needs one; the layout is the client's work
        ),
        properties.REPORT,
        properties.STATUS,
        properties.outputs(list(PORTS)),
    ]
)
HINTS = '<View type="None" port="1"/><OutputPort index="2" name="Progress" type="text"/>'


class Compare(Algorithm):
    service = "compare"
    ports = PORTS
    required_inputs, optional_inputs = 1, 1

    def RequestInformation(self, request: Any, inputs: Any, outputs: Any) -> int:
        reference = inputs[1].GetInformationObject(0)
        self.times = list((reference and reference.Get(Pipeline.TIME_STEPS())) or ())
        return super().RequestInformation(request, inputs, outputs)

    def execute(self, request: Any, inputs: Any, time: float | None) -> None:
        if not inputs[1].GetNumberOfInformationObjects():
            raise InputError("There is nothing to compare with. Choose the Reference.")
        field, reference = (vtkDataObject.GetData(inputs[port], 0) for port in (0, 1))
        bundle = datasets.gathered(reference)
        if not datasets.is_first_rank():
            return
        datasets.note_axes(bundle, datasets.axis_labels(self.GetInputAlgorithm(1, 0)))
        key = field.GetFieldData().GetAbstractArray(RUN_KEY)
        if key is None and host.is_attended():
            self.forget("Waiting for a finished Flowmend reconstruction as the Input.")
            return
        if key is None:
            raise InputError(
                "The comparison's Input must be the Field of a finished reconstruction."
            )
        info = reference.GetInformation()
        if info.Has(reference.DATA_TIME_STEP()) and bundle.GetNumberOfBlocks():
            stated = datasets.column("TimeValue", [info.Get(reference.DATA_TIME_STEP())])
            for index in range(bundle.GetNumberOfBlocks()):
                bundle.GetBlock(index).GetFieldData().AddArray(stated)
        box = properties.chosen_options(self.values, ["bounds"]).get("bounds")
        file = datasets.write(bundle, self.scratch / "Reference.vtm")
        job = {"run": key.GetValue(0), "reference": file, "options": {"box": box}}
        self.ask_upstream({"job": job, "changed": reference.GetMTime()})
