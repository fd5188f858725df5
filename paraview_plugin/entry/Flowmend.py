"""The file that ParaView loads. It runs every .py in this folder, so this one stands alone."""

import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

from paraview.util.vtkAlgorithm import smhint, smproperty, smproxy


def _import_package(name: str, folder: Path) -> None:
    """By location: on sys.path, the backend's numpy and VTK would shadow ParaView's."""
    spec = spec_from_file_location(name, folder / "__init__.py")
    if name not in sys.modules and spec and spec.loader:
        sys.modules[name] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])


_plugin = Path(__file__).resolve().parents[1]
_checkout = _plugin.with_name("flowmend")
_import_package("flowmend", _checkout if _checkout.is_dir() else _plugin.parent)
_import_package("flowmend.paraview_plugin", _plugin)

from flowmend.paraview_plugin import spare  # noqa: E402

spare.start()  # before the imports that take time

from flowmend.paraview_plugin import client, compare, readers, reconstruct  # noqa: E402

client.watch()


@smproxy.filter(name="FlowmendReconstruct", label="Flowmend Reconstruct", support_reload=False)
@smhint.xml(reconstruct.HINTS + '<LiveSource interval="250"/><ShowInMenu category="Flowmend"/>')
@smproperty.xml(reconstruct.PANEL)
class FlowmendReconstruct(reconstruct.Reconstruct):
    pass


@smproxy.filter(name="FlowmendCompare", label="Flowmend Compare", support_reload=False)
@smhint.xml(compare.HINTS + '<ShowInMenu category="Flowmend"/>')
@smproperty.xml(compare.PANEL)
class FlowmendCompare(compare.Compare):
    pass


@smproxy.reader(
    name="FlowmendReader",
    label="Flowmend Reader",
    extensions=readers.EXTENSIONS,
    file_description="Flowmend Reader: tables, PIV and Nektar++ files",
    support_reload=False,
)
@smproperty.xml(readers.FILE_PANEL)
class FlowmendReader(readers.FileReader):
    pass


@smproxy.reader(
    name="FlowmendRun",
    label="Flowmend Run",
    extensions="flowmend",
    file_description="Flowmend runs",
    support_reload=False,
)
@smhint.xml(reconstruct.HINTS)
@smproperty.xml(readers.RUN_PANEL)
class FlowmendRun(readers.RunReader):
    pass
