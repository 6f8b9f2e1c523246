"""Tagged files, as people really save them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from syntagma import SyntagmaError, read_tagged, spans_of
from syntagma.text.spaces import split_words
from syntagma.text.words import Words

WORDS = [["#", "Ada", "said", '"', "1/2"], ["Oslo", ","]]
TAGS = [["O", "B-PER", "O", "O", "O"], ["B-LOC", "O"]]


def table(row, between="\n", above=""):
    sentences = (enumerate(zip(*pair, strict=True), 1) for pair in zip(WORDS, TAGS, strict=True))
    return between.join(
        above + "".join(row.format(n=n, w=w, t=t) + "\n" for n, (w, t) in rows) for rows in sentences
    )


PLAIN = table("{w}\t{t}")
CSV = table("{w},{t}").replace('",', '"""",').replace(",,", '",",')
FORMS = {
    "tabs": PLAIN,
    "spaces": table("{w}   {t} "),
    "windows": "\ufeff" + PLAIN.replace("\n", "\r\n").rstrip(),
    "blank lines": "\n\n" + table("{w}\t{t}", "\t\n \n\n"),
    "conll 2003": "-DOCSTART- -X- -X- O\n\n" + table("{w} NN B-NP {t}"),
    "numbered": table("{n}\t{w}\t{t}\t-\t-", above="# text = a b\n"),
    "remarks": table("{n}\t{w}\t{t}").replace("B-PER", "B-PER\t-\tsure").replace("B-LOC", "B-LOC\t-\tsure"),
    "confidences": table("{w}\t{t}\t0.9500"),
    "header": "Word\tTag\n" + PLAIN,
    "title": "My corpus\n\ntag\ttoken\n" + table("{t}\t{w}"),
    "commas": "word,tag\n" + CSV.replace("\n\n", "\n,\n"),
    "semicolons": table("{w};{t}").replace('";', '"""";'),
    "quoted": table('"{w}"\t"{t}"').replace('"""', '""""'),
    "sentence ids": "Sentence #\tWord\tPOS\tTag\n" + table("\t{w}\tNN\t{t}", "s2").replace("\t#", "s1\t#"),
    "slashes": '#/O Ada/B-PER said/O "/O 1/2/O\n\nOslo/B-LOC\t,/O',
    "conllu": table("{n}\t{w}\t_\tX\t_\t_\t_\t_\t_\tNER={t}", above="# sent_id = 1\n").replace("NER=O", "_"),
}


@pytest.fixture
def read(tmp_path):
    def read(text, column=None):
        (tmp_path / "data.txt").write_bytes(text.encode())
        return read_tagged(tmp_path / "data.txt", column)

    return read


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_the_same(form, read):
    assert read(FORMS[form], "NER" if form == "conllu" else None) == (WORDS, TAGS)


def test_columns_can_be_chosen(read):
    conllu = "1-2\tdu" + "\t_" * 8 + "\n1\tde\t_\tADP\tP\t_\t_\t_\t_\tLang=fr\n"
    conllu += "2\tl e\t_\tDET\tD\tCase=Acc\t_\t_\t_\t_\n"
    assert read(conllu) == ([["de", "l e"]], [["ADP", "DET"]])
    chosen = {"XPOS": ["P", "D"], 5: ["P", "D"], "Lang": ["fr", "_"], "upos+Case": ["ADP|_", "DET|Acc"]}
    assert {column: read(conllu, column)[1][0] for column in chosen} == chosen
    assert read("owls NNS owl\n", 2)[1] == read("word lemma POS\nowls owl NNS\n", "pos")[1] == [["NNS"]]
    with pytest.raises(SyntagmaError, match="no word has a value for 'Script'"):
        read(conllu, "Script")
    for column, message in ((1, "column 1 holds the words"), (7, "there is no column 7")):
        with pytest.raises(SyntagmaError, match=message):
            read(PLAIN, column)


def test_a_key_is_found_in_any_letter_case(read):
    cells = ["Lang=fr", "lang=ar", "LANG=en|Lang=de", "Slang=Yes"]
    conllu = "".join(f"{n}\tw" + "\t_" * 7 + f"\t{cell}\n" for n, cell in enumerate(cells, 1))
    assert read(conllu, "Lang")[1] == [["fr", "ar", "de", "_"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no tagged words"),
        ("a\nb\n", ":1: the words have no tags"),
        ("a\tX\nb\nc\tY\n", ":2: 'b' has no tag in column 2"),
        ("a X\nb Y\nNew York Z\n", ":3: this row has 3 columns, and the others have 2"),
        ("owls NNS owl\n", r"several columns could hold them. Choose one with --column: 2 \(NNS\), 3"),
        ("a\tO\n\tB-X\n", ":2: the tag 'B-X' has no word"),
        ("".join(f"N\tw{n}\n" for n in range(30)), "column 1 looks like tags, and column 2 like words"),
        ("a/X b/Y c/Z\nd/X e\n", ":2: 'e' is not a word with a tag"),
        ("The owl hoots at night\nA fox runs by the barn door\nIt rains\n", ":1: this looks like plain text"),
        ("the owl\na fox runs\nwe saw it there\n", ":1: this looks like plain text"),
    ],
)
def test_a_fault_is_named_with_its_line(text, message, read):
    with pytest.raises(SyntagmaError, match=message):
        read(text)


words = st.text("ab#/,;|é\u00a0字=", min_size=1, max_size=4).filter(lambda word: word == word.strip())


@given(st.lists(st.lists(st.tuples(words, st.sampled_from(["N", "V", ",", "PRP$"])), min_size=1), min_size=1))
def test_what_tag_writes_is_read_back(tmp_path_factory, sentences):
    path = tmp_path_factory.getbasetemp() / "round.tsv"
    path.write_text("".join("".join(f"{w}\t{t}\n" for w, t in row) + "\n" for row in sentences), "utf-8")
    assert read_tagged(path) == tuple([[pair[side] for pair in row] for row in sentences] for side in (0, 1))


@given(st.lists(st.text("ab \t\x0c\x00\u00a0\U0001f375")))
def test_lines_are_split_as_one_line_is(lines):
    batch = Words.split("".join(f"{line}\n" for line in lines))
    assert list(batch.column()) == [word for line in lines for word in split_words(line)]
    assert batch.offsets.tolist() == Words.of(list(map(split_words, lines))).offsets.tolist()


@pytest.mark.parametrize(
    ("name", "sentences", "entities"),
    [
        ("uner_en_ewt-dev.iob2.xz", 2001, 966),
        ("uner_en_ewt-train.iob2.xz", 12543, 7005 + 888),
        ("btc-train.conll.xz", 6338, 8779),
        ("wikigold.conll.xz", 1696, 3558),
        ("wnut17-train.conll.xz", 3394, 1975),
        ("ncbi_disease-train.tsv.xz", 5424, 5134),
    ],
)
def test_real_files_have_their_published_sizes(data, name, sentences, entities):
    _, tags = read_tagged(data / "ner" / name)
    assert (len(tags), sum(len(spans_of(row)) for row in tags)) == (sentences, entities)
