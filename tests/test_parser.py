"""The transition-based parser, through the API and the command line."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import syntagma
from cases.parsing import TREES, conllu, treebank
from syntagma.parsing import search

NETWORK = Path(__file__).parent / "saved" / "parser-network.model"
GIVEN = """\
# sent_id = a
1-2	Adafed	_	_	_	_	_	_	_	_
1	Ada	Ada	X	NNP	_	_	_	_	NER=B-PER
2	fed	feed	_	_	Tense=Past	_	_	_	_
2.1	gap	_	VERB	_	_	_	_	2:conj	_
3	the	_	_	_	_	0	root	_	_
4	owl	_	_	_	_	_	_	_	SpaceAfter=No

"""


@pytest.fixture(scope="module")
def parser():
    return syntagma.Parser.train(syntagma.parse_conllu(treebank()), threads=1)


@pytest.fixture(scope="module", params=["templates", "network"])
def either(request, parser):
    return parser if request.param == "templates" else syntagma.load(NETWORK)


@pytest.fixture
def command(invoke, parser, tmp_path, monkeypatch):
    """Run the command line in this process, in a folder that holds `model`."""
    monkeypatch.chdir(tmp_path)
    parser.save("model")

    def command(*arguments, stdin=""):
        result = invoke(*arguments, stdin=stdin)
        assert result.exit_code == 0, result.output
        return result

    return command


@pytest.mark.parametrize("beam", [None, 4])
def test_it_learns_tags_and_trees(either, beam):
    parse = either.parse("the hen fed Bob in town", beam=beam)
    assert parse.tags == ["DET", "NOUN", "VERB", "PROPN", "ADP", "NOUN"]
    assert parse.heads == [2, 3, 0, 3, 6, 3]
    assert parse.relations == ["det", "nsubj", "root", "obj", "case", "obl"]
    assert -3 < parse.score < 0


def test_a_non_projective_tree_is_lifted_counted_and_learned():
    tree = conllu("a/D/2/det man/N/3/nsubj arrived/V/0/root who/P/5/nsubj smiled/V/2/acl")
    parser = syntagma.Parser.train([syntagma.parse_conllu(tree)] * 2)
    counts = parser.info()["training"]
    assert (counts["sentences"], counts["lifted_trees"], counts["lifted_arcs"]) == (2, 2, 2)
    assert parser.parse("a man arrived who smiled").heads == [2, 3, 0, 5, 3]


@given(
    st.lists(st.lists(st.sampled_from(["the", "owl", "saw", "?!", "", "a b", "é"]), max_size=9), max_size=4),
    st.sampled_from([1, 2, 7]),
)
def test_every_result_is_a_projective_tree_whatever_its_neighbours(either, sentences, beam):
    """P04."""
    parses = either.parse_many(sentences, beam=beam)
    assert parses == [either.parse(sentence, beam=beam) for sentence in sentences]
    for parse in filter(lambda parse: parse.words, parses):
        assert syntagma.is_tree(parse.heads) and syntagma.is_projective(parse.heads)
        assert [name == "root" for name in parse.relations] == [head == 0 for head in parse.heads]


def test_a_very_long_sentence_is_one_tree_and_changes_no_other(either, monkeypatch):
    """P05."""
    monkeypatch.setattr(either, "batch_words", 1000)
    sentences = ["Ada saw the fox .", "and then the boat drifted on " * 1000, "", "Bob met the hen .", ""]
    first, long, _, last, _ = either.parse_many(sentences, threads=2)
    assert len(long.heads) == 6000 and syntagma.is_tree(long.heads)
    assert [first, last] == either.parse_many(sentences[::3])


def test_a_sentence_too_long_for_the_beam_gets_a_narrower_one(parser, monkeypatch, caplog):
    short, long = "Ada saw the owl in town", "the owl saw " * 20
    expected = [parser.parse(short, beam=8), parser.parse(long), parser.parse(short, beam=8)]
    monkeypatch.setattr(search, "beam", beam := Mock(wraps=search.beam))
    monkeypatch.setattr("syntagma.parsing.model.LONGEST", 100)
    assert parser.parse_many([short, long, short], beam=8) == expected
    assert [(call.args[1].tolist(), call.args[2]) for call in beam.call_args_list] == [([0, 6], 8)] * 2
    assert "60 words, too many for a beam of 8" in caplog.text


def test_a_tree_in_conllu_is_explained_by_the_oracle(parser):
    working = parser.explain(conllu("Dogs/N/2/nsubj bark/V/0/root"))
    assert working.answer == "SHIFT, SHIFT, LEFTARC nsubj, RIGHTARC root"
    assert parser.explain(GIVEN).answer == parser.explain("Ada fed the owl").answer


def test_accents_may_be_composed_or_not():
    trees = conllu("é/A/0/root x/B/1/dep", "e/C/2/dep x/B/0/root") * 5
    parser = syntagma.Parser.train(syntagma.parse_conllu(trees))
    assert parser.parse("e\u0301 x")[:3] == (["e\u0301", "x"], ["A", "B"], [0, 1])


@pytest.mark.parametrize("tree", ["Yes/INTJ/0/root", "a/_/2/_ b/_/0/_"])
def test_the_barest_treebanks_train(tree):
    gold = syntagma.parse_conllu(conllu(tree))
    parser = syntagma.Parser.train(gold, dev=gold)
    assert parser.info()["dev"]["uas"] == 1
    assert ("upos" in parser.info()["dev"]) == ("INTJ" in tree)
    assert syntagma.is_tree(parser.parse("one two three").heads)


def test_scores_come_from_the_parsers_own_answers(parser):
    wrong = "Ada/NOUN/2/obj saw/VERB/0/root the/DET/4/det owl/NOUN/2/obj ./PUNCT/4/punct"
    scores = parser.evaluate(syntagma.parse_conllu(conllu(wrong)), beam=2)
    assert (scores["upos"], scores["uas"], scores["las"]) == (0.8, 0.8, 0.6)


@pytest.mark.parametrize("beam", [1, 3])
def test_the_working_is_that_of_the_parse(either, beam):
    parse, working = (verb("Ada saw the zebu in town", beam=beam) for verb in (either.parse, either.explain))
    assert working.score == parse.score == pytest.approx(working.total())
    assert [row[3] for row in working["Tree"].rows] == parse.heads
    arcs = {row[4] for row in working["Moves"].rows} - {None}
    names = ["ROOT", *parse.words]
    assert arcs == {f"{names[head]} → {word}" for head, word in zip(parse.heads, parse.words, strict=True)}
    assert "400 rows" in either.explain("owl " * 300)["Moves"].omitted


def test_mistakes_get_their_cause(parser):
    bank = syntagma.parse_conllu(treebank())
    for call, cause in [
        (lambda: parser.parse("a", beam=0), "cannot be 0 wide"),
        (lambda: parser.explain(treebank()), "37 sentences"),
        (lambda: parser.parse([["a"]]), "a list of strings"),
        (lambda: parser.parse_many("a b"), "one string"),
        (lambda: parser.explain(""), "0 words"),
        (lambda: parser.explain("a b", heads="0"), "2 words and 1 heads"),
        (lambda: parser.explain("a b", heads="0 x"), "head of word 2 is 'x'"),
        (lambda: parser.explain("a", relations="root"), "heads too"),
        (lambda: syntagma.Parser.train([]), "nothing to train on"),
        (lambda: syntagma.Parser.train(syntagma.parse_conllu("")), "no sentences"),
        (lambda: syntagma.Parser.train(syntagma.parse_conllu(GIVEN)), ":3: the word 'Ada' has no HEAD"),
        (lambda: syntagma.Parser.train(bank, method="crf"), "templates or network"),
        (lambda: syntagma.Parser.train(bank, epochs=0), "1 or more"),
    ]:
        with pytest.raises(syntagma.SyntagmaError, match=cause):
            call()


def test_a_table_that_a_kernel_could_not_trust_is_refused(parser, tmp_path):
    file = parser.to_file()
    changed = [replace(file, arrays=file.arrays | {"kinds": np.zeros(3, np.int8)})]
    for templates in ([], ["s4.tag"], ["s1"], ["distance.tag"], ["+".join(["s1.tag"] * 5)]):
        scorer = file.settings["scorer"] | {"kinds": templates}
        changed.append(replace(file, settings=file.settings | {"scorer": scorer}))
    for damaged in changed:
        damaged.write(tmp_path / "model")
        with pytest.raises(syntagma.ModelError, match="do not fit together"):
            syntagma.load(tmp_path / "model")


def test_a_network_parses_without_pytorch():
    code = "import sys, syntagma; syntagma.load(sys.argv[1]).parse('a b'); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code, NETWORK], check=True)


def test_train_evaluate_and_explain_commands(command):
    Path("bank.conllu").write_text(treebank())
    trained = command("train", "parser", "bank.conllu", "-o", "new", "--dev", "bank.conllu", "--threads", "1")
    assert "Lifted 1 non-projective arcs, in 1 of 37 trees." in trained.stderr
    scores = json.loads(command("evaluate", "new", "bank.conllu", "--beam", "4", "--format", "json").stdout)
    assert 0.98 < scores["las"] < 1
    assert (
        "Answer: Ada/PROPN/2/nsubj saw/VERB/0/root" in command("explain", "new", "Ada saw the owl .").stdout
    )
    oracle = command("explain", "new", "Dogs bark", "--heads", "2 0", "--relations", "nsubj root").stdout
    assert "Answer: SHIFT, SHIFT, LEFTARC nsubj, RIGHTARC root" in oracle


def test_parse_writes_valid_conllu_in_any_number_of_blocks(command, validate, monkeypatch):
    lines = "Ada  saw the owl .\n\nthe fox met Bob in town\n" * 3
    output = command("parse", "model", "--beam", "2", stdin=lines).stdout
    assert output.startswith("# newdoc id = 1\n# sent_id = 1\n# text = Ada saw the owl .\n")
    rows = "".join(line for line in output.splitlines(keepends=True) if not line.startswith("#"))
    assert rows == conllu(TREES[0].format("Ada", "saw", "owl"), TREES[1].format("Bob", "met", "fox")) * 3
    validate(output)
    monkeypatch.setattr(syntagma.Parser, "batch_words", 1)
    assert command("parse", "model", "--threads", "2", stdin=lines).stdout == output
    assert command("parse", "model", stdin="\n\n").stdout == ""


def test_parse_keeps_all_else_in_conllu(command):
    Path("given.conllu").write_text(GIVEN)
    output = command("parse", "model", "given.conllu").stdout
    assert output == command("parse", "model", "--input", "conllu", stdin=GIVEN).stdout
    Path("given.txt").write_text(GIVEN)
    assert (
        output
        == command("parse", "model", "given.txt").stdout
        == command("parse", "model", stdin=GIVEN).stdout
    )
    assert "\tsent_id\t" in command("parse", "model", "--input", "lines", stdin=GIVEN).stdout
    before, after = ([line.split("\t") for line in text.splitlines()] for text in (GIVEN, output))
    assert [(row[3], row[6], row[7]) for row in after if row[0].isdigit()] == [
        ("PROPN", "2", "nsubj"),
        ("VERB", "0", "root"),
        ("DET", "4", "det"),
        ("NOUN", "2", "obj"),
    ]
    for old, new in zip(before, after, strict=True):
        assert all(
            old[at] == new[at] for at in range(len(old)) if at not in (3, 6, 7) or not old[0].isdigit()
        )


def test_a_real_treebank_with_many_non_projective_trees(data):
    train, dev = (next(data.glob(f"ud/la_circse-ud-{part}.conllu*")) for part in ("train", "dev"))
    info = syntagma.Parser.train(train, dev=dev, threads=1).info()
    assert round(100 * info["training"]["lifted_trees"] / info["training"]["sentences"]) == 64
    assert info["dev"]["las"] > 0.35
