"""From triangles as they are given to the shells that the fluid wets.

They may face either way, be open, have small holes and run through each other. Whatever a probe
sees first is wet, and from that side.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from flowmend.backend.geometry.boxes import TOLERANCE, describe, extent, meeting, size, within
from flowmend.backend.geometry.cutting import Outline
from flowmend.backend.geometry.queries import Queries
from flowmend.backend.geometry.shell import Shell, area_vectors, edges_of, rim_of, stacked, unit
from flowmend.backend.plan.posing import Cutting
from flowmend.backend.shapes import Bounds, Cloud, Points, Values
from flowmend.errors import InputError

RAYS, VIEWERS = 2000, 6  # faces that are aimed at, and the probes that aim at each
MOST_PROBES = 200_000  # that are asked which side is fluid
WILDEST = 30  # probes, which count for no more than the next
MOST_ROUNDS, MOST_FACES = 40, 30_000  # beyond which no more edges are halved

notice = logging.getLogger("flowmend").warning


def shells_of(
    bounds: Bounds,
    outlines: Sequence[Outline],
    probes: Points,
    speeds: Values,
    cropped: bool,
    plan: Cutting,
) -> tuple[Shell, ...]:
    """An outline's points are the corners of its triangles. `cropped`: the user set the bounds."""
    reaching = [own for own in outlines if _reaches(own, bounds, cropped, len(outlines) > 1, plan)]
    if not reaching:
        return ()
    meshes = [_refined(*_joined(own.points), bounds, plan.longest_edge) for own in reaching]
    points, faces = stacked(meshes)
    probes, speeds = _off_the_walls(Queries(points, faces), probes, speeds, bounds)
    # On a grid, rays would run exactly through edges.
    probes = probes + np.random.default_rng(0).normal(0, TOLERANCE * size(bounds), probes.shape)
    tame = np.minimum(speeds, np.sort(speeds)[-min(WILDEST, len(speeds) // 4 + 1)])
    faces, patch, sides = _oriented(points, faces, probes, tame**2)
    owner = np.repeat(np.arange(len(meshes)), [len(own) for _, own in meshes])
    inside, seen = within(bounds, points[faces].mean(1)), sides[patch].any(1)
    if seen.any() and (inside & ~seen).any():
        faces, seen = _with_hidden_bodies(points, faces, patch, seen, inside, probes, plan)
    wet = inside & seen
    if patch.max() and wet.any():
        wet[wet] = _unburied(points, faces[seen], faces[wet], probes)
    shells: list[Shell] = []
    for index, outline in enumerate(reaching):
        if not wet[owner == index].any():
            raise InputError(
                f"{_where(outline, bounds)}: no probe sees that wall, so it lies outside or in the "
                "solid behind another. Give walls and probes in the same units and with the same "
                "origin, or leave it out."
            )
        for rows in _parts(points, faces, np.where(owner == index, patch, -1), plan):
            if wet[rows].any():
                _require_one_side(outline, points, faces[rows], sides[patch[rows]], bounds, plan)
                shell = _shell(points, faces[rows[wet[rows]]], bool(inside[rows].all()), plan)
                conditions = {"slip": outline.slip, "velocity": outline.sliding or shell.velocity}
                shells.append(replace(shell, body=len(shells), **conditions))  # type: ignore[arg-type]
                _require_sliding(outline, shells[-1])
        if dry := np.setdiff1d(patch[owner == index], patch[wet]).size:
            notice(
                f"Wall {outline.body}: left out {dry} of its separate surfaces, which lie beyond "
                "the bounds or in a solid, or are open and seen by no probe."
            )
    return tuple(shells)


def _where(outline: Outline, bounds: Bounds) -> str:
    span = extent(outline.points.reshape(-1, 3))
    return f"Wall {outline.body} spans {describe(span)}, the domain {describe(bounds)}"


def _reaches(outline: Outline, bounds: Bounds, cropped: bool, others: bool, plan: Cutting) -> bool:
    span, whole = extent(outline.points.reshape(-1, 3)), size(bounds)
    if size(span) < (plan.speck if others else plan.smallest_wall) * whole:
        cause, remedy = "is too small to resolve", "set the bounds closer to it"
    elif meeting(bounds, outline.points).any():
        return True
    elif others and cropped and size(extent(np.vstack([span.T, bounds.T]))) < plan.cropped * whole:
        notice(f"{_where(outline, bounds)}: it lies beyond the bounds, and is left out.")
        return False
    else:
        cause, remedy = "lies outside", "give --bounds that reach it"
    raise InputError(
        f"{_where(outline, bounds)}: that wall {cause}. Give walls and probes in the same units "
        f"(--wall-unit) and with the same origin, or {remedy}."
    )


def _joined(corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points and faces, without the faces that are repeated or have no area."""
    import igl

    listed = corners.reshape(-1, 3).astype(float)
    points, _, number = igl.remove_duplicate_vertices(listed, 1e-6 * size(extent(listed)))
    faces = number.reshape(-1, 3)
    faces = faces[np.sort(np.unique(np.sort(faces), axis=0, return_index=True)[1])]
    return points, faces[area_vectors(points[faces]).any(1)]


def _refined(
    points: np.ndarray, faces: np.ndarray, bounds: Bounds, share: float
) -> tuple[np.ndarray, np.ndarray]:
    """A flat side may be two triangles, but the pressure on it has more to show."""
    longest = share * min(size(bounds), 2 * size(extent(points)))
    for _ in range(MOST_ROUNDS):
        edges, opposite = edges_of(faces)
        lengths = np.linalg.norm(points[edges[:, 0]] - points[edges[:, 1]], axis=1)
        halved = np.zeros(len(edges), bool)
        near = opposite[meeting(bounds, points[faces])]
        halved[near[np.arange(len(near)), lengths[near].argmax(1)]] = True
        halved &= lengths > longest
        if not halved.any() or len(near) > MOST_FACES:
            break
        middle = np.where(halved, len(points) + halved.cumsum() - 1, -1)[opposite]
        points = np.vstack([points, points[edges[halved]].mean(1)])
        waiting = np.where(middle < 0, 0, lengths[opposite])
        for _ in range(3):  # a face has up to three such edges; the longest goes first
            cut = waiting.any(1)
            order = (waiting[cut].argmax(1)[:, None] + np.arange(3)) % 3
            (a, b, c), (m, of_b, of_c), (_, at_b, at_c) = (
                np.take_along_axis(own[cut], order, 1).T for own in (faces, middle, waiting)
            )
            none = 0 * m
            faces = np.vstack([faces[~cut], np.c_[m, a, b], np.c_[m, c, a]])
            middle = np.vstack([middle[~cut], np.c_[of_c, none, none], np.c_[of_b, none, none]])
            waiting = np.vstack([waiting[~cut], np.c_[at_c, none, none], np.c_[at_b, none, none]])
    return points, faces


def _off_the_walls(
    queries: Queries, probes: Cloud, speeds: np.ndarray, bounds: Bounds
) -> tuple[np.ndarray, np.ndarray]:
    """A mesh's own points on a wall that slides or slips are on neither side of it."""
    rows = np.arange(0, len(probes), len(probes) // MOST_PROBES + 1)
    gaps = np.linalg.norm(queries.nearest(probes[rows])[0] - probes[rows], axis=1)
    rows = rows[off] if (off := gaps > 10 * TOLERANCE * size(bounds)).any() else rows
    return probes[rows], speeds[rows]


def _oriented(
    points: Cloud, faces: np.ndarray, probes: Points, weights: Values
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The faces turned to the fluid, the patch of each, and each patch's votes for both sides.

    Fast probes count for more, since a solid's are noise.
    """
    import igl

    faces, patch = igl.bfs_orient(faces.astype(np.int64))
    queries, rng, centres = Queries(points, faces), np.random.default_rng(0), points[faces].mean(1)
    order = rng.permutation(len(faces))
    aims = centres[np.r_[order[:RAYS], order[np.unique(patch[order], return_index=True)[1]]]]
    some, votes = rng.permutation(len(probes))[:RAYS], np.zeros((patch.max() + 1, 2))
    viewers = KDTree(probes).query(aims, [*range(1, min(VIEWERS, len(probes)) + 1)])[1]
    rows = np.r_[some, viewers.ravel()]
    targets = np.vstack([queries.nearest(probes[some])[0], aims.repeat(viewers.shape[1], 0)])
    directions = unit(targets - probes[rows])
    hit = queries.first_hit(probes[rows], directions)
    behind = (directions * queries.normals[hit]).sum(1) > 0
    shares = np.r_[np.full(len(some), viewers.size / len(some)), np.ones(viewers.size)]
    np.add.at(votes, (patch[hit], behind.astype(int)), (hit >= 0) * shares * weights[rows])
    turned = (votes[:, 1] > votes[:, 0])[patch]
    return np.where(turned[:, None], faces[:, ::-1], faces), patch, np.sort(votes)


def _unburied(points: Cloud, faces: np.ndarray, asked: np.ndarray, probes: Cloud) -> np.ndarray:
    """Which of the `asked` faces lie in no other solid, as a strut's end does in a wing."""
    queries, areas = Queries(points, faces), area_vectors(points[asked])
    some = probes[:: len(probes) // (10 * RAYS) + 1]
    some = some[clear] if (clear := queries.clearance(some) > 0).any() else some
    starts = points[asked].mean(1) + 1e-3 * areas / np.linalg.norm(areas, axis=1)[:, None] ** 0.5
    anchors = KDTree(some).query(starts, [*range(1, min(3, len(some)) + 1)])[1]
    return np.asarray(np.median([queries.depth(starts, some[own]) for own in anchors.T], 0) <= 0)


def _with_hidden_bodies(
    points: Cloud,
    faces: np.ndarray,
    patch: np.ndarray,
    seen: np.ndarray,
    inside: np.ndarray,
    probes: Cloud,
    plan: Cutting,
) -> tuple[np.ndarray, np.ndarray]:
    """`faces` and `seen`, with the closed patches that lie in the fluid but behind other walls."""
    faces, hidden = faces.copy(), np.zeros_like(seen)
    for rows in _patches(np.where(seen, -1, patch)):
        hidden[rows] = _is_closed(points, faces[rows], plan)
        if _volume(points[faces[rows]]) < 0:
            faces[rows] = faces[rows, ::-1]
    if not (asked := hidden & inside).any():
        return faces, seen
    clear = _unburied(points, faces[seen], faces[asked], probes)
    return faces, seen | (np.bincount(patch[asked], clear - 0.5, patch.max() + 1) > 0)[patch]


def _patches(patch: np.ndarray) -> list[np.ndarray]:
    """The rows of each, without those that are numbered -1."""
    order = np.argsort(patch, kind="stable")[np.count_nonzero(patch < 0) :]
    return list(np.split(order, np.flatnonzero(np.diff(patch[order])) + 1))


def _parts(points: Cloud, faces: np.ndarray, patch: np.ndarray, plan: Cutting) -> list[np.ndarray]:
    """The rows of each closed patch, and those of all the open ones together."""
    each = _patches(patch)
    closed = [_is_closed(points, faces[rows], plan) for rows in each]
    rest = [rows for rows, alone in zip(each, closed, strict=True) if not alone]
    alone = [rows for rows, alone in zip(each, closed, strict=True) if alone]
    return sorted([*alone, *([np.concatenate(rest)] if rest else [])], key=np.min)


def _is_closed(points: Cloud, faces: np.ndarray, plan: Cutting) -> bool:
    """Its projections cancel, as those of a straight tube do too."""
    areas = area_vectors(points[faces])
    return bool(np.linalg.norm(areas.sum(0)) < plan.holes * np.linalg.norm(areas, axis=1).sum())


def _volume(corners: np.ndarray) -> float:
    """Positive round a body, whose faces look outward. Two plates enclose a negative one."""
    return float((area_vectors(corners) * (corners.mean(1) - corners.mean((0, 1)))).sum() / 3)


def _is_wrapped(points: Cloud, faces: np.ndarray, plan: Cutting) -> bool:
    """Whether the fluid turns round it as round a body, or the half of one.

    At its rim, half a body has turned away from the side that it faces. A floor has not.
    """
    areas = area_vectors(points[faces])
    gap = areas.sum(0)
    if np.linalg.norm(gap) < plan.open_body * np.linalg.norm(areas, axis=1).sum():
        return True
    ends, face = rim_of(faces)
    lengths = np.linalg.norm(points[ends[:, 0]] - points[ends[:, 1]], axis=1)
    facing = lengths @ unit(areas[face]) @ gap / np.linalg.norm(gap)
    return bool(facing < np.cos(plan.least_wrap / 2) * lengths.sum())


def _shell(points: Cloud, faces: np.ndarray, whole: bool, plan: Cutting) -> Shell:
    """Of the wetted faces alone: a floor may be drawn as a closed slab."""
    of_body = _volume(points[faces]) > 0 and _is_wrapped(points, faces, plan)
    used, numbered = np.unique(faces, return_inverse=True)
    # Where a part is buried, the force depends on the pressure's level.
    closed = whole and _is_closed(points, faces, plan)
    return Shell(points[used], numbered.reshape(-1, 3), 0, of_body=of_body, closed=closed)


def _require_one_side(
    outline: Outline,
    points: Cloud,
    faces: np.ndarray,
    votes: np.ndarray,
    bounds: Bounds,
    plan: Cutting,
) -> None:
    rim = points[rim_of(faces)[0]].mean(1)
    margin = plan.near_wall * size(bounds) * np.array([1, -1])
    lesser, greater = votes.sum(0)
    thin = not _is_closed(points, faces, plan) and within(bounds + margin, rim).any()
    if thin and lesser > plan.two_sided * greater:
        raise InputError(
            f"Wall {outline.body} ends inside the domain and has probes on both sides. Close its "
            "surface (a plate needs a thickness), or extend it to the bounds."
        )


def _require_sliding(outline: Outline, shell: Shell) -> None:
    if abs(shell.areas @ shell.velocity).sum() > 0.02 * shell.speed * shell.area:
        raise InputError(
            f"Wall {outline.body} does not move along itself with the velocity {shell.velocity}. "
            "Walls in a volume keep their place: give the data in the body's own frame."
        )
