"""Lots judged from tables: each fruit's result, each lot's verdict, and the finding in words."""

from dataclasses import dataclass

import pandas as pd

from papaya_acoustic import columns
from papaya_acoustic.softening.calibration import Calibration
from papaya_acoustic.softening.lots import ACCEPT, LotVerdict, judge_lot
from papaya_acoustic.softening.means.wording import in_words
from papaya_acoustic.softening.results import Finding

PASS, FAIL, TOO_SOFT, NOT_MEASURED = "pass", "fail", "too soft to ring", "not measured"


@dataclass(frozen=True)
class Limit:
    """What a fruit must reach.

    Attributes:
        feature, value: The reading that is taken of each fruit, and its lowest passing value.
        calibration: The equation, if the limit was set on a predicted reading such as force.
        predicted: The limit as it was set, in that reading's unit.
    """

    feature: str
    value: float
    calibration: Calibration | None = None
    predicted: float | None = None

    def __str__(self) -> str:
        own = f"{columns.phrase(self.feature)} of {columns.quantity(self.feature, self.value, 4)}"
        if self.calibration is None or self.predicted is None:
            return own
        column = self.calibration.column
        force = columns.quantity(column, self.predicted, 4)
        return f"predicted {columns.phrase(column)} of {force} ({own})"

    def cautions(self) -> list[str]:
        """What to know of a predicted limit, in sentences."""
        if (calibration := self.calibration) is None:
            return []
        name, found = columns.phrase(calibration.column), calibration.statistics
        cautions = [
            f"The verdict is on predicted {name}. One fruit's true {name} differs from that by "
            f"about {columns.quantity(calibration.column, found['rmse'], 2)} (RMS; "
            f"{found['n_fruit']} fruit), which the interval does not include."
        ]
        if not calibration.lowest <= self.value <= calibration.highest:
            cautions.append("The limit lies beyond the fruit that the equation was fitted to.")
        return cautions


@dataclass(frozen=True, eq=False, kw_only=True)
class Lots(Finding):
    """One or more lots against a limit.

    Attributes:
        table: A row for each lot.
        fruit: A row for each fruit, with its ``lot``, its reading and its ``result``.
        limit: What a fruit had to reach.
        verdicts: Each lot's verdict, by its name.
    """

    fruit: pd.DataFrame
    limit: Limit
    verdicts: dict[str, LotVerdict]

    def sentences(self) -> list[str]:
        lines = [f"To pass, a fruit needs at least the {self.limit}."]
        for name, verdict in self.verdicts.items():
            start = f"Lot {name}: " * (len(self.verdicts) > 1)
            lines.append(" ".join([f"{start}{verdict}", *self.remarks(name)]))
        return lines + self.limit.cautions()

    def remarks(self, name: str) -> list[str]:
        """Sentences on the fruit of the lot ``name`` that gave no reading."""
        fruit, verdict, remarks = self.fruit[self.fruit["lot"] == name], self.verdicts[name], []
        if n_soft := (fruit["result"] == TOO_SOFT).sum():
            remarks.append(f"That includes {n_soft} too soft to ring.")
        if unread := list(fruit["fruit"][fruit["result"] == NOT_MEASURED]):
            remarks.append(f"{len(unread)} gave no reading and did not count: {in_words(unread)}.")
            counts = (verdict.n_fruit + len(unread), verdict.n_below + len(unread))
            if verdict.verdict == ACCEPT != judge_lot(*counts, verdict.allow_pct).verdict:
                remarks.append("Had they failed, the lot would not be accepted: test them again.")
        return remarks

    def methods(self) -> list[str]:
        equation = self.limit.calibration and self.limit.calibration.equation()
        return [
            "The fruit tested were taken as a random sample of the lot. A fruit failed if it was "
            f"under the {self.limit}, or too soft to ring. "
            + (f"The prediction was: {equation}. " if equation else "")
            + "The share that failed was given an exact 95% interval (Clopper and Pearson, 1934). "
            "A lot was accepted if the whole interval was within the share allowed, and rejected "
            "if it was all above it."
        ]
