"""The flow models. Each is one file: its outputs, its equations, its priors and its fields."""

from flowmend.backend.models.base import Model
from flowmend.backend.models.eddy import Eddy
from flowmend.backend.models.forcing import Forcing
from flowmend.backend.models.harmonic import Harmonic
from flowmend.backend.models.steady import Steady
from flowmend.backend.models.stresses import Stresses
from flowmend.backend.models.unsteady import Unsteady

__all__ = ["MODELS", "Model"]

MODELS: dict[str, Model] = {
    model.name: model for model in (Forcing(), Eddy(), Stresses(), Harmonic(), Steady(), Unsteady())
}
