"""Principal components: centre the points, and take the eigenvectors of their covariance."""

from syntagma.course.points import axes, read_points, spell
from syntagma.course.spectra import eigen
from syntagma.course.tables import abridged
from syntagma.formats.typed import Typed
from syntagma.unsupervised.exact import scatter_matrix
from syntagma.working.model import Step, Working
from syntagma.working.numbers import write_number
from syntagma.working.wording import square


def solve(file: Typed) -> Working:
    """Find the components. The score is the total variance."""
    file.expect("points", optional=("sample",))
    points, sample = read_points(file, "points"), file.flag("sample", False)
    mean, divisor = points.mean(axis=0), len(points) - sample
    if not (centred := points - mean).any():
        raise file.error(("points",), "all lie at one place", "Give at least two that differ")
    covariance, name = scatter_matrix(points) / divisor, "n − 1" if sample else "n"
    (variances, directions), total = eigen(covariance), covariance.trace()
    components = [f"component {at}" for at in range(1, len(variances) + 1)]
    coordinates = centred.astype(float) @ directions.T
    coordinates[abs(coordinates) < 1e-12 * abs(coordinates).max()] = 0
    steps = [
        Step(
            "Centring",
            "Each point less the mean, so that each column sums to 0. These are the rows of Φ.",
            ("point", "centred"),
            list(zip(map(spell, points), map(spell, centred), strict=True)),
            {"mean": spell(mean)},
        ),
        square("Covariance", axes(len(mean)), covariance, f"ΦᵀΦ, divided by {name}."),
        Step(
            "Components",
            f"The covariance's eigenvectors and eigenvalues. Times {name}, those are Φ's squared singular "
            "values, which are also the eigenvalues of the kernel matrix ΦΦᵀ.",
            ("component", "direction", "variance", "share", "squared singular value"),
            [
                (at, spell(direction), variance, variance / total, variance * divisor)
                for at, (direction, variance) in enumerate(zip(directions, variances, strict=True), 1)
            ],
        ),
        Step(
            "Coordinates",
            "Each centred point times each direction.",
            ("point", *components),
            [(spell(point), *row) for point, row in zip(points, coordinates.tolist(), strict=True)],
        ),
    ]
    share = write_number(variances[0] / total)
    answer = f"the first component is {spell(directions[0])}, with {share} of the variance"
    if variances[1:] and variances[0] == variances[1]:
        answer = f"a tie for the first component, with {share} of the variance each"
    conventions = [
        f"The covariance divides by {name}; the key `sample` changes that.",
        "The largest weight of a component is positive.",
    ]
    parts = list(zip(components, variances, strict=True))
    return Working("PCA", answer, total, parts, list(map(abridged, steps)), conventions=conventions)
