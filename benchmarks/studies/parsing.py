"""The transition-based parser on EWT, with gold words and its own tags, beside UDPipe 1.

    python benchmarks/parsing.py [FOLDER]

UDPipe's models take three minutes to train, so they are kept in FOLDER, if given, and used again. They
serve for timing only. Ours is trained each time. Speeds are in the processor's seconds, and both sides
take a sentence a line and give CoNLL-U.
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

import udpipe_peer
from harness import SYNTAGMA, data, report, run

import syntagma
from syntagma.parsing.documents import document_of
from syntagma.text.words import Words

BEAM = 16


def lines_of(path):
    sentences = syntagma.read_conllu(path).sentences
    return "".join(" ".join(word.form for word in sentence.words) + "\n" for sentence in sentences)


def seconds(job, repeats=1):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times)


def command_seconds(*arguments):
    """Return the processor's seconds for a whole command, and its peak memory."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    result = run([*SYNTAGMA, *arguments, "--threads", 1])
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, result.megabytes


def main(scratch, kept):
    train, dev = (data(f"ud/en_ewt-ud-{part}.conllu.xz") for part in ("train", "dev"))
    training, megabytes = command_seconds("train", "parser", train, "-o", scratch / "model")
    report("training: seconds", training, at_most=300)
    report("training: peak MB", megabytes)
    parser = syntagma.load(scratch / "model")
    scores = {beam: parser.evaluate(dev, beam=beam, threads=1) for beam in (1, 4, BEAM)}
    report("UPOS", 100 * scores[1]["upos"])
    for beam, score in scores.items():
        report(f"beam {beam}: UAS", 100 * score["uas"])
        report(f"beam {beam}: LAS", 100 * score["las"], at_least=81)
    report(f"beam {BEAM}: LAS gained", 100 * (scores[BEAM]["las"] - scores[1]["las"]), at_least=1)

    def ours(lines, beam):
        document = document_of(Words.split(lines))
        return syntagma.format_conllu(parser.annotate(document, beam=beam, threads=1))

    peer, lines = udpipe_peer.train_for_speed(train, kept), lines_of(dev)
    other, fastest = lines_of(data("ud/en_gum_open-ud-dev.conllu.xz")), {}
    for name, text in (("EWT dev", lines), ("GUM dev", other)):
        words = len(text.split())
        fastest[name] = words / udpipe_peer.parse(peer, text, beam=1)[1]
        speed = words / seconds(lambda text=text: ours(text, 1), 3)
        report(f"{name}, greedy: words/s", speed)
        report(f"{name}, greedy: UDPipe's words/s", fastest[name])
        report(f"{name}, greedy: times UDPipe", speed / fastest[name], at_least=10)
    words = len(lines.split())
    for beam in (4, BEAM):
        report(f"EWT dev, beam {beam}: words/s", words / seconds(lambda beam=beam: ours(lines, beam)))
    report("EWT dev, UDPipe's default beam of 5: words/s", words / udpipe_peer.parse(peer, lines, beam=5)[1])
    report(
        "a call for each sentence: words/s",
        words / seconds(lambda: list(map(parser.parse, lines.split("\n")))),
    )

    parse = "parse", scratch / "model", scratch / "text", "-o", scratch / "out"
    (scratch / "text").write_text(lines * 40)
    taken, megabytes = command_seconds(*parse)
    report("`parse` on 1M words: words/s", 40 * words / taken)
    report("`parse` on 1M words: times UDPipe", 40 * words / taken / fastest["EWT dev"], at_least=10)
    report("`parse` on 1M words: peak MB", megabytes)
    (scratch / "text").write_text(lines.partition("\n")[0])
    report("`parse` on one sentence: seconds", command_seconds(*parse)[0])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(sys.argv[1] if sys.argv[1:] else name)
        folder.mkdir(exist_ok=True)
        main(Path(name), folder)
