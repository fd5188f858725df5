"""Solvers' exports, plain arrays, workbooks, and files laid out like those that users reported."""

import gzip
import json
import shutil
import struct
import zipfile
from pathlib import Path

import h5py
import meshio
import numpy as np
import openpyxl
import pytest
from scipy.io import netcdf_file, savemat
from support import DATA, kovasznay

import flowmend
from flowmend.converters import limits
from flowmend.converters.describe import describe
from flowmend.converters.meshes import table_of
from flowmend.inputs import prepare
from flowmend.settings import split_options

REPORTED = DATA / "reported"
EXPECTED = json.loads((REPORTED / "expected.json").read_text())
CLEAN = "x [mm],y [mm],u [m/s],v [m/s]\n1,2,3.5,4\n5,7,7.5,8\n"


def read(name, content=None, **options):
    if content is not None:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return table_of(flowmend.read(name, **options))


def posed(data, **options):
    return prepare(data, None, None, None, *split_options(options))[0]


@pytest.mark.parametrize("name", EXPECTED)
def test_a_reported_file_gives_the_right_values(name):
    table = read(REPORTED / name)
    found = describe(REPORTED / name) | {"steady": "t" not in table, "n_converted": len(table["x"])}
    found |= {f"mean_{k}": table[k].mean() for k in table.keys() & {"uu", "uv", "vv"}}
    for key, value in EXPECTED[name].items():
        if key.endswith("_unit"):
            assert found[key] == value
        elif value is not None:
            assert found[key] == pytest.approx(value), key


def test_the_velocity_can_be_chosen_in_a_vendors_format():
    options = {"velocity": "V_bar,U_bar", "length_unit": "mm", "velocity_unit": "m/s"}
    assert posed(REPORTED / "pivview_stresses.dat", viscosity=1, **options).probes["u"][0] == 0.25
    assert read(REPORTED / "foam_plane_Ub.raw", velocity="Ub")["v"][0] == 0.25


def test_a_vc7_file_whose_mask_is_cut_off_is_refused(here):
    with pytest.raises(flowmend.InputError, match="ends before"):
        read("cut.vc7", (REPORTED / "davis_masked.vc7").read_bytes()[:-270])


def test_a_table_in_any_wrapping(here):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the run"])
    sheet = book.create_sheet("probes")
    for line in ("Run 7\n" + CLEAN).splitlines():
        sheet.append([float(c) if c[0].isdigit() else c for c in line.split(",")])
    book.save("a.xlsx")
    Path("a.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    Path("a.txt").write_bytes(CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"))
    for name in ("a.xlsx", "a.csv.gz", "a.txt"):
        np.testing.assert_equal(read(name), read("clean.csv", CLEAN))


def save_arrays(name, arrays):
    if name.endswith(".npz"):
        np.savez(name, **arrays, note=np.array({"never": "loaded"}))
    elif name.endswith(".mat"):
        savemat(name, {"run": arrays})
    else:
        with h5py.File(name, "w") as file:
            for key, values in arrays.items():
                file[f"run/{key}"] = values
    return name


@pytest.mark.parametrize("name", ["a.npz", "a.mat", "a.h5"])
@pytest.mark.parametrize(
    "layout", ["yx", "xy", "square yx", "square xy", "grids", "rows", "tyx", "xyt"]
)
def test_plain_arrays_of_any_layout(here, name, layout):
    axes = {"x": np.linspace(0, 1, 9), "y": np.linspace(0, 0.8, 9 if "square" in layout else 7)}
    order = layout.split()[-1] if "y" in layout else "yx"
    axes |= {"t": np.arange(4.0)} if "t" in order else {}
    grid = dict(zip(order, np.meshgrid(*map(axes.get, order), indexing="ij"), strict=True))
    flow = kovasznay(grid["x"], grid["y"])
    u, v = flow["u"] + grid.get("t", 0), flow["v"]
    arrays = (grid if layout == "grids" else axes) | {"u": u, "v": v, "re": 40}
    if layout == "rows":
        places = np.c_[grid["x"].ravel(), grid["y"].ravel()]
        arrays = {"points": places, "velocity": np.c_[u.ravel(), v.ravel()]}
    table = read(save_arrays(name, arrays))
    assert len(table["u"]) == u.size
    assert table["u"] == pytest.approx(kovasznay(table["x"], table["y"])["u"] + table.get("t", 0))


def test_square_arrays_that_could_lie_either_way_are_refused(here):
    u, v = np.random.default_rng(0).random((2, 8, 8))
    with pytest.raises(flowmend.InputError, match="which axis is which.*meshgrid"):
        read(save_arrays("a.npz", {"x": np.arange(8), "y": np.arange(8), "u": u, "v": v}))


def test_netcdf_with_units_packing_and_gaps(here):
    with netcdf_file("a.nc", "w") as file:
        for axis in "xy":
            file.createDimension(axis, 2)
            file.createVariable(axis, "d", (axis,))[:] = [0, 10]
            file.variables[axis].units = "cm"
        for name in "uv":
            variable = file.createVariable(name, "h", ("x", "y"))
            variable[:] = [[2, 4], [6, -7]]
            variable.units, variable.scale_factor, variable._FillValue = "mm s-1", 0.5, -7
    table = read("a.nc")
    np.testing.assert_allclose([table["x"], table["u"]], [[0, 0.1] * 2, [1e-3, 3e-3, 2e-3, np.nan]])


