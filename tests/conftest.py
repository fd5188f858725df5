import os
import subprocess
import tempfile

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """One cache for all test processes, and never the user's."""
    if not hasattr(config, "workerinput"):
        folder = tempfile.TemporaryDirectory(prefix="cache-")
        config.add_cleanup(folder.cleanup)
        os.environ["FLOWMEND_CACHE"] = folder.name


@pytest.fixture
def here(tmp_path, monkeypatch):
    """A working folder with a space and an accent in its name."""
    folder = tmp_path / "données d'essai"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def screen(monkeypatch):
    """An X server of this test's own.

    xvfb-run can give two tests one display, and its server resets whenever ParaView, probing for
    OpenGL, closes its first connection.
    """
    from paraview_support import require_paraview  # after the hook that checks shapes is in place

    require_paraview()
    command = ["Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", "1400x1000x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            monkeypatch.setenv("DISPLAY", f":{int(server.stdout.readline())}")
            yield
        finally:
            server.terminate()
