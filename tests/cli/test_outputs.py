"""A finished fit is never lost, and what is known to fail is refused before it."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import typer.core

from evframe import runs
from evframe.cli import main
from evframe.files import load_model
from tests.tables import graders, shoppers

LINE = "classify shop.csv --target segment --method dslogit"


@pytest.fixture(autouse=True)
def tables(tmp_path):
    shoppers(90).to_csv(tmp_path / "shop.csv", index=False)
    graders(30).melt("essay", var_name="grader").to_csv(tmp_path / "long.csv", index=False)


@pytest.fixture
def no_fit(monkeypatch):
    monkeypatch.setattr(runs, "run", lambda *_, **__: pytest.fail("It began to fit."))


@pytest.mark.parametrize("failing", [["r.csv"], ["m", "p"], ["r.csv", "m", "p", "s.py"]])
def test_every_output_is_tried_and_each_failure_named(evframe, monkeypatch, failing):
    def replace(draft, target):
        if target.name in failing:
            raise OSError(errno.ENOSPC, "No space left on device")
        os.rename(draft, target)

    monkeypatch.setattr(os, "replace", replace)
    line = f"{LINE} --out r.csv --save-model m --save-project p --script s.py"
    printed = evframe(line, 2, warnings=True)
    assert "Scores on held-out rows" in printed
    for name in ("r.csv", "m", "p", "s.py"):
        assert (f"Error: Cannot write {name}: No space left" in printed) == (name in failing)
        assert Path(name).exists() == (f"Wrote {name}" in printed) == (name not in failing)
    assert not [*Path().glob(".*")]


def test_a_view_that_fails_costs_no_output(evframe):
    line = "classify shop.csv --target segment --method eknn --view neighbors=nobody --save-model m"
    assert "--view neighbors=ROW" in evframe(line, 2)
    assert load_model("m").algorithm == "eknn"


def test_too_many_rows_for_a_workbook_are_refused_before_the_fit(evframe, monkeypatch, no_fit):
    monkeypatch.setattr("evframe.tables._xlsx._MOST_ROWS", 50)
    assert "holds 50 rows, not 90. Write CSV" in evframe(f"{LINE} --out r.xlsx", 2)


def test_a_long_sheet_needs_a_row_for_each_case_alone(evframe, monkeypatch):
    monkeypatch.setattr("evframe.tables._xlsx._MOST_ROWS", 50)
    assert "Wrote r.xlsx" in evframe("fuse long.csv --out r.xlsx")


def test_a_file_that_is_open_elsewhere_is_refused_before_the_fit(evframe, monkeypatch, no_fit):
    def locked(path, mode="r", *rest, **options):
        if path.name == "r.xlsx" and mode != "rb":
            raise PermissionError(errno.EACCES, "Permission denied")
        return plain(path, mode, *rest, **options)

    plain = Path.open
    Path("r.xlsx").write_text("old")
    monkeypatch.setattr(Path, "open", locked)
    assert "another program has it open" in evframe(f"{LINE} --out r.xlsx", 2)


@pytest.mark.skipif(os.name != "posix", reason="It needs a named pipe.")
def test_an_unknown_view_and_a_pipe_are_refused_before_the_fit(evframe, no_fit):
    os.mkfifo("pipe")
    assert "not a file" in evframe(f"{LINE} --report pipe", 2)
    assert "Unknown view 'nothing'" in evframe(f"{LINE} --view nothing", 2)


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such signal.")
@pytest.mark.parametrize("name", ["r.csv", "r.xlsx"])
def test_sigterm_leaves_the_old_file_and_nothing_else(tmp_path, name):
    (folder := tmp_path / "out").mkdir()
    (folder / name).write_text("old")
    code = (
        "import signal, sys; from evframe.files import write_table\n"
        "class Ending:\n    def __str__(self): signal.raise_signal(signal.SIGTERM)\n"
        "write_table(sys.argv[1], {'x': [1] * 10000 + [Ending()]})"
    )
    environment = {**os.environ, "TMPDIR": str(folder)}
    ended = subprocess.run([sys.executable, "-c", code, folder / name], env=environment)
    assert ended.returncode == -signal.SIGTERM
    assert {path.name: path.read_text() for path in folder.iterdir()} == {name: "old"}


def test_writing_leaves_the_signals_as_they_were(evframe):
    before = signal.getsignal(signal.SIGTERM)
    evframe("fuse long.csv --out r.csv")
    assert signal.getsignal(signal.SIGTERM) is before


def test_on_windows_a_star_stays_a_star(monkeypatch, capsys, tmp_path):
    class Windows:
        name, environ, path = "nt", os.environ, os.path

        def __getattr__(self, name):
            return getattr(os, name)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(typer.core, "os", Windows())
    monkeypatch.setattr(sys, "argv", ["evframe", "fuse", "long.csv", "--missing-word", "*"])
    with pytest.raises(SystemExit) as stopped:
        main()
    assert stopped.value.code == 0
    assert "No cell holds the missing word '*'" in capsys.readouterr().out


def test_predict_advises_only_options_that_it_has(evframe):
    evframe(f"{LINE} --save-model m")
    new = shoppers(40).astype({"age": object})
    new.loc[3, "age"] = "old"
    new.to_csv("new.csv", index=False)
    message = evframe("predict m new.csv", 2)
    assert "--missing-word old" in message
    assert "--ignore" not in message
    evframe("predict m new.csv --missing-word old")
