"""Vendors' formats and the writers, on small files written here."""

import os
import struct
import sys
import zlib
from pathlib import Path

import meshio
import numpy as np
import pytest
from scipy.io import savemat
from support import FLOWMEND, SHARED, needs_shared, run, write_csv

import flowmend
from flowmend.converters.describe import describe
from flowmend.converters.meshes import table_of
from flowmend.converters.units import require_consistent

X, Y = (axis.ravel() for axis in np.meshgrid([1.0, 2, 3, 4], [30.0, 20, 10]))  # y falls
U, V = -(Y - 20), X - 2.5  # a solid-body vortex, of vorticity 2
GOOD = np.arange(12) != 0


def rows(*columns, separator=" "):
    return "".join(
        separator.join(f"{v:g}" for v in row) + "\n"
        for row in zip(*np.broadcast_arrays(*columns), strict=True)
    )


def vc7():
    planes = np.zeros((10, 12), "<f4")
    planes[0], planes[3], planes[4] = 2 * GOOD, U / 2, -V / 2
    packed = zlib.compress(planes.tobytes())
    scales = {1: b"0.125 0.5\0mm\0", 2: b"-1.25 35\0mm\0", 4: b"2 0\0m/s\0"}
    header = struct.pack("<16h", 0, 2, 3, 0, 4, 0, 3, 0, 1, 0, 1, 0, 0, 8, 0, 0).ljust(256, b"\0")
    tail = b"".join(struct.pack("<ii", kind, len(value)) + value for kind, value in scales.items())
    return header + struct.pack("<I", len(packed)) + packed + tail


UNITS = '"X mm", "Y mm", "U m/s", "V m/s"'
FILES = {
    "tsi.vec": f'TITLE="a" VARIABLES={UNITS}, "CHC", ZONE I=3, J=4, F=POINT\n' + rows(X, Y, U, V, 2 * GOOD - 1, separator=", "),
    "tsi_more_columns.vec": f'VARIABLES={UNITS}, "CHC", "U Std Unc m/s", "V Std Unc m/s" ZONE I=4, J=3\n' + rows(X, Y, U, V, 2 * GOOD - 1, 9, 9, separator=","),
    "davis8.txt": '#DaVis 8.1.6 2D-vector 32 3 4 "position" "mm" "position" "mm" "velocity" "m/s"\n' + rows(X, Y, U * GOOD, V * GOOD, separator="\t").replace(".", ","),
    "davis10.txt": '#DaVis 10.1.2 2C vector field 4 3 4 "x [mm]";"y [mm]";"Vx [m/s]";"Vy [m/s]"\n' + rows(X, Y, U * GOOD, V * GOOD, separator=";"),
    "davis.dat": 'TITLE = "B00001"\nVARIABLES = "x [mm]", "y [mm]", "Vx [m/s]", "Vy [m/s]", "isValid"\nZONE T="Frame 0", I=4, J=3, F=POINT\n' + rows(X, Y, U, V, GOOD),
    "davis.vc7": vc7(),
    "dantec.csv": ">>*HEADER*<<\nGridSize:{Width=4, Height=3}\n>>*DATA*<<\nx,y,x (mm)[mm],y (mm)[mm],U pix[pix],V pix[pix],U[m/s],V[m/s],Status\n" + rows(0, 0, X, Y, 7, 7, U, V, 16 * ~GOOD, separator=","),
    "dantec_words.txt": ">>*HEADER*<<\n>>*DATA*<<\nX (m)[m]\tY (m)[m]\tU[m/s]\tV[m/s]\tStatus[-]\n" + rows(X / 1e3, Y / 1e3, U, V, 77 + GOOD, separator="\t").replace("78", "Valid").replace("77", "Rejected"),
    "pivlab.txt": "PIVlab, ASCII chart output\nFRAME: 1\nx [m] y [m] u [m/s] v [m/s] Vector type [-]\n" + rows(X / 1e3, Y / 1e3, U, V, 2 - GOOD),
    "pivview.dat": "# Software: PIVTEC PIVview\n" + "".join(f"# var {i}: '{n}' - in [{u}]\n" for i, (n, u) in enumerate(zip("xyuv", ["mm", "mm", "m/s", "m/s"], strict=True))) + 'VARIABLES = "x", "y", "u", "v", "flag", "valid"\nZONE I=4, J=3\n' + rows(X, Y, U, V, 5 - 2 * GOOD, 0),
    "block.dat": f"variables={UNITS} valid\nzone t=\"a zone\"\n i=4, j=3\n datapacking=block\n" + rows(np.r_[X, Y, U, V]) + "0 11*1\n",
}  # fmt: skip


