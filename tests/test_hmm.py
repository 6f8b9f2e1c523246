"""HMMs: textbook problems with known answers, counting, typed tables, Baum-Welch and sampling."""

import math
from collections import Counter
from fractions import Fraction as F
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import pytest

import syntagma
from syntagma import HMM, ImpossibleSentence, SyntagmaError

SWITCHING = (Path(__file__).parents[1] / "examples" / "code_switching.toml").read_text()
WITHOUT_END = SWITCHING.replace("end = { E = 0.2, F = 0.2 }", "").replace("0.4", "0.5")
OWLS = ["the owl hoots", "the fox runs"], ["D N V", "D N V"]


def typed(start, transitions, emissions):
    """Write a model whose rows list a value for each state."""

    def row(pairs):
        return "{" + ", ".join(f'{key} = "{value}"' for key, value in pairs) + "}"

    lines = ['kind = "hmm"', f"start = {row(zip(transitions, start, strict=True))}", "[transitions]"]
    lines += [
        f"{state} = {row(zip(transitions, values, strict=True))}" for state, values in transitions.items()
    ]
    lines += ["[emissions]", *(f"{state} = {row(emissions.get(state, {}).items())}" for state in transitions)]
    return HMM.from_toml("\n".join(lines))


def test_a_partial_model_is_used_as_given():
    start = [0.20, 0.06, 0.08, 0.02, 0.07]
    transitions = {
        "DET": [0, 0.55, 0, 0.02, 0.03],
        "N": [0.01, 0.10, 0.08, 0.01, 0.02],
        "V": [0.16, 0.11, 0.06, 0.08, 0.08],
        "ADJ": [0.01, 0.65, 0, 0.05, 0],
        "ADV": [0.08, 0.02, 0.09, 0.04, 0.04],
    }
    emissions = {
        "DET": {"a": 0.1},
        "N": {"computer": 0.1, "process": 0.095, "programs": 0.08},
        "V": {"process": 0.005, "programs": 0.02},
        "ADV": {"accurately": 0.1},
    }
    hmm, sentence = typed(start, transitions, emissions), "a computer process programs accurately"
    working = hmm.explain(sentence)
    assert working.answer == " ".join(hmm.tag(sentence)) == "DET N N N ADV"
    assert working["Paths"].rows == [
        ("DET N N N ADV", F(209, 1250000000000), F(475, 889)),
        ("DET N N V ADV", F(209, 1562500000000), F(380, 889)),
        ("DET N V N ADV", F(121, 15625000000000), F(22, 889)),
        ("DET N V V ADV", F(33, 7812500000000), F(12, 889)),
    ]
    assert working["Paths"].results["probability of the words"] == F(9779, 31250000000000)
    assert [working["Marginals"].cell("N", word) for word in ("process", "programs")] == [
        F(855, 889),
        F(71, 127),
    ]
    trellis = working["Viterbi trellis"]
    assert {
        (word, state): (entry.value, *entry.origins)
        for state, *entries in trellis.rows
        for word, entry in zip(trellis.columns[1:], entries, strict=True)
        if entry
    } == {
        ("a", "DET"): (F(1, 50),),
        ("computer", "N"): (F(11, 10000), "DET"),
        ("process", "N"): (F(209, 20000000), "N"),
        ("process", "V"): (F(11, 25000000), "N"),
        ("programs", "N"): (F(209, 2500000000), "N"),
        ("programs", "V"): (F(209, 12500000000), "N"),
        ("accurately", "ADV"): (F(209, 1250000000000), "N"),
    }
    assert hmm.log_likelihood(sentence) == pytest.approx(math.log(9779 / 31250000000000))

    def rescaled(values):
        return [F(str(value)) / sum(map(F, map(str, values))) for value in values]

    whole = typed(
        rescaled(start),
        {state: rescaled(row) for state, row in transitions.items()},
        {state: dict(zip(row, rescaled(row.values()), strict=True)) for state, row in emissions.items()},
    )
    assert whole.explain(sentence)["Paths"].rows[0][::2] == ("DET N N V ADV", F(4506040, 6610159))


def test_greedy_decoding_loses_to_viterbi():
    transitions = {"N": [0.3, 0.6, 0.1], "V": [0.2, 0.1, 0.7], "D": [1, 0, 0]}
    emissions = {"N": {"ship": 0.5, "crate": 0.5}, "V": {"ship": 0.5, "sink": 0.5}, "D": {"the": 1}}
    hmm, sentence = typed([0.5, 0.25, 0.25], transitions, emissions), "ship the crate"
    assert hmm.tag(sentence, beam=1) == ["N", "D", "N"]
    assert hmm.tag(sentence) == hmm.tag(sentence, beam=2) == ["V", "D", "N"]
    assert hmm.explain(sentence)["Paths"].rows == [
        ("V D N", F(7, 160), F(7, 9)),
        ("N D N", F(1, 80), F(2, 9)),
    ]
    assert [path[1:] for path in hmm.best(sentence, 5)] == [
        pytest.approx((math.log(7 / 160), 7 / 9)),
        pytest.approx((math.log(1 / 80), 2 / 9)),
    ]


