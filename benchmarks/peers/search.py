"""bm25s and tantivy at their fastest. Each takes raw passages, and returns a function of raw queries."""

import re

import Stemmer


def bm25s_search(passages, stop_words, backend="numba"):
    """The function gives the rows and scores of each query's k best."""
    import bm25s

    options = {"stopwords": stop_words, "stemmer": Stemmer.Stemmer("english"), "show_progress": False}
    index = bm25s.BM25(backend=backend)
    index.index(bm25s.tokenize(passages, **options), show_progress=False)

    def search(queries, k=10):
        words = bm25s.tokenize(queries, return_ids=False, **options)
        return index.retrieve(words, k=k, n_threads=1, show_progress=False)

    return search


def tantivy_search(passages, stop_words):
    """One segment in memory, with no positions and no stored text. Hits are not counted, so it may skip."""
    import tantivy
    from tantivy import Filter

    analyser = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    for each in (Filter.lowercase(), Filter.custom_stopword(stop_words), Filter.stemmer("english")):
        analyser = analyser.filter(each)
    schema = tantivy.SchemaBuilder()
    schema.add_text_field("text", stored=False, tokenizer_name="english", index_option="freq")
    index = tantivy.Index(schema.build())
    index.register_tokenizer("english", analyser.build())
    writer = index.writer(2_000_000_000, 1)
    for passage in passages:
        writer.add_document(tantivy.Document(text=passage))
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    searcher, signs = index.searcher(), re.compile(r"[\W_]+")

    def search(queries, k=10):
        parsed = (index.parse_query_lenient(signs.sub(" ", query.lower()), ["text"])[0] for query in queries)
        return [searcher.search(query, k, count=False).hits for query in parsed]

    return search
