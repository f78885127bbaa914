"""The forecast, in words."""

from dataclasses import dataclass

from papaya_acoustic import columns
from papaya_acoustic.softening.forecast import days
from papaya_acoustic.softening.forecast.back_test import BackTest
from papaya_acoustic.softening.means.wording import in_words
from papaya_acoustic.softening.results import Finding, threshold_text

_STILL_FIRM, _LEFT = [days.FORECAST, days.UNCERTAIN, days.NOT_EXPECTED], "left"
_STATUS_WORDS = {
    days.CROSSED: "have reached it",
    days.SOFT_FROM_START: "were soft when first measured",
    days.FORECAST: "are forecast to reach it",
    days.UNCERTAIN: "are too uncertain to be given a day",
    days.NOT_EXPECTED: "are not expected to reach it within the days forecast",
    _LEFT: "left the trial first (the table says when they would have reached it)",
    days.TOO_EARLY: "are in a group with too few days",
    days.NO_READINGS: "have no readings",
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Forecast(Finding):
    """The day on which each fruit crosses a threshold.

    Attributes:
        table: A row for each fruit.
        back_test: How well the crossings that were seen had been foretold.
        feature, threshold: What is crossed.
        by: The factors whose groups have curves of their own; the treatment is the last.
        cautions: What the design does to the forecast.
    """

    feature: str
    threshold: float
    back_test: BackTest
    by: tuple[str, ...] = ("treatment",)
    cautions: tuple[str, ...] = ()

    def sentences(self) -> list[str]:
        """How many fruit have each status, the back-test, and the cautions."""
        status = self.table["status"]
        if "left_day" in self.table:
            status = status.mask(status.isin(_STILL_FIRM) & self.table["left_day"].notna(), _LEFT)
        counts = status.value_counts()
        tally = [
            f"{counts[each]} {words}" for each, words in _STATUS_WORDS.items() if each in counts
        ]
        against = threshold_text(self.feature, self.threshold)
        found = f"{len(self.table)} fruit against {against}: {', '.join(tally)}."
        grouped = [f"Each {self._groups} has a curve of its own."] * (len(self.by) > 1)
        ahead = self.table[status.isin(_STILL_FIRM)]
        crossed = self.table[self.table["status"] == days.CROSSED]
        led = ahead.set_index(list(self.by)).index.isin(crossed.set_index(list(self.by)).index)
        rough = [
            f"{(~led).sum()} fruit are in a group of which none has reached it yet, so their "
            "chances are rough."
        ] * (not led.all())
        return [found, *grouped, *rough, str(self.back_test), *self.cautions]

    def caption(self) -> str:
        """What the figure shows."""
        text = (
            f"The day on which each fruit reaches {threshold_text(self.feature, self.threshold)}, "
            "with its 90% interval. Filled markers were seen, and open ones are forecast; an "
            "interval that ends in an arrow has no upper end."
        )
        if not self.back_test.n_scored:
            return text
        return (
            f"(a) {text} (b) The day forecast from a fruit's first {self.back_test.readings} days "
            "of readings alone, against the day on which it was seen to reach it."
        )

    def methods(self) -> list[str]:
        """One paragraph on the model and its back-test."""
        text = (
            f"The {columns.phrase(self.feature)} of each {self._groups} was described by a "
            "penalised spline (Eilers and Marx, 1996), from which each fruit departed at random in "
            "level, timing, rate and shape, in a nonlinear mixed model fitted by repeated "
            "linearisation (Lindstrom and Bates, 1990). Between the days of measurement and beyond "
            "the last, the curve was drawn from a prior of Richards curves (Richards, 1959) with "
            "smooth departures. Where other fruit of the group had softened, forecasts were "
            "recalibrated by regressing those fruit's observed days on the days forecast for them "
            "from the same early readings. The day on which a fruit reached "
            f"{threshold_text(self.feature, self.threshold)} is the median, and its interval the "
            f"central 90%, of up to {days.DRAWS} draws; no day was given unless {days.LIKELY:.0%} "
            "of the draws reached it."
        )
        if self.back_test.n_crossed:
            text += (
                " Accuracy was assessed by cross-validation: a few fruit at a time were cut to "
                f"their first {self.back_test.readings} days of readings, and the model was fitted "
                "again."
            )
        return [text]

    @property
    def _groups(self) -> str:
        return in_words([columns.phrase(name) for name in self.by])
