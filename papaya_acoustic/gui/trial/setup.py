"""The dialogs that make a trial, add fruit to it, change its plan, and repair it."""

import datetime as dt
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from papaya_acoustic.errors import UsageError
from papaya_acoustic.files.preferences import recall, remember
from papaya_acoustic.gui.kit import TABLES, PathField
from papaya_acoustic.gui.trial.form import Form, Values
from papaya_acoustic.gui.workspace import Workspace
from papaya_acoustic.jobs import Job
from papaya_acoustic.presets import DEFAULT_PRESET, find_preset, list_presets
from papaya_acoustic.taps.settings import METHODS, Settings, parse_band
from papaya_acoustic.trials.storage import EXAMPLE as STORAGE_EXAMPLE
from papaya_acoustic.trials.store import Trial, local_zone
from papaya_acoustic.trials.store.types import BenchProtocol, Change, Fruit
from papaya_acoustic.trials.store.wording import reading_name
from papaya_acoustic.trials.typed_lists import typed_count, typed_date, typed_days, typed_pairs
from papaya_acoustic.trials.typed_lists.fruit import pasted_fruit
from papaya_acoustic.workflows import trial as workflows

_FACTORS = "cultivar: Solo, Maradol\ntreatment: control, 1-MCP, cold"
_LIST = "fruit, treatment, cultivar\nC01..C20, control, Solo\nM01..M20, 1-MCP, Solo"
_HOW = (
    "Name your factors with their levels, and the fruit are listed for you; or paste or open a "
    "list of your own."
)


def new_trial(parent: QWidget, workspace: Workspace) -> Form:
    """Ask over ``parent`` for a new trial, which becomes the ``workspace``'s. Returns the form."""

    def make(values: Values, job: Job) -> Trial:
        name = values["name"]
        if not name or not values["folder"]:
            raise UsageError("Give the trial a name, and say which folder to keep it in.")
        if name.endswith(".") or any(letter in name for letter in '<>:"/\\|?*'):
            raise UsageError(
                f"{name!r} cannot name a folder on every system. Use letters, digits and hyphens."
            )
        path = workflows.new_trial(
            values["folder"][0] / name,
            values["harvested"],
            fruit=_fruit(values, job),
            timezone=values["timezone"],
            settings=Settings(values["method"], parse_band(values["band"])),
            job=job,
            **_plan(values),
        )
        remember("trials_folder", str(values["folder"][0]))
        trial = Trial.open(path, write=True)
        trial.notices += form.task.notes  # the form closes, so the window shows them
        return trial

    today = dt.date.today()
    folder = PathField("folder")
    folder.set_path(str(recall("trials_folder", Path.home())))
    explanation = f"Only a name and a harvest date are needed; the rest can wait. {_HOW}"
    form = Form(parent, "New trial", explanation, make, workspace.use_trial, "Create")
    form.heading("Trial").line("name", "&Name", f"trial-{today}").add(
        "folder", "Keep it &in", folder
    )
    form.line("harvested", "&Harvest date", today, "2027-01-31")
    _ask_for_fruit(form.heading("Fruit"))
    _ask_for_taps(form.next_column().heading("At the bench"), BenchProtocol(), DEFAULT_PRESET.name)
    form.line("band", "&Band for f2 (Hz)", _band_of(DEFAULT_PRESET.name))
    form.choice("method", "&Method", METHODS, editable=False)
    form.line("timezone", "The lab's time &zone", local_zone(), "America/Santiago")
    _ask_for_study(form, "", BenchProtocol(), "")
    kind, band = form.fields["preset"], form.fields["band"]
    if isinstance(kind, QComboBox) and isinstance(band, QLineEdit):
        kind.currentTextChanged.connect(lambda name: band.setText(_band_of(name)))
    return form.ask()


def add_fruit(parent: QWidget, workspace: Workspace) -> Form:
    """Ask over ``parent`` for fruit to add to the ``workspace``'s trial. Returns the form."""
    trial = workspace.trial
    if trial is None:
        return new_trial(parent, workspace)

    def add(values: Values, job: Job) -> None:
        harvested = typed_date(values["harvested"])
        trial.fruit.add(
            replace(
                fruit,
                treatment=fruit.treatment or values["treatment"],
                harvested=fruit.harvested or harvested,
            )
            for fruit in _fruit(values, job)
        )

    explanation = f"{_HOW} The treatment and date below go to fruit that have none."
    form = Form(
        parent, "Add fruit", explanation, add, lambda _: workspace.trial_changed.emit(), "Add"
    )
    _ask_for_fruit(form).choice("treatment", "&Treatment", ["", *trial.fruit.treatments])
    return form.line("harvested", "&Harvest date", trial.calendar.harvested).ask()


