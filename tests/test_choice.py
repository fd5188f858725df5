"""With no model named, the strongest one that the data support."""

import numpy as np
import pytest
from support import KOVASZNAY_BOUNDS, centred, kovasznay, kovasznay_probes, percent, scattered

import flowmend
from flowmend.demo import cylinder, sparse_probes

FLOW, DNS = cylinder()
WAKE = {"wall": DNS["wall"][:, :2], "viscosity": 1 / 150, "progress": False}


def test_a_steady_flow_gets_its_pressure_and_keeps_the_fields_of_a_free_closure():
    run = flowmend.reconstruct(
        kovasznay_probes(), viscosity=1 / 40, bounds=KOVASZNAY_BOUNDS, steps=800, progress=False
    )
    assert run.summary["model"] == "steady"
    assert run.summary["model_reason"] == "the steady equations hold"
    points = scattered(500, 1, x=(-0.4, 0.9), y=(-0.4, 0.9))
    found = run.evaluate(points)
    assert percent(centred(found["p"]), centred(kovasznay(**points)["p"])) < 3
    assert found.keys() >= {"p_modified", "p_bernoulli", "f_x", "fs_x", "curl_f"}
    np.testing.assert_array_equal(found["p_modified"], found["p"])


def test_a_quick_run_does_not_take_a_shedding_wake_for_steady_and_says_what_it_skipped():
    summary = flowmend.reconstruct(sparse_probes(FLOW), effort="quick", **WAKE).summary
    assert summary["model"] == "forcing"
    assert "no steady flow fits" in summary["model_reason"]
    assert "shedding was not looked for" in summary["model_reason"]


@pytest.mark.thorough
def test_a_sparse_wake_is_found_to_shed():
    summary = flowmend.reconstruct(sparse_probes(FLOW), **WAKE).summary
    assert summary["model"] == "harmonic"
    assert summary["period"] == pytest.approx(5.0726, rel=0.01)
