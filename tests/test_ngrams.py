"""N-gram models against worked examples, and against their definitions in `ngram_oracle.py`."""

import math
from fractions import Fraction as F

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import syntagma
from ngram_oracle import Oracle
from syntagma import Mixture, NgramModel, State, SyntagmaError

FERNS = ["ferns like shade"] * 7 + ["moss likes shade"] * 2 + ["ferns spread"]
TRAINS = """Electric trains now serve the valley line , where a steam engine once hauled coal and timber to
the coast . The old sheds still stand beside the river . On summer weekends volunteers light the fire , polish
the brass and drive the last steam engine past the electric signals to the end of the old line ."""


def factors(model, sentence, **options):
    return [value for _, value in model.explain(sentence, **options).parts]


def test_word_bigrams():
    """Case 10."""
    text = ["A C C B A B C"]
    plain = NgramModel.train(text, order=2, method="mle")
    assert factors(plain, "A B B") == [1, F(1, 2), 0, 0]
    assert plain.score("A B B") == -math.inf and plain.perplexity("A B B") == math.inf
    smoothed = NgramModel.train(text, order=2, method="add-k")
    assert factors(smoothed, "A B B") == [F(2, 5), F(1, 3), F(1, 6), F(1, 6)]
    assert smoothed.explain("A B B").answer == "probability 1/270"
    assert smoothed.perplexity("A B B") == pytest.approx(4.0536, abs=1e-4)
    assert factors(smoothed, "A D") == [F(2, 5), F(1, 6), F(1, 4)]  # an unknown word has a count of 0
    assert smoothed.next_words("A") == pytest.approx({"B": 1 / 3, "C": 1 / 3, "A": 1 / 6, "</s>": 1 / 6})
    assert NgramModel.train([*text, "<unk>"], order=2, method="add-k").info()["outcomes"] == 5
    assert NgramModel.train(text, order=2, method="add-k", vocabulary_size=6).explain("A B B").score == F(
        1, 896
    )


def test_dirichlet_smoothing():
    """Case 11."""
    options = {"order": 2, "method": "dirichlet", "pseudocount": 0.01, "vocabulary_size": 100}
    joint = NgramModel.train([TRAINS], joint=True, **options)
    assert sum(joint.counts().values()) == 58
    assert joint.explain("steam engine").score == F(201, 15800)
    assert joint.explain("electric engine").score == F(1, 15800)
    assert 10 ** joint.score("steam engine") == pytest.approx(201 / 15800)
    conditional = NgramModel.train([TRAINS], start=False, end=False, **options)
    assert factors(conditional, "steam engine")[1] == F(67, 100)
    assert factors(conditional, "electric engine")[1] == F(1, 200)
    lowered = NgramModel.train([TRAINS.lower()], start=False, end=False, **options)
    assert factors(lowered, "electric engine")[1] == F(1, 300)
    for model in (joint, conditional):
        assert [model.distribution(text).sum() for text in ("", "steam", "zebu")] == pytest.approx([1] * 3)


def test_character_bigrams():
    """Case 12."""
    text, bare = ["the cat cut the hat"], {"order": 2, "method": "mle", "start": False, "end": False}
    model = NgramModel.train(
        text, characters=True, vocabulary=["abcdefghijklmnopqrstuvwxyz"], closed=True, **bare
    )
    counts = {"".join(pair).replace(" ", "_"): count for pair, count in model.counts().items()}
    twice, once = ["th", "he", "e_", "_c", "at", "t_"], ["ca", "cu", "ut", "_t", "_h", "ha"]
    assert counts == dict.fromkeys(twice, 2) | dict.fromkeys(once, 1)
    assert model.info()["outcomes"] ** 2 == 729
    assert model.next_words("the ") == pytest.approx({"c": 0.5, "h": 0.25, "t": 0.25})
    words = NgramModel.train(text, **bare)
    assert (sum(words.counts(1).values()), len(words.counts(1)), len(words.counts(2))) == (5, 4, 4)


