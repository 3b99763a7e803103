import socket
import subprocess
import sys

import pandas as pd
import pytest

pytestmark = pytest.mark.slow


def evframe(folder, line):
    command = [sys.executable, "-m", "evframe", *line.split()]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=180)


@pytest.mark.parametrize(("algorithm", "suffix"), [("ecm", "csv"), ("secm", "parquet")])
def test_a_folder_of_parts_gives_the_result_of_one_file(blobs_csv, tmp_path, algorithm, suffix):
    frame = pd.read_csv(blobs_csv).assign(hint=lambda f: f["label"].where(f.index % 7 == 0))
    frame.to_csv(blobs_csv, index=False)
    (tmp_path / "parts").mkdir()
    for k, start in ((2, 0), (9, 30), (10, 60)):
        write = getattr(frame[start : start + 30], f"to_{suffix}")
        write(tmp_path / "parts" / f"part.{k}.{suffix}", index=False)
    settings = "-p init=[[-1,-1],[1,-1],[0,1]] -p delta=3 --target label" + " --labels hint" * (
        algorithm == "secm"
    )
    whole = evframe(tmp_path, f"run {algorithm} blobs.csv {settings} --out whole.csv")
    spread = evframe(
        tmp_path, f"run {algorithm} parts {settings} --scheduler local --out result --save-model m"
    )
    assert (whole.returncode, spread.returncode) == (0, 0), spread.stderr
    names = sorted((tmp_path / "result").iterdir(), key=lambda path: int(path.name.split(".")[1]))
    expected = pd.read_csv(tmp_path / "whole.csv")
    gathered = pd.concat(map(pd.read_csv, names), ignore_index=True)
    pd.testing.assert_frame_equal(gathered, expected, atol=1e-8, rtol=0, check_dtype=False)
    assert [line for line in spread.stdout.splitlines() if "ARI" in line] == [
        line for line in whole.stdout.splitlines() if "ARI" in line
    ]
    assert evframe(tmp_path, "predict m blobs.csv").returncode == 0


def test_a_sweep_on_a_cluster_equals_one_without(blobs_csv, tmp_path):
    line = "run ecm blobs.csv --sweep n_clusters=2..4"
    alone, spread = evframe(tmp_path, line), evframe(tmp_path, f"{line} --scheduler local")
    assert "silhouette" in alone.stdout
    assert spread.stdout == alone.stdout


def test_an_unreachable_scheduler(blobs_csv, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # held, so that nothing else can listen on it
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        refused = evframe(tmp_path, f"run ecm blobs.csv --scheduler {address}")
    assert refused.returncode == 2
    (message,) = refused.stderr.splitlines()
    assert f"No Dask scheduler answers at {address}" in message
