"""Starting the window, saying why where it cannot start, and ending it cleanly."""

import ctypes
import gc
import os
import re
import signal
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from papaya_acoustic.errors import PapayaError, explain

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

_NAME = "Papaya acoustic"
_DEBIAN_PACKAGES = (
    "libegl1 libgl1 libglib2.0-0 libxkbcommon-x11-0 libdbus-1-3 libxcb-cursor0 libxcb-icccm4 "
    "libxcb-keysyms1 libxcb-shape0 libxcb-xkb1 libfontconfig1 fonts-dejavu-core"
)
_WITHOUT_WINDOW = "Every command works without the window: see `papaya --help`."
# Windows' MB_ICONERROR.
_ERROR_ICON = 0x10
# A background thread would otherwise keep the interpreter for 5 ms at each of Qt's calls. Windows
# waits in whole milliseconds (CPython's condvar.h), so with less a waiting thread would spin.
SWITCH_INTERVAL_S = 0.001 if sys.platform == "win32" else 0.0005
# Python's own thresholds: new objects before a collection, and collections before a deeper one.
_YOUNG_OBJECTS, _COLLECTIONS = 700, 10


def launch() -> int:
    """Run the window until it is closed. Returns the exit status: 130 after Ctrl-C."""
    try:
        return _run_window()
    except Exception as error:
        why = explain(error)
        _tell_without_console(why)
        raise PapayaError(why) from error


def _tell_without_console(message: str) -> None:
    """From the Start menu there is no terminal, so a failure would look like nothing happening."""
    if sys.platform == "win32" and sys.__stderr__ is None:
        ctypes.windll.user32.MessageBoxW(None, message, _NAME, _ERROR_ICON)


def _run_window() -> int:
    app = _application()
    from PySide6.QtCore import QTimer

    from papaya_acoustic.gui.window import MainWindow

    sys.setswitchinterval(SWITCH_INTERVAL_S)
    window = MainWindow()
    sys.excepthook = lambda _kind, error, _trace: window.failed.emit(error)
    threading.excepthook = lambda details: window.failed.emit(details.exc_value)
    signal.signal(signal.SIGINT, lambda *_: app.exit(130))
    signal.signal(signal.SIGTERM, lambda *_: app.exit(143))
    # Python handles a signal only while it runs, so the timer also lets Ctrl-C through.
    gc.disable()
    timer = QTimer(interval=100)
    collector = _Collector()  # a connection does not keep its method's object alive
    timer.timeout.connect(collector.collect)
    timer.start()

    window.show()
    window.resume()
    status = app.exec()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    window.close()
    if not window.stopped:
        # The trial is closed and outputs are written whole, so nothing is lost by not waiting.
        import multiprocessing

        for worker in multiprocessing.active_children():
            worker.kill()
        os._exit(status)
    return status


class _Collector:
    """Collects garbage on the window's thread alone: a widget freed on another crashes Qt."""

    def __init__(self) -> None:
        self._modules = 0

    def collect(self) -> None:
        """Collect as much as Python itself would have by now."""
        young, middle, old = gc.get_count()
        if len(sys.modules) != self._modules:
            # What an import makes stays for good, and looking through it would hold the window.
            self._modules = len(sys.modules)
            gc.freeze()
        elif young > _YOUNG_OBJECTS:
            gc.collect(2 if old > _COLLECTIONS else 1 if middle > _COLLECTIONS else 0)


def _application() -> "QApplication":
    try:
        from PySide6.QtCore import QtMsgType, qInstallMessageHandler
        from PySide6.QtGui import QIcon
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise PapayaError(_missing_library(error)) from error
    said: list[str] = []

    def listen(kind: QtMsgType, _context: object, message: str) -> None:
        # Qt aborts the process as soon as this returns from a fatal message.
        if kind == QtMsgType.QtFatalMsg:
            print(f"Error: {_why_no_window(said)}", file=sys.stderr, flush=True)
            os._exit(1)
        said.append(message)

    before = qInstallMessageHandler(listen)
    app = QApplication(["papaya"])
    qInstallMessageHandler(before)
    app.setApplicationName(_NAME)
    app.setWindowIcon(QIcon(str(Path(__file__).with_name("icon.svg"))))
    return app


def _why_no_window(said: list[str]) -> str:
    from PySide6.QtCore import QLibraryInfo

    if sys.platform == "linux" and os.environ.get("QT_QPA_PLATFORM", "xcb") in ("xcb", ""):
        screen = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
        if not screen:
            return (
                "There is no screen to open the window on. Start papaya from a desktop, or "
                f"connect with `ssh -X`. {_WITHOUT_WINDOW}"
            )
        plugins = Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath))
        try:  # Qt itself blames libxcb-cursor, whatever the cause
            ctypes.CDLL(str(plugins / "platforms" / "libqxcb.so"))
        except OSError as error:
            return _missing_library(error)
        return f"The screen {screen} cannot be reached. Check DISPLAY. {_WITHOUT_WINDOW}"
    return (
        f"The window cannot open: {' '.join(said[-1:])}. Unset QT_QPA_PLATFORM and QT_PLUGIN_PATH "
        f"if they are set, or install PySide6-Essentials again. {_WITHOUT_WINDOW}"
    )


def _missing_library(error: Exception) -> str:
    if library := re.search(r"lib[\w+-]+\.so[.\d]*(?=:)", str(error)):
        return (
            f"The window needs the system library {library[0]}, which did not load. On Debian or "
            f"Ubuntu, run:\n  sudo apt install {_DEBIAN_PACKAGES}\n{_WITHOUT_WINDOW}"
        )
    return (
        f"Qt did not load ({error}). Run `pip install --force-reinstall PySide6-Essentials`. "
        f"{_WITHOUT_WINDOW}"
    )