def save(name, content=None):
    content = FILES[name] if content is None else content
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def vorticity(mesh):
    table = {name: column.reshape(3, 4) for name, column in table_of(mesh).items()}
    dv, du = (
        np.gradient(table["v"], table["x"][0], axis=1),
        np.gradient(table["u"], table["y"][:, 0], axis=0),
    )
    return np.nanmean(dv - du)


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_rising_axes_si_units_and_the_vendors_mask(here, name):
    mesh = flowmend.read(save(name))
    table, order = table_of(mesh), np.lexsort((X, Y))
    assert (mesh.info["grid_shape"], mesh.info["units"]) == ([4, 3], {"x": "m", "u": "m/s"})
    np.testing.assert_allclose([table["x"], table["y"]], [X[order] / 1e3, Y[order] / 1e3])
    np.testing.assert_allclose([table["u"], table["v"]], np.where(GOOD, [U, V], np.nan)[:, order])
    assert table["valid"].tolist() == GOOD[order].tolist()
    assert vorticity(mesh) == pytest.approx(2000)


@pytest.mark.parametrize(
    "name", [name for name in FILES if name not in ("pivlab.txt", "dantec_words.txt")]
)
@pytest.mark.parametrize("share", [0.1, 0.6, 0.9])
def test_a_file_that_is_cut_short_is_refused_and_nothing_is_written(here, name, share):
    save(name, FILES[name][: int(share * len(FILES[name]))])
    with pytest.raises(flowmend.InputError, match=name):
        flowmend.convert(name, "out.vtu")
    assert os.listdir() == [name]


@pytest.mark.parametrize("name", ["dantec.csv", "pivlab.txt", "pivview.dat"])
def test_filled_in_vectors_count_only_on_request(here, name):
    assert describe(Path(save(name)))["n_replaced"] == 1
    assert flowmend.read(name, keep_replaced=True).point_data["valid"].all()


def test_a_format_is_told_by_content_and_meshio_knows_it(here):
    assert describe(Path(save("mislabelled.dat", FILES["davis8.txt"])))["format"] == "davis-txt"
    assert meshio.read(save("tsi.vec")).point_data["velocity"].shape == (12, 3)


def test_a_claimed_size_is_not_trusted(here):
    with pytest.raises(flowmend.InputError, match="claims 10,000,000,000 points"):
        flowmend.read(save("huge.dat", "VARIABLES=x y u v\nZONE I=100000, J=100000\n0 0 1 1\n"))


@pytest.mark.parametrize(
    ("zone", "numbers", "centre"),
    [
        ("I=2, J=2, VARLOCATION=([1-2]=NODAL,[3,4]=CELLCENTERED)", "0 1 0 1 0 0 4 4 5 6", [0.5, 2]),
        ("N=3, E=1, ZONETYPE=FEQUADRILATERAL, VARLOCATION=([3-4]=CELLCENTERED)", "0 3 0 0 0 6 5 6\n1 2 3 3", [1, 2]),
    ],
)  # fmt: skip
def test_cell_centred_tecplot_stands_at_the_centres(here, zone, numbers, centre):
    table = table_of(
        flowmend.read(save("cells.dat", f"VARIABLES=x y u v\nZONE {zone}\n{numbers}\n"))
    )
    assert [table[name].item() for name in "xyuv"] == [*centre, 5, 6]


def test_y_down_the_image_gives_the_same_vorticity_once_flipped(here):
    write_csv("down.csv", {"x": X, "y": 40 - Y, "u": U, "v": -V})
    assert vorticity(flowmend.read("down.csv", flip_y=True)) == pytest.approx(2)


