"""Exact flows, and ways to run the product as its users do."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import flowmend

ROOT = Path(__file__).resolve().parents[1]
DATA, SHARED = ROOT / "tests" / "data", ROOT.parent / "shared"
FLOWMEND = [sys.executable, "-m", "flowmend"]
KOVASZNAY_BOUNDS = (-0.5, 1.0, -0.5, 1.0)

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the shared data are absent")
needs_nektar = pytest.mark.skipif(
    not shutil.which(os.environ.get("FLOWMEND_FIELDCONVERT", "FieldConvert")),
    reason="Nektar++ is not installed",
)
needs_posix = pytest.mark.skipif(os.name != "posix", reason="it uses signals or file modes")


def kovasznay(x, y, viscosity=1 / 40, xp=np):
    decay = 1 / (2 * viscosity) - np.sqrt(1 / (2 * viscosity) ** 2 + 4 * np.pi**2)
    wave, phase = xp.exp(decay * x), 2 * np.pi * y
    return {
        "psi": y - wave * xp.sin(phase) / (2 * np.pi),
        "u": 1 - wave * xp.cos(phase),
        "v": decay / (2 * np.pi) * wave * xp.sin(phase),
        "p": (1 - wave**2) / 2,
    }


def taylor_green(x, y, t, viscosity=0.05, stream=1.0, xp=np):
    """Carried along x by a uniform stream."""
    x, decay = x - stream * t, xp.exp(-2 * viscosity * t)
    return {
        "psi": stream * y + decay * xp.sin(x) * xp.sin(y),
        "u": stream + decay * xp.sin(x) * xp.cos(y),
        "v": -decay * xp.cos(x) * xp.sin(y),
        "p": decay**2 * (xp.cos(2 * x) + xp.cos(2 * y)) / 4,
    }


def scattered(count, seed=0, **ranges):
    rng = np.random.default_rng(seed)
    return {name: rng.uniform(*ends, count) for name, ends in ranges.items()}


def kovasznay_probes(count=60, seed=0):
    points = scattered(count, seed, x=KOVASZNAY_BOUNDS[:2], y=KOVASZNAY_BOUNDS[2:])
    return points | only(kovasznay(**points), "u", "v")


def however_sound(*arguments, **options):
    """For tests that train too briefly to pass the verdict, and do not need to."""
    try:
        return flowmend.reconstruct(*arguments, **options)
    except flowmend.UnsoundError as error:
        return error.run


def only(table, *names):
    return {name: table[name] for name in names}


def circle(radius=0.5, centre=(0, 0), count=90):
    angle = np.linspace(0, 2 * np.pi, count + 1) % (2 * np.pi)
    return centre + radius * np.column_stack([np.cos(angle), np.sin(angle)])


def percent(found, true):
    return 100 * np.linalg.norm(found - true) / np.linalg.norm(true)


def centred(values):
    return values - values.mean()


def write_csv(path, table):
    np.savetxt(
        path,
        np.column_stack(list(table.values())),
        "%.12g",
        ",",
        header=",".join(table),
        comments="",
    )
    return Path(path)


def read_csv(path):
    rows = np.genfromtxt(path, delimiter=",", names=True, ndmin=1)
    return {name: rows[name] for name in rows.dtype.names}


def run(*command, succeeds=True, **details):
    result = subprocess.run(
        list(map(str, command)),
        capture_output=True,
        text=True,
        stdin=subprocess.DEVNULL,
        check=False,
        **details,
    )
    assert (result.returncode == 0) == succeeds, result.stdout + result.stderr
    return result


def cli(*arguments, **details):
    result = run(*FLOWMEND, *arguments, **details)
    assert "Traceback" not in result.stderr, result.stderr
    return result
