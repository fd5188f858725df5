"""The worker process, as ParaView sees it. Nothing here waits unless it is asked to."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
import weakref
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from flowmend.errors import SetupError

Reply = dict[str, Any]
# ParaView's libraries, Python and MPI must not reach the backend or FieldConvert.
PARAVIEWS_OWN = ("OMPI_", "PMIX_", "PMI_", "ORTE_", "PYTHON")


def settings_folder() -> Path:
    """Where ParaView keeps its own folder of settings; on macOS too, that is ~/.config."""
    named = os.environ.get("APPDATA" if sys.platform == "win32" else "XDG_CONFIG_HOME")
    return Path(named or Path.home() / ".config")


def interpreter_file() -> Path:
    """Where `flowmend install` notes the Python that has the backend."""
    return settings_folder() / "flowmend" / "python"


def _interpreter() -> str:
    python = os.environ.get("FLOWMEND_PYTHON")
    if not python and interpreter_file().is_file():
        python = interpreter_file().read_text("utf-8").strip()
    if not python or not shutil.which(python):
        raise SetupError(
            f"Flowmend's backend was not found ({python or 'no Python is named for it'}). Start "
            "ParaView with `flowmend paraview` or `flowmend pvpython`, or run `flowmend install`."
        )
    return python


class Child:
    def __init__(self, service: str, scratch: Path) -> None:
        self.scratch = scratch
        for stale in scratch.glob("reply*"):  # from a worker that died
            shutil.rmtree(stale) if stale.is_dir() else stale.unlink()
        self._requests = 0
        self._serial = 0
        environment = {k: v for k, v in os.environ.items() if not k.startswith(PARAVIEWS_OWN)}
        for name in ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"):
            libraries = environment.pop(name, "").split(os.pathsep)
            if kept := [path for path in libraries if path and "paraview" not in path.lower()]:
                environment[name] = os.pathsep.join(kept)  # such as CUDA's
        command = [_interpreter(), "-E", "-P", "-m", "flowmend.worker", service, str(self.scratch)]
        # Not in the scratch folder: Windows cannot delete that while the worker holds a file in it.
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed with the process)
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=self._log,
            stderr=self._log,
            env=environment,
            start_new_session=True,  # it outlives a signal to ParaView, to tidy up
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),  # Windows would open one
        )
        weakref.finalize(self, _end, self._process, self._log)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def send(self, request: dict[str, Any]) -> None:
        self._requests += 1
        assert self._process.stdin
        with suppress(OSError):  # a broken pipe, in any system's words; `poll` tells why it died
            self._process.stdin.write(
                json.dumps({**request, "id": self._requests}).encode() + b"\n"
            )
            self._process.stdin.flush()

    def poll(self) -> Reply | None:
        """A reply to the latest request that has not been returned yet."""
        if files := sorted(self.scratch.glob("reply*.json")):
            reply: Reply = json.loads(files[-1].read_text("utf-8"))
            for stale in files[:-1]:
                stale.unlink()
            if reply["id"] == self._requests and reply["serial"] > self._serial:
                self._serial = reply["serial"]
                return reply
        return None if self.alive else {"state": "failed", "status": self._obituary()}

    def _obituary(self) -> str:
        code = self._process.returncode
        if code < 0:
            return (
                f"Flowmend's backend was killed (signal {-code}), perhaps for lack of memory. "
                "Free some, or thin the probes, and press Restart."
            )
        self._log.seek(0)
        said = (self._log.read().decode("utf-8", "replace").strip() or "nothing").splitlines()
        return f"Flowmend's backend ended with status {code} ({said[-1]}). Run `flowmend doctor`."


def _end(process: subprocess.Popen[bytes], log: IO[bytes]) -> None:
    process.kill()
    with suppress(OSError), log:
        process.communicate()
