"""Check the user's probes, walls and settings, and join them into a problem to train on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import shapely
from scipy.spatial import KDTree

from flowmend.backend.geometry.coverage import placed_taps, reaching_walls
from flowmend.backend.geometry.domain import (
    TOLERANCE,
    Domain,
    Wall,
    build_domain,
    describe,
    extent,
    size,
)
from flowmend.backend.physics.models import MODELS, Model
from flowmend.backend.physics.models.base import Tuning
from flowmend.backend.physics.regime import LAMINAR_REYNOLDS, Regime, layer_is_resolved, regime_of
from flowmend.backend.problem.scales import (
    COMPONENT,
    Scales,
    Table,
    absurd,
    coordinates,
    take,
    velocities,
)
from flowmend.backend.problem.thinning import merged, thin
from flowmend.errors import InputError
from flowmend.settings import Settings

SPACE = "xy"
FEWEST_PROBES = 4
FEWEST_PER_WINDOW = 50
DENSE_SPACING = 0.12  # of the length scale
LONGEST_WINDOW = 14.0  # in length over speed: about three periods of shedding
OVERLAP = 2.0
LONGEST_UNTAPPED = 1.0
# Columns that describe the others.
UNMEASURED = re.compile(
    r"(?i)z|t|rho|valid|replaced|mask|flags?|status|count|n|#|vtk.*|(?:unused_)?[xyz]\b.*"
    r"|(?:point|node|cell|probe|patch)?[ _]?(?:ids?|index|number|no\.?)"
)


@dataclass(frozen=True)
class Problem:
    """All in the user's units."""

    settings: Settings
    model: Model
    domain: Domain
    scales: Scales
    probes: Table
    taps: Table  # measured pressure over density
    windows: np.ndarray  # first and last time of each network; no columns if steady
    dropped: dict[str, int]  # probes not used, by reason
    unused: tuple[str, ...] = ()  # measured columns that the model has no use for
    buried: Table = field(default_factory=dict)  # probes that move, but lie inside a solid
    leaky: bool = False  # the plane's equations failed their check, and are held loosely

    @property
    def space(self) -> str:
        return "xyz"[: len(self.domain.bounds)]

    @property
    def axes(self) -> str:
        return self.space + "t" * self.model.unsteady

    @property
    def measured(self) -> tuple[str, ...]:
        return tuple(name for name in self.model.measured if name in self.probes)

    @cached_property
    def places(self) -> KDTree:
        return KDTree(coordinates(self.probes, self.space), balanced_tree=False)

    @cached_property
    def scaled_probes(self) -> np.ndarray:
        return self.scaled(coordinates(self.probes, self.axes))

    def scaled(self, points: np.ndarray) -> np.ndarray:
        return self.scales.position(points, self.time_span[0] if self.model.unsteady else 0.0)

    @cached_property
    def absurd(self) -> np.ndarray:
        return absurd(self.places.data, velocities(self.probes, self.space))

    @cached_property
    def hull(self) -> shapely.Geometry:
        """The probes' convex hull, with a margin for rounding."""
        hull = shapely.linestrings(self.places.data).convex_hull
        padded = hull.buffer(TOLERANCE * size(self.domain.bounds), join_style="mitre")
        shapely.prepare(padded)
        return padded

    @cached_property
    def spacing(self) -> float:
        """Between the probes' places, were they spread evenly over the fluid."""
        count = 1 + np.count_nonzero(np.diff(self.places.data, axis=0).any(1))
        return float((self.domain.fluid.area / count) ** (1 / len(self.space)))

    @cached_property
    def regime(self) -> Regime:
        dense = self.spacing < DENSE_SPACING * self.scales.length
        return regime_of(self.domain, dense and not self.model.unsteady, self.reynolds, self.leaky)

    @property
    def tuning(self) -> Tuning:
        return self.model.tuning(self.regime)

    @property
    def reynolds(self) -> float:
        return _reynolds(self.scales, self.settings)

    def resolves(self, wall: Wall) -> bool:
        """Whether the reconstruction has the wall's layer."""
        return (
            wall.slip
            or not self.regime.turbulent
            or layer_is_resolved(wall, self.places, self.scales, self.reynolds)
        )

    @property
    def tapped(self) -> bool:
        return len(self.taps["p"]) > 0

    @cached_property
    def always_tapped(self) -> bool:
        """The equations leave the pressure's level free at each time, so taps must span all."""
        if not (self.tapped and self.model.unsteady):
            return self.tapped
        gaps = np.diff(np.unique(np.r_[self.time_span, self.taps["t"]]))
        return bool(gaps.max() <= LONGEST_UNTAPPED * self.scales.time)

    @property
    def time_span(self) -> tuple[float, float]:
        return float(self.windows[0, 0]), float(self.windows[-1, 1])


