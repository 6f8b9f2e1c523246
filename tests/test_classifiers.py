"""The other methods, against the worked examples and scikit-learn; and what all methods share."""

import subprocess
import sys
from fractions import Fraction as F

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog
from sklearn import discriminant_analysis, linear_model, naive_bayes, neighbors, svm, tree

import syntagma
from cases.classifiers import INPUTS, LABELS, TEXTS
from syntagma import Classifier, LogisticRegression, SyntagmaError
from syntagma.classify.calibration import Calibration

METHODS = [
    {"method": "logistic"},
    {"method": "logistic", "solver": "batch"},
    {"method": "naive-bayes"},
    {"method": "svm"},
    {"method": "svm", "kernel": "rbf"},
    {"method": "perceptron"},
    {"method": "perceptron", "variant": "voted"},
    {"method": "knn"},
    {"method": "tree"},
    {"method": "gaussian"},
    {"method": "gaussian", "covariance": "full"},
]
each_method = pytest.mark.parametrize("settings", METHODS, ids=lambda settings: "-".join(settings.values()))


def fit(rows, labels, method, **settings):
    """Fit once, to numbers as they are."""
    settings.setdefault("features", {"scaling": "none"})
    return Classifier.train(rows, labels, method=method, calibrate=False, report=False, **settings)


def blobs(k, n=90, seed=0):
    rng = np.random.default_rng(seed)
    labels = rng.choice(k, n, p=np.arange(2, k + 2) / np.arange(2, k + 2).sum())
    return rng.normal(size=(n, 3)) @ rng.normal(size=(3, 3)) + np.eye(max(k, 3))[labels, :3] * 2 + 0.5, labels


def test_logistic_score_loss_and_gradient():
    """Case 34."""
    model = LogisticRegression.from_weights([0.5, -1.5], 0.3)
    working, p = model.explain("5 2"), model.probabilities((5, 2))["1"]
    assert (working.score, working.answer) == (pytest.approx(-0.2), "0")
    assert (p, p * (1 - p)) == pytest.approx((0.450166, 0.247517), abs=1e-6)
    loss, gradient = model.gradient([(5, 2)], [1])
    assert [loss, *gradient[:, 0]] == pytest.approx([0.798139, -0.549834, -2.74917, -1.09967], abs=1e-5)


def test_final_averaged_and_voted_perceptron():
    """Case 39."""
    points, signs = [(2, 1), (1, 2), (-1, -1), (1, -1), (3, 2)], [1, 1, 0, 0, 1]
    plain, averaged, voted = (
        fit(points, signs, "perceptron", variant=variant, epochs=1, in_order=True, no_bias=True)
        for variant in ("plain", "averaged", "voted")
    )
    assert (plain.weights[:, 0].tolist(), plain.info()["updates"]) == ([1, 2], 2)
    assert averaged.weights[:, 0] == pytest.approx([8 / 5, 7 / 5])
    scores = [model.explain(x).score for x in ((3, -4), (1, -1)) for model in (plain, averaged)]
    assert scores == pytest.approx([-5, -4 / 5, -1, 1 / 5], abs=1e-6)
    assert [voted.explain((3, -4))["Votes"].cell(label, "votes") for label in "10"] == [3, 2]
    assert voted.classify_many([(3, -4), (1, -1)]).labels == ["1", "1"]


