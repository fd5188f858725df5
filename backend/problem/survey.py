"""Points that cover a problem's fluid, and what its probes and walls say of each."""

import numpy as np
from scipy.spatial import KDTree

from flowmend.backend.geometry.wall import Wall
from flowmend.backend.problem.problem import Problem
from flowmend.backend.shapes import Cloud, Mask, Points, Values


def even_sequence(count: int, dimensions: int, rng: np.random.Generator) -> Cloud:
    """Roberts's sequence in the unit cube: every run of consecutive points covers it evenly.

    Ask for no more dimensions than are used: without its last, the points lie on a few stripes.
    """
    ratio = max(np.roots([1, *[0] * (dimensions - 1), -1, -1]).real)
    strides = ratio ** -np.arange(1.0, dimensions + 1)
    return np.asarray((rng.random(dimensions) + np.arange(count)[:, None] * strides) % 1)


def with_times(points: Points, fractions: Values, window: np.ndarray) -> Points:
    """At these fractions of the window, unless that is empty."""
    return np.c_[points, window[0] + np.ptp(window) * fractions] if len(window) else points


def fluid_points(
    problem: Problem, count: int, rng: np.random.Generator, window: np.ndarray
) -> Cloud:
    """About `count` points, spread over the fluid and the times of the window."""
    low, high = problem.domain.span.T
    tries = int(count * min(np.prod(high - low) / problem.domain.measure, 30))
    unit = even_sequence(tries, len(low) + bool(len(window)), rng)
    points = with_times(low + (high - low) * unit[:, : len(low)], unit[:, -1], window)
    return np.asarray(points[problem.domain.contains(points)])


def survey(problem: Problem, count: int) -> Cloud:
    """About `count` points over the fluid and its times, the same at every call."""
    return fluid_points(problem, count, np.random.default_rng(0), problem.whole_window)


def upstream(problem: Problem, points: Points) -> Mask:
    """True ahead of the first body's middle."""
    heading = problem.scales.heading
    middle = min((wall.centroid @ heading for wall in problem.domain.bodies), default=-np.inf)
    return np.asarray((points[:, : len(heading)] @ heading < middle) & problem.has_stream)


def extrapolated(problem: Problem, points: Points) -> Mask:
    """True outside the probes' hull, and in gaps much wider than their spacing."""
    places, reach = points[:, : len(problem.space)], problem.plan.check.widest_gap * problem.spacing
    far = np.isinf(problem.nearest(places, reach)[0])
    return np.asarray(far | ~problem.among_probes(places))


def _meets_another(end: np.ndarray, lid: Wall, problem: Problem) -> bool:
    """A pipe that spins ends at the bounds, and a disc at the axis, with nothing singular there."""
    others = [own.points[[0, -1]] for own in problem.domain.walls if own.spin != lid.spin]
    reach = problem.plan.corners.singular * problem.scales.length
    return bool(lid.speed) or any(np.linalg.norm(own - end, axis=1).min() < reach for own in others)


def regularity(problem: Problem, points: Points) -> Values:
    """1, but falling to 0 where the stress is infinite: at sharp corners, and at a lid's ends.

    Made to meet the equations there, a network wraps the corner in dead fluid.
    """
    plan, walls = problem.plan.corners, problem.domain.walls
    singular = [corner.point for corner in problem.corners if corner.radius < plan.sharp]
    lids = (w for w in walls if (w.speed or w.spin) and not (w.closed or w.of_body or w.motion))
    singular += [end for w in lids for end in w.points[[0, -1]] if _meets_another(end, w, problem)]
    if not singular:
        return np.ones(len(points))
    gaps = KDTree(singular).query(points[:, : len(problem.space)])[0]
    reach = min(plan.singular, problem.inner_length) if problem.model.layered else plan.singular
    return np.asarray(np.minimum(gaps / (reach * problem.scales.length), 1) ** 2)
