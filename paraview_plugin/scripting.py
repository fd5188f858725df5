"""For pvpython and pvbatch scripts, and ParaView's Python shell."""

from __future__ import annotations

from typing import Any

from flowmend.errors import FlowmendError, UnsoundError
from flowmend.paraview_plugin import host
from flowmend.paraview_plugin.algorithm import FAILED, UNSOUND
from flowmend.paraview_plugin.views import side_by_side

__all__ = ["side_by_side", "update"]


def update(proxy: Any, time: float | None = None) -> Any:
    """Run a Flowmend filter or reader to its end and, unlike `UpdatePipeline`, raise on failure."""
    proxy.UpdatePipeline(time)
    if proxy.GetProperty("Wait") is not None:
        proxy.Wait()
        proxy.UpdatePipeline(time)
    proxy.UpdatePipelineInformation()
    status = str(proxy.GetPropertyValue("Status"))
    if status.startswith(FAILED):
        raise FlowmendError(host.in_panel_words(status[len(FAILED) :]))
    if status.startswith(UNSOUND):
        raise UnsoundError(host.in_panel_words(status[len(UNSOUND) :]), proxy)
    return proxy
