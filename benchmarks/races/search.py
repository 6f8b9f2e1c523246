"""Indexing, searching and comparing texts."""

import json
import random
import re
import shutil
from functools import partial

import syntagma
from benchmarks.commands import cli, python
from benchmarks.inputs import data, lines_of, made, paragraphs, scratch, text_of, write_lines
from benchmarks.peers.search import Bm25s, Tantivy, index_command
from benchmarks.race import START, Race
from syntagma.text.stopwords import ENGLISH

STOP, QUERY = sorted(filter(str.isalpha, ENGLISH)), "Where do the owls hunt at night?"
SCIFACT = "ir/scifact/corpus.jsonl", "ir/scifact/queries-train.jsonl", "ir/scifact/qrels-train.tsv"
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def sentences():
    return re.split(r"(?<=[.!?]) |\n", "\n".join(paragraphs()))


@made(".jsonl")
def documents(path, size=100_000):
    """Each passage is two random pairs of neighbouring sentences, and has a year."""
    every, rng = sentences(), random.Random(1)
    starts = ((rng.randrange(len(every) - 1), rng.randrange(len(every) - 1)) for _ in range(size))
    texts = (" ".join(every[a : a + 2] + every[b : b + 2]) for a, b in starts)
    records = ({"id": str(at), "text": text, "year": 2000 + at % 25} for at, text in enumerate(texts))
    write_lines(path, map(json.dumps, records))


@made(".txt")
def questions(path):
    asked = [each for each in sentences() if each.endswith("?") and 4 <= len(each.split()) <= 20]
    write_lines(path, random.Random(1).sample(asked, 2000))


@made(".txt")
def pages(path):
    words = " ".join(paragraphs()).split()
    starts = random.Random(1).sample(range(len(words) - 450), 100)
    write_lines(path, (" ".join(words[start : start + 450]) for start in starts))


def english():
    return [json.loads(line)["text"] for line in lines_of(documents())]


def portuguese():
    return re.findall("(?m)^# text = (.*)", text_of("ud/pt_bosque-ud-train.conllu"))


@made(".index")
def our_index(path):
    syntagma.Index.build(documents()).save(path)


@made("")
def tantivy_index(path):
    index_command(documents(), path, 1, " ".join(STOP))


@made("")
def bm25s_index(path):
    Bm25s(STOP).add(english()).index.save(path)


def warm(job):
    job()
    return job


def our_indexing(texts, language, threads):
    build = partial(syntagma.Index.build, texts(), language=language, threads=threads)
    return lambda: build().search(QUERY)


def tantivy_indexing(texts, language, threads):
    records, stop = [{"text": text} for text in texts()], STOP if language == "english" else []
    return lambda: Tantivy(stop, language=language).add(records, threads).search(QUERY)


def tantivy_command(*arguments):
    return python("benchmarks.peers.search", *arguments, " ".join(STOP))


def our_batch(queries, threads, **options):
    return partial(syntagma.load(our_index()).search_many, lines_of(queries()), threads=threads, **options)


def our_calls():
    index, asked = syntagma.load(our_index()), lines_of(questions())
    return lambda: list(map(index.search, asked))


def bm25s_batch(queries, threads):
    return warm(partial(Bm25s(STOP, bm25s_index()).search, lines_of(queries()), threads=threads))


def tantivy_calls(condition=""):
    index, asked = Tantivy(STOP, tantivy_index()), lines_of(questions())
    return lambda: [index.search(query, condition) for query in asked]


def our_tfidf():
    texts, asked = english()[:20_000], lines_of(questions())
    return lambda: syntagma.Index.build(texts, filters="case stop", method="tfidf").search_many(asked)


def sklearn_tfidf():
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts, asked = english()[:20_000], lines_of(questions())

    def job():
        vectoriser = TfidfVectorizer(stop_words=STOP, token_pattern=r"\w+")
        by_term = vectoriser.fit_transform(texts).T.tocsr()
        found = vectoriser.transform(asked) @ by_term
        return [row.indices[row.data.argpartition(-min(10, row.nnz))[-10:]] for row in found if row.nnz]

    return job


def our_embedding():
    index, texts = syntagma.Index.build(encoder=ENCODER), english()[:100]
    return partial(index.add, texts, threads=1)


def transformers_embedding():
    import torch
    import transformers

    model = transformers.AutoModel.from_pretrained(ENCODER, dtype=torch.bfloat16)
    tokenizer, texts = transformers.AutoTokenizer.from_pretrained(ENCODER), sorted(english()[:100], key=len)

    @torch.inference_mode()
    def embed(batch):
        given = tokenizer(batch, padding=True, truncation=True, max_length=256, return_tensors="pt")
        states = model(**given).last_hidden_state * given["attention_mask"][..., None]
        return torch.nn.functional.normalize(states.float().sum(1))

    return lambda: [embed(texts[start : start + 8]) for start in range(0, len(texts), 8)]


def opening(load, path):
    return lambda: load(path).search(QUERY)


def our_update():
    index = syntagma.load(our_index())
    return lambda: (index.add([QUERY]), index.search(QUERY))


def tantivy_update():
    index = Tantivy(STOP, shutil.copytree(tantivy_index(), scratch("index")))
    return lambda: index.add([{"id": "new", "text": QUERY}]).search(QUERY)


def bm25s_saving():
    index, records = Bm25s(STOP, bm25s_index()).index, list(map(json.loads, lines_of(documents())))
    return partial(index.save, scratch("index"), corpus=records, show_progress=False)


def our_evaluation():
    collection, queries, gold = map(data, SCIFACT)
    index = syntagma.Index.build(collection)
    return lambda: index.evaluate(gold, queries, threads=1)["ndcg@10"]


