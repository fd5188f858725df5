"""Cut a box along outlines, into the fluid and the walls that it wets."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from flowmend.backend.geometry.boxes import TOLERANCE, describe, extent, size
from flowmend.backend.geometry.polygons import Polygons
from flowmend.backend.geometry.wall import Wall
from flowmend.backend.plan.posing import Cutting
from flowmend.backend.shapes import Bounds, Cloud
from flowmend.errors import InputError


class Outline(NamedTuple):
    """A wall as it is given."""

    # A third column is the time of each outline of a wall that moves. In a volume, these are the
    # three corners of each triangle.
    points: np.ndarray
    body: int
    slip: bool = False
    speed: float = 0.0
    spin: float = 0.0
    sliding: tuple[float, ...] = ()  # the velocity of a wall in a volume

    @property
    def moves(self) -> bool:
        return bool(self.points.shape[1:] == (3,))


def cut(bounds: Bounds, outlines: Sequence[Outline], probes: Cloud, plan: Cutting) -> Polygons:
    """Cut the box along outlines at rest, and keep the side of each that holds the probes."""
    box = shapely.box(*bounds.T.ravel())
    if not outlines:
        return Polygons(bounds, (), box)
    tolerance = TOLERANCE * size(bounds)
    lines = [line_of(own.points, own.body, tolerance) for own in outlines]
    _check_units(lines, box, bounds, plan)
    barriers = [_barrier(line, lines, box, tolerance) for line in lines]
    edges = shapely.union_all([box.boundary, *barriers])
    faces = [
        face
        for face in shapely.polygonize(shapely.get_parts(edges)).geoms
        if box.contains(face.point_on_surface())
    ]
    fluid = _fluid_side(faces, probes, tolerance)
    _check_thin_walls(
        [own.body for own in outlines], lines, barriers, box.difference(fluid), probes, plan
    )
    walls = []
    for line, own in zip(lines, outlines, strict=True):
        stretches = _wetted(line, fluid, tolerance)
        whole = _clipped_body(line, stretches, box.buffer(tolerance), plan)
        walls += [
            Wall(stretch, own.body, own.slip, own.speed * sense(line, stretch), whole, own.spin)
            for stretch in stretches
        ]
    return Polygons(bounds, tuple(walls), fluid)


def _clipped_body(
    line: shapely.LineString, stretches: list[np.ndarray], box: shapely.Polygon, plan: Cutting
) -> np.ndarray | None:
    """The outline, clockwise. A floor or a step may be drawn closed too, but is not wrapped."""
    headings = (np.unwrap(np.arctan2(*np.diff(own, axis=0).T[::-1])) for own in stretches)
    if (
        not line.is_closed
        or box.covers(line)
        or sum(h[0] - h[-1] for h in headings) < plan.least_wrap
    ):
        return None
    return np.asarray(shapely.get_coordinates(line.reverse() if shapely.is_ccw(line) else line))


def forward_speed(outline: np.ndarray, velocity: np.ndarray) -> float:
    """The speed of a straight wall that slides with this velocity, as conditions count it."""
    if not velocity.any():
        return 0.0
    steps = np.diff(outline, axis=0)
    along = steps @ velocity / np.linalg.norm(steps, axis=1)
    if not np.allclose(along, along[0], rtol=1e-3) or abs(along[0]) < 0.999 * np.hypot(*velocity):
        raise InputError(
            f"A wall with {describe(extent(outline))} does not move along itself. "
            "Give the walls yourself (--wall and --wall-conditions)."
        )
    return float(along[0] * sense(shapely.LineString(outline), outline))


def sense(line: shapely.LineString, stretch: np.ndarray) -> int:
    """1 if the stretch runs anticlockwise or, on an open line, towards rising x (y if upright)."""
    chord = np.diff(shapely.get_coordinates(line)[[0, -1]], axis=0)[0]
    forward = shapely.is_ccw(line) if line.is_closed else chord[abs(chord).argmax()] > 0
    steps = np.diff(stretch, axis=0)
    longest = np.linalg.norm(steps, axis=1).argmax()
    before, after = line.project(
        shapely.points(stretch[longest] + [[0.25], [0.75]] * steps[longest])
    )
    return 1 if (after > before) == forward else -1


def line_of(outline: np.ndarray, number: int, tolerance: float) -> shapely.LineString:
    steps = np.linalg.norm(np.diff(outline, axis=0), axis=1)
    if not np.isfinite(outline).all() or not steps.any():
        raise InputError(f"Wall {number} needs at least two different points, each with x and y.")
    points = outline[np.r_[True, steps > 1e-6 * steps.max()]]
    gap = np.linalg.norm(points[-1] - points[0])
    if len(points) > 3 and gap <= min(tolerance, 0.1 * steps.max()):
        points[-1] = points[0]
    elif len(points) > 8 and gap <= min(1.01 * steps.max(), steps.sum() / 8):
        points = np.vstack([points, points[0]])  # it omits its closing point; a U stays open
    line = shapely.LineString(points)
    if not line.is_simple:
        raise InputError(
            f"Wall {number} crosses itself. List its points in order along the wall, "
            "and give separate walls different values in a `body` column."
        )
    return line


def _check_units(
    lines: list[shapely.LineString], box: shapely.Polygon, bounds: Bounds, plan: Cutting
) -> None:
    span = extent(shapely.get_coordinates(lines))
    found = f"The walls span {describe(span)}, the domain {describe(bounds)}"
    remedy = "Give walls, bounds and probes in the same units and with the same origin"
    if shapely.distance(lines, box).min() > TOLERANCE * size(bounds):
        raise InputError(f"{found}: no wall is inside the domain. {remedy}.")
    if size(span) < plan.smallest_wall * size(bounds):
        raise InputError(
            f"{found}: the walls are too small to resolve. {remedy}, "
            "or set the bounds closer to the body."
        )


def _barrier(
    line: shapely.LineString,
    lines: list[shapely.LineString],
    box: shapely.Polygon,
    tolerance: float,
) -> shapely.LineString:
    """The line, with each end that stops in mid-flow carried on until it meets something."""
    if line.is_closed:
        return line
    points = shapely.get_coordinates(line)
    stops = shapely.union_all([box.boundary, *(other for other in lines if other is not line)])
    for _ in range(2):
        end = shapely.Point(points[-1])
        if box.contains(end):
            if stops.distance(end) > tolerance:
                heading = (points[-1] - points[-2]) / np.linalg.norm(points[-1] - points[-2])
                ray = shapely.LineString([points[-1], points[-1] + box.length * heading])
                target = ray.intersection(stops)
            else:
                target = stops
            start, stop = shapely.get_coordinates(shapely.shortest_line(end, target))
            if (gap := np.linalg.norm(stop - start)) > 0:
                points = np.vstack([points, stop + 1e-3 * tolerance * (stop - start) / gap])
        points = points[::-1]
    return shapely.LineString(points)


def _fluid_side(
    faces: list[shapely.Polygon], probes: np.ndarray, tolerance: float
) -> shapely.Geometry:
    """Faces with many probes come first; what lies across a wall from fluid is solid."""
    counts = np.array([shapely.intersects_xy(face, *probes.T).sum() for face in faces])
    fluid: list[shapely.Polygon] = []
    for index in np.argsort(-counts, kind="stable")[: max(1, np.count_nonzero(counts))]:
        if all(faces[index].intersection(other).length <= tolerance for other in fluid):
            fluid.append(faces[index])
    return shapely.union_all(fluid)


def _check_thin_walls(
    numbers: list[int],
    lines: list[shapely.LineString],
    barriers: list[shapely.LineString],
    solid: shapely.Geometry,
    probes: Cloud,
    plan: Cutting,
) -> None:
    for number, line, barrier in zip(numbers, lines, barriers, strict=True):
        behind = [part for part in shapely.get_parts(solid) if part.intersects(line)]
        cut_off = sum(shapely.contains_xy(part, *probes.T).sum() for part in behind)
        if (
            not barrier.is_closed
            and cut_off > plan.most_cut_off * len(probes)
            and barrier.length > 1.01 * line.length
        ):
            raise InputError(
                f"Wall {number} ends inside the domain and has probes on both sides. Close its "
                "outline by repeating the first point (a plate needs a thickness), "
                "or extend it to the bounds."
            )


def _wetted(
    line: shapely.LineString, fluid: shapely.Geometry, tolerance: float
) -> list[np.ndarray]:
    """The stretches of the line that touch the fluid, each with the fluid on its left."""
    near = fluid.buffer(tolerance, join_style="mitre")
    inside = (
        line if near.covers(line) else shapely.line_merge(line.intersection(near), directed=True)
    )
    stretches = []
    for part in shapely.get_parts(inside):
        if part.length > 100 * tolerance:
            wall = Wall(shapely.get_coordinates(part), 0)
            points, normals = wall.at(np.linspace(0, part.length, 50))
            left, right = (
                shapely.contains_xy(fluid, *(points + side * 3 * tolerance * normals).T).sum()
                for side in (1, -1)
            )
            stretches.append(wall.points if left >= right else wall.points[::-1])
    return stretches
