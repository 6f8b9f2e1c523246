"""Draw the README's plot of accuracy against speed, and print its figures. About two minutes.

    python benchmarks/pipeline_plot.py FOLDER

UDPipe's models for timing are kept in FOLDER; training them adds some minutes to the first run.
"""

import sys
from pathlib import Path

import udpipe_peer
from harness import data, report, run
from matplotlib import rc_context
from matplotlib.figure import Figure
from pipeline_speed import LARGE, SPACY, annotate, words_in, write_text

import syntagma

PICTURE = Path(__file__).parents[1] / "docs/pictures/accuracy-speed.svg"

# Published LAS on EWT's test set from raw text. Stanza's speed is published beside that of spaCy's
# large model, which is taken here to be as fast as the small one.
UDPIPE_LAS, STANZA_LAS, STANZA_SPEED = 78.6, 86.8, 878 / 10_014


def measure(folder):
    """Return our LAS, and our speed and UDPipe's as multiples of spaCy's."""
    nlp, text = syntagma.load(), write_text(folder, LARGE)
    models = udpipe_peer.train_for_speed(data("ud/en_ewt-ud-train.conllu.xz"), folder)
    sentences = [
        " ".join(word.form for word in each.words) for each in nlp(text.read_text()[:200_000]).sentences
    ]
    udpipe = len(" ".join(sentences).split()) / udpipe_peer.parse(models, "\n".join(sentences), 5)[1]
    ours, spacy = run(annotate(text, 1)).seconds, run([*SPACY, text, "/dev/null", 64]).seconds
    las = 100 * nlp.evaluate(data("ud/en_ewt-ud-dev.conllu.xz"))["las"]
    return las, spacy / ours, udpipe / (words_in(text) / spacy)


def draw(las, ours, udpipe):
    figure = Figure(figsize=(6.4, 3.4), layout="constrained")
    axes = figure.subplots()
    points = [
        ("syntagma\nboth measured (dev set)", ours, las, "#1f6fb2", "full"),
        ("UDPipe 1\nspeed measured, LAS published", udpipe, UDPIPE_LAS, "#555555", "left"),
        ("Stanza\nboth published", STANZA_SPEED, STANZA_LAS, "#555555", "none"),
    ]
    for name, speed, score, colour, fill in points:
        axes.plot(speed, score, "o", color=colour, fillstyle=fill, markersize=10)
        side = "right" if speed < 1 and fill == "left" else "center"
        axes.annotate(name, (speed, score), (0, 10), textcoords="offset points", ha=side, fontsize=9)
    axes.axvline(1, color="#999999", linestyle=":")
    axes.text(1.05, 82.5, "spaCy, small: speed measured;\nnot trained on UD", fontsize=9, color="#555555")
    axes.set(xscale="log", xlim=(0.04, 40), ylim=(76, 92), ylabel="LAS on EWT, from raw text")
    axes.set_xticks([0.1, 1, 10], ["0.1", "1", "10"])
    axes.set_xlabel("Words a second on a CPU, as a multiple of spaCy's")
    axes.spines[["top", "right"]].set_visible(False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "syntagma"}):
        figure.savefig(PICTURE, metadata={"Date": None})


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    Path(sys.argv[1]).mkdir(exist_ok=True)
    figures = measure(Path(sys.argv[1]))
    for name, figure in zip(("LAS", "times spaCy", "UDPipe, times spaCy"), figures, strict=True):
        report(name, figure)
    draw(*figures)
