"""The treatments' delays, in words."""

from dataclasses import dataclass

import pandas as pd

from papaya_acoustic import columns
from papaya_acoustic.softening.delay.by_fruit import IMPUTATIONS
from papaya_acoustic.softening.delay.estimate import BY_CURVE, BY_FRUIT
from papaya_acoustic.softening.means.layout import FRUIT, group_name, level_name, split_groups
from papaya_acoustic.softening.means.wording import in_words, plural
from papaya_acoustic.softening.results import Finding, p_text, threshold_text


@dataclass(frozen=True, eq=False, kw_only=True)
class Treatments(Finding):
    """By how many days each treatment delays the crossing of a threshold.

    Attributes:
        table: A row for each treatment but the control, within each group of ``by``.
        curves: A row for each treatment and day.
        feature, threshold: What was crossed.
        by: The factors within whose levels the treatments were compared.
        storage: The texts of the fruit's storage phases.
        cautions: What the design does to the comparison.
    """

    feature: str
    threshold: float
    curves: pd.DataFrame
    by: tuple[str, ...] = ()
    storage: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()

    def sentences(self) -> list[str]:
        """The threshold, then a sentence for each comparison, then the cautions."""
        if self.table.empty:
            why = "No group holds two treatments" if self.by else "There is one treatment"
            return [f"{why}, so there is a curve but no delay.", *self.cautions]
        found = [
            f"{group_name(self.by, levels)}: " * bool(self.by) + _sentence(row)
            for levels, own in split_groups(self.table, self.by)
            for _, row in own.iterrows()
        ]
        start = f"The threshold is {threshold_text(self.feature, self.threshold)}."
        if self.table["p_value"].count():
            adjusted = (self.table["p_holm"] > self.table["p_value"]).any()
            holm = " (adjusted by Holm's method)" if adjusted else ""
            start += f" Brackets give the 95% interval of the delay, p{holm}, and the sample sizes."
        by_curve = (self.table["method"] == BY_CURVE) & self.table["p_value"].notna()
        if by_curve.any():
            which = (
                "The delays are" if by_curve.sum() == self.table["p_value"].count() else "Some are"
            )
            found.append(
                f"{which} between fitted curves, since few fruit were read closely on both sides "
                "of the threshold."
            )
        return [start, *found, *self.cautions]

    def caption(self) -> str:
        """What the figure shows."""
        fewest, most = self.curves["n_fruit"].agg(["min", "max"])
        n_fruit = f"{fewest} to {most}" if fewest < most else most
        return (
            f"{columns.label(self.feature)} by treatment and day. Markers are means of "
            f"{n_fruit} fruit, and bars their 95% intervals. "
            "Where fruit had left or were missed, the mean is corrected for "
            "them from their other days. The dotted line is the threshold."
            + " The last panel gives each delay with its 95% interval; an arrow marks an end that "
            "the readings do not bound." * bool(self.table["delay_days"].count())
        )

    def methods(self) -> list[str]:
        """One paragraph, which describes only the methods that these comparisons used."""
        tested = self.table.dropna(subset="p_value")
        if tested.empty:
            return []
        unit, used = tested["unit"].iloc[0], set(tested["method"])
        blocks = [name for name in dict.fromkeys(";".join(tested["blocks"]).split(";")) if name]
        unseen = tested[tested["method"] == BY_FRUIT].filter(regex="^n_").sum()
        within = in_words([columns.phrase(name) for name in self.by])
        sentences = {
            f"The delay was the difference from the control in the day on which fruit reached "
            f"{threshold_text(self.feature, self.threshold)}, with the {columns.phrase(unit)} as "
            "the experimental unit.": True,
            f"The delay was estimated separately for each {within}.": self.by,
            f"The {in_words([columns.phrase(name) for name in blocks])} served as "
            f"{'blocks' if len(blocks) > 1 else 'a block'}.": blocks,
            "Each fruit's day was interpolated between its readings, and mean days were compared "
            + (
                "by least squares with heteroscedasticity-consistent (HC2) standard errors "
                "(MacKinnon and White, 1985)."
                if blocks
                else "by Welch's t test (Welch, 1947)."
            ): BY_FRUIT in used,
            f"The missing readings of fruit that left early or joined late were imputed "
            f"{IMPUTATIONS} times from a linear mixed model (Laird and Ware, 1982), assuming that "
            "they were missing at random (Rubin, 1987).": unseen["n_retired_firm"]
            + unseen["n_joined_soft"],
            "Days outside the period of measurement were treated as censored: the test compared "
            "mean days restricted to the period common to both treatments, and the interval was "
            "widened to allow for the censored fruit.": unseen["n_never_crossed"]
            + unseen["n_soft_from_start"],
            "Where single fruit were not followed closely across the threshold, daily means from "
            "a linear mixed model (Laird and Ware, 1982) were fitted with a Richards curve "
            "(Richards, 1959), displaced in time for each treatment, and the delay was the "
            "distance between the curves at the threshold. Its 95% interval combines a sandwich "
            "variance (Liang and Zeger, 1986) with the uncertainty of the curve's shape.": BY_CURVE
            in used,
            "P values were adjusted for the number of treatments (Holm, 1979); intervals were "
            "not.": (tested["p_holm"] > tested["p_value"]).any(),
        }
        return [" ".join(text for text, applies in sentences.items() if applies)]


def _sentence(row: pd.Series) -> str:
    name, control = (level_name("treatment", row[each]) for each in ("treatment", "control"))
    if pd.isna(row["p_value"]):
        return f"{name} against {control}: no test. {row['note']}"
    low, high, delay = row["low_days"], row["high_days"], row["delay_days"]
    ends = [f"{low:.2f} to {high:.2f}"]
    if pd.isna(low) or pd.isna(high):
        sides = (low, "more"), (high, "less")
        ends = [f"{end:.2f} or {side}" for end, side in sides if pd.notna(end)]
    sizes = f"{row['n_fruit']} and {row['n_control']} fruit"
    if row["unit"] != FRUIT:
        sizes += f" in {row['n_units']:.0f} and {row['n_control_units']:.0f} {plural(row['unit'])}"
    details = [*ends, p_text(row["p_holm"]), sizes]
    return (
        f"{name} reached it {abs(delay):.2f} days {'after' if delay >= 0 else 'before'} {control} "
        f"({'; '.join(details)}): "
        f"{'they differ' if row['different'] else 'no difference is shown'}. {row['note']}"
    ).strip()
