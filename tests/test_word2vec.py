"""word2vec's formats, and files of word pairs and analogies."""

import struct
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import syntagma
from syntagma import SyntagmaError, Vectors
from syntagma.formats.word_questions import read_questions

each_format = pytest.mark.parametrize("name", ["v.vec", "v.bin", "v.bin.gz"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("files")


@each_format
def test_words_that_the_format_cannot_hold_are_refused_by_name(name, tmp_path):
    """P21."""
    with pytest.raises(SyntagmaError, match="'ice cream', ''"):
        Vectors(["plain", "ice cream", "", "10\u00a0kg"], np.eye(4)).export(tmp_path / name)
    assert list(tmp_path.iterdir()) == []
    Vectors(["plain", "10\u00a0kg"], np.eye(2)).export(tmp_path / name)
    assert syntagma.load(tmp_path / name).words == ["plain", "10\u00a0kg"]


@each_format
@given(
    st.dictionaries(
        st.text(st.characters(codec="utf-8", exclude_characters=" \t\n\v\f\r\0"), min_size=1),
        st.tuples(*[st.floats(-(2.0**50), 2.0**50, width=32)] * 3),
        min_size=1,
    )
)
def test_what_is_written_reads_back(folder, name, table):
    vectors = Vectors(table, list(table.values()))
    vectors.export(folder / name)
    read = Vectors.read(folder / name)
    assert (read.words, read.matrix.tobytes()) == (vectors.words, vectors.matrix.tobytes())


@pytest.mark.parametrize("name", ["v.vec", "v.bin"])
def test_gensim_reads_our_files_and_we_read_its(name, tmp_path):
    keyed, binary = pytest.importorskip("gensim.models").KeyedVectors, name == "v.bin"
    ours = Vectors([f"é{n}" for n in range(9000)], np.random.default_rng(0).normal(size=(9000, 32)))
    ours.export(tmp_path / name)
    keyed.load_word2vec_format(tmp_path / name, binary=binary).save_word2vec_format(
        tmp_path / name, binary=binary
    )
    read = Vectors.read(tmp_path / name)
    assert read.words == ours.words and (read.matrix == ours.matrix).all()


@pytest.mark.parametrize(
    "text",
    [
        "a 1 2\n# -3e0 .5",
        "\ufeff2 2\r\na 1 2 \r\n\r\n# -3 0.5 \r\n",
        "a\t1\t2\n#\t-3\t0.5\n",
        "3 2\na 1 2\n# -3 .5\na 0 0",
    ],
)
def test_text_as_others_write_it(text, tmp_path):
    (tmp_path / "v.vec").write_bytes(text.encode())
    read = Vectors.read(tmp_path / "v.vec")
    assert (read.words, read.matrix.tolist()) == (["a", "#"], [[1, 2], [-3, 0.5]])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("v.vec", b"", "empty"),
        ("v.vec", b"3 2\na 1 2\n", ":1: it promises 3 words, and the file has 1"),
        ("v.vec", b"a 1 2\nb 1 2\nice cream 1 2\n", ":3: 'ice' is followed by 3 fields"),
        ("v.vec", b"2 2\na 1 2\nb\n", ":3: 'b' is followed by 0 fields"),
        ("v.vec", b"2 2\na 1 2\nb 1 nan\n", ":3: the vector of 'b'"),
        ("v.bin", b"a 1 2\n", "name it .vec"),
        ("v.bin", b"2 2\na 0.1 0.2\nb 0.3 0.4\n", "not binary"),
        ("v.bin", b"2 1\na " + struct.pack("<f", 1) + b"\nb \0\0", "2 words"),
        ("v.bin", b"1 1\n\xff " + struct.pack("<f", 1), "not UTF-8"),
        ("v.bin", struct.pack("<ii", 793712314, 12), "fastText"),
    ],
)
def test_a_faulty_file_gets_its_cause(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(SyntagmaError, match=message):
        syntagma.load(tmp_path / name)


@given(
    st.lists(
        st.sampled_from(["1", "2", "a", " ", " ", "\n", "\t", ",", ";", ":", '"', "#", "\xa0", "e99", "."])
    )
)
def test_any_file_is_read_or_refused(folder, pieces):
    for name, read in {"v.vec": Vectors.read, "v.bin": Vectors.read, "pairs": read_questions}.items():
        (folder / name).write_text("".join(pieces), "utf-8")
        with suppress(SyntagmaError):
            assert read(folder / name).words


@pytest.mark.parametrize(
    "text",
    [
        "# Word 1\tWord 2\tHuman (mean)\nold\tnew\t1.5\ntiger\tcat\t7\n",
        "old new 1.5\n\ntiger  cat 7",
        '\ufeffWord 1,Word 2,Human (mean),1,2\r\n"old","new",1.5,1,2\r\ntiger,cat,7,8,6\r\n,,,,\r\n',
        "Judgements of May 2020\n\nfirst;second;score\nold;new;1,5\ntiger;cat;7\n",
        "word1\tword2\tPOS\tconc\tSimLex999\nold\tnew\tA\t2.7\t1.5\ntiger\tcat\tN\t5\t7\n",
        "score,b,a\n1.5,old,new\n7,tiger,cat\n",
        ",word1,word2,similarity\n0,old,new,1.5\n1,tiger,cat,7\n",
    ],
)
def test_pairs_as_people_save_them(text, tmp_path):
    (tmp_path / "pairs").write_bytes(text.encode())
    words, scores = read_questions(tmp_path / "pairs")
    assert (words, scores.tolist()) == ([["old", "new"], ["tiger", "cat"]], [1.5, 7])


def test_analogies_and_faults(tmp_path):
    path = tmp_path / "questions"
    path.write_text(": one, two\na b c d\n\n: more\ne\tf\tg\th\n")
    assert read_questions(path) == ([list("abcd"), list("efgh")], ["one, two", "more"])
    faults = {
        "a b c d\na b c\n": ":2: this line has 3",
        "a b 1\nc d x\ne f 2\n": ":2: column 'score' holds 'x'",
    }
    for text, message in (
        faults | {"a b n/a\nc d 1\ne f 2\n": ":1: column", "# none\n": "no questions"}
    ).items():
        path.write_text(text)
        with pytest.raises(SyntagmaError, match=message):
            read_questions(path)
