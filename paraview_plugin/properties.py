"""The panels' XML, and the setters behind it, made from the settings' one declaration."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import fields
from itertools import combinations
from typing import Any
from xml.sax.saxutils import escape, quoteattr

from flowmend.settings import GROUPS, OPTIONS

AUTO, NONE = "auto", "none"
DEFAULTS = {f.name: f.default for group in GROUPS for f in fields(group)}
ZERO_MEANS_DEFAULT = ("bounds", "axis", "time_range")  # besides the numbers that must be positive


def element(tag: str, *children: str, **attributes: Any) -> str:
    listed = "".join(f" {name}={quoteattr(str(value))}" for name, value in attributes.items())
    return f"<{tag}{listed}>{''.join(children)}</{tag}>"


def _property(
    kind: str, name: str, help: str, *children: str, basic: bool = False, **attributes: Any
) -> str:
    attributes = {
        "command": f"Set{name}",
        "panel_visibility": "default" if basic else "advanced",
        **attributes,
    }
    return element(
        f"{kind}Property",
        *children,
        element("Documentation", escape(help)),
        name=name,
        **attributes,
    )


def _camel(name: str) -> str:
    return name.title().replace("_", "")


def switch(name: str, help: str, on: bool = False, basic: bool = False) -> str:
    domain = element("BooleanDomain", name="bool")
    return _property(
        "IntVector", name, help, domain, basic=basic, number_of_elements=1, default_values=int(on)
    )


def button(name: str, help: str, **attributes: Any) -> str:
    attributes = {"command": name, "panel_widget": "command_button", **attributes}
    return _property("", name, help, **attributes)


def path(name: str, help: str, hint: str = "", basic: bool = False) -> str:
    extras = element("FileListDomain", name="files"), element("Hints", hint)
    return _property(
        "StringVector", name, help, *extras, basic=basic, number_of_elements=1, default_values=""
    )


def array(name: str, help: str) -> str:
    source = element("RequiredProperties", element("Property", name="Input", function="Input"))
    domain = element("ArrayListDomain", source, name="array_list", none_string=AUTO)
    return _property(
        "StringVector", name, help, domain, basic=True, number_of_elements=1, default_values=AUTO
    )


def source(name: str, port: int, help: str, optional: bool = True, basic: bool = True) -> str:
    groups = [element("Group", name=group) for group in ("sources", "filters")]
    children = [
        element("ProxyGroupDomain", *groups, name="groups"),
        element("DataTypeDomain", element("DataType", value="vtkDataSet"), name="input_type"),
        element("Hints", "<Optional/>" * optional),
    ]
    selector = {"null_on_empty": 1, "panel_widget": "input_selector"} if optional else {}
    if not port:
        children.append(
            element("InputArrayDomain", name="input_array", attribute_type="any", optional=1)
        )
    return _property(
        "Input",
        name,
        help,
        *children,
        basic=basic,
        command="SetInputConnection",
        port_index=port,
        **selector,
    )


def outputs(names: Sequence[str]) -> str:
    return "".join(
        element("OutputPort", name=name, index=index) for index, name in enumerate(names)
    )


def _information(name: str, help: str, *children: str, **attributes: Any) -> str:
    return _property(
        "StringVector",
        name,
        help,
        "<SimpleStringInformationHelper/>",
        *children,
        command=f"Get{name}",
        number_of_elements=1,
        information_only=1,
        default_values="",
        **attributes,
    )


STATUS = _information("Status", "What happened at the last update.")
REPORT = _information(
    "Report",
    "The status or, once there is a result, its verdict and main figures.",
    element("Hints", element("Widget", type="multi_line")),
    basic=True,
)
REVOLVE = _property(
    "DoubleVector",
    "Revolve",
    "Degrees to sweep an axisymmetric result round its Axis: 360, or 270 for a cutaway. "
    "Zero gives the plane.",
    basic=True,
    number_of_elements=1,
    default_values=0,
)
TIMES = element(
    "DoubleVectorProperty",
    "<TimeStepsInformationHelper/>",
    name="TimestepValues",
    information_only=1,
    repeatable=1,
)


def setting(name: str, basic: bool = False, help: str = "") -> str:
    option, label = OPTIONS[name], _camel(name)
    basic, help = basic or option.basic, help or option.help
    if option.kind is bool:
        return switch(label, help, basic=basic)
    if option.choices:
        choices = _choices(name)
        domain = element(
            "StringListDomain", *(element("String", value=c) for c in choices), name="list"
        )
        default = DEFAULTS[name] or choices[0]
        return _property(
            "StringVector",
            label,
            help,
            domain,
            basic=basic,
            number_of_elements=1,
            default_values=default,
        )
    if option.kind is str:
        return _property(
            "StringVector", label, help, basic=basic, number_of_elements=1, default_values=""
        )
    kind = "IntVector" if option.kind is int else "DoubleVector"
    if _is_list(name):
        help += f" Give {' '.join(option.parts)}." * bool(option.parts)
        help += " A plane needs no Z." * bool(option.in_plane)
        repeated = {
            "repeat_command": 1,
            "number_of_elements_per_command": 1,
            "clean_command": f"Clear{label}",
        }
        return _property(
            kind,
            label,
            f"{help} Empty means not given.",
            basic=basic,
            command=f"Add{label}",
            **repeated,
        )
    parts, further = option.parts, ""
    if option.in_plane:  # saved states have only the plane's numbers under this name
        parts, depth = parts[: option.in_plane], parts[option.in_plane :]
        further = _numbers(
            kind, f"{label}Z", f"The {name} of a volume along z.", depth, None, basic
        )
    return _numbers(kind, label, help, parts, DEFAULTS[name], basic) + further


def _numbers(
    kind: str, label: str, help: str, parts: Sequence[str], default: Any, basic: bool
) -> str:
    help += f" Give {' '.join(parts)}." * bool(parts) + " Zero means not given." * (default is None)
    labels = (element("ComponentLabel", component=i, label=k) for i, k in enumerate(parts))
    hints = element("Hints", element("ShowComponentLabels", *labels)) * bool(parts)
    size = len(parts) or 1
    values = " ".join([str(default or 0)] * size)
    return _property(
        kind, label, help, hints, basic=basic, number_of_elements=size, default_values=values
    )


def _choices(name: str) -> list[str]:
    option = OPTIONS[name]
    if option.several:
        sizes = range(1, len(option.choices) + 1)
        return [NONE, *(" ".join(some) for n in sizes for some in combinations(option.choices, n))]
    return [AUTO] * (DEFAULTS[name] is None) + list(option.choices)


def _is_list(name: str) -> bool:
    """ParaView's numbers cannot be blank. Where 0 is a value like any other, an empty list is."""
    option = OPTIONS[name]
    numeric = option.kind in (int, float) and DEFAULTS[name] is None
    return numeric and not option.positive and name not in ZERO_MEANS_DEFAULT


