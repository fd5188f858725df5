"""Which processors do the work, and how several networks share them."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from flowmend.backend.runtime.programs import compiled
from flowmend.errors import SetupError

# A GPU would time many kernels for each small product, which takes longer than they ever save.
UNTUNED = {"xla_gpu_autotune_level": 0, "xla_gpu_enable_triton_gemm": False}


def choose_devices(wanted: str) -> list[Any]:
    try:
        return list(jax.devices(None if wanted == "auto" else wanted))
    except RuntimeError as error:
        raise SetupError(
            f"JAX cannot use the {wanted} device ({error}). For an NVIDIA GPU, install Flowmend's "
            "cuda extra; otherwise set the device to cpu."
        ) from error


def describe_devices(devices: Sequence[Any]) -> str:
    kind = "cpu" if devices[0].platform == "cpu" else f"gpu ({devices[0].device_kind})"
    return kind + f" x {len(devices)}" * (len(devices) > 1)


@contextmanager
def working_on(device: Any) -> Iterator[None]:
    """In full single precision: a GPU's default keeps only ten bits in matrix products."""
    try:
        with jax.default_device(device), jax.default_matmul_precision("highest"):
            yield
    except jax.errors.JaxRuntimeError as error:
        if "RESOURCE_EXHAUSTED" not in str(error):
            raise
        raise SetupError(
            f"The {device.platform} ran out of memory. Close other programs that use it, "
            "choose a shorter time range, or set the device to cpu."
        ) from error


def side_by_side[T](work: Callable[..., T], *arguments: Sequence[Any], device: Any) -> list[T]:
    """`map`, with a thread per core: the matrices are too small for XLA to share out well."""

    def finished(*own: Any) -> T:
        with working_on(device):
            result: T = jax.block_until_ready(work(*own))
        return result

    # In a pool that stays open, Ctrl-C can orphan a starting thread, and Python then never exits.
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return list(threads.map(finished, *arguments))


def for_each_network[T](
    work: Callable[..., T], shared: Any, *own: Sequence[Any], devices: Sequence[Any]
) -> list[T]:
    """`work(shared, ...)` on each network's own arguments: in threads on a CPU, else as one."""
    if len(devices) == 1 and devices[0].platform == "cpu":
        with working_on(devices[0]):
            alone = compiled(work, shared, *(each[0] for each in own), device=devices[0])
        return side_by_side(partial(alone, shared), *own, device=devices[0])
    count = max(n for n in range(1, len(devices) + 1) if len(own[0]) % n == 0)
    mesh = Mesh(np.array(devices[:count]), ("networks",))
    # Placed as the results will be, or the second call would compile again.
    placed = jax.device_put((shared, *own), NamedSharding(mesh, PartitionSpec()))
    with working_on(devices[0]):
        results: list[T] = jax.block_until_ready(_together(work, mesh, *placed))
    return results


@partial(jax.jit, static_argnums=(0, 1), compiler_options=UNTUNED)
def _together[T](work: Callable[..., T], mesh: Mesh, shared: Any, *own: Sequence[Any]) -> list[T]:
    stacked = [jax.tree.map(lambda *parts: jnp.stack(parts), *each) for each in own]
    split = PartitionSpec("networks")
    results = jax.shard_map(
        lambda shared, stacked: jax.vmap(partial(work, shared))(*stacked),
        mesh=mesh,
        in_specs=(PartitionSpec(), split),
        out_specs=split,
        check_vma=False,
    )(shared, jax.lax.with_sharding_constraint(stacked, NamedSharding(mesh, split)))
    return [jax.tree.map(lambda part, i=i: part[i], results) for i in range(len(own[0]))]
