"""Fuzz the readers with Atheris. Each must give a result or a SyntagmaError, and soon.

    pip install atheris
    python fuzz/readers.py -max_total_time=240     # any of libFuzzer's options
    python fuzz/readers.py crash-1a2b...           # run one input again

An input's first byte chooses the reader, and the rest is the file. The seeds are the files in examples/.
"""

import gc
import inspect
import logging
import os
import re
import sys
import tempfile
import zipfile
from pathlib import Path

import atheris

WORK = Path(tempfile.gettempdir(), "syntagma-fuzz")  # kept, so that a run goes on from the last
EXAMPLES = Path(__file__).parents[1] / "examples"
os.environ |= {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(WORK / "kernels")}

import syntagma  # noqa: E402
from syntagma.core.files import read_text  # noqa: E402
from syntagma.formats import (  # noqa: E402
    annotations,
    answers,
    arpa,
    brackets,
    collections,
    columns,
    conllu,
    examples,
    grammars,
    jsonl,
    judgements,
    ratings,
    records,
    word2vec,
    word_questions,
)


def ngrams(path):
    reader = arpa.ArpaReader(path)
    return [list(reader.entries(n)) for n in range(1, len(reader.sizes) + 1)]


def table(path):
    for part in records.read_tables(path, 3):
        part.format("table.csv"), part.format("table.jsonl")


def workbook(path):
    """The file is the XML of the cells, since a zip archive seldom survives a change."""
    with zipfile.ZipFile(BOOK) as sound, zipfile.ZipFile(WORK / "a.xlsx", "w") as changed:
        for name in sound.namelist():
            cells = b"<worksheet><sheetData>%b</sheetData></worksheet>" % path.read_bytes()
            changed.writestr(name, cells if name.endswith("sheet1.xml") else sound.read(name))
    table(WORK / "a.xlsx")


def parses(path):
    document = conllu.read_conllu(path, trees=True)
    syntagma.format_json(document), syntagma.format_conllu(document)


def text(parse):
    return lambda path: parse(read_text(path))


ARPA = rb"""\data\
ngram 1=3
ngram 2=1

\1-grams:
-99 <s> -0.5
-0.3 rain -1e-2
-inf </s>

\2-grams:
-0.1 <s> rain

\end\
"""
SENTENCE = syntagma.format_json(syntagma.read_conllu(EXAMPLES / "dev.conllu")).partition("\n")[0].encode()
BOOK = WORK / "sound.xlsx"
CELLS = b'<row r="1"><c r="A1" t="inlineStr"><is><t>text</t></is></c><c r="B1" t="b"><v>1</v></c></row>'
CELLS += b'<row r="2"><c r="A2" s="1"><v>45000.5</v></c><c t="e"><v>#N/A</v></c><c r="C2"><v>7</v></c></row>'
ROLES = dict.fromkeys(("user", "item", "label"))

