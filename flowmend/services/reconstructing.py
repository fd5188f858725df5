"""Train, or fetch a run, and show it. Requests are answered between the chunks of training."""

import logging
import re
import time
from collections.abc import Callable
from dataclasses import replace
from logging.handlers import BufferingHandler
from typing import Any

from tqdm import tqdm

from flowmend.backend.training.trainer import Progress
from flowmend.errors import FlowmendError
from flowmend.headlines import verdict_in_words
from flowmend.job import Job, key_of, perform
from flowmend.parts import Parts
from flowmend.run import Run, load
from flowmend.services import outputs, stored
from flowmend.services.channel import Channel, Request

STATUS_INTERVAL = 1.0  # seconds
SHARE_FOR_PICTURES = 0.05  # of the time, while training


class Superseded(Exception):
    """The data or a training setting changed."""


class Service:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._prepared: tuple[dict[str, Any], Job] | None = None
        self._notices = BufferingHandler(1000)  # what was left out; nobody sees standard error
        self._run: Run | None = None
        self._key = self._name = ""  # a stopped run is stored under another name than its key

    def answer(self, request: Request) -> None:
        logger = logging.getLogger("flowmend")
        logger.addHandler(self._notices)  # only now, since a comparison may share the process
        try:
            self._answer(request)
        finally:
            logger.removeHandler(self._notices)

    def _answer(self, request: Request) -> None:
        asked = request["job"]
        if "run" in asked:
            self._open(asked)
        else:
            job = self._job(asked)
            if not asked["train"]:
                self._preview(job, request["view"]["time"])
                return
            try:
                self._obtain(job, request)
            except Superseded:
                self._channel.put_back()
                return
        self._show(self._channel.request)

    def _job(self, asked: dict[str, Any]) -> Job:
        if not self._prepared or self._prepared[0] != asked:
            self._notices.flush()
            files = {"wall": asked["walls"], "pressure": asked["taps"], "start": asked["start"]}
            job = Job.of(asked["data"], **files, **asked["options"])
            self._prepared = asked, replace(job, sources=())  # they are scratch files
        return self._prepared[1]

    def _preview(self, job: Job, time: float | None) -> None:
        folder, problem = self._channel.new_folder(), job.problem
        outputs.write_preview(folder, problem, job.plane, time)
        status = f"Probes: {len(problem.probes['x'])}. Walls: {len(problem.domain.walls)}."
        status += f"{self._left_out()} Tick Train to reconstruct."
        self._channel.reply("done", status, folder=folder, times=outputs.wall_times(problem))

    def _left_out(self) -> str:
        said = (record.getMessage() for record in self._notices.buffer[:3])
        return "".join(
            " " + re.sub(r"^.*\.(?:vtm|pvd): ", "", own) for own in said
        )  # scratch files

    def _open(self, asked: dict[str, Any]) -> None:
        if self._key != str(asked):
            run = load(asked["run"])
            solution = run.solution.with_settings(replace(run.settings, **asked["options"]))
            self._run, self._key = replace(run, solution=solution), str(asked)
            self._name = key_of(solution.problem, run)
            stored.keep(self._name, run)

    def _obtain(self, job: Job, request: Request) -> None:
        again = request.get("command") == "restart"
        if job.key != self._key or again:
            # A script must never get a stopped run in place of the training that it asks for.
            names = [] if again else [job.key, *[f"{job.key}-stopped"] * request["live"]]
            found = next(((name, run) for name in names if (run := stored.fetch(name))), None)
            if again:
                Parts(job.key).discard()
            if found is None:
                run = perform(job, _Watch(self._channel, job, self._job).report)
                found = job.key + "-stopped" * run.solution.stopped, run
                stored.keep(*found)
            self._key, (self._name, self._run) = job.key, found
        # The output settings may have changed during the training.
        self._run = perform(self._job(self._channel.request["job"]), trained=self._run)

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
        status += f"{summary['device']}: {summary['stop_reason']}. "
        status += f"Why this model: {summary['model_reason']}. {verdict_in_words(summary)}"
        status += self._left_out()
        if request.get("command") == "save":
            settings = replace(run.settings, resolution=request["view"]["resolution"])
            replace(run, solution=run.solution.with_settings(settings)).save(request["folder"])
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

    def __init__(self, channel: Channel, job: Job, job_of: Callable[[Any], Job]) -> None:
        self._channel, self._job, self._job_of = channel, job, job_of
        self._first: tuple[int, float] | None = None
        self._next_status = self._next_picture = 0.0
        self._shown: dict[str, Any] = {}

    def report(self, progress: Progress) -> bool:
        while self._channel.pending():
            request = self._channel.next()
            try:
                same = request["job"]["train"] and self._job_of(request["job"]).key == self._job.key
            except FlowmendError:
                same = False
            if not same or request.get("command") == "restart":
                raise Superseded
            if request.get("command") == "stop":
                return True
        now = time.monotonic()
        if now >= self._next_status or progress.step == progress.steps:
            self._next_status = now + STATUS_INTERVAL * (progress.step > 0)
            # ParaView deletes a folder once it has read it. Until then nobody is looking.
            unread = "folder" in self._shown and self._shown["folder"].exists()
            if self._channel.request["live"] and now >= self._next_picture and not unread:
                self._picture(progress)
            self._channel.reply("training", self._status(progress), **self._shown)
        return False

    def _picture(self, progress: Progress) -> None:
        began, folder, job = time.monotonic(), self._channel.new_folder(), self._job
        view = self._channel.request["view"]
        if not progress.step:
            outputs.write_preview(folder, job.problem, job.plane, view["time"])
            self._shown = {"folder": folder}
            return
        run = Run(progress.solution(), job.plane)
        tables = outputs.write_results(folder, run, view, live=True)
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
        if progress.step == progress.steps:
            return "Checking the result..."
        step, began = self._first = self._first or (progress.step, time.monotonic())
        attempt = f" ({progress.attempt})" if progress.attempt else ""
        status = f"Training on the {progress.device}{attempt}: {progress.step / progress.steps:.0%}"
        if progress.step > step:
            pace = (time.monotonic() - began) / (progress.step - step)
            status += f", {tqdm.format_interval(pace * (progress.steps - progress.step))} left"
        return status
