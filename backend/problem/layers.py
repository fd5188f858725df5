"""The walls whose layers a network follows, each with a smooth distance fitted to the true one.

The true distance has a crease wherever two points of a wall are equally near, and a polygon's has
one at every vertex. The velocity would inherit them.
"""

from dataclasses import replace

import jax.numpy as jnp
import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from flowmend.backend.calculus.layers import Layers
from flowmend.backend.geometry.boxes import even_sequence
from flowmend.backend.geometry.region import Region
from flowmend.backend.geometry.wall import leftward
from flowmend.backend.plan import posing
from flowmend.backend.problem.probes import likely_velocities
from flowmend.backend.problem.problem import Problem
from flowmend.backend.problem.survey import survey
from flowmend.backend.shapes import Points, Values
from flowmend.backend.tables import nested


def wall_groups(problem: Problem) -> list[Region]:
    """A region with each set of walls at rest that touch, and so lie on one streamline."""
    domain, reach = problem.domain, problem.plan.layers.touching * problem.scales.length
    walls = [wall for wall in domain.walls if wall.at_rest]
    alone = [replace(domain, walls=(wall,)) for wall in walls]
    linked = [
        [
            wall.body == other.walls[0].body
            or other.nearest_wall(np.vstack(domain.images(wall.points[[0, -1]])))[1].min() < reach
            for other in alone
        ]
        for wall in walls
    ]
    count, group = connected_components(np.reshape(linked, (len(walls),) * 2), directed=False)
    return [
        replace(
            domain, walls=tuple(wall for wall, own in zip(walls, group, strict=True) if own == i)
        )
        for i in range(count)
    ]


def layers_of(problem: Problem) -> tuple[object, ...]:
    """The fields of `Layers` as nested tuples; none if the model or the problem has no layers."""
    groups = wall_groups(problem) if problem.layered else []
    each = [_fitted(problem, group) for group in groups]
    most = max((len(own.widths) for own in each), default=0)

    def padded(own: np.ndarray, value: float) -> np.ndarray:
        return np.pad(
            own, [(0, most - len(own))] + [(0, 0)] * (own.ndim - 1), constant_values=value
        )

    each = [
        own._replace(
            centres=padded(own.centres, 0),
            widths=padded(own.widths, 1),
            heights=padded(own.heights, 0),
        )
        for own in each
    ]
    return tuple(nested(np.array(own, np.float32).tolist()) for own in zip(*each, strict=True))


