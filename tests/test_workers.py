"""One job of several windows: on real Dask workers, and after a kill."""

import os
import pickle
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import psutil
import pytest
from support import only, scattered, taylor_green
from volumes import CUBE, round_sphere, sphere, stokes, write_stl

import flowmend
from flowmend import remote
from flowmend.backend.problem.screening import Screening
from flowmend.backend.training import checkpoints
from flowmend.backend.training.team import Team
from flowmend.backend.training.trainer import Site, Trainer
from flowmend.backend.training.workers import Workers
from flowmend.caches import cache_folder
from flowmend.campaign import Case, run_case
from flowmend.job import Job, perform
from flowmend.settings import Cluster

OPTIONS = {"viscosity": 0.001, "identify": "convection", "steps": 400, "device": "cpu"}


class Killed(BaseException):
    pass


def record(duration=25):
    points = scattered(1500, x=(0, 2 * np.pi), y=(0, np.pi), t=(0, duration))
    flow, rng = taylor_green(**points, viscosity=0.001), np.random.default_rng(1)
    return points | {name: flow[name] + rng.normal(0, 0.03, 1500) for name in "uv"}


def job(*output, **options):
    return Job.of(record(), *output, **OPTIONS | options)


def steps_of(job, at=None, do=None):
    """The solution, and the steps that were reported. `do` is called once, at that step."""
    steps = []

    def report(progress):
        steps.append(progress.step)
        return bool(progress.step == at and steps.count(at) == 1 and do())

    return perform(job, report).solution, steps


def kill():
    raise Killed


def assert_same(found, expected):
    np.testing.assert_equal(found.weights, expected.weights)
    np.testing.assert_equal(found.coefficients, expected.coefficients)
    np.testing.assert_equal(found.held_out, expected.held_out)
    np.testing.assert_equal(found.history | {"seconds": 0}, expected.history | {"seconds": 0})


@pytest.fixture(scope="module")
def local():
    solution = perform(job()).solution
    assert len(solution.weights) > 1 and solution.check and solution.convection != 1
    return solution


@pytest.fixture
def shelf(monkeypatch):
    """With a checkpoint after every chunk."""
    monkeypatch.setattr(checkpoints, "INTERVAL", 0)
    monkeypatch.setattr(checkpoints, "SHARE", np.inf)
    yield (folder := cache_folder("parts"))
    for path in folder.glob("*"):
        path.unlink()


def test_workers_give_the_local_result_although_one_is_killed(local, shelf, here):
    def kill_a_worker():
        from distributed import get_client

        psutil.Process(min(get_client().run(os.getpid).values())).kill()

    found, steps = steps_of(job("run", workers=2, frames=11, resolution=9), 300, kill_a_worker)
    assert found.device == "cpu on 2 workers"
    assert_same(found, local)
    assert steps.count(100) == 1 and steps.count(300) == 2
    run, saved = flowmend.load("run"), flowmend.read("run/fields.pvd")
    assert np.unique(saved.point_data["t"]) == pytest.approx(run.times)
    assert flowmend.compare(run, saved).errors["p"]["E2"] < 1e-3


def test_a_killed_job_resumes_and_then_leaves_nothing(local, shelf):
    with pytest.raises(Killed):
        steps_of(job(), 300, kill)
    kept = set(shelf.iterdir())
    mine = shelf / f"{job().key}-mine.npz"
    mine.write_text("mine")
    assert steps_of(job(seed=1), 0, lambda: True)[1][0] == 0
    assert set(shelf.iterdir()) == {mine, *kept}

    found, steps = steps_of(job())
    assert sorted(set(steps)) == [200, 300, 400]
    assert_same(found, local)
    assert (np.diff(found.history["seconds"]) > 0).all()
    assert list(shelf.iterdir()) == [mine]


def test_a_damaged_checkpoint_is_trained_again(shelf):
    with pytest.raises(Killed):
        steps_of(job(), 100, kill)
    [file] = shelf.iterdir()
    file.write_bytes(file.read_bytes()[:-100])
    with pytest.raises(Killed):
        steps_of(job(), 0, kill)


def test_the_tiles_of_a_volume_with_a_body_get_the_same_points_on_other_workers(here):
    class Far(Workers):
        def count(self):
            return 2

        def host(self, make, own):
            return super().host(*pickle.loads(pickle.dumps((make, own))))

    points = round_sphere(200)
    write_stl(here / "sphere.stl", sphere(count=200))
    probes = points | only(stokes(**points, viscosity=1), *"uvw")
    problem = Job.of(probes, wall="sphere.stl", viscosity=1, bounds=CUBE, model="steady").problem
    tiles = problem.windows.repeat(2, 0)
    tiles[:, 0] = [-1.5, 0.2], [-0.2, 1.5]
    plan = replace(problem.plan, sampling=replace(problem.plan.sampling, volume_pool=512))
    problem = replace(problem, windows=tiles, plan=plan)
    near, far = (
        Trainer(problem, Screening(), bool, None, site=Site(workers)).teams.ask(Team.polish_batches)
        for workers in (Workers(), Far())
    )
    assert all(len(batch["wall"]["points"]) for batch in near)
    np.testing.assert_equal(far, near)


def test_a_job_gives_up_once_workers_die_without_progress(monkeypatch):
    class Client:
        def wait_for_workers(self, *_):
            pass

        def nthreads(self):
            return {"one": 1}

    def work(workers):
        tries.append(workers)
        raise remote.WorkerLost

    tries = []
    monkeypatch.setattr(remote, "client_of", lambda *_: nullcontext(Client()))
    with pytest.raises(flowmend.SetupError, match="died 3 times"):
        remote.on_cluster(work, Cluster(workers=1), 2, False, lambda: min(len(tries), 4))
    assert len(tries) == 6


def test_the_cluster_is_no_part_of_a_run_and_one_window_needs_none(monkeypatch):
    assert job(workers=3).key == job(scheduler="tcp://127.0.0.1:1").key == job().key
    assert job(workers=3).problem.settings == job().problem.settings
    monkeypatch.delattr(remote, "client_of")
    with pytest.raises(Killed):
        steps_of(Job.of(record(4), workers=2, **OPTIONS), 0, kill)


def test_what_other_code_trained_is_not_taken_from_the_cache(monkeypatch):
    before = job().key
    monkeypatch.setattr("flowmend.job.SOURCE", "that of a later release")
    assert job().key != before


def test_contradictory_or_misplaced_workers_are_refused(here):
    with pytest.raises(flowmend.InputError, match="not both"):
        job(workers=2, scheduler="tcp://127.0.0.1:1")
    with pytest.raises(flowmend.InputError, match="Give --workers to the campaign"):
        run_case(Case("a", here, here / "a", {"data": "a.csv", "workers": 2}))
