"""Every analysis, as a command and from Python, at a usual size and at ten times that.

    python -m benchmarks.commands [WORD]...

With words, only the commands that hold one of them are run. Trials are simulated: 20 and 200 fruit,
tapped three times on each of 14 days. Photos are real: 28 and 273 bananas. A command's time is
that of its whole process. Python's is that of a second call, when all has been imported.
"""

import contextlib
import shutil
import sys
import tempfile
from pathlib import Path

import papaya_acoustic as papaya
from benchmarks.harness import PAPAYA, SHARED, best_seconds, print_table, seconds_and_megabytes
from papaya_acoustic.vision import api as vision
from papaya_acoustic.workflows.demo import simulate_into

QUIET = papaya.Job(on_note=lambda _: None)
SOFT = 2_500_000
# With no folder to write them to, the command makes none of the paper's other tables and figures.
BRIEF = {"report": False}
# Each command line, with the function and the arguments that do the same. Some need an earlier one.
CALLS = {
    "analyze trial -o out.csv": (papaya.analyze, "trial"),
    "export trial -o out.csv": (papaya.export, "trial", "out.csv"),
    "export trial -o out.xlsx": (papaya.export, "trial", "out.xlsx"),
    "labels trial -o out.pdf": (papaya.labels, "trial", "out.pdf"),
    "summary trial": (papaya.summary, "trial"),
    "anova trial": (papaya.anova, "trial"),
    f"treatments trial --threshold {SOFT}": (papaya.treatments, "trial", SOFT),
    f"forecast trial --threshold {SOFT}": (papaya.forecast, "trial", SOFT),
    "repeatability trial": (papaya.repeatability, "trial"),
    "reference trial": (papaya.reference, "trial"),
    f"lot trial --at-least {SOFT}": (papaya.lot, "trial", SOFT),
    "curves trial": (papaya.curves, "trial"),
    "train trial --pool -o grader": (papaya.train, "trial", {"pool": True, "output": "grader"}),
    "predict grader trial": (papaya.predict, "grader", "trial"),
    "report trial -o out.pdf": (papaya.report, "trial", "out.pdf"),
    "vision features peel-stage photos": (vision.features, "peel-stage", "photos"),
    "vision train surface-grade photos -o grades": (vision.train, "surface-grade", "photos"),
    "vision train peel-stage photos -o stages": (vision.train, "peel-stage", "photos"),
    "vision predict stages photos": (vision.predict, "stages", "photos"),
    "vision evaluate peel-stage photos": (vision.evaluate, "peel-stage", "photos", BRIEF),
}


def prepare(times):
    simulate_into("trial", seed=times, fruit_per_treatment=10 * times, job=QUIET)
    bananas = SHARED / "data/photos/banana-fayoum"
    for photo in sorted(bananas.rglob("*.jpg"))[:: 10 // times]:
        (folder := Path("photos", photo.parent.name)).mkdir(parents=True, exist_ok=True)
        shutil.copy(photo, folder)


def measure(line):
    function, *arguments = CALLS[line]
    options = arguments.pop() if isinstance(arguments[-1], dict) else {}
    seconds, megabytes = seconds_and_megabytes([*PAPAYA, *line.split()])
    python_s = best_seconds(lambda: function(*arguments, **options, job=QUIET), 1 + (seconds < 4))
    return f"{seconds:.1f} s, {megabytes:.0f} MB", f"{python_s:.2f} s"


if __name__ == "__main__":
    lines = [line for line in CALLS if any(word in line for word in sys.argv[1:] or [""])]
    rows = {line: [f"`{line}`"] for line in lines}
    for times in (1, 10):
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            prepare(times)
            for line in lines:
                rows[line] += measure(line)
    print_table(["", "command", "Python", "ten times: command", "Python"], rows.values())
