"""One curve, fitted to the day means of a control and a treatment at once.

Both groups' day means are fitted by one Richards curve, moved in time for each group. It may
also stretch, and start or end elsewhere, the more so the further apart the groups are. So every
day on the slope speaks to the delay, as every day does in an analysis of variance. Where
the groups soften in unlike shapes, one shape for both would invent a delay. So the fit is made
again with a shape for each, and the marginal likelihood says which of the two to believe.

Sparse days leave the shape open. The fit is therefore repeated from many plausible shapes, each
drawn from a broad prior and pulled to the means (randomised maximum likelihood), and the delays
form a mixture. Their standard error comes from how the fruit themselves scatter: a sandwich
estimate, scaled to be unbiased if the mixed model of ``DayMeans`` holds.
"""

from dataclasses import dataclass

import numpy as np

from papaya_acoustic.softening.day_means import DayMeans
from papaya_acoustic.softening.delay.estimate import Estimate
from papaya_acoustic.softening.delay.shifted_curve import SIDES, Points, Term, descend
from papaya_acoustic.softening.readings import (
    Floats,
    Readings,
    carried_crossing,
    first_crossing,
)

SHAPES = 25
# What no smooth curve follows, as shares: of the whole fall, for a day's own effect on both groups
# (a cold morning); and of the gap between the groups, for one group's departure from the other.
_DAY_EFFECT, _DEPARTURE = 0.02, 0.05
# The slope's relative error: at least, and for each share of the fall by which the curve misses.
_SLOPE_DOUBT, _SLOPE_DOUBT_A_MISS = 0.06, 6
# Estimated weights add this many parts of variance to those of the degrees of freedom. The size
# was set by simulation; Kenward and Roger's correction has the same form.
_ESTIMATED_SPREADS = 2
# A fit that ends this far above the best in chi-square has not converged.
_STUCK = 12
# How unlike the groups' curves may be (a prior's SD): when their means coincide, and how much more
# for each whole fall by which the means lie apart.
_ALIKE, _UNLIKE_A_GAP = 0.01, 0.3
# Groups of unlike shape: the prior's SDs of their difference in log width and in log skew.
_WIDTHS_APART, _SKEWS_APART = 0.7, 2.5
# Each of them also wanders smoothly about its curve, as a fall in two steps does: by this share of
# the fall, and over this share of the fruit's age at the threshold.
_WANDER, _WANDER_AGES = 0.05, 0.3
# A curve that is flatter than this at the threshold, in falls a span, is taken as this steep.
_LEAST_STEEPNESS = 0.5


@dataclass(frozen=True, eq=False)
class CurveFit:
    """One block's estimate.

    Attributes:
        estimate: The delay.
        days: When the control and the treatment cross.
        deviance: Minus twice the log of the marginal likelihood, but for a constant.
    """

    estimate: Estimate
    days: Floats
    deviance: float


@dataclass(frozen=True)
class _Wander:
    """A Gaussian process for each group: its ``size`` in falls, and its ``length`` in spans."""

    size: float
    length: float

    def covariance(self, these: Points, those: Points) -> Floats:
        apart = (these.time[:, None] - those.time) / self.length
        return self.size**2 * np.exp(-(apart**2) / 2) * (these.side[:, None] == those.side)


