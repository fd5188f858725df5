"""Axisymmetric flows: the kinematics on exact solutions, the walls' mirror images, and training."""

import json

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import centred, circle, cli, only, percent, read_csv, scattered, write_csv
from test_derivatives import nested

import flowmend
from flowmend.backend.calculus.flow import Flow
from flowmend.backend.calculus.jets import Jet
from flowmend.backend.calculus.kinematics import Round
from flowmend.backend.physics.models import MODELS
from flowmend.backend.physics.models.stresses import START
from flowmend.backend.problem.posing import pose
from flowmend.backend.problem.screening import screen
from flowmend.settings import Settings

AXIS, NU = (0, 0, 1, 0), 0.05
CORE = 0.25


def burgers(x, y, xp=np):
    """A vortex that a strain of rate 1 holds together. w is along z."""
    return {"u": x, "v": -y / 2, "w": y * burgers_spin(y**2, xp)}


def burgers_spin(square, xp=np):
    return -0.3 * xp.expm1(-square / (4 * NU)) / square


def hill(x, y):
    """The inside of his spherical vortex, which is exact with viscosity too."""
    square = y**2
    p = (2 * x**2 - x**4 + square**2 - square) / 2 - 10 * NU * x
    return {"u": 1 - x**2 - 2 * square, "v": x * y, "p": p}


def stokes(x, y):
    """Creeping flow round a sphere of radius 1/2."""
    r = np.hypot(x, y)
    a, b = 3 / (8 * r), 1 / (32 * r**3)
    cross = (3 * b - a) / r**2
    return {"u": 1 - a - b + cross * x**2, "v": cross * x * y}


def turned(table, degrees, origin=(0, 0)):
    turn, found = np.exp(1j * np.radians(degrees)), dict(table)
    place = complex(*origin) + turn * (table["x"] + 1j * table["y"])
    found |= {"x": place.real, "y": place.imag}
    if "u" in table:
        velocity = turn * (table["u"] + 1j * table["v"])
        found |= {"u": velocity.real, "v": velocity.imag}
    return found


def exact_flow(outputs, viscosity=NU, angle=0.0, swirl=False):
    """`outputs` takes the distance along the axis and the squared radius."""
    direction = (float(np.cos(angle)), float(np.sin(angle)))
    kinematics, rng = Round(direction, CORE, 0.5, swirl), np.random.default_rng(0)
    own = rng.uniform(-1, 1, (12, 2))
    own[0, 1] = 1e-2 * swirl  # on the axis itself, if the formula allows
    points = jnp.array(own @ np.array([direction, (-direction[1], direction[0])]))

    def jet(name):
        def value(at):
            return outputs(at[..., 0], (at[..., 1] + 0.5) ** 2 - CORE**2)[name]

        return Jet(lambda d: nested(value, d, "xy")(kinematics.inputs(points)), "xy")

    jets = {name: jet(name) for name in outputs(0.1, 0.1)}
    return Flow(kinematics, jets, points, jnp.zeros(2), viscosity), *own.T


def largest(values):
    return float(jnp.abs(values).max())


@pytest.mark.parametrize("angle", [0.0, 2.0])
def test_hills_vortex_balances_only_at_its_own_viscosity(angle):
    def outputs(x, square):
        p = (2 * x**2 - x**4 + square**2 - square) / 2 - 10 * NU * x
        return {"psi": 1 - x**2 - square, "p": p}

    with jax.enable_x64(True):
        flow, x, y = exact_flow(outputs, angle=angle)
        true = turned({"x": x, "y": y} | hill(x, y), np.degrees(angle))
        np.testing.assert_allclose(flow.velocity.value[:2], [true["u"], true["v"]], atol=1e-12)
        np.testing.assert_allclose(flow.vorticity.value, 5 * y, atol=1e-11)
        assert largest(flow.velocity.divergence.value) < 1e-11
        assert largest(flow.steady_momentum) < 1e-10
        assert largest(flow.steady_vorticity) < 1e-9
        assert largest(exact_flow(outputs, 2 * NU, angle)[0].steady_momentum) > 0.1


