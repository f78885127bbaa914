"""The result of an analysis of variance, as tables, sentences and methods."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from papaya_acoustic import columns
from papaya_acoustic.softening.means import wording
from papaya_acoustic.softening.means.f_tests import BY_DAY, NONE, POOLING_P
from papaya_acoustic.softening.means.layout import (
    DESTRUCTIVE,
    MIXED,
)
from papaya_acoustic.softening.means.letters import ALPHA
from papaya_acoustic.softening.results import Finding, p_text


@dataclass(frozen=True, eq=False, kw_only=True)
class Anova(Finding):
    """The F test of each factor, of the day, and of their interactions.

    Attributes:
        table: A row for each term: ``f``, ``df``, ``df_error`` and ``p_value``.
        feature: What was analysed.
        terms: The factors of each row of the table.
        means: The mean of each group on each day that was tested. Where readings are missing,
            these are the mixed model's estimates, and not the plain means.
        unit, n_units: The experimental unit, and how many there were.
        design: ``repeated``, ``destructive`` or ``mixed``.
        log: Whether logarithms were analysed. The ``means`` are then geometric ones.
        pooling: Which variances were pooled: ``all``, those of each day (``by day``), or ``none``.
        gapped: Whether some units missed some days.
        cautions: What was left out and what bears on the tests, in sentences.
    """

    feature: str
    terms: tuple[tuple[str, ...], ...]
    means: pd.DataFrame
    unit: str
    n_units: int
    design: str
    log: bool
    pooling: str
    gapped: bool
    cautions: tuple[str, ...] = ()

    def for_paper(self) -> pd.DataFrame:
        """The table as a journal prints it: terms in words, and numbers rounded."""
        rows = []
        for term, row in zip(self.terms, self.table.itertuples(), strict=True):
            name = _term_name(term)
            p_value = p_text(row.p_value).removeprefix("p ").removeprefix("= ")
            numbers = [f"{row.f:.2f}", _df_text(row.df), _df_text(row.df_error), p_value]
            rows.append([name[0].upper() + name[1:], *([""] * 4 if np.isnan(row.f) else numbers)])
        return pd.DataFrame(rows, columns=["Source", "F", "df", "Error df", "p"])

    def sentences(self) -> list[str]:
        label, lines, not_shown, untested = columns.label(self.feature), [], [], []
        for term, row in zip(self.terms, self.table.itertuples(), strict=True):
            if np.isnan(row.p_value):
                untested.append(_term_name(term))
            elif row.p_value < ALPHA:
                degrees = f"{_df_text(row.df)}, {_df_text(row.df_error)}"
                test = f"F({degrees}) = {row.f:.1f}, {p_text(row.p_value)}"
                lines.append(f"{_effect(label, term)} ({test}).")
            else:
                not_shown.append(f"{_term_name(term)} ({p_text(row.p_value)})")
        if not_shown:
            start = "No effect" if lines else f"{label}: no effect"
            lines.append(f"{start} is shown for {wording.in_words(not_shown)}.")
        if untested:
            lines.append(
                f"There is no test of {wording.in_words(untested)}, because the readings have no "
                "scatter to judge by."
            )
        scale = ["Logarithms were analysed, so the groups are compared by their ratios."] * self.log
        return [*lines, *scale, *self.cautions]

    def methods(self) -> list[str]:
        factors = [wording.factor_name(term[0]) for term in self.terms if len(term) == 1]
        name = columns.phrase(self.unit)
        parts = [
            f"The {'logarithm of the ' * self.log}{columns.phrase(self.feature)} was analysed by "
            "analysis of variance, with "
            + (
                f"{wording.in_words([*factors, 'their interactions'])} as fixed effects (type III)."
                if len(factors) > 1
                else f"{factors[0]} as a fixed effect."
            ),
            wording.unit_sentence(self.unit, self.n_units),
        ]
        if self.design == DESTRUCTIVE:
            parts.append(f"Each {name} gave one reading.")
        elif self.design == MIXED:
            parts.append("Some were measured on several days, as repeated measures, and some once.")
        else:
            parts.append(f"The readings of one {name} were treated as repeated measures.")
        if self.gapped:
            parts.append(
                f"Since not every {name} was measured on every day, means were estimated by a "
                f"linear mixed model with a random intercept for each {name} (REML), and their "
                "covariance by a bias-reduced sandwich estimator (Bell and McCaffrey, 2002)."
            )
        if self.pooling == BY_DAY:
            parts.append(
                "Each day had its own variance, pooled over the groups (Bartlett's test, "
                f"p > {POOLING_P}; Bartlett, 1937), and F tests had approximate degrees of freedom "
                "(Box, 1954)."
            )
            return [" ".join(parts)]
        if self.pooling == NONE:
            parts.append(
                "F tests used each group's own variances, with approximate degrees of freedom "
                "(Box, 1954; Brunner et al., 1997), and so did not assume equal variances"
                + ("." if self.design == DESTRUCTIVE else " or sphericity.")
            )
            return [" ".join(parts)]
        if self.design != DESTRUCTIVE:
            parts.append(
                "Sphericity was not assumed: the degrees of freedom of terms with day were "
                "corrected (Greenhouse and Geisser, 1959)."
            )
        if self.design == DESTRUCTIVE or len(factors) > 1:
            parts.append(
                "Variances were pooled, since Bartlett's test showed no difference between them "
                f"(p > {POOLING_P}; Bartlett, 1937)."
            )
        return [" ".join(parts)]


def _term_name(term: Sequence[str]) -> str:
    return " × ".join(map(wording.factor_name, term))


def _df_text(df: float) -> str:
    return f"{df:.1f}".removesuffix(".0")


def _effect(label: str, term: Sequence[str]) -> str:
    """What it means that a term is significant."""
    *others, last = map(wording.factor_name, term)
    if not others:
        return f"{label} changed with time" if last == "day" else f"{label} differed with {last}"
    what = (
        f"The effect of {others[0]}"
        if len(others) == 1
        else f"The {' × '.join(others)} interaction"
    )
    return f"{what} changed with time" if last == "day" else f"{what} depended on the {last}"
