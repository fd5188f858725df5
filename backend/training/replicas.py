"""What each of the networks that are trained side by side gets to see."""

import numpy as np

from flowmend.backend.problem.problem import Problem
from flowmend.backend.problem.scales import COMPONENT, Table

PLENTY = 2500  # probes, of which a fold can be spared for good
DISTURBANCE = 0.25  # of the noise: the replicas' spread is widened afterwards


def stated_variance(problem: Problem) -> float:
    """Of a typical velocity component, in the user's units; 0 if nothing is stated."""
    errors = np.concatenate([np.zeros(0), *_stated_errors(problem).values()])
    return float(np.median(errors) ** 2) if len(errors) else 0.0


def probes_of(problem: Problem, replica: int) -> Table:
    probes, typical = dict(problem.probes), stated_variance(problem)
    errors = _stated_errors(problem)
    # A tiny stated error must not let one vector outweigh all the others.
    trust = {name: 2 * typical / (typical + error**2) for name, error in errors.items()}
    if trust:  # where the mean is uncertain, so are the stresses
        trust = dict.fromkeys(problem.measured, np.mean(list(trust.values()), axis=0)) | trust
    if problem.settings.uncertainty:
        # Pairs of replicas are disturbed in opposite ways, so that their mean is not.
        rng = np.random.default_rng([problem.settings.seed, replica // 2])
        sign = (-1) ** replica * DISTURBANCE
        for name, error in errors.items():
            probes[name] = probes[name] + sign * rng.normal(0, error)
        if not errors and len(probes["x"]) >= PLENTY:
            # Resampling stands in for a noise that is not stated.
            weights = 1 + sign * rng.choice([-1, 1], len(probes["x"]))
            trust = dict.fromkeys(problem.measured, weights)
    return probes | {f"trust_{name}": own for name, own in trust.items()}


def _stated_errors(problem: Problem) -> Table:
    """A column's gaps, and its zeros, are filled with the stated noise or the column's median."""
    errors = {}
    for name in (COMPONENT[axis] for axis in problem.space):
        column = problem.probes.get(f"{name}_err", np.zeros(len(problem.probes[name])))
        stated = column > 0
        if usual := problem.settings.noise or (stated.any() and np.median(column[stated])):
            errors[name] = np.where(stated, column, usual)
    return errors
