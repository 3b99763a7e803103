import csv
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st

from evframe import EvframeError, InputError, TooLargeError
from evframe.files import as_table, parse_table, read_table
from evframe.tables import _dataframes, _delimited

XY = [[1.5, 2.25], [-3, 4], [0.5, 1200.5]]


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return read


def features(table):
    return table.numbers([column.name for column in table if column.role == "feature"]).tolist()


TWINS = {
    "semicolons": "x;y\n1,5;2,25\n-3,0;4\n0,5;1.200,5\n",
    "tabs": "x\ty\n1.5\t2.25\n-3\t4\n0.5\t1200.5\n",
    "bars": "x|y\n1.5|2.25\n-3|4\n0.5|1,200.5\n",
    "aligned": "   x       y\n 1.5    2.25\n  -3       4\n 0.5  1200.5\n",
    "spaces and decimal commas": "x y\n1,5 2,25\n-3 4\n0,5 1200,5\n",
    "sep line": "sep=;\nx;y\n1.5;2.25\n-3;4\n0.5;1200.5\n",
    "quoted decimal commas": 'x,y\n"1,5","2,25"\n-3,4\n"0,5","1\u00a0200,5"\n',
    "dressed": 'x,y\n150%,$2.25\n\u22123,4 €\n50 %,"£1,200.50"\n',
    "accountant": "x,y\n1.5,2.25\n(3),4\n0.5,1'200.5\n",
    "old Mac": "x,y\r1.5,2.25\r-3,4\r0.5,1200.5",
    "titles": "Survey, spring\nRows,3\n\nx,y\n1.5,2.25\n-3,4\n0.5,1200.5\n\nSource: the lab\n",
    "margins": ",,,\n,x,y,\n,1.5,2.25,\n,,,\n,-3,4,\n,0.5,1200.5,\n,,,\n",
    "stray spaces": " x , y \n 1.5 , 2.25\n-3 ,4 \n0.5, 1200.5\n",
    "write.csv": '"","x","y"\n"1",1.5,2.25\n"2",-3,4\n"3",0.5,1200.5\n',
    "write.table": '"x" "y"\n"1" 1.5 2.25\n"2" -3 4\n"3" 0.5 1200.5\n',
    "savetxt": "# x y\n1.5e+00 2.25e+00\n-3.0e+00 4.0e+00\n5.0e-01 1.2005e+03\n",
    "line break": 'x,note,y\n1.5,"one\ntwo",2.25\n-3,"a ""b""",4\n0.5,c,1200.5\n',
    "dates": "day,x,y\n01/02/2024,1.5,2.25\n02/02/2024,-3,4\n03/02/2024,0.5,1200.5\n",
    "units": "x,y\n(cm),(kg)\n1.5,2.25\n-3,4\n0.5,1200.5\n",
    "bare units": "x,y\ncm,$\n1.5,2.25\n-3,4\n0.5,1200.5\n",
    "fenced": "```csv\nx,y\n1.5,2.25\n-3,4\n0.5,1200.5\n```\n",
    "full width": "x,y\n\uff11\uff0e\uff15,2.25\n-3,4\n0.5,1200.5\n",
    "total": "name,x,y\na,1.5,2.25\nb,-3,4\nc,0.5,1200.5\nTotal,-1,1206.75\n",
}


@pytest.mark.parametrize("name", TWINS)
def test_an_ordinary_file_reads_as_its_clean_twin(read, name):
    table = read(TWINS[name])
    assert [column.name for column in table if column.role == "feature"] == ["x", "y"]
    assert features(table) == XY