def test_kneser_ney_bigrams():
    """Case 13."""
    text = ["new york wins", "new york wins", "new york sleeps", "the cat sleeps", "a cat wins"]
    model = NgramModel.train(text, order=2, discount="3/4", closed=True)
    assert (sum(model.counts().values()), len(model.counts())) == (20, 12)
    assert [factors(model, word, bos=False, eos=False) for word in ("cat", "york")] == [[F(1, 6)], [F(1, 12)]]
    pairs = {"new york": F(37, 48), "york wins": F(1, 2), "the york": F(1, 16), "new cat": F(1, 24)}
    pairs |= {"york cat": F(1, 12), "york york": F(1, 24)}
    assert {pair: factors(model, pair)[1] for pair in pairs} == pairs
    working = model.explain("the cat wins")
    assert factors(model, "the cat wins") == [F(7, 80), F(3, 8), F(1, 4), F(19, 24)]
    assert working.score == F(133, 20480)
    shown = ("count", "context total", "discount", "own share", "back-off weight")
    assert [working["Word 4: </s>"].cell("wins </s>", column) for column in shown] == [
        3,
        3,
        F(3, 4),
        F(3, 4),
        F(1, 4),
    ]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (["owls hunt mice", "mice hide"], {}),
        (["go left"] * 50, {}),
        (["abab baba"] * 2, {"characters": True}),
    ],
)
def test_discounts_fall_back(text, options):
    """P09."""
    model = NgramModel.train(text, order=3, **options)
    assert model.info()["fallback_orders"] == [1, 2, 3]
    assert model.explain(text[0])["Method"].cell(3, "source") == "fallback"
    assert [model.distribution(text[0][:n]).sum() for n in range(9)] == pytest.approx([1] * 9)


def test_only_the_affected_orders_fall_back():
    """P09: doubled text has no trigram that occurs once, but lower orders count contexts."""
    rng = np.random.default_rng(0)
    text = [" ".join(map(str, rng.zipf(1.5, 10))) for _ in range(200)] * 2
    assert NgramModel.train(text, order=3).info()["fallback_orders"] == [3]


def test_distributions_sum_to_one_also_in_arpa(tmp_path):
    """P10."""
    model = NgramModel.train(FERNS, order=3)
    model.export(tmp_path / "ferns.arpa")
    for one in (model, syntagma.load(tmp_path / "ferns.arpa")):
        for context in ("<s>", "ferns like", "shade moss", "quartz quartz", ""):
            following = one.next_words(context, bos=False)
            assert set(following) == {*" ".join(FERNS).split(), "</s>", "<unk>"}
            assert sum(following.values()) == pytest.approx(1, abs=1e-6)
            scores = [
                list(one.full_scores(f"{context} {word}", False, False))[-1].log_prob for word in following
            ]
            assert scores == pytest.approx(np.log10(list(following.values())))


def test_unknown_words_and_the_empty_sentence():
    """P11."""
    model = NgramModel.train(FERNS, order=3)
    scores = list(model.full_scores("quartz likes ferns"))
    assert [score[1:] for score in scores] == [(1, True), (1, False), (1, False), (1, False)]
    total = model.score("quartz likes ferns")
    assert math.isfinite(total) and total == model.score("<unk> likes ferns") and "quartz" not in model
    assert model.perplexity("quartz likes ferns") == pytest.approx(10 ** (-total / 4))
    assert model.perplexity("") == pytest.approx(10 ** -model.score("")) and math.isfinite(model.score(""))
    assert model.evaluate(["quartz likes ferns", ""]) == pytest.approx(
        {
            "perplexity": 10 ** (-(total + model.score("")) / 5),
            "perplexity_known": 10 ** (-(total + model.score("") - scores[0].log_prob) / 4),
            "log10_probability": total + model.score(""),
            **{"sentences": 2, "tokens": 5, "unknown": 1, "impossible": 0},
        }
    )


def test_reserved_symbols(tmp_path):
    """P12."""
    model = NgramModel.train(["<s> tide turns </s>", "tide <s> turns", "the <unk> turns"], order=3)
    assert (
        model.counts() == NgramModel.train(["tide turns", "tide turns", "the <unk> turns"], order=3).counts()
    )
    assert model.counts()["the", "<unk>", "turns"] == 1
    assert model.score("<s> tide turns </s>") == model.score("tide turns")
    assert model.score("<s> tide turns </s>", bos=False, eos=False) == model.score("tide turns")
    assert "<s>" not in model.next_words("tide")
    model.export(tmp_path / "tide.arpa")
    unigrams = (tmp_path / "tide.arpa").read_text().split("-grams:\n")[1].split("\n\n")[0]
    words = sorted(line.split("\t")[1] for line in unigrams.split("\n"))
    assert words == ["</s>", "<s>", "<unk>", "the", "tide", "turns"]


def lines(letters, most):
    return st.lists(st.lists(st.sampled_from(letters), max_size=7).map(" ".join), min_size=1, max_size=most)


