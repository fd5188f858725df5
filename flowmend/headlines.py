"""A run's summary in a few lines, as the command line prints and the filter shows it."""

from typing import Any

import numpy as np

Summary = dict[str, Any]
FIGURES = ("period", "Strouhal", "force", "force_N_per_m", "lift", "Cd", "Cl")


def headlines(summary: Summary) -> dict[str, str]:
    lines = {
        "model": summary["model"],
        "probes": _probes(summary["probes"]),
        "misfit": ", ".join(f"{name} {value:.2g}" for name, value in summary["misfit"].items()),
        "check": _check(summary["check"]),
        "extrapolated": f"{summary['check']['extrapolated']:.0%} of the area",
    }
    if divergence := summary["divergence"]:
        share = divergence["share_of_vorticity"]
        lines["divergence"] = f"{divergence['rms']:.2g} in the probes, {share:.1%} of the vorticity"
    for name in dict.fromkeys(("viscosity", *summary["settings"]["identify"])):
        lines[name] = _figure(summary, name) or "not determined by these data"
    if summary.get("steady"):
        lines["period"] = "none: the flow is steady"
    lines |= {name: text for name in FIGURES if (text := _figure(summary, name))}
    if not all(wall["layer_resolved"] for wall in summary["walls"]):
        lines["walls"] = "no friction: the probes do not resolve the wall layer"
    if "lift" in summary:
        name = "Cl" if "Cl" in summary else "lift"
        found = summary["control_volumes"][name]
        if found["mean"] is not None:
            lines["forces"] = (
                f"from control volumes; {name} {found['lowest']:.4g} to {found['highest']:.4g}"
            )
    lines["pressure"] = summary["pressure_reference"]
    lines["training"] = (
        f"{summary['seconds']:.0f} s on the {summary['device']}; {summary['stop_reason']}"
    )
    return lines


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
    share = check["error"] / check["speed"]
    text = f"{check['probes']} held-out probes are missed by {share:.2%} of the speed"
    if check["spline_error"] is None:
        return text
    return f"{text}; by a spline, {check['spline_error'] / check['speed']:.2%}"


def _figure(summary: Summary, name: str) -> str:
    values = np.ravel(summary.get(name, [None]))
    if None in values:
        return ""
    texts = [f"{value:.5g}" for value in values]
    if interval := summary.get("intervals", {}).get(name):
        halves = np.ptp(np.reshape(interval, (-1, 2)), axis=1) / 2
        texts = [f"{text} ± {half:.2g}" for text, half in zip(texts, halves, strict=True)]
    return ", ".join(texts)
