"""A kernel matrix, and whether it is valid: symmetric, with no eigenvalue below 0."""

import numpy as np

from syntagma.core.arrays import Array
from syntagma.course.points import read_number, read_points, spell
from syntagma.course.spectra import NOISE, eigen, is_semidefinite, rank
from syntagma.formats.typed import Typed
from syntagma.unsupervised.exact import centred_kernel
from syntagma.working.model import Step, Working
from syntagma.working.wording import square

MOST_POINTS = 12
_SETTINGS = {"linear": (), "polynomial": ("gamma", "degree"), "rbf": ("gamma",)}


def solve(file: Typed) -> Working:
    """Find the eigenvalues of a typed `matrix`, or of the kernel of `points`. The score is their sum."""
    gram, steps = _typed(file) if "matrix" in file.data else _computed(file)
    if file.flag("centre", False):
        gram = centred_kernel(gram)
        note = "Each entry less the means of its row and its column, plus the mean of all."
        steps.append(square("Centred kernel matrix", steps[-1].columns[1:], gram, note))
    if gram.dtype == object:
        values, found, valid = eigen(gram)[0], rank(gram), is_semidefinite(gram)
    else:  # the radial basis function, which is valid for any points
        near = np.linalg.eigvalsh(gram)[::-1]
        values = np.where(near > NOISE * len(gram), near, 0).tolist()
        found, valid = int(np.count_nonzero(values)), True
    parts = [(str(at), value) for at, value in enumerate(values, 1)]
    note = "A kernel is valid if cᵀKc ≥ 0 for every c: if no eigenvalue is below 0."
    steps.append(Step("Eigenvalues", note, ("", "eigenvalue"), parts, {"rank": found}))
    answer = f"{'valid' if valid else 'not valid'}, of rank {found}, with eigenvalues {spell(values)}"
    conventions = ["An eigenvalue too small to tell from rounding error is written as 0."]
    return Working("Kernel matrix", answer, gram.trace(), parts, steps, conventions=conventions)


def _typed(file: Typed) -> tuple[Array, list[Step]]:
    file.expect("matrix", optional=("centre",))
    gram = read_points(file, "matrix")
    if not np.array_equal(gram, gram.T):
        raise file.error(
            ("matrix",), "is not symmetric, so it is no kernel's", "Make each row equal its column"
        )
    return gram, [square("Kernel matrix", [str(at + 1) for at in range(len(gram))], gram, given=True)]


def _computed(file: Typed) -> tuple[Array, list[Step]]:
    kernel = file.choice("kernel", *_SETTINGS)
    file.expect("points", optional=("kernel", *_SETTINGS[kernel], "centre", "matrix"))
    points, gamma = read_points(file, "points", most=MOST_POINTS), read_number(file, "gamma", 1)
    gram, formula = points @ points.T, "x·y"
    if kernel == "polynomial":
        degree = file.whole("degree", least=1, most=6) if "degree" in file.data else 2
        gram, formula = (gamma * gram + 1) ** degree, f"({gamma} x·y + 1)^{degree}"
    elif kernel == "rbf":
        squares = ((points[:, None] - points) ** 2).sum(axis=2)
        gram, formula = np.exp(-(gamma * squares).astype(float)), f"exp(−{gamma} ‖x − y‖²)"
    return gram, [square("Kernel matrix", list(map(spell, points)), gram, f"k(x, y) = {formula}.")]