@pytest.mark.parametrize("k", [3, 9])
def test_perceptrons_equal_a_plain_loop(k):
    rng = np.random.default_rng(k)
    points, labels = rng.integers(-3, 4, (40, 3)), np.arange(40) % k
    weights, stored, extended = np.zeros((4, k)), [], np.column_stack([points, np.ones(40)])
    for x, label in [*zip(extended, labels, strict=True)] * 2:
        rival = np.where(np.arange(k) == label, -np.inf, x @ weights).argmax()
        if (x @ weights)[rival] >= (x @ weights)[label]:
            weights = weights + np.outer(x, np.eye(k)[label] - np.eye(k)[rival])
        stored.append(extended @ weights)
    votes = np.eye(k)[np.argmax(stored, axis=2)].mean(axis=0)
    for variant, expected in {
        "plain": stored[-1],
        "averaged": np.mean(stored, axis=0),
        "voted": votes,
    }.items():
        model = fit(points, labels, "perceptron", variant=variant, epochs=2, in_order=True)
        found = (
            model.probabilities_many(points) if variant == "voted" else model.scores(model.rows_of(points))
        )
        assert found == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("far", "moved"), [(4, 1), (5, 1.00346)])
def test_moving_a_distant_point(far, moved):
    """Case 40."""
    points, signs = [-2, 0, 2, far], [0, 0, 1, 1]
    hard = fit(points, signs, "svm", l2=1e-4)
    assert (hard.weights.item(), hard.bias.item()) == pytest.approx((1, -1), abs=1e-4)
    assert {row[0] for row in hard.explain(3)["Support vectors"].rows} == {"0", "2", "(bias)", "(score)"}
    soft = fit(points, signs, "logistic", l2=1 / 20)
    assert -soft.bias.item() / soft.weights.item() == pytest.approx(moved, abs=1e-5)


def test_nearest_neighbours():
    """Case 43."""
    points, labels = np.array([0, 1, 3, 7, 12]), np.array(list("aaabb"))
    assert [fit(points, labels, "knn", neighbours=k).classify(8).label for k in (1, 3, 5)] == ["b", "b", "a"]
    assert fit(points, labels, "knn", neighbours=3).explain(8)["Neighbours"].rows == [
        ("7", "b", 1),
        ("12", "b", 4),
        ("3", "a", 5),
    ]
    for k, errors in ((1, 1), (3, 2)):
        models = (fit(np.delete(points, at), np.delete(labels, at), "knn", neighbours=k) for at in range(5))
        assert (
            sum(model.classify(x).label != y for model, x, y in zip(models, points, labels, strict=True))
            == errors
        )


def test_the_nearer_label_wins_a_tied_vote():
    model = fit([0, 10], "ab", "knn", neighbours=2)
    assert model.classify_many([4, 6]).labels == ["a", "b"]
    assert model.explain(6).answer == "b, as the nearest in a tie between b and a"


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_split_impurity(criterion):
    """Case 44."""
    first, second, labels = [0, 0, 0, 1, 0, 1, 1, 1], [0, 0, 1, 1, 0, 0, 0, 0], "aaaabbbb"
    model = fit(np.transpose([first, second]), labels, "tree", criterion=criterion, depth=1)
    test, *impurities = model.explain((0, 0))["Impurity"].rows[0]
    assert (test, impurities) == (
        "number:x2 > 0.5",
        [F(1, 2), F(1, 3), 1, pytest.approx(0.688722), F(1, 2), F(1, 4)],
    )
    _, *impurities = fit(first, labels, "tree", criterion=criterion).explain(0)["Impurity"].rows[0]
    assert impurities[1::2] == [F(3, 8), pytest.approx(0.811278), F(1, 4)]


@pytest.mark.parametrize("k", [2, 3, 9])
@pytest.mark.parametrize("solver", ["stochastic", "batch"])
@pytest.mark.parametrize(("l1", "l2"), [(0, 0.5), (2, None), (1, 0.5)])
def test_logistic_regression_reaches_scikit_learns_optimum(k, solver, l1, l2):
    points, labels = blobs(k)
    total = l1 + 2 * (l2 or 0)
    named = (
        {} if "deprecated" in str(linear_model.LogisticRegression().penalty) else {"penalty": "elasticnet"}
    )
    peer = linear_model.LogisticRegression(
        C=1 / total, l1_ratio=l1 / total, solver="saga", tol=1e-7, max_iter=9999, **named
    )
    model = fit(points, labels, "logistic", solver=solver, l1=l1, l2=l2)
    assert model.probabilities_many(points) == pytest.approx(
        peer.fit(points, labels).predict_proba(points), abs=0.02
    )
    assert (model.weights == 0).any() == (peer.coef_ == 0).any()


