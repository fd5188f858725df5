"""Which processor does the work, and how several networks share it."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import jax

from flowmend.errors import SetupError

T = TypeVar("T")


def choose_device(wanted: str) -> Any:
    try:
        return jax.devices(None if wanted == "auto" else wanted)[0]
    except RuntimeError as error:
        raise SetupError(
            f"JAX cannot use the {wanted} device ({error}). For an NVIDIA GPU, install Flowmend's "
            "cuda extra; otherwise set the device to cpu."
        ) from error


def describe_device(device: Any) -> str:
    return "cpu" if device.platform == "cpu" else f"gpu ({device.device_kind})"


def side_by_side(work: Callable[..., T], *arguments: Sequence[Any], device: Any = None) -> list[T]:
    """`map`, with a thread per core: the matrices are too small for XLA to share out well."""

    def finished(*own: Any) -> T:
        with jax.default_device(device), jax.default_matmul_precision("highest"):
            result: T = jax.block_until_ready(work(*own))
        return result

    with ThreadPoolExecutor(os.cpu_count()) as threads:
        return list(threads.map(finished, *arguments))
