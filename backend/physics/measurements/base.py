"""What the loss and the checks need from a kind of measurement."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import jax.numpy as jnp
import numpy as np

from flowmend.backend.calculus.flow import Flow
from flowmend.backend.calculus.kinematics import Kinematics
from flowmend.backend.physics.models import Model
from flowmend.backend.physics.term import Number, Stage, Term
from flowmend.backend.shapes import Scalars


@dataclass(frozen=True)
class Measurement(ABC):
    name: str  # of its column
    of_velocity: ClassVar[bool] = False  # its misfit counts as the velocity's noise and error
    outputs: ClassVar[tuple[str, ...]] = ()  # that the network needs for it alone
    terms: ClassVar[tuple[Term, ...]] = ()  # that those outputs need

    @abstractmethod
    def serves(self, model: Model, kinematics: Kinematics) -> bool: ...

    def fitted_to(self, values: np.ndarray) -> "Measurement":
        """As it suits these scaled values."""
        return self

    def read(self, model: Model, flow: Flow) -> Scalars:
        """What a probe would show."""
        return jnp.asarray(flow.once(model.quantities)[self.name])

    def weight(self, stage: Stage) -> Number:
        """Beside that of a velocity component."""
        return 1.0
