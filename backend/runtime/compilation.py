"""Compiled code is kept on disk, since compiling takes as long as a short training."""

from collections.abc import Iterator
from contextlib import contextmanager

import jax
from jax.experimental.compilation_cache.compilation_cache import reset_cache

from flowmend.caches import cache_folder, is_ready

FOLDER, LEAST_SECONDS = "jax_compilation_cache_dir", "jax_persistent_cache_min_compile_time_secs"


@contextmanager
def compilations_kept() -> Iterator[None]:
    """Only for a while, so that the caller's JAX code stays out. A cache of its own wins."""
    before = {name: getattr(jax.config, name) for name in (FOLDER, LEAST_SECONDS)}
    if before[FOLDER] or not is_ready(folder := cache_folder("compiled")):
        yield
        return
    _configure({FOLDER: str(folder), LEAST_SECONDS: 0.05})
    try:
        yield
    finally:
        _configure(before)


def _configure(values: dict[str, object]) -> None:
    for name, value in values.items():
        jax.config.update(name, value)
    reset_cache()  # or JAX would keep the folder that it first saw
