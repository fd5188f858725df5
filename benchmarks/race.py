"""Error against wall time: Flowmend, its peers and the papers' recipes, one after another.

python -m venv deepxde && deepxde/bin/pip install deepxde jax flax optax
python -m venv jinns && jinns/bin/pip install jinns
python benchmarks/race.py SHARED --deepxde deepxde/bin/python --jinns jinns/bin/python [TASK...]

SHARED holds score.py and its cases. The error is a task's worst figure over its mark, so 1 reaches
all marks. A time runs from the start of the process to the end of training, with a warm compilation
cache.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import flowmend
from flowmend.backend.problem import pose
from flowmend.backend.recipes import choose_recipe
from flowmend.backend.sampling import fluid_points
from flowmend.settings import Settings

HERE = Path(__file__).resolve().parent
OURS = """
import json, sys, flowmend.caches
flowmend.caches.keep_compilations()
flowmend.reconstruct(progress=False, **json.loads(sys.argv[1])).save(sys.argv[2], results=False)
"""
STEPS = {
    "sparse": (500, 1000, 1500, 2500, 6000),
    "wake": (2000, 4000, 6500, 8000, 10_000),
    "step": (1000, 1500, 2200, 3000, 6000),
}
ADAM = {"rate": 5e-3, "batch": 128, "widths": [32] * 5}
NATURAL = {"optimiser": "ngd", "ridge": 1e-4, "batch": 500, "widths": [16] * 3, "double": True}
# The best in short trials. jinns did worse with SSBroyden, and DeepXDE with wider nets or lower rates.
SETUPS = {
    "deepxde": {"sparse": ADAM, "wake": ADAM | {"wavenumber": 2, "widths": [48] * 5}, "step": ADAM},
    "jinns": {
        "sparse": NATURAL,
        "wake": NATURAL | {"batch": 700, "probes": 1500, "widths": [20] * 3, "data": 6},
        "step": NATURAL,
    },
}
# A paper's recipe, and the errors that the paper reports
PAPERS = {
    "sparse": ("mean-flow-paper", {"u": 1.6, "v": 1.6}),
    "wake": ("identification-paper", {"convection": 0.16, "viscosity": 5.5, "u": 0.5, "v": 0.5}),
}


class Race:
    def __init__(self, score, name, folder):
        self.score, self.name, self.folder = score, name, folder
        self.task = score.TASKS[name]
        self.flow = self.task.build(np.random.default_rng(0))
        self.identify = self.task.options[1:] if "--identify" in self.task.options else ()
        self.axes = [axis for axis in "xyt" if axis in self.flow.probes]
        self.points, self.surface = (
            np.column_stack([table.get(axis, []) for axis in self.axes])
            for table in (self.flow.truth, self.flow.surface)
        )

    def problem(self, **options):
        flow = self.flow
        walls = [np.c_[wall["x"], wall["y"]] for wall in flow.files.values()]
        settings = Settings(
            viscosity=flow.viscosity, bounds=flow.bounds, identify=self.identify, **options
        )
        return pose(flow.probes, walls, None, settings)

    def figures(self, found, on_wall, scalars):
        return {
            key: self.score.figure(key, self.flow, found, on_wall, scalars)
            for key in self.task.marks
        }

    def worst(self, figures):
        return max(
            np.nan_to_num(figures[key] / mark, nan=np.inf)
            for key, (mark, _) in self.task.marks.items()
        )

    def ours(self, steps):
        flow, run = self.flow, self.folder / "run"
        options = {
            "bounds": list(map(float, flow.bounds)),
            "viscosity": flow.viscosity,
            "identify": self.identify,
            "steps": steps,
        }
        for name, table in (flow.files | {"data": flow.probes}).items():
            options[name] = str(self.folder / f"{name}.csv")
            self.score.write(options[name], table)
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", OURS, json.dumps(options), run], check=True)
        seconds, run = time.perf_counter() - began, flowmend.load(run)
        return seconds, self.figures(
            run.evaluate(self.points),
            run.evaluate(self.surface) if len(self.surface) else {},
            run.summary,
        )

    def peer(self, name, python, options):
        problem, rng = self.problem(), np.random.default_rng(0)
        interior, wall = fluid_points(problem, 100_000, rng), np.empty((0, len(self.axes) + 2))
        if problem.model.unsteady:
            interior[:, 2] = problem.time_span[0] + np.ptp(problem.time_span) * interior[:, 2]
        else:
            points, normals, _ = problem.domain.along_walls(np.arange(len(interior)) * 0.618034 % 1)
            near = points + normals * rng.exponential(
                0.15 * problem.scales.length, (len(points), 1)
            )
            interior = np.stack([interior[:, :2], near], 1).reshape(-1, 2)
            interior, wall = interior[problem.domain.contains(interior)], np.c_[points, normals]
        probes = np.column_stack([self.flow.probes[axis] for axis in self.axes])
        task, result = self.folder / "task.npz", self.folder / "result.npz"
        np.savez(
            task,
            model=problem.model.name,
            viscosity=self.flow.viscosity or 0,
            probes=probes,
            values=np.column_stack([self.flow.probes[own] for own in problem.measured]),
            centre=(probes.min(0) + probes.max(0)) / 2,
            stream=problem.scales.speed * np.array(problem.scales.stream),
            interior=interior,
            wall=wall,
            points=self.points,
            surface=self.surface,
        )
        cache = {"JAX_COMPILATION_CACHE_DIR": str(Path(tempfile.gettempdir(), "flowmend-peers"))}
        command = [python, HERE / "peers" / f"with_{name}.py", task, result, json.dumps(options)]
        subprocess.run(command, check=True, env=os.environ | cache, stdout=subprocess.DEVNULL)
        with np.load(result) as saved:
            columns = [saved[key] for key in ("seconds", "fields", "vorticity", "coefficients")]
        return [
            (
                float(seconds),
                self.figures(
                    {"u": fields[:, 0], "v": fields[:, 1], "uv": fields[:, -3], "p": fields[:, -1]},
                    {"vorticity": vorticity},
                    dict(zip(("viscosity", "convection"), coefficients, strict=True)),
                ),
            )
            for seconds, fields, vorticity, coefficients in zip(*columns, strict=True)
        ]

    def recipe_estimate(self, recipe):
        """Seconds for Adam's published steps alone, from a few of them."""
        from flowmend.backend.training import train

        history = train(self.problem(recipe=recipe, steps=12, polish=0)).history
        steps = choose_recipe(self.problem(recipe=recipe), "cpu").steps
        return float(np.median(np.diff(history["seconds"])) * steps)

    def run(self, pythons, patience):
        self.ours(100)  # warms the cache
        curves = {"flowmend": []}
        for steps in STEPS[self.name]:
            curves["flowmend"].append(self.ours(steps))
            if self.worst(curves["flowmend"][-1][1]) <= 1:
                break
        ours = (
            first(curves["flowmend"], lambda figures: self.worst(figures) <= 1)
            or curves["flowmend"][-1][0]
        )
        for name, python in pythons.items():
            self.peer(name, python, SETUPS[name][self.name] | {"seconds": 0})
            curves[name] = self.peer(
                name, python, SETUPS[name][self.name] | {"seconds": patience * ours}
            )
        result = {"curves": {k: [(t, self.worst(own)) for t, own in c] for k, c in curves.items()}}
        for name, curve in curves.items():
            reached = first(curve, lambda figures: self.worst(figures) <= 1)
            best = min((own for _, own in curve), key=self.worst)
            said = (
                f"{reached:.1f} s, {reached / ours:.1f} times ours"
                if reached
                else f"not in {curve[-1][0]:.0f} s"
            )
            print(
                f"{self.name}: {name} {said}; at best",
                {k: float(f"{v:.3g}") for k, v in best.items()},
                flush=True,
            )
        if self.name in PAPERS:
            recipe, reported = PAPERS[self.name]
            result["recipe"] = estimate = self.recipe_estimate(recipe)
            reached = first(
                curves["flowmend"], lambda own: all(own[k] <= e for k, e in reported.items())
            )
            said = (
                f"{reached:.1f} s, {estimate / reached:.0f} times faster"
                if reached
                else "not reached"
            )
            print(
                f"{self.name}: {recipe} about {estimate:.0f} s (estimate); its accuracy by flowmend: {said}",
                flush=True,
            )
        return result


