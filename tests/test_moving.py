"""Walls that move: where the fluid is, how fast the walls go, and exact flows round them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import centred, circle, cli, only, percent, read_csv, scattered, write_csv

import flowmend
from flowmend.backend.problem.posing import pose
from flowmend.settings import Settings

BOUNDS, NU = (-2, 2, -1.5, 1.5), 0.05
TIMES = np.linspace(0, 2, 21)


def over_time(outline_at, times=TIMES):
    outlines = [outline_at(time) for time in times]
    places = np.concatenate(outlines)
    return np.c_[places.real, places.imag, np.repeat(times, list(map(len, outlines)))]


def ring(count=60):
    return circle(1, count=count) @ [1, 1j]


def ellipse(t, count=60):
    """It orbits the origin as it turns, like a part of a rigid wheel."""
    return (0.5 + 0.5 * ring(count).real + 0.25j * ring(count).imag) * np.exp(1j * t)


def in_ellipse(x, y, t):
    own = (x + 1j * y) * np.exp(-1j * t)
    return np.hypot((own.real - 0.5) / 0.5, own.imag / 0.25)


def wheel(count, seed=0):
    points = scattered(count, seed, x=BOUNDS[:2], y=BOUNDS[2:], t=(0, 2))
    x, y, t = (c[in_ellipse(**points) > 1.01] for c in points.values())
    return {"x": x, "y": y, "t": t, "u": -y, "v": x, "p": (x**2 + y**2) / 2}


def posed(wall, probes=None, **options):
    probes = only(wheel(400), *"xytuv") if probes is None else probes
    return pose(probes, [wall], None, Settings(viscosity=NU, bounds=BOUNDS, **options))


@given(st.booleans(), st.booleans(), st.booleans())
def test_the_solid_follows_its_outlines_between_their_times(backwards, material, unclosed):
    def outline(t):
        own = ellipse(t, 60 if material else 60 + round(10 * t))[:: -1 if backwards else 1]
        return own[:-1] if unclosed else own

    domain = posed(over_time(outline)).domain
    points = scattered(3000, x=(-1.2, 1.2), y=(-1.2, 1.2), t=(0, 2))
    clear = abs(in_ellipse(**points) - 1) > 0.02
    inside = domain.contains(np.column_stack(list(points.values())))
    assert (inside == (in_ellipse(**points) > 1))[clear].all()

    times = np.linspace(0, 2, 200)
    on = domain.on_walls(np.arange(200) * 0.618 % 1, times)
    assert domain.contains(np.c_[on.points, times]).all()
    assert not domain.contains(np.c_[on.points - 0.01 * on.normals, times]).any()
    slip = on.velocity[:, :2] - on.points[:, ::-1] * [-1, 1]
    assert abs((slip * on.normals).sum(1)).max() < 0.05
    assert (abs(slip).max() < 0.01) == material == domain.walls[0].motion.material


def test_an_open_wall_that_moves_has_its_solid_behind_it():
    x = np.linspace(-2.5, 2.5, 40)
    probes = only(wheel(400), *"xytuv")
    probes = {name: c[probes["y"] > -0.5] for name, c in probes.items()}
    domain = posed(over_time(lambda t: x + 1j * (0.2 * np.sin(x - t) - 1)), probes).domain
    points = np.array([[1.6, -0.9, 0], [1.6, -0.9, 1.6], [1.6, -1.1, 1.6]])
    assert domain.contains(points).tolist() == [False, True, False]


def test_a_tap_rides_on_the_wall():
    nose = ellipse(TIMES[:, None])[:, 0] * 0.999
    taps = {"x": nose.real, "y": nose.imag, "t": TIMES, "p": 0.5 + 0 * TIMES}
    settings = Settings(viscosity=NU, bounds=BOUNDS)
    found = pose(only(wheel(400), *"xytuv"), [over_time(ellipse)], taps, settings).taps
    assert np.hypot(found["x"], found["y"]) == pytest.approx(np.ones(21), abs=5e-4)


@pytest.mark.parametrize(
    ("wall", "names", "message"),
    [
        (over_time(ellipse), "xyuv", "moves, but the data have no times"),
        (over_time(ellipse, TIMES[:10]), "xytuv", "from t = 0 to 0.9.*--time-range"),
        (over_time(ellipse, TIMES[::20]), "xytuv", "too far to follow"),
        (over_time(lambda t: 1000 * ellipse(t) + 9000), "xytuv", "never enters the domain"),
    ],
)
def test_outlines_that_cannot_be_followed_are_refused(wall, names, message):
    with pytest.raises(flowmend.InputError, match=message):
        posed(wall, only(wheel(400), *names))


def test_a_body_on_a_wheel_of_fluid_is_pushed_towards_the_hub(here):
    write_csv("probes.csv", only(wheel(500), *"xytuv"))
    write_csv("wall.csv", dict(zip("xyt", over_time(ellipse).T, strict=True)))
    options = ["--viscosity", NU, "--bounds", *BOUNDS, "--steps", 800, "--resolution", 33]
    cli("reconstruct", "probes.csv", "--wall", "wall.csv", "-o", "run", *options)
    forces = read_csv("run/forces.csv")
    true = -0.5 * (np.pi * 0.5 * 0.25) * np.exp(1j * forces["t"])  # as the fluid that it displaces
    assert percent(forces["force_x"] + 1j * forces["force_y"], true) < 4

    run, true = flowmend.load("run"), wheel(400, 1)
    found = run.evaluate(only(true, "x", "y"), time=1.05)
    solid = in_ellipse(true["x"], true["y"], 1.05) < 1
    assert solid.any()
    assert (np.isnan(found["u"]) == solid).all()
    assert percent(centred(found["p"][~solid]), centred(true["p"][~solid])) < 2
    wall = read_csv("run/wall.csv")
    assert in_ellipse(wall["x"], wall["y"], wall["t"]) == pytest.approx(1, abs=0.01)


def test_a_cylinder_that_turns_as_it_drifts_feels_the_torque_of_its_vortex():
    points = scattered(1000, x=BOUNDS[:2], y=BOUNDS[2:], t=(0, 2))
    own = points["x"] + 1j * points["y"] - 0.5 * (points["t"] - 1)
    velocity = 0.5 + 2j * 0.25 / own.conj()
    probes = points | {"u": velocity.real, "v": velocity.imag}
    run = flowmend.reconstruct(
        {name: c[abs(own) > 0.5] for name, c in probes.items()},
        wall=over_time(lambda t: 0.5 * (t - 1) + 0.5 * ring(120) * np.exp(2j * t)),
        viscosity=NU,
        bounds=BOUNDS,
        steps=1600,
        progress=False,
    )
    assert run.forces["moment"].mean() == pytest.approx(-4 * np.pi * NU * 2 * 0.25, rel=0.04)
    assert abs(np.array(run.summary["force"])).max() < 0.02
    assert run.summary["expected_error"]["friction"] < 20