def pose(
    probes: Table, outlines: Sequence[np.ndarray], taps: Table | None, settings: Settings
) -> Problem:
    total = len(probes["x"])
    probes = _valid(probes)
    model = _model(probes, settings)
    axes = SPACE + "t" * model.unsteady
    dropped = {"invalid": total - len(probes["x"])}
    bounds = _bounds(coordinates(probes, SPACE), outlines, settings)
    within = _within(probes, bounds, settings)
    dropped["outside_bounds"] = int((~within).sum())
    _require(within.sum(), "the bounds", probes, bounds, settings)
    errors = (f"{COMPONENT[axis]}_err" for axis in SPACE)
    wanted = (*axes, *model.measured, *errors, *["p"] * (model.pressure_name == "p"))
    unused = tuple(
        name
        for name, column in probes.items()
        if name not in wanted and not UNMEASURED.fullmatch(name) and np.nan_to_num(column).any()
    )
    probes = take({name: probes[name] for name in wanted if name in probes}, within)
    probes = merged(probes, axes)
    dropped["repeated"] = int(within.sum()) - len(probes["x"])

    points = coordinates(probes, SPACE)
    moving = np.nan_to_num(velocities(probes, SPACE)).any(1)  # solids are often saved as zeros
    if not moving.any():
        raise InputError("The velocity is zero at every probe. Check which arrays were chosen.")
    _refuse_placeholders(velocities(probes, SPACE)[moving])
    domain = build_domain(bounds, outlines, points[moving], settings.wall_speeds)
    wet = domain.contains(points)
    dropped["inside_solid"] = int((~wet).sum())
    buried = take(probes, moving & ~wet)
    _require(wet.sum(), "the fluid", probes, bounds, settings)
    probes = thin(take(probes, wet), SPACE, settings)
    dropped["thinned_out"] = int(wet.sum()) - len(probes["x"])
    if len(probes["x"]) < FEWEST_PROBES:
        raise InputError(
            f"Thinning leaves {len(probes['x'])} probes in the bounds ({describe(bounds)}). "
            "Choose a smaller probe spacing or a larger probe count."
        )

    taps = _taps(taps, probes, model, domain, axes, settings)
    velocity = velocities(probes, SPACE)
    scales = Scales.of(domain, velocity[~absurd(coordinates(probes, SPACE), velocity)], taps["p"])
    windows = _windows(probes["t"], scales) if model.unsteady else np.empty((1, 0))
    if settings.pressure_origin and not domain.contains(np.array([settings.pressure_origin]))[0]:
        raise InputError(
            f"The pressure origin {settings.pressure_origin} is not in the fluid. "
            f"Choose a point with {describe(bounds)}, outside the solids."
        )
    if (
        settings.model == "auto"
        and model.name == "forcing"
        and _reynolds(scales, settings) > LAMINAR_REYNOLDS
    ):
        model = MODELS["eddy"]
    if model.periodic and not scales.has_stream:
        raise InputError(
            "The harmonic model looks for a wake, but the probes show no stream that runs one way. "
            "Add probes outside the wake, or use the forcing model."
        )
    used = {name: c for name, c in probes.items() if name != "p" and np.isfinite(c).any()}
    return Problem(settings, model, domain, scales, used, taps, windows, dropped, unused, buried)


