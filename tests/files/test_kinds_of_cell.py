"""Dates, durations, identifiers, codes and yes or no, as people and programs write them."""

import csv
import datetime
import io
from collections import namedtuple

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from evframe import InputError
from evframe.files import as_table, parse_table, read_table
from evframe.prepare._features import distinct_cells
from evframe.prepare._kinds import usable
from evframe.runs import Preparer, RunSpec
from evframe.tables import _delimited
from evframe.tables._text_guard import as_text, from_text

RNG = np.random.default_rng(0)
NOISE = RNG.normal(size=200).round(3)


def as_a_job_reads(cells):
    return usable(as_table({"x": NOISE[: len(cells)], "it": cells}), "it", RunSpec("", job=True))


def days(*dates):
    return [(datetime.date(*date) - datetime.date(1970, 1, 1)).days for date in dates]


@pytest.mark.parametrize(
    ("cells", "expected", "note"),
    [
        (["2020-05-03", "0000-00-00", "2021-01-31"], [18385, np.nan, 18658], "'0000-00-00'"),
        (["13/05/2020", "31/02/2020", "01/02/2021"], [18395, np.nan, 18659], "'31/02/2020'"),
        (["2020-05-03", "soon", "2021-01-31"], [18385, np.nan, 18658], "'soon'"),
        (["1650-03-04", "9999-12-31"], days((1650, 3, 4), (9999, 12, 31)), ""),
        (["24/03/1650", "01/02/2020"], days((1650, 3, 24), (2020, 2, 1)), ""),
        (["3. Mai 2020", "1. März 2021", "9 déc. 2019"], [18385, 18687, 18239], ""),
        (["3 de mayo de 2020", "03-Okt-2020"], [18385, 18538], ""),
        (["2020/05/03", "13/05/2020"], [18385, 18395], ""),
        (["2020-05-03 12:00 CET", "2020-05-04 06:00 Europe/Berlin"], [18385.5, 18386.25], "zone"),
        (["5/13/2020 6:00 PM EST", "5/14/2020 6:00 am"], [18395.75, 18396.25], "zone"),
        (["2020-05-03T12:00+06:00", "2020-05-04 06:00 UTC"], [18385.25, 18386.25], ""),
        (
            ["13/01/70", "01/02/99", "01/02/05"],
            days((1970, 1, 13), (1999, 2, 1), (2005, 2, 1)),
            "two",
        ),
        (
            ["13/01/35", "01/01/60", "01/01/88"],
            days((1935, 1, 13), (1960, 1, 1), (1988, 1, 1)),
            "two",
        ),
        (["13-Jan-21", "01-Feb-31"], days((2021, 1, 13), (2031, 2, 1)), "1976 to 2075"),
    ],
)
def test_dates_are_read_and_guesses_noted(cells, expected, note):
    feature, _ = as_a_job_reads(cells)
    np.testing.assert_array_equal(feature.values, expected)
    assert note in " ".join(feature.notes)
    assert bool(note) == bool(feature.notes)


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        (["3 maja 2020", "4 lipca 2020"], "cannot be read"),
        (["0000-00-00", "0000-00-00"], "cannot be read"),
        (["01/02/2020", "03/04/2020"], "the day or the month"),
        (["13/02/2020", "02/13/2020", "01/02/2020"], "the day or the month"),
    ],
)
def test_dates_that_cannot_be_read_are_left_out_with_the_reason(cells, reason):
    assert reason in as_a_job_reads(cells)[1]


def test_new_rows_take_the_century_and_the_order_that_training_had():
    born = ["01/13/35", "02/03/60", "02/03/88", "02/03/41"]
    preparer = Preparer().fit({"born": born})
    for written, meant in (("02/03/41", "1941-02-03"), ("02.03.70", "1970-02-03")):
        assert preparer.transform({"born": [written]}) == preparer.transform({"born": [meant]})


@pytest.mark.parametrize(
    "cells",
    [
        ["1:30", "25:10", "", "-0:45"],
        ["0 days 01:30:00", "1 days 01:10:00", "NA", "-1 days +23:15:00"],
        pd.to_timedelta([90, 1510, None, -45], "min"),
    ],
    ids=["text", "pandas' text", "timedelta"],
)
def test_durations_are_hours(cells):
    table = as_table({"took": cells})
    assert table["took"].numbers == approx([1.5, 25 + 1 / 6, np.nan, -0.75], nan_ok=True)
    assert "read as hours" in table.notes[0]


def test_a_workbooks_durations_are_hours(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "took")
        sheet.write_column(
            1, 0, [1 / 24, 25 / 24, 49 / 24], book.add_format({"num_format": "[h]:mm"})
        )
    assert read_table(tmp_path / "t.xlsx")["took"].numbers == approx([1, 25, 49])


def test_new_durations_that_a_clock_could_show_are_still_hours():
    preparer = Preparer().fit({"took": ["1:30", "25:00", "49:00"]})
    assert preparer.transform({"took": ["1:30"]}) == preparer.transform({"took": [1.5]})
    feature, _ = as_a_job_reads(["08:30", "18:00"])
    assert (feature.kind, feature.text(feature.values[0])) == ("date", "08:30")


