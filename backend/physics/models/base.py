"""What training and analysis need from a flow model."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

import jax.numpy as jnp
import numpy as np
from jax import Array

from flowmend.backend.calculus.flow import Flow, magnitude, squared
from flowmend.backend.calculus.kinematics import Kinematics
from flowmend.backend.physics.regime import Regime
from flowmend.backend.physics.term import Columns, Number, Stage, Term, sparse_cost
from flowmend.backend.plan.tunings import Tuning, Tunings
from flowmend.backend.shapes import Field, Scalars
from flowmend.backend.tables import Table


class Model(ABC):
    name: ClassVar[str]
    pressure_name: ClassVar[str] = "p"
    stresses: ClassVar[bool] = False  # it has Reynolds stresses that a probe can measure
    layered: ClassVar[bool] = False  # its network knows the distance to the walls at rest
    closed: ClassVar[bool] = False  # its equations have no term that a prior or a closure must fix
    unsteady: ClassVar[bool] = False  # the network takes the time
    periodic: ClassVar[bool] = False  # it has a frequency, and a flow at every phase

    # The other residuals of the papers' formulation, in primitive variables
    constraints: ClassVar[dict[str, Callable[[Flow], Array]]] = {
        "continuity": lambda flow: flow.velocity.divergence.value
    }

    @abstractmethod
    def tuning(self, tunings: Tunings, regime: Regime) -> Tuning: ...

    @abstractmethod
    def momentum_residual(self, flow: Flow) -> Field: ...

    def closure(self, kinematics: Kinematics) -> tuple[str, ...]:
        """The outputs besides velocity and pressure."""
        return ()

    def terms(self) -> tuple[Term, ...]:
        """Its priors, and whatever else it adds to the loss."""
        return ()

    def emphasis(self, flow: Flow, at: Columns, stage: Stage) -> Number:
        """A factor on the momentum residual in the loss."""
        return 1.0

    def parts(self, flow: Flow) -> tuple[Flow, ...]:
        """The flow, and any others that ride on it, with an axis before that of the points."""
        return (flow,)

    def fluctuations(self, flow: Flow) -> Field:
        """What vanishes where the flow is steady: at a wall, and at a steady inlet."""
        return jnp.zeros_like(flow.pressure.value)

    def inlet_residual(self, flow: Flow) -> Field:
        return self.fluctuations(flow)

    def quantities(self, flow: Flow) -> dict[str, Array]:
        """What a probe can measure."""
        return flow.components

    def seen(self, flow: Flow) -> Flow:
        """The flow at the times of the points, if they have any."""
        return flow

    def fields(self, flow: Flow) -> dict[str, Array]:
        fields = self.quantities(flow) | {self.pressure_name: flow.pressure.value}
        fields |= flow.named("vorticity", flow.vorticity.value)
        fields["residual"] = magnitude(self.momentum_residual(flow))
        if flow.kinematics.volume:  # the curl of the forcing would treble the derivatives
            fields["Q"] = flow.q_criterion
        elif not self.unsteady:
            fields["curl_f"] = self.curl_of_forcing(flow)
        return fields | ({"divergence": flow.velocity.divergence.value} if flow.leaks else {})

    def curl_of_forcing(self, flow: Flow) -> Scalars:
        return flow.steady_vorticity

    def levelled(self, fields: Table, at_origin: Callable[[], Table]) -> Table:
        """With any level that neither the equations nor the taps fix set to 0 at the origin."""
        return fields

    def shown(self, fields: Table, phase: np.ndarray | None) -> Table:
        """What users get of the fields; of a periodic flow, perhaps at a phase for each point."""
        return fields

    def reported(self, coefficients: dict[str, float]) -> dict[str, float]:
        """Trained coefficients, as users know them."""
        return coefficients


def sparse_vorticity(flow: Flow, at: Columns, stage: Stage) -> Scalars:
    """It fills only a part of a laminar flow."""
    return sparse_cost(squared(flow.vorticity.value), stage.plan.costs.vorticity)
