"""LaVision DaVis's binary vector fields (.vc7)."""

import re
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from flowmend.converters import piv
from flowmend.converters.labelled import Labelled
from flowmend.converters.meshes import check_size
from flowmend.errors import InputError

HEADER = FOOTER = 256  # bytes
RAW, ZLIB = 0, 2
# Components and planes. With more planes than components, they are a choice, four candidates
# and perhaps a peak ratio.
LAYOUTS = {1: (2, 9), 2: (2, 2), 3: (2, 10), 4: (3, 3), 5: (3, 14)}
SCALE_OF_ATTRIBUTE = {1: "X", 2: "Y", 4: "I"}
SWITCHES = b"\7\0\0\0isValid\0"
CUT_SHORT = "It ends before its vectors, scales and mask do. Copy or export it again."


def read(path: Path) -> Labelled:
    data = path.read_bytes()
    words = struct.unpack_from("<16h", data)
    packing, layout, nx, ny, spacing = words[1], words[2], words[4], words[6], words[13]
    if packing not in (RAW, ZLIB) or layout not in LAYOUTS or words[8] > 1 or words[10] > 1:
        raise InputError(
            "It is not a single vector field in a .vc7 layout that Flowmend knows. "
            "Export it from DaVis as text or Tecplot."
        )
    check_size(min(nx, ny) > 0 and nx * ny)
    count, depth = LAYOUTS[layout]
    raw, end = _block(data, HEADER, packing, 4 * nx * ny * depth)
    # The footer has the places of the attributes and the masks, if the header says there is one.
    places = (
        struct.unpack_from("<6q", data, len(data) - FOOTER) if words[14] & 1 else (end,) + (0,) * 5
    )
    if not end <= places[0] < len(data) or len(scales := _scales(data[places[0] :])) < 3:
        raise InputError(CUT_SHORT)
    velocity = np.frombuffer(raw, "<f4").reshape(depth, -1).astype(float)
    valid = np.asarray(velocity.any(0))  # without a choice, a vector that is switched off is zero
    if depth > count:
        choice = np.nan_to_num(velocity[0]).astype(int)
        candidates = velocity[1 : 1 + 4 * count].reshape(4, count, -1)
        velocity = np.take_along_axis(candidates, np.clip(choice - 1, 0, 3)[None, None], 0)[0]
        valid = choice > 0
    for mask in _masks(data, places, nx * ny):
        valid &= mask > 0
    velocity *= scales["I"][0]
    velocity[1] *= np.sign(scales["Y"][0])
    columns = {}
    for axis, index in zip("YX", np.indices((ny, nx)).reshape(2, -1), strict=True):
        slope, offset, unit = scales[axis]
        columns[f"{axis} [{unit}]"] = offset + slope * spacing * (index + 0.5)
    columns |= {f"{c} [{scales['I'][2]}]": v for c, v in zip("uvw", velocity, strict=False)}
    return piv.vectors("davis-vc7", columns, valid)


def _block(data: bytes, start: int, packing: int, size: int) -> tuple[bytes, int]:
    """`size` bytes, and where they end in the file."""
    if packing == ZLIB:
        end = start + 4 + struct.unpack_from("<I", data, start)[0]
        raw = zlib.decompressobj().decompress(data[start + 4 : end], size)
    elif packing == RAW:
        end, raw = start + size, data[start : start + size]
    else:
        raise InputError("Its mask is packed in an unknown way. Export it from DaVis as text.")
    if len(raw) < size:
        raise InputError(CUT_SHORT)
    return raw, end


def _masks(data: bytes, places: tuple[int, ...], size: int) -> Iterator[np.ndarray]:
    """Each is 0 where a vector is masked: plain, packed, or a plane among the packed scalars."""

    def packed(start: int, size: int) -> bytes:
        return _block(data, start + 4, struct.unpack_from("<i", data, start)[0], size)[0]

    plain, scalars, mask = places[2], places[4], places[5]
    if plain:
        yield np.frombuffer(_block(data, plain, RAW, size)[0], np.uint8)
    if mask:
        yield np.frombuffer(packed(mask, size), np.uint8)
    if scalars and (start := data.find(SWITCHES, scalars)) >= 0:
        start += len(SWITCHES)
        for _ in range(5):  # its scales: a length, the text and one more byte
            start += 5 + struct.unpack_from("<I", data, start)[0]
        yield np.frombuffer(packed(start, 2 * size), "<u2")


def _scales(attributes: bytes) -> dict[str, tuple[float, float, str]]:
    """Slope, offset and unit. The frame's own scales have more digits than the file's."""
    scales: dict[str, tuple[float, float, str]] = {}
    position = 0
    while position + 8 <= len(attributes):
        kind, size = struct.unpack_from("<iI", attributes, position)
        value = attributes[position + 8 : position + 8 + size].decode("latin-1")
        position += 8 + size
        if kind == 0 or position > len(attributes):
            break
        if kind in SCALE_OF_ATTRIBUTE:
            numbers, unit = value.split("\0")[:2]
            slope, offset = map(float, numbers.split())
            scales.setdefault(SCALE_OF_ATTRIBUTE[kind], (slope, offset, unit.strip("[]")))
        elif found := re.match(r"FrameScale([XYI])0=(.*)\n(.*)\n(.*)", value):
            scales[found[1]] = (float(found[2]), float(found[3]), found[4].strip("[]\0"))
    return scales
