"""``papaya analyze`` as a whole process: against the lab's Octave script, and its memory."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.draws import RATE_HZ, draw, hum
from benchmarks.harness import (
    PAPAYA,
    SHARED,
    best_seconds,
    command_seconds,
    print_table,
    seconds_and_megabytes,
)
from papaya_acoustic.audio.captures import read_captures
from papaya_acoustic.taps.simulate import TrueMode, ring, simulate_tap, simulate_trial


def write_trial(folder, rng, count):
    """One-tap files of a freshly simulated trial, and the rows of its sheet."""
    folder.mkdir()
    rows = []
    for record in simulate_trial(int(rng.integers(2**32)), fruit_per_treatment=-(-count // 84)):
        for number, capture in enumerate(record.captures()[: count - len(rows)]):
            name = f"{record.fruit}_d{record.day:02d}_{number}.wav"
            soundfile.write(folder / name, capture.samples, capture.rate_hz)
            rows.append((name, record.fruit, record.treatment, record.day, record.mass_g))
    return rows


def write_sheet(path, rows):
    lines = ["file,fruit,treatment,day,mass_g", *(",".join(map(str, row)) for row in rows)]
    path.write_text("\n".join(lines))
    return path


def octave_seconds(scratch, folder):
    script = SHARED / "baselines/paper_pipeline.m"
    # Octave is faster on one thread, so that is the figure to beat.
    octave = ["env", "OMP_NUM_THREADS=1", "octave-cli", "-q", script, folder, scratch / "o.csv"]
    return command_seconds(octave, 1)


def speed(scratch, folder, rows):
    analyze = [*PAPAYA, "analyze", folder, "-o", scratch / "taps.csv"]
    sheet = write_sheet(folder / "sheet.csv", rows)
    octave_s = octave_seconds(scratch, folder)
    files = f"{len(rows):,} files"
    yield f"{files}, Octave", "", f"{octave_s:.2f} s"
    reading_s = best_seconds(lambda: [path.read_bytes() and None for path in folder.iterdir()])
    yield f"{files}, reading them alone", "", f"{reading_s:.2f} s"
    python = f"import papaya_acoustic as p; p.analyze({str(folder)!r}, job=p.Job(on_note=str))"
    for name, target, command in (
        ("`--method paper`", "10×", [*analyze, "--method", "paper"]),
        ("modal", "4×", analyze),
        ("modal, following a mode by a sheet", "4×", [*analyze, "--sheet", sheet]),
        ("modal, from Python to a DataFrame", "", [sys.executable, "-c", python]),
    ):
        seconds = command_seconds(command)
        yield f"{files}, {name}", target, f"{seconds:.2f} s, {octave_s / seconds:.1f}×"
    one_s = command_seconds([*PAPAYA, "analyze", folder / rows[0][0]], 7)
    scipy_s = command_seconds([sys.executable, "-c", "import scipy.signal"], 7)
    yield (
        "one file, over `import scipy.signal`",
        "0.5",
        f"{one_s:.2f} / {scipy_s:.2f} s = {one_s / scipy_s:.2f}",
    )


def real_knocks(scratch, rng, count):
    """The durians' knocks, over and over. Each copy has its own gain and dither, so all differ."""
    paths = sorted((SHARED / "data/real-taps/durian").iterdir())
    knocks = [capture.samples for path in paths for capture in read_captures(path)]
    (folder := scratch / "knocks").mkdir()
    for number in range(count):
        samples = rng.uniform(0.7, 1) * knocks[number % len(knocks)] + rng.normal(0, 3e-5, 4096)
        soundfile.write(folder / f"{number}.wav", np.clip(samples, -1, 1), RATE_HZ)
    return against_octave(scratch, folder, f"{count:,} real knocks on durians")


def against_octave(scratch, folder, name):
    octave_s = octave_seconds(scratch, folder)
    analyze = [*PAPAYA, "analyze", folder, "-o", scratch / "taps.csv", "--method"]
    times = (command_seconds([*analyze, method], 2) for method in ("paper", "modal"))
    return name, f"{octave_s:.1f} s", *(f"{s:.2f} s, {octave_s / s:.1f}×" for s in times)


def harder_taps(scratch, rng, count):
    """Taps that cost the fit more than four modes in white noise do."""

    def upper_modes():
        modes = rng.uniform((650, 0.01, -22), (1900, 0.04, -8), (4, 3))
        return 0.3 * ring([TrueMode(*mode) for mode in modes], lead_s=0.005, contact_s=0.0005)

    for name, options in {
        "room rumble": lambda: {"coloured": True},
        "faint hum": lambda: {"extra": hum(rng) / 10},
        "loud hum": lambda: {"extra": hum(rng)},
        "eight modes": lambda: {"extra": upper_modes()},
    }.items():
        (folder := scratch / name).mkdir()
        for number in range(count):
            samples = draw(rng, 35, **options()).capture.samples
            soundfile.write(folder / f"{number}.wav", samples, RATE_HZ)
        yield against_octave(scratch, folder, f"{count:,} simulated, with {name}")


def memory(scratch, folder, rows, rng):
    archive, everything = scratch / "archive", []
    for copy in range(10):
        (archive / str(copy)).mkdir(parents=True)
        for name, fruit, *rest in rows:
            os.link(folder / name, archive / str(copy) / name)
            everything.append((f"{copy}/{name}", f"{copy}{fruit}", *rest))
    sheet = write_sheet(archive / "sheet.csv", everything)
    with soundfile.SoundFile(scratch / "hour.wav", "w", 44100, 1) as hour:
        for _ in range(3600):
            hour.write(simulate_tap(rng, rng.uniform(200, 400), length=44100, lead_s=0.5))
    for name, words in (
        (f"{len(everything):,} files", [archive]),
        (f"{len(everything):,} files with a sheet", [archive, "--sheet", sheet]),
        ("one hour with 3,600 taps", [scratch / "hour.wav"]),
    ):
        command = [*PAPAYA, "analyze", *words, "-o", scratch / "taps.csv"]
        seconds, megabytes = seconds_and_megabytes(command)
        yield name, "500 MB", f"{megabytes:.0f} MB, {seconds:.1f} s"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=10_000)
    parser.add_argument("--all", action="store_true", help="harder simulated taps, and memory")
    options, rng = parser.parse_args(), np.random.default_rng()
    count = options.files
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        header = ["one-tap files", "Octave", "`--method paper`", "modal"]
        print_table(header, [real_knocks(scratch, rng, count)])
        rows = write_trial(scratch / "taps", rng, count)
        print_table(
            ["simulated taps", "target", "measured"], speed(scratch, scratch / "taps", rows)
        )
        if options.all:
            print_table(header, harder_taps(scratch, rng, count))
            header = ["memory, with the workers'", "target", "measured"]
            print_table(header, memory(scratch, scratch / "taps", rows, rng))