RISING = 61_617 + np.cumsum(RNG.integers(1, 5, 200))
LONG = [str(696 * 10**15 + 7 * k) for k in RNG.permutation(200)]


@pytest.mark.parametrize(
    ("name", "cells", "first"),
    [
        ("resp", RISING, True),
        ("resp", RISING, False),
        ("resp", RNG.permutation(RISING), False),
        ("resp", RISING * 1000 + RNG.integers(999, size=200), True),
        ("Respondent number", RNG.integers(10**6, size=200), False),
        ("tweet", LONG, False),
        ("store", [LONG[k % 5] for k in range(200)], False),
        ("patient_id", np.arange(200) // 4, False),
        ("patient_id", [f"P{k // 4}" for k in range(200)], True),
    ],
)
def test_identifiers_are_left_out_and_named(name, cells, first):
    columns = {name: cells, "x": NOISE} if first else {"x": NOISE, name: cells}
    assert [*Preparer().fit(columns).left_out_] == [name]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("income", RISING),
        ("dose", np.arange(200) * 5 + 10),
        ("wage", RNG.choice(10**6, 200, replace=False)),
        ("year", np.arange(1801, 2001)),
        ("store_id", np.arange(200) % 5),
        ("mass", [f"{value:.3e}" for value in RNG.uniform(1e20, 1e22, 200)]),
    ],
)
def test_measurements_are_not_taken_for_identifiers(name, cells):
    assert Preparer().fit({name: cells, "x": NOISE}).left_out_ == {}


@pytest.mark.parametrize("large", [False, True])
def test_long_identifiers_and_versions_keep_every_digit(monkeypatch, large):
    monkeypatch.setattr(_delimited, "LARGE_BYTES", 0 if large else 10**9)
    versions = ["1.1", "1.10", "1", "1.0"] * 50
    lines = (f"{x},{v},{n},{n}" for x, v, n in zip(NOISE, versions, LONG, strict=True))
    table = parse_table("\n".join(["x,version,tweet,reply", *lines]))
    for name in ("tweet", "reply"):
        assert table.to_pandas()[name].tolist() == LONG
        assert table[name].cell(3) == LONG[3]
        assert len(distinct_cells(table[name])[1]) == 200
    assert distinct_cells(table["version"])[1].tolist() == ["1.1", "1.10", "1"]


@pytest.mark.parametrize(
    ("others", "is_category"),
    [
        (["EU", "APAC"], True),
        (["Europe"], True),
        (["red", "green"], False),
        (["M", "F"], False),
        (["TRUE", "FALSE"], False),
    ],
)
def test_na_is_a_category_beside_codes_or_one_word(others, is_category):
    feature, _ = as_a_job_reads([*others, "NA"] * 5)
    assert ("NA" in feature.categories) == is_category


SPELLINGS = [("yes", "no"), ("TRUE", "FALSE"), ("Y", "N"), (1, 0), (True, False)]


@pytest.mark.parametrize("learnt", SPELLINGS)
@pytest.mark.parametrize("given", SPELLINGS)
def test_yes_and_no_may_be_spelt_another_way(learnt, given):
    preparer = Preparer().fit({"member": [learnt[0], learnt[1], learnt[1], learnt[1]]})
    expected = preparer.transform({"member": learnt})
    assert expected[0] != expected[1]
    assert preparer.transform({"member": given}).tolist() == expected.tolist()


@pytest.mark.parametrize("learnt", [[1, 2, 1, 2], [0, 1, 2, 0], ["F", "M", "F", "M"]])
def test_other_codes_are_not_yes_and_no(learnt):
    with pytest.raises(InputError, match="'it'"):
        Preparer().fit({"it": learnt}).transform({"it": [0] if "F" in learnt else ["yes"]})


def test_other_frames_and_records_keep_their_names():
    import polars as pl
    import pyarrow as pa

    record = {"size": 1.5, "soil": "clay"}
    columns = {name: [cell] for name, cell in record.items()}
    row = namedtuple("Row", record)(**record)
    for data in (pl.DataFrame(columns), pa.table(columns), record, [record], row, [row]):
        assert as_table(data).to_pandas().to_dict("list") == columns


@pytest.mark.parametrize(
    "rows",
    [
        "c\td\td\n\t\tclass\n",
        "continuous\tdiscrete\tyes no\n\tmeta\tclass\n",
        "c\ts\td\n\t\t\n",
        "---\t---\t---\n",
    ],
)
def test_rows_of_types_and_roles_are_no_data(rows):
    table = parse_table(f"size\tsoil\tgrew\n{rows}1.5\tclay\tyes\n2.5\tsand\tno\n3\tsand\tno\n")
    assert (table.names, table["size"].numbers.tolist()) == (
        ("size", "soil", "grew"),
        [1.5, 2.5, 3],
    )
    assert table.notes


