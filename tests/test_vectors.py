"""Training word vectors, and asking them questions."""

import json
import lzma
import re
from collections import Counter
from itertools import permutations
from math import log

import numpy as np
import pytest

import syntagma
from syntagma import SyntagmaError, Vectors
from syntagma.core.lanes import new_table
from syntagma.vectors import counting, sampling
from syntagma.vectors.copies import Copies
from syntagma.vectors.corpus import Corpus

ROYALS = Vectors(
    ["man", "woman", "king", "queen", "King", "owl"],
    [[1, 0, 0], [0, 1, 0], [2, 0, 1], [0, 2, 1], [2, 0, 2], [-1, -1, 0]],
)


def topics(sentences, names="abcdefgh", seed=0):
    """Each sentence draws its words from one topic: a0 to a19, or b0 to b19, and so on."""
    rng = np.random.default_rng(seed)
    return [[f"{name}{n}" for n in rng.integers(20, size=8)] for name in rng.choice(list(names), sentences)]


def purity(vectors):
    found = vectors.similar_many(vectors.words, 5)
    return np.mean(
        [word[0] == other[0] for word, near in zip(vectors, found, strict=True) for other, _ in near]
    )


@pytest.mark.parametrize("cbow", [False, True])
@pytest.mark.parametrize("dimensions", [3, 16, 100])
def test_a_step_follows_the_gradient(cbow, dimensions):
    """Word 0 has the contexts 1, 2 and 4, and its negatives are 3, 4, 3, itself (which is skipped) and 1."""
    table, contexts, targets = new_table(10, dimensions), [1, 2, 4], [5, 8, 9, 8, 5, 6]
    table[:, :dimensions] = np.random.default_rng(0).normal(0, dimensions**-0.25, (10, dimensions))
    old, wanted = table.astype(float), table.astype(float)
    for inputs in [contexts] if cbow else [[context] for context in contexts]:
        hidden = old[inputs].mean(axis=0)
        for target, label in [(5, 1), (8, 0), (9, 0), (8, 0), (6, 0)]:
            error = 0.1 * (label - 1 / (1 + np.exp(-hidden @ old[target])))
            wanted[target] += error * hidden
            np.add.at(wanted, inputs, error * old[target])
    spans = [[0, 4], [1, 1], [2, 2], [3, 3]]
    plan = sampling._Plan(*(np.array(each, np.int32) for each in ([0, *contexts], spans, [targets] * 4)))
    recipe = sampling.Recipe(cbow, 3, 5, 1, 0.1, 0.0)
    sampling._descend(table, plan, recipe, 0.1, 0.1, sampling.SIGMOID, new_table(2, dimensions))
    assert abs(wanted - old).max() > 0.03
    assert table == pytest.approx(wanted, abs=2e-3)


