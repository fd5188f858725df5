"""The path that a GPU takes, on simulated devices."""

import os
import threading

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support import KOVASZNAY_BOUNDS, cli, kovasznay, kovasznay_probes, percent, write_csv

import flowmend
from flowmend.backend.calculus.network import Network
from flowmend.backend.runtime.devices import side_by_side
from flowmend.backend.training.soap import _eigenvectors_at_once


def test_replicas_are_vectorised_and_shared_out_over_devices(here):
    cli(
        *("reconstruct", write_csv("probes.csv", kovasznay_probes()), "-o", "run", "--uncertainty"),
        *("--viscosity", 0.025, "--bounds", *KOVASZNAY_BOUNDS, "--steps", 400, "--device", "cpu"),
        env=os.environ | {"JAX_NUM_CPU_DEVICES": "2"},
    )
    run = flowmend.load("run")
    assert run.summary["device"] == "cpu x 2"
    points = {name: kovasznay_probes(seed=1)[name] for name in "xy"}
    each = [replica.evaluate(points)["u"] for replica in run.replicas]
    assert len({own.tobytes() for own in each}) == 6
    assert max(percent(own, kovasznay(**points)["u"]) for own in each) < 12


def test_a_gpus_stacked_products_give_the_same_gradient(monkeypatch):
    network, rng = Network("xy", ("a",), (8, 8, 8), (1.0, 1.0)), np.random.default_rng(0)
    weights, points = network.initial_weights(rng), jnp.array(rng.random((5, 2)))

    def gradient():
        return jax.grad(
            lambda w: network.apply(w, points, lambda out: (out["a"].d("x").laplacian ** 2).sum())
        )(weights)

    on_cpu = gradient()
    monkeypatch.setattr("jax.lax.platform_dependent", lambda cpu, default: default())
    for stacked, separate in zip(gradient(), on_cpu, strict=True):
        assert percent(stacked, separate) < 1e-3


def test_a_gpus_batched_eigenvectors_diagonalise_factors_of_any_size():
    roots = [np.random.default_rng(size).normal(size=(size, size)) for size in (1, 3, 6)]
    factors = [jnp.asarray(root @ root.T / (root**2).sum()) for root in roots]
    for factor, basis in zip(factors, _eigenvectors_at_once(factors), strict=True):
        np.testing.assert_allclose(
            basis.T @ factor @ basis, np.diag(np.linalg.eigvalsh(factor)), atol=1e-5
        )


def test_running_out_of_memory_names_the_remedy():
    with pytest.raises(flowmend.SetupError, match="ran out of memory. Close"):
        side_by_side(jnp.zeros, [2**46], device=jax.devices("cpu")[0])


def test_an_interrupt_while_a_thread_starts_leaves_none_behind(monkeypatch):
    started, start, device = [], threading.Thread.start, jax.devices("cpu")[0]

    def interrupted(thread):
        thread.daemon = True  # so that a failure here does not hang the tests
        start(thread)
        started.append(thread)
        raise KeyboardInterrupt

    monkeypatch.setattr(threading.Thread, "start", interrupted)
    with pytest.raises(KeyboardInterrupt):
        side_by_side(jnp.zeros, [1], device=device)
    started[0].join(30)
    assert not started[0].is_alive()