@pytest.mark.parametrize(
    ("text", "names", "numbers"),
    [
        ("1.5,2.25\n-3,4\n", ("x1", "x2"), [[1.5, 2.25], [-3, 4]]),
        ("1,5;2,25\n-3,0;4,0\n", ("x1", "x2"), [[1.5, 2.25], [-3, 4]]),
        ("weight\n1,5\n2\n3,25\n", ("weight",), [[1.5], [2], [3.25]]),
        ("body weight\n1.5\n2\n", ("body weight",), [[1.5], [2]]),
        ("land,2019,2020\nA,1.5,2\nB,3,4\n", ("land", "2019", "2020"), [[1.5, 2], [3, 4]]),
        ("1,2\n3,5\n4,9\n", ("x1", "x2"), [[1, 2], [3, 5], [4, 9]]),
        (",1,2\n1,0,3.5\n2,3.5,0\n", ("column 1", "1", "2"), [[0, 3.5], [3.5, 0]]),
        ("x,y\n1,2\n", ("x", "y"), [[1, 2]]),
        ("2024-01-01,2024-02-01\n1,5\n7,2\n", ("2024-01-01", "2024-02-01"), [[1, 5], [7, 2]]),
    ],
)
def test_headers(read, text, names, numbers):
    table = read(text)
    assert (table.names, features(table)) == (names, numbers)


def test_guesses_are_shown_and_can_be_overridden(read):
    table = read("x;y\n1,5;2,25\n-3,0;4\n")
    assert (
        table.options.describe() == "UTF-8, separated by semicolon, decimal comma, header in row 1"
    )
    assert features(read("1,2\n3,4\n5,7\n", header_row=1)) == [[3, 4], [5, 7]]
    assert features(read("1,5\n2,5\n", delimiter=";", decimal=",")) == [[1.5], [2.5]]
    assert read("вес,x\n1,2\n".encode("cp1251"), encoding="cp1251").names == ("вес", "x")


@pytest.mark.parametrize("text", ['x,y\n"1,234",5\n"2,500",6\n', "x;y\n1.234;5\n2.500;6\n"])
def test_an_ambiguous_number_is_never_guessed(read, text):
    with pytest.raises(InputError, match=r"'1.234' in row 2.*--decimal"):
        features(read(text))
    assert {features(read(text, decimal=mark))[0][0] for mark in ".,"} == {1.234, 1234}


def test_another_column_settles_an_ambiguous_one(read):
    assert features(read("x;y\n1.234;5,5\n2.500;6\n")) == [[1234, 5.5], [2500, 6]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_encodings(read, encoding):
    assert read("durée,x\n1,2\n3,4\n".encode(encoding)).names == ("durée", "x")


def test_labels_that_look_like_something_else(read):
    text = "id,x,region\n007,1.5,NA\n7,2.5,None\n12345678901234567891,3.5,EU\n"
    table = read(text)
    assert table["region"].text.tolist() == ["NA", "None", "EU"]
    assert (table["id"].role, table["id"].text.tolist()) == (
        "id",
        ["007", "7", "12345678901234567891"],
    )
    assert read(text, missing_words=["NA", "None"])["region"].text.tolist() == ["", "", "EU"]


def test_column_names_match_in_another_case(read):
    assert read("Sepal Length,x\n1,2\n")["sepal  length"].name == "Sepal Length"
    with pytest.raises(InputError, match="Did you mean 'Sepal Length'"):
        read("Sepal Length,x\n1,2\n")["sepal_lenght"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("x,y\n", "no rows"),
        ("Title\n\nx,y\n1,2\n3,oops\n5,6\n", r"'y' \(column 2.*row 5 has 'oops'"),
        ("name,x\na,oops\nb,1\nc,2\n", "row 2 has 'oops'"),
        ("x,y\n1,2\n3,inf\n5,6\n", "row 3 has 'inf'"),
        ("x,y\n1,2\n3,4,5\n6,7\n", "Row 3 .* 3 cells"),
        ("x y z\n1 2 3\n4 6\n7 8 9\n1 5 9\n", "Row 3 .* 2 cells"),
        ('x,y\n1,2\n3,"4\n5,6\n', "quote that opens in row 3"),
        (b"%PDF-1.7", "a PDF"),
        (b"PK\x03\x04 and no more", "damaged"),
    ],
)
def test_bad_files(read, text, message):
    with pytest.raises(InputError, match=message):
        features(read(text))


