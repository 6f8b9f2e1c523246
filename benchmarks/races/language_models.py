"""N-gram models beside KenLM's module, and its programs `lmplz`, `build_binary` and `query`."""

import os
import re
from functools import partial

import syntagma
from benchmarks.commands import Command, cli
from benchmarks.inputs import UNSEEN, lines_of, made, paragraphs, scratch, text_of, write_lines
from benchmarks.race import START, Race

SENTENCE = "I have been trying to work out why this happens , and I still do not know"
CALLS = 20_000


@made(".txt")
def text(path, name):
    """A million words to train on, or their first 500 lines; or other text to score."""
    lines = paragraphs({"other": UNSEEN, "all": None}.get(name, "stackexchange"))
    write_lines(path, {"small": lines[:500], "line": [SENTENCE]}.get(name, lines))


@made(".txt")
def portuguese(path, spelled):
    lines = re.findall("(?m)^# text = (.*)", text_of("ud/pt_bosque-ud-train.conllu"))
    write_lines(path, (" <sp> ".join(map(" ".join, line.split())) for line in lines) if spelled else lines)


def lmplz(source, order=5, binary=True):
    script = 'lmplz -o $0 -S 1G -T "$2.part" --discount_fallback < "$1" > "$2"'
    return Command("sh", "-c", script + ' && build_binary "$2" "$2.bin"' * binary, order, source, output())


def output():
    return scratch("model.arpa")


@made(".arpa")
def arpa(path):
    lmplz(text("train"), binary=False).run()
    path.write_bytes(output().read_bytes())


@made(".bin")
def binary(path):
    Command("build_binary", arpa(), path).run()


@made(".model")
def model(path):
    syntagma.NgramModel.train(text("train")).save(path)


def ours():
    return syntagma.load(model())


def theirs(path=None, method="POPULATE_OR_READ"):
    import kenlm

    config = kenlm.Config()
    config.show_progress, config.load_method = False, getattr(kenlm.LoadMethod, method)
    config.arpa_complain = kenlm.ARPALoadComplain.NONE
    return kenlm.Model(str(path or binary()), config)


def train(source, *options):
    return cli("train", "lm", source, *options, "-o", scratch("model"))


def query(source, level):
    return Command("query", "-v", level, "-l", "populate", binary(), stdin=text(source))


def perplexity_of_written(stdout):
    written = next(
        path for path in (stdout.with_name("model"), stdout.with_name("model.arpa")) if path.exists()
    )
    return syntagma.load(written).evaluate(text("other"))["perplexity"]


def mean(logs):
    return sum(logs) / len(logs)


def mean_of_lines(stdout):
    lines = lines_of(stdout)
    return mean([float(line.removeprefix("Total: ").split()[0]) for line in lines if "\t" not in line])


def perplexity_printed(stdout):
    return float(re.search(r"(?i)perplexity\D*([\d,.]+)", stdout.read_text())[1].replace(",", ""))


def opened(open_model):
    lines = lines_of(text("other"))[:100]
    return lambda: list(map(open_model().score, lines))


def each(function, items):
    return lambda: list(map(function, items))


def short_lines():
    return paragraphs("sgd topical_chat")[:CALLS]


def by_word(scorer):
    return each(lambda line: sum(log for log, _, _ in scorer.full_scores(line)), short_lines())


def by_state(scorer, state):
    words = " ".join(short_lines()).split()[: 10 * CALLS]

    def walk():
        before, after, logs = state(), state(), []
        scorer.BeginSentenceWrite(before)
        for word in words:
            logs.append(scorer.BaseScore(before, word, after))
            before, after = after, before
        return logs

    return walk


def kenlm_by_state():
    import kenlm

    return by_state(theirs(), kenlm.State)


def kenlm_next_words():
    import heapq

    import kenlm

    scorer, vocabulary = theirs(), ours().vocabulary[2:]

    def likeliest(context):
        state, after = kenlm.State(), kenlm.State()
        scorer.BeginSentenceWrite(state)
        for word in context.split():
            scorer.BaseScore(state, word, after)
            state, after = after, state
        return heapq.nlargest(10, vocabulary, lambda word: scorer.BaseScore(state, word, after))

    return each(likeliest, short_lines()[:10])


def mixing():
    models = [ours(), syntagma.NgramModel.train(text("small"))]
    return partial(syntagma.Mixture.train, models, short_lines())


def write_bytes():
    content = model().read_bytes()

    def write():
        with scratch("model").open("wb") as file:
            file.write(content)
            os.fsync(file)

    return write


