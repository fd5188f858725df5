"""Which probes are kept from which replica, so that they can check it."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from flowmend.backend.problem.problem import Problem
from flowmend.backend.problem.survey import survey
from flowmend.backend.shapes import Points

FOLDS = 2


class Folds(NamedTuple):
    number: np.ndarray  # of the fold that holds out each probe, or -1
    grouped: bool = False  # whole tracks, traverses, frames or clusters are held out


def folds(problem: Problem, rng: np.random.Generator) -> Folds:
    plan = problem.plan.check
    group = _groups(problem) if problem.particles is None else problem.particles
    spared = _inner(group, problem.scaled_probes, plan.largest_group)
    if grouped := len(spared) >= FOLDS:
        size = max(1, len(spared) // plan.held_one_in)
    else:  # all times of a place go together; the probes are sorted
        group = np.r_[0, np.cumsum(np.diff(problem.places.data, axis=0).any(1))]
        if problem.domain.axis:  # and so do mirror images
            cells = (problem.places.data / (problem.spacing / 4)).round()
            group = np.unique(cells, axis=0, return_inverse=True)[1]
        spared = np.arange(group[-1] + 1)
        size = len(spared) // plan.held_one_in
    size = min(size, plan.most_held * problem.tiles)
    number = np.full(group.max() + 1, -1)
    number[rng.choice(spared, FOLDS * size, replace=False)] = np.repeat(np.arange(FOLDS), size)
    return Folds(number[group], grouped)


def _groups(problem: Problem) -> np.ndarray:
    """Probes much nearer to each other than to most of the flow say nothing of it by agreeing."""
    points, flow = problem.scaled_probes, survey(problem, 1000)
    flow = problem.scaled(flow[problem.among_probes(flow)])
    tree = KDTree(points, balanced_tree=False)
    gap = np.median(tree.query(flow)[0]) if len(flow) else 0
    if np.median(tree.query(points[:: len(points) // 1000 + 1], 2)[0][:, 1]) > gap / 2:
        return np.zeros(len(points), int)
    cells = ((points - points.min(0)) // (gap / 3)).astype(int)
    keys = np.ravel_multi_index(tuple(cells.T), cells.max(0) + 1)
    _, first, cell = np.unique(keys, return_index=True, return_inverse=True)
    pairs = KDTree(cells[first]).query_pairs(3, output_type="ndarray")
    links = sparse.coo_array((np.ones(len(pairs)), pairs.T), (len(first),) * 2)
    return np.asarray(connected_components(links, directed=False)[1][cell])


def _inner(group: np.ndarray, points: Points, largest: float) -> np.ndarray:
    """The groups that can be spared. The two outermost would test extrapolation instead."""
    sizes = np.bincount(group)
    centres = np.column_stack([np.bincount(group, axis) for axis in points.T]) / sizes[:, None]
    order = np.argsort(np.linalg.norm(centres - points.mean(0), axis=1))
    order = order[sizes[order] <= largest * len(group)]
    return np.asarray(order[: max(FOLDS, len(order) - 2)])
