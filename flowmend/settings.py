"""Every setting, declared once for Python, the command line and the ParaView filter.

ParaView's own Python reads this module: keep it to the standard library of Python 3.9.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from flowmend.errors import InputError

LENGTH_UNITS = ("m", "cm", "mm", "um", "in", "ft", "px")
SPEED_UNITS = (*(f"{unit}/s" for unit in LENGTH_UNITS), "px/frame", "m/frame", "mm/frame")


@dataclass(frozen=True)
class Option:
    """How a setting is typed in and checked."""

    help: str
    kind: type = float
    parts: tuple[str, ...] = ()  # names of the numbers, if there are several
    in_plane: int = 0  # how many of them data in a plane need, if not all
    choices: tuple[str, ...] = ()
    several: bool = False  # any number of the choices
    positive: bool = False
    most: int = 2**31 - 1  # for whole numbers
    basic: bool = False  # shown without ParaView's Advanced switch
    trains: bool = True  # a change needs a new training


class Condition(NamedTuple):
    slip: bool = False
    speed: float = 0.0
    spin: float = 0.0
    sliding: tuple[float, ...] = ()  # the velocity of a wall in a volume


def _setting(default: Any, help: str, **details: Any) -> Any:
    return field(default=default, metadata={"option": Option(help, **details)})


@dataclass(frozen=True)
class _Checked:
    def __post_init__(self) -> None:
        for setting in fields(self):
            value = getattr(self, setting.name)
            checked = setting.default if value is None else _checked(setting.name, value)
            object.__setattr__(self, setting.name, checked)


@dataclass(frozen=True)
class Settings(_Checked):
    """What is reconstructed, and how."""

    viscosity: float | None = _setting(
        None,
        "Kinematic viscosity: in m2/s if the data's units are stated or given, even as mm. "
        "Otherwise in the data's own units, or 1/Re if they are dimensionless.",
        positive=True,
        basic=True,
    )
    model: str = _setting(
        "auto",
        "The equations. With auto, the strongest that the data support: unsteady if they have "
        "times; else steady or harmonic if those hold; else turbulent at a high Reynolds number; "
        "else stresses if they have uu, uv and vv, and otherwise forcing or eddy.",
        kind=str,
        choices=(
            "auto",
            "steady",
            "forcing",
            "eddy",
            "turbulent",
            "stresses",
            "harmonic",
            "unsteady",
        ),
        basic=True,
    )
    closure: str = _setting(
        "spalart-allmaras",
        "What guides the turbulent model's eddy viscosity: the transport equation of Spalart and "
        "Allmaras, or nothing but smoothness and the law of the wall.",
        kind=str,
        choices=("spalart-allmaras", "free"),
    )
    effort: str = _setting(
        "standard",
        "How long to train: quick takes 0.4 times the standard's steps, and best up to 4 times. "
        "With quick, auto does not look for shedding.",
        kind=str,
        choices=("quick", "standard", "best"),
        basic=True,
    )
    uncertainty: bool = _setting(
        False,
        "Add error bars to fields, forces and coefficients. Takes up to three times as long.",
        kind=bool,
        basic=True,
    )
    bounds: Sequence[float] | None = _setting(
        None,
        "The box to reconstruct, in m if the data have units; with Z0 and Z1 for a volume. "
        "Default: the probes' extent, out to the walls just beside them.",
        parts=("X0", "X1", "Y0", "Y1", "Z0", "Z1"),
        in_plane=4,
    )
    axis: Sequence[float] | None = _setting(
        None,
        "Two points on the axis of an axisymmetric flow. "
        "The data may lie on both sides of it, and w is the swirl.",
        parts=("X0", "Y0", "X1", "Y1"),
    )
    time_range: Sequence[float] | None = _setting(
        None, "The times to reconstruct. Default: all.", parts=("T0", "T1")
    )
    probe_spacing: float | None = _setting(
        None, "Use only the points nearest to a grid of this spacing.", positive=True, basic=True
    )
    probe_count: int | None = _setting(
        None, "Use only this many points, chosen at random.", kind=int, positive=True
    )
    holes_are_walls: bool = _setting(
        False, "The holes in the data's mesh are solid bodies.", kind=bool, basic=True, trains=False
    )
    wall_unit: str | None = _setting(
        None,
        "Unit of the positions of walls and taps, if their files state none.",
        kind=str,
        choices=LENGTH_UNITS,
        trains=False,
    )
    wall_conditions: str | None = _setting(
        None,
        "One for each wall, separated by spaces: 0 for a wall at rest, slip for a slip wall or a "
        "line of symmetry, or the wall's own speed. That counts anticlockwise on a closed wall, "
        "else towards rising x (rising y if the wall is upright). With an axis, spin=RATE turns it "
        "about that, in radians per unit of time. In a volume, velocity=U,V,W makes it slide. "
        "Default: all at rest.",
        kind=str,
    )
    frequency: float | None = _setting(
        None,
        "The measured shedding frequency, in cycles per unit of time. Default: found.",
        positive=True,
    )
    identify: Sequence[str] = _setting(
        (),
        "Coefficients of the unsteady equations to find from the data.",
        kind=str,
        choices=("viscosity", "convection"),
        several=True,
    )
    noise: float | None = _setting(
        None,
        "Standard deviation of the error in each velocity component. Default: estimated.",
        positive=True,
    )
    steady_inlet: bool = _setting(
        False, "The inflow does not fluctuate: no forcing or stress where it enters.", kind=bool
    )
    pressure_unit: str = _setting(
        "auto",
        "Unit of measured pressures. With auto, it is the one in the column's name, else "
        "kinematic (pressure over density).",
        kind=str,
        choices=("auto", "kinematic", "Pa", "Cp"),
    )
    pressure_origin: Sequence[float] | None = _setting(
        None,
        "Where the pressure is zero if none is measured. Default: a point at the inflow.",
        parts=("X", "Y", "Z"),
        in_plane=2,
        trains=False,
    )
    density: float | None = _setting(
        None,
        "In kg/m3, for data in m and m/s. Adds results in Pa and N/m.",
        positive=True,
        trains=False,
    )
    reference_speed: float | None = _setting(
        None,
        "The free-stream speed. Adds Cp and Cf.",
        positive=True,
        trains=False,
    )
    reference_length: float | None = _setting(
        None,
        "The chord or diameter. With speed and direction, adds Cd, Cl and Cm.",
        positive=True,
        trains=False,
    )
    reference_area: float | None = _setting(
        None,
        "Of a body in a volume. With speed and direction, adds Cd, Cl and Cs.",
        positive=True,
        trains=False,
    )
    reference_direction: float | None = _setting(
        None,
        "The free stream's direction, in degrees anticlockwise from +x. Speeds alone need it.",
        trains=False,
    )
    reference_pressure: float | None = _setting(
        None,
        "Free-stream pressure for Cp, in the unit of the measured pressures. "
        "Default: from Bernoulli's law at the inflow.",
        trains=False,
    )
    moment_centre: Sequence[float] | None = _setting(
        None,
        "The point that moments are taken about. Default: each centroid.",
        parts=("X", "Y", "Z"),
        in_plane=2,
        trains=False,
    )
    resolution: int | None = _setting(
        None,
        "Output points along the longest side. Default: 257, or 129 for a time series; in a "
        "volume, as many as keep it quick to draw.",
        kind=int,
        positive=True,
        most=4097,
        trains=False,
    )
    frames: int | None = _setting(
        None,
        "Output times of an unsteady flow. Default: enough to follow the flow.",
        kind=int,
        positive=True,
        most=10_000,
        trains=False,
    )
    suggestions: int = _setting(
        10,
        "How many places to suggest for further probes.",
        kind=int,
        positive=True,
        most=1000,
        trains=False,
    )
    recipe: str = _setting(
        "flowmend",
        "The network and optimiser. Those of the papers take hours.",
        kind=str,
        choices=("flowmend", "mean-flow-paper", "identification-paper"),
    )
    steps: int | None = _setting(
        None, "Training steps, instead of the number that effort gives.", kind=int, positive=True
    )
    polish: int | None = _setting(
        None,
        "Most L-BFGS-B iterations after training, in double precision. Default: the recipe's.",
        kind=int,
    )
    seed: int = _setting(0, "Seed of the starting weights and the sampling.", kind=int)
    device: str = _setting(
        "auto",
        "With auto, a GPU if JAX has one, else the CPU.",
        kind=str,
        choices=("auto", "cpu", "gpu"),
        trains=False,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("bounds", "time_range"):
            ends = getattr(self, name) or ()
            if any(ends[i] >= ends[i + 1] for i in range(0, len(ends), 2)):
                raise InputError(f"The {_words(name)} {ends} must rise: give {_usage(name)}.")
        if self.axis and self.axis[:2] == self.axis[2:]:
            raise InputError("The axis needs two different points: give X0 Y0 X1 Y1.")
        if any(own.spin for own in self.conditions) and not self.axis:
            raise InputError(
                "Only a wall of an axisymmetric flow can spin. Give the axis (--axis) or, in a "
                "plane flow, the wall's own speed."
            )

    @property
    def conditions(self) -> list[Condition]:
        return [
            _condition(word.rstrip(",;")) for word in (self.wall_conditions or "").lower().split()
        ]


@dataclass(frozen=True)
class Reading(_Checked):
    """How input files are understood."""

    velocity: str | None = _setting(
        None,
        "The velocity array, its components separated by commas, or one component or the speed "
        "alone. Default: found by name.",
        kind=str,
        basic=True,
    )
    columns: str | None = _setting(
        None,
        "Which column holds what, where the names do not settle it, as in y=Y2,t=T. "
        "With nothing after the =, no column does.",
        kind=str,
    )
    length_unit: str | None = _setting(
        None, "Unit of the positions, if the file states none.", kind=str, choices=LENGTH_UNITS
    )
    velocity_unit: str | None = _setting(
        None, "Unit of the velocities, if the file states none.", kind=str, choices=SPEED_UNITS
    )
    pixel_scale: float | None = _setting(None, "Metres per pixel.", positive=True)
    pulse_separation: float | None = _setting(
        None, "Seconds between the two images of a pair.", positive=True
    )
    frame_interval: float | None = _setting(
        None, "Time from one snapshot to the next, if the files state no times.", positive=True
    )
    flip_y: bool = _setting(
        False, "Turn y over, and with it v and uv: for y that points down the image.", kind=bool
    )
    keep_replaced: bool = _setting(
        False, "Count the vectors that the PIV program filled in as valid.", kind=bool
    )
    average: bool = _setting(
        False, "Reduce a series of snapshots to its mean and Reynolds stresses.", kind=bool
    )


@dataclass(frozen=True)
class Cluster(_Checked):
    """Where the windows of a long record and the tiles of a large volume train. No run keeps it."""

    workers: int | None = _setting(
        None,
        "Share the windows of a long record, or the tiles of a large volume, among this many "
        "local Dask workers. Default: train in this process.",
        kind=int,
        positive=True,
        trains=False,
    )
    scheduler: str | None = _setting(
        None,
        "The address of a Dask scheduler, whose workers then share the windows or tiles.",
        kind=str,
        trains=False,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.workers and self.scheduler:
            raise InputError("Give workers or a scheduler, which has its own, but not both.")


GROUPS = (Settings, Reading, Cluster)
OPTIONS: dict[str, Option] = {
    f.name: f.metadata["option"] for group in GROUPS for f in fields(group)
}


def split_options(options: dict[str, Any]) -> tuple[Settings, Reading]:
    unknown = sorted(options.keys() - OPTIONS.keys())
    if unknown:
        raise InputError(f"There is no option {unknown[0]!r}. Use one of {', '.join(OPTIONS)}.")
    return Settings(**given(Settings, options)), Reading(**given(Reading, options))


def given(group: type[_Checked], options: dict[str, Any]) -> dict[str, Any]:
    """Those of the options that belong to the group."""
    return {f.name: options[f.name] for f in fields(group) if f.name in options}


def _condition(word: str) -> Condition:
    if word in ("slip", "symmetry"):
        return Condition(slip=True)
    if word.startswith("spin="):
        return Condition(spin=_number("wall_conditions", word[5:]))
    if word.startswith("velocity=") and word.count(",") == 2:
        parts = tuple(_number("wall_conditions", part) for part in word[9:].split(","))
        return Condition(sliding=parts)
    return Condition(speed=_number("wall_conditions", word))


def _usage(name: str) -> str:
    parts, count = OPTIONS[name].parts, OPTIONS[name].in_plane
    return f"{' '.join(parts[:count])} [{' '.join(parts[count:])}]" if count else " ".join(parts)


def _words(name: str) -> str:
    return name.replace("_", " ")


def _checked(name: str, value: Any) -> Any:
    option = OPTIONS[name]
    if option.several:
        chosen = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        return tuple(sorted({_choice(name, choice) for choice in chosen}))
    if option.choices:
        return _choice(name, value)
    if option.parts:
        if (
            isinstance(value, str)
            or not hasattr(value, "__len__")
            or len(value) not in (len(option.parts), option.in_plane or None)
        ):
            raise InputError(f"Give the {_words(name)} as {_usage(name)}, not {value!r}.")
        return tuple(_number(name, part) for part in value)
    if option.kind is bool:
        if hasattr(value, "__len__") or value not in (0, 1):
            raise InputError(f"Give {name} as true or false, without quotes, not {value!r}.")
        return bool(value)
    if option.kind is str:
        if isinstance(value, bool) or not isinstance(value, (str, int, float)):
            raise InputError(f"Give {name} as one text in quotes, not {value!r}. {option.help}")
        return str(value)
    return _number(name, value)


def _choice(name: str, value: Any) -> str:
    choices = OPTIONS[name].choices
    for choice in choices:
        if str(value).lower() == choice.lower():
            return choice
    raise InputError(f"{value!r} is no choice for {_words(name)}. Use one of {', '.join(choices)}.")


def _number(name: str, value: Any) -> float:
    option = OPTIONS[name]
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    least = 1 if option.positive else 0
    if option.kind is int:
        if number.is_integer() and least <= number <= option.most:
            return int(number)
        wanted = f"a whole number from {least} to {option.most}"
    elif math.isfinite(number) and (number > 0 or not option.positive):
        return number
    else:
        wanted = "a positive number" if option.positive else "a finite number"
    raise InputError(f"The {_words(name)} must be {wanted}, not {value!r}. {option.help}")
