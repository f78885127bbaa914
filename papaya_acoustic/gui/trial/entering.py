"""The Trial tab's forms that enter notes, readings, lists and recordings.

Each function takes an ``Editor``, opens its form, and returns that.
"""

from papaya_acoustic.errors import UsageError
from papaya_acoustic.gui.kit import TABLES, PathField
from papaya_acoustic.gui.trial.editor import Editor, changes_text
from papaya_acoustic.gui.trial.form import Form, Values
from papaya_acoustic.jobs import Job
from papaya_acoustic.trials.store.types import DESTROYED
from papaya_acoustic.trials.store.wording import reading_name
from papaya_acoustic.trials.typed_lists import (
    named_fruit,
    typed_reading,
    typed_when,
)
from papaya_acoustic.trials.typed_lists.fruit import pasted_fruit
from papaya_acoustic.trials.typed_lists.plan import USUAL_READINGS
from papaya_acoustic.workflows import importing
from papaya_acoustic.workflows.trial import listed_fruit
from papaya_acoustic.workflows.trial_lists import import_readings, update_fruit


def note(editor: Editor) -> Form:
    """Add a note."""

    def save(values: Values) -> int:
        return editor.trial.logbook.add_note(
            values["fruit"], values["note"], typed_when(values["day"])
        )

    form = editor.form("Add a note", "It is exported beside the day's taps.", save)
    return editor.which(form.line("note", "&Note")).ask()


def reference(editor: Editor) -> Form:
    """Add one reading by another method."""

    def save(values: Values) -> int:
        value, on = typed_reading(values["value"]), typed_when(values["day"])
        return editor.trial.logbook.add_reference(values["fruit"], values["name"], value, on)

    usual = [*editor.trial.protocol.destructive_readings, "force_n", "brix"]
    kinds = list(dict.fromkeys(map(reading_name, usual)))
    text = "Its name becomes a column. Several readings of one kind in a day give their mean."
    form = editor.form("Add a reading", text, save).line("value", "&Value")
    return editor.which(form.choice("name", "&Name", kinds, kinds[0])).ask()


def paste_masses(editor: Editor) -> Form:
    """Enter many masses."""

    def save(values: Values) -> int:
        on, sheet = typed_when(values["day"]), next(iter(values["sheet"]), None)
        return editor.correct(on=on, pasted_masses=values["masses"] or " ", masses=sheet)

    text = (
        "Paste a fruit and its mass on each line, or bare masses in the order of the round. "
        "With headings (fruit, day, mass), the list may cover many days."
    )
    form = editor.form("Paste masses", text, save).lines(
        "masses", "&Masses", "C01  190.5\nC02  201"
    )
    form.add("sheet", "Or from a &sheet", PathField(filters=TABLES))
    return editor.which_day(form).ask()


def import_recordings(editor: Editor) -> Form:
    """Import old recordings."""

    def work(values: Values, job: Job) -> str:
        given = {"sheet": next(iter(values["sheet"]), None), "pattern": values["pattern"]}
        return str(importing.import_recordings(editor.trial, values["paths"], **given, job=job))

    text = "Every tap found is copied into the trial. One that is there already is passed over."
    form = editor.long_form("Import recordings", text, work, "Import")
    form.add("paths", "&Recordings", PathField("any", several=True))
    form.add("sheet", "Sample &sheet", PathField(filters=TABLES))
    # A stopped import keeps the taps that it has stored.
    form.rejected.connect(lambda: editor.on_change("", []))
    return form.line("pattern", "Or a &pattern", "", "{fruit}_d{day}_{tap}").ask()


def paste_readings(editor: Editor) -> Form:
    """Enter force, Brix and the like for many fruit."""

    def work(values: Values, job: Job) -> str:
        changes = import_readings(
            editor.trial,
            next(iter(values["sheet"]), None),
            pasted=values["readings"],
            on=typed_when(values["day"], required=False),
            names=values["names"],
            destroyed=values["destroyed"],
            job=job,
        )
        return changes_text(changes)

    text = (
        "Paste a fruit and its readings on each line. With headings (fruit, day, Force (N), Brix), "
        "the list may cover many days. It replaces those fruit's earlier readings of the day."
    )
    kinds = editor.trial.protocol.destructive_readings or USUAL_READINGS
    form = editor.long_form("Enter force, Brix and the like", text, work)
    form.lines("readings", "&Readings", "C01  41.5\nC02  38.2")
    form.line("names", "With no headings, they &are", ", ".join(kinds))
    form.add("sheet", "Or from a &sheet", PathField(filters=TABLES))
    return editor.which_day(form).tick("destroyed", "These fruit were des&troyed", False).ask()


def paste_factors(editor: Editor) -> Form:
    """Enter the factors of many fruit."""

    def work(values: Values, job: Job) -> str:
        sheet = next(iter(values["sheet"]), None)
        if not (fruit := listed_fruit(pasted_fruit(values["fruit"], job), sheet=sheet, job=job)):
            raise UsageError("Paste a list of fruit with their factors, or choose a sheet.")
        return changes_text(update_fruit(editor.trial, fruit, add=False, job=job))

    text = "Start with headings. Each fruit takes the levels given; an empty cell changes nothing."
    form = editor.long_form("Enter factors", text, work)
    form.lines("fruit", "&Fruit", "fruit, cultivar, box\nC01..C10, Solo, 1\nC11..C20, Maradol, 2")
    return form.add("sheet", "Or from a &sheet", PathField(filters=TABLES)).ask()


def drop(editor: Editor) -> Form:
    """Take fruit out of the rounds, or bring the selected one back."""
    trial, selected = editor.trial, editor.trial.fruit.find(editor.fruit)

    def bring_back(values: Values) -> int:
        return trial.fruit.bring_back(named_fruit(trial, values["fruit"]))

    def leave(values: Values) -> int:
        ids = named_fruit(trial, values["fruit"])
        return trial.fruit.leave(ids, values["why"], typed_when(values["day"]))

    if selected and selected.left_on:
        text = f"{selected.id} left on {selected.left_on}: {selected.left_reason}."
        return editor.which_fruit(editor.form("Bring back a fruit", text, bring_back)).ask()
    text = "It leaves the rounds from that day. Its taps stay in every result."
    form = editor.form("Drop a fruit", text, leave)
    form.choice("why", "&Reason", ["mouldy", DESTROYED, "damaged"], "mouldy")
    editor.which_fruit(form)
    return form.line("day", "&Day", trial.calendar.date_of(), "Days since harvest, or a date").ask()
