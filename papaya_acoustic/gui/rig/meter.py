"""The input's level, as a bar and in words."""

import math

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from papaya_acoustic.gui.kit import colours
from papaya_acoustic.instruments import Level

_RANGE_DB = 80
# A tap is gone in a blink, so its peak stays for this many levels: 1.5 s.
_HOLD = 30
_TOO_LOUD = 0.97


def _share(amplitude: float) -> float:
    return min(1.0, max(0.0, 1 + 20 * math.log10(max(amplitude, 1e-9)) / _RANGE_DB))


class LevelMeter(QWidget):
    """A bar from -80 dB to full scale. A line marks the trigger, and the text is the held peak."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setAccessibleName("Input level")
        self.setToolTip("Peak level in dB below full scale. A tap must pass the line.")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._level: Level | None = None
        self._held, self._age = 0.0, 0

    def show_level(self, level: Level) -> None:
        """Show the newest ``level``."""
        self._level, self._age = level, self._age + 1
        if level.peak >= self._held or self._age > _HOLD:
            self._held, self._age = level.peak, 0
            self.setAccessibleDescription(self.text())
        self.update()

    def clear(self) -> None:
        """Show that there is no input."""
        self._level, self._held, self._age = None, 0.0, 0
        self.update()

    def text(self) -> str:
        """The held peak, in words."""
        if self._level is None:
            return ""
        if self._held >= _TOO_LOUD:
            return "too loud"
        return f"{round(20 * math.log10(self._held))} dB" if self._held else "silent"

    def sizeHint(self) -> QSize:
        return QSize(220, self.fontMetrics().height() + 4)

    def minimumSizeHint(self) -> QSize:
        return QSize(130, self.sizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        use = colours()
        words = self.fontMetrics().horizontalAdvance("too loud") + 10
        bar = QRectF(0.5, 3.5, self.width() - words, self.height() - 7)
        with QPainter(self) as painter:
            painter.setPen(QColor(use.border))
            painter.setBrush(QColor(use.surface))
            painter.drawRect(bar)
            if level := self._level:
                fill = QColor(use.error if self._held >= _TOO_LOUD else use.accent)
                inner = bar.adjusted(1, 1, 0, 0)
                left, top, width, height = inner.x(), inner.y(), inner.width(), inner.height()
                painter.fillRect(QRectF(left, top, width * _share(level.peak), height), fill)
                held = left + (width - 2) * _share(self._held)
                painter.fillRect(QRectF(held, top, 2, height), fill)
                trigger = left + (width - 2) * _share(level.threshold)
                painter.fillRect(QRectF(trigger, 0, 2, self.height()), QColor(use.text))
            painter.setPen(QColor(use.text))
            right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
            painter.drawText(self.rect(), right, self.text())
