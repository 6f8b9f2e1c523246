"""Plots hold the numbers that they claim to, and show labels as they were typed."""

import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from sklearn import metrics

import syntagma
from syntagma import SyntagmaError

AWKWARD = ["$x_1$", r"$\frac{$", "<script>", "_hidden", "甲 & 乙"]


def texts_in(path):
    return [node.text for node in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


@pytest.fixture
def tickets(tmp_path):
    path = tmp_path / "tickets.tsv"
    rows = (f"word{n % 5} more{n % 7} case{n}\t{AWKWARD[n % 5]}\n" for n in range(80))
    path.write_text("text\tlabel\n" + "".join(rows))
    return path


@pytest.mark.parametrize("seed", range(5))
def test_curves_have_scikit_learns_points_and_areas(seed):
    rng = np.random.default_rng(seed)
    gold, shares = rng.integers(2, size=60), rng.integers(1, 20, 60) / 20  # with many ties
    table = np.column_stack([1 - shares, shares])
    report = syntagma.label_scores(gold, table.argmax(1), table, labels=[0, 1], curves=True, resamples=0)
    _, left, right = syntagma.plot_scores(report).axes
    recall, precision = left.lines[-1].get_data()
    assert np.diff(recall) @ precision[1:] == pytest.approx(metrics.average_precision_score(gold, shares))
    alarms, hits = right.lines[-1].get_data()
    assert np.trapezoid(hits, alarms) == pytest.approx(metrics.roc_auc_score(gold, shares))
    theirs = metrics.roc_curve(gold, shares, drop_intermediate=False)[:2]
    assert set(zip(alarms, hits, strict=True)) <= set(zip(*theirs, strict=True))


def test_a_large_matrix_keeps_the_commonest_mistakes():
    gold = [*map(str, range(100)), "98", "98", "98"]
    report = syntagma.label_scores(gold, [*gold[:100], "99", "99", "99"], resamples=0)
    (axes,) = syntagma.plot_scores(report).axes
    names = [tick.get_text() for tick in axes.get_yticklabels()]
    assert len(names) == 25 and "25 most confused of 100" in axes.get_title()
    (cell,) = (text for text in axes.texts if text.get_text() == "3")
    assert cell.get_position() == (names.index("99"), names.index("98"))  # gold labels are the rows


@pytest.mark.filterwarnings("error:Glyph")
def test_labels_appear_as_typed_and_the_report_is_unchanged(invoke, tickets, tmp_path):
    model, plot = tmp_path / "model", tmp_path / "scores.SVG"
    invoke("train", "classifier", tickets, "--method", "naive-bayes", "-o", model)
    assert (
        invoke("evaluate", model, tickets, "--plot", plot).stdout == invoke("evaluate", model, tickets).stdout
    )
    for label in AWKWARD:
        assert {label, f"{label} (AUC 1.000)"} <= set(texts_in(plot))


def test_a_learning_curve_leaves_the_model_as_it_is(invoke, tickets, tmp_path):
    train = ["train", "classifier", tickets, "--method", "naive-bayes", "-o"]
    invoke(*train, tmp_path / "a")
    invoke(*train, tmp_path / "b", "--plot", tmp_path / "curve.svg")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert {"5", "8", "16", "32", "64", "16 held-out rows"} <= set(texts_in(tmp_path / "curve.svg"))


def test_a_learning_curve_scores_unseen_rows():
    """One neighbour is always right on its own training rows, and here the labels are noise."""
    rng = np.random.default_rng(0)
    rows, labels = rng.random((1000, 2)), rng.integers(2, size=1000)
    curve = syntagma.learning_curve(syntagma.Classifier, rows, labels, method="knn", neighbours=1)
    assert list(curve["sizes"]) == ["25", "50", "100", "200", "400", "800"]
    training, held_out, _ = (line.get_ydata() for line in syntagma.plot_learning(curve).axes[0].lines)
    assert set(training) == {1} and max(held_out) < 0.62


def test_a_regressors_curve_on_given_rows():
    curve = syntagma.learning_curve(
        syntagma.Regressor, range(8), range(8), dev=([0, 0], [1.5, 5.5]), method="mean"
    )
    assert curve["sizes"]["8"] == pytest.approx({"training": np.std(range(8)), "held_out": 2})


def test_clusters_and_projections_are_drawn_where_they_lie():
    (axes,) = syntagma.cluster([(0, 1), (2, 1), (9, 5)], 2).plot().axes
    assert [dots.get_offsets().tolist() for dots in axes.collections] == [[[0, 1], [2, 1]], [[9, 5]]]
    (axes,) = syntagma.project([(4, 3), (0, 3), (2, 4), (2, 2)]).plot().axes
    np.testing.assert_allclose(
        axes.collections[0].get_offsets(), [(2, 0), (-2, 0), (0, 1), (0, -1)], atol=1e-9
    )
    assert axes.get_xlabel().startswith("component 1 (80.0%)")


@pytest.mark.parametrize("command", [["cluster", "-k", "2"], ["project", "--dimensions", "1"]])
def test_a_few_rows_are_named(invoke, tmp_path, command):
    texts = ["owls cost $5 or $6", "owls hunt mice", "my card <b>failed</b>"]
    invoke(*command, "-", "--plot", tmp_path / "rows.svg", stdin="\n".join(texts))
    assert set(texts) <= set(texts_in(tmp_path / "rows.svg"))


def test_runs_and_baum_welch(invoke, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "qrels").write_text("q 0 a 1\nq 0 c 1\n")
    (tmp_path / "run").write_text("q Q0 a 1 9 x\nq Q0 b 2 8 x\nq Q0 c 3 7 x\n")
    invoke("compare", "qrels", "run", "--plot", "run.svg")
    assert any("MAP 0.833" in text for text in texts_in("run.svg"))
    invoke("train", "tagger", "-", "--states", 2, "-o", "hmm", "--plot", "em.png", stdin="a b a b\nb a\n")
    assert (tmp_path / "em.png").read_bytes().startswith(b"\x89PNG")


def test_a_plot_draws_itself_in_a_notebook():
    assert syntagma.plot_likelihoods([-9, -4, -3])._repr_png_().startswith(b"\x89PNG")


def test_the_same_plot_gives_the_same_file(tmp_path):
    for name in ("a.svg", "b.svg"):
        syntagma.plot_likelihoods([-9, -4, -3]).save(tmp_path / name)
    assert (tmp_path / "a.svg").read_bytes() == (tmp_path / "b.svg").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train classifier absent.csv -o m --plot curve.jpeg", "End it in .png"),
        ("train classifier absent.csv -o m.png --plot m.png", "would replace the output"),
        ("train classifier absent.csv -o m --try l2=1,2 --plot curve.png", "does not apply"),
        ("train tagger absent.conllu -o m --plot curve.png", "does not apply"),
        ("evaluate examples/owls.pcfg absent.mrg --plot scores.png", "does not apply"),
    ],
)
def test_wrong_usage_shows_before_any_input_is_read(invoke, arguments, message, monkeypatch, pytestconfig):
    monkeypatch.chdir(pytestconfig.rootpath)
    result = invoke(*arguments.split())
    assert result.exit_code == 2 and message in result.stderr


def test_a_plot_needs_a_folder_and_spares_the_input(invoke, tmp_path):
    (rows := tmp_path / "rows.svg").write_text("1\n2\n")
    for plot, message in ((rows, "would replace an input"), (tmp_path / "no/plot.png", "no such folder")):
        with pytest.raises(SyntagmaError, match=message):
            invoke("cluster", rows, "--plot", plot)


def test_a_missing_extra_shows_before_any_input_is_read():
    program = "import sys; sys.modules['matplotlib'] = None; from syntagma.cli import main; main()"
    command = [sys.executable, "-c", program, "cluster", "absent.csv", "--plot", "rows.png"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1 and 'pip install "matplotlib' in result.stderr
