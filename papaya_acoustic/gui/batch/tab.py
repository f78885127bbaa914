"""The Batch tab: choose recordings, preview what is known of them, measure, and look."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QHBoxLayout, QSplitter, QTabWidget, QVBoxLayout, QWidget

from papaya_acoustic.errors import PapayaError, explain
from papaya_acoustic.files.atomic import safe_name
from papaya_acoustic.files.tables import write_frame
from papaya_acoustic.files.tables.reading import WORKBOOK_SUFFIXES
from papaya_acoustic.gui.batch.detail import TapDetail
from papaya_acoustic.gui.batch.form import BatchForm
from papaya_acoustic.gui.batch.preview import Preview
from papaya_acoustic.gui.kit import TableView, TaskBar, button, dropped_paths, scrolling
from papaya_acoustic.gui.workspace import Workspace
from papaya_acoustic.jobs import Job
from papaya_acoustic.trials.rows import Tap, TapTable
from papaya_acoustic.workflows.analyze import Analysis

_IDENTITY = ("file", "tap", "fruit", "treatment", "day")
_READING = ("n_taps", "f2_hz", "f2_sd_hz", "firmness_index", "flags", "used")
_EXPORT_ONLY = ("method", "settings", "modes", "estimator", "digest", "folder")
_TYPING_PAUSE_MS = 300


class _Tables(NamedTuple):
    """A finished batch. ``handed`` is the copy of its taps that the other tabs read."""

    analysis: Analysis
    taps: list[Tap]
    frame: pd.DataFrame
    records: pd.DataFrame
    handed: Path
    inputs: list[str | Path]
    tap_columns: list[str]
    record_columns: list[str]


class BatchTab(QWidget):
    """``papaya analyze`` in the window. Its table becomes the ``workspace``'s source."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._tables: _Tables | None = None
        self._row = 0

        self.form = BatchForm()
        self.run_button = button("&Analyse", self.run, primary=True)
        self.tasks = TaskBar()
        self.preview = Preview()
        self.table = TableView("Press Analyse to measure every tap in the files.", name="taps")
        self.records = TableView(
            "Press Analyse for one reading of each fruit on each day, or of each file.",
            name="records",
        )
        self.results = QTabWidget()
        self.results.addTab(self.preview, "Files")
        self.results.addTab(self.records, "Records")
        self.results.addTab(self.table, "Taps")
        self.detail = TapDetail()

        self._split = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._split.addWidget(self.results)
        self._split.addWidget(self.detail)
        self.detail.hide()
        left, right, row = QVBoxLayout(), QVBoxLayout(), QHBoxLayout(self)
        panel = scrolling(self.form)
        panel.setFixedWidth(max(self.form.minimumSizeHint().width() + 20, 360))
        left.addWidget(panel, 1)
        left.addWidget(self.run_button)
        right.addWidget(self.tasks)
        right.addWidget(self._split, 1)
        row.setSpacing(10)
        row.addLayout(left)
        row.addLayout(right, 1)

        self._typing = QTimer(self, singleShot=True, interval=_TYPING_PAUSE_MS)
        self._typing.timeout.connect(self._show_preview)
        self.form.files_changed.connect(self._typing.start)
        self.preview.files.hint.add_button("Ch&oose a folder…", self.form.recordings.browse_folder)
        self.table.row_selected.connect(self._show_tap)
        self.records.row_selected.connect(self._show_record)
        self.results.currentChanged.connect(self._show_detail)
        self.detail.picked.connect(self._pick)
        self.detail.picks_forgotten.connect(self._forget_picks)
        self.setAcceptDrops(True)

    def run(self) -> None:
        """Analyse what the form says, and hand the table to the other tabs."""
        paths, sheet, pattern = self._files()
        try:
            options = self.form.options()
            if not paths:
                raise PapayaError("Choose the recordings first: files, folders or trials.")
        except PapayaError as error:
            self.tasks.banner.error(error)
            return
        if self._typing.isActive():
            self._show_preview()
        focus = self.window().focusWidget()

        def show() -> None:
            self.detail.clear()
            self.detail.forget_button.hide()
            shown = self.records if self._tables and len(self._tables.records) else self.table
            self.results.setCurrentWidget(shown)
            self._show_detail()
            if self.isVisible() and self.window().focusWidget() is focus:
                shown.view.setFocus()  # unless the user has gone on to something else

        name = f"{safe_name(paths[0].stem)}-taps.csv"
        self._make_tables(
            lambda job: Analysis(paths, sheet=sheet, pattern=pattern, job=job, **options),
            name,
            show,
        )

    def shutdown(self) -> None:
        """Stop any work, for the window is closing."""
        self._typing.stop()
        self.tasks.cancel()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if dropped_paths(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = dropped_paths(event.mimeData())
        sheets = [path for path in paths if path.suffix.lower() in (".csv", *WORKBOOK_SUFFIXES)]
        if sheets:
            self.form.sheet.set_path(sheets[0])
        if recordings := [path for path in paths if path not in sheets]:
            self.form.recordings.set_paths(recordings)

    def _make_tables(
        self, prepare: Callable[[Job], Analysis], name: str, then: Callable[[], None]
    ) -> None:
        handed, jobs = self._workspace.scratch_folder() / name, self.form.cores.value() or None

        def work(job: Job) -> _Tables:
            analysis = prepare(job)
            analysis.job = job
            table = TapTable(analysis.table(jobs, keep=True).taps, analysis.settings)
            job.progress("Making the tables")
            frame = table.frame()
            write_frame(frame, handed)
            try:
                records = table.records().drop(columns="fruit_key")
            except PapayaError as error:  # the taps are still worth having
                job.note(str(error))
                records = pd.DataFrame()
            inputs, shown = list(analysis.inputs()), map(_worth_showing, (frame, records))
            return _Tables(analysis, list(table.taps), frame, records, handed, inputs, *shown)

        def done(tables: _Tables) -> None:
            self._tables, frame, inputs = tables, tables.frame, tables.inputs
            self.table.show_frame(frame, inputs, columns=tables.tap_columns)
            self.records.show_frame(tables.records, inputs, columns=tables.record_columns)
            self.tasks.succeed(
                f"Taps found: {(frame['tap'] > 0).sum():,}; used: {frame['used'].sum():,}. The "
                "analysis tabs now work on them. Export a table to keep it."
            )
            self._workspace.source = handed
            then()

        def failed(error: BaseException) -> None:
            if explain(error) in self.preview.tasks.banner.text():  # it need not be said twice
                self.preview.tasks.banner.clear()

        self.tasks.run(work, done, failed)

    def _pick(self, frequency_hz: float, for_all: bool) -> None:
        if self._tables and self.detail.tap and not self.tasks.busy:
            self._tables.analysis.pick(self.detail.tap, frequency_hz, for_all=for_all)
            self.detail.forget_button.show()
            self._follow_again(self._tables)

    def _forget_picks(self) -> None:
        if self._tables and not self.tasks.busy:
            self._tables.analysis.forget_picks()
            self.detail.forget_button.hide()
            self._follow_again(self._tables)

    def _follow_again(self, tables: _Tables) -> None:
        self._make_tables(
            lambda _: tables.analysis, tables.handed.name, lambda: self._show_tap(self._row)
        )

    def _files(self) -> tuple[list[Path], Path | None, str | None]:
        form = self.form
        return form.recordings.paths(), form.sheet.path(), form.pattern.text().strip() or None

    def _show_preview(self) -> None:
        self._typing.stop()
        self.results.setCurrentWidget(self.preview)
        self.preview.show_files(*self._files())

    def _show_detail(self) -> None:
        shown = self.results.currentWidget() is not self.preview and self.detail.tap is not None
        if shown and self.detail.isHidden():
            self.detail.show()
            self._split.setSizes([1000, 1200])
        self.detail.setVisible(shown)

    def _show_record(self, row: int) -> None:
        """Show the record's tap that is nearest to its f2."""
        assert self._tables
        taps, record = self._tables.frame, self._tables.records.iloc[row]
        names = ["trial", "fruit", "day"] if record["fruit"] else ["file"]
        names += ["date"] if "date" in record and pd.isna(record["day"]) else []
        own = ((taps[names] == record[names]) | taps[names].isna() & record[names].isna()).all(
            axis=1
        )
        distance = (taps["f2_hz"] - record["f2_hz"]).abs().where(taps["used"]).fillna(float("inf"))
        self._show_tap(int(distance[own].idxmin()))

    def _show_tap(self, row: int) -> None:
        assert self._tables
        self._row, analysis = row, self._tables.analysis
        self.detail.show_tap(self._tables.taps[row], analysis.settings, analysis.channel)
        self._show_detail()


def _worth_showing(frame: pd.DataFrame) -> list[str]:
    """The columns for the screen: the chief ones first, and none that is empty."""
    names = dict.fromkeys([*_IDENTITY, *_READING, *frame])
    return [
        name
        for name in names
        if name in frame and name not in _EXPORT_ONLY and frame[name].dropna().ne("").any()
    ]
