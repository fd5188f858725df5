"""The compiled steps of one network's training."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from flowmend.backend.calculus.network import Weights
from flowmend.backend.training.loss import COEFFICIENTS, Constants, Loss, Parameters
from flowmend.backend.training.sampling import Batch
from flowmend.backend.training.weighting import Costs


class State(NamedTuple):
    parameters: Parameters
    optimiser: Any
    balance: Costs


class Schedule(NamedTuple):
    step: Any
    rate: Any
    early: Any  # falls from 1 to 0 while the flow takes shape
    free: Any  # 1 once the coefficients may move


class Optimiser(NamedTuple):
    transformation: Any  # of optax
    period: int = 1  # steps, after which its state is renewed
    renewed: Callable[[Any], Any] = lambda state: state
    coefficient_rates: tuple[float, ...] = (1.0,) * len(COEFFICIENTS)  # over that of the weights


@dataclass(frozen=True)
class Stepper:
    loss: Loss
    optimiser: Optimiser

    @partial(jax.jit, static_argnums=0)
    def start(self, weights: Weights) -> State:
        parameters = Parameters(weights, jnp.zeros((1, len(COEFFICIENTS))))
        balance = self.loss.weighting.start(self.loss.terms)
        return State(parameters, self.optimiser.transformation.init(parameters), balance)

    def __call__(
        self, schedule: Schedule, state: State, batches: Batch, constants: Constants
    ) -> tuple[State, Costs]:
        """A step for each entry of the schedule, in whole periods. Returns the mean costs."""
        loss, (transformation, period, renewed, rates) = self.loss, self.optimiser

        def step(state: State, inputs: tuple[Batch, Schedule]) -> tuple[State, Costs]:
            batch, now = inputs

            def objective(parameters: Parameters) -> tuple[Array, Costs]:
                parameters = parameters._replace(coefficients=now.free * parameters.coefficients)
                return loss(parameters, batch, constants, state.balance, now.early)

            gradient, costs = jax.grad(objective, has_aux=True)(state.parameters)
            direction, moments = transformation.update(gradient, state.optimiser, step=now.step)
            direction = direction._replace(coefficients=jnp.array(rates) * direction.coefficients)
            parameters = jax.tree.map(lambda p, d: p - now.rate * d, state.parameters, direction)
            balance = loss.weighting.next(state.balance, costs)
            return State(parameters, moments, balance), costs

        def one_period(state: State, inputs: tuple[Batch, Schedule]) -> tuple[State, Costs]:
            state, costs = jax.lax.scan(step, state, inputs)
            return state._replace(optimiser=renewed(state.optimiser)), costs

        shape = len(schedule.step) // period, period
        inputs = jax.tree.map(lambda own: own.reshape(shape + own.shape[1:]), (batches, schedule))
        state, costs = jax.lax.scan(one_period, state, inputs)
        return state, jax.tree.map(jnp.mean, costs)
