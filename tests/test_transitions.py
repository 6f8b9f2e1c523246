"""Trees, the arc-standard system and its oracle, against their definitions and worked answers."""

from collections import Counter
from functools import cache
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import syntagma
from syntagma.parsing import search
from syntagma.parsing.system import PLACES, VIEW, Configurations, arcs_of, legal, oracle
from tree_oracle import ancestors, is_tree

RAIN = "Rain flooded the road to town", [2, 0, 4, 2, 6, 4], "nsubj root det obj case nmod"


def crossing(heads):
    return [
        (head, word)
        for word, head in enumerate(heads, 1)
        if any(head not in ancestors(heads, w) for w in range(min(head, word) + 1, max(head, word)))
    ]


@cache
def all_trees(n):
    every = product(range(n + 1), repeat=n)
    return [heads for heads in every if is_tree(heads)]


@st.composite
def trees(draw):
    order = draw(st.permutations(range(1, draw(st.integers(1, 14)) + 1)))
    head = {word: draw(st.sampled_from(order[:at])) if at else 0 for at, word in enumerate(order)}
    return [head[word] for word in sorted(order)]


def all_sequences(n):
    """Return every legal sequence of kinds for n words, with the views that it passes through."""
    configurations, paths = Configurations(np.array([0, n]), 10_000), [(0, [], [])]
    for _ in range(2 * n):
        paths = [
            (configurations.advance(np.array([at]), np.array([kind]))[0], [*moves, kind], [*views, view])
            for at, moves, views in paths
            for view in [configurations.view(np.array([at]))]
            for kind in legal(view)[0].nonzero()[0]
        ]
    return [(np.array(moves), np.vstack(views)) for _, moves, views in paths]


def built(n):
    return Counter(tuple(arcs_of(moves, np.array([0, n]))[0].tolist()) for moves, _ in all_sequences(n))


def test_worked_example_30_the_oracle():
    working = syntagma.explain_oracle(*RAIN)
    assert working.answer == (
        "SHIFT, SHIFT, LEFTARC nsubj, SHIFT, SHIFT, LEFTARC det, SHIFT, SHIFT, LEFTARC case, "
        "RIGHTARC nmod, RIGHTARC obj, RIGHTARC root"
    )
    assert working["Moves"].rows[6] == (7, "[ROOT, flooded, road]", "[to, town]", "SHIFT", None)
    assert working["Moves"].cell(11, "arc") == "flooded → road"
    assert working.score == working.total() == 12
    assert built(6)[tuple(RAIN[1])] == 4


def test_worked_example_31_projectivity():
    heads = [2, 3, 0, 5, 2]
    assert syntagma.is_projective(RAIN[1]) and not syntagma.is_projective(heads)
    assert syntagma.non_projective_arcs(heads) == [(2, 5)]
    assert [syntagma.is_projective(heads, word) for word in range(1, 6)] == [True] * 4 + [False]
    assert tuple(heads) not in built(5)
    working = syntagma.explain_oracle("a man arrived who smiled", "2,3,0,5,2")
    assert working.answer == "no moves build this tree, since man → smiled is not projective"
    assert working["Lifting"].cell("man → smiled", "lifted to") == "arrived → smiled"


@pytest.mark.parametrize(
    ("n", "counts"), [(3, [9, 7, 16, 12]), (4, [64, 30, 125, 55]), (5, [625, 143, 1296, 273])]
)
def test_worked_example_31_counts_of_trees(n, counts):
    every = list(product(range(n + 1), repeat=n))
    single, several = ([h for h in every if syntagma.is_tree(h, single_root=one)] for one in (True, False))
    projective = [list(filter(syntagma.is_projective, found)) for found in (single, several)]
    assert list(map(len, [single, projective[0], several, projective[1]])) == counts
    assert several == all_trees(n)
    assert all(syntagma.non_projective_arcs(heads) == crossing(heads) for heads in several)
    assert set(built(n)) == set(projective[0])


@pytest.mark.parametrize(
    ("heads", "cause"),
    [
        ([2, 1, 0], "above word 1 form a cycle"),
        ([0, 2], "above word 2 form a cycle"),
        ([0, 3], "head of word 2 is 3"),
        ([0, -1], "head of word 2 is -1"),
        ([0, None], "head of word 2 is None"),
        ([0, 0], "2 words are under ROOT"),
    ],
)
def test_what_is_no_tree_is_refused_with_the_cause(heads, cause):
    assert not syntagma.is_tree(heads)
    with pytest.raises(syntagma.SyntagmaError, match=cause):
        syntagma.explain_oracle(["w"] * len(heads), heads)


