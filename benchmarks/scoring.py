"""The figures that a reconstruction is judged by. README.md says what each name means."""

import numpy as np
from flows import VORTICITY
from scipy.interpolate import RBFInterpolator
from scipy.stats import spearmanr

NOT_GIVEN = (KeyError, TypeError, ValueError)  # by the run, or by the truth


def relative(found, true, order=2, weight=1):
    error, size = (
        np.linalg.norm((np.sqrt(weight) * own).ravel(), order)
        for own in (np.subtract(found, true), true)
    )
    return float(100 * error / size)


def vector(table, names, like):
    return np.array([table[name] for name in names if name in like])


def without_mean(values, times, weight=1):
    group = (
        np.zeros(len(values), int) if times is None else np.unique(times, return_inverse=True)[1]
    )
    totals = (np.bincount(group, weight * own) for own in (values, np.ones(len(values))))
    return values - np.divide(*totals)[group]


def spline(probes, points, stretch=1):
    """The velocity by a thin-plate spline, which may reach further along x."""
    known, wanted = (vector(t | {"x": t["x"] / stretch}, "xyz", probes).T for t in (probes, points))
    found = RBFInterpolator(known, vector(probes, "uvw", probes).T)(wanted)
    return dict(zip("uvw", found.T, strict=False))


def trimmed_error(found, truth):
    """Without the worst 5 %, which are mostly wild vectors in the measurement."""
    squares = ((vector(found, "uvw", truth) - vector(truth, "uvw", truth)) ** 2).sum(0)
    kept = np.sort(np.nan_to_num(squares, nan=np.inf))[: int(0.95 * len(squares))]
    return float(np.sqrt(kept.mean()))


def along_wall(name, wall, surface):
    rows = np.flatnonzero(wall["body"] == wall["body"].min())
    forward = np.sign(wall["x"][rows[-1]] - wall["x"][rows[0]])  # friction is stated along s
    rows = rows[np.argsort(wall["x"][rows], kind="stable")]
    own, true = np.interp(surface["x"], wall["x"][rows], wall[name][rows]), surface[name]
    if name == "p":
        return relative(own - own.mean(), true - true.mean())
    return relative(forward * own, true)


def of_bars(name, found, truth):
    error = np.concatenate([found[k] - truth[k] for k in "uv"])
    std = np.concatenate([found[f"{k}_std"] for k in "uv"])
    if name == "outside_2std":
        return float(100 * np.mean(~(abs(error) <= 2 * std)))
    if name == "std_unrelated":
        return float(100 * (1 - spearmanr(std, abs(error)).statistic))
    return float(100 * np.linalg.norm(std) / np.linalg.norm(error))


def figure(name, flow, found, on_wall, summary):
    """In percent. NaN if the run withholds the quantity, or the truth lacks it."""
    try:
        return _figure(name, flow, found, on_wall, summary)
    except NOT_GIVEN:
        return np.nan


def _figure(name, flow, found, on_wall, summary):
    truth, surface, weight = flow.truth, flow.surface, flow.truth.get("weight", 1)
    if name in flow.scalars:
        return relative(np.atleast_1d(summary[name]), np.atleast_1d(flow.scalars[name]))
    if name == "p":
        pair = (without_mean(own["p"], truth.get("t"), weight) for own in (found, truth))
        return relative(*pair, weight=weight)
    if name in ("velocity", "vorticity"):
        names = "uvw" if name == "velocity" else VORTICITY
        return relative(vector(found, names, truth), vector(truth, names, truth), weight=weight)
    if name == "rms":
        squares = sum((found[k] - truth[k]) ** 2 for k in "uv")
        return float(100 * np.sqrt(np.average(squares, weights=weight)))
    if name == "friction":
        names = [own for own in ("vorticity", *VORTICITY) if own in surface]
        pair = (np.stack([table[own] for own in names]) for table in (on_wall, surface))
        return relative(*pair, weight=surface.get("weight", 1))
    if name.startswith("wall_"):
        return along_wall(name.removeprefix("wall_"), on_wall, surface)
    if name == "curl_f_wake":
        wake = truth["x"] > 0.75
        return relative(found["curl_f"][wake], truth["curl_f"][wake])
    if name == "vs_spline":
        splines = (spline(flow.probes, truth, stretch) for stretch in (1, 2, 3, 5))
        return 100 * trimmed_error(found, truth) / min(trimmed_error(own, truth) for own in splines)
    if "std" in name:
        return of_bars(name, found, truth)
    if name.endswith("_max"):
        return relative(found[name[:-4]], truth[name[:-4]], np.inf)
    return relative(found[name], truth[name], weight=weight)


def claims(flow, found, on_wall, summary):
    """The largest ratios of a true error to the expected one, and the reverse."""
    ratios = []
    for name in ("velocity", "p", "friction", "wall_friction", "force", "period"):
        if np.isfinite(true := figure(name, flow, found, on_wall, summary)):
            expected = summary["expected_error"].get(name.removeprefix("wall_"), np.nan)
            ratios.append(max(true, 0.5) / np.maximum(expected, 0.5))
    return {"overclaim": np.max(ratios), "underclaim": 1 / np.min(ratios)} if ratios else {}


def worst(errors, marks):
    """1 or less if all marks are reached."""
    return max(float(np.nan_to_num(errors[key] / mark, nan=np.inf)) for key, mark in marks.items())


def listed(errors):
    return ", ".join(f"{name} {error:.3g}" for name, error in errors.items())
