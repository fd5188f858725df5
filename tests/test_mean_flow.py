"""Short trainings of the mean-flow models, through the Python API."""

import numpy as np
import pytest
from support import (
    KOVASZNAY_BOUNDS,
    centred,
    however_sound,
    kovasznay,
    kovasznay_probes,
    only,
    percent,
    scattered,
)

import flowmend
from flowmend.demo import cylinder, sparse_probes

KOVASZNAY = {"viscosity": 1 / 40, "bounds": KOVASZNAY_BOUNDS, "progress": False}
FORCING = KOVASZNAY | {"model": "forcing"}
POINTS = scattered(500, 1, x=(-0.4, 0.9), y=(-0.4, 0.9))
FLOW, DNS = cylinder()
CYLINDER = {
    "wall": DNS["wall"][:, :2],
    "viscosity": 1 / 150,
    "bounds": (-1, 3, -1.5, 1.5),
    "progress": False,
}


@pytest.fixture(scope="module")
def wake():
    references = {"reference_speed": 1, "reference_length": 1, "reference_direction": 0}
    return flowmend.reconstruct(
        sparse_probes(FLOW), model="forcing", steps=1800, **CYLINDER, **references
    )


def test_52_probes_give_the_cylinders_wake(wake):
    errors = flowmend.compare(wake, FLOW).errors
    assert wake.summary["probes"]["used"] == 52
    assert errors["u"]["E2"] < 2
    assert errors["v"]["E2"] < 3.5
    assert "p" not in errors  # only p - φ is known


def test_wall_values_and_forces_follow_from_velocity_alone(wake):
    x, y, p, cf = DNS["wall"].T
    order = np.argsort(np.arctan2(wake.wall["y"], wake.wall["x"]))

    def found(name):
        angles = np.arctan2(wake.wall["y"], wake.wall["x"])[order]
        return np.interp(np.arctan2(y, x), angles, wake.wall[name][order], period=2 * np.pi)

    assert percent(found("Cf"), cf) < 3
    assert percent(centred(found("p")), centred(p)) < 5
    assert found("Cp").max() == pytest.approx(1.04, abs=0.05)
    assert wake.summary["Cd_friction"] == pytest.approx(0.3090, rel=0.03)
    assert wake.summary["Cd_pressure"] == pytest.approx(1.1474, rel=0.05)
    assert abs(wake.summary["Cl"]) < 0.05
    upper = max(wake.summary["walls"][0]["separation"], key=lambda point: point[1])
    assert upper[0] == pytest.approx(x[(y > 0) & (cf > 0) & (x < 0.4)].max(), abs=0.03)


def test_the_solenoidal_forcing_keeps_the_curl_and_has_no_divergence(wake):
    x, y = np.meshgrid(np.linspace(1, 2.5, 76), np.linspace(-1, 1, 101))
    fields = {
        name: c.reshape(x.shape)
        for name, c in wake.evaluate(
            {"x": x, "y": y},
        ).items()
    }

    def d(name, axis):
        return np.gradient(fields[name], 0.02, axis="yx".index(axis))

    curl = d("fs_y", "x") - d("fs_x", "y")
    assert percent(curl, d("f_y", "x") - d("f_x", "y")) < 1
    assert np.linalg.norm(d("fs_x", "x") + d("fs_y", "y")) < 0.1 * np.linalg.norm(curl)


def test_stresses_and_taps_in_water_give_pascals_and_newtons():
    size, speed, density, air = 0.004, 0.0375, 998.0, 101_325.0

    def placed(x, y):  # far from the origin, and flowing along +y
        return {"x": 1.25 - size * y, "y": 0.5 + size * x}

    probes = {
        k: c.astype(float)
        for k, c in sparse_probes(FLOW, ("x", "y", "u", "v", "uu", "uv", "vv")).items()
    }
    x, y, p, _ = DNS["wall"].T
    run = flowmend.reconstruct(
        placed(probes["x"], probes["y"])
        | {"u": -speed * probes["v"], "v": speed * probes["u"]}
        | {
            "uu": speed**2 * probes["vv"],
            "uv": -(speed**2) * probes["uv"],
            "vv": speed**2 * probes["uu"],
        },
        wall=placed(x, y),
        pressure=placed(x[::45], y[::45]) | {"p [Pa]": air + density * speed**2 * p[::45]},
        viscosity=speed * size / 150,
        density=density,
        reference_speed=speed,
        reference_length=size,
        reference_direction=90,
        reference_pressure=air,
        model="stresses",
        effort="quick",
        progress=False,
    )
    assert run.summary["Cd"] == pytest.approx(DNS["cd"], rel=0.04)
    assert run.summary["force_N_per_m"][1] == pytest.approx(
        density * speed**2 * size * DNS["cd"] / 2, rel=0.04
    )
    found = run.evaluate(placed(FLOW["x"], FLOW["y"]))
    known = np.isfinite(found["p"]) & np.isfinite(FLOW["p"])
    assert percent(found["Cp"][known], 2 * FLOW["p"][known].astype(float)) < 8
    assert np.nanmean(found["p_Pa"]) == pytest.approx(air, abs=1)
    assert percent(found["uv"][known], -(speed**2) * FLOW["uv"][known].astype(float)) < 20