@given(trees())
def test_lifting_gives_a_projective_tree_and_raises_no_word_further_than_it_must(heads):
    lifted = syntagma.make_projective(np.array(heads))
    assert syntagma.non_projective_arcs(heads) == crossing(heads)
    assert syntagma.is_tree(lifted) and not crossing(lifted)
    for word, head in enumerate(lifted, 1):
        tries = ((above, [*heads[: word - 1], above, *heads[word:]]) for above in ancestors(heads, word)[1:])
        assert head == next(above for above, tree in tries if (above, word) not in crossing(tree))


def test_deep_trees_need_no_recursion():
    assert syntagma.is_projective(range(50_000)) and syntagma.is_projective([*range(2, 50_001), 0])


@given(st.lists(trees().map(syntagma.make_projective), min_size=1, max_size=3))
def test_the_oracle_builds_its_trees_and_views_show_what_is_built(forest):
    offsets = np.cumsum([0, *map(len, forest)])
    moves = np.array([move for heads in forest for move in oracle(heads, range(len(heads)))])
    heads, relations = arcs_of(moves, offsets)
    assert heads.tolist() == [head for tree in forest for head in tree]
    assert relations.tolist() == [word for tree in forest for word in range(len(tree))]

    configurations = Configurations(offsets, len(moves))
    views = configurations.view(configurations.replay(moves))
    assert legal(views)[np.arange(len(moves)), moves % 3].all()
    first, stack, buffer = offsets[-2], [], list(range(len(forest[-1])))
    children = {word: [] for word in buffer}

    def below(word):
        return [word, *(w for child in children[word] for w in below(child))]

    for view, move in zip(views[2 * first : -1].tolist(), moves[2 * first :], strict=False):
        expected = {f"b{i}": word for i, word in enumerate(buffer[:4], 1)}
        for item, word in zip(("s1", "s2", "s3"), stack[::-1], strict=False):
            expected |= {item: word, f"{item}.first": min(below(word)), f"{item}.last": max(below(word))}
            for side, sign in (("left", 1), ("right", -1)):
                outermost = sorted(w for w in children[word] if sign * (word - w) > 0)[::sign]
                expected |= {f"{item}.{side[0]}{i}": w for i, w in enumerate(outermost[:2], 1)}
                assert view[VIEW.index(f"{item}.{side}s")] == len(outermost)
                assert view[VIEW.index(f"{item}.{side}_set")] == sum(1 << w for w in outermost)
                assert view[VIEW.index(f"{item}.{side[0]}2.relation")] == [*outermost, -1, -1][1]
        seen = {
            name: word - first for name, word in zip(VIEW, view, strict=True) if name in PLACES and word >= 0
        }
        assert seen == expected
        if move % 3:
            dependent = stack.pop(move % 3 - 3)
            children[stack[-1]].append(dependent)
        else:
            stack.append(buffer.pop(0))


@pytest.mark.parametrize(("n", "seed"), list(product(range(1, 6), range(3))))
def test_a_wide_beam_finds_the_best_of_all_sequences_and_a_narrow_one_is_greedy(n, seed):
    mixers = np.random.default_rng(seed).normal(size=(len(VIEW), 3))

    def kinds(views, cases=None):
        return np.sin((views[:, :, None] * mixers).sum(axis=1)).astype(np.float32)

    def score(moves, views):
        odds = np.exp(kinds(views)) * legal(views)
        return np.log(odds[np.arange(len(moves)), moves] / odds.sum(axis=1)).sum()

    reading, offsets = search.Reading(np.zeros(n, int), kinds, kinds, 1), np.array([0, 0, n])
    moves, views = max(all_sequences(n), key=lambda path: score(*path))
    found, scores = search.beam(reading, offsets, 200)
    assert found.tolist() == moves.tolist()
    assert scores.tolist() == [0, pytest.approx(score(moves, views), abs=1e-5)]
    for greedy, narrow in zip(search.greedy(reading, offsets), search.beam(reading, offsets, 1), strict=True):
        assert greedy == pytest.approx(narrow)
