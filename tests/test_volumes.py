"""Exact flows in three dimensions, from Python and the command line."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.special import j0, j1
from support import centred, cli, however_sound, only, percent, read_csv, scattered, write_csv
from volumes import CUBE, beltrami, beltrami_tracks, round_sphere, sphere, stokes, tube, write_stl

import flowmend
from flowmend.backend.problem.screening import screen
from flowmend.backend.problem.windows import windows_of
from flowmend.backend.training.choice import train
from flowmend.converters.meshes import table_of
from flowmend.job import Job

NU = 100.0  # so that the flow creeps
DRAG = 6 * np.pi * NU * 0.5


def vector(table, names="uvw"):
    return np.array([table[name] for name in names])


def test_stokes_flow_round_a_sphere(here):
    points, others = round_sphere(200), round_sphere(2000, seed=1)
    write_csv("probes.csv", points | only(stokes(**points, viscosity=NU), *"uvw"))
    true = others | stokes(**others, viscosity=NU)
    write_csv("true.csv", true)
    write_stl(Path("sphere.stl"), sphere())
    references = ["--reference-speed", 1, "--reference-area", np.pi / 4, "--reference-direction", 0]
    said = cli(
        *("reconstruct", "--bounds", *CUBE, "probes.csv", "-o", "run", "--wall", "sphere.stl"),
        *("--viscosity", NU, "--steps", 800, "--density", 2, "--resolution", 21, *references),
    ).stdout
    run = flowmend.load("run")
    assert "of the volume" in said and run.summary["model"] == "steady"
    assert run.summary["force"] == pytest.approx([DRAG, 0, 0], abs=0.03 * DRAG)
    assert run.summary["friction_force"][0] == pytest.approx(2 * DRAG / 3, rel=0.03)
    assert run.summary["Cd"] == pytest.approx(24 * NU, rel=0.03)
    assert run.summary["force_N"][0] == pytest.approx(2 * run.summary["force"][0])
    assert run.summary["walls"][0]["moment"] == pytest.approx([0, 0, 0], abs=0.005 * DRAG)

    errors = json.loads(cli("compare", "run", "true.csv", "--box", *CUBE, "--json").stdout)
    assert errors["u"]["E2"] < 0.5 and errors["p"]["E2"] < 8
    assert errors["u"]["E2"] < 3 * run.summary["expected_error"]["velocity"]
    cli("evaluate", "run", "--at", "true.csv", "-o", "found.csv")
    spin = -0.75 * true["y"] / np.linalg.norm(vector(true, "xyz"), axis=0) ** 3
    assert percent(read_csv("found.csv")["vorticity_z"], spin) < 4

    wall = table_of(flowmend.read("run/walls.vtu"))
    assert wall["Cf"] == pytest.approx(12 * NU * np.hypot(wall["y"], wall["z"]), abs=0.6 * NU)
    assert percent(centred(wall["Cp"]), -12 * NU * wall["x"]) < 8
    grid = run.to_xarray()
    assert dict(grid.sizes) == dict.fromkeys("zyx", 21) and np.isnan(grid["Q"][10, 10, 10])
    assert len(flowmend.read("run/fields.vti").points) == 21**3
    assert run.plot("w").get_title() == "w, z = 0"
    suggested = run.suggest(5)
    assert (np.linalg.norm(vector(suggested, "xyz"), axis=0) > 0.5).all()


def test_tracks_of_beltrami_flow_give_vorticity_pressure_and_viscosity():
    tracks = beltrami_tracks(150, noise=0.001)
    run = flowmend.reconstruct(tracks, identify="viscosity", steps=800, progress=False)
    points = scattered(1000, **dict.fromkeys("xyz", (0.7, 2.5)))
    found, true = run.evaluate(points, time=0.5), beltrami(**points, t=0.5)
    assert percent(vector(found), vector(true)) < 1
    vorticity = vector(found, [f"vorticity_{axis}" for axis in "xyz"])
    assert percent(vorticity, vector(true) - [[0.5], [0], [0]]) < 4
    assert percent(centred(found["p"]), centred(true["p"])) < 8
    assert run.summary["viscosity"] == pytest.approx(0.1, rel=0.1)
    assert run.summary["check"]["grouped"]


def test_tiles_share_one_pressure(here):
    points = scattered(3000, x=(0, 6), y=(0, 3), z=(0, 2), t=(0, 1))
    job = Job.of(points | only(beltrami(**points), *"uvw"), viscosity=0.1, steps=1000, frames=2)
    problem = job.problem
    plan = replace(problem.plan.windows, widest=4 / problem.scales.length)
    windows = windows_of(vector(points, "xyzt").T, 1.0, problem.domain, problem.scales, plan)
    flowmend.Run(train(replace(problem, windows=windows)), job.plane).save("run", results=False)
    run, points = flowmend.load("run"), scattered(2000, 1, x=(0.2, 5.8), y=(0.2, 2.8), z=(0.2, 1.8))
    assert run.summary["tiles"] == 2
    for time in (0.23, 0.81):
        found, true = run.evaluate(points, time=time), beltrami(**points, t=time)
        assert percent(vector(found), vector(true)) < 1.5
        assert percent(centred(found["p"]), centred(true["p"])) < 8
        origin = run.evaluate(run.solution.pressure_origin[None], time=time)
        assert origin["p"] == pytest.approx(0, abs=1e-6)


def test_tiles_follow_the_size_of_the_eddies_and_the_number_of_probes():
    def tiles(side, count):
        points = scattered(count, x=(0, side), y=(0, side), z=(0, side))
        return Job.of(points | only(beltrami(**points, t=0), *"uvw"), viscosity=0.1).problem.tiles

    assert [tiles(3, 20_000), tiles(18, 20_000), tiles(18, 500)] == [1, 8, 1]


def test_two_named_components_keep_their_directions():
    points = scattered(100, **dict.fromkeys("xyz", (0, 4)))
    u, w = (1 + points["x"], -points["z"])
    options = {"viscosity": 0.1, "flip_y": True}
    for places in (points, points | {"y": 0 * u}):
        job = Job.of(places | {"U": u, "W": w}, velocity="U,W", **options)
        probes = job.plane.restore(job.problem.probes)
        assert "v" not in probes and probes["w"] == pytest.approx(-probes["z"])
    with pytest.raises(flowmend.InputError, match="which two.*u=A,v=,w=B"):
        Job.of(points | {"A": u, "B": w}, velocity="A,B", **options)
    named = Job.of(points | {"A": u, "B": w}, columns="u=A,v=,w=B", **options)
    assert named.problem.measured == ("u", "w")


def test_a_lost_sign_is_named():
    points = scattered(200, **dict.fromkeys("xyz", (0, 4)))
    flow = only(beltrami(**points, t=0), *"uvw")
    flow["u"], flow["w"] = (
        flow["u"] + np.sin(points["x"]) * np.cos(points["z"]),
        np.cos(points["x"]) * np.sin(points["z"]) - flow["w"],
    )
    assert screen(Job.of(points | flow, viscosity=0.1).problem).slip == "w changes sign"


@pytest.mark.thorough
@pytest.mark.parametrize("model", ["forcing", "stresses", "eddy", "turbulent"])
def test_every_mean_model_takes_several_planes_round_a_body(here, model):
    points = round_sphere(600)
    points["z"] = np.resize([-1, -0.6, 0, 0.6, 1], len(points["z"]))
    flow = only(stokes(**points, viscosity=1), *"uvw")
    if model == "stresses":
        flow |= {
            name: 1e-3 * (name[0] == name[1]) * flow["u"] ** 2
            for name in ("uu", "uv", "uw", "vv", "vw", "ww")
        }
    viscosity = 1e-5 if model in ("eddy", "turbulent") else 0.2
    options = {"viscosity": viscosity, "steps": 600, "uncertainty": model == "forcing"}
    run = however_sound(points | flow, "run", wall=sphere(), model=model, resolution=15, **options)
    others = round_sphere(1000, 1)
    found, true = run.evaluate(others), stokes(**others, viscosity=1)
    known = np.isfinite(found["u"])
    assert percent(vector(found)[:, known], vector(true)[:, known]) < 6
    assert ("u_std" in found) == (model == "forcing")
    assert ("vw" in found) == (model != "forcing")


@pytest.mark.thorough
def test_a_decaying_pipe_flow_has_its_friction_over_time(here):
    points, nu, zero = (
        scattered(2500, x=(0, 2), y=(-0.5, 0.5), z=(-0.5, 0.5), t=(0, 2)),
        0.02,
        2.404826,
    )
    u = j0(2 * zero * np.hypot(points["y"], points["z"])).clip(0) * np.exp(
        -4 * nu * zero**2 * points["t"]
    )
    options = {
        "wall": tube([-1, 0, 0], [3, 0, 0], 0.5),
        "steps": 800,
        "frames": 3,
        "resolution": 15,
    }
    run = flowmend.reconstruct(
        points | {"u": u, "v": 0 * u, "w": 0 * u}, "run", viscosity=nu, **options
    )
    walls = table_of(flowmend.read("run/walls.pvd"))
    true = 2 * nu * zero * j1(zero) * np.exp(-4 * nu * zero**2 * walls["t"])
    assert percent(walls["friction:0"], true) < min(
        5, 3 * run.summary["expected_error"]["friction"]
    )
