"""The errors of the probes, as far as the user states them."""

import numpy as np

from flowmend.backend.problem.problem import Problem
from flowmend.backend.tables import Table


def stated_variance(problem: Problem) -> float:
    """Of a typical velocity component, in the user's units; 0 if nothing is stated."""
    errors = np.concatenate([np.zeros(0), *stated_errors(problem).values()])
    return float(np.median(errors) ** 2) if len(errors) else 0.0


def stated_errors(problem: Problem) -> Table:
    """A column's gaps, and its zeros, are filled with the stated noise or the column's median."""
    errors = {}
    for name in problem.measured_velocity:
        column = problem.probes.get(f"{name}_err", np.zeros(len(problem.probes[name])))
        stated = column > 0
        if usual := problem.settings.noise or (stated.any() and np.median(column[stated])):
            errors[name] = np.where(stated, column, usual)
    return errors
