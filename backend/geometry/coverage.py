"""The domain takes in what the user gave, or says why not."""

import logging
from collections.abc import Mapping, Sequence

import numpy as np
import shapely

from flowmend.backend.geometry.boxes import describe, extent, size, within
from flowmend.backend.geometry.region import Region
from flowmend.backend.plan.posing import Cutting
from flowmend.backend.shapes import Bounds, Mask, Points
from flowmend.errors import InputError

RAYS = 33  # from each side of the probes' extent

notice = logging.getLogger("flowmend").warning


def reaching_walls(
    span: Bounds, outlines: Sequence[np.ndarray], probes: int, plan: Cutting
) -> Bounds:
    """The probes' extent, with each side moved out to the walls that lie just beside it."""
    if len(span) > 2:
        return _reaching_surfaces(span, outlines, probes, plan)
    bounds, sides, box = span.copy(), np.ptp(span, axis=1), shapely.box(*span.T.ravel())
    spacing = np.sqrt(sides.prod() / probes)
    lines = [shapely.LineString(o) for o in outlines if len(o) > 1 and np.isfinite(o).all()]
    for axis, end in np.ndindex(2, 2):
        outward = 2 * end - 1
        rays = np.empty((RAYS, 2, 2))
        rays[..., 1 - axis] = np.linspace(span[1 - axis, 0], span[1 - axis, 1], RAYS)[:, None]
        rays[..., axis] = span[axis, end] + [0, outward * max(plan.beside * sides[axis], spacing)]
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


def _reaching_surfaces(
    span: Bounds, surfaces: Sequence[np.ndarray], probes: int, plan: Cutting
) -> Bounds:
    """A surface that runs on far beyond a side is not beside it."""
    bounds, sides = span.copy(), np.ptp(span, axis=1)
    reach = np.maximum(plan.beside * sides, (sides.prod() / probes) ** (1 / 3))
    for corners in surfaces:
        low, high = corners.min(1), corners.max(1)
        abreast = (high >= span[:, 0]) & (low <= span[:, 1])
        for axis in range(3):
            if (rows := np.delete(abreast, axis, 1).all(1)).any():
                ends = np.array([low[rows, axis].min(), high[rows, axis].max()])
                moved = np.array([ends[0] < bounds[axis, 0], ends[1] > bounds[axis, 1]])
                moved &= abs(ends - span[axis]) <= reach[axis]
                bounds[axis, moved] = ends[moved]
    return bounds


def require_walls_used(
    domain: Region, outlines: Mapping[int, np.ndarray], cropped: bool, plan: Cutting
) -> None:
    """In a plane. With `cropped`, the user set the bounds, and may have left walls outside."""
    box, whole = shapely.box(*domain.bounds.T.ravel()), size(domain.bounds)
    for number, outline in outlines.items():
        if outline.shape[1] > 2 or domain.axis and domain.axis.holds(outline, plan):
            continue  # a wall that moves has been checked, and the axis is none
        line = shapely.LineString(outline)
        found = (
            f"Wall {number} spans {describe(extent(outline))}, the domain {describe(domain.bounds)}"
        )
        speck = size(extent(outline)) < plan.speck * whole
        if number in {wall.body for wall in domain.walls} and not (speck and line.is_closed):
            continue
        if speck:
            cause, remedy = "is too small to resolve", "leave it out"
        elif line.intersection(box).length > plan.speck * whole:
            cause, remedy = "lies in the solid behind another wall", "leave it out"
        elif cropped and line.distance(box) < plan.cropped * whole:
            notice(f"{found}: it lies beyond the bounds, and is left out.")
            continue
        else:
            cause, remedy = "lies outside", "leave it out, or give --bounds that reach it"
        raise InputError(
            f"{found}: that wall {cause}. Give walls and probes in the same units and with the "
            f"same origin, or {remedy}."
        )


def placed_taps(
    domain: Region, points: Points, on_walls: bool, plan: Cutting
) -> tuple[np.ndarray, Mask]:
    """The taps' places, moved onto a wall if they all but lie on it, and which are in bounds."""
    nearest, gaps = domain.nearest_wall(points)
    whole, space = size(domain.bounds), len(domain.bounds)
    on_wall = gaps <= plan.near_wall * whole
    places = np.where(on_wall[:, None], nearest, points[:, :space])
    astray = ~on_wall if on_walls else ~domain.contains(np.c_[places, points[:, space:]])
    inside = within(domain.bounds, places)
    if domain.walls:
        walls = size(extent(np.concatenate([wall.points for wall in domain.walls])))
        near = gaps <= min(plan.off_wall * whole, plan.off_small_wall * walls)
        places = np.where((astray & inside & near)[:, None], nearest, places)
        astray &= ~near
    if len(lost := places[astray & inside]):
        where = "on a wall, where this model knows the pressure" if on_walls else "in the fluid"
        raise InputError(
            f"{len(lost)} of the {len(points)} pressure taps do not lie {where}; the first is at "
            f"({', '.join(f'{own:.6g}' for own in lost[0])}). Give taps and walls in the same "
            "units and with enough digits, or leave those taps out."
        )
    if inside.any() and not inside.all():
        notice(f"{(~inside).sum()} of the {len(points)} pressure taps lie beyond the bounds.")
    return places, inside
