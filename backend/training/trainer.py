"""Train the networks of a problem in chunks, and report between the chunks."""

import time
from collections.abc import Callable
from dataclasses import astuple, dataclass, replace
from itertools import product
from typing import NamedTuple

import jax
import numpy as np

from flowmend.backend.analysis.cross_validation import (
    check,
    confirmed_wild,
    held_out,
    unfitted_noise,
)
from flowmend.backend.analysis.holdout import FOLDS, Folds, folds
from flowmend.backend.calculus.network import Landmarks, Network
from flowmend.backend.problem.noise import stated_variance
from flowmend.backend.problem.problem import Problem
from flowmend.backend.problem.screening import Screening
from flowmend.backend.runtime.devices import choose_devices, describe_devices, for_each_network
from flowmend.backend.solution.solution import STOPPED, Solution
from flowmend.backend.tables import Table
from flowmend.backend.training import replicas
from flowmend.backend.training.loss import Constants, Loss, Parameters
from flowmend.backend.training.polish import polish
from flowmend.backend.training.pools import Guess
from flowmend.backend.training.recipes import choose_recipe
from flowmend.backend.training.sampling import Sampler
from flowmend.backend.training.stepping import Schedule, Stepper
from flowmend.backend.training.warm_start import starting_weights
from flowmend.backend.training.weighting import Costs
from flowmend.errors import TrainingError

CHUNK = 100  # steps


class Hint(NamedTuple):
    """What a model needs to start from, in the user's units."""

    guess: Guess
    coefficients: dict[str, float]


@dataclass(frozen=True)
class Progress:
    step: int
    steps: int
    device: str
    solution: Callable[[], Solution]
    model: str
    attempt: str = ""  # if there may be several


Report = Callable[[Progress], bool]  # returns True to stop and keep the result so far


