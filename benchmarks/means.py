"""Null controls and power of the analysis of variance and of the letters, on simulated trials.

    python -m benchmarks.means [--trials 300] [--only TEXT] [--real]

Each row is one design. "False" is the share of trials with a difference, at 5%, where the
treatments are alike: the worst of the terms that hold the treatment, and the mean over days of the
letters. "Found" is the share with a difference where the last treatment truly softens later.
The standard tests pool the variances: type III ANOVA for destructive designs, Greenhouse and
Geisser's for repeated ones, a mixed model with a random level for each fruit where readings are
missing, and Tukey's test for the letters. The fruit follow curves that no test is told of.
"""

import argparse
import itertools
import sys
from dataclasses import dataclass
from functools import cache, reduce

import numpy as np
import pandas as pd
from scipy import stats
from threadpoolctl import threadpool_limits

from benchmarks.harness import SHARED, print_table
from papaya_acoustic.softening.means.anova import analyse_variance
from papaya_acoustic.softening.means.cells import fit_strata
from papaya_acoustic.softening.means.f_tests import factorial_tests
from papaya_acoustic.softening.means.layout import Layout
from papaya_acoustic.softening.means.letters import ALPHA, critical_range, differing_pairs
from papaya_acoustic.softening.means.summary import means_table

MOST_FALSE_PCT = 7
FIRM, SOFT = 3.3e6, 2.0e6
# How fruit differ in their rate and level, and readings in their error, as shares.
RATE_SPREAD, LEVEL_SPREAD, NOISE = 0.15, 0.03, 0.012
SCHEDULES = {
    "daily": np.arange(1.0, 11),
    "weekly": np.array([0.0, 7, 14]),
    "uneven": np.array([0.0, 1, 2, 5, 9]),
    "late start": np.arange(5.0, 11),
}
# The share of its firmness that a fruit still has, at a time in units of its own lifetime.
SHAPES = {
    "exponential": lambda age: np.exp(-1.4 * age),
    "logistic": lambda age: 1 / (1 + np.exp(4 * (age - 1))),
    "linear": lambda age: np.maximum(1 - age / 2, 0),
    "lagged": lambda age: np.exp(-2.5 * np.maximum(age - 0.7, 0)),
}


@dataclass(frozen=True)
class Design:
    """``fruit`` (a day's, if destroyed) and ``spread`` have an entry for each treatment."""

    kind: str
    schedule: str
    shape: str
    fruit: tuple[int, ...]
    spread: tuple[float, ...]
    cultivars: int

    def __str__(self):
        sizes = "/".join(map(str, self.fruit))
        unequal = f", SD × {'/'.join(f'{s:g}' for s in self.spread)}" * (max(self.spread) > 1)
        crossed = ", 2 cultivars" * (self.cultivars > 1)
        return f"{self.kind}, {self.schedule}, {self.shape}, {sizes} fruit{unequal}{crossed}"


