"""Closed lines round the bodies, through which their momentum balance is taken."""

from collections.abc import Sequence

import numpy as np
import shapely

from flowmend.backend.geometry.region import Region
from flowmend.backend.geometry.wall import Wall
from flowmend.backend.shapes import Cloud


def contours(region: Region, probes: Cloud, shares: Sequence[float]) -> list[Wall]:
    """Anticlockwise, in the fluid, at these shares of the way to the outermost probes."""
    inner = shapely.MultiLineString(
        [own for body in region.bodies for own in region.images(body.points)]
    ).convex_hull
    hull = shapely.linestrings(np.concatenate(region.images(probes))).convex_hull
    if not region.bodies or not hull.covers(inner):
        return []
    near, far = (shapely.get_coordinates(s.simplify(s.length / 1000)) for s in (inner, hull))
    rings = (
        shapely.orient_polygons(
            shapely.multipoints(
                ((1 - share) * near[:, None] + share * far).reshape(-1, 2)
            ).convex_hull
        ).exterior
        for share in shares
    )
    found = (Wall(shapely.get_coordinates(ring), -1) for ring in rings)
    return [own for own in found if _in_fluid(region, own.refined(own.arc[-1] / 2000).points)]


def _in_fluid(region: Region, points: Cloud) -> bool:
    return bool(np.any([region.contains(own) for own in region.images(points)], axis=0).all())
