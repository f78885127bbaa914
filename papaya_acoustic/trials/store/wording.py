"""Words for a trial's history and messages, and the names that a user gives to its columns."""

import re
from collections.abc import Iterable
from contextlib import suppress

from papaya_acoustic.columns import COLUMNS, heading
from papaya_acoustic.errors import UsageError
from papaya_acoustic.files.names import column_names

# Far longer than any label, and short enough for a WAV's comment to hold several.
MAX_NAME = 100
# Listed columns that only a user fills in.
_THE_USERS = ("label", "split")


def tidy(text: str) -> str:
    """``text`` with single spaces between its words, and none around it."""
    return " ".join(text.split())


def listed(names: Iterable[object], most: int = 6) -> str:
    """The first ``most`` of ``names`` between commas, and how many more there are."""
    names = list(names)
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + rest


def counted(count: int, noun: str) -> str:
    """``count`` with ``noun`` in the right number: "1 tap", "1,200 taps"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def is_own_column(name: str) -> bool:
    """Whether the tables need the heading ``name`` for something that the trial fills in."""
    column = COLUMNS.get(column_names([name])[0].casefold())
    return column is not None and column.name not in _THE_USERS


def reading_column(name: str) -> str:
    """The column for a reading that the user calls ``name``: ``Force (N)`` gives ``force_n``."""
    column = re.sub(r"\W+", "_", name.casefold().replace("%", " pct")).strip("_")
    if not 0 < len(column) <= MAX_NAME or is_own_column(column):
        raise UsageError(
            f"A reading cannot be called {name[:40]!r}: the table of taps needs that name. Give "
            "another, such as Force (N)."
        )
    return column


def reading_name(column: str) -> str:
    """The name to show for the reading in ``column``, which leads back to it if it is typed."""
    with suppress(UsageError):
        if reading_column(words := heading(column)) == column:
            return words
    return column
