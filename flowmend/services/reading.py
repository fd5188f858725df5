"""File > Open: PIV and Nektar++ files, as one VTK file per snapshot."""

from pathlib import Path
from typing import Any

from flowmend.converters import numbering, writers
from flowmend.converters.series import as_paths, by_time, expand, snapshots
from flowmend.services.channel import Channel, Request
from flowmend.settings import split_options


class Service:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._job: dict[str, Any] = {}
        self._converted: dict[int, Path] = {}
        self._times: list[float] = []

    def answer(self, request: Request) -> None:
        job = request["job"]
        if job != self._job:
            self._job = {}
            self._open(job)
            self._job = job
        index = min(request["index"], len(self._times) - 1)
        if index not in self._converted:
            file = expand(job["files"])[index]
            self._converted[index] = self._convert(job, [file])[0][1]
        self._channel.reply("done", "Read.", file=self._converted[index], times=self._times)

    def _open(self, job: dict[str, Any]) -> None:
        """A series without times is read file by file, when each is shown."""
        files, reading = expand(job["files"]), split_options(job["options"])[1]
        whole = len(files) <= 2 or reading.average
        frames = self._convert(job, files if whole else files[:1])
        if not whole and (len(frames) > 1 or frames[0][0] is not None):
            whole, frames = True, frames + self._convert(job, files[1:])
        stated = [time for time, _ in frames if time is not None]
        if len(set(stated)) == len(frames) and whole:
            frames.sort()
            self._times = sorted(stated)
        else:
            count = len(frames) if whole else len(files)
            gaps = reading.frame_interval and count == len(files)
            indices = numbering.steps(files) if gaps else range(count)
            self._times = [index * (reading.frame_interval or 1.0) for index in indices]
        self._converted = dict(enumerate(file for _, file in frames))

    def _convert(self, job: dict[str, Any], files: list[Path]) -> list[tuple[float | None, Path]]:
        reading = split_options(job["options"] | {"frame_interval": None})[1]
        folder = self._channel.new_folder()
        frames: list[tuple[float | None, Path]] = []
        for mesh in snapshots(files, as_paths(job["meshes"]), reading):
            for frame in by_time(mesh):
                frames.append((frame.info.get("time"), folder / f"{len(frames)}.vtu"))
                writers.write(frames[-1][1], [frame])
        return frames
