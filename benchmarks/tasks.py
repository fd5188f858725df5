"""A task of the shared score.py, for benchmarks that train and judge it themselves."""

import sys
from importlib import import_module

import numpy as np

import flowmend
from flowmend.backend.problem.posing import pose
from flowmend.settings import Settings


class Task:
    def __init__(self, shared, name):
        sys.path.insert(0, str(shared))
        self.score, self.name = import_module("score"), name
        task = self.score.TASKS[name]
        self.flow = flow = task.build(np.random.default_rng(0))
        self.marks = {key: mark for key, (mark, _) in task.marks.items()}
        self.options = {"viscosity": flow.viscosity, "bounds": list(map(float, flow.bounds))}
        if task.options:
            option, *values = task.options
            self.options[option[2:]] = values[0] if option == "--model" else values or True
        axes = [axis for axis in "xyt" if axis in flow.probes]
        self.probes, self.points, self.surface = (
            np.column_stack([table.get(axis, []) for axis in axes])
            for table in (flow.probes, flow.truth, flow.surface)
        )

    def problem(self, **options):
        files = self.flow.files
        walls = [np.c_[files["wall"]["x"], files["wall"]["y"]]] if "wall" in files else []
        settings = Settings(**self.options | options)
        return pose(self.flow.probes, walls, files.get("pressure"), settings)

    def errors(self, found, on_wall, scalars):
        found = {"p": np.full(len(self.points), np.nan)} | found  # a rough run withholds it
        return {
            key: self.score.figure(key, self.flow, found, on_wall, scalars) for key in self.marks
        }

    def errors_of(self, solution):
        return self.errors(
            solution.fields(self.points),
            solution.fields(self.surface) if len(self.surface) else {},
            {"viscosity": solution.viscosity, "convection": solution.convection},
        )


def however_sound(*arguments, **options):
    try:
        return flowmend.reconstruct(*arguments, progress=False, **options)
    except flowmend.UnsoundError as error:
        return error.run


def worst(errors, marks):
    """1 or less if all marks are reached."""
    return max(float(np.nan_to_num(errors[key] / mark, nan=np.inf)) for key, mark in marks.items())
