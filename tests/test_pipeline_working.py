"""The cycles and the lemmas in a pipeline's working."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from syntagma import SyntagmaError
from syntagma.decode.tree import Node, best_trees, contractions


def test_worked_example_32_the_cycle_and_the_cost_of_entering_it():
    scores = np.array([[7, 12, 1, 2], [10, 6, 4, 2], [2, 9, 1, 6], [1, 3, 5, 8]], np.float32)
    nodes = contractions(scores, single_root=False)
    assert [nodes[word].head for word in range(1, 5)] == [2, 1, 2, 0]
    assert [v for v, node in nodes.items() if node.inside == 5] == [1, 2]
    assert (len(nodes), nodes[5]) == (5, Node(head=0, entry=2, gain=-4, inside=0))
    assert sum(node.gain for node in nodes.values()) == 35
    assert sum(node.gain for node in contractions(scores).values()) == 32


@given(
    st.integers(1, 8).flatmap(lambda n: arrays(np.float32, (n, n), elements=st.integers(-9, 9))),
    st.booleans(),
)
def test_the_gains_of_all_nodes_add_up_to_the_best_tree(scores, single_root):
    heads = best_trees(scores[None], single_root=single_root)[0]
    best = sum(scores[word, head - 1 if head else word] for word, head in enumerate(heads))
    assert sum(node.gain for node in contractions(scores, single_root=single_root).values()) == best


@pytest.mark.parametrize(
    ("times", "size"), [(0, "0 words"), (1001, "1,001 words"), (10**6, "4,000,000 char")]
)
def test_a_text_is_refused_if_it_is_empty_or_long(nlp, times, size):
    with pytest.raises(SyntagmaError, match=size):
        nlp.explain("owl " * times)


def test_the_last_cycle_is_entered_from_root(nlp):
    text = "Rain flooded the roads."
    *_, last = nlp.explain(text)["Cycles"].rows
    (root,) = (word for word in nlp(text).words if word.head == 0)
    assert (last[2], last[5]) == (f"ROOT → {root.id} {root.form}", "yes")
    assert "Cycles" not in [step.title for step in nlp.explain("Yes").steps]


@pytest.mark.parametrize(
    ("word", "expected", "feature"),
    [
        ("2 studies", ("stud", "-ies", "-y", "study"), "Number=Plur"),
        ("3 were", ("(irregular)", "", "", "be"), "Tense=Past"),
        ("4 flooded", ("flood", "-ed", "", "flood"), "Tense=Past"),
        ("7 road", ("road", "", "", "road"), "Number=Sing"),
    ],
)
def test_a_lemma_has_its_root_its_ending_and_its_features(nlp, word, expected, feature):
    step = nlp.explain("The studies were flooded by the road.")["Lemmas"]
    assert tuple(step.cell(word, column) for column in ("root", "ending", "added", "lemma")) == expected
    assert feature in step.cell(word, "features")
