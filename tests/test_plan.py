"""The plan: no small change in the data changes it much, and each run keeps its own."""

import json
from dataclasses import asdict, astuple, replace
from itertools import pairwise

import numpy as np
import pytest
from support import circle, scattered

from flowmend.backend.plan import Plan, restored
from flowmend.backend.problem.posing import pose
from flowmend.backend.training.recipes import choose_recipe
from flowmend.settings import Settings

BOUNDS = (-1, 3, -1.5, 1.5)


def posed(count=100, walls=None, **options):
    points = scattered(count, x=BOUNDS[:2], y=BOUNDS[2:])
    probes = points | {"u": np.ones(count), "v": np.zeros(count)}
    settings = Settings(**{"viscosity": 0.01, "bounds": BOUNDS} | options)
    return pose(probes, [circle()] if walls is None else walls, None, settings)


def largest_ratio(values):
    return max(max(a / b, b / a) for a, b in pairwise(values))


def test_a_few_more_probes_never_change_the_steps_much():
    steps = [posed(int(count)).tuning.steps for count in np.geomspace(200, 3000, 40)]
    assert steps[-1] > 3 * steps[0]
    assert largest_ratio(steps) < 1.12


def test_walls_lose_their_grip_gradually_as_the_reynolds_number_rises():
    each = [posed(viscosity=1 / reynolds, model="eddy") for reynolds in np.geomspace(800, 6000, 30)]
    grips = [own.grips[0] for own in each]
    assert (grips[0], grips[-1]) == (1, 0)
    assert abs(np.diff(grips)).max() < 0.05
    assert largest_ratio([own.tuning.steps for own in each]) < 1.1


def test_a_thin_wire_in_a_channel_is_not_its_length_scale():
    channel = [np.array([(-2, y), (4, y)]) for y in BOUNDS[2:]]
    empty = posed(walls=channel).scales.length
    radii = np.geomspace(0.02, 0.5, 40)
    lengths = [posed(walls=[*channel, circle(radius)]).scales.length for radius in radii]
    assert lengths[0] == pytest.approx(empty)
    assert min(lengths) > 0.25 * empty
    assert largest_ratio(lengths) < 1.1


def test_a_stored_plan_comes_back_whatever_todays_defaults_are():
    plan = Plan()
    other = replace(
        plan,
        regimes=replace(plan.regimes, turbulent_reynolds=(10.0, 20.0)),
        tunings=replace(plan.tunings, steady=replace(plan.tunings.steady, steps=7)),
    )
    found = restored(plan, json.loads(json.dumps(asdict(other))))
    assert found == other
    assert astuple(found) != astuple(plan)


@pytest.mark.parametrize(
    ("model", "count", "gains"),
    [("forcing", 100, (1, 2)), ("steady", 100, (2, 2)), ("forcing", 5000, (4, 1))],
)
def test_best_trains_longer_only_if_equations_or_probes_fix_the_flow(model, count, gains):
    usual, best = (
        choose_recipe(posed(count, model=model, effort=own)) for own in ("standard", "best")
    )
    assert (best.steps / usual.steps, best.replicas / usual.replicas) == gains
