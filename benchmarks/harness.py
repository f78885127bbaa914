"""What every benchmark shares: timing, peak memory and the table."""

import contextlib
import subprocess
import sys
import time
from pathlib import Path

import psutil

SHARED = Path(__file__).resolve().parents[2] / "shared"
PAPAYA = [sys.executable, "-m", "papaya_acoustic"]


def best_seconds(work, repeats=3):
    """The shortest wall time of ``work()``."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)


def command_seconds(command, repeats=3):
    """The shortest wall time of a whole process."""
    words = list(map(str, command))
    return best_seconds(lambda: subprocess.run(words, check=True, capture_output=True), repeats)


def seconds_and_megabytes(command):
    """A process's wall time, and the peak of the resident memory of it and its workers together."""
    quiet, started = subprocess.DEVNULL, time.perf_counter()
    process = psutil.Popen(list(map(str, command)), stdout=quiet, stderr=quiet)
    peak = 0
    while process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.02)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - started, peak / 1e6


def print_table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print()
