"""The pipeline's speed, memory and size, beside spaCy. Under four minutes, on two quiet cores.

python benchmarks/pipeline_speed.py [command] [threads] [stages] [start] [sentence] [tokens] [memory]
"""

import json
import lzma
import sys
import tempfile
from functools import cache
from pathlib import Path

from harness import SYNTAGMA, best_of, data, report, run

from syntagma.loading import ENGLISH

HERE = Path(__file__).parent
SPACY = [sys.executable, HERE / "spacy_peer.py"]
SMALL, LARGE, LARGER = 0.3, 3, 7  # megabytes
UNSEEN = (
    "blog_18f sgd squality_stories state_union topical_chat"  # the texts that the model did not learn from
)

# Writes one endless line, of sentences in which no word has come before.
NEW_WORDS = """
import sys
letters = str.maketrans("0123456789", "ghijklmnop")
for first in range(0, int(sys.argv[1]), 20):
    print(*(f"{n:x}".translate(letters) for n in range(first, first + 19)), end=". ")
"""


@cache
def paragraphs():
    files = [data(f"text/{name}.txt.xz") for name in UNSEEN.split()]
    return [line.strip() for file in files for line in lzma.decompress(file.read_bytes()).splitlines()]


def write_text(folder, megabytes):
    """Write paragraphs of blogs, dialogue, fiction, speeches and chat, each at most once."""
    size, path = int(megabytes * 1e6), folder / f"{megabytes}.txt"
    step = sum(map(len, paragraphs())) // size
    path.write_text(b"\n\n".join(paragraphs()[::step])[:size].decode(errors="ignore"))
    return path


def annotate(text, threads, *options):
    return [*SYNTAGMA, "annotate", text, "-o", text.with_suffix(".out"), "--threads", threads, *options]


def words_in(text):
    """Count the words that `annotate` has just found."""
    with text.with_suffix(".out").open() as lines:
        return sum(line.partition("\t")[0].isdigit() for line in lines)


def script(name, *arguments):
    return json.loads(run([sys.executable, HERE / name, *arguments]).stdout)


def compare(name, words, ours, theirs, at_least=None):
    report(f"{name}: words/s", words / ours)
    report(f"{name}: spaCy's words/s", words / theirs)
    report(f"{name}: times spaCy", theirs / ours, at_least=at_least)


def command(folder):
    seconds = script("pipeline_calls.py", "batches", write_text(folder, 0.06))
    batch = min(seconds, key=seconds.get)
    report("spaCy's fastest batch size", int(batch))
    for megabytes, target in ((SMALL, None), (LARGE, 10)):
        text = write_text(folder, megabytes)
        before = run(annotate(text, 1))
        theirs = run([*SPACY, text, folder / "spacy.out", batch])
        ours = (before.seconds + run(annotate(text, 1)).seconds) / 2  # the machine's speed drifts
        compare(f"{megabytes} MB, one core", words_in(text), ours, theirs.seconds, target)


def threads(folder):
    text = write_text(folder, LARGER)
    one, two = (run(annotate(text, count), cores=count) for count in (1, 2))
    report(f"{LARGER} MB, one core: words/s", words_in(text) / one.seconds)
    report(f"{LARGER} MB: two threads, times one", one.seconds / two.seconds, at_least=1.8)
    report(f"{LARGER} MB, two threads: peak MB", two.megabytes, at_most=500)


def stages(folder):
    seconds = script("pipeline_stages.py", *annotate(write_text(folder, LARGE), 1)[len(SYNTAGMA) :])
    for name, spent in seconds.items():
        report(f"% in {name}", 100 * spent / sum(seconds.values()))


def start(folder):
    first = run(annotate(write_text(folder, 0.05), 1), NUMBA_CACHE_DIR=str(folder / "cache"))
    report("first run: seconds", first.seconds, at_most=15)
    report("first run: says that it is compiling", "compiling" in first.stderr, at_least=1)
    line = write_text(folder, 0.0002)
    ours, theirs = (best_of(3, each).seconds for each in (annotate(line, 1), [*SPACY, line, "/dev/null", 1]))
    report("one line, as a command: seconds", ours)
    report("one line, as a command: spaCy's seconds", theirs)
    report("one line, as a command: times spaCy", theirs / ours, at_least=1)


def sentence(folder):
    seconds = script("pipeline_calls.py", "sentences", write_text(folder, SMALL))
    report("one sentence through the API: ms", 1000 * seconds["ours"])
    report("one sentence through the API: spaCy's ms", 1000 * seconds["spacy"])
    report("one sentence through the API: times spaCy", seconds["spacy"] / seconds["ours"], at_least=5)


def tokens(folder):
    """spaCy's tokenizer finds no sentences, and gains from its cache as a text goes on."""
    for megabytes in (SMALL, LARGE):
        text = write_text(folder, megabytes)
        ours = run(annotate(text, 1, "--only", "tokens")).seconds
        words, seconds = words_in(text), script("pipeline_calls.py", "tokens", text)
        compare(
            f"{megabytes} MB, sentences and tokens, API", words, seconds["sentences"], seconds["spacy"], 5
        )
        report(f"{megabytes} MB, `tokenize`: times spaCy", seconds["spacy"] / seconds["tokens"])
    compare(f"{LARGE} MB, --only tokens", words, ours, run([*SPACY, text, "/dev/null"]).seconds, 5)


def memory(folder):
    report("the model: MB", ENGLISH.stat().st_size / 1e6, at_most=15)
    peaks = []
    for words in (300_000, 1_200_000):
        pipe = '"$0" -c "$1" "$2" | "$0" -m syntagma annotate --any-language --threads 2 -o /dev/null'
        peaks.append(run(["sh", "-c", pipe, sys.executable, NEW_WORDS, words], cores=2).megabytes)
        report(f"{words:,} new words on one line, two threads: peak MB", peaks[-1], at_most=500)
    report("the second peak, times the first", peaks[1] / peaks[0], at_most=1.15)


if __name__ == "__main__":
    usual = command, threads, stages, start, sentence, tokens, memory
    parts = {part.__name__: part for part in usual}
    with tempfile.TemporaryDirectory() as name:
        run(annotate(write_text(Path(name), 0.05), 1))  # anything that is not compiled yet is now
        for part in [parts[each] for each in sys.argv[1:]] or usual:
            part(Path(name))
