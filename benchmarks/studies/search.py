"""How well search ranks, beside bm25s, and how its speed holds up. Run it on one core.

python -m benchmarks.studies.search                  # BM25 and TF-IDF: half a minute
python -m benchmarks.studies.search dense            # embeds SciFact: 6 minutes
python -m benchmarks.studies.search large 2000000    # passages: 5 minutes and 7 GB
"""

import json
import sys
from functools import partial
from timeit import repeat, timeit

import syntagma
from benchmarks.inputs import data, lines_of
from benchmarks.peers.search import Bm25s, Tantivy
from benchmarks.races.search import ENCODER, SCIFACT, STOP, documents, pages, questions
from benchmarks.studies import report
from syntagma.formats.collections import read_documents
from syntagma.formats.judgements import read_judgements

CRANFIELD = "ir/cranfield/cran.all.1400", "ir/cranfield/cran.qry", "ir/cranfield/cranqrel"


def judged(files, held_out=True):
    """Every second query is held out; the defaults were chosen on the rest.

    Cranfield's grades run from 1, the best, to 4, so they are turned round.
    """
    collection, queries, gold = map(data, files)
    queries, gold = syntagma.read_queries(queries), read_judgements(gold)
    queries = dict(list(queries.items())[1::2]) if held_out else queries
    if files == CRANFIELD:
        gold = {query: {name: 5 - n if n > 0 else 0 for name, n in gold[query].items()} for query in gold}
    return collection, queries, {query: gold[query] for query in queries}


def bm25s_ndcg(collection, queries, gold, titles=1):
    """Return its better score, of those with each of its English stop lists."""
    (batch,) = read_documents(collection)
    texts, scores = [f"{a}\n" * titles + b for a, b in zip(batch.titles, batch.texts, strict=True)], []
    for stop_words in ("en", "en_plus"):
        index = Bm25s(stop_words, backend="numpy").add(texts)  # the same scores, with nothing to compile
        found = zip(queries, *index.search(list(queries.values()), 100), strict=True)
        run = {query: {batch.ids[r]: s for r, s in zip(*hits, strict=True)} for query, *hits in found}
        scores.append(100 * syntagma.ranking_scores(gold, run)["ndcg@10"])
    return max(scores)


def ranking():
    for title, files in (("SciFact", SCIFACT), ("Cranfield", CRANFIELD)):
        for name, held_out in ((f"{title}, held out", True), (f"{title}, all queries", False)):
            collection, queries, gold = judged(files, held_out)
            index = syntagma.Index.build(collection)
            for method in ("bm25", "tfidf"):
                report(
                    f"{name}, nDCG@10: {method}",
                    100 * index.evaluate(gold, queries, method=method)["ndcg@10"],
                )
            report(f"{name}, nDCG@10: bm25s", bm25s_ndcg(collection, queries, gold))
            report(f"{name}, nDCG@10: bm25s, titles thrice", bm25s_ndcg(collection, queries, gold, 3))


def dense():
    collection, queries, gold = judged(SCIFACT)
    index = syntagma.Index.build(collection, encoder=ENCODER)
    for method in ("bm25", "dense", "fusion"):
        report(f"SciFact, nDCG@10: {method}", 100 * index.evaluate(gold, queries, method=method)["ndcg@10"])


def large(size):
    texts = [json.loads(line)["text"] for line in lines_of(documents(int(size)))]
    ours, bm25s, tantivy = syntagma.Index.build(), Bm25s(STOP), Tantivy(STOP)
    jobs = (
        lambda: (ours.add(texts), ours.search("owl")),
        partial(bm25s.add, texts),
        lambda: tantivy.add({"text": text} for text in texts),
    )
    seconds, *others = (timeit(job, number=1) for job in jobs)
    report("indexing: times the faster peer", min(others) / seconds, at_least=2)
    sides = ours.search_many, bm25s.search, lambda queries: list(map(tantivy.search, queries))
    for kind, queries in {"questions": lines_of(questions())[:500], "pages": lines_of(pages())[:20]}.items():
        seconds, *others = (min(repeat(partial(side, queries), number=1, repeat=3)) for side in sides)
        report(f"{kind}: times the faster peer", min(others) / seconds, at_least=2)


if __name__ == "__main__":
    part, *arguments = sys.argv[1:] or ["ranking"]
    {"ranking": ranking, "dense": dense, "large": large}[part](*arguments)
