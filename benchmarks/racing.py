"""Timed runs of Flowmend and its peers on one task, and the search for the shortest that will do."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scoring import worst

import flowmend
from flowmend.backend.problem.survey import survey
from flowmend.caches import cache_folder

SCRIPTS = Path(__file__).resolve().parent / "peers"
FINENESS, STRIDE = 1.25, 3  # the ratio of two rungs, and the rungs that double a length
STEPS = sorted({int(round(100 * FINENESS**rung, -2)) for rung in range(25)})
TRAINING = """
import json, sys, flowmend
try:
    run = flowmend.reconstruct(progress=False, **json.loads(sys.argv[1]))
except flowmend.UnsoundError as error:  # the shortest trainings
    run = error.run
run.save(sys.argv[2], results=False)
"""


class Result(NamedTuple):
    seconds: float
    errors: dict[str, float]


def processor_time():
    """Of the processes that this one has started and seen end."""
    times = os.times()
    return times.children_user + times.children_system


def least(rungs, first, passes):
    """The lowest rung that passes, or None: by strides from `first`, and then by bisection."""
    low, high = -1, len(rungs)  # these count as failed and as passed
    rung = int(abs(np.log(np.divide(rungs, first))).argmin())
    while high - low > 1:
        low, high = (low, rung) if passes(rungs[rung]) else (rung, high)
        if high == len(rungs):
            rung = min(low + STRIDE, high - 1)
        elif low < 0:
            rung = max(high - STRIDE, 0)
        else:
            rung = (low + high) // 2
    return rungs[high] if high < len(rungs) else None


class Race:
    """With `whole`, Flowmend runs as the command. Otherwise it trains, judges and saves weights."""

    def __init__(self, task, folder, names=(), clock=time.perf_counter, whole=False):
        self.task, self.folder, self.names = task, Path(folder), names
        self.clock, self.whole = clock, whole
        self.runs = {}  # Flowmend's, by their steps

    def soonest(self, marks, first, most=np.inf, **options):
        """The fewest steps that reach the marks. Each try is a run, as the rate falls over it."""

        def passes(steps):
            if steps not in self.runs:
                self.runs[steps] = self._ours(options | {"steps": steps})
            return worst(self.runs[steps].errors, marks) <= 1

        return least([steps for steps in STEPS if steps <= most], first, passes)

    def _ours(self, options):
        task, run = self.task, self.folder / "run"
        given = json.dumps(task.written(self.folder) | task.options | options)
        command = [sys.executable, "-c", TRAINING, given, run]
        if self.whole:
            command = task.command(self.folder, **options)
        cached = set(cache_folder("").rglob("*"))
        seconds = self._timed(command, allowed=(0, 3))
        if set(cache_folder("").rglob("*")) - cached:  # it compiled, which only a first use does
            seconds = self._timed(command, allowed=(0, 3))
        return Result(seconds, task.errors_of(flowmend.load(run).solution, self.names))

    def _timed(self, command, allowed=(0,), **environment):
        began = self.clock()
        process = subprocess.run(
            command, check=False, capture_output=True, text=True, env=os.environ | environment
        )
        if process.returncode not in allowed:
            sys.exit(f"A contender failed on {self.task.name}:\n{process.stderr}")
        return self.clock() - began

    def peer(self, library, python, setup):
        """The process's seconds, and its snapshots with their times by the peer's own clock."""
        given, saved = self.folder / "task.npz", self.folder / "result.npz"
        if not given.exists():
            np.savez(given, **self._for_peers())
        command = [python, SCRIPTS / f"with_{library}.py", given, saved, json.dumps(setup)]
        seconds = self._timed(
            command,
            JAX_COMPILATION_CACHE_DIR=str(self.folder / "compiled"),
            JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS="0",
        )
        columns = dict(np.load(saved))
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        return seconds, [
            Result(float(row["seconds"]), self.task.errors(row, row, row, self.names))
            for row in rows
        ]

    def _for_peers(self):
        task, rng = self.task, np.random.default_rng(0)
        problem = task.problem(**{"model": "stresses"} if "uv" in task.flow.probes else {})
        interior, wall = survey(problem, 100_000), np.empty((0, 2 * len(problem.space)))
        if task.walls:  # half the points lie near them, as Flowmend's do
            points, normals, *_ = problem.domain.on_walls(np.arange(len(interior)) * 0.618034 % 1)
            distance = rng.exponential(0.15 * problem.scales.length, (len(points), 1))
            interior = np.stack([interior, points + distance * normals], 1)
            interior = interior.reshape(-1, len(problem.space))
            interior, wall = interior[problem.domain.contains(interior)], np.c_[points, normals]
        return {
            "model": problem.model.name,
            "viscosity": task.flow.viscosity or 0,
            "bounds": problem.domain.bounds,
            "probes": task.probes,
            "values": np.column_stack([task.flow.probes[name] for name in problem.measured]),
            "centre": (task.probes.min(0) + task.probes.max(0)) / 2,
            "stream": problem.scales.speed * np.array(problem.scales.stream),
            "interior": interior,
            "wall": wall,
            "points": task.points,
            "surface": task.surface,
        }
