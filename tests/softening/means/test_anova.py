import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.means import Design, rates
from papaya_acoustic.errors import PapayaError, UsageError
from papaya_acoustic.softening.means.f_tests import factorial_tests
from papaya_acoustic.workflows.means import anova
from tests.softening.means.studies import BY, study, without_boxes

NUMBERS = ["f", "df", "df_error", "p_value"]


def p_of(result, term):
    return result.table.set_index("term")["p_value"][term]


def test_the_command_gives_each_term_in_the_order_of_the_factors(papaya, tmp_path):
    without_boxes(study(0)).to_csv(tmp_path / "study.csv", index=False)
    done = papaya("anova", tmp_path / "study.csv", "--by", "Treatment", "--by", "cultivar")
    table = pd.read_csv(io.StringIO(done.stdout))
    assert list(table.columns[:6]) == ["feature", "term", *NUMBERS]
    assert list(table["term"].iloc[[0, 2, -1]]) == ["treatment", "day", "treatment:cultivar:day"]
    assert "The effect of treatment changed with time" in done.stderr
    assert "force_n" not in done.stderr


def test_a_destructive_study_is_the_plain_anova_of_statsmodels(job):
    from statsmodels.formula.api import ols
    from statsmodels.stats.anova import anova_lm

    frame = study(4, fruit=(6, 8, 7, 8, 6, 7), destructive=True, rate_sd=0.02)
    model = ols("force_n ~ C(cultivar, Sum) * C(treatment, Sum) * C(day, Sum)", frame).fit()
    theirs = anova_lm(model, typ=3)["PR(>F)"].iloc[1:-1]
    ours = anova(frame, BY, "force_n", job=job)
    np.testing.assert_allclose(np.sort(ours.table["p_value"]), np.sort(theirs), rtol=1e-6)
    assert ours.design == "destructive"


@pytest.mark.parametrize(
    "design",
    [
        Design("repeated", "weekly", "logistic", (5, 15), (3, 1), 1),
        Design("destructive", "weekly", "linear", (4, 12), (3, 1), 1),
        Design("dropouts", "uneven", "exponential", (8, 16), (2, 1), 1),
    ],
    ids=str,
)
def test_no_difference_is_invented_where_the_textbook_test_invents_many(design):
    by_term, _ = rates(design, 300, delay=0.0, seed=0, standard_every=3)
    ours, standard = np.mean(list(by_term.values()), axis=0)
    assert ours <= 7 and standard > 12


@settings(max_examples=4)
@given(st.integers(0, 1000), st.floats(1e-3, 1e6), st.floats(-1e3, 1e3))
def test_the_tests_do_not_depend_on_the_unit_or_the_order_of_rows(seed, scale, shift):
    frame = without_boxes(study(seed, fruit=7)).sample(frac=0.93, random_state=seed)
    other = frame.assign(force_n=scale * (frame["force_n"] + shift)).iloc[::-1]
    first, second = (anova(each, BY, "force_n").table[NUMBERS] for each in (frame, other))
    np.testing.assert_allclose(first, second, rtol=1e-3, atol=1e-9)


def test_a_firm_fruit_that_misses_a_day_does_not_soften_that_days_mean(job):
    levels = {"a": 10, "b": 20, "c": 30, "d": 90}
    noise = iter(np.random.default_rng(0).normal(0, 0.1, 12))
    rows = [(f, day, x + next(noise)) for f, x in levels.items() for day in range(3)][:-1]
    result = anova(pd.DataFrame(rows, columns=["fruit", "day", "force_n"]), job=job)
    assert list(result.means["mean"]) == pytest.approx([37.5] * 3, abs=0.2)
    assert result.gapped and "mixed model" in result.methods()[0]


def test_boxes_that_differ_are_not_taken_for_treatments(job):
    frame = study(0, fruit=12).query("treatment != '1-MCP'")
    offsets = {"control": [9, -7, 5], "wax": [-9, 4, -3]}
    frame["force_n"] += [
        offsets[t][b] for t, b in zip(frame["treatment"], frame["box"], strict=True)
    ]
    by_fruit = anova(frame, "treatment", "force_n", unit="fruit", job=job)
    by_box = anova(frame, BY, "force_n", job=job)
    assert p_of(by_fruit, "treatment") < 0.05 and "make the box the unit" in str(by_fruit)
    # Both cultivars lie in each box, and the boxes are numbered afresh in each treatment.
    assert by_box.n_units == 6 and p_of(by_box, "treatment") > 0.3


