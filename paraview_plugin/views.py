"""Displays and layouts. These need ParaView's client, and a display to draw on."""

from __future__ import annotations

from typing import Any

from flowmend.errors import InputError

SHOWN = ("Field", "Walls", "Probes", "Progress", "Suggestions", "Errors", "Section")
# For the status of each further filter: a corner, and then heights at the left edge.
CORNERS, TEXT_HEIGHTS = ("Upper Left Corner", "Lower Left Corner"), (0.7, 0.55, 0.4, 0.25)
SECTION = 8  # the reconstruction's port
STATUS_ROOM = 0.12  # of the view's height


def bring_into_view(source: Any) -> None:
    """Apply shows a new source in the active view, even if that is a spreadsheet."""
    from paraview import simple

    active, shown = simple.GetActiveView(), simple.servermanager.GetRepresentation
    if active is None or active in simple.GetRenderViews():
        return
    if any(shown(source, view) for view in simple.GetViews()):  # as a state has it
        return
    view = next(iter(simple.GetRenderViews()), None)
    if view is None:
        simple.AssignViewToLayout(view := simple.CreateRenderView())
    for port in range(source.GetNumberOfOutputPorts()):
        if source.GetOutputPortName(port) in SHOWN or not port:
            simple.Show(source[port], view)
    if source.GetProperty("Input"):
        simple.Hide(source.Input, view)
    elif source.GetDataInformation().GetNumberOfPoints():
        _face(view, source)
    simple.SetActiveView(view)


def follow(reconstruction: Any, first: bool) -> bool:
    """ParaView chose colours and camera when the output was still empty, and never rescales.

    Returns whether there is a field in a view.
    """
    from paraview import simple

    seen, found = False, reconstruction.GetDataInformation()
    for view in simple.GetRenderViews() if found.GetNumberOfPoints() else ():
        display = simple.servermanager.GetRepresentation(reconstruction, view)
        if not display or not display.Visibility:
            continue
        seen = True
        volume = reconstruction[SECTION].GetDataInformation().GetNumberOfPoints() > 0
        section = simple.servermanager.GetRepresentation(reconstruction[SECTION], view)
        if first and not display.ColorArrayName[1]:
            simple.ColorBy(display, ("POINTS", "velocity", "Magnitude"))
            display.SetScalarBarVisibility(view, True)
            _face(view, reconstruction[SECTION if volume else 0], headroom=STATUS_ROOM)
            if status := simple.servermanager.GetRepresentation(reconstruction[5], view):
                status.Justification = "Left"
            for port in (1, 2):
                if marks := simple.servermanager.GetRepresentation(reconstruction[port], view):
                    _as_marks(marks)
            if volume:
                _open_up(reconstruction, view)
        if volume and section and section.ColorArrayName[1]:
            _rescale(section, reconstruction[SECTION])
        if (volume or reconstruction.Revolve) and view.InteractionMode == "2D":
            view.InteractionMode = "3D"
        if display.ColorArrayName[1]:
            _rescale(display, reconstruction)
    return seen


def _open_up(reconstruction: Any, view: Any) -> None:
    """A volume's outside would hide all else, so it gives way to its section and its walls."""
    from paraview import simple

    field, walls, section = (simple.Show(reconstruction[i], view) for i in (0, 1, SECTION))
    field.Representation = "Outline"
    simple.ColorBy(section, ("POINTS", "velocity", "Magnitude"))
    walls.AmbientColor = walls.DiffuseColor = [0.85, 0.85, 0.85]
    walls.BackfaceRepresentation = "Cull Backface"  # a vessel shows its far side, a body its near
    view.CameraParallelProjection = 0
    for turn, degrees in (("Azimuth", -25), ("Elevation", 20)):
        getattr(view.GetActiveCamera(), turn)(degrees)
    view.ResetCamera()


def _rescale(display: Any, source: Any) -> None:
    """By the source's own range: the view's copy of the data may be an update behind."""
    array, colours = source.PointData[display.ColorArrayName[1]], display.LookupTable
    if array is not None and colours and colours.AutomaticRescaleRangeMode != "Never":
        whole = array.GetNumberOfComponents() > 1 and colours.VectorMode == "Magnitude"
        part = min(
            colours.SMProxy.GetProperty("VectorComponent").GetElement(0),
            array.GetNumberOfComponents() - 1,
        )
        low, high = array.GetRange(-1 if whole else part)
        if low <= high:
            colours.RescaleTransferFunction(low, high)


def source_of(display: Any) -> Any:
    given = display.GetProperty("Input")
    return given.GetProxy(0) if given.GetNumberOfProxies() else None


