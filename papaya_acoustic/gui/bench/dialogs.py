"""The Bench tab's questions. None stops the round: taps are still taken while one is open."""

import datetime as dt
from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import QLocale, Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMessageBox, QWidget

from papaya_acoustic.bench import loose
from papaya_acoustic.bench.station import Action
from papaya_acoustic.bench.status import Status
from papaya_acoustic.errors import UsageError
from papaya_acoustic.files.preferences import recall, remember
from papaya_acoustic.files.values import parse_number
from papaya_acoustic.gui.kit import PathField, ask_save
from papaya_acoustic.gui.pages import load_now
from papaya_acoustic.gui.trial.form import Form, Values
from papaya_acoustic.jobs import Job
from papaya_acoustic.presets import Preset, save_preset
from papaya_acoustic.taps.settings import parse_band
from papaya_acoustic.trials.store import Trial
from papaya_acoustic.trials.typed_lists import typed_count, typed_date, typed_reading

Do = Callable[[Action], None]

_PAPERS = {"A4, 24 labels of 63.5 × 33.9 mm": "a4", "Letter, 30 labels of 2⅝ × 1 in": "letter"}


def ask_note(parent: QWidget, status: Status, do: Do) -> None:
    """Ask over ``parent`` for a note or a reading on ``status``'s subject, and ``do`` it."""

    def read(values: Values, _: object) -> Values:
        return values | {"value": typed_reading(values["value"]) if values["value"] else None}

    def keep(values: Values) -> None:
        fruit, name = values["fruit"], values["name"]
        if values["note"]:
            do(lambda round: round.notes.add_note(fruit, values["note"]))
        if values["value"] is not None:
            remember("reference", name)
            do(lambda round: round.notes.add_reference(fruit, name, values["value"]))

    text = "Give either, or both. Several readings of one day are all kept, and their mean is used."
    form = Form(parent, "Note or reading", text, read, keep)
    form.line("note", "&Note", "", "Such as: bruise near the stalk")
    form.line("value", "&Reading", "", "Such as 41.5")
    form.line("name", "&What it is", recall("reference", "Force (N)"))
    form.choice("fruit", "&Fruit", status.standing, status.subject or "", editable=False).ask()


def ask_remove(parent: QWidget, status: Status, do: Do) -> None:
    """Ask over ``parent`` why the fruit that ``status`` has in large type leaves, and ``do`` it."""

    def remove(values: Values) -> None:
        do(lambda round: round.moves.remove(values["fruit"], values["why"]))

    text = "It leaves the trial from today. Its readings so far still count."
    form = Form(parent, "Remove a fruit", text, lambda values, _: values, remove, "Remove")
    form.line("why", "&Reason", "", "Such as: mouldy")
    staying = [id for id, standing in status.standing.items() if standing != "left"]
    chosen = status.fruit or status.subject or ""
    form.choice("fruit", "&Fruit", staying, chosen, editable=False).ask()


def ask_labels(parent: QWidget, trial: Trial) -> None:
    """Ask over ``parent`` how to label ``trial``'s fruit. Write the PDF, and open it."""
    if not (path := ask_save(parent, "Save the labels", f"{trial.name}-labels.pdf", "PDF (*.pdf)")):
        return

    def write(values: Values, job: Job) -> None:
        load_now("papaya_acoustic.workflows.labels:labels")(
            trial,
            path,
            fruit=values["fruit"],
            copies=typed_count(values["copies"]),
            paper=_PAPERS[values["paper"]],
            job=job,
        )

    def show(_: None) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(path))

    text = "Each label has a fruit's id as a barcode. Print the sheets at their actual size."
    form = Form(parent, "Labels", text, write, show)
    form.line("fruit", "&Fruit", "", "All; or such as C01..C05")
    form.line("copies", "&Labels for each", 1)
    a4, letter = _PAPERS
    in_inches = QLocale().measurementSystem() == QLocale.MeasurementSystem.ImperialUSSystem
    form.choice("paper", "&Paper", _PAPERS, letter if in_inches else a4, editable=False).ask()


def ask_to_keep(parent: QWidget, trial: Trial, keep: Callable[[Path, dt.date], None]) -> None:
    """Ask over ``parent`` for a folder and a harvest date, to ``keep`` ``trial``'s loose taps."""

    def read(values: Values, _: Job) -> tuple[Path, dt.date]:
        name, harvested = values["name"], typed_date(values["harvested"])
        if not (name and values["folder"]):
            raise UsageError("Give the trial a name, and say which folder to keep it in.")
        if name.endswith(".") or not set(name).isdisjoint('<>:"/\\|?*'):
            raise UsageError(f"{name!r} cannot name a folder. Use letters, digits and hyphens.")
        loose.check_keep(trial, path := values["folder"][0] / name, harvested)
        return path, harvested

    def done(answer: tuple[Path, dt.date]) -> None:
        remember("trials_folder", str(answer[0].parent))
        keep(*answer)

    folder = PathField("folder")
    folder.set_path(str(recall("trials_folder", Path.home())))
    text = "These fruit and their taps become the trial's first round. More fruit can be added."
    form = Form(parent, "Keep as a trial", text, read, done, "Keep")
    form.line("name", "&Name", f"trial-{dt.date.today()}").add("folder", "Keep it &in", folder)
    form.line("harvested", "&Harvest date", dt.date.today(), "2027-01-31").ask()


def ask_preset(parent: QWidget, like: Preset, use: Callable[[Preset], None]) -> None:
    """Ask over ``parent`` for a kind of fruit, starting from ``like``. Save and ``use`` it."""

    def save(values: Values, _: Job) -> Preset:
        try:
            loss, fall, in_all = (parse_number(values[n]) or 0 for n in ("loss", "fall", "in_all"))
        except ValueError:
            raise UsageError("Give the last three as numbers, such as 2.5.") from None
        preset = Preset(values["name"], parse_band(values["band"]), loss / 100, fall / 100, in_all)
        save_preset(preset)
        return preset

    text = "Keep the limits wide: they are the most that can happen, not what usually does."
    form = Form(parent, "Your own kind of fruit", text, save, use)
    form.line("name", "&Name", "", "Such as: Hass")
    form.line("band", "&Band for f2 (Hz)", "{:g}-{:g}".format(*like.band_hz))
    form.line("loss", "Most &mass lost in a day (%)", f"{100 * like.mass_loss_per_day:g}")
    form.line("fall", "Most &fall of f2 in a day (%)", f"{100 * like.f2_fall_per_day:g}")
    form.line("in_all", "First f2 over &last, at most", f"{like.f2_fall_in_all:g}").ask()


def offer(
    parent: QWidget, title: str, text: str, choices: Mapping[str, Callable[[], None]]
) -> None:
    """Ask ``text`` over ``parent``, under ``title``, with a button for each of the ``choices``.

    Enter, which a scanner types, cancels.
    """
    box = QMessageBox(QMessageBox.Icon.Question, title, text, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for name, act in choices.items():
        made = box.addButton(name.replace("&", "&&"), QMessageBox.ButtonRole.AcceptRole)
        made.clicked.connect(lambda *_, act=act: act())
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.open()
