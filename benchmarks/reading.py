"""Processor time of reading against numpy.loadtxt, and the memory of averaging.

python benchmarks/reading.py
"""

import os
import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np

import flowmend

HEADERS = {
    "CSV": ("x,y,u,v,valid", ","),
    "TSI": ('VARIABLES="X mm", "Y mm", "U m/s", "V m/s", "CHC" ZONE I={n}, J={n}, F=POINT', ", "),
    "DaVis": (
        '#DaVis 8.1.6 2D-vector 32 {n} {n} "position" "mm" "position" "mm" "velocity" "m/s"',
        "\t",
    ),
}


def write(path, kind, side):
    header, separator = HEADERS[kind]
    x, y = np.meshgrid(0.31 * np.arange(side), -0.31 * np.arange(side))
    columns = [
        x.ravel(),
        y.ravel(),
        *np.random.default_rng(0).normal(size=(2, side**2)),
        np.ones(side**2),
    ]
    np.savetxt(
        path,
        np.transpose(columns[: 4 if kind == "DaVis" else 5]),
        "%.6f",
        separator,
        header=header.format(n=side),
        comments="",
    )


def best(function):
    return min(timeit.repeat(function, timer=time.process_time, number=1, repeat=5))


def peak_memory(*arguments):
    process = subprocess.Popen([sys.executable, "-m", "flowmend", *map(str, arguments)])
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_maxrss / 1024


def main(folder):
    write(folder / "frame.vec", "TSI", 100)
    peaks = []
    for count in (100, 1000):
        (folder / str(count)).mkdir()
        for i in range(count):
            (folder / f"{count}/{i}.vec").hardlink_to(folder / "frame.vec")
        peaks.append(
            peak_memory("convert", folder / str(count), "--average", "-o", folder / "mean.vti")
        )
    print(f"averaging 1,000 snapshots against 100: {peaks[1] / peaks[0]:.2f} ({peaks[1]:.0f} MB)")
    for kind, (_, separator) in HEADERS.items():
        write(path := folder / "million.txt", kind, 1000)
        theirs = best(partial(np.loadtxt, path, skiprows=1, delimiter=separator.strip() or None))
        ours = best(partial(flowmend.read, path))
        print(f"a million {kind} vectors against numpy.loadtxt: {ours / theirs:.2f} ({ours:.2f} s)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
