"""The strategies of generation, their working, and the report of copied text."""

import math
from collections import Counter
from fractions import Fraction
from itertools import accumulate, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import syntagma
from syntagma.generation import copying
from syntagma.generation.sampling import Sampler

HUNDRED = [Fraction(1, 5)] + [Fraction(1, 10)] * 4 + [Fraction(1, 100)] * 20 + [Fraction(1, 375)] * 75


def hundred(words):
    return {f"t{rank}": p for rank, p in enumerate(HUNDRED, 1)}


def two_steps(words):
    x = {(): Fraction(3, 5), ("x",): Fraction(11, 20), ("y",): Fraction(9, 10)}[words]
    return {"x": x, "y": 1 - x}


def chain(words):
    rows = {"": (0.5, 0.4, 0.1), "a": (0.15, 0.6, 0.25), "b": (0.35, 0.2, 0.45)}
    return dict(zip(("a", "b", "</s>"), rows["".join(words[-1:])], strict=True))


def chance(words, ended):
    tokens = [*words, "</s>"] if ended else words
    return math.prod(chain(tuple(tokens[:at]))[token] for at, token in enumerate(tokens))


def test_top_p_keeps_the_shortest_prefix():
    """Worked example 14."""
    working = syntagma.explain_sampling(hundred, top_p="3/4", draw="1/2")
    step = working["Next token"]
    assert step.results == {
        "tokens kept": 20,
        "their probability": Fraction(3, 4),
        "a draw of 1/2 picks": "t3",
    }
    rescaled = [step.cell(token, "rescaled") for token in ("t1", "t2", "t20", "t21")]
    assert rescaled == [Fraction(4, 15), Fraction(2, 15), Fraction(1, 75), None]
    assert working.total() == working.score == Fraction(3, 4)
    for p, kept, mass in ((0.6, 5, "3/5"), (0.8, 25, "4/5"), (0.9, 63, "338/375"), (1, 100, "1")):
        working = syntagma.explain_sampling(hundred, top_p=p)
        assert (working["Next token"].results["tokens kept"], working.score) == (kept, Fraction(mass))
        assert Sampler.of(top_p=p).shortlist(np.array([HUNDRED], np.float32)).kept == kept
    drawn = syntagma.generate(hundred, count=3000, length=1, top_p=0.75)
    assert {text.text for text in drawn} == {f"t{rank}" for rank in range(1, 21)}


@pytest.mark.parametrize("draw", ["x", "1/0", 1, -0.5])
def test_what_is_no_draw_is_refused(draw):
    with pytest.raises(syntagma.OptionError, match="not a draw"):
        syntagma.explain_sampling(hundred, draw=draw)


def test_temperature_and_top_k_are_explained_exactly():
    step = syntagma.explain_sampling(hundred, temperature=0.5, top_k=3, top_p=0.8)["Next token"]
    assert [row[3] for row in step.rows] == [Fraction(2, 3), Fraction(1, 6), Fraction(1, 6), None, None]
    assert [row[5] for row in step.rows] == [Fraction(4, 5), Fraction(1, 5), None, None, None]


def test_a_beam_finds_what_greedy_misses():
    """Worked example 15."""
    for options, text, p in (({"greedy": True}, "x x", 33 / 100), ({"beam": 2}, "y x", 9 / 25)):
        [found] = syntagma.generate(two_steps, length=2, **options)
        assert (found.text, math.exp(found.log_probability), found.ended) == (text, pytest.approx(p), False)
    assert syntagma.generate(two_steps, "y ", length=1, temperature=0)[0].text == "y x"


@pytest.mark.parametrize("least", [0, 2])
def test_a_wide_beam_ranks_every_text(least):
    texts = [(words, n < 4) for n in range(least, 5) for words in product("ab", repeat=n)]
    expected = {(" ".join(words), ended): pytest.approx(chance(words, ended)) for words, ended in texts}
    found = syntagma.generate(chain, beam=40, count=40, length=4, min_length=least)
    assert {(text.text, text.ended): math.exp(text.log_probability) for text in found} == expected
    assert found == sorted(found, key=lambda text: -text.log_probability)


