"""What each of the networks that are trained side by side gets to see."""

import numpy as np

from flowmend.backend.problem.noise import stated_errors, stated_variance
from flowmend.backend.problem.problem import Problem
from flowmend.backend.tables import Table


def probes_of(problem: Problem, replica: int) -> Table:
    probes, errors = dict(problem.probes), stated_errors(problem)
    typical = usual = stated_variance(problem)
    if "track" in probes:  # the few samples of a short track may be all that is known there
        typical += (problem.plan.tracks.telling_error * problem.scales.speed) ** 2
    # A tiny stated error must not let one vector outweigh all the others.
    trust = {name: (typical + usual) / (typical + error**2) for name, error in errors.items()}
    if trust:  # where the mean is uncertain, so are the stresses
        trust = dict.fromkeys(problem.measured, np.mean(list(trust.values()), axis=0)) | trust
    if "a_err" in probes:
        useful = problem.plan.tracks.useful_acceleration * problem.scales.unit("a")
        of_tracks = 1 / (1 + (probes["a_err"] / useful) ** 2)
        trust |= {name: of_tracks for name in problem.measured if name.startswith("a_")}
    if problem.settings.uncertainty:
        # Pairs of replicas are disturbed in opposite ways, so that their mean is not.
        rng = np.random.default_rng([problem.settings.seed, replica // 2])
        sign = (-1) ** replica * problem.plan.noise.disturbance
        for name, error in errors.items():
            probes[name] = probes[name] + sign * rng.normal(0, error)
        if not errors and len(probes["x"]) >= problem.plan.noise.plenty:
            # Resampling stands in for a noise that is not stated.
            weights = 1 + sign * rng.choice([-1, 1], len(probes["x"]))
            trust = {name: weights * trust.get(name, 1) for name in problem.measured}
    return probes | {f"trust_{name}": own for name, own in trust.items()}