def test_a_missing_file(tmp_path):
    with pytest.raises(EvframeError, match="no file") as caught:
        read_table(tmp_path / "absent.csv")
    assert isinstance(caught.value, OSError)


def test_an_untidy_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Measured")
    for line in (["x", "x", None, None], [1, 2, 3.5], [4, "#DIV/0!", 6], [7, 8, 9], [None] * 5):
        sheet.append(line)
    book.create_sheet("Other").append([5.5, 6])
    book.save(tmp_path / "book.xlsx")
    table = read_table(tmp_path / "book.xlsx")
    assert (table.names, table.options.sheet) == (("x", "x (2)", "column 3"), "Measured")
    assert table.file_rows[np.isnan(table["x (2)"].numbers)].tolist() == [3]
    assert features(read_table(tmp_path / "book.xlsx", sheet="other")) == [[5.5, 6]]
    with pytest.raises(InputError, match="Did you mean 'Measured'"):
        read_table(tmp_path / "book.xlsx", sheet="Mesured")


def write_xls(frame, path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for i, line in enumerate([list(frame), *frame.to_numpy().tolist()]):
        for k, cell in enumerate(line):
            sheet.write(i, k, cell)
    book.save(path)


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods", "parquet"])
def test_formats(tmp_path, suffix):
    frame, path = (
        pd.DataFrame(XY, columns=["x", "y"]).assign(id=["007", "7", "a"]),
        tmp_path / f"t.{suffix}",
    )
    if suffix == "xls":
        write_xls(frame, path)
    else:
        (frame.to_parquet if suffix == "parquet" else frame.to_excel)(path, index=False)
    table = read_table(path)
    assert (features(table), table["id"].text.tolist()) == (XY, ["007", "7", "a"])


def test_npy_never_unpickles(tmp_path):
    np.save(tmp_path / "numbers.npy", XY)
    assert features(read_table(tmp_path / "numbers.npy")) == XY
    np.save(tmp_path / "objects.npy", np.array([[{}]], dtype=object))
    with pytest.raises(InputError, match="never loaded"):
        read_table(tmp_path / "objects.npy")


def test_arff(read):
    text = (
        "% a comment\n@RELATION plants\n@attribute 'leaf size' REAL\n@attribute y numeric\n"
        "@attribute class {0, 1, 'très grand'}\n@DATA\n1.5, 2.25, 'très grand'\n?,4,1\n{1 7}\n"
    )
    table = read(text, "plants.arff")
    np.testing.assert_equal(features(table), [[1.5, 2.25], [np.nan, 4], [0, 7]])
    assert table["class"].text.tolist() == ["très grand", "1", "0"]
    assert table.file_rows.tolist() == [7, 8, 9]


def test_pasted_cells_and_dataframes():
    assert features(parse_table("x\ty\r\n1,5\t2,25\r\n-3\t4\r\n0,5\t1200,5\r\n")) == XY
    table = as_table(
        pd.DataFrame(XY, index=pd.Index(["a", "b", "c"], name="plant"), columns=["x", "y"])
    )
    assert (features(table), table["plant"].role) == (XY, "id")
    assert len(as_table([[1, 2], [np.nan, np.nan]])) == 2


def test_limits_refuse_from_the_first_bytes(tmp_path, read):
    with pytest.raises(TooLargeError, match="30,000 columns"):
        read(",".join(["1"] * 30_000) + "\n")
    for size, message in ((3 * 10**9, "limit is 2 GB"), (10**9, "cells")):
        with (tmp_path / "huge.csv").open("wb") as file:
            file.write(b"1,2,3\n" * 200_000)
            file.truncate(size)
        with pytest.raises(TooLargeError, match=message):
            read_table(tmp_path / "huge.csv")
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1000000"] = 1
    book.save(tmp_path / "corner.xlsx")
    with pytest.raises(TooLargeError, match="cells"):
        read_table(tmp_path / "corner.xlsx")


def test_a_workbook_that_unpacks_too_large(tmp_path, monkeypatch):
    monkeypatch.setattr("evframe.tables._workbook.MAX_WORKBOOK_BYTES", 10**6)
    with zipfile.ZipFile(tmp_path / "packed.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 2 * 10**6)
    with pytest.raises(TooLargeError, match="unpacked"):
        read_table(tmp_path / "packed.xlsx")


@pytest.mark.parametrize("large", [False, True])
@settings(max_examples=150)
@given(
    cents=st.lists(st.tuples(*[st.integers(-(10**8), 10**8)] * 2), min_size=3, max_size=8),
    words=st.lists(
        st.sampled_from(["a", "b c", "d,e", "f;g", 'h"i', "j\nk", "é", "NA"]), min_size=8
    ),
    delimiter=st.sampled_from(",;\t| "),
    decimal=st.sampled_from(".,"),
    grouped=st.booleans(),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    above=st.sampled_from(["", "Results\n", "\n\nResults\n\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_dialect_reads_back_equal(
    large, cents, words, delimiter, decimal, grouped, ending, encoding, above, quoting
):
    def spelt(value):
        text = f"{value / 100:{',' * grouped}.2f}"
        return text.translate(str.maketrans(".,", ",.")) if decimal == "," else text

    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n", quoting=quoting)
    writer.writerow(["durée", "y", "kind"])
    writer.writerows([*map(spelt, pair), word] for pair, word in zip(cents, words, strict=False))
    data = (above + text.getvalue()).replace("\n", ending).encode(encoding)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_delimited, "LARGE_BYTES", 0 if large else 10**9)
        table = _delimited.read_delimited("table", data, _delimited.ReadOptions())
    assert table.names == ("durée", "y", "kind")
    assert table.numbers(["durée", "y"]).tolist() == [[a / 100, b / 100] for a, b in cents]
    assert [cell.replace(ending, "\n") for cell in table["kind"].text] == words[: len(cents)]


@pytest.mark.parametrize("odd", ["", "1,2,3", "7", "True,False"])
@pytest.mark.parametrize("place", range(154, 159))
def test_an_odd_line_is_read_alike_wherever_a_large_file_is_cut(read, monkeypatch, odd, place):
    def outcome():
        try:
            table = read("\n".join(lines))
            return table.file_rows.tolist(), np.nan_to_num(features(table), nan=-1).tolist()
        except InputError as error:
            return str(error)

    lines = ["x,y", *(f"{k % 7}.5,{k % 5}" for k in range(310))]
    lines[place] = odd
    careful = outcome()
    monkeypatch.setattr(_delimited, "LARGE_BYTES", 0)
    monkeypatch.setattr("pandas.io.parsers.readers._PARALLEL_READ_MIN_BYTES", 0, raising=False)
    assert outcome() == careful


def test_a_large_file_keeps_digits_identifiers_and_row_numbers(read):
    X = np.random.default_rng(0).normal(size=(12_000, 2)) * [1e-6, 1e6]
    lines = [f"{k + 1},{x!r},{y!r}" for k, (x, y) in enumerate(X.tolist())]
    lines[9000] = "0" + lines[9000]
    table = read("\n".join(["Title", "id,x,y", *lines[:5000], "", *lines[5000:]]))
    assert features(table) == X.tolist()
    assert (table["id"].text[9000], table.file_rows[9000]) == ("09001", 9004)
    lines[10_000] = "10001,1.5,n/k"
    with pytest.raises(InputError, match="row 10002 has 'n/k'"):
        features(read("\n".join(["id,x,y", *lines])))


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_texts_keep_their_rows_across_blocks(monkeypatch, dtype):
    monkeypatch.setattr(_dataframes, "_BLOCK_ROWS", 3)
    towns = ["Ash", "Birch", None, None, None, None, "Cedar", "Birch", "Ash", None, "Dale"]
    frame = pd.DataFrame({"town": pd.array(towns, dtype), "x": range(len(towns))})
    found = as_table(frame).to_pandas()["town"]
    assert [town if pd.notna(town) and town else None for town in found] == towns
