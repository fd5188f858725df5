"""Nothing that the user gave is replaced, deleted or dropped in silence."""

import json
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support import DATA, circle, kovasznay, needs_posix, only, write_csv

import flowmend
from flowmend import caches, installation, storage
from flowmend.converters import writers
from flowmend.inputs import prepare
from flowmend.settings import split_options

X, Y = (axis.ravel() for axis in np.meshgrid(np.linspace(0.05, 0.95, 10), np.linspace(0.1, 0.9, 5)))
PROBES = {"x": X, "y": Y} | only(kovasznay(X, Y), "u", "v")
BODY = circle(0.08, (0.5, 0.4))
DESCRIPTION = {"format": 1, "settings": {}}


def posed(wall=None, pressure=None, data=PROBES, **options):
    return prepare(data, None, wall, pressure, *split_options({"viscosity": 0.025} | options))[0]


def save_run(weight, sources=()):
    with storage.new_run(Path("run"), DESCRIPTION, {"w": np.array(weight)}, sources) as new:
        write_csv(new / "probes.csv", PROBES)


def test_walls_keep_the_order_in_which_they_are_given(here):
    lines = {"sides.csv": [[0, 1], [0, 0], [1, 0], [1, 1]], "lid.csv": [[0, 1], [1, 1]]}
    for name, points in lines.items():
        write_csv(name, dict(zip("xy", np.transpose(points), strict=True)))
    walls = posed(list(lines), wall_conditions="0 1", bounds=(0, 1, 0, 1)).domain.walls
    assert [wall.arc[-1] for wall in walls if wall.speed] == pytest.approx([1])


@pytest.mark.parametrize(
    ("second", "options", "message"),
    [
        (1000 * BODY, {}, "lies outside"),
        (1000 * BODY, {"bounds": (0, 1, 0, 1)}, "lies outside"),
        (BODY + 2, {}, "--bounds"),
        (BODY / 1000 + 0.2, {}, "too small"),
        (circle(0.02, (0.5, 0.4)), {}, "behind another wall"),
    ],
)
def test_a_wall_that_would_go_unused_is_refused(second, options, message):
    with pytest.raises(flowmend.InputError, match=f"Wall 1 .*{message}"):
        posed([BODY, second], **options)


def test_a_wall_that_the_users_bounds_leave_out_is_named(caplog):
    assert len(posed([BODY, BODY + 2], bounds=(0, 1, 0, 1)).domain.walls) == 1
    assert "Wall 1" in caplog.text


def test_default_bounds_reach_the_walls_beside_the_probes():
    floor, roof = np.array([[-1, 0], [2, 0.0]]), np.array([[-1, 1], [2, 1.0]])
    domain = posed([floor, roof, BODY]).domain
    assert domain.bounds.ravel() == pytest.approx([0.05, 0.95, 0, 1])
    assert len(domain.walls) == 3


@pytest.mark.parametrize("side", [1, -1])
def test_taps_just_off_the_wall_are_moved_onto_it_and_others_refused(side):
    def taps(gap):
        x, y = circle(0.08 + side * gap, (0.5, 0.4), 10)[:-1].T
        return {"x": x, "y": y, "p": x}

    placed = posed(BODY, taps(0.0025), model="forcing").taps
    assert np.hypot(placed["x"] - 0.5, placed["y"] - 0.4) == pytest.approx([0.08] * 10, abs=1e-4)
    with pytest.raises(
        flowmend.InputError, match="10 of the 10 pressure taps do not lie on a wall"
    ):
        posed(BODY, taps(0.012), model="forcing")


def test_what_training_does_not_use_is_named_by_the_users_axes():
    data = {"x": X, "z": Y, "u": PROBES["u"], "w": PROBES["v"], "ww": X, "p": X, "PointID": Y}
    assert posed(BODY, {"x": [0.58], "y": [0.4], "p": [1]}, data).unused == ("ww", "p")


def test_pascals_are_not_scaled_with_the_velocity():
    data = PROBES | dict.fromkeys(("uu", "uv", "vv"), 0 * X) | {"p": 0 * X + 2000}
    options = {"length_unit": "mm", "velocity_unit": "mm/s", "pressure_unit": "Pa", "density": 1000}
    assert posed(data=data, **options).taps["p"] == pytest.approx([2] * 50)
    read = flowmend.read(data, length_unit="mm", velocity_unit="mm/s")
    assert posed(data=read, pressure_unit="Pa", density=1000).taps["p"] == pytest.approx([2] * 50)


@pytest.mark.parametrize("other", ["t", "uv"])
def test_a_pressure_that_goes_unused_needs_no_density(other):
    assert "p" in posed(data=PROBES | {other: 0 * X + 1, "p [Pa]": X}).unused


def test_a_runs_units_apply_to_its_points_and_references(caplog):
    plain = flowmend.load(DATA / "format1/steady")
    si = replace(plain, plane=replace(plain.plane, si=True))
    found = only(si.evaluate(only(si.probes, "x", "y")), "x", "y", "u", "v", "p")
    millimetres = {"x": 1000 * found["x"], "y": 1000 * found["y"]}
    with pytest.raises(flowmend.InputError, match="in metres.*--length-unit"):
        si.evaluate(millimetres)
    assert si.evaluate(millimetres, length_unit="mm")["u"] == pytest.approx(found["u"], abs=1e-4)
    with pytest.raises(flowmend.InputError, match="stated no units"):
        plain.evaluate({"x [mm]": found["x"], "y [mm]": found["y"]})
    pascals = only(found, "x", "y", "u", "v") | {"p [kPa]": 1.2 * found["p"]}
    assert flowmend.compare(si, pascals, density=1200).errors["p"]["E2"] < 0.01
    assert "p" not in flowmend.compare(si, pascals).errors
    assert "--density" in caplog.text


