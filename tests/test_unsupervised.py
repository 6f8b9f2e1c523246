"""Clusters, projections and the recommender."""

import json
import re
import runpy
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from sklearn.decomposition import KernelPCA

from syntagma import Recommender, SyntagmaError, cluster, project

EXAMPLES = Path(__file__).parents[1] / "examples"
CROSS = [(4, 3), (0, 3), (2, 4), (2, 2)]
TEXTS = [
    "The owl hunts mice, at night",
    "My card payment failed",
    "An owl eats mice",
    "The card payment, as ever, was declined",
    "Mice fear the owl",
]


def matrix_of(step):
    return [list(row[1:]) for row in step.rows]


def test_k_means_has_two_fixed_points():
    """Case 45."""
    best, other = cluster([0, 2, 5], 2), cluster([0, 2, 5], centres=[0, 3.5])
    assert (best.labels.tolist(), best.centres.tolist(), best.error) == ([0, 0, 1], [[1], [5]], 2)
    assert (other.labels.tolist(), other.centres.tolist(), other.error) == ([0, 1, 1], [[0], [3.5]], 4.5)
    assert cluster([0, 2, 5], centres=[2.5, 2]).labels.tolist() == [1, 1, 0]  # {0, 5}{2} does not last
    working = other.explain(2)
    assert (working.answer, working.score, working.total()) == ("cluster 1", Fraction(9, 4), Fraction(9, 4))
    assert working["Clusters"].results["error"] == Fraction(9, 2) and "7/2" in str(working)
    assert cluster([0, 2, 5], 1).terms == [[]]
    assert best.explain(3).answer == "a tie between clusters 0 and 1"


@pytest.mark.parametrize(
    ("rows", "k"), [(range(3), 2), (range(50), 5), (range(500), 8), ([1, 2, 3] * 99, 3), ([1, 1], 1)]
)
def test_the_default_k_suits_the_rows(rows, k):
    assert set(cluster(rows).labels.tolist()) == set(range(k))


def test_a_folder_of_texts(tmp_path):
    for number, text in enumerate(TEXTS):
        (tmp_path / f"{number}.txt").write_text(text)
    assert cluster(tmp_path).labels.tolist() == [0, 1, 0, 1, 0]


def test_clusters_of_texts_have_telling_terms():
    found = cluster(TEXTS, 2)
    assert found.labels.tolist() == [0, 1, 0, 1, 0]
    assert [set(terms[:2]) for terms in found.terms] == [{"owl", "mice"}, {"card", "payment"}]
    assert found.error == pytest.approx(
        ((found.data.matrix.toarray() - found.centres[found.labels]) ** 2).sum()
    )
    assert found.assign(["a lost card", "owl"]).tolist() == [1, 0]
    assert cluster(TEXTS, centres=["card", "owl"]).labels.tolist() == [1, 0, 1, 0, 1]
    working = found.explain("a lost card")
    assert (working.answer, working.total()) == ("cluster 1", pytest.approx(working.score))
    assert json.loads(working.render("json"))["steps"][1]["rows"][0][0] == "card"


@pytest.mark.parametrize(
    ("name", "text", "columns"),
    [
        ("a.csv", "id,age,town,pay\n1,20,York,1.5\n2,21,Ely,1.5\n3,60,York,9\n", ["age", "pay"]),
        ("a.csv", "Survey\n\nUserId;Age;Pay\n1;20;1,5\n2;21;1,5\n3;60;9\n", ["Age", "Pay"]),
        ("a.txt", "20  1.5\n21  1.5\n\n60  9\n", ["1", "2"]),
        ("a.txt", "20,1.5,York\n21,1.5,Ely\n60,9,York\n", ["1", "2"]),
        ("a.txt", '{"age": 20, "pay": 1.5}\n{"age": 21, "pay": 1.5}\n{"age": 60, "pay": 9}', ["age", "pay"]),
    ],
)
def test_the_columns_of_numbers_are_found(name, text, columns, tmp_path):
    (tmp_path / name).write_text(text)
    found = cluster(tmp_path / name, 2)
    assert (found.summary()["columns"], found.centres.tolist()) == (columns, [[20.5, 1.5], [60, 9]])
    assert set(found.terms[1]) == {f"high {column}" for column in columns}


