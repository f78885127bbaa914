"""``papaya analyze`` and its Python function, as a user calls them."""

import datetime
import io
import os
import signal
import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import psutil
import pytest
import soundfile

import papaya_acoustic
from papaya_acoustic.errors import Cancelled
from papaya_acoustic.jobs import Job
from papaya_acoustic.taps.capture import Capture
from papaya_acoustic.taps.measure import measure
from papaya_acoustic.taps.settings import Settings
from papaya_acoustic.taps.simulate import simulate_tap
from papaya_acoustic.trials.sources import load_taps
from papaya_acoustic.trials.store import Trial
from papaya_acoustic.trials.views.signals import fruit_signals
from tests.trials.store.making import add_tap

TRUE_HZ = np.linspace(220, 400, 30)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("taps"), np.random.default_rng(0)
    for number, hz in enumerate(TRUE_HZ):
        soundfile.write(folder / f"F{number:02d}_d1.wav", simulate_tap(rng, hz), 44100)
    return folder


def test_the_numbers_are_the_same_for_any_number_of_jobs(papaya, folder):
    outputs = {papaya("analyze", folder, "--jobs", jobs).stdout for jobs in (1, 2, 3)}
    assert len(outputs) == 1
    assert pd.read_csv(io.StringIO(*outputs)).f2_hz.to_numpy() == pytest.approx(TRUE_HZ, abs=0.3)


def test_a_dask_cluster_does_the_work_and_gives_the_same_numbers(folder):
    pytest.importorskip("dask.distributed")
    from dask.distributed import Client, get_task_stream

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with Client(n_workers=2, **options), joblib.parallel_config("dask"), get_task_stream() as ran:
        there = papaya_acoustic.analyze(folder)
    assert ran.data
    pd.testing.assert_frame_equal(there, papaya_acoustic.analyze(folder, jobs=1))


def test_bad_files_get_a_row_that_says_why_and_the_rest_go_on(papaya, folder, tmp_path):
    whole = (folder / "F00_d1.wav").read_bytes()
    for name, data in {"a.wav": whole[:5000], "b.wav": b"text", "c.wav": whole}.items():
        (tmp_path / name).write_bytes(data)
    soundfile.write(tmp_path / "d.wav", np.zeros(50_000), 44100)
    done = papaya("analyze", tmp_path, "-o", tmp_path / "taps.csv")
    taps = pd.read_csv(tmp_path / "taps.csv", keep_default_na=False)
    assert done.returncode == 1
    assert taps["flags"].tolist() == ["short", "unreadable", "", "no_tap"]
    assert taps.tap.tolist() == [1, 0, 1, 0]
    assert "shorter" in taps.note[0]
    assert "a.wav" in done.stderr


def test_every_tap_of_a_long_recording_is_numbered_and_timed(tmp_path):
    rng = np.random.default_rng(1)
    true_hz = rng.uniform(220, 400, 530)
    waves = [simulate_tap(rng, hz, length=13230, lead_s=0.1) for hz in true_hz]
    soundfile.write(tmp_path / "long.wav", np.concatenate(waves), 44100)
    taps = papaya_acoustic.analyze(tmp_path / "long.wav")
    assert taps.tap.tolist() == list(range(1, 531))
    assert taps.onset_s.to_numpy() == pytest.approx(0.1 + 0.3 * np.arange(530), abs=0.002)
    assert taps.f2_hz.to_numpy() == pytest.approx(true_hz, abs=0.3)


def test_a_sheets_own_f2_does_not_pass_for_a_measured_one(folder, tmp_path):
    (tmp_path / "s.csv").write_text(f"file,f2_hz,shelf\n{folder / 'F00_d1.wav'},1,top\n")
    taps = papaya_acoustic.analyze(folder, sheet=tmp_path / "s.csv", job=Job(on_note=print))
    assert (round(taps.f2_hz[0]), taps.sheet_f2_hz[0], taps.shelf[0]) == (220, 1, "top")


def test_the_sheet_is_never_overwritten(papaya, folder, tmp_path):
    sheet, text = tmp_path / "s.csv", f"file\n{folder / 'F00_d1.wav'}\n"
    sheet.write_text(text)
    assert papaya("analyze", folder, "--sheet", sheet, "-o", sheet).returncode == 2
    assert sheet.read_text() == text


