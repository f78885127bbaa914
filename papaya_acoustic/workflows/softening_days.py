"""The work of ``softening.forecast`` and ``softening.treatments``, on a study that is open."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from papaya_acoustic import columns
from papaya_acoustic.errors import UsageError
from papaya_acoustic.files.names import fold
from papaya_acoustic.jobs import Job
from papaya_acoustic.softening.blocking import crossed_factors
from papaya_acoustic.softening.curves import halfway, softening_curves
from papaya_acoustic.softening.delay.finding import Treatments
from papaya_acoustic.softening.delay.table import COLUMNS, Comparer
from papaya_acoustic.softening.forecast import days
from papaya_acoustic.softening.forecast.back_test import back_test
from papaya_acoustic.softening.forecast.finding import Forecast
from papaya_acoustic.softening.forecast.harvests import unlike_trials
from papaya_acoustic.softening.forecast.model import FEWEST_DAYS, SofteningModel
from papaya_acoustic.softening.groups import choose_control
from papaya_acoustic.softening.histories import Histories
from papaya_acoustic.softening.means.cautions import ignored_factors, is_container
from papaya_acoustic.softening.means.layout import FRUIT, split_groups
from papaya_acoustic.softening.means.wording import in_words, plural
from papaya_acoustic.softening.temperature import temperature_caution
from papaya_acoustic.trials.factors import factors_of, level_names
from papaya_acoustic.workflows.design import check_factor_names, experimental_unit
from papaya_acoustic.workflows.softening_study import Study

Names = str | Sequence[str] | None
# No fruit loses this share of f2 from one day to the next; a change of mode does.
_HOP, _HOP_WITHIN_DAYS = 0.3, 3
# A group with fewer fruit than this forecasts better as part of its treatment.
_FEWEST_FOR_A_CURVE = 4
# The results have columns of these names, so a factor cannot.
_RESERVED = {*COLUMNS, "status", "mean", "low", "high", "feature", "threshold", "seed"}


def forecast_of(
    study: Study,
    threshold: float | None,
    feature: str | None,
    by: Names,
    back_test_days: int,
    seed: int,
    job: Job,
) -> Forecast:
    """Forecast each fruit of a ``study``. The other arguments are ``softening.forecast``'s."""
    if back_test_days < 1:
        raise UsageError("The back-test needs at least 1 day of each fruit's readings.")
    factors = _factors(study, by)
    feature, threshold = _reading(study, threshold, feature, job)
    others = [n for n in factors_of(study.records) if n not in (*factors, "treatment", *_RESERVED)]
    histories, threshold = _histories(study.records, threshold, feature, factors, others, job)
    if not by:
        everyone = np.arange(len(histories.fruit))
        factors = crossed_factors(histories, everyone, [], others, _FEWEST_FOR_A_CURVE)
        histories = histories.grouped_by([*factors, "treatment"])
    model = SofteningModel(histories, threshold, job)
    found = days.forecast_days(model, seed, job)
    for name, rows in histories.groups.items():
        _explain_missing_days(model, name, found["status"][rows], job)
    tested = back_test(histories, threshold, back_test_days, seed, job)

    names = list(dict.fromkeys(["fruit", "trial", "treatment", *factors]))
    everyone = study.taps.frame.query("fruit != ''").drop_duplicates(["trial", "fruit"])
    unread = everyone.reindex(columns=names).apply(level_names)
    table = pd.concat(
        [histories.fruit[names].join(found), unread.assign(status=days.NO_READINGS, n_days=0)]
    )
    table = table.drop_duplicates(["trial", "fruit"]).sort_values(["trial", "fruit"])
    if "left_day" in study.records and study.records["left_day"].notna().any():
        left = study.records.groupby(["trial", "fruit"])["left_day"].first()
        table = table.join(left, on=["trial", "fruit"])
    unnamed = [name for name in others if name not in factors]
    made_with = {"feature": histories.feature, "threshold": threshold, "seed": seed}
    tested = replace(tested, table=study.marked(tested.table.drop(columns=unnamed), **made_with))
    divided = histories.fruit.groupby([*factors, "treatment"])
    pooled = [plural(n) for n in unnamed if not is_container(n) and divided[n].nunique().max() > 1]
    cautions = [f"The {in_words(pooled)} share one curve. To part them, group by them."] * bool(
        pooled
    )
    if unlike := unlike_trials(histories):
        cautions.append(
            f"The trials' readings differ on the same days ({in_words(unlike)}), so one trial is a "
            "poor guide to another: the days may be off, and the intervals too narrow."
        )
    return Forecast(
        table=study.marked(table, **made_with),
        feature=histories.feature,
        threshold=threshold,
        back_test=tested,
        by=(*factors, "treatment"),
        cautions=tuple(cautions),
        simulated=study.simulated,
        inputs=study.inputs,
    )


