"""A delay with its uncertainty, and the interval and test that follow."""

from dataclasses import dataclass

import numpy as np
import scipy  # its parts load on first use, so a forecast does not wait for them

from papaya_acoustic.softening.readings import Floats

SIGNIFICANCE = 0.05
# Each end of a 95% interval leaves out this much.
_TAIL = SIGNIFICANCE / 2
# Points at which the mixture is evaluated, in each of two passes, to find an end of its interval.
_POINTS = 12


@dataclass(frozen=True, eq=False)
class Estimate:
    """An equal mixture of Student's t distributions: one for each plausible shape of curve.

    With one shape this is the ordinary t test. With several, doubt about the shape widens the
    interval; but a shape that scales the delay and its error alike leaves the test as it was.

    Attributes:
        delays: The delay in days under each shape.
        errors: Its standard error under each.
        freedom: The degrees of freedom.
    """

    delays: Floats
    errors: Floats
    freedom: float

    @property
    def delay(self) -> float:
        """The median over the shapes."""
        return float(np.median(self.delays))

    @property
    def p_value(self) -> float:
        """The two-sided test of no delay."""
        scores = self.delays / self.errors
        return 2 * min(scipy.special.stdtr(self.freedom, [scores, -scores]).mean(axis=1))

    @property
    def interval(self) -> tuple[float, float]:
        """The central 95%."""
        return self._quantile(_TAIL), self._quantile(1 - _TAIL)

    def _quantile(self, share: float) -> float:
        ends = self.delays + self.errors * scipy.special.stdtrit(self.freedom, share)
        low, high = ends.min(), ends.max()
        if low == high:
            return float(low)
        for _ in range(2):
            points = np.linspace(low, high, _POINTS)
            scores = (points[:, None] - self.delays) / self.errors
            below = scipy.special.stdtr(self.freedom, scores).mean(axis=1)
            above = np.clip(np.searchsorted(below, share), 1, _POINTS - 1)
            low, high = points[above - 1], points[above]
        return float(np.interp(share, below, points))


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """One treatment against the control.

    Attributes:
        method: ``BY_FRUIT`` or ``BY_CURVE``.
        delay_days, low_days, high_days: The delay and its 95% interval. An end that the readings
            do not bound is infinite.
        p_value: NaN if there is no test, and then ``no_test`` says why.
        mean_day, control_mean_day: When each group crossed.
        first_day, last_day: The window within which the groups were compared.
        censored: Whether crossings outside that window make the true delay larger, perhaps.
        unlike_shapes: Whether the readings called for a shape of curve for each group.
        needs_one_shape: Whether a difference was found that a shape for each would not show.
    """

    method: str
    delay_days: float = np.nan
    low_days: float = np.nan
    high_days: float = np.nan
    p_value: float = np.nan
    mean_day: float = np.nan
    control_mean_day: float = np.nan
    first_day: float = np.nan
    last_day: float = np.nan
    censored: bool = False
    unlike_shapes: bool = False
    needs_one_shape: bool = False
    no_test: str = ""


BY_FRUIT, BY_CURVE = "fruit's days", "fitted curves"
