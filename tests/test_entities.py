"""Entity schemes and scores, against seqeval and enumeration."""

import warnings
from itertools import pairwise, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from syntagma import SyntagmaError, entity_scores, spans_of, tag_scores, tags_of
from syntagma.core.entities import legal_moves, scheme_of

SPANS = [(0, 2, "LOC"), (3, 4, "ORG")]


def test_lenient_and_strict_scoring():
    gold, predicted = [["B-LOC", "I-LOC", "O", "B-ORG"]], [["I-LOC", "I-LOC", "O", "B-ORG"]]
    lenient, strict = entity_scores(gold, predicted), entity_scores(gold, predicted, strict=True)
    assert (lenient["f1"], lenient["mode"]) == (1, "conlleval")
    assert [strict[key] for key in ("precision", "recall", "f1", "mode")] == [1, 0.5, 2 / 3, "strict iob2"]


@pytest.mark.parametrize(
    ("tags", "scheme"),
    [
        ("B-LOC I-LOC O B-ORG", "iob2"),
        ("I-LOC I-LOC O I-ORG", "io"),
        ("B-LOC L-LOC O U-ORG", "bilou"),
        ("B-LOC E-LOC B-O S-ORG", "bioes"),
        ("b_LOC i_LOC o b_ORG", "iob2"),
        ("LOC LOC O ORG O O O", "io"),
    ],
)
def test_every_scheme_gives_the_same_spans(tags, scheme):
    assert spans_of(tags.split()) == spans_of(tags.split(), strict=True, scheme=scheme) == SPANS
    assert scheme_of([tags.split()]) == scheme


def test_a_stray_tag_does_not_change_the_scheme():
    assert scheme_of([["B-X", "B-X", "I-X", "O", "O", "O", "O", "O", "MISC"]]) == "iob2"
    assert scheme_of([["PERSON", "O", "O"]]) == "io"
    assert scheme_of([["B", "I", "E", "O", "S"]]) == "bioes"


def test_tags_may_be_given_as_strings():
    assert tag_scores(["NOUN VERB"], ["NOUN NOUN"])["accuracy"] == 0.5
    assert entity_scores(["B-X O B-Y"], [["B-X", "O", "O"]])["recall"] == 0.5


def test_other_tags_are_not_taken_for_entities():
    for tags in (
        "NOUN VERB",
        "E E F",
        "B M E S",
        "S S B E",
        "en fr O en",
        "E E O S S E",
        "B B O E E",
        "O O O N S",
    ):
        assert scheme_of([tags.split()]) is None
    assert scheme_of([["I-LOC", "B-LOC", "O", "I-PER"]]) == "iob1"


@pytest.mark.parametrize("scheme", ["io", "iob1", "iob2", "bilou"])
def test_legal_moves_allow_just_the_well_formed_sequences(scheme):
    prefixes = {"io": "I", "bilou": "BILU"}.get(scheme, "BI")
    labels = ["O", *(f"{prefix}-{kind}" for prefix in prefixes for kind in "XY")]
    start, move, end = legal_moves(labels, scheme)
    for path in product(range(len(labels)), repeat=3):
        tags = [labels[label] for label in path]
        legal = start[path[0]] + sum(move[pair] for pair in pairwise(path)) + end[path[-1]] == 0
        assert legal == (tags_of(spans_of(tags), 3, scheme) == tags)


@pytest.mark.parametrize(
    ("prefixes", "scheme", "strict"),
    [
        ("BI", "iob2", False),
        ("BIES", "bioes", False),
        ("BI", "iob2", True),
        ("BIES", "bioes", True),
        ("BILU", "bilou", True),
    ],
)
@given(data=st.data())
def test_scores_equal_seqeval(prefixes, scheme, strict, data):
    from seqeval import scheme as schemes
    from seqeval.metrics import classification_report

    tag = st.sampled_from(["O", "O", *(f"{prefix}-{kind}" for prefix in prefixes for kind in "XY")])
    rows = data.draw(st.lists(st.lists(st.tuples(tag, tag), min_size=1, max_size=8), min_size=1, max_size=4))
    gold, predicted = ([[pair[side] for pair in row] for row in rows] for side in (0, 1))
    anchor = tags_of([(at, at + 1, "X") for at in range(0, 80, 2)], 80, scheme)  # so that the scheme is plain
    gold, predicted = [*gold, anchor], [*predicted, anchor]
    options = (
        {"mode": "strict", "scheme": getattr(schemes, scheme.upper().replace("BIOES", "IOBES"))}
        if strict
        else {}
    )
    with warnings.catch_warnings(action="ignore"):
        expected = classification_report(gold, predicted, output_dict=True, **options)
    scores = entity_scores(gold, predicted, strict=strict)
    for name, ours in (scores["types"] | {"micro avg": scores}).items():
        assert [ours[key] for key in ("precision", "recall", "f1", "gold")] == pytest.approx(
            list(expected[name].values())
        )
    assert scores["macro_f1"] == pytest.approx(expected["macro avg"]["f1-score"])


def test_scores_of_plain_tags():
    scores = tag_scores([["D", "N", "V"], [], ["N"]], [["D", "N", "N"], [], ["N"]])
    assert (scores["accuracy"], scores["sentence_accuracy"], scores["macro_f1"]) == (
        0.75,
        0.5,
        pytest.approx(0.6),
    )
    assert scores["tags"]["N"] == {"precision": 2 / 3, "recall": 1, "f1": 0.8, "gold": 2, "predicted": 3}
    assert scores["confusion"] == {"D": {"D": 1}, "N": {"N": 2}, "V": {"N": 1}}
    with pytest.raises(SyntagmaError, match="sentence 2 has 1 gold tags and 2 predicted"):
        tag_scores([["N"], ["N"]], [["N"], ["N", "V"]])
