import json
import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
from support import (
    KOVASZNAY_BOUNDS,
    circle,
    cli,
    kovasznay,
    kovasznay_probes,
    needs_posix,
    percent,
    read_csv,
    run,
    write_csv,
)

import flowmend

QUICK = (
    "--viscosity",
    0.025,
    "--bounds",
    *(f"{end:e}" for end in KOVASZNAY_BOUNDS),
    "--steps",
    1000,
)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    result = cli(
        "reconstruct",
        write_csv(folder / "probes.csv", kovasznay_probes()),
        "-o",
        folder / "run",
        *QUICK,
    )
    assert "100%" in result.stderr
    return folder / "run"


def test_the_run_folder(saved):
    names = {
        "fields.vti",
        "wall.csv",
        "history.csv",
        "probes.csv",
        "summary.json",
        "summary.png",
        "run.flowmend",
        "weights.npz",
    }
    assert {path.name for path in saved.iterdir()} == names
    summary = json.loads((saved / "summary.json").read_text())
    assert (summary["viscosity"], summary["stop_reason"]) == (0.025, "all steps done")
    assert summary["device"][:3] in ("cpu", "gpu")
    assert summary == flowmend.load(saved).summary
    grid = flowmend.read(saved / "fields.vti")
    assert {
        "velocity",
        "p_modified",
        "forcing",
        "curl_f",
        "vorticity",
        "residual",
    } <= grid.point_data.keys()
    assert percent(grid.point_data["velocity"][:, 0], kovasznay(*grid.points.T[:2])["u"]) < 3


def test_evaluate_keeps_the_rows_and_their_order(saved, here):
    points = {"x": np.array([0.5, 9, 9, 0.5]), "y": np.array([0.5, 0.5, 0.1, 0.1])}  # a whole grid
    cli("evaluate", saved, "--at", write_csv("points.csv", points), "-o", "found.csv")
    found = read_csv("found.csv")
    assert (found["x"].tolist(), found["y"].tolist()) == (
        points["x"].tolist(),
        points["y"].tolist(),
    )
    assert np.isnan(found["u"]).tolist() == [False, True, True, False]
    assert found["u"][0] == pytest.approx(kovasznay(0.5, 0.5)["u"], abs=0.02)
    assert found["p"][0] - found["p"][3] == pytest.approx(0, abs=0.03)
    assert (
        "is an input"
        in cli("evaluate", saved, "--at", "points.csv", "-o", "points.csv", succeeds=False).stderr
    )


def test_no_output_replaces_the_runs_source_or_its_files(saved):
    for command, target in (("suggest", saved.parent), ("evaluate", saved)):
        result = cli(command, saved, "-o", target / "probes.csv", succeeds=False)
        assert "would be lost" in result.stderr


def test_the_unit_of_the_points_can_be_given(saved, here):
    write_csv("mm.csv", {"x": np.array([500.0]), "y": np.array([500.0])})
    cli("evaluate", saved, "--at", "mm.csv", "--length-unit", "mm", "-o", "found.csv")
    assert read_csv("found.csv")["u"] == pytest.approx([kovasznay(0.5, 0.5)["u"]], abs=0.02)


def test_compare_gives_the_papers_norms_in_a_box(saved, here):
    grid = flowmend.load(saved).evaluate(saved / "fields.vti")
    write_csv(
        "reference.csv", {"x": grid["x"], "y": grid["y"], "u": grid["u"] / 1.1, "v": grid["x"]}
    )
    result = cli(
        "compare", saved, "reference.csv", "--box", 0, 1, 0, 0.5, "--json", "-o", "errors.vtu"
    )
    errors = json.loads(result.stdout)
    assert [errors["u"][norm] for norm in ("E2", "Einf", "H1_error")] == pytest.approx(
        [10] * 3, rel=1e-3
    )
    assert errors["v"]["H1_reference"] == pytest.approx(0.5**0.5, rel=0.02)
    assert np.isfinite(flowmend.read("errors.vtu").point_data["u_error"]).mean() == pytest.approx(
        2 / 9, rel=0.03
    )


def test_a_folder_that_is_no_run_is_never_replaced(here):
    write_csv("probes.csv", kovasznay_probes())
    assert (
        "not a Flowmend run"
        in cli("reconstruct", "probes.csv", "-o", here, *QUICK, succeeds=False).stderr
    )
    assert os.listdir() == ["probes.csv"]


def test_saving_again_keeps_the_users_files_and_a_failure_keeps_the_run(saved, here, monkeypatch):
    shutil.copytree(saved, "run")
    (here / "run/notes.txt").write_text("mine")
    flowmend.load("run").save("run")
    assert (here / "run/notes.txt").read_text() == "mine"
    before = {path.name: path.read_bytes() for path in (here / "run").iterdir()}
    monkeypatch.setattr("flowmend.picture.draw_summary", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        flowmend.load("run").save("run")
    assert {path.name: path.read_bytes() for path in (here / "run").iterdir()} == before
    assert os.listdir() == ["run"]


@needs_posix
def test_an_interrupt_leaves_nothing(here):
    write_csv("probes.csv", kovasznay_probes())
    # A shell's background jobs inherit an ignored SIGINT.
    start = "import runpy, signal; signal.signal(2, signal.default_int_handler); runpy.run_module('flowmend', run_name='__main__')"
    command = ["reconstruct", "probes.csv", "-o", "run", "--viscosity", "0.025"]
    with subprocess.Popen(
        [sys.executable, "-c", start, *command], stderr=subprocess.PIPE
    ) as process:
        assert b"steady model" in process.stderr.read(30)
        process.send_signal(signal.SIGINT)
        assert b"interrupted" in process.communicate()[1]
    assert process.returncode == 130
    assert os.listdir() == ["probes.csv"]


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [("run.flowmend", '{"format": 99}', "Upgrade"), ("weights.npz", "", "damaged")],
)
def test_a_run_that_cannot_be_opened(saved, here, file, content, message):
    shutil.copytree(saved, "run")
    (here / "run" / file).write_text(content)
    with pytest.raises(flowmend.InputError, match=message):
        flowmend.load("run")


def test_bad_input_gets_a_message_and_no_traceback(here):
    write_csv("probes.csv", kovasznay_probes())
    write_csv("wall.csv", dict(zip("xy", circle(200).T, strict=True)))
    assert (
        "same units"
        in cli(
            "reconstruct", "probes.csv", "-o", "run", "--wall", "wall.csv", *QUICK, succeeds=False
        ).stderr
    )
    assert "absent.csv does not exist" in cli("info", "absent.csv", succeeds=False).stderr


def test_info_and_convert_do_not_import_jax(here):
    write_csv("probes.csv", kovasznay_probes())
    calls = "main(['info', 'probes.csv']); main(['convert', 'probes.csv', '-o', 'probes.vtu'])"
    run(
        sys.executable,
        "-c",
        f"import sys; from flowmend.cli import main; {calls}; assert 'jax' not in sys.modules",
    )
    assert (here / "probes.vtu").exists()


def test_doctor_gives_a_remedy_for_what_is_missing(tmp_path):
    report = cli(
        "doctor",
        env=os.environ
        | {"FLOWMEND_FIELDCONVERT": "absent", "FLOWMEND_CACHE": str(tmp_path / "new")},
    ).stdout
    assert "ok       backend" in report
    assert f"{'ok     ' if shutil.which('pvpython') else 'missing'}  ParaView" in report
    assert "ok       cache" in report
    assert "missing  FieldConvert" in report
    assert "conda-forge" in report
