import csv
import errno
import os
import subprocess
import sys

import numpy as np
import openpyxl
import pytest

from evframe import FileError, InputError
from evframe.files import Source, SourceTable, parse_table, read_sources, read_table, write_table

COLUMNS = {
    "=name": ["=1+1", "@x", "-5", "007", "-a", "a\x07b"],
    "x": np.array([-1.5, 0, 1, 2, 3, np.nan]),
}


def test_csv_defuses_formulas_and_leaves_numbers(tmp_path):
    write_table(tmp_path / "out.csv", COLUMNS)
    with (tmp_path / "out.csv").open(newline="") as file:
        names, numbers = zip(*csv.reader(file), strict=True)
    assert names == ("'=name", "'=1+1", "'@x", "-5", "007", "'-a", "a\x07b")
    assert numbers == ("x", "-1.5", "0.0", "1.0", "2.0", "3.0", "")


def test_xlsx_keeps_text_as_text(tmp_path):
    write_table(tmp_path / "out.xlsx", COLUMNS)
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert {cell.data_type for cell in sheet["A"]} == {"s"}
    assert [cell.value for cell in sheet["B"]] == ["x", -1.5, 0, 1, 2, 3, None]
    assert read_table(tmp_path / "out.xlsx")["=name"].text.tolist() == COLUMNS["=name"]


def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    (path := tmp_path / "out.csv").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(FileError, match="No space left"):
        write_table(path, COLUMNS)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_a_kill_leaves_the_old_file(tmp_path):
    (path := tmp_path / "out.csv").write_text("old")
    code = (
        "import os, sys; from evframe.files import write_table\n"
        "class Fatal:\n    def __str__(self): os._exit(9)\n"
        "write_table(sys.argv[1], {'x': [1] * 50000 + [Fatal()]})"
    )
    assert subprocess.run([sys.executable, "-c", code, path]).returncode == 9
    assert path.read_text() == "old"


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_sources_survive_their_table(tmp_path, suffix):
    sources = (Source("=a", (("-y|x", 0.25), ("*", 0.75)), 0.5), Source("b", (("x", 1.0),)))
    typed = SourceTable(sources, ("x", "unmentioned", "-y"))
    typed.save(tmp_path / f"sources.{suffix}")
    assert read_sources(tmp_path / f"sources.{suffix}") == typed


def test_sources_as_people_type_them():
    text = "Source;Set;Mass;Reliability\nlidar;a | b;0,9;50%\n;*;0,1;\nradar;c;1;\n"
    masses = read_sources(parse_table(text)).mass_functions()
    assert masses["lidar"][{"a", "b"}] == 0.45
    assert masses["radar"].frame.labels == ("a", "b", "c")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("s,a,0.5,\ns,b,0.4,", r"Source 's': The masses sum to 0\.9"),
        ("s,a,0.5,1\ns,b,0.5,0.3", "two reliabilities"),
        ("s,a,1,2", "Source 's': reliability must lie between 0 and 1, not 2"),
        ("s,a,0.5,\ns,,0.5,", "Row 3 .* has no set"),
        ("s,z,1,", "Source 's': Unknown label 'z'"),
    ],
)
def test_bad_sources(rows, message):
    with pytest.raises(InputError, match=message):
        read_sources(parse_table(f"source,set,mass,reliability\n{rows}"), "ab").mass_functions()
