"""``papaya report``: one PDF of a study's design, findings, figures, tables and methods."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from papaya_acoustic.errors import PapayaError, UsageError
from papaya_acoustic.files.atomic import check_output
from papaya_acoustic.files.names import fold
from papaya_acoustic.jobs import Job
from papaya_acoustic.learning.groupings import parse_grouping
from papaya_acoustic.reports.layout import Block, Section, write_report
from papaya_acoustic.softening.groups import choose_control
from papaya_acoustic.trials.factors import Where
from papaya_acoustic.workflows.design import usual_factors
from papaya_acoustic.workflows.inputs import Sources, listed
from papaya_acoustic.workflows.report import account
from papaya_acoustic.workflows.report.analyses import SECTIONS, Analyses, Choices
from papaya_acoustic.workflows.report.first_page import first_page
from papaya_acoustic.workflows.report.methods import methods_and_references
from papaya_acoustic.workflows.softening_study import Study


@dataclass(frozen=True, eq=False)
class Report:
    """What went into the PDF at ``path``, by name, and the sections that could not be made."""

    path: Path
    findings: list[str] = field(default_factory=list)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    figures: dict[str, Figure] = field(default_factory=dict)
    not_made: dict[str, str] = field(default_factory=dict)


def report(
    sources: Sources | Study,
    output: str | Path,
    *,
    threshold: float | None = None,
    feature: str | None = None,
    control: str | None = None,
    by: str | Sequence[str] | None = None,
    where: Where = None,
    unit: str | None = None,
    sections: str | Sequence[str] = (),
    groupings: str | Sequence[str] = (),
    with_table: Sources | None = None,
    fruit: str | None = None,
    recordings: str | Path | None = None,
    repeats: int | None = None,
    seed: int = 0,
    job: Job | None = None,
) -> Report:
    """Write the report. A section that the data cannot support says why, and the rest go on.

    Args:
        sources: Trials, tables of taps, or any tables or DataFrames of fruit and numbers.
        output: The .pdf file to write.
        threshold: The value at which a fruit counts as soft. By default, halfway.
        feature: The column of numbers. By default, the firmness index.
        control: The treatment to compare with. By default, the one that is named as such.
        by: The factors to set apart, beside the treatment. By default, all crossed with it.
        where: The levels of factors to keep, such as ``{"cultivar": "Solo"}``.
        unit: What treatments were given to: ``fruit``, or a factor such as ``box``. By default the
            fruit, or the box where the boxes of one treatment are seen to differ.
        sections: Keys of ``SECTIONS``, such as ``"means"``. By default, all.
        groupings: The classes of days for the recognition curves. By default G1 to G5, or G4
            alone where there are more than three groups of fruit.
        with_table: One or several tables of your own columns, joined by fruit and day.
        fruit: Whose spectra are shown. By default, the control fruit with the most days.
        recordings: The folder that a table's file names start from, if the files have moved.
        repeats: The shuffles that the recognition curves average.
        seed: Fixes every random draw.
        job: Takes progress and notes.

    Returns:
        The report's findings, tables and figures.
    """
    job = job or Job()
    inner = _ReportJob(job)
    study = Study.load(sources, with_table, inner).narrowed(where)
    path = check_output(output, study.inputs, (".pdf",))
    wanted = _wanted(sections)
    # A mistyped option is a wrong call, not a section that cannot be made.
    if feature is not None:
        study.column(feature)
    if control is not None:
        choose_control(control, sorted(study.records["treatment"].unique()), inner)
    if fruit is not None and fold(fruit) not in set(map(fold, study.records["fruit"].unique())):
        raise UsageError(f"No used tap is of a fruit called {fruit!r}. Check its id.")
    if recordings and not Path(recordings).is_dir():
        raise UsageError(f"{recordings} is not a folder. Give the one that holds the recordings.")
    choices = Choices(
        threshold=threshold,
        feature=feature,
        control=control,
        factors=_factors(study, by, unit),
        unit=study.factors(unit)[0] if unit else None,
        groupings=[parse_grouping(text).name for text in listed(groupings)],
        fruit=fruit,
        recordings=recordings,
        repeats=repeats,
        seed=seed,
    )

    analyses, body, not_made = Analyses(study, choices, inner), [], {}
    for key in wanted:
        inner.start(f"Report: {SECTIONS[key].lower()}")
        blocks: list[Block] = []
        try:
            blocks += analyses.section(key)
        except PapayaError as error:
            not_made[SECTIONS[key]] = str(error)
            blocks.append(f"This section could not be made. {error}")
        body += [Section(SECTIONS[key], blocks)] * bool(blocks)

    inner.start("Laying out the report")
    opening, findings = first_page(analyses)
    everything = [
        *opening,
        *account.design_and_exclusions(study, choices.factors),
        *body,
        *[Section("Notes on the data", inner.notes)] * bool(inner.notes),
        *methods_and_references(analyses),
    ]
    write_report(path, account.title(study), everything, study.simulated, study.inputs)
    for heading, reason in not_made.items():
        job.note(f"The report lacks “{heading}”. {reason}")
    return Report(path, findings, analyses.tables, analyses.figures, not_made)


def _wanted(sections: str | Sequence[str]) -> list[str]:
    typed = set(map(fold, listed(sections)))
    if unknown := sorted(typed - SECTIONS.keys()):
        raise UsageError(f"There is no section {unknown[0]!r}. Choose from {', '.join(SECTIONS)}.")
    return [key for key in SECTIONS if key in typed or not typed]


def _factors(study: Study, by: str | Sequence[str] | None, unit: str | None) -> list[str]:
    """The factors beside the treatment: those named, or each that is crossed with the rest."""
    if by:
        return [name for name in study.factors(by) if name != "treatment"]
    taken = ["treatment", *study.factors(unit)]
    return [name for name in usual_factors(study.records) if name not in taken]


class _ReportJob(Job):
    """Shows a section's work as one stage of the ``outer`` job, and keeps each note once."""

    def __init__(self, outer: Job) -> None:
        super().__init__(on_note=self._keep)
        self.notes: list[str] = []
        self._outer, self._stage = outer, "Reading taps"

    def start(self, stage: str) -> None:
        self._stage = stage
        self.progress(stage)

    def progress(self, stage: str, done: int = 0, total: int | None = None) -> None:
        self._outer.progress(self._stage, done, total)

    def check(self) -> None:
        self._outer.check()

    def _keep(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)
            self._outer.note(message)
