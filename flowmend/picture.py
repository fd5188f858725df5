"""The picture that is saved with a run."""

import textwrap
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from flowmend.backend.analysis.skin import Skin
from flowmend.backend.analysis.surface import Surface
from flowmend.backend.geometry.wall import leftward
from flowmend.backend.physics import wall_law
from flowmend.backend.problem.scales import dimensions
from flowmend.backend.tables import coordinates, velocities
from flowmend.converters.meshes import Table, table_of
from flowmend.headlines import Summary, headlines, verdict_in_words
from flowmend.result import Result

MOST_DOTS = 400  # more probes than this would hide the field
MOST_PAIRS = 2000
UNITS = {(1, 0): "{L}/{T}", (2, 0): "{L}²/{T}²", (1, -1): "1/{T}", (2, -1): "{L}/{T}²"}
UNITS[2, -2] = "1/{T}²"
FITTED = {"label": "fitted", "s": 6, "c": "0.5"}
WILD = {"label": "wild", "s": 20, "c": "firebrick", "marker": "x"}
HELD_OUT = {"label": "held out", "s": 22, "c": "none", "edgecolors": "tab:blue", "linewidths": 0.7}
TITLES = {
    "p": "pressure over density",
    "p_bernoulli": "Bernoulli's p outside wakes and layers",
    "uv": "Reynolds shear stress over density",
    "Q": "Q criterion",
    "u_std": "deviation of u",
}


def axes_of(run: Result, grid: Table) -> list[str]:
    """The two that a grid in the run's plane, or a section of its volume, spans."""
    if not run.plane.volume:
        return [*run.plane.axes[:2]]
    return [axis for axis in "xyz" if np.ptp(grid[axis])]


def draw_field(
    axes: Any, run: Result, grid: Table, values: np.ndarray, title: str, **colours: Any
) -> None:
    """`grid` holds the points of a regular grid in the run's plane, or of a section."""
    problem = run.solution.problem
    across, up = axes_of(run, grid) if problem.volume else ("x", "y")
    shape = (-1, len(np.unique(grid[across])))
    bounds = problem.domain.bounds[["xyz".index(across), "xyz".index(up)]]
    if not colours:
        low, high = np.nanpercentile(values, [0.5, 99.5])
        signed = low < -0.3 * high and high > -0.3 * low
        most = max(-low, high)
        colours = (
            {"cmap": "RdBu_r", "vmin": -most, "vmax": most}
            if signed
            else {"vmin": low, "vmax": high}
        )
    image = axes.imshow(values.reshape(shape), origin="lower", extent=bounds.ravel(), **colours)
    axes.figure.colorbar(image, shrink=0.85)
    if np.nanmax(unsure := grid.get("extrapolated", np.zeros(1))):
        hatching = {"colors": "none", "hatches": ["///"], "origin": "lower"}
        shown = np.nan_to_num(unsure).reshape(shape)
        axes.contourf(shown, [0.5, 1.5], extent=image.get_extent(), **hatching).set(
            hatch_linewidth=0.4
        )
    for wall in () if problem.volume else problem.domain.walls:
        axes.plot(
            *wall.over(grid["t"][:1] if "t" in grid else None)[0].T, color="black", linewidth=0.8
        )
    near = np.ones(len(problem.probes["x"]), bool)
    for normal in {*problem.space} - {across, up}:
        near = abs(problem.probes[normal] - grid[normal][0]) < problem.spacing / 2
        title += f", {normal} = {grid[normal][0].round(9) + 0:.3g}"
    if near.sum() <= MOST_DOTS / (4 if problem.volume else 1):
        axes.scatter(
            problem.probes[across][near],
            problem.probes[up][near],
            9,
            "black",
            clip_on=False,
            edgecolors="white",
            linewidths=0.4,
        )
    (x0, x1), (y0, y1) = bounds
    axes.set_title(title, y=1)  # placing it automatically costs a third of the drawing
    axes.set(aspect="equal", facecolor="0.8", xlim=(x0, x1), ylim=(y0, y1))


