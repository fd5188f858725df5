"""The region that goes with the user's bounds, walls and axis."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from flowmend.backend.geometry.axis import Axis
from flowmend.backend.geometry.cutting import Outline, cut
from flowmend.backend.geometry.moving import Moving
from flowmend.backend.geometry.polygons import Polygons
from flowmend.backend.geometry.region import Region
from flowmend.backend.geometry.tracking import frames_of, tracked
from flowmend.backend.geometry.triangles import Triangles
from flowmend.backend.plan.posing import Cutting
from flowmend.backend.shapes import Bounds, Cloud
from flowmend.errors import InputError

REGIONS: dict[str, type[Region]] = {kind.name: kind for kind in (Polygons, Moving, Triangles)}


def region_of(
    bounds: Bounds, outlines: Sequence[Outline], probes: Cloud, axis: Axis | None, plan: Cutting
) -> Region:
    """`probes` are those that move, with their times if they have any."""
    probes = np.vstack([probes, axis.mirrored(probes)]) if axis else probes
    moving = [own for own in outlines if own.moves]
    if moving and probes.shape[1] == 2:
        raise InputError(
            f"Wall {moving[0].body} moves, but the data have no times. Give data with times, or "
            "one outline without a column t."
        )
    still = cut(bounds, [own for own in outlines if not own.moves], probes[:, :2], plan)
    if not moving:
        return replace(still, axis=axis)
    walls = (*still.walls, *(tracked(own, probes, bounds, plan) for own in moving))
    return Moving(bounds, tuple(sorted(walls, key=lambda wall: wall.body)), still.fluid, axis=axis)


def on_both_sides(outlines: Sequence[Outline], axis: Axis, plan: Cutting) -> list[Outline]:
    """A mirror image has the number and the condition of its wall."""

    def frames(outline: Outline) -> tuple[np.ndarray, list[np.ndarray]]:
        return frames_of(outline.points) if outline.moves else (np.empty((1, 0)), [outline.points])

    firsts, found = [frames(own)[1][0] for own in outlines], []
    for i, outline in enumerate(outlines):
        if (
            outline.speed
            and np.ptp(axis.offsets(outline.points))
            > plan.on_axis * abs(axis.offsets(outline.points)).max()
        ):
            raise InputError(
                f"Wall {outline.body} slides, but is not parallel to the axis. For a wall that "
                "turns about the axis, give spin=RATE as its condition."
            )
        times, lines = frames(outline)
        count = len(axis.completed(lines[0], firsts[:i] + firsts[i + 1 :], plan))
        each = [axis.completed(line, (), plan)[:count] for line in lines]
        for copies in zip(*each, strict=False):
            clock = np.repeat(times, list(map(len, copies)), 0)
            found.append(outline._replace(points=np.c_[np.concatenate(copies), clock]))
    return found