# The name that the file is given, its reader, and its seeds: names in examples/, or bytes.
READERS = [
    ("a.csv", table, ["tickets.csv", b"sep=;\nMay\n\nx;y\n'=a;1,5\nb;2\nTotal;3,5\n"]),
    ("a", table, ["docs.jsonl", b"__label__a one\n__label__b two\n", b'[{"text": "a"}]']),
    ("a.csv", examples.read_examples, ["tickets.csv", "reviews.csv"]),
    ("a.tsv", lambda path: examples.read_examples(path, numeric=True), ["flats.csv"]),
    ("a.jsonl", examples.read_examples, [b'{"text": "a b", "label": 1}\n{"text": "c", "label": null}\n']),
    ("a.csv", lambda path: ratings.read_ratings(path, ROLES, {}), ["ratings.csv", b"1::2::3\n"]),
    (
        "a.csv",
        lambda p: annotations.annotator_columns(annotations.read_annotations(p, None), None),
        ["answers.csv"],
    ),
    ("a", lambda p: (answers.hold_labels(p), answers.read_pair(p, p, None)), ["tickets.csv", b"a\t0.5\n"]),
    ("a", lambda path: list(collections.read_documents(path)), ["docs.jsonl", b".I 1\n.T\nOwls\n.W\nhunt\n"]),
    ("a", collections.read_queries, ["questions.csv", b"<top><num> 1 <title> owls\n</top>\n"]),
    ("a.tsv", judgements.read_judgements, ["judgements.tsv", b"q1 0 d1 2\n"]),
    ("a", lambda p: judgements.is_run(p) and judgements.read_run(p), [b"q1 Q0 d1 1 2.5 run\n"]),
    ("a", columns.read_tagged, ["entities.iob2", "dev.conllu", b"a/X b/Y\n", b'word,tag\n",",X\n']),
    ("a.conllu", parses, ["dev.conllu"]),
    ("a.jsonl", text(jsonl.parse_json), [SENTENCE]),
    ("a.mrg", lambda p: (brackets.holds_trees(p), brackets.read_parses(p, 2)), ["trees.mrg"]),
    ("a.cfg", text(grammars.parse_grammar), ["owls.pcfg", "postman.cfg", "agreement.fcfg"]),
    ("a.toml", syntagma.load, ["code_switching.toml", "email_router.toml"]),
    ("a.arpa", ngrams, [ARPA]),
    ("a.vec", word2vec.read_text, [b"2 2\nowl 0.5 -1\nfox 1e-3 2\n"]),
    ("a.bin", word2vec.read_binary, [b"1 2\nowl \0\0\x80?\0\0\0@\n"]),
    ("a.txt", word_questions.read_questions, ["word-pairs.tsv", b": capitals\na b c d\n"]),
    ("a.xml", workbook, [CELLS]),
]

# Pieces that matter to the readers. Coverage cannot lead to them, since regular expressions hide it.
RUNS = ["  ", "\t\t", "\n\n", "((", "[[", "11", "1,", "a ", "a:", "''", '""', "->", "a."]
TOKENS = [run + "\x01" for run in RUNS]
TOKENS += ["²", "٣", "ß", "İ", "e\u0301", "\xa0", "\x85", "\x1c", "\ufeff", "\\ud800", "# ", " -> ", "\\\n"]
TOKENS += ["1e999", "nan", "null", "[]", "{}", "-1", "1/0", "9" * 30, "1-2", "1.1", '""', "'="]
TOKENS += ["Total", "text", "label", "id", "title"]


def read(data):
    """Byte 1 repeats the two before it many times, which shows up time that grows with the square."""
    name, reader, _ = READERS[data[0] % len(READERS) if data else 0]
    (WORK / name).write_bytes(re.sub(rb"(?s)(..)\x01", lambda run: run[1] * 30_000, data[1:], count=1))
    try:
        reader(WORK / name)
    except syntagma.SyntagmaError as error:
        str(error)


def seed(corpus):
    corpus.mkdir(parents=True, exist_ok=True)
    syntagma.write_table(records.Table("", ["date"], [["2024-03-01"]], [1]), BOOK)
    escaped = ("".join(f"\\x{byte:02x}" for byte in token.encode()) for token in TOKENS)
    (WORK / "tokens").write_text("".join(f'"{token}"\n' for token in escaped))
    for number, (*_, seeds) in enumerate(READERS):
        for at, each in enumerate(seeds):
            if isinstance(each, str):
                each = b"".join((EXAMPLES / each).read_bytes().splitlines(keepends=True)[:16])
            (corpus / f"seed-{number}-{at}").write_bytes(bytes([number]) + each)
            read(bytes([number]) + each)  # compile now, or it would count as a hang


def instrument():
    """Only now, since Numba cannot compile instrumented code."""
    for function in filter(inspect.isfunction, gc.get_objects()):
        if str(function.__module__).startswith("syntagma.formats") and "<" not in function.__qualname__:
            atheris.instrument_func(function)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    seed(WORK / "corpus")
    instrument()
    inputs = [] if any(each[0] != "-" for each in sys.argv[1:]) else [str(WORK / "corpus")]
    options = ["-timeout=5", "-max_len=1500", f"-dict={WORK / 'tokens'}"]
    atheris.Setup([sys.argv[0], *options, *sys.argv[1:], *inputs], read)
    atheris.Fuzz()
