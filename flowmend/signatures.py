"""Show a function's `**options` one by one, to `help` and to notebooks."""

import inspect
import textwrap
from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeVar

from flowmend.settings import OPTIONS, Cluster, Reading, Settings

Function = TypeVar("Function", bound=Callable[..., Any])


def listing_options(*groups: type[Settings | Reading | Cluster]) -> Callable[[Function], Function]:
    declared = [setting for group in groups for setting in fields(group)]

    def listed(function: Function) -> Function:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        keyword = inspect.Parameter.KEYWORD_ONLY
        own += [inspect.Parameter(s.name, keyword, default=s.default) for s in declared]
        vars(function)["__signature__"] = signature.replace(parameters=own)
        entries = (f"{s.name} : {_form(s.name)}\n{_help(s.name)}" for s in declared)
        function.__doc__ = "\n".join([f"{inspect.getdoc(function)}\n\nOptions\n-------", *entries])
        return function

    return listed


def _form(name: str) -> str:
    option = OPTIONS[name]
    if option.parts:
        return f"({', '.join(option.parts)})"
    choices = ", ".join(map(repr, option.choices))
    return f"{'any' if option.several else 'one'} of {choices}" if choices else option.kind.__name__


def _help(name: str) -> str:
    return textwrap.indent(textwrap.fill(OPTIONS[name].help, 84), "    ")
