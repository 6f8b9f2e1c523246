"""Time the Python API beside spaCy's in one process, and print CPU seconds as JSON.

python benchmarks/pipeline_calls.py batches|sentences|tokens TEXT

Each side reads what it finds, since both do some of their work only when asked.
"""

import json
import sys
import time

import spacy_peer

import syntagma


def seconds(results):
    start = time.process_time()
    for _ in results:
        pass
    return time.process_time() - start


def batches(path):
    """spaCy's seconds for each batch size."""
    nlp, texts = spacy_peer.load(), list(spacy_peer.paragraphs(path))
    seconds(map(nlp.tokenizer, texts))
    return {size: seconds(nlp.pipe(texts, batch_size=size)) for size in (16, 64, 256)}


def read_ours(document):
    words = [(w.text, w.upos, w.lemma, w.head, w.deprel) for w in document.words]
    return words, [(entity.text, entity.label) for entity in document.entities]


def read_spacy(document):
    words = [(t.text, t.pos_, t.lemma_, t.head.i, t.dep_) for t in document]
    return words, [(entity.text, entity.label_) for entity in document.ents]


def sentences(path):
    """Seconds for a call on one sentence of 10 to 25 words. No sentence is given twice."""
    ours, theirs = syntagma.load(), spacy_peer.load()
    found = (sentence for part in ours.stream(path, only="tokens") for sentence in part.sentences)
    texts = list(dict.fromkeys(sentence.text for sentence in found if 10 <= len(sentence.words) <= 25))
    calls = {"ours": lambda text: read_ours(ours(text)), "spacy": lambda text: read_spacy(theirs(text))}
    # They take turns, so that both meet the machine in the same state. The first turn warms them up.
    turns = [{name: seconds(map(call, texts[i:1000:10])) for name, call in calls.items()} for i in range(7)]
    count = sum(len(texts[i:1000:10]) for i in range(1, 7))
    return {name: sum(turn[name] for turn in turns[1:]) / count for name in calls}


def tokens(path):
    """Seconds for the text of every token in a file that neither side has seen."""
    ours, theirs = syntagma.load(), spacy_peer.load(blank=True).tokenizer
    syntagma.format_conllu(ours("It's warm.", only="tokens"))  # this loads the compiled code
    parts = ours.stream(path, only="tokens", threads=1)
    return {
        "spacy": seconds([t.text for t in theirs(text)] for text in spacy_peer.paragraphs(path)),
        "sentences": seconds((part.corpus.offsets, list(part.corpus.form)) for part in parts),
        "tokens": seconds(ours.tokenize(spacy_peer.paragraphs(path))),
    }


if __name__ == "__main__":
    print(
        json.dumps({"batches": batches, "sentences": sentences, "tokens": tokens}[sys.argv[1]](sys.argv[2]))
    )
