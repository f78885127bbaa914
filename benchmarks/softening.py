"""The forecast's error from three days of readings.

    python -m benchmarks.softening [TRIALS]

TRIALS is the number of trials for each row: 200 by default. All the data is simulated.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from scipy.optimize import curve_fit

from benchmarks.harness import SHARED, print_table
from papaya_acoustic.jobs import Job
from papaya_acoustic.softening.forecast.days import forecast_days
from papaya_acoustic.softening.forecast.model import SofteningModel
from papaya_acoustic.softening.histories import Histories
from papaya_acoustic.workflows import softening
from papaya_acoustic.workflows.analyze import analyze
from tests.softening.orchards import SHAPES, THRESHOLD, orchard, simulator_orchard

QUIET = Job(on_note=lambda _: None)
# The model was developed on seeds below 10,000.
SEEDS = range(10_000, 10_000 + int(next(filter(str.isdigit, sys.argv), 200)))


def own_curve_day(days, values):
    """What a lab does unaided: an exponential through the fruit's own three readings."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            (floor, drop, rate), _ = curve_fit(
                lambda day, floor, drop, rate: floor + drop * np.exp(-rate * day),
                days,
                values / THRESHOLD,
                p0=(0.8, 0.6, 0.3),
            )
        except RuntimeError:
            return np.nan
        return np.log(drop / (1 - floor)) / rate


def forecasts(make):
    """Cut a quarter of each trial's fruit to three days, and score them against the truth."""
    tables = []
    for seed in SEEDS:
        records, truth = make(seed)
        whole = Histories.of(records, "firmness_index")
        rows = np.arange(0, len(truth), 4)
        table = forecast_days(
            SofteningModel(whole.cut(rows, 3), THRESHOLD, QUIET), seed, QUIET, rows
        )
        table["truth"] = truth[whole.fruit["fruit"][rows]].to_numpy()
        table["trial_mean"] = (truth.sum() - table["truth"]) / (len(truth) - 1)
        table["own"] = [own_curve_day(whole.days[row, :3], whole.values[row, :3]) for row in rows]
        tables.append(table)
    table = pd.concat(tables)
    held = (table["low_day"] <= table["truth"]) & ~(table["truth"] > table["high_day"])
    day, mean, own = (
        (table[name] - table["truth"]).abs() for name in ("threshold_day", "trial_mean", "own")
    )
    alone = f"{own.median():.2f} (median; no day for {own.isna().mean():.0%})"
    return f"{day.mean():.2f}", f"{held.mean():.1%}", day.isna().sum(), f"{mean.mean():.2f}", alone


def accuracy():
    cases = {shape: lambda seed, shape=shape: orchard(seed, shape) for shape in SHAPES}
    cases["the tap simulator's fruit"] = simulator_orchard
    cases["four fruit a treatment"] = lambda seed: orchard(seed, fruit=4)
    cases["30% drop out"] = lambda seed: orchard(seed, "logistic", drop_out=0.3)
    cases["uneven days"] = lambda seed: orchard(seed, days=[0, 1, 3, 4, 7, 8, 11, 14])
    rows = [(name, *forecasts(make)) for name, make in cases.items()]
    header = [
        f"{len(SEEDS)} trials of",
        "mean error (target 0.4 day)",
        "coverage (85-95%)",
        "given no day",
    ]
    print_table([*header, "trial's mean day", "own curve"], rows)

    folder = SHARED / "data" / "simulated-trial"
    if folder.is_dir():
        taps = analyze([folder], sheet=folder / "sheet.csv", job=QUIET)
        rows = []
        for threshold in (2.5e6, 2.4e6, 2.3e6, 2.2e6):
            test = softening.forecast(taps, threshold, job=QUIET).back_test
            errors = f"{test.error_days:.2f}", f"{test.trial_mean_error_days:.2f}"
            rows.append((f"{threshold:.2g}", *errors, f"{test.coverage_pct:.0f}%"))
        print_table(["reference trial, threshold", "mean error", "trial's mean day", "held"], rows)


if __name__ == "__main__":
    accuracy()
