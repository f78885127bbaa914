"""The table of means, and the analysis of variance."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from papaya_acoustic import columns
from papaya_acoustic.errors import PapayaError
from papaya_acoustic.files.names import fold
from papaya_acoustic.files.tables import write_frame
from papaya_acoustic.jobs import Job
from papaya_acoustic.softening.means.anova import analyse_variance
from papaya_acoustic.softening.means.anova_finding import Anova
from papaya_acoustic.softening.means.cautions import early_leavers, ignored_factors
from papaya_acoustic.softening.means.layout import Layout
from papaya_acoustic.softening.means.summary import Summary, means_table
from papaya_acoustic.softening.temperature import temperature_caution
from papaya_acoustic.trials.factors import Where, factors_of
from papaya_acoustic.trials.store.types import DESTROYED
from papaya_acoustic.workflows.design import check_factor_names, experimental_unit
from papaya_acoustic.workflows.softening_study import (
    Output,
    Sources,
    Study,
    open_study,
    save_finding,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Names = str | Sequence[str] | None
# The tables have columns of these names, so a factor cannot.
_RESERVED = ("feature", "n", "mean", "sd", "se", "letters", "test")


def summary(
    sources: Sources | Study,
    by: Names = None,
    feature: Names = None,
    *,
    unit: str | None = None,
    where: Where = None,
    with_table: Sources | None = None,
    output: Output = None,
    plot: Output = None,
    width_mm: int | None = None,
    job: Job | None = None,
) -> Summary:
    """Give n, mean, SD and SE by group and day, with letters for the groups that differ on a day.

    Args:
        sources: Trials, tables of taps, or any tables or DataFrames of fruit and numbers.
        by: The factors that make the groups. By default, the treatment.
        feature: One or several columns of numbers. By default, the firmness index.
        unit: What treatments were given to: ``fruit``, or a factor such as ``box``. By default the
            fruit, or the box where the boxes of one treatment are seen to differ.
        where: The levels to keep, such as ``{"cultivar": "Solo"}``.
        with_table: Your own columns, joined by fruit and day.
        output: Where to write the table, as .csv or .xlsx.
        plot: Where to write the figure.
        width_mm: The figure's width: 90, 140 or 190.
        job: Takes progress and notes.

    Returns:
        The means, as ``.table``. The result prints as sentences.
    """
    job = job or Job()
    study = open_study(
        sources, with_table=with_table, where=where, tables=[output], plot=plot, job=job
    )
    typed = _listed(feature) or [None]
    names = list(dict.fromkeys(study.feature(each, job) for each in typed))
    factors = _factors(study, by)
    unit = experimental_unit(study, unit, names[0], factors, job)
    records = _comparable(study, names, [*factors, unit], job)
    layouts = {
        name: Layout.of(records, name, factors, unit) for name in names if records[name].count()
    }
    tables = [means_table(layout, name, factors) for name, layout in layouts.items()]
    result = Summary(
        table=study.marked(pd.concat(tables)),
        by=tuple(factors),
        unit=unit,
        storage=tuple(records["storage_phases"].unique()) if "storage_phases" in records else (),
        cautions=_cautions(records, next(iter(layouts)), factors, unit),
        simulated=study.simulated,
        inputs=study.inputs,
    )
    save_finding(result, output, plot, figure, width_mm)
    return result


def anova(
    sources: Sources | Study,
    by: Names = None,
    feature: str | None = None,
    *,
    unit: str | None = None,
    log: bool = False,
    where: Where = None,
    with_table: Sources | None = None,
    output: Output = None,
    job: Job | None = None,
) -> Anova:
    """Test the factors, the day and their interactions, for repeated or destructive readings.

    Args:
        sources: Trials, tables of taps, or any tables or DataFrames of fruit and numbers.
        by: The factors. By default, the treatment.
        feature: The column of numbers. By default, the firmness index.
        unit: What treatments were given to: ``fruit``, or a factor such as ``box``. By default the
            fruit, or the box where the boxes of one treatment are seen to differ.
        log: Analyse logarithms, as suits readings that scatter more where they are higher.
        where: The levels to keep, such as ``{"cultivar": "Solo"}``.
        with_table: Your own columns, joined by fruit and day.
        output: Where to write the table, as .csv or .xlsx.
        job: Takes progress and notes.

    Returns:
        The tests, as ``.table``. The result prints as sentences.

    Raises:
        PapayaError: Where the design cannot answer, as with one box to a treatment.
    """
    job = job or Job()
    study = open_study(sources, with_table=with_table, where=where, tables=[output], job=job)
    feature = study.feature(feature, job)
    factors = _factors(study, by)
    unit = experimental_unit(study, unit, feature, factors, job)
    records = _comparable(study, [feature], [*factors, unit], job)
    layout = Layout.of(records, feature, factors, unit)
    found = analyse_variance(layout, feature, factors, unit, log)
    tested = records[records["day"].isin(found.means["day"])]
    result = replace(
        found,
        table=study.marked(found.table),
        means=study.marked(found.means),
        cautions=found.cautions + _cautions(tested, feature, factors, unit),
        simulated=study.simulated,
        inputs=study.inputs,
    )
    if output:
        write_frame(result.table, output, result.inputs)
    return result


def figure(result: Summary) -> "Figure":
    """The figure of a ``summary``: each group's mean and standard error by day, with letters."""
    from papaya_acoustic.figures.means import summary_figure

    return summary_figure(result)


def _listed(names: Names) -> list[str | None]:
    return [names] if isinstance(names, str) else list(names or [])


def _factors(study: Study, by: Names) -> list[str]:
    """The columns of the factors. The day is always a factor, named or not."""
    if typed := [name for name in _listed(by) if name]:
        factors = study.factors([name for name in typed if fold(name) != "day"])
    else:
        factors = ["treatment"] if (study.records["treatment"] != "").any() else []
    check_factor_names(factors, _RESERVED)
    return factors


def _comparable(
    study: Study, features: Sequence[str], factors: Sequence[str], job: Job
) -> pd.DataFrame:
    """The records that have a reading, a level of each factor and, if others do, a day."""
    records = study.records.dropna(subset=list(features), how="all")
    if records["day"].isna().all() and "date" in records and records["date"].nunique() > 1:
        raise PapayaError(
            "These readings have dates but no harvest date, so their days are not known. Add a "
            "column 'harvested' or 'day'."
        )
    needed = [*factors, "day"] if records["day"].notna().any() else factors
    for name in needed:
        # A treatment left blank is often the control, so such fruit are a group of their own.
        unknown = records[name].isna() | ((records[name] == "") & (name != "treatment"))
        words = "day" if name == "day" else columns.phrase(name)
        if unknown.all():
            raise PapayaError(f"No fruit with a reading has a {words}. Fill it in.")
        if unknown.any():
            first = records["fruit"][unknown.idxmax()]
            job.note(
                f"{unknown.sum():,} record(s) have no {words} and are left out, such as {first}'s."
            )
        records = records[~unknown]
    return records


def _cautions(
    records: pd.DataFrame, feature: str, factors: list[str], unit: str
) -> tuple[str, ...]:
    others = factors_of(records) + ["trial"] * (records["trial"].nunique() > 1)
    cautions = [
        temperature_caution(records, factors),
        *ignored_factors(records, factors, [name for name in others if name not in factors], unit),
    ]
    # Fruit that were destroyed for a reading left by plan, and not for being ripe.
    stayers = records[records["left_reason"] != DESTROYED] if "left_reason" in records else records
    if stayers[feature].count():
        cautions += early_leavers(Layout.of(stayers, feature, factors, unit), unit)
    return tuple(filter(None, cautions))
