"""The worked examples of learning and evaluation, each solved from its file in examples/course."""

import json
import re
import tomllib
from fractions import Fraction as F
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pytest import approx
from sklearn import metrics

import syntagma
from syntagma.core.errors import SyntagmaError

COURSE = Path(__file__).parents[1] / "examples" / "course"
CASES = (6, 7, 8, 9, 16, 17, 18, 20, *range(34, 50))
NAMES = sorted(path.stem for path in COURSE.glob("*.toml") if int(path.name[:2]) in CASES)
PAIRS = st.lists(st.lists(st.integers(-4, 4), min_size=2, max_size=2), min_size=2, max_size=7)


def toml(value):
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{json.dumps(key)} = {toml(each)}' for key, each in value.items())} }}"
    return f"[{', '.join(map(toml, value))}]" if isinstance(value, list | tuple) else json.dumps(value)


def keys_of(name):
    return tomllib.loads((COURSE / f"{name}.toml").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def solve(tmp_path_factory):
    """Solve an example, perhaps with some keys changed. None removes a key."""
    path = tmp_path_factory.mktemp("course") / "problem.toml"

    def solve(name, **changes):
        if not changes:
            return syntagma.solve(COURSE / f"{name}.toml")
        keys = keys_of(name) | changes
        path.write_text("".join(f"{k} = {toml(v)}\n" for k, v in keys.items() if v is not None), "utf-8")
        return syntagma.solve(path)

    return solve


def column(step, name):
    return [row[step.columns.index(name)] for row in step.rows]


def matrix(step):
    return [list(row[1:]) for row in step.rows]


def numbers(text):
    return [float(F(part)) for part in re.findall(r"[-\d./e+]+", text)]


def posterior(working, label):
    return working["Posteriors"].cell(label, "posterior")


def test_every_case_has_a_file():
    assert {int(name[:2]) for name in NAMES} == set(CASES)


@pytest.mark.parametrize("name", NAMES)
def test_parts_give_the_score_and_an_exercise_keeps_its_problem(solve, name):
    working = solve(name)
    assert float(working.total()) == approx(float(working.score))
    assert json.loads(working.render("json"))["answer"] == working.answer
    assert working.blank().render() != working.render()


@pytest.mark.parametrize("name", NAMES)
def test_any_key_may_be_wrong(solve, name):
    """It gives a working, or an error that names the file."""
    wrong = (None, "x", -1, 0, [], [0], [[0]], [[1, 2], [3]], {}, {"a": 1}, 1e13)
    for key, value in product(keys_of(name), wrong):
        try:
            assert solve(name, **{key: value}).render()
        except SyntagmaError as error:
            assert "problem.toml" in str(error), (key, value)


def test_posterior_and_likelihood(solve):
    """Case 6."""
    step = solve("06-naive-bayes")["Posteriors"]
    assert column(step, "joint") == [F(1, 25), F(3, 625)]
    assert column(step, "posterior") == [F(25, 28), F(3, 28)]
    assert solve("06-naive-bayes", input="a a b c")["Posteriors"].cell("1", "likelihood") == F(3, 200)
    bag = solve("06-naive-bayes", input="a a b c", ordered=False)["Bag of words"]
    assert bag.cell("1", "likelihood") == F(9, 50)


def test_zero_counts(solve):
    """Case 7."""
    assert column(solve("07-zero-counts")["Posteriors"], "joint") == [F(1, 18), 0]
    assert posterior(solve("07-zero-counts"), "1") == 1
    assert posterior(solve("07-zero-counts", pseudocount=1), "1") == F(72, 121)
    assert solve("07-zero-counts", input="booyah dull").answer.startswith("undefined")
    assert posterior(solve("07-zero-counts", input="booyah dull", pseudocount=1), "1") == F(36, 85)


def test_the_email_router(solve):
    """Case 8."""
    working = solve("08-email-router")
    assert (working.answer, posterior(working, "financial")) == ("financial", F(168000, 168017))
    text = "Our deal adds a gigabit hub, doubling network capacity for IP calls."
    working = solve("08-email-router", input=text)
    assert (working.answer, posterior(working, "technical")) == ("technical", F(7200000, 7200007))
    text = """Intel signed a $90 deal: the company keeps its processor business and its wireless chipset
        business, while a rival builds the smartphone processor and Intel tests the next processor."""
    assert solve("08-email-router", input=text).answer == "a tie between technical and financial"


def test_compounds(solve):
    """Case 9."""
    assert posterior(solve("09-compounds"), "technical") == F(10, 11)
    assert posterior(solve("09-compounds", input="capacity network"), "technical") == F(400, 411)
    assert posterior(solve("08-email-router", input="network capacity"), "technical") == F(400, 411)


@pytest.mark.parametrize(("name", "text"), [("06-naive-bayes", "c c c"), ("07-zero-counts", "dull")])
def test_a_naive_bayes_problem_is_a_model_too(invoke, name, text):
    assert invoke("classify", COURSE / f"{name}.toml", stdin=text).stdout.startswith("0\t")


def test_agreement(solve):
    """Case 16."""
    working = solve("16-agreement")
    assert working["Agreement"].results == {"raw": F(47, 50), "Cohen's kappa": F(34, 49)}
    assert working["Chance"].results["chance"] == F(201, 250)
    assert solve("16-agreement", marginals="pooled").score == F(679, 979)
    assert "undefined" in solve("16-agreement", table=[[5, 0], [0, 0]]).answer


def test_recall(solve):
    """Case 17."""
    assert column(solve("17-recall")["Labels"], "recall")[:2] == [F(9, 10), F(3, 4)]
    assert "recall 9/10" in solve("17-recall").answer
    assert "recall 3/4" in solve("17-recall", positive="negative").answer


@pytest.mark.parametrize(
    ("counts", "shares", "mcc"),
    [
        ((540, 60, 100, 300), ("21/25", "27/32", "9/10", "27/31"), 0.6634),
        ((6, 2, 1, 3), ("3/4", "6/7", "3/4", "4/5"), 0.4781),
        ((90, 5, 4, 1), ("91/100", "45/47", "18/19", "20/21"), 0.1352),
        ((89991, 9, 9900, 100), ("90091/100000", "909/1009", "9999/10000", "6666/7033"), 0.0900),
    ],
)
def test_confusion_scores(solve, counts, shares, mcc):
    """Case 18."""
    working = solve("18-confusion", **dict(zip(("tp", "fn", "fp", "tn"), counts, strict=True)))
    assert working.answer == "accuracy {}, precision {}, recall {}, F1 {}".format(*shares)
    assert working["Scores"].cell("MCC", "value") == approx(mcc, abs=5e-5)


def test_scores_that_see_through_a_common_label(solve):
    """Case 18, its last row."""
    values = column(solve("18-confusion")["Scores"], "value")
    assert [values[1], *values[3:]] == [F(9, 10), F(99, 10000), F(90000, 109981), F(1333200, 34396597)]


def test_three_labels_equal_scikit_learns(solve):
    table = [[5, 1, 0], [2, 7, 3], [0, 4, 1]]
    gold, predicted = np.divmod(np.arange(9).repeat(np.ravel(table)), 3)
    working = solve("16-agreement", kind="confusion", table=table, labels=None)
    expected = metrics.precision_recall_fscore_support(gold, predicted, average="macro")[:3]
    assert working["Labels"].rows[-1][-3:] == approx(expected)
    assert working["Scores"].cell("MCC", "value") == approx(metrics.matthews_corrcoef(gold, predicted))
    kappa = solve("16-agreement", table=table, labels=None).score
    assert kappa == approx(metrics.cohen_kappa_score(gold, predicted))


def test_raising_a_threshold(solve):
    """Case 20."""
    step = solve("20-thresholds")["Thresholds"]
    assert column(step, "precision") == [F(3, 5), F(3, 4), F(2, 3), F(1, 2), 1]
    assert column(step, "recall") == [1, 1, F(2, 3), F(1, 3), F(1, 3)]
    assert step.results["area under the ROC curve"] == F(7, 9)
    assert solve("20-thresholds", inclusive=True)["Thresholds"].cell(F(3, 5), "recall") == 1


def test_logistic_regression(solve):
    """Case 34."""
    working = solve("34-logistic-regression")
    assert working.score == F(-1, 5) and working.answer.startswith("class 0")
    assert list(working["Score"].results.values())[1:] == approx([0.450166, 0.247517], abs=1e-6)
    assert working["Gradient"].results["cross-entropy"] == approx(0.798139)
    assert column(working["Gradient"], "gradient") == approx([-0.549834, -2.74917, -1.09967], abs=1e-5)
    assert column(working["Step"], "new weight") == approx([0.354983, 0.774917, -1.390033], abs=1e-6)


def test_scaling(solve):
    """Case 35."""
    working = solve("35-scaling")
    assert working["Spread"].results == {"mean": 5, "variance": 4, "standard deviation": 2}
    assert working.answer == "standardised (-3/2, -1/2, -1/2, -1/2, 0, 0, 1, 2)"
    assert column(working["Scaled"], "min-max") == [F(n, 7) for n in (0, 2, 2, 2, 3, 3, 5, 7)]
    assert solve("35-scaling", sample=True).score == F(32, 7)


def test_the_shapes_of_a_text_cnn(solve):
    """Case 36."""
    layers = solve("36-text-cnn")["Layers"]
    assert matrix(layers)[:2] == [["6×300", "6×30", 9030], ["4×500", "4×30", 15030]]
    assert column(layers, "output")[2:] == ["60", "1"]
    assert column(solve("36-text-cnn", tokens=7)["Layers"], "output")[:2] == ["5×30", "3×30"]
    short = solve("36-text-cnn", tokens=4)
    assert (short["Text"].results["pad tokens"], column(short["Layers"], "output")[:2]) == (
        1,
        ["3×30", "1×30"],
    )


def test_skip_gram(solve):
    """Case 37."""
    assert solve("37-skip-gram").score == solve("37-skip-gram", negatives=20).score == 2_000_000
    assert solve("37-skip-gram")["Size"].results["values for a pair, (k + 2)·d"] == 700


def test_the_cost_of_backpropagation(solve):
    """Case 38."""
    working = solve("38-network-cost")
    assert working.answer == "deep is cheapest, at 3 : 4"
    assert column(working["Costs"], "weights") == [300_000, 400_000]
    assert solve("38-network-cost", networks={"digits": [784, 100, 10]}).score == 79_400


def test_a_step_of_backpropagation_by_hand(solve):
    working = solve("38-backpropagation")
    assert matrix(working["Forward"]) == [[2, 2], [F(-1, 2), 0], [2, 2]]
    assert matrix(working["Backward"]) == [[1, "(2, 0)"], [0, "(0, 0)"], [F(1, 2), "(1/2, 1)"]]
    assert working.answer == "the loss goes from 1/2 to 1681/20000"  # the output falls to 1.41


@pytest.mark.parametrize(
    ("hidden", "last", "loss"),
    [
        ("tanh", "softmax", "cross-entropy"),
        ("relu", "sigmoid", "cross-entropy"),
        ("sigmoid", "tanh", "half-squared"),
        ("linear", "sigmoid", "squared"),
    ],
)
def test_gradients_equal_finite_differences(solve, hidden, last, loss):
    def run(first):
        layers = [{"weights": first, "activation": hidden}]
        layers.append({"weights": [[0.5, 2], [-1, 0.3]], "biases": [1, 0], "activation": last})
        return solve("38-backpropagation", layers=layers, target=[0, 1], loss=loss)

    slope = (run([[1, 0.50001], [1, -0.25]]).score - run([[1, 0.49999], [1, -0.25]]).score) / 2e-5
    found = run([[1, 0.5], [1, -0.25]])["Backward"].cell("1.1", "gradient of the weights")
    assert numbers(found)[1] == approx(slope, rel=1e-4)


def test_the_perceptron(solve):
    """Case 39."""
    working = solve("39-perceptron")
    assert column(working["Updates"], "stored w") == ["(2, 1)"] * 3 + ["(1, 2)"] * 2
    assert (working.answer, working.score) == ("final (1, 2), averaged (8/5, 7/5)", 2)
    assert matrix(working["Inputs"]) == [[-5, F(-4, 5), 3, 2, "+"], [-1, F(1, 5), 3, 2, "+"]]
    assert working["Mistake bound"].results == {"R²": 13, "best direction": "(0, 1)", "M": 1, "R²/M²": 13}


@settings(max_examples=25)
@given(PAIRS, st.booleans())
def test_perceptron_updates_equal_a_plain_loop(solve, pairs, bias):
    """Tenths are not binary fractions, and yet a margin of 0 is a mistake."""
    signs, w, updates = [(-1) ** at for at in range(len(pairs))], np.zeros(3, object), 0
    for (a, b), y in list(zip(pairs, signs, strict=True)) * 3:
        if y * w @ (x := np.array([F(a, 10), F(b, 10), int(bias)])) <= 0:
            w, updates = w + y * x, updates + 1
    working = solve(
        "39-perceptron", points=(np.array(pairs) / 10).tolist(), labels=signs, bias=bias, epochs=3
    )
    assert working.score == updates <= working["Mistake bound"].results.get("R²/M²", updates)
    assert numbers(working["Updates"].results["final"]) == approx(w[: 2 + bias].tolist())


@pytest.mark.parametrize(("far", "boundary"), [(4, 1), (5, 1.00346)])
def test_moving_a_distant_point(solve, far, boundary):
    """Case 40."""
    hard, logistic = (solve(name, points=[-2, 0, 2, far]) for name in ("40-svm", "40-logistic-boundary"))
    assert (hard.answer, hard["Points"].results["support vectors"]) == ("w = 1, b = -1", "0, 2")
    assert hard["Weights"].results["boundary, −b / w"] == 1
    assert logistic["Weights"].results["boundary, −b / w"] == approx(boundary, abs=1e-5)


@given(PAIRS)
def test_a_hard_margin_meets_the_conditions_of_an_optimum(solve, pairs):
    labels = [1 if 2 * a + b > 1 else -1 for a, b in pairs]
    assume(len(set(labels)) == 2)
    working = solve("40-svm", points=pairs, labels=labels)
    margins, alphas = (np.array(column(working["Points"], name)) for name in ("y (w·x + b)", "α"))
    assert margins.min() == 1 and alphas.min() >= 0 and alphas @ (margins - 1) == alphas @ labels == 0
    assert numbers(working["Weights"].results["w"]) == approx((alphas * labels @ pairs).tolist())


def test_a_soft_margin(solve):
    """With both points inside the margin, each α is C. With a large C, the margin is the hard one."""
    assert solve("40-svm", points=[0, 2], labels="- +", C=0.1)["Weights"].results["w"] == "1/5"
    assert solve("40-svm", C=100).answer == "w = 1, b = -1"
    with pytest.raises(SyntagmaError, match="cannot be parted"):
        solve("40-svm", points=[0, 1, 2], labels="- + -")


@given(PAIRS, st.randoms(), st.sampled_from(["1/100", "1/2", "1", "30"]))
def test_a_soft_margin_meets_the_conditions_of_an_optimum(solve, pairs, random, cost):
    labels = [random.choice([1, -1]) for _ in pairs]
    assume(len(set(labels)) == 2)
    working = solve("40-svm", points=pairs, labels=labels, C=cost)
    margins, alphas = (np.array(column(working["Points"], name)) for name in ("y (w·x + b)", "α"))
    w, b = alphas * labels @ pairs, working["Weights"].results["b"]
    assert 0 <= alphas.min() <= alphas.max() <= F(cost) and alphas @ labels == 0
    assert margins.tolist() == ((pairs @ w + b) * labels).tolist()
    assert working.score == alphas.sum() - w @ w / 2  # the dual reaches the primal only at the optimum


def test_the_best_prediction(solve):
    """Case 41."""
    working = solve("41-bayes-rule")
    assert (working.answer, working.score) == ("Y = 1, with probability 4/7", F(4, 7))
    assert matrix(working["Bayes' rule"])[1] == [F(3, 5), F(2, 3), F(2, 5), F(4, 7)]
    assert working["Marginals"].cell("X = 1", "probability") == F(7, 10)
    assert working["Best predictions"].results["accuracy"] == F(3, 5)
    assert solve("41-bayes-rule", given={"X": 0}).answer == "Y = 1, with probability 2/3"


def test_a_chain(solve):
    """Case 42."""
    working = solve("42-independence")
    assert working.answer == "dependent outright; independent given Y"
    assert [working["Outright"].cell(f"Z = 1 | X = {x}", "P(Z | X)") for x in "01"] == [F(3, 8), F(5, 8)]
    assert {working["Given Y"].cell(f"Z = 1 | X = {x}, Y = 1", "P(Z | X, Y)") for x in "01"} == {F(3, 4)}
    assert solve("42-independence", between="X Y", given="Z").answer.endswith("; dependent given Z")


def test_nearest_neighbours(solve):
    """Case 43."""
    working = solve("43-nearest-neighbours")
    assert working.answer == "k = 1: b; k = 3: b; k = 5: a"
    assert working["Leave one out"].results == {"error for k = 1": F(1, 5), "error for k = 3": F(2, 5)}
    for points in ([0.1, 0.3], [0.3, 0.1]):  # an exact tie goes to the earlier
        assert (
            solve("43-nearest-neighbours", points=points, labels="a b", input=0.2, k=1).answer == "k = 1: a"
        )


def test_split_impurity(solve):
    """Case 44."""
    working = solve("44-split-impurity")
    assert matrix(working["Branches"])[0] == ["(4, 4)", F(1, 2), 1, F(1, 2)]
    assert [row[:3] for row in matrix(working["Splits"])] == [
        [F(3, 8), approx(0.811278), F(1, 4)],
        [F(1, 3), approx(0.688722), F(1, 4)],
    ]
    assert working.answer == "gini: second; entropy: second; error: a tie between first and second"


def test_k_means(solve):
    """Case 45."""
    assert solve("45-k-means").answer == "{0, 2} {5}, with centres 1, 5 and squared error 2"
    assert solve("45-k-means-stuck").answer == "{0} {2, 5}, with centres 0, 7/2 and squared error 9/2"
    assert solve("45-k-means", centres=[2.5, 2]).answer.startswith("{5} {0, 2}")  # {0, 5}{2} does not last


def test_k_means_ends_where_the_model_does(solve):
    points = np.random.default_rng(0).normal(size=(40, 2)).round(3)
    found = solve("45-k-means", points=points.tolist(), centres=points[:3].tolist())
    assert found.score == approx(syntagma.cluster(points, centres=points[:3]).error)


def test_a_users_bias(solve):
    """Case 46."""
    working = solve("46-user-bias")
    assert (working.score, column(working["Residuals"], "residual")) == (F(5, 7), [F(3, 2), 2, -1])
    assert working["Residuals"].results["mean squared error"] == F(1021, 588)


def test_ridge(solve):
    """Case 47."""
    assert solve("47-ridge").answer == "w = (4/5, 3/5)"
    assert column(solve("47-ridge")["Training rows"], "dual") == [F(1, 5), F(3, 5), 0]
    assert solve("47-ridge", l2=0).answer == "w = (7/6, 1/2)"
    line = solve("47-ridge", points=[0, 1, 2], l2=0, intercept=True, input=3)
    assert line.answer == "w = 1/2, intercept 7/6; prediction 8/3"
    assert solve("47-best-constant").answer == "4 under squared error, 2 under absolute error"


@pytest.mark.parametrize(
    ("rate", "path", "fate"),
    [
        ("1/4", "4 2 1", "converges"),
        ("1/2", "0 0 0", "converges"),
        (1, "-8 8 -8", "oscillates"),
        ("3/2", "-16 32 -64", "diverges"),
    ],
)
def test_gradient_descent(solve, rate, path, fate):
    """Case 48."""
    assert solve("48-gradient").answer == "the gradient is (4, 8)"
    working = solve("48-gradient-descent", rate=rate)
    assert column(working["Steps"], "x")[1:] == path.split()
    assert fate in working["Convergence"].finding
    assert working["Convergence"].results["converges for rates under"] == 1


def test_pca_and_kernels(solve):
    """Case 49."""
    pca, kernel = solve("49-pca"), solve("49-kernel")
    assert column(pca["Centring"], "centred") == ["(2, 0)", "(-2, 0)", "(0, 1)", "(0, -1)"]
    assert matrix(pca["Covariance"]) == [[2, 0], [0, F(1, 2)]]
    assert column(pca["Components"], "squared singular value") == [8, 2]
    centred = matrix(kernel["Centred kernel matrix"])
    assert centred == [[4, -4, 0, 0], [-4, 4, 0, 0], [0, 0, 1, -1], [0, 0, -1, 1]]
    assert kernel.answer == "valid, of rank 2, with eigenvalues (8, 2, 0, 0)"
    product = solve("49-kernel", points=[1, 2, -1], centre=False)
    assert matrix(product["Kernel matrix"]) == [[1, 2, -1], [2, 4, -2], [-1, -2, 1]]
    assert product.answer.startswith("valid, of rank 1")
    assert solve("49-kernel", points=None, centre=None, matrix=[[1, 2], [2, 1]]).answer.startswith(
        "not valid"
    )


def test_a_kernels_rank_and_validity_do_not_hang_on_rounding(solve):
    steep = solve("49-kernel", points=list(range(1, 13)), kernel="polynomial", degree=6, centre=None)
    assert steep.answer.startswith("valid, of rank 7")
    near = solve(
        "49-kernel", points=None, centre=None, matrix=[[10**12, 10**12 - 1], [10**12 - 1, 10**12 - 2]]
    )
    assert near.answer.startswith("not valid, of rank 2")


def test_pca_and_kernels_equal_the_models(solve):
    points = np.random.default_rng(0).normal(0, [3, 2, 1], (6, 3)).round(2)
    found = matrix(solve("49-pca", points=points.tolist())["Coordinates"])
    assert np.array(found) == approx(syntagma.project(points, 3).points)
    model = syntagma.project(points, 6, method="kernel-pca", gamma=0.1)
    values = column(
        solve("49-kernel", points=points.tolist(), kernel="rbf", gamma=0.1)["Eigenvalues"], "eigenvalue"
    )
    assert values == approx(model.eigenvalues, abs=1e-9)


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("39-perceptron", {"labels": "+ + -"}, ":3: labels has 3 entries. Give 5"),
        ("41-bayes-rule", {"table": {"0 0": 0.5, "1 1": 0.4}}, "table sums to 0.9"),
        ("41-bayes-rule", {"given": {"X": 2}}, "X = 2, which has probability 0"),
        ("44-split-impurity", {"splits": {"a": [[1, 1], [1, 1]], "b": [[2, 1], [1, 1]]}}, "splits.b parts"),
        ("45-k-means", {"points": list(range(101))}, "Give at most 100 rows"),
        ("47-ridge", {"points": [[1, 2], [2, 4], [3, 6]], "l2": 0}, "depend on each other"),
        ("48-gradient-descent", {"steps": 10**6}, "from 1 to 100"),
    ],
)
def test_faults_are_named(solve, name, changes, message):
    with pytest.raises(SyntagmaError, match=message):
        solve(name, **changes)
