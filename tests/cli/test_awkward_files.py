"""Generated files, saved as people really save them. Each stands for a kind of fault."""

import csv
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
    frame = read_sources(SAMPLES / "fuse_two_unicode_forms.csv").frame()
    assert [label for label in frame if label.startswith("for")] == ["forêt"]


@pytest.mark.parametrize("name", ["fuse_theta.csv", "fuse_comma_sets.csv", "fuse_a_or_b.csv"])
def test_sets_are_read_in_every_usual_notation(name):
    sources = read_sources(SAMPLES / name).mass_functions()
    m = combine(sources)
    assert (m["A"], m["B"], m[{"A", "B"}]) == approx((3 / 7, 2 / 7, 2 / 7))
    assert combine(sources, "conjunctive")[set()] == approx(0.3)


def test_a_label_that_the_frame_names_stays_a_label(evframe):
    assert "Decide Θ" in evframe("combine fuse_theta.csv --frame A,B,Θ")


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


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("answers_with_confidence.csv", ("case", "ann", "bob", "cy")),
        ("long_grades.csv", ("case", "source", "answer")),
    ],
)
def test_a_regular_table_with_a_header_is_not_split_on_spaces(evframe, name, columns):
    assert read_table(name).names == columns
    evframe(f"fuse {name} --out v.csv")
    assert pd.read_csv("v.csv")["case"].tolist() == pd.read_csv(name)["case"].unique().tolist()


def test_versions_are_codes_as_a_category_and_as_a_target(evframe):
    line = "classify version_codes.csv --method dslogit"
    result, _ = result_of(evframe, f"{line} --target y --category ver --out r.xlsx")
    assert result.scores["accuracy"] == 1
    assert set(read_table("r.xlsx")["ver"].text) == {"1.1", "1.10"}
    assert result_of(evframe, f"{line} --target ver")[0].masses.frame.labels == ("1.1", "1.10")
    assert "may be codes" in evframe(f"{line} --target y")
    Path("more.csv").write_text(Path("version_codes.csv").read_text() + "1.2,0.5,a\n")
    assert "--category ver" in evframe("classify more.csv --target y --method dslogit")


def test_north_america_is_a_category_with_a_note(evframe):
    line = "classify region_na.csv --target y --method dslogit"
    result, printed = result_of(evframe, f"{line} --save-model m")
    assert result.scores["accuracy"] == 1
    assert "'NA' is taken as a category" in printed
    Path("one.csv").write_text("reg,x\nNA,5\n")
    evframe("predict m one.csv --out r.csv")
    assert pd.read_csv("r.csv")["label"].tolist() == ["a"]
    assert "reg" not in result_of(evframe, f"{line} --missing-code reg=NA")[0].spec.features


def test_the_models_order_of_day_and_month_holds_everywhere(evframe):
    evframe("classify us_dates.csv --target outcome --method dslogit --save-model m")
    iso = Path("us_dates_one_row.csv").read_text().replace("06/04/2022", "2022-06-04")
    Path("iso.csv").write_text(iso)
    evframe("predict m us_dates_one_row.csv --out a.csv --report a.html")
    evframe("predict m iso.csv --out b.csv")
    found, expected = (pd.read_csv(name).drop(columns="joined") for name in ("a.csv", "b.csv"))
    pd.testing.assert_frame_equal(found, expected)


def test_a_date_that_means_open_is_pointed_out(evframe):
    printed = evframe("cluster far_dates.csv --report r.html")
    assert "9999-12-31 may mean open" in printed
    assert "--missing-code valid_to=9999-12-31" in printed
    assert "Kept 13 rows" in evframe("cluster far_dates.csv --missing-code valid_to=9999-12-31")


def test_a_result_can_be_predicted_from_and_runs_nothing_under_either_separator(evframe):
    evframe("cluster negative_amounts.csv --out r.csv --save-model m")
    own = pd.read_csv("negative_amounts.csv", dtype=str)
    written = pd.read_csv("r.csv", dtype=str)
    assert written[["growth", "profit"]].equals(own[["growth", "profit"]])
    for separator in ",;":
        with Path("r.csv").open(newline="") as file:
            cells = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
        assert not [cell for cell in cells if cell.startswith("=")]
    assert "never saw" not in evframe("predict m r.csv --out again.csv")
    assert pd.read_csv("again.csv")["confidence"].tolist() == approx(
        written["confidence"].astype(float).tolist()
    )


def test_spss_durations_and_shared_labels():
    assert read_table(SAMPLES / "durations.sav")["dur"].numbers.tolist() == [1, 23, 25, 49]
    scale = read_table(SAMPLES / "shared_value_labels.sav")["q"]
    assert scale.order == ("low", ". (2)", ". (3)", "mid", ". (5)", ". (6)", "high")
    assert tuple(scale.text) == scale.order


def test_a_row_of_dashes_is_no_data():
    table = read_table(SAMPLES / "units_of_dashes.csv")
    assert (len(table), table["id"].role) == (30, "id")
    assert "Left out" in table.notes[0]


@pytest.mark.parametrize("command", ["cluster", "run ecm -p n_clusters=2"])
def test_huge_values_give_their_two_clusters(evframe, command):
    result, printed = result_of(evframe, f"{command} huge_values.csv --target y")
    assert result.scores["ARI"] > 0.9
    assert "overflow" not in printed


def test_a_repeated_identifier_is_left_out_and_blocks_of_rows_are_named(evframe):
    result, _ = result_of(evframe, "cluster redcap.csv")
    assert "record_id" in result.left_out
    (warning,) = (text for text in result.warnings if "blocks" in text)
    assert "253 rows with 'redcap_repeat_instance', 'glucose'; 120 rows with 'age'" in warning
