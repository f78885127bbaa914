"""One two-class problem of the 2-norm SVM (Bro et al., Equation 1.3), solved by libsvm.

The 2-norm SVM is the hard-margin SVM on the kernel K + I/C, so libsvm is given that kernel,
precomputed, and a box bound that it never reaches.
"""

import ctypes
import functools
import importlib
from typing import Any

import numpy as np

_NO_BOUND = 1e12


def solve_pair(
    kernel: np.ndarray, signs: np.ndarray, C: float, tolerance: float = 1e-6
) -> tuple[np.ndarray, float]:
    """The weights α·y and the offset b of f(x) = Σ α·y·K(xᵢ, x) + b, for ``signs`` of ±1.

    ``kernel`` is K among the learning points, ``C`` the penalty, and ``tolerance`` libsvm's.
    """
    ridged = np.array(kernel, dtype=float)
    ridged.flat[:: len(signs) + 1] += 1 / C
    train = _train_on_libsvm if has_libsvm() else _train_on_scikit_learn
    return _polish(ridged, signs, *train(ridged, signs, tolerance))


@functools.cache
def has_libsvm() -> bool:
    """Whether libsvm-official loads. Where it does not, scikit-learn's copy of libsvm is used.

    It does not build on macOS, and on Windows it needs a Visual C++ runtime that may be absent.
    """
    try:
        importlib.import_module("libsvm.svm")
    except Exception:  # it raises a bare one when its library cannot be loaded
        return False
    return True


@functools.cache
def _openmp() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="openmp")


def _train_on_libsvm(
    kernel: np.ndarray, signs: np.ndarray, tolerance: float
) -> tuple[np.ndarray, float]:
    from libsvm import svm

    # svm_problem's constructor fills nodes one by one, which takes longer than the training.
    # A row is its serial number, its kernel values and an end mark.
    count = len(signs)
    nodes = np.empty((count, count + 2), dtype=svm.svm_node)
    nodes["index"] = [*range(count + 1), -1]
    nodes["value"][:, 0] = np.arange(1, count + 1)
    nodes["value"][:, 1:-1] = kernel
    rows = nodes.ctypes.data + nodes.strides[0] * np.arange(count, dtype=np.uintp)
    targets = np.ascontiguousarray(signs, dtype=float)
    problem = svm.svm_problem.__new__(svm.svm_problem)
    problem.l = count
    problem.y = targets.ctypes.data_as(ctypes.POINTER(ctypes.c_double))
    problem.x = rows.ctypes.data_as(ctypes.POINTER(ctypes.POINTER(svm.svm_node)))
    options = svm.svm_parameter(f"-q -t 4 -c {_NO_BOUND} -e {tolerance}")

    # libsvm's threads cost more than they save on a kernel that is only looked up.
    with _openmp().limit(limits=1):
        model = svm.toPyModel(svm.libsvm.svm_train(problem, options))
    # With the labels +1 and -1, libsvm always makes +1 the positive side.
    weights = np.zeros(count)
    weights[np.array(model.sv_indices[: model.l], dtype=int) - 1] = model.sv_coef[0][: model.l]
    return weights, -model.rho[0]


def _train_on_scikit_learn(
    kernel: np.ndarray, signs: np.ndarray, tolerance: float
) -> tuple[np.ndarray, float]:
    from sklearn.svm import SVC

    model = SVC(kernel="precomputed", C=_NO_BOUND, tol=tolerance).fit(kernel, signs)
    weights = np.zeros(len(signs))
    weights[model.support_] = model.dual_coef_[0]
    return weights, float(model.intercept_[0])


def _polish(
    kernel: np.ndarray, signs: np.ndarray, weights: np.ndarray, offset: float
) -> tuple[np.ndarray, float]:
    """Regain the digits that libsvm loses by holding the kernel in single precision.

    Every support vector lies exactly on the margin, so once libsvm has found them their weights
    solve a linear system. The result is kept if it meets the optimality conditions more closely.
    """
    support = np.flatnonzero(weights)
    system = np.ones((len(support) + 1,) * 2)
    system[:-1, :-1] = kernel[np.ix_(support, support)]
    system[-1, -1] = 0
    solution = np.linalg.solve(system, np.concatenate([signs[support], [0.0]]))
    polished = np.zeros_like(weights)
    polished[support] = solution[:-1]

    def violation(candidate: tuple[np.ndarray, float]) -> float:
        margins = signs * (kernel @ candidate[0] + candidate[1])
        return np.abs(np.minimum(margins - 1, signs * candidate[0])).max()

    return min((polished, float(solution[-1])), (weights, offset), key=violation)