def test_answers_c_and_d_are_data():
    assert len(parse_table("q1,q2\nc,d\nc,c\na,b\n")) == 3
    assert len(parse_table("q1,q2\nd,d\n,class\nx,y\nz,y\n")) == 2


@given(st.text(st.sampled_from('=+-@;,\n\t" a1%'), max_size=8))
def test_no_text_becomes_a_formula_under_either_separator(text):
    csv.writer(line := io.StringIO()).writerow(["x", as_text(text)])
    assert from_text(as_text(text)) == text
    for separator in ",;":
        rows = csv.reader(io.StringIO(line.getvalue(), newline=""), delimiter=separator)
        assert not [cell for row in rows for cell in row if cell.lstrip()[:1] in ("=", "@")]


def test_formulas_that_were_never_calculated_get_a_note(tmp_path):
    book = openpyxl.Workbook()
    for row in (["x", "double"], [1.5, "=2*A2"], [2.5, "=2*A3"]):
        book.active.append(row)
    book.create_sheet("Plain").append([1.5, 2])
    book.save(path := tmp_path / "t.xlsx")
    assert "read as blanks: 2 formulas" in read_table(path).notes[0]
    assert "formula" not in str(read_table(path, sheet="Plain").notes)
    for value, noted in ((0, True), (3, False)):
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            sheet.write_column(0, 0, ["x", 1.5])
            sheet.write_formula(1, 1, "=2*A2", None, value)
        assert ("read as 0: 1 formula" in str(read_table(path).notes)) == noted


def test_a_text_file_that_starts_like_a_picture_is_read():
    assert _delimited.read_delimited(
        "t", b"BMI,age\n21.5,30\n", _delimited.ReadOptions()
    ).names == (
        "BMI",
        "age",
    )


class TestStatisticsFiles:
    def test_an_encoding_goes_by_any_of_its_names(self, tmp_path):
        frame = pd.DataFrame({"town": ["Mxlaga"], "x": [1.5]})
        frame.to_stata(path := tmp_path / "t.dta", write_index=False, version=114)
        path.write_bytes(path.read_bytes().replace(b"Mxlaga", "Málaga".encode("latin-1")))
        for name in ("latin-1", "latin_1", "ISO-8859-1", "cp1252"):
            assert read_table(path, encoding=name)["town"].text[0] == "Málaga"
        with pytest.raises(InputError, match="Unknown encoding 'klingon'"):
            read_table(path, encoding="klingon")
        with pytest.raises(InputError, match=r"in that encoding.*--encoding"):
            read_table(path, encoding="ascii")

    def test_a_bad_date_costs_only_its_column(self, tmp_path):
        day = (datetime.date(2020, 5, 3) - datetime.date(1582, 10, 14)).total_seconds()
        frame = pd.DataFrame({"good": [day, day], "bad": [day, 1e18], "x": [1.5, 2.5]})
        formats = dict.fromkeys(["good", "bad"], "DATE11")
        pyreadstat.write_sav(frame, path := tmp_path / "t.sav", variable_format=formats)
        table = read_table(path)
        assert table["good"].text.tolist() == ["2020-05-03"] * 2
        assert "date" in Preparer().fit(table).left_out_["bad"]

    def test_a_broken_catalog_costs_only_the_labels(self, tmp_path, monkeypatch):
        # Nothing here can write a sas7bdat, so a transport file stands behind its signature.
        pyreadstat.write_xport(pd.DataFrame({"x": [1.5]}), real := tmp_path / "real.xpt")
        read = lambda path, **settings: pyreadstat.read_xport(str(real), **settings)  # noqa: E731
        monkeypatch.setattr(pyreadstat, "read_sas7bdat", read)
        (path := tmp_path / "t.sas7bdat").write_bytes(bytes(12) + b"\xc2\xea\x81\x60")
        (tmp_path / "formats.sas7bcat").write_bytes(b"no catalog")
        table = read_table(path)
        assert table["x"].numbers.tolist() == [1.5]
        assert "formats.sas7bcat" in table.notes[0]

    def test_each_variable_is_what_its_measure_declares(self, tmp_path):
        measures = {"site": "nominal", "pain": "ordinal", "count": "scale"}
        frame = pd.DataFrame(dict.fromkeys(measures, (3.0, 1.0, 2.0, 1.0)))
        labels = {"pain": {1: "none", 3: "worst"}, "count": {1: "one", 2: "two", 3: "three"}}
        path = tmp_path / "t.sav"
        pyreadstat.write_sav(frame, path, variable_measure=measures, variable_value_labels=labels)
        table = read_table(path)
        features = [usable(table, name, RunSpec("", job=True))[0] for name in measures]
        assert [feature.kind for feature in features] == ["category", "ordered", "number"]
        assert features[1].categories == ("none", "2", "worst")
        # A model that learnt them all as numbers still reads them.
        preparer = Preparer().fit(frame)
        assert preparer.transform(table).tolist() == preparer.transform(frame).tolist()
