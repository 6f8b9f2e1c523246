"""Ranking, filters, passages, snippets and metadata, against the definitions and against peers."""

import math
import pickle
import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from syntagma import Index, SyntagmaError, ranking_scores
from syntagma.search.passages import split_text

OWLS = (
    "Owls hunt at night. An owl leaves the barn, crosses two fields and listens for mice. When a mouse stirs "
    "in the grass, the owl drops without a sound. Farmers like owls, because mice spoil the grain in barns. "
    "In winter the field is bare, and the owl's chicks wait in the nest."
)


def zipfian(seed, texts, longest, words=300):
    rng, names = random.Random(seed), [f"w{number}" for number in range(words)]
    chances = np.cumsum(1 / np.arange(1, words + 1)).tolist()
    return [" ".join(rng.choices(names, cum_weights=chances, k=rng.randrange(longest))) for _ in range(texts)]


def ids(hits):
    return [hit.id for hit in hits]


@pytest.fixture(scope="module")
def large():
    """Enough passages for several windows, with each one's BM25 weights worked out from the formula."""
    texts = zipfian(0, 40_000, 14)
    counts = np.zeros((300, len(texts)))
    for row, text in enumerate(texts):
        for word, count in Counter(text.split()).items():
            counts[int(word[1:]), row] = count
    lengths, df = counts.sum(0), (counts > 0).sum(1, keepdims=True)
    idf = np.log(1 + (len(texts) - df + 0.5) / (df + 0.5))
    weights = idf * counts * 2.5 / (counts + 1.5 * (0.25 + 0.75 * lengths / lengths.mean()))
    return Index.build({"text": text, "part": row % 7} for row, text in enumerate(texts)), weights


@pytest.mark.parametrize(("k", "part"), [(1, None), (10, None), (10, 3), (300, None)])
def test_skipping_loses_none_of_the_best(large, k, part):
    (index, weights), queries = large, zipfian(k, 60, 8) + zipfian(k, 5, 200) + zipfian(k, 5, 2000)
    where = None if part is None else {"part": part}
    for query, hits in zip(queries, index.search_many(queries, k, where=where), strict=True):
        scores = weights[[int(word[1:]) for word in query.split()]].sum(0)
        if part is not None:
            scores[np.arange(len(scores)) % 7 != part] = 0
        best = np.sort(scores[scores > 0])[::-1][:k]
        np.testing.assert_allclose([hit.score for hit in hits], best, rtol=1e-5)
        np.testing.assert_allclose(scores[[int(hit.id) for hit in hits]], best, rtol=1e-5)
        assert len(set(ids(hits))) == len(hits)


def test_an_evaluation_equals_the_scores_of_the_whole_run():
    """Relevant documents lie at every depth, many in ties, and some are never found."""
    index, rng = Index.build(zipfian(3, 1500, 6, words=20)), random.Random(0)
    queries = {str(at): f"w{at % 20} w{at // 20}" for at in range(150)}
    found = zip(queries, index.search_many(queries.values(), 1000), strict=True)
    run = {name: {hit.id: hit.score for hit in hits} for name, hits in found}
    gold = {name: {rng.choice(list(scores)[: rng.choice([64, 999])]): 1} for name, scores in run.items()}
    gold["0"] |= {"elsewhere": 2, "7": 0}
    assert index.evaluate(gold, queries) == {"method": "bm25", "not_asked": 0, **ranking_scores(gold, run)}


_values = st.recursive(
    st.integers() | st.booleans() | st.text(min_size=1) | st.floats(allow_nan=False),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=4,
)
_fields = st.dictionaries(st.sampled_from(["a", 'b"', "é, "]), _values)


@given(st.lists(st.tuples(_fields, _fields), min_size=1, max_size=3))
def test_metadata_comes_back_and_a_records_own_fields_prevail(pairs):
    index = Index.build(own | {"text": "owl", "metadata": nested} for own, nested in pairs)
    assert [hit.metadata for hit in index.search("owl")] == [nested | own for own, nested in pairs]


def test_equal_passages_tie_exactly_and_keep_their_order():
    hits = Index.build(["owl barn mouse", "owl"] * 10_000).search("mouse owl barn", 5)
    assert ids(hits) == ["0", "2", "4", "6", "8"]
    assert len({hit.score for hit in hits}) == 1


def test_bm25_equals_that_of_bm25s():
    bm25s = pytest.importorskip("bm25s")
    texts, query = zipfian(1, 50, 30), "w0 w3 w3 w17"
    peer = bm25s.BM25(k1=0.9, b=0.4)
    peer.index([text.split() for text in texts], show_progress=False)
    expected = {str(row): 1.9 * score for row, score in enumerate(peer.get_scores(query.split())) if score}
    hits = Index.build(texts, k1=0.9, b=0.4).search(query, 50)
    assert {hit.id: hit.score for hit in hits} == pytest.approx(expected, rel=1e-5)


