"""The real ParaView GUI under xvfb, driven by its own test player."""

import os
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from paraview_support import environment, eventually, facts, workers, write_script
from support import DATA, FLOWMEND, cli, run

pytestmark = pytest.mark.usefixtures("screen")

PANEL = "pqClientMainWindow/propertiesDock/propertiesPanel"
FORM = (
    f"{PANEL}/scrollArea/qt_scrollarea_viewport/scrollAreaWidgetContents/PropertiesFrame/ProxyPanel"
)
ADD_FILTER = [
    ("pqClientMainWindow/menubar", "activate", "menuFilters"),
    ("pqClientMainWindow/menubar/menuFilters/Flowmend", "activate", "FlowmendReconstruct"),
]
ADD_SOURCE = [
    ("pqClientMainWindow/menubar", "activate", "menuSources"),
    ("pqClientMainWindow/menubar/menuSources/Alphabetical", "activate", "PlaneSource"),
]
APPLY = (f"{PANEL}/Accept", "activate", "")
BEST = (f"{FORM}/Effort/ComboBox", "activated", "best")
STOP = (f"{FORM}/Stop/1QPushButton0", "activate", "")

# The GUI polls the filter only between the player's events, and the player cannot wait for a
# condition. So each wait is many short pauses, which the poll stretches while work is pending.
WAIT = [("pqClientMainWindow", "pause", "20")] * 150
WATCH = """
from flowmend.paraview_plugin.reconstruct import Reconstruct
from paraview import smtrace
poll, execute, seen = Reconstruct.GetNeedsUpdate, Reconstruct.execute, []
WATCHED = [None]

def watched_poll(self):
    news = poll(self)
    if news:
        seen.append([self.values["Viscosity"], self.reply["state"], self.reply["status"], "Field" in self.results])
        tell(seen=seen)
    if seen and not news and self.reply["state"] == "done" and seen[-1] is not WATCHED[0]:
        WATCHED[0], flow = seen[-1], FindSource("FlowmendReconstruct1")
        (view,) = GetRenderViews()
        tell(colour=list(GetDisplayProperties(flow, view).ColorArrayName), steps=self.results["History"].GetNumberOfRows())
        tell(status_shown=servermanager.GetRepresentation(flow[5], view).Visibility, report=flow.SMProxy.GetProperty("Report").GetElement(0))
        SaveState("state.pvsm")
    if self.reply["state"] == "training" and not (self.reply["status"].startswith("Training") and "Field" in self.results):
        time.sleep(1)
    return news

def watched_execute(self, *arguments):
    execute(self, *arguments)
    if not seen:
        tell(after_apply=self.reply["status"])

Reconstruct.GetNeedsUpdate, Reconstruct.execute = watched_poll, watched_execute
"""
IN_A_SPREADSHEET = """
sheet = CreateView("SpreadSheetView")
AssignViewToLayout(sheet)
Show(table_points(), sheet)
"""


def gui(setup, events, command=(*FLOWMEND, "paraview", "--dr"), **variables):
    root = ElementTree.Element("pqevents")
    for widget, action, arguments in events:
        ElementTree.SubElement(root, "pqevent", object=widget, command=action, arguments=arguments)
    ElementTree.ElementTree(root).write("events.xml")
    script = [f"--script={write_script(setup)}"] if setup else []
    result = run(
        *command,
        *script,
        "--test-script=events.xml",
        "--exit",
        env=environment() | variables,
    )
    assert "Traceback" not in result.stdout + result.stderr, result.stdout + result.stderr


def viscosity(value):
    return f"{FORM}/Viscosity/DoubleLineEdit0", "set_string", value


