"""Fixtures for tests of the window. Every test fails if it leaks a widget, thread or timer."""

import gc
import sys
import threading

import pytest
from PySide6.QtCore import QEvent, QTimer
from PySide6.QtWidgets import QApplication

from papaya_acoustic.gui.kit import apply_theme, background_is_idle
from papaya_acoustic.gui.kit.background import stop_background
from papaya_acoustic.gui.launch import SWITCH_INTERVAL_S
from papaya_acoustic.gui.workspace import Workspace

# joblib keeps its workers between jobs, and tqdm its monitor, on purpose.
KEPT_THREADS = ("ExecutorManagerThread", "QueueFeederThread", "tqdm", "pytest_timeout")


def _threads():
    return {
        thread
        for thread in threading.enumerate()
        if not isinstance(thread, threading._DummyThread)
        and not any(name in f"{thread.name} {type(thread).__module__}" for name in KEPT_THREADS)
    }


@pytest.fixture(scope="session")
def themed(qapp):
    sys.setswitchinterval(
        SWITCH_INTERVAL_S
    )  # as in the program; background imports crawl without it
    apply_theme("light")


@pytest.fixture(autouse=True)
def no_leaks(themed, private_preferences):
    """Give every widget that a test makes to ``qtbot.addWidget``, and shut down what it starts."""
    threads, windows = _threads(), set(QApplication.topLevelWidgets())
    # As in the program, garbage is collected on Qt's thread alone.
    gc.disable()
    yield
    stopped = stop_background(60)
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect(1)
    gc.enable()
    left = [widget for widget in QApplication.topLevelWidgets() if widget not in windows]
    shown = [widget for widget in left if widget.isVisible()]
    ticking = [
        timer.parent()
        for widget in left
        for timer in widget.findChildren(QTimer)
        if timer.isActive() and not timer.isSingleShot()
    ]
    for widget in shown:
        widget.close()
    for thread in _threads() - threads:
        thread.join(10)
    assert stopped, "background work ignored its cancellation"
    assert not shown, "widgets were left on the screen"
    assert not ticking, "timers were left running"
    assert not _threads() - threads, "threads were left running"


@pytest.fixture
def workspace(no_leaks):
    made = Workspace()
    yield made
    stop_background(60)
    made.close()


@pytest.fixture
def settle(qtbot):
    """Call it to wait until all background work has handed back its result."""
    return lambda timeout_s=120: qtbot.waitUntil(background_is_idle, timeout=timeout_s * 1000)
