"""The report's analyses: each gives a section, and keeps its result for the first page."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from papaya_acoustic import columns
from papaya_acoustic.errors import PapayaError, UsageError
from papaya_acoustic.figures import ripening
from papaya_acoustic.figures.curves import curves_figure
from papaya_acoustic.figures.style import figure_bytes
from papaya_acoustic.jobs import Job
from papaya_acoustic.reports import tables
from papaya_acoustic.reports.layout import Block, Picture
from papaya_acoustic.softening.groups import control_first
from papaya_acoustic.softening.results import Finding
from papaya_acoustic.trials.views.signals import device_changes, fruit_signals
from papaya_acoustic.workflows import means, softening
from papaya_acoustic.workflows.agreement import reference_columns
from papaya_acoustic.workflows.curves import curves
from papaya_acoustic.workflows.design import experimental_unit
from papaya_acoustic.workflows.softening_study import Study

SECTIONS = {
    "means": "Means",
    "anova": "Analysis of variance",
    "treatments": "Treatments",
    "forecast": "Forecast",
    "curves": "Which index tells ripeness best",
    "reference": "Reference readings",
    "repeatability": "Repeatability",
    "readings": "Readings by day",
    "spectra": "Spectra",
}
_MOST_REFERENCES = 4
# With many groups, five lines in each of their panels would hide what differs between them.
_MAIN_GROUPING = "G4"
_MOST_GROUPS_IN_A_FIGURE = 3  # more rows of curves would not fit a page
# With fewer fruit in a group, its recognition rates would be little but their intervals.
_FEWEST_FRUIT_FOR_CURVES = 6


@dataclass(frozen=True)
class Choices:
    """What the user asked of the report, as ``report`` takes it. ``factors`` omit the treatment."""

    threshold: float | None
    feature: str | None
    control: str | None
    factors: list[str]
    unit: str | None
    groupings: list[str]
    fruit: str | None
    recordings: str | Path | None
    repeats: int | None
    seed: int


@dataclass
class Analyses:
    """Makes the sections of a report on ``study``, and keeps what went into them, by name."""

    study: Study
    choices: Choices
    job: Job
    results: dict[str, Any] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    figures: dict[str, Figure] = field(default_factory=dict)
    pictures: dict[str, Picture] = field(default_factory=dict)
    _said: set[str] = field(default_factory=set)

    def section(self, key: str) -> Iterator[Block]:
        """The blocks of the section ``key``: none where it does not apply to such a study.

        Raises ``PapayaError`` where it applies, but the data cannot support it.
        """
        makers = {
            "means": self._means,
            "anova": self._anova,
            "treatments": self._treatments,
            "forecast": self._forecast,
            "curves": self._curves,
            "reference": self._reference,
            "repeatability": self._repeatability,
            "readings": self._readings,
            "spectra": self._spectra,
        }
        return makers[key]()

    @cached_property
    def feature(self) -> str:
        """The column that the report is about."""
        if self.choices.threshold is not None:
            return self.study.threshold(self.choices.threshold, self.choices.feature, self.job)[0]
        return self.study.feature(self.choices.feature, self.job)

    @property
    def has_taps(self) -> bool:
        """Whether anything was measured by sound."""
        return bool(self.study.records[list(columns.INDICES)].notna().any(axis=None))

    @cached_property
    def _own_readings(self) -> list[str]:
        return [name for name in reference_columns(self.study.records) if name != self.feature]

    @cached_property
    def _unit(self) -> str:
        """One unit for the whole report, so that its methods hold for every table."""
        choices = self.choices
        return experimental_unit(self.study, choices.unit, self.feature, choices.factors, self.job)

    @property
    def _comparing(self) -> dict[str, Any]:
        treated = ["treatment"] if (self.study.records["treatment"] != "").any() else []
        return {"by": [*self.choices.factors, *treated], "unit": self._unit, "job": self.job}

    def _means(self) -> Iterator[Block]:
        for name in [self.feature, *self._own_readings[:_MOST_REFERENCES]]:
            key = "summary" if name == self.feature else f"summary-{name}"
            result = self._keep(key, means.summary(self.study, feature=name, **self._comparing))
            yield from self._new_sentences(result)
            yield tables.of_text(result.for_paper(name), result.caption(name))
            picture = self._picture(key, means.figure(result), result.caption(name))
            if name != self.feature:  # that one is on the first page
                yield picture

    def _anova(self) -> Iterator[Block]:
        for name in [self.feature, *self._own_readings[:_MOST_REFERENCES]]:
            try:
                result = means.anova(self.study, feature=name, **self._comparing)
            except PapayaError as error:
                if name == self.feature:
                    raise
                yield f"{columns.label(name)} could not be tested. {error}"
                continue
            self._keep("anova" if name == self.feature else f"anova-{name}", result)
            yield " ".join(self._new_sentences(result))
            caption = f"Analysis of variance of the {columns.phrase(name)}."
            yield tables.of_text(result.for_paper(), caption)

    def _treatments(self) -> Iterator[Block]:
        if self.study.records["treatment"].nunique() < 2:
            return
        choices = self.choices
        options = {"control": choices.control, "unit": self._unit, **self._softening}
        pooled = result = softening.treatments(self.study, by=choices.factors or None, **options)
        if choices.factors:
            self._keep("treatments-by-factor", result)
            options["threshold"] = result.threshold
            pooled = softening.treatments(self.study, **options)
        self.tables["softening-curves"] = self._keep("treatments", pooled).curves
        yield from self._new_sentences(result)
        yield self._picture("treatments", softening.figure(result), result.caption())
        if len(result.table):
            yield tables.delays(result)
        if result is not pooled and len(pooled.table):
            factors = " and ".join(map(columns.phrase, choices.factors))
            yield tables.delays(pooled, f"The mean of those delays over each {factors}.")

    def _forecast(self) -> Iterator[Block]:
        result = self._keep("forecast", softening.forecast(self.study, **self._softening))
        yield from self._new_sentences(result)
        yield self._picture("forecast", softening.figure(result), result.caption())
        # The figure shows the fruit that are soft already, which need no forecast.
        if len(waiting := result.table[~result.table["status"].str.startswith("crossed")]):
            yield tables.forecast(waiting, result.by)

    def _curves(self) -> Iterator[Block]:
        study, choices = self.study, self.choices
        sizes = study.records.groupby([*choices.factors, "treatment"])["fruit_key"].nunique()
        is_large = len(sizes) > _MOST_GROUPS_IN_A_FIGURE and sizes.min() >= _FEWEST_FRUIT_FOR_CURVES
        result = curves(
            study.sources,
            groupings=choices.groupings or (_MAIN_GROUPING if is_large else ()),
            features=() if self.has_taps else self.feature,
            by=choices.factors if sizes.min() >= _FEWEST_FRUIT_FOR_CURVES else (),
            where=study.where,
            with_table=study.with_table,
            # Each group costs as much as a small trial, and a second shuffle adds little.
            repeats=choices.repeats or (1 if is_large else None),
            seed=choices.seed,
            job=self.job,
        )
        self.results["curves"], self.tables["curves"] = result, result.points
        yield from result.sentences()
        yield tables.recognition(result)
        caption = (
            "Recognition rate against the share of fruit used for learning, for each way of "
            "grouping the days (after Figure 1.5 of Bro et al.)."
        )
        if len(result.groups) <= _MOST_GROUPS_IN_A_FIGURE:
            yield self._picture("curves", curves_figure(result), caption)
            return
        self.figures["curves"] = curves_figure(result)
        for first in range(0, len(result.groups), _MOST_GROUPS_IN_A_FIGURE):
            groups = result.groups[first : first + _MOST_GROUPS_IN_A_FIGURE]
            yield Picture(figure_bytes(curves_figure(result, *groups)), caption)

    def _reference(self) -> Iterator[Block]:
        for column in self._own_readings[:_MOST_REFERENCES]:
            try:
                result = softening.reference(self.study, column, feature=self.feature, job=self.job)
            except PapayaError as error:
                yield str(error)
                continue
            yield from self._new_sentences(self._keep(f"reference-{column}", result))
            if by := self.choices.factors:
                with suppress(PapayaError):  # too few fruit in some group
                    apart = softening.reference(
                        self.study, column, feature=self.feature, by=by, job=self.job
                    )
                    yield from self._new_sentences(apart)
            caption = f"{columns.label(column)} against the {columns.phrase(self.feature)}."
            yield self._picture(f"reference-{column}", softening.figure(result), caption)
        if rest := self._own_readings[_MOST_REFERENCES:]:
            yield f"Not shown: {', '.join(map(columns.phrase, rest))}."

    def _repeatability(self) -> Iterator[Block]:
        if not self.has_taps:
            return
        result = self._keep("repeatability", softening.repeatability(self.study, job=self.job))
        yield from self._new_sentences(result)
        yield tables.repeatability(result)
        caption = "Each tap against the mean of its fruit's taps that day. Dotted lines hold 95%."
        yield self._picture("repeatability", softening.figure(result), caption)

    def _readings(self) -> Iterator[Block]:
        study = self.study
        study.check_days(self.feature)
        self.tables["records"] = study.marked(study.records)
        shown: Sequence[str] = ripening.BY_DAY if self.has_taps else [self.feature]
        changes = device_changes(study.taps.frame)
        yield self._picture(
            "by-day",
            ripening.days_figure(study.records, changes, shown, study.simulated),
            "Readings by day (after Figure 1.4 of Bro et al.). Faint lines are single fruit. Bold "
            "lines are the mean of the fruit measured that day, with its standard error. Where "
            "fruit left the trial, the numbers in (a) count those that remained.",
        )

    def _spectra(self) -> Iterator[Block]:
        if not self.has_taps:
            return
        taps, choices = self.study.taps.frame, self.choices
        if choices.fruit is None and len(self.study.records):
            first = control_first(self.study.records["treatment"], choices.control)[0]
            taps = taps[taps["treatment"] == first]
        places = [*filter(None, [choices.recordings]), *self.study.paths]
        try:
            signals = fruit_signals(taps, places, self.study.taps.settings, choices.fruit)
        except UsageError:
            raise
        except PapayaError as error:
            raise PapayaError(f"{error} Or say which folder holds the recordings.") from error
        yield self._picture(
            "spectra",
            ripening.spectra_figure(signals),
            f"The spectrum of fruit {signals.fruit} on each day, with f2 marked (after Figure 1.2 "
            "of Bro et al.).",
        )
        yield self._picture(
            "spectrograms",
            ripening.spectrograms_figure(signals),
            "Spectrograms of the same taps (after their Figure 1.3).",
        )

    @property
    def _softening(self) -> dict[str, Any]:
        """Where no threshold was given, all sections use the one that the first of them chose."""
        threshold, seed = self.choices.threshold, self.choices.seed
        if "treatments" in self.results:
            threshold = self.results["treatments"].threshold
        return {"threshold": threshold, "feature": self.feature, "seed": seed, "job": self.job}

    def _keep(self, name: str, result: Any) -> Any:
        self.results[name], self.tables[name] = result, result.table
        return result

    def _new_sentences(self, result: Finding) -> list[str]:
        """Several analyses raise the same caution, which need be read only once."""
        new = [sentence for sentence in result.sentences() if sentence not in self._said]
        self._said.update(new)
        return new

    def _picture(self, name: str, figure: Figure, caption: str) -> Picture:
        self.job.check()
        self.figures[name] = figure
        self.pictures[name] = Picture(figure_bytes(figure), caption)
        return self.pictures[name]
