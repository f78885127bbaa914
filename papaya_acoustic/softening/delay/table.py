"""The table of delays: a row for each treatment against its control."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from papaya_acoustic import columns
from papaya_acoustic.jobs import Job
from papaya_acoustic.softening.blocking import crossed_factors
from papaya_acoustic.softening.delay.compare import compare
from papaya_acoustic.softening.delay.estimate import BY_CURVE, SIGNIFICANCE, Comparison
from papaya_acoustic.softening.groups import control_first
from papaya_acoustic.softening.histories import Histories
from papaya_acoustic.softening.means.layout import level_name
from papaya_acoustic.softening.means.wording import in_words, plural
from papaya_acoustic.softening.readings import Ints

COLUMNS = (
    *("treatment", "control", "delay_days", "low_days", "high_days", "p_value", "p_holm"),
    *("different", "mean_day", "control_mean_day", "n_fruit", "n_control", "n_retired_firm"),
    *("n_joined_soft", "n_never_crossed", "n_soft_from_start", "last_day", "note", "first_day"),
    *("censored", "method", "blocks", "unit", "n_units", "n_control_units"),
)
# A standard deviation needs two.
_FEWEST_UNITS = 2
_MOST_LEVELS_SHOWN = 6


@dataclass(frozen=True, eq=False)
class Comparer:
    """Compares the treatments of one study.

    Attributes:
        histories: The readings.
        threshold: The value at which a fruit counts as soft.
        unit: The factor to which treatments were given: ``fruit``, or ``box`` and the like.
        units: Each fruit's unit, as a number.
        others: The factors that may serve as blocks, besides the trial.
        seed: Seeds the random draws.
    """

    histories: Histories
    threshold: float
    unit: str
    units: Ints
    others: Sequence[str]
    seed: int

    def delays(self, rows: Ints, control: str, job: Job) -> pd.DataFrame:
        """A row for each treatment among the fruit in ``rows``, against ``control``.

        ``job`` shows the progress.
        """
        treatments = self.histories.fruit["treatment"].to_numpy()[rows]
        names = [name for name in control_first(treatments) if name != control]
        found = [
            {"treatment": name, "control": control, "unit": self.unit}
            | self._row(rows[treatments == control], rows[treatments == name])
            for name in job.track("Comparing treatments", names, len(names))
        ]
        table = pd.DataFrame(
            [{"censored": False, "method": "", "blocks": ""} | row for row in found],
            columns=COLUMNS,
        )
        # Holm's method. That of statsmodels runs the garbage collector, which the window must not.
        rising = table["p_value"].dropna().sort_values()
        table["p_holm"] = (rising * np.arange(len(rising), 0, -1)).cummax().clip(upper=1)
        different = (table["p_holm"] < SIGNIFICANCE).astype("boolean")
        return table.assign(different=different.where(table["p_holm"].notna()))

    def _row(self, controls: Ints, treated: Ints) -> dict[str, object]:
        sizes = {"n_fruit": len(treated), "n_control": len(controls)}
        if not len(controls):
            return sizes | {"note": "None of these fruit had the control treatment."}
        trials = self.histories.fruit["trial"].to_numpy()
        shared = np.intersect1d(trials[controls], trials[treated])
        pair = [rows[np.isin(trials[rows], shared)] for rows in (controls, treated)]
        n_control_units, n_units = (len(np.unique(self.units[rows])) for rows in pair)
        sizes |= {"n_units": n_units, "n_control_units": n_control_units}
        if not len(shared):
            cause = "No trial holds both, so the treatment cannot be told from the trial."
            return sizes | {"note": cause}
        if min(n_units, n_control_units) < _FEWEST_UNITS:
            cause = f"An interval needs at least two {plural(self.unit)} of each treatment."
            return sizes | {"note": cause}

        both = np.concatenate(pair)
        # Where whole boxes were treated, a factor may divide a box; it then cannot be a block.
        whole = self.histories.fruit.iloc[both].groupby(self.units[both])
        others = [name for name in self.others if whole[name].nunique().max() == 1]
        factors = crossed_factors(self.histories, both, ["trial"], others, _FEWEST_UNITS)
        found = self._compare(pair, factors)
        by_level = (self._by_level(pair, factors, name) for name in factors)
        counts = self._counts(pair, found)
        unpaired = len(controls) + len(treated) - len(both)
        return {
            **sizes,
            **counts,
            "delay_days": found.delay_days,
            "low_days": found.low_days if np.isfinite(found.low_days) else np.nan,
            "high_days": found.high_days if np.isfinite(found.high_days) else np.nan,
            "p_value": found.p_value,
            "mean_day": found.mean_day,
            "control_mean_day": found.control_mean_day,
            "first_day": found.first_day,
            "last_day": found.last_day,
            "censored": found.censored,
            "method": found.method,
            "blocks": ";".join(["trial"] * (len(shared) > 1) + factors),
            "note": found.no_test or " ".join([*by_level, *_note(found, counts, unpaired)]),
        }

    def _compare(self, pair: Sequence[Ints], factors: list[str]) -> Comparison:
        block = self.histories.fruit.groupby(["trial", *factors]).ngroup().to_numpy()
        controls, treated = (
            [
                self.histories.readings(rows[block[rows] == each], self.threshold, self.units)
                for each in np.unique(block[pair[0]])
            ]
            for rows in pair
        )
        return compare(list(zip(controls, treated, strict=True)), self.seed)

    def _by_level(self, pair: Sequence[Ints], factors: list[str], factor: str) -> str:
        """Say that a delay is a mean over a factor's levels, and whether these agree."""
        cells, words = self.histories.fruit[factor].to_numpy(), columns.phrase(factor)
        levels, found = control_first(cells[pair[0]]), {}
        for level in levels if len(levels) <= _MOST_LEVELS_SHOWN else []:
            own = [rows[cells[rows] == level] for rows in pair]
            if min(len(np.unique(self.units[rows])) for rows in own) >= _FEWEST_UNITS:
                found[level_name(factor, level)] = self._compare(own, factors)
        found = {name: each for name, each in found.items() if not each.no_test}
        if len(found) < 2:
            return f"This is the mean of the delays within each {words}."
        listing = in_words(
            [f"{each.delay_days:.2f} days for {name}" for name, each in found.items()]
        )
        # Two delays differ if they are further apart than their intervals' reaches in quadrature.
        least, *_, most = sorted(found.values(), key=lambda each: each.delay_days)
        reach = np.hypot(least.high_days - least.delay_days, most.delay_days - most.low_days)
        if most.delay_days - least.delay_days > reach:
            return f"This mean hides a difference: the delay is {listing}. Group by {words}."
        return f"This is the mean of {listing}."

    def _counts(self, pair: Sequence[Ints], found: Comparison) -> dict[str, int]:
        """How many fruit's days were not seen, for each reason."""
        rows = np.concatenate(pair)
        measured = self.histories.measured_crossings(self.threshold)[rows]
        firsts = [self.histories.days[own, 0] for own in pair]
        joined_late = np.concatenate([own > own.min() for own in firsts])
        left_firm = (measured == np.inf) & (self.histories.last_days[rows] < found.last_day)
        return {
            "n_retired_firm": left_firm.sum(),
            "n_joined_soft": ((measured == -np.inf) & joined_late).sum(),
            "n_never_crossed": ((measured > found.last_day) & ~left_firm).sum(),
            "n_soft_from_start": ((measured == -np.inf) & ~joined_late).sum(),
        }


