"""The defaults on flows in other units, with other walls, and with dirty data."""

import numpy as np
import pytest
from support import (
    KOVASZNAY_BOUNDS,
    SHARED,
    circle,
    however_sound,
    kovasznay,
    kovasznay_probes,
    needs_shared,
    percent,
    scattered,
)

import flowmend
from flowmend.demo import cylinder, sparse_probes

KOVASZNAY = {"viscosity": 1 / 40, "bounds": KOVASZNAY_BOUNDS, "model": "forcing", "progress": False}
POINTS = scattered(500, 1, x=(-0.4, 0.9), y=(-0.4, 0.9))
FLOW, DNS = cylinder()
PROBES = sparse_probes(FLOW)


def seen_from(matrix=((1, 0), (0, 1)), size=1.0, speed=1.0, origin=(0, 0)):
    """The cylinder's wake and force, reconstructed in another frame and brought back."""

    def placed(points):
        return origin + size * points.astype(float) @ np.transpose(matrix)

    x, y = placed(np.c_[PROBES["x"], PROBES["y"]]).T
    u, v = speed * np.dot(matrix, [PROBES["u"], PROBES["v"]])
    run = flowmend.reconstruct(
        {"x": x, "y": y, "u": u, "v": v},
        wall=placed(DNS["wall"][:, :2]),
        viscosity=size * speed / 150,
        model="forcing",
        steps=1000,
        progress=False,
    )
    found = run.evaluate(
        placed(np.column_stack(list(scattered(2000, x=(0.55, 3), y=(-1.2, 1.2)).values())))
    )
    return np.c_[found["u"], found["v"]] @ matrix / speed, np.dot(run.summary["force"], matrix) / (
        size * speed**2
    )


@pytest.fixture(scope="module")
def plain():
    return seen_from()


@pytest.mark.parametrize(
    ("frame", "tolerance"),
    [
        ({"size": 4.0, "speed": 37.5, "origin": (1e6, -2e6)}, 0.5),  # in millimetres, far away
        pytest.param({"matrix": ((-1, 0), (0, 1))}, 2, marks=pytest.mark.thorough),
        ({"matrix": ((0.8, -0.6), (0.6, 0.8))}, 2),
    ],
    ids=["millimetres", "mirrored", "rotated"],
)
def test_the_frame_has_no_say(plain, frame, tolerance):
    velocity, force = seen_from(**frame)
    assert percent(velocity, plain[0]) < tolerance
    assert percent(force, plain[1]) < 2 * tolerance


def test_row_order_and_repeated_probes_change_nothing():
    probes, rows = (
        kovasznay_probes(),
        np.random.default_rng(0).permutation([*range(60), *range(20), 7]),
    )
    first, second = (
        however_sound(own, steps=200, **KOVASZNAY)
        for own in (probes, {name: c[rows] for name, c in probes.items()})
    )
    assert second.summary["probes"]["repeated"] == 21
    np.testing.assert_array_equal(first.evaluate(POINTS)["u"], second.evaluate(POINTS)["u"])


def test_wild_vectors_are_marked_and_a_gap_is_filled():
    probes, rng = kovasznay_probes(3000), np.random.default_rng(3)
    probes["valid"] = np.hypot(probes["x"] - 0.3, probes["y"] - 0.3) > 0.15
    wild = rng.random(3000) < 0.04
    probes["u"] = probes["u"] + rng.normal(0, 0.01, 3000) + wild * rng.uniform(0.5, 3, 3000)
    run = flowmend.reconstruct(probes, steps=800, **KOVASZNAY)
    assert set(run.probes["x"][run.probes["wild"] > 0]) == set(probes["x"][wild & probes["valid"]])
    assert percent(run.evaluate(POINTS)["u"], kovasznay(**POINTS)["u"]) < 0.5
    found = run.evaluate([[0.3, 0.3], [0.7, 0.7]])
    assert found["extrapolated"].tolist() == [1, 0]
    assert found["u"][0] == pytest.approx(kovasznay(0.3, 0.3)["u"], abs=0.02)
    assert run.summary["divergence"]["share_of_vorticity"] < 0.01


def test_vectors_count_by_their_stated_errors():
    probes = kovasznay_probes(3000)
    poor = np.arange(3000) % 3 == 0
    probes["u"] = probes["u"] + 0.05 * poor  # too small an error to be wild
    errors = dict.fromkeys(("u_err", "v_err"), np.where(poor, 0.05, 0.005))
    unstated, stated = (
        np.mean(
            flowmend.reconstruct(own, steps=1000, **KOVASZNAY).evaluate(POINTS)["u"]
            - kovasznay(**POINTS)["u"]
        )
        for own in (probes, probes | errors)
    )
    assert unstated > 0.01
    assert abs(stated) < 0.003


