"""Scores of rankings, the files that they are read from, and similarities of texts."""

import difflib
import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import syntagma
from syntagma import FormatError, Index, SyntagmaError, ranking_scores, similarity
from syntagma.formats.judgements import format_run, is_run, read_judgements, read_run, trec_id


def test_precision_at_recall_levels():
    """Case 19."""
    run, gold = (
        {"q": {str(rank): -rank for rank in range(1, 11)}},
        dict.fromkeys(["1", "3", "6", "7", "10"], 1),
    )
    scores = ranking_scores({"q": gold}, run, cutoffs=[3, 7])
    assert scores["map"] == pytest.approx(68 / 105)
    at_ranks = [scores[f"{name}@{k}"] for k in (3, 7) for name in ("recall", "precision")]
    assert at_ranks == pytest.approx([2 / 5, 2 / 3, 4 / 5, 4 / 7])
    curve = [1] * 3 + [2 / 3] * 2 + [4 / 7] * 4 + [1 / 2] * 2
    assert list(scores["interpolated_precision"].values()) == pytest.approx(curve)
    scores = ranking_scores({"q": gold | {"never": 1}}, run)
    assert scores["map"] == pytest.approx(34 / 63)
    assert sum(scores["interpolated_precision"].values()) / 11 == pytest.approx(127 / 231)


def test_scores_equal_those_of_pytrec_eval():
    pytrec_eval, rng = pytest.importorskip("pytrec_eval"), random.Random(0)
    measures = {"map", "recip_rank", "ndcg", "iprec_at_recall", "ndcg_cut.1,5,10,100", "P.1,5,10,100"}
    gold, run = {}, {}
    for query in map(str, range(300)):
        names = [f"d{number}" for number in range(rng.randrange(1, 150))]
        grades = {name: rng.choice([-1, 0, 1, 1, 2, 3]) for name in rng.choices(names, k=rng.randint(1, 60))}
        gold[query] = grades | {"other": 0}  # pytrec_eval needs a grade that is not negative
        run[query] = {name: rng.randrange(9) + rng.choice([0, 1e-10]) for name in rng.choices(names, k=120)}
    peer = pytrec_eval.RelevanceEvaluator(gold, measures | {"recall.1,5,10,100"}).evaluate(run)
    assert len(peer) == 300
    for query, theirs in peer.items():
        ours = ranking_scores({query: gold[query]}, run)
        expected = {"map": ours["map"], "recip_rank": ours["mrr"], "ndcg": ours["ndcg"]}
        for their_name, name in (("P", "precision"), ("recall", "recall"), ("ndcg_cut", "ndcg")):
            expected |= {f"{their_name}_{k}": ours[f"{name}@{k}"] for k in (1, 5, 10, 100)}
        expected |= {f"iprec_at_recall_{level}0": p for level, p in ours["interpolated_precision"].items()}
        assert theirs == pytest.approx(expected, abs=1e-12)


def test_a_query_that_finds_nothing_counts_as_zero_and_documents_count_once():
    index = Index.build({"a b": "Owl one. Owl two. Owl three.", "c": "An owl flew"}, passages=3)
    gold = {1: {"c": 1}, 2: {"c": 1}, 3: {"c": 1}}
    scores = index.evaluate(gold, ["owl one", "walrus"])
    assert [scores[key] for key in ("queries", "unanswered", "not_asked", "mrr")] == [2, 1, 1, 0.25]
    with pytest.raises(SyntagmaError, match=r"such as 'q1'.*such as '1'"):
        index.evaluate(gold, {"q1": "owl"})
    with pytest.raises(SyntagmaError, match="no judged document, such as 'z'"):
        index.evaluate({1: {"z": 1}}, ["owl"])
    with pytest.raises(SyntagmaError, match="--queries"):
        index.evaluate(gold)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("qrels", "1 0 d1 2\n\n1 0 d2 0\n2  Q0\td1 1 \n"),
        ("qrels", "\ufeff1 d1 2\r\n1 d2 0\r\n2 d1 1"),
        ("qrels.txt", "query-id\tcorpus-id\tscore\n1\td1\t2\n1\td2\t0\n2\td1\t1\n"),
        ("qrels.tsv", "query-id\tcorpus-id\tscore\n1\td1\t2\n1\td2\t0\n2\td1\t1\n"),
        ("qrels.tsv", "1\t0\td1\t2\n1\t0\td2\t0\n2\t0\td1\t1\n"),
        ("qrels.tsv", "1 0 d1 2\n1 0 d2 0\n2 0 d1 1\n"),
        ("qrels.csv", "Judged in May\nScore;Doc_ID;QID\n2.0;d1;1\n0;d2;1\n1;d1;2\n"),
    ],
)
def test_judgements_as_people_save_them(name, text, tmp_path):
    (tmp_path / name).write_text(text, "utf-8", newline="")
    assert read_judgements(tmp_path / name) == {"1": {"d1": 2, "d2": 0}, "2": {"d1": 1}}


