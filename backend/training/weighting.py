"""The weights of the loss's terms: Flowmend's own, which follow the noise, and the papers'."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import jax.numpy as jnp
from jax import Array

from flowmend.backend.physics.term import Number, Stage, Term
from flowmend.backend.plan.training import Noise

Costs = dict[str, Array]


@dataclass(frozen=True)
class Equal:
    """`balance` is the state behind the weights."""

    published: ClassVar[bool] = True  # a paper's: Adam on one fixed batch, and no priors

    def start(self, terms: Sequence[Term]) -> Costs:
        return {}

    def next(self, balance: Costs, costs: Costs) -> Costs:
        return balance

    def staged(self, stage: Stage, balance: Costs, stated_variance: Any) -> Stage:
        return stage

    def weight(self, term: Term, stage: Stage, balance: Costs) -> Number:
        return balance.get(term.name, 1.0)


@dataclass(frozen=True)
class Dynamic(Equal):
    def start(self, terms: Sequence[Term]) -> Costs:
        return {term.name: jnp.float32(1 if _is_equation(term.name) else 10) for term in terms}

    def next(self, balance: Costs, costs: Costs) -> Costs:
        typical = jnp.stack([cost for name, cost in costs.items() if _is_equation(name)]).mean()
        return {
            name: 0.7 * weight + 0.3 * jnp.maximum(1, costs.get(name, 0) / typical)
            for name, weight in balance.items()
        }


def _is_equation(name: str) -> bool:
    return name.startswith(("momentum", "continuity", "solenoidal"))


@dataclass(frozen=True)
class ByNoise(Equal):
    """Until the flow has taken shape, a large misfit is the network's fault and not noise."""

    published: ClassVar[bool] = False
    plan: Noise

    def start(self, terms: Sequence[Term]) -> Costs:
        return {"variance": jnp.float32(self.plan.first_variance)}

    def next(self, balance: Costs, costs: Costs) -> Costs:
        memory = self.plan.memory
        return {"variance": memory * balance["variance"] + (1 - memory) * costs["variance"]}

    def staged(self, stage: Stage, balance: Costs, stated_variance: Any) -> Stage:
        plan, tuning, early = self.plan, stage.tuning, stage.early
        variance = jnp.maximum(balance["variance"], stated_variance)
        settled = 1 / (1 / tuning.heaviest_data_weight + variance / plan.weight_times_variance)
        first = jnp.minimum(tuning.first_data_weight, tuning.heaviest_data_weight)
        wild = plan.wild**2 * variance + tuning.least_wild**2
        return stage._replace(
            data_weight=settled ** (1 - early) * first**early,
            wild=wild ** (1 - early) * (plan.first_wild**2) ** early,
        )

    def weight(self, term: Term, stage: Stage, balance: Costs) -> Number:
        return term.weight(stage)
