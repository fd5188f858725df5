"""Whole commands beside those of an earlier commit, with the same model. The machine should be idle.

python benchmarks/release.py [--cases CASES] [--commit 06ca102] [TASK...]

For a flow that no default was tuned on, link a folder that ellipse.py made as CASES/cylinder.
Both run in this environment, each after a short run that has compiled its code.
"""

import compileall
import io
import os
import subprocess
import tarfile
import tempfile
import time
from pathlib import Path

import numpy as np
from tasks import Task, folder_of, parser_for

import flowmend

ROOT = Path(__file__).resolve().parents[1]
USUAL = {
    "sparse": "forcing",
    "wake": "unsteady",
    "step": "stresses",
    "dense": "forcing",
    "harmonic": "harmonic",
}


def timed(task, source, folder, model):
    """The seconds and errors of the version in `source`, and its model if none was named."""
    options = {"model": model} if model else {}
    environment = os.environ | {"PYTHONPATH": str(source)}
    run = {"cwd": folder.parent, "env": environment, "capture_output": True}
    subprocess.run(task.command(folder, steps=200, **options), check=False, **run)
    command, began = task.command(folder, **options), time.perf_counter()
    subprocess.run(command, check=True, **run)
    seconds, solution = time.perf_counter() - began, flowmend.load(folder / "run").solution
    return seconds, task.errors_of(solution), solution.problem.model.name


def main():
    parser = parser_for(__doc__)
    parser.add_argument("tasks", nargs="*", help=f"default: {', '.join(USUAL)}")
    parser.add_argument("--commit", default="06ca102")
    parser.add_argument("--seed", type=int, default=0)
    given, gains = parser.parse_intermixed_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        old = Path(scratch) / "source"
        archive = subprocess.check_output(["git", "archive", given.commit], cwd=ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(old)
        for source in (old, ROOT):  # as an installation does
            for package in ("flowmend", "backend", "converters"):
                compileall.compile_dir(source / package, quiet=1)
        for name in given.tasks or [own for own in USUAL if folder_of(given.cases, own)]:
            task = Task(given.cases, name, given.seed)
            before, errors, model = timed(task, old, Path(scratch) / "old", USUAL.get(name))
            now, found, _ = timed(task, ROOT, Path(scratch) / "new", model)
            gains.append([before / now, geometric([errors[key] / found[key] for key in found])])
            print(
                f"{name}, {model}: {before:.1f} to {now:.1f} s;",
                ", ".join(f"{key} {errors[key]:.3g} to {found[key]:.3g}" for key in found),
                f"({gains[-1][0]:.2f} times as fast, {gains[-1][1]:.2f} times as accurate)",
                flush=True,
            )
    speed, accuracy = geometric(gains)
    print(f"Geometric means: {speed:.2f} times as fast, and {accuracy:.2f} times as accurate")


def geometric(ratios):
    return np.exp(np.log(ratios).mean(0))


if __name__ == "__main__":
    main()
