"""The filters and readers in the real pvpython and pvbatch."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread
from paraview_support import environment, eventually, facts, pvpython, workers, write_script
from support import (
    DATA,
    FLOWMEND,
    ROOT,
    SHARED,
    kovasznay,
    needs_shared,
    only,
    percent,
    run,
    taylor_green,
    write_csv,
)

import flowmend
from flowmend.settings import OPTIONS

KOVASZNAY = f"FlowmendReader(FileNames=[{str(DATA / 'kov.fld')!r}], Mesh={str(DATA / 'kov.xml')!r})"


@needs_shared
@pytest.mark.thorough
def test_the_example_shows_dns_reconstruction_and_error(here, screen):
    example = (ROOT / "examples/cylinder.py", SHARED / "cases/cylinder/nektar", "picture.png")
    said = run(*FLOWMEND, "pvpython", *example).stdout
    assert "52 probes" in said
    u, v = (
        float(part.split()[1]) for part in said.partition("E2:")[2].splitlines()[0].split(",")[:2]
    )
    assert (u < 1.6, v < 3) == (True, True)
    dns, reconstruction, error = np.split(imread("picture.png")[60:, :1500, :3], 3, axis=1)
    assert abs(dns - reconstruction).mean() < 0.03 < abs(dns - error).mean()


def test_outputs_and_nothing_is_trained_twice(here):
    pvpython("""
        flow = update(FlowmendReconstruct(Input=table_points(), Viscosity=0.025, Steps=1000))
        tell(points=points(flow), velocity=array(flow, "velocity"), misfit=array(flow, "misfit", 2))
        first, rows = summary(flow), data(flow, 3).GetNumberOfRows()
        seconds = lambda: data(flow, 3).GetColumnByName("seconds").GetValue(rows - 1)
        tell(rows=rows, seconds=seconds(), summary=first, properties=flow.ListProperties())
        tell(suggested=array(flow, "rank", 6), extrapolated=array(flow, "extrapolated"))
        flow.Resolution, flow.ReferenceSpeed, flow.MomentCentre = 11, 1, [0, 0]
        tell(coarse=len(points(update(flow))), coarse_seconds=seconds())
        flow.OutputMesh = Line(Point1=[0, 0.1, 0], Point2=[0.5, 0.1, 0], Resolution=4)
        tell(line=points(update(flow)))
        flow.RunFolder = "saved"
        flow.SaveRun()
        SaveState("state.pvsm")
        flow.Seed = 1
        update(flow)
        tell(other_seconds=seconds())
    """)
    found = facts()
    x, y, _ = np.array(found["points"]).T
    assert percent(np.array(found["velocity"])[:, 0], kovasznay(x, y)["u"]) < 3
    assert (len(found["misfit"]), found["rows"], found["summary"]["probes"]) == (60, 10, "60")
    assert {name.title().replace("_", "") for name in OPTIONS} <= set(found["properties"])
    assert found["summary"]["verdict"] == "sound"
    assert "held-out probes are missed by" in found["summary"]["check"]
    assert (found["suggested"], set(found["extrapolated"])) == ([*range(1, 11)], {0, 1})
    assert (found["coarse"], len(found["line"])) == (121, 5)
    assert found["coarse_seconds"] == found["seconds"] != found["other_seconds"]
    assert flowmend.load("saved").settings.moment_centre == (0, 0)
    pvpython("""
        LoadState("state.pvsm")
        for name, flow in [("state", FindSource("FlowmendReconstruct1")), ("file", OpenDataFile("saved/run.flowmend"))]:
            history = data(update(flow), 3).GetColumnByName("seconds")
            tell(**{name: history.GetValue(history.GetNumberOfValues() - 1)})
        again = FlowmendReconstruct(Input=table_points(), Viscosity=0.025, Steps=300, StartFrom="saved/run.flowmend")
        tell(misfit=max(array(update(again), "misfit", 2)))
    """)
    reopened = facts()
    assert reopened["state"] == reopened["file"] == found["seconds"]
    assert reopened["misfit"] < 0.2
    assert not workers()
    assert not list(Path("scratch").glob("flowmend-*"))


@pytest.mark.parametrize(("change", "count"), [("", 1), ("os.environ['CHANGED'] = '1'", 2)])
def test_one_early_worker_opens_a_run_and_compares_it(here, change, count):
    pvpython(f"""
        def workers():
            children = open("/proc/self/task/%d/children" % os.getpid()).read().split()
            return [pid for pid in children if "flowmend.worker" in open("/proc/%s/cmdline" % pid).read()]
        tell(early=workers())
        {change}
        run = FlowmendRun(FileName={str(DATA / "format1/steady/run.flowmend")!r}, Resolution=9)
        tell(errors=update(FlowmendCompare(Input=run, Reference=run)).Status, later=workers())
        run.Resolution = 5
        tell(points=len(points(update(run))))
    """)
    found = facts()
    assert found["early"] == found["later"][:1] and len(found["later"]) == count
    assert float(found["errors"].split()[2]) < 1e-3 and found["points"] <= 25
    assert not workers()
    assert not list(Path("scratch").glob("flowmend-*"))


def test_what_paraviews_filters_deliver_becomes_the_right_probes(here):
    pvpython(f"""
        dns = {KOVASZNAY}
        flow = FlowmendReconstruct(Input=dns, Train=0)
        def shown(name, source, **settings):
            flow.Input = source
            for key, value in dict(dict(ProbeSpacing=0, ProbeCount=0, Velocity="auto"), **settings).items():
                setattr(flow, key, value)
            update(flow)
            tell(**{{name: [points(flow, 2), array(flow, "velocity", 2)]}})
        shown("spaced", dns, ProbeSpacing=0.5)
        shown("counted", dns, ProbeCount=25)
        flow.Viscosity = 0.025
        wide = Plane(Origin=[-1, 0, 0], Point1=[1, 0, 0], Point2=[-1, 1, 0], XResolution=5, YResolution=3)
        shown("resampled", ResampleWithDataset(SourceDataArrays=dns, DestinationMesh=wide))
        shown("image", ResampleToImage(Input=dns, UseInputBounds=0, SamplingBounds=[-1, 1, 0, 1, 0, 0], SamplingDimensions=[6, 4, 1]))
        shown("selected", ExtractSelection(Input=dns, Selection=SelectionQuerySource(QueryString="id < 30", ElementType=0)))
        shown("cells", PointDatatoCellData(Input=dns))
        shown("blocks", GroupDatasets(Input=[dns, Sphere(), Clip(Input=dns, Invert=0, Crinkleclip=1, ClipType="Plane")]))
        shown("named", Calculator(Input=dns, ResultArrayName="a<b", Function="2*velocity"), Velocity="a<b")
        shown("turned", Transform(Input=dns, TransformAllInputVectors=1, Transform="Transform"))
        flow.Input.Transform.Rotate = [90, 0, 0]
        shown("turned", flow.Input)
    """)
    found = {name: np.array(value) for name, value in facts().items()}
    counts = {
        "spaced": 20,
        "counted": 25,
        "resampled": 16,
        "image": 16,
        "selected": 30,
        "cells": 576,
    }
    assert {name: found[name].shape[1] for name in counts} == counts
    for name in (*counts, "blocks"):
        (x, y, _), (u, _, _) = found[name].transpose(0, 2, 1)
        assert percent(u, kovasznay(x, y)["u"]) < 5, name
    assert 500 < found["blocks"].shape[1] < 784  # the two blocks repeat each other's points
    (x, y, _), (u, _, _) = found["named"].transpose(0, 2, 1)
    assert percent(u, 2 * kovasznay(x, y)["u"]) < 0.1
    (x, y, z), (_, _, w) = found["turned"].transpose(0, 2, 1)
    assert abs(y).max() < 1e-6
    assert percent(w, kovasznay(x, z)["v"]) < 0.1


def test_walls_from_lines_a_slice_and_a_hole(here):
    pvpython("""
        ring = Disk(InnerRadius=0.2, OuterRadius=1, RadialResolution=8, CircumferentialResolution=40)
        swirl = Calculator(Input=ring, ResultArrayName="U", Function="coordsX*jHat - coordsY*iHat")
        flow = FlowmendReconstruct(Input=swirl, Viscosity=1, Train=0, HolesAreWalls=1)
        tell(hole=points(update(flow), 1))
        flow.HolesAreWalls = 0
        flow.Walls = Slice(Input=Sphere(Radius=0.2, ThetaResolution=40, PhiResolution=41))
        flow.Walls.SliceType.Normal = [0, 0, 1]
        tell(slice=points(update(flow), 1))
        flow.Walls = Line(Point1=[-2, -0.7, 0], Point2=[2, -0.7, 0])
        tell(line=points(update(flow), 1), probes=points(flow, 2))
    """)
    found = {name: np.array(value) for name, value in facts().items()}
    for name in ("hole", "slice"):
        assert np.hypot(*found[name].T[:2]) == pytest.approx(0.2, abs=1e-3)
    assert found["line"][:, 1] == pytest.approx(-0.7)
    assert found["probes"][:, 1].min() > -0.7


def test_a_series_of_files_is_gathered_and_plays_on_the_time_slider(here):
    x, y = (axis.ravel() for axis in np.meshgrid(np.linspace(0, 6, 16), np.linspace(0, 3, 9)))
    for i in range(9):
        write_csv(f"frame{i}.txt", {"x": x, "y": y} | only(taylor_green(x, y, i / 4), "u", "v"))
    flowmend.convert("frame*.txt", "timed.csv", frame_interval=0.25)
    pvpython("""
        series = FlowmendReader(FileNames=[f"frame{i}.txt" for i in range(9)])
        flow = FlowmendReconstruct(Input=series, Viscosity=0.05, Steps=1000, Resolution=21, Frames=5)
        tell(indices=failure(flow))
        series.FrameInterval = 0.25
        tell(probes=summary(update(flow))["probes"], times=list(flow.TimestepValues))
        tell(velocity=array(update(flow, 1.5), "velocity"), points=points(flow))
        tell(compared=update(FlowmendCompare(Input=flow, Reference=series), 1.5).Status)
        table = FlowmendReconstruct(Input=table_points("timed.csv"), Viscosity=0.05, Steps=1000, Frames=4)
        table.UpdatePipeline()
        table.UpdatePipelineInformation()
        tell(table_times=list(table.TimestepValues))
    """)
    found = facts()
    assert "Frame Interval" in found["indices"]
    assert found["table_times"] == pytest.approx([0, 2 / 3, 4 / 3, 2])
    assert (found["probes"], found["times"]) == (str(9 * 144), [0, 0.5, 1, 1.5, 2])
    x, y, _ = np.array(found["points"]).T
    assert percent(np.array(found["velocity"])[:, 1], taylor_green(x, y, 1.5)["v"]) < 5
    assert float(found["compared"].split()[2]) < 3


@pytest.mark.parametrize(
    ("source", "settings", "variables", "message"),
    [
        ("table_points()", "", {}, "No viscosity"),
        ("table_points()", "Viscosity=-1", {}, "positive"),
        ("Plane()", "Viscosity=1", {}, "no velocity"),
        ("Wavelet()", "Viscosity=1", {}, "no velocity"),
        (
            "table_points()",
            "Viscosity=1",
            {"FLOWMEND_PYTHON": "/absent/python"},
            "backend was not found",
        ),
        (
            "table_points()",
            "Viscosity=1",
            {"FLOWMEND_PYTHON": "/usr/bin/python3"},
            "flowmend doctor",
        ),
        (
            "table_points()",
            'Viscosity=1, Walls=CSVReader(FileName=["probes.csv"])',
            {},
            "A table has no points",
        ),
    ],
)
def test_a_failed_filter_fails_the_script_but_loses_none_of_its_output(
    here, source, settings, variables, message
):
    script = f"""
        FlowmendReconstruct(Input={source}, {settings}).UpdatePipeline()
        unclosed = open("notes.txt", "w")
        unclosed.write("kept")
    """
    result = pvpython(script, succeeds=False, **variables)
    assert message in result.stdout + result.stderr
    assert Path("notes.txt").read_text() == "kept"


def start_training():
    script = write_script("""
        flow = FlowmendReconstruct(Input=table_points(), Viscosity=0.025, Steps=10**6)
        tell(failure=failure(flow))
        flow.Steps = 600
        tell(recovered=len(points(update(flow))))
    """)
    process = subprocess.Popen([*FLOWMEND, "pvpython", script], env=environment())

    def training():
        with suppress(FileNotFoundError):  # the plugin deletes what it has read
            return any("Training" in p.read_text() for p in Path("scratch").glob("*/reply*.json"))

    eventually(training)
    return process


@pytest.mark.thorough
def test_a_worker_that_is_killed_midway_is_reported_and_replaced(here):
    with start_training() as process:
        os.kill(workers()[0], signal.SIGKILL)
    found = facts()
    assert process.returncode == 0
    assert "was killed" in found["failure"]
    assert found["recovered"] > 1000


def test_killing_paraview_leaves_no_process_and_no_files(here):
    with start_training() as process:
        process.kill()
    eventually(lambda: not workers(), 20)
    assert not list(Path("scratch").glob("flowmend-*"))


@pytest.mark.thorough
def test_two_jobs_of_two_filters_do_not_disturb_each_other(here):
    script = write_script("""
        flows = [FlowmendReconstruct(Input=table_points(), Viscosity=nu, Steps=1000, Resolution=9) for nu in (0.5, 0.25)]
        tell(**{sys.argv[1]: [summary(update(flow))["viscosity"] for flow in flows]})
    """)
    jobs = [
        subprocess.Popen([*FLOWMEND, "pvpython", script, name], env=environment()) for name in "ab"
    ]
    assert [job.wait() for job in jobs] == [0, 0]
    assert facts() == {"a": ["0.5", "0.25"], "b": ["0.5", "0.25"]}


@pytest.mark.thorough
def test_pvbatch_on_two_ranks_trains_once_on_all_probes(here):
    script = write_script("""
        plane = Wavelet(WholeExtent=[0, 9, 0, 9, 0, 0])
        stream = Calculator(Input=plane, ResultArrayName="U", Function="iHat + coordsX*jHat")
        flow = update(FlowmendReconstruct(Input=stream, Viscosity=0.1, Steps=1000, Resolution=9))
        tell(local=data(stream).GetNumberOfPoints(), probes=points(flow, 2), grid=flow.GetDataInformation().GetNumberOfPoints())
        tell(workers=len([name for name in os.listdir("scratch") if name.startswith("flowmend-")]))
    """)
    mpi = [
        "/usr/bin/mpiexec",
        "-n",
        2,
        "--oversubscribe",
        *["--allow-run-as-root"] * (os.geteuid() == 0),
    ]
    run(*mpi, *FLOWMEND, "pvbatch", script, env=environment())
    found = facts()
    assert found["local"] < 100 == len(np.unique(found["probes"], axis=0))
    assert (found["grid"], found["workers"]) == (81, 1)


def test_the_plugin_keeps_to_python_3_9_and_paraviews_own_libraries(here):
    pvpython('tell(modules=sorted({name.split(".")[0] for name in sys.modules}))')
    assert not {"jax", "scipy", "meshio", "shapely"} & set(facts()["modules"])
    check = (
        "import ast, sys; [ast.parse(open(f).read(), feature_version=(3, 9)) for f in sys.argv[1:]]"
    )
    run(
        sys.executable,
        "-c",
        check,
        *ROOT.glob("paraview_plugin/**/*.py"),
        ROOT / "flowmend/settings.py",
    )
