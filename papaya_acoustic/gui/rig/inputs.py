"""Choosing the sound input and the balance. The choices are remembered, and shared by the tabs."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QWidget

from papaya_acoustic.errors import PapayaError, explain
from papaya_acoustic.files.preferences import recall, remember
from papaya_acoustic.gui.kit import button, in_background
from papaya_acoustic.gui.rig.meter import LevelMeter
from papaya_acoustic.instruments import PROTOCOLS, Device, find_device, list_devices, list_ports

__all__ = ["BalanceChooser", "DeviceChooser", "LevelMeter"]

_LINES = ["9600-8N1", "9600-8O1", "9600-7E1", "4800-8N1", "2400-7E1", "2400-7N2", "1200-7O1"]


def _combo(name: str, letters: int, editable: bool = False) -> QComboBox:
    """A list whose width does not follow its longest entry."""
    combo = QComboBox(minimumContentsLength=letters, editable=editable)
    combo.setAccessibleName(name)
    combo.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    combo.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
    return combo


class DeviceChooser(QWidget):
    """The inputs, and a button that looks for new ones.

    ``label`` is the chosen input's: the remembered one, even while it is unplugged, or else the
    system's default. It is ``None`` until one is known; ``trouble`` then says why, if anything is
    wrong. ``changed`` comes when either changes.
    """

    changed = Signal()

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.label: str | None = self._remembered()
        self.trouble = ""
        self._devices: list[Device] | None = None
        self.combo = _combo("Sound input", 14)
        self.combo.setPlaceholderText("Looking for inputs…")
        self.combo.activated.connect(self._picked)
        self.rescan_button = button("Rescan", self.rescan)
        self.rescan_button.setToolTip("Look for inputs that have been plugged in")
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self.combo, 1)
        row.addWidget(self.rescan_button)
        self.setFocusProxy(self.combo)

    def rescan(self, afresh: bool = True) -> None:
        """List the inputs again; ``afresh`` finds those that were plugged in since."""
        in_background(self, lambda: list_devices(afresh), self._listed, self._failed)

    def choose(self, label: str) -> None:
        """Choose the input with this ``label``, and remember it."""
        remember("device", label)
        self._show(label)

    def showEvent(self, event: QShowEvent) -> None:
        # Quietly, so that the tab's own showEvent, which follows, opens the right input once.
        self.label = self._remembered() or self.label
        super().showEvent(event)
        if not event.spontaneous():
            self.rescan(afresh=False)

    @staticmethod
    def _remembered() -> str | None:
        label = recall("device")
        return label if isinstance(label, str) and label else None

    def _picked(self, index: int) -> None:
        self.choose(self.combo.itemData(index))

    def _listed(self, devices: list[Device]) -> None:
        self._devices = devices
        try:
            # The default is remembered too: tomorrow's may be the built-in microphone.
            self.choose(self.label or find_device(None, devices).label)
        except PapayaError as error:
            self._failed(error)

    def _failed(self, error: BaseException) -> None:
        self.combo.setPlaceholderText("Choose an input" if self._devices else "None")
        self._show(self.label, explain(error))

    def _show(self, label: str | None, trouble: str = "") -> None:
        self.combo.clear()
        for device in self._devices or []:
            self.combo.addItem(device.label, device.label)
        if label:
            try:
                shown = find_device(label, self._devices or []).label
            except PapayaError:
                self.combo.addItem(f"{label} (not there)", shown := label)
            self.combo.setCurrentIndex(self.combo.findData(shown))
        self.combo.view().setMinimumWidth(self.combo.view().sizeHintForColumn(0) + 24)
        if (label, trouble) != (self.label, self.trouble):
            self.label, self.trouble = label, trouble
            self.changed.emit()


class BalanceChooser(QWidget):
    """The balance's protocol, port and serial setting. ``choice`` is those three, or ``None``."""

    changed = Signal()

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.choice: tuple[str, str, str] | None = None
        self.protocol = _combo("Balance", 14)
        self.protocol.addItem("No balance", "")
        for name, protocol in PROTOCOLS.items():
            self.protocol.addItem(protocol.title, name)
        self.protocol.view().setMinimumWidth(self.protocol.view().sizeHintForColumn(0) + 24)
        self.port = _combo("Balance's serial port", 11, editable=True)
        self.line = _combo("Baud rate, data bits, parity and stop bits", 8, editable=True)
        self.line.addItems(_LINES)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self.protocol, 1)
        self.protocol.activated.connect(self._protocol_picked)
        for combo, example in ((self.port, "Port"), (self.line, "9600-8N1")):
            row.addWidget(combo)
            combo.setToolTip(combo.accessibleName())
            combo.activated.connect(self._edited)
            if typed := combo.lineEdit():
                typed.setPlaceholderText(example)
                typed.editingFinished.connect(self._edited)
        self.setFocusProxy(self.protocol)
        self._recall()

    def choose(self, port: str, protocol: str, line: str = "") -> None:
        """Choose a balance on ``port``, by ``protocol`` and, if not its usual one, ``line``."""
        self._fill(port, protocol, line or PROTOCOLS[protocol].line)
        self._edited()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not event.spontaneous():
            self._recall()
            self._list_ports()

    def _recall(self) -> None:
        match recall("balance"):
            case [str(port), str(protocol), str(line)] if protocol in PROTOCOLS:
                self.choice = (port, protocol, line)
            case _:
                self.choice = None
        self._fill(*(self.choice or ("", "", "")))

    def _fill(self, port: str, protocol: str, line: str) -> None:
        self.protocol.setCurrentIndex(self.protocol.findData(protocol))
        for combo, text in ((self.port, port), (self.line, line)):
            combo.setEditText(text)
            combo.setVisible(bool(protocol))

    def _list_ports(self) -> None:
        def show(paths: list[str]) -> None:
            typed = self.port.currentText()
            self.port.clear()
            self.port.addItems(paths)
            # Never the first port unasked: what is on it may not be a balance.
            self.port.setEditText(typed)

        in_background(self, lambda: [port.path for port in list_ports()], show)

    def _protocol_picked(self) -> None:
        name = self.protocol.currentData()
        self._fill(self.port.currentText(), name, PROTOCOLS[name].line if name else "")
        self._list_ports()
        self._edited()

    def _edited(self) -> None:
        port, protocol = self.port.currentText().strip(), self.protocol.currentData()
        choice = (port, protocol, self.line.currentText().strip()) if port and protocol else None
        if choice != self.choice:
            self.choice = choice
            remember("balance", choice and list(choice))
            self.changed.emit()
