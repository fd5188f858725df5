"""The defaults on the flows of simulations.py, from probes scattered at random.

python benchmarks/first_contact.py FOLDER [NAME...]

Errors are relative L2 in percent, over the fluid. The spline is a thin-plate one through the same
probes. `outside` is the share of velocity values further than two deviations from the truth.
"""

import sys
from pathlib import Path

import numpy as np
from scipy.interpolate import RBFInterpolator
from simulations import CASES

import flowmend

STRESSES = ("uu", "uv", "vv")
WALLS = {
    "cavity": [[(0, 1), (0, 0), (1, 0), (1, 1)], [(0, 1), (1, 1)]],
    "rib": [
        [(-4, 0), (-0.25, 0), (-0.25, 0.6), (0.25, 0.6), (0.25, 0), (15, 0)],
        [(-4, 3), (15, 3)],
    ],
    "confined": [
        [(-4, -2), (10, -2)],
        [(-4, 3), (10, 3)],
        [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5), (-0.5, -0.5)],
    ],
    "channel": [[(-3, 1), (0, 1), (0, 0), (15, 0)], [(-3, 2), (15, 2)]],
}
# The flow, the probes' count and columns, and options
TRIALS = {
    "cavity": ("cavity", 40, (), {"wall_conditions": "0 1"}),
    "channel": ("channel", 60, (), {}),
    "rib": ("rib", 80, (), {"wall_conditions": "0 slip"}),
    "confined": ("confined", 80, (), {}),
    "pair": ("pair", 120, (), {"uncertainty": True}),
    "pair-stresses": ("pair", 120, STRESSES, {}),
    "block": ("block", 80, (), {}),
    "block-harmonic": ("block", 80, (), {"model": "harmonic"}),
    "slow-block-harmonic": ("slow-block", 80, (), {"model": "harmonic"}),
}


def percent(found, true):
    return 100 * np.linalg.norm(found - true) / np.linalg.norm(true)


def truth_of(folder, case):
    rows = np.genfromtxt(folder / "mean.csv", delimiter=",", names=True)
    fluid = np.ones(len(rows), bool)
    for x0, x1, y0, y1 in case.solids:
        fluid &= (abs(2 * rows["x"] - x0 - x1) > x1 - x0 + 1e-6) | (
            abs(2 * rows["y"] - y0 - y1) > y1 - y0 + 1e-6
        )
    return {name: rows[name][fluid] for name in rows.dtype.names}


def period_of(folder):
    time, lift = np.loadtxt(folder / "forces.fce")[:, [0, 6]].T
    lift = lift - lift.mean()
    return np.diff(time[1:][(lift[:-1] < 0) & (lift[1:] >= 0)]).mean()


def trial(root, name, count, columns, options):
    case, folder = CASES[name], root / name
    truth = truth_of(folder, case)
    rows = np.random.default_rng(0).choice(len(truth["x"]), count, replace=False)
    probes = {column: truth[column][rows] for column in ("x", "y", "u", "v", *columns)}
    boxes = [[(x0, y0), (x1, y0), (x1, y1), (x0, y1), (x0, y0)] for x0, x1, y0, y1 in case.solids]
    walls = [np.array(line, float) for line in WALLS.get(name, boxes)]
    run = flowmend.reconstruct(
        probes, wall=walls, viscosity=case.viscosity, bounds=case.bounds, progress=False, **options
    )
    points = np.c_[truth["x"], truth["y"]]
    found = run.evaluate(points)
    spline = RBFInterpolator(points[rows], np.c_[probes["u"], probes["v"]])(points).T
    figures = {c: percent(found[c], truth[c]) for c in "uv"}
    figures |= {f"spline_{c}": percent(own, truth[c]) for c, own in zip("uv", spline, strict=True)}
    if "p" in found:
        figures["p"] = percent(*(table["p"] - table["p"].mean() for table in (found, truth)))
    if "u_std" in found:
        figures["outside"] = 100 * np.mean(
            [abs(found[c] - truth[c]) > 2 * found[f"{c}_std"] for c in "uv"]
        )
    if (folder / "forces.fce").exists():
        figures["force"] = percent(
            run.summary["force"], np.loadtxt(folder / "forces.fce")[:, [3, 6]].mean(0)
        )
    if run.period:
        figures["period"] = 100 * abs(run.period / period_of(folder) - 1)
    check = run.summary["check"]
    figures |= {"check": 100 * check["error"] / check["speed"], "seconds": run.summary["seconds"]}
    return ", ".join(
        f"{key} {value:.3g}" for key, value in figures.items()
    ) + ", steady" * run.summary.get("steady", 0)


if __name__ == "__main__":
    for title in sys.argv[2:] or TRIALS:
        print(f"{title}: {trial(Path(sys.argv[1]), *TRIALS[title])}", flush=True)