def make_room(text: Any, texts: list[Any]) -> None:
    """Move a filter's status off those of the earlier filters."""
    from paraview.servermanager import vtkSMPropertyHelper as Value

    earlier = {source_of(own).GetGlobalID() for own in texts}
    rank = sum(number < source_of(text).GetGlobalID() for number in earlier)
    place = Value(text, "WindowLocation")
    if rank and place.GetAsString() == CORNERS[0]:
        place.Set(CORNERS[1] if rank == 1 else "Any Location")
        Value(text, "Position").Set([0.005, TEXT_HEIGHTS[(rank - 2) % len(TEXT_HEIGHTS)]], 2)
        text.UpdateVTKObjects()


def _as_marks(display: Any) -> None:
    few = display.Input.GetDataInformation().GetNumberOfPoints() <= 400
    display.PointSize, display.LineWidth = 5 if few else 1, 2
    display.ColorArrayName = ["POINTS", ""]
    display.AmbientColor = display.DiffuseColor = [0, 0, 0]


def _face(view: Any, source: Any, headroom: float = 0) -> None:
    """Look straight at the plane of the data, and fill the view but for a share at its top."""
    bounds = source.GetDataInformation().GetBounds()
    sides = [high - low for low, high in zip(bounds[::2], bounds[1::2])]
    centre = [(high + low) / 2 for low, high in zip(bounds[::2], bounds[1::2])]
    normal = 2 - sides[::-1].index(min(sides))
    across, up = (axis for axis in range(3) if axis != normal)
    away = 3 * max(sides) * (-1 if normal == 1 else 1)
    width, height = view.ViewSize
    scale = 0.53 * max(sides[up] / (1 - headroom), sides[across] * height / width)
    centre[up] += headroom * scale
    view.CameraFocalPoint = centre
    view.CameraPosition = [value + away * (axis == normal) for axis, value in enumerate(centre)]
    view.CameraViewUp = [float(axis == up) for axis in range(3)]
    view.CameraParallelProjection, view.CameraParallelScale = 1, scale


def side_by_side(comparison: Any, field: str = "speed", size: tuple[int, int] | None = None) -> Any:
    """A layout of reference, reconstruction and error, with linked cameras. Returns the layout."""
    from paraview import simple

    comparison.UpdatePipeline(simple.GetTimeKeeper().Time)
    if not (arrays := comparison.PointData.keys()):
        raise InputError(
            "There is no comparison to show yet. Choose the Reference, Apply, and let training end."
        )
    if f"{field}_reference" not in arrays:
        known = [own.removesuffix("_reference") for own in arrays if own.endswith("_reference")]
        raise InputError(f"{field!r} was not compared. Choose one of {', '.join(known)}.")
    layout = simple.CreateLayout("Flowmend comparison")
    layout.SplitHorizontal(0, 1 / 3)
    layout.SplitHorizontal(2, 1 / 2)
    error = "velocity_error" if field == "speed" else f"{field}_error"
    panels = {
        1: ("Reference", f"{field}_reference"),
        5: ("Reconstruction", field),
        6: ("Error", error),
    }
    shared = simple.GetColorTransferFunction(field)
    views = []
    for cell, (title, name) in panels.items():
        view = simple.CreateRenderView(OrientationAxesVisibility=0, InteractionMode="2D")
        view.UseColorPaletteForBackground, view.Background = 0, [1, 1, 1]
        simple.AssignViewToLayout(view, layout, cell)
        display = simple.Show(
            comparison, view, ColorArrayName=["POINTS", name], Ambient=1, Diffuse=0
        )
        colours = display.LookupTable = (
            simple.GetColorTransferFunction(name) if name == error else shared
        )
        colours.ApplyPreset(_preset("Inferno" if name == error else "Viridis"), True)
        colours.AutomaticRescaleRangeMode = "Never"
        if name != field:
            colours.RescaleTransferFunction(*comparison.PointData[name].GetRange())
        display.SetScalarBarVisibility(view, True)
        _lay_flat(simple.GetScalarBar(colours, view))
        caption = simple.Text(registrationName=title, Text=title)
        simple.Show(caption, view, WindowLocation="Upper Center", Color=[0, 0, 0], FontSize=22)
        if title == "Reconstruction":
            _as_marks(simple.Show(comparison.Input[2], view))
        views.append(view)
    if size:
        layout.SetSize(*size)
    for view in views:
        simple.Render(view)
        _face(view, comparison)
    for view in views[1:]:
        simple.AddCameraLink(views[0], view, f"Flowmend {view.GetGlobalIDAsString()}")
    simple.SetActiveSource(comparison)
    return layout


def _preset(name: str) -> str:
    """ParaView 6.1 dropped the suffix."""
    from paraview.servermanager import vtkSMTransferFunctionPresets as Presets

    return name if Presets.GetInstance().HasPreset(name) else f"{name} (matplotlib)"


def _lay_flat(bar: Any) -> None:
    bar.AutoOrient, bar.Orientation, bar.WindowLocation = 0, "Horizontal", "Lower Center"
    bar.ScalarBarLength, bar.Title, bar.ComponentTitle = 0.7, "", ""
    bar.LabelColor, bar.AddRangeLabels = [0, 0, 0], 0
