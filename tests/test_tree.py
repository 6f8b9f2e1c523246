"""The spanning tree decoder, against enumeration and worked answers."""

from functools import cache
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from syntagma.decode.tree import best_trees
from tree_oracle import ancestors, is_tree


def non_projective(heads):
    return [
        (head, word)
        for word, head in enumerate(heads, 1)
        if any(
            head not in ancestors(heads, between) for between in range(min(head, word) + 1, max(head, word))
        )
    ]


@cache
def all_trees(n, single_root):
    trees = filter(is_tree, product(range(n + 1), repeat=n))
    return [heads for heads in trees if heads.count(0) == 1 or not single_root]


def score(scores, heads):
    return sum(scores[word, head - 1 if head else word] for word, head in enumerate(heads))


def decode(scores, single_root=True):
    return tuple(best_trees(np.array([scores], np.float32), single_root=single_root)[0].tolist())


@pytest.mark.parametrize(("n", "single_root"), list(product(range(1, 6), (True, False))))
def test_the_tree_is_the_best_of_all_trees(n, single_root):
    batch = np.random.default_rng(n).integers(-4, 5, (40, n, n)).astype(np.float32)  # ties are common
    for scores, heads in zip(batch, best_trees(batch, single_root=single_root).tolist(), strict=True):
        assert tuple(heads) in all_trees(n, single_root)
        assert score(scores, heads) == max(score(scores, tree) for tree in all_trees(n, single_root))


@given(st.integers(1, 9).flatmap(lambda n: arrays(np.float32, (n, n))))
def test_any_scores_give_a_tree_even_nan_and_infinity(scores):
    heads = decode(scores)
    assert is_tree(heads)
    assert heads.count(0) == 1


def test_worked_example_31_a_non_projective_tree_comes_out():
    heads = (2, 3, 0, 5, 2)  # a man arrived who smiled
    scores = np.zeros((5, 5))
    scores[range(5), [head - 1 if head else word for word, head in enumerate(heads)]] = 1
    assert decode(scores) == heads
    assert non_projective(heads) == [(2, 5)]


@pytest.mark.parametrize(
    ("single_root", "n", "trees", "projective"),
    [
        (True, 3, 9, 7),
        (True, 4, 64, 30),
        (True, 5, 625, 143),
        (False, 3, 16, 12),
        (False, 4, 125, 55),
        (False, 5, 1296, 273),
    ],
)
def test_worked_example_31_the_decoder_reaches_every_tree(single_root, n, trees, projective):
    favourites = np.eye(n, dtype=np.float32)[np.array(list(product(range(n), repeat=n)))]
    found = set(map(tuple, best_trees(favourites, single_root=single_root).tolist()))
    assert (len(found), sum(not non_projective(heads) for heads in found)) == (trees, projective)


def test_worked_example_32_a_cycle():
    scores = np.array([[7, 10, 2, 1], [12, 6, 9, 3], [1, 4, 1, 5], [2, 2, 6, 8]]).T
    assert (decode(scores, False), score(scores, decode(scores, False))) == ((2, 0, 2, 0), 35)
    assert (decode(scores), score(scores, decode(scores))) == ((2, 0, 2, 3), 32)
