"""PIVview's Tecplot export and its NetCDF files."""

import re
from pathlib import Path

import numpy as np

from flowmend.converters import piv
from flowmend.converters.labelled import Labelled
from flowmend.converters.tecplot import Zone
from flowmend.errors import InputError

MEASURED, INTERPOLATED = (3, 4), 5  # in text
ACTIVE, UNUSABLE, FILTERED, FILLED_IN, OTHER_PEAK = 1, 2 | 4 | 8, 16, 32, 64  # bits, in NetCDF


def read_zone(zone: Zone) -> Labelled:
    units = dict(re.findall(r"var\s*\d+:\s*'(\w+)'.*\[(.*)\]", zone.header))
    columns = {f"{k} [{units[k]}]" if k in units else k: c for k, c in zone.columns.items()}
    flag = piv.pop(columns, "flag")
    if flag is None:
        return piv.vectors("pivview-dat", columns)
    return piv.vectors("pivview-dat", columns, np.isin(flag, MEASURED), flag == INTERPOLATED)


def read_netcdf(path: Path) -> Labelled:
    from scipy.io import netcdf_file

    with netcdf_file(path, mmap=False) as file:
        variables = file.variables
    field = variables.get("velocity") or variables.get("piv_data")
    if field is None or field.shape[0] != 1:
        raise InputError(
            "It is NetCDF, but no plane of PIVview vectors. Export it as Tecplot text."
        )
    _, ny, nx, count = field.shape
    x, y = np.meshgrid(
        *map(np.linspace, field.coord_min[:2], field.coord_max[:2], (nx, ny), strict=True)
    )
    length, speed = field.coord_units.decode(), field.units.decode()
    columns = {f"x [{length}]": x.ravel(), f"y [{length}]": y.ravel()}
    columns |= zip((f"{c} [{speed}]" for c in "uvw"), field.data.reshape(-1, count).T, strict=False)
    flags = variables["piv_flags"].data.ravel().astype(int)
    usable = (flags & ACTIVE > 0) & (flags & UNUSABLE == 0)
    measured = (flags & FILLED_IN == 0) & ((flags & FILTERED == 0) | (flags & OTHER_PEAK > 0))
    return piv.vectors("pivview-nc", columns, usable & measured, usable & (flags & FILLED_IN > 0))
