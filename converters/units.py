"""From a file's own units and orientation to SI, column by column, where the units are known."""

import re
from collections.abc import Iterable, Sequence

import meshio
import numpy as np

from flowmend.converters import measures
from flowmend.converters.measures import LENGTH, PRESSURE, STRESS, Kind, Unit, unit_of
from flowmend.converters.meshes import Table, as_grid, make_mesh, table_of
from flowmend.converters.names import AXES, ERRORS, KINDS, STRESSES, VELOCITIES
from flowmend.errors import InputError
from flowmend.settings import Reading

UNKNOWN, PASCAL, KINEMATIC = "unknown", "Pa", "m2/s2"
SPEEDS = (*VELOCITIES, *ERRORS)
ROUNDABOUT = ("vorticity", "curl_f", "rho")  # training needs none of them in SI


def stated_unit(mesh: meshio.Mesh, names: Iterable[str]) -> str | None:
    """The units of the positions ("xyz") or velocities ("uvw"), in their usual spelling."""
    spellings: dict[str, None] = {}
    for name, text in _stated(mesh.info["units"], names).items():
        unit = unit_of(text, KINDS[name])
        usual = (k for k, other in measures.USUAL.items() if unit and unit.matches(other))
        spellings[next(usual, text)] = None
    return ", ".join(spellings) or None


def _stated(units: dict[str, str], names: Iterable[str]) -> dict[str, str]:
    """Without the scales of a dimensionless flow."""
    stated = {}
    for name in (name for name in names if name in units):
        text = units[name].removeprefix("/")
        symbol = measures.is_symbol(text) and not (name == "t" and units[name] == "h")
        if not symbol and (text == units[name] or unit_of(text, KINDS[name])):
            stated[name] = text
    return stated


class _Scaling:
    """Converts the columns of a table, as far as the pixel scale and pulse separation allow."""

    def __init__(self, mesh: meshio.Mesh, reading: Reading) -> None:
        self.table: Table = table_of(mesh)
        self.labelled: dict[str, str] = mesh.info["units"]
        self._pixel = reading.pixel_scale or mesh.info.get("pixel_scale")
        self._pair = reading.pulse_separation or mesh.info.get("pulse_separation")
        self._pixels_given = bool(reading.pixel_scale)
        self.foreign = False  # whether positions or velocities came in other units than SI

    def reduced(self, unit: Unit) -> Unit:
        size = unit.size * (self._pixel or 1.0) ** unit.pixels * (self._pair or 1.0) ** unit.frames
        return Unit(
            size, unit.kind, unit.pixels * (not self._pixel), unit.frames * (not self._pair)
        )

    def scale(self, names: Iterable[str], factor: float) -> None:
        if factor != 1:
            self.table |= {name: factor * self.table[name] for name in names if name in self.table}

    def vector(
        self, names: Sequence[str], given: str | None, what: str, option: str
    ) -> Unit | None:
        """Convert positions or velocities. A component without a unit has that of the others."""
        kind, units = KINDS[names[0]], {}
        wanted = unit_of(given, kind) if given else None
        for name, text in _stated(self.labelled, names).items():
            if unit := unit_of(text, kind):
                units[name] = self.reduced(unit)
                if wanted and not wanted.matches(unit):
                    raise InputError(
                        f"It states its {what} in {text}, not in {given}. Leave {option} out."
                    )
            elif text != UNKNOWN and not wanted:
                raise InputError(
                    f"Its {name} is in {text!r}, which Flowmend does not know as a unit of {what}. "
                    f"Correct the label, or give the unit ({option})."
                )
        self._require_one_scale(names, bool(units), what)
        if not wanted and not units and self._pixels_given:
            wanted = unit_of("px", kind)
        first = next(iter(units.values()), wanted and self.reduced(wanted))
        self.foreign |= any(u and u != Unit(1.0, kind) for u in (first, *units.values()))
        silent = [name for name in names if name in self.table and name not in units]
        for name, unit in units.items():
            assert first
            unsure = any(self.table[other].any() for other in silent) and not unit.matches(first)
            if unit[2:] != first[2:] or unsure:
                raise InputError(
                    f"Its {what} are in different units, and not all can be converted. State one "
                    "for each, and give --pixel-scale and --pulse-separation for pixels."
                )
            self.scale([name], unit.size)
        self.scale(silent, first.size if first else 1)
        return first

    def _require_one_scale(self, names: Sequence[str], some_converted: bool, what: str) -> None:
        scales = {_scale(self.labelled, name) for name in names} - {None}
        if len(scales) + some_converted > 1:
            listed = ", ".join(f"{k} ({u})" for k, u in self.labelled.items() if k in tuple(names))
            raise InputError(f"Its {what} have different scales: {listed}. Give them all in one.")

    def follow(self, names: Iterable[str], speed: Unit | None, power: int) -> None:
        """Errors and stresses: in their own unit, or else in that of the velocity."""
        for name in (name for name in names if name in self.table):
            text, own = _stated(self.labelled, [name]).get(name), _scale(self.labelled, name)
            if text is None:
                scale = _scale(self.labelled, "u")
                fits = own is None or scale is None or own in (f"{scale}2", scale * power)
                self.scale([name], speed.size**power if speed else 1)
                if fits and not (own and speed):
                    continue
            elif (unit := unit_of(text, KINDS[name])) and not _scale(self.labelled, "u"):
                unit = self.reduced(unit)
                rest = (power * speed.pixels, power * speed.frames) if speed else (0, 0)
                if unit[2:] == rest and (speed or unit.size == 1):
                    self.scale([name], unit.size)
                    continue
            raise InputError(
                f"Its {name} is in {self.labelled[name]!r}, which cannot be converted to go with "
                f"the velocity ({self.labelled.get('u', 'no unit')}). State units that can, or "
                f"leave that column out (--columns {name}=)."
            )

    def alone(self, name: str, *kinds: Kind) -> Kind | None:
        """Convert a column whose unit is of one of these kinds, and say which that was."""
        for kind in kinds:
            unit = unit_of(self.labelled[name].removeprefix("/"), kind)
            if unit and (unit := self.reduced(unit))[2:] == (0, 0):
                self.scale([name], unit.size)
                return kind
        return None

    def pressure(self, speed: Unit | None) -> str | None:
        """A unit that cannot be converted stays, to be refused where the pressure is used."""
        text = self.labelled.get("p", "")
        over_density = re.fullmatch(r"(?i)/\(?(?:rho|ρ)(?:[^/]*2\)?)?", text)
        if over_density or (measures.is_symbol(text) and len(text) != 1):
            self.scale(["p"], speed.size**2 if speed else 1)
            return None
        kind = self.alone("p", PRESSURE, STRESS)
        return {PRESSURE: PASCAL, STRESS: KINEMATIC, None: text}[kind]


