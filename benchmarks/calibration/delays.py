"""False differences, power and coverage of the treatment delay, beside the standard tests."""

import numpy as np
import pandas as pd

from benchmarks.calibration import standard_tests
from benchmarks.calibration.designs import (
    DESTROYED_A_DAY,
    SCHEDULES,
    SHAPES,
    THRESHOLD,
    group,
    population,
)
from papaya_acoustic.softening.delay.compare import compare
from papaya_acoustic.softening.readings import Readings

# Half of the studies have no delay, and a quarter each a small one and a large one.
ARMS = ("none", "small", "none", "large")
LARGE_DELAY_DAYS = 2.5
TESTS = [*standard_tests.FOLLOWED, *standard_tests.READ_ONCE]


def small_delay(cell, shape):
    """A delay of about 2.7 standard errors, so that tests can differ in how often they find it."""
    telling_days = {"daily": 4, "uneven": 2, "weekly": 0.7}[cell.schedule]
    fruit = {
        "repeated": cell.fruit,
        "mixed": cell.fruit,
        "destructive": DESTROYED_A_DAY[cell.fruit] * telling_days,
        "thinned": DESTROYED_A_DAY[cell.fruit] * len(SCHEDULES[cell.schedule]) * 0.6,
    }[cell.design]
    return 2.7 * population(shape)[1] * np.sqrt(2 / fruit)


def study(cell, number, rng):
    """Simulate and analyse the ``number``-th study of a cell, and give a row of its outcome."""
    turn, arm = divmod(number, len(ARMS))
    turn, shape = divmod(turn, len(SHAPES))
    arm, shape = ARMS[arm], list(SHAPES)[shape]
    delay = {"none": 0, "small": small_delay(cell, shape), "large": LARGE_DELAY_DAYS}[arm]
    day_effects = rng.standard_normal(len(SCHEDULES[cell.schedule]))
    control = readings_of(*group(rng, cell, shape, day_effects)[:2], first_unit=0)
    treated = group(rng, cell, shape, day_effects, treated=True, delay=delay, slower=turn % 2)
    treated = readings_of(*treated[:2], first_unit=len(control.units))
    ours = compare([(control, treated)], number)
    rivals = standard_tests.READ_ONCE if cell.design == "destructive" else standard_tests.FOLLOWED
    return {
        "arm": arm,
        "shape": shape,
        "true": delay,
        "method": ours.method,
        "delay": ours.delay_days,
        "low": ours.low_days,
        "high": ours.high_days,
        "ours": ours.p_value,
    } | {
        name: test(control, treated) if arm != "large" else np.nan for name, test in rivals.items()
    }


def readings_of(days, values, first_unit):
    seen = np.isfinite(values)
    values = values[seen.any(axis=1)][:, seen.any(axis=0)]
    return Readings(days[seen.any(axis=0)], values, first_unit + np.arange(len(values)), THRESHOLD)


def summary(studies):
    """One row of the table, for any set of studies. A study with no test finds no difference."""
    called = studies.reindex(columns=["ours", *TESTS]) < 0.05
    null, small = (studies["arm"] == arm for arm in ("none", "small"))
    false, found = 100 * called[null].mean(), 100 * called[small].mean()
    # The best rival is chosen for each design and schedule, as a lab would choose it.
    alike = [studies[name] for name in ("design", "schedule") if name in studies] or (lambda _: 0)
    rivals = [_best_rival(called.loc[own.index], own["arm"]) for _, own in studies.groupby(alike)]
    names = {name for name, _ in rivals}
    tested = studies[studies["ours"].notna()]
    held = tested["true"].between(tested["low"], tested["high"])
    return pd.Series(
        {
            "studies": len(studies),
            "false": false["ours"],
            "found": found["ours"],
            "best": np.mean([power for _, power in rivals]),
            "by": names.pop() if len(names) == 1 else "several",
            "intervals": (tested["arm"] != "none").sum(),
            "covers": 100 * held[tested["arm"] != "none"].mean(),
            "no test": 100 * studies["ours"].isna().mean(),
        }
    )


def _best_rival(called, arms):
    """The test that finds most, of those with at most 7% false, give or take a standard error."""
    false, found = (100 * called.loc[arms == arm, TESTS].mean() for arm in ("none", "small"))
    found = found.where(false <= 7 + 100 * np.sqrt(0.05 * 0.95 / (arms == "none").sum()), 0)
    return found.idxmax(), found.max()