@st.composite
def recipes(draw):
    order, method = draw(st.integers(1, 4)), draw(st.sampled_from(["kneser-ney"] * 2 + ["mle", "add-k"]))
    options = {name: draw(st.booleans()) for name in ("start", "end", "closed")}
    options["prune"] = sorted(draw(st.lists(st.sampled_from([0, 0, 1, 2]), min_size=1, max_size=order)))
    return {"order": order, "method": method, **options} | (
        {"pseudocount": "1/3"} if method == "add-k" else {}
    )


@given(lines("aaabbcdef", 25), recipes(), st.sampled_from([None, 0.5, "estimated"]), lines("abcdz", 3))
@pytest.mark.parametrize("seed", range(3))
def test_every_method_against_its_definition(tmp_path_factory, seed, text, options, discount, probes):
    text = text + ["a b", "b a c a", "a d a b"] * seed
    assume(" ".join(text).count("a") > options["prune"][0])
    kneser_ney = options["method"] == "kneser-ney"
    model = NgramModel.train(text, discount=discount if kneser_ney else None, **options)
    oracle = Oracle(text, discounts=model.smoothing.discounts, **options)
    if kneser_ney and discount == "estimated" and model.order > 1:
        once, twice, *_ = oracle.tallies(2)
        assert model.smoothing.discounts[1][0] == (F(once, once + 2 * twice) if once and twice else F(3, 4))
    models = [model]
    if options["start"] or options["method"] != "add-k":
        model.export(path := tmp_path_factory.getbasetemp() / "random.arpa")
        models.append(NgramModel.read(path))
    for probe in probes + text[:2]:
        expected = oracle.factors(probe)
        assert not expected or factors(model, probe) == expected
        for one in models:
            assert [10**score.log_prob for score in one.full_scores(probe)] == pytest.approx(
                expected, rel=1e-5
            )
            assert 10 ** one.score(probe) == pytest.approx(math.prod(expected), rel=1e-4, abs=1e-90)
            for t, word in enumerate(probe.split()):
                following = one.next_words(probe.split()[:t])
                if "<unk>" not in oracle.outcomes:  # ARPA lists it all the same, to give its score
                    assert one is not model or "<unk>" not in following
                    following.pop("<unk>", None)
                assert sum(following.values()) == pytest.approx(1, abs=1e-5)
                if (name := word if word in one else "<unk>") in oracle.outcomes:
                    assert following.get(name, 0) == pytest.approx(expected[t], rel=1e-5)


def test_modified_discounts_follow_chen_and_goodman():
    rng = np.random.default_rng(1)
    text = [" ".join(map(str, rng.zipf(1.3, 12))) for _ in range(300)] + ["newest"]
    model, oracle = NgramModel.train(text, order=3), Oracle(text, 3, "kneser-ney", True, True, False)
    for order, discounts in enumerate(model.smoothing.discounts, 1):
        n1, n2, n3, n4 = oracle.tallies(order)
        y = F(n1, n1 + 2 * n2)
        assert discounts == (1 - 2 * y * n2 / n1, 2 - 3 * y * n3 / n2, 3 - 4 * y * n4 / n3)


def test_vocabularies():
    fixed = NgramModel.train(FERNS, order=2, vocabulary=["ferns", "shade", "lichen"])
    assert set(fixed.next_words("ferns")) == {"ferns", "shade", "lichen", "<unk>", "</s>"}
    assert fixed.counts()["ferns", "<unk>"] == 8 and fixed.distribution("lichen").sum() == pytest.approx(1)
    common = NgramModel.train(FERNS, order=2, min_count=3)
    assert "like" in common and "moss" not in common and common.counts()["<unk>", "<unk>"] == 2
    closed = NgramModel.train(FERNS, order=2, vocabulary=[*FERNS, "lichen"], closed=True)
    assert closed.score("quartz") == -math.inf < closed.score("lichen")
    assert closed.evaluate(["quartz lichen"])["impossible"] == 1
    with pytest.raises(syntagma.FormatError, match="8: 'moss' is outside the closed vocabulary"):
        NgramModel.train(FERNS, vocabulary=FERNS[:1], closed=True)


def test_numpy_integers_serve_as_options():
    options = {"order": 2, "prune": 1, "min_count": 2, "vocabulary_size": 20}
    model = NgramModel.train(FERNS, **{name: np.int64(value) for name, value in options.items()})
    assert model.to_file().to_bytes() == NgramModel.train(FERNS, **options).to_file().to_bytes()


