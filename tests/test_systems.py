"""What differs on Windows and macOS. Where this is neither, their refusals are imitated."""

import csv
import os
import shutil
import sys
from pathlib import Path, PureWindowsPath
from subprocess import CompletedProcess

import numpy as np
import pytest
from paraview_support import eventually
from support import DATA, cli, kovasznay_probes, needs_nektar, write_csv

import flowmend
from flowmend import doctor, installation, launch, storage
from flowmend.paraview_plugin.child import Child, settings_folder


def refuse(*_):
    raise PermissionError(13, "Access is denied")


def test_the_worker_loads_numpy_while_it_waits_for_requests(here, monkeypatch):
    monkeypatch.setenv("FLOWMEND_PYTHON", sys.executable)
    file = write_csv(here / "probes.csv", kovasznay_probes())
    (here / "scratch").mkdir()
    child, replies = Child("read", here / "scratch"), []
    child.send({"job": {"files": [str(file)], "meshes": [], "options": {}}, "index": 0})
    eventually(lambda: replies.append(child.poll()) or replies[-1])
    assert len(flowmend.read(replies[-1]["file"]).points) == 60


def test_on_windows_paraview_is_waited_for_and_gets_its_arguments_whole(here, monkeypatch):
    monkeypatch.setattr(launch, "find_program", lambda _: sys.executable)
    monkeypatch.setattr(sys, "platform", "win32")
    assert launch.launch("pvpython", ["-c", "import sys; exit(len(sys.argv[1]))", 'a "b" c']) == 7


@pytest.mark.parametrize("named", ["", "Contents/MacOS", "Contents/bin"])
def test_both_folders_of_a_macos_bundle_are_found(here, monkeypatch, named):
    bundle, suffix = here / "ParaView-6.1.app", ".exe" * (os.name == "nt")
    programs = [bundle / f"Contents/{name}{suffix}" for name in ("MacOS/paraview", "bin/pvpython")]
    for program in programs:
        program.parent.mkdir(parents=True)
        program.touch(0o755)
    monkeypatch.setenv("FLOWMEND_PARAVIEW", str(bundle / named))
    assert [Path(launch.find_program(own.stem)) for own in programs] == programs


def test_the_settings_of_windows_and_qts_spelling_of_its_paths(here, monkeypatch):
    monkeypatch.setenv("APPDATA", str(here))
    monkeypatch.setattr(sys, "platform", "win32")
    assert settings_folder() == here
    program = PureWindowsPath(r"C:\Program Files\ParaView 6.1\bin\paraview.exe").as_posix()
    key = "".join(map(installation._in_key, program))
    assert key == r"C%3A\Program%20Files\ParaView%206.1\bin\paraview.exe"


@needs_nektar
@pytest.mark.parametrize("field", ["kov.fld", "kov_parallel.fld"])
def test_nektar_fields_need_no_right_to_make_links(monkeypatch, field):
    monkeypatch.setattr(Path, "symlink_to", refuse)
    assert flowmend.read(DATA / field, DATA / "kov.xml").info["viscosity"] == 0.025


def test_a_run_whose_folder_is_in_use_is_saved_beside_it(here, monkeypatch):
    flowmend.load(DATA / "format1/steady").save("run", results=False)
    rename, before = Path.rename, storage.open_run(Path("run"))[0]
    monkeypatch.setattr(Path, "rename", lambda a, b: (refuse if a.name == "run" else rename)(a, b))
    new = flowmend.load(DATA / "format1/forcing")
    with pytest.raises(flowmend.InputError, match="new run is in .*run-.*Close its files"):
        new.save("run")
    (spare,) = here.glob("run-*")
    assert np.array_equal(flowmend.load(spare).solution.weights[0][0], new.solution.weights[0][0])
    assert storage.open_run(Path("run"))[0] == before


def test_a_campaign_goes_on_while_a_spreadsheet_holds_its_table(here, monkeypatch):
    Path("campaign.toml").write_text('[cases.a]\ndata = "no.csv"\n[cases.b]\ndata = "no.csv"')
    tries, replace = [], Path.replace

    def locked_once(draft, table):
        tries.append(table)
        return (replace if tries[1:] else refuse)(draft, table)

    monkeypatch.setattr(Path, "replace", locked_once)
    flowmend.batch("campaign.toml", workers=1, progress=False)
    with open("campaign/results.csv", encoding="utf-8") as file:
        assert [row["status"] for row in csv.DictReader(file)] == ["failed", "failed"]


def test_a_code_page_that_lacks_a_letter_fails_no_command(here):
    Path("probes.csv").write_text("x,y,u,v,ω\n0,0,1,0,2\n1,1,1,0,3\n", "utf-8")
    said = cli("info", "probes.csv", env=os.environ | {"PYTHONIOENCODING": "cp1252"}).stdout
    assert r"\u03c9" in said


@pytest.mark.parametrize(
    ("system", "cards", "remedy"),
    [
        ("linux", "580.65.06, 9.0", "'.[cuda]'"),
        ("linux", "550.54.15, 8.6", "'.[cuda12]'"),
        ("linux", "580.65.06, 9.0\n580.65.06, 7.0", "'.[cuda12]'"),
        ("linux", "470.256.02, 3.7", "driver 525 or later"),
        ("win32", "581.15, 8.9", "WSL 2"),
    ],
)
def test_doctor_names_the_extra_that_fits_card_and_driver(monkeypatch, system, cards, remedy):
    monkeypatch.setattr(shutil, "which", str)
    monkeypatch.setattr(doctor, "ask", lambda command: CompletedProcess(command, 0, cards))
    monkeypatch.setattr(sys, "platform", system)
    assert remedy in doctor._gpu_remedy()
