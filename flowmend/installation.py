"""Register the plugin with the user's ParaView, and undo that."""

import json
import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from xml.sax.saxutils import escape

from flowmend.errors import SetupError
from flowmend.launch import ENTRY, PLUGIN, ask, find_program
from flowmend.paraview_plugin.child import interpreter_file, settings_folder
from flowmend.scratch import drafted

Changes = dict[str, dict[str, str | None]]
ASK_PARAVIEW = """
import json, site
from paraview.servermanager import vtkSMProxyManager as manager
version = [manager.GetVersionMajor(), manager.GetVersionMinor(), manager.GetVersionPatch()]
print(json.dumps([site.getusersitepackages(), ".".join(map(str, version))]))
"""
LISTED = re.compile(r'<Plugin name=\\"Flowmend\\".*?/>')  # as Qt quotes it in its settings


def _places() -> tuple[Path, Path]:
    """The start-up file of ParaView's Python, and the GUI's settings."""
    answer = ask([find_program("pvpython"), "-c", ASK_PARAVIEW])
    if answer.returncode:
        raise SetupError(
            f"pvpython failed ({answer.stderr.strip()[-200:]}). Run `flowmend doctor`."
        )
    packages, version = json.loads(answer.stdout.splitlines()[-1])
    name = "ParaView" + version * version.startswith("5.")  # from 6 on, all versions share them
    return Path(packages, "flowmend.pth"), settings_folder() / "ParaView" / f"{name}.ini"


def install() -> str:
    startup, settings = _places()
    script = ascii(str(PLUGIN / "startup" / "autoload.py"))
    # If Flowmend is deleted without --undo, the line does nothing.
    run = f"exec(open({script}, 'rb').read(), {{'__file__': {script}}})"
    line = f"import os; os.path.isfile({script}) and {run}\n"
    contents = {
        interpreter_file(): sys.executable,
        startup: line,
        settings: _with_plugin(LISTED.sub("", _read(settings) or "")),
    }
    changes = _changes()
    for path, text in contents.items():
        before = _original(path, changes, settings) if str(path) in changes else _read(path)
        changes[str(path)] = {"before": before, "after": text}
    _replace(_journal(), json.dumps(changes))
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
    changes, done = _changes(), []
    for path in (interpreter_file(), startup, settings):
        if (original := _original(path, changes, settings)) != _read(path):
            _replace(path, original)
            done.append(f"{'Removed' if original is None else 'Restored'} {path}.")
    _replace(_journal(), None)
    return "\n".join(done) or "The plugin was not installed."


def is_installed() -> bool:
    return _journal().exists()


def _journal() -> Path:
    return interpreter_file().with_name("installed.json")


def _changes() -> Changes:
    """Each file's text before and after the installation."""
    with suppress(ValueError):
        return dict(json.loads(_read(_journal()) or ""))
    return {}


def _original(path: Path, changes: Changes, settings: Path) -> str | None:
    """What the file would hold had the plugin not been installed. Later changes stay."""
    text, change = _read(path), changes.get(str(path))
    if change and text == change["after"]:
        return change["before"]
    return LISTED.sub("", text) if text is not None and path == settings else None


def _read(path: Path) -> str | None:
    return path.read_bytes().decode("utf-8", "surrogateescape") if path.exists() else None


def _replace(path: Path, text: str | None) -> None:
    """A link stays a link, and a file keeps its permissions."""
    if text is None:
        path.unlink(missing_ok=True)
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with drafted(path) as draft:
        draft.write_bytes(text.encode("utf-8", "surrogateescape"))
        if path.exists():
            shutil.copymode(path, draft)


def _with_plugin(text: str) -> str:
    """The GUI keeps a list of plugins as XML, in one line, under the path of its program."""
    program = Path(find_program("paraview")).resolve()
    # In Kitware's builds for Linux, paraview merely starts paraview-real.
    program = next(program.parent.glob("paraview-real"), program)
    key = "".join(map(_in_key, f"Local:{program.as_posix()}")) + "="
    filename = (
        escape(ENTRY.as_posix(), {'"': "&quot;"}).encode("ascii", "xmlcharrefreplace").decode()
    )
    plugin = f'<Plugin name="Flowmend" filename="{filename}" auto_load="1"/>'.replace('"', '\\"')
    if found := re.search(rf"^{re.escape(key)}.*(?=</Plugins>)", text, re.MULTILINE):
        return text[: found.end()] + plugin + text[found.end() :]
    text = re.sub(rf"^{re.escape(key)}.*\n?", "", text, flags=re.MULTILINE)  # a list with no plugin
    end = "\r\n" if "\r\n" in text else "\n"
    before, _, after = text.partition(f"[PluginsList]{end}")
    return f'{before}{end}[PluginsList]{end}{key}"<Plugins>{plugin}</Plugins>"{end}{after}'


def _in_key(letter: str) -> str:
    """As Qt spells it in the key of a setting."""
    if re.fullmatch(r"[\w./-]", letter, re.ASCII):
        return letter.replace("/", "\\")
    return f"%{ord(letter):02X}" if ord(letter) < 256 else f"%U{ord(letter):04X}"
