"""The networks that one process trains, with their pools and their optimisers' states."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import partial
from itertools import pairwise
from operator import methodcaller
from typing import Any, NamedTuple

import jax
import numpy as np

from flowmend.backend.geometry.regions import REGIONS
from flowmend.backend.problem.problem import Problem
from flowmend.backend.runtime.devices import choose_devices, for_each_network
from flowmend.backend.training import replicas
from flowmend.backend.training.loss import Constants, Loss
from flowmend.backend.training.pools import Guess
from flowmend.backend.training.recipes import Recipe
from flowmend.backend.training.sampling import Batch, Sampler
from flowmend.backend.training.stepping import Schedule, State
from flowmend.backend.training.workers import Workers


@dataclass(frozen=True)
class Course:
    """What all networks of a training have in common."""

    problem: Problem
    recipe: Recipe
    loss: Loss
    guess: Guess | None

    def __reduce__(self) -> tuple[Any, ...]:
        """Without what the problem and its region have cached, which is large or cannot pickle."""
        given = {own.name: getattr(self.problem, own.name) for own in fields(Problem)}
        domain = given.pop("domain")
        return _arrived, (given, domain.name, domain.pack(), self.recipe, self.loss, self.guess)


def _arrived(given: dict[str, Any], region: str, packed: Any, *others: Any) -> Course:
    return Course(Problem(domain=REGIONS[region].unpack(*packed), **given), *others)


class Member(NamedTuple):
    """One network. Its own `rng` makes it the same in any team."""

    replica: int
    window: np.ndarray
    rng: np.random.Generator
    weights: list[np.ndarray] | None  # to begin with


class Outcome(NamedTuple):
    """Of one network's chunk of steps."""

    costs: dict[str, Any]
    changes: np.ndarray  # of its coefficients


class Team:
    """Results have an entry for each member, and are on the host."""

    def __init__(self, course: Course, members: list[Member]) -> None:
        problem, self._recipe = course.problem, course.recipe
        self._devices = choose_devices(problem.settings.device)
        self._stepper = course.recipe.stepper(course.loss)
        self._replicas, self._probes = [own.replica for own in members], len(problem.probes["x"])
        probes = {r: replicas.probes_of(problem, r) for r in set(self._replicas)}
        self._samplers = [
            Sampler(problem, probes[own.replica], own.window, own.rng, course.guess)
            for own in members
        ]
        weights = [own.weights or self._recipe.network.initial_weights(own.rng) for own in members]
        with jax.default_device(self._devices[0]):
            self._states: list[State] = [self._stepper.start(own) for own in weights]

    def withhold(self, rows: list[np.ndarray]) -> None:
        """`rows` has, for each replica, those of the probes that it is not to see."""
        for replica, sampler in zip(self._replicas, self._samplers, strict=True):
            marked = np.zeros(self._probes, bool)
            marked[rows[replica]] = True
            sampler.withhold(marked)

    def advance(
        self, changes: np.ndarray, schedule: Schedule, first: int, constants: list[Constants]
    ) -> list[Outcome]:
        """A chunk of steps from the batch `first` on, with the `constants` of each replica."""
        states = [
            state._replace(parameters=state.parameters._replace(coefficients=own))
            for state, own in zip(self._states, changes, strict=True)
        ]
        sizes, steps = self._recipe.batches, len(schedule.step)
        results = for_each_network(
            self._stepper,
            schedule,
            states,
            [sampler.batches(sizes, first, steps) for sampler in self._samplers],
            [constants[replica] for replica in self._replicas],
            devices=self._devices,
        )
        self._states = [state for state, _ in results]
        found = [(costs, state.parameters.coefficients) for state, costs in results]
        return [Outcome(*own) for own in jax.device_get(found)]

    def weights(self) -> list[list[np.ndarray]]:
        return list(jax.device_get([state.parameters.weights for state in self._states]))

    def states(self) -> list[State]:
        return list(jax.device_get(self._states))

    def restore(self, leaves: list[list[np.ndarray]]) -> None:
        tree = jax.tree.structure(self._states[0])
        with jax.default_device(self._devices[0]):
            self._states = [jax.device_put(jax.tree.unflatten(tree, own)) for own in leaves]

    def polish_batches(self) -> list[Batch]:
        return [sampler.batch(self._recipe.polish_batches) for sampler in self._samplers]


class Teams:
    """All networks, shared out evenly. They stay with their workers, so that little travels."""

    def __init__(self, workers: Workers, course: Course, members: list[Member]) -> None:
        count = min(workers.count(), len(members))
        ends = (len(members) * rank // count for rank in range(count + 1))
        self._shares = [slice(*own) for own in pairwise(ends)]
        self._call = workers.host(partial(Team, course), [members[own] for own in self._shares])

    def ask(self, method: Callable[..., list[Any] | None], *own: Any, **shared: Any) -> list[Any]:
        """Call a method of every team. Each of `own`, and the result, is by network."""
        calls = [
            methodcaller(method.__name__, *(each[share] for each in own), **shared)
            for share in self._shares
        ]
        return [entry for entries in self._call(calls) for entry in entries or ()]
