"""pandas, xarray, pyvista and plain arrays, in and out; and the example notebook."""

import sys
from dataclasses import replace

import nbclient
import nbformat
import numpy as np
import pandas as pd
import pytest
import pyvista
import xarray as xr
from matplotlib.figure import Figure
from support import DATA, ROOT, circle, kovasznay, only, run

import flowmend
from flowmend.converters.meshes import table_of
from flowmend.job import Job
from flowmend.plane import Plane

X, Y = np.linspace(-0.5, 1, 7), np.linspace(-0.5, 1, 9)
PLACES = dict(zip("xy", (own.ravel() for own in np.meshgrid(X, Y)), strict=True))
FLOW = PLACES | only(kovasznay(**PLACES), "u", "v")


def saved(name):
    return flowmend.load(DATA / "format1" / name)


def as_pyvista(table):
    cloud = pyvista.PolyData(np.c_[table["x"], table["y"], 0 * table["x"]])
    cloud.point_data.update({name: c for name, c in table.items() if name not in "xy"})
    return cloud


def as_xarray(table):
    frame = pd.DataFrame(table)
    return (frame.set_index(["x", "y"]) if "u" in table else frame).to_xarray()


def in_order(table, names):
    return np.array([table[name] for name in names])[:, np.lexsort([table["x"], table["y"]])]


@pytest.mark.parametrize(
    "kind",
    [pd.DataFrame, as_xarray, as_pyvista, lambda table: np.column_stack([*table.values()])],
    ids=["pandas", "xarray", "pyvista", "array"],
)
def test_each_kind_serves_as_data_wall_taps_points_and_reference(kind):
    wall = dict(zip("xy", circle(0.05, (0.12, 0.15), 12).T, strict=True))
    taps = {"x": X[:3], "y": Y[3:6], "p": np.array([1.0, 2, 4])}
    options = {"viscosity": 0.025, "model": "steady"}
    problem = Job.of(kind(FLOW), wall=kind(wall), pressure=kind(taps), **options).problem
    assert in_order(problem.probes, "xyuv") == pytest.approx(in_order(FLOW, "xyuv"))
    assert np.hypot(*(problem.domain.walls[0].points - (0.12, 0.15)).T) == pytest.approx(0.05, 0.04)
    assert problem.taps["p"] == pytest.approx([1, 2, 4])

    found = saved("steady")
    at = found.evaluate(kind(PLACES))
    assert in_order(at, "uv") == pytest.approx(in_order(found.evaluate(PLACES), "uv"))
    errors = [flowmend.compare(found, own).errors["v"]["E2"] for own in (kind(FLOW), FLOW)]
    assert errors[0] == pytest.approx(errors[1])


def test_pivpys_flags_units_and_frame_numbers():
    shape, along = (len(Y), len(X), 2), ("y", "x", "t")
    fields = {name: FLOW[name].reshape(len(Y), -1, 1) * [1, 2] for name in "uv"}
    flags = np.ones(shape)
    flags[2, 3, 1] = -1
    data = xr.Dataset(
        {name: (along, own, {"units": "m/s"}) for name, own in fields.items()}
        | {"chc": (along, flags)},
        {name: (name, own, {"units": "pix"}) for name, own in {"x": X, "y": Y}.items()}
        | {"t": ("t", [0, 1], {"units": "frame"})},
    )
    with pytest.raises(flowmend.InputError, match="--length-unit"):
        Job.of(data.isel(t=0), viscosity=1e-6)
    table = table_of(flowmend.read(data, frame_interval=0.5, length_unit="mm"))
    late = table["t"] == 0.5
    assert table["x"][late] == pytest.approx(PLACES["x"] / 1000)
    expected = np.where(flags[..., 1].ravel() > 0, 2 * FLOW["u"], np.nan)
    assert table["u"][late] == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("axes", ["xyz", "xzy"])
