"""Particle tracks: their files, their derivatives, and what is not a track."""

from pathlib import Path

import numpy as np
import pytest
from support import SHARED, needs_shared, only, percent, taylor_green, write_csv
from volumes import beltrami, beltrami_tracks

import flowmend
from flowmend.backend.analysis.holdout import folds
from flowmend.backend.training.replicas import probes_of
from flowmend.converters.meshes import table_of
from flowmend.job import Job

TRACKS = SHARED / "formats/tracks"
MILLIMETRES = {"length_unit": "mm", "frame_interval": 0.01}


def posed(data, **options):
    return Job.of(data, viscosity=0.1, **options).problem


def error(probes):
    true = beltrami(*only(probes, *"xyzt").values())
    return percent(*(np.array([own[name] for name in "uvw"]) for own in (probes, true)))


def test_noisy_positions_give_velocity_acceleration_and_their_errors():
    probes = posed(beltrami_tracks(200, noise=0.002)).probes
    assert error(probes) < 1.2  # central differences give 5
    true = beltrami(*only(probes, *"xyzt").values())
    assert np.std((probes["v"] - true["v"]) / probes["v_err"]) == pytest.approx(1, abs=0.35)
    later = beltrami(
        *(probes[a] + 1e-4 * true[c] for a, c in zip("xyz", "uvw", strict=True)), probes["t"] + 1e-4
    )
    assert percent(probes["a_y"], (later["v"] - true["v"]) / 1e-4) < 25


def test_wrong_links_are_cut_and_ghosts_dropped(caplog):
    tracks = beltrami_tracks(200, noise=0.0005)
    late = (tracks["t"] > 0.52) & (tracks["track"] < 20)
    tracks["track"][late] = (tracks["track"][late] + 1) % 20
    rng = np.random.default_rng(0)
    ghosts = {axis: rng.uniform(0, 3, 40) for axis in "xyz"}
    ghosts |= {"track": 900 + np.arange(40) // 2, "t": np.resize([0.1, 0.15], 40)}
    problem = posed({name: np.r_[own, ghosts[name]] for name, own in tracks.items()})
    assert error(problem.probes) < 1
    assert problem.dropped["invalid"] == 40
    assert "Cut the tracks at 20 of" in caplog.text


def test_whole_particles_are_held_out_even_without_their_numbers():
    tracks = beltrami_tracks(200)
    problem = posed(only(tracks, *"xyzt") | only(beltrami(*only(tracks, *"xyzt").values()), *"uvw"))
    assert problem.at_once == pytest.approx(200)
    held = folds(problem, np.random.default_rng(0)).number == 0
    assert np.unique(problem.probes["t"][held], return_counts=True)[1].tolist() == [24] * 21


def test_a_component_that_was_not_measured_has_no_acceleration():
    tracks = beltrami_tracks(100)
    problem = posed(tracks | only(beltrami(*only(tracks, *"xyzt").values()), *"uv"))
    assert problem.measured == ("u", "v", "a_x", "a_y")


def test_a_thin_sheet_of_tracks_is_a_plane():
    rng, rows = np.random.default_rng(0), []
    x, y, depth = rng.uniform(0, [3, 3, 0.1], (150, 3)).T
    for t in np.arange(0, 0.5, 0.01):
        rows.append(np.c_[np.arange(150), x, depth, y, 0 * x + t])
        flow = taylor_green(x, y, t)
        x, y = x + 0.01 * flow["u"], y + 0.01 * flow["v"]
    job = Job.of(dict(zip(("track", *"xyzt"), np.vstack(rows).T, strict=True)), viscosity=0.05)
    assert (job.plane.axes, job.problem.measured) == ("xzy", ("u", "v", "a_x", "a_y"))
    probes = job.problem.probes
    assert percent(probes["v"], taylor_green(*only(probes, *"xyt").values())["v"]) < 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t | {"track": np.arange(len(t["t"]))}, "not tracks.*one sample"),
        (lambda t: t | {"track": t["track"] // 5}, "not tracks.*several places at one time"),
        (lambda t: t | {"track": (t["track"] + 740 * t["t"] ** 2).round() % 100}, "not tracks"),
        (lambda t: only(t, "track", *"xyz"), "no times.*--frame-interval"),
    ],
)
def test_what_is_no_track_is_refused(change, message):
    with pytest.raises(flowmend.InputError, match=message):
        posed(change(beltrami_tracks(100)))


def test_a_table_openptv_and_myptv_give_the_same_probes(here):
    tracks = beltrami_tracks(60, frames=6)
    frame, places = (tracks["t"] / 0.05).round(), np.column_stack([tracks[a] for a in "xyz"])
    write_csv("table.csv", {"Particle": tracks["track"], "Frame": frame} | only(tracks, *"xyz"))
    np.savetxt(
        "trajectories", np.c_[tracks["track"], places, 0 * places, 0 * frame, frame], delimiter="\t"
    )
    Path("res").mkdir()
    for number in range(6):  # each frame lists its particles in the other order
        rows = places[frame == number][:: (-1) ** number]
        links = np.arange(60)[::-1] if number else np.full(60, -1)
        np.savetxt(f"res/ptv_is.{98 + number}", np.c_[links, links, rows], header="60", comments="")
    table, *others = (
        posed(own, **MILLIMETRES).probes for own in ("table.csv", "trajectories", "res")
    )
    assert np.median(table["u"]) == pytest.approx(np.median(posed(tracks).probes["u"]) * 0.05 / 10)
    for probes in others:
        for name in "xtuw":
            np.testing.assert_allclose(probes[name], table[name], atol=1e-9)
    with pytest.raises(flowmend.InputError, match="--length-unit"):
        posed("res", frame_interval=0.01)
    Path("res/ptv_is.99").write_text("60\n1 1 0 0 0\n")
    with pytest.raises(flowmend.InputError, match="ptv_is.99 should hold 60 rows"):
        posed("res", **MILLIMETRES)


