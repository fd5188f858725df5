"""What happens on ParaView's client, which with a pvserver is not where the filters run."""

from __future__ import annotations

from typing import Any

from paraview.modules.vtkRemotingServerManager import vtkSMProxyIterator, vtkSMProxyManager
from vtkmodules.util.misc import calldata_type
from vtkmodules.vtkCommonCore import VTK_STRING

from flowmend.errors import InputError
from flowmend.paraview_plugin import host, views
from flowmend.paraview_plugin.algorithm import FAILED, UNSOUND


def watch() -> None:
    if not host.is_server():
        vtkSMProxyManager.GetProxyManager().AddObserver("RegisterEvent", _on_register)


def _registered(group: str) -> list[Any]:
    found, walk = [], vtkSMProxyIterator()
    walk.SetSessionProxyManager(vtkSMProxyManager.GetProxyManager().GetActiveSessionProxyManager())
    walk.SetModeToOneGroup()
    walk.Begin(group)
    while not walk.IsAtEnd():
        found.append(walk.GetProxy())
        walk.Next()
    return found


def _is_ours(proxy: Any) -> bool:
    return proxy is not None and proxy.GetXMLName().startswith("Flowmend")


def _is_new(proxy: Any) -> bool:
    """VTK keeps what Python notes on an object for as long as the object lives."""
    new, proxy.flowmend_seen = not hasattr(proxy, "flowmend_seen"), True
    return new


def _on_register(manager: Any, event: str) -> None:
    """The event does not tell Python which proxy is new."""
    if manager.GetActiveSessionProxyManager() is None:
        return
    sources = list(filter(_is_ours, _registered("sources")))
    for proxy in filter(_is_new, sources):
        proxy.AddObserver("UpdateDataEvent", _Follower())
        proxy.AddObserver("UpdatePropertyEvent", _on_press)
        if host.is_gui() and proxy.GetProperty("Attend"):
            proxy.InvokeCommand("Attend")
    texts = [
        own
        for own in (_registered("representations") if len(sources) > 1 else ())
        if own.GetXMLName() == "TextSourceRepresentation" and _is_ours(views.source_of(own))
    ]
    for text in filter(_is_new, texts):
        views.make_room(text, texts)


def _source(proxy: Any) -> Any:
    """As scripts know it."""
    from paraview import simple

    return next((own for own in simple.GetSources().values() if own.SMProxy is proxy), None)


@calldata_type(VTK_STRING)  # type: ignore[untyped-decorator]
def _on_press(proxy: Any, event: str, button: str) -> None:
    if button != "SideBySide":
        return
    try:
        views.side_by_side(_source(proxy))
    except InputError as error:
        host.note_outcome(proxy, str(error))
    else:
        host.note_outcome(proxy, None)


class _Follower:
    """After each update of one filter or reader."""

    def __init__(self) -> None:
        self._busy, self._placed, self._dressed = False, False, False

    def __call__(self, proxy: Any, event: str) -> None:
        if self._busy:
            return
        self._busy = True
        try:
            if host.is_gui():
                self._show(proxy)
            elif proxy.GetSession().IsA("vtkSMSessionClient"):  # the filter failed elsewhere
                proxy.UpdatePropertyInformation(proxy.GetProperty("Status"))
                status = proxy.GetProperty("Status").GetElement(0)
                host.note_outcome(proxy, status if status.startswith((FAILED, UNSOUND)) else None)
        finally:
            self._busy = False

    def _show(self, proxy: Any) -> None:
        proxy.UpdatePipelineInformation()
        if (source := _source(proxy)) is None:
            return
        if not self._placed:
            self._placed = True
            views.bring_into_view(source)
        if proxy.GetProperty("Revolve"):
            self._dressed |= views.follow(source, first=not self._dressed)
