"""A task of catalogue.py: its problem or files for Flowmend, and the errors of a result.

Only the methods that make or take a run need more than the backend's dependencies.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
from catalogue import TASKS
from flows import triangles, write
from scoring import figure, worst

import flowmend
from flowmend.backend.analysis.fields import Fields
from flowmend.backend.analysis.skin import surfaces
from flowmend.backend.problem.posing import pose
from flowmend.backend.tables import columns, coordinates
from flowmend.settings import Settings

__all__ = ["Task", "folder_of", "however_sound", "parser_for", "worst"]
OWN = Path(__file__).resolve().parent / "cases"


def parser_for(about):
    parser = argparse.ArgumentParser(
        description=about, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--cases", type=Path, help="a folder of further cases; see README.md")
    return parser


def folder_of(cases, name):
    """Where the task's data are, if anywhere. Further cases come before the repository's own."""
    roots = [Path(cases), Path(cases, "cases")] if cases else []
    places = (root / TASKS[name].case for root in (*roots, OWN))
    return next((place for place in places if place.is_dir()), None)


class Task:
    """`cases` is a folder of further cases, or None. `changes` go to the task's builder."""

    def __init__(self, cases, name, seed=0, **changes):
        self.name, entry, self.folder = name, TASKS[name], folder_of(cases, name)
        if not self.folder:
            sys.exit(f"{name} needs {entry.case} in --cases. benchmarks/README.md has its source.")
        self.flow = flow = entry.build(self.folder, np.random.default_rng(seed), **changes)
        self.marks, self.trap = entry.marks, entry.trap
        self.options = {"bounds": [float(f"{end:.9g}") for end in flow.bounds], "seed": seed}
        self.options |= entry.options | ({"viscosity": flow.viscosity} if flow.viscosity else {})
        self.axes = "".join(axis for axis in "xyzt" if axis in flow.probes)
        self.probes, self.points = (
            coordinates(own, self.axes) for own in (flow.probes, flow.truth)
        )
        self.surface = columns(flow.surface, self.axes) if flow.surface else self.points[:0]

    @property
    def walls(self):
        wall = self.flow.files.get("wall")
        if not isinstance(wall, dict):
            return [triangles(wall)] if wall else []
        points = coordinates(wall, [axis for axis in "xyt" if axis in wall])
        body = wall.get("body", np.zeros(len(points)))
        return [points[body == number] for number in np.unique(body)]

    def problem(self, **options):
        settings, taps = Settings(**self.options | options), self.flow.files.get("pressure")
        return pose(self.flow.probes, self.walls, taps, settings, self.axes.removesuffix("t"))

    def reconstruct(self, **options):
        return however_sound(self.flow.probes, **self.flow.files | self.options | options)

    def written(self, folder):
        """The files that a user would have, by the name of their option."""
        folder.mkdir(parents=True, exist_ok=True)
        files = {"data": self.flow.probes} | self.flow.files
        for name, table in files.items():
            if isinstance(table, dict):
                files[name] = folder / f"{name}.csv"
                write(files[name], table)
        return {name: str(path) for name, path in files.items()}

    def command(self, folder, **options):
        """`flowmend reconstruct`, which saves in `folder`/run."""
        given = self.written(folder) | self.options | options
        words = [sys.executable, "-m", "flowmend", "reconstruct", given.pop("data")]
        for name, value in (given | {"output": folder / "run"}).items():
            values = [] if value is True else value if isinstance(value, list) else [value]
            words += [f"--{name.replace('_', '-')}", *map(str, values)]
        return words

    def errors(self, found, on_wall, scalars, names=()):
        return {key: figure(key, self.flow, found, on_wall, scalars) for key in names or self.marks}

    def errors_of(self, solution, names=()):
        """With the backend alone. It leaves the figures named wall_* to `results_of` a run."""
        scalars = {"viscosity": solution.viscosity, "convection": solution.convection}
        if solution.frequency:
            scalars["period"] = 2 * np.pi / solution.frequency
        if "force" in (names or self.marks) and not solution.assessment.withholds("force"):
            bodies = (own for own in surfaces(solution, None) if own.wall.of_body)
            scalars["force"] = sum(own.loads()["force"].mean(0) for own in bodies)
        return self.errors(*self._fields(solution), scalars, names)

    def results_of(self, run):
        """The fields at the truth's points, those on the wall, and the summary."""
        found, on_wall = self._fields(run.solution)
        along_wall = any(key.startswith("wall_") for key in self.marks)
        return found, run.wall if along_wall else on_wall, run.summary

    def _fields(self, solution):
        fields = Fields(solution)
        on_wall = fields(self.surface, whole=False) if "friction" in self.marks else {}
        return fields(self.points, whole=False), on_wall


def however_sound(*arguments, **options):
    try:
        return flowmend.reconstruct(*arguments, progress=False, **options)
    except flowmend.UnsoundError as error:
        return error.run
