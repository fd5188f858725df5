"""The papers' studies: the error against the probes' spacing and noise, beside a spline's.

python benchmarks/studies.py cylinder [--effort quick] [--output study.png]
python benchmarks/studies.py hill --cases CASES [--closure free]

The cylinder's follows the mean-flow paper, and the hill's has the probes of Patel et al. (2024).
"""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.interpolate import RectBivariateSpline
from scoring import listed, relative, spline
from tasks import Task, parser_for

SPACINGS = (0.02, 0.05, 0.1, 0.2, 0.5, 1.0)
NOISES = (0.02, 0.05, 0.1)
HILL_SPACINGS = (0.3, 0.4, 0.5, 0.6, 0.8, 1.0)


def bicubic(probes, points):
    """Of u. It gets zeros inside the body, the nearest that it can come to no slip."""
    (y, rows), (x, columns) = (np.unique(probes[axis], return_inverse=True) for axis in "yx")
    u = np.zeros((len(y), len(x)))
    u[rows, columns] = probes["u"]
    return {"u": RectBivariateSpline(y, x, u, bbox=[-1.5, 1.5, -1, 3]).ev(points["y"], points["x"])}


def round_the_top(wall, friction):
    upper = wall["y"] > 0
    return np.degrees(np.arctan2(wall["y"], -wall["x"]))[upper], friction[upper]


def on_cylinder(cases, model, spacing, noise, **options):
    grid = {"spacing": spacing, "stresses": model == "stresses"}
    task, clean = (Task(cases, "sparse", **grid, noise=own) for own in (noise, 0))
    run = task.reconstruct(model=model, reference_speed=1, **options)
    errors = task.errors_of(run.solution, ("u", "v", "u_max", "curl_f", "curl_f_wake"))
    splined = task.errors(bicubic(task.flow.probes, task.flow.truth), {}, {}, ("u", "u_max"))
    errors |= {f"spline_{name}": error for name, error in splined.items()}
    if noise:
        errors |= {f"{k}_before": relative(task.flow.probes[k], clean.flow.probes[k]) for k in "uv"}
        errors["estimated_noise"] = run.summary["noise"] or np.nan
    print(f"{model}, spacing {spacing}, noise {noise}: {listed(errors)}", flush=True)
    return errors | {"Cf": round_the_top(run.wall, run.wall["Cf"])}


def on_hill(cases, spacing, **options):
    task = Task(cases, "hill", spacing=spacing)
    probes, wall, run = task.flow.probes, task.flow.files["wall"], task.reconstruct(**options)
    no_slip = wall | dict.fromkeys("uv", 0 * wall["x"])
    splined = spline({k: np.r_[probes[k], no_slip[k]] for k in "xyuv"}, task.flow.truth)
    errors = task.errors_of(run.solution) | {"spline_rms": task.errors(splined, {}, {})["rms"]}
    print(
        f"spacing {spacing}: {len(task.probes)} probes, {run.summary['verdict']}; {listed(errors)}",
        flush=True,
    )


def draw(results, flow, path):
    figure = Figure((13, 4), layout="constrained")
    *by_spacing, friction = figure.subplots(1, 3)
    for axes, suffix, norm in zip(by_spacing, ("", "_max"), ("E2", "E∞"), strict=True):
        for model, key, label in (
            ("forcing", "u", "forcing model"),
            ("stresses", "u", "stresses model"),
            ("forcing", "spline_u", "bicubic spline"),
        ):
            errors = [results[model, spacing, 0][key + suffix] for spacing in SPACINGS]
            axes.loglog(SPACINGS, errors, "o-", label=label)
        axes.set(xlabel="probe spacing / D", ylabel=f"{norm} of u, %")
    angles, true = round_the_top(flow.surface, -2 * flow.viscosity * flow.surface["vorticity"])
    friction.plot(angles[::5], true[::5], "ko", markerfacecolor="none", label="DNS")
    for spacing, noise in ((0.02, 0), (0.5, 0), (0.02, 0.1)):
        label = f"{spacing} grid" + f", noise {noise}" * bool(noise)
        friction.plot(*results["forcing", spacing, noise]["Cf"], label=label)
    friction.set(xlabel="degrees from the front", ylabel="Cf")
    by_spacing[0].legend()
    friction.legend()
    figure.savefig(path, dpi=100)


def main():
    parser = parser_for(__doc__)
    parser.add_argument("flow", choices=("cylinder", "hill"))
    parser.add_argument("--effort")
    parser.add_argument("--closure")
    parser.add_argument("--output", type=Path, help="a picture of the cylinder's study")
    given = parser.parse_args()
    if given.flow == "hill":
        for spacing in HILL_SPACINGS:
            on_hill(given.cases, spacing, effort=given.effort, closure=given.closure)
        return
    studies = [(model, spacing, 0) for spacing in SPACINGS for model in ("forcing", "stresses")]
    studies += [("forcing", 0.02, noise) for noise in NOISES]
    results = {own: on_cylinder(given.cases, *own, effort=given.effort) for own in studies}
    if given.output:
        draw(results, Task(given.cases, "sparse").flow, given.output)


if __name__ == "__main__":
    main()
