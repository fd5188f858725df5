"""`jax.jit` for a CPU, with the traced programs kept on disk.

JAX's own cache spares the compiling, but looks it up by the traced program. Tracing the equations
takes as long as some hundred steps, so here a program is looked up by what it is traced from.
"""

import gzip
import hashlib
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from types import FunctionType, MethodType
from typing import Any

import jax

from flowmend.caches import cache_folder, is_ready
from flowmend.scratch import drafted

# Taken on import, since the files may change under a process that keeps their earlier code.
SOURCE = hashlib.sha256(
    b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("[!.]*.py")))
).hexdigest()
LIBRARIES = tuple(map(version, ("jax", "numpy", "optax")))
PRECISION = ("jax_enable_x64", "jax_default_matmul_precision")


class Unknown(Exception):
    """Something whose effect on a program cannot be told from the backend's source."""


def storable[T](kind: type[T]) -> type[T]:
    """For a named tuple that a program returns."""
    return jax.export.register_namedtuple_serialization(kind, serialized_name=_name(kind))


def compiled[T](work: Callable[..., T], *examples: Any, device: Any) -> Callable[..., T]:
    """`work` on a CPU device, for arguments that are shaped like the examples."""
    leaves, tree = jax.tree.flatten(examples)
    shapes = tuple(jax.ShapeDtypeStruct(own.shape, own.dtype) for own in map(jax.typeof, leaves))
    precision = tuple(getattr(jax.config, name) for name in PRECISION)
    program: Callable[..., T] = _program(work, tree, shapes, precision, device)
    return lambda *arguments: program(*jax.tree.leaves(arguments))


@cache
def _program(work: Callable[..., Any], tree: Any, shapes: Any, precision: Any, device: Any) -> Any:
    @jax.jit
    def program(*leaves: Any) -> Any:
        return work(*tree.unflatten(leaves))

    try:
        known = SOURCE, LIBRARIES, described(work), tree, shapes, precision
    except Unknown:
        return program
    if not is_ready(folder := cache_folder("compiled")):
        return program
    path = folder / f"traced-{hashlib.sha256(repr(known).encode()).hexdigest()}-cache"
    try:
        stored = gzip.decompress(path.read_bytes())
    except (OSError, EOFError, zlib.error):
        stored = b""
    if not stored:
        stored = bytes(jax.export.export(program, platforms=["cpu"])(*shapes).serialize())
        with suppress(OSError), drafted(path) as draft:
            draft.write_bytes(gzip.compress(stored, 1))  # for its checksum
    # Unless told, JAX would compile once for NumPy's arrays and again for its own results.
    on_cpu = jax.sharding.make_single_device_sharding(device)
    return jax.jit(jax.export.deserialize(bytearray(stored)).call, in_shardings=on_cpu)


def described(thing: Any) -> Any:
    """In plain values, and the names of the backend's own classes and functions."""
    if thing is None or isinstance(thing, str | int | float):
        return thing
    if isinstance(thing, tuple):
        return type(thing).__name__, *map(described, thing)
    if isinstance(thing, MethodType):
        return described(thing.__self__), described(thing.__func__)
    if isinstance(thing, FunctionType):
        return _name(thing)
    kind = _name(type(thing))
    names = [own.name for own in fields(thing)] if is_dataclass(thing) else vars(thing)
    return kind, *((name, described(getattr(thing, name))) for name in names)


def _name(named: type | FunctionType) -> str:
    name = f"{named.__module__}.{named.__qualname__}"
    if not name.startswith("flowmend.backend.") or "<" in name:  # a lambda, or a closure
        raise Unknown(name)
    return name
