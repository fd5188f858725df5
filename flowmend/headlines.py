"""A run's summary in a few lines, as the command line prints and the filter shows it."""

from typing import Any

import numpy as np

Summary = dict[str, Any]
# Each figure, and the quantities whose expected error may be its own
FIGURES = {
    **dict.fromkeys(("period", "Strouhal"), ("period",)),
    **dict.fromkeys(
        ("force", "force_N_per_m", "force_N", "lift", "Cd", "Cl", "Cs"), ("force", "lift")
    ),
}
WORDS = {"p": "pressure", "wall_p": "wall pressure"}
UNJUDGED = "none, since the run was saved before Flowmend gave any"


def headlines(summary: Summary) -> dict[str, str]:
    whole = "area" if summary["plane"] else "volume"
    lines = {
        "verdict": summary["verdict"] or UNJUDGED,
        "because": " ".join(summary["reasons"]),
        "expected error": _expected(summary),
        "model": f"{summary['model']}: {summary['model_reason']}",
        "Reynolds number": _reynolds(summary),
        "probes": _probes(summary["probes"]),
        "measured": _measured(summary),
        "not used": ", ".join(summary["unused"]),
        "misfit": ", ".join(f"{name} {value:.2g}" for name, value in summary["misfit"].items()),
        "noise": f"{summary['noise']:.2g}" if summary["noise"] else "",
        "check": _check(summary["check"]),
        "extrapolated": f"{summary['check']['extrapolated']:.0%} of the {whole}",
        "tiles": str(summary["tiles"]) if summary.get("tiles", 1) > 1 else "",
        "divergence": _divergence(summary["divergence"]),
        "wall layer": "; ".join(_layer(wall) for wall in summary["walls"] if wall.get("u_tau")),
    }
    for name in dict.fromkeys(("viscosity", *summary["settings"]["identify"])):
        lines[name] = _figure(summary, name, (name,)) or "not determined by these data"
    if summary.get("steady"):
        lines["period"] = "none: the flow is steady"
    lines |= {name: text for name, of in FIGURES.items() if (text := _figure(summary, name, of))}
    if "lift" in summary and summary["lift"] is not None:
        lines["forces"] = "from control volumes"
    if summary["verdict"] != "unsound":
        lines |= {f"no {WORDS.get(name, name)}": why for name, why in summary["left_out"].items()}
        lines["pressure"] = summary["pressure_reference"] * ("p" not in summary["left_out"])
    lines["training"] = (
        f"{summary['seconds']:.0f} s on the {summary['device']}; {summary['stop_reason']}"
    )
    return {name: text for name, text in lines.items() if text}


def verdict_in_words(summary: Summary) -> str:
    if summary["verdict"] != "sound":
        return " ".join(summary["reasons"]) or f"Verdict: {UNJUDGED}."
    missing = [WORDS.get(name, name) for name in summary["left_out"]]
    missing += summary.get("undetermined", ())
    left_out = f" Left out: {', '.join(missing)}." * bool(missing)
    return f"Sound. Expected error: {_expected(summary)}.{left_out}"


def _expected(summary: Summary) -> str:
    errors = summary["expected_error"].items()
    return ", ".join(f"{WORDS.get(name, name)} {_rough(error)} %" for name, error in errors)


def _rough(value: float) -> str:
    """An error is known to one digit, or to two if the first is a 1."""
    return _digits(value, 1 + f"{value:e}".startswith("1"))


def _share(part: float, whole: float) -> str:
    return f"{_digits(100 * part / whole, 2)} %"


def _digits(value: float, count: int) -> str:
    return str(np.format_float_positional(value, count, fractional=False, trim="-"))


def _reynolds(summary: Summary) -> str:
    if not summary["reynolds"]:
        return ""
    return "{}, on a speed of {speed:.3g} and a length of {length:.3g}".format(
        _digits(summary["reynolds"], 3), **summary["scales"]
    )


def _measured(summary: Summary) -> str:
    """Said only if it is less than usual, since a column may have gone unrecognised."""
    names = summary["measured"]
    return (
        ""
        if len({*names} & {*"uvw"}) > (1 if summary["plane"] else 2)
        else f"{' and '.join(names)} alone"
    )


def _layer(wall: Summary) -> str:
    source = "the probes" if wall["layer_resolved"] else "the law of the wall"
    return f"u_tau {wall['u_tau']:.2g} from {source}, probed from y+ {_digits(wall['y_plus'], 2)}"


def _probes(counts: dict[str, int]) -> str:
    dropped = [
        f"{count} {reason.replace('_', ' ')}"
        for reason, count in counts.items()
        if count and reason not in ("used", "wild", "taps")
    ]
    wild = f", {counts['wild']} of them wild" * bool(counts["wild"])
    return f"{counts['used']}{wild}" + f" (dropped: {', '.join(dropped)})" * bool(dropped)


def _check(check: Summary) -> str:
    if "error" not in check:
        return "none: no probes were held out"
    text = f"{check['probes']} held-out probes"
    text += ", in whole tracks, traverses, frames or clusters," if check["grouped"] else ""
    text += f" are missed by {_share(check['error'], check['speed'])} of the speed"
    if check["spline_error"] is not None:
        text += f"; by a spline, {_share(check['spline_error'], check['speed'])}"
    if check["stress_error"] is not None and check["stress"]:
        text += f"; their stresses by {_share(check['stress_error'], check['stress'])}"
    return text


def _divergence(found: Summary) -> str:
    if not found:
        return ""
    if not found["rms"]:
        return "none that the probes can show"
    return f"{found['rms']:.2g} in the probes, {found['share_of_vorticity']:.0%} of the vorticity"


def _figure(summary: Summary, name: str, quantities: tuple[str, ...]) -> str:
    values = np.ravel(summary.get(name, [None]))
    if None in values:
        return ""
    errors = [summary["expected_error"].get(quantity) for quantity in quantities]
    if not (percent := next(filter(None, errors), None)):
        return ", ".join(f"{value:.5g}" for value in values)
    # A small lift beside a large drag is as uncertain as the drag.
    parts = ("Cd", "Cl", "Cs")
    whole = [summary.get(own) or 0 for own in parts] if name in parts else values
    error = percent / 100 * float(np.linalg.norm(whole))
    return ", ".join(with_error(value, error) for value in values)


def with_error(value: float, error: float) -> str:
    """The value down to the last digit of its error."""
    if not error:
        return f"{value:.5g}"
    last = int(f"{error:e}".partition("e")[2]) - f"{error:e}".startswith("1")
    return " ± ".join(f"{round(own, -last) + 0:.{max(-last, 0)}f}" for own in (value, error))