def _note(found: Comparison, counts: dict[str, int], unpaired: int) -> list[str]:
    """What a reader should know of one comparison."""
    sentences = []
    if found.method == BY_CURVE:
        if found.censored:
            sentences.append(
                f"A curve reaches it outside days {found.first_day:g} to {found.last_day:g}, when "
                "both were measured, so the whole delay may be larger."
            )
        if found.unlike_shapes:
            sentences.append(
                "The groups soften in different shapes, so the delay holds for this threshold only."
            )
        if found.needs_one_shape:
            sentences.append(
                "Trust this delay only if both soften in the same shape, which these readings "
                "cannot confirm. More fruit or days near the threshold would."
            )
    else:
        larger = ", so the whole delay may be larger" * found.censored
        reasons = {
            "n_retired_firm": "left while still firm; their days are estimated from their readings",
            "n_joined_soft": "joined late and soft; their days are estimated from their readings",
            "n_never_crossed": f"had not reached it by day {found.last_day:g}; the test goes up to "
            f"that day{larger}",
            "n_soft_from_start": "were soft when their treatment was first measured; the test "
            f"starts from day {found.first_day:g}{larger}",
        }
        sentences += [
            f"{counts[name]} fruit {why}." for name, why in reasons.items() if counts[name]
        ]
    if unpaired:
        sentences.append(f"{unpaired} fruit are left out: their trials lack one of the two.")
    return sentences
