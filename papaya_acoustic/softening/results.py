"""What every softening analysis gives: a ``table``, and its finding in words."""

from dataclasses import dataclass

import pandas as pd

from papaya_acoustic import columns
from papaya_acoustic.softening.citations import cited_in


def number(value: float, figures: int = 4) -> str:
    """``value`` to a few significant ``figures``, with thousands apart and no exponent."""
    rounded = float(f"{value:.{figures}g}")
    return f"{rounded:,.0f}" if abs(rounded) >= 1000 else f"{rounded:g}"


def p_text(p_value: float) -> str:
    """``p_value`` as a paper gives it."""
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


def threshold_text(feature: str, threshold: float) -> str:
    """A ``threshold`` of a ``feature`` for a sentence: "a force of 20 N"."""
    words = columns.phrase(feature)
    article = "an" if words[0].lower() in "aeio" else "a"
    return f"{article} {words} of {columns.quantity(feature, threshold, 6)}"


def treatment_name(name: str) -> str:
    """A treatment's ``name``, or words in its place if it was left blank."""
    return name or "(no treatment)"


@dataclass(frozen=True, eq=False, kw_only=True)
class Finding:
    """A result that prints as its ``sentences``.

    Attributes:
        table: What the command writes.
        simulated: Whether the data were simulated.
        inputs: The files that were read, which no output may replace.
    """

    table: pd.DataFrame
    simulated: bool
    inputs: tuple[str, ...] = ()

    def sentences(self) -> list[str]:
        """The finding in words."""
        raise NotImplementedError

    def caption(self) -> str:
        """What its figure shows."""
        return ""

    def methods(self) -> list[str]:
        """Paragraphs for a paper's methods."""
        return []

    def citations(self) -> list[str]:
        """Full references for the works that ``methods`` cites."""
        return cited_in(self.methods())

    def __str__(self) -> str:
        return "\n".join(["Simulated data."] * self.simulated + self.sentences())
