"""Our tables against R's afex, lmerTest and emmeans, which are run on the same studies."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from papaya_acoustic.workflows.means import anova, summary
from tests.softening.means.studies import BY, study

NUMBERS = ["f", "df", "df_error", "p_value"]
UNEQUAL = (6, 8, 7, 8, 6, 7)


def _studies():
    boxes = study(3, fruit=9)
    return {
        "repeated": study(0),
        "unequal": study(0, fruit=UNEQUAL),
        "uneven_spread": study(2, fruit=8, spread=(4, 1, 1, 4, 1, 1)),
        "uneven_days": study(9, destructive=True, rate_sd=0).assign(
            force_n=lambda frame: frame["force_n"] * 2.0 ** -frame["day"]
        ),
        "boxes": boxes.assign(box=boxes["cultivar"] + boxes["box"].astype(str)),
        "destructive": study(4, fruit=UNEQUAL, destructive=True, rate_sd=0.02),
        # With no curve of their own, these fruit meet the mixed model's assumptions.
        "missing": study(5, fruit=25, rate_sd=0).sample(frac=0.85, random_state=0),
        "welch": study(6, fruit=(5, 12, 2, 2, 2, 2), spread=(3, 1, 1, 1, 1, 1), days=[4]).query(
            "cultivar == 'Maradol' and treatment != 'wax'"
        ),
        "tukey": study(7, fruit=UNEQUAL, days=range(8), destructive=True, rate_sd=0.02),
        "games_howell": study(
            8, (6, 20, 9, 7, 12, 30), range(0, 12, 2), spread=(2, 1, 1, 1, 1, 0.5)
        ),
    }


STUDIES = _studies()


@pytest.fixture(scope="module")
def r(tmp_path_factory):
    """R's answer for a study, by its name."""
    if not (rscript := shutil.which("Rscript")):
        pytest.skip("R is not installed")
    folder = tmp_path_factory.mktemp("r")
    for name, frame in STUDIES.items():
        frame.to_csv(folder / f"{name}.csv", index=False)
    script = Path(__file__).with_name("oracle.R")
    done = subprocess.run([rscript, script, folder], capture_output=True, text=True)
    if "there is no package called" in done.stderr:
        pytest.skip("R lacks afex, lmerTest or emmeans")
    assert done.returncode == 0, done.stderr
    return lambda name: pd.read_csv(folder / f"{name}.out")


def both(name, r, job, unit="fruit"):
    ours = anova(STUDIES[name], BY, "force_n", job=job, unit=unit)
    theirs = r(name).set_index("term")
    assert sorted(ours.table["term"]) == sorted(theirs.index)
    return ours, theirs.loc[ours.table["term"]]


@pytest.mark.parametrize("name", ["repeated", "unequal", "destructive", "boxes"])
def test_like_groups_give_the_table_of_afex(name, r, job):
    ours, theirs = both(name, r, job, unit="box" if name == "boxes" else "fruit")
    assert ours.pooling == "all"
    np.testing.assert_allclose(ours.table[NUMBERS], theirs[NUMBERS], rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "pooling"), [("uneven_spread", "none"), ("uneven_days", "by day")]
)
def test_unlike_spreads_keep_the_f_of_afex_but_trust_it_less(name, pooling, r, job):
    ours, theirs = both(name, r, job)
    assert ours.pooling == pooling
    np.testing.assert_allclose(ours.table["f"], theirs["f"], rtol=1e-6)
    assert (ours.table["df_error"].to_numpy() < 0.8 * theirs["df_error"]).all()


def test_missing_days_give_the_means_of_emmeans_and_nearly_the_tests_of_lmertest(r, job):
    ours, theirs = both("missing", r, job)
    means = ours.means.merge(r("missing_means"), on=[*BY, "day"])
    assert len(means) == 24
    np.testing.assert_allclose(means["mean"], means["emmean"], atol=1e-3)
    # The sums of squares are the same; only the estimate of the error differs.
    np.testing.assert_allclose(ours.table["f"], theirs["f"], rtol=0.05)
    np.testing.assert_allclose(ours.table["p_value"], theirs["p_value"], atol=0.02)


def test_two_unlike_groups_on_one_day_give_welchs_test(r, job):
    ours, theirs = anova(STUDIES["welch"], "treatment", "force_n", job=job).table, r("welch")
    np.testing.assert_allclose(ours[theirs.columns], theirs, rtol=1e-6)


@pytest.mark.parametrize(("name", "test"), [("tukey", "Tukey"), ("games_howell", "Games-Howell")])
def test_groups_share_a_letter_exactly_where_r_finds_no_difference(name, test, r, job):
    table = summary(STUDIES[name], BY, "force_n", unit="fruit", job=job).table.query(
        "test == @test"
    )
    letters = table.set_index(["day", table["cultivar"] + "|" + table["treatment"]])["letters"]
    pairs = r(name).query("day in @table.day")
    ours = [
        not set.intersection(*(set(letters[day, group]) for group in pair.split(" - ")))
        for day, pair in zip(pairs["day"], pairs["pair"], strict=True)
    ]
    assert ours == list(pairs["p_value"] < 0.05)
    assert sum(ours) >= 10 and len(ours) - sum(ours) >= 10


def test_counts_means_and_deviations_are_those_of_r(r, job):
    table = summary(STUDIES["tukey"], BY, "force_n", job=job).table
    table = table.merge(r("means"), on=[*BY, "day"], how="outer")
    theirs = table[["force_n.n", "force_n.mean", "force_n.sd"]]
    np.testing.assert_allclose(table[["n", "mean", "sd"]], theirs, rtol=1e-9)
    np.testing.assert_allclose(table["se"], theirs["force_n.sd"] / np.sqrt(table["n"]))
