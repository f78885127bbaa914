"""The box becomes the unit unasked where its fruit are alike, and only where it can."""

import numpy as np
import pytest
from scipy import stats

import papaya_acoustic as papaya
from benchmarks.boxes import study
from papaya_acoustic.jobs import Job
from papaya_acoustic.softening.means.boxes import box_effect


def units(frame, **options):
    notes = []
    options["job"] = Job(on_note=notes.append)
    delays = papaya.treatments(frame, 30, **options).table
    found = papaya.summary(frame, **options).unit, papaya.anova(frame, **options).unit
    return {*found, *delays["unit"]}, [note for note in notes if "more alike" in note]


def test_one_treatment_on_one_day_is_the_one_way_analysis_of_variance():
    frame = study(np.random.default_rng(0), 0.3).query("treatment == 'wax' and day == 4")
    expected = stats.f_oneway(*(own["force_n"] for _, own in frame.groupby("box"))).pvalue
    assert box_effect(frame, "force_n", ["treatment"], "box") == pytest.approx(expected)


def test_boxes_with_no_effect_are_seldom_taken_to_differ():
    rng = np.random.default_rng(1)
    found = [box_effect(study(rng, 0), "force_n", ["treatment"], "box") for _ in range(150)]
    assert stats.kstest(found, "uniform").pvalue > 0.01


def test_every_analysis_takes_boxes_that_differ_as_the_unit_unless_told_otherwise():
    frame = study(np.random.default_rng(2), 0.8)
    chosen, notes = units(frame)
    assert chosen == {"box"} and len(notes) == 3
    assert units(frame, unit="Fruit") == ({"fruit"}, [])


def test_the_fruit_stays_the_unit_where_boxes_could_give_no_test():
    frame = study(np.random.default_rng(2), 0.8)
    one_box_a_day = frame[frame["box"] == frame["day"].map({0: "A", 2: "B", 4: "C", 7: "A"})]
    one_unboxed = frame.assign(box=frame["box"].mask(frame["fruit"] == "F000", ""))
    assert units(one_box_a_day)[0] == units(one_unboxed)[0] == {"fruit"}
