"""Accuracy from raw text on the dev sets, and training time on one core, beside UDPipe 1.

    python benchmarks/pipeline_accuracy.py FOLDER [english] [pt_bosque] [th_tud] [la_circse]

UDPipe's models take long to train, so they are kept in FOLDER and used again. Ours are trained each time.
"""

import sys
from pathlib import Path

import udpipe_peer
from harness import SYNTAGMA, data, report, run

import syntagma

PUBLISHED = {"pt_bosque": 81.9}  # UDPipe 1's LAS on the test set, used where training it takes hours


def treebank(name, part):
    return next(data("ud").glob(f"{name}-ud-{part}.conllu*"))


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


def other(name, folder):
    train, dev, model = treebank(name, "train"), treebank(name, "dev"), folder / f"{name}.model"
    training = run([*SYNTAGMA, "train", "pipeline", train, "-o", model])
    report(f"{name}: minutes of training", training.seconds / 60, at_most=15)
    report(f"{name}: peak MB in training", training.megabytes)
    scores = syntagma.load(model).evaluate(dev)
    peer_las = PUBLISHED.get(name)
    if peer_las is None:
        peer, gold = folder / f"{name}.udpipe", syntagma.read_conllu(dev)
        if not peer.exists():
            udpipe_peer.train(train, dev, peer)
        theirs = syntagma.compare_parses(gold, syntagma.parse_conllu(udpipe_peer.annotate(peer, gold.text)))
        peer_las = 100 * theirs["las"]
        for key in ("words", "sentences", "upos", "lemmas", "las"):
            report(f"{name}: UDPipe's {key}", 100 * theirs[key])
    report(f"{name}: words", 100 * scores["words"], at_least=85 if name == "th_tud" else None)
    for key in ("sentences", "upos", "lemmas"):
        report(f"{name}: {key}", 100 * scores[key])
    report(f"{name}: las", 100 * scores["las"], at_least=round(peer_las + 2, 2))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    for name in sys.argv[2:] or ("english", "pt_bosque", "th_tud", "la_circse"):
        english() if name == "english" else other(name, folder)