def test_profiles_whose_station_is_in_a_title_or_a_comment(here):
    blocks = {1.5: "0 1 2\n3 4 5\n", -2: "1 6 7\n"}
    zones = "".join(f'ZONE T="Exp, x = {x} mm"\n{rows}' for x, rows in blocks.items())
    comments = "".join(f"# station x = {x} mm\n# y[mm] u v\n{rows}" for x, rows in blocks.items())
    for content in ('VARIABLES="y [mm]","u","v"\n' + zones, comments):
        table = read("profiles.dat", content)
        np.testing.assert_allclose([table["x"], table["u"]], [[1.5e-3, 1.5e-3, -2e-3], [1, 4, 6]])


def test_tecplot_zones_may_share_their_positions(here):
    first = "ZONE I=2, DATAPACKING=POINT, SOLUTIONTIME=0\n0 1 2 3\n4 5 6 7\n"
    second = "ZONE I=2, DATAPACKING=POINT, SOLUTIONTIME=1, VARSHARELIST=([1,2]=1)\n8 9\n1 1\n"
    table = read("shared.dat", "VARIABLES=x y u v\n" + first + second)
    assert [table[name][2] for name in "xyuvt"] == [0, 1, 8, 9, 1]


def test_an_old_su2_restart(here):
    names = ",".join(f"Conservative_{i}" for i in range(1, 5))
    table = read("restart.csv", f"x,y,{names}\n0,0,2,6,-1,250000\n")
    assert (table["u"], table["v"]) == (3, -0.5)


def test_an_openfoam_case_brings_its_times_walls_and_viscosity():
    problem = posed(DATA / "cavity", average=True)
    assert problem.settings.viscosity == 0.004
    assert np.unique(read(DATA / "cavity")["t"]) == pytest.approx([0.1, 0.2])
    assert problem.domain.bounds.ravel() == pytest.approx([0, 0.3, 0, 0.2], abs=1e-6)
    lid, sides = sorted(problem.domain.walls, key=lambda wall: wall.arc[-1])
    assert (lid.arc[-1], sides.arc[-1], sides.speed) == pytest.approx((0.3, 0.7, 0), abs=1e-4)
    assert lid.speed * np.sign(lid.points[-1, 0] - lid.points[0, 0]) == -0.5


def test_a_steady_openfoam_case_is_its_last_iteration(here):
    shutil.copytree(DATA / "cavity", "case")
    Path("case/system/fvSchemes").write_text("ddtSchemes { default steadyState; }")
    Path("case/case.foam").touch()
    steady, last = read("case/case.foam"), read(DATA / "cavity")
    assert "t" not in steady
    assert steady["u"].tolist() == last["u"][30:].tolist()


@pytest.mark.parametrize("hole", [False, True])
def test_a_mesh_one_cell_thick_is_a_plane(here, hole):
    mesh = meshio.read(REPORTED / "foam_one_cell_thick.vtu")
    mesh.cells[0].data = np.delete(mesh.cells[0].data, [7] if hole else [], 0)
    mesh.write("thick.vtu")
    problem = posed("thick.vtu", viscosity=1, holes_are_walls=hole)
    assert len(problem.probes["x"]) == 30
    assert [wall.arc[-1] for wall in problem.domain.walls] == pytest.approx([8] * hole)


GRID = "".join(f"{x} {y} {{}}\n" for y in range(3) for x in range(3))
HUGE = 'Extent="0 99999 0 99999 0 0"'


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("z.txt", GRID.replace("{}", "0.5 1 2 0"), "no header"),
        ("flags.txt", GRID.replace("{}", "{} 2 1").format(*range(9)), "PIVlab's.*OpenPIV's"),
        ("line_U.xy", GRID.replace("{}", "{} 2").format(*range(9)), "no header"),
        ("a.plt", b"#!TDV112\0\0", "binary Tecplot"),
        ("restart.dat", struct.pack("<5i", 535532, 6, 9, 0, 0), "SU2"),
        ("a.xlsx", b"PK\x03\x04\0\0", "damaged"),
        ("U", "FoamFile\n{\n}\n", "case's folder"),
        ("a.vti", f'<VTKFile type="ImageData"><ImageData Whole{HUGE}><Piece {HUGE}/></ImageData></VTKFile>', "claims 10,000,000,000"),
        ("a.vtu", '<VTKFile type="UnstructuredGrid"><Piece NumberOfPoints="9000000000"/></VTKFile>', "claims"),
        ("a.vtk", "# vtk DataFile Version 3.0\n\nASCII\nDATASET STRUCTURED_POINTS\nDIMENSIONS 99999 99999 1\n", "claims"),
    ],
)  # fmt: skip
def test_a_refusal_names_the_true_cause(here, name, content, message):
    with pytest.raises(flowmend.InputError, match=message):
        read(name, content)


def test_limits_are_checked_before_reading(here, monkeypatch):
    with open("long.csv", "w") as file:
        file.write(CLEAN * 200)
        file.truncate(5 * 2**30)
    with h5py.File("empty.h5", "w") as file:
        file.create_dataset("u", (10**5, 10**5), "f8", chunks=True)
    for name, message in (("long.csv", "GiB"), ("empty.h5", "claims")):
        with pytest.raises(flowmend.InputError, match=message):
            read(name)
    monkeypatch.setattr(limits, "MOST_TEXT_BYTES", 10_000)
    with zipfile.ZipFile("packed.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", " " * 20_000)
    for name, content in (("packed.xlsx", None), ("a.csv.gz", gzip.compress(b" " * 20_000))):
        with pytest.raises(flowmend.InputError, match="more than the"):
            read(name, content)
