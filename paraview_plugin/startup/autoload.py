"""`flowmend install` has every Python of the user's run this file. It acts only inside ParaView.

pvpython and pvbatch keep no list of plugins, so this loads ours when `paraview.simple` is imported.
"""

import os
import sys
from typing import Any

HERE = os.path.dirname(__file__)
PROGRAMS = ("vtkpython", "pvpython", "pvbatch", "pvserver", "paraview")


class AfterSimple:
    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        if name != "paraview.simple":
            return None
        from importlib.util import find_spec

        sys.meta_path.remove(self)
        spec: Any = find_spec(name)
        execute = spec.loader.exec_module

        def execute_and_load(simple: Any) -> None:
            execute(simple)
            if simple.servermanager.ActiveConnection and not hasattr(simple, "FlowmendReconstruct"):
                simple.LoadPlugin(os.path.join(os.path.dirname(HERE), "entry", "Flowmend.py"))

        spec.loader.exec_module = execute_and_load
        return spec


if os.path.basename(sys.executable).lower().startswith(PROGRAMS):
    import runpy

    runpy.run_path(os.path.join(HERE, "getargspec.py"))
    sys.meta_path.insert(0, AfterSimple())
