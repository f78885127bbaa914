"""The day's fruit at a glance, with who measures them and at what temperature."""

from PySide6.QtCore import QPoint, QStringListModel, Qt, Signal
from PySide6.QtWidgets import (
    QAbstractItemView,
    QComboBox,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QListView,
    QProgressBar,
    QVBoxLayout,
    QWidget,
)

from papaya_acoustic.bench.status import Status
from papaya_acoustic.bench.verdicts import STRIKERS
from papaya_acoustic.gui.bench.panels import Line
from papaya_acoustic.gui.kit import button, label

_MARKS = {
    "due": "○  {}",
    "begun": "◐  {}",
    "done": "✓  {}",
    "skipped": "»  {}  skipped",
    "not measurable": "✕  {}  no ring",
    "left": "–  {}  gone",
}
_LOT_MARKS = {True: "✓  {}  {}", False: "✕  {}  {}  fail", None: "?  {}  no mass"}


class RoundList(QWidget):
    """``chosen`` gives the fruit that was clicked, and ``signed`` the operator and temperature.

    ``struck`` gives what the fruit is struck with.
    """

    chosen = Signal(str)
    signed = Signal(str, str)
    struck = Signal(str)
    add_wanted = Signal()
    labels_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._status: Status | None = None
        self._ids: list[str] = []
        self.title = Line(1.15, bold=True)
        self.count = Line(1.5, bold=True)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedHeight(10)
        self._model = QStringListModel(self)
        self.fruit = QListView(uniformItemSizes=True)
        self.fruit.setModel(self._model)
        self.fruit.setFont(label(scale=1.25).font())
        self.fruit.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.fruit.setAccessibleName("Today's fruit")
        self.fruit.setToolTip("Double-click a fruit, or press Enter on it, to measure it.")
        self.fruit.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.fruit.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        # With no focus from a click, a scanner's Enter never lands here.
        self.fruit.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.fruit.activated.connect(lambda index: self._choose(index.row()))
        self.operator = QLineEdit(placeholderText="your name", maxLength=100)
        self.temperature = QLineEdit(placeholderText="optional", maxLength=12)
        form = QFormLayout()
        for text, field in (("&Operator", self.operator), ("&Temp. °C", self.temperature)):
            form.addRow(text, field)
            field.editingFinished.connect(self._sign)
        self.striker = QComboBox()
        self.striker.setToolTip("What the fruit is struck with. Advice is made to fit.")
        for striker in ("", *STRIKERS):
            self.striker.addItem(striker or "not said", striker)
        self.striker.activated.connect(lambda: self.struck.emit(self.striker.currentData()))
        form.addRow("Stri&ker", self.striker)
        self._trial_buttons = QWidget()
        row = QHBoxLayout(self._trial_buttons)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(button("Add fr&uit…", self.add_wanted.emit))
        row.addWidget(button("La&bels…", self.labels_wanted.emit))
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        for widget in (self.title, self.count, self.bar):
            column.addWidget(widget)
        column.addWidget(self.fruit, 1)
        column.addWidget(self._trial_buttons)
        column.addLayout(form)
        self.setFixedWidth(round(13.5 * self.fontMetrics().height()))

    def fruit_at(self, place: QPoint) -> str | None:
        """The fruit whose row lies at ``place`` on the screen, if any."""
        inside = self.fruit.viewport().mapFromGlobal(place)
        index = self.fruit.indexAt(inside)
        return (
            self._ids[index.row()]
            if self.fruit.viewport().rect().contains(inside) and index.isValid()
            else None
        )

    def show_status(self, status: Status) -> None:
        """Show the fruit of ``status``."""
        before, self._status = self._status, status
        trial = status.purpose == "trial"
        # With no trial, an id that the bench had ready and nobody used is no fruit.
        absent = "left" if trial else "due"
        self._ids = [
            id for id, one in status.standing.items() if one != absent or id == status.fruit
        ]
        done, total = status.progress
        self.title.setText(
            f"Round of {status.date}"
            if trial
            else status.lot.rule.name
            if status.lot
            else "No trial is open"
        )
        tested = len(status.lot.passes if status.lot else status.records)
        self.count.setText(f"{done} of {total} fruit" if trial else f"{tested} measured")
        self.bar.setVisible(trial)
        self._trial_buttons.setVisible(trial)
        self.bar.setRange(0, max(1, total))
        self.bar.setValue(done)
        self.striker.setCurrentIndex(max(self.striker.findData(status.striker.casefold()), 0))
        rows = [_row(status, fruit) for fruit in self._ids]
        if len(rows) != self._model.rowCount():
            self._model.setStringList(rows)
        for row, (old, new) in enumerate(zip(self._model.stringList(), rows, strict=True)):
            if old != new:
                self._model.setData(self._model.index(row), new)
        row = self._ids.index(status.fruit) if status.fruit else -1
        if row != self.fruit.currentIndex().row() and not self.fruit.hasFocus():
            self.fruit.setCurrentIndex(self._model.index(row))
            self.fruit.scrollTo(self._model.index(row), QListView.ScrollHint.PositionAtCenter)
        signature = status.operator, status.temperature_c
        if not before or signature != (before.operator, before.temperature_c):
            self.operator.setText(status.operator)
            warmth = status.temperature_c
            self.temperature.setText("" if warmth is None else f"{warmth:g}")

    def _choose(self, row: int) -> None:
        self.chosen.emit(self._ids[row])

    def _sign(self) -> None:
        if self.operator.isModified() or self.temperature.isModified():
            self.operator.setModified(False)
            self.temperature.setModified(False)
            self.signed.emit(self.operator.text(), self.temperature.text())


def _row(status: Status, fruit: str) -> str:
    standing, record = status.standing[fruit], status.records.get(fruit)
    if status.lot and fruit in status.lot.passes:
        by_mass = status.lot.rule.needs_mass
        value = record and (record.firmness_text if by_mass else f"{record.f2_hz:.0f} Hz")
        return _LOT_MARKS[status.lot.passes[fruit]].format(fruit, value or "no ring")
    row = _MARKS[standing].format(fruit)
    if fruit in status.to_destroy:
        return f"{row}  destroy"
    return f"{row}  {record.f2_hz:.0f} Hz{'?' * record.undecided}" if record else row
