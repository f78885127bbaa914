"""Whether fruit that shared a box are too alike to count as replicates of their own."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import scipy  # its parts load on first use

# Boxes are taken to matter below this p. It is above the usual 0.05, since missing their effect
# invents differences between treatments, while allowing for none only costs some power.
BOXES_MATTER = 0.1


def box_effect(records: pd.DataFrame, feature: str, groups: Sequence[str], box: str) -> float:
    """Test whether the boxes of one group differ by more than their own fruit do.

    Each reading is taken from its group's mean on that day, in that day's standard deviations, and
    these are averaged for each fruit. The test is the nested analysis of variance of those means.

    Args:
        records: A row for each fruit and day.
        feature: The column of numbers.
        groups: The factors within which boxes were treated alike.
        box: The factor that names the box.

    Returns:
        The p value. It is 1 where the box could not be the unit: where a fruit has none, or a
        group has only one box on most of its days.
    """
    known = records.dropna(subset=feature)
    cells = known.groupby([*groups, "day"], dropna=False)
    has_replicates = (cells[box].nunique() > 1).groupby(list(groups), dropna=False).mean() >= 0.5
    if known.empty or (known[box].isna() | (known[box] == "")).any() or not has_replicates.all():
        return 1.0
    apart = known[feature] - cells[feature].transform("mean")
    day_sd = np.sqrt((apart**2).groupby(known["day"], dropna=False).transform("mean"))
    scores = (apart / day_sd.where(day_sd > 0)).fillna(0)
    by_fruit = scores.groupby(
        [known[name] for name in (*groups, box, "fruit")], dropna=False
    ).mean()
    boxes = by_fruit.groupby([*groups, box], dropna=False)
    in_groups = by_fruit.groupby(list(groups), dropna=False)
    box_means = boxes.transform("mean")
    between = ((box_means - in_groups.transform("mean")) ** 2).sum()
    within = ((by_fruit - box_means) ** 2).sum()
    df_between, df_within = boxes.ngroups - in_groups.ngroups, len(by_fruit) - boxes.ngroups
    if not (df_between and df_within and between):
        return 1.0
    # The upper tail of F, in the form that needs no division by ``within``.
    return float(scipy.special.betainc(df_within / 2, df_between / 2, within / (within + between)))
