"""Probes from the flows of simulations.py and ellipse.py, and a run's true errors on them."""

from dataclasses import dataclass, field, replace

import ellipse
import numpy as np
from flows import take
from scoring import figure, relative
from simulations import CASES
from tasks import however_sound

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
CONDITIONS = {"cavity": "0 1", "rib": "0 slip"}


@dataclass
class Flow:
    truth: dict
    options: dict
    scalars: dict = field(default_factory=dict)
    surface: dict = field(default_factory=dict)

    def probes(self, count, columns=(), noise=0.0, seed=0):
        rng, names = np.random.default_rng(seed), ("x", "y", "t", "u", "v", *columns)
        rows = rng.choice(len(self.truth["x"]), count, replace=False)
        probes = {name: self.truth[name][rows] for name in names if name in self.truth}
        return probes | {name: probes[name] + rng.normal(0, noise, count) for name in "uv"}

    def reconstruct(self, probes, **options):
        return however_sound(probes, **self.options | options)

    def errors(self, run):
        """Relative L2 errors in percent, of what both the run and the truth have."""
        expected = run.summary["expected_error"]
        found = run.evaluate({axis: self.truth[axis] for axis in "xyt" if axis in self.truth})
        known = np.isfinite(found["u"])
        flow, found = replace(self, truth=take(self.truth, known)), take(found, known)
        names = ["velocity", "p", *["curl_f"] * (len(run.probes["x"]) > 10_000)]
        names += [name for name in self.scalars if name in expected]
        errors = {name: figure(name, flow, found, {}, run.summary) for name in names}
        if self.surface and "friction" in expected:
            vorticity = run.evaluate({axis: self.surface[axis] for axis in "xy"})["vorticity"]
            friction, known = -run.summary["viscosity"] * vorticity, np.isfinite(vorticity)
            errors["friction"] = relative(friction[known], self.surface["friction"][known])
        return {name: error for name, error in errors.items() if np.isfinite(error)}


def load(root, name):
    """`name` is one of simulations.CASES or of ellipse.SHAPES, perhaps with -unsteady."""
    if name in CASES:
        return _rectilinear(root / name, name)
    unsteady, folder = name.endswith("-unsteady"), root / name.removesuffix("-unsteady")
    dns = np.load(folder / ("unsteady.npz" if unsteady else "mean.npz"))
    axes = "tyx"[not unsteady :]
    truth = dict(zip(axes, np.meshgrid(*(dns[axis] for axis in axes), indexing="ij"), strict=True))
    truth |= {key: dns[key] for key in dns if dns[key].shape == dns["u"].shape}
    truth = {key: values[np.isfinite(dns["u"])].astype(float) for key, values in truth.items()}
    outline = np.loadtxt(folder / "wall.csv", delimiter=",", skiprows=1)
    options = {"wall": [outline], "viscosity": ellipse.VISCOSITY, "bounds": (-1, 3, -1.5, 1.5)}
    if unsteady:
        return Flow(truth, options, {"viscosity": ellipse.VISCOSITY})
    _, x, y, _, cf = dns["wall"].T
    scalars = {"force": np.array([dns["cd"], dns["cl"]]) / 2, "period": dns["period"]}
    return Flow(truth, options, scalars, {"x": x, "y": y, "friction": cf / 2})


def _rectilinear(folder, name):
    case, rows = CASES[name], np.genfromtxt(folder / "mean.csv", delimiter=",", names=True)
    for x0, x1, y0, y1 in case.solids:
        beside = abs(2 * rows["x"] - x0 - x1) > x1 - x0 + 1e-6
        rows = rows[beside | (abs(2 * rows["y"] - y0 - y1) > y1 - y0 + 1e-6)]
    boxes = [[(x0, y0), (x1, y0), (x1, y1), (x0, y1), (x0, y0)] for x0, x1, y0, y1 in case.solids]
    options = {"viscosity": case.viscosity, "bounds": case.bounds}
    options |= {"wall": [np.array(line, float) for line in WALLS.get(name, boxes)]}
    flow = Flow({key: rows[key] for key in rows.dtype.names}, options)
    options["wall_conditions"] = CONDITIONS.get(name)
    if (folder / "forces.fce").exists():
        time, drag, lift = np.loadtxt(folder / "forces.fce")[:, [0, 3, 6]].T
        rises = (lift[:-1] < lift.mean()) & (lift[1:] >= lift.mean())
        flow.scalars = {
            "force": [drag.mean(), lift.mean()],
            "period": np.diff(time[1:][rises]).mean(),
        }
    return flow
