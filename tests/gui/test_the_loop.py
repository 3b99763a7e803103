"""From a file to a decision: predict, review, score next month, and send it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt

from evframe import runs
from evframe.files import load_project, save_model
from evframe_gui._widgets.table.columns_page import KIND, ROLE
from tests.gui.user import LEFT, cells, legend
from tests.tables import graders, machines, tickets, visits

CTRL = Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def write(tmp_path):
    def write(frame, name="table.csv"):
        frame.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return write


@pytest.fixture
def half_known(write):
    """The last hundred machines have no state yet."""
    frame = machines(400)
    frame.loc[300:, "state"] = None
    return write(frame)


@pytest.mark.slow
def test_the_target_decides_between_classes_and_an_amount(user, write):
    frame, bench = tickets(200), user.bench
    user.begin("classification", write(frame))
    assert user.tab_names() == ["Columns", "Cells"]
    assert bench.purpose.questions["target"].value == "team"
    assert bench.columns.view.model().index(0, KIND).data().startswith("Text")

    user.choose(bench.purpose.questions["target"], "minutes")
    assert bench.purpose.questions["as"].currentText() == "an amount"
    user.run()
    assert user.tab_names() == ["Columns", "Cells", "Answer", "Rows", "Details", "Report"]
    page, result = bench.answer.pages["amounts"], user.document.runs[0]
    assert {"interval", "in its interval"} <= {*legend(page.figure)}
    assert "refund" in str(page.drivers.figure.shown.columns["highest for"])

    user.type(bench.answer.risk.within, "half", enter=True)
    assert "must be an amount above 0" in bench.answer.risk.problem.text()
    user.type(bench.answer.risk.within, "12", enter=True)
    (judged,) = user.document.runs
    certain = judged.status() == "certain"
    off = (np.abs(result.labels - frame["minutes"]) > 12) & certain
    assert certain.any()
    assert bench.answer.risk.outcome.text().startswith(
        f"{certain.sum()} rows handled ({certain.mean():.0%}), {off.sum()} known to be further off"
    )
    for name in ("Rows", "Details", "Report"):
        user.tab(bench.tabs, name)
    assert not user.window.problem.text()

    user.document.undo_stack.undo()
    assert user.document.setting("within") is None  # or the next run would bring it back
    user.document.undo_stack.redo()
    user.wait()
    assert float(user.document.setting("within")) == 12

    user.choose(bench.purpose.questions["target"], "team")
    user.run()
    assert user.document.runs[-1].task == "classification"
    user.tab(bench.tabs, "Compare")
    assert not bench.compare.problem.text()


def test_one_key_decides_a_row_and_the_decision_is_saved_exported_and_learnt(
    user, half_known, tmp_path
):
    user.begin("classification", half_known)
    user.run("DS-logit")
    result = user.document.runs[0]
    user.click(user.bench.answer.risk.review_button)
    review = user.bench.answer.review
    queue = review.queue.rows.tolist()
    assert sorted(queue) == np.flatnonzero(result.status() != "certain").tolist()
    assert queue[0] >= 300 > queue[-1]  # those with no known answer come first
    assert "heat = " in review.card.reasons.text()

    for key in (Qt.Key.Key_1, Qt.Key.Key_2, Qt.Key.Key_2):
        user.press(key, widget=review)
    user.menu("Undo")
    assert review.queue.rows[review.place] == queue[2]
    decided = {queue[0]: "faulty", queue[1]: "sound"}
    assert user.document.decided("state") == decided
    user.type(review.entry, "zound", enter=True)
    assert "'zound' is new" in review.problem.text()
    assert user.document.decided("state") == decided

    user.menu("Save", tmp_path / "work.evframe")
    assert load_project(tmp_path / "work.evframe").decisions == {"state": decided}
    user.menu("Result Table", tmp_path / "out.csv")
    table = pd.read_csv(tmp_path / "out.csv")
    assert table["final_answer"][table["decided_by"] == "person"].to_dict() == decided
    assert (table["decided_by"] == "model").sum() == 400 - len(queue)
    assert table["reasons"].str.contains("heat = |wear = ").mean() > 0.95
    assert np.allclose(table["p(faulty)"] + table["p(sound)"], 1, atol=1e-5)
    assert not any(name.startswith(("bel(", "m(")) for name in table)

    user.click(review.run_button)
    assert "98 rows with no class" in " ".join(user.document.runs[1].notes)


@pytest.mark.slow
def test_a_label_typed_while_predicting_is_a_decision_on_that_column_alone(user, half_known):
    user.begin("classification", half_known)
    user.run("DS-logit")
    user.document.select([399])
    user.type(user.bench.inspector.teacher.entry, "sound", enter=True)
    user.run()
    assert user.document.runs[-1].spec.row_labels == {399: ("sound",)}
    user.choose(user.bench.purpose.questions["target"], "line")
    user.run()
    assert not user.document.runs[-1].spec.row_labels


@pytest.mark.slow
def test_an_amount_is_typed_or_accepted_and_a_text_is_shown_whole(user, write, tmp_path):
    frame = tickets(150)
    frame["message"] += ". " + frame["message"] + ", as I have written to you twice <b>before</b>"
    user.begin("classification", write(frame))
    user.choose(user.bench.purpose.questions["target"], "minutes")
    user.run()
    user.type(user.bench.answer.risk.within, "0.5", enter=True)
    user.click(user.bench.answer.risk.review_button)
    review = user.bench.answer.review
    first, second = review.queue.rows[:2].tolist()
    assert review.card.texts["message"].text() == frame["message"][first]
    user.type(review.entry, "soon", enter=True)
    assert "is not one amount" in review.problem.text()
    user.type(review.entry, "41,5", enter=True)
    user.press(Qt.Key.Key_Return, widget=review.entry)
    decided = user.document.decided("minutes")
    assert decided[first] == "41,5"
    user.menu("Result Table", tmp_path / "out.csv")
    final = pd.read_csv(tmp_path / "out.csv")["final_answer"][[first, second]].tolist()
    assert final == pytest.approx([41.5, user.document.runs[0].labels[second]], rel=1e-3)
    user.click(review.run_button)
    assert [*user.document.runs[1].spec.row_labels] == [first]  # an estimate is no truth


@pytest.mark.slow
def test_the_same_queue_takes_the_checks_that_measure_a_fusion(user, write):
    sheet = graders(600)
    user.begin("fusion", write(sheet.drop(columns="truth")))
    user.run()
    assert user.document.runs[0].promise == "estimated"
    user.click(user.bench.answer.risk.check_button)
    review = user.bench.answer.review
    assert not review.card.sentence.isVisible()  # the verdict would sway the checker
    assert "%" not in "".join(choice.text() for choice in review.choices.values())
    keys = {c.text().split()[-1]: Qt.Key(ord(key)) for key, c in review.choices.items()}
    for case in review.queue.rows.tolist():
        user.press(keys[sheet["truth"][case]], widget=review)
    user.click(review.run_button)
    assert user.document.runs[1].promise == "measured"


@pytest.mark.slow
def test_graders_are_shown_with_their_leniency_and_agreement(user, write):
    rng = np.random.default_rng(0)
    truth, leniency = rng.normal(60, 12, 80), {"kind": 8, "fair": 0, "harsh": -8}
    marks = {name: (truth + by + rng.normal(0, 3, 80)).round() for name, by in leniency.items()}
    by_rater = pd.DataFrame(marks, index=[f"essay {k}" for k in range(80)]).T
    user.begin("fusion", write(by_rater.rename_axis("rater").reset_index()))
    user.choose(user.bench.purpose.questions["layout"], "a row for each source")
    user.run()
    page = user.bench.answer.pages["sources"]
    assert [*page.habits.shown.y_ticks] == ["harsh", "fair", "kind"]
    assert "Krippendorff's alpha" in str(page.agreement.shown.columns)
    user.document.select([70])
    for name in ("Rows", "Cells", "Details", "Report"):
        user.tab(user.bench.tabs, name)
    assert user.bench.inspector.title.text() == "case: essay 70"
    assert not user.window.problem.text()


@pytest.mark.slow
def test_a_saved_model_scores_next_month_and_is_tested_when_the_answers_arrive(
    user, write, tmp_path
):
    model, bench = runs.classify(machines(), "state", method="dslogit").model, user.bench
    save_model(tmp_path / "machines.evmodel", model)
    user.open(tmp_path / "machines.evmodel")
    later = machines(300, seed=1)
    user.answer(write(later.drop(columns="state")))
    user.click(bench.scoring.score_button)
    assert bench.messages.notices[0].text().startswith("This file is like the one")
    page = bench.answer.pages["ranking"]
    user.choose(page.interest, "faulty")
    chances = runs.predict(model, later).to_pandas()["p(faulty)"].to_numpy()
    assert (np.diff(chances[page.grid.lines]) <= 1e-9).all()
    user.click_cell(page.grid, 0)
    top = page.grid.lines[0]
    assert bench.inspector.title.text() == f"Row {top + 2}"
    assert bench.inspector.reasons.text().startswith("For faulty: heat = ")
    assert not bench.scoring.renew_button.isVisible()

    user.open(write(machines(300, seed=1, turn=1.5), "answered.csv"))
    assert bench.scoring.truth.value == "state"
    assert "promise is broken" in bench.messages.notices[0].text()
    user.click(bench.scoring.renew_button)
    assert "promise is broken" not in bench.messages.text()

    user.menu("Save", tmp_path / "month.evframe")
    user.click(bench.scoring.leave_button)
    assert bench.method.run_button.isVisible()
    user.open(tmp_path / "month.evframe")
    assert bench.scoring.save_button.isVisible()


@pytest.mark.slow
@pytest.mark.parametrize("sample", ["shop.evframe", "graders.evframe"])
def test_a_project_of_an_earlier_release_is_reviewed_sent_and_scores_a_file(
    user, write, tmp_path, sample
):
    user.open(Path(__file__).parents[1] / "files" / "format_2" / sample)
    project, bench = user.document.project, user.bench
    frame = project.table.to_pandas()
    for k, result in enumerate(project.runs):
        user.document.load(project)
        user.session.runner.show(k)
        user.wait()
        user.tab(bench.tabs, "Answer")
        if bench.answer.risk.review_button.isVisible():
            user.click(bench.answer.risk.review_button)
            user.press(Qt.Key.Key_1, widget=bench.answer.review)
            user.click(bench.answer.review.back_button)
        user.menu("Result Table", tmp_path / f"{k}.csv")
        assert pd.read_csv(tmp_path / f"{k}.csv")["status"].tolist() == result.status().tolist()

        user.session.score(result.model, write(frame))
        user.wait()
        expected = runs.predict(result.model, frame).labels
        assert user.document.runs[0].labels.tolist() == expected.tolist()
        user.document.select([3])
        for name in user.tab_names():
            user.tab(bench.tabs, name)
        user.document.select([])
        user.menu("Report", tmp_path / f"{k}.html")
        assert "table.csv" in (tmp_path / f"{k}.html").read_text("utf-8")
        assert not user.window.problem.text()


@pytest.mark.slow
def test_the_report_names_its_subject_its_drivers_and_who_needs_attention(
    user, half_known, tmp_path
):
    user.begin("classification", half_known)
    user.run("DS-logit")
    user.menu("Report", tmp_path / "r.html")
    report = (tmp_path / "r.html").read_text("utf-8").partition("<body>")[2]
    assert report.strip().startswith("<h1>Predicting state in table.csv</h1>")
    drivers, attention = report.split("<h2>")[1:3]
    assert drivers.startswith("What drives state")
    assert drivers.index("heat") < drivers.index("wear")
    assert attention.startswith("Who needs attention")
    assert attention.count("heat = ") >= 14

    user.menu("Report", tmp_path / "r.pdf")
    pdf = (tmp_path / "r.pdf").read_bytes()
    assert pdf.startswith(b"%PDF")
    assert pdf.count(b"/Type /Page\n") > 2
    assert b"/Subtype /Image" in pdf


def test_a_row_is_found_by_a_search_and_by_a_column_s_value(user, write):
    frame = machines(200).assign(name=[f"Press {k}" for k in range(200)])
    user.open(write(frame))
    user.menu("Find a Row")
    finder, grid = user.bench.cells.finder, user.bench.cells.grid
    user.type(finder.search, "press 19", enter=True)
    assert cells(grid, "row") == [str(k + 2) for k in (19, *range(190, 200))]

    user.tick(user.bench.purpose.purposes["classification"])
    user.run("DS-logit")
    user.menu("Find a Row")
    finder, grid = user.bench.scatter.table.finder, user.bench.scatter.table.grid
    user.type(finder.search, "WEST", enter=True)
    is_west, labels = frame["line"] == "west", user.document.runs[0].labels
    for column, value, wanted in (
        ("heat", "> 65,5", frame["heat"] > 65.5),
        ("wear", "4 to 5", frame["wear"].between(4, 5)),
        ("class", "sound", labels == 1),
    ):
        user.choose(finder.column, column)
        user.type(finder.value, value)
        user.press(Qt.Key.Key_Return, widget=finder.search)
        user.wait()
        assert grid.lines.tolist() == np.flatnonzero(is_west & wanted).tolist()


@pytest.mark.slow
def test_every_warning_stands_above_the_headline(user, write):
    frame = visits(column="ward")
    user.begin("classification", write(frame.assign(billed=frame["outcome"] + "!")))
    user.choose(user.bench.purpose.questions["target"], "outcome")
    user.run("Evidential nearest")
    warnings, bench = user.session.runner.findings.warnings(), user.bench
    assert any("may give" in text for text in warnings)
    shown = {notice.text(): notice for notice in bench.messages.notices if notice.isVisible()}
    assert {*warnings} <= {*shown}
    assert bench.messages.geometry().bottom() < bench.headline.parentWidget().geometry().top()

    user.tick(bench.purpose.purposes["clustering"])
    user.run()
    assert "person" not in bench.answer.risk.outcome.text()
    assert not bench.answer.risk.review_button.isVisible()


def test_a_role_chosen_by_mouse_is_for_every_selected_column(user, write):
    user.begin("classification", write(machines(60)))
    page = user.bench.columns
    user.click_cell(page.view, 0)
    user.click_cell(page.view, 2, modifiers=CTRL)
    user.click_cell(page.view, 2, ROLE)
    (action,) = (each for each in page.menu.actions() if each.text() == "Left out")
    user.qtbot.mouseClick(page.menu, LEFT, pos=page.menu.actionGeometry(action).center())
    assert user.document.columns("ignored") == ["heat", "noise"]

    user.give_role("line", "Group")
    user.give_role("wear", "Weight")
    user.give_role("line", "Used")
    settings = user.document.project.settings
    assert (settings["group"], settings["weight"]) == (None, "wear")
