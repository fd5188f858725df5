"""Train, or fetch a run, and show it. Requests are answered between the chunks of training."""

import logging
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

from tqdm import tqdm

from flowmend.backend.problem.problem import Problem
from flowmend.backend.training.choice import train
from flowmend.backend.training.trainer import STOPPED, Progress
from flowmend.errors import FlowmendError
from flowmend.headlines import verdict_in_words
from flowmend.inputs import prepare
from flowmend.plane import Plane
from flowmend.run import Run, load
from flowmend.services import outputs, stored
from flowmend.settings import split_options
from flowmend.worker import Channel, Request

STATUS_INTERVAL = 1.0  # seconds
SHARE_FOR_PICTURES = 0.05  # of the time, while training


@dataclass(frozen=True)
class Task:
    problem: Problem
    plane: Plane
    start: Run | None
    key: str


class Superseded(Exception):
    """The data or a training setting changed."""


class Service:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._prepared: tuple[dict[str, Any], Task] | None = None
        self._notices = BufferingHandler(1000)  # what was left out; nobody sees standard error
        logging.getLogger("flowmend").addHandler(self._notices)
        self._run: Run | None = None
        self._key = self._name = ""  # a stopped run is stored under another name than its key

    def answer(self, request: Request) -> None:
        job = request["job"]
        if "run" in job:
            self._open(job)
        else:
            task = self._task(job)
            if not job["train"]:
                folder = self._channel.new_folder()
                outputs.write_preview(folder, task.problem, task.plane)
                status = f"Probes: {len(task.problem.probes['x'])}. "
                status += f"Walls: {len(task.problem.domain.walls)}.{self._left_out()}"
                self._channel.reply("done", f"{status} Tick Train to reconstruct.", folder=folder)
                return
            try:
                self._obtain(task, request)
            except Superseded:
                self._channel.put_back()
                return
        self._show(self._channel.request)

    def _task(self, job: dict[str, Any]) -> Task:
        if not self._prepared or self._prepared[0] != job:
            settings, reading = split_options(job["options"])
            self._notices.flush()
            problem, plane = prepare(
                job["data"], None, job["walls"], job["taps"], settings, reading
            )
            start = load(job["start"]) if job["start"] else None
            self._prepared = job, Task(problem, plane, start, stored.key_of(problem, start))
        return self._prepared[1]

    def _left_out(self) -> str:
        said = (record.getMessage() for record in self._notices.buffer[:3])
        return "".join(
            " " + re.sub(r"^.*\.(?:vtm|pvd): ", "", own) for own in said
        )  # scratch files

    def _open(self, job: dict[str, Any]) -> None:
        if self._key != str(job):
            run = load(job["run"])
            solution = run.solution.with_settings(replace(run.settings, **job["options"]))
            self._run, self._key = replace(run, solution=solution), str(job)
            self._name = stored.key_of(solution.problem, run)
            stored.keep(self._name, run)

    def _obtain(self, task: Task, request: Request) -> None:
        again = request.get("command") == "restart"
        if task.key != self._key or again:
            # A script must never get a stopped run in place of the training that it asks for.
            names = [] if again else [task.key, *[f"{task.key}-stopped"] * request["live"]]
            found = next(((name, run) for name in names if (run := stored.fetch(name))), None)
            if found is None:
                report = _Watch(self._channel, task, self._task).report
                start = task.start.solution if task.start else None
                run = Run(train(task.problem, report, start), task.plane)
                found = task.key + "-stopped" * (run.solution.stop_reason == STOPPED), run
                stored.keep(*found)
            self._key, (self._name, self._run) = task.key, found
        assert self._run
        # The output settings may have changed during the training.
        problem = self._task(self._channel.request["job"]).problem
        if (self._run.settings, self._run.plane) != (problem.settings, task.plane):
            self._run = Run(self._run.solution.with_settings(problem.settings), task.plane)

    def _show(self, request: Request) -> None:
        run = self._run
        assert run
        if not request["view"]:
            self._channel.reply("done", "Opened.", times=_times(run))
            return
        folder = self._channel.new_folder()
        tables = outputs.write_results(folder, run, request["view"], live=False)
        summary = run.summary
        status = f"{summary['model'].capitalize()} model, {summary['probes']['used']} probes, "
        status += f"{summary['device']}: {summary['stop_reason']}. {verdict_in_words(summary)}"
        status += self._left_out()
        if request.get("command") == "save":
            run.save(Path(request["folder"]))
            status += f" Saved in {request['folder']}."
        self._channel.reply(
            "done",
            status,
            folder=folder,
            tables=tables,
            times=_times(run),
            run=self._name,
            # Whoever opens an unsound run does so to diagnose it.
            unsound=bool(summary["reasons"]) and "run" not in request["job"],
        )


def _times(run: Run) -> list[float]:
    return [] if run.times is None else list(map(float, run.times))


class _Watch:
    """Between chunks: take new requests, and send progress and now and then a field."""

    def __init__(self, channel: Channel, task: Task, task_of: Callable[[Any], Task]) -> None:
        self._channel, self._task, self._task_of = channel, task, task_of
        self._first: tuple[int, float] | None = None
        self._next_status = self._next_picture = 0.0
        self._shown: dict[str, Any] = {}

    def report(self, progress: Progress) -> bool:
        while self._channel.pending():
            request = self._channel.next()
            try:
                same = (
                    request["job"]["train"] and self._task_of(request["job"]).key == self._task.key
                )
            except FlowmendError:
                same = False
            if not same or request.get("command") == "restart":
                raise Superseded
            if request.get("command") == "stop":
                return True
        now = time.monotonic()
        if now >= self._next_status:
            self._next_status = now + STATUS_INTERVAL * (progress.step > 0)
            # ParaView deletes a folder once it has read it. Until then nobody is looking.
            unread = "folder" in self._shown and self._shown["folder"].exists()
            if self._channel.request["live"] and now >= self._next_picture and not unread:
                self._picture(progress)
            self._channel.reply("training", self._status(progress), **self._shown)
        return False

    def _picture(self, progress: Progress) -> None:
        began, folder, task = time.monotonic(), self._channel.new_folder(), self._task
        if not progress.step:
            outputs.write_preview(folder, task.problem, task.plane)
            self._shown = {"folder": folder}
            return
        run = Run(progress.solution(), task.plane)
        tables = outputs.write_results(folder, run, self._channel.request["view"], live=True)
        compiled = "tables" in self._shown  # the first picture costs far more than the others
        self._next_picture = began + compiled * (time.monotonic() - began) / SHARE_FOR_PICTURES
        self._shown = {
            "folder": folder,
            "tables": tables,
            "times": _times(run),
        }

    def _status(self, progress: Progress) -> str:
        if not progress.step:
            self._first = None
            return f"Compiling for the {progress.device}..."
        step, began = self._first = self._first or (progress.step, time.monotonic())
        attempt = f" ({progress.attempt})" if progress.attempt else ""
        status = f"Training on the {progress.device}{attempt}: {progress.step / progress.steps:.0%}"
        if progress.step > step:
            pace = (time.monotonic() - began) / (progress.step - step)
            status += f", {tqdm.format_interval(pace * (progress.steps - progress.step))} left"
        return status
