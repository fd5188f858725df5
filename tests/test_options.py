"""The one declaration of the settings reaches `help` and editors."""

import inspect
import pydoc
import sys
from dataclasses import fields

from support import ROOT, run

import flowmend
from flowmend.options import Options
from flowmend.settings import OPTIONS, Reading, Settings


def test_help_has_every_option_with_its_default_and_its_help():
    shown = " ".join(pydoc.render_doc(flowmend.reconstruct).split())
    parameters = inspect.signature(flowmend.reconstruct).parameters
    for setting in (*fields(Settings), *fields(Reading)):
        assert parameters[setting.name].default == setting.default
        assert OPTIONS[setting.name].help.replace(" ", "") in shown.replace(" ", "")
    assert "length_unit" in inspect.signature(flowmend.read).parameters
    assert "viscosity" not in inspect.signature(flowmend.read).parameters


def test_the_list_for_editors_is_up_to_date(tmp_path):
    run(sys.executable, ROOT / "scripts/options", tmp_path / "options.py")
    written = (tmp_path / "options.py").read_text("utf-8")
    assert written == (ROOT / "flowmend/options.py").read_text("utf-8"), "run scripts/options"
    assert Options.__optional_keys__ == OPTIONS.keys()