def test_a_plane_that_leaks_degrades_gently_and_says_how_much():
    probes = kovasznay_probes(3000)
    probes["v"] = probes["v"] + 0.1 * (probes["y"] - 0.25)
    run = flowmend.reconstruct(probes, steps=1000, **KOVASZNAY)
    assert run.summary["divergence"]["rms"] == pytest.approx(0.1, rel=0.25)
    assert percent(run.evaluate(POINTS)["u"], kovasznay(**POINTS)["u"]) < 4


def test_a_rotating_cylinder_feels_its_torque():
    probes = scattered(200, x=(-2, 2), y=(-2, 2))
    swirl = 0.5 / (probes["x"] ** 2 + probes["y"] ** 2)  # the wall at radius 0.5 has speed 1
    probes |= {"u": -swirl * probes["y"], "v": swirl * probes["x"]}
    run = flowmend.reconstruct(
        probes, wall=circle()[::-1], wall_conditions="1", viscosity=0.1, steps=800, progress=False
    )
    assert run.evaluate([[0.5, 0]])["v"][0] == pytest.approx(1, abs=0.01)
    assert run.summary["walls"][0]["moment"] == pytest.approx(-4 * np.pi * 0.1 * 0.5, rel=0.03)


def test_a_line_of_symmetry_lets_the_flow_slip():
    probes = scattered(50, x=(-0.5, 1), y=(0.05, 1))
    probes |= {name: kovasznay(**probes)[name] for name in "uv"}
    wall = np.array([[-1, 0.5], [2, 0.5]])
    below = {name: column[probes["y"] < 0.45] for name, column in probes.items()}
    run = flowmend.reconstruct(
        below,
        wall=wall,
        wall_conditions="symmetry",
        steps=800,
        **KOVASZNAY | {"bounds": (-0.5, 1, 0, 0.5)},
    )
    on_line = run.evaluate({"x": np.linspace(-0.2, 0.8, 20), "y": np.full(20, 0.5)})
    assert percent(on_line["u"], kovasznay(on_line["x"], 0.5)["u"]) < 3
    assert abs(on_line["vorticity"]).max() < 0.15
    assert not run.wall["friction"].any()


@pytest.mark.thorough
def test_a_hidden_wall_gives_lift_and_outer_pressure_but_no_friction(here):
    def potential_flow(x, y):
        z = x + 1j * y
        conjugate = 1 - 0.25 / z**2 + 1j / (2 * np.pi * z)  # a clockwise circulation of 1
        return {"x": x, "y": y, "u": conjugate.real, "v": -conjugate.imag}

    probes = potential_flow(**scattered(400, x=(-2, 2), y=(-2, 2)))
    references = {"reference_speed": 1, "reference_length": 1, "reference_direction": 0}
    run = flowmend.reconstruct(
        probes,
        "run",
        wall=circle(0.49),
        viscosity=1e-5,
        model="eddy",
        steps=800,
        progress=False,
        **references,
    )
    assert not run.summary["walls"][0]["layer_resolved"]
    assert np.isnan(run.wall["friction"]).all()
    on_wall = potential_flow(run.wall["x"], run.wall["y"])
    assert percent(run.wall["Cp"], 1 - on_wall["u"] ** 2 - on_wall["v"] ** 2) < 15
    assert run.summary["force"] == [None, None]
    assert run.summary["Cl"] == pytest.approx(2, rel=0.03)
    circulation = run.summary["control_volumes"]["circulation"]
    assert -1.03 < circulation["lowest"] < circulation["highest"] < -0.97
    exact = potential_flow(np.array([-1.0, 0, 0, 1]), np.array([0.0, 1, -1, 0.5]))
    found = run.evaluate(np.c_[exact["x"], exact["y"]])
    assert found["Cp_bernoulli"] == pytest.approx(1 - exact["u"] ** 2 - exact["v"] ** 2, abs=0.04)
    assert "p" not in found


@needs_shared
def test_a_stalled_aerofoils_lift_from_its_davis_file():
    case = SHARED / "cases/naca0012_piv_a15"
    references = {"reference_speed": 10, "reference_length": 0.1, "reference_direction": 0}
    run = flowmend.reconstruct(
        case / "B00001.dat",
        wall=case / "wall.csv",
        wall_unit="m",
        length_unit="mm",
        velocity_unit="m/s",
        viscosity=1.5e-5,
        progress=False,
        **references,
    )
    assert -0.66 < run.summary["Cl"] < -0.5
    assert 0.08 < run.summary["Cd"] < 0.25
    assert 0.6 < run.wall["Cp"].max() < 1.2  # at the stagnation point
    assert run.summary["expected_error"].keys() >= {"p", "force"}
    assert run.summary["probes"]["wild"] > 0
    outer, wake = run.evaluate([[0.03, -0.08], [0.12, -0.02]])["p_bernoulli"]
    assert np.isfinite(outer)
    assert np.isnan(wake)