class Trainer:
    def __init__(
        self,
        problem: Problem,
        screening: Screening,
        report: Report,
        start: Solution | None,
        hint: Hint | None = None,
    ) -> None:
        self.started, self.step, self.stopped = time.perf_counter(), 0, False
        self.problem, self.report, self.warm = problem, report, start is not None
        self.devices = choose_devices(problem.settings.device)
        self.recipe = recipe = choose_recipe(problem, self.devices[0].platform)
        self.history: list[dict[str, float]] = []
        self.held_out: Table = {}
        self.screening = screening
        # These stay out of the training unless the check clears them.
        self.suspects = np.array(() if recipe.published else screening.suspects, int)
        self.skipped = 0  # steps of the schedule, once the flow has converged
        settings = problem.settings
        self.loss = Loss(
            recipe.terms,
            recipe.network.among(Landmarks()),
            problem.kinematics,
            recipe.weighting,
            problem.plan,
            tuple(name for name, given in problem.coefficients.items() if given is None),
        )
        self.stepper = Stepper(self.loss, recipe.optimiser)

        rng = np.random.default_rng(settings.seed)
        self.folds = folds(problem, rng)
        if recipe.published:
            self.folds = Folds(np.full_like(self.folds.number, -1))
        probes = [replicas.probes_of(problem, r) for r in range(recipe.replicas)]
        members = list(product(range(recipe.replicas), problem.windows))
        rngs = rng.spawn(len(members))
        self.samplers = [
            Sampler(problem, probes[r], window, own, hint.guess if hint else None)
            for (r, window), own in zip(members, rngs, strict=True)
        ]
        for (r, _), sampler in zip(members, self.samplers, strict=True):
            sampler.withhold(self._distrusted | (self.folds.number == r % FOLDS))
        first = hint.coefficients if hint else {}
        self.constants = [
            _constants(problem, recipe.network, first, r / max(1, recipe.replicas - 1))
            for r, _ in members
        ]
        weights = [recipe.network.initial_weights(own) for own in rngs]
        if start:
            weights = starting_weights(start, problem, recipe.network, len(members))
        with jax.default_device(self.devices[0]):
            self.states = [self.stepper.start(own) for own in weights]

    def run_to_check(self) -> None:
        held, plan = self.folds.number >= 0, self.problem.plan
        scarce = (
            len(held) < plan.noise.plenty or held.mean() > plan.check.scarce or self.folds.grouped
        )
        self.run_to(plan.schedule.checked if scarce else 1)
        if self.step and not self.held_out:
            self.held_out = held_out(self.solution(), self.folds, self._distrusted)
            self.suspects = confirmed_wild(self.solution(), self.suspects)
            self._allow_for(unfitted_noise(self.solution()) or 0)

    def finish(self) -> Solution:
        self.run_to_check()
        for sampler in self.samplers:
            sampler.withhold(self._distrusted)
        self.run_to(1)
        reason = "converged" if self.skipped else "all steps done"
        if self.recipe.polish and not self.stopped:
            reason = self._polish()
        return replace(self.solution(), stop_reason=STOPPED if self.stopped else reason)

    def _allow_for(self, noise: float) -> None:
        """From here on, train as if this noise had been stated, unless some was."""
        if not stated_variance(self.problem):
            least = self.problem.plan.noise.least * self.problem.scales.speed
            variance = max(noise**2 - least**2, 0)
            scaled = np.array(_felt_variance(self.problem, variance), np.float32)
            self.constants = [own._replace(variance=scaled) for own in self.constants]

    @property
    def _distrusted(self) -> np.ndarray:
        marked = self.problem.absurd.copy()
        marked[self.suspects] = True
        return marked

    def run_to(self, share: float) -> None:
        while not self._stops() and self.step + self.skipped < share * self.recipe.steps:
            self._advance(1 if self.recipe.published else CHUNK)

    def _has_converged(self) -> bool:
        """Whether the rate may fall to zero in a hurry. Those who ask for steps get them."""
        settings, scales, plan = self.problem.settings, self.problem.scales, self.recipe.schedule
        if (
            settings.steps
            or settings.effort == "best"
            or self.recipe.published
            or self.problem.regime.dense == 1
        ):
            return False
        return self.step > plan.checked * self.recipe.steps and all(
            row["misfit"] < plan.converged_misfit * scales.speed
            and row["residual"] < plan.converged_residual * scales.unit("residual")
            for row in self.history[-3:]
        )

    def _stops(self) -> bool:
        total = self.recipe.steps + self.recipe.polish
        self.stopped = self.stopped or self.report(
            Progress(
                min(self.step + self.skipped, total),
                total,
                describe_devices(self.devices),
                self.solution,
                self.problem.model.name,
            )
        )
        return self.stopped

    def _advance(self, chunk: int) -> None:
        recipe, plan = self.recipe, self.recipe.schedule
        pace = plan.hurry if self._has_converged() else 1
        steps = self.step + np.arange(chunk)
        place = self.step + self.skipped + pace * np.arange(chunk)  # in the schedule
        share = place / recipe.steps
        early = np.clip(1 - share / self.problem.tuning.early, 0, 1) * (not self.warm)
        schedule = Schedule(
            *np.array([steps + 1, recipe.rates(place), early, share > plan.held], np.float32)
        )
        first = 0 if recipe.published else self.step
        batches = [sampler.batches(recipe.batches, first, chunk) for sampler in self.samplers]
        results = for_each_network(
            self.stepper, schedule, self.states, batches, self.constants, devices=self.devices
        )
        self.states = [state for state, _ in results]
        if self.loss.trained and len(self.problem.windows) > 1:
            self._share_coefficients()
        self.skipped += (pace - 1) * chunk
        self.step = min(self.step + chunk, recipe.steps)
        self._record([terms for _, terms in results])

    def _share_coefficients(self) -> None:
        """Between the windows of each replica."""
        windows = len(self.problem.windows)
        own = np.array([state.parameters.coefficients for state in self.states])
        shared = own.reshape(-1, windows, *own.shape[1:]).mean(1).repeat(windows, 0)
        pairs = zip(self.states, shared, strict=True)
        self._set([state.parameters._replace(coefficients=c) for state, c in pairs])

    def _polish(self) -> str:
        def after_iteration(parameters: list[Parameters], terms: list[Costs]) -> bool:
            self.step += 1
            self._set(parameters)
            self._record(terms)
            return self._stops()

        with jax.default_device(self.devices[0]):
            return polish(
                self.loss,
                [state.parameters for state in self.states],
                [state.balance for state in self.states],
                [sampler.batch(self.recipe.polish_batches) for sampler in self.samplers],
                self.constants,
                len(self.problem.windows),
                self.recipe.polish,
                after_iteration,
            )

    def solution(self) -> Solution:
        names = self.history[0] if self.history else ()
        return Solution(
            self.problem,
            self.recipe.network,
            [list(map(np.asarray, state.parameters.weights)) for state in self.states],
            self._coefficients(),
            history={name: np.array([row[name] for row in self.history]) for name in names},
            device=describe_devices(self.devices),
            held_out=self.held_out,
            check=check(self.problem, self.held_out, self.folds.grouped),
            screening=self.screening,
            discounted=np.flatnonzero(self._distrusted),
        )

    def _set(self, parameters: list[Parameters]) -> None:
        pairs = zip(self.states, parameters, strict=True)
        self.states = [state._replace(parameters=own) for state, own in pairs]

    def _coefficients(self) -> Table:
        """A value for each replica. Those that were given keep all their digits."""
        problem = self.problem
        given = problem.coefficients.items()
        found = {name: np.full(self.recipe.replicas, value, float) for name, value in given}
        changes = [np.asarray(state.parameters.coefficients) for state in self.states]
        own = [self.loss.coefficients(c, self.constants[0], np) for c in changes]
        for name in self.loss.trained:
            scaled = np.array([each[name] for each in own[:: len(problem.windows)]], float)
            found[name] = scaled * problem.scales.unit(name)
        return found

    def _record(self, terms: list[Costs]) -> None:
        terms = jax.device_get(terms)
        mean = {name: float(np.mean([own[name] for own in terms])) for name in terms[0]}
        if not np.isfinite(total := mean["loss"] + mean["residual"]):
            raise TrainingError(
                f"The loss became {total} by step {self.step}. Check that the "
                "viscosity, stresses and pressures are in the units of the velocity."
            )
        scales, coefficients = self.problem.scales, self._coefficients()
        trained = {name: float(coefficients[name].mean()) for name in self.loss.trained}
        self.history.append(
            {
                "step": self.step,
                "seconds": time.perf_counter() - self.started,
                "loss": mean["loss"],
                "misfit": mean["variance"] ** 0.5 * scales.speed,
                "residual": mean["residual"] ** 0.5 * scales.unit("residual"),
                **self.problem.model.reported(trained),
            }
        )


def _felt_variance(problem: Problem, variance: float) -> float:
    fewer = np.sqrt(1 + problem.plan.noise.averaging_probes / len(problem.probes["x"]))
    return float(fewer * variance / problem.scales.speed**2)


def _constants(
    problem: Problem, network: Network, first: dict[str, float], rank: float
) -> Constants:
    """`first` has coefficients to start from, and `rank` runs from 0 to 1 over the replicas."""
    settings, scales, plan = problem.settings, problem.scales, problem.plan
    viscosity = (settings.viscosity or 0) / scales.unit("viscosity")
    values = (
        scales.stream,
        viscosity or plan.networks.starting_viscosity,
        (problem.coefficients["frequency"] or first.get("frequency", 0)) * scales.time,
        _felt_variance(problem, stated_variance(problem)),
        plan.noise.prior_range ** (2 * rank - 1) if settings.uncertainty else 1,
        astuple(problem.tuning),
    )
    return Constants(network.landmarks, *(np.array(value, np.float32) for value in values))
