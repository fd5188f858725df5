"""The `flowmend` command. Each subcommand imports what it needs, so that it starts fast."""

import argparse
import atexit
import gc
import io
import json
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import fields
from importlib.metadata import version
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import Any

import flowmend
from flowmend.errors import FlowmendError, UnsoundError
from flowmend.garbage import rarely_collected
from flowmend.settings import OPTIONS, Cluster, Option, Reading, Settings

MESH_HELP = "mesh of Nektar++ fields; repeat it to add the session, for its viscosity and walls"
PARAVIEW = ("paraview", "pvpython", "pvbatch", "pvserver")
NUMBER = re.compile(r"[-+]?[\d.]+(?:[eE][-+]?\d+)?")
UNSOUND = 3  # an exit status


@rarely_collected()
def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:
        arguments = sys.argv[1:]
        atexit.register(gc.freeze)  # or Python would take each object apart as it exits
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows gives a pipe a code page
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        if arguments and arguments[0] in PARAVIEW:
            from flowmend.launch import launch

            return launch(arguments[0], arguments[1:])
        options = vars(_parser(arguments).parse_args(arguments))
        return options.pop("action")(**options) or 0
    except (FlowmendError, OSError) as error:
        print(f"flowmend: {error}", file=sys.stderr)
        return UNSOUND if isinstance(error, UnsoundError) else 1
    except KeyboardInterrupt:
        print("flowmend: interrupted; nothing unfinished was written.", file=sys.stderr)
        return 130


