"""An earlier solution's weights, as the start of a new training."""

from dataclasses import replace

import numpy as np

from flowmend.backend.calculus.network import Landmarks, Network
from flowmend.backend.problem.problem import Problem
from flowmend.backend.solution.solution import Solution
from flowmend.backend.tables import coordinates, take, typical
from flowmend.errors import InputError


def in_fitting_scales(problem: Problem, start: Solution) -> Problem:
    """Weights mean something only in their scales. Those of the same flow keep theirs, while
    those of a similar one, larger or faster, fit better in the new ones."""
    if (start.problem.axes, start.problem.kinematics) != (problem.axes, problem.kinematics):
        return problem
    kept = replace(start.problem.scales, pressure_offset=problem.scales.pressure_offset)
    probes = take(problem.probes, slice(None, None, len(problem.probes["x"]) // 500 + 1))

    def misfit(own: Problem) -> float:
        earlier = start.problem
        points = coordinates(probes, own.axes)
        if own.scales is not kept:
            points = _moved(points, own, earlier)
        measured = {name: probes[name] for name in (*own.axes, *own.measured_velocity)}
        found = replace(start, problem=replace(earlier, probes=measured)).readings(points)
        factor = own.scales.speed / kept.speed
        return typical(own.speeds({name: factor * found[name] - probes[name] for name in found}))

    return min(replace(problem, scales=kept), problem, key=misfit)


def _moved(points: np.ndarray, new: Problem, old: Problem) -> np.ndarray:
    """To where they lie in the earlier problem, if both are seen in their own scales."""
    space = len(new.space)
    places = old.scales.centre + old.scales.length * new.scales.position(points[:, :space])
    if not new.model.unsteady:
        return np.asarray(places)
    lag = (points[:, -1] - np.mean(new.time_span)) / new.scales.time
    return np.column_stack([places, np.mean(old.time_span) + old.scales.time * lag])


def starting_weights(
    start: Solution, problem: Problem, network: Network, count: int
) -> list[list[np.ndarray]]:
    def shape(own: Network) -> tuple[Network, int]:
        plain = replace(own, wavenumbers=(1,) * len(own.wavenumbers))
        return plain.among(Landmarks()), own.walls

    earlier, windows = start.problem, len(problem.windows)
    if (shape(start.network), len(earlier.windows)) != (shape(network), windows):
        raise InputError(
            "The run to start from has another model, recipe, extent or number of walls. "
            "Choose a run like the new one, or start from none."
        )
    same_scales = replace(earlier.scales, pressure_offset=0) == replace(
        problem.scales, pressure_offset=0
    )
    weights = []
    for i in range(count):
        first, *others = network.adopted(start.weights[i % len(start.weights)])
        if same_scales and problem.model.unsteady:  # a network counts time from its window's middle
            lag = (problem.windows - earlier.windows)[i % windows, -1].mean() / problem.scales.time
            first = np.vstack([first[:-1], first[-1] + np.float32(lag) * first[-2]])
        weights.append([first, *others])
    return weights
