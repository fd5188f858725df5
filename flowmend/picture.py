"""The picture that is saved with a run."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure

from flowmend.converters.meshes import Table, table_of
from flowmend.headlines import headlines

if TYPE_CHECKING:
    from flowmend.run import Run

MOST_DOTS = 400  # more probes than this would hide the field


def draw_field(
    axes: Any, run: "Run", grid: Table, values: np.ndarray, title: str, **colours: Any
) -> None:
    """`grid` holds the points of a regular grid in the run's plane."""
    shape = (-1, len(np.unique(grid["x"])))
    if not colours:
        low, high = np.nanpercentile(values, [0.5, 99.5])
        signed = low < -0.3 * high and high > -0.3 * low
        most = max(-low, high)
        colours = (
            {"cmap": "RdBu_r", "vmin": -most, "vmax": most}
            if signed
            else {"vmin": low, "vmax": high}
        )
    problem = run.solution.problem
    image = axes.imshow(
        values.reshape(shape), origin="lower", extent=problem.domain.bounds.ravel(), **colours
    )
    axes.figure.colorbar(image, shrink=0.85)
    for wall in problem.domain.walls:
        axes.plot(*wall.points.T, color="black", linewidth=0.8)
    if len(problem.probes["x"]) <= MOST_DOTS:
        axes.scatter(
            problem.probes["x"],
            problem.probes["y"],
            9,
            "black",
            clip_on=False,
            edgecolors="white",
            linewidths=0.4,
        )
    (x0, x1), (y0, y1) = problem.domain.bounds
    axes.set_title(title, y=1)  # placing it automatically costs a third of the drawing
    axes.set(aspect="equal", facecolor="0.8", xlim=(x0, x1), ylim=(y0, y1))


def draw_summary(run: "Run", path: Path) -> None:
    time = None if run.times is None else float(run.times[len(run.times) // 2])
    grid = run.plane.flatten(table_of(run.grid(time, resolution=193)))
    figure = Figure((14, 6.6))  # an automatic layout would draw everything twice
    margins = {"left": 0.05, "right": 0.98, "bottom": 0.08, "top": 0.9, "hspace": 0.3}
    panels = figure.subplots(2, 3, gridspec_kw=margins).ravel()
    wanted = ("u", "v", "u_std", "p", "vorticity", "p_bernoulli", "p_modified", "residual")
    names = [name for name in wanted if np.isfinite(grid.get(name, np.nan)).any()]
    resolved = [own for own in run.loads.surfaces if np.isfinite(own.friction).all()]
    for axes, name in zip(panels, names[: 4 if resolved else 5], strict=False):
        draw_field(axes, run, grid, grid[name], name)
    for surface in resolved:
        panels[4].plot(surface.wall.arc, surface.friction.mean(0))
        panels[4].set(title="mean wall friction over density", xlabel="distance along the wall")
    for name in ("misfit", "residual") if run.history else ():
        panels[5].semilogy(run.history["step"], run.history[name], label=name)
        panels[5].legend()
    panels[5].locator_params("x", nbins=4)
    panels[5].set(title="training", xlabel="step")
    when = "" if time is None else f", t = {time:.4g}"
    title = f"{run.summary['model']} model, {run.summary['probes']['used']} probes{when}"
    figure.suptitle(f"{title}. Check: {headlines(run.summary)['check']}")
    figure.savefig(path, dpi=100, pil_kwargs={"compress_level": 3})