def test_days_that_a_group_lacks_are_left_out_and_named(job):
    frame = study(0)
    late = frame[(frame["treatment"] != "wax") | (frame["day"] > 2)]
    result = anova(late, BY, "force_n", job=job)
    assert "leave out days 0 and 2" in str(result) and "wax" in str(result)
    expected = anova(frame[frame["day"] > 2], BY, "force_n", job=job)
    pd.testing.assert_frame_equal(result.table, expected.table)


def test_a_design_that_cannot_answer_says_why(job):
    frame = study(0)

    def refusal(changed, by=BY, **options):
        with pytest.raises(PapayaError) as caught:
            anova(changed, by, "force_n", job=job, **options)
        return str(caught.value)

    assert "the group Solo, wax" in refusal(frame.query("cultivar != 'Solo' or treatment != 'wax'"))
    one_box = frame.assign(box="box of " + frame["treatment"])
    assert "one box to a group" in refusal(one_box, unit="box")
    assert "cannot be told apart" in refusal(one_box, ["treatment", "box"])
    apart = frame[(frame["treatment"] == "control") == (frame["day"] < 3)]
    assert "no day on which every group" in refusal(apart)
    dated = frame.assign(date=frame["day"].map("2027-03-1{}".format)).drop(columns="day")
    assert "no harvest date" in refusal(dated)
    assert "nothing to compare" in refusal(frame.query("day == 0 and treatment == 'wax'"), None)
    assert "too many" in refusal(study(0, fruit=2, days=range(101)))
    with pytest.raises(UsageError, match="both the unit and a factor"):
        anova(frame, ["box"], "force_n", unit="box", job=job)
    assert "cannot tell which" in str(anova(one_box, "treatment", "force_n", job=job))


def test_a_filter_leaves_a_factor_with_one_level_untested(job):
    result = anova(study(0), BY, "force_n", where={"cultivar": "solo"}, job=job)
    assert list(result.table["term"]) == ["treatment", "day", "treatment:day"]
    assert result.n_units == 18 and "one cultivar" in str(result)


def test_readings_with_no_scatter_get_no_test(job):
    frame = study(0)
    result = anova(frame.assign(force_n=0.1 * frame["day"]), BY, "force_n", job=job)
    assert result.table["p_value"].isna().all() and "no scatter" in str(result)


def test_the_methods_cite_what_they_use_and_name_no_column(job):
    frame = without_boxes(study(0))
    for changed, cited in ((frame, "Greenhouse"), (frame[1:], "McCaffrey")):
        result = anova(changed, BY, "force_n", job=job)
        assert cited in result.methods()[0] and cited in " ".join(result.citations())
        assert "_" not in str(result) + result.methods()[0] + result.for_paper().to_string()


def test_logarithms_are_advised_where_scatter_grows_with_the_reading_and_find_the_effect(job):
    frame = study(0, fruit=4, destructive=True).query("treatment != 'wax'").drop(columns="box")
    kept = 1 + 0.12 * frame["day"] * (frame["treatment"] == "1-MCP")
    scatter = np.random.default_rng(0).lognormal(0, 0.2, len(frame))
    frame["force_n"] = 80 * np.exp(-frame["day"] / 1.5) * kept * scatter
    plain, logged = (anova(frame, BY, "force_n", log=log, job=job) for log in (False, True))
    assert "logarithms would suit" in str(plain)
    assert p_of(logged, "treatment:day") < 0.01 < 0.05 < p_of(plain, "treatment:day")
    assert "logarithm of the force" in logged.methods()[0]
    with pytest.raises(PapayaError, match="no logarithm"):
        anova(frame.assign(force_n=frame["force_n"] - 5), BY, "force_n", log=True, job=job)


def test_two_fruit_a_day_whose_scatter_shrinks_keep_their_freedom_and_their_five_percent():
    rng, counts, sds = np.random.default_rng(0), [2, 2, 2, 6], np.array([8, 4, 2, 1])
    day = np.tile(np.repeat(range(4), counts), 6)
    group, readings = np.repeat(range(6), 12), np.full((72, 6, 4), np.nan)
    tests = []
    for _ in range(500):
        readings[range(72), group, day] = rng.normal(0, sds[day])
        tests.append(factorial_tests(readings).terms)
    assert 0.025 < np.mean([[term.p_value < 0.05 for term in terms] for terms in tests]) < 0.07
    # The first day's six degrees of freedom, and some of the others'; each cell alone has one.
    assert np.median([terms[0].df_error for terms in tests]) > 8