@pytest.mark.parametrize(
    ("fixed", "best", "verb"),
    [
        ({0: "Adj"}, "Adj N V N V", F(87, 101)),
        ({0: "N"}, "N V N N V", F(21, 43)),
        ({0: "Adj", 1: "N"}, "Adj N V N V", F(21, 23)),
        ({0: "N", 1: "N"}, "N N V N V", F(21, 23)),
    ],
)
def test_a_fixed_tag_reaches_along_the_chain(fixed, best, verb):
    transitions = {"Adj": [0.1, 0.8, 0.1], "N": [0.1, 0.2, 0.7], "V": [0.3, 0.6, 0.1]}
    sentence = "nice bears drink blue drinks"
    emissions = {
        "Adj": {"nice": 0.1, "blue": 0.1},
        "N": dict.fromkeys(sentence.split(), 0.1),
        "V": {"bears": 0.2, "drink": 0.1, "drinks": 0.1},
    }
    hmm = typed(["1/3"] * 3, transitions, emissions)
    assert hmm.tag(sentence, fixed=fixed) == best.split()
    assert hmm.explain(sentence, fixed=fixed)["Marginals"].cell("V", "drink") == verb
    assert hmm.marginals(sentence, fixed=fixed)[2]["V"] == pytest.approx(float(verb))
    lexicon = {sentence.split()[at]: [tag] for at, tag in fixed.items()}
    assert hmm.tag_many([sentence], lexicon=lexicon) == [best.split()]


@pytest.mark.parametrize(
    ("text", "before", "from_french", "after", "posterior"),
    [
        (
            SWITCHING,
            F(3, 156250000),
            {"F → F": (F(4, 3), F(4, 7)), "F → END": (1, F(3, 7))},
            F(27, 133984375),
            F(7, 12),
        ),
        (WITHOUT_END, F(3, 16000000), {"F → F": (F(4, 3), 1)}, F(27, 25000000), F(4, 9)),
    ],
    ids=["with END", "without END"],
)
def test_code_switching_and_one_em_step(text, before, from_french, after, posterior):
    hmm, sentence = HMM.from_toml(text), "pie a la carte"
    working = hmm.explain(sentence)
    assert working["Paths"].rows == [("E E F F", before * 2 / 3, F(2, 3)), ("E F F F", before / 3, F(1, 3))]
    step = working["One EM step"]
    from_english = {"START → E": (1, 1), "E → E": (F(2, 3), F(2, 5)), "E → F": (1, F(3, 5))}
    assert {name: (count, new) for name, count, _, new in step.rows} == from_english | from_french
    assert list(step.results.values()) == [after, posterior]
    trained = HMM.baum_welch([sentence], hmm, hold="emissions", iterations=1)
    assert trained.log_likelihoods == pytest.approx([math.log(before), math.log(after)])
    assert trained.best(sentence, 2)[posterior < 0.5].probability == pytest.approx(float(posterior))
    assert float(trained.explain(sentence)["Paths"].cell("E E F F", "posterior")) == pytest.approx(
        float(posterior)
    )


def test_an_exact_tie_is_reported_as_one():
    hmm = typed([0.1, 0.3], {"A": [0.9, 0], "B": [0.3, 0]}, {"A": {"x": 0.5}, "B": {"x": 0.5}})
    working = hmm.explain("x x")
    assert working.answer == "a tie between A A and B A"
    assert working["Viterbi trellis"].rows[0][2].origins == ("A", "B")


def test_a_typed_model_of_order_2():
    hmm = HMM.from_toml("""
        kind = "hmm"
        order = 2
        start = { A = 1 }
        end = { "A B" = 0.5, "B A" = 0.1 }
        transitions = { A = { A = 0.5, B = 0.5 }, "A A" = { B = 0.2 }, "A B" = { A = 0.5 } }
        emissions = { A = { x = 1 }, B = { x = 1 } }
    """)
    assert hmm.explain("x x x")["Paths"].rows == [("A A B", F(1, 20), F(2, 3)), ("A B A", F(1, 40), F(1, 3))]


