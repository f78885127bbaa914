"""The delay in designs other than every fruit on every day."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from benchmarks.calibration import delays, standard_tests, unlike_shapes
from benchmarks.calibration.designs import Cell
from papaya_acoustic.jobs import Job
from papaya_acoustic.softening.readings import Readings
from papaya_acoustic.workflows.softening import treatments
from tests.softening.orchards import COLUMNS, THRESHOLD, as_taps, orchard

SAME = {"control": 1.5, "other": 1.5}
RESULTS = ["delay_days", "low_days", "high_days", "p_value"]


def row_of(records, **options):
    quiet = Job(on_note=lambda _: None)
    return treatments(as_taps(records), THRESHOLD, job=quiet, **options).table.iloc[0]


def true_delay(truth):
    return truth.filter(like="1-MCP").mean() - truth.filter(like="control").mean()


@pytest.mark.parametrize(
    "cell",
    [
        Cell("destructive", "daily", "none", 12),
        Cell("repeated", "daily", "late start", 12),
        Cell("thinned", "uneven", "dropouts", 4),
        Cell("repeated", "weekly", "none", 12),
    ],
    ids=lambda cell: "-".join(map(str, cell)),
)
def test_differences_are_seldom_invented_and_seldom_missed(cell):
    rng = np.random.default_rng(3)
    found = delays.summary(pd.DataFrame(delays.study(cell, each, rng) for each in range(160)))
    # Two and a half standard errors from 5%, from the best standard test, and from 95%.
    assert found["false"] <= 11.3
    assert found["found"] >= found["best"] - 20
    assert found["covers"] >= 88


def test_a_treatment_first_measured_when_soft_is_not_called_late():
    records, _ = orchard(21, "logistic", slowness=SAME)
    row = row_of(records.query("treatment == 'control' or day >= 10"))
    assert row[RESULTS].isna().all() and pd.isna(row["different"])
    assert "Too few fruit reached the threshold" in row["note"]


def test_a_late_start_that_hides_no_crossing_leaves_the_whole_delay():
    records, truth = orchard(22, "logistic", slowness={"control": 1.0, "1-MCP": 2.5})
    row = row_of(records.query("treatment == 'control' or day >= 7"))
    assert row["delay_days"] == pytest.approx(true_delay(truth), abs=0.15)


def test_a_late_start_that_hides_a_few_crossings_still_holds_the_delay():
    records, truth = orchard(23, "logistic", fruit=12, slowness={"control": 1.0, "1-MCP": 2.1})
    row = row_of(records.query("treatment == 'control' or day >= 8"))
    assert 0 < row["n_soft_from_start"] <= 6
    assert row["delay_days"] == pytest.approx(true_delay(truth), abs=0.3)
    assert row["low_days"] < true_delay(truth) < row["high_days"]


def test_a_delay_of_fruit_that_mostly_never_crossed_has_no_upper_end(job):
    records, truth = orchard(24, slowness={"control": 1.0, "1-MCP": 4.0}, days=range(1, 10))
    result = treatments(as_taps(records), THRESHOLD, job=job)
    row = result.table.iloc[0]
    assert row["different"] and row["low_days"] < true_delay(truth) and np.isnan(row["high_days"])
    assert f"{row['low_days']:.2f} or more" in str(result)


@pytest.mark.parametrize("days", [range(1, 15), [0, 7, 14]], ids=["daily", "weekly"])
def test_a_third_treatment_changes_nothing_of_another_comparison(days):
    records, _ = orchard(25, "logistic", days=days, drop_out=0.3 * (len(days) > 3))
    third, _ = orchard(26, slowness={"wax": 3.0}, days=[1, 2, 3], noise=0.05)
    assert (
        row_of(pd.concat([records, third]))[RESULTS].tolist() == row_of(records)[RESULTS].tolist()
    )


def test_a_short_third_treatment_does_not_set_the_default_threshold(job):
    records, _ = orchard(25)
    third, _ = orchard(26, slowness={"wax": 6.0}, days=[1, 2, 3])
    both = treatments(as_taps(pd.concat([records, third])), job=job)
    assert both.threshold == treatments(as_taps(records), job=job).threshold


def test_groups_read_on_different_days_do_not_differ_for_that():
    records, _ = orchard(27, fruit=150, slowness={"control": 1.8})
    twins = records.query("day % 3 == 1").assign(treatment="twin", fruit=lambda r: "t" + r["fruit"])
    row = row_of(pd.concat([records, twins]))
    assert abs(row["delay_days"]) < 0.05 and not row["different"]


def test_weekly_readings_give_an_interval_that_allows_for_the_unseen_shape():
    for seed, shape in enumerate(["exponential", "logistic", "weibull", "linear"]):
        records, truth = orchard(seed, shape, fruit=40, days=[0, 7, 14, 21])
        row = row_of(records)
        assert row["different"] and row["low_days"] < true_delay(truth) < row["high_days"]


@pytest.mark.parametrize("read_once", [False, True], ids=["followed", "destroyed"])
def test_with_the_box_as_the_unit_the_interval_is_as_wide_as_the_boxes_differ(read_once):
    slowness = np.array([1.3, 1.5, 1.9, 1.4, 1.8, 2.1])
    records, truth = orchard(1, fruit=14, slowness=dict(zip("abcdef", slowness, strict=True)))
    if read_once:
        records = records[records["day"] == records["fruit"].str[-3:].astype(int) + 1]
    boxes = records["treatment"].map("abcdef".index)
    records = records.assign(box=boxes % 3 + 1, treatment=np.where(boxes < 3, "control", "wax"))
    means = truth.groupby(truth.index.str[0]).mean()
    expected = np.ptp(stats.ttest_ind(means[3:], means[:3], equal_var=False).confidence_interval())
    by_box, by_fruit = row_of(records), row_of(records, unit="fruit")
    assert by_box["high_days"] - by_box["low_days"] == pytest.approx(expected, rel=0.3)
    assert by_fruit["high_days"] - by_fruit["low_days"] < expected / 2


def test_one_box_to_a_treatment_in_each_trial_is_tested_across_the_trials():
    trials = [orchard(seed, days=[0, 4, 8, 12], trial=f"T{seed}") for seed in range(4)]
    row = row_of(pd.concat(records for records, _ in trials).assign(box="a"), unit="box")
    true = np.mean([true_delay(truth) for _, truth in trials])
    assert (row["n_units"], row["method"]) == (4, "fitted curves")
    assert 0 < row["low_days"] < true < row["high_days"]


@settings(max_examples=25, deadline=None)
@given(
    st.dictionaries(
        st.tuples(st.integers(0, 7), st.integers(0, 3).map(lambda n: n * n)),
        st.sampled_from([1.0, 2.0, 3.0]) | st.floats(0.5, 4),
        min_size=8,
    )
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_readings_give_a_consistent_result_or_a_reason(readings):
    rows = [("T", f"F{n}", "cw"[n % 2], day, 1.2e6 * v) for (n, day), v in readings.items()]
    quiet = Job(on_note=lambda _: None)
    table = treatments(pd.DataFrame(rows, columns=COLUMNS), THRESHOLD, job=quiet).table
    for _, row in table.iterrows():
        if np.isnan(row["p_value"]):
            assert row["note"]
        else:
            assert (
                not row["low_days"] > row["delay_days"] and not row["delay_days"] > row["high_days"]
            )
            assert 0 <= row["p_value"] <= 1


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_the_benchmarks_log_rank_test_is_that_of_r():
    rng, days = np.random.default_rng(0), np.arange(10.0)
    crossings, left = rng.uniform(2, 12, (2, 9)).round(), rng.integers(4, 14, (2, 9)).clip(max=9)
    groups = [
        Readings(days, np.where(days <= last[:, None], day[:, None] - days, np.nan), day, 0.0)
        for day, last in zip(crossings, left, strict=True)
    ]
    time, event = (
        ",".join(map(str, each.ravel().astype(int)))
        for each in (np.minimum(crossings, left), crossings <= left)
    )
    test = f"survival::survdiff(survival::Surv(c({time}), c({event})) ~ rep(1:2, each=9))"
    done = subprocess.run(["Rscript", "-e", f"cat({test}$pvalue)"], capture_output=True, text=True)
    if "no package called" in done.stderr:
        pytest.skip("R's survival is not installed")
    assert standard_tests.log_rank(*groups) == pytest.approx(float(done.stdout), rel=1e-5)


def test_curves_of_two_shapes_that_cross_on_one_day_are_seldom_given_a_delay():
    # Both reach 2.5 on day 4, which is not a measuring day. Held to one shape, 60% were "delayed".
    curves = {
        "control": lambda day: 1.9 + 1.3 * (0.6 / 1.3) ** (day / 4),
        "other": lambda day: 1.9 + 1.2 / (1 + np.exp((day - 4) / 0.8)),
    }
    rng = np.random.default_rng(5)

    def study():
        return pd.DataFrame(
            {
                "fruit": f"{name}{day}-{number}",
                "treatment": name,
                "day": day,
                "firmness_index": 1e6 * curve(day + rng.normal(0, 0.4)) * rng.lognormal(0, 0.03),
            }
            for name, curve in curves.items()
            for day in range(1, 14, 2)
            for number in range(5)
        )

    quiet = Job(on_note=lambda _: None)
    rows = pd.concat(treatments(study(), 2.5e6, job=quiet).table for _ in range(30))
    assert rows["p_value"].notna().all()
    assert (rows["p_value"] < 0.05).mean() <= 0.1
    assert rows["note"].str.contains("different shapes").mean() >= 0.9


def test_a_false_delay_between_unlike_shapes_says_that_it_cannot_be_trusted():
    cases = [case for case in unlike_shapes.CASES if case[1] == "destructive"]
    rng = np.random.default_rng(3)
    found = pd.DataFrame(unlike_shapes.study(*case, rng) for case in 3 * cases)
    assert found["unwarned"].mean() <= 0.08 < found["false"].mean()
