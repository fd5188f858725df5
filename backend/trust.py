"""What the probes say about a solution: where it extrapolates, which are wild, how they leak."""

import numpy as np
import shapely
from scipy.spatial import KDTree

from flowmend.backend.problem import Problem
from flowmend.backend.scales import Table, coordinates, take, velocities
from flowmend.backend.solution import Solution

WIDEST_GAP = 1.2  # of the probes' spacing
WILD = 6.0  # medians of the misfit
LEAST_WILD = 0.1  # of the speed
PATCHES, PATCH = 400, 40  # places where the divergence is measured, and the least probes in each


def extrapolated(problem: Problem, points: np.ndarray) -> np.ndarray:
    """True outside the probes' hull, and in holes much wider than their spacing."""
    places, reach = points[:, : len(problem.space)], WIDEST_GAP * problem.spacing
    far = np.isinf(problem.places.query(places, distance_upper_bound=reach, workers=-1)[0])
    return np.asarray(far | ~shapely.intersects_xy(problem.hull, *places.T))


def misfits(solution: Solution) -> Table:
    """The reconstruction minus the measurement at each probe, and `wild` for the discounted."""
    problem = solution.problem
    found = solution.derived(coordinates(problem.probes, problem.axes), problem.model.quantities)
    misfit = {name: found[name] - problem.probes[name] for name in problem.measured}
    size = np.linalg.norm(np.nan_to_num(velocities(misfit, problem.space)), axis=1)
    wild = size > max(WILD * np.median(size), LEAST_WILD * problem.scales.speed)
    return {f"{name}_misfit": own for name, own in misfit.items()} | {"wild": wild.astype(float)}


def divergence(solution: Solution, probes: Table) -> dict[str, float]:
    """The probes' divergence, as a root mean square and as a share of the shear.

    Differences of the probes themselves would mostly measure their spacing. So this is the
    reconstruction's divergence, less that of planes fitted to its misfit, less their noise.
    """
    problem = solution.problem
    misfit = velocities(
        {name[0]: own for name, own in probes.items() if name[1:] == "_misfit"}, problem.space
    )
    tame = np.isfinite(misfit).all(1) & (probes["wild"] == 0)
    points, misfit = coordinates(take(probes, tame), problem.axes), misfit[tame]
    if len(points) < PATCH:
        return {}
    scaled = problem.scales.position(points, points[:, -1].min())
    chosen = slice(None, None, len(points) // PATCHES + 1)
    near = KDTree(scaled, balanced_tree=False).query(
        scaled[chosen], min(max(PATCH, len(points) // 200), 500)
    )[1]
    offsets, values = (own[near] - own[near].mean(1, keepdims=True) for own in (scaled, misfit))
    inverse = np.linalg.pinv(offsets, rcond=1e-6)
    slopes, axes = inverse @ values, len(problem.space)
    scatter = (values - offsets @ slopes).var(1)
    noise = ((inverse[:, :axes] ** 2).sum(2) * scatter).sum(1) / problem.scales.length**2
    found = solution.derived(points[chosen], problem.model.fields)
    measured = (
        found.get("divergence", 0) - np.trace(slopes[:, :axes], 0, 1, 2) / problem.scales.length
    )
    rms = float(np.sqrt(max(np.mean(measured**2 - noise), 0)))
    return {
        "rms": rms,
        "share_of_vorticity": rms / float(np.sqrt(np.mean(found["vorticity"] ** 2))),
    }
