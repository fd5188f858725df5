"""The compiled steps of one network's training."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from flowmend.backend.calculus.network import Weights
from flowmend.backend.training.loss import COEFFICIENTS, Loss, Parameters
from flowmend.backend.training.sampling import Batch
from flowmend.backend.training.weighting import Constants, Terms


class State(NamedTuple):
    parameters: Parameters
    optimiser: Any
    balance: Terms


class Schedule(NamedTuple):
    step: Array
    rate: Array
    early: Array  # falls from 1 to 0 while the flow takes shape
    free: Array  # 1 once the coefficients may move


@dataclass(frozen=True)
class Stepper:
    loss: Loss
    optimiser: Any

    @partial(jax.jit, static_argnums=0)
    def start(self, weights: Weights, batch: Batch, constants: Constants) -> State:
        parameters = Parameters(weights, jnp.zeros((1, len(COEFFICIENTS))))
        names: tuple[str, ...] = ()
        if self.loss.weighting.published:
            names = tuple(jax.eval_shape(self.loss.terms, parameters, batch, constants, {}, 0))
        return State(parameters, self.optimiser.init(parameters), self.loss.weighting.start(names))

    def __call__(
        self, schedule: Schedule, state: State, batches: Batch, constants: Constants
    ) -> tuple[State, Terms]:
        """A step for each entry of the schedule. Returns the terms' means."""
        loss = self.loss

        def step(state: State, inputs: tuple[Batch, Schedule]) -> tuple[State, Terms]:
            batch, now = inputs

            def objective(parameters: Parameters) -> tuple[Array, Terms]:
                parameters = parameters._replace(coefficients=now.free * parameters.coefficients)
                terms = loss.terms(parameters, batch, constants, state.balance, now.early)
                return loss.total(terms, state.balance, constants, now.early), terms

            (total, terms), gradient = jax.value_and_grad(objective, has_aux=True)(state.parameters)
            direction, moments = self.optimiser.update(gradient, state.optimiser, step=now.step)
            parameters = jax.tree.map(lambda p, d: p - now.rate * d, state.parameters, direction)
            balance = loss.weighting.next(state.balance, terms)
            return State(parameters, moments, balance), terms | {"loss": total}

        state, terms = jax.lax.scan(step, state, (batches, schedule))
        return state, jax.tree.map(jnp.mean, terms)