def test_samples_follow_the_model_and_the_seed():
    drawn = syntagma.generate(chain, count=4000, length=3, seed=1)
    for text, times in Counter(drawn).items():
        p = chance(text.text.split(), text.ended)
        assert math.exp(text.log_probability) == pytest.approx(p)
        assert abs(times - 4000 * p) < 4 * math.sqrt(4000 * p)
    assert syntagma.generate(chain, count=9, length=3, seed=1) == drawn[:9]
    assert syntagma.generate(chain, count=9, length=3, seed=2) != drawn[:9]


@given(
    st.lists(st.integers(0, 4), min_size=1, max_size=9),
    st.sampled_from([1, 70]),
    st.sampled_from([1, 2]),
    st.none() | st.integers(1, 400),
    st.none() | st.fractions(Fraction(1, 10), 1, max_denominator=10),
    st.sampled_from([np.float32, np.float64]),
)
def test_a_draw_is_the_inverse_of_the_exact_distribution(counts, copies, power, top_k, top_p, dtype):
    counts, chances = counts * copies, [Fraction(n, 10007) for n in (0, 1234, 5003, 9001, 10006)]
    order = [token for token, count in enumerate(counts) if count]
    if top_k or top_p:
        order = sorted(order, key=lambda token: -counts[token])[:top_k]
    totals = list(accumulate(counts[token] ** power for token in order))
    mass = next((total for total in totals if total >= (top_p or 1) * totals[-1]), 0)
    expected = [
        next((t for t, total in zip(order, totals, strict=True) if total > u * mass), -1) for u in chances
    ]
    table = (np.array([counts] * len(chances)) / max(sum(counts), 1)).astype(dtype)
    assert Sampler.of(1 / power, top_k, top_p).draw(table, np.array(chances, float)).tolist() == expected


@pytest.mark.parametrize("options", [{}, {"beam": 3}, {"top_p": 0.5, "temperature": 1e-40}])
def test_a_text_stops_at_a_dead_end(options):
    [text] = syntagma.generate(lambda words: {} if len(words) > 1 else {"on": 1}, "go", **options)
    assert (text.text, text.continuation, text.ended) == ("go on", " on", False)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"top_p": 0}, "top-p cannot"),
        ({"top_p": "1/0"}, "top-p cannot"),
        ({"top_p": math.nan}, "top-p cannot"),
        ({"top_k": 0}, "top-k cannot"),
        ({"temperature": -1}, "no temperature"),
        ({"beam": 0}, "cannot be 0 wide"),
        ({"beam": 2, "top_k": 3}, "do not combine"),
        ({"greedy": True, "count": 2}, "cannot find 2"),
        ({"length": 10**6 + 1}, "from 1 to 1,000,000"),
        ({"length": 2, "min_length": 3}, "3 to 2 tokens"),
    ],
)
def test_wrong_options_are_refused(options, cause):
    with pytest.raises(syntagma.SyntagmaError, match=cause):
        syntagma.generate(chain, **options)


sentences = st.lists(st.lists(st.sampled_from("abc"), max_size=9).map(" ".join), max_size=5)


@given(sentences, sentences)
def test_the_longest_copy_is_the_longest_shared_run(texts, training):
    stream = f" {' '.join(' '.join(training).split())} "
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(copying, "_ROWS", 2)  # so that runs cross blocks
        copies = syntagma.longest_copies(texts, training)
    for text, copy in zip(texts, copies, strict=True):
        words = text.split()
        runs = [words[a:b] for a, b in product(range(len(words) + 1), repeat=2)]
        assert copy.words == max(len(run) for run in runs if not run or f" {' '.join(run)} " in stream)
        assert len(copy.text.split()) == copy.words and copy.text in text
        assert not copy.words or " ".join(" ".join(training[copy.line - 1 :]).split()).count(copy.text)


def test_copies_are_found_in_files_however_they_are_spelt(tmp_path):
    table, text = tmp_path / "pairs.csv", tmp_path / "wrapped.txt"
    table.write_text('title,body\nOne,"a\nb"\nTwo,"He said ""call 555 0100"", and left"\n')
    text.write_bytes("\ufeffnothing\r\nthe cafe\u0301 shuts\r\nat noon. 今天天气很好\r\n".encode())
    texts = ['so said " call 555 0100 " , and', "our café shuts at noon", "他说天气很冷", "zebu"]
    assert syntagma.longest_copies(texts, [table, text]) == [
        (5, 'said " call 555 0100 " , and', str(table), 4),
        (4, "café shuts at noon", str(text), 2),
        (3, "天气很", str(text), 3),
        (0, "", None, None),
    ]
