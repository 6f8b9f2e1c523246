"""Accuracy from raw text on the dev sets, and training time on one core, beside UDPipe 1.

python -m benchmarks.studies.pipeline_accuracy [english] [pt_bosque] [th_tud] [la_circse]

UDPipe's models take long to train, so BENCHMARKS_FOLDER keeps them. Ours are trained each time.
"""

import sys
import time

import syntagma
from benchmarks.commands import cli
from benchmarks.inputs import data, made, scratch, text_of
from benchmarks.peers import udpipe
from benchmarks.studies import report

PUBLISHED = {"pt_bosque": 81.9}  # UDPipe 1's LAS on the test set, used where training it takes hours


def treebank(name, part):
    return data(f"ud/{name}-ud-{part}.conllu")


@made(".udpipe")
def their_model(path, name):
    start = time.perf_counter()
    udpipe.train(*(text_of(f"ud/{name}-ud-{part}.conllu") for part in ("train", "dev")), path)
    report(f"{name}: UDPipe's minutes of training", (time.perf_counter() - start) / 60)


def english():
    nlp = syntagma.load()
    scores = nlp.evaluate(treebank("en_ewt", "dev"), entities=data("ner/uner_en_ewt-dev.iob2.xz"))
    for name, target in {"las": 87, "upos": 96.2, "lemmas": 97, "sentences": 88}.items():
        report(f"en_ewt: {name}", 100 * scores[name], at_least=target)
    report("uner_en_ewt: entity F1", 100 * scores["entities"]["f1"], at_least=78)
    report(
        "en_gum_open, which nothing is tuned on: las",
        100 * nlp.evaluate(treebank("en_gum_open", "dev"))["las"],
    )


def other(name):
    train, dev, model = treebank(name, "train"), treebank(name, "dev"), scratch("trained.model")
    training = cli("train", "pipeline", train, "-o", model).run(cores=1)
    report(f"{name}: minutes of training", training.seconds / 60, at_most=15)
    report(f"{name}: peak MB in training", training.megabytes)
    scores = syntagma.load(model).evaluate(dev)
    peer_las = PUBLISHED.get(name)
    if peer_las is None:
        gold = syntagma.read_conllu(dev)
        found = udpipe.annotate(udpipe.load(their_model(name)), gold.text)
        theirs = syntagma.compare_parses(gold, syntagma.parse_conllu(found))
        peer_las = 100 * theirs["las"]
        for key in ("words", "sentences", "upos", "lemmas", "las"):
            report(f"{name}: UDPipe's {key}", 100 * theirs[key])
    report(f"{name}: words", 100 * scores["words"], at_least=85 if name == "th_tud" else None)
    for key in ("sentences", "upos", "lemmas"):
        report(f"{name}: {key}", 100 * scores[key])
    report(f"{name}: las", 100 * scores["las"], at_least=round(peer_las + 2, 2))


if __name__ == "__main__":
    for name in sys.argv[1:] or ("english", "pt_bosque", "th_tud", "la_circse"):
        english() if name == "english" else other(name)