def test_zero_stresses_give_kovasznays_pressure_with_a_stated_origin():
    probes = kovasznay_probes() | dict.fromkeys(("uu", "uv", "vv"), np.zeros(60))
    probes["v"][:5] = np.nan  # not measured
    run = flowmend.reconstruct(
        probes, model="stresses", steps=800, pressure_origin=(0, 0), **KOVASZNAY
    )
    found, exact = run.evaluate(POINTS), kovasznay(**POINTS)
    assert percent(found["u"], exact["u"]) < 1
    assert percent(found["p"], exact["p"]) < 10
    assert run.summary["pressure_reference"] == "p is zero at (0, 0)"


def test_noise_is_estimated_and_removed():
    probes, rng = kovasznay_probes(5000), np.random.default_rng(2)
    probes |= {name: probes[name] + rng.normal(0, 0.05, 5000) for name in "uv"}
    run = flowmend.reconstruct(probes, steps=800, **FORCING)
    assert run.summary["noise"] == pytest.approx(0.05, rel=0.05)
    assert np.std(run.evaluate(POINTS)["u"] - kovasznay(**POINTS)["u"]) < 0.01


@pytest.mark.thorough
def test_a_steady_inlet_has_no_forcing():
    inlet = {"x": np.full(50, -0.5), "y": np.linspace(0.3, 0.7, 50)}
    free, steady = (
        np.abs(
            flowmend.reconstruct(
                kovasznay_probes(), steps=1000, steady_inlet=on, **FORCING
            ).evaluate(inlet)["f_x"]
        ).mean()
        for on in (False, True)
    )
    assert steady < 0.2 * free


def test_polish_lowers_the_loss_and_an_earlier_run_is_a_head_start():
    probes = kovasznay_probes()
    run = however_sound(probes, steps=300, polish=10, **KOVASZNAY)
    assert run.summary["stop_reason"].startswith("L-BFGS-B")
    assert run.history["loss"][-1] < run.history["loss"][3]
    again = however_sound(kovasznay_probes(seed=5), steps=100, start=run, **KOVASZNAY)
    assert again.history["misfit"][0] < 0.5 * run.history["misfit"][0]


def test_an_earlier_run_is_a_head_start_in_another_window_and_for_a_faster_flow(wake):
    part = {name: c[FLOW["x"] < 1.5] for name, c in only(FLOW, "x", "y", "u", "v").items()}
    options = CYLINDER | {"bounds": (-1, 1.5, -1, 1.5), "probe_count": 60, "steps": 100}
    zoomed = however_sound(part, start=wake, **options)
    probes = sparse_probes(FLOW)
    probes |= {name: 3 * probes[name] for name in "uv"}
    faster = however_sound(probes, start=wake, **CYLINDER | {"viscosity": 3 / 150, "steps": 100})
    assert zoomed.history["misfit"][0] < 0.04
    assert faster.history["misfit"][0] < 3 * 0.04


def test_bernoullis_pressure_ends_where_friction_lowers_the_head_of_a_duct():
    points = scattered(80, x=(0, 4), y=(-0.5, 0.5))
    run = flowmend.reconstruct(
        points | {"u": 1 - 4 * points["y"] ** 2, "v": 0 * points["y"]},
        wall=[np.array([(-1, y), (5, y)]) for y in (-0.5, 0.5)],
        bounds=(0, 4, -0.5, 0.5),
        viscosity=0.01,
        steps=500,
        progress=False,
    )
    assert np.isnan(run.evaluate([[2, 0]])["p_bernoulli"])


def test_the_mean_flow_papers_recipe_trains_primitive_variables(monkeypatch):
    monkeypatch.setattr("flowmend.backend.training.recipes.MEAN_FLOW_POINTS", 200)
    run = however_sound(
        kovasznay_probes(), recipe="mean-flow-paper", steps=150, polish=30, **KOVASZNAY
    )
    assert run.solution.network.outputs == ("u", "v", "p", "f_x", "f_y")
    assert run.solution.network.widths == (100,) * 7
    assert run.history["misfit"][-1] < 0.5 * run.history["misfit"][0]
    assert np.isfinite(run.evaluate(POINTS)["curl_f"]).all()


@pytest.mark.thorough
def test_dense_stresses_give_the_curl_of_the_forcing():
    measured = only(FLOW, "x", "y", "u", "v", "uu", "uv", "vv")
    run = flowmend.reconstruct(
        measured, model="stresses", probe_spacing=0.06, steps=1000, **CYLINDER
    )
    assert flowmend.compare(run, FLOW).errors["curl_f"]["E2"] < 30
