"""Displays and layouts. These need ParaView's client, and a display to draw on."""

from __future__ import annotations

from typing import Any


def follow(reconstruction: Any, first: bool) -> None:
    """ParaView chose colours and camera when the output was still empty, and never rescales."""
    from paraview import simple

    for view in simple.GetRenderViews():
        display = simple.servermanager.GetRepresentation(reconstruction, view)
        if not display or not display.Visibility:
            continue
        reconstruction.UpdatePipeline(view.ViewTime)
        if first and not display.ColorArrayName[1]:
            simple.ColorBy(display, ("POINTS", "velocity", "Magnitude"))
            display.SetScalarBarVisibility(view, True)
            _face(view, reconstruction)
            for port in (1, 2):
                if marks := simple.servermanager.GetRepresentation(reconstruction[port], view):
                    _as_marks(marks)
        if display.ColorArrayName[1]:
            display.RescaleTransferFunctionToDataRange(False, False)


def _as_marks(display: Any) -> None:
    few = display.Input.GetDataInformation().GetNumberOfPoints() <= 400
    display.PointSize, display.LineWidth = 5 if few else 1, 2
    display.ColorArrayName = ["POINTS", ""]
    display.AmbientColor = display.DiffuseColor = [0, 0, 0]


def _face(view: Any, source: Any) -> None:
    """Look straight at the plane of the data, and fill the view with it."""
    bounds = source.GetDataInformation().GetBounds()
    sides = [high - low for low, high in zip(bounds[::2], bounds[1::2])]
    centre = [(high + low) / 2 for low, high in zip(bounds[::2], bounds[1::2])]
    normal = sides.index(min(sides))
    across, up = (axis for axis in range(3) if axis != normal)
    away = 3 * max(sides) * (-1 if normal == 1 else 1)
    view.CameraFocalPoint = centre
    view.CameraPosition = [value + away * (axis == normal) for axis, value in enumerate(centre)]
    view.CameraViewUp = [float(axis == up) for axis in range(3)]
    view.CameraParallelProjection = 1
    width, height = view.ViewSize
    view.CameraParallelScale = 0.53 * max(sides[up], sides[across] * height / width)


def side_by_side(comparison: Any, field: str = "speed", size: tuple[int, int] | None = None) -> Any:
    """A layout of reference, reconstruction and error, with linked cameras. Returns the layout."""
    from paraview import simple

    comparison.UpdatePipeline(simple.GetTimeKeeper().Time)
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
        colours.ApplyPreset(
            "Inferno (matplotlib)" if name == error else "Viridis (matplotlib)", True
        )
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


def _lay_flat(bar: Any) -> None:
    bar.AutoOrient, bar.Orientation, bar.WindowLocation = 0, "Horizontal", "Lower Center"
    bar.ScalarBarLength, bar.Title, bar.ComponentTitle = 0.7, "", ""
    bar.LabelColor, bar.AddRangeLabels = [0, 0, 0], 0
