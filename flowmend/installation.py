"""Register the plugin with the user's ParaView, and undo that."""

import json
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote
from xml.sax.saxutils import escape

from flowmend.errors import SetupError
from flowmend.launch import ENTRY, PLUGIN, find_program
from flowmend.paraview_plugin.child import interpreter_file

ASK_PARAVIEW = """
import json, site
from paraview.servermanager import vtkSMProxyManager as manager
version = [manager.GetVersionMajor(), manager.GetVersionMinor(), manager.GetVersionPatch()]
print(json.dumps([site.getusersitepackages(), ".".join(map(str, version))]))
"""
LISTED = re.compile(r'<Plugin name=\\"Flowmend\\".*?/>')  # as Qt quotes it in its settings


def _places() -> tuple[Path, Path]:
    """The start-up file of ParaView's Python, and the GUI's settings."""
    command = [find_program("pvpython"), "-c", ASK_PARAVIEW]
    answer = subprocess.run(
        command, capture_output=True, text=True, stdin=subprocess.DEVNULL, check=False
    )
    if answer.returncode:
        raise SetupError(
            f"pvpython failed ({answer.stderr.strip()[-200:]}). Run `flowmend doctor`."
        )
    packages, version = json.loads(answer.stdout.splitlines()[-1])
    settings = interpreter_file().parents[1] / "ParaView" / f"ParaView{version}.ini"
    return Path(packages, "flowmend.pth"), settings


def install() -> str:
    startup, settings = _places()
    script = ascii(str(PLUGIN / "startup" / "autoload.py"))
    # If Flowmend is deleted without --undo, the line does nothing.
    run = f"exec(open({script}).read(), {{'__file__': {script}}})"
    line = f"import os; os.path.isfile({script}) and {run}\n"
    contents = {
        interpreter_file(): sys.executable,
        startup: line,
        settings: _with_plugin(_without_plugin(settings)),
    }
    for path, text in contents.items():
        _replace(path, text)
    return (
        f"Wrote {interpreter_file()}: the backend's Python.\n"
        f"Wrote {startup}: loads the plugin in pvpython and pvbatch.\n"
        f"Added the plugin to {settings}: loads it in the GUI, which must not be open now.\n"
        "Undo this with `flowmend install --undo`."
    )


def uninstall() -> str:
    startup, settings = _places()
    done = [f"Removed {path}." for path in (interpreter_file(), startup) if path.exists()]
    interpreter_file().unlink(missing_ok=True)
    startup.unlink(missing_ok=True)
    if settings.exists() and (text := _without_plugin(settings)) != _read(settings):
        _replace(settings, text)
        done.append(f"Took the plugin out of {settings}.")
    return "\n".join(done) or "The plugin was not installed."


def _read(path: Path) -> str:
    return path.read_text("utf-8", "surrogateescape") if path.exists() else ""


def _replace(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.draft")
    draft.write_text(text, "utf-8", "surrogateescape")
    draft.replace(path)


def _without_plugin(settings: Path) -> str:
    return LISTED.sub("", _read(settings))


def _with_plugin(text: str) -> str:
    """The GUI keeps a list of plugins as XML, in one line, under the folder of its program."""
    folder = Path(find_program("paraview")).resolve().parent
    key = quote(f"Local:{folder}", safe="/").replace("/", "\\") + "="
    filename = (
        escape(str(ENTRY), {'"': "&quot;", "\\": "/"}).encode("ascii", "xmlcharrefreplace").decode()
    )
    plugin = f'<Plugin name="Flowmend" filename="{filename}" auto_load="1"/>'.replace('"', '\\"')
    if found := re.search(rf"^{re.escape(key)}.*(?=</Plugins>)", text, re.MULTILINE):
        return text[: found.end()] + plugin + text[found.end() :]
    text = re.sub(rf"^{re.escape(key)}.*\n?", "", text, flags=re.MULTILINE)  # a list with no plugin
    before, _, after = text.partition("[PluginsList]\n")
    return f'{before}\n[PluginsList]\n{key}"<Plugins>{plugin}</Plugins>"\n{after}'
