"""Importing and tracing make millions of objects that last, which Python would search in vain."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

NEW_OBJECTS = 100_000  # between collections


@contextmanager
def rarely_collected() -> Iterator[None]:
    before = gc.get_threshold()
    gc.set_threshold(before[0] and max(before[0], NEW_OBJECTS))
    try:
        yield
    finally:
        gc.set_threshold(*before)
