"""The main job, from raw text to CoNLL-U. Each side reads what it finds, since both leave work until then."""

import json
from functools import partial
from itertools import count, cycle, islice, repeat

import syntagma
from benchmarks.commands import cli, python
from benchmarks.inputs import (
    UNSEEN,
    data,
    lines_of,
    made,
    paragraphs,
    scratch,
    text_of,
    unpacked,
    write_lines,
)
from benchmarks.peers import spacy, udpipe
from benchmarks.race import ROUNDS, START, Race
from benchmarks.races.parsing import GUM, gum_lines, their_parser

LARGE, SMALL = 2_000_000, 500_000  # characters
CALLS = 100
DEV = "ud/en_ewt-ud-dev.conllu"

SQUARE = (
    "Attention grows with the square of a sentence's length. At 800 words, it and its biases take four "
    "fifths of the network's time."
)
WORDY = "With its keys, offsets and confidences, the output is five times the size of CoNLL-U."
DRAWN = "Each word and arc is laid out and drawn in Python, which takes twice as long as finding them."
SENTENCES = (
    "spaCy's tokenizer finds no sentences. The network that does takes nearly half of our time through the "
    "API, and alone would use up the target. Starting takes two fifths of the command's."
)


@made(".txt")
def prose(path, size):
    """Paragraphs of blogs, dialogue, fiction, speeches and chat, each at most once."""
    texts = [text.strip() for text in paragraphs(UNSEEN)]
    path.write_text("\n\n".join(texts[:: sum(map(len, texts)) // size])[:size], "utf-8")


@made(".txt")
def sentences(path):
    """Distinct sentences of 10 to 25 words."""
    found = syntagma.load()(prose(SMALL).read_text("utf-8"), only="tokens").sentences
    write_lines(path, dict.fromkeys(each.text for each in found if 10 <= len(each.words) <= 25))


@made("")
def small_files(folder):
    texts = prose(SMALL).read_text("utf-8").split("\n\n")
    folder.mkdir()
    for number in range(500):
        (folder / f"{number}.txt").write_text("\n\n".join(texts[number::500]), "utf-8")


@made(".jsonl")
def records(path):
    texts = prose(SMALL).read_text("utf-8").split("\n\n")
    write_lines(path, (json.dumps({"id": number, "text": text}) for number, text in enumerate(texts)))


@made(".model")
def brief_model(path, name):
    """One epoch gives a model the speed of a full one."""
    syntagma.Pipeline.train(data(f"ud/{name}-ud-train.conllu"), epochs=1).save(path)


@made(".udpipe")
def brief_udpipe(path, name):
    """UPOS and trees alone, from one sentence in 32, which leaves it faster than a full model."""
    few = "\n\n".join(text_of(f"ud/{name}-ud-train.conllu").split("\n\n")[::32]) + "\n\n"
    udpipe.train(few, "", path, ("epochs=1", *udpipe.BRIEF[1:]))


@made(".txt")
def raw_text(path, name):
    path.write_text(syntagma.read_conllu(data(f"ud/{name}-ud-dev.conllu")).text, "utf-8")


def read_ours(document):
    words = [(w.text, w.upos, w.lemma, w.head, w.deprel) for w in document.words]
    return words, [(entity.text, entity.label) for entity in document.entities]


def read_spacy(document):
    words = [(t.text, t.pos_, t.lemma_, t.head.i, t.dep_) for t in document]
    return words, [(entity.text, entity.label_) for entity in document.ents]


annotate = partial(cli, "annotate")


def by_spacy(job, size):
    return {"spaCy": lambda: python("benchmarks.peers.spacy", job, prose(size))}


def one_by_one(load, job):
    """Return a side that does `job(nlp, sentence)` on sentences that it has not met."""

    def side():
        nlp, texts = load(), cycle(lines_of(sentences()))
        return lambda: [job(nlp, text) for text in islice(texts, CALLS)]

    return side


def in_batches(job, texts, lines=False, **race):
    def ours():
        nlp, given = syntagma.load(), texts()
        return lambda: list(map(read_ours, nlp.pipe(given, lines=lines)))

    def theirs():
        nlp, given = spacy.load(), texts()
        return lambda: list(map(read_spacy, nlp.pipe(given)))

    return Race(job, ours, {"spaCy": theirs}, **race)


def endless_lines():
    words = " ".join(paragraphs("squality_stories")[:1000]).replace(".", "").split()
    return [" ".join(words[start : start + 700]) for start in range(0, 7000, 700)]


def our_given_words():
    nlp, gold = syntagma.load(), syntagma.read_conllu(data(DEV))
    return lambda: read_ours(nlp(gold))[0]


def spacy_given_words():
    nlp, gold = spacy.load(), syntagma.read_conllu(data(DEV))
    from spacy.tokens import Doc

    forms = [[word.form for word in sentence.words] for sentence in gold.sentences]
    return lambda: [w for doc in nlp.pipe(Doc(nlp.vocab, each) for each in forms) for w in read_spacy(doc)[0]]


def upos_accuracy(words):
    gold = syntagma.read_conllu(data(DEV)).words
    return 100 * sum(word.upos == found[1] for word, found in zip(gold, words, strict=True)) / len(gold)


def our_sentences():
    nlp, text = syntagma.load(), prose(LARGE)
    return lambda: [(d.corpus.offsets, list(d.corpus.form)) for d in nlp.stream(text, only="tokens")]


def our_tokens():
    nlp, text = syntagma.load(), prose(LARGE)
    return lambda: list(nlp.tokenize(spacy.paragraphs(text)))


def spacy_tokens():
    """Its cache starts empty, or a second round would only look the same text up."""
    text = prose(LARGE)
    fresh = iter([spacy.load(blank=True).tokenizer for _ in range(ROUNDS)])
    return lambda: [[t.text for t in doc] for doc in map(next(fresh), spacy.paragraphs(text))]


def in_language(job, name):
    def ours():
        nlp, text = syntagma.load(brief_model(name)), raw_text(name).read_text("utf-8")
        return lambda: syntagma.format_conllu(nlp(text))

    def theirs():
        model, text = udpipe.load(brief_udpipe(name)), raw_text(name).read_text("utf-8")
        return lambda: udpipe.annotate(model, text, beam=1)

    return Race(job, ours, {"UDPipe": theirs})


def our_evaluation():
    nlp, gold = syntagma.load(), unpacked(DEV)
    return lambda: nlp.evaluate(gold)


def spacy_evaluation():
    """It is spared the reading of the treebank."""
    nlp = spacy.load()
    from spacy.tokens import Doc
    from spacy.training import Example
    from spacy.training.converters import conllu_to_docs

    read = conllu_to_docs(text_of(DEV), n_sents=5, no_print=True)
    gold = [Doc(nlp.vocab).from_bytes(doc.to_bytes()) for doc in read]
    return lambda: nlp.evaluate([Example(nlp.make_doc(doc.text), doc) for doc in gold])


def displacy(nlp, text):
    from spacy.displacy import render

    return render(nlp(text), page=True)


def saving(load, method):
    def side():
        save = getattr(load(), method)
        return lambda: save(scratch("model"))

    return side


def into_folder(fresh):
    job, folder = syntagma.AnnotateJob(syntagma.load()), f"{scratch('annotated')}/"
    job.run(small_files(), folder)
    folders = (f"{scratch(str(number))}/" for number in count()) if fresh else repeat(folder)
    return lambda: job.run(small_files(), next(folders))


def into_file(suffix, source=lambda: prose(SMALL)):
    job, text = syntagma.AnnotateJob(syntagma.load()), source()
    return lambda: job.run(text, scratch(f"annotated.{suffix}"))


ONE_FILE = {"our CoNLL-U, from one file": lambda: into_file("conllu")}
MAIN_JOB = Race(
    "Annotate 2 MB", lambda threads: annotate(prose(LARGE)), by_spacy("annotate", LARGE), target=10
)

RACES = [
    MAIN_JOB,
    Race("Annotate one line", lambda: annotate(prose(200)), by_spacy("annotate", 200), limit=START),
    Race(
        "Annotate one sentence",
        one_by_one(syntagma.load, lambda nlp, text: read_ours(nlp(text))),
        {"spaCy": one_by_one(spacy.load, lambda nlp, text: read_spacy(nlp(text)))},
        calls=CALLS,
        target=5,
    ),
    in_batches("Annotate 1,000 short texts", lambda: paragraphs("sgd")[:1000]),
    in_batches("Annotate 10 sentences of 800 words", endless_lines, lines=True, limit=SQUARE),
    Race(
        "Annotate 25,000 given words",
        our_given_words,
        {"spaCy": spacy_given_words},
        judge=("UPOS", upos_accuracy),
    ),
    Race(
        "Annotate 28,000 given words",
        lambda: annotate(unpacked(GUM), "--input", "conllu"),
        {"UDPipe": lambda: python(udpipe.__name__, their_parser(), gum_lines("dev"))},
        limit=START,
    ),
    in_language("Annotate 24,000 words of Portuguese", "pt_bosque"),
    in_language("Annotate 7,500 words of Thai", "th_tud"),
    Race(
        "Sentences and tokens of 2 MB",
        our_sentences,
        {"spaCy's tokenizer": spacy_tokens},
        target=5,
        limit=SENTENCES,
    ),
    Race(
        "Sentences and tokens of 2 MB",
        lambda: annotate(prose(LARGE), "--only", "tokens"),
        by_spacy("tokenize", LARGE),
        target=5,
        limit=SENTENCES,
    ),
    Race("Tokens of 2 MB", our_tokens, {"spaCy's tokenizer": spacy_tokens}),
    Race("Load the English model", lambda: syntagma.load, {"spaCy": lambda: spacy.load}),
    Race("Save it", saving(syntagma.load, "save"), {"spaCy": saving(spacy.load, "to_disk")}),
    Race("Evaluate on 25,000 words", our_evaluation, {"spaCy": spacy_evaluation}),
    Race(
        "Explain one sentence, as HTML",
        one_by_one(syntagma.load, lambda nlp, text: nlp.explain(text).render("html")),
        {"spaCy's tree, by displaCy": one_by_one(spacy.load, displacy)},
        calls=CALLS,
        target=1,
    ),
    Race("Annotate 500 files of 1 KB into a folder", lambda: into_folder(True), ONE_FILE, target=0.8),
    Race("The same again, with nothing to do", lambda: into_folder(False), ONE_FILE, target=5),
    Race("Annotate 0.5 MB to JSON Lines", lambda: into_file("jsonl"), ONE_FILE, target=0.8, limit=WORDY),
    Race("The same from records", lambda: into_file("jsonl", records), ONE_FILE, target=0.7, limit=WORDY),
    Race("Annotate 0.5 MB to HTML", lambda: into_file("html"), ONE_FILE, target=0.5, limit=DRAWN),
]
