"""Generated files, saved as people really save them. Each stands for a kind of fault."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from evframe import combine
from evframe.files import load_project, read_sources, read_table

SAMPLES = Path(__file__).parent / "awkward"


@pytest.fixture(autouse=True)
def samples(tmp_path):
    shutil.copytree(SAMPLES, tmp_path, dirs_exist_ok=True)


def result_of(evframe, line):
    printed = evframe(f"{line} --save-project p.evframe", warnings=True)
    return load_project("p.evframe").runs[0], printed


@pytest.mark.parametrize(
    ("name", "n_rows", "columns"),
    [
        ("qualtrics_three_header_rows.csv", 30, ["ResponseId", "Q1", "Q2", "Q3", "Q4"]),
        ("two_full_header_rows.csv", 30, ["run1 volt", "run1 amp", "run2 volt"]),
        ("merged_header_two_stub_columns.xlsx", 30, ["Site", "Plot", "length", "width", "Depth"]),
        ("notes_around_table.xlsx", 10, ["Plot", "Soil", "Height", "Shade", "Sown", "Cut"]),
        ("comment_above_no_header.dat", 4, ["x1", "x2", "x3"]),
        ("spss.sav", 30, ["a", "b", "c"]),
        ("arff_both_quote_kinds.arff", 30, ["leaf len", "b", "c", "when", "note", "kind"]),
    ],
)
def test_the_table_is_found_under_its_header(name, n_rows, columns):
    table = read_table(SAMPLES / name)
    assert (len(table), [*table.names[-len(columns) :]]) == (n_rows, columns)


@pytest.mark.parametrize(
    ("name", "column", "cell"),
    [("lab_most_below_limit.csv", "lead", "<0.5"), ("eurostat_flags.tsv", "2021", "3.18 p")],
)
def test_marked_numbers_are_numbers_with_a_note(name, column, cell):
    table = read_table(SAMPLES / name)
    assert float(cell.strip("< p")) in table[column].numbers
    assert any(repr(cell) in note for note in table.notes)


@pytest.mark.parametrize("command", ["run eknn", "classify --method eknn"])
def test_a_class_written_with_decimals_is_the_same_class(evframe, command):
    evframe(f"{command} classes_train_int.csv --target kind --save-model m")
    printed = evframe("predict m classes_test_float.csv --target kind", warnings=True)
    assert re.search(r"accuracy (1\.000|100)", printed)


def test_letter_case_is_named_and_can_be_merged(evframe):
    line = "run eknn classes_letter_case.csv --target cls"
    result, printed = result_of(evframe, line)
    assert len(result.masses.frame) == 4
    assert all(word in printed for word in ("'Road'", "'road'", "--merge-case"))
    assert len(result_of(evframe, f"{line} --merge-case")[0].masses.frame) == 3


def test_two_unicode_forms_are_one_hypothesis():
    frame = read_sources(SAMPLES / "fuse_two_unicode_forms.csv").frame
    assert [label for label in frame if label.startswith("for")] == ["forêt"]


@pytest.mark.parametrize("name", ["fuse_theta.csv", "fuse_comma_sets.csv", "fuse_a_or_b.csv"])
def test_sets_are_read_in_every_usual_notation(name):
    sources = read_sources(SAMPLES / name).mass_functions()
    m = combine(sources)
    assert (m["A"], m["B"], m[{"A", "B"}]) == approx((3 / 7, 2 / 7, 2 / 7))
    assert combine(sources, "conjunctive")[set()] == approx(0.3)


def test_a_label_that_the_frame_names_stays_a_label(evframe):
    evframe("combine fuse_theta.csv --frame A,B,Θ --out m.csv")
    assert "Θ" in Path("m.csv").read_text("utf-8")


def test_two_cases_are_never_fused_into_one(evframe):
    assert "evframe fuse" in evframe("combine fuse_two_cases.csv", 2)
    evframe("fuse fuse_two_cases.csv --out v.csv")
    assert pd.read_csv("v.csv")[["case", "label"]].to_numpy().tolist() == [
        ["pump1", "bearing"],
        ["pump2", "gear"],
    ]


def test_a_guessed_encoding_is_quoted_and_can_be_set(evframe):
    printed = evframe("run ecm cp1251.csv", warnings=True)
    assert "îáðàçåö" in printed
    assert "--encoding" in printed
    assert "ольха" in read_table("cp1251.csv", encoding="cp1251")["вид"].text


def test_a_missing_word_matches_a_number_however_it_is_written(evframe):
    line = "run ecm sentinel_9999_decimals.csv --missing drop --missing-word 9999"
    assert len(result_of(evframe, line)[0].rows) == 28
    assert "'-77'" in evframe(f"{line} --missing-word -77", warnings=True)


def test_a_filler_is_pointed_out_by_its_row(evframe):
    assert "r7" in evframe("run ecm filler_999999999.csv --target cls", warnings=True)


def test_a_merged_cell_holds_for_all_its_rows():
    assert (read_table(SAMPLES / "merged_class_cells.xlsx")["kind"].text != "").sum() == 30


def test_a_triangle_of_distances_is_a_symmetric_matrix(evframe):
    result, _ = result_of(evframe, "run evclus distances_lower_triangle.xlsx")
    assert np.bincount(result.labels).tolist() == [5, 5, 5]


def test_parquet_types_are_kept(evframe):
    assert read_table("decimal_column.parquet")["b"].kind == "number"
    assert read_table("categorical_digits.parquet")["site"].numbers is None
    result, printed = result_of(evframe, "cluster list_column.parquet --clusters 2")
    assert "tags" not in result.spec.features
    assert "'tags'" in printed


def test_a_damaged_workbook_is_called_so(evframe):
    assert "is damaged" in evframe("run ecm damaged.xlsx", 2)


def test_the_order_of_tied_rows_changes_no_answer(evframe):
    answers = []
    for name in ("likert_sorted.csv", "likert_shuffled.csv"):
        result, _ = result_of(evframe, f"run eknn {name} --target cls --folds 0")
        rows = map(tuple, pd.read_csv(name)[[*result.spec.features]].to_numpy().tolist())
        answers.append(dict(zip(rows, result.labels.tolist(), strict=True)))
    assert answers[0] == answers[1]


def test_rows_one_step_from_a_common_answer_are_not_outliers(evframe):
    evframe("cluster likert_mostly_duplicates.csv --out r.csv")
    answers = pd.read_csv("r.csv")
    assert answers["label"].value_counts().tolist() == [30, 30, 30]
    assert (answers["status"] == "outlier").sum() <= 2
    assert "arning" in evframe("run ecm likert_mostly_duplicates.csv", warnings=True)
