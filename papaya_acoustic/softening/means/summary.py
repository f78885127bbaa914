"""The table of means: each group on each day, with letters for the groups that differ."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from papaya_acoustic import columns
from papaya_acoustic.softening.means import wording
from papaya_acoustic.softening.means.layout import Layout, group_name, split_groups
from papaya_acoustic.softening.means.letters import (
    ALPHA,
    DUNNETT_C,
    FEWEST_FOR_GAMES_HOWELL,
    GAMES_HOWELL,
    MOST_LETTERED_GROUPS,
    POOLING_P,
    TUKEY,
    differing_pairs,
    letters_for,
)
from papaya_acoustic.softening.results import Finding

# A spread this small beside the readings is the rounding of equal numbers.
_ROUNDING = 1e-12
_TESTS = {
    TUKEY: "Tukey's test (Kramer, 1956) was used where the groups were of like size and variance "
    f"(Bartlett's test, p > {POOLING_P}; Bartlett, 1937).",
    GAMES_HOWELL: "The Games–Howell test (Games and Howell, 1976) was used where sizes or "
    "variances were unequal.",
    DUNNETT_C: "Dunnett's C test (Dunnett, 1980) was used where sizes or variances were unequal "
    f"and a group had n < {FEWEST_FOR_GAMES_HOWELL}.",
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Summary(Finding):
    """Means by group and day.

    Attributes:
        table: A row for each feature, group and day: ``n``, ``mean``, ``sd``, ``se``, ``letters``,
            and the ``test`` behind the letters.
        by: The factors that make the groups.
        unit: What ``n`` counts: ``fruit``, or a factor such as the box.
        storage: The fruit's storage phases, each text once, for a figure to mark.
        cautions: What bears on the comparisons, in sentences.
    """

    by: tuple[str, ...]
    unit: str
    storage: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()

    @property
    def features(self) -> list[str]:
        """The features in the table, in its order."""
        return list(self.table["feature"].unique())

    def for_paper(self, feature: str | None = None) -> pd.DataFrame:
        """The means of one ``feature`` (by default the first) as a journal prints them.

        Returns:
            A row for each day and a column for each group, with cells such as ``3.21 ± 0.05 a``:
            the mean, its standard error and its letters, in the scale that figures show.
        """
        feature = feature or self.features[0]
        rows, scale = self.table[self.table["feature"] == feature], columns.describe(feature).scale
        # Enough decimals for two figures of the usual standard error.
        usual = rows["se"][rows["se"] > 0].median() / scale
        decimals = int(np.clip(1 - np.floor(np.log10(usual)), 0, 8)) if usual > 0 else 2

        def cell(mean: float, se: float, letters: str) -> str:
            error = "" if np.isnan(se) else f" ± {se / scale:.{decimals}f}"
            return f"{mean / scale:.{decimals}f}{error} {letters}".strip()

        cells = {
            group_name(self.by, levels): pd.Series(
                list(map(cell, own["mean"], own["se"], own["letters"])), own["day"]
            )
            for levels, own in split_groups(rows, self.by)
        }
        wide = pd.DataFrame(cells).sort_index().fillna("")
        if rows["day"].notna().any():
            wide.insert(0, "Day", [f"{day:g}" for day in wide.index], allow_duplicates=True)
        return wide.reset_index(drop=True)

    def caption(self, feature: str | None = None) -> str:
        """What a table or figure of one ``feature`` (by default, of all) shows."""
        rows = self.table[self.table["feature"] == feature] if feature else self.table
        names = [columns.heading(name, shown=True) for name in rows["feature"].unique()]
        fewest, most = rows["n"].min(), rows["n"].max()
        counted = f"{fewest} to " * int(fewest < most) + wording.units_in_words(most, self.unit)
        text = f"{'; '.join(names)}: mean ± standard error of {counted}."
        if (rows["letters"] != "").any():
            when = " on a day" * bool(rows["day"].notna().any())
            text += f" Groups that share no letter{when} differ (p < {ALPHA})."
        return text

    def sentences(self) -> list[str]:
        found = [self._sentence(feature) for feature in self.features]
        return [*found, *self.cautions]

    def _sentence(self, feature: str) -> str:
        rows, label = self.table[self.table["feature"] == feature], columns.label(feature)
        lettered = rows[rows["letters"] != ""]
        if lettered.empty:
            if len(rows.drop_duplicates([*self.by, "feature"])) == 1:
                low, high = (columns.quantity(feature, x) for x in rows["mean"].agg(["min", "max"]))
                span = f"is {low}" if low == high else f"runs from {low} to {high}"
                return f"{label}: the mean {span}. There is one group, so nothing is compared."
            return (
                f"{label}: there are no letters. They need from 2 to {MOST_LETTERED_GROUPS} groups "
                f"on the same day, each of at least {wording.units_in_words(2, self.unit)}."
            )
        days = np.unique(lettered["day"])
        parted = lettered[lettered.groupby("day", dropna=False)["letters"].transform("nunique") > 1]
        dated = not np.isnan(days[0])
        if parted.empty:
            return f"{label}: no difference between the groups is shown{' on any day' * dated}."
        by_day = parted.groupby("day", dropna=False)["mean"]
        gaps = by_day.transform("max") - by_day.transform("min")
        widest = parted[gaps == gaps.max()]
        widest = widest[widest["day"] == widest["day"].min()] if dated else widest
        low, high = (
            f"{columns.quantity(feature, row['mean'])} ({group_name(self.by, row[list(self.by)])})"
            for row in (widest.loc[widest["mean"].idxmin()], widest.loc[widest["mean"].idxmax()])
        )
        if len(days) == 1:
            return f"{label}: the groups differ. Their means run from {low} to {high}."
        return (
            f"{label}: groups differ on {wording.days_in_words(parted['day'], list(days))}. "
            f"They are furthest apart on day {widest['day'].iloc[0]:g}, from "
            f"{low} to {high}."
        )

    def methods(self) -> list[str]:
        text = f"{wording.unit_sentence(self.unit)} Means are given with their standard errors."
        tests = set(self.table["test"]) - {""}
        if not tests:
            return [text]
        when = "On each day, all" if self.table["day"].notna().any() else "All"
        text += f" {when} pairs of groups were compared at the 5% level."
        how = " ".join(sentence for test, sentence in _TESTS.items() if test in tests)
        return [f"{text} {how} Differences are shown by letters (Piepho, 2004)."]


def means_table(layout: Layout, feature: str, by: Sequence[str]) -> pd.DataFrame:
    """Work out the mean of each group on each day, and its letters.

    Args:
        layout: The readings.
        feature: Their name.
        by: The factors that make the layout's groups.

    Returns:
        A row for each group and day that has a reading. A group of one gets no letters.
    """
    by_cell = pd.Series(layout.values).groupby([layout.group, layout.day])
    cells = by_cell.agg(["count", "mean", "std"])
    group, day = (cells.index.get_level_values(level).to_numpy() for level in range(2))
    counts, means = cells["count"].to_numpy(), cells["mean"].to_numpy()
    sds = np.where(cells["std"] < _ROUNDING * np.abs(means), 0, cells["std"])

    letters, tests = np.full((2, len(cells)), "", object)
    for each in range(len(layout.days)):
        compared = np.flatnonzero((day == each) & (counts > 1))
        if 1 < len(compared) <= MOST_LETTERED_GROUPS:
            differ, tests[compared] = differing_pairs(
                counts[compared], means[compared], sds[compared]
            )
            letters[compared] = letters_for(means[compared], differ)
    levels = {name: [layout.groups[g][place] for g in group] for place, name in enumerate(by)}
    numbers = {"n": counts, "mean": means, "sd": sds, "se": sds / np.sqrt(counts)}
    found = {"day": layout.days[day], "feature": feature, **numbers}
    return pd.DataFrame(levels | found | {"letters": letters, "test": tests})
