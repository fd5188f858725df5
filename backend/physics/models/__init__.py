"""The flow models. Each is one file: its outputs, its equations, its priors and its fields."""

from flowmend.backend.physics.models.base import Model
from flowmend.backend.physics.models.eddy import Eddy
from flowmend.backend.physics.models.forcing import Forcing
from flowmend.backend.physics.models.harmonic import Harmonic
from flowmend.backend.physics.models.steady import Steady
from flowmend.backend.physics.models.stresses import Stresses
from flowmend.backend.physics.models.turbulent import Turbulent
from flowmend.backend.physics.models.unsteady import Unsteady

__all__ = ["MODELS", "Model"]

MODELS: dict[str, Model] = {
    model.name: model
    for model in (Forcing(), Eddy(), Turbulent(), Stresses(), Harmonic(), Steady(), Unsteady())
}
