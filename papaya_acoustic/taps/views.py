"""What a plot of one tap shows: its spectrum, the fitted modes' spectrum, its spectrogram."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from papaya_acoustic.taps.arrays import take
from papaya_acoustic.taps.capture import Capture
from papaya_acoustic.taps.centroid import decimate, frame_spectra
from papaya_acoustic.taps.measure import examine, is_measurable, one_thread
from papaya_acoustic.taps.modal.decays import DRIFT_HZ
from papaya_acoustic.taps.modal.room import USUAL_DECAY_S, fading
from papaya_acoustic.taps.settings import Settings
from papaya_acoustic.taps.waves import Waves

Floats = NDArray[np.floating]
_PADDING = 4
_DEFAULTS = Settings()


def spectrum(capture: Capture) -> tuple[Floats, Floats]:
    """Frequency in Hz and level in dB; a full-scale sine through the whole ``capture`` is 0 dB."""
    return _spectrum(_waves(capture).samples[0], capture.rate_hz)


def fitted_spectrum(capture: Capture, settings: Settings = _DEFAULTS) -> tuple[Floats, Floats]:
    """The ``spectrum`` of ``capture`` with its free decay replaced by the modes fitted to it.

    ``settings`` gives the band. Both arrays are empty if there are no modes.
    """
    if not is_measurable(capture):
        return np.empty(0), np.empty(0)
    waves, _, _, found = examine(capture, replace(settings, method="modal"))
    if found.ringing is None or not found.ringing.present.any():
        return np.empty(0), np.empty(0)
    ringing, recorded = take(found.ringing, 0), _waves(capture).samples[0]
    fitted = slice(ringing.start, ringing.start + ringing.length)
    # The input's drift is drawn too: an offset, and its recovery from the blow. The early sound
    # of a room says nothing of it, and a guess would end in a step that ripples the spectrum.
    drift_hz = [] if ringing.in_room else [0, -DRIFT_HZ[0]]
    poles_hz = np.append(ringing.poles_hz[ringing.present], drift_hz)
    steps = np.tile(np.exp(2 * np.pi * poles_hz / waves.rate_hz), (int(ringing.length), 1))
    basis = np.cumprod(steps, axis=0).view(float)
    decay = waves.samples[0, fitted]
    # In a room the modes are those of the early sound, and are drawn as such.
    weighted = basis.T * fading(
        len(decay), waves.rate_hz, USUAL_DECAY_S / 2 if ringing.in_room else np.inf
    )
    with one_thread():
        recorded[fitted] += basis @ np.linalg.lstsq(weighted @ basis, weighted @ decay)[0] - decay
    if ringing.in_room:
        recorded[fitted.stop :] = 0  # the last of the echo would ripple it too
    return _spectrum(recorded, capture.rate_hz)


def spectrogram(capture: Capture, settings: Settings = _DEFAULTS) -> tuple[Floats, Floats, Floats]:
    """The frames of ``capture`` that ``settings`` describes.

    Returns:
        The middle of each frame in seconds, frequency in Hz, and dB by frequency and frame.
    """
    slow, rate_hz = decimate(_waves(capture), settings.decimation)
    slow = np.pad(slow, ((0, 0), (0, max(0, settings.window - slow.shape[1]))))
    hz, frames = frame_spectra(slow, rate_hz, settings)
    time_s = (np.arange(frames.shape[1]) * settings.hop + (settings.window - 1) / 2) / rate_hz
    return time_s, hz, _decibels(2 * frames[0].T / np.hamming(settings.window).sum())


def _waves(capture: Capture) -> Waves:
    return Waves.from_samples(np.array([capture.samples], np.float32), capture.rate_hz)


def _spectrum(samples: Floats, rate_hz: int) -> tuple[Floats, Floats]:
    padded = _PADDING * len(samples)
    height = 2 * np.abs(np.fft.rfft(samples, padded)) / len(samples)
    return np.fft.rfftfreq(padded, 1 / rate_hz), _decibels(height)


def _decibels(height: Floats) -> Floats:
    return 20 * np.log10(np.maximum(height, 1e-8))
