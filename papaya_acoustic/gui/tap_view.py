"""One tap on the screen: its waveform, its spectrum with the fit and f2, and its spectrogram."""

from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from papaya_acoustic.gui.kit import colours, new_plot
from papaya_acoustic.taps import views
from papaya_acoustic.taps.capture import Capture
from papaya_acoustic.taps.reading import Reading
from papaya_acoustic.taps.settings import Settings

# From the highest peak down to a usual noise floor; the spectrogram is noisier.
_RANGE_DB, _SPECTROGRAM_RANGE_DB = 60, 50
# More than the plot is pixels wide.
_WAVE_POINTS = 1024
# Few, so that the axis holds still from tap to tap.
_WAVE_SCALES = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3)
# Room above the highest peak for the line's label, and the height of a mode's mark above its peak.
_HEADROOM_DB, _MARK_DB = 7, 2.5
_VIRIDIS = pg.colormap.get("viridis").getLookupTable(nPts=256)


class TapCurves(NamedTuple):
    """What is drawn. It needs no widget, so it can be worked out on another thread."""

    wave: tuple[Any, Any]
    spectrum: tuple[Any, Any]
    fit: tuple[Any, Any]
    spectrogram: tuple[Any, Any, Any]

    @classmethod
    def of(cls, capture: Capture, settings: Settings) -> "TapCurves":
        """The curves of ``capture``, with the fit that ``settings`` give."""
        samples = capture.samples
        # Each stretch is drawn by its sample farthest from zero, so that clipping still shows.
        step = max(1, len(samples) // _WAVE_POINTS)
        stretches = np.abs(samples[: len(samples) // step * step]).reshape(-1, step)
        at = step * np.arange(len(stretches)) + stretches.argmax(axis=1)
        nothing = np.empty(0), np.empty(0)
        return cls(
            (1000 * at / capture.rate_hz, samples[at]),
            views.spectrum(capture),
            views.fitted_spectrum(capture, settings) if settings.method == "modal" else nothing,
            views.spectrogram(capture, settings),
        )


class TapView(QWidget):
    """``mode_picked`` gives the frequency of the mode nearest to a click on the spectrum."""

    mode_picked = Signal(float)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.reading: Reading | None = None
        self.waveform = new_plot("Time (ms)", "Signal")
        self.spectrum = new_plot("Frequency (Hz)", "Level (dB)")
        self.spectrogram = new_plot("Time (ms)", "Hz")
        self._wave, self._measured, self._fit = (pg.PlotCurveItem(antialias=True) for _ in range(3))
        self._image = pg.ImageItem(axisOrder="row-major")
        self._image.setLookupTable(_VIRIDIS)
        self._line = pg.InfiniteLine()
        self._f2 = pg.TextItem(anchor=(-0.04, 0))
        self._modes = pg.ScatterPlotItem(symbol="t", size=11, pen=None)
        self._key = pg.TextItem(anchor=(1, 0))
        font = self.font()
        font.setBold(True)
        self._f2.setFont(font)
        self._limits: dict[Any, tuple[float, ...]] = {}

        self.waveform.addItem(self._wave)
        self.spectrogram.addItem(self._image)
        for item in (self._line, self._fit, self._measured, self._modes, self._f2, self._key):
            self.spectrum.addItem(item, ignoreBounds=True)
        for plot in (self.waveform, self.spectrum, self.spectrogram):
            plot.setMouseEnabled(False, False)
            plot.hideButtons()
            plot.getAxis("left").setWidth(58)
            plot.setMinimumHeight(90)
        self.spectrum.scene().sigMouseClicked.connect(self._clicked)
        self.spectrum.theme_changed.connect(self._recolour)

        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.addWidget(self.spectrum, 0, 0, 2, 1)
        grid.addWidget(self.waveform, 0, 1)
        grid.addWidget(self.spectrogram, 1, 1)
        grid.setColumnStretch(0, 3)
        grid.setColumnStretch(1, 2)
        self._recolour()
        self.clear()

    def clear(self) -> None:
        """Show no tap."""
        self.reading = None
        for curve in (self._wave, self._measured, self._fit, self._modes):
            curve.setData([], [])
        self._image.clear()
        for item in (self._line, self._f2, self._key):
            item.hide()
        self._frame(93, 1, 1000, 0)

    def show_tap(self, capture: Capture, reading: Reading, settings: Settings) -> None:
        """Show ``capture``, with the ``reading`` that ``settings`` gave."""
        self.show_curves(TapCurves.of(capture, settings), reading, settings)

    def show_curves(self, curves: TapCurves, reading: Reading, settings: Settings) -> None:
        """As ``show_tap``, from ``curves`` that were worked out beforehand."""
        self.reading = reading
        highest_hz = max([1.5 * (reading.f2_hz or 0), *(m.frequency_hz for m in reading.modes)])
        # Round limits, so that the axes hold still from tap to tap.
        top_hz = _above(1.05 * min(highest_hz or np.inf, settings.band_hz[1]), 1000)
        hz, db = _up_to(top_hz, *curves.spectrum)
        top_db = _above(db.max(initial=-200) + _HEADROOM_DB, 10)
        time_ms, signal = curves.wave
        peak = float(np.abs(signal).max(initial=0))
        scale = next((one for one in _WAVE_SCALES if peak < one), max(1, peak))
        self._frame(round(time_ms.max(initial=1)), scale, top_hz, top_db)

        self._wave.setData(time_ms, signal)
        self._measured.setData(hz, db)
        self._fit.setData(*_up_to(top_hz, *curves.fit))
        modes_hz = [mode.frequency_hz for mode in reading.modes]
        self._modes.setData(modes_hz, np.interp(modes_hz, hz, db) + _MARK_DB)
        # The key takes the far corner from f2, whose label lies to its right.
        is_high = (reading.f2_hz or 0) > top_hz / 2
        self._key.setAnchor((0, 0) if is_high else (1, 0))
        self._key.setPos(0 if is_high else top_hz, top_db)
        self._key.setVisible(bool(len(curves.fit[0])))
        for item in (self._line, self._f2):
            item.setVisible(reading.f2_hz is not None)
        if reading.f2_hz is not None:
            self._line.setPos(reading.f2_hz)
            self._f2.setText(f"f2 = {reading.f2_hz:.1f} Hz")
            self._f2.setPos(reading.f2_hz, top_db)

        time_s, rows_hz, levels = curves.spectrogram
        loudest = float(levels.max())
        self._image.setImage(levels, levels=(loudest - _SPECTROGRAM_RANGE_DB, loudest))
        frame_ms = 1000 * (time_s[1] - time_s[0] if len(time_s) > 1 else 2 * time_s[0])
        row_hz = rows_hz[1] - rows_hz[0]
        corner = 1000 * time_s[0] - frame_ms / 2, -row_hz / 2
        self._image.setRect(QRectF(*corner, frame_ms * len(time_s), row_hz * len(rows_hz)))

    def _frame(self, length_ms: float, scale: float, top_hz: float, top_db: float) -> None:
        for plot, limits in (
            (self.waveform, (0, length_ms, -1.15 * scale, 1.15 * scale)),
            (self.spectrum, (0, top_hz, top_db - _RANGE_DB, top_db)),
            (self.spectrogram, (0, length_ms, 0, top_hz)),
        ):
            if self._limits.get(plot) != limits:
                self._limits[plot] = limits
                plot.setRange(xRange=limits[:2], yRange=limits[2:], padding=0)

    def _recolour(self) -> None:
        use = colours()
        measured, fit = use.series[:2]
        # A pen's width counts the screen's own pixels. A wide waveform is slow to draw.
        pixel = self.devicePixelRatioF()
        self._wave.setPen(pg.mkPen(measured))
        self._measured.setPen(pg.mkPen(measured, width=1.5 * pixel))
        # A good fit lies on the measurement, so it is a pale band beneath that line.
        self._fit.setPen(pg.mkPen(fit + "70", width=6 * pixel))
        self._line.setPen(pg.mkPen(use.text))
        self._f2.setColor(use.text)
        self._modes.setBrush(use.muted)
        self._key.setHtml(
            f'<span style="color:{measured}">── measured</span> &nbsp; '
            f'<span style="color:{fit}">▬ fit</span> &nbsp; '
            f'<span style="color:{use.muted}">▼ modes</span>'
        )

    def _clicked(self, event: Any) -> None:
        box = self.spectrum.getViewBox()
        inside = box.sceneBoundingRect().contains(event.scenePos())
        if inside and event.button() == Qt.MouseButton.LeftButton and self.reading:
            clicked_hz = box.mapSceneToView(event.scenePos()).x()
            modes_hz = [mode.frequency_hz for mode in self.reading.modes]
            if modes_hz:
                self.mode_picked.emit(min(modes_hz, key=lambda hz: abs(hz - clicked_hz)))


def _above(value: float, step: float) -> float:
    return float(step * np.ceil(value / step))


def _up_to(top_hz: float, hz: Any, db: Any) -> tuple[Any, Any]:
    count = np.searchsorted(hz, top_hz) + 1
    return hz[:count], db[:count]