def test_where_the_stochastic_solver_is_slow_the_other_finishes():
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=(3000, 8)) * 30
    rows, labels = [("a", *row) for row in numbers.tolist()], numbers[:, 0] + 30 * rng.normal(size=3000) > 0
    default, batch = (fit(rows, labels, "logistic", solver=solver) for solver in (None, "batch"))
    assert default.probabilities_many(rows) == pytest.approx(batch.probabilities_many(rows), abs=0.005)
    assert "warnings" not in default.info()
    assert (
        "stopped short" in fit(rows, labels, "logistic", solver="stochastic", epochs=2).info()["warnings"][0]
    )


def test_both_solvers_agree_on_text():
    shares = [
        fit(TEXTS, LABELS, "logistic", solver=solver).probabilities_many(INPUTS)
        for solver in ("stochastic", "batch")
    ]
    assert shares[0] == pytest.approx(shares[1], abs=0.005)


@pytest.mark.parametrize("kernel", ["linear", "rbf", "polynomial"])
def test_binary_svms_equal_libsvm(kernel):
    points, labels = blobs(2)
    shape = {} if kernel == "linear" else {"gamma": 0.3}
    peer = svm.SVC(C=1, kernel=kernel[:4] if kernel == "polynomial" else kernel, degree=2, coef0=1, **shape)
    model = fit(points, labels, "svm", kernel=kernel, l2=0.5, **shape)
    assert model.scores(model.rows_of(points))[:, 1] == pytest.approx(
        peer.fit(points, labels).decision_function(points), abs=0.02
    )


@pytest.mark.parametrize("k", [2, 3])
def test_a_weakly_penalised_svm_reaches_the_least_hinge_loss(k):
    """With C = 1000 the penalty hardly counts, so a linear programme gives the optimum."""
    points, labels = blobs(k, 1000)
    points += np.random.default_rng(1).normal(size=points.shape)
    model, signs = fit(points, labels, "svm", l2=0.0005), np.where(labels == k - 1, 1, -1)
    margins = signs[:, None] * np.column_stack([points, np.ones(1000)])
    slack = sparse.hstack([-margins, -sparse.eye(1000)])
    least = linprog(
        [0] * 4 + [1] * 1000, slack, -np.ones(1000), bounds=[(None, None)] * 4 + [(0, None)] * 1000
    )
    loss = (1 - signs * model.scores(model.rows_of(points))[:, -1]).clip(0).sum()
    assert loss == pytest.approx(least.fun, rel=0.002) and "warnings" not in model.info()
    assert model.coefficients.T @ model.support.rows.numbers == pytest.approx(model.weights.T, abs=0.01)


def test_a_weakly_penalised_svm_gets_past_texts_with_both_labels():
    """The other texts can all be parted, so the least loss is 2 for each such pair."""
    rng = np.random.default_rng(0)
    texts = [" ".join(f"w{word}" for word in rng.integers(0, 5000, 6)) for _ in range(2000)]
    labels = rng.integers(2, size=2000)
    texts, labels = texts + texts[:20], np.append(labels, 1 - labels[:20])
    model = fit(texts, labels, "svm", l2=0.0001, features={"ngrams": 1, "chars": None})
    loss = (1 - (2 * labels - 1) * model.scores(model.rows_of(texts))[:, 1]).clip(0).sum()
    assert loss == pytest.approx(40, rel=0.05) and "warnings" not in model.info()


@each_method
def test_one_text_gets_the_answer_that_it_gets_in_a_batch(settings):
    model, texts = fit(TEXTS, LABELS, **settings), [*INPUTS, "Reﬁnd the ½ fare", "Trén TARDÍO"]
    labels, shares = zip(*map(model.classify, texts), strict=True)
    assert list(labels) == model.classify_many(texts).labels
    assert shares == pytest.approx(model.probabilities_many(texts).max(axis=1))


