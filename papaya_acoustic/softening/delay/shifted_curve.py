"""A Richards curve for each of two groups, in terms of the delay between them, and its fitting."""

from dataclasses import dataclass
from enum import IntEnum, auto

import numpy as np

from papaya_acoustic.softening.readings import Floats
from papaya_acoustic.softening.richards import log_remaining, place_of

# The control's side of the curve that lies midway between the groups, and the treatment's.
SIDES = np.array([-0.5, 0.5])
_STEPS = 8


class Term(IntEnum):
    """The curves' parameters. Times are in spans of the days, and values in whole falls."""

    DELAY = 0
    MIDDLE = auto()  # midway between the two crossings
    LOG_FALL = auto()
    LOGIT_REMAINING = auto()  # the share of the fall that is still to come at the threshold
    LOG_WIDTH = auto()
    LOG_SKEW = auto()
    SLOWING = auto()  # 0 if the later group starts later, 1 if it goes slower throughout
    STRETCH = auto()
    START = auto()
    END = auto()
    SKEW_APART = auto()  # one group may fall at once, and the other only after a lag


@dataclass(frozen=True, eq=False)
class Points:
    """Places on the two curves: each has a ``time``, and the ``side`` of its group."""

    time: Floats
    side: Floats

    @classmethod
    def crossings(cls, terms: Floats) -> "Points":
        """Where the control's curve and the treatment's reach the threshold, given ``terms``."""
        return cls(terms[Term.MIDDLE] + terms[Term.DELAY] * SIDES, SIDES)

    def heights(self, terms: Floats) -> Floats:
        """How far above the threshold ``terms``, (..., term), put each point: (..., point)."""
        by_term = np.moveaxis(terms, -1, 0)[..., None]
        delay, middle, log_fall, logit, log_width, log_skew, *unlike = by_term
        slowing, stretch, start, end, skew_apart = unlike
        log_skew = log_skew + self.side * skew_apart
        skew, remaining = np.exp(np.clip(log_skew, -3, 3)), 1 / (1 + np.exp(-np.clip(logit, -7, 7)))
        # How many times as old the treated fruit are as the control's, when each cross.
        older = np.log(np.maximum(middle + delay / 2, 0.05) / np.maximum(middle - delay / 2, 0.05))
        width = np.exp(np.clip(log_width + self.side * (slowing * older + stretch), -7, 3))
        place = place_of(remaining, skew) + (self.time - middle - self.side * delay) / width
        above = np.exp(log_remaining(place, skew)) - remaining
        levels = 1 + self.side * np.where(above > 0, start, end)
        return np.exp(np.minimum(log_fall, 5)) * above * levels

    def steepness(self, terms: Floats) -> Floats:
        """How fast the curves of these ``terms`` fall at each point, in falls a span."""
        reach = 0.01
        before, after = (Points(self.time + step, self.side) for step in (-reach, reach))
        return (before.heights(terms) - after.heights(terms)) / (2 * reach)


def descend(
    points: Points, means: Floats, precision: Floats, centres: Floats, spread: Floats
) -> tuple[Floats, Floats, Floats]:
    """Fit the curves under several priors at once, by Levenberg and Marquardt's method.

    Args:
        points: Where the means were taken.
        means: The value at each point.
        precision: The inverse of their covariance.
        centres: Each prior's centre, (prior, term). Every fit starts from the first.
        spread: Each term's standard deviation about its centre.

    Returns:
        For each prior: the terms; the heights' slopes by them, (term, point); and the chi-square.
    """
    nudge = 1e-5
    nudges = np.vstack([np.zeros(len(Term)), nudge * np.eye(len(Term))])
    terms = trial = np.tile(centres[0], (len(centres), 1))
    costs, damping = np.full(len(terms), np.inf), np.full(len(terms), 0.01)
    slopes = np.zeros((*terms.shape, len(means)))
    residuals = np.zeros((len(terms), len(means)))
    for _ in range(_STEPS):
        curves = points.heights(trial[:, None] + nudges)
        left = means - curves[:, 0]
        cost = ((left @ precision) * left).sum(1) + (((trial - centres) / spread) ** 2).sum(1)
        better = cost < costs
        terms = np.where(better[:, None], trial, terms)
        costs[better], residuals[better] = cost[better], left[better]
        slopes[better] = (curves[better, 1:] - curves[better, :1]) / nudge
        damping *= np.where(better, 0.2, 30)
        weighted = slopes @ precision
        information = weighted @ slopes.swapaxes(1, 2) + np.diag(spread**-2.0)
        information *= 1 + damping[:, None, None] * np.eye(len(Term))
        downhill = weighted @ residuals[..., None] + ((centres - terms) / spread**2)[..., None]
        trial = terms + np.linalg.solve(information, downhill)[..., 0]
    return terms, slopes, costs
