"""Train the networks of a problem in chunks, and report between the chunks."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from flowmend.backend.devices import choose_device, describe_device, side_by_side
from flowmend.backend.identification import undetermined
from flowmend.backend.loss import Constants, Loss, Parameters, Terms
from flowmend.backend.network import Network, Weights
from flowmend.backend.polish import polish
from flowmend.backend.problem import Problem
from flowmend.backend.recipes import choose_recipe
from flowmend.backend.sampling import Batch, Sampler
from flowmend.backend.solution import Solution
from flowmend.errors import InputError, TrainingError

STOPPED = "stopped by the user"
CHUNK = 100  # steps
EARLY = 0.4  # the share of the steps in which the flow takes shape
HELD = 0.25  # the share before coefficients move: a shapeless flow drives the viscosity to zero
STARTING_VISCOSITY = 0.01  # scaled


@dataclass(frozen=True)
class Progress:
    step: int
    steps: int
    device: str
    solution: Callable[[], Solution]


Report = Callable[[Progress], bool]  # returns True to stop and keep the result so far


class State(NamedTuple):
    parameters: Parameters
    optimiser: Any
    balance: Terms


class Schedule(NamedTuple):
    rate: Array
    early: Array
    free: Array  # 1 once the coefficients may move


def train(
    problem: Problem, report: Report = lambda _: False, start: Solution | None = None
) -> Solution:
    """`start` is an earlier solution whose weights to begin with."""
    training = _Training(problem, start)
    recipe = training.recipe
    total, stopped = recipe.steps + recipe.polish, False

    def stops(step: int) -> bool:
        nonlocal stopped
        stopped = report(Progress(step, total, describe_device(training.device), training.solution))
        return stopped

    chunk = 1 if recipe.published else CHUNK
    while not stops(training.step) and training.step < recipe.steps:
        training.advance(chunk)
    reason = "all steps done"
    if recipe.polish and not stopped:
        reason = training.polish(stops)
    solution = replace(training.solution(), stop_reason=STOPPED if stopped else reason)
    return replace(solution, undetermined=undetermined(solution))


class _Training:
    def __init__(self, problem: Problem, start: Solution | None) -> None:
        self.started, self.step = time.perf_counter(), 0
        self.problem, self.recipe = problem, choose_recipe(problem)
        self.device = choose_device(problem.settings.device)
        self.history: list[dict[str, float]] = []
        settings, recipe = problem.settings, self.recipe
        self.loss = Loss(
            problem.model,
            recipe.network,
            recipe.weighting,
            priors=not recipe.published,
            regime=recipe.regime,
            identify=tuple(settings.identify),
            steady_inlet=settings.steady_inlet,
        )
        self.constants = _constants(problem)
        self.windows = np.repeat(problem.windows, recipe.replicas, axis=0)
        rngs = np.random.default_rng(settings.seed).spawn(len(self.windows))
        self.samplers = [Sampler(problem, *own) for own in zip(self.windows, rngs, strict=True)]
        weights = [recipe.network.initial_weights(rng) for rng in rngs]
        self.warm = start is not None
        if start:
            _check_same_shape(start, recipe.network, len(weights))
            weights = start.weights
        batch = self.samplers[0].batch(recipe.batches)
        with jax.default_device(self.device):
            self.states = [
                _start(self.loss, recipe.optimiser, own, batch, self.constants) for own in weights
            ]

    def advance(self, chunk: int) -> None:
        recipe, steps = self.recipe, self.step + np.arange(chunk)
        share = steps / recipe.steps
        early = np.clip(1 - share / EARLY, 0, 1) * (not self.warm)
        schedule = Schedule(*np.array([recipe.rates(steps), early, share > HELD], np.float32))

        def advance(state: State, sampler: Sampler) -> Any:
            batches = sampler.batches(recipe.batches, 0 if recipe.published else self.step, chunk)
            return _advance(self.loss, recipe.optimiser, state, batches, schedule, self.constants)

        results = side_by_side(advance, self.states, self.samplers, device=self.device)
        self.states = [state for state, _ in results]
        if self.loss.identify:
            shared = np.mean([state.parameters.coefficients for state in self.states], axis=0)
            self._set(
                [s.parameters._replace(coefficients=jnp.asarray(shared)) for s in self.states]
            )
        self.step = min(self.step + chunk, recipe.steps)
        self._record([terms for _, terms in results])

    def polish(self, stops: Callable[[int], bool]) -> str:
        def after_iteration(parameters: list[Parameters], terms: list[Terms]) -> bool:
            self.step += 1
            self._set(parameters)
            self._record(terms)
            return stops(self.step)

        with jax.default_device(self.device):
            return polish(
                self.loss,
                [state.parameters for state in self.states],
                [state.balance for state in self.states],
                [sampler.batch(self.recipe.polish_batches) for sampler in self.samplers],
                self.constants,
                self.recipe.polish,
                after_iteration,
            )

    def solution(self) -> Solution:
        names = self.history[0] if self.history else ()
        return Solution(
            self.problem,
            self.recipe.network,
            [list(map(np.asarray, state.parameters.weights)) for state in self.states],
            self.windows,
            **self._coefficients(),
            history={name: np.array([row[name] for row in self.history]) for name in names},
            device=describe_device(self.device),
        )

    def _set(self, parameters: list[Parameters]) -> None:
        pairs = zip(self.states, parameters, strict=True)
        self.states = [state._replace(parameters=own) for state, own in pairs]

    def _coefficients(self) -> dict[str, Any]:
        settings, unit = self.problem.settings, self.problem.scales.unit("viscosity")
        if not settings.identify:
            return {"viscosity": settings.viscosity, "convection": 1.0}
        nu, convection = self.loss.coefficients(
            self.states[0].parameters.coefficients, self.constants
        )
        viscosity = float(nu) * unit if "viscosity" in settings.identify else settings.viscosity
        return {"viscosity": viscosity, "convection": float(convection)}

    def _record(self, terms: list[Terms]) -> None:
        mean = {name: float(np.mean([own[name] for own in terms])) for name in terms[0]}
        if not np.isfinite(mean["loss"]):
            raise TrainingError(
                f"The loss became {mean['loss']} by step {self.step}. Check that the "
                "viscosity, stresses and pressures are in the units of the velocity."
            )
        scales, coefficients = self.problem.scales, self._coefficients()
        momentum = sum(mean[f"momentum_{axis}"] for axis in self.problem.space)
        self.history.append(
            {
                "step": self.step,
                "seconds": time.perf_counter() - self.started,
                "loss": mean["loss"],
                "misfit": mean["variance"] ** 0.5 * scales.speed,
                "residual": momentum**0.5 * scales.unit("residual"),
                **{name: coefficients[name] for name in self.loss.identify},
            }
        )


def _check_same_shape(start: Solution, network: Network, count: int) -> None:
    def shape(own: Network) -> Network:
        return replace(own, wavenumbers=(1,) * len(own.wavenumbers))

    if (shape(start.network), len(start.weights)) != (shape(network), count):
        raise InputError(
            "The run to start from has another model, recipe or length of record. "
            "Choose a run like the new one, or start from none."
        )


def _constants(problem: Problem) -> Constants:
    settings, scales = problem.settings, problem.scales
    viscosity = (settings.viscosity or 0) / scales.unit("viscosity") or STARTING_VISCOSITY
    # The weights suit 30,000 probes. Fewer average out less of their noise, so they count for less.
    fewer = max(1, 30_000 / len(problem.probes["x"])) ** 0.5
    variance = fewer * ((settings.noise or np.nan) / scales.speed) ** 2
    return Constants(
        *(np.array(value, np.float32) for value in (scales.stream, viscosity, variance))
    )


@partial(jax.jit, static_argnums=(0, 1))
def _start(
    loss: Loss, optimiser: Any, weights: Weights, batch: Batch, constants: Constants
) -> State:
    parameters = Parameters(weights, jnp.zeros((1, 2)))
    terms = jax.eval_shape(loss.terms, parameters, batch, constants)
    return State(parameters, optimiser.init(parameters), loss.start_balance(terms))


@partial(jax.jit, static_argnums=(0, 1))
def _advance(
    loss: Loss,
    optimiser: Any,
    state: State,
    batches: Batch,
    schedule: Schedule,
    constants: Constants,
) -> tuple[State, Terms]:
    def step(state: State, inputs: tuple[Batch, Schedule]) -> tuple[State, Terms]:
        batch, now = inputs

        def objective(parameters: Parameters) -> tuple[Array, Terms]:
            parameters = parameters._replace(coefficients=now.free * parameters.coefficients)
            terms = loss.terms(parameters, batch, constants)
            return loss.total(terms, state.balance, constants, now.early), terms

        (total, terms), gradient = jax.value_and_grad(objective, has_aux=True)(state.parameters)
        direction, moments = optimiser.update(gradient, state.optimiser)
        parameters = jax.tree.map(lambda p, d: p - now.rate * d, state.parameters, direction)
        return State(parameters, moments, loss.next_balance(state.balance, terms)), terms | {
            "loss": total
        }

    state, terms = jax.lax.scan(step, state, (batches, schedule))
    return state, jax.tree.map(jnp.mean, terms)
