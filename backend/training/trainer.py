"""Train the networks of a problem in chunks, and report between the chunks."""

import hashlib
import time
from collections.abc import Callable
from dataclasses import astuple, dataclass, replace
from itertools import product
from typing import Any, NamedTuple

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
from flowmend.backend.runtime.devices import choose_devices, describe_devices
from flowmend.backend.solution.solution import STOPPED, Solution
from flowmend.backend.tables import Table
from flowmend.backend.training.checkpoints import Checkpoint, Leg, Shelf
from flowmend.backend.training.loss import COEFFICIENTS, Constants, Loss, Parameters
from flowmend.backend.training.polish import polish
from flowmend.backend.training.pools import Guess
from flowmend.backend.training.recipes import choose_recipe
from flowmend.backend.training.stepping import Schedule, State
from flowmend.backend.training.team import Course, Member, Team, Teams
from flowmend.backend.training.warm_start import starting_weights
from flowmend.backend.training.weighting import Costs
from flowmend.backend.training.workers import Workers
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


@dataclass(frozen=True)
class Site:
    """Where the networks train, and where their progress is kept."""

    workers: Workers = Workers()
    shelf: Shelf = Shelf()


HERE = Site()


class Trainer:
    """It takes every decision. Teams take the steps, in this process or in others."""

    def __init__(
        self,
        problem: Problem,
        screening: Screening,
        report: Report,
        start: Solution | None,
        hint: Hint | None = None,
        site: Site = HERE,
    ) -> None:
        self.started, self.step, self.stopped = time.perf_counter(), 0, False
        self.problem, self.report, self.warm = problem, report, start is not None
        self.shelf, count = site.shelf, site.workers.count()
        [(self.platform, device)] = site.workers.host(choose_devices, [problem.settings.device])(
            [_described]
        )
        self.recipe = recipe = choose_recipe(problem)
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

        rng = np.random.default_rng(settings.seed)
        self.folds = folds(problem, rng)
        if recipe.published:
            self.folds = Folds(np.full_like(self.folds.number, -1))
        pairs = list(product(range(recipe.replicas), problem.windows))
        weights = start and starting_weights(start, problem, recipe.network, len(pairs))
        members = [
            Member(replica, window, own, weights[i] if weights else None)
            for i, ((replica, window), own) in enumerate(
                zip(pairs, rng.spawn(len(pairs)), strict=True)
            )
        ]
        count = min(count, len(members))
        self.device = device + f" on {count} workers" * (count > 1)
        course = Course(problem, recipe, self.loss, hint.guess if hint else None)
        self.teams = Teams(site.workers, course, members)
        self._withhold(folds=True)
        first = hint.coefficients if hint else {}
        self.constants = [  # of each replica
            _constants(problem, recipe.network, first, r / max(1, recipe.replicas - 1))
            for r in range(recipe.replicas)
        ]
        self.changes = np.zeros((len(members), 1, len(COEFFICIENTS)), np.float32)
        self._weights: list[list[np.ndarray]] = []  # once they are fetched, until the next step

    @property
    def weights(self) -> list[list[np.ndarray]]:
        self._weights = self._weights or self.teams.ask(Team.weights)
        return self._weights

    @property
    def states(self) -> list[State]:
        return self.teams.ask(Team.states)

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
        self._withhold(folds=False)
        self.run_to(1)
        reason = "converged" if self.skipped else "all steps done"
        if self.recipe.polish and not self.stopped:
            reason = self._polish()
        return replace(self.solution(), stop_reason=STOPPED if self.stopped else reason)

    def _withhold(self, folds: bool) -> None:
        rows = [
            np.flatnonzero(self._distrusted | folds & (self.folds.number == r % FOLDS))
            for r in range(self.recipe.replicas)
        ]
        self.teams.ask(Team.withhold, rows=rows)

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
        leg = Leg(self.shelf, self._name_of_leg(share))
        if not self.stopped and (kept := leg.resumed()):
            self._resume(kept)
        while not self._stops() and self._short_of(share):
            self._advance(1 if self.recipe.published else CHUNK)
            leg.keep(self._checkpoint, last=not self._short_of(share))

    def _short_of(self, share: float) -> bool:
        return self.step + self.skipped < share * self.recipe.steps

    def _name_of_leg(self, share: float) -> str:
        """It differs between the trainings of one job."""
        problem, recipe, frequency = self.problem, self.recipe, self.constants[0].frequency
        known = (
            (problem.model.name, problem.scales, problem.plan, self.warm, frequency),
            (recipe.network, recipe.steps, recipe.batches, len(self.changes), self.step, share),
        )
        return hashlib.sha256(repr(known).encode()).hexdigest()[:16]

    def _checkpoint(self) -> Checkpoint:
        leaves = [jax.tree.leaves(state) for state in self.states]
        return Checkpoint(self.step, self.skipped, self.history, self.changes, leaves)

    def _resume(self, kept: Checkpoint) -> None:
        self.step, self.skipped, self.history, self.changes, leaves = kept
        self.teams.ask(Team.restore, leaves)
        self._weights = []
        self.started = min(self.started, time.perf_counter() - self.history[-1]["seconds"])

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
                self.device,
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
        outcomes = self.teams.ask(
            Team.advance,
            self.changes,
            schedule=schedule,
            first=0 if recipe.published else self.step,
            constants=self.constants,
        )
        self.changes, self._weights = np.array([own.changes for own in outcomes]), []
        if self.loss.trained and len(self.problem.windows) > 1:
            self._share_coefficients()
        self.skipped += (pace - 1) * chunk
        self.step = min(self.step + chunk, recipe.steps)
        self._record([own.costs for own in outcomes])

    def _share_coefficients(self) -> None:
        """Between the windows of each replica."""
        windows, own = len(self.problem.windows), self.changes
        self.changes = own.reshape(-1, windows, *own.shape[1:]).mean(1).repeat(windows, 0)

    def _polish(self) -> str:
        """In this process, since each iteration moves all networks as one."""

        def after_iteration(parameters: list[Parameters], terms: list[Costs]) -> bool:
            self.step += 1
            self._weights = [own.weights for own in parameters]
            self.changes = np.array([own.coefficients for own in parameters])
            self._record(jax.device_get(terms))
            return self._stops()

        windows = len(self.problem.windows)
        with jax.default_device(choose_devices("cpu" if self.platform == "cpu" else "auto")[0]):
            return polish(
                self.loss,
                list(map(Parameters, self.weights, self.changes)),
                jax.device_put([state.balance for state in self.states]),
                self.teams.ask(Team.polish_batches),
                [own for own in self.constants for _ in range(windows)],
                windows,
                self.recipe.polish,
                after_iteration,
            )

    def solution(self) -> Solution:
        names = self.history[0] if self.history else ()
        return Solution(
            self.problem,
            self.recipe.network,
            self.weights,
            self._coefficients(),
            history={name: np.array([row[name] for row in self.history]) for name in names},
            device=self.device,
            held_out=self.held_out,
            check=check(self.problem, self.held_out, self.folds.grouped),
            screening=self.screening,
            discounted=np.flatnonzero(self._distrusted),
        )

    def _coefficients(self) -> Table:
        """A value for each replica. Those that were given keep all their digits."""
        problem = self.problem
        given = problem.coefficients.items()
        found = {name: np.full(self.recipe.replicas, value, float) for name, value in given}
        firsts = self.changes[:: len(problem.windows)]
        own = [self.loss.coefficients(changes, self.constants[0], np) for changes in firsts]
        for name in self.loss.trained:
            scaled = np.array([each[name] for each in own], float)
            found[name] = scaled * problem.scales.unit(name)
        return found

    def _record(self, terms: list[dict[str, Any]]) -> None:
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


def _described(devices: list[Any]) -> tuple[str, str]:
    return devices[0].platform, describe_devices(devices)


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