def _parser(arguments: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "flowmend", description="Reconstruct a whole flow from a few probes."
    )
    parser.add_argument("--version", action="version", version=version("flowmend"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, action: Callable[..., int | None]) -> argparse.ArgumentParser:
        own = commands.add_parser(
            name, help=action.__doc__, description=action.__doc__, allow_abbrev=False
        )
        own.set_defaults(action=action)
        return own

    def with_mesh(own: argparse.ArgumentParser) -> argparse.ArgumentParser:
        own.add_argument("--mesh", action="append", type=Path, help=MESH_HELP)
        return own

    own = with_mesh(command("reconstruct", _reconstruct))
    own.add_argument("data", nargs="+", metavar="DATA", help="files, a folder or a pattern")
    own.add_argument(
        "-o", "--output", required=True, metavar="RUN", help="folder to save the run in"
    )
    own.add_argument(
        "--wall", action="append", metavar="FILE", help="outlines, surfaces such as STL, or a mesh"
    )
    own.add_argument("--pressure", metavar="FILE", help="pressure taps: positions, and p or Cp")
    own.add_argument("--start", metavar="RUN", help="an earlier run whose weights to begin with")
    _add_options(own, arguments, Settings)
    _add_options(own, arguments, Reading)
    _add_options(own, arguments, Cluster)

    own = with_mesh(command("evaluate", _evaluate))
    own.add_argument("run", metavar="RUN")
    where = own.add_mutually_exclusive_group()
    where.add_argument("--at", metavar="POINTS_OR_MESH", help="default: the run's grid")
    where.add_argument(
        "--revolve", type=float, metavar="DEGREES", help="sweep an axisymmetric flow round its axis"
    )
    own.add_argument(
        "--time",
        type=float,
        help="default: the points' times, else all; for a harmonic run, else the mean",
    )
    own.add_argument("-o", "--output", required=True, type=Path, metavar="FILE")
    _add_options(
        own, arguments, Reading, ("columns", "length_unit", "pixel_scale", "flip_y", "velocity")
    )

    own = with_mesh(command("compare", _compare))
    own.add_argument("run", metavar="RUN")
    own.add_argument("reference", nargs="+", metavar="REFERENCE")
    own.add_argument("--box", type=float, **_numbers("--box", OPTIONS["bounds"], arguments))
    own.add_argument("-o", "--output", type=Path, metavar="FILE", help="write the error fields")
    own.add_argument("--json", action="store_true", dest="as_json")
    own.add_argument("--density", help="in kg/m3, for a pressure in Pa; default: the run's")
    _add_options(own, arguments, Reading)

    own = command("suggest", _suggest)
    own.add_argument("run", metavar="RUN")
    own.add_argument("--count", metavar="N", help=OPTIONS["suggestions"].help)
    own.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: print them")

    own = command("batch", _batch)
    own.add_argument("campaign", type=Path, metavar="CAMPAIGN.toml")
    own.add_argument(
        "--scheduler", metavar="ADDRESS", help="of a Dask cluster; default: a local one"
    )
    own.add_argument(
        "--workers", type=int, metavar="N", help="default: one for each GPU, or for every two cores"
    )

    own = with_mesh(command("convert", _convert))
    own.add_argument("data", nargs="+", metavar="FILE")
    own.add_argument("-o", "--output", required=True, metavar="FILE")
    _add_options(own, arguments, Reading)

    own = with_mesh(command("info", _info))
    own.add_argument("file", type=Path, metavar="FILE")
    _add_options(own, arguments, Reading, ("velocity", "columns"))
    own.add_argument("--json", action="store_true", dest="as_json")

    own = command("demo", _demo)
    own.add_argument("case", nargs="?", choices=("cylinder", "spheroid"), default="cylinder")
    own.add_argument("-o", "--output", type=Path, default=Path("flowmend-demo"), metavar="RUN")
    own.add_argument("--effort", choices=OPTIONS["effort"].choices, help=OPTIONS["effort"].help)

    command("doctor", _doctor)
    command("install", _install).add_argument(
        "--undo", action="store_true", help="remove what it wrote"
    )
    for name in PARAVIEW:
        commands.add_parser(name, help=f"Start {name} with the plugin loaded.")
    return parser


def _add_options(
    parser: argparse.ArgumentParser,
    arguments: Sequence[str],
    declared: type[Settings | Reading | Cluster],
    only: Sequence[str] = (),
) -> None:
    group = parser.add_argument_group(declared.__name__.lower())
    for setting in (own for own in fields(declared) if own.name in only or not only):
        option = OPTIONS[setting.name]
        flag = f"--{setting.name.replace('_', '-')}"
        details: dict[str, Any] = {"metavar": "|".join(option.choices) or None}
        if option.kind is bool:
            details = {"action": "store_true"}
        elif option.parts:
            details = _numbers(flag, option, arguments)
        elif option.several:
            details["nargs"] = "+"
        group.add_argument(flag, help=option.help, **details)


def _numbers(flag: str, option: Option, arguments: Sequence[str]) -> dict[str, Any]:
    """As many as follow the flag. With any number allowed, it would swallow the data's name."""
    following = list(dropwhile(lambda word: word != flag, arguments))[1:]
    count = len(list(takewhile(NUMBER.fullmatch, following)))
    parts = option.parts[: option.in_plane] if following and count <= option.in_plane else ()
    return {"metavar": parts or option.parts, "nargs": len(parts or option.parts)}


def _print_table(rows: dict[str, Any]) -> None:
    for name, value in rows.items():
        print(f"{name:15} {value}")


def _reconstruct(output: str, **options: Any) -> None:
    """Reconstruct a flow from probes, and save the run. Exits with 3 if it is unsound."""
    from flowmend.headlines import headlines

    try:
        run = flowmend.reconstruct(output=output, **options)
    except UnsoundError as error:
        _print_table(headlines(error.run.summary) | {"saved in": f"{output}, for diagnosis"})
        raise
    _print_table(headlines(run.summary) | {"saved in": output})


def _opened(folder: str) -> flowmend.Run:
    run = flowmend.load(folder)
    if reasons := run.solution.assessment.reasons:
        print("flowmend: this run is unsound.", *reasons, file=sys.stderr)
    return run


def _evaluate(
    run: str,
    at: str | None,
    mesh: list[Path] | None,
    time: float | None,
    revolve: float | None,
    output: Path,
    **options: Any,
) -> None:
    """Write a run's fields at any points, or on any mesh."""
    from flowmend.converters import writers
    from flowmend.files import files_of

    found = _opened(run)
    inputs = [*files_of(at, mesh), *found.sources]
    writers.check_target(output, inputs)
    target = None if at is None else found.target(at, mesh, **options)
    series = time is None and (found.unsteady or output.suffix.lower() == ".pvd")
    if revolve is not None:
        times = found.times.tolist() if series and found.times is not None else [time]
        writers.write(output, (found.revolved(revolve, own) for own in times), inputs)
    elif series:
        writers.write(output, found.series(target), inputs)
    else:
        writers.write(
            output, [found.grid(time) if target is None else found.on(target, time)], inputs
        )


def _compare(run: str, output: Path | None, as_json: bool, **options: Any) -> None:
    """Measure a run's errors against a reference, such as a DNS."""
    from flowmend.converters import writers
    from flowmend.files import files_of

    found = _opened(run)
    comparison = flowmend.compare(found, **options)
    if output:
        writers.write(
            output,
            comparison.frames,
            [*files_of(options["reference"], options["mesh"]), *found.sources],
        )
    print(json.dumps(comparison.errors, indent=1) if as_json else comparison)


def _suggest(run: str, count: int | None, output: Path | None) -> None:
    """Say where further probes would help most."""
    from flowmend.converters import writers
    from flowmend.converters.meshes import make_mesh

    found = _opened(run)
    places = found.suggest(count)
    if output:
        writers.write(output, [make_mesh(places)], found.sources)
    else:
        print(",".join(places))
        for row in zip(*places.values(), strict=True):
            print(",".join(f"{value:.9g}" for value in row))


def _batch(campaign: Path, scheduler: str | None, workers: int | None) -> int:
    """Reconstruct every case of a campaign, and write one table of results."""
    from flowmend.campaign import TABLE, read_campaign

    rows = flowmend.batch(campaign, scheduler, workers)
    _print_table(
        {f"{row['case']} ": f"{row['status']} {row.get('error', '')}".strip() for row in rows}
    )
    print(f"The results are in {read_campaign(campaign)[0].folder.with_name(TABLE)}")
    statuses = {row["status"] for row in rows}
    return 1 if "failed" in statuses else UNSOUND * ("unsound" in statuses)


def _convert(**options: Any) -> None:
    """Write any input as .vtu, .vti, .pvd, .xdmf, .nc, .dat (Tecplot), .csv or .pts."""
    flowmend.convert(**options)


def _info(file: Path, mesh: list[Path] | None, as_json: bool, **choices: str | None) -> None:
    """Describe a file, in its own units."""
    from flowmend.converters.describe import describe

    found = describe(file, mesh or (), **choices)
    if as_json:
        print(json.dumps(found, indent=1))
    else:
        _print_table(
            {
                k: "not stated" if v is None else v
                for k, v in found.items()
                if v is not None or "unit" in k
            }
        )


def _demo(case: str, output: Path, effort: str | None) -> None:
    """Reconstruct a cylinder's wake or the flow round a spheroid, and compare it with the truth."""
    from flowmend import demo

    (demo.with_cylinder if case == "cylinder" else demo.with_spheroid)(output, effort)


def _doctor() -> int:
    """Check ParaView, the backend, the GPU and FieldConvert."""
    from flowmend.doctor import examine

    return examine()


def _install(undo: bool) -> None:
    """Register the plugin, so that plain paraview, pvpython and pvbatch load it."""
    from flowmend.installation import install, uninstall

    print((uninstall if undo else install)())