def test_burgers_vortex_balances_its_swirl_only_at_its_own_viscosity():
    def outputs(x, square):
        return {"psi": x + 0 * square, "swirl": burgers_spin(square, jnp) + 0 * x, "p": -(x**2) / 2}

    with jax.enable_x64(True):
        flow, x, y = exact_flow(outputs, swirl=True)
        np.testing.assert_allclose(flow.components["w"], burgers(x, y)["w"], atol=1e-10)
        along, across, around = flow.steady_momentum
        assert max(largest(along), largest(around)) < 1e-6
        # That pressure lacks what would hold the swirl and the inflow.
        np.testing.assert_allclose(across, y / 4 - burgers(x, y)["w"] ** 2 / y, atol=1e-8)
        assert largest(exact_flow(outputs, 2 * NU, swirl=True)[0].steady_momentum[2]) > 0.1


def test_the_stress_round_the_axis_pushes_outward():
    def outputs(x, square):
        none = 0 * x * square
        roots = {"root_all": none + 1 - START, "root_aa": none, "root_ar": none}
        return roots | {"root_rr": none + 1, "psi": none, "p": none}

    with jax.enable_x64(True):
        flow, _, y = exact_flow(outputs)
        found = MODELS["stresses"].fields(flow)
    np.testing.assert_allclose([found["vv"], found["ww"]], [(1 + y**2) ** 2, 1 + 0 * y])
    # -(∂vv/∂r + (vv - ww)/r)
    np.testing.assert_allclose(found["f_y"], -(6 * y + 5 * y**3), atol=1e-12)


def posed(probes, walls=(), **options):
    return pose(probes, walls, None, Settings(**{"viscosity": NU, "axis": AXIS} | options))


def round_the_sphere(count, y=(0, 1.5)):
    points = scattered(count, x=(-1.5, 1.5), y=y)
    points = {name: c[np.hypot(*points.values()) > 0.5] for name, c in points.items()}
    return points | stokes(**points)


HALF = circle(count=120)[:61] * [1, 1 - 1e-12]
SPHERES = {
    "whole": circle(count=120),
    "upper half": HALF,
    "lower half, backwards": HALF[::-1] * [1, -1],
    "closed along the axis": np.vstack([HALF[20:], [[0, 0]], HALF[:21]]),
}


@pytest.mark.parametrize("low", [0, -0.3, -1.5])
@pytest.mark.parametrize("drawn", SPHERES)
def test_a_sphere_has_its_whole_area_however_it_is_drawn(drawn, low):
    domain = posed(round_the_sphere(80), [SPHERES[drawn]], bounds=(-1.5, 1.5, low, 1.5)).domain
    assert len(domain.bodies) == 1
    assert all(map(domain.holds_whole, domain.walls))
    area = sum(np.trapezoid(domain.breadths(wall.points), wall.arc) for wall in domain.walls)
    assert area == pytest.approx(np.pi, rel=0.02)


@given(st.floats(0, 360), st.booleans())
def test_a_pipes_wall_on_one_side_or_both_bounds_both(degrees, both):
    points = scattered(100, x=(0, 3), y=(-0.5, 0.5))
    probes = turned(points | {"u": 1 - 4 * points["y"] ** 2, "v": 0 * points["y"]}, degrees, (7, 2))

    def line(x, y):
        return np.column_stack(
            list(turned({"x": np.array(x), "y": np.array(y)}, degrees, (7, 2)).values())
        )

    walls = [line([-9.0, 9], [y, y]) for y in (0.5, -0.5)[: 1 + both]]
    domain = posed(probes, walls, axis=line([0.0, 1], [0.0, 0]).ravel()).domain
    inside = domain.contains(line([1.5] * 4, [-0.52, -0.45, 0.45, 0.52]))
    assert inside.tolist() == [False, True, True, False]
    assert len(domain.walls) == 2


