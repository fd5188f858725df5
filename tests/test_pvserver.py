"""A real pvserver on this machine, with a script and with the GUI as its client."""

import socket
import subprocess
from pathlib import Path

import psutil
import pytest
from paraview_support import environment, eventually, facts, pvpython, workers
from support import FLOWMEND, run
from test_gui import ADD_FILTER, APPLY, BEST, STOP, WAIT, gui, viscosity


@pytest.fixture
def server(here, screen):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command, log = [*FLOWMEND, "pvserver", f"--server-port={port}"], Path("server.log")
    with (
        log.open("w") as file,
        subprocess.Popen(command, env=environment(), stdout=file, stderr=file) as process,
    ):
        try:
            eventually(lambda: "Accepting connection" in log.read_text())
            process.port = port
            yield process
        finally:
            process.kill()
    assert "Traceback" not in log.read_text()
    eventually(lambda: not workers(), 20)


def test_it_keeps_to_loopback_if_it_can_and_a_failed_filter_fails_the_script(server):
    sockets = psutil.Process(server.pid).net_connections()
    (address,) = (own.laddr.ip for own in sockets if own.laddr.port == server.port)
    if "--bind-address" in run(*FLOWMEND, "pvserver", "--help").stdout:
        assert address == "127.0.0.1"
    else:
        assert "cannot keep to loopback" in Path("server.log").read_text()
    script = f"""
        Connect("127.0.0.1", {server.port})
        FlowmendReconstruct(Input=table_points()).UpdatePipeline()
    """
    result = pvpython(script, succeeds=False)
    assert "No viscosity" in result.stdout + result.stderr


@pytest.mark.thorough
def test_a_connected_script_trains_and_compares(server):
    pvpython(f"""
        Connect("127.0.0.1", {server.port})
        flow = FlowmendReconstruct(Input=table_points(), Viscosity=0.025, Model="forcing", Steps=600, Resolution=9)
        flow.UpdatePipeline()
        tell(points=flow.GetDataInformation().GetNumberOfPoints())
        FlowmendCompare(Input=flow, Reference=flow.Input).SideBySide()
        tell(views=len(GetViewsInLayout(GetLayoutByName("Flowmend comparison"))))
    """)
    assert facts() == {"points": 81, "views": 3}


@pytest.mark.thorough
def test_the_gui_stays_alive_shows_progress_and_stops(server):
    setup = """
from contextlib import suppress
from pathlib import Path
from flowmend.paraview_plugin import views
follow, seen = views.follow, []

def until_the_worker_says(words):  # the player cannot wait for a condition
    for _ in range(1200):
        with suppress(FileNotFoundError):
            if any(words in own.read_text() for own in Path("scratch").glob("*/reply*.json")):
                return
        time.sleep(0.1)

def watched(flow, first):
    shown = follow(flow, first)
    seen.append(flow.SMProxy.GetProperty("Status").GetElement(0))
    if len(seen) == 1:
        until_the_worker_says(" left")
    elif " left" in seen[-1] and not any(" left" in status for status in seen[:-1]):
        flow.SMProxy.AddObserver("UpdatePropertyEvent", lambda *_: until_the_worker_says("stopped"))
    tell(seen=seen, colour=shown and GetDisplayProperties(flow).ColorArrayName[1])
    return shown

views.follow = watched
Show(table_points())
"""
    # A viscosity of its own: another test's stopped run would open at once.
    events = [*ADD_FILTER, viscosity("0.024"), BEST, APPLY, *WAIT, STOP, *WAIT]
    url = f"--url=cs://127.0.0.1:{server.port}"
    gui(setup, events, command=(*FLOWMEND, "paraview", "--dr", url))
    found = facts()
    assert found["seen"][0] == "Starting..."
    assert any("left" in status for status in found["seen"])
    assert "stopped by the user" in found["seen"][-1]
    assert found["colour"] == "velocity"
