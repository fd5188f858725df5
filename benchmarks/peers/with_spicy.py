"""SPICY: a regression of the velocity, then its Poisson solver. See race_volumes.py."""

import json
import sys

import numpy as np
from spicy_vki.spicy import Spicy

TASK, OPTIONS = dict(np.load(sys.argv[1])), json.loads(sys.argv[3])
TIMES = np.unique(TASK["probes"][:, 3:])


def on_faces(count=5):
    """`count` by `count` points on each face of the bounds, and their normals."""
    ticks = (np.arange(count) + 0.5) / count
    square = np.reshape(np.meshgrid(ticks, ticks), (2, -1)).T
    faces = [(axis, side) for axis in range(3) for side in (0, 1)]
    unit = np.concatenate([np.insert(square, axis, side, 1) for axis, side in faces])
    normals = np.repeat([np.eye(3)[axis] for axis, _ in faces], len(square), 0)
    return TASK["bounds"][:, 0] + np.ptp(TASK["bounds"], axis=1) * unit, normals


def with_basis(values, points, model, setup):
    fit = Spicy(list(values.T), list(points.T), model=model, verbose=0)
    fit.collocation(setup["levels"], r_mM=[setup["radius"], 2.0], eps_l=0.8)
    return fit


def regression(time):
    """Of the velocity less the stream, since the basis falls to zero far from the probes."""
    setup, rows = OPTIONS["velocity"], slice(None)
    if time is not None:  # one frame has too few particles
        nearest = np.argsort(abs(TIMES - time), kind="stable")[: setup["frames"]]
        rows = np.isin(TASK["probes"][:, 3], TIMES[nearest])
    wall = TASK["wall"][:200, :3]  # as data, so that the clustering refines the basis there
    points, values = np.r_[TASK["probes"][rows, :3], wall], np.r_[TASK["values"][rows], 0 * wall]
    fit = with_basis(values - TASK["stream"], points, "laminar", setup)
    solenoidal = TASK["interior"][: setup["solenoidal"], :3]
    fit.vector_constraints(DIV=list(solenoidal.T) if len(solenoidal) else [], extra_RBF=False)
    fit.Assembly_Regression(alpha_div=setup["divergence"])
    fit.Solve(K_cond=setup["condition"])
    return fit


def velocity(fit, points):
    return np.transpose(fit.get_sol(list(points.T))) + TASK["stream"]


def pressure_gradient(fit, points, time):
    """By the momentum balance. SPICY's own has no du/dt."""
    first, second = (
        np.reshape(fit.get_sol(list(points.T), order=n), (3, 3 * n, -1)) for n in (1, 2)
    )
    convection = np.einsum("ijn,nj->ni", first, velocity(fit, points))
    found = TASK["viscosity"] * second[:, :3].sum(1).T - convection
    if time is not None:
        ends = time - OPTIONS["lag"], time + OPTIONS["lag"]
        before, after = (velocity(regression(own), points) for own in ends)
        found -= (after - before) / np.ptp(ends)
    return found


def pressure(fit, time):
    setup, inside, (points, normals) = OPTIONS["pressure"], TASK["interior"][:3000, :3], on_faces()
    slope = (pressure_gradient(fit, points, time) * normals).sum(1)
    known, level = np.zeros(len(points), bool), [*inside[:1].T, np.zeros(1)]
    if len(TASK["wall"]):  # round a body, Bernoulli's law holds on every face but the outflow
        known = points[:, 0] < TASK["bounds"][0, 1]
        level = [*points[known].T, -(velocity(fit, points[known]) ** 2).sum(1) / 2]
    source = fit.get_source_term(list(inside.T), rho=1.0)
    poisson = with_basis(source[:, None], inside, "scalar", setup)
    poisson.scalar_constraints(
        DIR=level, NEU=[*points[~known].T, *normals[~known].T, slope[~known]]
    )
    poisson.Assembly_Poisson()
    poisson.Solve(K_cond=setup["condition"])
    return poisson


np.random.seed(0)  # for its clustering
fields = np.empty((len(TASK["points"]), 4))
for time in np.unique(TASK["points"][:, 3:]).tolist() or [None]:  # only those that are judged
    rows = slice(None) if time is None else TASK["points"][:, 3] == time
    fit, points = regression(time), TASK["points"][rows, :3]
    fields[rows] = np.c_[velocity(fit, points), pressure(fit, time).get_sol(list(points.T))]
np.savez(sys.argv[2], seconds=[np.nan], **dict(zip("uvwp", fields.T[:, None], strict=True)))
