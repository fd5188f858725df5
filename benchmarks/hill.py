"""The periodic hill from each of the probe grids of Patel et al. (2024), beside a spline.

python benchmarks/hill.py SHARED [--closure free] [SPACING...]

SHARED holds score.py and its cases. The velocity's error is a percentage of the bulk speed, and
the others are relative L2 in percent.
"""

import argparse
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
from scipy.interpolate import RBFInterpolator
from tasks import however_sound

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("shared", type=Path)
parser.add_argument("spacings", nargs="*", type=float, default=[0.3, 0.4, 0.5, 0.6, 0.8, 1.0])
parser.add_argument("--closure")
given = parser.parse_intermixed_args()
sys.path.insert(0, str(given.shared))
score = import_module("score")

for spacing in given.spacings:
    flow = score.TASKS["hill"].build(None, spacing=spacing)
    wall = flow.files["wall"]
    run = however_sound(
        flow.probes, wall=wall, viscosity=flow.viscosity, bounds=flow.bounds, closure=given.closure
    )
    probes, points = (np.c_[own["x"], own["y"]] for own in (flow.probes, flow.truth))
    found = {"p": np.full(len(points), np.nan)} | run.solution.fields(points)
    # The spline is told of no slip too.
    walls = np.c_[wall["x"], wall["y"]]
    values = np.r_[np.c_[flow.probes["u"], flow.probes["v"]], 0 * walls]
    spline = dict(zip("uv", RBFInterpolator(np.r_[probes, walls], values)(points).T, strict=True))
    errors = ", ".join(
        f"{n} {score.figure(n, flow, found, {}, {}):.3g}" for n in ("rms", "p", "uv")
    )
    print(
        f"{spacing}: {len(probes)} probes, {run.summary['model']}, {run.summary['verdict']}; {errors};",
        f"a spline's rms {score.figure('rms', flow, spline, {}, {}):.3g}",
        flush=True,
    )
