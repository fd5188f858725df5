"""Expected errors and the verdict, through Python, the command line and the filter."""

import json
from dataclasses import replace

import numpy as np
import pytest
from paraview_support import facts, pvpython
from support import (
    KOVASZNAY_BOUNDS,
    centred,
    circle,
    cli,
    however_sound,
    kovasznay,
    kovasznay_probes,
    only,
    percent,
    read_csv,
    scattered,
    taylor_green,
    write_csv,
)

import flowmend
from flowmend.backend.analysis.verdict import assess
from flowmend.backend.solution.assessment import Assessment
from flowmend.demo import cylinder, sparse_probes
from flowmend.headlines import headlines, with_error

FLOW, DNS = cylinder()
PROBES, OUTLINE = sparse_probes(FLOW), DNS["wall"][:, :2]
CYLINDER = {"wall": OUTLINE, "viscosity": 1 / 150, "bounds": (-1, 3, -1.5, 1.5)}
CYLINDER |= {"model": "forcing", "steps": 1000, "progress": False}


def unsound(data, **options):
    with pytest.raises(flowmend.UnsoundError) as raised:
        flowmend.reconstruct(data, **options)
    assert all(reason in str(raised.value) for reason in raised.value.run.summary["reasons"])
    return raised.value.run


def is_honest(expected, true):
    return true / 3 < expected < 6 * max(true, 0.5)


@pytest.fixture(scope="module")
def wake():
    u = np.where((PROBES["x"] == 0.5) & (PROBES["y"] == 0.75), -1, 1) * PROBES["u"]
    u[7] = 99
    return flowmend.reconstruct(
        PROBES | {"u": u, "uu": PROBES["v"] ** 2}, **CYLINDER | {"steps": 2000}
    )


def test_two_wild_probes_among_52_are_discounted_and_the_expected_errors_hold(wake):
    summary, found = wake.summary, wake.evaluate(FLOW)
    assert summary["verdict"] == "sound"
    assert sorted(wake.probes["u"][wake.probes["wild"] > 0]) == pytest.approx([-1.25, 99], abs=0.1)
    known = np.isfinite(FLOW["u"] + found["u"])
    velocity = percent(*(np.r_[own["u"][known], own["v"][known]] for own in (found, FLOW)))
    assert velocity < 3
    assert is_honest(summary["expected_error"]["velocity"], velocity)
    force = percent(np.array(summary["force"]), [DNS["cd"] / 2, 0])
    assert is_honest(summary["expected_error"]["force"], force)


def test_the_printed_summary_says_what_was_assumed_and_left(wake):
    lines = headlines(wake.summary)
    assert lines["Reynolds number"].startswith("14")
    assert lines["model"] == "forcing: as asked"
    assert lines["not used"] == "uu"
    assert lines["force"].count("±") == 2
    assert "none" in lines["divergence"]


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (0.728153, 0.031, "0.73 ± 0.03"),
        (0.728153, 0.0143, "0.728 ± 0.014"),
        (-0.0002, 0.03, "0.00 ± 0.03"),
        (12345.6, 420, "12300 ± 400"),
    ],
)
def test_a_figure_has_the_digits_of_its_error(value, error, text):
    assert with_error(value, error) == text


def test_a_force_that_is_left_out_appears_nowhere_but_with_its_reason(wake):
    left_out = Assessment({"velocity": 2.0}, left_out={"force": "it is 50% uncertain"})
    run = flowmend.Run(replace(wake.solution, assessment=left_out), wake.plane)
    assert "force" not in run.summary
    assert "force" not in run.summary["walls"][0]
    assert np.isfinite(run.wall["friction"]).all()
    assert headlines(run.summary)["no force"] == "it is 50% uncertain"


def test_stresses_that_fail_their_check_leave_the_pressure_out():
    probes = kovasznay_probes() | dict.fromkeys(("uu", "uv", "vv"), np.zeros(60))
    run = flowmend.reconstruct(
        probes,
        viscosity=1 / 40,
        bounds=KOVASZNAY_BOUNDS,
        model="stresses",
        steps=1000,
        effort="quick",
        progress=False,
    )
    points = scattered(500, 1, x=(-0.5, 1), y=(-0.5, 1))
    true = percent(*(centred(own["p"]) for own in (run.evaluate(points), kovasznay(**points))))
    assert is_honest(run.summary["expected_error"]["p"], true)
    assert run.summary["check"]["stress_error"] < 0.01

    # A stress that is the same in all directions stands in for pressure, and no probe tells.
    held = run.solution.held_out
    blind = held | dict.fromkeys(("uu", "vv"), np.full(len(held["row"]), 0.3))
    solution = replace(run.solution, held_out=blind, assessment=Assessment())
    run = flowmend.Run(replace(solution, assessment=assess(solution)), run.plane)
    assert (run.summary["verdict"], list(run.summary["left_out"])) == ("sound", ["p"])
    assert list(run.summary["expected_error"]) == ["velocity"]
    assert "p" not in run.evaluate(points)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"viscosity": 1000 / 150}, "Reynolds number of 0.14"),
        ({"wall": OUTLINE + [-0.25, 0.45]}, "lie inside a wall's outline"),
    ],
)
def test_a_wrong_viscosity_or_outline_is_unsound_and_named(options, cause):
    summary = unsound(PROBES, **CYLINDER | options | {"steps": 1000}).summary
    assert cause in " ".join(summary["reasons"])
    assert not {"force", "control_volumes"} & summary.keys()


