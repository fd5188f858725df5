"""A run as a prompt or a notebook shows it."""

from html import escape
from typing import Any

import numpy as np

from flowmend.converters.meshes import table_of
from flowmend.errors import InputError
from flowmend.exports import unit_of, verdict_of
from flowmend.headlines import Summary, headlines
from flowmend.result import Result


def as_line(run: Result) -> str:
    problem = run.solution.problem
    return (
        f"<Run: {problem.model.name} model, {len(problem.probes['x'])} probes, {verdict_of(run)}>"
    )


def as_html(summary: Summary) -> str:
    rows = "".join(
        f'<tr><th>{escape(name)}</th><td style="text-align: left">{escape(text)}</td></tr>'
        for name, text in headlines(summary).items()
    )
    return f"<table><caption>Flowmend run</caption>{rows}</table>"


def plot(run: Result, field: str, time: float | None, axes: Any, colours: dict[str, Any]) -> Any:
    from matplotlib import pyplot

    from flowmend.picture import axes_of, draw_field

    def labelled(name: str) -> str:
        return f"{name} [{unit}]" if (unit := unit_of(run, name)) else name

    if time is None and run.unsteady and run.times is not None:
        time = float(run.times[len(run.times) // 2])
    mesh = run.section(time) if run.plane.volume else run.grid(time)
    fields = {k: c for k, c in table_of(mesh).items() if k not in run.plane.axes}
    fields["speed"] = np.linalg.norm(mesh.point_data["velocity"], axis=1)
    known = [name for name, values in fields.items() if np.isfinite(values).any()]
    if field not in known:
        raise InputError(f"This run has no field {field!r}. Choose one of {', '.join(known)}.")
    grid, title = run.plane.flatten(table_of(mesh)), labelled(field)
    if time is not None:
        grid, title = grid | {"t": np.array([time])}, f"{title} at t = {time:.4g}"
    axes = axes or pyplot.subplots(layout="compressed")[1]
    unsound = " (UNSOUND)" * bool(run.solution.assessment.reasons)
    draw_field(axes, run, grid, fields[field], title + unsound, **colours)
    across, up = axes_of(run, grid)
    axes.set(xlabel=labelled(across), ylabel=labelled(up))
    return axes