def test_xarray_has_the_runs_axes_values_and_units(axes):
    found = replace(saved("forcing"), plane=Plane(axes, si=True))
    data, up = found.to_xarray(resolution=21), axes[1]
    point = data.isel({"x": 17, up: 3})
    there = found.evaluate({"x": [point.x.item()], up: [point[up].item()]})
    across = "v" if up == "y" else "w"
    assert (data.u.dims, point[across].item()) == ((up, "x"), pytest.approx(there[across][0]))
    assert np.isnan(data.u.sel({"x": 0, up: 0}, method="nearest"))
    units = {name: data[name].units for name in (up, across, "vorticity", "p_bernoulli", "fs_x")}
    assert [*units.values()] == ["m", "m s-1", "s-1", "m2 s-2", "m s-2"]
    assert not data.extrapolated.attrs
    again = table_of(flowmend.read(data[["u", across]]))
    assert np.nanmean(again[across]) == pytest.approx(data[across].mean().item())


def test_xarray_has_the_times_of_an_unsteady_flow():
    found = saved("unsteady")
    data = found.to_xarray(resolution=9)
    assert (data.u.dims, data.t.values.tolist()) == (("t", "y", "x"), found.times.tolist())
    xr.testing.assert_allclose(data.isel(t=3), found.to_xarray(found.times[3], 9))
    assert "units" not in data.u.attrs


def test_pyvista_has_the_fluid_alone():
    found = saved("forcing")  # round a square of side 0.8
    grid = found.to_pyvista(resolution=81)
    assert grid.area == pytest.approx(np.prod(np.ptp(grid.points[:, :2], axis=0)) - 0.64, abs=0.2)
    assert grid["velocity"][:, 1] == pytest.approx(found.evaluate(grid.points[:, :2])["v"])


def test_a_plot_and_the_two_reprs():
    found = saved("unsteady")
    axes = found.plot("v", 1.5, Figure().subplots(), cmap="gray")
    expected = found.to_xarray(1.5).v.values
    assert axes.images[0].get_array().filled(np.nan) == pytest.approx(expected, nan_ok=True)
    assert axes.get_title() == "v at t = 1.5"
    with pytest.raises(flowmend.InputError, match="no field 'T'.* vorticity"):
        found.plot("T")
    assert repr(saved("steady")) == "<Run: steady model, 60 probes, not judged>"
    found.summary["unused"] = ["<b>"]
    assert "<th>not used</th>" in found._repr_html_() and "&lt;b&gt;" in found._repr_html_()


def test_none_of_the_libraries_is_needed_until_it_is_used():
    code = f"""
import sys
sys.modules.update(dict.fromkeys(["pandas", "xarray", "pyvista", "distributed", "IPython"]))
import flowmend
run = flowmend.load({str(DATA / "format1/steady")!r})
print(run.evaluate([[0.25, 0.25]])["u"][0], flowmend.batch.__name__)
run.to_xarray()
"""
    result = run(sys.executable, "-c", code, succeeds=False)
    assert float(result.stdout.split()[0]) == pytest.approx(1, abs=0.02)
    assert result.stderr.strip().endswith("pip install xarray")


@pytest.mark.filterwarnings("ignore:Proactor event loop")  # ZeroMQ's note on Windows
def test_the_example_notebook_runs_and_a_campaign_starts_from_it(here):
    notebook = nbformat.read(ROOT / "examples/kovasznay.ipynb", 4)
    (here / "campaign.toml").write_text('[cases.a]\ndata = "absent.csv"')
    batch = 'flowmend.batch("campaign.toml", progress=False)[0]["error"]'
    notebook.cells.append(nbformat.v4.new_code_cell(batch))
    nbclient.NotebookClient(notebook).execute()
    assert "absent.csv does not exist" in notebook.cells.pop().outputs[-1].data["text/plain"]
    shown = [own.get("data", {}) for cell in notebook.cells for own in cell.get("outputs", ())]
    assert any("<th>verdict</th>" in own.get("text/html", "") for own in shown)
    assert sum("image/png" in own for own in shown) == 2
    assert float(shown[-1]["text/plain"]) < 3  # the pressure's error, in percent
