"""Ten suggested probes against ten random ones, added to a 0.5 grid.

python benchmarks/suggestions.py CASES [--effort quick]

CASES holds cylinder/ and square/. The error is the velocity vector's, relative L2 in percent.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

import flowmend

DRAWS, ADDED = 5, 10


def study(case, effort):
    dns = np.load(case / "mean.npz")
    x, y = np.meshgrid(dns["x"], dns["y"])
    fluid, on_grid = np.isfinite(dns["u"]), np.zeros(x.shape, bool)
    on_grid[25::50, ::50] = True
    truth = {name: c[fluid] for name, c in {"x": x, "y": y, "u": dns["u"], "v": dns["v"]}.items()}
    points = np.c_[truth["x"], truth["y"]]

    def with_probes(added):
        rows = np.r_[np.flatnonzero(on_grid[fluid]), added].astype(int)
        run = flowmend.reconstruct(
            {name: column[rows] for name, column in truth.items()},
            wall=case / "wall.csv",
            viscosity=1 / float(dns["re"]),
            bounds=(-1, 3, -1.5, 1.5),
            effort=effort,
            progress=False,
        )
        found = run.solution.fields(points[::7])
        error, size = np.array([(found[c] - truth[c][::7], truth[c][::7]) for c in "uv"]).swapaxes(
            0, 1
        )
        return run, 100 * np.linalg.norm(error) / np.linalg.norm(size)

    run, before = with_probes([])
    places = run.suggest(ADDED)
    suggested = with_probes(KDTree(points).query(np.c_[places["x"], places["y"]])[1])[1]
    random = [
        with_probes(np.random.default_rng(n).choice(len(points), ADDED))[1] for n in range(DRAWS)
    ]
    print(
        f"{case.name}: before {before:.2f}, suggested {suggested:.2f}, random {np.mean(random):.2f} {np.round(random, 2)}",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--effort", default="standard")
    given = parser.parse_args()
    for name in ("cylinder", "square"):
        study(given.cases / name, given.effort)