def test_tfidf_equals_the_cosine_in_scikit_learn():
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts, query, peer = zipfian(2, 50, 30), "w0 w3 w3 w17 walrus", TfidfVectorizer()
    cosines = (peer.fit_transform(texts) @ peer.transform([query]).T).toarray()[:, 0]
    expected = {str(row): cosine for row, cosine in enumerate(cosines) if cosine}
    hits = Index.build(texts).search(query, 50, method="tfidf")
    assert {hit.id: hit.score for hit in hits} == pytest.approx(expected, rel=1e-5)


def test_every_match_scores_above_zero():
    """P18."""
    index = Index.build(["red kite", "red red fox"], k1=1.2, b=0.75)
    idf = math.log(1.2)
    expected = [("1", pytest.approx(idf * 4.4 / 3.38)), ("0", pytest.approx(idf * 2.2 / 2.02))]
    assert [(hit.id, hit.score) for hit in index.search("red")] == expected
    assert [(hit.id, hit.score) for hit in index.search("kite")] == [
        ("0", pytest.approx(math.log(2) * 2.2 / 2.02))
    ]


@pytest.mark.parametrize("method", ["bm25", "tfidf"])
@pytest.mark.parametrize("filters", [None, "frequency=2.."])
def test_few_hits_and_empty_documents(method, filters):
    """P19."""
    index = Index.build(["red kite", "red red fox"], method=method, filters=filters)
    assert [len(index.search(query, 10)) for query in ("red", "", "walrus")] == [2, 0, 0]
    assert len(index.search("red", 10**12)) == 2 and index.search("red", 0) == []
    for texts in (["", ""], []):
        empty = Index.build(texts, method=method, filters=filters)
        assert (len(empty), empty.search("red"), empty.search("")) == (len(texts), [], [])
        assert empty.explain("red").answer == "nothing matches"


def test_a_query_is_never_syntax():
    index = Index.build(["red kite", "red fox", "alpha beta frac"], filters="case")
    plain = [(hit.id, hit.score) for hit in index.search("red kite")]
    for query in (
        "red -kite",
        '"red kite',
        "red^ (kite*",
        "title:red NOT kite",
        "red\\ kite\0",
        "+red\ud800kite",
    ):
        assert [(hit.id, hit.score) for hit in index.search(query)] == plain
    assert ids(index.search("Solve $\\frac{\\alpha}{\\beta_{1}}$.\n" * 500)) == ["2"]
    with pytest.raises(SyntagmaError, match="Cut it to 1,000,000"):
        index.search("a" * 1_000_001)


class KnownNouns:
    """A pipeline whose nouns in `OWLS` are all right."""

    def __init__(self, nlp):
        self.nlp = nlp

    def pipe(self, texts, threads=None):
        nouns = "owl mouse barn field chick farmer grain grass nest night sound winter"
        lemmas = {noun + ending: noun for noun in nouns.split() for ending in ("", "s")} | {"mice": "mouse"}
        for document in self.nlp.pipe(texts, threads=threads):
            forms = document.corpus.form.map(str.lower)
            lemma, upos = (
                forms.map(lambda form: lemmas.get(form, form)),
                forms.map(lambda form: "NOUN" if form in lemmas else "X"),
            )
            yield replace(document, corpus=replace(document.corpus, lemma=lemma, upos=upos))


def test_a_three_filter_indexer(nlp):
    """Case 21."""
    filters = ["pos=NOUN", "lemma", "frequency=0.06..0.20", "stop=a,in,mouse,the"]
    index = Index.build([OWLS], filters=filters, pipeline=KnownNouns(nlp))
    assert index.terms(OWLS) == {"barn": 2, "field": 2}
    working = index.explain("barns")
    assert [row[1] for row in working["Filters"].rows[1:]] == [20, 20, 7, 4]
    assert working["Filters"].results["terms"] == "barn (2), field (2)"
    assert [OWLS[start:end] for start, end in index.search("barns")[0].matches] == ["barn", "barns"]


def test_a_word_of_a_title_counts_three_times():
    hits = Index.build([{"title": "Owl", "text": "barn"}, "owl barn owl owl", "owl barn a b c"]).search("owl")
    assert hits[0].score == hits[1].score > hits[2].score


def test_filters_act_in_the_order_given(nlp):
    def terms(filters, text="The Mice were running because", **options):
        return list(Index.build([text], filters=filters, **options).terms(text))

    assert terms(None) == terms(None, language="en") == ["mice", "run"]
    assert terms("stop case") == ["the", "mice", "running"]
    assert terms("case stem stop") == ["mice", "run", "becaus"]
    assert terms([]) == ["The", "Mice", "were", "running", "because"]
    assert terms("case stop=MICE,The") == ["were", "running", "because"]
    assert terms("pos=verb lemma", "She bought the books.", pipeline=nlp) == ["buy"]
    assert terms("case lemma", "Ada saw mice.", pipeline=nlp) == ["ada", "see", "mouse"]
    assert terms(None, "Die Häuser", language="German") == ["die", "haus"]
    assert terms("frequency=2.. stem", "runs running runs") == ["run"]
    assert Index.build(["runs running runs"], filters="frequency=2.. stem").terms("runs running") == {
        "run": 1
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"filters": ["stems"]}, "'stems' is not a filter"),
        ({"filters": ["frequency=2"]}, "is not a filter"),
        ({"filters": ["frequency=0.5..0.1"]}, "lower bound"),
        ({"filters": ["lemma"]}, "need a pipeline"),
        ({"filters": ["pos=NN"]}, "must list universal tags"),
        ({"filters": ["stop"], "language": "german"}, "stop-file"),
        ({"language": "klingon"}, "no stemmer is called 'klingon'"),
        ({"method": "dense"}, "needs vectors"),
        ({"b": 2}, "b from 0 to 1"),
    ],
)
def test_settings_that_cannot_work_are_refused(options, message):
    with pytest.raises(SyntagmaError, match=message):
        Index.build(["owl"], **options)


