"""How closely readings of one fruit on one day agree, parted into tap, position and operator.

Each part is a variance component, found by the method of moments (one-way ANOVA with unequal
numbers, pooled over fruit and days). Taps are compared at one position by one operator; positions
for one operator; operators at one position. So no part holds another, or any ripening.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy

from papaya_acoustic import columns
from papaya_acoustic.errors import PapayaError
from papaya_acoustic.softening.means.layout import group_name, split_groups
from papaya_acoustic.softening.results import Finding

PARTS = ("position", "operator")
# Two readings differ by less than this many standard deviations 95% of the time (Bland and
# Altman 1996, BMJ 312:1654).
_LIMIT_SDS = 1.96 * np.sqrt(2)
_FRUIT = ["trial", "fruit"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Repeatability(Finding):
    """How closely taps agree.

    Attributes:
        table: A row for each group and feature.
        deviations: A row for each tap that has another on its fruit and day.
        by: The factors that make the groups.
        cautions: What could not be parted, in sentences.
    """

    deviations: pd.DataFrame
    by: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()

    @property
    def feature(self) -> str:
        """The feature that the sentences and the figure are about."""
        return self.table["feature"].iloc[0]

    def sentences(self) -> list[str]:
        rows = self.table[self.table["feature"] == self.feature]
        return [*(self._sentence(row) for _, row in rows.iterrows()), *self.cautions]

    def _sentence(self, row: pd.Series) -> str:
        def amount(name: str) -> str:
            return columns.quantity(self.feature, row[name])

        group = f"{group_name(self.by, row[list(self.by)])}: taps" if self.by else "Taps"
        text = (
            f"{group} on one fruit on one day vary in {columns.phrase(self.feature)} by a standard "
            f"deviation of {amount('sd')} ({row['cv_pct']:.2g}%), over {row['n_taps']:,} taps on "
            f"{row['n_fruit']} fruit. Two taps differ by less than {amount('limit')} in 95% of "
            "cases."
        )
        added = [
            f"changing the {part} adds {amount(f'{part}_sd')}"
            for part in PARTS
            if pd.notna(row[f"{part}_sd"])
        ]
        if added:
            text += f" To that, {' and '.join(added)}, which makes {amount('total_sd')} in all."
        return text

    def caption(self) -> str:
        return (
            f"Repeatability of {columns.phrase(self.feature)}. (a) Each tap against the mean of "
            "its fruit on its day; the dotted lines hold 95% of the taps. (b) Standard deviations, "
            "with 95% intervals."
        )

    def methods(self) -> list[str]:
        text = (
            "Repeatability was taken as the pooled standard deviation between taps on one fruit "
            "on one day, and the repeatability limit as 2.77 times that (Bland and Altman, 1996)."
        )
        if parts := [part for part in PARTS if self.table[f"{part}_sd"].notna().any()]:
            text += (
                f" The further variance due to the {' and to the '.join(parts)} was estimated "
                "within fruit and day by the method of moments."
            )
        return [f"{text} The 95% intervals treat each fruit as one observation."]


def repeatability_table(
    taps: pd.DataFrame, features: Sequence[str], by: Sequence[str], alike: Sequence[str]
) -> pd.DataFrame:
    """Work out the repeatability of each feature in each group.

    Args:
        taps: Used taps, with ``trial``, ``fruit``, ``day``, ``position``, ``operator``, the
            factors, and ``record``: a number for each fruit on each day.
        features: The columns to look at. One that no fruit has twice on a day gets no row.
        by: The factors whose groups get rows of their own.
        alike: The factors that fruit must share for their differences to count in ``icc``.

    Returns:
        A row for each group and feature. ``sd`` is between taps at one position by one operator
        or, if there are no such taps, between all of a fruit's taps on a day.
    """
    rows = []
    for levels, own in split_groups(taps, by):
        for feature in features:
            known = own.dropna(subset=feature)
            known = known[known.duplicated("record", keep=False)]
            if len(known):
                found = _components(known, feature) | _shares(known, feature, alike)
                rows.append({**dict(zip(by, levels, strict=True)), "feature": feature, **found})
    if not rows:
        raise PapayaError(
            "No fruit has two used taps on one day, so taps cannot be compared. Tap each fruit "
            "two or three times, and give the fruit of each tap."
        )
    return pd.DataFrame(rows)


def unparted(taps: pd.DataFrame) -> list[str]:
    """Say, in sentences, which sources of scatter these ``taps`` cannot tell apart."""
    varied = [part for part in PARTS if taps[part].nunique() > 1]
    if varied and not taps.duplicated(["record", *PARTS]).any():
        return [
            f"No fruit was tapped twice on a day with the same {' and '.join(varied)}, so the "
            f"scatter between taps includes that of the {' and the '.join(varied)}. To part them, "
            "tap twice at each position."
        ]
    return [
        f"The {part}'s share cannot be found: no fruit has taps on one day that differ in "
        f"{part} alone."
        for part in varied
        if taps.groupby(["record", *(set(PARTS) - {part})])[part].nunique().max() == 1
    ]


def _components(taps: pd.DataFrame, feature: str) -> dict[str, float]:
    """The standard deviation of each part, with its 95% interval."""
    spot = ["record", *PARTS]
    if not taps.duplicated(spot).any():
        spot = ["record"]
    at_spot = taps.groupby(spot)[feature]
    spot_mean, spot_count = at_spot.transform("mean"), at_spot.transform("count")
    # Each tap carries its share of the sums of squares and of their degrees of freedom.
    tap_df = 1 - 1 / spot_count
    variance, low, high = _ratio(taps, (taps[feature] - spot_mean) ** 2, tap_df, tap_df.sum())
    sd = np.sqrt(variance)
    found = {"sd": sd, "sd_low": np.sqrt(low), "sd_high": np.sqrt(high)}
    relative = ((taps[feature] / spot_mean - 1) ** 2).sum() / tap_df.sum()
    found |= {"cv_pct": 100 * np.sqrt(relative), "limit": _LIMIT_SDS * sd}

    total = variance
    for part in PARTS:
        others = taps.groupby([name for name in spot if name != part])[feature]
        count = others.transform("count")
        # The squares between a part's levels are expected to be df·σ²(tap) + weight·σ²(part).
        weight, df = 1 - spot_count / count, 1 / spot_count - 1 / count
        sds = np.full(3, np.nan)
        if weight.any():
            squares = (spot_mean - others.transform("mean")) ** 2
            # A fruit has the same sides and handling each time, so each difference counts once.
            n_differences = (taps.groupby(_FRUIT)[part].nunique() - 1).sum()
            mean_square = _ratio(taps, squares, weight, min(df.sum(), n_differences))
            sds = np.sqrt(np.maximum(mean_square - variance * df.sum() / weight.sum(), 0))
            total += sds[0] ** 2
        found |= {f"{part}_sd": sds[0], f"{part}_sd_low": sds[1], f"{part}_sd_high": sds[2]}
    return found | {"total_sd": np.sqrt(total)}


def _ratio(taps: pd.DataFrame, squares: pd.Series, weights: pd.Series, df: float) -> np.ndarray:
    """The sum of ``squares`` over that of ``weights``, and its 95% limits.

    The limits are the wider of two. Those of chi-squared, on ``df``, hold if all fruit scatter
    alike. Those from leaving out each fruit in turn need no such thing, but many fruit.
    """
    parts = pd.DataFrame({"squares": squares, "weights": weights})
    by_fruit = parts.groupby([taps[key] for key in _FRUIT]).sum().query("weights > 0")
    squares, weights = by_fruit["squares"].to_numpy(), by_fruit["weights"].to_numpy()
    variance, n_fruit = squares.sum() / weights.sum(), len(by_fruit)
    if n_fruit < 2 or not variance:
        return np.array([variance, np.nan, np.nan])
    with np.errstate(divide="ignore", invalid="ignore"):
        left_out = np.log((squares.sum() - squares) / (weights.sum() - weights))
        error = np.sqrt((n_fruit - 1) * left_out.var())
    factor = np.exp(scipy.special.stdtrit(n_fruit - 1, 0.975) * error)
    low, high = df / scipy.special.chdtri(df, [0.025, 0.975])
    return variance * np.array([1, np.fmin(low, 1 / factor), np.fmax(high, factor)])


def _shares(taps: pd.DataFrame, feature: str, alike: Sequence[str]) -> dict[str, float]:
    """The share of a single tap's variance that is the fruit's, and what was counted."""
    peers = list(dict.fromkeys(["trial", "day", *alike]))
    records = taps.groupby([*peers, "record"], dropna=False)[feature].agg(["mean", "var", "count"])
    within = np.average(records["var"], weights=records["count"] - 1)
    among = records["mean"].groupby(peers, dropna=False)
    df = among.count() - 1
    with np.errstate(divide="ignore", invalid="ignore"):
        of_means = (among.var() * df).sum() / df.sum()
        of_fruit = np.maximum(of_means - within * (1 / records["count"]).mean(), 0)
        icc = of_fruit / (of_fruit + within)
    n_fruit = len(taps.drop_duplicates(_FRUIT))
    return {"icc": icc, "n_fruit": n_fruit, "n_records": len(records), "n_taps": len(taps)}