def test_pca_and_kernels():
    """Case 49."""
    found = project(CROSS)
    assert (found.mean.tolist(), found.eigenvalues) == ([2, 3], pytest.approx([8, 2]))
    assert found.points == pytest.approx(np.array([(2, 0), (-2, 0), (0, 1), (0, -1)]))
    assert matrix_of(found.explain((4, 3))["Covariance"]) == [[2, 0], [0, Fraction(1, 2)]]
    found = project(CROSS, 4, method="kernel-pca", kernel="linear")
    assert found.eigenvalues == pytest.approx([8, 2, 0, 0]) and found.shares == pytest.approx(
        [0.8, 0.2, 0, 0]
    )
    centred = matrix_of(found.explain((4, 3))["Centred kernel matrix"])
    assert centred == [[4, -4, 0, 0], [-4, 4, 0, 0], [0, 0, 1, -1], [0, 0, -1, 1]]
    found = project([1, 2, -1], 3, method="kernel-pca", kernel="linear")
    assert matrix_of(found.explain(1)["Kernel matrix"]) == [[1, 2, -1], [2, 4, -2], [-1, -2, 1]]
    assert np.count_nonzero(found.eigenvalues) == 1


@pytest.mark.parametrize("method", ["pca", "svd"])
@pytest.mark.parametrize("kind", ["numbers", "texts", "many texts"])
def test_projections_equal_a_whole_svd(method, kind):
    rng = np.random.default_rng(0)
    many = [" ".join(f"w{n}" for n in rng.zipf(1.5, 5) % 40) for _ in range(600)]
    rows = {"numbers": rng.normal(3, [1, 2, 3, 4], (30, 4)), "texts": TEXTS, "many texts": many}[kind]
    found = project(rows, method=method)
    matrix = rows if kind == "numbers" else found.data.matrix.toarray()
    left, values, _ = np.linalg.svd(matrix - matrix.mean(axis=0) * (method == "pca"), full_matrices=False)
    assert abs(found.points) == pytest.approx(abs(left * values)[:, :2], abs=1e-8)
    assert found.shares == pytest.approx(values[:2] ** 2 / (values**2).sum())
    working = found.explain(rows[1])
    assert working.total() == pytest.approx(working.score) == pytest.approx(found.points[1, 0])
    assert json.loads(working.render("json"))["answer"] in str(working)


@pytest.mark.parametrize("kernel", ["rbf", "polynomial", "cosine"])
def test_kernel_pca_places_new_rows_as_scikit_learn_does(kernel):
    rows, new = np.split(np.random.default_rng(0).normal(size=(40, 3)), [35])
    found = project(rows, method="kernel-pca", kernel=kernel)
    peer = KernelPCA(2, kernel=kernel.removesuffix("nomial"), gamma=1 / rows.var(axis=0).sum())
    assert found.points == pytest.approx(peer.fit_transform(rows))
    assert found.transform(new) == pytest.approx(peer.transform(new))


@pytest.mark.parametrize(
    ("job", "message"),
    [
        (lambda: cluster([]), "no rows"),
        (lambda: cluster([1, 2], 3), "k from 1 to 2"),
        (lambda: cluster([1, 1, 1, 2], 3), "only 2 different"),
        (lambda: cluster([1, 2, 3], 3, centres=[1, 2]), "Leave out k"),
        (lambda: cluster(CROSS, centres=[1, 2]), "same columns"),
        (lambda: cluster(TEXTS, centres=[1, 2]), "same columns"),
        (lambda: cluster(["the", "of the"]), "no terms"),
        (lambda: project(CROSS, 3), "from 1 to 2"),
        (lambda: project([(1, 2), (1, 2)]), "one point"),
        (lambda: project(CROSS, kernel="rbf"), "no kernel"),
        (lambda: project(CROSS, method="kernel-pca", kernel="polynomial", gamma=1e300), "too large"),
        (lambda: project(range(10_001), method="kernel-pca"), "takes 10,000"),
        (lambda: Recommender.train([]), "no ratings"),
        (lambda: Recommender.train([("a", "b")]), "a user, an item and a number"),
        (lambda: Recommender.train([("a", "b", float("nan"))]), "rating 1 is nan"),
    ],
)
def test_what_cannot_be_done_is_refused(job, message):
    with pytest.raises(SyntagmaError, match=message):
        job()


