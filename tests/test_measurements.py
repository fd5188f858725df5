"""Probes that see one component or the speed alone, and a stereo w."""

import numpy as np
import pytest
from support import KOVASZNAY_BOUNDS as BOUNDS
from support import (
    centred,
    cli,
    however_sound,
    kovasznay,
    kovasznay_probes,
    only,
    percent,
    read_csv,
    scattered,
    write_csv,
)

import flowmend

OPTIONS = {"viscosity": 1 / 40, "bounds": BOUNDS, "steps": 1000, "progress": False}
POINTS = scattered(400, 1, x=BOUNDS[:2], y=BOUNDS[2:])
TRUE = kovasznay(**POINTS)


def velocity_error(found):
    return percent(np.r_[found["u"], found["v"]], np.r_[TRUE["u"], TRUE["v"]])


def test_u_alone_gives_v_and_the_pressure_on_the_command_line(here):
    write_csv("wire.csv", only(kovasznay_probes(120), "x", "y", "u"))
    options = ["--viscosity", 1 / 40, "--bounds", *BOUNDS, "--steps", 1000]
    assert "u alone" in cli("reconstruct", "wire.csv", "-o", "run", *options).stdout
    cli("evaluate", "run", "--at", write_csv("points.csv", POINTS), "-o", "found.csv")
    found = read_csv("found.csv")
    assert percent(found["v"], TRUE["v"]) < 5
    assert percent(centred(found["p"]), centred(TRUE["p"])) < 5


def test_a_free_closure_owns_up_to_the_cross_flow_that_u_alone_cannot_show():
    probes = only(kovasznay_probes(120), "x", "y", "u")
    run = however_sound(probes, model="forcing", **OPTIONS)
    expected = run.summary["expected_error"]["velocity"]
    assert expected > 1.5
    assert velocity_error(run.evaluate(POINTS)) < 3 * expected


def test_speeds_need_the_streams_direction_and_then_give_the_velocity():
    """Downstream, where the flow runs one way: a speed does not show where it turns back."""
    probes, points = (scattered(150, seed, x=(0.5, 2), y=BOUNDS[2:]) for seed in (0, 1))
    probes["speed"] = np.hypot(*only(kovasznay(**probes), "u", "v").values())
    options = OPTIONS | {"bounds": None}
    with pytest.raises(flowmend.InputError, match="--reference-direction"):
        flowmend.reconstruct(probes, **options)
    run = flowmend.reconstruct(probes, reference_direction=0, **options)
    assert run.summary["measured"] == ["speed"]
    found, true = run.evaluate(points), kovasznay(**points)
    inside = np.isfinite(found["u"])
    assert percent(found["u"][inside], true["u"][inside]) < 1
    assert percent(found["v"][inside], true["v"][inside]) < 25


@pytest.mark.parametrize("size", [pytest.param(0.2, marks=pytest.mark.thorough), 10])
def test_a_stereo_w_is_kept_and_does_the_plane_no_harm(here, size):
    def w(table):
        return size * (1 + 0.5 * np.sin(3 * table["x"]) * np.cos(3 * table["y"]))

    probes = kovasznay_probes(100)
    flowmend.reconstruct(probes | {"w": w(probes)}, "run", **OPTIONS)
    run = flowmend.load("run")
    found = run.evaluate(POINTS)
    assert percent(found["w"], w(POINTS)) < min(2, 3 * max(run.summary["expected_error"]["w"], 0.5))
    assert velocity_error(found) < 1
    assert not run.summary["unused"]
