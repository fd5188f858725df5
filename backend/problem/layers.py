"""The walls whose layers a network follows, each with a smooth distance fitted to the true one.

The true distance has a crease wherever two points of a wall are equally near, and a polygon's has
one at every vertex. The velocity would inherit them.
"""

from dataclasses import replace

import jax.numpy as jnp
import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from flowmend.backend.calculus.layers import Layers
from flowmend.backend.geometry.region import Region
from flowmend.backend.plan import posing
from flowmend.backend.problem.problem import Problem
from flowmend.backend.problem.survey import even_sequence, survey
from flowmend.backend.shapes import Cloud, Points, Values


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
    groups = wall_groups(problem) if problem.model.layered else []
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
    return tuple(_nested(np.array(own, np.float32).tolist()) for own in zip(*each, strict=True))


def _nested(value: object) -> object:
    return tuple(map(_nested, value)) if isinstance(value, list) else value


def _fitted(problem: Problem, group: Region) -> Layers:
    plan, scales, inner = problem.plan.layers, problem.scales, problem.inner_length

    def in_network(points: Points) -> Points:
        return np.asarray(problem.kinematics.inputs(jnp.asarray(scales.position(points))), float)

    along, away, side = even_sequence(plan.samples, 3, np.random.default_rng(0)).T
    on = group.on_walls(along)
    heights = inner * np.expm1(away * np.log1p(1 / inner))
    off = on.points + scales.length * heights[:, None] * on.normals
    off = np.vstack([off[problem.domain.contains(off)], survey(problem, plan.samples // 3)])
    distances = np.r_[np.zeros(len(along)), group.nearest_wall(off)[1] / scales.length]
    places = in_network(np.vstack([on.points, off]))
    allowed = plan.wall_error * inner + plan.distance_error * distances

    widths = plan.widest * (plan.narrowest / plan.widest) ** away
    shifts = scales.length * widths * (3 * side - 2)  # mostly into the solid
    centres = in_network(on.points + shifts[:, None] * on.normals)
    terms = np.c_[np.ones(len(places)), places, np.hypot(cdist(places, centres), widths)]
    plane = 1 + places.shape[1]
    chosen, found = _few_terms(terms / allowed[:, None], distances / allowed, plane, plan)
    rows = chosen[plane:] - plane
    shape = found[0], found[1:plane], centres[rows], widths[rows], found[plane:]
    return Layers(*shape, inner, plan.reach, *_flux(problem, on.points))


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


def _flux(problem: Problem, on_wall: Cloud) -> tuple[float, float]:
    """What the uniform stream would have there, and how free it is. Along an axis it is 0."""
    scales, axis = problem.scales, problem.domain.axis
    if not axis:
        (x, y), (u, v) = scales.position(on_wall).mean(0), scales.stream
        return float(u * y - v * x), 1.0
    radii = abs(axis.offsets(on_wall)) / scales.length
    square = float(np.mean(radii) ** 2 * (radii.min() > problem.plan.layers.touching))
    return square * float(np.dot(scales.stream, axis.direction)), square