def test_judgements_without_a_header_keep_their_first_row(tmp_path):
    (tmp_path / "qrels.tsv").write_text("qa\tda\t1\nqb\tdb\t1\n")
    assert read_judgements(tmp_path / "qrels.tsv") == {"qa": {"da": 1}, "qb": {"db": 1}}


@pytest.mark.parametrize(
    "line", ["1 d2", "1 0 d2 high", "1 0 d2 0.5", "1 0 d1 0", "1 Q0 d2 1 2.5 run", "1 0 7"]
)
def test_a_bad_judgement_is_named_by_its_line(line, tmp_path):
    (tmp_path / "qrels").write_text(f"1 0 d1 1\n{line}\n")
    with pytest.raises(FormatError, match="qrels:2: "):
        read_judgements(tmp_path / "qrels")


names = st.text("a1 \t\n\xa0é", min_size=1, max_size=4)


@given(names, st.dictionaries(names, st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_a_run_reads_back(tmp_path_factory, query, scores):
    path = tmp_path_factory.getbasetemp() / "run"
    path.write_text(format_run(query, scores.items(), "test"), "utf-8")
    assert is_run(path)
    assert read_run(path) == {trec_id(query): {trec_id(name): score for name, score in scores.items()}}


def test_scifact_and_cranfield(data):
    folder = data / "ir"
    index = Index.build(folder / "scifact/corpus.jsonl.xz")
    queries = dict(list(syntagma.read_queries(folder / "scifact/queries-train.jsonl").items())[:100])
    assert len(index) == 5183
    assert index.evaluate(folder / "scifact/qrels-train.tsv", queries)["recall@100"] > 0.85
    index = Index.build(folder / "cranfield/cran.all.1400.xz")
    scores = index.evaluate(folder / "cranfield/cranqrel", folder / "cranfield/cran.qry")
    assert (len(index), scores["queries"]) == (1400, 225) and scores["map"] > 0.29


def test_cosine_and_distance():
    """Case 23."""
    assert (similarity([1, 2, 2], [2, 4, 4]), similarity([1, 2, 2], [2, 4, 4], "euclidean")) == (1, 3)
    assert similarity([1, 2, 2], [2, 1, 2]) == 8 / 9
    assert similarity("a b b c c", "B, a!") == pytest.approx(1 / math.sqrt(2))
    assert (similarity("", "owl"), similarity("", "", "euclidean")) == (0, 0)


def test_ratcliff_obershelp():
    """Case 24."""
    pairs = [("WIKIMEDIA", "WIKIMANIA"), ("tide", "diet"), ("diet", "tide"), ("café", "cafe\u0301")]
    assert [similarity(*pair, "ratcliff-obershelp") for pair in pairs] == [7 / 9, 1 / 4, 1 / 2, 1]


@given(st.text("abc", max_size=40), st.text("abc", max_size=40))
def test_ratcliff_obershelp_equals_difflib(first, second):
    expected = difflib.SequenceMatcher(None, first, second, autojunk=False).ratio()
    assert similarity(first, second, "ratcliff-obershelp") == expected
