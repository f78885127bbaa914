"""Fits classifiers with scikit-learn, keeps their arrays, and chooses among them by inner folds."""

import warnings
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
from scipy.optimize import minimize_scalar
from sklearn.base import BaseEstimator, clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from papaya_acoustic.jobs import Job
from papaya_acoustic.learning.machine import class_pairs, rbf_kernel
from papaya_acoustic.learning.tuning import scaling
from papaya_acoustic.vision.plain import Committee, Linear, Radial, mapped, softmax
from papaya_acoustic.vision.recipe import Labelled

Learner = Callable[[Labelled], Linear]

_MOST_FOR_CHOOSING = 1500
_MOST_FOR_A_KERNEL = 3000
"""Photos. Past this, libsvm works out the kernel as it goes, in place of one held in memory."""
_ABSENT = -1e3

# scikit-learn 1.10 prefers another name for C, which the releases for Python 3.11 do not know.
warnings.filterwarnings("ignore", "'C' was deprecated", FutureWarning)
# Near enough is good enough for a fit that inner folds will judge.
warnings.filterwarnings("ignore", category=ConvergenceWarning, module="sklearn.linear_model")


def linear(data: Labelled, columns: np.ndarray, estimator: BaseEstimator) -> Linear:
    """A linear ``estimator`` fitted to z-scores of the ``columns`` of ``data``.

    The scaling is folded into the weights.
    """
    points = data.inputs[:, columns].astype(float)
    mean, spread = scaling(points)
    fitted = clone(estimator).fit((points - mean) / spread, data.y)
    weights, offsets = fitted.coef_.T / spread[:, None], fitted.intercept_
    if len(offsets) == 1:
        weights, offsets = weights * [-0.5, 0.5], offsets * [-0.5, 0.5]
    return Linear(columns, weights, offsets - mean @ weights)


def radial(data: Labelled, columns: np.ndarray, matrix: np.ndarray, cost: float) -> Radial:
    """An SVM with the kernel exp(-|x - y|²) and C = ``cost``, fitted to ``data``.

    It sees the features in ``columns``, mapped by ``matrix``.
    """
    points = mapped(data.inputs[:, columns], matrix)
    if len(points) <= _MOST_FOR_A_KERNEL:
        svm = SVC(C=cost, kernel="precomputed").fit(rbf_kernel(points, points, 1.0), data.y)
    else:
        svm = SVC(C=cost, gamma=1.0).fit(points, data.y)
    # A vector's coefficients are for the other classes in order, with its own left out.
    first, second = class_pairs(len(data.classes))
    own = data.y[svm.support_, None]
    weights = (own == first) * svm.dual_coef_[second - 1].T
    weights += (own == second) * svm.dual_coef_[first].T
    # With two classes, scikit-learn turns libsvm's sign round.
    sign = -1.0 if len(first) == 1 else 1.0
    return Radial(columns, sign * weights, sign * svm.intercept_, matrix, points[svm.support_])


def scaled_radial(data: Labelled, columns: np.ndarray, width: float, cost: float) -> Radial:
    """As ``radial``, on z-scores of the ``columns`` of ``data``.

    Gamma is ``width`` over the number of features, and C is ``cost``.
    """
    spread = scaling(data.inputs[:, columns].astype(float))[1]
    return radial(data, columns, np.sqrt(width / len(columns)) / spread, cost)


def at_most(data: Labelled, count: int, seed: int) -> Labelled:
    """At most ``count`` photos of ``data``, drawn by ``seed``, so that choosing stays quick."""
    if len(data.y) <= count:
        return data
    return data.take(np.sort(np.random.default_rng(seed).permutation(len(data.y))[:count]))


