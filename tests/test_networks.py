"""Networks that classify texts. Exporting one takes seconds, so few are trained."""

import copy
import subprocess
import sys
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx

import syntagma
from syntagma import Classifier, SyntagmaError
from syntagma.classify.architecture import Architecture
from syntagma.neural.runner import Graph

torch = pytest.importorskip("torch")

from syntagma.classify.fit_network import TextNetwork  # noqa: E402
from syntagma.neural.export import export  # noqa: E402

ONCE = {"report": False, "calibrate": False, "threads": 1}
SHAPES = [
    Architecture("ffnn", 8, 3, hidden=5),
    Architecture("cnn", 8, 1, (2, 4), 6),
    Architecture("rnn", 8, 3, hidden=5),
    Architecture("cnn-rnn", 8, 3, (1, 3), 6, 5),
]
each_shape = pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: shape.method)


@pytest.fixture(scope="module")
def cnn():
    """Only word order tells the labels apart."""
    texts, labels = [], []
    for start, end in product(["the plot is", "this film was", "it is"], [".", "at all .", "to me ."]):
        texts += [f"{start} not bad but good {end}", f"{start} not good but bad {end}"]
        labels += ["pos", "neg"]
    return Classifier.train(texts, labels, method="cnn", dimensions=100, windows=(3, 5), filters=30, **ONCE)


def test_shapes_of_a_text_cnn(cnn):
    """Worked example 36."""
    layers = cnn.explain("this film was not bad but good.")["Layers"]
    assert list(layers.rows) == [
        ("convolution, window 3", "6×300", "6×30", 9030),
        ("convolution, window 5", "4×500", "4×30", 15030),
        ("max-pooling", "6×30, 4×30", "60", 0),
        ("sigmoid", "60", "1", 61),
    ]
    short = cnn.explain("it is good.")["Layers"]
    assert (short.results["padding"], short.cell("max-pooling", "input")) == (1, "3×30, 1×30")
    assert cnn.info()["layers"]["convolution, window 5"] == {
        "input": "(n−4)×500",
        "output": "(n−4)×30",
        "parameters": 15030,
    }


def test_a_cnn_reads_word_order(cnn):
    found = cnn.classify_many(["the film is not bad but good", "the film is not good but bad"])
    assert [label for label, _ in found] == ["pos", "neg"]


def test_shares_are_shapley_values(cnn):
    """Against the definition, over subsets. An unknown word is a hidden one."""
    words = ["bad", "but", "good"]

    def lead(*shown):
        text = " ".join(word if word in shown else "zz" for word in words)
        return float(np.diff(cnn.scores(cnn.rows_of([text]))[0])[0])

    step = cnn.explain("bad but good")["Words"]
    for word in words:
        a, b = (other for other in words if other != word)
        weights = {(): 1 / 3, (a,): 1 / 6, (b,): 1 / 6, (a, b): 1 / 3}
        value = sum(weight * (lead(word, *rest) - lead(*rest)) for rest, weight in weights.items())
        assert step.cell(word, "share") == approx(value)
        assert step.cell(word, "lead without it") == approx(lead(a, b))
    losses = sorted((step.cell(word, "lead without it"), word) for word in words)
    assert cnn.telling(cnn.rows_of(["bad but good", ""]), np.array([1, 1]), 1) == [[losses[0][1]], []]


def test_long_unknown_and_empty_texts(cnn):
    """P20."""
    shares = cnn.probabilities_many(["good " * 5000, "qwzx " * 9, ""])
    assert shares.sum(axis=1) == approx(1) and shares.min() >= 0 and (shares[1] == shares[2]).all()
    assert "biases" in cnn.explain("qwzx")["Words"].note
    assert "first 2,000 words" in cnn.explain("good " * 5000)["Layers"].omitted


def test_a_network_runs_without_pytorch(cnn, tmp_path):
    cnn.save(tmp_path / "model")
    program = "import sys, syntagma; sys.modules['torch'] = None\n"
    program += "print(syntagma.load(sys.argv[1]).explain('not bad but good').answer)"
    assert subprocess.check_output([sys.executable, "-c", program, tmp_path / "model"], text=True) == "pos\n"


def test_pretrained_vectors_reach_words_never_trained_on():
    matrix = np.array([[1, 0.1], [0.9, 0], [-1, 0], [-0.9, 0.1]], np.float32)
    vectors = SimpleNamespace(words=["good", "Superb", "bad", "awful"], matrix=matrix)
    model = Classifier.train(
        ["so good", "so bad"] * 8, ["pos", "neg"] * 8, method="ffnn", vectors=vectors, freeze=True, **ONCE
    )
    assert [label for label, _ in model.classify_many(["superb", "AWFUL"])] == ["pos", "neg"]
    assert model.table[1:] / model.table[1, 0] == approx(matrix, abs=1e-3)


@each_shape
def test_padding_changes_no_score_and_parameters_are_counted_right(shape):
    torch.manual_seed(0)
    network, lengths = TextNetwork(shape, 0.5).eval(), torch.tensor([4, 9, 6])
    x = torch.randn(3, 12, 8) * (torch.arange(12) < lengths[:, None])[:, :, None]
    alone = torch.cat([network(text[None, :length]) for text, length in zip(x, lengths, strict=True)])
    assert torch.allclose(network(x, lengths), alone, atol=1e-6)
    assert sum(each.numel() for each in network.parameters()) == sum(
        layer.parameters for layer in shape.layers()
    )


def test_the_exported_graph_equals_pytorch_whatever_the_batch():
    torch.manual_seed(0)
    network, x = TextNetwork(SHAPES[-1], 0).eval(), torch.randn(40, 7, 8)
    floats = copy.deepcopy(network)
    graph = Graph(export(network, [(x,), (x[:, :1],)], (2,)).data)
    for words in (1, 7):
        (scores,) = graph(x[:, :words].numpy())
        assert scores == approx(floats(x[:, :words]).detach().numpy(), abs=0.005)
        assert all((graph(x[:size, :words].numpy())[0] == scores[:size]).all() for size in (1, 2, 13))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "rnn", "filters": 3}, "rnn has no filters"),
        ({"method": "cnn", "windows": (3, 3)}, "different sizes"),
        ({"method": "cnn", "dimensions": 0}, "dimensions is 0"),
        ({"method": "ffnn", "freeze": True}, "no vectors"),
        ({"method": "ffnn", "features": {"ngrams": 2}}, "no use for ngrams"),
    ],
)
def test_settings_that_do_not_fit(settings, message):
    with pytest.raises(SyntagmaError, match=message):
        syntagma.Classifier.train(["a", "b"], ["x", "y"], **settings)
