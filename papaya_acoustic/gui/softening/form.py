"""The Softening tab's options, offered from the records that were chosen."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from papaya_acoustic import columns
from papaya_acoustic.gui.curves.records_form import choice_box, refill
from papaya_acoustic.gui.kit import FactorPicker, Latest, PathField, factor_levels, label
from papaya_acoustic.softening.calibration import LINE, POWER
from papaya_acoustic.softening.groups import control_first
from papaya_acoustic.softening.means.layout import FRUIT
from papaya_acoustic.softening.results import treatment_name
from papaya_acoustic.workflows.agreement import reference_columns
from papaya_acoustic.workflows.design import usual_factors
from papaya_acoustic.workflows.softening_study import FEATURES, parse_threshold

_USUAL_UNITS = {"Fruit, unless boxes differ": None, "Fruit": FRUIT}


@dataclass(frozen=True)
class Offer:
    """What can be chosen from some records. ``ranges`` holds each feature's lowest and highest."""

    levels: dict[str, list[str]] = field(default_factory=dict)
    ticked: list[str] = field(default_factory=list)
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    references: list[str] = field(default_factory=list)
    treatments: list[str] = field(default_factory=list)
    fruit: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, records: pd.DataFrame) -> "Offer":
        """The choices in these ``records``."""
        levels, references = factor_levels(records), reference_columns(records)
        features = [name for name in [*FEATURES, *references] if records[name].notna().any()]
        return cls(
            levels=levels,
            ticked=usual_factors(records),
            ranges={name: (records[name].min(), records[name].max()) for name in features},
            references=references,
            treatments=control_first(records["treatment"].unique()),
            fruit=list(filter(None, records["fruit"].unique())),
        )