def choose(
    learners: Mapping[str, Learner], data: Labelled, seed: int, job: Job
) -> tuple[str, Linear]:
    """The name and the fit to all of ``data`` of that one of ``learners`` with least log loss.

    Inner folds, dealt by ``seed``, judge them, and scale the winner's confidence to what they bear
    out. With no folds, the first is taken. ``job`` hears the progress.
    """
    part = at_most(data, _MOST_FOR_CHOOSING, seed)
    folds = [(part.take(train), test) for train, test in part.folds(5, seed)]
    # A class that a fold could not learn says nothing of how far to trust the scores.
    folds = [(known, test[np.isin(part.labels[test], known.classes)]) for known, test in folds]
    folds = [(one, test) for one, test in folds if len(test) and len(one.y) > len(one.classes)]
    trials = dict.fromkeys(learners, (0.0, 1.0))
    for name in job.track("Choosing a model", learners, len(learners)) if folds else ():
        scores = [
            part.widen(known, learners[name](known).scores(part.inputs[test]), _ABSENT)
            for known, test in folds
        ]
        truth = np.concatenate([part.y[test] for _, test in folds])
        trials[name] = calibrate(np.concatenate(scores), truth)
    best = min(trials, key=trials.__getitem__)
    return best, learners[best](data).sharpened(trials[best][1])


def calibrate(scores: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """The least log loss that one factor on ``scores`` can give, and that factor.

    ``scores`` is (photos, classes), and ``truth`` numbers each photo's class.
    """
    # As in Platt's scaling, n right answers are evidence of n + 1 in n + 2, and not of certainty.
    doubt = 1 / (len(truth) + 2)

    def loss(log_factor: float) -> float:
        surprise = -np.log(softmax(scores * np.exp(log_factor)) + 1e-6)
        return (1 - doubt) * surprise[np.arange(len(truth)), truth].mean() + doubt * surprise.mean()

    grid = np.arange(-12, 4.0)
    start = grid[np.argmin([loss(point) for point in grid])]
    found = minimize_scalar(loss, bounds=(start - 1, start + 1), options={"xatol": 0.02})
    return float(found.fun), float(np.exp(found.x))


def _families(columns: np.ndarray) -> dict[str, dict[str, Learner]]:
    """Each kind of classifier at several settings, the safest first."""

    def of(estimator: BaseEstimator) -> Learner:
        return partial(linear, columns=columns, estimator=estimator)

    svm = partial(scaled_radial, columns=columns)
    return {
        "LDA": {
            f"shrinkage {share}": of(LinearDiscriminantAnalysis("lsqr", share))
            for share in (0.1, 0.01, 0.5)
        },
        "logistic": {
            f"C {cost}": of(LogisticRegression(C=cost, tol=1e-3)) for cost in (0.3, 0.05, 2)
        },
        "SVM": {
            f"C {cost}, gamma {width}/n": partial(svm, width=width, cost=cost)
            for width, cost in ((0.2, 10), (1, 3), (0.05, 10), (0.1, 50), (1, 20))
        },
    }


def committee(
    data: Labelled, feature_sets: Mapping[str, np.ndarray], seed: int, job: Job
) -> Committee:
    """Each kind of classifier on each of ``feature_sets``, fitted to ``data`` at its best setting.

    A few hundred photos cannot tell which of these is best, and their mean is steadier than any.
    ``seed`` deals the inner folds, and ``job`` hears the progress.
    """
    seats = [
        (kind, learners)
        for columns in feature_sets.values()
        for kind, learners in _families(columns).items()
        # LDA needs a spread within the classes.
        if kind != "LDA" or len(data.y) > len(data.classes)
    ]
    members: list[Linear] = []
    # One bar for all, which still hears a cancel between fits.
    inner = Job(lambda *_: job.progress("Training", len(members), len(seats)), job.note)
    for _, learners in seats:
        members.append(choose(learners, data, seed, inner)[1])
    kinds = ", ".join(dict.fromkeys(kind for kind, _ in seats))
    return Committee(tuple(members), f"the mean of {len(members)} classifiers ({kinds})")