@given(st.text("ab .\n東。", max_size=80), st.integers(1, 6))
def test_passages_are_short_and_lose_nothing(text, length):
    passages = [text[start:end] for start, end in split_text(text, length)]
    assert "".join("".join(passages).split()) == "".join(text.split())
    for passage in passages:
        spaced = passage.replace("東", " 東 ").replace(".", " ").replace("。", " ")
        assert len(spaced.split()) <= length


def test_a_hit_knows_where_its_passage_is():
    index = Index.build([{"id": "a", "title": "Birds", "text": OWLS, "year": 2020}], passages=20)
    hit = index.search("grain")[0]
    assert hit.text.endswith("grain in barns.") and hit.text == OWLS[hit.start :][: len(hit.text)]
    assert (hit.id, hit.title, hit.metadata, hit.passage) == ("a", "Birds", {"year": 2020}, 3)
    assert len(pickle.dumps(hit)) < 1000 and pickle.loads(pickle.dumps(hit)).snippet == hit.snippet
    assert len(index.search("birds")) == index.info()["passages"] == 4
    assert len(index.search("birds", distinct="id")) == len(index) == 1


def test_snippets_show_the_most_terms():
    text = "An owl. " + "Filler words here. " * 40 + "The OWLS' barn\x1b is red. " + "More filler. " * 40
    snippet = Index.build([text]).search("owl barns")[0].snippet
    assert "The **OWLS**' **barn** is red." in snippet
    assert snippet.startswith("… ") and snippet.endswith(" …") and 150 < len(snippet) < 220
    assert Index.build(["我爱北京天安门"]).search("北京")[0].snippet == "我爱**北京**天安门"
    assert Index.build(["Un cafe\u0301 noir"]).search("CAFÉ")[0].matches == [(3, 8)]


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({"year": 2020}, "ab"),
        ({"YEAR": ["2020", 999]}, "abc"),
        ("year>=1000", "ab"),
        (["year=999", "year=2020.0", "tags!=old"], "a"),
        ({"tags": "old", "year": lambda year: int(year) < 2000}, "c"),
        ("day<2021-02-01", "a"),
        ("day>=2021", "ab"),
        ("open=TRUE", "d"),
        ("code=7", ""),
        ({"id": ["d", "b"]}, "bd"),
    ],
)
def test_metadata_filters(where, expected):
    fields = {
        "a": {"year": 2020, "tags": ["new", "old"], "day": "2021-01-31"},
        "b": {"year": "2020", "day": "2021-11-05"},
        "c": {"year": np.int64(999), "tags": "old", "code": "007"},
        "d": {"year": None, "metadata": {"open": True}},
    }
    index = Index.build({name: {"text": "owl", **rest} for name, rest in fields.items()})
    assert "".join(ids(index.search("owl", where=where))) == expected
    with pytest.raises(SyntagmaError, match="no document has the field 'yaer'"):
        index.search("owl", where="yaer=2020")


def test_a_table_of_questions_has_no_duplicates():
    index = Index.build(["Owls hunt mice."] * 50 + ["owls  hunt mice.", "Owls sleep by day and more."])
    table = index.answer(["Owls?", "Walrus?", "Owls?"], k=2)
    assert list(zip(*map(table.strings, ["question", "passage", "source"]), strict=True)) == [
        ("Owls?", "Owls hunt mice.", "0"),
        ("Owls?", "Owls sleep by day and more.", "51"),
        ("Walrus?", "", ""),
    ]


def test_the_working_of_a_chosen_document():
    index = Index.build({"a": "red kite", "b": "Red red foxes", "c": "owl"})
    working = index.explain("the red kite", document="b")
    assert (working.answer, [term for term, _ in working.parts]) == ("b", ["red"])
    assert working.score == index.search("the red kite")[1].score
    assert [working["Shares"].cell("red", column) for column in ("df", "count")] == [2, 2]
    assert working["Words of the passage"].cell("foxes", "stem") == "fox"
    assert index.explain("red", document="c").score == 0
    with pytest.raises(SyntagmaError, match="no document has the id 'z'"):
        index.explain("red", document="z")


def test_a_long_working_is_cut():
    text = " ".join(f"w{number}" for number in range(5000))
    working = Index.build([text]).explain(text)
    assert len(str(working).splitlines()) < 150 and "4,970 of the 5,000 terms" in str(working)
    assert working.total() == pytest.approx(working.score, rel=1e-4)
