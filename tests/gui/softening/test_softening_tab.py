import numpy as np
import pandas as pd
import pypdf
import pytest
from PySide6.QtCore import Qt

from papaya_acoustic.gui.softening.tab import SofteningTab
from tests.softening.means.studies import study
from tests.softening.orchards import as_taps, orchard


@pytest.fixture
def tab(qtbot, workspace):
    made = SofteningTab(workspace)
    qtbot.addWidget(made)
    made.show()
    return made


@pytest.fixture
def give(tab, workspace, qtbot, tmp_path):
    def give(taps):
        taps.to_csv(tmp_path / "taps.csv", index=False)
        workspace.source = tmp_path / "taps.csv"
        qtbot.waitUntil(lambda: tab.options.feature.count() > 0, timeout=120_000)

    return give


@pytest.fixture
def turn(tab, settle):
    def turn(name):
        tab.results.setCurrentWidget(tab.pages[name])
        settle()
        return tab.pages[name]

    return turn


def factorial():
    """Two cultivars by three treatments, each fruit tapped and then destroyed for its force."""
    frame = study(0, destructive=True)
    noise = np.random.default_rng(0).normal(0, 5e4, len(frame))
    return as_taps(frame.assign(firmness_index=1e6 + 5e4 * frame["force_n"] + noise))


def test_an_empty_tab_says_what_to_do_first(tab):
    assert "press Analyse" in tab.pages["Means"].hint.text()
    tab.run_button.click()
    assert "Choose a trial" in tab.task.banner.text()


def test_a_factorial_study_gives_means_tests_and_force_with_one_press(
    tab, give, turn, settle, tmp_path
):
    give(factorial())
    assert tab.options.factors.by() == ["cultivar", "treatment"]
    assert not tab.form.factors.isVisible()  # the curves' own list of factors
    tab.run_button.click()
    page = turn("Means")
    assert not page.figure.picture.pixmap().isNull()
    page.tables["Table for a paper"].export(tmp_path / "means.csv")
    settle()
    table = pd.read_csv(tmp_path / "means.csv")
    assert list(table.columns[:2]) == ["Day", "Maradol, control"] and table["simulated"].all()

    page = turn("ANOVA")
    assert "Firmness index differed with treatment" in page.banner.text()
    assert "analysis of variance" in page.methods.toPlainText()
    tab.options.feature.setCurrentText("Force")
    assert turn("Reference").banner.text().count("Force (N) = ") == 2
    assert "two used taps" in turn("Repeatability").hint.text()


def test_the_page_in_sight_follows_the_factors_the_filter_and_the_unit(tab, give, turn, settle):
    give(factorial())
    tab.run()
    page, options = turn("ANOVA"), tab.options
    assert page.outcome.n_units == 144
    options.factors.lists["cultivar"].setCurrentText("Solo")
    assert page.outcome is None  # the old result does not pass for the new one
    options.feature.setCurrentText("Force")
    options.unit.setCurrentText("Box")
    settle()
    assert (page.outcome.feature, page.outcome.unit, page.outcome.n_units) == ("force_n", "box", 9)
    options.unit.setCurrentText("Fruit")
    for tick in options.factors.ticks.values():
        tick.setChecked(False)
    assert set(turn("Means").outcome.table["n"]) == {18}


@pytest.mark.parametrize("typed", ["2.4", "2 400 000"])
def test_a_threshold_is_taken_as_shown_or_in_full(typed, tab, give, turn, qtbot, settle):
    records, truth = orchard(0, fruit=4)
    give(as_taps(records))
    page = turn("Forecast")
    assert "× 10⁶" in tab.options.range.text()
    qtbot.keyClicks(tab.options.threshold, typed)
    qtbot.keyClick(tab.options.threshold, Qt.Key.Key_Return)
    settle()
    assert page.banner.text().startswith("Simulated data.")
    days = page.tables["Fruit"].frame.set_index("fruit")["threshold_day"]
    assert (days - truth).abs().max(skipna=False) < 0.4
    tab.form.sources.set_paths([])
    assert page.outcome is None
    settle()


def test_an_unclear_control_is_asked_for(tab, give, turn, settle):
    give(as_taps(orchard(0, fruit=4, slowness={"wax": 1.0, "1-MCP": 1.9, "cold": 1.5})[0]))
    tab.run()
    page = turn("Treatments")
    assert "control" in page.hint.text() and "--" not in page.hint.text()
    tab.options.control.setCurrentText("wax")
    settle()
    assert page.outcome.table["delay_days"].min() > 0.5


def test_a_bad_threshold_and_a_cancelled_run_leave_no_result(tab, give, turn, settle):
    give(as_taps(orchard(0)[0]))
    page = turn("Forecast")
    tab.options.threshold.setText("soft")
    tab.run()
    assert "cannot be read" in tab.task.banner.text() and not tab.task.busy
    tab.options.threshold.clear()
    tab.run()
    tab.task.cancel()
    settle()
    assert tab.task.banner.text() == "Cancelled." and page.outcome is None


def test_the_report_holds_the_sections_and_the_fruit_that_were_chosen(tab, give, settle, tmp_path):
    give(factorial())
    tab.options.factors.lists["cultivar"].setCurrentText("Solo")
    for tick in tab.report_page.sections.values():
        tick.setChecked(False)
    tab.write_report(tmp_path / "report.pdf")
    assert "at least one section" in tab.task.banner.text()
    tab.report_page.sections["anova"].setChecked(True)
    tab.write_report(tmp_path / "report.pdf")
    assert tab.task.busy
    settle()
    text = " ".join(page.extract_text() for page in pypdf.PdfReader(tmp_path / "report.pdf").pages)
    assert "72 fruit" in text and "Treatment × day" in text
    assert "Maradol" not in text and "Forecast" not in text
    assert tab.open_button.isVisible()


def test_taps_that_name_no_fruit_are_not_left_out_unsaid(tab, give, turn, settle):
    taps = factorial()
    give(taps.assign(fruit=taps["fruit"].mask(taps.index < 3, ""), file=taps.index.astype(str)))
    tab.run_button.click()
    settle()
    assert "3 files name no fruit" in tab.task.banner.text()
    turn("ANOVA")
    assert "3 files name no fruit" in tab.task.banner.text()
