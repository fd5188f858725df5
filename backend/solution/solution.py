"""Trained networks, and the fields that they give at any points, in the user's units."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import jax
import numpy as np
from jax import Array

from flowmend.backend.calculus.flow import Flow
from flowmend.backend.calculus.network import Network, Weights
from flowmend.backend.physics.models.harmonic import MODES, waves
from flowmend.backend.problem.problem import Problem
from flowmend.backend.problem.scales import Table, coordinates, take
from flowmend.backend.problem.screening import Screening
from flowmend.backend.runtime.compilation import compilations_kept
from flowmend.backend.runtime.devices import choose_devices, side_by_side
from flowmend.backend.solution.assessment import Assessment, Check
from flowmend.settings import Settings

Derive = Callable[[Flow], dict[str, Array]]
CHUNK = 512  # points per pass: one shape to compile, and small enough to stay in the cache
PASSES = 256  # per task of a thread


@dataclass(frozen=True)
class Solution:
    problem: Problem
    network: Network
    weights: list[list[np.ndarray]]  # for each window of the first replica, then of the next...
    coefficients: Table  # a value for each replica
    history: Table = field(default_factory=dict)
    device: str = "cpu"
    stop_reason: str = "still training"
    undetermined: tuple[str, ...] = ()  # coefficients that the data did not fix
    held_out: Table = field(default_factory=dict)  # see checking.py
    check: Check | None = None
    discounted: np.ndarray = field(default_factory=lambda: np.zeros(0, int))  # rows of the probes
    screening: Screening = field(default_factory=Screening)
    assessment: Assessment = field(default_factory=Assessment)

    @property
    def viscosity(self) -> float:
        return _mean(self.coefficients["viscosity"])

    @property
    def convection(self) -> float:
        return _mean(self.coefficients["convection"])

    @property
    def frequency(self) -> float:
        """Angular; 0 unless the flow is periodic."""
        return _mean(self.coefficients["frequency"])

    @property
    def windows(self) -> np.ndarray:
        """The times that each network covers."""
        return np.tile(self.problem.windows, (len(self.coefficients["viscosity"]), 1))

    @cached_property
    def replicas(self) -> list["Solution"]:
        """The solutions whose mean this is. They share its frequency, to stay in phase."""
        count = len(self.problem.windows)
        return [
            replace(
                self,
                weights=self.weights[r * count : (r + 1) * count],
                coefficients={name: own[r : r + 1] for name, own in self.coefficients.items()}
                | {"frequency": np.array([self.frequency])},
            )
            for r in range(len(self.weights) // count)
        ]

    def with_settings(self, settings: Settings) -> "Solution":
        """For those that do not touch the training."""
        return replace(self, problem=replace(self.problem, settings=settings))

    def fields(self, points: np.ndarray) -> Table:
        """All that the model knows, at points in the fluid."""
        name = self.problem.model.pressure_name
        found = self.derived(points, self.problem.model.fields)
        for own in found.keys() & {name, f"{name}_mean"}:
            found[own] += self._pressure_level(points)
        if self.problem.model.periodic:  # the pressure's origin holds at every phase
            for mode, level in self._mode_levels.items():
                found[f"p_{mode}"] -= level
            if "p_mean" in found:
                found["p"] -= list(self._mode_levels.values()) @ waves(self._phase(points), xp=np)
        if "convection" in self.undetermined or self.assessment.withholds("p"):
            pressures = ("p", "p_modified", "p_mean", *(f"p_{mode}" for mode in MODES))
            return {key: own for key, own in found.items() if key not in pressures}
        return found

    def misses(self, rows: np.ndarray | slice) -> Table:
        """The reconstruction minus the measurement, at these rows of the probes."""
        problem, probes = self.problem, take(self.problem.probes, rows)
        found = self.derived(coordinates(probes, problem.axes), problem.model.quantities)
        return {name: found[name] - probes[name] for name in problem.measured}

    def deviation(self, name: str, of_replicas: np.ndarray) -> np.ndarray:
        """The standard deviation of a quantity, from each replica's value along the first axis."""
        widening = self.assessment.widening
        kind = "p" if name.partition("_")[0] == "p" else name
        usual = widening.get("velocity", self.problem.tuning.least_widening)
        return np.asarray(widening.get(kind, usual) * of_replicas.std(0))

    def contains(self, points: np.ndarray) -> np.ndarray:
        inside = self.problem.domain.contains(points)
        if self.problem.model.unsteady:
            first, last = self.problem.time_span
            slack = 1e-5 * (last - first)
            inside &= (points[:, -1] >= first - slack) & (points[:, -1] <= last + slack)
        return inside

    @compilations_kept()
    def derived(self, points: np.ndarray, derive: Derive) -> Table:
        """Quantities of the flow, averaged over the networks that cover each point."""
        scales = self.problem.scales
        shares = self._shares(points)
        total: Table = {}
        for weights, window, share in zip(self.weights, self.windows, shares, strict=True):
            rows = np.flatnonzero(share)
            if total and not len(rows):
                continue
            found = self._one_network(weights, window, points[rows], derive)
            if self.problem.model.unsteady and "p" in found and not self.problem.always_tapped:
                # Each network has its own level of pressure at each time.
                times, back = np.unique(points[rows, -1], return_inverse=True)
                origin = np.c_[np.tile(self.pressure_origin, (len(times), 1)), times]
                found["p"] -= self._one_network(weights, window, origin, derive)["p"][back]
            for name, values in found.items():
                total.setdefault(name, np.zeros(len(points)))[rows] += share[rows] * values
        return {name: values * scales.unit(name) for name, values in total.items()}

    def _pressure_level(self, points: np.ndarray) -> np.ndarray | float:
        """What is added to the networks' pressure to meet the taps, or to vanish at the origin."""
        if self.problem.tapped and not self.problem.always_tapped:
            return np.asarray(np.interp(points[:, -1], *self._origin_by_taps))
        return self._pressure_shift

    @cached_property
    def _origin_by_taps(self) -> tuple[np.ndarray, np.ndarray]:
        """The taps' times, and the pressure at the origin that they imply."""
        taps = self.problem.taps
        found = self.derived(coordinates(taps, self.problem.axes), self.problem.model.fields)["p"]
        times, back = np.unique(taps["t"], return_inverse=True)
        return times, np.bincount(back, taps["p"] - found) / np.bincount(back)

    @cached_property
    def _pressure_shift(self) -> float:
        if self.problem.tapped or self.problem.model.unsteady:
            return self.problem.scales.pressure_offset
        model = self.problem.model
        return -float(
            self.derived(self.pressure_origin[None], model.fields)[model.pressure_name][0]
        )

    @cached_property
    def pressure_origin(self) -> np.ndarray:
        """The stated point, else the one furthest upstream that keeps clear of walls and bounds."""
        problem = self.problem
        if problem.settings.pressure_origin:
            return np.array(problem.settings.pressure_origin)
        return problem.domain.far_upstream(problem.scales.heading, problem.scales.length)

    @cached_property
    def _mode_levels(self) -> dict[str, float]:
        found = self.derived(self.pressure_origin[None], self.problem.model.fields)
        return {mode: float(found[f"p_{mode}"][0]) for mode in MODES}

    def _phase(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(self.frequency * points[:, -1] % (2 * np.pi))

    def _shares(self, points: np.ndarray) -> np.ndarray:
        """Weights that sum to 1 at each point, and hand over smoothly between windows."""
        if not self.problem.model.unsteady:
            return np.broadcast_to(1 / len(self.weights), (len(self.weights), len(points)))
        first, last = self.problem.time_span
        slack = 1e-9 * (last - first)
        t = np.clip(points[:, -1], first + slack, last - slack)
        depth = np.maximum(np.minimum(t - self.windows[:, :1], self.windows[:, 1:] - t), 0) ** 2
        return np.asarray(depth / depth.sum(0))

    def _one_network(
        self, weights: list[np.ndarray], window: np.ndarray, points: np.ndarray, derive: Derive
    ) -> Table:
        scales = self.problem.scales
        scaled = scales.position(points, window.mean() if len(window) else 0.0)
        if points.shape[1] > len(self.network.axes):
            scaled[:, -1] = self._phase(points)
        padded = np.zeros((len(points) // CHUNK + 1, CHUNK, points.shape[1]), np.float32)
        padded.reshape(-1, points.shape[1])[: len(points)] = scaled
        constants = (
            self.network.poles,
            scales.stream,
            self.viscosity / scales.unit("viscosity"),
            self.convection,
            self.frequency * scales.time,
        )
        arguments = jax.device_put((weights, *(np.array(c, np.float32) for c in constants)))

        network = self.network.with_poles(())

        def passes(chunks: np.ndarray) -> Table:
            found = [_derive(network, derive, chunk, *arguments) for chunk in chunks]
            return {name: np.concatenate([own[name] for own in found]) for name in found[0]}

        tasks = np.array_split(padded[1:], max(2, len(padded) // PASSES))
        device = choose_devices("cpu" if self.problem.settings.device == "cpu" else "auto")[0]
        parts = side_by_side(passes, [padded[:1]], device=device)  # alone, to compile only once
        parts += side_by_side(passes, [task for task in tasks if len(task)], device=device)
        return {n: np.concatenate([part[n] for part in parts])[: len(points)] for n in parts[0]}


@partial(jax.jit, static_argnums=(0, 1))
def _derive(
    network: Network,
    derive: Derive,
    points: Array,
    weights: Weights,
    poles: Array,
    stream: Array,
    viscosity: Array,
    convection: Array,
    frequency: Array,
) -> dict[str, Array]:
    """A column of `points` beyond the network's axes is the phase."""
    axes = len(network.axes)
    phase = points[:, -1] if points.shape[1] > axes else None
    return network.with_poles(poles).apply(
        weights,
        points[:, :axes],
        lambda outputs: derive(Flow(outputs, stream, viscosity, convection, frequency, phase)),
    )


def _mean(values: np.ndarray) -> float:
    """Exact if they are all the same."""
    return float(values[0] + (values - values[0]).mean())
