"""The loss: a list of terms, each taken at its own points."""

from dataclasses import dataclass, fields
from itertools import accumulate, pairwise
from types import SimpleNamespace
from typing import Any, NamedTuple, cast

import jax.numpy as jnp
import numpy as np
from jax import Array

from flowmend.backend.calculus.flow import Flow
from flowmend.backend.calculus.kinematics import Kinematics
from flowmend.backend.calculus.network import Landmarks, Network, Outputs, Weights
from flowmend.backend.physics.term import Stage, Term
from flowmend.backend.plan import Plan
from flowmend.backend.plan.tunings import Tuning
from flowmend.backend.runtime.programs import storable
from flowmend.backend.training.sampling import Batch
from flowmend.backend.training.weighting import Costs, Equal

COEFFICIENTS = ("viscosity", "convection", "frequency")
# The pools that share a pass through the network, since they need the same few derivatives
PASSES = (("interior",), ("probes", "wall", "taps"), ("inlet",))


@storable
class Parameters(NamedTuple):
    weights: Weights
    coefficients: Any  # one row, of changes to the constants: logarithmic, except for λ


class Constants(NamedTuple):
    """Numbers that differ between problems. As arguments, they need no new compilation."""

    landmarks: Landmarks
    stream: Any
    viscosity: Any
    frequency: Any
    variance: Any  # of the measurements, as stated; 0 if it is not
    prior_weight: Any
    tuning: Any  # its numbers, in their order


@dataclass(frozen=True)
class Loss:
    terms: tuple[Term, ...]
    network: Network
    kinematics: Kinematics
    weighting: Equal
    plan: Plan
    trained: tuple[str, ...]  # coefficients

    def coefficients(self, changes: Any, constants: Constants, xp: Any = jnp) -> dict[str, Any]:
        nu, convection, frequency = changes[0] * np.isin(COEFFICIENTS, self.trained)
        return {
            "viscosity": constants.viscosity * xp.exp(nu),
            "convection": 1 + convection,
            "frequency": constants.frequency * xp.exp(frequency),
        }

    def __call__(
        self,
        parameters: Parameters,
        batch: Batch,
        constants: Constants,
        balance: Costs,
        early: Array,
    ) -> tuple[Array, Costs]:
        """The total, and beside it each term's own cost."""
        traced = zip((own.name for own in fields(Tuning)), constants.tuning, strict=True)
        stage = Stage(self.plan, cast(Tuning, SimpleNamespace(**dict(traced))), early)
        stage = stage._replace(prior_weight=constants.prior_weight)
        stage = self.weighting.staged(stage, balance, constants.variance)
        costs: Costs = {}
        for pools in PASSES:
            if present := {name: batch[name] for name in pools if len(batch[name]["points"])}:
                costs |= self._costs(parameters, present, constants, stage)
        counted = (term for term in self.terms if term.name in costs and not term.watched)
        total = jnp.stack(
            [costs[term.name] * self.weighting.weight(term, stage, balance) for term in counted]
        ).sum()
        return total, costs | {"loss": total}

    def _costs(
        self, parameters: Parameters, pools: Batch, constants: Constants, stage: Stage
    ) -> Costs:
        points = jnp.concatenate([pool["points"] for pool in pools.values()])
        ends = accumulate((len(pool["points"]) for pool in pools.values()), initial=0)
        rows = dict(zip(pools, pairwise(ends), strict=True))
        coefficients = self.coefficients(parameters.coefficients, constants)

        def costs(outputs: Outputs) -> Costs:
            whole = Flow(self.kinematics, outputs, points, constants.stream, **coefficients)
            flows = {name: whole.at(slice(*own)) for name, own in rows.items()}
            return {
                term.name: term.cost(flows[term.points], pools[term.points], stage).mean()
                for term in self.terms
                if term.points in pools
            }

        network = self.network.among(constants.landmarks)
        return network.apply(parameters.weights, self.kinematics.inputs(points), costs)