class CurvePair:
    """The day means of a control and a treatment, end to end in one vector, and their curve.

    Args:
        block: The control's readings and the treatment's.

    Attributes:
        seen_crossings: Where each group's own means cross: -inf or inf if outside its days.
    """

    def __init__(self, block: tuple[Readings, Readings]) -> None:
        in_logs = all(group.falls_by_shares for group in block)
        values = [group.modelled(in_logs) for group in block]
        fall = np.ptp(np.concatenate([np.nanmean(own, axis=0) for own in values])) or 1.0
        self._groups, self._values = block, [own / fall for own in values]
        self._models = [DayMeans(g.days, v) for g, v in zip(block, self._values, strict=True)]
        days = np.concatenate([group.days for group in block])
        self._span = np.ptp(days)
        self._points = Points(days / self._span, np.repeat(SIDES, [len(g.days) for g in block]))
        self._means = np.concatenate([model.means for model in self._models])
        self._sampling = np.zeros((len(days), len(days)))
        for model, side in zip(self._models, SIDES, strict=True):
            own = self._points.side == side
            self._sampling[np.ix_(own, own)] = model.covariance
        self._falling = [
            (g.days, _falling(m.means)) for g, m in zip(block, self._models, strict=True)
        ]
        self.seen_crossings = [first_crossing(*curve) for curve in self._falling]

        control, treated = (np.interp(days, *curve) for curve in self._falling)
        shared = (days >= max(g.days[0] for g in block)) & (days <= min(g.days[-1] for g in block))
        gaps = np.where(shared, treated - control, np.abs(treated - control).min())
        # How far apart the groups are, beyond two standard errors of a difference.
        clear = np.sqrt(np.maximum(gaps**2 - 8 * np.diag(self._sampling), 0))
        self._apart = clear.max()
        self._misfit = _DAY_EFFECT**2 * (days[:, None] == days) + np.diag((_DEPARTURE * gaps) ** 2)

    def fit(self, rng: np.random.Generator, unlike: bool) -> CurveFit:
        """Fit the curves from each of the shapes that ``rng`` draws.

        Args:
            rng: Draws the shapes.
            unlike: Whether each group has a shape of its own, in place of one for both.
        """
        points, (centre, spread) = self._points, self._prior(unlike)
        # Mirrored and orthogonal, so that a few draws have exactly the prior's mean and spread.
        half = np.linalg.qr(rng.standard_normal((SHAPES // 2, len(Term))))[0]
        chance = np.concatenate([0 * half[:1], half, -half]) * np.sqrt(SHAPES / 2)
        slope_chance = chance[:, Term.DELAY].copy()
        chance[:, [Term.DELAY, Term.MIDDLE]] = 0
        wander = _Wander(_WANDER * unlike, _WANDER_AGES * max(centre[Term.MIDDLE], 0.1))
        wandering = wander.covariance(points, points)
        scatter = self._sampling + self._misfit + wandering
        precision = np.linalg.inv(scatter)
        centres = centre + spread * chance
        terms, slopes, costs = descend(points, self._means, precision, centres, spread)

        # A change in the means moves the terms by ``gains`` times it.
        weighted = slopes @ precision
        covariance = np.linalg.inv(weighted @ slopes.swapaxes(1, 2) + np.diag(spread**-2.0))
        gains = covariance @ weighted
        best = 0 if costs[0] < costs.min() + _STUCK else costs.argmin()
        residuals = self._means - points.heights(terms)
        residual = residuals[best]
        unexplained = precision - weighted[best].T @ gains[best]

        # Wandering moves each crossing by its height over the curve's steepness. The residuals
        # tell a part of that (kriging), and the rest adds to the delay's variance.
        crossings = Points.crossings(terms[best])
        moves = np.sign(SIDES) / np.maximum(crossings.steepness(terms[best]), _LEAST_STEEPNESS)
        with_means = moves @ wander.covariance(crossings, points)
        delays = terms[:, Term.DELAY] + residuals @ precision @ with_means
        pulls = gains[:, Term.DELAY] + with_means @ unexplained
        untold = moves @ wander.covariance(crossings, crossings) @ moves - 2 * pulls @ with_means

        scale, freedom = self._sandwich(pulls[best], precision @ residual, unexplained)
        # A curve that fits worse than it should has its allowance for misfit raised to match.
        expected = np.trace(unexplained @ scatter)
        excess = max((residual @ precision @ residual + 1) / (expected + 1), 1)
        allowed = scale * self._sampling + excess * self._misfit + wandering
        variances = ((pulls @ allowed) * pulls).sum(axis=1) + untold

        kept = np.where(costs < np.median(costs) + _STUCK, np.arange(len(costs)), best)
        days = np.median(terms[kept, Term.MIDDLE]) + np.median(delays[kept]) * SIDES
        # Where the curve misses the means, its slope is in doubt: and so, in step, are both the
        # delay and its error.
        missed = np.sqrt(max(np.mean(residual**2 - np.diag(self._sampling)), 0))
        stretch = np.exp(slope_chance * min(_SLOPE_DOUBT + _SLOPE_DOUBT_A_MISS * missed, 0.5))
        in_days = stretch * self._span
        estimate = Estimate(delays[kept] * in_days, np.sqrt(variances[kept]) * in_days, freedom)
        # Laplace's approximation: the chi-square, plus a price for each freedom that was used.
        narrowing = np.linalg.slogdet(covariance[0] / spread[:, None] ** 2)[1]
        deviance = costs[0] + np.linalg.slogdet(scatter)[1] - narrowing
        return CurveFit(estimate, days * self._span, deviance)

    def _prior(self, unlike: bool) -> tuple[Floats, Floats]:
        """The centre and spread of each term: broad, about what the means show at a glance."""
        control, treated = (carried_crossing(*curve) / self._span for curve in self._falling)
        top, bottom = max(self._means.max(), 0.05), min(self._means.min(), -0.05)
        middle = (control + treated) / 2
        age = np.clip(middle - min(self._points.time.min(), 0), 0.05, 1)
        differ = _ALIKE + _UNLIKE_A_GAP * self._apart
        prior = {
            Term.DELAY: (treated - control, 3.0),
            Term.MIDDLE: (middle, 1.0),
            Term.LOG_FALL: (np.log(1.2 * (top - bottom)), 0.3),
            Term.LOGIT_REMAINING: (np.log(-bottom / top), 0.8),
            Term.LOG_WIDTH: (np.log(0.3 * age), 0.6),
            Term.LOG_SKEW: (0.0, 1.0),
            Term.SLOWING: (0.5, 0.35),
            Term.STRETCH: (0.0, _WIDTHS_APART if unlike else differ),
            Term.START: (0.0, differ),
            Term.END: (0.0, differ),
            Term.SKEW_APART: (0.0, _SKEWS_APART if unlike else _ALIKE),
        }
        centre, spread = np.array([prior[term] for term in Term]).T
        return centre, spread

    def _sandwich(self, pull: Floats, weighted: Floats, unexplained: Floats) -> tuple[float, float]:
        """How much more the units scatter than the model expects, and the degrees of freedom.

        Args:
            pull: The delay's change for a change in each mean.
            weighted: The means' residuals, times their precision.
            unexplained: The matrix that turns the means into ``weighted``.
        """
        fitted = self._means - self._sampling @ weighted
        smoother = np.eye(len(fitted)) - self._sampling @ unexplained
        influences, scores, own_variances = [], [], []
        for model, values, side in zip(self._models, self._values, SIDES, strict=True):
            own = self._points.side == side
            toward = model.covariance @ pull[own]
            weights = model.weigh(np.broadcast_to(toward, values.shape))
            influences.append(np.zeros((len(values), len(fitted))))
            influences[-1][:, own] = weights
            scores.append(np.nansum(weights * (values - fitted[own]), axis=1))
            own_variances.append(weights @ toward)
        _, unit = np.unique(np.concatenate([g.units for g in self._groups]), return_inverse=True)
        influence = np.zeros((unit.max() + 1, len(fitted)))
        np.add.at(influence, unit, np.concatenate(influences))
        score = np.bincount(unit, np.concatenate(scores))
        own_variance = np.bincount(unit, np.concatenate(own_variances))

        # A unit's score is smaller than its error, because the fit has moved towards it.
        moved = influence @ smoother
        expected = own_variance + ((moved @ self._sampling) * (moved - 2 * influence)).sum(axis=1)
        freedom = expected.sum() ** 2 / (expected * own_variance).sum()
        freedom, scale = max(freedom, 1), (score**2).sum() / expected.sum()
        # With gaps among repeated readings, the means lean on spreads that were only estimated.
        if any(not m.seen.all() and m.seen.sum(axis=1).max() > 1 for m in self._models):
            scale *= 1 + _ESTIMATED_SPREADS / freedom
        return scale, freedom


def _falling(means: Floats) -> Floats:
    """Means that never rise: midway between the least so far and the greatest still to come."""
    lowest = np.argmin(means)
    means = np.concatenate([means[:lowest], np.full(len(means) - lowest, means[lowest])])
    return (np.minimum.accumulate(means) + np.maximum.accumulate(means[::-1])[::-1]) / 2
