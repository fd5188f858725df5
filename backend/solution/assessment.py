"""How wrong a solution may be, and whether it is to be believed at all."""

from dataclasses import dataclass, field
from typing import NamedTuple

LOADS = ("p", "friction", "force")


class Check(NamedTuple):
    """Typical errors at probes that were held out: of the velocity vector, and of the stresses."""

    probes: int
    error: float
    spline_error: float
    stress_error: float | None = None
    grouped: bool = False  # whole traverses, frames or clusters were held out


@dataclass(frozen=True)
class Assessment:
    """Empty while training, and but for `widening` in a run of format 1."""

    expected: dict[str, float] = field(default_factory=dict)  # relative errors, in percent
    widening: dict[str, float] = field(default_factory=dict)  # from the replicas' spread to those
    reasons: tuple[str, ...] = ()  # why the solution is unsound
    left_out: dict[str, str] = field(default_factory=dict)  # undetermined quantities, and why

    @property
    def verdict(self) -> str | None:
        return "unsound" if self.reasons else "sound" if self.expected else None

    def withholds(self, quantity: str) -> bool:
        return quantity in self.left_out or bool(self.reasons) and quantity in LOADS
