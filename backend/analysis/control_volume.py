"""The force on the bodies from the momentum that crosses contours around them."""

from typing import Any

import numpy as np

from flowmend.backend.analysis.fields import Fields
from flowmend.backend.geometry.contours import contours
from flowmend.backend.tables import Table, velocities

POINTS = 800


def balances(fields: Fields) -> Table:
    """A row for each contour: `circulation`, `lift`, and `force` if the stresses are known.

    A round flow has only the last, and a volume none.

    From velocity alone, the pressure is taken to run straight across the wake. That, and the
    unknown stresses there, spoil the drag but hardly touch the lift.
    """
    problem = fields.solution.problem
    if problem.volume:
        return {}
    degrees = problem.settings.reference_direction
    heading = (
        problem.scales.heading if degrees is None else np.cos(np.radians([degrees, degrees - 90]))
    )
    rows: list[dict[str, Any]] = []
    shares = () if problem.model.unsteady else problem.plan.loads.contours
    for contour in contours(problem.domain, problem.places.data, shares):
        step = contour.arc[-1] / POINTS
        arc = step * (np.arange(POINTS) + 0.5)
        points, inward = contour.at(arc)
        found = fields.of_flow(points)
        u, along = velocities(found, problem.space), inward[:, ::-1] * [1, -1]
        flux = u[:, :, None] * u[:, None]
        if "p" in found:
            flux += np.array([[found["uu"], found["uv"]], [found["uv"], found["vv"]]]).T
        p = found.get("p", found.get("p_bernoulli", np.full(POINTS, np.nan)))
        if (known := np.isfinite(p)).mean() > problem.plan.loads.least_known:
            p = np.interp(arc, arc[known], p[known], period=contour.arc[-1])
        viscous = fields.solution.viscosity * found["vorticity"][:, None] * along
        pull = (flux * inward[:, None]).sum(2) + (p - p.mean())[:, None] * inward + viscous
        if axis := problem.domain.axis:  # each ring crosses the plane twice
            force = step * np.pi * abs(axis.offsets(points)) @ pull @ axis.direction
            rows += [{"force": force * np.array(axis.direction)}] * ("p" in found)
            continue
        force = step * pull.sum(0)
        row = {"circulation": step * (u * along).sum(), "lift": force @ (heading[::-1] * [-1, 1])}
        rows.append(row | ({"force": force} if "p" in found else {}))
    return {name: np.array([row[name] for row in rows]) for name in (rows[0] if rows else ())}