def draw_summary(run: Result, summary: Summary, path: Path) -> None:
    time = None if run.times is None else float(run.times[len(run.times) // 2])
    shown = run.section(time) if run.plane.volume else run.grid(time, resolution=193)
    grid = run.plane.flatten(table_of(shown))
    grid |= {} if time is None else {"t": np.array([time])}
    figure = Figure((15, 7.6))  # an automatic layout would draw everything twice
    margins = {"left": 0.05, "right": 0.98, "bottom": 0.07, "top": 0.83, "hspace": 0.35}
    panels = list(figure.subplots(2, 3, gridspec_kw=margins).ravel())
    length, duration = ("m", "s") if run.plane.si else ("L", "T")

    def labelled(title: str, name: str) -> str:
        return f"{title} [{UNITS[dimensions(name)].format(L=length, T=duration)}]"

    _draw_agreement(panels.pop(), run, f"{length}/{duration}")
    known = [own for own in run.loads.surfaces if np.isfinite(own.friction).all()]
    resolved = [own for own in known if isinstance(own, Surface)]
    if skins := [own for own in known if isinstance(own, Skin)]:
        title = labelled("mean wall friction over density", "p")
        _draw_skins(panels.pop(), skins, axes_of(run, grid), title, length)
    if resolved:
        axes = panels.pop()
        for surface in resolved:
            axes.plot(surface.wall.arc, surface.friction.mean(0))
        title = labelled("mean wall friction over density", "p")
        axes.set(title=title, xlabel=f"distance along the wall [{length}]")
    if layered := [own for own in resolved if own.layer]:
        _draw_profile(panels.pop(), run, layered[0])
    for name in _worth_showing(run, grid)[: len(panels)]:
        draw_field(
            axes := panels.pop(0), run, grid, grid[name], labelled(TITLES.get(name, name), name)
        )
        across, up = axes_of(run, grid)
        axes.set(xlabel=f"{across} [{length}]", ylabel=f"{up} [{length}]")
    for axes in panels:
        axes.remove()

    unsound = bool(summary["reasons"])
    verdict = textwrap.fill("UNSOUND. " * unsound + verdict_in_words(summary), 150)
    figure.suptitle(
        verdict, y=0.99, size=11, weight="bold", color="firebrick" if unsound else "black"
    )
    notes = [
        f"{summary['model'].capitalize()} model, {summary['probes']['used']} probes",
        *([] if time is None else [f"t = {time:.4g} {duration}"]),
        f"Check: {headlines(summary)['check']}",
        "Hatched: extrapolated",
        *["L and T are the data's own units"] * (not run.plane.si),
    ]
    figure.text(0.5, 0.88, textwrap.fill(". ".join(notes) + ".", 200), ha="center")
    figure.savefig(path, dpi=100, pil_kwargs={"compress_level": 3})


def _worth_showing(run: Result, grid: Table) -> list[str]:
    wanted = ["u", "v", "u_std", "p", "w", "vorticity", "p_bernoulli", "residual"]
    if run.plane.volume:
        wanted = ["u", "v", "p", "u_std", "Q", "w", "p_bernoulli", "residual"]
    elif run.solution.problem.model.layered:
        wanted = ["u", "p", "uv", *wanted[1:3], *wanted[4:]]
    if run.solution.problem.domain.is_duct or "p" in grid:
        wanted.remove("p_bernoulli")  # friction sets the pressure of a duct
    return [name for name in wanted if np.isfinite(grid.get(name, np.nan)).any()]


def _draw_skins(axes: Any, skins: list[Skin], spanned: list[str], title: str, unit: str) -> None:
    """As seen along the section's normal, with the far faces behind the near ones."""
    kept = ["xyz".index(axis) for axis in spanned]
    corners = np.vstack([own.wall.points[own.wall.faces] for own in skins])
    sizes = [np.linalg.norm(own.friction.mean(0), axis=1)[own.wall.faces] for own in skins]
    order = np.argsort(corners[:, 0, 3 - sum(kept)])
    colours = np.vstack(sizes).mean(1)[order]
    faces = PolyCollection(corners[order][..., kept], array=colours, edgecolors="face", lw=0.1)
    axes.add_collection(faces)
    axes.figure.colorbar(faces, shrink=0.85)
    axes.autoscale()
    axes.set(aspect="equal", xlabel=f"{spanned[0]} [{unit}]", ylabel=f"{spanned[1]} [{unit}]")
    axes.set_title(title, y=1)


def _draw_profile(axes: Any, run: Result, surface: Surface) -> None:
    """In wall units, at the first place where the friction is typical of the attached layer."""
    solution, wall, friction = run.solution, surface.wall, surface.friction[0]
    problem, nu = solution.problem, solution.viscosity
    middle = slice(len(friction) // 10, -len(friction) // 10)
    i = middle.start + np.argmax(abs(friction[middle]) >= np.quantile(abs(friction[middle]), 0.6))
    (place,), (normal,) = wall.at(wall.arc[i : i + 1])
    u_tau, along = np.sqrt(abs(friction[i])), -leftward(normal) * np.sign(friction[i])
    y = np.geomspace(nu / u_tau, problem.scales.length, 200)
    points = place + y[:, None] * normal
    speed = velocities(solution.fields(points), "xy") @ along
    wet = solution.contains(points)
    axes.semilogx(y[wet] * u_tau / nu, speed[wet] / u_tau, label="reconstruction")
    law = wall_law.velocity(np.full(len(y), u_tau**2), y, 0 * y, nu)
    axes.semilogx(y * u_tau / nu, law / u_tau, "k--", linewidth=0.8, label="law of the wall")
    offsets = coordinates(problem.probes, "xy") - place
    heights = offsets @ normal
    near = (abs(offsets @ along) < problem.spacing) & (heights > 0) & (heights < y[-1])
    measured = velocities(problem.probes, "xy")[near] @ along
    axes.scatter(heights[near] * u_tau / nu, measured / u_tau, 9, "black", label="probes nearby")
    axes.set(xlabel="y⁺", ylabel="u⁺")
    axes.set_title(f"profile at ({place[0]:.3g}, {place[1]:.3g})", y=1)
    axes.legend(loc="upper left")


def _draw_agreement(axes: Any, run: Result, unit: str) -> None:
    """The fit passes through few probes whatever they say, so the held-out ones tell more."""
    probes, held = run.probes, run.solution.held_out
    names = run.solution.problem.measured_velocity
    limit = 3 * run.solution.problem.scales.speed

    def scatter(rows: np.ndarray, misses: list[np.ndarray], **style: Any) -> None:
        measured = np.concatenate([probes[name][rows] for name in names])
        fitted = measured + np.concatenate(misses)
        if len(rows):  # a placeholder is drawn at the edge
            axes.scatter(measured.clip(fitted - limit, fitted + limit), fitted, **style)

    some = np.arange(0, len(probes["x"]), len(probes["x"]) // MOST_PAIRS + 1)
    for wild, style in enumerate((FITTED, WILD)):
        rows = some[probes["wild"][some] == wild]
        scatter(rows, [probes[f"{name}_misfit"][rows] for name in names], **style)
    if held:
        scatter(held["row"], [held[name] for name in names], **HELD_OUT)
    axes.axline((0, 0), slope=1, color="black", linewidth=0.5)
    axes.set(xlabel=f"measured [{unit}]", ylabel=f"reconstructed [{unit}]")
    axes.set_title("velocity components at the probes", y=1)
    axes.legend(loc="upper left")
