"""The featuriser, against scikit-learn's vectorisers and against plain counting."""

import pickle
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from syntagma import Classifier, Featuriser, SyntagmaError
from syntagma.text.rows import Rows
from syntagma.text.scorer import Scorer

TRAIN = ["to be or not to be", "be quick be quick be quiet", "", "not a banana", "a"]
OTHER = [*TRAIN, "quick to be unknown", "or", "banana banana bandana"]


def terms_of(text, **settings):
    terms = Featuriser(**settings).terms([text])
    return [terms.types[at] for at in terms.ids]


def features_of(featuriser, row):
    matrix = featuriser.transform([row])
    return {featuriser.names[at]: value for at, value in zip(matrix.indices, matrix.data, strict=True)}


@pytest.mark.parametrize("ngrams", [1, 2, 4])
@pytest.mark.parametrize("weighting", ["counts", "binary", "tfidf"])
@pytest.mark.parametrize("min_count", [1, 2])
def test_word_features_equal_scikit_learns(weighting, ngrams, min_count):
    shared = {"token_pattern": r"\w+", "ngram_range": (1, ngrams), "min_df": min_count}
    peer = CountVectorizer(binary=weighting == "binary", **shared)
    peer = (TfidfVectorizer(sublinear_tf=True, **shared) if weighting == "tfidf" else peer).fit(TRAIN)
    ours = Featuriser(ngrams=ngrams, weighting=weighting, min_count=min_count).fit(TRAIN)
    assert sorted(ours.names) == list(peer.get_feature_names_out())
    assert ours.transform(OTHER).toarray()[:, np.argsort(ours.names)] == pytest.approx(
        peer.transform(OTHER).toarray()
    )


@pytest.mark.parametrize("weighting", ["counts", "binary"])
def test_character_features_equal_scikit_learns(weighting):
    peer = CountVectorizer(analyzer="char_wb", ngram_range=(2, 3), binary=weighting == "binary").fit(TRAIN)
    ours = Featuriser(ngrams=0, chars=(2, 3), weighting=weighting).fit(TRAIN)
    names = [name[1:-1] for name in ours.names]
    assert sorted(names) == list(peer.get_feature_names_out())
    assert (ours.transform(OTHER).toarray()[:, np.argsort(names)] == peer.transform(OTHER).toarray()).all()


@given(st.lists(st.text("ab é,", max_size=12), min_size=1, max_size=5))
def test_counts_equal_plain_counting(texts):
    featuriser = Featuriser(ngrams=3, chars=(2, 4), weighting="counts").fit(texts)
    for text in texts:
        words = re.findall(r"\w+", text)
        counts = Counter(" ".join(words[at : at + n]) for n in (1, 2, 3) for at in range(len(words) - n + 1))
        padded = [f" {word} " for word in words]
        counts.update(
            f"[{w[at : at + n]}]" for w in padded for n in (2, 3, 4) for at in range(len(w) - n + 1)
        )
        assert features_of(featuriser, text) == counts


@pytest.mark.parametrize("weighting", ["counts", "binary", "tfidf"])
@pytest.mark.parametrize("ngrams", [0, 2])
def test_summing_words_in_advance_changes_no_score(weighting, ngrams):
    featuriser = Featuriser(ngrams, (2, 4), weighting, min_count=2, word_lists={"x": ["or"]}).fit(TRAIN)
    weights = np.random.default_rng(0).normal(size=(featuriser.width, 3))
    scorer = Scorer(featuriser, weights, np.arange(3.0))
    first, second = (scorer.scores(Rows.of(OTHER)) for _ in range(2))
    assert first == pytest.approx(featuriser.transform(OTHER) @ weights + np.arange(3))
    assert (first == second).all()


AWKWARD = "aeIJ ß,ſ1İi\u0307\u030c\u0301\u0345ᾳΣς\xad\u200dﬁ½²Ⓐ\u212b東京ก\u0e33🙂\ufe0f\ud800\0\xff\n"


@pytest.mark.parametrize("keep_case", [False, True])
@given(st.lists(st.text(st.sampled_from(AWKWARD), max_size=6), min_size=1, max_size=4))
def test_raw_texts_score_as_their_terms_do(keep_case, texts):
    featuriser = Featuriser(2, (1, 2), keep_case=keep_case, signs=True).fit([*texts, "a"])
    weights = np.random.default_rng(0).normal(size=(featuriser.width, 2))
    scorer, expected = Scorer(featuriser, weights, np.zeros(2)), featuriser.transform(texts) @ weights
    for _ in range(2):
        assert scorer.scores(Rows.of(texts)) == pytest.approx(expected)
    alone = scorer.of_text(texts[0])
    assert alone is None or alone == pytest.approx(expected[:1])


def test_a_pattern_that_backtracks_is_stopped(monkeypatch):
    monkeypatch.setattr("syntagma.text.patterns.SECONDS", 0.05)
    texts, features = (
        [f"{word} {at}:" for at in range(10) for word in "ab"],
        {"patterns": {"K": r"(\w+\s?)+:"}},
    )
    message, hard = "the pattern of 'K' has not finished with 'a", "a" * 60
    with pytest.raises(SyntagmaError, match=message):
        Classifier.train([*texts, hard], "xy" * 10 + "x", features=features, threads=2)
    model = Classifier.train([f"{text} {text[0]}" for text in texts], "xy" * 10, features=features)
    with pytest.raises(SyntagmaError, match=message):
        model.classify_many([hard, "," * model.batch_size, "a"], threads=2)