@pytest.mark.parametrize("wrong", [["--band", "9-1"], ["--method", "x"], ["--window", "900"]])
def test_a_wrong_call_exits_with_2(papaya, folder, wrong):
    done = papaya("analyze", folder, *wrong)
    assert (done.returncode, done.stdout) == (2, "")


def test_the_centroid_settings_reach_the_numbers(papaya, folder):
    done = papaya("analyze", folder / "F00_d1.wav", "--centroid-max-hz", 90, "--window", 51)
    row = pd.read_csv(io.StringIO(done.stdout)).iloc[0]
    assert row.centroid_hz < 90
    assert "window=51" in row.settings


def test_a_trial_inside_a_folder_keeps_its_fruit_settings_and_dropouts(tmp_path):
    rng, settings = np.random.default_rng(2), Settings(band_hz=(120, 900))
    today = datetime.date.today()
    with Trial.create(tmp_path / "lab/may", today, settings=settings) as trial:
        for dropout in (False, True):
            capture = Capture(simulate_tap(rng), 44100, dropout=dropout)
            add_tap(trial, capture, measure(capture, settings), "C01")
        shown = trial.table().frame()
    again = papaya_acoustic.analyze(tmp_path / "lab", job=Job(on_note=print))
    pd.testing.assert_frame_equal(again.drop(columns="file"), shown.drop(columns="file"))
    assert again.used.tolist() == [True, False]
    paper = papaya_acoustic.analyze(tmp_path / "lab/may", method="paper", job=Job(on_note=print))
    assert "band_hz=120-900" in paper.settings[0]


def test_a_cancelled_batch_writes_nothing(folder, tmp_path):
    job = Job(on_progress=lambda stage, *_: stage == "Measuring" and job.cancel())
    with pytest.raises(Cancelled):
        papaya_acoustic.analyze(folder, output=tmp_path / "taps.csv", job=job)
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(os.name == "nt", reason="signals a process group")
def test_ctrl_c_stops_the_workers_quietly_and_leaves_no_output(folder, tmp_path):
    for number in range(30_000):
        os.link(folder / f"F{number % 30:02d}_d1.wav", tmp_path / f"{number}.wav")
    command = [sys.executable, "-m", "papaya_acoustic", "analyze", tmp_path, "--jobs", "2"]
    with psutil.Popen(
        [*command, "-o", tmp_path / "out/taps.csv"], stderr=subprocess.PIPE, start_new_session=True
    ) as process:
        while len(workers := process.children()) < 2:
            assert process.poll() is None
        os.killpg(process.pid, signal.SIGINT)
        said = process.communicate()[1].decode()
    assert (process.returncode, said.splitlines()[-1]) == (130, "Stopped.")
    assert "Traceback" not in said
    assert not list((tmp_path / "out").iterdir())
    alive = psutil.wait_procs(workers, timeout=20)[1]
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in alive)


def test_ctrl_c_inside_the_sound_librarys_callback_still_stops_the_command():
    program = """
import io, signal, time, soundfile
from papaya_acoustic.cli import main

class Interrupted(io.FileIO):
    def readinto(self, buffer):
        del Interrupted.readinto
        signal.raise_signal(signal.SIGINT)

def work(**_):
    try:
        soundfile.SoundFile(Interrupted(soundfile.__file__))
    except soundfile.LibsndfileError:
        for _ in range(3000):
            time.sleep(0.01)

signal.signal(signal.SIGINT, signal.default_int_handler)
main.papaya.main = work
main.main()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "Stopped.\n")


def test_one_file_is_analysed_without_the_heavy_libraries(folder):
    command = [sys.executable, "-X", "importtime", "-m", "papaya_acoustic", "analyze"]
    done = subprocess.run([*command, folder / "F00_d1.wav"], capture_output=True, text=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"scipy", "pandas", "joblib", "matplotlib", "PySide6", "sounddevice", "av"}


def test_a_table_kept_elsewhere_still_leads_to_its_recordings(folder, tmp_path):
    output = tmp_path / "taps.csv"
    papaya_acoustic.analyze(folder, pattern="{fruit}_d{day}", output=output)
    signals = fruit_signals(load_taps(output).frame, [output], fruit="F00")
    assert signals.days[0].f2_hz == pytest.approx(TRUE_HZ[0], abs=0.3)
