"""The CRF and the perceptron, against CRFsuite, enumeration and the textbook update."""

import math
import random
from collections import Counter
from itertools import pairwise, product

import numpy as np
import pycrfsuite
import pytest

import syntagma
from syntagma import CRF, HMM, ImpossibleSentence, Perceptron, SyntagmaError, spans_of
from syntagma.tagging.rows import Bags, Rows

SENTENCES = ["Ada Byron met Bob in New York", "Bob left Paris", "in Paris Ada met Eve Adams", "New plans met"]
TAGS = ["B-PER I-PER O B-PER O B-LOC I-LOC", "B-PER O B-LOC", "O B-LOC B-PER O B-PER I-PER", "O O O"]


def random_items(rng, length):
    return [
        {"colour": rng.choice("rgb"), "size": rng.uniform(-1, 2), "odd": rng.random() < 0.5, "bias": 1}
        for _ in range(length)
    ]


@pytest.mark.parametrize(("l1", "l2"), [(0, 1.0), (1.0, 0.1)])
def test_the_crf_finds_the_optimum_that_crfsuite_does(l1, l2, tmp_path):
    rng = random.Random(0)
    sentences = [random_items(rng, 8) for _ in range(12)]
    for items in sentences:  # CRFsuite has no weights for the ends of a sentence, so give it features
        items[0]["first"] = items[-1]["last"] = 1
    tags = [
        ["X" if item["size"] > rng.random() else rng.choice("YZ") for item in items] for items in sentences
    ]
    options = {"c1": l1, "c2": l2, "feature.possible_states": True, "feature.possible_transitions": True}
    trainer, peer = (
        pycrfsuite.Trainer("lbfgs", options | {"feature.minfreq": -99}, verbose=False),
        pycrfsuite.Tagger(),
    )
    for items, row in zip(sentences, tags, strict=True):
        trainer.append(items, row)
    trainer.train(str(tmp_path / "peer"))
    peer.open(str(tmp_path / "peer"))

    def plain(items):
        return [{key: value for key, value in item.items() if key not in ("first", "last")} for item in items]

    crf = CRF.train(map(plain, sentences), tags, l1=l1, l2=l2, margin=0, epochs=400)
    for items in sentences:
        peer.set(items)
        for at, row in enumerate(crf.marginals(plain(items))):
            assert row == pytest.approx({tag: peer.marginal(tag, at) for tag in "XYZ"}, abs=0.03)


@pytest.mark.parametrize("margin", [0, 1, 2])
def test_the_crf_finds_the_optimum_of_the_loss_with_a_margin(margin):
    """One word is an entity a quarter of the time. The loss is -p log q(z - margin) - (1 - p) log q(-z)."""
    crf = CRF.train(["a"] * 400, ["B-X", "O", "O", "O"] * 100, margin=margin, templates=["bias"], l2=0)
    sigmoid, scores = lambda z: 1 / (1 + np.exp(-z)), np.linspace(-5, 5, 2001)
    loss = -0.25 * np.log(sigmoid(scores - margin)) - 0.75 * np.log(sigmoid(-scores))
    assert crf.marginals("a")[0]["B-X"] == pytest.approx(sigmoid(scores[loss.argmin()]), abs=0.04)


def test_languages_named_by_letters_keep_their_tags():
    assert CRF.train(["my dog , mi perro"], ["E E O S S"]).tag("my dog , mi perro") == list("EEOSS")


def test_l1_removes_weights():
    sizes = [CRF.train(SENTENCES, TAGS, l1=l1).info()["weights"] for l1 in (0, 0.5)]
    assert sizes[1] < sizes[0] / 5


@pytest.mark.parametrize("averaged", [False, True])
def test_the_perceptron_makes_the_textbook_updates(averaged):
    words, gold, epochs = ["a", "b", "a", "c"], ("Y", "X", "Z", "Y"), 4

    def features(path):
        return Counter([*zip(words, path, strict=True), *pairwise(["<", *path, ">"])])

    def score(path, weights):
        return sum(weights[name] * count for name, count in features(path).items())

    paths, weights, summed = list(product("XYZ", repeat=4)), Counter(), Counter()
    for _ in range(epochs):
        guess = min(paths, key=lambda path: (-score(path, weights), path[::-1]))
        weights.update(features(gold))
        weights.subtract(features(guess))
        summed.update(weights)
    model = Perceptron.train([words], [gold], templates=["word[0]"], epochs=epochs, averaged=averaged)
    assert {tuple(path.tags): path.score for path in model.best(words, 81)} == pytest.approx(
        {path: score(path, summed) / epochs if averaged else score(path, weights) for path in paths}
    )