def chosen_options(values: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """From what the setters got to the options that were given."""
    options = {}
    for name in names:
        option, value = OPTIONS[name], values.get(_camel(name))
        if any(depth := values.get(f"{_camel(name)}Z", ())):
            value = (*(value or (0,) * option.in_plane), *depth)
        if option.several:
            value = [word for word in (value or "").split() if word != NONE]
        elif _is_list(name):
            value = value[0] if value and len(value) == 1 and not option.parts else value or None
        elif value == AUTO or not (any(value) if isinstance(value, tuple) else value):
            value = None
        if value is not None:
            options[name] = value
    return options


def view(values: dict[str, Any], time: float | None, mesh: str | None = None) -> dict[str, Any]:
    """How a run is shown. A change of these costs no more than an evaluation."""
    resolution = chosen_options(values, ["resolution"]).get("resolution")
    return {"time": time, "mesh": mesh, "resolution": resolution, "revolve": values.get("Revolve")}


class Properties:
    """ParaView calls SetX, or ClearX and AddX, for each property X; all land in `values`."""

    values: dict[str, Any]

    def changed(self) -> None:
        raise NotImplementedError

    def __getattr__(self, method: str) -> Any:
        verb = next((verb for verb in ("Set", "Add", "Clear") if method.startswith(verb)), None)
        if verb is None:
            raise AttributeError(method)
        name = method[len(verb) :]

        def setter(*parts: Any) -> None:
            if verb == "Set":
                self.values[name] = parts if len(parts) > 1 else parts[0]
            else:
                self.values[name] = [*self.values.get(name, ()), *parts] if verb == "Add" else []
            self.changed()

        return setter
