"""Tiny indexes."""

import syntagma
from cases import Case

DOCUMENTS = [
    {"id": "owls", "title": "Owls", "text": "Owls hunt at night. They hear mice in the grass.", "year": 2020},
    {"id": "kites", "text": "The red kite hunts by day. A kite's tail is forked.", "year": 2021},
    {"id": "foxes", "text": "A red fox crosses the field at night, hunting mice."},
    {"id": "café", "text": "Un café près de 東京"},
    {"id": "blank", "text": ""},
]
INPUTS = ["Who hunts mice?", "red kite", "", "walrus", "CAFE\u0301 東京", "night night fox"]


def listed(hits):
    return [[hit.id, hit.passage, hit.score, hit.snippet, hit.metadata] for hit in hits]


def index(**options):
    def train(seed, threads):
        made = syntagma.Index.build([*DOCUMENTS[:2], ("gone", "red mice")], threads=threads, **options)
        made.add(DOCUMENTS[2:], threads=threads)
        made.delete("gone")
        return made

    return Case(
        "index",
        train,
        INPUTS,
        "",
        lambda model, query: listed(model.search(query)),
        lambda model, queries, threads: list(map(listed, model.search_many(queries, threads=threads))),
        lambda model, query: sum(hit.score for hit in model.search(query, 1)),
    )


CASES = {
    "index": index(),
    "index-cutoffs": index(filters="case stem frequency=2..0.2 stop=the,a", passages=6, method="tfidf"),
}
