"""Reading and writing files. On both sides, tables are Python's lists, and writes reach the disk."""

import csv
import gzip
import os
from functools import partial
from itertools import cycle, islice

import syntagma
from benchmarks.inputs import UNSEEN, lines_of, made, paragraphs, scratch, text_of, unpacked, write_lines
from benchmarks.race import Race

ROWS, HEADER = 100_000, ["id", "text", "label"]

CHECKS = (
    "Finding and checking the cells is a third of our time. The rest decodes the file, and rebuilds the "
    "document's text and each word's offsets, which the peers do not give."
)
WIDE = (
    "Columns hold 32-bit code points, which is what the models read. Joining them and narrowing the result "
    "to UTF-8 is most of our time for CoNLL-U; JSON also escapes each distinct value in Python."
)
WALK = "Both sides visit each node in Python. Ours does not recurse, so that any depth can be written."
CALLS = "A document's columns and text take some dozens of NumPy calls, however short it is."
LINES = "Python still visits each line once, though it splits only those that it has not seen."
SNIFFING = (
    "The separator, the header and any row of totals are worked out from the rows; the peer is told them."
)
LIBRARIES = (
    "Cells pass through Python's `csv` and `json`, calamine or XlsxWriter, and each is checked: for "
    "a formula, a missing key or its type. Polars is compiled throughout."
)


def bosque():
    return unpacked("ud/pt_bosque-ud-train.conllu")


def diseases():
    return unpacked("ner/bc5cdr-train.tsv")


def one_sentence():
    return text_of("ud/pt_bosque-ud-dev.conllu").split("\n\n")[3] + "\n\n"


def prose():
    return "\n".join(paragraphs("blog_18f"))


def columns(rows=ROWS):
    """Return Banking77 over and over, with an id for each row, and no two texts alike."""
    pairs = list(csv.reader(text_of("classify/banking77-train.csv").splitlines(keepends=True)))[1:]
    texts, labels = zip(*islice(cycle(pairs), rows), strict=True)
    ids = list(map(str, range(rows)))
    return [ids, [f"{' '.join(text.split())} {id}" for text, id in zip(texts, ids, strict=True)], [*labels]]


def our_table(rows=ROWS):
    from syntagma.formats.records import Table

    return Table("", HEADER, columns(rows), range(rows))


@made(".{0}")
def table(path, suffix, rows=ROWS):
    if suffix == "txt":
        write_lines(path, map("__label__{2} {1}".format, *columns(rows)))
    else:
        {"csv": by_csv, "jsonl": by_orjson, "xlsx": by_xlsxwriter}[suffix](columns(rows), path)


@made(".jsonl")
def sentences(path):
    syntagma.write_documents(syntagma.read_conllu(bosque()), path)


@made(".mrg")
def treebank(path):
    import nltk

    path.write_text(nltk.corpus.treebank.raw(), "utf-8")


@made(".cfg")
def grammar(path):
    import nltk

    path.write_text(nltk.data.load("grammars/large_grammars/commandtalk.cfg", "text"), "utf-8")


@made(".txt.gz")
def legacy(path):
    path.write_bytes(gzip.compress("\r\n".join(paragraphs(UNSEEN)).encode("cp1252", "replace"), 6))


def job(function, *makers, **options):
    """Return a side that makes its arguments, untimed, and then calls the function."""
    return lambda: partial(function, *(make() for make in makers), **options)


def repeated(function, make, times):
    return job(lambda argument: [function(argument) for _ in range(times)], make)


def saving(write, make, name):
    """Return a side that writes what `make` gives. A peer's file is synced, as ours are."""

    def save(content, path):
        write(content, path)
        with path.open() as file:
            os.fsync(file)
        return path

    return job(save, make, lambda: scratch(name))


def public(name):
    return lambda *arguments: getattr(syntagma, name)(*arguments)


def udpipe_sentences(text):
    from ufal import udpipe

    reader, found = udpipe.InputFormat.newConlluInputFormat(), []
    reader.setText(text)
    while reader.nextSentence(sentence := udpipe.Sentence()):
        found.append(sentence)
    return found


def udpipe_read(path):
    return udpipe_sentences(path.read_text("utf-8"))


