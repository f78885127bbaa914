"""When will each fruit be soft, did the treatment work, and how far can a reading be trusted?

Each function takes trials, tables or DataFrames, and returns a result that has a ``table`` and
prints as sentences.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from papaya_acoustic.files.tables import write_frame
from papaya_acoustic.jobs import Job
from papaya_acoustic.softening.delay.finding import Treatments
from papaya_acoustic.softening.forecast.finding import Forecast
from papaya_acoustic.softening.reference import Reference
from papaya_acoustic.softening.repeatability import Repeatability
from papaya_acoustic.softening.results import Finding
from papaya_acoustic.trials.factors import Where
from papaya_acoustic.workflows.agreement import reference_of, repeatability_of
from papaya_acoustic.workflows.inputs import Sources
from papaya_acoustic.workflows.softening_days import forecast_of, treatments_of
from papaya_acoustic.workflows.softening_study import Output, Study, open_study, save_finding

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def forecast(
    sources: Sources | Study,
    threshold: float | None = None,
    *,
    feature: str | None = None,
    by: str | Sequence[str] | None = None,
    where: Where = None,
    with_table: Sources | None = None,
    back_test_days: int = 3,
    seed: int = 0,
    output: Output = None,
    back_test_output: Output = None,
    plot: Output = None,
    width_mm: float | None = None,
    job: Job | None = None,
) -> Forecast:
    """Forecast the day on which each fruit crosses a threshold, with a 90% interval.

    Args:
        sources: Trials, tables of taps, or any tables or DataFrames of fruit and numbers.
        threshold: The value at which a fruit counts as soft. By default, halfway.
        feature: The column of numbers. By default, the firmness index.
        by: The factors, besides the treatment, whose groups get curves of their own. By default,
            those that divide every treatment alike.
        where: The levels to keep, such as ``{"cultivar": "Solo"}``.
        with_table: Your own columns, joined by fruit and day.
        back_test_days: How many of a fruit's days the back-test may see.
        seed: Seeds the random draws.
        output: Where to write the table, as .csv or .xlsx.
        back_test_output: Where to write the back-test's table.
        plot: Where to write the figure.
        width_mm: The figure's width: 90, 140 or 190.
        job: Takes progress and notes.

    Returns:
        A ``table`` with a row for each fruit, and the ``back_test``.
    """
    job, tables = job or Job(), [output, back_test_output]
    study = open_study(
        sources, with_table=with_table, where=where, tables=tables, plot=plot, job=job
    )
    result = forecast_of(study, threshold, feature, by, back_test_days, seed, job)
    if back_test_output:
        write_frame(result.back_test.table, back_test_output, study.inputs)
    save_finding(result, output, plot, figure, width_mm)
    return result


def treatments(
    sources: Sources | Study,
    threshold: float | None = None,
    *,
    feature: str | None = None,
    control: str | None = None,
    by: str | Sequence[str] | None = None,
    where: Where = None,
    unit: str | None = None,
    with_table: Sources | None = None,
    seed: int = 0,
    output: Output = None,
    curves_output: Output = None,
    plot: Output = None,
    width_mm: float | None = None,
    job: Job | None = None,
) -> Treatments:
    """Find by how many days each treatment delays the crossing of a threshold.

    Args:
        sources: Trials, tables of taps, or any tables or DataFrames of fruit and numbers.
        threshold: The value at which a fruit counts as soft. By default, halfway.
        feature: The column of numbers. By default, the firmness index.
        control: The treatment that the others are compared with. By default, the one so called.
        by: The factors, such as the cultivar, within each of whose levels to compare.
        where: The levels to keep, such as ``{"cultivar": "Solo"}``.
        unit: What treatments were given to: ``fruit``, or a factor such as ``box``. By default the
            fruit, or the box where the boxes of one treatment are seen to differ.
        with_table: Your own columns, joined by fruit and day.
        seed: Seeds the random draws.
        output: Where to write the table of delays, as .csv or .xlsx.
        curves_output: Where to write the softening curves.
        plot: Where to write the figure.
        width_mm: The figure's width: 90, 140 or 190.
        job: Takes progress and notes.

    Returns:
        The delays with their 95% intervals as ``table``, and the ``curves``.

    Raises:
        UsageError: Also where no control is given, and the treatments' names do not tell.
    """
    job, tables = job or Job(), [output, curves_output]
    study = open_study(
        sources, with_table=with_table, where=where, tables=tables, plot=plot, job=job
    )
    result = treatments_of(study, threshold, feature, control, by, unit, seed, job)
    if curves_output:
        write_frame(result.curves, curves_output, study.inputs)
    save_finding(result, output, plot, figure, width_mm)
    return result


def repeatability(
    sources: Sources | Study,
    *,
    by: str | Sequence[str] | None = None,
    where: Where = None,
    output: Output = None,
    plot: Output = None,
    width_mm: float | None = None,
    job: Job | None = None,
) -> Repeatability:
    """Find how closely taps on one fruit on one day agree, parted into tap, position and operator.

    Args:
        sources: Trials, tables of taps or DataFrames. The taps need fruit ids, but no days.
        by: The factors whose groups get rows of their own.
        where: The levels to keep, such as ``{"cultivar": "Solo"}``.
        output: Where to write the table, as .csv or .xlsx.
        plot: Where to write the figure.
        width_mm: The figure's width: 90, 140 or 190.
        job: Takes progress and notes.

    Returns:
        A ``table`` with a row for each group and feature.
    """
    study = open_study(sources, where=where, tables=[output], plot=plot, job=job or Job())
    result = repeatability_of(study, by)
    save_finding(result, output, plot, figure, width_mm)
    return result


def reference(
    sources: Sources | Study,
    column: str | None = None,
    *,
    feature: str | None = None,
    curve: str = "line",
    by: str | Sequence[str] | None = None,
    where: Where = None,
    with_table: Sources | None = None,
    output: Output = None,
    predictions_output: Output = None,
    plot: Output = None,
    width_mm: float | None = None,
    job: Job | None = None,
) -> Reference:
    """Find the equation that turns the firmness index into a reference reading, such as force.

    Args:
        sources: Trials, tables of taps, or any tables or DataFrames of fruit and numbers.
        column: The reference reading. By default, the only one that there is.
        feature: What predicts it. By default, the firmness index.
        curve: ``line``, or ``power`` for points that bend.
        by: The factors whose groups get equations of their own.
        where: The levels to keep, such as ``{"cultivar": "Solo"}``.
        with_table: Your own columns, joined by fruit and day.
        output: Where to write the table of equations, as .csv or .xlsx.
        predictions_output: Where to write each record's predicted reading, with its interval.
        plot: Where to write the figure.
        width_mm: The figure's width: 90, 140 or 190.
        job: Takes progress and notes.

    Returns:
        The equations as ``table``, and ``predictions``.
    """
    job, tables = job or Job(), [output, predictions_output]
    study = open_study(
        sources, with_table=with_table, where=where, tables=tables, plot=plot, job=job
    )
    result = reference_of(study, column, feature, by, curve, job)
    if predictions_output:
        write_frame(result.predictions, predictions_output, study.inputs)
    save_finding(result, output, plot, figure, width_mm)
    return result


def figure(result: Finding) -> "Figure":
    """The Matplotlib figure of a ``result`` of any of this module's four functions."""
    from papaya_acoustic.figures import agreement, softening

    match result:
        case Forecast():
            return softening.forecast_figure(result)
        case Treatments():
            return softening.treatments_figure(result)
        case Repeatability():
            return agreement.repeatability_figure(result)
        case Reference():
            return agreement.reference_figure(result)
    raise TypeError(f"A {type(result).__name__} is no result of this module.")
