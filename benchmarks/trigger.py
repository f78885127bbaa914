"""The trigger and the file reader, on simulated sound: ``python -m benchmarks.trigger``.

``--card`` also plays the thousand taps through PortAudio, in real time: about ten minutes.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.harness import best_seconds, command_seconds, print_table, seconds_and_megabytes
from papaya_acoustic.audio.captures import read_captures
from papaya_acoustic.instruments import Listener, SoundCard
from papaya_acoustic.taps.finder import find_taps
from papaya_acoustic.taps.measure import measure_many
from tests.taps.finder.scenes import RATE, add, coloured, ringing, room, score, varied_taps

TAPS = 1000
MINUTE = 60 * RATE


def found_in(sound):
    return list(find_taps(np.array_split(sound, len(sound) // 2**18), RATE))


def fixed_threshold(sound, level):
    """The peer: what a simple script does. It triggers on a level, and then waits out a capture."""
    loud, starts = np.flatnonzero(np.abs(sound - np.median(sound)) > level), []
    at = 0
    while at < len(loud):
        starts.append(loud[at] - 220)
        at = np.searchsorted(loud, loud[at] + 4096)
    return starts


def rooms(rng, minutes, rms):
    """Minutes of room noise and hum, with no seam between them."""
    return np.concatenate([room(rng, MINUTE, rms, 50).astype(np.float32) for _ in range(minutes)])


def thousand_taps(rng, sound, onsets):
    noisy = sound + np.resize(rooms(rng, 2, 3e-4), len(sound))
    for name, heard in (("on digital silence", sound), ("in room noise and hum", noisy)):
        ours = score([capture.start for capture in found_in(heard)], onsets)
        peer = min((score(fixed_threshold(heard, x), onsets) for x in (0.01, 0.03, 0.1)), key=sum)
        what = f"{TAPS} taps over 33 dB, {name}: missed, extra"
        yield what, "0, 0", "{}, {}".format(*ours), "{}, {} (best fixed threshold)".format(*peer)


def ten_minutes(rng):
    sound = rooms(rng, 10, 3e-3)
    # A room also has noises that come and go: a fan that starts, something dragged.
    for onset in rng.integers(0, len(sound), 40):
        frames = int(rng.uniform(0.3, 3) * RATE)
        edge = np.minimum(np.arange(frames), np.arange(frames)[::-1]) / (
            rng.uniform(0.002, 0.1) * RATE
        )
        add(sound, 0.02 * coloured(rng, frames, 1) * np.minimum(edge, 1), onset)
    captures = found_in(sound)
    good = sum(reading.usable for reading in measure_many(captures))
    return (
        "ten minutes of room noise and hum: good taps",
        0,
        f"{good} (of {len(captures)} captures)",
        "",
    )


def one_hour(rng, folder):
    path = folder / "hour.wav"
    sound, onsets = varied_taps(rng, 30, (1.0, 2.0))
    minute = add(rooms(rng, 1, 3e-4), sound, 0)
    with soundfile.SoundFile(path, "w", RATE, 1, "PCM_16") as file:
        for _ in range(60):
            file.write(minute)
    count = f"sum(1 for _ in read_captures({str(path)!r}))"
    code = f"from papaya_acoustic.audio.captures import *; assert {count} == {60 * len(onsets)}"
    ours = [sys.executable, "-c", code]
    read = [
        sys.executable,
        "-c",
        f"import soundfile; soundfile.read({str(path)!r}, dtype='float32')",
    ]
    for what, target, measured in (
        ("seconds", "a few", lambda command: f"{command_seconds(command, 1):.1f}"),
        ("peak MB", "under 500", lambda command: f"{seconds_and_megabytes(command)[1]:.0f}"),
    ):
        peer = f"{measured(read)} (soundfile.read alone)"
        yield f"one hour, whole process: {what}", target, measured(ours), peer


def small_files(rng, folder):
    paths = [str(folder / f"{number}.wav") for number in range(2000)]
    tap = ringing(rng)[:4096]
    for path in paths:
        soundfile.write(path, tap, RATE, "PCM_16")
    ours = best_seconds(lambda: [list(read_captures(path)) for path in paths])
    peer = best_seconds(lambda: [soundfile.read(path, dtype="float32") for path in paths])
    ours_us, peer_us = (1e6 * seconds / len(paths) for seconds in (ours, peer))
    return "a one-tap file: µs", "under 20", f"{ours_us:.0f}", f"{peer_us:.0f} (soundfile.read)"


def through_the_card(sound, onsets):
    from tests.loopback import Loopback, wait_until

    taps = []
    with Loopback() as card, card.as_default(), Listener(SoundCard(), taps.append) as listener:
        wait_until(lambda: listener.state)
        card.play(sound)
        time.sleep(1)
    # A tap counts only if it arrived sample for sample, and is placed by where it was played.
    played, starts = sound.tobytes(), []
    for tap in taps:
        near = 4 * max(0, starts[-1] - RATE) if starts else 0
        at = played.find(tap.samples.tobytes(), near)
        starts += [at // 4] if at >= 0 else []
    missed, extra = score(starts, onsets)
    measured = f"{missed}, {extra}; {len(taps) - len(starts)} not sample for sample"
    return f"{TAPS} taps through PortAudio: missed, extra", "0, 0", measured, ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--card", action="store_true", help="also play the taps through PortAudio")
    parser.add_argument("--seed", type=int, default=time.time_ns() % 10**6)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    sound, onsets = varied_taps(rng, TAPS)
    with tempfile.TemporaryDirectory() as folder:
        rows = [*thousand_taps(rng, sound, onsets), ten_minutes(rng)]
        rows += [*one_hour(rng, Path(folder)), small_files(rng, Path(folder))]
    if options.card:
        rows.append(through_the_card(sound, onsets))
    print(f"Simulated data, seed {options.seed}.\n")
    print_table(["what", "target", "measured", "peer"], rows)


if __name__ == "__main__":
    main()