@pytest.mark.parametrize("seed", range(3))
def test_row_order_does_not_matter_and_missing_rows_make_scattered_points(here, seed):
    order = np.random.default_rng(seed).permutation(12)
    table = {"x": X[order], "y": Y[order], "u": U[order], "v": V[order]}
    assert vorticity(flowmend.read(write_csv("all.csv", table))) == pytest.approx(2)
    gappy = flowmend.read(
        write_csv("gappy.csv", {name: column[2:] for name, column in table.items()})
    )
    assert (len(gappy.points), gappy.info.get("grid_shape")) == (10, None)


@pytest.mark.parametrize("shape", [(12,), (12, 1), (1, 12), (3, 4)])
def test_arrays_of_any_layout(shape):
    mesh = flowmend.files.mesh_of(
        {"x": X.reshape(shape), "y": Y, "u": U.reshape(shape), "v": V},
        None,
        flowmend.settings.Reading(),
    )
    assert table_of(mesh)["u"].tolist() == U.tolist()


@pytest.mark.parametrize("suffix", [".vtu", ".csv", ".dat"])
def test_missing_units_are_never_guessed_even_after_conversion(here, suffix):
    flowmend.convert(save("openpiv.txt", rows(X, Y, U, V, 50 + X)), f"converted{suffix}")
    for name in ("openpiv.txt", f"converted{suffix}"):
        with pytest.raises(flowmend.InputError, match="--length-unit.*--velocity-unit"):
            require_consistent(flowmend.read(name))
        with pytest.raises(flowmend.InputError, match="--pulse-separation"):
            require_consistent(flowmend.read(name, pixel_scale=1e-4))
        table = table_of(flowmend.read(name, pixel_scale=1e-4, pulse_separation=1e-2))
        assert (table["x"].max(), table["u"].max()) == pytest.approx((4e-4, 0.1))


def test_a_wall_must_state_its_unit_beside_data_in_millimetres(here):
    write_csv("wall.csv", {"x": np.array([0, 5.0]), "y": np.array([9, 9.0])})
    with pytest.raises(flowmend.InputError, match="--wall-unit"):
        flowmend.reconstruct(save("tsi.vec"), wall="wall.csv", viscosity=1e-6)


def test_pivlab_frames_that_were_not_filtered(here):
    def cells(*arrays):
        holder = np.empty((len(arrays), 1), object)
        holder[:, 0] = [np.reshape(array, (-1, 4)) for array in arrays]
        return holder

    raw = {"x": X, "y": Y, "u_original": U, "v_original": V, "typevector_original": 1 * GOOD}
    filtered = dict.fromkeys(("u_filtered", "v_filtered", "typevector_filtered"), cells([], []))
    savemat(
        "frames.mat",
        {name: cells(a, a) for name, a in raw.items()}
        | filtered
        | {"units": "[m] respectively [m/s]"},
    )
    found = describe(Path("frames.mat"))
    assert [found[key] for key in ("n_frames", "n_valid", "velocity_unit")] == [2, 11, "m/s"]


@pytest.mark.parametrize("suffix", [".vti", ".vtu", ".pvd", ".xdmf", ".dat", ".csv", ".nc"])
def test_what_is_written_reads_back(here, suffix):
    flowmend.convert(save("davis8.txt"), f"out{suffix}")
    before, after = (table_of(flowmend.read(name)) for name in ("davis8.txt", f"out{suffix}"))
    for name in ("x", "y", "u", "v", "valid"):
        np.testing.assert_allclose(after[name], before[name], atol=1e-12)


def test_a_vtk_file_that_is_cut_short(here):
    flowmend.convert(save("davis8.txt"), "whole.vtu")
    with pytest.raises(flowmend.InputError, match="cut.vtu"):
        flowmend.read(save("cut.vtu", Path("whole.vtu").read_bytes()[:-300]))


def test_other_formats_go_through_meshio(here):
    meshio.write(
        "mesh.ply",
        meshio.Mesh(np.c_[X, Y, 0 * X], [("triangle", np.int32([[0, 1, 4]]))], {"u": U, "v": V}),
    )
    assert table_of(flowmend.read("mesh.ply"))["v"].tolist() == V.tolist()


@needs_shared
def test_the_real_samples():
    command = " ".join(f"'{word}'" for word in FLOWMEND)
    run(sys.executable, SHARED / "formats/check.py", env=os.environ | {"FLOWMEND": command})
