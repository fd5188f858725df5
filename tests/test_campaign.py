"""`flowmend batch` on real Dask clusters."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from paraview_support import eventually
from support import FLOWMEND, cli, kovasznay_probes, run, write_csv

import flowmend

CAMPAIGN = """
[defaults]
viscosity = 0.025
steps = 1000
resolution = 33
bounds = [-0.5, 1, -0.5, 1]

[cases.first]
data = "probes.csv"

[cases.second]
data = "other*.csv"
seed = 1

[cases.flipped]
data = "flipped.csv"

[cases.quoted]
data = "probes.csv"
flip_y = "false"

[cases.broken]
data = "probes.csv"
"=1+1" = 2
"""


def results():
    with open("study [1]/campaign/results.csv") as file:
        return {row["case"]: row for row in csv.DictReader(file)}


@pytest.mark.skipif(sys.platform != "linux", reason="it finds the worker by its libraries")
def test_a_campaign_survives_a_killed_worker_and_a_bad_case_and_skips_what_is_done(here):
    home = Path("study [1]")
    home.mkdir()
    write_csv(home / "probes.csv", kovasznay_probes())
    write_csv(home / "other.csv", kovasznay_probes(seed=1))
    write_csv(home / "flipped.csv", kovasznay_probes() | {"v": -kovasznay_probes()["v"]})
    (home / "campaign.toml").write_text(CAMPAIGN)
    command = [*FLOWMEND, "batch", home / "campaign.toml", "--workers", "1"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as process:
        parent = psutil.Process(process.pid)

        def training():
            return [
                p for p in parent.children() if any("jaxlib" in own.path for own in p.memory_maps())
            ]

        eventually(training)
        sockets = [own for p in (parent, *parent.children()) for own in p.net_connections()]
        training()[0].kill()
        said = process.communicate()[0]
    assert {own.laddr.ip for own in sockets if own.status == "LISTEN"} == {"127.0.0.1"}
    assert process.returncode == 1
    assert "no option '=1+1'" in said
    rows = results()
    assert [row["status"] for row in rows.values()] == [
        "done",
        "done",
        "unsound",
        "failed",
        "failed",
    ]
    assert "true or false" in rows["quoted"]["error"]
    assert (
        float(rows["first"]["misfit_u"])
        == flowmend.load(home / "campaign/first").summary["misfit"]["u"]
    )

    from distributed import LocalCluster

    write_csv(home / "other.csv", kovasznay_probes(seed=2))
    (home / "campaign.toml").write_text(CAMPAIGN.partition("[cases.quoted]")[0])
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, **loopback) as cluster:
        again = cli(
            "batch",
            home / "campaign.toml",
            "--scheduler",
            cluster.scheduler_address,
            succeeds=False,
        )
    assert [row["status"] for row in results().values()] == ["skipped", "done", "unsound"]
    assert again.returncode == 3
    reasons = flowmend.load(home / "campaign/flipped").summary["reasons"]
    assert results()["flipped"]["error"] == " ".join(reasons) != ""
    assert results()["first"]["misfit_u"] == rows["first"]["misfit_u"]


def test_a_failed_case_gives_a_message_and_no_traceback(here):
    Path("campaign.toml").write_text('[cases.a]\ndata = 5\n[cases.b]\ndata = "absent.csv"')
    result = cli("batch", "campaign.toml", "--workers", 1, succeeds=False)
    assert 'Give data as "FILE"' in result.stdout
    assert "absent.csv does not exist" in result.stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[cases", "not TOML"),
        ("viscosity = 1\n[cases.a]", "also has viscosity"),
        ("[[cases]]", r"needs a table \[cases.NAME\]"),
        ('[cases."../a"]', "cannot have a folder"),
        ('[cases."=a"]', "cannot have a folder"),
        ("[cases.a]\n[cases.A]", "cannot have a folder"),
        ('output = "."\n[cases.a]', "would be lost"),
    ],
)
def test_a_bad_campaign_is_refused(here, text, message):
    Path("campaign.toml").write_text(text)
    Path("results.csv").write_text("mine")
    with pytest.raises(flowmend.InputError, match=message):
        flowmend.batch("campaign.toml")
    assert Path("results.csv").read_text() == "mine"


def test_a_plain_script_gives_each_gpu_a_worker_and_keeps_to_its_cores(here):
    Path("campaign.toml").write_text("".join(f'[cases.{name}]\ndata = "no.csv"\n' for name in "ab"))
    Path("script.py").write_text("""
import os, flowmend
from flowmend import cluster

print("begun")
print([row["status"] for row in flowmend.batch("campaign.toml", workers=1)])
cluster._cards = lambda: ["5", "7"]
import dask.system
for cores, gpu in [(2, True), (3, False)]:
    dask.system.cpu_count = lambda: cores
    with cluster.client_of(None, None, 9, gpu) as client:
        print(sorted(client.run(os.getenv, cluster.VISIBLE, "any").values()))
""")
    said = run(sys.executable, "script.py", env=os.environ | {"CUDA_VISIBLE_DEVICES": "5,7"}).stdout
    assert said.splitlines() == ["begun", "['failed', 'failed']", "['5', '7']", "['5,7']"]