class OptionsForm(QWidget):
    """``changed`` comes when the user has finished a change, or there are new things to choose."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._offer, self._offering = Offer(), Latest(self)
        self.factors = FactorPicker()
        self.feature, self.unit, self.control = choice_box(), choice_box(), choice_box()
        self.reference, self.curve, self.fruit = choice_box(), choice_box(), choice_box()
        self.unit.setToolTip("What the treatments were given to: single fruit, or whole boxes")
        self.log = QCheckBox("Analyse lo&garithms")
        self.log.setToolTip("For readings, such as force, that scatter more where they are higher")
        refill(self.curve, {"Straight line": LINE, "Power law": POWER})
        self.threshold = QLineEdit(placeholderText="Halfway", clearButtonEnabled=True)
        self.threshold.setToolTip("The value at which a fruit counts as soft")
        self.range = label(muted=True, wrap=True)
        self.back_test = QSpinBox(minimum=1, value=3, prefix="From the first ", suffix=" days")
        self.seed = QSpinBox(maximum=2**31 - 1)
        self.fruit.setToolTip("Whose spectra the report shows")
        self.recordings = PathField("folder", placeholder="If they have moved")

        # Each workflow keyword, with its caption and its field.
        self._fields: dict[str, tuple[str, QWidget]] = {
            "feature": ("F&eature", self.feature),
            "unit": ("U&nit", self.unit),
            "log": ("", self.log),
            "column": ("&Reference", self.reference),
            "curve": ("E&quation", self.curve),
            "control": ("&Control", self.control),
            "threshold": ("Thresho&ld", self.threshold),
            "back_test_days": ("&Back-test", self.back_test),
            "seed": ("&Seed", self.seed),
            "fruit": ("Fr&uit shown", self.fruit),
            "recordings": ("Recor&dings", self.recordings),
        }
        self._rows = QFormLayout(self)
        self._rows.setContentsMargins(0, 0, 0, 0)
        self._rows.setVerticalSpacing(5)
        self._rows.addRow(self.factors)
        for caption, widget in self._fields.values():
            self._rows.addRow(caption, widget)
            if widget is self.threshold:
                self._rows.addRow("", self.range)

        self.feature.currentIndexChanged.connect(self._change_feature)
        for box in (self.feature, self.unit, self.control, self.reference, self.curve):
            box.currentIndexChanged.connect(self.changed)
        for typed in (self.threshold, self.back_test, self.seed):
            typed.editingFinished.connect(self.changed)
        self.factors.changed.connect(self.changed)
        self.log.toggled.connect(self.changed)
        self._show(self._offer)

    def offer(self, records: pd.DataFrame | None) -> None:
        """Offer the factors, features and so on of these ``records``, or nothing."""
        if records is None:
            self._offering.drop()
            self._show(Offer())
        else:
            self._offering.run(lambda: Offer.of(records), self._show)

    def show_only(self, options: Collection[str]) -> None:
        """Show the fields of these ``options``, and hide the rest."""
        for option, (_, widget) in self._fields.items():
            needless = widget is self.unit and self.unit.count() <= len(_USUAL_UNITS)
            self._rows.setRowVisible(widget, option in options and not needless)
        self._rows.setRowVisible(self.range, "threshold" in options)

    def values(self, options: Collection[str]) -> dict[str, Any]:
        """The values of these ``options``. Raises ``UsageError`` for one that cannot be read."""
        readers: dict[str, Any] = {
            "threshold": self._threshold,
            "back_test_days": self.back_test.value,
            "log": self.log.isChecked,
            "seed": self.seed.value,
            "recordings": self.recordings.path,
        }
        boxes = {"feature": self.feature, "unit": self.unit, "column": self.reference}
        boxes |= {"curve": self.curve, "control": self.control, "fruit": self.fruit}
        readers |= {option: box.currentData for option, box in boxes.items()}
        values = {option: readers[option]() for option in options}
        # Force that was chosen for its means is not meant to be predicted from itself.
        if "column" in values and values["column"] == values["feature"]:
            values["feature"] = None
        return values

    def by(self, with_treatment: bool) -> list[str]:
        """The factors that are ticked, with or without the treatment."""
        ticked = [name for name in self.factors.by() if with_treatment or name != "treatment"]
        # No factors at all would mean the usual one. The day alone pools the groups.
        return ticked or (self.if_offered("day") if with_treatment else [])

    def if_offered(self, factor: str) -> list[str]:
        """This ``factor`` alone, if the user has had factors to choose from; else none."""
        return [factor] if self._offer.levels else []

    def _threshold(self) -> float | None:
        """The threshold in the feature's own unit, whether typed as shown or in full."""
        if not self.threshold.text().strip():
            return None
        typed, name = parse_threshold(self.threshold.text()), self.feature.currentData()
        scale = columns.describe(name).scale if name else 1
        # On a logarithmic scale, the root of the scale lies halfway between the two readings.
        return typed * scale if abs(typed) < scale**0.5 else typed

    def _change_feature(self) -> None:
        self.threshold.clear()  # it was in another unit
        self._show_range()

    def _show(self, offer: Offer) -> None:
        self._offer, before = offer, self.feature.currentData()
        self.factors.show_factors(offer.levels, ticked=offer.ticked)
        refill(self.feature, {columns.label(name): name for name in offer.ranges})
        if before and before != self.feature.currentData() and offer.ranges:
            self.threshold.clear()
        units = {columns.label(name): name for name in offer.levels if name != "treatment"}
        refill(self.unit, _USUAL_UNITS | units)
        references = {columns.heading(name): name for name in offer.references}
        refill(self.reference, references or {"None in these records": None})
        treatments = {treatment_name(name): name for name in offer.treatments}
        refill(self.control, {"By its name": None} | treatments)
        refill(self.fruit, {"With the most days": None} | {name: name for name in offer.fruit})
        self._show_range()
        self.changed.emit()

    def _show_range(self) -> None:
        name, text = self.feature.currentData(), ""
        if name:
            low, high = self._offer.ranges[name]
            scale = columns.describe(name).scale
            text = f"Readings: {float(f'{low / scale:.3g}'):g} to {columns.quantity(name, high)}"
        self.range.setText(text)
