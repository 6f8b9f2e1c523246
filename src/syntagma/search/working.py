"""Why a passage has its score: each term's share, and what each filter did to the query and the passage."""

from collections import Counter
from collections.abc import Sequence

from syntagma.core.errors import SyntagmaError
from syntagma.search.filters import Chain, tally
from syntagma.search.hits import Hit, one_line
from syntagma.search.searcher import DENSE_SHARE, Searcher, fuse
from syntagma.working.model import Cell, Step, Working
from syntagma.working.wording import left_out

ROWS = 30  # in one table

_TITLES = {"bm25": "BM25", "tfidf": "TF-IDF cosine", "dense": "dense retrieval", "fusion": "fusion"}
_BM25 = (
    "share = count in the query × idf × weight, where idf = ln(1 + (N − df + 0.5) / (df + 0.5)) and "
    "weight = count × (k1 + 1) / (count + k1 × (1 − b + b × length / mean length))."
)
_TFIDF = (
    "share = query weight × weight. Each is count × idf over the length of its vector, "
    "where idf = 1 + ln((1 + N) / (1 + df))."
)
_CUTOFFS = (
    "A cut-off counts a term in the whole collection. Its share is of the words that the filters before it "
    "let through."
)

Parts = list[tuple[str, float]]


def explain(searcher: Searcher, query: str, method: str, document: str | None) -> Working:
    """Explain the best passage, or the best of one document."""
    allowed = searcher.allowed(None if document is None else {"id": lambda name: name == document})
    if document is not None and not allowed.any():
        raise SyntagmaError(f"no document has the id {document!r}. Give one that a search shows.")
    ((rows, scores),) = searcher.rank([query], 1, method, allowed)
    title, chain = f"Search by {_TITLES[method]}", searcher.chain
    asked = chain.counted(query)
    steps = [_words("Words of the query", chain, asked, query=True)] if method != "dense" else []
    conventions = [_CUTOFFS] if chain.has_cutoffs else []
    if not rows and document is None:
        return Working(title, "nothing matches", 0.0, [], steps, conventions=conventions)
    hit = Hit(searcher, query, rows[0] if rows else int(allowed.argmax()), sum(scores, 0.0))
    parts: Parts = []
    if method != "dense":
        weight = searcher.settings.title_weight
        words = chain.counted(hit.title)
        words = Counter({word: weight * count for word, count in words.items()}) + chain.counted(hit.text)
        conventions += [f"A word of the title counts {weight} times."] * bool(hit.title and weight > 1)
        parts, shares = _shares(searcher, query, method, hit.row)
        steps += [_filters(chain, words), _words("Words of the passage", chain, words), shares]
    if method in ("dense", "fusion") and rows:
        parts, vectors = _vectors(searcher, query, method, hit.row, parts)
        steps.append(vectors)
    snippet = hit.snippet
    steps.append(Step("Score", snippet, results={"score": hit.score}, aliases={snippet: ""}))
    answer = one_line(hit.id) + f", passage {hit.passage}" * bool(searcher.settings.passages)
    return Working(title, answer, hit.score, parts, steps, conventions=conventions)


def _words(title: str, chain: Chain, counts: Counter[str], query: bool = False) -> Step:
    """Follow each distinct word through the filters. A cell is empty once the word is dropped."""
    words = [word for word, _ in counts.most_common()] if len(counts) > ROWS else list(counts)
    paths = zip(words, zip(*chain.stages(words, query=query), strict=True), strict=True)
    rows = [(form, counts[word], *(term or None for term in terms)) for word, (form, *terms) in paths]
    rows = sorted(rows, key=lambda row: row[-1] is None) if len(rows) > ROWS else rows
    columns = ("word", "count", *(each.name for each in chain.filters))
    return Step(title, columns=columns, rows=rows[:ROWS], omitted=left_out(len(rows), ROWS, "words"))


def _filters(chain: Chain, words: Counter[str]) -> Step:
    before, *stages = chain.stages(list(words))
    left = tally(before, words.values())
    rows: list[Sequence[Cell]] = [("(words)", left.total(), len(left), None, None)]
    for each, after in zip(chain.filters, stages, strict=True):
        pairs = list(zip(before, after, strict=True))
        dropped = tally(("" if new else old for old, new in pairs), words.values())
        changed = tally((f"{old} → {new}" * (new not in ("", old)) for old, new in pairs), words.values())
        before, left = after, tally(after, words.values())
        rows.append((str(each), left.total(), len(left), _some(dropped), _some(changed)))
    terms = [f"{term} ({count})" for term, count in left.most_common()]
    kept = {"terms": ", ".join(terms[:8]) + f" and {len(terms) - 8:,} more" * (len(terms) > 8)}
    return Step(
        "Filters", columns=("filter", "words left", "distinct", "dropped", "changed"), rows=rows, results=kept
    )


def _shares(searcher: Searcher, query: str, method: str, row: int) -> tuple[Parts, Step]:
    weights, weighed, postings = searcher.weights(method), searcher.weigh([query], method), searcher.postings
    parts, rows = [], []
    for term, times, asked in zip(*(column.tolist() for column in weighed[1:]), strict=True):
        span, name = weights.span(term), postings.terms[term]
        at = span.start + postings.rows[span].searchsorted(row)
        held = at < span.stop and postings.rows[at] == row
        count, value = (int(postings.counts[at]), float(weights.values[at])) if held else (0, 0.0)
        df, idf = int(span.stop - span.start), float(weights.idf[term])
        rows.append((name, times, df, idf, asked, count, value, asked * value))
        parts += [(name, asked * value)] * bool(held)
    rows.sort(key=lambda cells: -cells[-1])
    results: dict[str, Cell] = {"N": postings.size, "length": float(weights.lengths[row])}
    if not weights.cosine:
        results |= {"mean length": float(weights.lengths.mean()), "k1": searcher.settings.k1}
        results["b"] = searcher.settings.b
    columns = ("term", "in the query", "df", "idf", "query weight", "count", "weight", "share")
    note, omitted = _TFIDF if weights.cosine else _BM25, left_out(len(rows), ROWS, "terms")
    return sorted(parts, key=lambda part: -part[1]), Step(
        "Shares",
        note,
        columns,
        rows[:ROWS],
        results,
        omitted,
        given=("in the query", "df", "count", *results),
    )


def _vectors(searcher: Searcher, query: str, method: str, row: int, terms: Parts) -> tuple[Parts, Step]:
    cosines = next(searcher.cosines([query], None))
    cosine = float(cosines[row])
    if method == "dense":
        note = "The score is the cosine of the query's vector and the passage's."
        return [("cosine", cosine)], Step("Vectors", note, results={"cosine": cosine})
    bm25 = searcher.all_bm25(query)
    lexical, dense = (float(part[row]) for part in fuse(bm25, cosines))
    rows = [
        ("BM25", float(bm25[row]), 0.0, float(bm25.max()), 1 - DENSE_SHARE, lexical),
        ("cosine", cosine, float(cosines.min()), float(cosines.max()), DENSE_SHARE, dense),
    ]
    note = "share = weight × (score − lowest) / (highest − lowest)."
    parts = [(term, share / float(bm25[row]) * lexical) for term, share in terms] + [("(cosine)", dense)]
    return parts, Step("Fusion", note, ("method", "score", "lowest", "highest", "weight", "share"), rows)


def _some(counts: Counter[str]) -> str | None:
    names = [name[:40] for name, _ in counts.most_common(2)]
    return f"{counts.total():,}: {', '.join(names)}{', …' * (len(counts) > 2)}" if counts else None
