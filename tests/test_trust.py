"""Error bars, the check on held-out probes, and where to measure next."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from scipy.stats import spearmanr
from support import (
    KOVASZNAY_BOUNDS,
    cli,
    however_sound,
    kovasznay,
    kovasznay_probes,
    read_csv,
    scattered,
)

import flowmend
from flowmend.demo import cylinder, sparse_probes

FLOW, DNS = cylinder()


@pytest.fixture(scope="module")
def wake():
    return flowmend.reconstruct(
        sparse_probes(FLOW),
        wall=DNS["wall"][:, :2],
        viscosity=1 / 150,
        bounds=(-1, 3, -1.5, 1.5),
        uncertainty=True,
        reference_speed=1,
        reference_length=1,
        reference_direction=0,
        steps=2000,
        progress=False,
    )


def test_error_bars_cover_the_error_and_follow_it(wake):
    found = wake.evaluate(FLOW)
    error = np.concatenate([abs(found[name] - FLOW[name]) for name in "uv"])
    std = np.concatenate([found[f"{name}_std"] for name in "uv"])[np.isfinite(error)]
    error = error[np.isfinite(error)]
    assert np.mean(error > 2 * std) < 0.15
    assert np.linalg.norm(std) < 3 * np.linalg.norm(error)
    assert spearmanr(std, error).statistic > 0.4
    stated = 100 * np.linalg.norm(std) / np.sqrt(np.nansum(found["u"] ** 2 + found["v"] ** 2))
    assert stated == pytest.approx(wake.summary["expected_error"]["velocity"], rel=0.1)


def test_the_drags_interval_holds_the_truth(wake):
    low, high = wake.summary["intervals"]["Cd"]
    assert 0.6 * DNS["cd"] < low < DNS["cd"] < high < 1.4 * DNS["cd"]
    expected, wall = wake.summary["expected_error"], wake.wall
    halves = np.ptp(wake.summary["intervals"]["force"], axis=1) / 2
    stated = 100 * np.linalg.norm(halves / 2) / np.linalg.norm(wake.summary["force"])
    assert stated == pytest.approx(expected["force"], rel=0.01)
    stated = 100 * np.linalg.norm(wall["friction_std"]) / np.linalg.norm(wall["friction"])
    assert stated == pytest.approx(expected["friction"], rel=0.1)


def test_a_saved_run_keeps_its_error_bars_and_suggests_places_in_the_wake(wake, here):
    wake.save("run", results=False)
    assert flowmend.load("run").summary == wake.summary
    cli("suggest", "run", "--count", 6, "-o", "next.csv")
    found = read_csv("next.csv")
    places = np.c_[found["x"], found["y"]]
    assert found["rank"].tolist() == [1, 2, 3, 4, 5, 6]
    assert (found["x"] > 0).all()
    assert pdist(places).min() > 0.15
    assert cdist(places, np.c_[wake.probes["x"], wake.probes["y"]]).min() > 0.08
    with pytest.raises(flowmend.InputError, match="whole number from 1"):
        wake.suggest(0)


def test_the_check_tells_a_flow_from_noise():
    options = {"viscosity": 1 / 40, "bounds": KOVASZNAY_BOUNDS, "steps": 800, "progress": False}
    probes = kovasznay_probes()
    noise = probes | {"u": probes["u"] + np.random.default_rng(0).normal(0, 0.2, 60)}
    clean, noisy = (however_sound(own, **options) for own in (probes, noise))
    check = clean.summary["check"]
    assert check["probes"] == 14
    assert check["error"] < 0.5 * check["spline_error"]
    assert noisy.summary["check"]["error"] > 0.1
    assert (
        noisy.summary["expected_error"]["velocity"]
        > 10
        > clean.summary["expected_error"]["velocity"]
    )
    assert clean.evaluate([[-0.5, -0.5], [0.2, 0.2]])["extrapolated"].tolist() == [1, 0]


@pytest.mark.thorough
def test_stated_noise_reaches_the_error_bars():
    probes, rng = kovasznay_probes(), np.random.default_rng(1)
    probes |= {name: probes[name] + rng.normal(0, 0.03, 60) for name in "uv"}
    run = flowmend.reconstruct(
        probes,
        viscosity=1 / 40,
        bounds=KOVASZNAY_BOUNDS,
        noise=0.03,
        uncertainty=True,
        steps=1000,
        progress=False,
    )
    points = scattered(1000, 1, x=(-0.4, 0.9), y=(-0.4, 0.9))
    found = run.evaluate(points)
    scores = (found["u"] - kovasznay(**points)["u"]) / found["u_std"]
    assert 0.3 < np.sqrt(np.mean(scores**2)) < 1.5
