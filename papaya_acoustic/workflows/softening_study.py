"""The taps and records that the softening analyses and the report start from."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import pandas as pd

from papaya_acoustic import columns
from papaya_acoustic.errors import PapayaError, UsageError
from papaya_acoustic.figures import FIGURE_SUFFIXES
from papaya_acoustic.files.atomic import check_output
from papaya_acoustic.files.names import find_column, fold
from papaya_acoustic.files.tables import TABLE_SUFFIXES, write_frame
from papaya_acoustic.files.values import parse_number
from papaya_acoustic.jobs import Job
from papaya_acoustic.learning.dataset import with_masses_if_taken
from papaya_acoustic.softening.histories import Histories
from papaya_acoustic.softening.results import Finding, number
from papaya_acoustic.trials.factors import Where, conditions, factors_of, find_factor, keep_where
from papaya_acoustic.trials.records import OTHER_MODES
from papaya_acoustic.trials.sources import Taps
from papaya_acoustic.trials.sources.parts import Source
from papaya_acoustic.workflows.inputs import Sources, listed, load_records

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Output = str | Path | None
F = TypeVar("F", bound=Finding)

TAP_FEATURES = tuple(dict.fromkeys(["firmness_index", *columns.INDICES, "damping_ratio"]))
FEATURES = (*TAP_FEATURES, *columns.CHANGES.values(), *OTHER_MODES, "mass_g", "mass_loss_pct")
_NOT_READINGS = ("day", "n_taps", "f2_sd_hz", "snr_db", "temperature_c", "left_day")
# A threshold this many times beyond all of a feature's readings is not meant in its unit.
_FAR = 10


def own_columns(records: pd.DataFrame) -> list[str]:
    """The user's own columns of numbers in ``records``, such as penetrometer force."""
    numbers = records.select_dtypes("number").dropna(axis=1, how="all")
    return [name for name in numbers if name not in (*FEATURES, *_NOT_READINGS)]


def parse_threshold(text: str) -> float:
    """The number typed as ``text``: ``2.4e6``, ``2,400,000`` or ``2 400 000``."""
    with suppress(ValueError):
        if (threshold := parse_number(text)) is not None:
            return threshold
    raise UsageError(f"The threshold {text!r} cannot be read. Write a plain number, such as 2.4e6.")


