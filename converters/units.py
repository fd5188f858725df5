"""From a file's own units and orientation to metres and seconds, where the units are known."""

import re

import meshio
import numpy as np

from flowmend.converters.meshes import as_grid, make_mesh, table_of
from flowmend.converters.names import AXES, COMPONENTS, STRESSES
from flowmend.errors import InputError
from flowmend.settings import Reading

METRES = {"m": 1.0, "cm": 1e-2, "mm": 1e-3, "um": 1e-6, "in": 0.0254}
SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6}
UNKNOWN = "unknown"
SYMBOLIC = re.compile(r"[dclhr]|u_?(?:inf|ref|in|b|0|∞)?|[dclh]/u.*|non-?dim.*")  # as in "x [D]"
SPEEDS = (*COMPONENTS, "u_err", "v_err", "w_err")


def stated_unit(mesh: meshio.Mesh, names: str) -> str | None:
    """The unit of the positions ("xyz"), velocities ("uvw") or times ("t"), in one spelling."""
    units = {
        _spelling(unit, names) for name, unit in mesh.info["units"].items() if name in tuple(names)
    }
    if len(units - {None}) > 1:
        raise InputError(f"Its {', '.join(names[:2])} are in different units. Use one.")
    return next(iter(units - {None}), None)


def _spelling(unit: str, names: str) -> str | None:
    unit = re.sub(r"[µμ�]", "u", unit.lower())
    unit = re.sub(r"\s*s\^?-1$", "/s", unit).replace(" ", "").replace("sec", "s")
    unit = re.sub("pix(els?)?", "px", unit).replace("deltat", "frame")
    if names == COMPONENTS and unit == "px":
        return "px/frame"
    return None if SYMBOLIC.fullmatch(unit) else unit


def _agreed(stated: str | None, given: str | None, what: str) -> str | None:
    if given and stated not in (None, UNKNOWN, given):
        raise InputError(
            f"It states its {what} in {stated}, not in {given}. Leave that option out."
        )
    return given or (None if stated == UNKNOWN else stated)


def standardise(mesh: meshio.Mesh, reading: Reading) -> meshio.Mesh:
    """SI where the units allow it, y as the user wants it, and NaN for every vector not to use."""
    info, table = mesh.info, table_of(mesh)
    length = _agreed(stated_unit(mesh, AXES), reading.length_unit, "positions")
    speed = _agreed(stated_unit(mesh, COMPONENTS), reading.velocity_unit, "velocities")
    if reading.pixel_scale:
        length, speed = length or "px", speed or "px/frame"
    foreign = length not in (None, "m") or speed not in (None, "m/s")
    metres = METRES | {"px": reading.pixel_scale or info.get("pixel_scale")}
    seconds = SECONDS | {"frame": reading.pulse_separation or info.get("pulse_separation")}

    def rescale(names: tuple[str, ...], factor: float) -> None:
        table.update(
            {name: factor * table[name] for name in names if name in table and factor != 1}
        )

    to_metres = metres.get(length or "") or 1.0
    rescale(tuple(AXES), to_metres)
    length = "m" if metres.get(length or "") else length
    if speed:
        distance, _, duration = speed.partition("/")
        factor = (metres.get(distance) or 1.0) / (seconds.get(duration) or 1.0)
        rescale(SPEEDS, factor)
        rescale((*STRESSES, *(() if "p" in info["units"] else ("p",))), factor**2)
        distance = "m" if metres.get(distance) else distance
        speed = f"{distance}/{'s' if seconds.get(duration) else duration}"
    if clock := stated_unit(mesh, "t"):
        if clock not in SECONDS:
            raise InputError(f"Its times are in {clock}. Give them in s, ms or us.")
        rescale(("t",), SECONDS[clock])

    if "valid" in table:
        filled_in = table.get("replaced", 0) > 0
        table["valid"] = np.array(
            (table["valid"] > 0) | (filled_in & reading.keep_replaced), np.uint8
        )
        for name in table.keys() & {*SPEEDS, *STRESSES}:
            table[name] = np.where(table["valid"], table[name], np.nan)
    if reading.flip_y:
        rescale(("y", "v", "uv", "vw", "vorticity"), -1)

    # One unit that is not SI makes the other one's silence a gap, and so does a vendor's format.
    gap = foreign or info.get("needs_units") or UNKNOWN in info["units"].values()
    units = {"x": length or (UNKNOWN if gap else None), "u": speed or (UNKNOWN if gap else None)}
    units = {name: unit for name, unit in units.items() if unit and name in table}
    units |= {"p": info["units"]["p"]} if "p" in info["units"] else {}
    result = make_mesh(table, mesh.cells, **info | {"units": units, "to_metres": to_metres})
    if reading.flip_y and info.get("grid_shape"):  # its rows now run the other way
        turned = as_grid(meshio.Mesh(result.points, [], result.point_data, info=result.info))
        return turned if turned.cells else result
    return result


def require_consistent(mesh: meshio.Mesh) -> None:
    length, speed = (mesh.info["units"].get(name) for name in "xu")
    if length in (None, "m") and speed in (None, "m/s"):
        return
    remedies = [
        "the length unit (--length-unit)" * (length not in (None, "m", "px")),
        "the velocity unit (--velocity-unit)" * (speed == UNKNOWN),
        "the metres per pixel (--pixel-scale)" * ("px" in f"{length} {speed}"),
        "the pulse separation (--pulse-separation)" * ("frame" in (speed or "")),
    ]
    remedy = " and ".join(filter(None, remedies)) or "the velocities in m/s"
    raise InputError(
        f"The positions are in {length or UNKNOWN} units and the velocities in {speed or UNKNOWN} "
        f"units, and Flowmend does not guess. Give {remedy}."
    )
