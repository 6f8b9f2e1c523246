"""Scores, intervals and agreement. Ours are whole reports; the judge shows a score that both sides give."""

import json
import re
from functools import partial
from pathlib import Path

import numpy as np

import syntagma
from benchmarks.commands import cli, python
from benchmarks.inputs import made, paragraphs, scratch, text_of, unpacked, write_lines
from benchmarks.peers import scorers
from benchmarks.race import START, Race

TREEBANK = "ud/pt_bosque-ud-dev.conllu"

WHOLE = "The peer gives one score, and we give a whole report, or the intervals of three."
READING = "About half of the time goes on [starting](#starting), and most of the rest on reading the file."


def score(key):
    """Judge by one score of a report, which a command writes as JSON."""
    return key, lambda result: (json.loads(result.read_text()) if isinstance(result, Path) else result)[key]


def commands(job, key, ours, theirs, files, peer, **options):
    return Race(
        job,
        lambda: cli(ours, *files(), "--format", "json"),
        {peer: lambda: python("benchmarks.peers.scorers", theirs, *files())},
        judge=score(key),
        **options,
    )


def spoiled(items, share=0.1):
    """Return a copy in which so many of the items are replaced by others."""
    rng, items = np.random.default_rng(1), np.array(items)
    return np.where(rng.random(len(items)) < share, rng.permutation(items), items)


def labels(count, kind=int):
    gold = np.random.default_rng(0).integers(77, size=count)
    return (gold, spoiled(gold)) if kind is int else [[f"c{at}" for at in side] for side in labels(count)]


@made(".txt")
def label_file(path, side):
    write_lines(path, labels(100_000, str)[side])


def label_race(job, *arguments):
    return Race(
        job,
        lambda: partial(syntagma.label_scores, *labels(*arguments), resamples=0),
        {"scikit-learn": lambda: partial(scorers.label_report, *labels(*arguments))},
        judge=score("mcc"),
    )


def chances():
    rng = np.random.default_rng(0)
    yes = rng.integers(2, size=1_000_000)
    return yes, 1 / (1 + np.exp(1 - 2 * yes - rng.standard_normal(len(yes))))


def our_area():
    yes, share = chances()
    said, table = (share > 0.5).astype(int), np.stack([1 - share, share], 1)
    return partial(syntagma.label_scores, yes, said, table, labels=[0, 1], resamples=0)


def their_area():
    from sklearn.metrics import roc_auc_score

    yes, share = chances()
    return lambda: {"roc_auc": roc_auc_score(yes, share)}


def our_interval(scores, key, gold, predicted):
    return lambda: scores(gold, predicted)["intervals"][key]


def their_interval(values, power=1):
    from scipy import stats

    draw = partial(
        stats.bootstrap, (values,), np.mean, n_resamples=1000, batch=50, method="percentile", rng=0
    )
    return lambda: {"low": draw().confidence_interval.low ** power}


def entity_tags():
    sentences = text_of("ner/btc-train.conll").strip().split("\n\n")
    gold = [[line.split()[-1] for line in sentence.split("\n") if line.strip()] for sentence in sentences]
    guesses = iter(spoiled([tag for tags in gold for tag in tags]).tolist())
    return gold, [[next(guesses) for _ in tags] for tags in gold]


def seqeval():
    from seqeval.metrics.sequence_labeling import precision_recall_fscore_support as scores

    sides = entity_tags()
    return lambda: {"f1": scores(*sides, average="micro")[2]}


@made(".conllu")
def parsed(path):
    """The treebank with some of its relations changed."""
    parts = re.split(r"(?<=\d\t)(nsubj|obj|obl|nmod|amod)(?=\t)", text_of(TREEBANK))
    parts[1::2] = spoiled(parts[1::2], 0.3).tolist()
    path.write_text("".join(parts), "utf-8")


def treebanks():
    return unpacked(TREEBANK), parsed()


def udtools():
    from udtools import udeval  # noqa: F401

    return partial(scorers.parses, *treebanks())


@made(".mrg")
def trees(path, seed):
    rng = np.random.default_rng(seed)

    def tree(words):
        if len(words) == 1:
            return f"(N {words[0]})"
        cut = rng.integers(1, len(words))
        return f"(P {tree(words[:cut])} {tree(words[cut:])})"

    texts = [re.findall(r"\w+", text)[:25] for text in paragraphs("wikinews")]
    write_lines(path, [tree(words) for words in texts if len(words) > 1][:2000])


def nltk_reading():
    from nltk import Tree

    paths = trees(0), trees(1)
    return lambda: [list(map(Tree.fromstring, path.read_text("utf-8").splitlines())) for path in paths]


def transcripts():
    texts = [text.split() for text in paragraphs("topical_chat")[:10_000] if text.strip()]
    heard = iter(spoiled([word for words in texts for word in words]).tolist())
    return [" ".join(words) for words in texts], [" ".join(next(heard) for _ in words) for words in texts]


def jiwer():
    from jiwer import wer

    return partial(wer, *transcripts())


