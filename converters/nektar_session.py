"""What a Nektar++ session states: the viscosity, and which boundaries are no-slip walls."""

import ast
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any
from xml.etree.ElementTree import Element

OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


def parameters(documents: Sequence[Element]) -> dict[str, float]:
    """By lower-case name. Those that are more than arithmetic are left out."""
    known = {"pi": math.pi}
    for document in documents:
        for entry in document.iterfind("CONDITIONS/PARAMETERS/P"):
            name, _, expression = (entry.text or "").partition("=")
            if (value := _value(expression, known)) is not None:
                known[name.strip().lower()] = value
    return known


def no_slip_regions(documents: Sequence[Element], volume: bool = False) -> list[str]:
    known = parameters(documents)
    return [
        region.attrib["REF"].strip()
        for document in documents
        for region in document.iterfind("CONDITIONS/BOUNDARYCONDITIONS/REGION")
        if {"u", "v", *["w"] * volume}
        <= {d.get("VAR") for d in region.iterfind("D") if _value(d.get("VALUE", ""), known) == 0}
    ]


def _value(expression: str, known: dict[str, float]) -> float | None:
    def evaluate(node: ast.expr) -> float:
        match node:
            case ast.Constant(value=int() | float() as number):
                return float(number)
            case ast.Name(id=name):
                return known[name]
            case ast.UnaryOp(op=sign, operand=operand):
                return float(OPERATORS[type(sign)](evaluate(operand)))
            case ast.BinOp(left=left, op=operation, right=right):
                return float(OPERATORS[type(operation)](evaluate(left), evaluate(right)))
            case ast.Call(func=ast.Name(id="sqrt"), args=[argument]):
                return math.sqrt(evaluate(argument))
        raise ValueError(node)

    try:
        return evaluate(ast.parse(expression.strip().lower().replace("^", "**"), mode="eval").body)
    except SyntaxError, KeyError, ValueError, ArithmeticError:
        return None
