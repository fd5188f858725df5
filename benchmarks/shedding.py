"""A harmonic run of the cylinder against the DNS's snapshots, and the README's animation.

python benchmarks/shedding.py [harmonic | harmonic-stresses] [--output docs/images/shedding.gif]

Each flow is taken at the same fractions of its own period, after the best shift of phase. Errors are
relative L2 in percent, of the whole field and of its fluctuation.
"""

from pathlib import Path

import numpy as np
from matplotlib.animation import PillowWriter
from matplotlib.figure import Figure
from scipy.optimize import minimize_scalar
from scoring import relative
from tasks import Task, parser_for

from flowmend.converters.meshes import table_of
from flowmend.picture import draw_field

PERIOD, PEAK_LIFT = 5.0726, 0.5705  # of the DNS


def errors(run, dns):
    x, y = np.meshgrid(dns["x"], dns["y"])
    fluid = np.isfinite(dns["u"][0])
    points, phases = np.c_[x[fluid], y[fluid]], dns["t"] / PERIOD
    true = {name: dns[name][:, fluid] for name in "uvp"}

    def at(shift, rows=slice(None), every=1):
        frames = [
            run.evaluate(points[rows], (phase + shift) * run.period) for phase in phases[::every]
        ]
        return {name: np.array([frame[name] for frame in frames]) for name in true}

    def misfit(shift):
        return np.nansum((at(shift, slice(None, None, 20), 8)["v"] - true["v"][::8, ::20]) ** 2)

    coarse = min(np.arange(0, 1, 0.1), key=misfit)
    found = at(minimize_scalar(misfit, bounds=(coarse - 0.1, coarse + 0.1)).x)
    known = np.isfinite(found["u"][0])
    for name in true:
        ours, theirs = found[name][:, known], true[name][:, known]
        if name == "p":
            ours, theirs = (own - own.mean(1, keepdims=True) for own in (ours, theirs))
        whole = relative(ours, theirs)
        moving = relative(ours - ours.mean(0), theirs - theirs.mean(0))
        print(f"{name}: {whole:.1f}, its fluctuation {moving:.1f}")
    print(f"period {run.period:.4f} (DNS {PERIOD})")
    print(
        f"peak lift coefficient {2 * run.summary['fluctuations']['force']['peak'][1]:.4f} (DNS {PEAK_LIFT})"
    )


def animate(run, path):
    figure, writer = Figure((9, 3.3)), PillowWriter(fps=10)
    probes, problem = run.probes, run.solution.problem
    with writer.saving(figure, path, dpi=80):
        for time in run.times:
            figure.clear()
            given, found = figure.subplots(
                1, 2, width_ratios=(1, 1.25), gridspec_kw={"left": 0.05, "right": 1, "wspace": 0.12}
            )
            given.quiver(*(probes[name] for name in "xyuv"), scale=13, width=0.004, clip_on=False)
            given.fill(*problem.domain.walls[0].points.T, "0.8")
            (x0, x1), (y0, y1) = problem.domain.bounds
            given.set(
                title=f"{len(probes['x'])} mean velocities",
                aspect="equal",
                xlim=(x0, x1),
                ylim=(y0, y1),
            )
            grid = table_of(run.grid(time, resolution=161))
            draw_field(
                found,
                run,
                grid,
                grid["vorticity"],
                "vorticity, as reconstructed",
                cmap="RdBu_r",
                vmin=-5,
                vmax=5,
            )
            writer.grab_frame()


if __name__ == "__main__":
    parser = parser_for(__doc__)
    parser.add_argument(
        "task", nargs="?", choices=("harmonic", "harmonic-stresses"), default="harmonic"
    )
    parser.add_argument("--output", type=Path, help="an animation")
    given = parser.parse_args()
    task = Task(given.cases, given.task)
    run = task.reconstruct()
    errors(run, dict(np.load(task.folder / "unsteady.npz")))
    if given.output:
        animate(run, given.output)
