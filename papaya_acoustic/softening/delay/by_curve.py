"""The delay between fitted curves, for fruit that were read once each, or on days far apart."""

from collections.abc import Sequence

import numpy as np

from papaya_acoustic.softening.delay.curve_pair import CurvePair
from papaya_acoustic.softening.delay.estimate import BY_CURVE, SIGNIFICANCE, Comparison, Estimate
from papaya_acoustic.softening.readings import (
    Floats,
    Ints,
    Readings,
)

# A standard error of this share of the days gives an interval wider than the trial.
_VAGUEST_SPANS = 0.5


def compare_by_curve(blocks: Sequence[tuple[Readings, Readings]], seed: int) -> Comparison:
    """Compare the days on which the groups' curves cross.

    Args:
        blocks: The control's readings and the treatment's, for each trial or other block.
        seed: Seeds the shapes.

    Returns:
        The delay, with its interval and test where the readings allow them.
    """
    first_days, last_days = (
        np.array([[group.days[end] for group in block] for block in blocks]) for end in (0, -1)
    )
    window = {"first_day": first_days.max(), "last_day": last_days.min()}
    if min(len(group.days) for block in blocks for group in block) < 2:
        cause = "A curve needs readings on at least two days."
        return Comparison(method=BY_CURVE, no_test=cause, **window)
    curves = [CurvePair(block) for block in blocks]
    rough = np.array([pair.seen_crossings for pair in curves])
    early, late = rough == -np.inf, rough == np.inf
    opens = np.where(early, first_days, -np.inf).max(axis=1, keepdims=True)
    closes = np.where(late, last_days, np.inf).min(axis=1, keepdims=True)
    if not np.ptp(np.clip(rough, opens, closes), axis=1).any() and (early | late).any():
        cause = "Neither reached the threshold on the days that both were measured."
        return Comparison(method=BY_CURVE, no_test=cause, **window)
    if (early | late).all():
        cause = "Neither was seen to reach this threshold."
        return Comparison(method=BY_CURVE, no_test=cause, **window)

    alike = [pair.fit(np.random.default_rng(seed), unlike=False) for pair in curves]
    unlike = [pair.fit(np.random.default_rng(seed), unlike=True) for pair in curves]
    fits = [min(both, key=lambda fit: fit.deviance) for both in zip(alike, unlike, strict=True)]
    sizes = np.array([[len(np.unique(group.units)) for group in block] for block in blocks])
    estimate, weights = _combined([fit.estimate for fit in fits], sizes)
    if_unlike, _ = _combined([fit.estimate for fit in unlike], sizes)
    longest = _VAGUEST_SPANS * (last_days.max() - first_days.min())
    if not (estimate.errors > 0).all() or (np.median(estimate.errors) > longest):
        cause = (
            "The readings change too little, beside their scatter, to show the day of softening."
        )
        return Comparison(method=BY_CURVE, no_test=cause, **window)
    (low, high), delay = estimate.interval, estimate.delay
    days = weights @ np.clip([fit.days for fit in fits], opens, closes)
    if censored := bool((early | late).any()):
        # A curve that was not seen to cross bounds the delay on one side only.
        delay = days[1] - days[0]
        low, high = min(low, delay), max(high, delay)
        high = np.inf if (late[:, 1] | early[:, 0]).any() else high
        low = -np.inf if (late[:, 0] | early[:, 1]).any() else low
    return Comparison(
        method=BY_CURVE,
        delay_days=delay,
        low_days=low,
        high_days=high,
        p_value=estimate.p_value,
        mean_day=days.mean() + delay / 2,
        control_mean_day=days.mean() - delay / 2,
        censored=censored,
        unlike_shapes=fits != alike,
        needs_one_shape=estimate.p_value < SIGNIFICANCE <= if_unlike.p_value,
        **window,
    )


def _combined(estimates: Sequence[Estimate], sizes: Ints) -> tuple[Estimate, Floats]:
    """The mean over blocks, and each one's weight. ``sizes`` counts units: (block, group)."""
    delays = np.array([each.delays for each in estimates])
    if sizes.min() < 2:
        # With one box to a treatment in a block, only the blocks' scatter tells the error.
        count = len(estimates)
        errors = delays.std(axis=0, ddof=1) / np.sqrt(count)
        return Estimate(delays.mean(axis=0), errors, count - 1), np.full(count, 1 / count)
    weights = 1 / (1 / sizes).sum(axis=1)
    weights /= weights.sum()
    variances = np.array([each.errors**2 for each in estimates]) * weights[:, None] ** 2
    typical = np.median(variances, axis=1)
    typical += np.finfo(float).eps
    freedom = typical.sum() ** 2 / (typical**2 / [each.freedom for each in estimates]).sum()
    return Estimate(weights @ delays, np.sqrt(variances.sum(axis=0)), freedom), weights
