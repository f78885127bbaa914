"""False differences where treatments were given by box: ``python -m benchmarks.boxes``.

Two treatments that do nothing each have three boxes of six simulated fruit. A box moves the pace
of all its fruit. The share is that of the variance in pace which is due to the box.
"""

import numpy as np
import pandas as pd

import papaya_acoustic as papaya
from benchmarks.harness import print_table
from papaya_acoustic.jobs import Job

TRIALS, DAYS, PACE_SD = 400, np.array([0, 2, 4, 7]), 0.2
SHAPE = (2, 3, 6, len(DAYS))  # treatments, boxes, fruit, days


def study(rng, share):
    pace = PACE_SD * (
        np.sqrt(share) * rng.standard_normal((*SHAPE[:2], 1, 1))
        + np.sqrt(1 - share) * rng.standard_normal((*SHAPE[:3], 1))
    )
    force = 60 * np.exp(-DAYS / 5 * np.exp(pace)) + rng.normal(0, 1, SHAPE)
    treatment, box, fruit, day = np.indices(SHAPE).reshape(4, -1)
    return pd.DataFrame(
        {
            "fruit": [f"F{t}{b}{f}" for t, b, f in zip(treatment, box, fruit, strict=True)],
            "treatment": np.array(["control", "wax"])[treatment],
            "box": np.array(["A", "B", "C"])[box],
            "day": DAYS[day],
            "force_n": force.ravel(),
        }
    )


def outcome(frame, unit):
    found = papaya.anova(frame, unit=unit, job=Job(on_note=lambda _: None))
    return found.table.set_index("term")["p_value"]["treatment"] < 0.05, found.unit == "box"


if __name__ == "__main__":
    rng, rows = np.random.default_rng(0), []
    for share in (0, 0.1, 0.3, 0.6):
        frames = [study(rng, share) for _ in range(TRIALS)]
        default, fruit, box = (
            100 * np.mean([outcome(frame, unit) for frame in frames], axis=0)
            for unit in (None, "fruit", "box")
        )
        shares = fruit[0], default[0], box[0], default[1]
        rows.append([f"{share:.0%}", *(f"{each:.0f}%" for each in shares)])
    print_table(["box's share", "by fruit", "by default", "by box", "default took the box"], rows)