def test_relevance_follows_its_definition():
    texts, labels = [*TRAIN, "be a banana"], np.array(list("xyzxyz"))
    plain, scaled = (Featuriser(2, (3, 3), name).fit(texts, labels) for name in ("tfidf", "relevance"))
    present = Featuriser(2, (3, 3), "binary").fit(texts).transform(texts).toarray()
    counts = np.array([present[labels == label].sum(axis=0) for label in "xyz"]).T
    counts[[plain.names.index("[ qu]"), plain.names.index("[qui]")], 1] += 1  # once in quick, once in quiet
    usual = counts.sum(axis=0) / counts.sum()
    shares = (counts + 2 * usual) / (counts.sum(axis=1, keepdims=True) + 2)
    expected = np.sqrt(0.1 + np.sqrt(entropy(shares, usual[None], axis=1) / entropy(usual)))
    assert scaled.space.scales / plain.space.scales == pytest.approx(expected)


def test_tokens_and_compounds():
    """Case 22."""
    text = "Low-dose contrast agents are injected before open-heart surgery."
    assert len(terms_of(text, signs=True)) == 13
    joined = terms_of(text, signs=True, compounds=["Low-dose", "contrast agents", "open-heart surgery"])
    assert joined == ["low-dose", "contrast agents", "are", "injected", "before", "open-heart surgery", "."]


def test_a_compound_does_not_span_punctuation_or_texts():
    assert terms_of("new, York; new\n York; C++ c", compounds=["new york", "c++"]) == [
        "new",
        "york",
        "new york",
        "c++",
        "c",
    ]
    assert Featuriser(compounds=["new york"]).terms(["new", "york"]).offsets.tolist() == [0, 1, 2]


def test_patterns_and_stop_words():
    patterns = {"$N": r"\$\d+(\.\d+)?", "#": r"\d*"}
    assert terms_of("The 3 fees: $4.50\ufffc or $9", patterns=patterns, stop_words=True) == [
        "#",
        "fees",
        "$N",
        "$N",
    ]
    assert terms_of("US us", keep_case=True, stop_words=["us"]) == ["US"]


def test_entities_are_joined_by_a_pipeline_that_is_saved_too(nlp):
    featuriser = Featuriser(entities=nlp, weighting="counts").fit(["She flew to New York on Monday."])
    assert "new york" in featuriser.names and "york" not in featuriser.names
    assert features_of(Featuriser.unpack(*featuriser.pack()), "We love New York.") == {"new york": 1}


def test_word_lists_count_words_and_phrases_that_training_never_met():
    lists = {"bad": ["Rude", "never again", ":(", "not"]}
    featuriser = Featuriser(weighting="counts", stop_words=True, word_lists=lists).fit(["fine"])
    assert features_of(featuriser, "rude, not fine. Never again :( never") == {"fine": 1, "list:bad": 4}


def test_feature_scaling():
    """Case 35."""
    values = [2, 4, 4, 4, 5, 5, 7, 9]
    standard, minmax = (
        Featuriser(scaling=name).fit_transform(values).toarray()[:, 0] for name in ("standard", "minmax")
    )
    assert standard.tolist() == [-1.5, -0.5, -0.5, -0.5, 0, 0, 1, 2]
    assert minmax == pytest.approx(np.array([0, 2, 2, 2, 3, 3, 5, 7]) / 7)


def test_numbers_are_scaled_by_the_fitted_rows_alone():
    featuriser = Featuriser(weighting="counts").fit([("a", 1, 0.1), ("b", 3, 0.1), ("b", 2, 0.1)])
    assert features_of(featuriser, ("b", 5, 1.1)) == pytest.approx(
        {"b": 1, "number:x1": 3 / (2 / 3) ** 0.5, "number:x2": 1}
    )


def test_it_serves_in_a_scikit_learn_search():
    texts, labels = ["not good", "good not bad", "not bad", "bad not good"] * 3, [0, 1, 1, 0] * 3
    search = GridSearchCV(
        make_pipeline(Featuriser(), LogisticRegression(C=100)), {"featuriser__ngrams": [1, 2]}, cv=3
    )
    assert search.fit(texts, labels).best_params_ == {"featuriser__ngrams": 2}
    best = pickle.loads(pickle.dumps(search.best_estimator_))
    assert best.predict(["It is not bad"]).tolist() == [1]
    assert "not bad" in best[:-1].get_feature_names_out()
    with pytest.raises(SyntagmaError, match="not fitted"):
        clone(best[0]).transform(texts)


@pytest.mark.parametrize(
    ("settings", "rows", "message"),
    [
        ({"chars": (5, 2)}, ["a"], "the shorter first"),
        ({"weighting": "tf-idf"}, ["a"], "Use counts, binary"),
        ({"weighting": "relevance"}, ["a"], "needs a label for each row"),
        ({"stop_words": "english"}, ["a"], "Give a list"),
        ({"patterns": {"N": "("}}, ["a"], "not a regular expression"),
        ({}, "one text", "Put it in a list"),
        ({}, ["a", None], "row 2 lacks a value"),
        ({}, ["a", float("nan")], "row 2 lacks a value"),
        ({}, [(1, 2), (3, float("inf"))], "row 2 holds inf"),
    ],
)
def test_bad_settings_and_rows_are_refused(settings, rows, message):
    with pytest.raises(SyntagmaError, match=message):
        Featuriser(**settings).fit(rows)