def test_the_commands_for_rows(invoke, tmp_path):
    result = invoke("cluster", "-", "-k", 2, stdin="\n".join(TEXTS))
    assert result.stdout == "".join(f"{text}\t{at % 2}\n" for at, text in enumerate(TEXTS))
    assert "cluster 1 (2 rows): card, payment" in result.stderr
    (tmp_path / "points.csv").write_text("name,x,y\na,4,3\nb,0,3\nc,2,4\nd,2,2\n")
    (tmp_path / "centres.csv").write_text("y,x\n3,4\n3,1\n")
    arguments = "cluster", tmp_path / "points.csv", "--centres", tmp_path / "centres.csv"
    assert json.loads(invoke(*arguments, "--format", "json").stdout)["labels"] == [0, 1, 1, 1]
    assert "Answer: cluster 1" in invoke(*arguments, "--explain", 2).stdout
    lines = invoke("project", tmp_path / "points.csv").stdout.splitlines()
    assert lines[:2] == ["name,x,y,component_1,component_2", "a,4,3,2.0,0.0"]
    (tmp_path / "points.csv").write_text("x,y\n4,3\n0,n/a\n2,4\n")
    with pytest.raises(SyntagmaError, match=r"points.csv:3: column 'y' holds 'n/a'"):
        invoke("project", tmp_path / "points.csv")


def test_the_best_bias_of_a_user():
    """Case 46."""
    items = {"a": ((1, 1), 0.5), "b": ((2, 0), -1), "c": ((0, 1), 1)}
    working = Recommender.of({"u": ((1, 2), 0)}, items, l2=0.5).explain_bias("u", {"a": 5, "b": 3, "c": 2})
    step = working["Residuals"]
    assert [step.cell(item, "residual") for item in items] == [Fraction(3, 2), 2, -1]
    assert working.score == working.total() == Fraction(5, 7)
    assert step.results["mean squared error"] == Fraction(1021, 588)
    model = Recommender.of({"u": ((1, 2), 5 / 7)}, items, l2=0.5)
    assert model.evaluate([("u", "a", 5), ("u", "b", 3), ("u", "c", 2)])["rmse"] == pytest.approx(
        1.31772, abs=1e-5
    )