@pytest.mark.parametrize("scheme", ["io", "iob1", "iob2", "bilou", "bioes"])
@pytest.mark.parametrize("model", [CRF, HMM])
def test_entities_are_legal_and_their_confidence_is_their_share_of_paths(model, scheme):
    tagger, sentence = model.train(SENTENCES, TAGS, scheme=scheme), "Eve Byron Ada York"
    paths = tagger.best(sentence, 10_000)
    assert sum(path.probability for path in paths) == pytest.approx(1)
    assert all(syntagma.tags_of(spans_of(path.tags), 4, scheme) == path.tags for path in paths)
    entities = tagger.entities(sentence)
    assert [entity[:3] for entity in entities] == spans_of(tagger.tag(sentence)) != []
    for entity in entities:
        assert entity.text == " ".join(sentence.split()[entity.start : entity.end])
        shares = [path.probability for path in paths if entity[:3] in spans_of(path.tags)]
        assert entity.confidence == pytest.approx(sum(shares))
    assert tagger.annotate(["Bob left", "", sentence])[2].entities == entities
    assert tagger.evaluate(SENTENCES, TAGS, strict=True)["recall"] > 0.6


def test_ill_formed_training_tags_are_mended():
    crf = CRF.train(["Ada met Bob .", "Eve Adams"], ["B-PER O I-PER B-O", "B-PER I-PER"])
    assert crf.labels == ["B-PER", "I-PER", "O"]
    assert crf.tag("Ada met Bob .") == ["B-PER", "O", "B-PER", "O"]
    with pytest.raises(ImpossibleSentence, match="word 2, 'Bob'"):
        crf.tag("met Bob", fixed={0: "O", 1: "I-PER"})


def test_constraints_choose_the_best_path_that_meets_them():
    crf, sentence = CRF.train(SENTENCES, TAGS), "Bob met Paris"
    meets = (p.tags for p in crf.best(sentence, 999) if p.tags[0] in ("O", "B-LOC") and p.tags[2] == "I-PER")
    assert crf.tag(sentence, lexicon={"Bob": ["O", "B-LOC"]}, fixed={-1: "I-PER"}) == next(meets)
    with pytest.raises(SyntagmaError, match="no tag 'NOUN', which is given for 'Bob'"):
        crf.tag(sentence, lexicon={"Bob": "NOUN"})
    with pytest.raises(SyntagmaError, match="beyond the sentence's 3 words"):
        crf.tag(sentence, fixed={3: "O"})


def test_templates_equal_the_features_that_they_are_said_to_make():
    templates = ["bias", "Lower[-2]", "suffix2", "word[+1] + prefix1[-1]", "lower[1]+suffix1[1]"]

    def items(sentence):
        padded = [None, None, *sentence.split(), None]
        for far, before, word, after in zip(padded, padded[1:], padded[2:], padded[3:], strict=False):
            suffix, prefix = word[-2:].lower() if len(word) > 2 else "", before and before[0].lower()
            yield [
                "bias",
                f"a {far and far.lower()}",
                f"b {suffix}",
                f"c {after} {prefix}",
                f"d {after and after.lower()}",
            ]

    declared = CRF.train(SENTENCES, TAGS, templates=templates)
    spelled = CRF.train([list(items(sentence)) for sentence in SENTENCES], TAGS)
    sentence = "in new Paris ADA met Eve"
    assert declared.best(sentence, 1)[0].score == pytest.approx(
        spelled.best(list(items(sentence)), 1)[0].score, 1e-4
    )
    assert "word 3 as B-LOC: word[1]+prefix1[-1] = Ada + i" in dict(declared.explain("x in Paris Ada").parts)


def test_nested_features_are_named_as_python_crfsuite_names_them():
    item = {
        "w": "owl",
        "n": 2.5,
        "yes": True,
        "no": False,
        "in": {"x": "y", "z": {"v": 3}},
        "set": ["p", "q"],
    }
    flat = pycrfsuite.ItemSequence([item]).items()
    crf = CRF.train([flat, [{"w": "fox"}]], [["A"], ["B"]])
    assert crf.best([item], 1)[0].score == pytest.approx(crf.best(flat, 1)[0].score)
    assert crf.tag([{}, {"unseen": 1}]) == crf.tag([[], []])


def test_the_working_sets_each_tag_against_its_runner_up():
    crf = CRF.train(["time flies", "flies buzz", "time it"], ["N V", "N V", "V N"])
    working, scores = (
        crf.explain(["time", "flies"]),
        {" ".join(p.tags): p.score for p in crf.best("time flies", 4)},
    )
    step = working["Word 2, flies: V against N"]
    assert step.cell("total", "difference") == pytest.approx(scores["N V"] - scores["N N"], 1e-5)
    assert sum(row[3] for row in step.rows[:-1]) == pytest.approx(step.cell("total", "difference"))
    assert working["Paths"].results["log Z"] == pytest.approx(math.log(sum(map(math.exp, scores.values()))))


