"""The processes that share a training's networks. By default there is only this one."""

from collections.abc import Callable, Sequence
from typing import Any

# Calls each function on the object that the worker of the same rank holds, and gives the results.
Hosted = Callable[[Sequence[Callable[[Any], Any]]], list[Any]]


class Workers:
    """A cluster overrides both methods. What it is given and gives back must then pickle."""

    def count(self) -> int:
        return 1

    def host(self, make: Callable[[Any], Any], own: Sequence[Any]) -> Hosted:
        """Each of the first workers makes an object from its `own` argument, and holds it."""
        held = list(map(make, own))
        return lambda calls: [call(one) for call, one in zip(calls, held, strict=True)]
