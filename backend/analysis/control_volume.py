"""The force on the bodies from the momentum that crosses contours around them."""

import numpy as np
import shapely

from flowmend.backend.analysis.fields import Fields
from flowmend.backend.geometry.domain import Wall
from flowmend.backend.problem.problem import Problem
from flowmend.backend.problem.scales import Table, velocities

SHARES = (0.6, 0.7, 0.8, 0.9)  # of the way from the bodies to the outermost probes
POINTS = 800
LEAST_KNOWN = 0.5  # of a contour, where the pressure follows from Bernoulli's law


def contours(problem: Problem) -> list[Wall]:
    """Anticlockwise, in the fluid, and among the probes."""
    bodies = problem.domain.bodies
    if not bodies or problem.model.unsteady:
        return []
    inner = shapely.MultiLineString([body.points for body in bodies]).convex_hull
    if not problem.hull.contains(inner):
        return []
    near, far = (
        shapely.get_coordinates(s.simplify(s.length / 1000)) for s in (inner, problem.hull)
    )
    rings = (
        shapely.orient_polygons(
            shapely.multipoints(
                ((1 - share) * near[:, None] + share * far).reshape(-1, 2)
            ).convex_hull
        ).exterior
        for share in SHARES
    )
    return [
        Wall(shapely.get_coordinates(ring), -1)
        for ring in rings
        if problem.domain.fluid.covers(ring)
    ]


def balances(fields: Fields) -> Table:
    """A row for each contour: `circulation`, `lift`, and `force` if the stresses are known.

    From velocity alone, the pressure is taken to run straight across the wake. That, and the
    unknown stresses there, spoil the drag but hardly touch the lift.
    """
    problem = fields.solution.problem
    degrees = problem.settings.reference_direction
    heading = (
        problem.scales.heading if degrees is None else np.cos(np.radians([degrees, degrees - 90]))
    )
    rows = []
    for contour in contours(problem):
        step = contour.arc[-1] / POINTS
        arc = step * (np.arange(POINTS) + 0.5)
        points, inward = contour.at(arc)
        found = fields.of_flow(points)
        u, along = velocities(found, problem.space), inward[:, ::-1] * [1, -1]
        flux = u[:, :, None] * u[:, None]
        if "p" in found:
            flux += np.array([[found["uu"], found["uv"]], [found["uv"], found["vv"]]]).T
        p = found.get("p", found.get("p_bernoulli", np.full(POINTS, np.nan)))
        if (known := np.isfinite(p)).mean() > LEAST_KNOWN:
            p = np.interp(arc, arc[known], p[known], period=contour.arc[-1])
        viscous = fields.solution.viscosity * found["vorticity"][:, None] * along
        pull = (flux * inward[:, None]).sum(2) + (p - p.mean())[:, None] * inward + viscous
        force = step * pull.sum(0)
        row = {"circulation": step * (u * along).sum(), "lift": force @ (heading[::-1] * [-1, 1])}
        rows.append(row | ({"force": force} if "p" in found else {}))
    return {name: np.array([row[name] for row in rows]) for name in (rows[0] if rows else ())}
