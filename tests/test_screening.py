"""What the probes say of themselves, and which of them are held out, with no training."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import (
    KOVASZNAY_BOUNDS,
    circle,
    kovasznay,
    kovasznay_probes,
    only,
    scattered,
    taylor_green,
)

from flowmend.backend.analysis.holdout import folds
from flowmend.backend.problem.posing import pose
from flowmend.backend.problem.screening import screen
from flowmend.demo import cylinder, sparse_probes
from flowmend.settings import Settings

FLOW, DNS = cylinder()
PROBES = {name: column.astype(float) for name, column in sparse_probes(FLOW).items()}


def posed(probes, walls=(), **options):
    return pose(probes, walls, None, Settings(viscosity=0.025, **options))


@pytest.mark.parametrize(
    ("u", "v", "slip"),
    [
        (PROBES["u"], PROBES["v"], ""),
        (PROBES["u"], -PROBES["v"], "v changes sign"),
        (-PROBES["u"], PROBES["v"], "v changes sign"),
        (PROBES["v"], PROBES["u"], "u and v are swapped"),
        (-PROBES["v"], PROBES["u"], "u and v are swapped and one changes sign"),
    ],
)
def test_a_slip_is_named_by_what_would_conserve_mass(u, v, slip):
    found = screen(posed(PROBES | {"u": u, "v": v}))
    assert found.slip == slip
    assert found.leak > 0.4 if slip else found.leak == 0


def test_vortices_that_would_also_conserve_mass_if_swapped_are_no_slip():
    points = scattered(100, x=(0, np.pi), y=(0, np.pi))
    found = screen(posed(points | only(taylor_green(**points, t=0, stream=0), "u", "v")))
    assert (found.slip, found.leak) == ("", 0)


def test_divergence_and_vorticity_are_those_of_the_data():
    points = scattered(150, x=(0, 2 * np.pi), y=(0, 2 * np.pi))
    x, y = points["x"], points["y"]
    problem = posed(points | {"u": np.sin(y) + 0.3 * np.sin(x), "v": np.cos(x)})
    found, time = screen(problem), problem.scales.time
    assert found.divergence / time == pytest.approx(0.3 / 2**0.5, rel=0.1)
    assert found.vorticity / time == pytest.approx(1, rel=0.1)
    assert not found.slip


@settings(max_examples=8)
@given(st.integers(0, 59), st.floats(20, 400))
def test_a_placeholder_anywhere_leaves_the_scales_alone(row, value):
    clean = kovasznay_probes()
    spoiled = posed(clean | {"u": np.where(np.arange(60) == row, value, clean["u"])})
    assert spoiled.probes["u"][spoiled.absurd].tolist() == [value]
    assert spoiled.scales.speed == pytest.approx(posed(clean).scales.speed, rel=0.05)


def test_a_thin_jet_is_no_placeholder():
    x, y = (a.ravel() for a in np.meshgrid(np.linspace(0, 1, 15), np.linspace(-0.5, 0.5, 15)))
    assert not posed({"x": x, "y": y, "u": np.where(y == 0, 50, 1.0), "v": 0 * x}).absurd.any()


def test_a_lost_sign_is_suspected_and_a_clean_wake_is_not():
    lost = (PROBES["x"] == 0.5) & (PROBES["y"] == 0.75)
    problem = posed(PROBES | {"u": np.where(lost, -1, 1) * PROBES["u"]})
    (row,) = screen(problem).suspects
    assert (problem.probes["x"][row], problem.probes["y"][row]) == (0.5, 0.75)
    assert not screen(posed(PROBES)).suspects


def held(probes):
    problem = posed(probes)
    found = folds(problem, np.random.default_rng(0))
    return found.grouped, {name: c[found.number >= 0] for name, c in problem.probes.items()}


def test_whole_inner_traverses_are_held_out():
    x, y = (a.ravel() for a in np.meshgrid(np.linspace(-0.5, 1, 6), np.linspace(-0.5, 1, 90)))
    grouped, probes = held({"x": x, "y": y} | only(kovasznay(x, y), "u", "v"))
    stations, counts = np.unique(probes["x"], return_counts=True)
    assert (grouped, counts.tolist()) == (True, [90, 90])
    assert -0.5 < stations.min() < stations.max() < 1


def test_whole_frames_are_held_out_if_they_are_far_apart():
    grid = np.meshgrid(np.linspace(0, 6, 60), np.linspace(0, 3, 30), np.linspace(0, 8, 9))
    points = dict(zip("xyt", (a.ravel() for a in grid), strict=True))
    grouped, probes = held(points | only(taylor_green(**points), "u", "v"))
    assert (grouped, np.unique(probes["t"], return_counts=True)[1].tolist()) == (True, [1800] * 2)


def test_whole_clusters_are_held_out_and_scattered_probes_singly():
    probes, rng = kovasznay_probes(30), np.random.default_rng(0)
    points = {axis: probes[axis].repeat(5) + rng.normal(0, 1e-3, 150) for axis in "xy"}
    grouped, clustered = held(points | only(kovasznay(**points), "u", "v"))
    assert (grouped, len(clustered["x"]) % 5) == (True, 0)
    grouped, single = held(kovasznay_probes(80))
    assert (grouped, len(single["x"])) == (False, 20)


def test_a_clipped_body_keeps_its_scale_and_a_closed_floor_is_no_body():
    whole = posed(PROBES, [circle()], bounds=(-9, 9, -9, 9))
    clipped = posed(PROBES, [circle()], bounds=(-0.3, 9, -9, 9))
    assert clipped.scales.length == whole.scales.length == pytest.approx(1, rel=0.01)
    assert clipped.regime == whole.regime
    floor = np.array([(-2, -0.4), (2, -0.4), (2, -1), (-2, -1), (-2, -0.4)])
    assert not posed(kovasznay_probes(), [floor], bounds=KOVASZNAY_BOUNDS).domain.bodies