def rankings():
    """Return judgements and a run: 2,000 queries, each with 10 judged documents and 100 found."""
    rng, judgements, run = np.random.default_rng(0), {}, {}
    for query in map(str, range(2000)):
        names = [f"d{at}" for at in rng.choice(100_000, 105, replace=False)]
        judgements[query] = dict(zip(names[:10], rng.integers(1, 4, 10).tolist(), strict=True))
        run[query] = dict(zip(names[5:], rng.random(100).round(4).tolist(), strict=True))
    return judgements, run


@made(".txt")
def ranking_file(path, side):
    line = ("{} 0 {} {}", "{} Q0 {} 1 {} run")[side]
    write_lines(path, (line.format(q, *pair) for q, own in rankings()[side].items() for pair in own.items()))


def answers(blank=0.0):
    """Return five annotators' answers for 100,000 items."""
    rng = np.random.default_rng(0)
    given = rng.integers(9, size=100_000) + rng.integers(2, size=(5, 100_000))
    return np.where(rng.random(given.shape) < blank, np.nan, given) if blank else given


@made(".csv")
def answer_file(path):
    np.savetxt(path, answers().T, "%d", ",", header="a,b,c,d,e", comments="")


def krippendorff():
    from krippendorff import alpha

    given = answers(0.2)
    return lambda: {"krippendorff_alpha": alpha(given, level_of_measurement="nominal")}


def statsmodels():
    from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

    given = answers().T
    return lambda: {"fleiss_kappa": fleiss_kappa(aggregate_raters(given)[0])}


def our_plot():
    sides, plot = [side % 20 for side in labels(2000)], syntagma.plot_scores
    return lambda: plot(syntagma.label_scores(*sides, resamples=0)).save(scratch("plot.png"))


def their_plot():
    from matplotlib.figure import Figure
    from sklearn.metrics import ConfusionMatrixDisplay

    sides = [side % 20 for side in labels(2000)]

    def plot():
        axes = Figure((8, 8), layout="constrained").subplots()
        ConfusionMatrixDisplay.from_predictions(*sides, ax=axes).figure_.savefig(scratch("plot.png"), dpi=150)

    return plot


RACES = [
    label_race("Score 100 labels", 100, str),
    label_race("Score a million labels, given as numbers", 1_000_000),
    commands(
        "Score 100,000 labels, with intervals",
        "mcc",
        "compare",
        "labels",
        lambda: map(label_file, (0, 1)),
        "scikit-learn, without",
    ),
    Race(
        "ROC AUC of a million items",
        our_area,
        {"scikit-learn": their_area},
        judge=score("roc_auc"),
        limit=WHOLE,
    ),
    Race(
        "Intervals for 10,000 labels",
        lambda: our_interval(syntagma.label_scores, "accuracy", *labels(10_000)),
        {"SciPy, for accuracy": lambda: their_interval(np.equal(*labels(10_000)).astype(float))},
        judge=score("low"),
        limit=WHOLE,
    ),
    Race(
        "Intervals for 10,000 numbers",
        lambda: our_interval(syntagma.number_scores, "rmse", *labels(10_000)),
        {"SciPy, for RMSE": lambda: their_interval(np.subtract(*labels(10_000)) ** 2.0, 0.5)},
        judge=score("low"),
    ),
    Race(
        "Score the entities of 6,000 tweets",
        lambda: partial(syntagma.entity_scores, *entity_tags()),
        {"seqeval": seqeval},
        judge=score("f1"),
    ),
    Race(
        "Score parses of 28,000 words",
        lambda: partial(syntagma.compare_parses, *treebanks()),
        {"udtools": udtools},
        judge=score("las"),
    ),
    commands("Score parses of 28,000 words", "las", "compare", "parses", treebanks, "udtools", limit=START),
    Race(
        "Score 2,000 bracketed trees",
        lambda: partial(syntagma.compare_trees, trees(0), trees(1)),
        {"NLTK, reading them": nltk_reading},
        target=0.5,
    ),
    Race(
        "Word error rate of 10,000 texts",
        lambda: partial(syntagma.word_error_rate, *transcripts()),
        {"jiwer": jiwer},
        judge=("WER", float),
    ),
    Race(
        "Score rankings for 2,000 queries",
        lambda: partial(syntagma.ranking_scores, *rankings()),
        {"pytrec_eval": lambda: partial(scorers.ranking_report, *rankings())},
        judge=score("map"),
    ),
    commands(
        "Score rankings for 2,000 queries",
        "map",
        "compare",
        "run",
        lambda: map(ranking_file, (0, 1)),
        "pytrec_eval",
        limit=READING,
    ),
    Race(
        "Agreement on 100,000 items, with blanks",
        lambda: partial(syntagma.agreement, *answers(0.2), resamples=0),
        {"krippendorff": krippendorff},
        judge=score("krippendorff_alpha"),
    ),
    Race(
        "Agreement on 100,000 items",
        lambda: partial(syntagma.agreement, *answers(), resamples=0),
        {"statsmodels": statsmodels},
        judge=score("fleiss_kappa"),
    ),
    commands(
        "The same, with intervals",
        "krippendorff_alpha",
        "agree",
        "agree",
        lambda: [answer_file()],
        "pandas and krippendorff, without",
        limit=READING,
    ),
    Race(
        "Plot the confusion of 20 labels",
        our_plot,
        {"scikit-learn": their_plot},
        target=1,
        limit="Matplotlib draws both.",
    ),
]