PERPLEXITY, MEAN = ("perplexity", perplexity_of_written), ("mean log10", mean)
READING = (
    "Decoding and checking the text takes a third of our time, and KenLM does neither. Finding each n-gram's "
    "context and sorting take another third, where KenLM only hashes; our file is a quarter smaller for that."
)
OPENING = (
    "We check the whole file and index its words, which takes 12 ms here. KenLM maps its file unchecked."
)
CHAIN = (
    "A lookup in our trie is a chain of cache misses, which only a batch can overlap; KenLM's larger hash "
    "table needs one for each order. The rest is the cost of calls from Python."
)
WALK = "Starting takes about half of our time. Of the rest, three fifths is the walk through the trie."
RACES = [
    Race(
        "Train 5-grams on 1M words",
        lambda threads: train(text("train")),
        {"`lmplz`, `build_binary`": lambda threads: lmplz(text("train"))},
        judge=PERPLEXITY,
    ),
    Race(
        "Train 5-grams on 500 lines",
        lambda: train(text("small")),
        {"`lmplz`, `build_binary`": lambda: lmplz(text("small"))},
        judge=PERPLEXITY,
        limit=START,
    ),
    Race(
        "Train 6-grams of 850,000 Portuguese characters",
        lambda: train(portuguese(False), "--characters", "--order", 6),
        {"`lmplz`, `build_binary`": lambda: lmplz(portuguese(True), 6)},
        limit=START,
    ),
    Race(
        "Train on 1M words, and write ARPA",
        lambda: cli("train", "lm", text("train"), "-o", output()),
        {"`lmplz`": lambda: lmplz(text("train"), binary=False)},
        judge=PERPLEXITY,
        limit=START,
    ),
    Race(
        "Convert 3M n-grams from ARPA",
        lambda: cli("export", arpa(), "-o", scratch("model")),
        {"`build_binary`": lambda: Command("build_binary", arpa(), scratch("model"))},
        limit=READING,
    ),
    Race(
        "Read 3M n-grams from ARPA",
        lambda: partial(syntagma.load, arpa()),
        {"KenLM": lambda: partial(theirs, arpa())},
        judge=("log10", lambda read: read.score(SENTENCE)),
        limit=READING,
    ),
    Race(
        "Fit a mixture of two models to 20,000 lines",
        mixing,
        {"our `score_many`": lambda: partial(ours().score_many, short_lines())},
        target=0.2,
    ),
    Race(
        "Save 3M n-grams",
        lambda: partial(ours().save, scratch("model")),
        {"writing the bytes": write_bytes},
        target=0.5,
    ),
    Race(
        "Open 3M n-grams, and score 100 lines",
        lambda: opened(partial(syntagma.load, model())),
        {
            "KenLM": lambda: opened(partial(theirs, binary())),
            "KenLM, lazily": lambda: opened(partial(theirs, binary(), "LAZY")),
        },
        judge=MEAN,
        limit=OPENING,
    ),
    Race(
        "Score 1.4M words",
        lambda threads: partial(ours().score_many, lines_of(text("other")), threads=threads),
        {"KenLM": lambda: each(theirs().score, lines_of(text("other")))},
        judge=MEAN,
        limit="Most of our time is the walk through the trie, which waits on memory.",
    ),
    Race(
        "Score one line",
        lambda: each(ours().score, short_lines()),
        {"KenLM": lambda: each(theirs().score, short_lines())},
        CALLS,
        MEAN,
        limit=CHAIN,
    ),
    Race(
        "`full_scores` of one line",
        lambda: by_word(ours()),
        {"KenLM": lambda: by_word(theirs())},
        CALLS,
        MEAN,
        limit=CHAIN,
    ),
    Race(
        "`BaseScore` of one word",
        lambda: by_state(ours(), syntagma.State),
        {"KenLM": kenlm_by_state},
        10 * CALLS,
        MEAN,
        limit=CHAIN,
    ),
    Race(
        "The 10 likeliest next words",
        lambda: each(partial(ours().next_words, k=10), short_lines()[:10]),
        {"KenLM, over each word": kenlm_next_words},
        10,
    ),
    Race(
        "Score 4.4M words",
        lambda threads: cli("score", model(), text("all")),
        {"`query`": lambda: query("all", "sentence")},
        judge=("mean log10", mean_of_lines),
        limit=WALK,
    ),
    Race(
        "Score 1.4M words `--by-word`",
        lambda: cli("score", model(), text("other"), "--by-word"),
        {"`query`": lambda: query("other", "word")},
        limit=START,
    ),
    Race(
        "Score one line",
        lambda: cli("score", model(), text("line")),
        {"`query`": lambda: query("line", "sentence")},
        limit=START,
    ),
    Race(
        "Evaluate on 4.4M words",
        lambda threads: cli("evaluate", model(), text("all")),
        {"`query`": lambda: query("all", "summary")},
        judge=("perplexity", perplexity_printed),
        limit=WALK,
    ),
    Race(
        "Explain one line, in fractions",
        lambda: cli("explain", model(), SENTENCE),
        {"our `score`": lambda: cli("score", model(), text("line"))},
        target=0.5,
    ),
]
