"""Tables, outlines and statuses as a newcomer meets them, in the real pvpython."""

import os
from pathlib import Path

import numpy as np
import pytest
from paraview_support import facts, pvpython
from support import DATA, circle, write_csv

GAPPY = "x,y,u,v\n0,0,1,0\n1,0,2,\n0,1,,3\n1,1,4,0\n2,2,5,6\n"


def test_the_reader_opens_tables_with_their_gaps_and_units_and_outlines_as_lines(here):
    Path("gappy.csv").write_text(GAPPY.replace("x,y,u,v", "x [mm],y [mm],u [cm/s],v [cm/s]"))
    square = [[0, 0], [0, 1], [1, 1], [1, 0]]
    bodies = np.r_[circle(count=12), np.add(square, 2)]
    write_csv("wall.csv", dict(zip("xy", bodies.T, strict=True)) | {"body": np.arange(17) > 12})
    write_csv(
        "samples.csv", dict(zip("xytuv", np.random.default_rng(0).random((5, 50)), strict=True))
    )
    pvpython("""
        table, wall, samples = (update(FlowmendReader(FileNames=[f"{name}.csv"])) for name in ("gappy", "wall", "samples"))
        tell(places=points(table), velocity=array(table, "velocity"), outline=points(wall), samples=len(array(samples, "t")))
        tell(cells=[data(wall).GetCell(i).GetClassName() for i in range(data(wall).GetNumberOfCells())])
        tell(in_scripts=OpenDataFile("gappy.csv").GetXMLName())
    """)
    found = facts()
    assert found["places"][-1] == [0.002, 0.002, 0]
    velocity = np.array(found["velocity"])[:3, :2]
    assert velocity == pytest.approx(
        np.array([[1, 0], [2, np.nan], [np.nan, 3]]) / 100, nan_ok=True
    )
    assert np.array(found["outline"])[:, :2] == pytest.approx(bodies)
    assert found["cells"] == ["vtkLine"] * (12 + 3)
    assert (found["samples"], found["in_scripts"]) == (50, "CSVReader")


def test_the_zeros_of_paraviews_own_csv_reader_never_train(here):
    Path("gappy.csv").write_text(GAPPY)
    Path("placeless.csv").write_text(GAPPY.replace("2,2,5", ",2,5"))
    pvpython("""
        flow = FlowmendReconstruct(Input=table_points("gappy.csv"), Viscosity=1, Train=0)
        tell(velocity=array(update(flow), "velocity", 2), upstream=array(flow.Input, "v"))
        gappy = flow.Input
        flow.Input = Calculator(Input=gappy, ResultArrayName="U", Function="u*iHat + v*jHat")
        tell(mixed=failure(flow))
        flow.Input = table_points("placeless.csv")
        tell(placeless=failure(flow))
        flow.Input = gappy
        update(flow)
    """)
    found = facts()
    velocity = np.array(found["velocity"])[:, :2]
    assert (np.isnan(velocity).sum(), (velocity == 0).sum()) == (2, 2)
    assert found["upstream"] == [0, 0, 3, 0, 6]
    assert "empty cells of 'u'" in found["mixed"] and "Flowmend Reader" in found["mixed"]
    assert "empty cells of 'x'" in found["placeless"]


def test_statuses_keep_apart_and_bounds_have_labels(here, screen):
    pvpython("""
        flows = [FlowmendReconstruct(Input=table_points(), Viscosity=1, Train=0) for _ in range(3)]
        texts = [Show(flow[5]) for flow in flows]
        tell(places=[str(text.WindowLocation) for text in texts], report=str(update(flows[0]).GetPropertyValue("Report")))
        labels = flows[0].SMProxy.GetProperty("Bounds").GetHints().GetNestedElement(0)
        tell(labels=[labels.GetNestedElement(i).GetAttribute("label") for i in range(4)])
    """)
    found = facts()
    assert len(set(found["places"])) == 3
    assert found["report"].startswith("Probes: 60.")
    assert found["labels"] == ["X0", "X1", "Y0", "Y1"]


def test_side_by_side_says_what_it_lacks_and_leaves_no_empty_layout(here):
    script = f"""
        from flowmend.paraview_plugin.scripting import side_by_side
        errors = FlowmendCompare(Input=FlowmendRun(FileName={str(DATA / "format1/steady/run.flowmend")!r}))
        errors.SideBySide()
        tell(layouts=len(GetLayouts()))
        errors.Reference = table_points()
        try:
            side_by_side(errors, "T")
        except FlowmendError as error:
            tell(unknown=str(error))
    """
    result, found = pvpython(script, succeeds=False), facts()
    assert "no comparison to show yet" in result.stdout + result.stderr
    assert found["layouts"] == 0 and "speed" in found["unknown"]


def test_the_users_own_start_up_file_still_runs(here):
    Path("mine").mkdir()
    Path("mine/usercustomize.py").write_text("MINE = 7")
    paths = os.pathsep.join(filter(None, [str(here / "mine"), os.environ.get("PYTHONPATH")]))
    pvpython(
        'tell(mine=sys.modules["usercustomize"].MINE, ours=bool(FlowmendReconstruct))',
        PYTHONPATH=paths,
    )
    assert facts() == {"mine": 7, "ours": True}
