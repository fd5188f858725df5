"""The domain takes in what the user gave, or says why not."""

import logging
from collections.abc import Mapping, Sequence

import numpy as np
import shapely

from flowmend.backend.geometry.domain import Domain, describe, extent, size
from flowmend.errors import InputError

BESIDE = 0.25  # of the probes' extent across a wall
RAYS = 33  # from each side of the probes' extent
CROPPED = 5.0  # of the domain's size: a wall further off was not merely cropped by the bounds
OFF_WALL = 1e-2, 2e-2  # the most that a tap is moved: of the domain's size, and of the walls'
SPECK = 1 / 500  # of the domain's size

notice = logging.getLogger("flowmend").warning


def reaching_walls(span: np.ndarray, outlines: Sequence[np.ndarray], probes: int) -> np.ndarray:
    """The probes' extent, with each side moved out to the walls that lie just beside it."""
    bounds, sides, box = span.copy(), np.ptp(span, axis=1), shapely.box(*span.T.ravel())
    spacing = np.sqrt(sides.prod() / probes)
    lines = [shapely.LineString(o) for o in outlines if len(o) > 1 and np.isfinite(o).all()]
    for axis, end in np.ndindex(2, 2):
        outward = 2 * end - 1
        rays = np.empty((RAYS, 2, 2))
        rays[..., 1 - axis] = np.linspace(span[1 - axis, 0], span[1 - axis, 1], RAYS)[:, None]
        rays[..., axis] = span[axis, end] + [0, outward * max(BESIDE * sides[axis], spacing)]
        for line in lines:
            hits, ray = shapely.get_coordinates(
                shapely.intersection(shapely.linestrings(rays), line), return_index=True
            )
            # A wall that leaves through this side is not beside it, and one along a ray is not hit.
            gaps = np.full(RAYS, np.inf)
            np.minimum.at(gaps, ray, outward * (hits[:, axis] - span[axis, end]))
            met = np.isfinite(gaps)
            if met.any() and (2 * met.sum() > RAYS or not line.intersects(box)):
                farthest = span[axis, end] + outward * gaps[met].max()
                bounds[axis, end] = (max if end else min)(bounds[axis, end], farthest)
    return bounds


def require_walls_used(domain: Domain, outlines: Mapping[int, np.ndarray], cropped: bool) -> None:
    """With `cropped`, the user set the bounds, and may have left walls nearby outside them."""
    box, whole = shapely.box(*domain.bounds.T.ravel()), size(domain.bounds)
    for number, outline in outlines.items():
        line = shapely.LineString(outline)
        found = (
            f"Wall {number} spans {describe(extent(outline))}, the domain {describe(domain.bounds)}"
        )
        speck = size(extent(outline)) < SPECK * whole
        if number in {wall.body for wall in domain.walls} and not (speck and line.is_closed):
            continue
        if speck:
            cause, remedy = "is too small to resolve", "leave it out"
        elif line.intersection(box).length > SPECK * whole:
            cause, remedy = "lies in the solid behind another wall", "leave it out"
        elif cropped and line.distance(box) < CROPPED * whole:
            notice(f"{found}: it lies beyond the bounds, and is left out.")
            continue
        else:
            cause, remedy = "lies outside", "leave it out, or give --bounds that reach it"
        raise InputError(
            f"{found}: that wall {cause}. Give walls and probes in the same units and with the "
            f"same origin, or {remedy}."
        )


def placed_taps(
    domain: Domain, points: np.ndarray, on_walls: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The taps, moved onto a wall if they all but lie on it, and which are within the bounds."""
    points, on_wall = domain.snap(points)
    astray = ~on_wall if on_walls else ~domain.contains(points)
    within = Domain(domain.bounds, shapely.box(*domain.bounds.T.ravel()), ()).contains(points)
    if (astray & within).any() and domain.walls:
        walls = size(extent(np.concatenate([wall.points for wall in domain.walls])))
        reach = min(OFF_WALL[0], OFF_WALL[1] * walls / size(domain.bounds))
        moved, near = domain.snap(points, reach)
        points = np.where((astray & within & near)[:, None], moved, points)
        astray &= ~near
    if len(lost := points[astray & within]):
        where = "on a wall, where this model knows the pressure" if on_walls else "in the fluid"
        raise InputError(
            f"{len(lost)} of the {len(points)} pressure taps do not lie {where}; the first is at "
            f"({lost[0, 0]:.6g}, {lost[0, 1]:.6g}). Give taps and walls in the same units and with "
            "enough digits, or leave those taps out."
        )
    if within.any() and not within.all():
        notice(f"{(~within).sum()} of the {len(points)} pressure taps lie beyond the bounds.")
    return points, within