@pytest.mark.parametrize(
    "options",
    [{"flip_y": "false"}, {"average": 2}, {"steps": True}, {"velocity": ["u", "v"]}, {"identify": 1}],
)  # fmt: skip
def test_a_value_of_the_wrong_type_is_refused(options):
    with pytest.raises(flowmend.InputError, match=next(iter(options))):
        split_options(options)


def test_no_output_replaces_a_file_in_a_run_or_a_part_of_an_input(here):
    save_run(1)
    mesh = flowmend.read(write_csv("run/mine.csv", PROBES))
    for name in ("run/probes.csv", "run/mine.csv"):
        with pytest.raises(flowmend.InputError, match="belongs to the run"):
            writers.write(Path(name), [mesh])
    for _ in range(2):  # the same command again
        writers.write(Path("run/again.csv"), [mesh])
    flowmend.convert("run/mine.csv", "series.pvd")
    with pytest.raises(flowmend.InputError, match="is an input"):
        flowmend.convert("series.pvd", "series_frames/0000.vtu")


def test_a_run_does_not_replace_its_own_input_and_knows_its_sources(here):
    save_run(1, [write_csv("a.csv", PROBES)])
    with pytest.raises(flowmend.InputError, match="probes.csv is an input"):
        save_run(2, [Path("run/probes.csv")])
    assert storage.sources_of(Path("run")) == [here / "a.csv"]


@needs_posix
def test_replacing_a_run_keeps_open_logs_folders_and_permissions(here):
    save_run(1)
    Path("run/plots").mkdir(0o700)
    os.chmod("run", 0o750)
    os.chmod("run/probes.csv", 0o600)
    with open("run/log.txt", "w") as log:
        save_run(2)
        log.write("after")
    assert Path("run/log.txt").read_text() == "after"
    modes = [os.stat(name).st_mode & 0o777 for name in ("run", "run/plots", "run/probes.csv")]
    assert modes == [0o750, 0o700, 0o600]


KILLED = """
import os, pathlib, signal, numpy
from flowmend import storage
with storage.new_run(pathlib.Path("run"), {"format": 1, "settings": {}}, {"w": numpy.array(2)}):
    os.kill(os.getpid(), signal.SIGKILL)
"""


@needs_posix
def test_a_kill_while_drawing_keeps_the_weights_and_its_scratch_is_cleaned_up(here):
    save_run(1)
    assert subprocess.run([sys.executable, "-c", KILLED], check=False).returncode == -signal.SIGKILL
    assert storage.open_run(Path("run"))[1]["w"] == 2
    (scratch,) = here.glob(".flowmend-*")
    Path("run").rename(scratch / storage.EARLIER / "run")  # as if killed between the two moves
    storage.check_destination(Path("run"))
    assert os.listdir() == ["run"]


def test_weights_are_tied_to_their_run(here):
    save_run(1)
    np.savez("run/weights.npz", w=2)
    with pytest.raises(flowmend.InputError, match="another run"):
        storage.open_run(Path("run"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda own: own["settings"].update(colour=1), "setting 'colour'"),
        (lambda own: own.pop("network"), "damaged"),
        (lambda own: own.update(fluid="00"), "damaged"),
        (lambda own: own["settings"].update(viscosity=-1), "Cannot open.*positive"),
    ],
)
def test_a_damaged_run_gets_a_message(here, change, message):
    shutil.copytree(DATA / "format1/steady", "run")
    description = json.loads(Path("run/run.flowmend").read_text())
    change(description)
    Path("run/run.flowmend").write_text(json.dumps(description))
    with pytest.raises(flowmend.InputError, match=message):
        flowmend.load("run")


def test_the_cache_deletes_only_what_it_made(here, monkeypatch):
    own = [f"jit_f-{digit * 64}-cache" for digit in "01"] + [f"{'a' * 32}/run.flowmend"]
    theirs = ["thesis.bin", "notes/weights.npz", f"{'b' * 32}/photo.png"]
    for age, name in enumerate([*own, f"{'a' * 32}/weights.npz", *theirs]):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(bytes(100))
        os.utime(Path(name).parts[0], (1e9 - age,) * 2)
    monkeypatch.setattr(caches, "MOST_BYTES", 150)
    caches.trim_cache(here)
    assert [name for name in own + theirs if Path(name).exists()] == [own[0], *theirs]


@pytest.mark.parametrize("before", [None, b"[General]\r\nname=\xe9\r\n"])
@needs_posix
def test_undoing_the_installation_restores_the_settings(here, monkeypatch, before):
    settings, kept = here / "ParaView.ini", here / "dotfiles.ini"
    monkeypatch.setenv("XDG_CONFIG_HOME", str(here))
    monkeypatch.setattr(installation, "_places", lambda: (here / "flowmend.pth", settings))
    monkeypatch.setattr(installation, "find_program", str)
    if before:
        kept.write_bytes(before)
        kept.chmod(0o600)
        settings.symlink_to(kept)
    for _ in range(2):
        installation.install()
    assert b"Flowmend" in settings.read_bytes()
    installation.uninstall()
    assert {p for p in here.rglob("*") if p.is_file()} == ({settings, kept} if before else set())
    if before:
        assert (kept.read_bytes(), kept.stat().st_mode & 0o777) == (before, 0o600)
        assert settings.is_symlink()
