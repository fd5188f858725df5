"""A check that needs no truth: the errors at probes that the networks have not seen."""

import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.spatial import KDTree
from scipy.special import ndtri

from flowmend.backend.analysis.holdout import FOLDS, Folds
from flowmend.backend.problem.problem import Problem
from flowmend.backend.shapes import Rows
from flowmend.backend.solution.assessment import Check
from flowmend.backend.solution.solution import Solution
from flowmend.backend.tables import Table, columns, stress_sizes, typical


def held_out(solution: Solution, folds: Folds, unseen: np.ndarray) -> Table:
    """For each held-out `row` of the probes: what the networks and a spline miss it by, and its
    scaled `gap` to the probes that they saw. `unseen` marks those that no network did."""
    problem = solution.problem
    parts = []
    for number in range(min(FOLDS, len(solution.replicas))):
        rows = np.flatnonzero((folds.number == number) & ~unseen)
        rows, seen = (
            rows[:: len(rows) // problem.plan.check.most_checked + 1],
            (folds.number != number) & ~unseen,
        )
        if len(rows) and seen.any():
            each = [replica.misses(rows) for replica in solution.replicas[number::FOLDS]]
            tree = KDTree(problem.scaled_probes[seen], balanced_tree=False)
            parts.append(
                {name: np.mean([own[name] for own in each], axis=0) for name in each[0]}
                | {"row": rows, "gap": tree.query(problem.scaled_probes[rows])[0]}
                | {"spline": _spline_misses(problem, seen, rows)}
            )
    return {name: np.concatenate([own[name] for own in parts]) for name in (parts or [{}])[0]}


def check(problem: Problem, misses: Table, grouped: bool) -> Check | None:
    """None if there were too few probes to spare any."""
    if not misses:
        return None
    errors = problem.speeds(misses)
    stresses = stress_sizes(misses, problem.space)
    return Check(
        len(errors),
        typical(errors),
        typical(misses["spline"]),
        typical(stresses) if len(stresses) else None,
        grouped,
    )


def unfitted_noise(solution: Solution) -> float | None:
    """The noise of each component, where the networks can pass through the probes.

    Held-out errors and the screening each mistake something else for noise, so the lesser counts.
    """
    if not solution.held_out or solution.screening.noise is None:
        return None
    errors = columns(solution.held_out, solution.problem.measured_velocity)
    screened = solution.screening.noise * solution.problem.scales.speed
    return min(float(np.nanmedian(abs(errors))) / ndtri(0.75), screened)


def confirmed_wild(solution: Solution, suspects: Rows) -> np.ndarray:
    """A probe in a thin layer surprises its neighbours too, but not a flow that knows the walls."""
    problem, usual = solution.problem, solution.check
    misses, plan = problem.speeds(solution.misses(suspects)), problem.plan
    limit = plan.screening.least_miss * problem.scales.speed
    limit = max(limit, plan.check.confirmed_wild * usual.error if usual else 0)
    return np.asarray(suspects[misses > limit])


def _spline_misses(problem: Problem, seen: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """A thin-plate spline's. NaN if there is none, as through probes on a line."""
    points, misses = problem.scaled_probes, {}
    try:
        for name in problem.measured_velocity:
            values, neighbours = problem.probes[name], problem.plan.check.spline_neighbours
            own = seen & np.isfinite(values)
            spline = RBFInterpolator(points[own], values[own], neighbors=neighbours)
            misses[name] = spline(points[rows]) - values[rows]
    except (np.linalg.LinAlgError, ValueError):
        return np.full(len(rows), np.nan)
    return problem.speeds(misses)
