"""Training pipelines on small invented treebanks."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest

import syntagma
from syntagma.pipeline.treebank import Treebank

pytest.importorskip("torch")

NOUNS, VERBS = ["owl", "fox", "cat", "dog", "hen", "rat", "pig", "cow"], ["chase", "see", "like", "hear"]
NAMES = {"Ada": "PER", "Bo": "PER", "Leeds": "LOC", "York": "LOC"}


def spaced_treebank(count, seed):
    """`Ada sees 12 500 owls al fox.`, where `al` is `a el`, and some forms have spaces inside."""
    rng, blocks = np.random.default_rng(seed), []
    for _ in range(count):
        name, verb, noun, other = (rng.choice(list(words)) for words in (NAMES, VERBS, NOUNS, NOUNS))
        amount, upos, relation = [("12 500", "NUM", "nummod"), ("ad  hoc", "ADJ", "amod")][rng.integers(2)]
        rows = [
            f"1|{name}|{name}|PROPN|_|_|2|nsubj|_|NER=B-{NAMES[name]}",
            f"2|{verb}s|{verb}|VERB|_|Tense=Pres|0|root|_|_",
            f"3|{amount}|{amount}|{upos}|_|_|4|{relation}|_|_",
            f"4|{noun}s|{noun}|NOUN|_|Number=Plur|2|obj|_|_",
            "5-6|al|_|_|_|_|_|_|_|_",
            "5|a|a|ADP|_|_|7|case|_|_",
            "6|el|el|DET|_|_|7|det|_|_",
            f"7|{other}|{other}|NOUN|_|Number=Sing|2|obl|_|SpaceAfter=No",
            "8|.|.|PUNCT|_|_|2|punct|_|_",
        ]
        blocks.append("\n".join(rows).replace("|", "\t") + "\n\n")
    return "".join(blocks)


def unspaced_treebank(count):
    """No spaces, lemmas or features."""
    rng, nouns, verbs = np.random.default_rng(0), ["แมว", "หมา", "นก", "ปลา"], ["กิน", "เห็น", "ชอบ"]
    columns = (
        "1\t{}\t_\tNOUN\t_\t_\t2\tnsubj",
        "2\t{}\t_\tVERB\t_\t_\t0\troot",
        "3\t{}\t_\tNOUN\t_\t_\t2\tobj",
    )
    template = "".join(f"{row}\t_\tSpaceAfter=No\n" for row in columns) + "\n"
    return "".join(template.format(*map(rng.choice, (nouns, verbs, nouns))) for _ in range(count))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("treebanks")
    (folder / "train.conllu").write_text(spaced_treebank(150, 0), encoding="utf-8")
    (folder / "dev.conllu").write_text(spaced_treebank(20, 1), encoding="utf-8")
    (folder / "names.iob2").write_text(
        "Acme\tB-ORG\nsees\tO\nAda\tB-PER\n\nOdd\tB-OTH\n\n" * 20, encoding="utf-8"
    )
    return folder


@pytest.fixture(scope="module")
def trained(folder, run):
    options = (
        "--dev",
        "dev.conllu",
        "--entities",
        "names.iob2",
        "--entity-types",
        "PER,ORG,LOC",
        "--threads",
        1,
    )
    result = run("train", "pipeline", "train.conllu", "-o", "a.model", *options, cwd=folder)
    assert "las " in result.stderr
    return syntagma.load(folder / "a.model")


def test_the_treebank_is_learned(trained, folder, run):
    scores = json.loads(run("evaluate", folder / "a.model", folder / "dev.conllu", "--format", "json").stdout)
    assert scores == trained.provenance["dev"]
    assert [scores[key] for key in ("words", "sentences", "alltags", "las")] == [1] * 4
    assert scores["entities"]["f1"] == 1


def test_new_words_get_lemmas_and_separate_entity_data_is_learned(trained):
    words = trained("Bo hears 12 500 elks al fox.").words
    assert [word.lemma for word in words] == ["Bo", "hear", "12 500", "elk", "a", "el", "fox", "."]
    assert [(word.text, word.start, word.end) for word in words[4:6]] == [("a", 21, 23), ("el", 21, 23)]
    assert [entity.label for entity in trained("Acme sees Ada", lines=True).entities] == ["ORG", "PER"]
    assert trained.info()["entity_types"] == ["LOC", "ORG", "PER"]


def test_p07_forms_with_spaces_survive(trained, folder):
    gold = syntagma.read_conllu(folder / "dev.conllu")
    assert {word.lemma for word in trained(gold).words} >= {"12 500", "ad  hoc"}
    assert trained.evaluate(folder / "dev.conllu", input="conllu")["lemmas"] == 1


def test_the_file_holds_no_path_of_this_machine(trained, folder):
    content = (folder / "a.model").read_bytes()
    assert b"site-packages" not in content and b"networks.py" not in content


def test_sentences_are_held_out_for_what_dev_lacks(folder):
    train = Treebank.read(folder / "train.conllu")
    names, trees = Treebank.read((), folder / "names.iob2"), Treebank.read(folder / "dev.conllu")
    assert train.with_dev(trees) == (train, trees)
    for dev, parsed, marked in [
        (Treebank.read(()), 3, 3),
        (names, 3, 40),
        (replace(trees, entities=[None] * 20), 20, 3),
    ]:
        kept, held = train.with_dev(dev)
        assert (kept.parsed, held.parsed, sum(spans is not None for spans in held.entities)) == (
            147,
            parsed,
            marked,
        )


def test_a_barely_trained_model_without_spaces_or_lemmas(tmp_path, validate, nlp):
    english = nlp("Maria flew to London.")
    (tmp_path / "train.conllu").write_text(unspaced_treebank(100), encoding="utf-8")
    nlp = syntagma.Pipeline.train(tmp_path / "train.conllu", epochs=1)
    document = nlp("แมวกิ\nนปลา")
    assert [(word.form, word.lemma, word.feats) for word in document.words] == [
        (form, None, {}) for form in ("แมว", "กิน", "ปลา")
    ]
    assert document.entities == []
    assert [e.confidence for e in nlp(english).entities] == [e.confidence for e in english.entities] != []
    validate(syntagma.format_conllu(nlp("Blue Sky Green Field Open Gate\n\n?! ... --\n\nYes")))  # P04


@pytest.mark.parametrize(
    ("treebank", "options", "message"),
    [
        ("", (), "bank.conllu: there are no sentences"),
        (spaced_treebank(2, 0).replace("\t0\troot", "\t1\troot"), (), "bank.conllu:1: .*cycle"),
        (spaced_treebank(2, 0), ("--entity-types", "ORG"), "no type 'ORG'"),
        (spaced_treebank(2, 0), ("--dev", "missing.conllu"), "missing.conllu: No such file"),
    ],
    ids=["empty", "cycle", "type", "dev"],
)
def test_faulty_data_is_refused_and_the_earlier_model_stays(treebank, options, message, tmp_path, run):
    (tmp_path / "bank.conllu").write_text(treebank)
    (tmp_path / "a.model").write_text("earlier")
    result = run("train", "pipeline", "bank.conllu", "-o", "a.model", *options, cwd=tmp_path, status=1)
    assert re.search(message, result.stderr)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.model", "bank.conllu"]
    assert (tmp_path / "a.model").read_text() == "earlier"