def bm25s_evaluation():
    import pytrec_eval

    from syntagma.formats.judgements import read_judgements

    records = list(map(json.loads, text_of(SCIFACT[0]).splitlines()))
    index = Bm25s(STOP).add([f"{each['title']}\n" * 3 + each["text"] for each in records])
    ids, asked = [each["_id"] for each in records], syntagma.read_queries(data(SCIFACT[1]))
    measures = {"map", "recip_rank", "ndcg", "ndcg_cut", "P", "recall", "iprec_at_recall"}
    scorer = pytrec_eval.RelevanceEvaluator(read_judgements(data(SCIFACT[2])), measures)

    def job():
        found = zip(asked, *(each.tolist() for each in index.search([*asked.values()], 1000)), strict=True)
        run = {name: dict(zip(map(ids.__getitem__, rows), row, strict=True)) for name, rows, row in found}
        return sum(each["ndcg_cut_10"] for each in scorer.evaluate(run).values()) / len(run)

    return warm(job)


def our_explanations():
    index, asked = syntagma.load(our_index()), lines_of(questions())[:100]
    return lambda: [index.explain(query).render("json") for query in asked]


def tantivy_explanations():
    index, asked = Tantivy(STOP, tantivy_index()), lines_of(questions())[:100]
    return lambda: [
        index.parse(query).explain(index.searcher, address).to_json()
        for query in asked
        for _, address in index.search(query)[:1]
    ]


def comparing(ratio):
    asked = lines_of(questions())
    return lambda: sum(map(ratio, asked[::2], asked[1::2])) / 1000


def difflib_ratio(first, second):
    from difflib import SequenceMatcher

    return SequenceMatcher(None, first, second, autojunk=False).ratio()


NETWORK = (
    "Both run the same network in PyTorch, in bfloat16. With 8-bit products ours was 1.3 times as fast, but "
    "its vectors' cosines with the true ones fell to 0.995."
)
OPENING = (
    "Opening checks the whole file, numbers the terms (half of the time) and weighs every posting (a third). "
    "tantivy only maps its files."
)
JOINING = (
    "The first search after any number of changes copies the texts and postings into one segment, and weighs "
    "them again, so that queries read one list a term. tantivy only adds a segment."
)
WORKING = (
    "Ours also follows the query and the passage through each filter, and cuts a snippet; a third of its "
    "time is writing all that as JSON. tantivy gives only the terms' shares."
)
READING = "Indexing is a third of our time. Most of the rest is starting, and Python's `json`."
TYPES = "Two thirds of our time filters each distinct word in Python, and a small collection repeats few."
PAGES = "A page has so many terms that few postings can be skipped, so both sides add up nearly all of them."

RACES = [
    Race(
        "Index 100,000 passages",
        partial(our_indexing, english, "english"),
        {"tantivy": partial(tantivy_indexing, english, "english")},
    ),
    Race(
        "Index 100,000 passages",
        lambda: cli("index", documents(), "-o", scratch("index")),
        {"tantivy": lambda: tantivy_command("index", documents(), scratch("index"), 1)},
        limit=READING,
    ),
    Race(
        "Index 7,000 Portuguese sentences",
        lambda: our_indexing(portuguese, "portuguese", 1),
        {"tantivy": lambda: tantivy_indexing(portuguese, "portuguese", 1)},
        limit=TYPES,
    ),
    Race(
        "Search for 2,000 questions",
        partial(our_batch, questions),
        {"bm25s": partial(bm25s_batch, questions), "tantivy": tantivy_calls},
    ),
    Race(
        "The same, among half of the years",
        lambda: our_batch(questions, 1, where="year>=2012"),
        {"tantivy": partial(tantivy_calls, "year:[2012 TO *]")},
    ),
    Race(
        "Search for 100 pages of 450 words",
        lambda: our_batch(pages, 1),
        {"bm25s": lambda: bm25s_batch(pages, 1)},
        limit=PAGES,
    ),
    Race("Search for one question", our_calls, {"tantivy": tantivy_calls}, calls=2000),
    Race(
        "Search for one question",
        lambda: cli("search", our_index(), QUERY),
        {"tantivy": lambda: tantivy_command("search", tantivy_index(), QUERY)},
        limit=START,
    ),
    Race("TF-IDF: index 20,000 passages, and search", our_tfidf, {"scikit-learn": sklearn_tfidf}),
    Race(
        "Embed 100 passages", our_embedding, {"transformers": transformers_embedding}, target=1, limit=NETWORK
    ),
    Race(
        "Open an index, and search",
        lambda: opening(syntagma.load, our_index()),
        {"tantivy": lambda: opening(partial(Tantivy, STOP), tantivy_index())},
        limit=OPENING,
    ),
    Race("Add a document, and search", our_update, {"tantivy": tantivy_update}, limit=JOINING),
    Race(
        "Save an index",
        lambda: partial(syntagma.load(our_index()).save, scratch("index")),
        {"bm25s": bm25s_saving},
    ),
    Race(
        "Evaluate on SciFact's 809 claims",
        our_evaluation,
        {"bm25s and pytrec_eval": bm25s_evaluation},
        judge=("nDCG@10", float),
    ),
    Race("Explain a hit", our_explanations, {"tantivy": tantivy_explanations}, calls=100, limit=WORKING),
    Race(
        "Ratcliff/Obershelp for two questions",
        lambda: comparing(partial(syntagma.similarity, method="ratcliff-obershelp")),
        {"difflib": partial(comparing, difflib_ratio)},
        calls=1000,
        judge=("mean", float),
    ),
]
