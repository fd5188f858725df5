"""Refuse what is too large before reading it."""

import math
import mmap
import re
from html import unescape
from pathlib import Path

from flowmend.converters.meshes import check_size
from flowmend.errors import InputError

MOST_BYTES, MOST_TEXT_BYTES = 8 * 2**30, 2 * 2**30
ALWAYS_FITS = 2**26  # bytes
TEXT_MEMORY = 6  # times its size: the bytes, the text, its lines and their numbers
VTK_BYTES_PER_POINT = 80  # with its cell and a few arrays
VALUES_PER_POINT = 30  # the most that cells or a tensor may claim, over the most points


def check_bytes(size: int, text: bool = False) -> None:
    most = MOST_TEXT_BYTES if text else MOST_BYTES
    if size > most:
        raise InputError(
            f"It holds more than the {most >> 30} GiB{' of text' * text} that Flowmend reads. "
            "Export a part of it, or fewer columns."
        )
    if size > ALWAYS_FITS:
        needed, free = size * (TEXT_MEMORY if text else 2), _free_memory()
        if needed > free:
            raise InputError(
                f"Reading it takes about {needed / 2**30:.1f} GiB of memory, and "
                f"{free / 2**30:.1f} GiB are free. Export a part of it, or free some memory."
            )


def _free_memory() -> int:
    import psutil

    process, free = psutil.Process(), psutil.virtual_memory().available
    limit = process.rlimit(psutil.RLIMIT_AS)[0] if hasattr(psutil, "RLIMIT_AS") else -1
    return int(free if limit < 0 else min(free, limit - process.memory_info().vms))


def check_vtk(path: Path, depth: int = 0) -> int:
    """The points that a VTK file and its pieces claim. VTK allocates them before it looks."""
    if depth > 4:
        raise InputError("Its pieces refer to each other. Export it again.")
    if not path.is_file() or not path.stat().st_size:
        raise InputError(f"Its piece {path} is missing or empty. Copy that too.")
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        end = len(data) if (binary := data.find(b"<AppendedData")) < 0 else binary
        if path.suffix.lower() == ".stl":
            return _stl_claim(data[:4096], len(data))
        if data[:5] == b"# vtk":
            records = re.findall(rb"\n([A-Z][A-Z_]{3,}) +([\d ]+)", data)
            claims = [_legacy_claim(word, numbers.split()) for word, numbers in records]
            check_size(points := max([1, *claims]))
            return points
        tags = re.compile(rb"<(\w+)\s([^<>]*)>").findall(data, 0, end)
    points = pieces = 0
    for tag, text in tags:
        said = dict(re.findall(r"""(\w+)\s*=\s*["']([^"]*?)["'](?=\s|/|$)""", text.decode()))
        ends = [int(end) for end in said.get("Extent", said.get("WholeExtent", "")).split()]
        sides = [high - low + 1 for low, high in zip(ends[::2], ends[1::2], strict=True)]
        own = math.prod(sides) if sides else int(said.get("NumberOfPoints", 0))
        counts = [int(count) for key, count in said.items() if key.startswith("NumberOf")]
        values = int(said.get("NumberOfComponents", 1)) * max(pieces, 1)
        check_size(max(1, own, max([values, *counts]) // VALUES_PER_POINT))
        if member := said.get("Source") or said.get("file"):
            points += check_vtk(path.parent / unescape(member), depth + 1)
        elif tag == b"Piece":
            points, pieces = points + own, max(pieces, own)
    check_size(points or 1)
    return points


def _stl_claim(head: bytes, size: int) -> int:
    binary = not re.search(rb"(?i)facet\s+normal", head)
    if binary and size < 84 + 50 * int.from_bytes(head[80:84], "little"):
        raise InputError("It holds fewer triangles than it claims. Export it again.")
    check_size(points := size // 100 + 1)
    return points


def _legacy_claim(word: bytes, numbers: list[bytes]) -> int:
    if word == b"DIMENSIONS":
        return math.prod(map(int, numbers))
    most = max(map(int, numbers), default=0) * (word not in (b"ORIGIN", b"SPACING"))
    return most if word.startswith(b"POINT") else most // VALUES_PER_POINT
