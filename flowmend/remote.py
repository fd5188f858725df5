"""A Dask cluster as the workers of one training."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from typing import Any

from flowmend.backend.runtime.compilation import compilations_kept
from flowmend.backend.training.workers import Hosted, Workers
from flowmend.cluster import client_of
from flowmend.errors import SetupError
from flowmend.settings import Cluster

PATIENCE = 60  # seconds, for workers to arrive
ROLL_CALL = 1.0  # seconds between checks that all are still there
MOST_LOSSES = 3  # in a row, without progress between them


class WorkerLost(Exception):
    """And with it the networks that it held."""


def on_cluster[T](
    work: Callable[[Workers], T],
    cluster: Cluster,
    parts: int,
    gpu: bool,
    progress: Callable[[], int],
) -> T:
    """Whenever a worker dies, `work` is called again with those that are left or have come."""
    with client_of(cluster.scheduler, cluster.workers, parts, gpu) as client:
        losses, reached = 0, progress()
        while losses < MOST_LOSSES:
            with suppress(TimeoutError):  # a local worker that died is replaced
                client.wait_for_workers(min(cluster.workers or 1, parts), PATIENCE)
            with suppress(WorkerLost):
                return work(DaskWorkers(client))
            logging.getLogger("flowmend").warning("A worker was lost.")
            losses, reached = 1 + losses * (progress() == reached), progress()
    raise SetupError(
        f"Workers died {MOST_LOSSES} times in a row, perhaps for lack of memory. Give each more "
        "memory, and start the job again: it resumes."
    )


class DaskWorkers(Workers):
    """Each object stays on the worker that made it, as the result of a task."""

    def __init__(self, client: Any) -> None:
        self._client, self._addresses = client, sorted(client.nthreads())
        if not self._addresses:
            raise SetupError(
                f"The cluster has had no workers for {PATIENCE} s. Start some, and then the job."
            )

    def count(self) -> int:
        return len(self._addresses)

    def host(self, make: Callable[[Any], Any], own: Sequence[Any]) -> Hosted:
        with self._watching():  # sent once: the workers fetch it from each other
            [maker] = self._client.scatter([make], hash=False)
        held, turns = self._submit(_made, [maker] * len(own), map(_Sealed, own)), count()

        def call(calls: Sequence[Callable[[Any], Any]]) -> list[Any]:
            from distributed import wait

            futures = self._submit(_called, held, calls, [next(turns)] * len(held))
            with self._watching():
                while True:
                    with suppress(TimeoutError):
                        wait(futures, ROLL_CALL)
                        return list(self._client.gather(futures))
                    self._call_the_roll()

        return call

    def _submit(self, task: Callable[..., Any], *arguments: Iterable[Any]) -> list[Any]:
        return [
            self._client.submit(task, *own, workers=[address], pure=False)
            for address, *own in zip(self._addresses, *arguments, strict=False)
        ]

    def _call_the_roll(self) -> None:
        """Dask would wait for ever for the one worker that may run a task."""
        if not self._client.nthreads().keys() >= set(self._addresses):
            raise WorkerLost

    @contextmanager
    def _watching(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except (CancelledError, KilledWorker, OSError) as error:
            if self._client.status != "running":
                raise SetupError(
                    "The Dask scheduler has gone. Start the job again: it resumes."
                ) from error
            raise WorkerLost from error


@dataclass
class _Sealed:
    """Dask looks into lists and tuples for tasks, but not into this."""

    content: Any
    turn: int = 0


@compilations_kept()
def _made(make: Callable[[Any], Any], own: _Sealed) -> _Sealed:
    return _Sealed(make(own.content))


@compilations_kept()
def _called(held: _Sealed, call: Callable[[Any], Any], turn: int) -> Any:
    if held.turn != turn:  # Dask has made it anew, or is running a task again
        raise WorkerLost
    held.turn += 1
    return call(held.content)