def test_a_kernel_svms_score_is_its_weakest_duel():
    points, labels = blobs(3)
    ab, ac, bc = (
        svm.SVC(C=1, gamma=0.3, decision_function_shape="ovo").fit(points, labels).decision_function(points).T
    )
    model = fit(points, labels, "svm", kernel="rbf", l2=0.5, gamma=0.3)
    expected = np.minimum([ab, -ab, -ac], [ac, bc, -bc]).T
    assert model.scores(model.rows_of(points)) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("settings", "peer"),
    [
        ({"method": "knn"}, neighbors.KNeighborsClassifier()),
        ({"method": "knn", "distance": "cosine"}, neighbors.KNeighborsClassifier(metric="cosine")),
        ({"method": "tree", "min_leaf": 7}, tree.DecisionTreeClassifier(min_samples_leaf=7, random_state=0)),
        ({"method": "gaussian", "covariance": "diagonal"}, naive_bayes.GaussianNB()),
        ({"method": "gaussian"}, discriminant_analysis.LinearDiscriminantAnalysis(solver="lsqr")),
    ],
)
def test_probabilities_equal_scikit_learns(settings, peer):
    (points, labels), (others, _) = blobs(3), blobs(3, seed=1)
    expected = peer.fit(points, labels).predict_proba(others)
    assert fit(points, labels, **settings).probabilities_many(others) == pytest.approx(expected, abs=1e-5)


def test_full_covariance_gives_the_normal_density():
    from scipy.stats import multivariate_normal

    points, labels = blobs(3)
    model = fit(points, labels, "gaussian", covariance="full")
    for label in range(3):
        own = points[labels == label]
        density = multivariate_normal(own.mean(axis=0), np.cov(own.T, bias=True)).logpdf(points)
        expected = density + np.log(len(own) / len(points))
        assert model.scores(model.rows_of(points))[:, label] == pytest.approx(expected, abs=1e-3)


@each_method
def test_any_text_gets_probabilities(settings):
    """P20."""
    model = Classifier.train(["refund please", "screen cracked"], ["billing", "repair"], **settings)
    shares = model.probabilities_many(["refund " * 5000, "qwzx", ""])
    assert ((shares >= 0) & (shares <= 1)).all() and shares.sum(axis=1) == pytest.approx(1, abs=1e-12)
    assert (shares[1] == shares[2]).all() and (shares[0, 0] > 0.5 or settings["method"] == "tree")
    for text in ("qwzx", ""):
        assert "is known, so the answer comes from the" in model.explain(text).steps[0].note


@each_method
def test_telling_words_favour_the_label(settings):
    texts = [
        f"{verb} my {thing}" for thing in ("invoice", "screen", "flight") for verb in ("see", "fix", "check")
    ]
    model = fit(texts, np.repeat(["billing", "repair", "travel"], 3), **settings)
    rows = model.rows_of(["the invoice", "screen", "", "fix flight"])
    chosen = model.decide(rows)[0][:, 0]
    assert chosen[[0, 1, 3]].tolist() == [0, 1, 2]
    found = model.telling(rows, chosen, 1)
    expected = [["invoice"], ["screen"], [], ["flight"]]
    assert found == expected or (settings["method"] == "tree" and sum(map(list.__eq__, found, expected)) == 3)


def test_top_threshold_and_costs():
    model = LogisticRegression.from_weights([[0, 0, 0]], np.log([0.2, 0.5, 0.3]), "abc")
    assert model.top(0, 2) == [("b", pytest.approx(0.5)), ("c", pytest.approx(0.3))]
    assert [model.classify(0, threshold=least).label for least in (0.4, 0.6)] == ["b", None]
    # Answering b costs 0.2 × 10 + 0.3, c costs 0.2 + 0.5, and a costs 0.8.
    assert model.classify(0, costs={"a": {"b": 10}}) == ("c", pytest.approx(0.3))
    with pytest.raises(SyntagmaError, match="'d', which is not one of the model's labels"):
        model.classify(0, costs={"d": {"a": 1}})


