"""Flowmend installed outside the checkout, with the dependencies of the running Python."""

import json
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest
from paraview_support import facts, write_script
from support import ROOT, run


def copy_of_the_checkout():
    listed = run("git", "-C", ROOT, "ls-files", "--cached", "--others", "--exclude-standard").stdout
    for name in (name for name in listed.splitlines() if (ROOT / name).exists()):
        Path("source", name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, Path("source", name), follow_symlinks=False)
    return Path("source").resolve()


@pytest.mark.parametrize("route", ["wheel", pytest.param("git", marks=pytest.mark.thorough)])
def test_the_demo_and_the_filter_work_once_installed(tmp_path, monkeypatch, route):
    monkeypatch.chdir(tmp_path)
    source = copy_of_the_checkout()
    if route == "wheel":
        run(sys.executable, "-m", "build", "--outdir", "dist", source)
        (requirement,) = Path("dist").glob("*.whl")
    else:
        for step in ("init", "add .", "-c user.name=test -c user.email=test commit -m test"):
            run("git", "-C", source, *step.split())
        requirement = f"git+{source.as_uri()}"
    run(sys.executable, "-m", "venv", "--without-pip", "env")
    paths = sysconfig.get_paths("venv", {"base": Path("env").resolve()})
    command, packages = Path(paths["scripts"], "flowmend"), Path(paths["purelib"])
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        "env",
        "install",
        "--no-deps",
        requirement,
    )
    source.rename("moved")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    said = run(command, "demo", "--effort", "quick").stdout
    assert float(next(line for line in said.splitlines() if line.startswith("u ")).split()[1]) < 2
    assert {"fields.vti", "comparison.png"} <= {
        path.name for path in Path("flowmend-demo").iterdir()
    }
    assert json.loads(Path("flowmend-demo/summary.json").read_text())["probes"]["used"] == 52
    script = write_script("""
        flow = update(FlowmendReconstruct(Input=table_points(), Viscosity=0.025, Steps=1000, Resolution=9))
        tell(points=len(points(flow)), package=sys.modules["flowmend"].__file__)
    """)
    run(command, "pvpython", script)
    assert facts() == {"points": 81, "package": str(packages.resolve() / "flowmend/__init__.py")}