def first(curve, good):
    return next((seconds for seconds, figures in curve if good(figures)), None)


def draw(results, path):
    figure = Figure((4.2 * len(results), 3.6), layout="constrained")
    names = {"flowmend": "Flowmend", "deepxde": "DeepXDE", "jinns": "jinns"}
    for axes, (task, result) in zip(
        figure.subplots(1, len(results), squeeze=False)[0], results.items(), strict=True
    ):
        for name, curve in result["curves"].items():
            axes.loglog(
                *np.transpose(curve), "o-" if name == "flowmend" else "-", label=names[name]
            )
        if "recipe" in result:
            axes.axvline(
                result["recipe"], color="0.4", linestyle=":", label="paper's recipe (estimate)"
            )
        axes.axhline(1, color="black", linewidth=0.8)
        axes.set(
            title=task,
            xlabel="seconds on two cores",
            ylabel="worst error over its mark",
            ylim=(0.4, 40),
        )
    figure.axes[0].legend()
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("shared", type=Path)
    parser.add_argument("tasks", nargs="*", default=list(STEPS))
    for name in SETUPS:
        parser.add_argument(f"--{name}", metavar="PYTHON")
    parser.add_argument("--patience", type=float, default=20, help="a peer's time over Flowmend's")
    parser.add_argument("--output", type=Path, default=Path("docs/images/race.png"))
    given = parser.parse_intermixed_args()
    sys.path.insert(0, str(given.shared))
    import score

    pythons = {name: python for name in SETUPS if (python := getattr(given, name))}
    with tempfile.TemporaryDirectory() as folder:
        results = {
            name: Race(score, name, Path(folder)).run(pythons, given.patience)
            for name in given.tasks
        }
    print(json.dumps(results))
    draw(results, given.output)


if __name__ == "__main__":
    main()
