"""The main job. Python, the command line and the filter all come through here."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from tqdm import tqdm

from flowmend.backend.training.choice import train
from flowmend.backend.training.trainer import Progress, Report
from flowmend.converters.series import Paths
from flowmend.errors import UnsoundError
from flowmend.files import Source, files_of
from flowmend.geometry import Walls
from flowmend.inputs import prepare
from flowmend.run import Run, load
from flowmend.settings import split_options
from flowmend.storage import check_destination


def reconstruct(
    data: Source,
    output: str | PathLike[str] | None = None,
    *,
    mesh: Paths | None = None,
    wall: Walls | None = None,
    pressure: Source | None = None,
    start: Run | str | PathLike[str] | None = None,
    progress: bool = True,
    **options: Any,
) -> Run:
    """Reconstruct the flow that `data` sample, and save the run in the folder `output`, if given.

    `data` and `pressure` are files, a `meshio.Mesh` or a dict of columns. `wall` may also be an
    array of points, or a list of them. `mesh` is the mesh of Nektar++ fields. `start` is an earlier
    run whose weights to begin with. The options are those of `flowmend.settings`.

    An unsound run is saved too, but raised in an `UnsoundError` instead of being returned.
    """
    settings, reading = split_options(options)
    sources = tuple(path.resolve() for path in files_of(data, mesh, wall, pressure))
    if output is not None:
        check_destination(Path(output), sources)
    earlier = start if start is None or isinstance(start, Run) else load(start)
    problem, plane = prepare(data, mesh, wall, pressure, settings, reading)
    with _progress_bar(
        f"{problem.model.name} model, {len(problem.probes['x'])} probes", progress
    ) as report:
        run = Run(train(problem, report, earlier.solution if earlier else None), plane, sources)
    if output is not None:
        run.save(output)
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
            label = ", ".join(filter(None, (title, progress.device, progress.attempt)))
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
