"""The report's methods and references, written so that they can be pasted into a paper."""

import platform
import re
from collections.abc import Iterator
from importlib import metadata

import pandas as pd

from papaya_acoustic import __version__
from papaya_acoustic.learning.curves import Curves
from papaya_acoustic.learning.groupings import grouping_in_words
from papaya_acoustic.reports.layout import Block, Section
from papaya_acoustic.softening.citations import CITATIONS
from papaya_acoustic.softening.results import Finding
from papaya_acoustic.taps.capture import NOMINAL_RATE_HZ, capture_length
from papaya_acoustic.taps.settings import Settings
from papaya_acoustic.trials.store import Trial, is_trial
from papaya_acoustic.workflows.report.account import design_in_words
from papaya_acoustic.workflows.report.analyses import Analyses
from papaya_acoustic.workflows.softening_study import Study

_LIBRARIES = {"numpy": "NumPy", "scipy": "SciPy", "pandas": "pandas", "matplotlib": "Matplotlib"}
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z])")
_BRO = (
    "Bro, P.B., Rosenberger, C., Laurent, H., Gaete-Eastman, C., Fernández, M., Moya-León, M.A., "
    "2006. A support vector machine as an estimator of mountain papaya ripeness using resonant "
    "frequency or frequency centroid. IFIP International Federation for Information Processing "
    "217, 335–344."
)


def methods_and_references(analyses: Analyses) -> list[Section]:
    """The last two sections of the report that made these ``analyses``."""
    study, results = analyses.study, analyses.results
    paragraphs = [design_in_words(study, analyses.choices.factors)]
    works = []
    if analyses.has_taps:
        paragraphs += [_sensing(study), *_measuring(study)]
        works.append(_BRO)
    for result in results.values():
        if isinstance(result, Finding):
            paragraphs += result.methods()
            works += result.citations()
    if "curves" in results:
        paragraphs.append(_learning(results["curves"]))
        works += [_BRO, CITATIONS["Clopper and Pearson, 1934"]]
    libraries = ", ".join(f"{name} {metadata.version(key)}" for key, name in _LIBRARIES.items())
    paragraphs.append(
        f"All analyses were made with papaya-acoustic {__version__} on Python "
        f"{platform.python_version()} ({libraries}). Random draws had the seed "
        f"{analyses.choices.seed}."
    )
    methods: list[Block] = [*_said_once(paragraphs)]
    references: list[Block] = [*sorted(set(works))]
    return [Section("Methods", methods), *[Section("References", references)] * bool(works)]


def _said_once(paragraphs: list[str]) -> list[str]:
    """An analysis that was run on two readings, or twice over, need not be described twice."""
    said: set[str] = set()
    kept: list[str] = []
    for paragraph in paragraphs:
        sentences = _SENTENCE_END.split(paragraph)
        new = [text for text in sentences if text not in said]
        said.update(new)
        if kept and sentences[0] not in new:  # what is left belongs to the paragraph before
            kept[-1] = " ".join([kept[-1], *new])
        else:
            kept.append(" ".join(new))
    return kept


def _sensing(study: Study) -> str:
    """How the fruit were tapped, as far as the sources say. Brackets mark what they cannot."""
    taps = study.taps.frame[study.taps.frame["used"]]
    strikers = set()
    for path in filter(is_trial, study.paths):
        with Trial.open(path) as trial:
            strikers.add(trial.protocol.striker)
    striker = " or a ".join(sorted(strikers - {""})) or "[name the striker]"
    count = study.records["n_taps"][study.records["n_taps"] > 0].median()
    positions = _distinct(taps, "position")
    text = f"Each fruit was struck with a {striker}"
    text += f" at {len(positions)} marked positions" if len(positions) > 1 else ""
    text += f", for a median of {count:g} usable tap{'s' * int(count != 1)} a day. "
    text += "The sound was picked up by a [name the sensor, such as a piezoelectric disc]"
    if devices := _distinct(taps, "device"):
        text += f" through {' and '.join(devices)}"
    if rates := _distinct(taps, "rate_hz"):
        text += f", sampled at {' and '.join(f'{rate / 1000:g}' for rate in rates)} kHz"
    length_ms = 1000 * capture_length(NOMINAL_RATE_HZ) / NOMINAL_RATE_HZ
    return f"{text}, and {length_ms:.0f} ms of each tap was analysed."


def _distinct(taps: pd.DataFrame, name: str) -> list:
    return sorted(set(taps[name].dropna()) - {""}) if name in taps else []


def _measuring(study: Study) -> Iterator[str]:
    index = (
        "The firmness index was f2²·m^(2/3), with f2 in hertz and the mass m in grams (Bro et al., "
        "2006)."
    )
    if not (settings := study.taps.settings):
        yield f"[The table does not say how f2 was measured.] {index}"
        return
    yield f"{_resonance(settings)} {index} {_centroid(settings)}"
    taps = study.taps.frame[study.taps.frame["tap"] != 0]
    yield (
        "A tap was rejected if clipping, a second blow or lost samples had spoilt its decay, if it "
        "was barely above the noise or a stray knock, if it showed no resonance or no clear one, "
        f"or if the operator withdrew it; {(~taps['used']).sum():,} of {len(taps):,} taps were "
        "rejected. A fruit's f2 on a day was the mean of its remaining taps, weighted by their "
        "precision, with the pull of outlying taps limited."
    )


def _resonance(settings: Settings) -> str:
    band = "between {:g} and {:g} Hz".format(*settings.band_hz)
    if settings.method != "modal":
        return f"The resonant frequency f2 was the highest peak of each tap's spectrum {band}."
    return (
        "Damped vibration modes were fitted to the free decay of each tap by least squares, after "
        "any mains hum had been removed. The resonant frequency f2 was the undamped natural "
        f"frequency of one mode {band}, which was followed through each fruit's days."
    )


def _centroid(settings: Settings) -> str:
    return (
        "The centroid was the magnitude-weighted mean frequency, up to "
        f"{settings.centroid_max_hz:g} Hz, of the first {settings.centroid_frames} Hamming frames "
        f"of {settings.window} samples, {settings.hop} apart, after decimation to "
        f"{NOMINAL_RATE_HZ / settings.decimation / 1000:.3g} kHz."
    )


def _learning(result: Curves) -> str:
    groupings = "; ".join(map(grouping_in_words, result.points["grouping"].unique()))
    return (
        f"Classes of days since harvest ({groupings}) were learnt for each group of fruit by a "
        "2-norm support vector machine with a radial kernel, one class against one (Bro et al., "
        "2006). No fruit was in both the learning and the test part, every fruit was tested "
        "equally often, and the scaling and the machine's two constants were chosen within the "
        "learning part. The 95% intervals of the recognition rates are those of Clopper and "
        "Pearson (1934), on the effective number of records with the fruit as the unit."
    )