def _fitted(problem: Problem, group: Region) -> Layers:
    plan, scales, inner = problem.plan.layers, problem.scales, problem.inner_length

    def in_network(points: Points) -> Points:
        return np.asarray(problem.kinematics.inputs(jnp.asarray(scales.position(points))), float)

    rng = np.random.default_rng(0)
    (along, away), side = even_sequence(plan.samples, 2, rng).T, rng.random(plan.samples)
    on = group.on_walls(_crowded_at_bends(group, along))
    heights = inner * np.expm1(away * np.log1p(1 / inner))
    slanted = on.normals + (2 * side[:, None] - 1) * leftward(on.normals)
    off = on.points + scales.length * heights[:, None] * slanted
    off = np.vstack([off[problem.domain.contains(off)], survey(problem, plan.samples // 2)])
    distances = np.r_[np.zeros(len(along)), _distances(group, off) / scales.length]
    places = in_network(np.vstack([on.points, off]))
    allowed = plan.wall_error * inner + plan.distance_error * distances

    widths = plan.widest * (plan.narrowest / plan.widest) ** away
    shifts = scales.length * widths * (3 * side - 2)  # mostly into the solid
    centres = in_network(on.points + shifts[:, None] * on.normals)
    radii, plane = np.hypot(cdist(places, centres), widths), 1 + places.shape[1]
    values = np.c_[np.ones(len(places)), places, radii] / allowed[:, None]
    # Ripples in the distance would be ripples in the velocity.
    bends = np.pad((radii**2 + widths**2) / radii**3, ((0, 0), (plane, 0)))
    bends = (bends * (distances + inner)[:, None] / plan.bend)[len(along) :]
    target = np.r_[distances / allowed, np.zeros(len(bends))]
    chosen, found = _few_terms(np.vstack([values, bends]), target, plane, plan)
    rows = chosen[plane:] - plane
    flux, freedom = _flux(problem, group)
    return Layers(
        found[0],
        found[1:plane],
        centres[rows],
        widths[rows],
        found[plane:],
        inner,
        _reach(problem),
        flux,
        freedom,
    )


def _reach(problem: Problem) -> float:
    """Between far probes the wall must set the flow rate. Near ones tell more than its shape."""
    some = problem.places.data[:: len(problem.places.data) // 1000 + 1]
    gap = np.median(problem.places.query(some, 2)[0][:, 1]) / problem.scales.length
    return float(np.clip(2 * gap, *problem.plan.layers.reach))


def _crowded_at_bends(group: Region, fractions: Values) -> Values:
    """Half of them are spread by length along the walls, and half by the angle that those turn."""
    fine = np.linspace(0, 1, 20_000)
    turns = np.linalg.norm(np.diff(group.on_walls(fine).normals, axis=0), axis=1)
    turns = np.r_[0, gaussian_filter1d(turns, 40).cumsum()]
    share = fine + turns / (turns[-1] + 1)
    return np.asarray(np.interp(fractions * share[-1], share, fine))


def _distances(group: Region, points: Points) -> Values:
    """Inside a pipe, (R² - r²)/2R stands in for R - r, which has a cusp on the axis."""
    nearest, distances = group.nearest_wall(points)
    if not group.axis:
        return distances
    radii, of_wall = (abs(group.axis.offsets(own)) for own in (points, nearest))
    return np.asarray(distances * (1 + np.minimum(radii / (of_wall + 1e-30), 1)) / 2)


def _few_terms(
    terms: np.ndarray, target: Values, always: int, plan: posing.Layers
) -> tuple[np.ndarray, np.ndarray]:
    """Forward selection: the columns that bring the fit within 1, and their factors.

    The damping keeps those small, since single precision cannot follow large ones that cancel.
    """
    damping = np.where(np.arange(terms.shape[1]) < always, 1e-9, plan.damping)
    sizes, pulls = (terms**2).sum(0) + damping, target @ terms
    chosen, gram, basis = np.zeros(0, int), terms.T @ terms + np.diag(damping), terms[:0]
    while True:
        best = len(chosen) if len(chosen) < always else int(np.argmax((pulls**2 + 1e-30) / sizes))
        row = (gram[best] - basis[:, best] @ basis) / np.sqrt(sizes[best])
        pulls = pulls - row * pulls[best] / np.sqrt(sizes[best])
        chosen, basis, sizes = np.r_[chosen, best], np.vstack([basis, row]), sizes - row**2
        sizes[best] = np.inf
        if (count := len(chosen) - always) > 0 and not count % plan.centres:
            found = np.linalg.solve(gram[np.ix_(chosen, chosen)], target @ terms[:, chosen])
            misses = abs(terms[:, chosen] @ found - target)
            if count >= plan.most_centres or np.quantile(misses, plan.fitted_share) < 1:
                return chosen, found


def _flux(problem: Problem, group: Region) -> tuple[float, float]:
    """The stream function on these walls, and a factor on what the training may add to it.

    Training is slow to change it, so it starts from what the probes say passes between the walls
    and the axis, or the first wall. A body on the axis has none.
    """
    scales, domain, axis = problem.scales, problem.domain, problem.domain.axis
    ends = group.on_walls(np.linspace(0, 1, 100)).points
    if axis:
        starts, radii = axis.projected(ends), abs(axis.offsets(ends)) / scales.length
        if radii.min() < problem.plan.layers.touching:
            return 0.0, 0.0
        level, freedom = 0.0, float(radii.mean() ** 2)
    else:
        first = next(wall for wall in domain.walls if wall.at_rest)
        starts = replace(domain, walls=(first,)).nearest_wall(ends)[0]
        (x, y), (u, v) = scales.position(first.points).mean(0), scales.stream
        level, freedom = u * y - v * x, 1.0
    shares = (np.arange(40)[:, None, None] + 0.5) / 40
    paths = (starts + shares * (ends - starts)).reshape(-1, 2)
    velocity = likely_velocities(problem.probes, ("u", "v"), problem.settings)
    velocity = np.nan_to_num(velocity[problem.nearest(paths)[1]]) * domain.contains(paths)[:, None]
    velocity, steps = (
        velocity.reshape(len(shares), -1, 2) / scales.speed,
        (ends - starts) / scales.length,
    )
    if axis:
        passing = 2 * shares[..., 0] * radii**2 * (velocity @ axis.direction)
    else:
        passing = -(velocity * leftward(steps)).sum(2)
    return float(level + np.median(passing.mean(0))), freedom
