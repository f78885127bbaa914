"""False delays between groups that soften in different shapes, but are soft on the same day."""

from itertools import combinations, product

import numpy as np

from benchmarks.calibration.delays import readings_of
from benchmarks.calibration.designs import Orchard, population
from papaya_acoustic.softening.delay.compare import compare

SHAPES = ("exponential", "logistic", "Weibull", "linear", "lagged", "two steps")
DAYS_APART = (1, 2, 3, 7)
FOLLOWED, DESTROYED_A_DAY = 12, 6
CASES = list(product(DAYS_APART, ("repeated", "destructive"), combinations(SHAPES, 2)))


def study(days_apart, design, shapes, rng):
    """Simulate and analyse one study, whose true delay is 0, and give a row of its outcome."""
    days = np.arange(0.0, 14 + days_apart, days_apart)
    places = np.arange(len(days))
    seen = {
        "repeated": np.ones((FOLLOWED, len(days)), bool),
        "destructive": places == np.repeat(places, DESTROYED_A_DAY)[:, None],
    }[design]
    soft_day, groups = rng.uniform(4.5, 7.5), []
    for number, shape in enumerate(shapes):
        orchard = Orchard(rng, shape, len(seen), slow=soft_day / population(shape)[0])
        values = np.where(seen, orchard.read(days, 0), np.nan)
        groups.append(readings_of(days, values, first_unit=number * len(seen)))
    found = compare([tuple(groups)], 0)
    return {
        "days apart": days_apart,
        "design": design,
        "false": found.p_value < 0.05,
        "unwarned": found.p_value < 0.05 and not found.needs_one_shape,
        "error": abs(found.delay_days),
    }