def treatments_of(
    study: Study,
    threshold: float | None,
    feature: str | None,
    control: str | None,
    by: Names,
    unit: str | None,
    seed: int,
    job: Job,
) -> Treatments:
    """Compare the treatments of a ``study``. The other arguments are ``softening.treatments``'s."""
    records, strata = study.records, _factors(study, by)
    feature, threshold = _reading(study, threshold, feature, job)
    unit = experimental_unit(study, unit, feature, [*strata, "treatment"], job)
    others = [n for n in factors_of(records) if n not in (*strata, "treatment", unit, *_RESERVED)]
    if strata and (records["treatment"] == "").all():
        job.note(f"There are no treatments, so the {plural(strata[-1])} are compared.")
        records = records.assign(treatment=level_names(records[strata.pop()]))
    histories, threshold = _histories(records, threshold, feature, strata, [*others, unit], job)
    fruit = histories.fruit
    if unit != FRUIT and (unknown := fruit["fruit"][fruit[unit] == ""]).size:
        raise UsageError(
            f"The fruit {unknown.iloc[0]!r} has no {columns.phrase(unit)}. Fill it in."
        )
    # Boxes are often numbered afresh in each treatment and trial.
    within = list(dict.fromkeys(["trial", *strata, "treatment", unit]))
    units = fruit.groupby(within).ngroup().to_numpy()

    comparer = Comparer(histories, threshold, unit, units, others, seed)
    typed = control and choose_control(control, list(fruit["treatment"].unique()), job)
    tables, cautions = [], []
    for levels, own in split_groups(fruit, strata):
        chosen = (
            choose_control(None, list(own["treatment"].unique()), job) if typed is None else typed
        )
        table = comparer.delays(own.index.to_numpy(), chosen, job)
        named = pd.DataFrame(dict(zip(strata, levels, strict=True)), table.index)
        tables.append(named.join(table))
        if len(table):
            blocked = set.intersection(*(set(text.split(";")) for text in table["blocks"]))
            left = [n for n in others if n not in blocked and own[n].nunique() > 1]
            cautions += ignored_factors(own, ["treatment"], left, unit)
            own_records = records.merge(own[["trial", "fruit"]])
            cautions.append(temperature_caution(own_records, ["treatment"]))

    curves = softening_curves(histories, [*strata, "treatment"], units)
    made_with = {"feature": histories.feature, "threshold": threshold, "seed": seed}
    return Treatments(
        table=study.marked(pd.concat([t for t in tables if len(t)] or tables[:1]), **made_with),
        curves=study.marked(curves, feature=histories.feature),
        feature=histories.feature,
        threshold=threshold,
        by=tuple(strata),
        storage=tuple(records["storage_phases"].unique()) if "storage_phases" in records else (),
        cautions=tuple(dict.fromkeys(filter(None, cautions))),
        simulated=study.simulated,
        inputs=study.inputs,
    )


