"""Error against wall time: Flowmend, its peers and the papers' recipes, one after another.

python -m venv deepxde && deepxde/bin/pip install -c constraints.txt deepxde jax flax optax
python -m venv jinns && jinns/bin/pip install -c constraints.txt jinns
python benchmarks/race.py SHARED --deepxde deepxde/bin/python --jinns jinns/bin/python [TASK...]

SHARED holds score.py and its cases. A time runs from the start of the process. Flowmend's compilation
cache is warm, and the peers' clocks stand still while XLA compiles.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from tasks import Task, worst

import flowmend
from flowmend.backend.problem.survey import survey
from flowmend.backend.training.choice import train
from flowmend.backend.training.recipes import choose_recipe

SCRIPTS = Path(__file__).resolve().parent / "peers"
OURS = """
import json, sys, flowmend
try:
    run = flowmend.reconstruct(progress=False, **json.loads(sys.argv[1]))
except flowmend.UnsoundError as error:  # the shortest trainings
    run = error.run
run.save(sys.argv[2], results=False)
"""
STEPS = {
    "sparse": (500, 1000, 1500, 2000, 3000, 4000, 6000),
    "wake": (1000, 2000, 3000, 4000, 5000, 6000, 8000),
    "step": (500, 1000, 1500, 2000, 2500, 3000, 4000, 6000),
}
ADAM = {"optimiser": "adam", "rate": 5e-3, "batch": 128, "widths": [32] * 5}
NATURAL = {"optimiser": "ngd", "ridge": 1e-4, "batch": 800, "widths": [16] * 3, "double": True}
DEEPXDE = {"sparse": ADAM, "wake": ADAM | {"wavenumber": 2, "widths": [48] * 5}, "step": ADAM}
SOAP_RATES = {"sparse": 7e-3, "wake": 1.5e-2, "step": 5e-3}
JINNS = {
    "sparse": NATURAL | {"batch": 500},
    "wake": NATURAL
    | {"ridge": 1e-3, "probes": 1500, "widths": [20] * 3, "data": 20, "wavenumber": 1.5},
    "step": NATURAL | {"ridge": 1e-5},
}
# Each peer's library, its best setups in short trials, and its first time over Flowmend's
PEERS = {
    "DeepXDE": ("deepxde", DEEPXDE, np.inf),
    "jinns": ("jinns", JINNS, np.inf),
    "DeepXDE with our SOAP": (
        "deepxde",
        {task: DEEPXDE[task] | {"optimiser": "soap", "rate": SOAP_RATES[task]} for task in STEPS},
        2,
    ),
}
# A paper's recipe, the errors that the paper reports, and our tries at them
PAPERS = {
    "sparse": (
        "mean-flow-paper",
        {"u": 1.6, "v": 1.6},
        [{"model": "harmonic", "effort": effort} for effort in ("quick", "standard")],
    ),
    "dense": (
        "mean-flow-paper",
        {"curl_f": 19.7, "curl_f_wake": 6.15},
        [{"steps": steps} for steps in (2000, 3000, 4500, 9000, 18_000)],
    ),
    "wake": (
        "identification-paper",
        {"convection": 0.16, "viscosity": 5.5, "u": 0.5, "v": 0.5},
        [{"steps": steps} for steps in STEPS["wake"]],
    ),
}


class Race:
    """A curve is a list of seconds with the errors by then."""

    def __init__(self, task, folder):
        self.task, self.folder, self._runs = task, folder, {}
        self._files = {}
        for name, table in (task.flow.files | {"data": task.flow.probes}).items():
            self._files[name] = str(folder / f"{name}.csv")
            task.score.write(self._files[name], table)

    def ours(self, tries, marks):
        """Each point is a whole run, since the rate falls over the steps that it is given."""
        curve = []
        self._run(tries[0] | {"steps": 100} if "steps" in tries[0] else tries[0])  # warms the cache
        for options in tries:
            if str(options) not in self._runs:
                self._runs[str(options)] = self._run(options)
            curve.append(self._runs[str(options)])
            if reached(curve, marks):
                break
        return curve

    def _run(self, options):
        given, run = json.dumps(self._files | self.task.options | options), self.folder / "run"
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", OURS, given, run], check=True)
        return time.perf_counter() - began, self.task.errors_of(flowmend.load(run).solution)

    def peer(self, library, python, setup, seconds):
        given, result = self.folder / "task.npz", self.folder / "result.npz"
        np.savez(given, **self._for_peers())
        options = setup | {"seconds": seconds}
        command = [python, SCRIPTS / f"with_{library}.py", given, result, json.dumps(options)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        with np.load(result) as saved:
            columns = [saved[key] for key in ("seconds", "fields", "vorticity", "coefficients")]
        curve = []
        for took, fields, vorticity, (nu, convection) in zip(*columns, strict=True):
            found = {"u": fields[:, 0], "v": fields[:, 1], "uv": fields[:, -3], "p": fields[:, -1]}
            scalars = {"viscosity": nu, "convection": convection}
            curve.append((float(took), self.task.errors(found, {"vorticity": vorticity}, scalars)))
        return curve

    def _for_peers(self):
        task, rng = self.task, np.random.default_rng(0)
        problem = task.problem(**{"model": "stresses"} if "uv" in task.flow.probes else {})
        interior, wall = survey(problem, 100_000), np.empty((0, len(problem.axes) + 2))
        if not problem.model.unsteady:
            points, normals, *_ = problem.domain.on_walls(np.arange(len(interior)) * 0.618034 % 1)
            distance = rng.exponential(0.15 * problem.scales.length, (len(points), 1))
            interior = np.stack([interior[:, :2], points + distance * normals], 1).reshape(-1, 2)
            interior, wall = interior[problem.domain.contains(interior)], np.c_[points, normals]
        return {
            "model": problem.model.name,
            "viscosity": task.flow.viscosity or 0,
            "probes": task.probes,
            "values": np.column_stack([task.flow.probes[name] for name in problem.measured]),
            "centre": (task.probes.min(0) + task.probes.max(0)) / 2,
            "stream": problem.scales.speed * np.array(problem.scales.stream),
            "interior": interior,
            "wall": wall,
            "points": task.points,
            "surface": task.surface,
        }

    def against_peers(self, pythons, patience):
        name, marks = self.task.name, self.task.marks
        curves = {"Flowmend": self.ours([{"steps": steps} for steps in STEPS[name]], marks)}
        ours = curves["Flowmend"][-1][0]
        for peer, (library, setups, first) in PEERS.items():
            if pythons[library]:
                run = partial(self.peer, library, pythons[library], setups[name])
                scheduled = "rate" in setups[name]
                curves[peer] = soonest(run, marks, first * ours, patience * ours, scheduled)
        for who, curve in curves.items():
            best = min((errors for _, errors in curve), key=lambda errors: worst(errors, marks))
            said = f"not in {curve[-1][0]:.0f} s"
            if seconds := reached(curve, marks):
                said = f"{seconds:.1f} s, {seconds / ours:.1f} times ours"
            figures = ", ".join(f"{key} {error:.3g}" for key, error in best.items())
            print(f"{name}: {who} {said}; at best {worst(best, marks):.2f} ({figures})", flush=True)
        return {who: [(t, worst(e, marks)) for t, e in curve] for who, curve in curves.items()}

    def against_paper(self):
        """The seconds of the recipe's published Adam steps alone, from a few of them."""
        recipe, reported, tries = PAPERS[self.task.name]
        history = train(self.task.problem(recipe=recipe, steps=10, polish=0)).history
        steps = choose_recipe(self.task.problem(recipe=recipe), "cpu").steps
        estimate = float(np.median(np.diff(history["seconds"])) * steps)
        curve, said = self.ours(tries, reported), "not reached"
        if seconds := reached(curve, reported):
            said = f"{seconds:.1f} s with {tries[len(curve) - 1]}, {estimate / seconds:.0f} times faster"
        print(f"{self.task.name}: {recipe} about {estimate:.0f} s; its accuracy {said}", flush=True)
        return estimate


