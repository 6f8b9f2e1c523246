"""The CRF, the perceptron and the HMM. Times run from words to tags or to a model, features included."""

import logging
import re
from functools import partial
from itertools import chain
from operator import eq

import syntagma
from benchmarks.commands import cli, python
from benchmarks.inputs import data, lines_of, made, paragraphs, scratch, write_lines
from benchmarks.peers import crfsuite
from benchmarks.race import START, Race

# The files of each data set, and the column of its tags.
SETS = {
    "gum": ("ud/en_gum_open-ud-{}.conllu", None),
    "english": ("ud/en_ewt-ud-{}.conllu", None),
    "thai": ("ud/th_tud-ud-{}.conllu", None),
    "latin": ("ud/la_circse-ud-{}.conllu", "upos+Case+Number+Tense"),
    "chemicals": ("ner/bc5cdr-{}.tsv", None),
}
STEPS, CALLS = 5, 1000  # of Baum-Welch; of `tag`

ONE_CALL = (
    "Seven tenths of the time is the same for one word: it goes on the calls to NumPy and to the kernels."
)
CHECKS = "CRFsuite only reads its file. We also check each weight, and index the features and characters."
GUESSES = (
    "A quarter of our time goes on guessing tags from spelling, which rustling does not do, "
    "and a third on taking and giving Python's strings."
)


@made(".tsv")
def columns(path, name, split):
    files, column = SETS[name]
    rows = map(zip, *syntagma.read_tagged(data(files.format(split)), column))
    write_lines(path, ("".join(f"{word}\t{tag}\n" for word, tag in row) for row in rows))


def tagged(name, split):
    blocks = columns(name, split).read_text("utf-8").split("\n\n")[:-1]
    rows = [[line.split("\t") for line in block.split("\n")] for block in blocks]
    return [[[cells[side] for cells in row] for row in rows] for side in (0, 1)]