def test_calibration_recovers_a_known_temperature():
    rng = np.random.default_rng(0)
    logits = 2 * rng.normal(size=(4000, 4))
    targets = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    fitted = Calibration.fit(logits * 30, targets)
    assert fitted.temperature == pytest.approx(30, rel=0.08) and fitted.doubt < 0.02


@pytest.mark.parametrize("method", ["logistic", "naive-bayes", "tree"])
def test_on_noise_the_report_and_the_probabilities_admit_it(method):
    """Every text has a copy, which would be got right if it could stand on the other side of a split."""
    rng = np.random.default_rng(0)
    texts = [" ".join(f"w{word}" for word in rng.integers(0, 900, 12)) for _ in range(300)]
    model = Classifier.train(texts * 2, rng.integers(0, 2, 300).tolist() * 2, method=method, calibrate=True)
    assert model.info()["held_out"]["accuracy"] < 0.62
    assert (
        model.classify_many([" ".join(rng.permutation(texts[0].split() + texts[1].split()))]).probabilities
        < 0.7
    )


def test_columns_of_a_data_frame_go_by_name():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"note": ["a", "a", "a", "a"], "age": [1, 2, 8, 9], "size": [9, 8, 2, 1]})
    model = Classifier.train(frame, "yyoo")
    assert model.classify_many(frame[["size", "note", "age"]]).labels == list("yyoo")
    with pytest.raises(SyntagmaError, match="Give a text, age, size"):
        model.classify("a")


@pytest.mark.parametrize(
    ("rows", "labels", "settings", "message"),
    [
        ([], [], {}, "no examples"),
        (["a", "b"], ["x"], {}, "2 rows and 1 labels"),
        (["a", "b"], ["x", None], {}, "row 2 has no label"),
        (["a", "b"], ["x", "x"], {}, "only one class"),
        (["", " "], "xy", {}, "no features"),
        (["a"] * 5001, range(5001), {}, "the limit is 5,000"),
        (["a", "b"], "xy", {"method": "forest"}, "no method called 'forest'"),
        (["a", "b"], "xy", {"l2": float("nan")}, "Give 0, or"),
        ([1, 9], "xy", {"method": "svm", "kernel": "polynomial", "gamma": 1e8, "degree": 10}, "overflows"),
        (
            ["a", "b"],
            "xy",
            {"method": "naive-bayes", "bernoulli": True, "features": {"weighting": "counts"}},
            "binary",
        ),
        (["a", "b"], "xy", {"method": "naive-bayes", "pseudocount": "1/0"}, "Give 0 or more"),
        ([1, 2], "xy", {"method": "naive-bayes"}, "takes no columns of numbers"),
    ],
)
def test_bad_training_is_refused(rows, labels, settings, message):
    with pytest.raises(SyntagmaError, match=message):
        Classifier.train(rows, labels, **settings)


def test_saved_models_are_used_without_scikit_learn(tmp_path):
    for number, settings in enumerate(METHODS):
        fit(TEXTS, LABELS, **settings).save(tmp_path / str(number))
    program = """import sys, syntagma
for path in sys.argv[1:]: print(syntagma.load(path).explain("my train was late").answer)
assert "sklearn" not in sys.modules"""
    result = subprocess.run(
        [sys.executable, "-c", program, *tmp_path.iterdir()], check=True, capture_output=True
    )
    assert result.stdout.split() == [b"travel"] * len(METHODS)


def test_accuracy_on_banking77(data):
    examples = syntagma.read_examples(data / "classify/banking77-train.csv.xz")
    assert Classifier.train(examples.rows, examples.labels).info()["held_out"]["accuracy"] > 0.89
