"""Table To Points takes the position columns away, and their units with them."""

import pytest
from paraview_support import facts, pvpython
from support import kovasznay_probes, write_csv


def test_units_reach_the_filter_unless_the_points_were_moved(here):
    probes = kovasznay_probes()
    labels = {"x": "x [mm]", "y": "y [mm]", "u": "u [m/s]", "v": "v [m/s]"}
    write_csv("mm.csv", {labels[name]: column for name, column in probes.items()})
    pvpython("""
        table = TableToPoints(Input=CSVReader(FileName=["mm.csv"]), XColumn="x [mm]", YColumn="y [mm]", a2DPoints=1)
        scaled = Transform(Input=table)
        scaled.Transform.Scale = [0.001] * 3
        for name, source in (("plain", MaskPoints(Input=table, OnRatio=1)), ("scaled", scaled)):
            flow = update(FlowmendReconstruct(Input=source, Viscosity=1e-6, Train=0))
            tell(**{name: max(point[1] for point in points(flow, 2))})
    """)
    top = probes["y"].max() / 1000
    assert facts() == pytest.approx({"plain": top, "scaled": top})