def _reynolds(scales: Scales, settings: Settings) -> float:
    """A flow whose viscosity is to be found counts as laminar."""
    return (
        0.0
        if "viscosity" in settings.identify
        else scales.unit("viscosity") / (settings.viscosity or 1)
    )


def _valid(probes: Table) -> Table:
    missing = [COMPONENT[axis] for axis in SPACE if COMPONENT[axis] not in probes]
    if missing:
        raise InputError(
            f"The data have no velocity {' and '.join(missing)}; they hold {', '.join(probes)}. "
            "Say which columns hold it (--velocity NAME or U,V)."
        )
    probes = {name: np.where(np.isfinite(c), c, np.nan) for name, c in probes.items()}
    measured = np.isfinite(velocities(probes, SPACE))
    valid = np.isfinite(coordinates(probes, SPACE + "t" * ("t" in probes))).all(1) & measured.any(1)
    if "valid" in probes:
        valid &= probes["valid"] > 0
    if valid.sum() < FEWEST_PROBES or not measured[valid].any(0).all():
        raise InputError(
            f"Only {(valid & measured.all(1)).sum()} of the {len(valid)} probes are valid and have "
            f"both velocity components; at least {FEWEST_PROBES} are needed. Check the mask, and "
            "that the probes hit the mesh that they sample."
        )
    return take(probes, valid)


def _refuse_placeholders(velocity: np.ndarray) -> None:
    sizes = np.nanmax(abs(velocity), axis=1)
    usual = np.quantile(sizes, 0.9, method="lower")
    if sizes.max() > 500 * usual:
        raise InputError(
            f"A velocity of {sizes.max():.4g} stands among ones of up to {usual:.3g}. If it marks "
            "a missing value, leave those cells empty, or set a column `valid` to 0 there."
        )


def _model(probes: Table, settings: Settings) -> Model:
    has = {name for name, column in probes.items() if np.isfinite(column).any()}
    timed = "t" in has and np.ptp(probes["t"]) > 0
    stressed = has >= {"uu", "uv", "vv"}
    name = settings.model
    if name == "auto":
        name = "unsteady" if timed else "stresses" if stressed else "forcing"
    model = MODELS[name]
    if model.unsteady and not timed:
        raise InputError(
            "The unsteady model needs samples at several stated times. Add a column t, or give "
            "snapshots that state their time."
        )
    if timed and not model.unsteady:
        raise InputError(
            f"The data vary in time, but the {name} model is for a mean flow. "
            "Average them first, or use the unsteady model."
        )
    if name == "stresses" and not stressed:
        raise InputError(
            "The stresses model needs measured uu, uv and vv: without them, pressure cannot be "
            "told from stress. Add them, or use the forcing model."
        )
    if settings.identify and not model.unsteady:
        raise InputError(
            f"The {name} model cannot identify {' or '.join(settings.identify)}: its free closure "
            "absorbs any error in the viscous term. Identification needs data with times."
        )
    if settings.viscosity is None and "viscosity" not in settings.identify:
        remedy = ", or identify it from the data (--identify viscosity)" * model.unsteady
        raise InputError(
            "No viscosity is given. State the kinematic viscosity "
            f"(--viscosity): in m2/s if the data have units, or 1/Re if they are "
            f"dimensionless{remedy}."
        )
    if settings.frequency and not model.periodic:
        raise InputError(
            f"A frequency is given, but the {name} model has none. Use the harmonic model."
        )
    if model.periodic and settings.recipe != "flowmend":
        raise InputError("The papers' recipes have no harmonic model. Use the flowmend recipe.")
    if settings.time_range and not model.unsteady:
        raise InputError("A time range is given, but the data have no times. Leave it out.")
    return model


