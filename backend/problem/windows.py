"""A long record is cut into overlapping windows, each with a network of its own."""

import numpy as np

from flowmend.backend.plan.posing import Windows
from flowmend.backend.problem.scales import Scales
from flowmend.backend.shapes import Values
from flowmend.errors import InputError


def windows_of(times: Values, scales: Scales, plan: Windows) -> np.ndarray:
    first, duration = times.min(), np.ptp(times) / scales.time
    count = max(1, int(np.ceil((duration - plan.overlap) / (plan.longest - plan.overlap))))
    if duration > 0 and count * plan.fewest_samples <= len(times):
        stride = (duration - plan.overlap) / count
        starts = first + scales.time * stride * np.arange(count)
        windows = np.column_stack([starts, starts + scales.time * (stride + plan.overlap)])
        windows[-1, 1] = times.max()
        if (
            np.diff(np.searchsorted(np.sort(times), windows, "right")).min()
            >= plan.fewest_samples - 1
        ):
            return windows
    raise InputError(
        f"The {len(times)} samples from t = {first:.6g} to {times.max():.6g} cannot follow the "
        f"flow: it changes within about {scales.time:.3g}, and every {plan.longest:.0f} such "
        f"times need {plan.fewest_samples} samples at several instants. Check that t is in the "
        "time unit of the velocity, or choose a time range without gaps."
    )