def test_an_impossible_sentence_names_the_word():
    hmm = HMM.from_toml(SWITCHING)
    with pytest.raises(
        ImpossibleSentence, match="sentence 3 is impossible: every path dies at word 2, 'zebu'"
    ):
        hmm.tag_many(["pie", "", "pie zebu la"])
    with pytest.raises(ImpossibleSentence, match="word 1, 'la'"):
        hmm.marginals("la", fixed={0: "E"})
    assert hmm.explain("a la zebu").answer == "impossible: every path dies at word 3, 'zebu'"
    assert hmm.explain("zebu").score == 0
    assert hmm.log_likelihood("zebu") == -math.inf
    endless = HMM.from_toml(SWITCHING.replace("end = { E = 0.2, F", "end = { F"))
    assert endless.explain("a pie").answer == "impossible: no path can end after the last word"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("pie = 0.01", "pie = -0.01", ":12: emissions.E.pie is -0.01, which is negative"),
        ("F = { E = 0.4", "F = { E = 0.7", ":9: transitions.F sums to 1.1, which is above 1"),
        ("E = { E = 0.4", "E = { E = 0.5", ":5: end.E and transitions.E sum to 1.1"),
        ("F = { E = 0.4", "F = { G = 0.4", ":9: transitions.F.G names the state 'G', which is not declared"),
        ("F = { E = 0.4", "G = { E = 0.4", ":9: transitions.G names the state 'G'"),
        ("start = { E", "start = { e", ":4: start.e names the state 'e'"),
        ("la = 0.1", 'la = "1/0"', ":13: emissions.F.la is 1/0, which is not a usable number"),
        ("la = 0.1", "la = nan", ":13: emissions.F.la is NaN"),
        ("la = 0.1", "la = true", ":13: emissions.F.la is True"),
        ("la = 0.1", "la = 1e-999999999", ":13: emissions.F.la is 1E-999999999"),
        ("la = 0.1", "l.a = 0.1", "put it in quotes"),
        ("la = 0.1", "la = 1/10", ":13: this is not TOML"),
        ("[transitions]", "[transition]", ":7: transition is no part of this model"),
        ("start = { E = 0.5, F = 0.5 }", "", "`start` is missing"),
        ("start = { E = 0.5, F = 0.5 }", "start = 1", ":4: start is not a table"),
        ('"hmm"', '"markov"', "no typed model of kind 'markov'"),
    ],
)
def test_a_fault_in_a_typed_model_names_its_entry(old, new, message, tmp_path):
    (tmp_path / "typed.toml").write_text(SWITCHING.replace(old, new))
    with pytest.raises(SyntagmaError) as error:
        syntagma.load(tmp_path / "typed.toml")
    assert message in str(error.value)


@pytest.mark.parametrize("order", [1, 2])
def test_an_unseen_word_does_not_spoil_the_rest(order):
    (best,) = HMM.train(*OWLS, order=order).best("the zebu runs", 1)
    assert best.tags == ["D", "N", "V"]
    assert math.isfinite(best.score)


def test_a_long_sequence_does_not_underflow():
    uniform = dict.fromkeys("acgt", 0.25)
    hmm = typed([0.5, 0.5], {"H": [0.9, 0.1], "L": [0.3, 0.7]}, {"H": uniform, "L": uniform})
    symbols = list("acgt" * 25_000)
    assert hmm.log_likelihood(symbols) == pytest.approx(-138_629.44, abs=0.005)
    assert [row["H"] + row["L"] for row in hmm.marginals(symbols)] == pytest.approx([1] * len(symbols))
    working = hmm.explain(symbols[:1000])
    assert float(working["Paths"].results["probability of the words"].ln()) == pytest.approx(
        1000 * math.log(0.25)
    )
    assert "940 of the 1,000 words are left out" in str(working)


def test_pseudocounts_give_the_textbook_fractions():
    assert HMM.train(*OWLS, order=1, pseudocount=0).explain("the owl runs").score == F(1, 4)
    # Four outcomes follow a tag, but only three the start; five words and the unknown one are emitted.
    parts = HMM.train(*OWLS, order=1, pseudocount=1).explain("the zebu runs").parts
    assert [value for _, value in parts] == [F(3, 5), F(3, 8), F(1, 2), F(1, 8), F(1, 2), F(1, 4), F(1, 2)]
    unseen = HMM.train(*OWLS, pseudocount="1/2").explain("owl the", fixed={0: "N", 1: "D"})
    assert dict(unseen.parts)["N D → END"] == F(1, 4)


@pytest.mark.parametrize(("order", "pseudocount"), list(product((1, 2), (None, 0.5))))
@pytest.mark.parametrize("tags", [["D N V", "N V N"], ["B-X I-X O", "O B-Y B-X"]])
def test_every_row_of_counted_transitions_sums_to_1(order, pseudocount, tags):
    chain = HMM.train(OWLS[0], tags, order=order, pseudocount=pseudocount).chain
    assert np.exp(chain.move).sum(axis=1) + np.exp(chain.end) == pytest.approx(1)