def test_an_unsound_run_is_saved_for_diagnosis_and_exits_with_3(here):
    write_csv("probes.csv", PROBES | {"v": -PROBES["v"]})
    write_csv("wall.csv", dict(zip("xy", OUTLINE.T, strict=True)))
    options = ("--wall", "wall.csv", "--viscosity", 1 / 150, "--steps", 300)
    result = cli("reconstruct", "probes.csv", "-o", "run", *options, succeeds=False)
    assert result.returncode == 3
    assert "once v changes sign" in result.stderr
    summary = json.loads((here / "run/summary.json").read_text())
    assert (summary["verdict"], summary["probes"]["used"]) == ("unsound", 52)
    assert summary["divergence"]["share_of_vorticity"] > 0.4
    assert not {"force", "moment"} & {*summary, *summary["walls"][0]}
    assert np.isnan([read_csv("run/wall.csv")[name] for name in ("friction", "p")]).all()
    assert "unsound" in cli("evaluate", "run", "--at", "probes.csv", "-o", "found.csv").stderr
    found = read_csv("found.csv")
    assert np.isfinite(found["u"]).all()
    assert not [name for name in found if name.startswith("p")]


def test_the_filter_shows_an_unsound_run_and_fails_its_script(here):
    probes = kovasznay_probes()
    write_csv("flipped.csv", probes | {"u": probes["v"], "v": probes["u"]})
    script = """
        flow = FlowmendReconstruct(Input=table_points("flipped.csv"), Viscosity=0.025, Steps=100, Resolution=9)
        tell(failure=failure(flow), status=flow.Status, summary=summary(flow), shown=len(points(flow)))
    """
    pvpython(script, succeeds=False)
    found = facts()
    assert "u and v are swapped" in found["failure"]
    assert found["status"].startswith("Unsound: ")
    assert (found["summary"]["verdict"], found["shown"]) == ("unsound", 81)


def test_vortices_on_a_wrong_clock_are_unsound():
    points = scattered(2000, x=(0, 2 * np.pi), y=(0, np.pi), t=(0, 4))
    probes = points | only(taylor_green(**points), "u", "v") | {"t": points["t"] / 3}
    run = unsound(probes, viscosity=0.05, steps=500, progress=False)
    assert "the unit of the times" in run.summary["reasons"][-1]


def test_the_noise_of_few_probes_is_estimated_and_not_fitted():
    probes, rng = kovasznay_probes(200), np.random.default_rng(1)
    probes |= {name: probes[name] + rng.normal(0, 0.04, 200) for name in "uv"}
    run = flowmend.reconstruct(
        probes,
        viscosity=1 / 40,
        bounds=KOVASZNAY_BOUNDS,
        model="forcing",
        steps=700,
        progress=False,
    )
    assert run.summary["noise"] == pytest.approx(0.04, rel=0.25)
    assert run.summary["misfit"]["u"] > 0.02


def test_the_force_is_on_the_body_alone_and_cp_needs_no_taps():
    points = scattered(300, x=(-2, 2), y=(-2, 2))
    swirl = (2 / (points["x"] ** 2 + points["y"] ** 2) - 0.5) / 3.75  # Couette's, from 0.5 to 2
    run = flowmend.reconstruct(
        points | {"u": -swirl * points["y"], "v": swirl * points["x"]},
        wall=[circle(), circle(2)],
        wall_conditions="1 0",
        bounds=(-2.1, 2.1, -2.1, 2.1),
        viscosity=0.1,
        reference_speed=1,
        reference_pressure=101_325,
        steps=800,
        progress=False,
    )
    body, enclosure = run.summary["walls"]
    assert run.summary["force"] == body["force"]
    assert enclosure["moment"] == pytest.approx(-body["moment"], rel=0.2)
    assert abs(run.wall["Cp"]).max() < 3


def test_compare_names_errors_by_the_datas_own_axes():
    def upright(table):
        return dict(zip("xzuw", only(table, "x", "y", "u", "v").values(), strict=True))

    probes = upright(kovasznay_probes())
    run = however_sound(probes, viscosity=0.025, steps=100, progress=False)
    fields = flowmend.compare(run, probes).frames[0].point_data
    assert fields["w_reference"] == pytest.approx(probes["w"])
    assert fields["w_error"] == pytest.approx(fields["velocity"][:, 2] - probes["w"])
    assert "v_error" not in fields
