"""Compiled code is kept on disk, since compiling takes as long as a short training."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import jax
from jax.experimental.compilation_cache.compilation_cache import reset_cache

from flowmend.caches import cache_folder, trim

FOLDER, LEAST_SECONDS = "jax_compilation_cache_dir", "jax_persistent_cache_min_compile_time_secs"


@contextmanager
def compilations_kept() -> Iterator[None]:
    """Only for a while, so that the caller's JAX code stays out. A cache of its own wins."""
    before = {name: getattr(jax.config, name) for name in (FOLDER, LEAST_SECONDS)}
    if before[FOLDER] or not _prepared(folder := cache_folder("compiled")):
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


@cache
def _prepared(folder: Path) -> bool:
    with suppress(OSError):  # without a cache it is only slower
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        trim(folder)
        return True
    return False
