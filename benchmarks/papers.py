"""The two papers' studies: grid spacing, noise, skin friction and the coefficients.

python benchmarks/papers.py CASES [--effort quick] [--jobs 4] [--output docs/images]

CASES holds cylinder/mean.npz, cylinder/wall.csv and wake_re100/unsteady.npz. Errors are the
paper's: relative, in percent, on the DNS's whole grid.
"""

import argparse
import json
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.interpolate import RectBivariateSpline
from tasks import however_sound

import flowmend

SPACINGS = (0.02, 0.05, 0.1, 0.2, 0.5, 1.0)
NOISES = (0.02, 0.05, 0.1)
DNS_SPACING = 0.01


def percent(found, true, order=2):
    known = np.isfinite(true)
    return float(
        100 * np.linalg.norm((found - true)[known], order) / np.linalg.norm(true[known], order)
    )


def mean_flow(cases, effort, model, spacing, noise):
    dns = dict(np.load(cases / "cylinder/mean.npz"))
    x, y = np.meshgrid(dns["x"], dns["y"])
    step = round(spacing / DNS_SPACING)
    rows = slice(25 if spacing == 0.5 else 0, None, step)  # the paper's 0.5 grid is offset
    names = ("u", "v", *(("uu", "uv", "vv") if model == "stresses" else ()))
    probes = {
        name: grid[rows, ::step]
        for name, grid in ({"x": x, "y": y} | {n: dns[n] for n in names}).items()
    }
    rng = np.random.default_rng(0)
    probes |= {name: probes[name] + rng.normal(0, noise, probes[name].shape) for name in "uv"}
    run = however_sound(
        probes,
        wall=cases / "cylinder/wall.csv",
        viscosity=1 / dns["re"],
        bounds=(-1, 3, -1.5, 1.5),
        model=model,
        reference_speed=1,
        effort=effort,
    )
    found = run.evaluate({"x": x, "y": y})
    true = {name: dns[name].ravel().astype(float) for name in ("u", "v", "curl_f")}
    wake = x.ravel() > 0.75
    # The spline gets zeros inside the body, the nearest it can come to no slip.
    axes = (probes["y"][:, 0], probes["x"][0])
    spline = RectBivariateSpline(*axes, np.nan_to_num(probes["u"]), bbox=[-1.5, 1.5, -1, 3])(
        dns["y"], dns["x"]
    ).ravel()
    upper = run.wall["y"] > 0
    return {
        **{name: percent(found[name], true[name]) for name in true},
        "u_max": percent(found["u"], true["u"], np.inf),
        "curl_f_wake": percent(found["curl_f"][wake], true["curl_f"][wake]),
        "spline": percent(spline, true["u"]),
        "spline_max": percent(spline, true["u"], np.inf),
        **{
            f"{name}_before": percent(probes[name].ravel(), dns[name][rows, ::step].ravel())
            for name in "uv"
        },
        "noise_estimate": run.summary["noise"],
        "seconds": run.summary["seconds"],
        "friction": [
            angle(run.wall["x"], run.wall["y"])[upper].tolist(),
            run.wall["Cf"][upper].tolist(),
        ],
    }


def angle(x, y):
    return np.degrees(np.arctan2(y, -x))


def coefficients(cases, effort, noise):
    dns = np.load(cases / "wake_re100/unsteady.npz")
    t, y, x = np.meshgrid(dns["t"], dns["y"], dns["x"], indexing="ij")
    rng = np.random.default_rng(0)
    rows = rng.choice(t.size, 5000, replace=False)
    probes = {name: grid.ravel()[rows] for name, grid in {"x": x, "y": y, "t": t}.items()}
    probes |= {
        name: dns[name].ravel()[rows] + rng.normal(0, noise * dns[name].std(), 5000)
        for name in "uv"
    }
    summary = flowmend.reconstruct(
        probes, identify=("viscosity", "convection"), effort=effort, progress=False
    ).summary
    return {
        "convection": 100 * abs(summary["convection"] - 1),
        "viscosity": 100 * abs(summary["viscosity"] * float(dns["re"]) - 1),
        "seconds": summary["seconds"],
    }


def draw(results, cases, path):
    figure = Figure((13, 4), layout="constrained")
    *by_spacing, friction = figure.subplots(1, 3)
    for axes, suffix, norm in zip(by_spacing, ("", "_max"), ("E2", "E∞"), strict=True):
        for model, key, label in (
            ("forcing", "u", "forcing model"),
            ("stresses", "u", "stresses model"),
            ("forcing", "spline", "bicubic spline"),
        ):
            axes.loglog(
                SPACINGS,
                [results[f"{model} {h} 0"][key + suffix] for h in SPACINGS],
                "o-",
                label=label,
            )
        axes.set(xlabel="probe spacing / D", ylabel=f"{norm} of u, %")
    _, x, y, _, cf = np.load(cases / "cylinder/mean.npz")["wall"].T
    friction.plot(
        angle(x, y)[y > 0][::5], cf[y > 0][::5], "ko", markerfacecolor="none", label="DNS"
    )
    for name, label in (
        ("0.02 0", "0.02 grid"),
        ("0.5 0", "0.5 grid"),
        ("0.02 0.1", "0.02 grid, noise 0.1"),
    ):
        friction.plot(*results[f"forcing {name}"]["friction"], label=label)
    friction.set(xlabel="degrees from the front", ylabel="Cf")
    by_spacing[0].legend()
    friction.legend()
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--effort", default="standard")
    parser.add_argument("--jobs", type=int, default=1, help="runs at once; each uses two cores")
    parser.add_argument("--output", type=Path, default=Path("docs/images"))
    given = parser.parse_args()
    studies = [(model, h, 0) for h in SPACINGS for model in ("forcing", "stresses")]
    studies += [("forcing", 0.02, noise) for noise in NOISES]
    jobs = {
        " ".join(map(str, s)): partial(mean_flow, given.cases, given.effort, *s) for s in studies
    }
    jobs |= {
        f"coefficients {n}": partial(coefficients, given.cases, given.effort, n) for n in (0, 0.01)
    }
    results = {}
    with ProcessPoolExecutor(given.jobs, get_context("spawn")) as pool:
        for name, future in {name: pool.submit(job) for name, job in jobs.items()}.items():
            results[name] = future.result()
            figures = {
                k: float(f"{v:.3g}") for k, v in results[name].items() if isinstance(v, float)
            }
            print(name, json.dumps(figures), flush=True)
    given.output.mkdir(parents=True, exist_ok=True)
    draw(results, given.cases, given.output / "papers.png")


if __name__ == "__main__":
    main()