def _factors(study: Study, by: Names) -> list[str]:
    """The factors named, but for the treatment and the day, which always count."""
    typed = [name for name in ([by] if isinstance(by, str) else by or []) if fold(name) != "day"]
    factors = [name for name in study.factors(typed) if name != "treatment"]
    check_factor_names(factors, _RESERVED)
    return factors


def _reading(
    study: Study, threshold: float | None, feature: str | None, job: Job
) -> tuple[str, float | None]:
    """The feature's column, and the threshold in its unit if one was given."""
    if threshold is None:
        return study.feature(feature, job), None
    return study.threshold(threshold, feature, job)


def _histories(
    records: pd.DataFrame,
    threshold: float | None,
    feature: str,
    factors: Sequence[str],
    others: Sequence[str],
    job: Job,
) -> tuple[Histories, float]:
    """The readings, grouped by ``factors`` and treatment; and the threshold, by default halfway."""
    groups = [*factors, "treatment"]
    histories = Histories.of(records, feature, [*factors, *others]).grouped_by(groups)
    _tell_of_odd_readings(records, histories, job)
    words, low, high = columns.phrase(feature), records[feature].min(), records[feature].max()
    if threshold is None:
        # Every factor that can part the curves does, so the choice of factors does not move it.
        rows, candidates = np.arange(len(histories.fruit)), sorted({*factors, *others} - {FRUIT})
        parts = [*crossed_factors(histories, rows, [], candidates, 2), "treatment"]
        curves = softening_curves(histories.grouped_by(parts), parts, rows)
        threshold = halfway(curves, parts, histories.falling)
        job.note(
            f"No threshold was given, so it is set halfway through the change in {words} that "
            "the treatments share."
        )
    elif not low <= threshold <= high:
        job.note(
            f"The threshold lies outside the readings: the {words} runs from "
            f"{columns.quantity(feature, low)} to {columns.quantity(feature, high)}."
        )
    return histories, threshold


def _tell_of_odd_readings(records: pd.DataFrame, histories: Histories, job: Job) -> None:
    if undated := records["day"].isna().sum():
        job.note(f"{undated:,} records have no day, and are left out.")
    rows, places = np.nonzero(histories.strays)
    if len(rows):
        first = f"{histories.fruit['fruit'][rows[0]]} on day {histories.days[rows[0], places[0]]:g}"
        job.note(
            f"{len(rows)} reading(s) of {columns.phrase(histories.feature)}, such as {first}, lie "
            "far from the days on either side, and are passed over. Check them."
        )
    in_order = records.sort_values("day").assign(log_hz=np.log(records["f2_hz"]))
    steps = in_order.groupby(["trial", "fruit"])[["log_hz", "day"]].diff()
    jumps = (steps["log_hz"].abs() > -np.log(1 - _HOP)) & (steps["day"] <= _HOP_WITHIN_DAYS)
    if jumps.any():
        job.note(
            f"f2 jumps by over {_HOP:.0%} from one reading to the next {jumps.sum()} time(s): that "
            "is another mode, not softening, and it spoils these results. Analyse by the modal "
            "method with fruit ids, or in a narrower band."
        )


def _explain_missing_days(model: SofteningModel, name: str, status: pd.Series, job: Job) -> None:
    cure = "Measure for longer, or add an earlier trial of the same treatment as another source."
    if (status == days.TOO_EARLY).any():
        job.note(f"{name} was measured on fewer than {FEWEST_DAYS} days: no forecast. {cure}")
    elif status.isin([days.NOT_EXPECTED, days.UNCERTAIN]).all():
        job.note(
            f"No fruit of {name} gets a day. Its readings end on day {model.span(name)[1]:g}, so "
            f"nothing is said beyond day {model.horizon(name):.1f}. {cure}"
        )
    elif len(status) == 1 and (status == days.FORECAST).all():
        job.note(f"{name} has one fruit, so its forecast rests on its own readings alone.")
