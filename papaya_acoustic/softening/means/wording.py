"""Words that the table of means and the analysis of variance share."""

from collections.abc import Iterable, Sequence

from papaya_acoustic import columns
from papaya_acoustic.softening.means.layout import FRUIT

# A longer list of days or groups is cut short.
_MOST_LISTED = 8


def in_words(items: Sequence[str]) -> str:
    """The ``items`` as a sentence lists them: ``a, b and c``."""
    if len(items) > _MOST_LISTED:
        items = [*items[: _MOST_LISTED - 1], f"{len(items) - _MOST_LISTED + 1} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def days_in_words(chosen: Iterable[float], days: Sequence[float]) -> str:
    """The ``chosen`` among a study's ``days``, with runs joined: ``days 0, 3 to 7 and 12``."""
    chosen = set(chosen)
    runs: list[list[float]] = [[]]
    for day in days:
        if day in chosen:
            runs[-1].append(day)
        elif runs[-1]:
            runs.append([])
    items = []
    for run in runs:
        items += [f"{run[0]:g} to {run[-1]:g}"] if len(run) > 2 else [f"{day:g}" for day in run]
    return f"day{'s' * (len(chosen) > 1)} {in_words(items)}"


def factor_name(factor: str) -> str:
    """A ``factor``, or the day, for the middle of a sentence."""
    return "day" if factor == "day" else columns.phrase(factor)


def plural(factor: str) -> str:
    """Several of a ``factor``, in words: ``boxes``, ``cultivars``, ``fruit``."""
    name = columns.phrase(factor)
    if factor == FRUIT or name.endswith("ies"):
        return name
    if name.endswith("y") and name[-2:-1] not in "aeiou":
        return f"{name[:-1]}ies"
    return name + ("es" if name.endswith(("x", "s", "ch", "sh")) else "s")


def units_in_words(count: int, unit: str) -> str:
    """So many of the experimental ``unit``: ``12 fruit``, ``1 box``."""
    return f"{count:,} {columns.phrase(unit) if count == 1 else plural(unit)}"


def unit_sentence(unit: str, count: int = 0) -> str:
    """The methods' sentence on the experimental ``unit``, with their ``count`` if it is given."""
    name = columns.phrase(unit)
    averaged = f", and the fruit of each {name} were averaged on each day" * (unit != FRUIT)
    return f"The {name} was the experimental unit{f' (n = {count})' * bool(count)}{averaged}."
