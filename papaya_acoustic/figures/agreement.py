"""Figures of repeatability, and of the index against a reference reading."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from papaya_acoustic import columns
from papaya_acoustic.errors import PapayaError
from papaya_acoustic.figures.style import (
    WIDTH_IN,
    label_axis,
    letter_panel,
    new_figure,
    panels_across,
    plain,
    series,
)
from papaya_acoustic.softening.calibration import Calibration
from papaya_acoustic.softening.means.layout import group_name, number_groups, split_groups
from papaya_acoustic.softening.reference import Reference
from papaya_acoustic.softening.repeatability import PARTS, Repeatability

_MOST_GROUPS = 12
_ONE_PANEL_WIDTH_IN = 140 / 25.4
# Past this many points, a vector drawing is slow to open.
_MOST_VECTOR_POINTS = 10_000
_TAP: dict[str, Any] = {"linestyle": "none", "markersize": 2.5, "markeredgewidth": 0}
_PAIR: dict[str, Any] = {"linestyle": "none", "markersize": 3.5, "markeredgewidth": 0.7}


def repeatability_figure(result: Repeatability) -> Figure:
    """Draw the repeatability in ``result``.

    Returns:
        (a) Each tap against its fruit's mean that day, between limits that hold 95% of taps.
        (b) The standard deviation of tap, position and operator, with its 95% interval.
    """
    shape: dict[str, Any] = {"rows": 2, "height_in": 5.4}
    if panels_across(2) == 2:
        shape = {"columns": 2, "height_in": 3.0, "width_ratios": [2, 1]}
    figure, (left, right) = new_figure(simulated=result.simulated, **shape)
    taps, by = result.deviations, list(result.by or ["treatment"])
    dated = taps["day"].notna().any()
    along = taps["day"] if dated else taps.groupby(["trial", "fruit"]).ngroup() + 1
    groups = number_groups(taps, by)[0]
    for place, (levels, own) in enumerate(split_groups(taps, by)):
        left.plot(
            along[own.index] + _aside(place, len(groups)) * dated,
            own["deviation_pct"],
            **series(place) | _TAP,
            alpha=0.6,
            label=plain(group_name(by, levels), 28),
            rasterized=len(taps) > _MOST_VECTOR_POINTS,
        )
    for limit in taps["deviation_pct"].dropna().quantile([0.025, 0.975]):
        left.axhline(limit, color="0.3", linewidth=0.7, linestyle=":")
    left.xaxis.get_major_locator().set_params(integer=True)
    label_axis(left.xaxis, "day" if dated else "fruit")
    left.set_ylabel("A tap's departure from\nits fruit's mean that day (%)")
    letter_panel(left, 0)
    _draw_parts(right, result, groups)
    letter_panel(right, 1)
    if 1 < len(groups) <= _MOST_GROUPS:
        figure.legend(
            loc="outside lower center",
            ncols=panels_across(3) + 1,
            frameon=False,
            fontsize=8,
            markerscale=2,
        )
    return figure


def _draw_parts(ax: Axes, result: Repeatability, groups: list[tuple]) -> None:
    rows = result.table[result.table["feature"] == result.feature]
    parts = {"Tap": "sd"} | {
        columns.label(part): f"{part}_sd" for part in PARTS if rows[f"{part}_sd"].notna().any()
    }
    scale = columns.describe(result.feature).scale
    for levels, own in split_groups(rows, result.by):
        sds, lows, highs = (
            own[[name + end for name in parts.values()]].to_numpy(float)[0] / scale
            for end in ("", "_low", "_high")
        )
        place = groups.index(levels) if levels in groups else 0
        look: dict[str, Any] = series(place) if result.by else {"color": "black", "marker": "o"}
        at = np.arange(len(parts)) + _aside(place, len(groups)) * bool(result.by)
        look |= {"linestyle": "none", "markersize": 4, "capsize": 2, "elinewidth": 0.8}
        ax.errorbar(at, sds, [sds - lows, highs - sds], **look)
    ax.set_xticks(range(len(parts)), list(parts))
    ax.set_xlim(-0.6, len(parts) - 0.4)
    ax.set_ylim(0, 1.1 * ax.get_ylim()[1])
    ax.set_ylabel(f"{plain(columns.heading(result.feature, shown=True), 60)}:\nstandard deviation")


def _aside(place: int, n_groups: int) -> float:
    """A shift that sets groups side by side within half a step."""
    return 0.5 * (place + 0.5) / n_groups - 0.25


def reference_figure(result: Reference) -> Figure:
    """Draw the reference reading in ``result`` against the index.

    Returns:
        A panel for each equation, with the band that holds 95% of single fruit.
    """
    n_panels = len(result.calibrations)
    if n_panels > _MOST_GROUPS:
        raise PapayaError(f"{n_panels} groups are too many for a figure. Choose fewer.")
    across = panels_across(2 if n_panels == 4 else n_panels)
    down = -(-n_panels // across)
    figure, axes = new_figure(
        down,
        across,
        width_in=_ONE_PANEL_WIDTH_IN if n_panels == 1 else WIDTH_IN,
        height_in=3.8 if n_panels == 1 else 0.9 + 2.3 * down,
        simulated=result.simulated,
        squeeze=False,
        sharex=True,
        sharey=True,
    )
    treatments = number_groups(result.pairs, ["treatment"])[0]
    pairs_of = dict(split_groups(result.pairs, result.by))
    for index, (levels, calibration) in enumerate(result.calibrations.items()):
        ax = axes.flat[index]
        _draw_calibration(ax, calibration, pairs_of[levels], treatments)
        if n_panels > 1:
            letter_panel(ax, index, plain(group_name(result.by, levels), 24))
    for ax in axes.flat[n_panels:]:
        ax.set_visible(False)
    for ax in axes.flat[n_panels - across : n_panels]:
        ax.tick_params(labelbottom=True)
        label_axis(ax.xaxis, result.feature)
        ax.xaxis.label.set_visible(True)
    for ax in axes[:, 0]:
        label_axis(ax.yaxis, result.column)
    keys = {
        name: handle
        for ax in figure.axes
        for handle, name in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    figure.legend(
        keys.values(),
        keys,
        loc="outside lower center",
        ncols=panels_across(3) + 1,
        frameon=False,
        fontsize=8,
    )
    return figure


def _draw_calibration(
    ax: Axes, calibration: Calibration, pairs: pd.DataFrame, treatments: list[tuple]
) -> None:
    for levels, own in split_groups(pairs, ["treatment"]):
        named = 1 < len(treatments) <= _MOST_GROUPS
        place = treatments.index(levels)
        ax.plot(
            own[calibration.feature],
            own[calibration.column],
            **series(place) | _PAIR,
            markerfacecolor="white" if place % 2 else None,
            label=plain(group_name(["treatment"], levels), 28) if named else None,
            rasterized=len(pairs) > _MOST_VECTOR_POINTS,
        )
    values = np.linspace(calibration.lowest, calibration.highest, 60)
    line = calibration.predict(values)
    ax.plot(values, line["predicted"], color="black", linewidth=1)
    band: dict[str, Any] = {
        "color": "0.9",
        "linewidth": 0,
        "zorder": 0,
        "label": "95% prediction interval",
    }
    ax.fill_between(values, line["low"], line["high"], **band)
    words = f"r = {calibration.statistics['r']:.3f}\n{calibration.statistics['n_fruit']} fruit"
    corner, side = (0.03, "left") if calibration.slope > 0 else (0.97, "right")
    ax.text(corner, 0.97, words, transform=ax.transAxes, ha=side, va="top", fontsize=8)
