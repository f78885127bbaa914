import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

from papaya_acoustic.workflows.means import figure, summary
from tests.softening.means.studies import BY, study, without_boxes


def texts(result):
    drawn = figure(result)
    drawn.canvas.draw()
    return [text.get_text() for text in drawn.findobj(Text) if text.get_visible()]


def test_the_command_writes_the_table_and_the_figure(papaya, tmp_path):
    frame = without_boxes(study(0))
    frame.assign(brix=9 + frame["day"] / 4 + frame["force_n"] % 1).to_csv(
        tmp_path / "s.csv", index=False
    )
    options = "--by cultivar --by treatment --feature force_n --feature brix --where cultivar=Solo"
    done = papaya("summary", tmp_path / "s.csv", *options.split(), "--plot", tmp_path / "m.svg")
    table = pd.read_csv(io.StringIO(done.stdout))
    assert list(table.columns[:9]) == [*BY, "day", "feature", "n", "mean", "sd", "se", "letters"]
    assert list(table["treatment"].unique()) == ["control", "1-MCP", "wax"]
    assert len(table) == 2 * 3 * 4 and done.stderr.startswith("Simulated data.")
    assert "Force (N)" in (tmp_path / "m.svg").read_text(encoding="utf-8")


def test_taps_count_as_their_fruit_and_boxes_can_be_counted_instead(job):
    frame = study(0)
    tapped_thrice = pd.concat([frame] * 3).assign(f2_hz=300.0)
    assert set(summary(tapped_thrice, BY, "force_n", job=job).table["n"]) == {6}
    first = summary(frame, BY, "force_n", unit="box", job=job).table.iloc[0]
    own = frame.query("cultivar == 'Maradol' and treatment == 'control' and day == 0")
    assert first["n"] == 3
    assert first["sd"] == pytest.approx(own.groupby("box")["force_n"].mean().std())


def test_a_journal_table_has_a_column_for_each_group_in_the_scale_shown(job):
    values = {"wax": [4.0e6, 4.2e6, 4.4e6], "Control": [2.0e6, 2.2e6, 2.4e6], "cold": [3e6]}
    rows = [(f"{t}{i}", t, 3, x) for t, own in values.items() for i, x in enumerate(own)]
    result = summary(pd.DataFrame(rows, columns=["fruit", "treatment", "day", "fi"]), job=job)
    assert result.for_paper().to_dict("records") == [
        {"Day": "3", "Control": "2.20 ± 0.12 b", "cold": "3.00", "wax": "4.20 ± 0.12 a"}
    ]
    assert {"a", "b"} <= set(texts(result))


def test_a_table_with_no_days_or_a_numbered_factor_is_summarised(job, notes):
    frame = study(0, days=[4]).drop(columns=["day", "treatment", "cultivar"])
    frame["dose_ppm"] = frame.pop("box").map({0: 10, 1: 0.5, 2: 2}).mask(frame.index == 0)
    result = summary(frame, "dose_ppm", "force_n", job=job)
    assert list(result.table["dose_ppm"]) == [0.5, 2, 10] and result.table["day"].isna().all()
    assert "dose 0.5 ppm" in result.for_paper() and "have no dose" in notes[-1]


def test_pooled_factors_leavers_and_temperatures_are_named(job):
    frame = without_boxes(study(0))
    assert "cultivars are pooled" in str(summary(frame, feature="force_n", job=job))
    assert summary(frame, BY, "force_n", job=job).cautions == ()
    firm = frame[(frame["force_n"] > 17) | (frame["day"] < 7)]
    assert "stopped before" in str(summary(firm, BY, "force_n", job=job))
    planned = firm.assign(left_reason="destroyed")
    assert summary(planned, BY, "force_n", job=job).cautions == ()
    cold = np.where(frame["treatment"] == "wax", "4 d at 10 °C; 20 °C", "20 °C")
    result = summary(frame.assign(storage_phases=cold), BY, "force_n", job=job)
    assert "differing temperatures" in str(result)
    assert "Transfer to 20 °C" in texts(result)


def test_treatments_run_in_different_trials_are_said_to_be_mixed_up_with_them(job):
    frame = without_boxes(study(0))
    frame["trial"] = np.where(frame["treatment"] == "control", "March", "April")
    assert "may be one between trials" in str(summary(frame, BY, "force_n", job=job))


def test_the_figure_has_a_panel_for_each_cultivar_and_a_letter_for_each_mean(job):
    result = summary(study(0), BY, "force_n", job=job)
    shown = texts(result)
    assert any("Maradol" in text for text in shown) and any("Solo" in text for text in shown)
    lettered = [text for text in shown if text in set(result.table["letters"])]
    assert sorted(lettered) == sorted(result.table["letters"])
    assert not any("_" in text for text in shown)


def test_real_avocados_ripen_later_in_the_cold(shared, job):
    result = summary(shared / "data/real-studies/avocado-stages.csv", feature="stage", job=job)
    table = result.table.set_index(["day", "treatment"])
    assert set(table.loc[1, "letters"]) == {"a"}  # all were at stage 1
    assert not set(table["letters"][5, "T10"]) & set(table["letters"][5, "T20"])
