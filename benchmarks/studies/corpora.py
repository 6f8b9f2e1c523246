"""What folders, JSON Lines and reruns cost, beside one big file of the same text. About a minute.

python benchmarks/corpora.py [MEGABYTES [CORES]]
"""

import json
import sys
import tempfile
from pathlib import Path

from harness import SYNTAGMA, report, run
from pipeline_speed import write_text

SMALL = 5000  # characters in a small file


def write_inputs(folder, megabytes):
    """Write the same paragraphs as one file, as small files, and as a record each."""
    paragraphs = write_text(folder, megabytes).rename(folder / "big.txt").read_text().split("\n\n")
    records = (json.dumps({"id": number, "text": text}) + "\n" for number, text in enumerate(paragraphs))
    (folder / "records.jsonl").write_text("".join(records))
    (folder / "small").mkdir()
    size = 0
    for text in paragraphs:
        with (folder / "small" / f"{size // SMALL:06}.txt").open("a") as file:
            size += file.write(f"{text}\n\n")


megabytes, cores = map(int, [*sys.argv[1:], *("7", "2")[len(sys.argv) - 1 :]])
with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    write_inputs(folder, megabytes)

    def annotate(source, output):
        options = "-o", f"{folder}/{output}", "--any-language"  # one blog post is in Spanish
        return run([*SYNTAGMA, "annotate", folder / source, *options], cores)

    annotate("small/000000.txt", "warm.conllu")
    big = annotate("big.txt", "big.conllu")
    report("one file: seconds", big.seconds)
    for title, result, most in [
        ("small files to one", annotate("small", "small.conllu"), 1.15),
        ("small files to a folder", annotate("small", "out/"), 1.25),
        ("the same again", annotate("small", "out/"), 0.2),
        ("records to CoNLL-U", annotate("records.jsonl", "records.conllu"), 1.25),
        ("records to records", annotate("records.jsonl", "out.jsonl"), None),
        ("one file to JSON Lines", annotate("big.txt", "big.jsonl"), None),
    ]:
        report(f"{title}: times as long", result.seconds / big.seconds, at_most=most)
        report(f"{title}: times the memory", result.megabytes / big.megabytes, at_most=1.5)
