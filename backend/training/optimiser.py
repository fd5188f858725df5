"""What a training asks of its optimiser, and the papers' own."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from jax import Array


class Optimiser(ABC):
    """It gives directions without the rate, so that one compiled step serves any schedule."""

    @abstractmethod
    def start(self, parameters: Any) -> Any: ...

    @abstractmethod
    def directions(self, gradients: Any, state: Any, step: Array) -> tuple[Any, Any]:
        """With the new state. Steps count from 1."""

    @property
    def period(self) -> int:
        """Steps, after which the state is `renewed`. A branch in each step would stall a GPU."""
        return 1

    def renewed(self, state: Any) -> Any:
        return state


@dataclass(frozen=True)
class Adam(Optimiser):
    """optax is imported late, since that takes as long as fifty steps without it."""

    def start(self, parameters: Any) -> Any:
        import optax

        return tuple(optax.scale_by_adam().init(parameters))

    def directions(self, gradients: Any, state: Any, step: Array) -> tuple[Any, Any]:
        import optax

        directions, state = optax.scale_by_adam().update(gradients, optax.ScaleByAdamState(*state))
        return directions, tuple(state)