def udpipe_write(sentences, path):
    from ufal import udpipe

    path.write_text(
        "".join(map(udpipe.OutputFormat.newConlluOutputFormat().writeSentence, sentences)), "utf-8"
    )


def rustling_read(path):
    import rustling

    return rustling.conllu.CoNLLU.from_files([path], parallel=False)


def rustling_parse(text):
    import rustling

    return rustling.conllu.CoNLLU.from_strs([text], parallel=False)


def rustling_write(corpus, path):
    path.write_text(corpus.to_strs()[0], "utf-8")


def rustling_tagged(path):
    words = [[t for t in each.tokens() if t.id.isdigit()] for each in rustling_read(path).sentences()]
    return [[t.form for t in each] for each in words], [[t.upos for t in each] for each in words]


def nltk_tagged(path):
    import nltk

    nltk.data.path.append(folder := str(path.parent))  # its readers open only the folders listed there
    reader = nltk.corpus.reader.ConllCorpusReader(folder, path.name, ("words", "pos"))
    return [sentence for sentence in reader.tagged_sents()]  # noqa: C416, since `list` would read it twice


def nltk_trees(path):
    from nltk import Tree

    return list(Tree.fromstring(f"(FILE {path.read_text('utf-8')})"))


def nltk_grammar(path):
    from nltk.grammar import read_grammar, standard_nonterm_parser

    return read_grammar(path.read_text("utf-8"), standard_nonterm_parser)[1]


def our_grammar(path):
    from syntagma.formats.grammars import parse_grammar

    return parse_grammar(path.read_text("utf-8")).rules


def our_lines(path):
    from syntagma.formats.lines import read_lines

    return list(read_lines(syntagma.File(path, "cp1252")))


def gzip_lines(path):
    with gzip.open(path, "rt", encoding="cp1252") as file:
        return file.read().split("\n")


def our_gzip(text, path):
    from syntagma.formats.lines import write_texts

    write_texts([text], path)


def by_gzip(text, path):
    path.write_bytes(gzip.compress(text.encode(), 6))


