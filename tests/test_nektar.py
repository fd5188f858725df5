"""With the real FieldConvert. tests/data holds Kovasznay flow as Nektar++ 5.9 solved it."""

import gzip
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import (
    DATA,
    SHARED,
    kovasznay,
    kovasznay_probes,
    needs_nektar,
    needs_shared,
    read_csv,
    run,
)

import flowmend
from flowmend.converters.meshes import table_of
from flowmend.converters.nektar import find_fieldconvert
from flowmend.inputs import prepare
from flowmend.settings import Reading, Settings

pytestmark = needs_nektar
MESH = DATA / "kov.xml"


def error(table):
    return abs(table["u"] - kovasznay(table["x"], table["y"])["u"]).max()


@pytest.mark.parametrize("field", ["kov.fld", "kov_hdf5.fld", "kov_parallel.fld"])
def test_every_container_keeps_all_pieces_the_time_and_the_viscosity(field):
    mesh = flowmend.read(DATA / field, MESH)
    assert sum(len(block.data) for block in mesh.cells) == 576
    assert error(table_of(mesh)) < 3e-4
    assert (mesh.info["viscosity"], mesh.info["time"]) == pytest.approx((0.025, 0.04))


@pytest.mark.parametrize("name", ["packed.xml.gz", "plain.xml.gz", "binary.nekg"])
def test_every_kind_of_mesh(here, name):
    if name == "binary.nekg":
        run(Path(find_fieldconvert()).with_name("NekMesh"), MESH, name)
    else:
        Path(name).write_bytes((gzip.compress if "packed" in name else bytes)(MESH.read_bytes()))
    field = shutil.copy(DATA / "kov.fld", "a:b c.fld")
    assert error(table_of(flowmend.read(field, [name, DATA / "session.xml"]))) < 3e-4


def test_checkpoints_are_a_time_series_and_name_their_own_mesh():
    table = table_of(flowmend.read([DATA / "kov.fld", DATA / "kov_1.chk"]))
    assert np.unique(table["t"]) == pytest.approx([0.02, 0.04])


def test_history_points_are_unsteady_probes(here):
    places = "# History data for variables (:u,v,p,) at points:\n#  0 0.1 0.2 0\n#  1 0.7 0.9 0\n"
    Path("probes.his").write_text(places + "0 1 2 3\n0 4 5 6\n0.5 7 8 9\n0.5 1 1 1\n")
    table = table_of(flowmend.read("probes.his"))
    assert [table[name][2] for name in "xytuvp"] == [0.1, 0.2, 0.5, 7, 8, 9]


def test_what_is_missing_is_named(here, monkeypatch):
    shutil.copy(DATA / "kov.fld", ".")
    with pytest.raises(flowmend.InputError, match="kov.fld.*--mesh"):
        flowmend.read("kov.fld")
    Path("cut.fld").write_bytes(Path("kov.fld").read_bytes()[:5000])
    with pytest.raises(flowmend.InputError, match="cut.fld.*FieldConvert failed"):
        flowmend.read("cut.fld", MESH)
    monkeypatch.setenv("FLOWMEND_FIELDCONVERT", "absent")
    with pytest.raises(flowmend.SetupError, match="conda-forge"):
        flowmend.read("kov.fld", MESH)


def test_a_run_is_compared_spectrally_and_goes_back_as_points(here):
    found = flowmend.reconstruct(kovasznay_probes(), viscosity=0.025, steps=1000, progress=False)
    compared = table_of(flowmend.compare(found, DATA / "kov.fld", mesh=MESH).frames[0])
    assert error(compared | {"u": compared["u_reference"]}) < 3e-4  # linear cells give 2e-2
    flowmend.converters.writers.write(Path("run.pts"), [found.grid(resolution=20)])
    run(find_fieldconvert(), "run.pts", "back.csv")
    np.testing.assert_allclose(
        read_csv("back.csv")["u"], table_of(found.grid(resolution=20))["u"], atol=1e-4
    )


@needs_shared
def test_walls_and_viscosity_come_from_the_session():
    folder = SHARED / "cases/cylinder/nektar"
    meshes = [folder / "mesh.xml", folder / "session.xml"]
    problem, _ = prepare(
        folder / "mean_stress.fld",
        meshes,
        None,
        None,
        Settings(bounds=(-1, 3, -1.5, 1.5)),
        Reading(),
    )
    (wall,) = problem.domain.bodies
    assert np.hypot(*wall.points.T) == pytest.approx(0.5, abs=1e-4)
    assert problem.settings.viscosity == pytest.approx(1 / 150)
