"""What is kept for later: saved runs and compiled code."""

import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest
from released_runs import results
from support import (
    DATA,
    kovasznay_probes,
    only,
    read_csv,
    run,
    write_csv,
)

import flowmend
from flowmend.caches import trim

TRAINING = """
import flowmend, jax, numpy as np, sys
side = float(sys.argv[1])
square = np.array([(0, 0), (side, 0), (side, side), (0, side), (0, 0)])
try:
    run = flowmend.reconstruct("probes.csv", wall=square, viscosity=0.025, steps=200)
except flowmend.UnsoundError as error:
    run = error.run
assert len(run.solution.network.poles) == 4
assert jax.config.jax_compilation_cache_dir is None
"""


def test_a_run_of_format_1_gives_the_fields_that_it_gave():
    expected = read_csv(DATA / "format1/kovasznay.csv")
    found = flowmend.load(DATA / "format1/kovasznay").evaluate(only(expected, "x", "y"))
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, atol=1e-3 * abs(values).max())


@pytest.mark.parametrize(
    "record",
    sorted(DATA.glob("format*/*.json")),
    ids=lambda path: f"{path.parent.name}-{path.stem}",
)
def test_a_released_run_of_every_kind_gives_the_fields_and_loads_that_it_gave(record):
    found = results(flowmend.load(record.with_suffix("")))
    for name, values in json.loads(record.read_text()).items():
        size = np.abs(np.nan_to_num(values)).max(initial=1e-3)
        np.testing.assert_allclose(found[name], values, atol=1e-3 * size, err_msg=name)


def test_other_probes_and_another_outline_need_no_new_training_step(here):
    def compiled_after(side, probes):
        write_csv("probes.csv", kovasznay_probes(probes))
        run(sys.executable, "-c", TRAINING, side, env=os.environ | {"FLOWMEND_CACHE": "cache"})
        return {*here.glob("cache/compiled/traced-*"), *here.glob("cache/compiled/jit_call-*")}

    first = compiled_after(0.3, 100)
    assert len(first) == 2 * len(list(here.glob("cache/compiled/traced-*"))) > 0
    assert compiled_after(0.35, 300) == first


def test_a_cache_loses_its_oldest_entries(here):
    for age, name in enumerate("abc"):
        (here / name).write_bytes(bytes(100))
        os.utime(name, (1e9 - age,) * 2)
    trim(here, 250, Path.is_file)
    assert sorted(os.listdir()) == ["a", "b"]
