"""Small runs of every kind, and what they gave, for later releases to be held to.

With a release installed: python tests/released_runs.py tests/data/formatN
"""

import json
import sys
from pathlib import Path

import numpy as np
from support import KOVASZNAY_BOUNDS, circle, kovasznay_probes, only, scattered, taylor_green

import flowmend
from flowmend.demo import cylinder, sparse_probes

FIGURES = ("viscosity", "convection", "period", "force", "lift", "Cd", "Cl", "intervals")
REFERENCES = {"reference_speed": 1, "reference_length": 1, "reference_direction": 0}


def cases():
    flow, dns = cylinder()
    probes, stressed = (
        sparse_probes(flow),
        sparse_probes(flow, ("x", "y", "u", "v", "uu", "uv", "vv")),
    )
    wake = {"wall": dns["wall"][::4, :2], "viscosity": 1 / 150, "steps": 1000, **REFERENCES}
    taps = dict(zip("xyp", dns["wall"][::40].T, strict=False))
    square = 0.4 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)])

    def vortices(count, duration, **fluid):
        points = scattered(count, x=(0, 2 * np.pi), y=(0, np.pi), t=(0, duration))
        return points | only(taylor_green(**points, **fluid), "u", "v")

    return {
        "forcing": (probes, wake | {"wall": square}),
        "eddy": (probes, wake | {"viscosity": 1e-5, "effort": "quick"}),
        "stresses": (stressed, wake | {"pressure": taps, "effort": "quick"}),
        "turbulent-stresses": (stressed, wake | {"viscosity": 1e-5}),
        "harmonic": (probes, wake | {"model": "harmonic", "steps": 4000}),
        "steady": (
            kovasznay_probes(),
            {"viscosity": 1 / 40, "bounds": KOVASZNAY_BOUNDS, "model": "harmonic", "steps": 2000},
        ),
        "unsteady": (
            vortices(500, 2),
            {"identify": "viscosity", "wall": circle(0.3, (3, 1.5), 24), "steps": 1000},
        ),
        "windows": (vortices(1000, 25, viscosity=0.01), {"viscosity": 0.01, "steps": 1000}),
        "error-bars": (probes, wake | {"uncertainty": True}),
    }


def results(run):
    """Fields at a few points, values along the walls, and the summary's loads."""
    bounds = np.reshape(run.summary["bounds"], (2, 2))
    points = scattered(12, x=bounds[0], y=bounds[1])
    tables = {} if run.unsteady else {"mean": run.evaluate(points)}
    if run.times is not None:
        tables["instant"] = run.evaluate(points | scattered(12, 1, t=run.times[[0, -1]]))
    for name in ("wall", "forces"):
        tables[name] = {k: c[:: len(c) // 12 + 1] for k, c in getattr(run, name).items()}
    figures = only(run.summary, *(name for name in FIGURES if name in run.summary))
    tables["intervals"] = figures.pop("intervals", {})
    return {
        f"{group}.{name}": np.array(values, float)
        for group, table in (tables | {"summary": figures}).items()
        for name, values in table.items()
    }


if __name__ == "__main__":
    for name, (data, options) in cases().items():
        folder = Path(sys.argv[1], name)
        run = flowmend.reconstruct(data, **options)
        run.save(folder, results=False)
        gave = {key: np.vectorize("{:.6g}".format, [str])(a) for key, a in results(run).items()}
        folder.with_suffix(".json").write_text(
            json.dumps({key: a.astype(float).tolist() for key, a in gave.items()}) + "\n"
        )
