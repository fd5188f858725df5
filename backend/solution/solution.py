"""Trained networks, and the fields that they give at any points, in the user's units."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import jax
import numpy as np
from jax import Array

from flowmend.backend.calculus.flow import Flow
from flowmend.backend.calculus.kinematics import Kinematics
from flowmend.backend.calculus.network import Landmarks, Network, Weights
from flowmend.backend.physics.measurements import Measurement
from flowmend.backend.physics.models import Model
from flowmend.backend.problem.problem import Problem
from flowmend.backend.problem.screening import Screening
from flowmend.backend.problem.windows import shares_of
from flowmend.backend.runtime.compilation import compilations_kept
from flowmend.backend.runtime.devices import choose_devices, side_by_side, working_on
from flowmend.backend.runtime.programs import compiled
from flowmend.backend.shapes import Cloud, Inputs, Mask, Point, Points
from flowmend.backend.solution.assessment import Assessment, Check
from flowmend.backend.solution.levels import levels
from flowmend.backend.tables import Table, coordinates, take
from flowmend.settings import Settings

Derive = Callable[[Flow], dict[str, Array]]
STOPPED = "stopped by the user"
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
    model_reason: str = ""  # if the training chose the model
    undetermined: tuple[str, ...] = ()  # coefficients that the data did not fix
    held_out: Table = field(default_factory=dict)  # see analysis/cross_validation.py
    check: Check | None = None
    discounted: np.ndarray = field(default_factory=lambda: np.zeros(0, int))  # rows of the probes
    screening: Screening = field(default_factory=Screening)
    assessment: Assessment = field(default_factory=Assessment)
    _latest: dict[bytes, Table] = field(default_factory=dict, init=False, repr=False)

    @property
    def stopped(self) -> bool:
        return self.stop_reason == STOPPED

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
        """The box that each network covers."""
        return np.tile(self.problem.windows, (len(self.coefficients["viscosity"]), 1, 1))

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

    def fields(self, points: Cloud) -> Table:
        """All that the model knows, at points in the fluid."""
        model, places = self.problem.model, points[:, : len(self.problem.axes)]
        if places.shape == points.shape:
            found = model.shown(self._levelled(points), None)
        else:
            found = model.shown(self._modes_at(places), self.frequency * points[:, -1])
        if "convection" in self.undetermined or self.assessment.withholds("p"):
            return {name: own for name, own in found.items() if name.partition("_")[0] != "p"}
        return found

    def _levelled(self, points: Cloud) -> Table:
        model = self.problem.model
        found = self.derived(points, model.fields)
        if apart := tuple(own for own in self.problem.measurements if own.outputs):
            found |= self.derived(points, _Readings(model, apart))
        for own in found.keys() & {"p", "p_modified"}:
            found[own] += self._pressure_level(points)
        return model.levelled(found, lambda: self._at_origin)

    def _modes_at(self, places: Points) -> Table:
        """The frames of a period ask for the same places again and again."""
        if (key := places.tobytes()) not in self._latest:
            self._latest.clear()
            self._latest[key] = self._levelled(places)
        return {name: own.copy() for name, own in self._latest[key].items()}

    def readings(self, points: Cloud) -> Table:
        """What the problem's probes would show at these points."""
        return self.derived(points, _Readings(self.problem.model, self.problem.measurements))

    def misses(self, rows: np.ndarray | slice) -> Table:
        """The reconstruction minus the measurement, at these rows of the probes."""
        problem, probes = self.problem, take(self.problem.probes, rows)
        found = self.readings(coordinates(probes, problem.axes))
        return {name: found[name] - probes[name] for name in problem.measured}

    def deviation(self, name: str, of_replicas: np.ndarray) -> np.ndarray:
        """The standard deviation of a quantity, from each replica's value along the first axis."""
        widening = self.assessment.widening
        kind = "p" if name.partition("_")[0] == "p" else name
        usual = widening.get("velocity", self.problem.tuning.least_widening)
        return np.asarray(widening.get(kind, usual) * of_replicas.std(0))

    def contains(self, points: Points) -> Mask:
        inside = self.problem.domain.contains(points)
        inside[inside] = self.problem.wanted(points[inside])
        if self.problem.model.unsteady:
            first, last = self.problem.time_span
            slack = 1e-5 * (last - first)
            inside &= (points[:, -1] >= first - slack) & (points[:, -1] <= last + slack)
        return inside

    @compilations_kept()
    def derived(self, points: Cloud, derive: Derive) -> Table:
        """Quantities of the flow, averaged over the networks that cover each point."""
        problem, found = self.problem, self._blended(points, derive)
        if problem.model.unsteady and "p" in found and not problem.always_tapped:
            # Each network has its own level of pressure at each time.
            times, back = np.unique(points[:, -1], return_inverse=True)
            origin = np.c_[np.tile(self.pressure_origin, (len(times), 1)), times]
            found["p"] -= self._blended(origin, derive)["p"][back]
        return {name: values * problem.scales.unit(name) for name, values in found.items()}

    def _blended(self, points: Cloud, derive: Derive) -> Table:
        windows, total = self.problem.windows, Table()
        shares = shares_of(windows, points) * len(windows) / len(self.weights)
        for i, (weights, window) in enumerate(zip(self.weights, self.windows, strict=True)):
            share = shares[i % len(windows)]
            rows = np.flatnonzero(share)
            if total and not len(rows):
                continue
            found = self._one_network(weights, window, points[rows], derive)
            for name in found.keys() & {"p", "p_modified"} if self.problem.tiles > 1 else ():
                found[name] = found[name] - self._levels[i](points[rows, -1])
            for name, values in found.items():
                total.setdefault(name, np.zeros(len(points)))[rows] += share[rows] * values
        return total

    @cached_property
    def _levels(self) -> list[Callable[[np.ndarray], np.ndarray]]:
        """Over time, what each tile's pressure is too high by beside its neighbours'."""

        def pressure(i: int, points: np.ndarray) -> np.ndarray:
            return self._one_network(self.weights[i], self.windows[i], points, _pressure)["p"]

        each = np.arange(len(self.weights)).reshape(-1, self.problem.tiles).tolist()
        return [
            own for tiles in each for own in levels(self.problem, self.windows, tiles, pressure)
        ]

    def _pressure_level(self, points: Cloud) -> np.ndarray | float:
        """What is added to the networks' pressure to meet the taps, or to vanish at the origin."""
        problem = self.problem
        if problem.model.unsteady and problem.tapped and not problem.always_tapped:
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
        problem, name = self.problem, self.problem.model.pressure_name
        if problem.always_tapped or problem.model.unsteady:
            return problem.scales.pressure_offset
        if problem.tapped:
            found = self.derived(coordinates(problem.taps, problem.axes), problem.model.fields)
            return float((problem.taps["p"] - found[name]).mean())
        return -float(self._at_origin[name][0])

    @cached_property
    def pressure_origin(self) -> Point:
        """The stated point, else the one furthest upstream that keeps clear of walls and bounds."""
        problem = self.problem
        if problem.settings.pressure_origin:
            return np.array(problem.settings.pressure_origin)
        clearance = problem.plan.cutting.origin_clearance * problem.scales.length
        return problem.domain.far_upstream(problem.scales.heading, clearance)

    @cached_property
    def _at_origin(self) -> Table:
        return self.derived(self.pressure_origin[None], self.problem.model.fields)

    def _one_network(
        self, weights: list[np.ndarray], window: np.ndarray, points: Cloud, derive: Derive
    ) -> Table:
        scales = self.problem.scales
        scaled = self.problem.in_window(points, window)
        if self.frequency and points.shape[1] > len(self.problem.space):
            scaled[:, -1] %= 2 * np.pi / (self.frequency * scales.time)  # while it has all digits
        padded = np.zeros((len(points) // CHUNK + 1, CHUNK, points.shape[1]), np.float32)
        padded.reshape(-1, points.shape[1])[: len(points)] = scaled
        device = choose_devices("cpu")[0]  # a GPU would spend longer compiling than it saves
        constants = (
            scales.stream,
            self.viscosity / scales.unit("viscosity"),
            self.convection,
            self.frequency * scales.time,
        )
        numbers = (np.array(own, np.float32) for own in constants)
        arguments = jax.device_put((weights, self.network.landmarks, *numbers), device)
        evaluation = _Evaluation(self.network.among(Landmarks()), self.problem.kinematics, derive)
        with working_on(device):
            evaluate = compiled(evaluation, padded[0], *arguments, device=device)

        def passes(chunks: np.ndarray) -> Table:
            found = [evaluate(chunk, *arguments) for chunk in chunks]
            return {name: np.concatenate([own[name] for own in found]) for name in found[0]}

        tasks = np.array_split(padded[1:], max(2, len(padded) // PASSES))
        parts = side_by_side(passes, [padded[:1]], device=device)  # alone, to compile only once
        parts += side_by_side(passes, [task for task in tasks if len(task)], device=device)
        return {n: np.concatenate([part[n] for part in parts])[: len(points)] for n in parts[0]}


def _pressure(flow: Flow) -> dict[str, Array]:
    return {"p": flow.pressure.value}


@dataclass(frozen=True)
class _Readings:
    model: Model
    measurements: tuple[Measurement, ...]

    def __call__(self, flow: Flow) -> dict[str, Array]:
        return {own.name: own.read(self.model, flow) for own in self.measurements}


@dataclass(frozen=True)
class _Evaluation:
    network: Network
    kinematics: Kinematics
    derive: Derive

    def __call__(
        self, points: Inputs, weights: Weights, landmarks: Landmarks, *constants: Array
    ) -> dict[str, Array]:
        """A column of `points` beyond the network's axes is the time of a periodic flow."""
        return self.network.among(landmarks).apply(
            weights,
            self.kinematics.inputs(points[:, : len(self.network.axes)]),
            lambda outputs: self.derive(Flow(self.kinematics, outputs, points, *constants)),
        )


def _mean(values: np.ndarray) -> float:
    """Exact if they are all the same."""
    return float(values[0] + (values - values[0]).mean())