@dataclass(frozen=True, eq=False)
class Study:
    """Sources, read once. Every softening workflow takes one in place of its sources."""

    sources: tuple[Source, ...]
    with_table: Sources | None
    taps: Taps
    records: pd.DataFrame
    simulated: bool
    inputs: tuple[str, ...]
    n_unnamed: int = 0
    where: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def load(cls, sources: "Sources | Study", with_table: Sources | None, job: Job) -> "Study":
        """Read ``sources``, and join ``with_table``. A study is given back as it is."""
        if isinstance(sources, Study):
            return sources
        sources = listed(sources)
        loaded = load_records(sources, with_table=with_table, job=job)
        named = loaded.frame[loaded.frame["fruit"] != ""]
        inputs, n_unnamed = tuple(map(str, loaded.inputs)), len(loaded.frame) - len(named)
        study = cls(
            tuple(sources), with_table, loaded.taps, named, loaded.simulated, inputs, n_unnamed
        )
        study.tell_of_unnamed(job)
        return study

    def tell_of_unnamed(self, job: Job) -> None:
        """Give ``job`` a note if some records, but not all, were left out for want of a fruit."""
        if self.n_unnamed and len(self.records):
            job.note(f"{self.n_unnamed:,} files name no fruit, and are left out.")

    @property
    def paths(self) -> list[Path]:
        """The sources that are trials or files."""
        return [Path(source) for source in self.sources if isinstance(source, str | Path)]

    def column(self, typed: str) -> str:
        """The column of numbers that ``typed`` names."""
        self._need_fruit()
        numbers = self.records.select_dtypes("number").drop(columns="day")
        known = self._numbers()
        name = find_column(self.records.columns, typed)
        if name is None:
            raise UsageError(
                f"There is no column {typed!r}. Choose from {known}, or join a table that has it."
            )
        if name not in numbers:
            raise UsageError(
                f"The column {name!r} is not a reading in numbers. Choose from {known}."
            )
        if numbers[name].isna().all():
            cure = "Give masses" if "firmness" in name or "mass" in name else "Fill it in"
            words = columns.phrase(name)
            raise PapayaError(f"No record has a value of {words}. {cure}, or choose from {known}.")
        if np.isinf(numbers[name]).any():
            raise PapayaError(f"The column {name!r} holds an infinite value. Correct or clear it.")
        return name

    def feature(self, typed: str | None, job: Job) -> str:
        """The column to work on, with a note to ``job`` if it is not the usual one.

        That is the one ``typed``. By default it is the firmness index; f2, where few fruit were
        weighed; or, in a table with no taps, its only reading.
        """
        self._need_fruit()
        if typed is None and self.records[["f2_hz", "firmness_index"]].isna().all(axis=None):
            factors = factors_of(self.records)
            readings = [name for name in own_columns(self.records) if name not in factors]
            if len(readings) != 1:
                raise UsageError(f"Say which feature to work on: {self._numbers()}.")
            typed = readings[0]
        tapped = self.records.dropna(subset=["f2_hz", "firmness_index"], how="all")
        if typed is None and not with_masses_if_taken(tapped, job):
            typed = "f2_hz"
        name = self.column(typed or "firmness_index")
        if name == "firmness_index" and (lacking := tapped[name].isna().sum()):
            job.note(
                f"{lacking:,} of {len(tapped):,} records have no mass, and so no firmness index. "
                "To use them, give their masses or choose f2 as the feature."
            )
        return name

    def factors(self, by: str | Sequence[str] | None) -> list[str]:
        """The columns that ``by`` names, each once."""
        typed = [by] if isinstance(by, str) else by or []
        return list(dict.fromkeys(find_factor(self.records, name) for name in typed))

    def narrowed(self, where: Where) -> "Study":
        """This study with only the records that ``where`` keeps, and those records' taps."""
        if not (wanted := conditions(where)):
            return self
        records, taps = keep_where(self.records, wanted), self.taps.frame
        keys = ["trial", "fruit", *(["day"] if "day" in map(fold, wanted) else [])]
        kept = pd.MultiIndex.from_frame(taps[keys]).isin(pd.MultiIndex.from_frame(records[keys]))
        return replace(
            self,
            records=records,
            taps=replace(self.taps, frame=taps[kept]),
            where=self.where | wanted,
        )

    def threshold(self, value: float, typed: str | None, job: Job) -> tuple[str, float]:
        """Settle which feature a threshold is meant for, and in which scale it was typed.

        Args:
            value: The threshold as given.
            typed: The feature as given, or None for the default.
            job: Takes a note if the threshold was understood in millions.

        Returns:
            The feature's column, and the threshold in that column's unit.
        """
        if not math.isfinite(value):
            raise UsageError(f"The threshold {value} cannot be used. Give a number, such as 2.4e6.")
        # No f2 comes near such a threshold, so it is meant for the index, however few were weighed.
        f2_hz, weighed = self.records["f2_hz"], self.records["firmness_index"].notna().any()
        if typed is None and (value > _FAR * f2_hz.max() or 0 < value < f2_hz.min() / _FAR):
            if not weighed:
                raise PapayaError(
                    f"There are no masses, and so no firmness index to set against "
                    f"{number(value)}. Give masses, or a threshold in Hz: f2 runs from "
                    f"{number(f2_hz.min())} to {number(f2_hz.max())}."
                )
            typed = "firmness_index"
        feature = self.feature(typed, job)
        low, high = self.records[feature].min(), self.records[feature].max()
        scale = columns.describe(feature).scale
        if scale != 1 and value < low / _FAR:
            if not low / _FAR < value * scale < high * _FAR:
                raise UsageError(
                    f"The threshold {number(value)} is far from any {columns.phrase(feature)} "
                    f"here, which runs from {number(low)} to {number(high)}. Give one such as "
                    f"{number((low + high) / 2, 2)}, or choose the feature that it is meant for."
                )
            job.note(
                f"The threshold {value:g} is taken as the bench shows it: "
                f"{columns.quantity(feature, value * scale, 6)}."
            )
            value *= scale
        return feature, float(value)

    def check_days(self, feature: str) -> None:
        """Refuse, with the cure, if no record has both a day and a value of ``feature``."""
        Histories.of(self.records, feature)

    def marked(self, table: pd.DataFrame, **constants: object) -> pd.DataFrame:
        """``table`` for the user: with the ``constants`` behind it, and marked if simulated."""
        days = [name for name in table.select_dtypes("float") if name.endswith(("_day", "_days"))]
        table = table.round(dict.fromkeys(days, 3)).assign(**constants).reset_index(drop=True)
        return table.assign(simulated=True) if self.simulated else table

    def _numbers(self) -> str:
        """The columns that a user may choose, as they are typed."""
        known = self.records.select_dtypes("number").dropna(axis=1, how="all")
        return ", ".join(name for name in known if name not in _NOT_READINGS)

    def _need_fruit(self) -> None:
        if self.records.empty:
            raise PapayaError(
                "No used tap names its fruit. Give the table a column 'fruit', or analyse the "
                "recordings with a sample sheet or a pattern that names it. Check the flags too."
            )


def open_study(
    sources: Sources | Study,
    *,
    with_table: Sources | None = None,
    where: Where = None,
    tables: Sequence[Output] = (),
    plot: Output = None,
    job: Job,
) -> Study:
    """Read the sources, and refuse the outputs now if they could not be written later.

    Args:
        sources: Trials, tables or DataFrames, or a study that was read already.
        with_table: The user's own columns, joined by fruit and day.
        where: The levels of factors to keep, such as ``{"cultivar": "Solo"}``.
        tables: The tables that will be written; None stands for one that was not asked for.
        plot: The figure that will be written.
        job: Takes progress and notes.

    Returns:
        The study, with only the fruit that ``where`` keeps.
    """
    study = Study.load(sources, with_table, job).narrowed(where)
    paths = [check_output(path, study.inputs, TABLE_SUFFIXES) for path in tables if path]
    if len({path.resolve() for path in paths}) < len(paths):
        raise UsageError(f"{paths[0]} is named for two tables. Give each a name of its own.")
    if plot:
        check_output(plot, study.inputs, FIGURE_SUFFIXES)
    return study


def save_finding(
    finding: F,
    output: Output,
    plot: Output,
    draw: Callable[[F], "Figure"],
    width_mm: float | None = None,
) -> None:
    """Write a finding's table and its figure.

    Args:
        finding: The result.
        output: Where to write its table, if anywhere.
        plot: Where to write its figure, if anywhere.
        draw: Makes that figure. It is called only if the figure is wanted.
        width_mm: The figure's width: 90, 140 or 190.
    """
    if output:
        write_frame(finding.table, output, finding.inputs)
    if plot:
        from papaya_acoustic.figures.style import figure_width, save_figure

        with figure_width(width_mm):
            figure = draw(finding)
        save_figure(figure, plot, finding.inputs)
