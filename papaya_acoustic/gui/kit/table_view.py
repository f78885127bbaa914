"""A DataFrame of any length, to scroll, sort, copy and export."""

import html
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut, QShowEvent, QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QApplication, QHeaderView, QTableView, QWidget

from papaya_acoustic import columns as listed
from papaya_acoustic.files.tables.writing import cell_text, csv_guarded, frame_rows, write_frame
from papaya_acoustic.gui.kit.background import in_background
from papaya_acoustic.gui.kit.latest import Latest
from papaya_acoustic.gui.kit.result_view import ResultView
from papaya_acoustic.gui.kit.text import button

if TYPE_CHECKING:
    from pandas import DataFrame

_MOST_COLUMNS = 60
# Their cells are the names of columns.
_NAMING_COLUMNS = ["feature", "reference", "versus"]
_HEADING_LETTERS = 18
_TIP = Qt.ItemDataRole.ToolTipRole
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class TableView(ResultView):
    """``row_selected`` gives the row's position in ``frame``, however the view is sorted.

    The cells live in a Qt model that is filled as they scroll into sight. A model written in
    Python would be asked thousands of questions at each repaint, and would wait for the
    interpreter's lock at every one while work runs in the background.
    """

    row_selected = Signal(int)

    def __init__(
        self, hint: str = "", *, name: str = "table", parent: QWidget | None = None
    ) -> None:
        self.view = view = QTableView(showGrid=False, wordWrap=False)
        super().__init__(view, hint, name, parent)
        self.frame: DataFrame | None = None
        self._shown: DataFrame | None = None
        self._order: Sequence[int] = ()
        self._model = QStandardItemModel(self)
        self._sorting = Latest(self)
        view.setModel(self._model)
        view.setAccessibleName(name)
        view.setAlternatingRowColors(True)
        view.setEditTriggers(QTableView.EditTrigger.NoEditTriggers)
        view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        view.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        view.setTabKeyNavigation(False)
        rows, columns = view.verticalHeader(), view.horizontalHeader()
        rows.hide()
        rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        rows.setDefaultSectionSize(view.fontMetrics().height() + 8)
        columns.setHighlightSections(False)
        columns.setSortIndicatorShown(True)
        columns.sortIndicatorChanged.connect(self._sort)
        view.verticalScrollBar().valueChanged.connect(self._fill)
        view.selectionModel().currentRowChanged.connect(self._announce)
        here = Qt.ShortcutContext.WidgetShortcut
        QShortcut(QKeySequence.StandardKey.Copy, view, self.copy, context=here)
        QShortcut(QKeySequence("S"), view, self._sort_by_current, context=here)
        self.export_button = button("Export table…", self.export, key="Ctrl+S")
        self.footer.addWidget(self.export_button)

    def show_frame(
        self,
        frame: "DataFrame | None",
        inputs: Iterable[str | Path] = (),
        *,
        columns: Sequence[str] | None = None,
    ) -> None:
        """Show ``frame``, or the hint for ``None``. Export has all columns, whichever are shown."""
        self.frame, self.inputs = frame, list(inputs)
        self._shown = None
        self._sorting.drop()
        self._model.clear()
        self._show_content(frame is not None)
        if frame is None:
            return
        self.view.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        shown = (frame if columns is None else frame[list(columns)]).iloc[:, :_MOST_COLUMNS]
        for name in shown.columns.intersection(_NAMING_COLUMNS):
            words = {cell: listed.heading(str(cell)) for cell in shown[name].unique()}
            shown = shown.assign(**{name: shown[name].map(words)})
        self._model.setHorizontalHeaderLabels(list(map(_heading, shown.columns)))
        for column, name in enumerate(shown.columns):
            tip = html.escape(f"Exported as {name}")
            self._model.setHeaderData(column, Qt.Orientation.Horizontal, f"<p>{tip}</p>", _TIP)
        self._model.setRowCount(len(shown))
        self._shown, self._order = shown, range(len(shown))
        self._fill()
        self._fit_columns(shown)
        status = f"{len(frame):,} row{'s' * (len(frame) != 1)}"
        if hidden := frame.shape[1] - shown.shape[1]:
            status += f"; {hidden} more column{'s' * (hidden != 1)} in the export"
        simulated = "simulated" in frame and frame["simulated"].isin([True, "true"]).any()
        self.status.setText(f"Simulated data. {status}" if simulated else status)

    def select_row(self, position: int) -> None:
        """Select the row at ``position`` in ``frame``, however the view is sorted."""
        self.view.selectRow(self._order.index(position))

    def export(self, path: str | Path | None = None) -> None:
        """Write the whole table in the background, asking where unless ``path`` is given."""
        if (frame := self.frame) is not None:
            inputs = self.inputs
            self._export(path, lambda chosen: write_frame(frame, chosen, inputs))

    def copy(self) -> None:
        """Put the selected rows on the clipboard, as a spreadsheet takes them."""
        shown, order = self._shown, self._order
        chosen = self.view.selectionModel().selection()
        spans = [(chosen.at(i).top(), chosen.at(i).bottom() + 1) for i in range(chosen.count())]
        if shown is None or not spans:
            return

        def text() -> str:
            names, rows = frame_rows(shown.iloc[[i for a, b in sorted(spans) for i in order[a:b]]])
            cells = ([" ".join(cell_text(cell).split()) for cell in row] for row in (names, *rows))
            return "".join("\t".join(map(csv_guarded, row)) + "\n" for row in cells)

        in_background(self, text, QApplication.clipboard().setText)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._fill()

    def _fill(self) -> None:
        if self._shown is None or not self.isVisible():
            return
        top = max(0, self.view.verticalScrollBar().value() - 1)
        page = self.screen().size().height() // self.view.verticalHeader().defaultSectionSize()
        rows = range(top, min(top + page + 2, len(self._shown)))
        if empty := [row for row in rows if not self._model.item(row, 0)]:
            _, cells = frame_rows(self._shown.iloc[[self._order[row] for row in empty]])
            self._model.blockSignals(True)
            for row, values in zip(empty, cells, strict=True):
                for column, value in enumerate(values):
                    item = QStandardItem(cell_text(value, 5))
                    if type(value) in (int, float):
                        item.setTextAlignment(_RIGHT)
                    self._model.setItem(row, column, item)
            self._model.blockSignals(False)
            self.view.viewport().update()

    def _fit_columns(self, shown: "DataFrame") -> None:
        names, rows = frame_rows(shown.iloc[:: max(1, len(shown) // 100)])
        width = self.view.fontMetrics().horizontalAdvance
        for column, (name, *cells) in enumerate(zip(names, *rows, strict=True)):
            longest = max((cell_text(cell, 5) for cell in cells), key=len, default="")
            self.view.setColumnWidth(
                column,
                max(
                    max(map(width, _heading(name).split("\n"))) + 26, min(width(longest) + 24, 320)
                ),
            )

    def _sort_by_current(self) -> None:
        header, column = self.view.horizontalHeader(), self.view.currentIndex().column()
        rising = header.sortIndicatorOrder() == Qt.SortOrder.AscendingOrder
        again = rising and header.sortIndicatorSection() == column
        order = Qt.SortOrder.DescendingOrder if again else Qt.SortOrder.AscendingOrder
        header.setSortIndicator(column, order)

    def _sort(self, column: int, order: Qt.SortOrder) -> None:
        if (shown := self._shown) is None or column < 0:
            return

        def positions() -> list[int]:
            cells = shown.iloc[:, column].reset_index(drop=True)
            cells = cells.astype(str) if cells.dtype == object else cells
            rising = order == Qt.SortOrder.AscendingOrder
            return cells.sort_values(ascending=rising, kind="stable").index.tolist()

        def show(ordered: list[int]) -> None:
            self._order = ordered
            self.view.selectionModel().clear()
            self._model.setRowCount(0)
            self._model.setRowCount(len(ordered))
            self.view.scrollToTop()
            self._fill()

        self._sorting.run(positions, show)

    def _announce(self, current: QModelIndex) -> None:
        if current.isValid() and self._shown is not None:
            self.row_selected.emit(self._order[current.row()])


def _heading(name: object) -> str:
    """A column's name in words and units, on one line or two."""
    words = listed.heading(str(name))
    width = max(_HEADING_LETTERS, 2 * len(words) // 3)
    return "\n".join(textwrap.wrap(words, width, break_long_words=False))
