"""A cylinder and a spheroid at Re 150, from reduced copies of the project's own simulations."""

from importlib.resources import files
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from flowmend.comparison import Comparison, compare
from flowmend.converters import writers
from flowmend.converters.meshes import Table, as_grid, table_of
from flowmend.files import mesh_of
from flowmend.picture import draw_field
from flowmend.reconstruction import reconstruct
from flowmend.run import Run
from flowmend.settings import Reading

SPACING = 0.5
SPHEROID_PROBES = 300


def _stored(name: str) -> Table:
    with (files("flowmend") / f"{name}.npz").open("rb") as file:
        return dict(np.load(file))


def cylinder() -> tuple[Table, dict[str, np.ndarray]]:
    """The mean flow on a grid, and the other arrays of the file: `wall`, `re`, `cd`."""
    dns = _stored("cylinder")
    x, y = np.meshgrid(dns.pop("x"), dns.pop("y"))
    grid = {name: dns.pop(name).ravel() for name in list(dns) if dns[name].shape == x.shape}
    return {"x": x.ravel(), "y": y.ravel(), **grid}, dns


def sparse_probes(flow: Table, names: tuple[str, ...] = ("x", "y", "u", "v")) -> Table:
    steps = np.array([flow["x"], flow["y"] - SPACING / 2]) / SPACING
    chosen = np.isclose(steps, steps.round()).all(0) & np.isfinite(flow["u"])
    return {name: flow[name][chosen] for name in names}


def spheroid() -> tuple[Table, Table]:
    """The flow at random points, and the file's other arrays, with the `wall` as triangles."""
    known = _stored("spheroid")
    flow = {name: known.pop(name).astype(float) for name in "xyzuvwp"}
    return flow, known | {"wall": known["points"][known["faces"]]}


def with_spheroid(output: Path, effort: str | None) -> None:
    flow, known = spheroid()
    run = reconstruct(
        {name: flow[name][:SPHEROID_PROBES] for name in "xyzuvw"},
        output,
        wall=known["wall"],
        viscosity=float(known["viscosity"]),
        bounds=known["bounds"],
        effort=effort,
    )
    comparison = compare(run, {name: own[SPHEROID_PROBES:] for name, own in flow.items()})
    print(f"Errors against the simulation, from {SPHEROID_PROBES} probes:\n{comparison}")
    (drag, lift, _), (true_drag, true_lift, _) = run.summary["force"], known["force"]
    print(f"Drag {drag:.3f} and lift {lift:.3f}; it has {true_drag:.3f} and {true_lift:.3f}.")
    print(f"Look at {output / 'summary.png'}, or open its fields.vti and walls.vtu in ParaView.")


def with_cylinder(output: Path, effort: str | None) -> None:
    flow, dns = cylinder()
    run = reconstruct(
        sparse_probes(flow),
        output,
        wall=dns["wall"][:, :2],
        viscosity=1 / dns["re"],
        bounds=(-1, 3, -1.5, 1.5),
        effort=effort,
    )
    reference = as_grid(
        mesh_of({name: flow[name] for name in ("x", "y", "u", "v")}, None, Reading())
    )
    comparison = compare(run, reference)
    (output / "comparison.vti").unlink(missing_ok=True)  # an earlier demo's
    writers.write(output / "comparison.vti", comparison.frames)
    _draw(run, comparison, output / "comparison.png")
    print(f"Errors against the DNS, from {run.summary['probes']['used']} probes:\n{comparison}")
    print(f"Drag coefficient {2 * run.summary['force'][0]:.3f}; the DNS has {dns['cd']:.3f}.")
    print(f"Look at {output / 'comparison.png'}, or open {output / 'fields.vti'} in ParaView.")


def _draw(run: Run, comparison: Comparison, path: Path) -> None:
    grid = table_of(comparison.frames[0])
    figure = Figure((13, 6.2), layout="constrained")
    for row, name in zip(figure.subplots(2, 3), "uv", strict=True):
        true = grid[f"{name}_reference"]
        colours = {"vmin": np.nanmin(true), "vmax": np.nanmax(true)}
        draw_field(row[0], run, grid, true, f"{name}, DNS", **colours)
        draw_field(row[1], run, grid, grid[name], f"{name}, reconstruction", **colours)
        draw_field(
            row[2],
            run,
            grid,
            grid[f"{name}_error"],
            f"error (E2 {comparison.errors[name]['E2']:.1f} %)",
        )
    figure.savefig(path, dpi=100)