def test_apply_live_field_change_stop_and_reload(here):
    events = [
        *ADD_FILTER,
        viscosity("0.5"),
        BEST,
        APPLY,
        *WAIT,
        viscosity("0.025"),
        APPLY,
        *WAIT,
        STOP,
        *WAIT,
    ]
    gui(WATCH + IN_A_SPREADSHEET, events)
    found = facts()
    assert found["after_apply"] == "Starting..."  # Apply returned before any work was done
    live = {nu for nu, state, status, field in found["seen"] if field and "left" in status}
    assert live == {0.5, 0.025}
    assert found["seen"][-1][:2] == [0.025, "done"]
    assert "stopped by the user" in found["seen"][-1][2]
    assert found["colour"] == ["POINTS", "velocity"]
    assert found["status_shown"] and found["report"].startswith("verdict: ")
    eventually(lambda: not workers(), 20)

    gui(WATCH + 'LoadState("state.pvsm")', WAIT)
    reloaded = facts()
    assert [state for _, state, _, _ in reloaded["seen"]] == ["done"]
    assert reloaded["steps"] == found["steps"]


@pytest.mark.thorough
def test_a_trace_from_the_gui_replays_in_pvpython(here):
    record = """
from paraview import smtrace
from flowmend.paraview_plugin.reconstruct import Reconstruct
smtrace.start_trace()
reader = CSVReader(FileName=["probes.csv"])
Show(TableToPoints(Input=reader, XColumn="x", YColumn="y", a2DPoints=1, registrationName="probes"))

def end_trace(self):
    with open("trace.txt", "w") as file:
        file.write(smtrace.get_current_trace_output())
    return False

Reconstruct.GetNeedsUpdate = end_trace
"""
    quick = (f"{FORM}/Effort/ComboBox", "activated", "quick")
    gui(record, [*ADD_FILTER, viscosity("0.025"), quick, APPLY, *WAIT[:20]])
    trace = Path("trace.txt").read_text()
    trace = trace[trace.index("# create a new 'Flowmend Reconstruct'") :]
    trace = re.sub(r'(?s)cSVReader1.Preview = """.*?"""', "", trace)  # 6.1 traces this by itself
    script = write_script(
        f"probes, renderView1 = table_points(), CreateRenderView()\n{trace}\ntell(**summary(flowmendReconstruct1))"
    )
    run(*FLOWMEND, "pvpython", script)
    found = facts()
    assert (found["viscosity"], found["probes"]) == ("0.025", "60")


@pytest.mark.thorough
def test_the_side_by_side_button(here):
    setup = f"""
from flowmend.paraview_plugin import views
lay_out = views.side_by_side
views.side_by_side = lambda source: tell(views=len(GetViewsInLayout(lay_out(source))))
run = FlowmendRun(FileName={str(DATA / "format1/steady/run.flowmend")!r})
SetActiveSource(update(FlowmendCompare(Input=run, Reference=table_points())))
"""
    gui(setup, [APPLY, (f"{FORM}/SideBySide/1QPushButton0", "activate", "")])
    assert facts() == {"views": 3}


def test_install_serves_plain_paraview_and_can_be_undone(here):
    home = {"HOME": str(here), "XDG_CONFIG_HOME": str(here / "config")}
    said = cli("install", env=os.environ | home).stdout
    written = [path for path in here.rglob("*") if path.is_file() and str(path) in said]
    assert len(written) == 3
    script = write_script(
        "tell(shown=len(points(update(FlowmendReconstruct(Input=table_points(), Viscosity=1, Train=0)), 2)))"
    )
    for program in ("pvpython", "pvbatch"):
        run(program, script, env=os.environ | home)
        assert facts() == {"shown": 60}
    (settings,) = here.glob("config/ParaView/*.ini")
    settings.write_text(
        settings.read_text() + "\n[General]\nGeneralSettings.ShowWelcomeDialog=false\n"
    )
    assert "GUI: plain paraview loads the plugin" in cli("doctor", env=os.environ | home).stdout
    listed = settings.read_text()
    settings.write_text(listed.replace("Local%3A", "Elsewhere%3A"))
    assert "GUI: It does not load the plugin" in cli("doctor", env=os.environ | home).stdout
    settings.write_text(listed)
    gui(None, [*ADD_SOURCE, APPLY, *ADD_FILTER], command=["paraview"], **home)

    cli("install", "--undo", env=os.environ | home)
    assert [path for path in written if path.exists()] == [settings]
    assert 'name=\\"Flowmend' not in settings.read_text()
    run("pvpython", script, env=os.environ | home, succeeds=False)
