"""Round flows, moving walls and single components, in the real pvpython."""

import numpy as np
import pytest
from paraview_support import facts, pvpython
from support import cli, kovasznay, kovasznay_probes, only, percent, scattered, write_csv
from test_moving import BOUNDS, NU, TIMES, ellipse, in_ellipse, over_time, wheel

import flowmend


def test_a_swirling_pipe_flow_is_shown_revolved(here):
    points = scattered(40, x=(0, 3), y=(-0.5, 0.5))
    radius = points["y"]
    write_csv("pipe.csv", points | {"u": 2 - 8 * radius**2, "v": 0 * radius, "w": radius})
    write_csv("wall.csv", {"x": [0, 3], "y": [0.5, 0.5]})
    pvpython("""
        flow = FlowmendReconstruct(Input=table_points("pipe.csv"), Walls=FlowmendReader(FileNames=["wall.csv"]))
        flow.Viscosity, flow.WallConditions, flow.Bounds = 0.05, "spin=1", [0, 3, -0.5, 0.5]
        flow.Steps, flow.Resolution, flow.Revolve = 800, 31, 270
        tell(plane=failure(flow))
        flow.Axis = [0, 0, 1, 0]
        tell(status=str(update(flow).Status), points=points(flow), velocity=array(flow, "velocity"))
        tell(wall=points(flow, 1), friction=array(flow, "friction", 1))
        for port, measure in enumerate(["Volume", "Area"]):
            sums = servermanager.Fetch(IntegrateVariables(Input=flow[port]))
            tell(**{measure: sums.GetCellData().GetArray(measure).GetValue(0)})
        flow.RunFolder = "run"
        flow.SaveRun()
    """)
    found = facts()
    assert "Give its Axis" in found["plane"]
    assert found["status"].startswith("Steady model")
    assert "Why this model: the steady equations hold" in found["status"]
    _, y, z = np.array(found["points"]).T
    true = np.c_[2 - 8 * (y**2 + z**2), -z, y]
    assert percent(np.array(found["velocity"]), true) < 1
    assert found["Volume"] == pytest.approx(0.75 * 3 * np.pi / 4, rel=0.01)
    assert found["Area"] == pytest.approx(0.75 * 3 * np.pi, rel=0.01)
    assert np.hypot(*np.array(found["wall"]).T[1:]) == pytest.approx(0.5)
    assert np.median(np.abs(found["friction"])) == pytest.approx(8 * 0.05, rel=0.03)
    cli("evaluate", "run", "--revolve", 270, "-o", "volume.vtu")
    assert flowmend.read("volume.vtu").points == pytest.approx(np.array(found["points"]))


@pytest.mark.thorough
def test_walls_and_solids_follow_the_time(here):
    write_csv("wheel.csv", only(wheel(500), *"xytuv"))
    write_csv("wall.csv", dict(zip("xyt", over_time(ellipse).T, strict=True)))
    pvpython(f"""
        series, table = FlowmendReader(FileNames=["wall.csv"]), table_points("wall.csv")
        flow = FlowmendReconstruct(Input=table_points("wheel.csv"), Walls=series, Viscosity={NU}, Train=0)
        flow.Bounds, flow.Steps, flow.Resolution = {BOUNDS}, 800, 65
        tell(times=list(update(flow).TimestepValues), preview=points(update(flow, 1.5), 1))
        flow.Train = 1
        for name, walls, when in [("series", series, 0.45), ("table", table, 1.75)]:
            flow.Walls = walls
            update(flow, when)
            fluid = vtk_to_numpy(data(flow).GetCells().GetConnectivityArray()).tolist()
            tell(**{{name: [points(flow), fluid, points(flow, 1), array(flow, "pressure", 1)]}})
        tell(forces=[vtk_to_numpy(data(flow, 7).GetColumnByName(name)).tolist() for name in ("t", "force_x", "force_y")])
    """)
    found = facts()
    assert found["times"] == pytest.approx(TIMES, abs=0.01)
    assert in_ellipse(*np.array(found["preview"]).T[:2], 1.5) == pytest.approx(1, abs=0.01)
    for name, time in [("series", 0.45), ("table", 1.75)]:
        grid, fluid, wall, pressure = map(np.array, found[name])
        outside = np.flatnonzero(in_ellipse(*grid.T[:2], time) > 1.02)
        assert in_ellipse(*grid[fluid].T[:2], time).min() > 0.99
        assert len(np.setdiff1d(outside, fluid)) < 4
        assert in_ellipse(*wall.T[:2], time) == pytest.approx(1, abs=0.01)
        assert np.ptp(pressure - (wall**2).sum(1) / 2) < 0.05
    time, *force = np.array(found["forces"])
    displaced = -0.5 * (np.pi * 0.5 * 0.25) * np.array([np.cos(time), np.sin(time)])
    assert (time[0], time[-1]) == pytest.approx((0, 2), abs=0.01)
    assert percent(np.array(force), displaced) < 5


@pytest.mark.thorough
@pytest.mark.parametrize("name", ["speed", "u", "w"])
def test_one_component_the_speed_alone_and_a_stereo_w(here, name):
    probes = kovasznay_probes(120)
    probes |= {"speed": np.hypot(probes["u"], probes["v"]), "w": 1 + probes["x"] * probes["y"]}
    measured = [*"uvw"] if name == "w" else [name]
    write_csv("data.csv", only(probes, "x", "y", *measured))
    pvpython("""
        flow = FlowmendReconstruct(Input=FlowmendReader(FileNames=["data.csv"]), Viscosity=0.025)
        flow.Model, flow.Steps, flow.Resolution, flow.ReferenceDirection = "steady", 1000, 21, [0]
        arrays = data(update(flow), 2).GetPointData()
        names = [arrays.GetArrayName(i) for i in range(arrays.GetNumberOfArrays())]
        tell(shown={own: array(flow, own, 2) for own in names}, said=summary(flow).get("measured"))
        tell(points=points(flow), velocity=array(flow, "velocity"))
    """)
    found = facts()
    (x, y, _), shown = np.array(found["points"]).T, found["shown"]
    true = np.c_[kovasznay(x, y)["u"], kovasznay(x, y)["v"], (name == "w") * (1 + x * y)]
    assert percent(np.array(found["velocity"]), true) < (10 if name == "speed" else 3)
    parts = [shown[f"{own}_misfit"] for own in measured]
    assert shown["misfit"] == pytest.approx(np.linalg.norm(parts, axis=0))
    assert ("velocity" in shown) == (name == "w")  # what was not measured is no zero
    assert found["said"] == (None if name == "w" else f"{name} alone")
