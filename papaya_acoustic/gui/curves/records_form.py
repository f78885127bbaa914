"""The part of the form that Curves and Grader share: which records, and what to learn from what."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QComboBox,
    QFormLayout,
    QListWidget,
    QListWidgetItem,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from papaya_acoustic import columns
from papaya_acoustic.errors import UsageError
from papaya_acoustic.gui.kit import (
    TABLES,
    Banner,
    FactorPicker,
    Latest,
    PathField,
    TaskBar,
    factor_levels,
    label,
    scrolling,
)
from papaya_acoustic.gui.workspace import Workspace
from papaya_acoustic.jobs import Job
from papaya_acoustic.learning import dataset
from papaya_acoustic.learning import features as choices
from papaya_acoustic.workflows.inputs import load_records

_POOL = {"pool": True}
_NAME = Qt.ItemDataRole.UserRole


@dataclass(frozen=True)
class RecordsPreview:
    """The records, and what can be chosen from them."""

    records: pd.DataFrame
    treatments: list[str]
    features: list[str]
    targets: list[str]
    factors: dict[str, list[str]]
    weighed: bool
    simulated: bool
    notes: list[str]


def _preview(sources: list[Path], with_table: Path | None) -> RecordsPreview:
    notes: list[str] = []
    job = Job(on_note=notes.append)
    loaded = load_records(sources, with_table=with_table, job=job)
    records, usual = loaded.frame, dataset.USUAL_FEATURES
    features = choices.feature_choices(records)
    return RecordsPreview(
        records,
        dataset.treatment_names(records),
        sorted(features, key=lambda name: usual.index(name) if name in usual else len(usual)),
        choices.target_choices(records),
        {name: own for name, own in factor_levels(records).items() if name != "treatment"},
        dataset.with_masses_if_taken(records, job),
        loaded.simulated,
        notes,
    )


class RecordsForm(QWidget):
    """``changed`` comes when ``preview`` is new, or another treatment or feature is chosen.

    ``comparing`` is for curves, which take each treatment apart and several features at once.
    ``rows`` takes a tab's further fields.
    """

    changed = Signal()
    _outdated = Signal()

    def __init__(self, workspace: Workspace, comparing: bool) -> None:
        super().__init__()
        self._workspace, self._comparing = workspace, comparing
        self._followed: list[Path] = []
        self._latest, self._to_load = Latest(self), False
        self.preview: RecordsPreview | None = None
        self.sources = PathField("any", several=True, placeholder="Trials or tables")
        self.table = PathField(filters=TABLES, placeholder="Optional: joined by fruit and day")
        self.banner = Banner()
        self.treatment, self.target = choice_box(), choice_box()
        self.factors = FactorPicker(can_set_apart=comparing)
        self.features = QListWidget()
        self.features.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.features.setFixedHeight(9 * self.fontMetrics().height() + 4)

        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.rows = QFormLayout(self)
        self.rows.setContentsMargins(0, 0, 6, 0)
        self.rows.setVerticalSpacing(5)
        for text, field in (("&Taps", self.sources), ("&Your own table", self.table)):
            caption = label(text, bold=True)
            caption.setBuddy(field)
            self.rows.addRow(caption)
            self.rows.addRow(field)
        self.rows.addRow(self.banner)
        self.rows.addRow("Treat&ment", self.treatment)
        self.rows.addRow(self.factors)
        self.rows.addRow("&Learn", self.target)
        self.rows.addRow("Fr&om", self.features)

        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._load)
        for field in (self.sources, self.table):
            field.changed.connect(self._reload)
        self.treatment.currentIndexChanged.connect(self.changed)
        self.factors.changed.connect(self.changed)
        self.target.currentIndexChanged.connect(self.changed)
        self.features.itemChanged.connect(self.changed)
        workspace.source_changed.connect(self._follow)
        workspace.trial_changed.connect(self._trial_changed)
        self._show(None)
        self._follow()

    def guard(
        self, task: TaskBar, has_result: Callable[[], object], forget: Callable[[], None]
    ) -> None:
        """Keep a tab's results honest.

        Other taps end its ``task`` and call ``forget``. A change to the trial is said, while the
        task runs or ``has_result``.
        """

        def warn() -> None:
            if task.busy or has_result():
                text = "The trial has changed since this was started. Run it again to catch up."
                task.notes.append(text)
                task.banner.warning(text)

        self._outdated.connect(warn)
        for field in (self.sources, self.table):
            field.changed.connect(task.forget)
            field.changed.connect(forget)

    def paths(self) -> tuple[list[Path], Path | None]:
        """The taps and the user's table, for work that is about to start."""
        if not self.sources.paths():
            raise UsageError("Choose a trial or a taps.csv under Taps first.")
        return self.sources.paths(), self.table.path()

    def options(self) -> dict[str, Any]:
        """The arguments that ``curves`` and ``train`` have in common."""
        sources, table = self.paths()
        if self.preview and not self.checked_features():
            raise UsageError("Tick at least one feature to learn from.")
        return {
            "sources": sources,
            "with_table": table,
            "target": self.target.currentData(),
            "features": self.checked_features(),
            "where": self.factors.where(),
            **({"by": self.factors.by()} if self._comparing else {}),
            **(self.treatment.currentData() or {}),
        }

    def beside(self, action: QWidget) -> QWidget:
        """A tab's left side: this form, which may scroll, over a button that stays in sight."""
        side = QWidget()
        side.setFixedWidth(54 * self.fontMetrics().averageCharWidth())
        column = QVBoxLayout(side)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(scrolling(self), 1)
        column.addWidget(action)
        return side

    def checked_features(self) -> list[str]:
        """The names of the features that are ticked."""
        ticked = [item for item in self._items() if item.checkState() == Qt.CheckState.Checked]
        return [item.data(_NAME) for item in ticked]

    def check_features(self, names: list[str] | tuple[str, ...] | None = None) -> None:
        """Tick these features, or the usual ones."""
        if names is None:
            weighed = self.preview is None or self.preview.weighed
            several = dataset.USUAL_FEATURES if weighed else dataset.PAPER_FEATURES
            names = several if self._comparing else ["firmness_index" if weighed else "f2_hz"]
        self.features.blockSignals(True)
        for item in self._items():
            wanted = item.data(_NAME) in names
            item.setCheckState(Qt.CheckState.Checked if wanted else Qt.CheckState.Unchecked)
        self.features.blockSignals(False)
        self.changed.emit()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._to_load:
            self._soon.start()

    def _items(self) -> list[QListWidgetItem]:
        return [self.features.item(row) for row in range(self.features.count())]

    def _follow(self) -> None:
        """Take up the window's latest taps, unless the user has chosen others here."""
        if self._workspace.source and self.sources.paths() in ([], self._followed):
            self._followed = [self._workspace.source]
            self.sources.set_paths(self._followed)
            self._reload()

    def _trial_changed(self) -> None:
        trial = self._workspace.trial
        if trial and trial.path.resolve() in [path.resolve() for path in self.sources.paths()]:
            self._reload()
            self._outdated.emit()

    def _reload(self) -> None:
        # A hidden tab waits, or every tap at the bench would read the whole trial again.
        self._to_load = True
        if self.isVisible():
            self._soon.start()

    def _load(self) -> None:
        self._to_load = False
        sources, table = self.sources.paths(), self.table.path()

        def fail(error: BaseException) -> None:
            self._show(None)
            self.banner.error(error)

        if sources:
            self._latest.run(lambda: _preview(sources, table), self._show, fail)
        else:
            self._latest.drop()
            self._show(None)

    def _show(self, preview: RecordsPreview | None) -> None:
        before, checked = self.preview, self.checked_features()
        self.preview = preview
        self.banner.warning("\n".join(preview.notes if preview else []))
        names = preview.treatments if preview else []
        entries: dict[str, Any] = {"Each apart" if self._comparing else "Choose one…": None}
        if len(names) > 1:
            entries |= {name or dataset.UNNAMED: {"treatment": name} for name in names}
            entries["All, pooled"] = _POOL
        elif names:
            entries = {names[0] or dataset.UNNAMED: None}
        # A lone treatment was no choice of the user's.
        refill(self.treatment, entries, keep=self.treatment.count() > 1)
        targets = preview.targets if preview else []
        undated = preview and targets and preview.records["day"].isna().all()
        days: dict[str, str | None] = {} if undated else {"Days since harvest": None}
        refill(self.target, days | {columns.label(name): name for name in targets})
        self.factors.show_factors(preview.factors if preview else {})
        self.features.clear()
        for name in preview.features if preview else []:
            item = QListWidgetItem(columns.label(name))
            item.setData(_NAME, name)
            self.features.addItem(item)
        alike = before and preview and before.weighed == preview.weighed
        kept = [name for name in checked if preview and name in preview.features]
        self.check_features(kept if alike and kept else None)


def choice_box() -> QComboBox:
    """A list that does not widen the form to fit a user's longest name."""
    policy = QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
    return QComboBox(sizeAdjustPolicy=policy, minimumContentsLength=12)


def refill(box: QComboBox, choices: dict[str, Any], keep: bool = True) -> None:
    """Give ``box`` new ``choices``, silently, and ``keep`` the chosen one if it is still there."""
    chosen = box.currentText()
    box.blockSignals(True)
    box.clear()
    for text, data in choices.items():
        box.addItem(text, data)
    box.setCurrentIndex(max(0, box.findText(chosen)) if keep else 0)
    box.blockSignals(False)
