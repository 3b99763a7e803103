"""Tables that pandas, Excel, SPSS, Stata and SAS wrote, and what we write for them."""

import datetime

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from evframe import EvframeWarning, InputError
from evframe.files import as_table, read_table, write_table

SURVEY = pd.DataFrame({"age": [31.0, 99.0, 45.0], "sex": [1, 2, 1]})
LABELS = {"sex": {1: "woman", 2: "man"}}


def test_spss_keeps_value_labels_and_missing_codes(tmp_path):
    path = tmp_path / "survey.sav"
    pyreadstat.write_sav(SURVEY, path, variable_value_labels=LABELS, missing_ranges={"age": [99]})
    table = read_table(path)
    assert table["sex"].text.tolist() == ["woman", "man", "woman"]
    np.testing.assert_array_equal(table["age"].numbers, [31, np.nan, 45])


def test_stata_keeps_value_labels(tmp_path):
    SURVEY.to_stata(path := tmp_path / "survey.dta", write_index=False, value_labels=LABELS)
    assert read_table(path)["sex"].text.tolist() == ["woman", "man", "woman"]


def test_a_sas_transport_file_opens(tmp_path):
    pyreadstat.write_xport(SURVEY, path := tmp_path / "survey.xpt")
    assert read_table(path).numbers(["age", "sex"]).tolist() == SURVEY.to_numpy().tolist()


def test_a_cut_spss_file_is_called_damaged(tmp_path):
    pyreadstat.write_sav(SURVEY, path := tmp_path / "survey.sav")
    path.write_bytes(path.read_bytes()[:150])
    with pytest.raises(InputError, match="is damaged"):
        read_table(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252", "gb18030", "cp932"])
def test_the_usual_encodings_give_the_same_names(tmp_path, encoding):
    words = {"gb18030": ["长度", "种类", "松树"], "cp932": ["葉の長さ", "樹木の種類", "日本の黒松"]}
    length, kind, pine = words.get(encoding, ["Länge", "espèce", "pin d'été"])
    text = f"{length},{kind}\n" + "".join(f"{k}.5,{pine}\n" for k in range(20))
    (path := tmp_path / "trees.csv").write_bytes(text.encode(encoding))
    table = read_table(path)
    assert (table.names, table[kind].text[0]) == ((length, kind), pine)


def test_every_digit_is_kept(tmp_path):
    values = np.random.default_rng(0).normal(size=3000) * 10.0 ** np.tile(np.arange(-15, 15), 100)
    (path := tmp_path / "x.csv").write_text("x\n" + "\n".join(map(repr, values.tolist())))
    assert read_table(path)["x"].numbers.tolist() == values.tolist()


def test_an_index_with_gaps_is_never_a_feature(tmp_path):
    frame = pd.DataFrame({"x": [1.5, None, 2.5, 9.0], "y": [3.0, 1.0, 4.5, 2.0]}).dropna()
    frame.to_parquet(tmp_path / "plain.parquet")
    frame.rename_axis("__null_dask_index__").to_parquet(tmp_path / "dask.parquet")
    tables = [*map(read_table, tmp_path.iterdir()), as_table(frame.rename_axis("visit"))]
    for table in tables:
        assert [column.name for column in table if column.role == "feature"] == ["x", "y"]


def test_a_hidden_sheet_and_a_formatted_corner_are_passed_over(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["lookup"])
    book.active.append([1])
    book.active.sheet_state = "hidden"
    sheet = book.create_sheet("Data")
    for row in (["x", "y"], [1.5, 2], [3.5, 4]):
        sheet.append(row)
    sheet.cell(1_048_576, 200).font = openpyxl.styles.Font(bold=True)
    book.active = 1
    book.save(path := tmp_path / "book.xlsx")
    assert read_table(path).numbers(["x", "y"]).tolist() == [[1.5, 2], [3.5, 4]]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_each_written_value_survives(tmp_path, suffix):
    frame = pd.DataFrame(
        {
            "count": pd.array([1, pd.NA], dtype="Int64"),
            "day": pd.to_datetime(["2024-02-29", None]),
            "ratio": [np.inf, -np.inf],
            "note": ["a\uffffb", "<r>x</r>"],
        }
    )
    write_table(path := tmp_path / f"t.{suffix}", frame)
    read = pd.read_csv(path) if suffix == "csv" else pd.read_excel(path, engine="calamine")
    assert read["count"].isna().tolist() == [False, True]
    assert pd.to_datetime(read["day"])[0].date() == datetime.date(2024, 2, 29)
    assert read["ratio"].astype(float).tolist() == [np.inf, -np.inf]
    assert (read["note"][0][0], read["note"][0][-1], read["note"][1]) == ("a", "b", "<r>x</r>")


def test_text_too_long_for_a_workbook_is_named(tmp_path):
    with pytest.warns(EvframeWarning, match="row 3 of 'essay'"):
        write_table(tmp_path / "t.xlsx", {"essay": ["short", "x" * 40_000]})
