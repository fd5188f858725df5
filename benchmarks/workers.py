"""One long record on one and on two one-core workers, and from that a model of 100 workers.

python benchmarks/workers.py [--windows 6] [--steps 4000]

It needs Dask, Linux and two idle cores, which this process and the scheduler share with the workers.
A job is timed from the probes to the saved run, on a cluster that is up and has compiled its code.
"""

import argparse
import logging
import os
import pickle
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from flowmend.backend.problem.screening import Screening
from flowmend.backend.training.trainer import CHUNK, Site, Trainer
from flowmend.backend.training.workers import Workers
from flowmend.job import Job, perform
from flowmend.remote import DaskWorkers
from flowmend.result import MOST_DEFAULT_FRAMES
from flowmend.run import Run

VISCOSITY, SAMPLES, SPAN = 0.001, 2000, 12.0  # the last two for each window
MODELLED, LINK = 100, 125e6  # workers, and the bytes a second of this process's link


def job_of(windows, steps, **options):
    """Taylor-Green vortices in a uniform stream."""
    ends = [[2 * np.pi], [np.pi], [SPAN * windows]]
    x, y, t = ends * np.random.default_rng(0).random((3, SAMPLES * windows))
    decay = np.exp(-2 * VISCOSITY * t)
    u, v = 1 + decay * np.sin(x - t) * np.cos(y), -decay * np.cos(x - t) * np.sin(y)
    probes = {"x": x, "y": y, "t": t, "u": u, "v": v}
    return Job.of(probes, "run", viscosity=VISCOSITY, steps=steps, device="cpu", **options)


def pin(cores, dask_worker):
    logging.getLogger("distributed.worker").disabled = True  # its last heartbeat would complain
    for thread in os.listdir("/proc/self/task"):
        os.sched_setaffinity(int(thread), {cores[dask_worker.name % len(cores)]})


@contextmanager
def cluster_of(workers):
    from distributed import Client, LocalCluster

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=workers, threads_per_worker=1, memory_limit=None, **loopback
        ) as cluster,
        Client(cluster) as client,
    ):
        client.run(pin, sorted(os.sched_getaffinity(0)))
        yield client


class Seconds(NamedTuple):
    on_workers: float
    serial: float


class Timed(NamedTuple):
    training: Seconds  # up to the last step
    saving: Seconds  # mostly the frames of the series
    run: Run

    @property
    def whole(self):
        return sum(self.training + self.saving)


def timed(windows, steps, client, **options):
    waited, host, marks = 0.0, DaskWorkers.host, [(time.perf_counter(), 0.0)]

    def timed_host(*arguments):
        call = host(*arguments)

        def timed_call(calls):
            nonlocal waited
            began, results = time.perf_counter(), call(calls)
            waited += time.perf_counter() - began
            return results

        return timed_call

    def mark(_=None):
        marks.append((time.perf_counter(), waited))
        return False

    with patch.object(DaskWorkers, "host", timed_host):
        job = job_of(windows, steps, scheduler=client.scheduler.address, **options)
        run = perform(job, mark)
    mark()
    phases = np.diff([marks[0], *marks[-2:]], axis=0)
    return Timed(*(Seconds(shared, whole - shared) for whole, shared in phases), run)


def dispatch_cost(client):
    """Processor seconds of this process, scheduler included, for each worker in each round."""
    workers = DaskWorkers(client)
    workers._addresses = (workers._addresses * MODELLED)[:MODELLED]
    call = workers.host(int, range(MODELLED))
    call([abs] * MODELLED)
    began = time.process_time()
    for _ in range(5):
        call([abs] * MODELLED)
    return (time.process_time() - began) / (5 * MODELLED)


class Weighing(Workers):
    """Counts the bytes that would travel."""

    sent = 0

    def host(self, make, own):
        self.sent += len(pickle.dumps((make, own)))
        call = super().host(make, own)

        def weighed(calls):
            results = call(calls)
            self.sent += len(pickle.dumps((calls, results)))
            return results

        return weighed


def traffic(windows):
    """For each part: the bytes to begin, of a round and of a checkpoint."""
    workers, problem = Weighing(), job_of(windows, CHUNK).problem
    trainer = Trainer(problem, Screening(), lambda _: False, None, site=Site(workers))
    totals = [0, workers.sent]
    for action in (lambda: trainer.run_to(1), lambda: trainer.states):
        action()
        totals.append(workers.sent)
    return np.diff(totals) / len(problem.windows)


def main(windows, steps):
    runs = []
    for workers in (1, 2):
        with cluster_of(workers) as client:
            timed(2, CHUNK, client, frames=4)
            runs.append(timed(windows, steps, client))
            dispatch = dispatch_cost(client)
    one, two = runs
    parts, frames, rounds = len(one.run.solution.weights), len(one.run.times), -(-steps // CHUNK)
    np.testing.assert_equal(one.run.solution.weights, two.run.solution.weights)
    print(f"{parts} windows of {steps} steps and {frames} frames; the weights are the same on both")
    print(
        f"one worker {one.whole:.1f} s, two {two.whole:.1f} s: {one.whole / two.whole:.2f} times as fast",
        f"({sum(one.training) / sum(two.training):.2f} up to the last step)",
    )
    window = Seconds(one.training.on_workers / parts, two.training.serial / parts)
    frame = Seconds(one.saving.on_workers / frames, two.saving.serial / frames)
    for name, cost in (("window", window), ("frame", frame)):
        print(f"for each {name}: {cost.on_workers:.3g} s on a worker, {cost.serial:.2g} s serial")
    print(f"for each worker and round: {1e3 * dispatch:.1f} ms serial")
    begin, in_round, checkpoint = traffic(2)
    print(
        f"traffic for each window: {begin / 1e3:.0f} kB to begin, {in_round / 1e3:.1f} kB a round,",
        f"{checkpoint / 1e3:.0f} kB a checkpoint",
    )

    print(
        f"MODEL, not measured: {MODELLED} workers. Serial work grows with the windows and frames, and",
        f"each worker gets the whole record twice through one link of {LINK / 1e6:.0f} MB/s.",
    )
    for count in (MODELLED, 10 * MODELLED):
        saved = min(frames * count / parts, MOST_DEFAULT_FRAMES)
        shared, serial = count * np.array(window) + saved * np.array(frame)
        moved = count * (2 * MODELLED * begin + rounds * in_round + 2 * checkpoint)
        moved += saved * len(pickle.dumps(one.run.grid(one.run.times[0])))
        added = rounds * MODELLED * dispatch + moved / LINK
        whole = shared / MODELLED + serial + added
        print(
            f"{count} windows: {whole:.0f} s, {(shared + serial) / whole:.0f} times as fast as one worker",
            f"({serial:.0f} s serial, {added:.0f} s of dispatch and traffic)",
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--windows", type=int, default=6)
    parser.add_argument("--steps", type=int, default=4000)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["FLOWMEND_CACHE"] = str(Path(scratch) / "cache")
        os.chdir(scratch)
        main(given.windows, given.steps)
