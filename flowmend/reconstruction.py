"""`flowmend.reconstruct`: the job, with a progress bar."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from typing import Any, Unpack

from tqdm import tqdm

from flowmend.backend.training.trainer import Progress, Report
from flowmend.converters.series import Paths
from flowmend.errors import UnsoundError
from flowmend.files import Source
from flowmend.geometry import Walls
from flowmend.job import Job, perform
from flowmend.options import Options
from flowmend.run import Run
from flowmend.settings import Cluster, Reading, Settings
from flowmend.signatures import listing_options


@listing_options(Settings, Reading, Cluster)
def reconstruct(
    data: Source,
    output: str | PathLike[str] | None = None,
    *,
    mesh: Paths | None = None,
    wall: Walls | None = None,
    pressure: Source | None = None,
    start: Run | str | PathLike[str] | None = None,
    progress: bool = True,
    **options: Unpack[Options],
) -> Run:
    """Reconstruct the flow that `data` sample, and save the run in the folder `output`, if given.

    `data` and `pressure` are files, a `meshio.Mesh` or a dict of columns. `wall` may also be an
    array of points, or a list of them. `mesh` is the mesh of Nektar++ fields. `start` is an earlier
    run whose weights to begin with.

    An unsound run is saved too, but raised in an `UnsoundError` instead of being returned.
    """
    job = Job.of(data, output, mesh=mesh, wall=wall, pressure=pressure, start=start, **options)
    title = f"{len(job.problem.probes['x'])} probes"
    with _progress_bar(title, progress) as report:
        run = perform(job, report)
    if reasons := run.solution.assessment.reasons:
        raise UnsoundError(" ".join(["The result is unsound.", *reasons]), run)
    return run


@contextmanager
def _progress_bar(title: str, shown: bool) -> Iterator[Report]:
    bars: dict[str, Any] = {}

    def report(progress: Progress) -> bool:
        if shown and progress.attempt not in bars:
            close()
            interval = 0.2 if sys.stderr.isatty() else 10  # a log needs few lines
            label = ", ".join(
                filter(None, (f"{progress.model} model", title, progress.device, progress.attempt))
            )
            bars[progress.attempt] = tqdm(
                total=progress.steps, desc=label, unit=" steps", mininterval=interval
            )
        if shown:
            bars[progress.attempt].update(progress.step - bars[progress.attempt].n)
        return False

    def close() -> None:
        for bar in bars.values():
            bar.close()

    try:
        yield report
    finally:
        close()