def test_characters_count_white_space_once(tmp_path):
    model = NgramModel.train(["  naïve \t bayes 🦉 ", "<s>"], characters=True, order=32)
    assert set(model.vocabulary) == {*"naïve bayes🦉<s>", "<unk>", "<s>", "</s>"}
    assert len(list(model.full_scores(" ï\t 🦉 "))) == 4
    assert list(model.next_words("naïve", 1)) == [" "] and list(model.next_words("naïve ", 1)) == ["b"]
    model.export(tmp_path / "letters.arpa.gz")
    assert syntagma.load(tmp_path / "letters.arpa.gz").score("naïve b") == pytest.approx(
        model.score("naïve b")
    )


@pytest.fixture(scope="module")
def prose():
    rng = np.random.default_rng(2)
    return [" ".join(map(str, rng.zipf(1.3, length))) for length in rng.integers(0, 30, 20_000)] + [
        "1 " * 9000
    ]


@pytest.mark.parametrize("options", [{}, {"order": 9, "characters": True, "prune": [0, 1]}])
def test_spilling_and_threads_change_nothing(prose, options):
    whole = NgramModel.train(prose, threads=2, **options)
    spilled = NgramModel.train(iter(prose), memory="4M", threads=1, **options)
    assert isinstance(spilled.trie.nodes.base, np.memmap) and whole.trie.nodes.base.base is None
    assert spilled.to_file().to_bytes() == whole.to_file().to_bytes()


def test_large_families_and_long_batches(prose):
    """Thousands of words follow the commonest, so searches take many probes, over many blocks."""
    model = NgramModel.train(prose[:5000], order=3, discount=0.5)
    oracle = Oracle(prose[:5000], 3, "kneser-ney", True, True, False, discounts=model.smoothing.discounts)
    assert model.counts() == {ngram: count for ngram, count in oracle.counts.items() if len(ngram) == 3}
    text = " ".join(prose[4900:5100]).split()
    padded = ["<s>", *text, "</s>"]
    longest = [
        max([1] + [n for n in (2, 3) if tuple(padded[stop - n : stop]) in oracle.kept])
        for stop in range(2, len(padded) + 1)
    ]
    assert [score.ngram_length for score in model.full_scores(text)] == longest
    assert model.explain(text[:3]).score == math.prod(oracle.factors(" ".join(text[:3])))
    scores = model.score_many(prose, threads=2)
    assert scores[::97].tolist() == [model.score(line) for line in prose[::97]]
    assert scores[-1] == pytest.approx(sum(score.log_prob for score in model.full_scores(prose[-1])))


def test_sentences_of_any_shape():
    model = NgramModel.train(FERNS)
    forms = ["ferns like", " ferns\n\tlike\r\n", b"ferns like", ["ferns", "like"]]
    assert model.score_many(forms).tolist() == [model.score("ferns like")] * 4
    assert model.score_many(["ferns\nlike", "\ud800"]).tolist() == [
        model.score("ferns like"),
        model.score("x"),
    ]
    with pytest.raises(SyntagmaError, match="Put it in a list"):
        model.score_many("ferns like")
    with pytest.raises(SyntagmaError, match="cannot list -1 words"):
        model.next_words("ferns", k=-1)


@pytest.mark.parametrize("method", ["kneser-ney", "add-k", "mixture"])
def test_states_give_the_sentences_scores(method):
    model = NgramModel.train(FERNS, order=3, method="kneser-ney" if method == "mixture" else method)
    model = Mixture([model, NgramModel.train(["moss hides quartz"])]) if method == "mixture" else model
    for bos in (True, False):
        state, scores = State(), []
        (model.BeginSentenceWrite if bos else model.NullContextWrite)(state)
        for word in ["ferns", "like", "zebu", "moss", "likes", "shade", "</s>"]:
            log, score = model.BaseScore(state, word, State()), model.BaseFullScore(state, word, state)
            assert log == score.log_prob
            scores.append(pytest.approx(score))
        assert list(model.full_scores("ferns like zebu moss likes shade", bos)) == scores


def test_states_forget_what_cannot_matter():
    model = NgramModel.train(FERNS, order=3)

    def after(*words):
        state = State()
        for word in words:
            model.BaseScore(state, word, state)
        return state

    assert after("moss", "like") == after("spread", "like") != after("ferns", "like")
    assert {after("ferns", "zebu"), after("shade", "</s>")} == {State()}