def designs():
    """Each kind of design with each kind of group. Schedules and shapes take turns."""
    kinds = ("repeated", "destructive", "mixed", "missed days", "dropouts", "softest drop out")
    groups = [
        ((4, 4), (1, 1), 1),
        ((4, 4, 4), (1, 1, 1), 2),
        ((10, 10, 10), (1, 1, 1), 2),
        ((40, 40), (1, 1), 1),
        ((4, 4, 4), (3, 1, 1), 1),
        ((10, 10, 10), (3, 1, 1), 2),
        ((6, 8, 8), (2, 1, 1), 1),
        ((4, 12), (3, 1), 1),
        ((6, 12, 40), (1, 1, 3), 1),
    ]
    schedules, shapes = list(SCHEDULES), list(SHAPES)
    for (row, kind), (column, group) in itertools.product(enumerate(kinds), enumerate(groups)):
        if kind == "softest drop out" and max(group[1]) > 1:
            group = (group[0], (1,) * len(group[0]), group[2])  # else the survivors truly differ
        turn = row + column
        yield Design(kind, schedules[turn % 4], shapes[(turn // 4 + column) % 4], *group)


def _curves(design, lifetimes):
    return SOFT + (FIRM - SOFT) * SHAPES[design.shape](SCHEDULES[design.schedule] / lifetimes)


@cache
def _mean_curve(design, lifetime):
    quantiles = stats.norm.ppf((np.arange(2000)[:, np.newaxis] + 0.5) / 2000)
    return _curves(design, lifetime * np.exp(RATE_SPREAD * quantiles)).mean(axis=0)


def draw(design, rng, delay=0.0):
    """Readings as fruit × cultivar × treatment × day, with NaN where there is none."""
    days, parts = SCHEDULES[design.schedule], []
    cells = itertools.product(range(design.cultivars), enumerate(design.fruit))
    for cultivar, (treatment, count) in cells:
        usual = days[-1] / 2 * (1 + 0.2 * cultivar)
        lifetime = usual * (1 + delay * (treatment == len(design.fruit) - 1))
        measured = _measured(design.kind, count, len(days), rng)
        size = (len(measured), 1)
        values = _curves(design, lifetime * rng.lognormal(0, RATE_SPREAD, size))
        values *= rng.normal(1, LEVEL_SPREAD, size) * rng.normal(1, NOISE, values.shape)
        mean = _mean_curve(design, lifetime)
        values = mean + design.spread[treatment] * (values - mean)
        if design.kind == "softest drop out":
            # A fruit is thrown away after its first reading below what is usual late in the trial.
            soft = values < _mean_curve(design, usual)[int(0.7 * len(days)) - 1]
            measured[:, 1:] &= ~np.maximum.accumulate(soft, axis=1)[:, :-1]
        part = np.full((len(values), design.cultivars, len(design.fruit), len(days)), np.nan)
        part[:, cultivar, treatment] = np.where(measured, values, np.nan)
        parts.append(part)
    return np.concatenate(parts)


def _measured(kind, count, n_days, rng):
    every_day = np.ones((count, n_days), bool)
    once = np.repeat(np.eye(n_days, dtype=bool), count, axis=0)
    if kind == "destructive":
        return once
    if kind == "mixed":  # some fruit are followed, and half as many more are destroyed each day
        return np.concatenate([every_day, once[::2]])
    if kind == "missed days":
        return rng.random(every_day.shape) > 0.15
    if kind == "dropouts":
        return np.arange(n_days) < rng.integers(1, 3 * n_days, (count, 1))
    return every_day


def testable(readings):
    """As the command does: the days on which each group has two fruit, and factors that vary."""
    enough = ((~np.isnan(readings)).sum(axis=0) >= 2).all(axis=(0, 1))
    kept = readings[..., enough]
    kept = kept[~np.isnan(kept).all(axis=(1, 2, 3))]
    return (kept.squeeze(), int(readings.shape[1] > 1)) if enough.any() else (None, 0)


def standard_p(readings, terms):
    """The standard test's p-values, by Wald's F with one residual variance or covariance."""
    shape, flat = readings.shape[1:], readings.reshape(len(readings), -1)
    strata = fit_strata(flat / np.nanstd(flat))
    measured = ~np.isnan(flat)
    values = flat / np.nanstd(flat)
    means, unscaled = np.empty(flat.shape[1]), np.zeros((flat.shape[1],) * 2)
    for stratum in strata:
        means[stratum.cells] = stratum.means
        unscaled[np.ix_(stratum.cells, stratum.cells)] = stratum.model_covariance
    residuals = np.where(measured, values - means, 0)
    repeated = measured.sum(axis=1).max() > 1
    for term in terms:
        along = [
            np.linalg.svd(np.ones((1, size)))[2][1:] if axis in term.axes else np.ones((1, size))
            for axis, size in enumerate(shape)
        ]
        contrasts = reduce(np.kron, along)
        effects, df = contrasts @ means, len(contrasts)
        squares = effects @ np.linalg.solve(contrasts @ unscaled @ contrasts.T, effects)
        within = repeated and len(shape) - 1 in term.axes
        df_error = len(flat) - len(strata)
        if hasattr(strata[0], "whitening"):
            variance = _mixed_model_variance(strata, residuals, measured)
            df_error = measured.sum() - len(means) - df_error if within else df_error
        elif repeated:
            scores = residuals.reshape(len(flat), -1, shape[-1]).sum(axis=1) @ along[-1].T
            scatter = scores.T @ scores / df_error / (1 if within else shape[-1])
            epsilon = np.trace(scatter) ** 2 / (len(scatter) * (scatter**2).sum())
            variance = np.trace(scatter) / len(scatter)
            squares, df, df_error = (epsilon * x for x in (squares, df, df_error * len(scatter)))
        else:
            variance = (residuals**2).sum() / df_error
        yield stats.f._sf(squares / df / variance, df, df_error)


def _mixed_model_variance(strata, residuals, measured):
    squares = 0.0
    for stratum in strata:
        own = measured[:, stratum.cells].any(axis=1)
        _, pattern = np.unique(measured[own][:, stratum.cells], axis=0, return_inverse=True)
        whitened = stratum.whitening[pattern.ravel()] @ residuals[own][:, stratum.cells, np.newaxis]
        squares += (whitened**2).sum()
    return squares / (measured.sum() - measured.shape[1])


def letters_differ(readings, day):
    """Whether any treatments of one cultivar differ on a day: by ours, and by Tukey's."""
    cells = readings[..., day].reshape(len(readings), -1)
    counts = (~np.isnan(cells)).sum(axis=0)
    if (counts < 2).any():
        return np.nan, np.nan
    means, sds = np.nanmean(cells, axis=0), np.nanstd(cells, axis=0, ddof=1)
    cultivar = np.arange(len(counts)) // readings.shape[2]
    alike = cultivar[:, np.newaxis] == cultivar
    ours = differing_pairs(counts, means, sds)[0][alike].any()
    of_mean = np.average(sds**2, weights=counts - 1) / counts
    ranges = abs(means[:, np.newaxis] - means) / np.sqrt((of_mean[:, np.newaxis] + of_mean) / 2)
    return ours, ranges[alike].max() > critical_range(len(counts), (counts - 1).sum())


def rates(design, trials, delay, seed, standard_every=1):
    """Percent of trials with a difference, as (ours, the standard's): by term, and by letters."""
    rng = np.random.default_rng(seed)
    found, letters = {}, []
    for trial in range(trials):
        drawn = draw(design, rng, delay)
        days = rng.choice(drawn.shape[-1], 2, replace=False)
        letters += [letters_differ(drawn, day) for day in days]
        readings, treatment = testable(drawn)
        if readings is None:
            continue
        terms = [term for term in factorial_tests(readings).terms if treatment in term.axes]
        standard = [np.nan] * len(terms)
        if trial % standard_every == 0:
            standard = [p_value < ALPHA for p_value in standard_p(readings, terms)]
        for term, theirs in zip(terms, standard, strict=True):
            found.setdefault(term.axes, []).append((term.p_value < ALPHA, theirs))
    by_term = {axes: 100 * np.nanmean(hits, axis=0) for axes, hits in found.items()}
    return by_term, 100 * np.nanmean(letters, axis=0)


def calibration(trials, only):
    rows, figures = [], []
    for seed, design in enumerate(designs()):
        if only not in str(design):
            continue
        false, false_letters = rates(design, trials, 0.0, seed, standard_every=4)
        # A delay that is found in roughly half of the trials.
        errors = np.square(design.spread) / design.fruit / design.cultivars
        delay = 0.45 * np.sqrt(errors[-1] + errors[:-1].mean())
        delay *= {"destructive": 0.6, "mixed": 0.6}.get(design.kind, 1)
        found, found_letters = rates(design, trials // 5, delay, seed + 1000)
        pairs = [np.max(list(by_term.values()), axis=0) for by_term in (false, found)]
        figures.append([*pairs, false_letters, found_letters])
        rows.append([design, *(f"{ours:.1f} ({standard:.0f})" for ours, standard in figures[-1])])
        print(*rows[-1], sep=" | ", file=sys.stderr)
    header = ["ANOVA false", "ANOVA found", "letters false", "letters found"]
    print("Percent of simulated trials; the standard test's figure is in brackets.\n")
    print_table(["design", *header], rows)
    figures = np.array(figures)
    for name, false, found in (
        ("ANOVA", *figures[:, :2].swapaxes(0, 1)),
        ("Letters", *figures[:, 2:].swapaxes(0, 1)),
    ):
        sound = false[:, 1] <= MOST_FALSE_PCT
        print(
            f"{name}: false differences average {false[:, 0].mean():.1f}% and reach "
            f"{false[:, 0].max():.1f}% (standard: {false[:, 1].max():.0f}%). In the {sound.sum()} "
            f"designs where the standard test keeps within {MOST_FALSE_PCT}%, a delay is found in "
            "{:.0f}% of trials (standard: {:.0f}%).".format(*found[sound].mean(axis=0))
        )


def real_null_controls(trials):
    """Real fruit, given made-up treatments at random: any difference is a false one."""
    rng, rows = np.random.default_rng(0), []
    for file, feature, kept, sizes in (
        ("banana-peel", "peel_lightness", "day >= 0", (5, 6)),
        ("avocado-stages", "stage", "treatment == 'T10'", (4, 4, 4)),
        ("avocado-stages", "stage", "treatment == 'T20'", (8, 20)),
        ("destructive-firmness", "firmness", "species == 'kiwi' and day < 8", None),
    ):
        table = pd.read_csv(SHARED / f"data/real-studies/{file}.csv").query(kept).assign(trial="")
        found = []
        for _ in range(trials):
            if sizes:
                groups = np.repeat(range(len(sizes)), sizes)
                given = dict(zip(rng.permutation(table["fruit"].unique()), groups, strict=False))
                split = table.assign(treatment=table["fruit"].map(given)).dropna(subset="treatment")
            else:  # each day's fruit are halved
                split = table.sample(frac=1, random_state=rng)
                split = split.assign(treatment=split.groupby("day").cumcount() % 2)
            layout = Layout.of(split, feature, ["treatment"], "fruit")
            tests = analyse_variance(layout, feature, ["treatment"], "fruit").table.set_index(
                "term"
            )
            letters = means_table(layout, feature, ["treatment"]).query("letters != ''")
            parted = (letters.groupby("day")["letters"].nunique() > 1).mean()
            found.append([*(tests["p_value"][["treatment", "treatment:day"]] < ALPHA), parted])
        groups = " + ".join(map(str, sizes)) if sizes else "halves"
        rows.append([file, groups, *(f"{100 * x:.1f}" for x in np.mean(found, axis=0))])
    print_table(["real study", "fruit", "treatment", "treatment × day", "letters, a day"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=300, help="null trials for each design")
    parser.add_argument("--only", default="", help="designs whose name holds this text")
    parser.add_argument("--real", action="store_true", help="split real studies at random instead")
    options = parser.parse_args()
    with threadpool_limits(1):
        if options.real:
            real_null_controls(options.trials)
        else:
            calibration(options.trials, options.only)
