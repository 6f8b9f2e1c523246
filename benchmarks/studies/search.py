"""Search beside bm25s and tantivy, on one core. About two minutes.

    python benchmarks/search.py [ranking] [speed]
    python benchmarks/search.py large      # both of the next two
    python benchmarks/search.py millions   # 2 million passages: 5 minutes and 7 GB
    python benchmarks/search.py dense      # embeds SciFact: 7 minutes, unless SCIFACT_INDEX names its index

Times are CPU seconds, from raw strings to an index that has answered a query, or to the ten best hits.
"""

import gc
import lzma
import os
import random
import re
import sys
import time
from functools import partial

from harness import ENVIRONMENT, data, report
from search_peers import bm25s_search, tantivy_search

import syntagma
from syntagma.formats.collections import read_documents
from syntagma.formats.judgements import read_judgements
from syntagma.text.stopwords import ENGLISH

SCIFACT = "scifact/corpus.jsonl.xz", "scifact/queries-train.jsonl", "scifact/qrels-train.tsv"
CRANFIELD = "cranfield/cran.all.1400.xz", "cranfield/cran.qry", "cranfield/cranqrel"


def judged(files, held_out=True):
    """Every second query is held out; the defaults were chosen on the rest.

    Cranfield's grades run from 1, the best, to 4, so they are turned round.
    """
    documents, queries, gold = (data(f"ir/{file}") for file in files)
    queries, gold = syntagma.read_queries(queries), read_judgements(gold)
    queries = dict(list(queries.items())[1::2]) if held_out else queries
    if files == CRANFIELD:
        gold = {query: {name: 5 - n if n > 0 else 0 for name, n in gold[query].items()} for query in gold}
    return documents, queries, {query: gold[query] for query in queries}


def bm25s_ndcg(documents, queries, gold, titles=1):
    """Return its better score, of those with each of its English stop lists."""
    (batch,) = read_documents(documents)
    texts, scores = [f"{a}\n" * titles + b for a, b in zip(batch.titles, batch.texts, strict=True)], []
    for stop_words in ("en", "en_plus"):
        search = bm25s_search(texts, stop_words, "numpy")  # the same scores, with nothing to compile
        found = zip(queries, *search(list(queries.values()), 100), strict=True)
        run = {query: {batch.ids[r]: s for r, s in zip(*hits, strict=True)} for query, *hits in found}
        scores.append(100 * syntagma.ranking_scores(gold, run)["ndcg@10"])
    return max(scores)


def ranking():
    for collection, files in (("SciFact", SCIFACT), ("Cranfield", CRANFIELD)):
        for name, held_out in ((f"{collection}, held out", True), (f"{collection}, all queries", False)):
            documents, queries, gold = judged(files, held_out)
            index, target = syntagma.Index.build(documents), bm25s_ndcg(documents, queries, gold)
            report(f"{name}, nDCG@10: bm25s", target)
            for method, least in (("bm25", round(target, 2)), ("tfidf", None)):
                score = index.evaluate(gold, queries, method=method)["ndcg@10"]
                report(f"{name}, nDCG@10: {method}", 100 * score, at_least=least)
            plain = syntagma.Index.build(documents, title_weight=1).evaluate(gold, queries)["ndcg@10"]
            report(f"{name}, nDCG@10: bm25, titles once", 100 * plain)
            report(f"{name}, nDCG@10: bm25s, titles thrice", bm25s_ndcg(documents, queries, gold, 3))


def dense():
    documents, queries, gold = judged(SCIFACT)
    if "SCIFACT_INDEX" in os.environ:
        index = syntagma.load(os.environ["SCIFACT_INDEX"])
    else:
        index = syntagma.Index.build(documents, encoder="sentence-transformers/all-MiniLM-L6-v2", threads=1)
    scores = {
        method: 100 * index.evaluate(gold, queries, method=method, threads=1)["ndcg@10"]
        for method in ("bm25", "dense", "fusion")
    }
    scores["bm25s"] = bm25s_ndcg(documents, queries, gold)
    for method, score in scores.items():
        report(f"SciFact, nDCG@10: {method}", score)
    report("SciFact, fusion: points above bm25s", scores["fusion"] - scores["bm25s"], at_least=3)
    report("SciFact, fusion: points above our bm25", scores["fusion"] - scores["bm25"], at_least=3)


def collection(size):
    """Each passage is two random pairs of neighbouring sentences, from 4.4 million words of many genres."""
    texts = (lzma.decompress(file.read_bytes()).decode() for file in sorted(data("text").glob("*.xz")))
    sentences, rng = re.split(r"(?<=[.!?]) |\n", "".join(texts)), random.Random(1)
    starts = ((rng.randrange(len(sentences) - 1), rng.randrange(len(sentences) - 1)) for _ in range(size))
    passages = [" ".join(sentences[a : a + 2] + sentences[b : b + 2]) for a, b in starts]
    questions = [each for each in sentences if each.endswith("?") and 4 <= len(each.split()) <= 20]
    long = [words for words in map(str.split, rng.sample(passages, 2000)) if len(words) >= 20]
    return passages, {
        "questions": rng.sample(questions, 500),
        "SciFact's claims": list(syntagma.read_queries(data(f"ir/{SCIFACT[1]}")).values())[:500],
        "three words": [" ".join(rng.sample(words, 3)) for words in long[:500]],
        "sentences": rng.sample(sentences, 500),
        "pages": [" ".join(rng.sample(passages, 8)) for _ in range(20)],
    }


def timed(function, *arguments):
    gc.collect()
    start = time.process_time()
    result = function(*arguments)
    return time.process_time() - start, result


def our_search(passages, _):
    index = syntagma.Index.build(passages, threads=1)
    search = partial(index.search_many, threads=1)
    search.one = index.search
    return search


def speed(size=200_000):
    passages, query_sets = collection(size)
    report(f"{size:,} passages: words in each", sum(len(each.split()) for each in passages[:10_000]) / 10_000)
    makers = {"syntagma": our_search, "bm25s": bm25s_search, "tantivy": tantivy_search}
    seconds, sides = {}, {}

    def ready(make, passages):
        search = make(passages, sorted(ENGLISH))
        search(["the first query"])
        return search

    for name, make in makers.items():
        ready(make, passages[:100])  # compiles, or loads what was compiled
        gc.freeze()
        seconds[name], sides[name] = timed(ready, make, passages)
        report(f"indexing, seconds: {name}", seconds[name])
    ours = seconds.pop("syntagma")
    report("indexing: times the faster peer", min(seconds.values()) / ours, at_least=2)
    sides["syntagma, a call for each"] = lambda queries: list(map(sides["syntagma"].one, queries))
    for kind, queries in query_sets.items():
        rounds = [{name: timed(side, queries)[0] for name, side in sides.items()} for _ in range(3)]
        rates = {name: len(queries) / min(each[name] for each in rounds) for name in sides}
        for name, rate in rates.items():
            report(f"{kind}, queries/s: {name}", rate)
        ratio = rates["syntagma"] / max(rates["bm25s"], rates["tantivy"])
        report(f"{kind}: times the faster peer", ratio, at_least=2)


def large():
    speed(2_000_000)
    dense()


if __name__ == "__main__":
    if dict(os.environ) != ENVIRONMENT:  # so that what is timed in this process has no hidden threads either
        os.execve(sys.executable, [sys.executable, *sys.argv], ENVIRONMENT)
    parts = {"ranking": ranking, "speed": speed, "large": large, "dense": dense}
    for part in sys.argv[1:] or ["ranking", "speed"]:
        (parts | {"millions": partial(speed, 2_000_000)})[part]()
