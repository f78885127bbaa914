import shutil
import subprocess
import sys
import threading

import pandas as pd
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from threadpoolctl import threadpool_limits

from papaya_acoustic import plugins
from papaya_acoustic.vision import api, catalogue
from papaya_acoustic.vision.plugin import plugin
from papaya_acoustic.vision.tab import tabs
from tests.vision.drawn import write_set
from tests.vision.networks.tiny import write_network


@pytest.fixture
def photos(tmp_path):
    with threadpool_limits(1):
        yield write_set(tmp_path / "photos", per_class=6, stages=(0, 2))


@pytest.fixture
def opened(qtbot):
    def make(factory):
        qtbot.addWidget(tab := factory())
        tab.resize(1200, 640)
        tab.show()
        return tab

    return make


@pytest.fixture
def tab(opened, photos, tmp_path, settle):
    """Type and disease, on a tiny network, with its folder chosen."""
    network = write_network(tmp_path / "tiny.onnx")
    made = opened(tabs.type_disease_tab)
    made.form.networks.set_path(network)
    made.form.folder.set_path(photos)
    settle()
    return made


def drop(widget, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    widget.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, *keys))


def captions(gallery):
    return [gallery.item(row).text() for row in range(gallery.count())]


def test_opening_the_tabs_imports_no_heavy_library():
    script = """
import sys
from PySide6.QtWidgets import QApplication
from papaya_acoustic import plugins
from papaya_acoustic.vision.plugin import plugin
app = QApplication([])
tabs = [plugins.load(target)() for target in plugin.tabs.values()]
heavy = {"torch", "transformers", "sklearn", "skimage", "pandas", "matplotlib"}
print(len(tabs), *heavy & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.split() == ["4"], done.stderr


@pytest.mark.parametrize(
    ("title", "extra"), [("Peel stage", "[vision]"), ("Ripening CNN", "[deep]")]
)
def test_without_its_extra_a_tab_says_what_to_install(title, extra, opened, monkeypatch):
    monkeypatch.setattr(catalogue, "find_spec", lambda _: None)
    assert (
        f'pip install "papaya-acoustic{extra}"' in opened(plugins.load(plugin.tabs[title])).text()
    )


def test_an_empty_tab_says_what_to_do_first(opened):
    tab = opened(tabs.surface_grade_tab)
    assert tab.hint.isVisible() and "folder" in tab.hint.text()
    tab.evaluate()
    assert "Choose the folder" in tab.task.banner.text() and not tab.task.busy


def test_a_dropped_folder_shows_its_photos_and_the_working(opened, photos, settle, qtbot):
    tab = opened(tabs.peel_stage_tab)
    drop(tab, photos)
    browser = tab.results.browser
    qtbot.waitUntil(lambda: not browser.working.picture.pixmap().isNull(), timeout=120_000)
    settle()
    assert captions(browser.gallery)[0] == "green\ngreen_0.jpg"
    icon = browser.gallery.item(0).icon().pixmap(124, 88).toImage().pixelColor(62, 44)
    assert icon.green() > icon.red() > icon.blue()


def test_a_trained_model_grades_dropped_photos(tab, photos, tmp_path, settle):
    tab.train(tmp_path / "m.papaya")
    settle()
    (broken := tmp_path / "broken.jpg").write_bytes(b"no photo")
    drop(tab, photos / "yellow" / "yellow_1.jpg", broken)
    settle()
    assert captions(tab.results.browser.gallery)[0].startswith("yellow (")
    found = tab.results.table.frame
    assert dict(zip(found.label, found["flags"], strict=True)) == {"yellow": "", "": "unreadable"}
    tab.results.browser.choice.setCurrentIndex(2)
    settle()
    assert "broken.jpg" in tab.results.browser.working.banner.text()


def test_a_misgraded_photo_can_be_browsed(tab, photos, tmp_path, settle, monkeypatch):
    evaluate = api.evaluate
    monkeypatch.setattr(api, "evaluate", lambda *a, **k: evaluate(*a, compare=False, **k))
    shutil.move(photos / "yellow" / "yellow_0.jpg", photos / "green")
    tab.evaluate()
    settle()
    assert captions(tab.results.browser.gallery) == ["✕ yellow\nis green"]
    assert "Misgraded: 1 of 12 photos" in tab.task.banner.text()
    tab.features()
    settle()
    assert tab.results.tables.currentText() == "Features" and len(tab.results.table.frame) == 12
    tab.save_all(tmp_path / "out")
    settle()
    assert pd.read_csv(tmp_path / "out" / "misgraded.csv").file.tolist() == ["green/yellow_0.jpg"]


def test_a_drop_does_not_stop_training_but_cancel_does(tab, photos, tmp_path, settle, monkeypatch):
    go, train = threading.Event(), api.train
    monkeypatch.setattr(api, "train", lambda *a, **k: go.wait(60) and train(*a, **k))
    tab.train(tmp_path / "m.papaya")
    drop(tab, photos / "green" / "green_0.jpg")
    assert "Wait for this work" in tab.task.banner.text() and tab.task.cancel_button.isEnabled()
    tab.task.cancel_button.click()
    go.set()
    settle()
    assert tab.task.banner.text() == "Cancelled." and not (tmp_path / "m.papaya").exists()


def test_another_recipes_model_is_refused(tab, opened, photos, tmp_path, settle):
    tab.train(tmp_path / "m.papaya")
    settle()
    other = opened(tabs.peel_stage_tab)
    drop(other, tmp_path / "m.papaya", photos)
    settle()
    assert "is a type-disease model" in other.task.banner.text()


def test_proposed_labels_are_marked_until_reviewed(tab, photos, tmp_path, settle):
    for path in list(photos.glob("*/*.jpg")):
        shutil.move(path, photos)
    sheet, review = tmp_path / "labels.csv", tab.review
    tab.propose(sheet)
    settle()
    assert [text.split("\n")[0] for text in captions(review.gallery)] == ["? proposed"] * 6
    kind = captions(review.gallery)[0].split("\n")[1].split("_")[0]

    review.gallery.selectAll()
    review.new_label.setEditText(f" {kind} ")
    review.relabel()
    review.gallery.setCurrentRow(0)
    review.accept()
    settle()
    saved = pd.read_csv(sheet)
    assert saved.file[saved.label == kind].str.contains(kind).tolist() == [True] * 6
    assert saved.proposed.sum() == 5 and captions(review.gallery)[-1].startswith("✓")

    review.undo()
    tab.shutdown()
    assert pd.read_csv(sheet).proposed.sum() == 6
    settle()
    tab.reopen()
    settle()
    assert "6 of 12 labels are only proposed" in review.banner.text()
