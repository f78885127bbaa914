"""The factors and the experimental unit of a study."""

from collections.abc import Collection, Sequence

import pandas as pd

from papaya_acoustic import columns
from papaya_acoustic.errors import UsageError
from papaya_acoustic.files.names import fold
from papaya_acoustic.jobs import Job
from papaya_acoustic.softening.means.boxes import BOXES_MATTER, box_effect
from papaya_acoustic.softening.means.cautions import is_container
from papaya_acoustic.softening.means.layout import FRUIT
from papaya_acoustic.softening.means.wording import plural
from papaya_acoustic.softening.results import p_text
from papaya_acoustic.trials.factors import factors_of
from papaya_acoustic.workflows.softening_study import Study

# Past this many groups, a table of means no longer fits a page.
_MOST_USUAL_GROUPS = 12


def usual_factors(records: pd.DataFrame) -> list[str]:
    """The factors of ``records`` to start with: the treatment, and those that make a full design.

    A box is none of them, nor a factor that lacks fruit in some group or makes too many groups.
    """
    chosen: list[str] = []
    n_groups = 1
    for name in sorted(factors_of(records), key=lambda name: name != "treatment"):
        wanted = n_groups * records[name].nunique(dropna=False)
        full = len(records[[*chosen, name]].drop_duplicates()) == wanted
        if name == "treatment" or (
            full and wanted <= _MOST_USUAL_GROUPS and not is_container(name)
        ):
            chosen.append(name)
            n_groups = wanted
    return chosen


def check_factor_names(factors: Sequence[str], reserved: Collection[str]) -> None:
    """Refuse any of ``factors`` whose name is ``reserved`` for a column of the result."""
    if taken := [name for name in factors if name in reserved]:
        raise UsageError(f"A factor cannot be called {taken[0]!r}. Give its column another name.")


def experimental_unit(
    study: Study, typed: str | None, feature: str, factors: Sequence[str], job: Job
) -> str:
    """Settle what counts as one replicate.

    Args:
        study: The study.
        typed: The user's choice, if there is one.
        feature: The column of numbers that will be compared.
        factors: The factors that make the groups.
        job: Takes a note if a box is chosen unasked.

    Returns:
        The column ``typed``. By default, a box or the like whose fruit are more alike than those
        of different boxes; or else ``fruit``.
    """
    if typed:
        unit = FRUIT if fold(typed) == FRUIT else study.factors(typed)[0]
        if unit != FRUIT and unit in factors:
            raise UsageError(
                f"The {columns.phrase(unit)} cannot be both the unit and a factor. "
                "Choose it as one."
            )
        return unit
    records = study.records
    boxes = [name for name in factors_of(records) if is_container(name)]
    if not boxes or set(boxes) & set(factors):
        return FRUIT
    groups = list(dict.fromkeys(["trial", "treatment", *usual_factors(records)]))
    # Trays may lie within chambers, and the largest thing that matters is the unit.
    for box in sorted(boxes, key=lambda name: len(records.drop_duplicates([*groups, name]))):
        if (p_value := box_effect(records, feature, groups, box)) < BOXES_MATTER:
            job.note(
                f"Fruit of one {columns.phrase(box)} are more alike than those of different "
                f"{plural(box)} ({p_text(p_value)}), so the {columns.phrase(box)} is the unit, and "
                f"n counts {plural(box)}. To count fruit, choose the fruit as the unit."
            )
            return box
    return FRUIT