def offer_repair(parent: QWidget, workspace: Workspace, path: str | Path) -> Form:
    """Offer over ``parent`` to repair the trial at ``path``, and then open it in ``workspace``."""

    def repair(_: Values, job: Job) -> Trial:
        workflows.repair(path, job=job)
        trial = Trial.open(path, write=True)
        trial.notices += form.task.notes
        return trial

    explanation = (
        f"The database of {path} is damaged. The recordings are untouched. Restore a backup, "
        "or repair it: its spare copy takes its place, and later taps are taken in from their "
        "recordings. The damaged file is kept."
    )
    form = Form(parent, "Damaged trial", explanation, repair, workspace.use_trial, "Repair")
    return form.ask()


def change_plan(
    parent: QWidget, trial: Trial, on_done: Callable[[list[Change], list[str]], object]
) -> Form:
    """Ask over ``parent`` for the plan of ``trial``, and return the form.

    Once it is saved, ``on_done`` gets the changes and any notes.
    """
    due = {one.destroy_day for one in trial.fruit if not one.left_on}
    days = sorted(day for day in due if day is not None)
    stated = {name: trial.fruit.stated_storage(name) for name in ("", *trial.fruit.treatments)}
    storage = "\n".join(f"{n}: {text}" if n else text for n, text in stated.items() if text)
    preset = trial.preset

    def save(values: Values, job: Job) -> list[Change]:
        plan = _plan(values)
        plan["storage"] = dict.fromkeys(stated, "") | plan["storage"]
        if plan["preset"] == preset.name:
            del plan["preset"]  # the trial's own copy stays, on any computer
        if typed_days(plan["destroy_on"]) == days and plan["destroy"] is None:
            del plan["destroy_on"]  # or else saving would draw other fruit
        return workflows.plan_trial(trial, **plan, job=job)

    explanation = (
        "Changes hold from now on. Other destructive days, or a number of fruit for them, share "
        "out anew the fruit that are still in the trial."
    )
    form = Form(
        parent, "Change the plan", explanation, save, lambda made: on_done(made, form.task.notes)
    )
    _ask_for_taps(form.heading("At the bench"), trial.protocol, preset.name)
    return _ask_for_study(
        form, ", ".join(f"{day:g}" for day in days), trial.protocol, storage
    ).ask()


def _ask_for_fruit(form: Form) -> Form:
    form.lines("factors", "Fa&ctors", _FACTORS, 3).line(
        "per_group", "Fruit in each &group", "", "12"
    )
    sheet = PathField(filters=TABLES, placeholder="Columns fruit, treatment, cultivar…")
    return form.lines("fruit", "Or a list of &fruit", _LIST, 4).add("sheet", "Or a &sheet", sheet)


def _ask_for_taps(form: Form, protocol: BenchProtocol, preset: str) -> Form:
    kinds = dict.fromkeys([preset, *(kind.name for kind in list_presets())])
    form.choice("preset", "&Kind of fruit", kinds, preset, editable=False)
    form.line("taps", "&Taps for each fruit", protocol.taps_per_fruit)
    return form.line(
        "positions", "&Positions", ", ".join(protocol.positions), "One spot, or such as A, B, C"
    )


def _ask_for_study(form: Form, days: str, protocol: BenchProtocol, storage: str) -> Form:
    form.heading("Destructive tests and storage")
    form.line("destroy_on", "Destructive &days", days, "None, or such as 0, 3, 6")
    form.line(
        "destroy", "Fruit from &each group", "", "On each of those days; empty shares out all"
    )
    form.tick("random", "Dra&w them at random", True)
    readings = ", ".join(map(reading_name, protocol.destructive_readings))
    form.line("readings", "Their &readings", readings, "Force (N), or such as Force (N), Brix")
    return form.lines("storage", "St&orage", f"cold: {STORAGE_EXAMPLE}\ncontrol: 20 °C", 3, storage)


def _band_of(preset: str) -> str:
    return "{:g}-{:g}".format(*find_preset(preset).band_hz)


def _fruit(values: Values, job: Job) -> list[Fruit]:
    return workflows.listed_fruit(
        pasted_fruit(values["fruit"], job),
        sheet=next(iter(values["sheet"]), None),
        job=job,
        factors=typed_pairs(values["factors"], "cultivar: Solo, Maradol"),
        per_group=typed_count(values["per_group"]) if values["per_group"] else None,
    )


def _plan(values: Values) -> Values:
    """The keywords of ``plan_trial`` that a form's fields give."""
    return {
        **{name: values[name] for name in ("preset", "positions", "destroy_on")},
        "taps": typed_count(values["taps"]),
        "readings": values["readings"] or None,
        "destroy": typed_count(values["destroy"]) if values["destroy"] else None,
        "in_order": not values["random"],
        "storage": typed_pairs(values["storage"], f"cold: {STORAGE_EXAMPLE}"),
    }
