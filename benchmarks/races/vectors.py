"""Training word vectors, using them, and their files."""

import re
from functools import partial

import syntagma
from benchmarks.commands import cli, python
from benchmarks.inputs import data, lines_of, made, paragraphs, scratch, text_of, write_lines
from benchmarks.race import Race


@made(".txt")
def text(path, every):
    """One paragraph in `every`, of 4.5 million words, in lower case and without punctuation."""
    write_lines(path, (re.sub(r"[^\w']+", " ", line.lower()) for line in paragraphs()[::every]))


@made(".txt")
def analogies(path):
    write_lines(path, text_of("vectors/questions-words.txt").splitlines()[::10])


@made(".model")
def model(path):
    trained = syntagma.Vectors.train(text(1))
    syntagma.Vectors(trained.words, trained.matrix).save(path)


@made(".{0}")
def exported(path, suffix):
    ours().export(path)


@made(".kv")
def keyed(path):
    gensim_reading("bin")().save(str(path))


def ours():
    return syntagma.load(model())


def theirs():
    return gensim_opening()()


def gensim_training():
    from benchmarks.peers.gensim import train

    return partial(train, text(15), "skip-gram")


def as_ours(vectors):
    ready = isinstance(vectors, syntagma.Vectors)
    return vectors if ready else syntagma.Vectors(vectors.index_to_key, vectors.vectors)


def word_sim(vectors):
    return as_ours(vectors).evaluate(data("vectors/wordsim353.tsv"))["spearman"]


def gensim_command(*arguments):
    return python("benchmarks.peers.gensim", *arguments)


def gensim_reading(suffix):
    from gensim.models import KeyedVectors

    return partial(KeyedVectors.load_word2vec_format, exported(suffix), binary=suffix == "bin")


def gensim_opening():
    from gensim.models import KeyedVectors

    return partial(KeyedVectors.load, str(keyed()), mmap="r")


def each(function, items):
    return lambda: list(map(function, items))


def words():
    return ours().words[::50][:500]


def sentences():
    return lines_of(text(15))[:5000]


def gensim_embedding():
    mean = partial(theirs().get_mean_vector, pre_normalize=False)
    return each(lambda line: mean(line.split() or [""]), sentences())


def our_evaluation():
    vectors, questions = ours(), analogies()
    return lambda: vectors.evaluate(questions)["accuracy"]


def gensim_evaluation():
    vectors, questions = theirs(), analogies()
    return lambda: vectors.evaluate_word_analogies(questions)[0]


PRODUCT = (
    "Both read the whole matrix in one BLAS call, which is most of our time. A kernel over an 8-bit copy "
    "read it several times as fast, but each `similar` command would wait for Numba and for that copy."
)
OPENING = "Both make a string and a dictionary entry for each word. Ours also checks every byte and vector."
SAVING = "Both copy the matrix to a file. Ours also waits until the disk holds it, for a third of its time."

RACES = [
    Race(
        "Train skip-gram on 300,000 words",
        lambda: partial(syntagma.Vectors.train, text(15)),
        {"gensim": gensim_training},
        judge=("WordSim-353", word_sim),
    ),
    Race(
        "Train CBOW on 300,000 words",
        lambda: cli("train", "vectors", text(15), "--method", "cbow", "-o", scratch("out.bin")),
        {"gensim": lambda: gensim_command("train", text(15), scratch("out.bin"), "cbow")},
    ),
    Race(
        "Train PPMI on 300,000 words",
        lambda: partial(syntagma.Vectors.train, text(15), method="ppmi"),
        {"our skip-gram": lambda: partial(syntagma.Vectors.train, text(15))},
        judge=("WordSim-353", word_sim),
        target=0.5,
    ),
    Race(
        "Nearest words to each of 500",
        lambda threads: partial(ours().similar_many, words(), threads=threads),
        {"gensim": lambda: each(theirs().most_similar, words())},
    ),
    Race(
        "Nearest words to one",
        lambda: each(ours().similar, words()),
        {"gensim": lambda: each(theirs().most_similar, words())},
        calls=500,
        limit=PRODUCT,
    ),
    Race(
        "Nearest words to one",
        lambda: cli("similar", model(), "night"),
        {"gensim": lambda: gensim_command("similar", keyed(), "night")},
    ),
    Race("Embed one text", lambda: each(ours().embed, sentences()), {"gensim": gensim_embedding}, calls=5000),
    Race(
        "Evaluate on 2,000 analogies",
        our_evaluation,
        {"gensim": gensim_evaluation},
        judge=("accuracy", float),
    ),
    Race(
        "Explain a nearest word",
        lambda: each(ours().explain, words()),
        {"our `similar`": lambda: each(ours().similar, words())},
        calls=500,
        target=0.5,
    ),
    Race(
        "Open a model of 29,000 words",
        lambda: partial(syntagma.load, model()),
        {"gensim": gensim_opening},
        limit=OPENING,
    ),
    Race(
        "Save it",
        lambda: partial(ours().save, scratch("out.model")),
        {"gensim": lambda: partial(theirs().save, str(scratch("out.kv")))},
        limit=SAVING,
    ),
    Race(
        "Read it as `.bin`",
        lambda: partial(syntagma.load, exported("bin")),
        {"gensim": partial(gensim_reading, "bin")},
    ),
    Race(
        "Read it as `.vec`",
        lambda: partial(syntagma.load, exported("vec")),
        {"gensim": partial(gensim_reading, "vec")},
    ),
    Race(
        "Write it as `.vec`",
        lambda: partial(ours().export, scratch("out.vec")),
        {"gensim": lambda: partial(theirs().save_word2vec_format, scratch("out.vec"))},
    ),
]
