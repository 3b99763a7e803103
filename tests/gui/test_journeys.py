"""What people come to the app to do, with their own table and no knowledge of masses."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QPushButton

from evframe import runs
from evframe.files import load_model
from evframe_gui._widgets.table.columns_page import BLANKS, CODES, KIND
from tests.gui.user import DISCARD, cells, legend
from tests.tables import graders, shoppers, visits


@pytest.fixture
def shop(tmp_path):
    shoppers().to_csv(path := tmp_path / "shop.csv", index=False)
    return path


def names(choice):
    return [choice.itemText(k) for k in range(choice.count())]


def test_a_purpose_and_run_lead_to_a_report_in_four_clicks(user, shop, tmp_path):
    user.begin("clustering", shop)
    methods = names(user.bench.method.choice)
    assert methods[0] == "Evidential mixture (recommended)"
    assert not any("nearest" in name for name in methods)
    user.run()
    assert user.document.runs[0].masses == runs.cluster(shop).masses
    user.answer(tmp_path / "report.html")
    user.click(user.bench.report_button)
    report = (tmp_path / "report.html").read_text("utf-8")
    assert "fall into 3 clusters" in report
    assert "runner-up" in report


@pytest.mark.slow
def test_every_column_shows_its_kind_and_blanks_and_can_be_changed(user, shop):
    user.begin("clustering", shop)
    view, frame = user.bench.columns.view, pd.read_csv(shop)
    row = {name: k for k, name in enumerate(frame)}
    assert view.model().index(row["spend"], BLANKS).data() == str(frame["spend"].isna().sum())
    assert view.model().index(row["channel"], KIND).data().startswith("Category")

    user.set_column("zone", KIND, "Category")
    user.give_role("segment", "Left out")
    user.click_cell(view, row["visits"], CODES)
    user.type(view.findChild(QLineEdit), "3", enter=True)
    assert view.model().index(row["visits"], BLANKS).data() == str((frame["visits"] == 3).sum())
    user.run()
    spec = user.document.runs[0].spec
    assert ([*spec.categories], [*spec.missing_codes["visits"]]) == (["zone"], ["3"])
    assert "segment" not in spec.features


@pytest.mark.slow
def test_groups_have_cards_and_planes_and_any_column_colours_them(user, shop):
    user.begin("clustering", shop)
    user.give_role("segment", "Left out")
    user.run()
    result, frame = user.document.runs[0], pd.read_csv(shop)
    cards = user.bench.answer.pages["groups"].cards
    labels = np.where(result.assignment().status() == "outlier", -1, result.labels)
    assert [card.group.size for card in cards] == [(labels == k).sum() for k in range(3)]
    user.click(cards[1])
    assert user.document.selection.tolist() == np.flatnonzero(labels == 1).tolist()
    typical = {trait.column: trait.typical for trait in cards[1].group.traits}
    assert float(typical["age"]) == pytest.approx(frame["age"][labels == 1].median(), 0.01)

    page = user.bench.scatter
    user.tab(user.bench.tabs, "Rows")
    assert legend(page.figure)[:3] == ["A", "B", "C"]
    for view in ("Principal components", "Nonlinear map", "Groups apart"):
        before = page.figure.shown.x_label
        user.choose(page.plane, view)
        assert page.figure.shown.x_label != before
    user.choose(page.color, "segment")
    assert legend(page.figure)[:3] == sorted(set(frame["segment"]))


@pytest.mark.slow
def test_a_row_leads_with_its_own_values_and_names_its_blanks(user, shop):
    user.begin("clustering", shop)
    user.run()
    frame, inspector = pd.read_csv(shop), user.bench.inspector
    row = int(frame["spend"].isna().argmax())
    user.tab(user.bench.tabs, "Rows")
    user.click_cell(user.bench.scatter.table.grid, row)
    assert inspector.title.text() == f"customer: {frame['customer'][row]}"
    values = dict(zip(*inspector.values.shown.columns.values(), strict=True))
    assert (values["channel"], values["spend"]) == (frame["channel"][row], "(blank)")
    assert "spend" in inspector.blanks.text()
    assert inspector.explanations[0].isVisible()
    assert not inspector.masses.isVisible()


@pytest.mark.slow
def test_the_risk_the_confusions_and_the_costs_decide_who_goes_to_a_person(user, shop):
    user.begin("classification", shop)
    user.choose(user.bench.purpose.questions["target"], "segment")
    user.run("Evidential nearest")
    strip, page = user.bench.answer.risk, user.bench.answer.pages["scores"]

    def certain():
        return user.session.runner.findings.tally.counts()["certain"]

    careful = certain()
    assert strip.outcome.text().startswith(f"{careful} rows handled")
    user.press(Qt.Key.Key_End, widget=strip.slider)
    user.qtbot.waitUntil(lambda: certain() > careful)
    user.wait()
    assert f"{300 - certain()} for a person" in strip.outcome.text()
    assert len(user.document.runs) == 1

    truth, labels = pd.read_csv(shop)["segment"], user.document.runs[0].labels
    user.click_cell(page.confusion, 0, 0)
    right = np.flatnonzero((truth == "family") & (labels == 0))
    assert user.document.selection.tolist() == right.tolist()
    assert page.confusion.item(0, 3).text() == str((truth == "family").sum())

    user.click(page.fold)
    for row in range(3):
        page.costs.item(row, 3).setText("0")
    user.click(page.apply_button)
    assert "ask a person for 300" in page.plan.text()

    user.run("DS-logit")
    user.tab(user.bench.tabs, "Compare")
    assert len(cells(user.bench.compare.scores, "accuracy")) == 2


def test_opinions_become_verdicts_and_a_case_opens_in_the_editor(user, tmp_path):
    sheet = graders().drop(columns="truth")
    sheet.to_csv(tmp_path / "grades.csv", index=False)
    user.begin("fusion", tmp_path / "grades.csv")
    user.run()
    page = user.bench.answer.pages["sources"]
    assert page.chart.shown.y_ticks[0] == "careless"
    user.tab(page.tabs, "Disputed")
    case = cells(page.disputed.grid, "essay")[0]
    user.click_cell(page.disputed.grid, 0)
    user.click(page.open_button)
    assert user.window.one_case.isVisible()
    said = sheet.set_index("essay").loc[case].dropna()
    assert [editor.lines[0][0].text() for editor in user.window.one_case.editors] == said.tolist()

    user.menu("Result Table", tmp_path / "shown.csv")
    assert "essay" not in pd.read_csv(tmp_path / "shown.csv")
    assert not user.window.menus.actions["Report"].isEnabled()


@pytest.mark.slow
def test_a_warning_has_a_button_that_mends_it_and_runs_again(user, shop):
    user.begin("clustering", shop)
    user.run()
    assert "may be codes: 'zone'" in user.bench.messages.text()
    user.click(user.button("Treat as categories"))
    assert [[*result.spec.categories] for result in user.document.runs] == [[], ["zone"]]
    assert "may be codes" not in user.bench.messages.text()
    first, second = (user.bench.history.list.item(k).text().partition("\n")[2] for k in range(2))
    assert first != second


@pytest.mark.slow
def test_the_report_and_the_table_can_be_sent_as_they_are(user, shop, tmp_path):
    user.begin("clustering", shop)
    user.give_role("zone", "Left out")
    user.run()
    page = user.bench.report
    user.tab(user.bench.tabs, "Report")
    user.type(page.title, "Spring <b>shoppers</b>")
    user.qtbot.keyClicks(page.notes, "From the tills.")
    user.answer(tmp_path / "r.html")
    user.click(page.report_button)
    report = (tmp_path / "r.html").read_text("utf-8").partition("<body")[2]
    order = ["Spring &lt;b&gt;shoppers", "fall into", "zone", "Evidential mixture"]
    assert (places := [report.index(text) for text in order]) == sorted(places)
    assert "From the tills." in report

    user.tick(page.masses)
    user.answer(tmp_path / "w.xlsx")
    user.click(page.table_button)
    assert len(pd.read_excel(tmp_path / "w.xlsx", sheet_name=None, engine="calamine")) == 3

    user.tab(user.bench.tabs, "Rows")
    user.choose(user.bench.scatter.table.filter, "Certain")
    count = len(user.bench.scatter.table.grid.lines)
    user.menu("Result Table", f"The {count} shown", tmp_path / "some.csv")
    assert (tmp_path / "some.csv").read_bytes().startswith(b"\xef\xbb\xbfcustomer,")
    assert pd.read_csv(tmp_path / "some.csv")["status"].tolist() == ["certain"] * count


@pytest.mark.slow
def test_a_hidden_group_is_held_out_and_a_changed_file_withdraws_the_promise(user, tmp_path):
    visits(column="ward").to_csv(tmp_path / "visits.csv", index=False)
    user.begin("classification", tmp_path / "visits.csv")
    user.choose(user.bench.purpose.questions["target"], "outcome")
    user.run("Evidential nearest")
    notice = user.bench.messages.notices[0]
    assert "the same 'ward' are alike" in notice.text()
    user.click(next(b for b in notice.findChildren(QPushButton) if "whole groups" in b.text()))
    user.wait()
    assert user.document.runs[-1].spec.group == user.document.column("group") == "ward"

    visits(seed=1, column="ward").assign(x0=7).to_csv(tmp_path / "new.csv", index=False)
    user.menu("Score Another File", tmp_path / "new.csv", DISCARD)
    warnings = [notice.text() for notice in user.bench.messages.notices if notice.isVisible()]
    assert any("'x0' is stuck at 7" in text for text in warnings)
    user.click(user.bench.scoring.renew_button)
    user.answer(tmp_path / "renewed.evmodel")
    user.click(user.bench.scoring.save_button)
    renewed = load_model(tmp_path / "renewed.evmodel")
    assert not runs.predict(renewed, tmp_path / "new.csv").objections