def test_probes_beyond_the_bounds_count_through_their_mirror_images():
    points = scattered(50, x=(-1, 1), y=(-1, 1))
    stresses = {"uu": 1 + 0 * points["x"], "uv": points["y"], "vv": 2 + 0 * points["x"]}
    probes = posed(points | burgers(**points) | stresses, bounds=(-1, 1, 0, 1)).probes
    assert len(probes["x"]) == 50
    for name, true in (burgers(probes["x"], probes["y"]) | {"uv": probes["y"]}).items():
        np.testing.assert_allclose(probes[name], true, atol=1e-12)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"axis": (0, 0.2, 1, 0.2)}, "crosses the axis, but is not symmetric"),
        ({"axis": (1, 1, 1, 1)}, "two different points"),
        ({"model": "harmonic"}, "for plane flows"),
        ({"wall_conditions": "1"}, "spin=RATE"),
        ({"wall_conditions": "spin=1", "axis": None}, "Give the axis"),
    ],
)
def test_what_does_not_go_with_an_axis_is_refused(options, message):
    with pytest.raises(flowmend.InputError, match=message):
        posed(round_the_sphere(60), [circle()], **options)


@pytest.mark.parametrize(("degrees", "low"), [(0, 0), (0, -0.7), (90, -0.7)])
def test_a_round_flow_is_refused_as_a_plane_one_and_its_axis_is_named(degrees, low):
    points = scattered(60, x=(-0.7, 0.7), y=(low, 0.7))
    probes = turned(points | only(hill(**points), "u", "v"), degrees, (3, 1))
    with pytest.raises(flowmend.InputError, match="axisymmetric.*--axis") as refusal:
        flowmend.reconstruct(probes, viscosity=NU, progress=False)
    ends = np.array(str(refusal.value).partition("--axis")[2].rstrip(".").split(), float)
    assert ends[[1, 3] if degrees == 0 else [0, 2]] == pytest.approx(3 if degrees else 1, abs=0.03)
    assert screen(posed(probes, axis=ends), refusing=True).leak < 0.05


def narrowed(power, depth, low):
    """Few probes in a duct whose flow rate goes with this power of its width."""
    x, share = scattered(40, x=(0, 6), share=(low, 1)).values()
    along = np.linspace(0, 6, 100)
    width, wall = (1 - depth * np.exp(-2 * (own - 2) ** 2) for own in (x, along))
    u = (1 - share**2) / width**power
    probes = {"x": x, "y": share * width, "u": u, "v": u * share * 4 * (x - 2) * (1 - width)}
    walls = [np.c_[along, side * wall] for side in (1, low) if side]
    return posed(probes, walls, axis=None, bounds=(0, 6, 1.5 * low, 1.5))


@pytest.mark.parametrize("low", [0, -1])
def test_the_walls_tell_a_round_duct_from_a_plane_one_with_few_probes(low):
    with pytest.raises(flowmend.InputError, match=r"axisymmetric.*--axis \S+ 0 \S+ 0\."):
        screen(narrowed(2, 0.5, low), refusing=True)
    for depth in (-0.5, 0, 0.3, 0.5):
        screen(narrowed(1, depth, low), refusing=True)


def test_a_symmetric_plane_flow_that_leaks_is_not_taken_for_a_round_one():
    x, y = scattered(80, x=(-1, 1), y=(-1, 1)).values()
    probes = {
        "x": x,
        "y": y,
        "u": 1 + np.cos(2 * y) * np.sin(x),
        "v": -0.7 * np.sin(2 * y) * np.cos(x),
    }
    assert screen(posed(probes, axis=None), refusing=True).leak > 0.05


def test_a_pipe_has_poiseuilles_pressure_and_friction_on_the_command_line(here):
    points = scattered(40, x=(0, 3), y=(-0.5, 0.5))
    write_csv("probes.csv", points | {"u": 2 - 8 * points["y"] ** 2, "v": 0 * points["y"]})
    write_csv("wall.csv", {"x": [0, 3], "y": [0.5, 0.5]})
    options = ["--viscosity", NU, "--axis", *AXIS, "--bounds", 0, 3, -0.5, 0.5, "--steps", 800]
    said = cli("reconstruct", "probes.csv", "-o", "run", "--wall", "wall.csv", *options).stdout
    assert "steady: the steady equations hold" in said
    write_csv("axis.csv", {"x": [0.5, 2.5], "y": [0, 0]})
    cli("evaluate", "run", "--at", "axis.csv", "-o", "found.csv")
    found, summary = read_csv("found.csv"), json.loads((here / "run/summary.json").read_text())
    assert found["u"] == pytest.approx(2, rel=0.01)
    assert np.diff(found["p"]) / 2 == pytest.approx(-32 * NU, rel=0.02)  # a channel has half that
    drag = sum(wall["friction_force"][0] for wall in summary["walls"])
    assert drag == pytest.approx(8 * NU * np.pi * 3, rel=0.02)