def test_the_predictor_agrees_with_the_model():
    model = NgramModel.train(FERNS, order=3)
    predictor = model.predictor()
    tokens, offsets = predictor.encode(["ferns like", "", "shade zebu"])
    assert offsets.tolist() == [0, 2, 2, 4] and predictor.decode(tokens) == "ferns like shade <unk>"
    states = predictor.advance(predictor.begin(tokens[:1]), np.array([0, 0]), np.array([tokens[1], -1]))
    expected = np.array([model.distribution("ferns like"), model.distribution("ferns")])
    assert predictor.distributions(states) == pytest.approx(expected)
    assert np.exp(predictor.log_next(states, np.array([1, 0]), tokens[1:3])) == pytest.approx(
        expected[[1, 0], tokens[1:3]]
    )
    histories = np.vstack(
        [predictor.begin(predictor.encode([f"{word} like"])[0]) for word in ("moss", "x", "ferns")]
    )
    unseen, unknown, seen = predictor.futures(histories).tolist()
    assert unseen == unknown != seen
    assert sum(predictor.fractions(states, np.arange(predictor.size))) == 1


def test_mixtures_find_the_likeliest_weights():
    models = [NgramModel.train(FERNS, order=3), NgramModel.train(["owls like mice", "owls hunt"], order=2)]
    dev = ["ferns like mice", "owls like shade", "moss likes shade", "zebu spread"]
    mixture = Mixture.train(models, dev)
    others = [Mixture(models, [n, 50 - n]).evaluate(dev)["perplexity"] for n in range(1, 50)]
    assert min(others) - 0.01 < mixture.evaluate(dev)["perplexity"] <= min(others)
    for context in ("", "owls", "ferns like", "zebu"):
        parts = [model.next_words(context) for model in models]
        expected = {
            w: np.dot(mixture.weights, [part.get(w, 0) for part in parts]) for w in parts[0] | parts[1]
        }
        assert mixture.next_words(context) == pytest.approx(expected) and sum(
            expected.values()
        ) == pytest.approx(1)
        for word in ("mice", "shade", "<unk>"):
            assert 10 ** list(mixture.full_scores(f"{context} {word}"))[-2].log_prob == pytest.approx(
                expected[word]
            )
    for wrong in ([1], [1, 0], [1, math.nan]):
        with pytest.raises(SyntagmaError, match="cannot weigh 2 models"):
            Mixture(models, wrong)
    with pytest.raises(SyntagmaError, match="Train them alike"):
        Mixture([models[0], NgramModel.train(FERNS, characters=True)])


def test_a_long_working_is_cut():
    model = NgramModel.train(FERNS, order=3)
    working = model.explain("ferns like shade " * 40 + "zebu")
    assert len(working.steps) == 14 and len(working.parts) == 122 and working["Word 121: zebu"].rows
    assert "62 rows are left out" in working["Sentence"].omitted
    with pytest.raises(SyntagmaError, match="1,001 tokens"):
        model.explain("ferns " * 1000)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (["", "<s>"], {}, "no words to train on"),
        ([__file__], {}, "names a file"),
        (FERNS, {"order": 33}, "Choose 1 to 32"),
        (FERNS, {"method": "katz"}, "no method 'katz'"),
        (FERNS, {"discount": 2}, "not a discount"),
        (FERNS, {"pseudocount": 1}, "does not apply to kneser-ney"),
        (FERNS, {"method": "add-k", "pseudocount": "1/0"}, "not a pseudocount"),
        (FERNS, {"method": "dirichlet", "joint": True}, "no line has 5 words"),
        (FERNS, {"prune": [0, 2, 1]}, "never falling"),
        (FERNS, {"vocabulary_size": 3}, "has 8 outcomes"),
        (FERNS, {"closed": True, "min_count": 2}, "has no <unk>"),
        (FERNS, {"vocabulary": ["Ferns"]}, "no word of the text"),
        (FERNS, {"min_count": 99}, "no word of the text"),
        (FERNS, {"prune": 99}, "no word of the text"),
        (FERNS, {"memory": "4"}, "such as 500M"),
    ],
)
def test_wrong_options(text, options, message):
    with pytest.raises(SyntagmaError, match=message):
        NgramModel.train(text, **options)


def test_a_trie_that_points_outside_itself_is_refused(tmp_path):
    model = NgramModel.train(FERNS, order=3)
    for field in (0, 2):
        file = model.to_file()
        file.arrays["nodes"] = nodes = file.arrays["nodes"].copy()
        nodes[model.trie.layout[2, 0] + field] = 1000
        file.write(tmp_path / "model")
        with pytest.raises(syntagma.ModelError, match="within range"):
            syntagma.load(tmp_path / "model")
