"""Many reconstructions from one TOML file, on a Dask cluster, with one table of results."""

import csv
import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from glob import escape
from os import PathLike
from pathlib import Path
from typing import Any

from tqdm import tqdm

from flowmend.cluster import client_of
from flowmend.errors import FlowmendError, InputError
from flowmend.scratch import drafted
from flowmend.settings import Cluster, given

Row = dict[str, Any]
FILES = ("data", "mesh", "wall", "pressure", "start")
FIGURES = (
    *("verdict", "expected_error", "model", "reynolds"),
    *("viscosity", "convection", "period", "Strouhal", "force", "lift", "Cd", "Cl"),
    *("intervals", "check", "misfit", "noise", "seconds"),
)
TABLE = "results.csv"


@dataclass(frozen=True)
class Case:
    name: str
    home: Path  # of the campaign file, where relative paths start
    folder: Path
    options: dict[str, Any]


def batch(
    campaign: str | PathLike[str],
    scheduler: str | None = None,
    workers: int | None = None,
    progress: bool = True,
) -> list[Row]:
    """Run every case that is not finished, and return the rows of the table of results."""
    cases = read_campaign(Path(campaign))
    table = cases[0].folder.with_name(TABLE)
    if table.exists() and not table.read_bytes().startswith(b"case,status,"):
        raise InputError(
            f"{table} is not a campaign's table and would be lost. Choose another `output`."
        )
    rows: dict[str, Row] = {case.name: {"case": case.name, "status": "waiting"} for case in cases}
    gpu = any(case.options.get("device") != "cpu" for case in cases)
    with client_of(scheduler, workers, len(cases), gpu) as client:
        from distributed import KilledWorker, as_completed

        names = {client.submit(_row_of, case, pure=False): case.name for case in cases}
        for future in tqdm(
            as_completed(names), total=len(cases), unit=" cases", disable=not progress
        ):
            row = rows[names[future]]
            try:
                row |= future.result()
            except KilledWorker:
                row |= {
                    "status": "failed",
                    "error": "Its worker died at every try. Use fewer workers.",
                }
            except Exception as error:  # noqa: BLE001 (one case must not cost the others)
                row |= {"status": "failed", "error": str(error) or repr(error)}
            with suppress(PermissionError):  # on Windows, while a spreadsheet has it open
                _write_table(table, list(rows.values()))
    try:
        _write_table(table, list(rows.values()))
    except PermissionError as error:
        raise InputError(
            f"The cases are saved, but {table} cannot be replaced. Close it in other programs, and "
            "run the campaign again: finished cases are skipped."
        ) from error
    return list(rows.values())


def read_campaign(path: Path) -> list[Case]:
    try:
        campaign = tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}.") from error
    cases, defaults = campaign.pop("cases", {}), campaign.pop("defaults", {})
    output = campaign.pop("output", path.stem)
    tables = isinstance(cases, dict) and all(
        isinstance(t, dict) for t in (defaults, *cases.values())
    )
    if campaign or not cases or not tables or not isinstance(output, str):
        stray = f" It also has {', '.join(campaign)}." * bool(campaign)
        raise InputError(
            f"{path} needs a table [cases.NAME] for each case, and may have [defaults] and "
            f'output = "FOLDER".{stray}'
        )
    seen = {TABLE}
    for name in cases:
        folder = name.lower().rstrip(". ")  # as Windows sees it
        if not re.fullmatch(r"\w[\w.+ -]*", name) or folder in seen:
            raise InputError(
                f"The case {name!r} cannot have a folder of that name. Use letters, digits "
                "and . + - _, begin with a letter or digit, and differ in more than letter case."
            )
        seen.add(folder)
    home = path.resolve().parent
    return [
        Case(name, home, home / output / name, _spelled(defaults) | _spelled(own))
        for name, own in cases.items()
    ]


def _spelled(options: dict[str, Any]) -> dict[str, Any]:
    return {name.replace("-", "_"): value for name, value in options.items()}


def _row_of(case: Case) -> Row:
    """A worker would print a traceback for what it let through."""
    try:
        return run_case(case)
    except (FlowmendError, OSError) as error:
        return {"status": "failed", "error": str(error)}


def run_case(case: Case) -> Row:
    """A run counts as finished if it was trained on the same values with the same settings."""
    from flowmend.job import Job, key_of, perform
    from flowmend.run import load

    files: dict[str, Any] = {k: _paths(case.home, k, case.options.get(k)) for k in FILES}
    options = case.options | files | {"start": files["start"] and files["start"][0]}
    if not (data := options.pop("data")):
        raise InputError('The case has no data. Add data = "FILE".')
    if misplaced := given(Cluster, options):
        raise InputError(f"A case trains on one worker. Give --{min(misplaced)} to the campaign.")
    job, finished = Job.of(data, case.folder, **options), None
    with suppress(FlowmendError):
        old = load(case.folder)
        same = key_of(old.solution.problem) == key_of(job.problem)
        finished = old if same and not old.solution.stopped else None
    run = perform(job, trained=finished)
    row = {"status": "skipped" if finished else "done"}
    if reasons := run.summary["reasons"]:
        row = {"status": "unsound", "error": " ".join(reasons)}
    return row | dict(_flat("", {k: run.summary[k] for k in FIGURES if k in run.summary}))


def _paths(home: Path, option: str, names: Any) -> list[str] | None:
    """A name that is no file is a pattern, in which the campaign's folder must stay as it is."""
    listed = names if isinstance(names, list) else [] if names is None else [names]
    if not all(isinstance(name, str) and name for name in listed):
        raise InputError(f'Give {option} as "FILE" or a list of such, not as {names!r}.')
    return [
        os.path.join(
            escape(str(home)) if re.search(r"[*?[]", n) and not (home / n).exists() else home, n
        )
        for n in listed
    ] or None


def _flat(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list):
        ends = "intervals" in name and not isinstance(value[0], list)
        value = dict(zip(("low", "high") if ends else "xyz", value, strict=False))
    if isinstance(value, dict):
        for key, part in value.items():
            yield from _flat(f"{name}_{key}".lstrip("_"), part)
    else:
        yield name, value


def _write_table(path: Path, rows: list[Row]) -> None:
    def as_text(value: Any) -> Any:
        """A spreadsheet would run a cell that begins like a formula."""
        return f"'{value}" if isinstance(value, str) and re.match(r"\s*[=+@-]", value) else value

    path.parent.mkdir(parents=True, exist_ok=True)
    names = dict.fromkeys(("case", "status", "error", *(name for row in rows for name in row)))
    with drafted(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(names))
        writer.writeheader()
        writer.writerows({name: as_text(value) for name, value in row.items()} for row in rows)
