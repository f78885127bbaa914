"""The Softening tab: means, ANOVA, treatments, forecast, repeatability, reference and the report.

After Analyse, the page in sight follows the form: it is worked out when first shown, and again
whenever an option that bears on it changes. The sources are read once for all of them.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QHBoxLayout, QTabWidget, QVBoxLayout, QWidget

from papaya_acoustic.errors import PapayaError, UsageError
from papaya_acoustic.gui.curves.records_form import RecordsForm
from papaya_acoustic.gui.kit import TaskBar, ask_save, button
from papaya_acoustic.gui.softening.analyses import ANALYSES
from papaya_acoustic.gui.softening.form import OptionsForm
from papaya_acoustic.gui.softening.pages import FindingPage
from papaya_acoustic.gui.softening.report_page import ReportPage
from papaya_acoustic.gui.workspace import Workspace
from papaya_acoustic.jobs import Job
from papaya_acoustic.softening.results import Finding
from papaya_acoustic.workflows.report import Report, report
from papaya_acoustic.workflows.softening_study import Study, open_study


class SofteningTab(QWidget):
    """The analyses of the trial or tables that the ``workspace`` has, or that the user chooses."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.form = RecordsForm(workspace, comparing=True)
        self.options = OptionsForm()
        self.run_button = button("&Analyse", self.run, primary=True)
        self.report_button = button("Write re&port…", self.write_report)
        self.open_button = button("&Open the report", self._open_report)
        self.task = TaskBar()
        self.pages = {name: FindingPage(name, analysis) for name, analysis in ANALYSES.items()}
        self.report_page = ReportPage()
        self.results = QTabWidget()
        self.results.setAccessibleName("Results")
        self._report_path = Path()
        self._following = False
        self._study: Study | None = None
        self._running: tuple[QWidget, dict[str, Any]] | None = None
        self._lay_out()

        self.form.changed.connect(self._offer_choices)
        self.options.changed.connect(self._follow)
        self.options.threshold.returnPressed.connect(self._start_following)
        self.results.currentChanged.connect(self._turn_page)
        self.form.guard(self.task, lambda: self._study, self._forget)
        self._offer_choices()

    def _lay_out(self) -> None:
        form = self.form
        for learning_only in (form.treatment, form.factors, form.target, form.features):
            form.rows.setRowVisible(learning_only, False)
        self.form.rows.addRow(self.options)
        for name, page in (self.pages | {"Report": self.report_page}).items():
            self.results.addTab(page, name)

        actions = QWidget()
        buttons = QVBoxLayout(actions)
        buttons.setContentsMargins(0, 0, 0, 0)
        for each in (self.run_button, self.report_button, self.open_button):
            buttons.addWidget(each)
        self.open_button.hide()
        right = QVBoxLayout()
        right.addWidget(self.results, 1)
        right.addWidget(self.task)
        row = QHBoxLayout(self)
        row.addWidget(self.form.beside(actions))
        row.addLayout(right, 1)

    def run(self) -> None:
        """Read the sources afresh, and work out the page in sight."""
        self._forget()
        if self.results.currentWidget() is self.report_page:
            self.results.setCurrentIndex(0)
        self._start_following()

    def write_report(self, path: str | Path | None = None) -> None:
        """Write the report of the fruit chosen, asking where unless given a ``path``."""
        try:
            self.form.paths()
            asked = self.options.values(self.report_page.OPTIONS)
            asked.update(self.report_page.values())
        except UsageError as error:
            self.task.banner.error(error)
            return
        # No factors at all would mean the usual ones. The treatment alone pools the rest.
        asked["by"] = self.options.by(with_treatment=False) or self.options.if_offered("treatment")
        asked["where"] = self.options.factors.where()
        if chosen := path or ask_save(self, "Write the report", "report.pdf", "PDF (*.pdf)"):
            self._start(
                (self.report_page, asked),
                lambda study, job: report(study, chosen, **asked, job=job),
                self._wrote,
                study=None,
            )

    def shutdown(self) -> None:
        """Stop any work, as the window closes."""
        self._following = False
        self.task.cancel()

    def _offer_choices(self) -> None:
        self.options.offer(self.form.preview.records if self.form.preview else None)

    def _start_following(self) -> None:
        self._following = True
        self._follow()

    def _turn_page(self) -> None:
        page = self.results.currentWidget()
        if isinstance(page, FindingPage) and page.outcome and not self.task.busy:
            self.task.banner.warning("\n".join(dict.fromkeys(page.notes)))
        self._follow()

    def _follow(self) -> None:
        """Bring the page in sight into line with the form, unless it is so already."""
        page = self.results.currentWidget()
        if not isinstance(page, FindingPage):
            self.options.show_only(self.report_page.OPTIONS)
            return
        analysis = page.analysis
        self.options.show_only(analysis.options)
        running = self._running if self.task.busy else None
        # A report that is being written is not broken off for a glance at another page.
        if not self._following or (running and running[0] is self.report_page):
            return
        try:
            self.form.paths()
            asked = self.options.values(analysis.options)
        except UsageError as error:
            page.forget()
            self.task.forget()
            self.task.banner.error(error)
            return
        asked["by"] = self.options.by(with_treatment=analysis.compares_treatments)
        asked["where"] = self.options.factors.where()
        if page.asked == asked or running == (page, asked):
            return

        def work(study: Study, job: Job) -> Finding | PapayaError:
            try:
                return analysis.workflow(study, **asked, job=job)
            except PapayaError as error:
                return error

        def show(outcome: Finding | PapayaError) -> None:
            page.show_outcome(outcome, asked, self.task.notes)

        page.forget("")
        self._start((page, asked), work, show, self._study)

    def _start(
        self,
        running: tuple[QWidget, dict[str, Any]],
        work: Callable[[Study, Job], Any],
        on_done: Callable[[Any], None],
        study: Study | None,
    ) -> None:
        """Do ``work`` in the background, on ``study`` or else on the sources read afresh."""
        sources, table = self.form.paths()

        def read_and_work(job: Job) -> tuple[Study, Any]:
            # The form shows what was remarked on reading these sources, so it is not said twice.
            quiet = Job(on_progress=job.progress, on_note=lambda _: None)
            opened = study or open_study(sources, with_table=table, job=quiet)
            opened.tell_of_unnamed(job)
            return opened, work(opened, job)

        def finish(done: tuple[Study, Any]) -> None:
            self._study = self._study or done[0]
            on_done(done[1])

        self._running = running
        self.task.run(read_and_work, finish)

    def _forget(self) -> None:
        self._following, self._study, self._running = False, None, None
        self.open_button.hide()
        for page in self.pages.values():
            page.forget()

    def _wrote(self, made: Report) -> None:
        self._report_path = made.path
        self.open_button.show()
        self.task.succeed(f"Wrote {made.path}")

    def _open_report(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(self._report_path.absolute()))
