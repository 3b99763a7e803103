import os
import signal
import socket
import subprocess
import sys
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from evframe import runs
from evframe.cli import main
from evframe.files import load_model
from evframe.learning import listen_to_progress
from evframe.runs._parts import predict_parts
from tests.tables import shoppers, tickets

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


@pytest.fixture
def shop_parts(tmp_path):
    """As Dask's ``to_csv`` leaves them, with one partition empty."""
    frame = shoppers(3000)
    frame.to_csv(tmp_path / "shop.csv", index=False)
    (folder := tmp_path / "parts").mkdir()
    for k, (start, stop) in enumerate(pairwise([0, 400, 400, *range(600, 3001, 200)])):
        frame[start:stop].to_csv(folder / f"{k}.part", index=False)
    return folder


def gathered(folder):
    paths = sorted(folder.iterdir(), key=lambda path: int(path.name.split(".")[0]))
    return pd.concat(map(pd.read_csv, paths), ignore_index=True)


def test_a_job_on_parts_takes_categories_and_blanks(shop_parts, tmp_path):
    options = "--target segment --scheduler local"
    done = evframe(tmp_path, f"cluster parts {options} --out spread --save-model m")
    assert done.returncode == 0, done.stderr
    assert evframe(tmp_path, "predict m shop.csv --out whole.csv").returncode == 0
    spread = gathered(tmp_path / "spread")
    pd.testing.assert_frame_equal(spread, pd.read_csv(tmp_path / "whole.csv"), check_dtype=False)
    assert adjusted_rand_score(spread["segment"], spread["label"]) > 0.8


def test_a_job_on_parts_reads_words_as_its_script_does(tmp_path):
    frame = tickets(200).assign(desk=lambda rows: 100 + rows["message"].str.count("refund"))
    frame.to_csv(tmp_path / "all.csv", index=False)
    (tmp_path / "parts").mkdir()
    for k in range(2):
        frame[100 * k : 100 * k + 100].to_csv(tmp_path / "parts" / f"{k}.csv", index=False)
    job = "cluster {} --clusters 3 --target team --text desk"
    spread = evframe(tmp_path, job.format("parts") + " --scheduler local --out out --save-model m")
    assert "'desk' is read as text" in spread.stdout, spread.stderr
    assert evframe(tmp_path, job.format("all.csv") + " --script job.py").returncode == 0
    subprocess.run([sys.executable, "job.py"], cwd=tmp_path, check=True, capture_output=True)
    scripted, labels = pd.read_csv(next(tmp_path.glob("*result*.csv"))), gathered(tmp_path / "out")
    assert adjusted_rand_score(labels["label"], scripted["label"]) == 1
    assert adjusted_rand_score(labels["label"], frame["team"]) > 0.9


def test_a_worker_killed_midway_loses_no_row(shop_parts, tmp_path):
    from distributed import Client, LocalCluster

    model = runs.classify(shoppers(300, seed=1), "segment", method="dslogit").model
    expected = runs.predict(model, tmp_path / "shop.csv").assignment().status()
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        alive = [*client.run(os.getpid).values()]

        def kill_one(parts_done, objective):
            if parts_done == 2:
                os.kill(alive.pop(), signal.SIGKILL)

        with listen_to_progress(kill_one):
            predict_parts(client, model, shop_parts, {}, tmp_path / "out")
    assert len(alive) == 1
    assert gathered(tmp_path / "out")["status"].tolist() == expected.tolist()


@pytest.mark.filterwarnings("error:Sending large graph")
def test_a_large_model_is_sent_once_however_many_parts_there_are(shop_parts):
    from distributed import Client

    class Ballast:
        times_sent = 0

        def __reduce__(self):
            Ballast.times_sent += 1
            return np.array, (np.zeros(2_000_000),)

    model = runs.cluster(shoppers(300), 3, ignore="segment").model
    model = replace(model, state={**model.state, "ballast_": Ballast()})
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with Client(n_workers=1, threads_per_worker=1, **options) as client:
        found = predict_parts(client, model, shop_parts, {}, None)
    assert found.n_parts == 14
    assert 1 <= Ballast.times_sent < found.n_parts


def test_links_to_files_of_one_name_each_get_their_result(tmp_path):
    frame = shoppers(400).assign(zone=lambda f: pd.Categorical((10 * f["zone"]).astype(str)))
    (tmp_path / "parts").mkdir()
    for k in range(2):
        (tmp_path / str(k)).mkdir()
        frame[200 * k : 200 * k + 200].to_parquet(path := tmp_path / str(k) / "part.0.parquet")
        (tmp_path / "parts" / f"{k}.parquet").symlink_to(path)
    done = evframe(tmp_path, "cluster parts --scheduler local --out result --save-model m")
    assert done.returncode == 0, done.stderr
    assert gathered(tmp_path / "result")["customer"].tolist() == frame["customer"].tolist()
    assert "may be codes" not in done.stdout
    codings = load_model(tmp_path / "m")._preparation.codings
    assert sorted(codings[-1].categories) == ["10", "20", "30", "40"]


def test_the_model_is_kept_when_the_parts_cannot_be_written(shop_parts, tmp_path, monkeypatch):
    def full(*arguments, **choices):
        raise OSError("No space left on device")

    monkeypatch.setattr("evframe.runs._parts.predict_parts", full)
    line = f"cluster {shop_parts} --scheduler local --clusters 3 --save-model {tmp_path / 'm'}"
    with pytest.raises(SystemExit, match="1"):
        main(line.split())
    assert load_model(tmp_path / "m").algorithm == "mixture"
