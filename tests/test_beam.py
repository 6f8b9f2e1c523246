"""Beam search and word errors, against enumeration."""

from functools import cache
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import syntagma
from syntagma.core.arrays import grouped, offsets_of
from syntagma.decode.beam import Options, beam_search, best_of_groups
from syntagma.metrics.word_errors import fewest_errors


def search(tables, width):
    """Search s makes len(tables[s]) choices; tables[s][t][a, b] scores b after a."""

    def offer(states, searches, step):
        options = [
            (row, choice, tables[s][step][states[row], choice], step + 1 == len(tables[s]))
            for row, s in enumerate(searches)
            for choice in range(3)
        ]
        return Options(*map(np.array, zip(*options, strict=True)))

    start = np.zeros(len(tables), int)
    found = beam_search(start, len(tables), offer, lambda states, rows, choices: choices, width)
    paths = grouped(found.choices, found.offsets)
    return [
        [(found.scores[at], tuple(paths[at])) for at in np.flatnonzero(found.searches == s)]
        for s in range(len(tables))
    ]


def total(table, path):
    return sum(table[t][(0, *path)[t], choice] for t, choice in enumerate(path))


@pytest.mark.parametrize("seed", range(12))
def test_a_beam_keeps_the_best_prefixes_and_a_wide_one_finds_every_path(seed):
    rng = np.random.default_rng(seed)
    tables = [rng.normal(size=(n, 3, 3)) for n in rng.integers(1, 5, 4)]
    for table in tables:
        table[rng.random(table.shape) < 0.3] = -np.inf
    for width in (1, 2, 5, 81):
        for table, found in zip(tables, search(tables, width), strict=True):
            paths = [()]
            for _ in table:
                scored = [(total(table, (*path, b)), (*path, b)) for path, b in product(paths, range(3))]
                best = sorted((pair for pair in scored if pair[0] > -np.inf), reverse=True)[:width]
                paths = [path for _, path in best]
            assert found == best


@given(
    st.lists(st.lists(st.sampled_from([-np.inf, 0.0, 1.0, 2.0]), max_size=8), min_size=1), st.integers(0, 5)
)
def test_best_of_groups_is_a_stable_sort(groups, most):
    scores, offsets = (
        np.array([x for group in groups for x in group], float),
        offsets_of(list(map(len, groups))),
    )
    ranked = (
        sorted(range(a, a + len(g)), key=lambda at: -scores[at])
        for a, g in zip(offsets, groups, strict=False)
    )
    expected = [at for group in ranked for at in group[:most] if scores[at] > -np.inf]
    assert best_of_groups(scores, offsets, most).tolist() == expected


@cache
def distance(a, b):
    if not (a and b):
        return len(a) + len(b)
    return min(distance(a[1:], b[1:]) + (a[0] != b[0]), distance(a[1:], b) + 1, distance(a, b[1:]) + 1)


texts = st.lists(st.sampled_from("abc"), max_size=3).map(" ".join)


@given(
    st.lists(st.sampled_from("abc"), max_size=6),
    st.lists(st.lists(texts, min_size=1, max_size=3), max_size=4),
)
def test_fewest_errors_is_the_least_over_all_choices(reference, positions):
    least = min(distance(tuple(reference), tuple(" ".join(path).split())) for path in product(*positions))
    flat, offsets = [text for row in positions for text in row], offsets_of(list(map(len, positions)))
    items = np.array([0, len(positions)])
    assert fewest_errors([" ".join(reference)], flat, np.array([0]), items, offsets).tolist() == [least]


def test_word_error_rate_pools_its_pairs():
    assert syntagma.word_error_rate(["a b c d", "", "e"], ["a\nx  c", "y", "e"]) == 3 / 5
    assert syntagma.word_error_rate("a caf\u00e9", "cafe\u0301") == 1 / 2
    with pytest.raises(syntagma.SyntagmaError, match="no words"):
        syntagma.word_error_rate([""], ["a"])
    with pytest.raises(syntagma.SyntagmaError, match="1 references for 2"):
        syntagma.word_error_rate(["a"], ["a", "b"])