@needs_shared
@pytest.mark.parametrize("name", ["openptv", "myptv/trajectories", "myptv/smoothed_trajectories"])
def test_real_tracks_are_read(name):
    table = table_of(flowmend.read(TRACKS / name, **MILLIMETRES))
    lengths = np.unique(table["track"], return_counts=True)[1]
    assert np.median(lengths) >= 3 and lengths.max() <= len(np.unique(table["t"]))
    assert 0.01 < np.ptp(table["x"]) < 0.2


@needs_shared
def test_shake_the_box_keeps_its_tracks_and_units():
    probes = table_of(flowmend.read(TRACKS / "shake_the_box.dat"))
    assert (len(np.unique(probes["track"])), probes["t"].max()) == (12, 0.004)
    assert probes["u"] == pytest.approx(0.2) and probes["x"].max() < 0.021


def with_velocities(tracks):
    return tracks | only(beltrami(*only(tracks, *"xyzt").values()), *"uvw")


@pytest.mark.parametrize("name", ["x", "t", "track"])
def test_one_gap_costs_no_other_sample_its_track(name):
    tracks = with_velocities(beltrami_tracks(60))
    tracks[name][100] = np.nan
    problem = posed(tracks)
    assert np.isfinite(problem.probes["a_x"]).mean() > 0.99
    assert problem.dropped["invalid"] == (name != "track")


def test_numbers_that_do_not_move_with_the_flow_give_no_accelerations(caplog):
    tracks = beltrami_tracks(60)
    fixed = tracks | {axis: np.resize(tracks[axis][:60], len(tracks["t"])) for axis in "xyz"}
    counted = tracks | {"track": (tracks["track"] + 740 * tracks["t"] ** 2).round() % 60}
    for data in (fixed, counted):
        assert posed(with_velocities(data)).measured == ("u", "v", "w")
    assert caplog.text.count("do not move with their velocities") == 2


@pytest.mark.parametrize("numbered", [True, False])
def test_the_datas_own_accelerations_are_not_trained_on(numbered):
    tracks = with_velocities(beltrami_tracks(60))
    tracks = tracks if numbered else only(tracks, *"xyztuvw")
    problem = posed(tracks | {"a_x": np.full(len(tracks["t"]), 9810.0)})
    assert problem.unused == ("a_x",)
    assert ("a_x" in problem.measured) == numbered
    assert np.nanmax(problem.probes.get("a_x", 0)) < 5


def test_a_track_is_cut_where_it_passes_to_a_particle_just_ahead():
    tracks = beltrami_tracks(100)
    turned = (tracks["track"] < 10) * np.maximum(tracks["t"] - 0.5, 0)
    probes = posed(tracks | {"y": tracks["y"] + turned}).probes
    assert np.nanmax(abs(probes["a_y"])) < 2


def test_tracks_are_cut_though_a_sixth_of_their_links_are_wrong():
    tracks = beltrami_tracks(100)
    tracks["track"] = (tracks["track"] + (tracks["t"] / 0.05).round() // 6) % 100
    assert error(posed(tracks).probes) < 1


def test_a_number_that_is_given_anew_after_a_pause_is_a_new_track():
    tracks = beltrami_tracks(100, noise=0.005)
    seen = (tracks["track"] >= 10) | (abs(tracks["t"] - 0.5) > 0.22)
    assert posed({name: own[seen] for name, own in tracks.items()}).particles.max() + 1 == 110


def test_repeated_samples_keep_whole_tracks_and_whole_numbers():
    tracks = beltrami_tracks(60)
    twice = {name: np.r_[own, own[:300]] for name, own in tracks.items()}
    assert posed(twice).probes["u"] == pytest.approx(posed(tracks).probes["u"])
    copy = tracks["track"] == 0
    copied = {name: np.r_[own, own[copy] + 60 * (name == "track")] for name, own in tracks.items()}
    assert set(np.unique(posed(copied).probes["track"], return_counts=True)[1]) == {21}


def test_of_two_particles_that_claim_one_predecessor_only_its_own_goes_on(here):
    Path("ptv_is.1").write_text("1\n-1 1 0 0 0\n")
    Path("ptv_is.2").write_text("2\n0 -2 5 5 5\n0 -2 1 1 1\n")
    first, other, own = table_of(flowmend.read(here, **MILLIMETRES))["track"]
    assert first == own != other


def test_error_bars_keep_the_lesser_trust_in_noisy_accelerations():
    tracks, rng = beltrami_tracks(400), np.random.default_rng(0)
    true = beltrami(*only(tracks, *"xyzt").values())
    tracks |= {name: rng.normal(true[name], 0.1) for name in "uvw"}
    plain, with_bars = (probes_of(posed(tracks, uncertainty=own), 0) for own in (False, True))
    assert "trust_u" in with_bars and plain["trust_a_x"].mean() < 0.99
    assert with_bars["trust_a_x"] == pytest.approx(plain["trust_a_x"] * with_bars["trust_u"])
