"""The CoNLL 2018 scores, against a worked answer and the official scorer."""

import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from udtools import udeval

from syntagma import SyntagmaError, compare_parses, format_conllu, parse_conllu, read_conllu


def sentence(forms, heads, labels):
    rows = zip(forms.split(), heads, labels.split(), strict=True)
    return (
        "".join(
            f"{i}\t{form}\t_\t_\t_\t_\t{head}\t{label}\t_\t_\n"
            for i, (form, head, label) in enumerate(rows, 1)
        )
        + "\n"
    )


def assert_official(gold, predicted):
    ours = compare_parses(parse_conllu(gold), parse_conllu(predicted))
    official = udeval.evaluate(*(udeval.load_conllu(io.StringIO(text), "", {}) for text in (gold, predicted)))
    expected = {name.lower(): score.f1 for name, score in official.items() if name not in ("ELAS", "EULAS")}
    assert {name: ours[name] for name in expected} == pytest.approx(expected, abs=1e-12)


def test_worked_example_33():
    forms, dogs = "Rain flooded the road to town", sentence("Dogs bark .", "202", "nsubj root punct")
    gold = parse_conllu(sentence(forms, "204264", "nsubj root det obj case nmod") + dogs)
    predicted = parse_conllu(sentence(forms, "202262", "nsubj root det iobj case nmod") + dogs)
    names = ("uas", "las", "label_accuracy", "exact_match")
    assert list(map(compare_parses(gold, predicted).get, names)) == [7 / 9, 2 / 3, 8 / 9, 1 / 2]
    assert list(map(compare_parses(gold, predicted, punctuation=False).get, names[:3])) == [
        3 / 4,
        5 / 8,
        7 / 8,
    ]


def test_different_texts_are_refused():
    gold, predicted = (
        parse_conllu(sentence(forms, "20", "nsubj root")) for forms in ("Dogs bark", "Dogs park")
    )
    with pytest.raises(SyntagmaError, match=r"'bark' in sentence 1, where .* 'park'"):
        compare_parses(gold, predicted)


@st.composite
def parses(draw, text="abbaababba"):
    """Any segmentation of one text, with any multiword tokens, tags and trees."""
    pick, lines, word = lambda *options: draw(st.sampled_from(options)), [], 0
    while text:
        size, parts = pick(1, 1, 2, 3), pick(1, 1, 2, 3)
        token, text = text[:size], text[size:]
        lines += [f"{word + 1}-{word + parts}\t{token}" + "\t_" * 8] * (parts > 1)
        for form in [token] if parts == 1 else [pick("a", "A", "b", "ab") for _ in range(parts)]:
            tags = pick("x", "y", "_"), pick("X", "X", "ADP"), "_", pick("_", "Typo=Yes", "Case=Nom")
            arc = (pick(1, word), pick("obj", "case", "case:x", "punct")) if word else (0, "root")
            word += 1
            lines.append("\t".join(map(str, (word, form, *tags, *arc, "_", "_"))))
        if not text or pick(True, False, False):
            lines, word = [*lines, ""], 0
    return "\n".join(lines) + "\n"


@given(parses(), parses())
def test_any_two_parses_score_as_the_official_scorer_does(gold, predicted):
    assert_official(gold, predicted)


@pytest.mark.parametrize("name", ["en_ewt", "pt_bosque"])
def test_real_parses_score_as_the_official_scorer_does(name, data, nlp):
    gold = read_conllu(data / f"ud/{name}-ud-dev.conllu.xz")
    assert_official(format_conllu(gold), format_conllu(nlp(gold.text)))
