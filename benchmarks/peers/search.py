"""bm25s and tantivy at their fastest, with syntagma's stop words and the same stems.

As commands, for tantivy, whose program starts sooner:

    python -m benchmarks.peers.search index DOCS.jsonl FOLDER THREADS STOP_WORDS
    python -m benchmarks.peers.search search FOLDER QUERY STOP_WORDS
"""

import json
import re
import shutil
import sys
from pathlib import Path

_SIGNS = re.compile(r"[\W_]+")


class Bm25s:
    """It compiles its kernels in each process, so the first search is not to be timed."""

    def __init__(self, stop_words, folder=None, backend="numba"):
        import bm25s
        import Stemmer

        self.tokenize = bm25s.tokenize
        self.options = {"stopwords": stop_words, "stemmer": Stemmer.Stemmer("english")}
        self.index = bm25s.BM25.load(folder) if folder else bm25s.BM25()
        self.index.backend = backend

    def add(self, passages):
        self.index.index(self.tokenize(passages, show_progress=False, **self.options), show_progress=False)
        return self

    def search(self, queries, k=10, threads=1, **options):
        """Return the rows of each query's k best, and their scores."""
        words = self.tokenize(queries, return_ids=False, show_progress=False, **self.options)
        return self.index.retrieve(words, k=k, n_threads=threads, show_progress=False, **options)


class Tantivy:
    """It keeps no positions, and without a folder no text. Hits are not counted, so it may skip."""

    def __init__(self, stop_words, folder=None, language="english"):
        import tantivy
        from tantivy import Filter

        analyser = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
        for each in (Filter.lowercase(), Filter.custom_stopword(stop_words), Filter.stemmer(language)):
            analyser = analyser.filter(each)
        schema = tantivy.SchemaBuilder()
        schema.add_text_field("text", stored=bool(folder), tokenizer_name="stems", index_option="freq")
        schema.add_text_field("id", stored=True, tokenizer_name="raw", index_option="basic")
        schema.add_integer_field("year", stored=True, fast=True)
        self.index = tantivy.Index(schema.build(), folder and str(folder))
        self.index.register_tokenizer("stems", analyser.build())
        self.document, self.searcher = tantivy.Document, self.index.searcher()

    def add(self, records, threads=1):
        writer = self.index.writer(1_000_000_000, threads)
        for record in records:
            writer.add_document(self.document(**record))
        writer.commit()
        writer.wait_merging_threads()
        self.index.reload()
        self.searcher = self.index.searcher()
        return self

    def parse(self, query, condition=""):
        words = _SIGNS.sub(" ", query.lower())
        return self.index.parse_query_lenient(f"+({words}) +{condition}" if condition else words, ["text"])[0]

    def search(self, query, condition=""):
        """Return the score and address of the ten best."""
        return self.searcher.search(self.parse(query, condition), 10, count=False).hits


def index_command(documents, folder, threads, stop_words):
    shutil.rmtree(folder, ignore_errors=True)
    Path(folder).mkdir()
    with Path(documents).open(encoding="utf-8") as lines:
        Tantivy(stop_words.split(), folder).add(map(json.loads, lines), int(threads))


def search_command(folder, query, stop_words):
    index = Tantivy(stop_words.split(), folder)
    for score, address in index.search(query):
        print(score, index.searcher.doc(address).to_dict())


if __name__ == "__main__":
    {"index": index_command, "search": search_command}[sys.argv[1]](*sys.argv[2:])
