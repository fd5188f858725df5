"""Points that cover a problem's fluid, and what its probes and walls say of each."""

import numpy as np
from scipy.spatial import KDTree

from flowmend.backend.geometry.boxes import even_sequence
from flowmend.backend.geometry.region import Region
from flowmend.backend.geometry.wall import Wall
from flowmend.backend.problem.problem import Problem
from flowmend.backend.shapes import Cloud, Mask, Points, Values


def with_times(points: Points, fractions: Values, window: np.ndarray) -> Points:
    """At these fractions of the window's times, if it has any."""
    if len(window) == points.shape[1]:
        return points
    return np.c_[points, window[-1, 0] + np.ptp(window[-1]) * fractions]


def fluid_points(domain: Region, count: int, rng: np.random.Generator, window: np.ndarray) -> Cloud:
    """About `count` points, spread over the fluid and the times of the window."""
    tries = int(count * min(domain.searched / domain.measure, 30))
    unit = even_sequence(tries, len(window), rng)
    points = with_times(domain.candidates(unit[:, : len(domain.bounds)]), unit[:, -1], window)
    return np.asarray(points[domain.contains(points)])


def survey(problem: Problem, count: int) -> Cloud:
    """About `count` points over the fluid and its times, the same at every call."""
    return fluid_points(problem.domain, count, np.random.default_rng(0), problem.whole_window)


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
    return any(np.linalg.norm(own - end, axis=1).min() < reach for own in others)


def regularity(problem: Problem, points: Points) -> Values:
    """1, but falling to 0 where the stress is infinite: at sharp corners, and at a lid's ends.

    Made to meet the equations there, a network wraps the corner in dead fluid.
    """
    plan, walls = problem.plan.corners, problem.domain.walls
    singular = [corner.point for corner in problem.corners if corner.radius < plan.sharp]
    lids = (w for w in walls if (w.speed or w.spin) and not (w.closed or w.of_body or w.motion))
    for lid in lids:
        ends = lid.rim if problem.volume else lid.points[[0, -1]]
        singular += [end for end in ends if lid.speed or _meets_another(end, lid, problem)]
    if not singular:
        return np.ones(len(points))
    gaps = KDTree(singular).query(points[:, : len(problem.space)])[0]
    reach = min(plan.singular, problem.inner_length) if problem.layered else plan.singular
    return np.asarray(np.minimum(gaps / (reach * problem.scales.length), 1) ** 2)
