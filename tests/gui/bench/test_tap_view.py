import numpy as np
import pytest

from papaya_acoustic.gui.tap_view import TapCurves, TapView
from papaya_acoustic.taps.capture import Capture
from papaya_acoustic.taps.measure import measure
from papaya_acoustic.taps.settings import Settings
from papaya_acoustic.taps.simulate import simulate_tap

RNG = np.random.default_rng(0)


@pytest.mark.parametrize("method", ["modal", "paper"])
@pytest.mark.parametrize(
    ("samples", "rate_hz", "f2_hz"),
    [
        (simulate_tap(RNG, 300, rate_hz=8000), 8000, 300),
        (simulate_tap(RNG, 1100, rate_hz=192_000), 192_000, 1100),
        (simulate_tap(RNG)[:40], 44_100, None),
        (simulate_tap(RNG)[:1], 44_100, None),
        (np.zeros(4096, np.float32), 44_100, None),
    ],
    ids=["slow card", "apple", "cut off", "one sample", "silence"],
)
def test_any_capture_can_be_shown_with_its_f2_in_view(qtbot, samples, rate_hz, f2_hz, method):
    capture, settings = Capture(samples, rate_hz), Settings(method)
    qtbot.addWidget(view := TapView())
    view.show_tap(capture, measure(capture, settings), settings)
    assert not view.grab().isNull()
    assert view.reading.f2_hz == (f2_hz and pytest.approx(f2_hz, abs=11))
    assert view.spectrum.viewRange()[0][1] > (f2_hz or 0)


def test_the_waveform_keeps_a_single_clipped_sample():
    samples = simulate_tap(RNG)
    samples[1001] = -1
    assert TapCurves.of(Capture(samples, 44_100), Settings()).wave[1].min() == -1


@pytest.mark.parametrize("f2_hz", [200, 480, 620])
def test_the_key_never_covers_the_label_of_f2(qtbot, f2_hz):
    capture = Capture(simulate_tap(RNG, f2_hz), 44_100)
    qtbot.addWidget(view := TapView())
    view.resize(1150, 300)
    view.show()
    view.show_tap(capture, measure(capture), Settings())
    view.grab()
    assert not view._key.sceneBoundingRect().intersects(view._f2.sceneBoundingRect())