def test_hills_vortex_about_an_oblique_axis_gets_its_pressure():
    def exact(count, seed):
        points = scattered(count, seed, x=(-0.7, 0.7), y=(-0.7, 0.7))
        return turned(points | hill(**points), 30, (5, -2))

    axis = (5, -2, 5 + np.cos(np.pi / 6), -1.5)
    probes, true = only(exact(80, 0), *"xyuv"), exact(500, 1)
    run = flowmend.reconstruct(probes, viscosity=NU, axis=axis, steps=800, progress=False)
    found = run.evaluate(only(true, "x", "y"))
    known = found["extrapolated"] == 0
    assert percent(found["u"][known], true["u"][known]) < 1
    assert percent(centred(found["p"][known]), centred(true["p"][known])) < 3


@pytest.mark.thorough
def test_burgers_vortex_keeps_the_sense_in_which_its_swirl_is_given(here):
    def exact(count, seed):
        points = scattered(count, seed, x=(-1, 1), y=(-1, 1))
        flow = burgers(**points)
        return points | flow | {"w": abs(flow["w"])}

    bounds, true = (-1, 1, -1, 1), exact(300, 1)
    options = {"viscosity": NU, "axis": AXIS, "bounds": bounds, "steps": 800, "progress": False}
    flowmend.reconstruct(exact(60, 0), "run", **options)
    run = flowmend.load("run")
    assert percent(run.evaluate(only(true, "x", "y"))["w"], true["w"]) < 2
    radii = np.linspace(1e-6, 0.9, 200)
    rise = np.trapezoid(burgers(0, radii)["w"] ** 2 / radii - radii / 4, radii)
    assert np.diff(run.evaluate([[0, 0], [0, 0.9]])["p"]) == pytest.approx(rise, rel=0.03)


@pytest.mark.thorough
def test_a_sphere_that_spins_in_a_creeping_flow_has_stokes_drag_and_torque():
    probes = round_the_sphere(80)
    options = {"wall": HALF, "wall_conditions": "spin=2", "viscosity": 5, "axis": AXIS}
    options |= {"bounds": (-1.5, 1.5, 0, 1.5), "density": 2, "steps": 1000, "progress": False}
    with pytest.raises(flowmend.InputError, match="no probe measures the swirl"):
        flowmend.reconstruct(probes, **options)
    probes["w"] = 2 * probes["y"] * (0.5 / np.hypot(probes["x"], probes["y"])) ** 3
    run = flowmend.reconstruct(probes, **options)
    assert run.summary["force"] == pytest.approx([3 * np.pi * 5, 0], rel=0.04)
    assert run.summary["force_N"][0] == 2 * run.summary["force"][0]
    assert run.summary["walls"][0]["moment"] == pytest.approx(-np.pi * 5 * 2, rel=0.1)


def test_a_decaying_pipe_flow_gives_its_viscosity():
    from scipy.special import j0, jn_zeros

    root = jn_zeros(0, 1)[0]
    points = scattered(600, x=(0, 2), y=(0, 1), t=(0, 3))
    u = j0(root * points["y"]) * np.exp(-(root**2) * NU * points["t"])
    run = flowmend.reconstruct(
        points | {"u": u, "v": 0 * u},
        wall=[(0, 1), (2, 1)],
        axis=AXIS,
        identify="viscosity",
        steps=800,
        progress=False,
    )
    assert run.summary["viscosity"] == pytest.approx(NU, rel=0.03)
