"""Traced programs on disk: found again, and never in place of another."""

from dataclasses import replace

import jax
import numpy as np
import pytest

from flowmend.backend.plan.training import Soap
from flowmend.backend.runtime import programs
from flowmend.backend.training.soap import DriftingSoap

GRADIENT = np.arange(1, 7, dtype=np.float32).reshape(2, 3)


@pytest.fixture
def stored(here, monkeypatch):
    monkeypatch.setenv("FLOWMEND_CACHE", str(here))
    return lambda: sorted(here.glob("compiled/traced-*"))


def as_in_a_new_process(work, *arguments):
    programs._program.cache_clear()
    return programs.compiled(work, *arguments, device=jax.devices("cpu")[0])(*arguments)


def direction(plan, gradient=GRADIENT):
    """The program's, which must be that of the plain function."""
    soap, gradient = DriftingSoap(plan), jax.numpy.asarray(gradient)
    arguments = gradient, soap.start(gradient), jax.numpy.float32(3)
    found = as_in_a_new_process(soap.directions, *arguments)[0]
    np.testing.assert_allclose(found, soap.directions(*arguments)[0], rtol=1e-5)
    return found


def test_a_program_is_traced_once(stored, monkeypatch):
    first = direction(Soap())
    monkeypatch.setattr(jax.export, "export", None)
    np.testing.assert_array_equal(direction(Soap()), first)
    assert len(stored()) == 1


def test_another_number_shape_or_source_is_another_program(stored, monkeypatch):
    assert not np.allclose(direction(Soap()), direction(replace(Soap(), momentum=0.1)))
    direction(Soap(), GRADIENT.T)
    monkeypatch.setattr(programs, "SOURCE", "of the next release")
    direction(Soap())
    assert len(stored()) == 4


@pytest.mark.parametrize("damage", [lambda own: b"", lambda own: own[:99], lambda own: own[::-1]])
def test_a_damaged_program_is_traced_again(stored, damage):
    direction(Soap())
    [path] = stored()
    path.write_bytes(damaged := damage(path.read_bytes()))
    direction(Soap())
    assert path.read_bytes() != damaged


def test_code_from_outside_the_backend_is_never_kept(stored):
    for factor in (2, 3):
        found = as_in_a_new_process(lambda own, factor=factor: factor * own, GRADIENT)
        np.testing.assert_array_equal(found, factor * GRADIENT)
    assert not stored()
