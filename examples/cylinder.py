"""Reconstruct a Nektar++ mean flow from 52 probes, and show it beside the DNS.

xvfb-run -a flowmend pvpython examples/cylinder.py FOLDER PICTURE.png

FOLDER holds mesh.xml and mean_stress.fld: a cylinder of diameter 1 at the origin, at Re 150.
"""

import sys
from pathlib import Path

from paraview import simple

from flowmend.paraview_plugin.scripting import side_by_side, update

folder, picture = Path(sys.argv[1]), sys.argv[2]

dns = simple.FlowmendReader(
    FileNames=[str(folder / "mean_stress.fld")], Mesh=str(folder / "mesh.xml")
)
grid = simple.Plane(Origin=[-1, -1.25, 0], Point1=[3, -1.25, 0], Point2=[-1, 1.25, 0])
grid.XResolution, grid.YResolution = 8, 5
probes = simple.ResampleWithDataset(SourceDataArrays=update(dns), DestinationMesh=grid)

flow = simple.FlowmendReconstruct(
    Input=probes,
    Walls=dns,  # the hole in the mesh
    Viscosity=1 / 150,
    Model="forcing",  # from velocity alone, although the DNS has stresses too
    Bounds=[-1, 3, -1.5, 1.5],
)
print(update(flow).Status)

comparison = simple.FlowmendCompare(Input=flow, Reference=dns)
print(update(comparison).Status)
simple.SaveScreenshot(picture, side_by_side(comparison, size=(1500, 500)))
