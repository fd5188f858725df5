"""The Dask cluster that a campaign, or one job of many parts, runs on."""

import logging
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from types import ModuleType
from typing import Any

from flowmend.errors import InputError, SetupError
from flowmend.launch import ask

LOOPBACK = "127.0.0.1"
CORES_PER_RUN = 2
VISIBLE = "CUDA_VISIBLE_DEVICES"
COUNT_GPUS = "import flowmend.backend, jax; print(jax.device_count('gpu'))"


@contextmanager
def client_of(scheduler: str | None, workers: int | None, tasks: int, gpu: bool) -> Iterator[Any]:
    """`gpu` says whether any of the tasks may use one."""
    try:
        from dask.system import cpu_count  # which follows a job's affinity and a container's quota
        from distributed import Client, LocalCluster

        from flowmend.tls import LocalSecurity
    except ImportError as error:
        raise SetupError(
            'Campaigns and workers need Dask. In Flowmend\'s folder, run pip install ".[batch]".'
        ) from error
    if workers is not None and (workers < 1 or scheduler):
        raise InputError("Give at least one worker, or a scheduler, which has its own.")
    if scheduler:
        try:
            client = Client(scheduler)
        except (OSError, ValueError) as error:
            raise SetupError(
                f"No Dask scheduler answers at {scheduler} ({error}). Give the address that "
                "`dask scheduler` prints, such as tcp://node:8786."
            ) from error
        with client:
            yield client
        return
    cards = _cards() if gpu else []
    fitting = min(len(cards), cpu_count()) or max(1, cpu_count() // CORES_PER_RUN)
    with (
        _script_hidden(),
        LocalCluster(
            n_workers=min(workers or fitting, tasks),
            threads_per_worker=1,
            processes=True,
            memory_limit=None,
            silence_logs=logging.CRITICAL,
            host=LOOPBACK,
            security=LocalSecurity.temporary(),
            dashboard_address=f"{LOOPBACK}:0",
            worker_dashboard_address=f"{LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
        ) as cluster,
        Client(cluster) as client,
    ):
        client.register_worker_callbacks(_quieten)
        if cards:
            client.register_worker_callbacks(partial(_take_a_card, cards))
        yield client


def _cards() -> list[str]:
    """The GPUs that JAX may use. Another process counts them, so that this one occupies none."""
    if not shutil.which("nvidia-smi"):
        return []
    answer = ask([sys.executable, "-c", COUNT_GPUS])
    count = 0 if answer.returncode else int(answer.stdout.split()[-1])
    given = os.environ.get(VISIBLE)
    return given.split(",")[:count] if given else list(map(str, range(count)))


def _quieten() -> None:
    """A heartbeat that meets the closing scheduler would print a traceback after all is done."""
    logging.getLogger("distributed.worker").disabled = True


def _take_a_card(cards: list[str], dask_worker: Any) -> None:
    os.environ[VISIBLE] = cards[dask_worker.name % len(cards)]


@contextmanager
def _script_hidden() -> Iterator[None]:
    """A new worker would run the caller's script again, and with it the job."""
    script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = script