def csv_read(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def polars_read(path):
    import polars

    frame = polars.read_csv(path, infer_schema=False) if path.suffix == ".csv" else polars.read_ndjson(path)
    return frame.to_dict(as_series=False)


def orjson_read(path):
    import orjson

    return list(map(orjson.loads, path.read_bytes().splitlines()))


def calamine_read(path):
    from python_calamine import CalamineWorkbook

    return CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python()


def split_labels(path):
    return [line.removeprefix("__label__").split(" ", 1) for line in lines_of(path)]


def by_csv(cells, path):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([HEADER, *zip(*cells, strict=True)])


def by_polars(cells, path):
    import polars

    frame = polars.DataFrame(cells, HEADER, orient="col")
    (frame.write_csv if path.suffix == ".csv" else frame.write_ndjson)(path)


def orjson_write(records, path):
    import orjson

    path.write_bytes(b"\n".join(map(orjson.dumps, records)) + b"\n")


def by_orjson(cells, path):
    orjson_write(({"id": a, "text": b, "label": c} for a, b, c in zip(*cells, strict=True)), path)


def by_xlsxwriter(cells, path):
    from xlsxwriter import Workbook

    with Workbook(path, {"strings_to_numbers": True}) as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([HEADER, *zip(*cells, strict=True)]):
            sheet.write_row(at, 0, row)


def by_pyexcelerate(cells, path):
    from pyexcelerate import Workbook

    book = Workbook()
    book.new_sheet("Sheet1", data=[HEADER, *zip(map(int, cells[0]), *cells[1:], strict=True)])
    book.save(path)


def reading_table(name, suffix, peers, rows=ROWS, calls=1, target=1, limit=LIBRARIES):
    path = partial(table, suffix, rows)
    sides = {peer: repeated(read, path, calls) for peer, read in peers.items()}
    return Race(name, repeated(public("read_table"), path, calls), sides, calls, target=target, limit=limit)


def writing_table(name, file, peers):
    sides = {peer: saving(write, columns, file) for peer, write in peers.items()}
    rows = "rows", lambda path: len(syntagma.read_table(path))
    return Race(
        name, saving(public("write_table"), our_table, file), sides, judge=rows, target=1, limit=LIBRARIES
    )


RACES = [
    Race(
        "Read 170,000 words of CoNLL-U",
        job(public("read_conllu"), bosque),
        {"rustling": job(rustling_read, bosque), "UDPipe": job(udpipe_read, bosque)},
        limit=CHECKS,
    ),
    Race(
        "Read one sentence of CoNLL-U",
        repeated(public("parse_conllu"), one_sentence, 200),
        {
            "rustling": repeated(rustling_parse, one_sentence, 200),
            "UDPipe": repeated(udpipe_sentences, one_sentence, 200),
        },
        calls=200,
        limit=CALLS,
    ),
    Race(
        "Write 170,000 words of CoNLL-U",
        saving(public("write_documents"), lambda: syntagma.read_conllu(bosque()), "a.conllu"),
        {
            "rustling": saving(rustling_write, lambda: rustling_read(bosque()), "a.conllu"),
            "UDPipe": saving(udpipe_write, lambda: udpipe_read(bosque()), "a.conllu"),
        },
        limit=WIDE,
    ),
    Race(
        "Write them as JSON Lines",
        saving(public("write_documents"), lambda: syntagma.read_conllu(bosque()), "a.jsonl"),
        {"orjson, given the objects": saving(orjson_write, lambda: orjson_read(sentences()), "a.jsonl")},
        target=0.5,
        limit=WIDE,
    ),
    Race(
        "Read their forms and tags as lists",
        job(public("read_tagged"), bosque),
        {"rustling": job(rustling_tagged, bosque)},
        judge=("words", lambda found: sum(map(len, found[0]))),
    ),
    Race(
        "Read 120,000 words in tag columns",
        job(public("read_tagged"), diseases),
        {"NLTK": job(nltk_tagged, diseases)},
        limit=LINES,
    ),
    reading_table("Read 100,000 rows of CSV", "csv", {"Polars": polars_read, "`csv.reader`": csv_read}),
    reading_table(
        "Read 100 rows of CSV",
        "csv",
        {"Polars": polars_read, "`csv.reader`": csv_read},
        100,
        50,
        limit=SNIFFING,
    ),
    reading_table("Read 100,000 JSON Lines", "jsonl", {"Polars": polars_read, "orjson": orjson_read}),
    reading_table("Read 100,000 fastText lines", "txt", {"`str.split`": split_labels}, target=0.5, limit=""),
    reading_table("Read 100,000 rows of xlsx", "xlsx", {"calamine": calamine_read}),
    writing_table("Write 100,000 rows of CSV", "a.csv", {"Polars": by_polars, "`csv.writer`": by_csv}),
    writing_table("Write 100,000 JSON Lines", "a.jsonl", {"Polars": by_polars, "orjson": by_orjson}),
    writing_table("Write 100,000 rows of xlsx", "a.xlsx", {"PyExcelerate": by_pyexcelerate}),
    Race(
        "Read 3,900 bracketed trees",
        job(public("read_trees"), treebank),
        {"NLTK": job(nltk_trees, treebank)},
        judge=("trees", len),
    ),
    Race(
        "Write them",
        job(lambda trees: list(map(str, trees)), lambda: syntagma.read_trees(treebank())),
        {"NLTK": job(lambda trees: [t.pformat(margin=10**9) for t in trees], lambda: nltk_trees(treebank()))},
        limit=WALK,
    ),
    Race(
        "Read a grammar of 29,000 rules",
        job(our_grammar, grammar),
        {"NLTK": job(nltk_grammar, grammar)},
        judge=("rules", len),
    ),
    Race(
        "Read 7 MB of gzipped cp1252 text",
        job(our_lines, legacy),
        {"`gzip.open`": job(gzip_lines, legacy)},
        judge=("lines", len),
        target=1,
    ),
    Race(
        "Write 2 MB of gzipped text",
        saving(our_gzip, prose, "a.gz"),
        {"`gzip.compress`": saving(by_gzip, prose, "a.gz")},
        judge=("MB", lambda path: path.stat().st_size / 1e6),
        target=1,
    ),
]