def _bounds(points: np.ndarray, outlines: Sequence[np.ndarray], settings: Settings) -> np.ndarray:
    span = extent(points)
    if not settings.bounds:
        if np.ptp(span, axis=1).min() <= 1e-6 * size(span):
            raise InputError(
                f"The probes lie on a line ({describe(span)}), so they give no domain. Add probes, "
                "or state the bounds."
            )
        return reaching_walls(span, outlines, len(np.unique(points, axis=0))) if outlines else span
    bounds = np.reshape(settings.bounds, (-1, 2))
    if size(span) < size(bounds) / 20:
        raise InputError(
            f"The probes span {describe(span)}, a speck in the bounds ({describe(bounds)}). "
            "Give bounds and probes in the same units."
        )
    return bounds


def _within(table: Table, bounds: np.ndarray, settings: Settings) -> np.ndarray:
    within = build_domain(bounds, (), np.empty(0)).contains(coordinates(table, SPACE))
    if settings.time_range:
        first, last = settings.time_range
        slack = 1e-6 * (last - first)
        within &= (table["t"] >= first - slack) & (table["t"] <= last + slack)
    return within


def _require(count: int, where: str, probes: Table, bounds: np.ndarray, settings: Settings) -> None:
    span = extent(coordinates(probes, SPACE))
    # Bounds in metres on dense data in millimetres can still catch a handful of probes.
    if count < (FEWEST_PROBES if size(bounds) > size(span) / 50 else 100):
        times = ""
        if settings.time_range:
            times = (
                f" Their times run from {probes['t'].min():.6g} to {probes['t'].max():.6g}, "
                f"the time range is {settings.time_range}."
            )
        raise InputError(
            f"Only {count} of the {len(probes['x'])} valid probes lie in {where}: they span "
            f"{describe(span)}, the bounds {describe(bounds)}.{times} Give bounds, walls and "
            "probes in the same units."
        )


def _taps(
    taps: Table | None, probes: Table, model: Model, domain: Domain, axes: str, settings: Settings
) -> Table:
    """The pressure file's rows, and the probes' own pressures if the model knows the pressure."""
    tables = [probes] if "p" in probes and model.pressure_name == "p" else []
    if taps is not None:
        if missing := [name for name in (*axes, "p") if name not in taps]:
            raise InputError(f"The pressure taps have no {' or '.join(missing)}. Add that column.")
        taps = take(taps, np.isfinite(coordinates(taps, axes + "p")).all(1))
        taps = take(taps, taps.get("valid", np.ones(len(taps["p"]))) > 0)
        points, usable = placed_taps(domain, coordinates(taps, SPACE), model.pressure_name != "p")
        taps |= dict(zip(SPACE, points.T, strict=True))
        usable &= _within(taps, domain.bounds, settings)
        if not usable.any():
            raise InputError(
                f"None of the {len(points)} pressure taps lies within the bounds "
                f"({describe(domain.bounds)}) and times. Give taps and probes in the same units."
            )
        tables.append(take(taps, usable))
    joined = {name: np.concatenate([[], *(t[name] for t in tables)]) for name in (*axes, "p")}
    return take(joined, np.isfinite(joined["p"]))


def _windows(times: np.ndarray, scales: Scales) -> np.ndarray:
    first, duration = times.min(), np.ptp(times) / scales.time
    count = max(1, int(np.ceil((duration - OVERLAP) / (LONGEST_WINDOW - OVERLAP))))
    if duration > 0 and count * FEWEST_PER_WINDOW <= len(times):
        stride = (duration - OVERLAP) / count
        starts = first + scales.time * stride * np.arange(count)
        windows = np.column_stack([starts, starts + scales.time * (stride + OVERLAP)])
        windows[-1, 1] = times.max()
        if (
            np.diff(np.searchsorted(np.sort(times), windows, "right")).min()
            >= FEWEST_PER_WINDOW - 1
        ):
            return windows
    raise InputError(
        f"The {len(times)} samples from t = {first:.6g} to {times.max():.6g} cannot follow the "
        f"flow: it changes within about {scales.time:.3g}, and every {LONGEST_WINDOW:.0f} such "
        f"times need {FEWEST_PER_WINDOW} samples at several instants. Check that t is in the time "
        "unit of the velocity, or choose a time range without gaps."
    )