def low_rank(noise, users=120, items=80):
    rng = np.random.default_rng(0)
    full = 3 + rng.normal(size=(users, 2)) @ rng.normal(size=(2, items)) + rng.normal(size=(users, 1))
    cells = rng.permutation(users * items)[: users * items // 3]
    return [(cell // items, cell % items, full.flat[cell] + rng.normal(0, noise)) for cell in cells.tolist()]


def test_training_ends_where_the_gradient_of_the_loss_is_zero():
    ratings = low_rank(0.3, 12, 9)
    model = Recommender.train(ratings, factors=4, l2=0.7, epochs=300)
    users, items = model.users.side, model.items.side
    slopes = [[0.7 * each for each in side] for side in (users, items)]
    for user, item, rating in ratings:
        u, i = model.users.index[str(user)], model.items.index[str(item)]
        error = model.mean + users.vectors[u] @ items.vectors[i] + users.biases[u] + items.biases[i] - rating
        for (vectors, biases), row, other in zip(
            slopes, (u, i), (items.vectors[i], users.vectors[u]), strict=True
        ):
            vectors[row] += error * other
            biases[row] += error
    assert abs(users.vectors).max() > 0.5
    assert max(abs(slope).max() for side in slopes for slope in side) < 1e-3


@pytest.mark.parametrize(("noise", "unit"), [(0.1, 1), (1, 1), (1, 20)])
def test_the_default_penalty_suits_the_noise_and_the_unit(noise, unit):
    ratings = [(user, item, unit * rating) for user, item, rating in low_rank(noise)]
    scores = Recommender.train(ratings[300:]).evaluate(ratings[:300])
    assert scores["rmse"] < unit * (0.15 + 1.15 * noise) < 0.75 * scores["baseline_rmse"]


@pytest.mark.parametrize("factors", [0, 9])
def test_recommendations_are_the_best_predictions(factors):
    ratings = low_rank(0.5, 9, 700)
    model = Recommender.train(ratings, factors=factors, l2=1)
    for user in (0, 4, "nobody"):
        rated = {str(item) for who, item, _ in ratings if who == user}
        pairs = [(user, item) for item in model.items.names if item not in rated]
        predicted = model.predict_many(pairs)
        assert predicted == pytest.approx([model.predict(*pair) for pair in pairs], rel=1e-12)
        found = model.recommend(user, 7)
        assert [rating for _, rating in found] == pytest.approx(sorted(predicted)[:-8:-1])
        assert all(model.predict(user, item) == pytest.approx(rating) for item, rating in found)
        assert len(model.recommend(user, 10_000)) == len(pairs)


def test_threads_do_not_change_a_recommender(monkeypatch):
    monkeypatch.setattr("syntagma.unsupervised.alternation._RUN", 500)
    one, two = (Recommender.train(low_rank(1, 600, 30), l2=2, epochs=3, threads=n).to_file() for n in (1, 2))
    assert one.to_bytes() == two.to_bytes()


@pytest.mark.parametrize(
    "text",
    [
        "userId,movieId,rating,timestamp\n1,7,4.5,96\n2,7,1,97\n2,8,2,98\n",
        "1\t7\t4.5\t96\n2\t7\t1\t97\n2\t8\t2\t98\n",
        "Ratings\n\nBook;Stars;User ID\n7;4,5;1\n7;1; 2\n8;2;2\n",
        "1::7::4.5::96\n2::7::1::97\n2::8::2::98\n",
        "1 7  4.5\n2 7  1\n2 8  2\n",
        "who,what,how much\n1,7,4.5\n2,7,1\n2,8,2\n",
        '{"user":1,"item":7,"score":4.5}\n{"user":2,"item":7,"score":1}\n{"user":2,"item":8,"score":2}',
    ],
)
def test_ratings_as_people_save_them(text, tmp_path):
    (tmp_path / "ratings").write_text(text)
    wanted = Recommender.train(np.array([(1, 7, 4.5), (2, 7, 1), (2, 8, 2)]))
    assert Recommender.train(tmp_path / "ratings").recommend(1) == wanted.recommend("1") != []


def test_a_data_frames_columns_are_found_by_name():
    frame = pytest.importorskip("pandas").DataFrame(
        {"rating": [4, 1], "what": [7, 8], "day": 0, "user": [1, 2]}
    )
    model = Recommender.train(frame, item="what")
    assert (model.users.names, model.items.names, model.mean) == (["1", "2"], ["7", "8"], 2.5)


def test_the_commands_for_ratings(invoke, tmp_path):
    ratings, model = EXAMPLES / "ratings.csv", tmp_path / "model"
    assert "baseline_rmse" in invoke("train", "recommender", ratings, "-o", model, "--dev", ratings).stderr
    rows = [line.split("\t") for line in invoke("recommend", model, "r1").stdout.splitlines()]
    assert rows[0] == ["user", "item", "predicted"] and rows[1][:2] == ["r1", "Persuasion"] and len(rows) == 4
    result = invoke("recommend", model, "--pairs", "-", stdin="book,reader\nPersuasion,r1\nEmma,r99\n")
    assert result.stdout.splitlines()[1] == f"Persuasion,r1,{rows[1][2]}" and "'r99'" in result.stderr
    result = invoke("recommend", model, "--pairs", "-", stdin="r1,Persuasion\nr2,Emma\n")
    assert result.stdout.splitlines()[0] == f"r1,Persuasion,{rows[1][2]}"
    assert len(invoke("recommend", model, "-k", 1).stdout.splitlines()) == 1 + 28
    assert "Recommender: r1, The Time Machine" in invoke("explain", model, "r1", "The Time Machine").stdout
    scores = json.loads(invoke("evaluate", model, ratings, "--format", "json").stdout)
    assert scores["rmse"] < scores["baseline_rmse"] / 2


def test_the_example(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["recommending.py"])
    runpy.run_path(str(EXAMPLES / "recommending.py"))
    ours, mean, best = re.match(r"RMSE (\S+),.* (\S+)\nfor r1: (\w+)", capsys.readouterr().out).groups()
    assert float(ours) < float(mean) and best == "Persuasion"
