"""The Bench tab on simulated taps: from a capture's last sample to the screen, and its memory.

Run it on a screen, or under ``xvfb-run``; with ``QT_QPA_PLATFORM=offscreen`` it paints to memory.
The trials lie in the temporary folder, so set TMPDIR to time another disk.
"""

import argparse
import datetime as dt
import gc
import itertools
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from PySide6.QtCore import QEvent, QEventLoop, QObject, QTimer
from PySide6.QtWidgets import QApplication

from benchmarks.harness import print_table
from papaya_acoustic.gui.bench.tab import BenchTab
from papaya_acoustic.gui.kit import apply_theme
from papaya_acoustic.gui.launch import SWITCH_INTERVAL_S
from papaya_acoustic.gui.workspace import Workspace
from papaya_acoustic.instruments import Replay
from papaya_acoustic.taps.measure import measure_many
from papaya_acoustic.taps.simulate import simulate_tap, simulate_trial
from papaya_acoustic.trials.store import Trial
from papaya_acoustic.trials.store.types import NewTap

RATE_HZ = 44_100
GAP_S = 0.35
WEIGHING_S = 2


class Screen(QObject):
    """A Bench tab, and the moment at which each tap had been painted on it."""

    def __init__(self):
        super().__init__()
        self.workspace = Workspace()
        self.tab = BenchTab(self.workspace)
        self.tab.desk.instruments.beeps.setChecked(False)
        self.tab.desk.instruments.listen.setChecked(False)
        self.tab.desk.view.spectrum.viewport().installEventFilter(self)
        self.tab.resize(1366, 690)
        self.tab.show()
        self.painted = []
        self._capture = None
        # Wakes `until`, whose wait for an event would otherwise outlast its condition.
        self.pulse = QTimer(self, interval=20)
        self.pulse.start()

    def eventFilter(self, _, event):
        shown = self.tab.shown
        if event.type() == QEvent.Type.Paint and shown and shown.capture is not self._capture:
            self._capture = shown.capture
            end = shown.capture.start + len(shown.capture.samples)
            # The timer fires once the whole window has been painted and flushed.
            QTimer.singleShot(0, lambda: self.painted.append((end, time.monotonic())))
        return False

    def until(self, condition):
        while not condition():
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)

    def open(self, folder, clock=None):
        started = time.perf_counter()
        trial = Trial.open(folder, write=True)
        trial.clock = clock or trial.clock
        self.workspace.use_trial(trial)
        self.until(lambda: self.tab.status)
        return time.perf_counter() - started

    def close(self):
        self.tab.shutdown()
        self.workspace.close()


def make_trial(folder, fruit, days):
    """A simulated trial with three taps on each fruit on each of the days before today."""
    today = dt.date.today()
    harvested = today - dt.timedelta(days + 1)
    records = list(simulate_trial(1, fruit_per_treatment=fruit // 2, days=range(1, days + 2)))
    ids = [record.fruit for record in records[:fruit]]
    with Trial.create(folder, harvested, fruit=ids, simulated=True) as trial:
        for day, group in itertools.groupby(records[:-fruit], lambda record: record.day):
            owners, captures = zip(*((r, c) for r in group for c in r.captures()), strict=True)
            date = harvested + dt.timedelta(day)
            taps = zip(owners, captures, measure_many(captures), strict=True)
            trial.taps.add(
                [NewTap(c, read, r.fruit, date=date, mass_g=r.mass_g) for r, c, read in taps]
            )
    return records[-fruit:]


def latencies_ms(screen, records):
    """Play three taps on each fruit in real time, through the tap finder, as a card would."""
    rng = np.random.default_rng()
    length = round(GAP_S * RATE_HZ)
    sound = np.concatenate(
        [np.zeros(length)]
        + [
            simulate_tap(rng, hz, lower_mode_hz=r.lower_mode_hz, snr_db=np.inf, length=length)
            for r in records
            for hz in r.tap_f2_hz
        ]
    )
    sound = (sound + rng.normal(0, 0.003, len(sound))).astype(np.float32)
    started = []

    def blocks():
        started.append(time.monotonic())
        yield sound

    screen.painted.clear()
    bar = screen.tab.desk.instruments
    bar.play_file(Path("simulated"), Replay(blocks(), RATE_HZ), True)
    for record in records:
        screen.tab.do(lambda round, r=record: round.masses.give(r.mass_g, sure=True))
        screen.until(lambda r=record: screen.tab.status.fruit != r.fruit or not bar.playing)
    screen.until(lambda: not bar.playing)
    if missing := 3 * len(records) - len(screen.painted):
        print(f"{missing} taps were overtaken by the next before they were painted.")
    return [1000 * (at - started[0] - end / RATE_HZ) for end, at in screen.painted]


def resident_mb(screen, folder, taps):
    """Memory after a tenth of the taps and after all, over daily rounds of 40 fruit."""
    now = [dt.datetime.now(dt.UTC)]
    make_trial(folder, 40, 0)
    screen.open(folder, lambda: now[0])
    readings = []
    records = simulate_trial(1, fruit_per_treatment=20, days=range(1, taps // 120 + 2))
    for number, record in enumerate(itertools.islice(records, -(-taps // 3))):
        now[0] += dt.timedelta(days=number and record.fruit == "C01")
        screen.tab.do(lambda round, r=record: round.masses.give(r.mass_g, sure=True))
        for capture in record.captures():
            screen.painted.clear()
            screen.tab.station.tap(capture, "simulated")
            screen.until(lambda: screen.painted)
        readings.append(psutil.Process().memory_info().rss / 1e6)
    assert screen.workspace.trial.taps.count >= taps
    return readings[len(readings) // 10], readings[-1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large-trial", type=int, default=20_000, metavar="TAPS")
    parser.add_argument("--memory", type=int, default=2000, metavar="TAPS")
    parser.add_argument("--fruit", type=int, default=20, help="fruit to time in each trial")
    options = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PAPAYA_HOME"] = scratch
        application = QApplication([])
        apply_theme("light")
        screen = Screen()
        # As the program does when it opens its window.
        sys.setswitchinterval(SWITCH_INTERVAL_S)
        gc.freeze()
        if options.memory:
            early, late = resident_mb(screen, Path(scratch, "long"), options.memory)
            what = f"memory, from tap {options.memory // 10:,} to tap {options.memory:,}"
            rows.append((what, "flat", f"{early:.0f} MB to {late:.0f} MB"))
        for fruit, days in (
            ((40, 0), (200, -(-options.large_trial // 600))) if options.fruit else ()
        ):
            folder = Path(scratch, f"{fruit}-{days}")
            today = make_trial(folder, fruit, days)
            size = f"a trial of {3 * fruit * days:,} taps" if days else "a new trial"
            rows.append((f"open {size} and offer its round", "1 s", f"{screen.open(folder):.2f} s"))
            # As the technician weighs the first fruit, the trial's mode is worked out.
            weighed = time.monotonic() + WEIGHING_S
            screen.until(lambda weighed=weighed: time.monotonic() > weighed)
            times = latencies_ms(screen, today[: options.fruit])
            median, most = np.percentile(times, [50, 95])
            figures = f"median {median:.0f} ms, 95% {most:.0f} ms, slowest {max(times):.0f} ms"
            rows.append((f"last sample to screen, {size}", "50 ms", figures))
        screen.close()
        print(f"Simulated data, on Qt's {application.platformName()} platform.\n")
    print_table(["what", "target", "measured"], rows)


if __name__ == "__main__":
    main()
