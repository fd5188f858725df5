"""The filter's runs, kept under a hash of what they were trained on."""

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

import numpy as np

from flowmend.backend.problem.problem import Problem
from flowmend.caches import cache_folder, trim_cache
from flowmend.errors import FlowmendError
from flowmend.run import Run, load
from flowmend.settings import OPTIONS


def key_of(problem: Problem, start: Run | None) -> str:
    settings = {k: v for k, v in asdict(problem.settings).items() if OPTIONS[k].trains}
    digest = hashlib.sha256(
        json.dumps([version("flowmend"), settings, list(problem.probes)]).encode()
    )
    arrays = [*problem.probes.values(), *problem.taps.values(), problem.domain.bounds]
    arrays += [wall.points for wall in problem.domain.walls]
    arrays += [layer for weights in (start.solution.weights if start else ()) for layer in weights]
    for array in arrays:
        digest.update(np.ascontiguousarray(array).tobytes())
    return digest.hexdigest()[:32]


def fetch(key: str) -> Run | None:
    with suppress(FlowmendError, OSError):  # a damaged entry is trained again
        run = load(_folder(key))
        os.utime(_folder(key))
        return run
    return None


def keep(key: str, run: Run) -> None:
    with suppress(FlowmendError, OSError):  # a full or read-only cache must not cost the result
        run.save(_folder(key), results=False)
        trim_cache(cache_folder("runs"))


def _folder(key: str) -> Path:
    return cache_folder("runs") / Path(key).name
