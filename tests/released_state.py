"""A ParaView state with every Flowmend source, for later releases to be held to.

With a release installed, in a copy of tests/data: flowmend pvpython ../released_state.py
Then gzip state.pvsm into tests/data/states.
"""

from paraview import simple

from flowmend.paraview_plugin.scripting import side_by_side, update

dns = simple.FlowmendReader(registrationName="dns", FileNames=["kov.fld"], Mesh="kov.xml")
dns.KeepReplaced = 1
corners = [0.1, 0.1, 0, 0.3, 0.1, 0, 0.3, 0.3, 0, 0.1, 0.3, 0]
wall = simple.PolyLineSource(registrationName="wall", Points=corners, Closed=1)
preview = simple.FlowmendReconstruct(registrationName="preview", Input=update(dns), Walls=wall)
preview.Train, preview.ProbeSpacing, preview.WallConditions = 0, 0.25, "slip"
preview.Model, preview.Effort, preview.Uncertainty, preview.SteadyInlet = "eddy", "best", 1, 1
flow = simple.FlowmendReconstruct(registrationName="flow", Input=dns, Velocity="velocity")
flow.Model, flow.Steps, flow.ProbeCount, flow.Resolution, flow.Seed = "forcing", 600, 80, 11, 3
flow.Bounds, flow.MomentCentre, flow.ReferenceDirection = [-0.5, 1, -0.5, 1], [0, 0], [0]
flow.ReferenceSpeed, flow.Suggestions = 1, 4
run = simple.FlowmendRun(registrationName="run.flowmend", FileName="format1/unsteady/run.flowmend")
run.Resolution, run.Frames = 9, 3

view = simple.CreateRenderView()
for source in (preview, flow, run):
    update(source)
for port in (0, 2, 5, 6):
    simple.Show(flow[port], view)
simple.ColorBy(simple.GetDisplayProperties(flow, view), ("POINTS", "p_modified"))
side_by_side(update(simple.FlowmendCompare(registrationName="errors", Input=flow, Reference=dns)))
simple.SaveState("state.pvsm")
