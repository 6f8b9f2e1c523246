"""The pipeline's exported graphs, against the float networks that they come from. Weights are random."""

import copy
from functools import cache

import numpy as np
import pytest
from pytest import approx

from syntagma.neural.layout import layout_of, padded
from syntagma.pipeline.labels import Labels
from syntagma.pipeline.splitter import splitter_inputs

torch = pytest.importorskip("torch")

from syntagma.neural.export import export  # noqa: E402
from syntagma.neural.layers import WIDTH, Dense, Update  # noqa: E402
from syntagma.pipeline.networks import Network, SplitterNetwork  # noqa: E402

LABELS = Labels([f"U{i // 4}\tX{i}\tF={i % 3}" for i in range(19)], ["dep"], ["PER"])


def vectors(words):
    return np.random.default_rng(words).normal(0.3, 1, (words, WIDTH)).astype(np.float32)


def sentences(rows, length):
    return rows, *layout_of(len(rows), length)


def tensors(arrays):
    return tuple(map(torch.tensor, arrays))


@torch.no_grad()
def unsettled(kind, *settings):
    """Return a network in which no parameter is still zero, or like another."""
    torch.manual_seed(0)
    network = kind(*settings).eval().requires_grad_(False)
    for parameter in network.parameters():
        parameter += 0.01 * torch.randn_like(parameter)
    for layer in network.modules():
        if isinstance(layer, Update):
            layer.bias += 0.5  # a mean, which the export must take out
    return network


@cache
def encoder():
    network = unsettled(Network, LABELS, 0)
    samples = [tensors(sentences(vectors(words), length)) for words, length in ((6, 3), (2000, 20), (400, 1))]
    return network, export(copy.deepcopy(network), samples, (1, 1, 1, 2))


def test_the_encoder_gives_the_float_scores_whatever_the_batch():
    network, graph = encoder()
    for length in (1, 2, 7, 17, 40, 131):
        rows = vectors(5 * length)
        found, wanted = graph(*sentences(rows, length)), network(*tensors(sentences(rows, length)))
        for ours, floats in zip(found, wanted, strict=True):
            assert np.linalg.norm(ours - floats.numpy()) <= 0.03 * floats.std() * ours.size**0.5
        for start, stop in ((0, 1), (4, 5), (1, 4)):
            part = graph(*sentences(rows[start * length : stop * length], length))
            for some, every in zip(part, found, strict=True):
                assert np.array_equal(some.ravel(), every.reshape(5, -1)[start:stop].ravel())


def test_the_splitter_gives_the_float_probabilities_whatever_the_window():
    network = unsettled(SplitterNetwork, 3, 0)
    rows, gaps = vectors(3000), np.random.default_rng(0).choice(4, 3000, p=(0.2, 0.7, 0.05, 0.05))
    inputs = rows, *splitter_inputs(gaps)
    graph = export(copy.deepcopy(network), [tensors(inputs)], (1, 1, 1))
    (found,), wanted = graph(*inputs), network(*tensors(inputs)).numpy()
    assert np.abs(found - wanted).mean() < 0.15 * wanted[:, 1].std()  # training makes the rounding finer
    (window,) = graph(rows[101:150], *splitter_inputs(gaps[101:150]))
    assert np.array_equal(window[9:-9], found[110:141])


def test_padding_changes_no_score():
    network, rows = unsettled(Network, LABELS, 0), vectors(11)
    words, _, layout = padded(np.array([0, 4, 11]), np.arange(2))
    tags, *_ = network.scores(*tensors((rows[words], *layout)))
    assert tags[:4].numpy() == approx(network.scores(*tensors(sentences(rows[:4], 4)))[0].numpy(), abs=1e-5)


def test_tempering_divides_the_scores_and_leaves_the_relations():
    network, inputs = unsettled(Network, LABELS, 0), tensors(sentences(vectors(12), 6))
    before = network.scores(*inputs)
    network.scorer.temper(2, 3, 4)
    for old, new, temperature in zip(before, network.scores(*inputs), (2, 3, 4, 1, 1), strict=True):
        assert new.numpy() == approx(old.numpy() / temperature, abs=1e-5)


def test_a_unit_whose_weights_died_keeps_its_bias():
    class Pair(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.first, self.second = Dense(4, 3), Dense(3, 2)

        def forward(self, x):
            return self.second(self.first.rectified(x, None, self.second))

    network, x = unsettled(Pair), torch.randn(50, 4)
    network.first.weight[0], network.first.bias[0], network.second.weight[:, 0] = 0, 2, 1
    (found,) = export(copy.deepcopy(network), [(x,)], (1,))(x.numpy())
    assert found == approx(network(x).numpy(), abs=0.05)
