"""The main job. Python, the command line, campaigns and the filter all come through here."""

import hashlib
import json
from dataclasses import asdict, dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from flowmend.backend.problem.problem import Problem
from flowmend.backend.runtime.programs import SOURCE
from flowmend.backend.solution.solution import Solution
from flowmend.backend.training.choice import train
from flowmend.backend.training.trainer import Report, Site
from flowmend.backend.training.workers import Workers
from flowmend.converters.series import Paths
from flowmend.files import Source, files_of
from flowmend.garbage import rarely_collected
from flowmend.geometry import Walls
from flowmend.inputs import prepare
from flowmend.parts import Parts
from flowmend.plane import Plane
from flowmend.remote import on_cluster
from flowmend.run import Run, load
from flowmend.settings import OPTIONS, Cluster, given, split_options
from flowmend.storage import check_destination


@dataclass(frozen=True)
class Job:
    problem: Problem
    plane: Plane
    start: Run | None
    sources: tuple[Path, ...]
    output: Path | None
    cluster: Cluster

    @staticmethod
    def of(
        data: Source,
        output: str | PathLike[str] | None = None,
        /,
        *,
        mesh: Paths | None = None,
        wall: Walls | None = None,
        pressure: Source | None = None,
        start: Run | str | PathLike[str] | None = None,
        **options: Any,
    ) -> Job:
        """Everything that can be refused before training is refused here."""
        settings, reading = split_options(options)
        cluster = Cluster(**given(Cluster, options))
        sources = tuple(path.resolve() for path in files_of(data, mesh, wall, pressure))
        folder = None if output is None else Path(output)
        if folder:
            check_destination(folder, sources)
        earlier = start if start is None or isinstance(start, Run) else load(start)
        problem, plane = prepare(data, mesh, wall, pressure, settings, reading)
        return Job(problem, plane, earlier, sources, folder, cluster)

    @cached_property
    def key(self) -> str:
        return key_of(self.problem, self.start)


@rarely_collected()
def perform(job: Job, report: Report = lambda _: False, trained: Run | None = None) -> Run:
    """Train, and save the run if the job has an output.

    `trained` is a run of the same data and training settings, which spares the training.
    """
    if trained is None:
        return _trained(job, report)
    if (trained.settings, trained.plane) == (job.problem.settings, job.plane):
        return trained
    return _saved(job, trained.solution.with_settings(job.problem.settings))


def _trained(job: Job, report: Report) -> Run:
    problem, start = job.problem, job.start.solution if job.start else None
    if len(problem.windows) == 1:  # it is over too soon to gain from workers or checkpoints
        return _saved(job, train(problem, report, start))
    parts = Parts(job.key)

    def work(workers: Workers | None) -> Run:
        solution = train(problem, report, start, Site(workers or Workers(), parts))
        return _saved(job, solution, workers)

    if job.cluster == Cluster():
        run = work(None)
    else:
        gpu = problem.settings.device != "cpu"
        run = on_cluster(work, job.cluster, len(problem.windows), gpu, lambda: parts.written)
    parts.discard()
    return run


def _saved(job: Job, solution: Solution, workers: Workers | None = None) -> Run:
    run = Run(solution, job.plane, job.sources)
    if job.output:
        run.save(job.output, workers=workers)
    return run


def key_of(problem: Problem, start: Run | None = None) -> str:
    """A hash of all that a training depends on."""
    settings = {k: v for k, v in asdict(problem.settings).items() if OPTIONS[k].trains}
    if "speed" in problem.measured:
        settings["direction"] = problem.settings.reference_direction
    digest = hashlib.sha256(json.dumps([SOURCE, settings, list(problem.probes)]).encode())
    arrays = [*problem.probes.values(), *problem.taps.values(), problem.domain.bounds]
    arrays += [wall.points for wall in problem.domain.walls]
    arrays += [wall.faces for wall in problem.domain.walls if problem.volume]
    for motion in (wall.motion for wall in problem.domain.walls if wall.motion):
        arrays += [motion.times, motion.outlines]
    arrays += [layer for weights in (start.solution.weights if start else ()) for layer in weights]
    for array in arrays:
        digest.update(np.ascontiguousarray(array).tobytes())
    return digest.hexdigest()[:32]