@made(".txt")
def text(path, words):
    """About this many words from many genres, a sentence a line."""
    sentences = [each for paragraph in paragraphs() for each in re.split(r"(?<=[.!?]) ", paragraph)]
    some = sentences[:: 5_400_000 // words]
    write_lines(path, (" ".join(re.findall(r"\w+|[^\w\s]", sentence)) for sentence in some))


@made(".txt")
def one_sentence(path):
    write_lines(path, ["The ferry left the harbour an hour before the storm came in ."])


@made(".model")
def our_model(path, name):
    syntagma.CRF.train(*tagged(name, "train")).save(path)


@made(".crfsuite")
def their_model(path, name):
    """L1 makes it small, and so fast."""
    crfsuite.train(*tagged(name, "train"), path, "lbfgs", 50, c1=0.05, c2=0.02)


def right(name, predicted, split="dev"):
    """Return the percentage of a data set's tags that are as predicted."""
    gold = list(chain(*tagged(name, split)[1]))
    return 100 * sum(map(eq, gold, chain(*predicted))) / len(gold)


def dev_tags(name, model):
    """Tag a dev set with either side's model, or with a function."""
    sentences = tagged(name, "dev")[0]
    if callable(model):
        return model(sentences)
    if hasattr(model, "tag_many"):
        return model.tag_many(sentences)
    if model.suffix == ".model":
        return syntagma.load(model).tag_many(sentences)
    return crfsuite.tag_many(crfsuite.load(model), sentences)


def accuracy(name):
    return "accuracy", lambda result: right(
        name, result if isinstance(result, list) else dev_tags(name, result)
    )


def entity_f1(output):
    (model,) = output.parent.glob("trained.*")
    return 100 * syntagma.entity_scores(tagged("chemicals", "dev")[1], dev_tags("chemicals", model))["f1"]


def dev(name):
    return lambda: tagged(name, "dev")[0]


def other_text():
    return list(map(str.split, lines_of(text(300_000))))


def our_tags(name, sentences, method="tag_many", threads=1):
    return partial(getattr(syntagma.load(our_model(name)), method), sentences(), threads=threads)


def their_tags(name, sentences, method=crfsuite.tag_many):
    return {"CRFsuite": lambda: partial(method, crfsuite.load(their_model(name)), sentences())}


def our_calls(method, count=CALLS):
    call, sentences = getattr(syntagma.load(our_model("english")), method), other_text()[::10][:count]
    return lambda: list(map(call, sentences))


def our_command(path, **options):
    return cli("tag", our_model("english"), path, **options)


def their_command(path):
    return {"CRFsuite": lambda: python(crfsuite.__name__, "tag", their_model("english"), path())}


def their_scores():
    from sklearn.metrics import classification_report

    tagger, (sentences, gold) = crfsuite.load(their_model("english")), tagged("english", "dev")
    return lambda: classification_report(
        list(chain(*gold)), list(chain(*crfsuite.tag_many(tagger, sentences))), zero_division=0
    )


def tnt(sentences, tags):
    from nltk.tag.tnt import TnT

    model = TnT(C=True)
    model.train([list(zip(*pair, strict=True)) for pair in zip(sentences, tags, strict=True)])
    return lambda sentences: [[tag for _, tag in row] for row in model.tag_sents(sentences)]


def rustling(sentences, tags):
    from rustling.hmm import HiddenMarkovModel

    model = HiddenMarkovModel(n_states=1, gamma=0.1)
    model.fit(sentences, tags)
    return model.predict


def hmm_accuracy(predicted):
    """rustling gives the numbers of the tags, which are named here, untimed."""
    names = dict(enumerate(sorted(set(chain(*tagged("english", "train")[1])))))
    return right("gum", [[names.get(tag, tag) for tag in row] for row in predicted], "train")


def our_hmm(order):
    model = syntagma.HMM.train(*tagged("english", "train"), order=order)
    return partial(model.tag_many, tagged("gum", "train")[0], threads=1)


def their_hmm(train):
    return lambda: partial(train(*tagged("english", "train")), tagged("gum", "train")[0])


def our_baum_welch(threads):
    options = {"iterations": STEPS, "tolerance": 0, "threads": threads}
    return partial(syntagma.HMM.baum_welch, tagged("english", "train")[0], 17, **options)


def hmmlearn():
    import numpy as np
    from hmmlearn.hmm import CategoricalHMM

    logging.disable()
    sentences, numbers = tagged("english", "train")[0], {}

    def fit():
        symbols = np.array([numbers.setdefault(word, len(numbers)) for word in chain(*sentences)])
        model = CategoricalHMM(17, n_iter=STEPS, tol=-np.inf, implementation="scaling", random_state=0)
        return model.fit(symbols[:, None], list(map(len, sentences)))

    return fit


def copy_of(path):
    """Write a file's bytes as safely as `save` does."""
    from syntagma.core.files import writing

    def write(contents):
        with writing(scratch("copy")) as file:
            file.write(contents)

    return partial(write, path.read_bytes())


def their_training(algorithm):
    return {
        "CRFsuite": lambda: partial(crfsuite.train, *tagged("thai", "train"), scratch("model"), algorithm)
    }


RACES = [
    Race(
        "Train a CRF on 62,000 words of Thai",
        lambda: partial(syntagma.CRF.train, *tagged("thai", "train"), threads=1),
        their_training("pa"),
        judge=accuracy("thai"),
    ),
    Race(
        "Train a perceptron on the same",
        lambda: partial(syntagma.Perceptron.train, *tagged("thai", "train"), threads=1),
        their_training("ap"),
        judge=accuracy("thai"),
    ),
    Race(
        "Train a CRF on 118,000 words with entities",
        lambda: cli("train", "tagger", columns("chemicals", "train"), "-o", scratch("trained.model")),
        {
            "CRFsuite": lambda: python(
                crfsuite.__name__, "train", columns("chemicals", "train"), scratch("trained.crf")
            )
        },
        judge=("F1", entity_f1),
    ),
    Race(
        "Tag 300,000 words with a CRF",
        lambda threads: our_tags("english", other_text, threads=threads),
        their_tags("english", other_text),
    ),
    Race(
        "Tag 300,000 words with a CRF",
        lambda threads: our_command(text(300_000)),
        their_command(partial(text, 300_000)),
        limit=START,
    ),
    Race(
        "Tag Latin, with 110 tags",
        lambda: our_tags("latin", dev("latin")),
        their_tags("latin", dev("latin")),
        judge=accuracy("latin"),
    ),
    Race(
        "Tag 25,000 words with confidences",
        lambda: our_tags("english", dev("english"), "annotate"),
        their_tags("english", dev("english"), crfsuite.annotate),
    ),
    Race(
        "Tag one sentence",
        lambda: our_calls("tag"),
        their_tags("english", lambda: other_text()[::10][:CALLS]),
        CALLS,
        limit=ONE_CALL,
    ),
    Race("Tag one sentence", lambda: our_command(one_sentence()), their_command(one_sentence), limit=START),
    Race(
        "Evaluate a CRF on 25,000 words",
        lambda: partial(syntagma.load(our_model("english")).evaluate, *tagged("english", "dev"), threads=1),
        {"CRFsuite and scikit-learn": their_scores},
    ),
    Race(
        "Explain one sentence",
        lambda: our_calls("explain", 50),
        {"our `tag`": lambda: our_calls("tag", 50)},
        calls=50,
        target=0.02,
    ),
    Race(
        "Load a CRF",
        lambda: partial(syntagma.load, our_model("english")),
        {"CRFsuite": lambda: partial(crfsuite.load, their_model("english"))},
        limit=CHECKS,
    ),
    Race(
        "Save a CRF",
        lambda: partial(syntagma.load(our_model("english")).save, scratch("model")),
        {"writing its bytes": lambda: copy_of(our_model("english"))},
        target=0.5,
    ),
    Race(
        "Train an HMM of order 2 on 205,000 words",
        lambda: partial(syntagma.HMM.train, *tagged("english", "train")),
        {"NLTK's TnT": lambda: partial(tnt, *tagged("english", "train"))},
        judge=accuracy("english"),
    ),
    Race(
        "Tag 112,000 words with it",
        lambda: our_hmm(2),
        {"NLTK's TnT": their_hmm(tnt)},
        judge=("accuracy", hmm_accuracy),
    ),
    Race(
        "The same with order 1",
        lambda: our_hmm(1),
        {"rustling": their_hmm(rustling)},
        judge=("accuracy", hmm_accuracy),
        limit=GUESSES,
    ),
    Race("A step of Baum-Welch on 205,000 words, 17 states", our_baum_welch, {"hmmlearn": hmmlearn}, STEPS),
]
