"""States that releases saved (released_state.py), in the real pvpython."""

import gzip
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from paraview_support import facts, pvpython
from support import DATA


def contents(file):
    """What each Flowmend source was set to and fed with, and what shows it."""
    state = ElementTree.parse(file)
    names = {own.get("id"): own.get("name") for own in state.iterfind(".//*[@name='sources']/Item")}
    found, shown = {}, []
    for proxy in state.iterfind(".//ServerManagerState/Proxy"):
        values = {
            own.get("name"): [part.get("value") for part in own.iterfind("Element")]
            + [(names.get(p.get("value")), p.get("output_port")) for p in own.iterfind("Proxy")]
            for own in proxy.iterfind("Property")
        }
        if proxy.get("type").startswith("Flowmend"):
            found |= {(names[proxy.get("id")], name): value for name, value in values.items()}
        elif proxy.get("group") == "representations" and {"Input", "Visibility"} <= values.keys():
            colour = values.get("ColorArrayName", [])[-1:]
            shown += [(*values["Input"], values["Visibility"], colour)] * bool(values["Input"])
    settings = {
        key: own for key, own in found.items() if key[1] not in ("Status", "TimestepValues")
    }
    return settings, sorted(own for own in shown if own[0][0])


@pytest.fixture(params=["0.1.0"])
def released(here, screen, request):
    shutil.copytree(DATA, here, dirs_exist_ok=True)
    packed = Path(f"states/{request.param}.pvsm.gz")
    Path("old.pvsm").write_bytes(gzip.decompress(packed.read_bytes()))


@pytest.mark.thorough
def test_a_released_state_opens_whole(released):
    result = pvpython("""
        LoadState("old.pvsm")
        SaveState("new.pvsm")
        flow, run, preview, errors = map(update, map(FindSource, ["flow", "run.flowmend", "preview", "errors"]))
        tell(field=len(array(flow, "p_modified")), probes=len(points(flow, 2)), suggested=len(points(flow, 6)))
        tell(times=list(run.TimestepValues), preview=str(preview.Status), errors=str(errors.Status))
        tell(views=len(GetRenderViews()))
    """)
    assert "ERR|" not in result.stderr
    (settings, shown), (kept, still_shown) = contents("old.pvsm"), contents("new.pvsm")
    assert len(settings) > 100 and settings["flow", "Steps"] == ["600"]
    assert {key: kept.get(key) for key in settings} == settings
    assert len(shown) > 7 and still_shown == shown
    found = facts()
    assert [found[name] for name in ("field", "probes", "suggested", "views")] == [121, 80, 4, 4]
    assert found["times"] == pytest.approx([0, 1, 2], abs=0.02)
    assert "Walls: 1." in found["preview"]
    assert float(found["errors"].split()[2]) < 3


def test_every_released_property_still_exists(released):
    saved = ElementTree.parse("old.pvsm").iterfind(".//ServerManagerState/Proxy")
    names = {
        proxy.get("type"): [own.get("name") for own in proxy.iterfind("Property")]
        for proxy in saved
        if proxy.get("type").startswith("Flowmend")
    }
    pvpython(f"""
        for kind, names in {names}.items():
            proxy = servermanager.ProxyManager().GetPrototypeProxy("sources" if kind in ("FlowmendReader", "FlowmendRun") else "filters", kind)
            tell(**{{kind: [name for name in names if proxy.GetProperty(name) is None]}})
    """)
    assert facts() == {
        f"Flowmend{kind}": [] for kind in ("Reader", "Run", "Reconstruct", "Compare")
    }