@pytest.mark.parametrize("model", [CRF, Perceptron])
def test_hundreds_of_labels_have_sparse_rows(model):
    rng = random.Random(0)
    numbers = [[rng.randrange(300) for _ in range(10)] for _ in range(200)]
    words, tags = ([[f"{mark}{n}" for n in row] for row in numbers] for mark in "wT")
    tagger = model.train(words, tags, epochs=4)
    assert tagger.evaluate(words, tags)["accuracy"] > 0.97
    assert len(tagger.weights.values) < len(tagger.features) * 300 / 20


def test_threads_learn_the_same_weights(monkeypatch):
    monkeypatch.setattr("syntagma.tagging.learning.SHARE", 1)
    rng = random.Random(0)
    words = [[f"w{rng.randrange(300)}" for _ in range(20)] for _ in range(1500)]
    tags = [[f"T{int(word[1:]) % 60}" for word in row] for row in words]
    one, three, again = (CRF.train(words, tags, epochs=1, l1=0, threads=threads) for threads in (1, 3, 3))
    assert three.to_file().to_bytes() == again.to_file().to_bytes()
    assert np.allclose(one.chain.move, three.chain.move, atol=1e-3)
    assert one.best(words[0], 1)[0].score == pytest.approx(three.best(words[0], 1)[0].score, 1e-3)
    assert one.tag_many(words * 3, threads=3) == one.tag_many(words, threads=1) * 3


@pytest.mark.parametrize("model", [CRF, Perceptron, HMM])
@pytest.mark.parametrize(
    ("sentences", "tags", "message"),
    [
        ([], [], "no words to train on"),
        ([[]], [[]], "no words to train on"),
        ([["a", "b", "c"]], [["X", "Y"]], "sentence 1 has 3 words and 2 tags"),
        ([["a"], ["b"]], [["X"]], "2 sentences and 1 lists of tags"),
        ([["a"]], [[1]], "1 is not a tag"),
        ([["a", 2]], [["X", "Y"]], "found 2"),
        ([[{"size": math.nan}]], [["X"]], "'size' has the value nan"),
        ("a b", "X Y", "a list of sentences is needed"),
        ([["a"] * 5001], [list(map(str, range(5001)))], "5,001 different tags"),
    ],
)
def test_bad_training_data_is_refused(model, sentences, tags, message):
    with pytest.raises(SyntagmaError, match=message):
        model.train(sentences, tags)


def test_misuse_is_explained():
    with pytest.raises(SyntagmaError, match=r"not trained. Call CRF.train"):
        CRF().tag(["a"])
    crf = CRF.train([["a"]], [["X"]])
    assert crf.tag([]) == []
    with pytest.raises(SyntagmaError, match="`tag_many` a list"):
        crf.tag([["a"], ["b"]])
    with pytest.raises(SyntagmaError, match="do not mark entities"):
        crf.entities("a")
    with pytest.raises(SyntagmaError, match=r"'stem\[0\]' is not a template"):
        CRF.train([["a"]], [["X"]], templates=["stem[0]"])
    with pytest.raises(SyntagmaError, match="takes a dictionary of features"):
        CRF.train([[{"a": 1}]], [["X"]]).tag(["a"])


@pytest.mark.parametrize(
    ("files", "key", "least"),
    [
        ("ud/en_ewt-ud-{}.conllu.xz", "accuracy", 0.95),
        ("ner/ncbi_disease-{}.tsv.xz", "f1", 0.80),
        ("ner/btc-{}.conll*", "f1", 0.69),
    ],
)
def test_quality_on_real_data(data, files, key, least):
    train, dev = (next(data.glob(files.format(split))) for split in ("train", "dev"))
    assert CRF.train(*syntagma.read_tagged(train)).evaluate(dev)[key] > least


@pytest.mark.parametrize("k", [1, 7, 8, 9, 24, 31])
def test_rows_add_up_as_a_dense_table_does(k):
    rng = np.random.default_rng(k)
    row, label = rng.integers(0, 40, 200), rng.integers(0, k, 200)
    rows, table = Rows.tally(row, label, 40, k).widen(rng.random(40) < 0.5), np.zeros((41, k))
    np.add.at(table, (row, label), 1)
    ids, amounts = rng.integers(-1, 40, 3000), rng.integers(-3, 4, 3000).astype(np.float32)
    bags = Bags(np.arange(0, 3001, 30), ids, amounts, rng.integers(0, 100, (50, 2)), 20)
    expected = (table[ids] * amounts[:, None]).reshape(100, 30, k).sum(axis=1)[bags.members].sum(axis=1)
    assert rows.add(bags).tolist() == expected.tolist()
    assert rows.add(bags, shared=rows.add_shared(bags)).tolist() == expected.tolist()