def test_suffixes_and_case_guide_unknown_words():
    words = ["walking", "talking", "singing", "slowly", "sadly", "badly", "Paris", "Rome", "Oslo"]
    hmm = HMM.train(words, ["V"] * 3 + ["ADV"] * 3 + ["NAME"] * 3)
    assert hmm.tag_many(["jumping", "gladly", "Lima"]) == [["V"], ["ADV"], ["NAME"]]


def test_baum_welch_takes_the_steps_of_hmmlearn():
    from hmmlearn.hmm import CategoricalHMM

    rng = np.random.default_rng(0)
    start, moves, emit = (rng.integers(1, 9, shape) for shape in ((3,), (3, 3), (3, 4)))
    peer = CategoricalHMM(3, n_iter=6, tol=-1, init_params="")
    peer.startprob_, peer.transmat_, peer.emissionprob_ = (
        x / x.sum(-1, keepdims=True) for x in (start, moves, emit)
    )
    sequences = [rng.integers(0, 4, length) for length in (9, 1, 30, 12)]
    peer.fit(np.concatenate(sequences)[:, None], list(map(len, sequences)))

    def shares(row):
        return [F(int(value), int(row.sum())) for value in row]

    transitions = dict(zip("ABC", map(shares, moves), strict=True))
    emissions = {state: dict(enumerate(shares(row))) for state, row in zip("ABC", emit, strict=True)}
    sentences = [list(map(str, sequence)) for sequence in sequences]
    ours = HMM.baum_welch(sentences, typed(shares(start), transitions, emissions), iterations=6, tolerance=0)
    assert ours.log_likelihoods[:6] == pytest.approx(list(peer.monitor_.history))
    assert np.exp(ours.chain.move[:3]) == pytest.approx(peer.transmat_)


@pytest.mark.parametrize("order", [1, 2])
def test_baum_welch_climbs_and_restarts_keep_the_best(order):
    sentences = ["a x b y", "b x a y a x", "a y", "b y b x"] * 3
    once, again = (HMM.baum_welch(sentences, 2, order=order, restarts=n, seed=1) for n in (0, 6))
    assert all(later >= earlier - 1e-9 for earlier, later in pairwise(once.log_likelihoods))
    assert again.log_likelihoods[-1] >= once.log_likelihoods[-1]
    assert again.log_likelihoods[-1] == pytest.approx(sum(map(again.log_likelihood, sentences)))
    first, second, third, fourth = again.tag("a x unseen y")
    assert first == third != second == fourth


def test_held_tables_do_not_move():
    hmm = HMM.train(*OWLS)
    sentences = ["the runs", "owl the zebu"]
    held = HMM.baum_welch(sentences, hmm, hold=["transitions", "emissions"], restarts=1)
    assert np.array_equal(held.chain.move[:3], hmm.chain.move[:3])
    assert held.emissions is hmm.emissions
    assert held.log_likelihoods[-1] == pytest.approx(sum(map(held.log_likelihood, sentences)))
    assert not np.allclose(held.chain.start, hmm.chain.start)
    assert np.array_equal(HMM.baum_welch(sentences, hmm, hold="start").chain.start, hmm.chain.start)


@pytest.mark.parametrize("order", [1, 2])
def test_samples_are_as_frequent_as_the_model_says(order):
    hmm = HMM.train(["a b", "a", "b a b", "b b"], ["X Y", "Y", "X X Y", "Y X"], order=order, pseudocount=0)
    samples = hmm.sample(20_000, seed=3)
    assert samples[:5] != hmm.sample(20_000, seed=4)[:5]
    for (words, tags), count in Counter((tuple(w), tuple(t)) for w, t in samples).most_common(6):
        joint = hmm.explain(words, fixed=dict(enumerate(tags))).score
        assert count / 20_000 == pytest.approx(float(joint), abs=0.01)
    assert {len(words) for words, _ in HMM.from_toml(WITHOUT_END).sample(9, length=7)} == {7}


def test_accuracy_on_english(data):
    hmm = HMM.train(*syntagma.read_tagged(data / "ud/en_ewt-ud-train.conllu.xz"))
    scores = hmm.evaluate(data / "ud/en_ewt-ud-dev.conllu.xz")
    assert scores["accuracy"] > 0.9256  # NLTK's TnT
    assert (scores["known"]["words"], scores["unknown"]["words"]) == (23_059, 2_088)


def test_an_hmm_reranks_and_never_prefers_silence():
    model = syntagma.HMM.train(["the owl hoots", "the fox runs"], ["D N V", "D N V"])
    candidates = [("a", -1.0, "owl the runs"), ("a", -1.0, ""), ("a", -1.1, "the owl runs")]
    assert syntagma.rerank(model, candidates).texts == {"a": "the owl runs"}


def test_one_string_is_not_scored_a_letter_at_a_time():
    with pytest.raises(SyntagmaError, match="one string"):
        HMM.train(["the dog"], ["D N"]).log_probabilities("the dog")
