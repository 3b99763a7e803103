import contextlib
import os
import pty
import re
import subprocess
import sys

import pandas as pd
import pytest
from pytest import approx

from evframe.files import load_project


def test_run_writes_everything_and_predict_agrees(evframe, blobs_csv):
    outputs = "--out r.csv --report r.html --plot r.svg --save-model m --save-project p.evframe"
    summary = evframe(f"run ecm blobs.csv -p n_clusters=3 --target label {outputs}")
    result = pd.read_csv("r.csv")
    counts = result["status"].value_counts()
    assert f"{counts['certain']} certain, {counts['ambiguous']} ambiguous" in summary
    assert float(re.search(r"ARI (\S+)", summary)[1]) > 0.85
    assert result["name"].tolist() == pd.read_csv("blobs.csv")["name"].tolist()
    assert result.filter(like="m(").sum(axis=1).tolist() == approx([1] * 90)
    assert len(load_project("p.evframe").runs) == 1

    pd.read_csv("blobs.csv")[["y", "x", "name"]].to_excel("new.xlsx", index=False)
    evframe("predict m new.xlsx --out again.xlsx")
    pd.testing.assert_frame_equal(
        pd.read_excel("again.xlsx", engine="calamine"),
        result.drop(columns="true_class"),
        check_dtype=False,
    )


def test_the_butterfly(evframe):
    evframe("run ecm example:butterfly --out r.csv")
    assert pd.read_csv("r.csv")["status"].value_counts().to_dict()["outlier"] == 1


def test_labels_name_the_clusters_and_bring_suggestions(evframe, blobs_csv):
    frame = pd.read_csv(blobs_csv)
    frame.loc[20:, "label"] = None
    frame.loc[3, "label"] = "a|b"
    frame.to_csv(blobs_csv, index=False)
    summary = evframe("run secm blobs.csv --labels label --out r.csv")
    assert "label next" in summary
    assert (pd.read_csv("r.csv")["label"] == list("abc") * 30).mean() > 0.9


def test_pairs_views_and_sweeps(evframe, blobs_csv, tmp_path):
    (tmp_path / "apart.csv").write_text("first,second\np00,p03\n")
    evframe("run cecm blobs.csv --input cannot_link=apart.csv --save-project p")
    assert load_project("p").runs[0].spec.inputs == {"cannot_link": [(0, 3)]}
    assert "weight" in evframe("run eknn blobs.csv --target label --view neighbors=1").lower()
    assert re.search(
        r"n_clusters +nonspecificity +silhouette +stability",
        evframe("run ecm blobs.csv --sweep n_clusters=2..3"),
    )


def test_an_identifier_named_like_a_result_column(evframe, blobs_csv):
    evframe("run ecm blobs.csv --id label --out r.csv")
    assert list(pd.read_csv("r.csv"))[:3] == ["label (id)", "label", "status"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run ecm absent.csv", "no file absent.csv"),
        ("run ecm empty.csv", "empty.csv is empty"),
        ("run ecm typo.csv", r"'y' \(column 2 of typo.csv\).*row 3 has '4o'"),
        ("run emc blobs.csv", "Did you mean 'ecm'"),
        ("run ecm blobs.csv -p n_cluster=2", "Did you mean 'n_clusters'"),
        ("run ecm blobs.csv -p n_clusters", "NAME=VALUE"),
        ("run ecm blobs.csv -p beta=1", r"beta must be 'auto' or a number \(above 1.*\), not 1"),
        ("run ecm twins.csv -p n_clusters=3", "2 distinct rows"),
        ("run ecm blobs.csv -p n_clusters=30 -p focal_sets=full", "1,073,741,824 focal sets"),
        ("run ecm blobs.csv --seed -1", "seed"),
        ("run ecm blobs.csv --report nowhere/r.html", "no folder nowhere"),
        ("run ecm blobs.csv --report blobs.csv", "already reads"),
        ("run ecm blobs.csv --view nothing", "Unknown view"),
        ("predict blobs.csv blobs.csv", "not an evframe model"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(evframe, blobs_csv, tmp_path, line, message):
    files = {
        "empty.csv": "",
        "typo.csv": "x,y\n1,2\n3,4o\n5,6\n",
        "twins.csv": "x\n" + "0\n1\n" * 5,
        "old.csv": "old",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    (error,) = evframe(f"{line} --out old.csv", status=2).splitlines()
    assert re.search(message, error)
    assert (tmp_path / "old.csv").read_text() == "old"
    assert {path.name for path in tmp_path.iterdir()} == {*files, "blobs.csv"}


def test_combine(evframe, tmp_path):
    rows = "source,set,mass\ns,a,0.5\ns,*,0.5\nt,b,0.5\nt,*,0.5\nu,a,0.5\nu,*,0.5\n"
    (tmp_path / "sources.csv").write_text(rows)
    printed = evframe("combine sources.csv")
    assert re.search(r"\n  a +0\.600000 +0\.800000 +0\.700000", printed)
    for part in ("Conflict: 0.375", "The odd one out is t.", "labels mentioned"):
        assert part in printed
    framed = evframe("combine sources.csv --frame a,b,c --rule yager")
    assert re.search(r"\n  c +0\.000000 +0\.500000", framed)
    assert "labels mentioned" not in framed
    assert "Did you mean 'yager'" in evframe("combine sources.csv --rule yagre", status=2)
    (tmp_path / "sources.csv").write_text("source,set,mass\ns,a,1\nt,b,1\n")
    assert "total conflict" in evframe("combine sources.csv", status=2)


def test_broken_plugins_are_listed_and_the_rest_work(evframe, third_party, blobs_csv):
    listing = evframe("plugins")
    for part in (
        "raises (package broken) failed. RuntimeError: no licence",
        "absent_dependency",
        "is taken by",
    ):
        assert part in listing
    assert "My method on blobs.csv" in evframe("run mine blobs.csv -p steep=yes")
    assert "rule first" in evframe("combine example:road-scene --rule first")
    assert "no licence" in evframe("check-plugin raises", status=1)


def test_help_comes_from_the_declarations(evframe):
    assert "beta=2: 'auto' or a number (above 1" in evframe("run ecm --help")


@pytest.mark.parametrize("line", ["--help", "plugins", "examples", "combine example:road-scene"])
def test_light_commands_import_no_solver(line):
    command = [sys.executable, "-X", "importtime", "-m", "evframe", *line.split()]
    trace = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = set(re.findall(r"\| +([\w.]+)\n", trace))
    assert "numpy" in loaded
    assert not loaded & {"sklearn", "scipy", "numba", "pandas", "matplotlib", "PySide6"}
    assert not [name for name in loaded if name.endswith((".estimator", "._solver"))]


def test_a_terminal_gets_a_progress_bar(blobs_csv):
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "evframe", "run", "ecm", blobs_csv]
    shown = b""
    with subprocess.Popen(command, stderr=terminal, env=os.environ | {"TERM": "xterm"}):
        os.close(terminal)
        with contextlib.suppress(OSError):  # how a terminal says that its program has ended
            while chunk := os.read(screen, 2**16):
                shown += chunk
    os.close(screen)
    assert re.search(rb"step \d+, objective", shown)


@pytest.mark.slow
def test_a_new_plugin_passes_its_own_tests(evframe, tmp_path):
    evframe("new-plugin my-method")
    assert "exists already" in evframe("new-plugin my-method", status=2)
    assert "is taken" in evframe("new-plugin ecm", status=2)
    tested = subprocess.run(
        [sys.executable, "-m", "pytest", "-q"], cwd="my-method", capture_output=True, text=True
    )
    assert "2 passed" in tested.stdout