def reached(curve, marks):
    return next((seconds for seconds, errors in curve if worst(errors, marks) <= 1), None)


def soonest(run, marks, first, most, scheduled):
    """A rate that falls over the time given makes each time another run, so search among them."""
    failed = 0
    for seconds in sorted({min(first * 1.5**attempt, most) for attempt in range(3)} | {most}):
        if reached(curve := run(seconds), marks):
            break
        failed = seconds
    while scheduled and (took := reached(curve, marks)) and took / 2 > failed:
        if not reached(sooner := run(took / 2), marks):
            break
        curve = sooner
    return curve


def draw(curves, estimates, path):
    figure = Figure((4.2 * len(curves), 3.6), layout="constrained")
    panels = figure.subplots(1, len(curves), squeeze=False, sharex=True, sharey=True)[0]
    for axes, (task, own) in zip(panels, curves.items(), strict=True):
        for who, curve in own.items():
            axes.loglog(*np.transpose(curve), "o-" if who == "Flowmend" else "-", label=who)
        if task in estimates:
            axes.axvline(estimates[task], color="0.4", linestyle=":", label="paper (estimate)")
        axes.axhline(1, color="black", linewidth=0.8)
        axes.set(title=task, xlabel="seconds", ylim=(0.5, 100))
    panels[0].set_ylabel("worst error over its mark")
    panels[0].legend()
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("shared", type=Path)
    parser.add_argument("tasks", nargs="*", default=list(STEPS | PAPERS))
    for name in ("deepxde", "jinns"):
        parser.add_argument(f"--{name}", metavar="PYTHON")
    parser.add_argument("--patience", type=float, default=20, help="a peer's time over Flowmend's")
    parser.add_argument("--output", type=Path, default=Path("docs/images/race.png"))
    given = parser.parse_intermixed_args()
    curves, estimates = {}, {}
    for name in given.tasks:
        with tempfile.TemporaryDirectory() as folder:
            race = Race(Task(given.shared, name), Path(folder))
            if name in STEPS:
                curves[name] = race.against_peers(vars(given), given.patience)
                print(json.dumps({name: curves[name]}), flush=True)
            if name in PAPERS:
                estimates[name] = race.against_paper()
    if curves:
        draw(curves, estimates, given.output)


if __name__ == "__main__":
    main()
