"""The compiled steps of one network's training."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from flowmend.backend.calculus.network import Weights
from flowmend.backend.runtime.programs import storable
from flowmend.backend.training.loss import COEFFICIENTS, Constants, Loss, Parameters
from flowmend.backend.training.optimiser import Optimiser
from flowmend.backend.training.sampling import Batch
from flowmend.backend.training.weighting import Costs


@storable
class State(NamedTuple):
    parameters: Parameters
    optimiser: Any
    balance: Costs


class Schedule(NamedTuple):
    step: Any
    rate: Any
    early: Any  # falls from 1 to 0 while the flow takes shape
    free: Any  # 1 once the coefficients may move


@dataclass(frozen=True)
class Stepper:
    loss: Loss
    optimiser: Optimiser
    coefficient_rates: tuple[float, ...]  # over that of the weights

    @partial(jax.jit, static_argnums=0)
    def start(self, weights: Weights) -> State:
        parameters = Parameters(weights, jnp.zeros((1, len(COEFFICIENTS))))
        balance = self.loss.weighting.start(self.loss.terms)
        return State(parameters, self.optimiser.start(parameters), balance)

    def __call__(
        self, schedule: Schedule, state: State, batches: Batch, constants: Constants
    ) -> tuple[State, Costs]:
        """A step for each entry of the schedule, in whole periods. Returns the mean costs."""
        loss, optimiser, rates = self.loss, self.optimiser, self.coefficient_rates

        def step(state: State, inputs: tuple[Batch, Schedule]) -> tuple[State, Costs]:
            batch, now = inputs

            def objective(parameters: Parameters) -> tuple[Array, Costs]:
                parameters = parameters._replace(coefficients=now.free * parameters.coefficients)
                return loss(parameters, batch, constants, state.balance, now.early)

            gradient, costs = jax.grad(objective, has_aux=True)(state.parameters)
            direction, moments = optimiser.directions(gradient, state.optimiser, now.step)
            direction = direction._replace(coefficients=jnp.array(rates) * direction.coefficients)
            parameters = jax.tree.map(lambda p, d: p - now.rate * d, state.parameters, direction)
            balance = loss.weighting.next(state.balance, costs)
            return State(parameters, moments, balance), costs

        def one_period(state: State, inputs: tuple[Batch, Schedule]) -> tuple[State, Costs]:
            state, costs = jax.lax.scan(step, state, inputs)
            return state._replace(optimiser=optimiser.renewed(state.optimiser)), costs

        shape = len(schedule.step) // optimiser.period, optimiser.period
        inputs = jax.tree.map(lambda own: own.reshape(shape + own.shape[1:]), (batches, schedule))
        state, costs = jax.lax.scan(one_period, state, inputs)
        return state, jax.tree.map(jnp.mean, costs)
