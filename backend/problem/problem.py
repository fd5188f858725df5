"""The probes, walls and settings of one reconstruction, and what follows from them alone."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from flowmend.backend.calculus.kinematics import Kinematics, Plane
from flowmend.backend.geometry.boxes import even_sequence
from flowmend.backend.geometry.corners import Corner
from flowmend.backend.geometry.region import Region
from flowmend.backend.geometry.shell import Shell
from flowmend.backend.geometry.wall import Wall
from flowmend.backend.physics.measurements import MEASUREMENTS, Measurement
from flowmend.backend.physics.models import Model
from flowmend.backend.physics.regime import Regime
from flowmend.backend.plan import Plan
from flowmend.backend.plan.tunings import Tuning
from flowmend.backend.problem.scales import Scales, absurd
from flowmend.backend.problem.tracks import at_once, particles
from flowmend.backend.shapes import Cloud, Mask, Points, Values
from flowmend.backend.tables import Table, columns, coordinates, lengths, stress_names
from flowmend.settings import Settings


@dataclass(frozen=True)
class Problem:
    """All in the user's units."""

    settings: Settings
    model: Model
    domain: Region
    scales: Scales
    probes: Table
    taps: Table  # measured pressure over density
    windows: np.ndarray  # the box in space and time that each network covers
    dropped: dict[str, int]  # probes not used, by reason
    unused: tuple[str, ...] = ()  # measured columns that the model has no use for
    buried: Table = field(default_factory=dict)  # probes that move, but lie inside a solid
    leaky: bool = False  # the plane's equations failed their check, and are held loosely
    kinematics: Kinematics = Plane()
    plan: Plan = Plan()

    @property
    def space(self) -> str:
        return self.domain.space

    @property
    def volume(self) -> bool:
        return self.kinematics.volume

    @property
    def axes(self) -> str:
        return self.space + "t" * self.model.unsteady

    @cached_property
    def measurements(self) -> tuple[Measurement, ...]:
        given = (own for own in MEASUREMENTS if own.name in self.probes)
        return tuple(
            own.fitted_to(self.probes[own.name] / self.scales.unit(own.name))
            for own in given
            if own.serves(self.model, self.kinematics)
        )

    @property
    def measured(self) -> tuple[str, ...]:
        return tuple(own.name for own in self.measurements)

    @property
    def measured_velocity(self) -> tuple[str, ...]:
        return tuple(own.name for own in self.measurements if own.of_velocity)

    def speeds(self, table: Table) -> Values:
        """The lengths of measured velocities, or of the misses of them."""
        return lengths(columns(table, self.measured_velocity), len(self.kinematics.moving))

    @cached_property
    def places(self) -> KDTree:
        return KDTree(self.domain.folded(coordinates(self.probes, self.space)), balanced_tree=False)

    def nearest(self, places: Points, reach: float = np.inf) -> tuple[Values, np.ndarray]:
        """The distance to the nearest probe or its mirror image, and that probe's row."""
        gaps, rows = self.places.query(
            self.domain.folded(places), distance_upper_bound=reach, workers=-1
        )
        return gaps, rows

    @cached_property
    def scaled_probes(self) -> Cloud:
        return self.scaled(coordinates(self.probes, self.axes))

    def scaled(self, points: Points) -> Points:
        return self.scales.position(points, self.time_span[0] if self.model.unsteady else 0.0)

    def in_window(self, points: Points, window: np.ndarray) -> Points:
        """Scaled, and counted from the window's middle."""
        middle, space = window.mean(1), len(self.space)
        scaled = self.scales.position(points, middle[space:].sum())
        scaled[:, :space] -= (middle[:space] - self.domain.bounds.mean(1)) / self.scales.length
        return scaled

    @cached_property
    def particles(self) -> np.ndarray | None:
        """Which particle each probe is a sample of, if they are tracks."""
        return particles(self.probes, self.space, self.plan.tracks) if self.model.unsteady else None

    @cached_property
    def at_once(self) -> float:
        """How many places tell of the flow at one time."""
        return at_once(self.places.data, self.probes, self.particles)

    @cached_property
    def absurd(self) -> np.ndarray:
        velocity = columns(self.probes, self.measured_velocity)
        return absurd(self.places.data, velocity, self.plan.scaling)

    @cached_property
    def among_probes(self) -> Callable[[Any], Any]:
        """A test of whether points lie in the probes' convex hull."""
        return self.domain.hull(self.places.data)

    def wanted(self, points: Points) -> Mask:
        """False in the corners of default bounds round a tilted window, if those are large."""
        return ~self._cornered(points) if self._blanks else np.ones(len(points), bool)

    @cached_property
    def _blanks(self) -> bool:
        if self.settings.bounds:
            return False
        unit = even_sequence(1000, len(self.space), np.random.default_rng(0))
        points = self.domain.candidates(unit)
        share = self._cornered(points[self.domain.contains(points)]).mean()
        return bool(share > self.plan.check.most_corners)

    def _cornered(self, points: Points) -> Mask:
        places, reach = points[:, : len(self.space)], self.plan.check.corner_gap * self.spacing
        found = ~self._within_outline(places)
        found[found] = np.isinf(self.nearest(places[found], reach)[0])
        return found

    @cached_property
    def _within_outline(self) -> Callable[[Any], Any]:
        walls = (wall.points for wall in self.domain.walls)
        return self.domain.hull(np.vstack([self.places.data, *walls]))

    @cached_property
    def spacing(self) -> float:
        """Between the probes' places, were they spread evenly over the fluid."""
        return float((self.domain.measure / self.at_once) ** (1 / len(self.space)))

    @cached_property
    def corners(self) -> list[Corner]:
        return self.domain.corners(self.scales.length, self.plan.corners)

    @cached_property
    def regime(self) -> Regime:
        domain, plan = self.domain, self.plan.regimes
        sparse = _ramp(self.spacing / self.scales.length, *plan.dense_spacings)
        turbulent = _ramp(self.reynolds, *plan.turbulent_reynolds)
        others = [wall for wall in domain.walls if not wall.of_body]
        return Regime(
            dense=(1 - sparse) * (not self.model.unsteady),
            turbulent=turbulent * (self.model.name not in plan.laminar_models),
            walls=bool(domain.walls),
            bodies=bool(domain.bodies),
            free_stream=bool(domain.bodies) and all(wall.slip for wall in others),
            slip=any(wall.slip for wall in domain.walls),
            leaky=self.leaky,
            volume=self.volume,
            stresses=set(stress_names(self.space)) <= set(self.measured),
            thin=_ramp(self.reynolds, *plan.thin_reynolds),
            hasty=self.settings.effort == "quick"
            or (self.settings.steps or np.inf) < self.plan.choice.fewest_steps,
            transport=self.settings.closure == "spalart-allmaras",
        )

    @cached_property
    def tuning(self) -> Tuning:
        return self.model.tuning(self.plan.tunings, self.regime)

    @property
    def reynolds(self) -> float:
        """A flow whose viscosity is to be found counts as laminar."""
        if "viscosity" in self.settings.identify:
            return 0.0
        return self.scales.unit("viscosity") / (self.settings.viscosity or 1)

    @property
    def has_stream(self) -> bool:
        """Whether the flow runs one way, so that "upstream" means something."""
        return bool(np.linalg.norm(self.scales.stream) > self.plan.scaling.least_stream)

    @property
    def has_many_probes(self) -> bool:
        """Too many for the networks to pass through all of them."""
        return len(self.probes["x"]) >= self.plan.check.many

    @property
    def coefficients(self) -> dict[str, float | None]:
        """Of the equations, with None for those that are to be found."""
        settings = self.settings
        cycles = settings.frequency if self.model.periodic else 0.0
        given = {"viscosity": settings.viscosity, "convection": 1.0}
        given["frequency"] = cycles and 2 * np.pi * cycles
        return given | dict.fromkeys(settings.identify)

    @property
    def wall_unit(self) -> float:
        """ν/u_τ over the length scale, as a flat plate would have it."""
        factor, power = self.plan.regimes.friction_law
        return float(1 / (self.reynolds * np.sqrt(factor * self.reynolds**power)))

    @property
    def inner_length(self) -> float:
        return self.tuning.inner * self.wall_unit

    @property
    def layered(self) -> bool:
        """Only the stream function of a truly plane or round flow can be held to the walls."""
        return self.model.layered and not (self.volume or self.leaky)

    def holds(self, wall: Wall | Shell) -> bool:
        """Whether the network has the wall built in, and follows its layer down to it."""
        return self.layered and wall.at_rest

    def resolution(self, wall: Wall | Shell) -> float:
        """From 0 to 1, how well the reconstruction has the wall's layer.

        A thick laminar one follows from the equations. A thinner one needs probes inside it.
        """
        if wall.motion and not (wall.motion.material or wall.slip):
            return 0.0  # nothing says how fast it moves along itself
        if wall.slip or self.holds(wall) or not self.regime.turbulent:
            return 1.0
        plan, reynolds = self.plan.regimes, self.reynolds
        gaps = self.nearest(wall.spread(200))[0]
        thickness = self.scales.length * min(reynolds**-0.5, plan.sublayer * self.wall_unit)
        probed = np.quantile(gaps, plan.resolved_share) <= thickness
        return 1.0 if probed else 1 - self.regime.turbulent

    @cached_property
    def grips(self) -> np.ndarray:
        """For each wall: from 1 if the fluid moves with it to 0 if it slips."""
        return np.array([self.resolution(w) * (not w.slip) for w in self.domain.walls], float)

    @property
    def tapped(self) -> bool:
        return len(self.taps["p"]) > 0

    @cached_property
    def always_tapped(self) -> bool:
        """The equations leave the pressure's level free at each time, so taps must span all."""
        if not (self.tapped and self.model.unsteady) or self.tiles > 1:
            return self.tapped and self.tiles == 1
        gaps = np.diff(np.unique(np.r_[self.time_span, self.taps["t"]]))
        return bool(gaps.max() <= self.plan.windows.longest_untapped * self.scales.time)

    @cached_property
    def tiles(self) -> int:
        return len(np.unique(self.windows[:, : len(self.space)], axis=0))

    @property
    def whole_window(self) -> np.ndarray:
        return np.vstack([self.domain.bounds, *[self.time_span] * self.model.unsteady])

    @property
    def time_span(self) -> tuple[float, float]:
        return float(self.windows[0, -1, 0]), float(self.windows[-1, -1, 1])


def _ramp(value: float, low: float, high: float) -> float:
    """From 0 up to `low` to 1 from `high` on, evenly in the logarithm."""
    if not low < value < high:
        return float(value > low)
    return float(np.log(value / low) / np.log(high / low))