def _scale(units: dict[str, str], name: str) -> str | None:
    """The scale of a dimensionless column, spelled without punctuation: uin2 for uu/U_in^2."""
    if name not in units or _stated(units, [name]):
        return None
    text = units[name].lower()
    return None if re.search("dim|normal|unit|,", text) else re.sub(r"[\W_]", "", text) or None


def standardise(mesh: meshio.Mesh, reading: Reading) -> meshio.Mesh:
    """SI where the units allow it, y as the user wants it, and NaN for every vector not to use."""
    info, scaling = mesh.info, _Scaling(mesh, reading)
    table, labelled = scaling.table, scaling.labelled
    length = scaling.vector(AXES, reading.length_unit, "positions", "--length-unit")
    speed = scaling.vector(VELOCITIES, reading.velocity_unit, "velocities", "--velocity-unit")
    scaling.follow(ERRORS, speed, 1)
    scaling.follow(STRESSES, speed, 2)
    pressure = scaling.pressure(speed) if "p" in table else None
    clock = _stated(labelled, "t").get("t")
    if clock and (re.search("(?i)frame", clock) or not scaling.alone("t", measures.TIME)):
        raise InputError(f"Its times are in {clock!r}. Give them in a unit of time, such as s.")
    seconds = unit_of(clock, measures.TIME) if clock else None
    for name, text in _stated(labelled, table.keys() & ROUNDABOUT).items():
        if not scaling.alone(name, KINDS[name]) and name != "rho":
            table[f"{name} [{text}]"] = table.pop(name)

    if "valid" in table:
        filled_in = table.get("replaced", 0) > 0
        table["valid"] = np.array(
            (table["valid"] > 0) | (filled_in & reading.keep_replaced), np.uint8
        )
        for name in table.keys() & {*SPEEDS, *STRESSES} if not table["valid"].all() else ():
            table[name] = np.where(table["valid"], table[name], np.nan)
    if reading.flip_y:
        scaling.scale(("y", "v", "uv", "vw", "rhov", "vorticity", "curl_f"), -1)

    # One unit that is not SI makes the other one's silence a gap, and so does a vendor's format.
    gap = scaling.foreign or info.get("needs_units") or UNKNOWN in labelled.values()
    units = {
        name: _spelling(unit) if unit else UNKNOWN
        for name, unit in (("x", length), ("u", speed))
        if (unit or gap) and table.keys() & set(AXES if name == "x" else VELOCITIES)
    }
    units |= {"p": pressure} if pressure else {}
    details = {"units": units, "to_metres": length.size if length else 1.0}
    details |= {"to_seconds": seconds.size} if seconds else {}
    scaled = speed.size**2 if speed and not pressure else 1.0
    details |= {"pressure_scaled": scaled * info.get("pressure_scaled", 1.0)}  # if read before
    result = make_mesh(table, mesh.cells, **info | details)
    if reading.flip_y and info.get("grid_shape"):  # its rows now run the other way
        turned = as_grid(meshio.Mesh(result.points, [], result.point_data, info=result.info))
        return turned if turned.cells else result
    return result


def _spelling(unit: Unit) -> str:
    length = "px" if unit.pixels else "m"
    return length if unit.kind == LENGTH else f"{length}/{'frame' if unit.frames else 's'}"


def require_consistent(mesh: meshio.Mesh) -> None:
    length, speed = (mesh.info["units"].get(name) for name in "xu")
    if length in (None, "m") and speed in (None, "m/s"):
        return
    remedies = [
        "the length unit (--length-unit)" * (length == UNKNOWN),
        "the velocity unit (--velocity-unit)" * (speed == UNKNOWN),
        "the metres per pixel (--pixel-scale)" * ("px" in f"{length} {speed}"),
        "the pulse separation (--pulse-separation)" * ("frame" in (speed or "")),
    ]
    stated = {"positions": length, "velocities": speed}
    found = " and ".join(f"the {what} are in {unit} units" for what, unit in stated.items() if unit)
    raise InputError(
        f"T{found[1:]}, and Flowmend does not guess. Give {' and '.join(filter(None, remedies))}."
    )
