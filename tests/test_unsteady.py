"""Short trainings of the unsteady model on Taylor-Green vortices."""

import numpy as np
import pytest
from support import (
    SHARED,
    however_sound,
    needs_shared,
    only,
    percent,
    read_csv,
    scattered,
    taylor_green,
)

import flowmend

BOX = {"x": (0, 2 * np.pi), "y": (0, np.pi)}
BOTH = ("viscosity", "convection")


def samples(count=3000, duration=4.0, seed=0, **flow):
    points = scattered(count, seed, **BOX, t=(0, duration))
    return points | only(taylor_green(**points, **flow), "u", "v")


@pytest.fixture(scope="module")
def carried():
    return flowmend.reconstruct(
        samples(), identify=BOTH, steps=1400, pressure_origin=(1, 1), progress=False
    )


def test_both_coefficients_are_found_without_a_starting_value(carried):
    assert carried.summary["viscosity"] == pytest.approx(0.05, rel=0.02)
    assert carried.summary["convection"] == pytest.approx(1, rel=0.005)
    assert carried.history["viscosity"][-1] == carried.summary["viscosity"]


def test_pressure_has_one_reference_at_all_times(carried):
    points = scattered(500, 1, x=(0.2, 6), y=(0.2, 3), t=(0.1, 3.9))
    exact = taylor_green(**points)["p"] - taylor_green(1, 1, points["t"])["p"]
    assert percent(carried.evaluate(points)["p"], exact) < 3


def test_the_run_is_a_time_series_that_compares_with_itself(carried, here):
    carried.save("run")
    assert np.isnan(carried.evaluate([[1, 1, 5]])["u"][0])
    series = flowmend.read("run/fields.pvd")
    assert np.unique(series.point_data["t"]) == pytest.approx(carried.times)
    assert flowmend.compare("run", "run/fields.pvd").errors["p"]["E2"] < 1e-3
    with pytest.raises(flowmend.InputError, match="Give a time"):
        carried.evaluate([[1, 1]])


def test_at_rest_the_convection_hides_in_the_pressure():
    run = flowmend.reconstruct(samples(stream=0), identify=BOTH, steps=1400, progress=False)
    assert run.summary["undetermined"] == ["convection"]
    assert run.summary["convection"] is None
    assert run.summary["viscosity"] == pytest.approx(0.05, rel=0.03)
    assert "p" not in run.evaluate([[1, 1, 1]])


@pytest.mark.parametrize("periods", [10, pytest.param(50, marks=pytest.mark.thorough)])
def test_many_periods_train_in_windows_that_share_a_coefficient(periods):
    duration, flow = periods * 2 * np.pi, {"viscosity": 0.001}
    run = flowmend.reconstruct(
        samples(800 * periods, duration, **flow),
        identify="convection",
        steps=700,
        progress=False,
        **flow,
    )
    assert run.summary["windows"] > periods / 5
    assert run.summary["convection"] == pytest.approx(1, rel=0.01)
    points = scattered(5000, 1, x=(0.2, 6), y=(0.2, 3), t=(1, duration - 1))
    assert percent(run.evaluate(points)["v"], taylor_green(**points, **flow)["v"]) < 7


def test_taps_early_in_a_long_record_set_the_pressures_level_throughout():
    flow = {"viscosity": 0.001}
    taps = scattered(20, x=(1, 1), y=(1, 1), t=(0, 3))
    taps["p"] = 5 + taylor_green(**taps, **flow)["p"]
    run = flowmend.reconstruct(
        samples(4000, 25, **flow), pressure=taps, steps=700, progress=False, **flow
    )
    assert run.summary["windows"] > 1
    assert "at other times" in run.summary["pressure_reference"]
    assert run.evaluate(only(taps, "x", "y", "t"))["p"] == pytest.approx(taps["p"], abs=1e-4)
    later = run.evaluate([[*run.solution.pressure_origin, time] for time in (5, 12, 24)])["p"]
    assert later == pytest.approx(later[0], abs=1e-5)
    assert later[0] == pytest.approx(5, abs=0.6)


@pytest.mark.thorough
def test_a_steady_inlet_holds_the_inflow_still():
    inlet = {"x": np.full(50, 0.01), "y": np.full(50, 0.4), "t": np.linspace(0.1, 3.9, 50)}
    options = {"viscosity": 0.05, "bounds": (0, 2 * np.pi, 0, np.pi), "progress": False}
    free, steady = (
        however_sound(samples(), steady_inlet=on, steps=300, **options).evaluate(inlet)["u"].std()
        for on in (False, True)
    )
    assert steady < 0.5 * free


def test_a_time_range_limits_the_run():
    run = however_sound(samples(), identify=BOTH, time_range=(1, 2), steps=100, progress=False)
    assert run.summary["times"] == pytest.approx([1, 2], abs=0.02)
    assert run.summary["probes"]["used"] == pytest.approx(750, rel=0.15)


@pytest.mark.thorough
def test_the_identification_papers_recipe_has_its_network(monkeypatch):
    monkeypatch.setattr("flowmend.backend.training.recipes.IDENTIFICATION_POINTS", 200)
    run = however_sound(
        samples(300),
        identify=BOTH,
        recipe="identification-paper",
        steps=200,
        polish=50,
        progress=False,
    )
    assert sum(layer.size for layer in run.solution.weights[0]) == 3062
    assert run.history["loss"][-1] < 0.7 * run.history["loss"][0]


@needs_shared
def test_lift_and_drag_over_one_period_of_shedding(here):
    dns = np.load(SHARED / "cases/cylinder/unsteady.npz")
    t, y, x = np.meshgrid(dns["t"], dns["y"], dns["x"], indexing="ij")
    flowmend.reconstruct(
        {"x": x, "y": y, "t": t, "u": dns["u"], "v": dns["v"]},
        "run",
        wall=SHARED / "cases/cylinder/wall.csv",
        viscosity=1 / 150,
        probe_count=5000,
        reference_speed=1,
        reference_length=1,
        reference_direction=0,
        steps=3000,
        progress=False,
    )
    forces = read_csv("run/forces.csv")
    assert forces["Cd"].mean() == pytest.approx(1.4563, rel=0.03)
    assert np.ptp(forces["Cl"]) / 2 == pytest.approx(0.5705, rel=0.06)