def test_windows_stay_in_their_sentence_and_words_are_kept_at_their_odds():
    ids, ends = np.tile(np.array([0, 1, -1, 2, 0], np.int32), 2000), np.arange(5, 10_001, 5)
    recipe = sampling.Recipe(False, 2, 7, 1, 0.1, 0.0)
    plan = sampling._draw(ids, ends, np.array([2, 1, 1.0]), np.array([1, 2]), recipe, 1)
    assert plan.words.tolist() == [0, 1, 2, 0] * 2000
    assert set(map(tuple, (plan.spans - np.arange(8000)[:, None] // 4 * 4)[::4].tolist())) == {(0, 2), (0, 3)}
    assert (plan.words + 3 == plan.targets[:, [0, 8, 9, 10, 11]].T).all()
    assert set(plan.targets[:, 1:8].ravel().tolist()) == {4, 5}
    plan = sampling._draw(ids, ends, np.array([0.25, 0.5, 1]), np.array([1]), recipe, 1)
    assert np.bincount(plan.words) == pytest.approx([1000, 1000, 2000], rel=0.08)


def test_merging_adds_different_changes_and_holds_back_alike_ones():
    class Here:
        map = map

    table = new_table(8, 3)
    table[[0, 4], 2] = 1  # the axis of both halves
    copies = Copies(table, 2, 4, typical=np.array([0]))
    for shard, changes in enumerate(
        [[(1, 0, 0), (1, 0, 0), (0, 0, 1), (1, 2, 3)], [(0, 1, 0), (1, 0, 0), (0, 0, 3)]]
    ):
        names = np.array([1, 2, 3, 5][: len(changes)], np.int32)
        copies.borrow(shard, names)[names, :3] += changes
    copies.merge(Here)
    assert table[[1, 2, 3, 5], :3].tolist() == [[1, 1, 0], [1.5, 0, 0], [0, 0, 2], [1, 2, 3]]
    assert (copies.places == -1).all()


@pytest.mark.parametrize(
    "options",
    [{}, {"method": "cbow"}, {"method": "ppmi", "dimensions": 8}, {"negatives": 1}, {"negatives": 12}],
)
def test_words_of_one_topic_come_together(options):
    assert purity(Vectors.train(topics(3000), **options)) > 0.98


@pytest.mark.parametrize("method", ["skip-gram", "cbow"])
def test_threads_give_the_same_vectors_for_the_same_seed(method, monkeypatch):
    """P22, with several threads."""
    monkeypatch.setattr(sampling, "PIECE", 128)
    first, again, other = (
        Vectors.train(topics(3000), method=method, dimensions=20, threads=4, seed=seed) for seed in (1, 1, 2)
    )
    assert first.info()["training"]["threads"] == 4
    assert first.matrix.tobytes() == again.matrix.tobytes() != other.matrix.tobytes()
    assert purity(first) > 0.98


def test_a_few_words_repeated_do_not_diverge():
    assert abs(Vectors.train(["a a a b a a c a a a"] * 3000, sample=0).matrix).max() < 10


def test_ppmi_is_its_definition(monkeypatch):
    monkeypatch.setattr(counting, "_BLOCK", 7)
    sentences = [*topics(30, "ab"), ["a1"], []]
    corpus, counts = Corpus.read(sentences, 6), Counter()
    for words in ([word for word in sentence if word in corpus.words] for sentence in sentences):
        counts.update((words[i], words[j]) for i, j in permutations(range(len(words)), 2) if abs(i - j) <= 3)
    totals = {word: sum(counts[word, other] for other in corpus.words) for word in corpus.words}
    smoothed = {
        word: total**0.75 / sum(each**0.75 for each in totals.values()) for word, total in totals.items()
    }
    wanted = [
        [log(max(1, counts[w, c] / totals[w] / smoothed[c])) for c in corpus.words] for w in corpus.words
    ]
    matrix = Vectors.train(sentences, method="ppmi", window=3, min_count=6).matrix
    gram = matrix @ matrix.T  # U S Uᵀ, whose square is M Mᵀ
    assert matrix.shape == (len(corpus.words), 100)
    assert gram @ gram == pytest.approx(np.array(wanted) @ np.array(wanted).T, abs=1e-3)


def test_files_strings_and_lists_give_the_same_vectors(tmp_path):
    sentences = topics(200)
    (tmp_path / "a").write_bytes("\ufeff".encode() + "\r\n".join(map(" ".join, sentences[:50])).encode())
    (tmp_path / "b.xz").write_bytes(lzma.compress("\n\n".join(map("\t".join, sentences[50:])).encode()))
    sources = [sentences, map(" ".join, sentences), [tmp_path / "a", tmp_path / "b.xz"]]
    assert len({Vectors.train(source).to_file().to_bytes() for source in sources}) == 1
    assert Vectors.train([["ice cream", "melts"]], min_count=1).words == ["ice cream", "melts"]


@pytest.mark.parametrize("suffix", [".model", ".vec"])
def test_training_goes_on_with_new_words(suffix, tmp_path):
    Vectors.train(topics(2000, "abcd"), dimensions=20, window=3).export(tmp_path / f"old{suffix}")
    old = syntagma.load(tmp_path / f"old{suffix}")
    before = old.matrix.copy()
    text = [[word.replace("c1", "c_1") for word in words] for words in topics(2000, "cdef", seed=1)]
    new = Vectors.train([*text, ["a0", "once"]], start=old)
    assert new.words[: len(old)] == old.words and "e0" in new and "once" not in new
    assert (old.matrix == before).all() and (new["b3"] == old["b3"]).all() and (new["c3"] != old["c3"]).any()
    assert new.similar("c_1", 1)[0].word[0] == "c" and purity(new) > 0.95
    assert new.info()["training"]["window"] == (3 if suffix == ".model" else 5)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ([], {}, "no words"),
        (["owls hunt mice"], {"min_count": 5}, "no word occurs 5 times.*--min-count"),
        (["owl"] * 9, {}, "no line has two words"),
        (["a b"], {"method": "glove"}, "skip-gram, cbow, ppmi"),
        (["a b"], {"method": "ppmi", "epochs": 2}, "epochs does not apply"),
        (["a b"], {"method": "ppmi", "start": ROYALS}, "cannot go on"),
        (["a b"], {"start": ROYALS, "dimensions": 4}, "have 3 dimensions"),
        (["a b"], {"window": 0}, "window is 0"),
        (["a b"], {"rate": float("nan")}, "rate is nan"),
        (["a a a b a a c a a a"] * 3000, {"rate": 1, "sample": 0}, "diverged"),
    ],
)
def test_what_cannot_be_trained_is_refused(text, options, message):
    with pytest.raises(SyntagmaError, match=message):
        Vectors.train(text, **options)


@pytest.mark.parametrize(("window", "negatives"), [(5, 5), (2, 9)])
def test_the_size_of_skip_gram(window, negatives):
    """Case 37."""
    vectors = Vectors.train(
        [map(str, range(10_000))], min_count=1, epochs=1, window=window, negatives=negatives
    )
    size = vectors.explain("1 2")["Size"].results
    assert vectors.info()["parameters"] == size["parameters, 2·V·d"] == 2_000_000
    assert size["values for a pair, (k + 2)·d"] == {5: 700, 9: 1100}[negatives]


def test_a_tiny_text_keeps_its_rare_words():
    tiny = Vectors.train(["owls hunt mice", "foxes hunt hens"])
    assert (len(tiny.similar("owls")), tiny.info()["training"]["min_count"]) == (4, 1)
    assert "once" not in Vectors.train([*topics(1250), ["a0", "once"]], start=tiny)


def test_only_export_minds_the_suffix(invoke, tmp_path):
    invoke("train", "vectors", "-", "-o", tmp_path / "words.w2v", stdin="owls hunt mice")
    with pytest.raises(SyntagmaError, match="names no format of vectors"):
        invoke("export", tmp_path / "words.w2v", "-o", tmp_path / "words.csv")


@pytest.mark.parametrize(("size", "k"), [(5, 9), (255, 1), (1000, 1), (1000, 10), (5001, 40)])
def test_the_nearest_words_are_those_of_a_whole_sort(size, k):
    matrix = np.random.default_rng(size).normal(size=(size, 5)).astype(np.float32)
    vectors = Vectors(map(str, range(size)), matrix)
    units = matrix / np.linalg.norm(matrix.astype(float), axis=1, keepdims=True)
    wanted = [list(map(str, np.argsort(-units @ unit)[1 : k + 1])) for unit in units[-4:]]
    assert [[word for word, _ in found] for found in vectors.similar_many(vectors.words[-4:], k)] == wanted
    assert {word for word, _ in vectors.similar(vectors.words[:-3], 3)} == set(vectors.words[-3:])


def test_one_string_is_not_taken_for_its_letters():
    for method in (ROYALS.similar_many, ROYALS.embed_many):
        with pytest.raises(SyntagmaError, match="Put it in a list"):
            method("man")


def test_texts_of_any_length_and_number_are_embedded():
    assert ROYALS.embed("man " * 5000 + "king " * 5000).tolist() == [1.5, 0, 0.5]
    assert ROYALS.embed_many([]).shape == (0, 3) and Vectors(["a"], [[2]]).embed_many(["a"]).tolist() == [[2]]


def test_neighbours_analogies_and_documents():
    assert [word for word, _ in ROYALS.similar("man", 99)] == ["king", "King", "woman", "queen", "owl"]
    assert ROYALS.similar("man", 1)[0].cosine == pytest.approx(2 / 5**0.5)
    assert ROYALS.analogy("man", "woman", "king", 1)[0].word == "queen"
    assert ROYALS.embed_many(["man zebu king", "", ["owl"]]).tolist() == [
        [1.5, 0, 0.5],
        [0, 0, 0],
        [-1, -1, 0],
    ]
    assert ROYALS.explain("king queen").answer == "0.2"
    assert Vectors("abc", [[1, 1], [1, 0], [0, 1]]).explain("a").answer == "a tie between b and c"
    working = ROYALS.explain("man woman king")
    assert (working.answer, working.total()) == ("queen", pytest.approx(working.score))
    with pytest.raises(SyntagmaError, match=r"'KING' has no vector\. Try 'king' or 'King'"):
        ROYALS.similar("KING")


def test_scores_and_neighbours_equal_gensims(data, tmp_path):
    keyed = pytest.importorskip("gensim.models").KeyedVectors
    text = lzma.decompress((data / "text/gap.txt.xz").read_bytes()).decode()
    ours = Vectors.train([re.sub(r"[^\w\n]", " ", text)], dimensions=32, min_count=10, threads=1)
    ours.export(tmp_path / "v.bin")
    theirs, pairs = (
        keyed.load_word2vec_format(tmp_path / "v.bin", binary=True),
        data / "vectors/simlex999.txt",
    )
    pearson, spearman, unknown = theirs.evaluate_word_pairs(pairs)
    scores = ours.evaluate(pairs)
    assert [scores[key] for key in ("pearson", "spearman", "coverage")] == pytest.approx(
        [pearson[0], spearman[0], 1 - unknown / 100], abs=1e-4
    )
    (tmp_path / "q").write_bytes(lzma.decompress((data / "vectors/questions-words.txt.xz").read_bytes()))
    assert ours.evaluate(tmp_path / "q")["accuracy"] == pytest.approx(
        theirs.evaluate_word_analogies(tmp_path / "q")[0]
    )
    wanted = theirs.most_similar(["she", "father"], ["he"])
    assert dict(ours.analogy("he", "she", "father")) == pytest.approx(dict(wanted), abs=1e-5)
    assert "mother" in dict(wanted)


def test_the_commands(invoke, tmp_path):
    text, model, pairs = tmp_path / "text", tmp_path / "v.model", tmp_path / "pairs"
    text.write_text("\n".join(map(" ".join, topics(1500))))
    pairs.write_text("a1 a2 9\nb1 b2 8\na1 b1 1\nc1 d2 2\na1 zebu 5\n")
    assert "pearson" in invoke("train", "vectors", text, "-o", model, "--dev", pairs).stderr
    scores = json.loads(invoke("evaluate", model, pairs, "--format", "json").stdout)
    assert (scores["pairs"], scores["coverage"]) == (4, 0.8) and scores["pearson"] > 0.9
    assert re.fullmatch(r"(c\d+\t0\.\d{6}\n){3}", invoke("similar", model, "c1", "-k", 3).stdout)
    invoke("train", "vectors", "-", "-o", tmp_path / "v.vec", "--start", model, stdin="a1 new\n" * 5)
    assert (tmp_path / "v.vec").read_text().startswith("161 100\n")
    assert invoke("train", "vectors", text, "-o", model, "--method", "ppmi", "--epochs", 2).exit_code == 2
    ROYALS.save(model)
    assert invoke("similar", model, "king", "woman", "--minus", "man").stdout.startswith("queen\t")
    assert invoke("embed", model, stdin="man king\n\n").stdout == "1.5\t0\t0.5\n0\t0\t0\n"
    assert "Answer: queen" in invoke("explain", model, "man", "woman", "king").stdout
