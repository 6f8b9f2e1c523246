"""The built-in pipeline through the Python API."""

import gc
import math
import multiprocessing
import pickle
import shutil
import subprocess
import sys
import tracemalloc
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count, islice

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import syntagma
from syntagma import LanguageError, format_conllu, format_json, parse_conllu
from syntagma.core.arrays import neighbours_in_group, offsets_of
from syntagma.core.corpus import FIELDS
from syntagma.decode.chain import best_paths
from syntagma.neural.layout import encoder_inputs
from syntagma.pipeline import blocks, splitter
from syntagma.pipeline.entities import best_tags

STORY = (
    "Maria Lopez didn't see the storm coming. Rain flooded the road to Leeds, and the buses stopped. "
    "She called Microsoft's office in London (twice!) but nobody answered. Would they wait? "
)
PORTUGUESE = (
    "A chuva alagou a estrada durante a noite, e os moradores tiveram de esperar pelos barcos. "
    "Ninguém sabia quando a água iria baixar, mas todos ajudaram a levar comida para os vizinhos. "
)
FRENCH = (  # half of its letters are in words that English shares
    "La question de la situation économique est importante pour le gouvernement et pour la population. "
    "Les experts de la commission pensent que ce plan est possible, mais le budget ne suffit pas depuis "
    "des années. Le président a annoncé une série de mesures dans le cadre de la réforme du transport. "
)
GERMAN = "Was will sie also in der Stadt? Niemand weiß genau, warum sie gestern plötzlich abgereist ist. "
DUTCH = "Toen ik op het station aankwam, was de trein al weg. Ik had hem graag gezien, want het was laat. "
SPANISH = "Me senté en un banco al lado de una señora mayor, que leía el periódico y no me vio llegar. "
CLINICAL = (  # few of its letters are in words that the model knows
    "Patient presents with intermittent dyspnea and bilateral pedal edema. History of hyperlipidemia. "
    "Denies hemoptysis or syncope. Afebrile, tachycardic, bibasilar crackles. Continue metoprolol. "
)


def assert_trees(document):
    parse_conllu(format_conllu(document), trees=True)
    for sentence in document.sentences:
        words = sentence.words
        assert [word.head == 0 for word in words] == [word.deprel == "root" for word in words]
        reached = [word for word in words if word.head == 0]
        assert len(reached) == 1
        for word in reached:
            reached += [child for child in words if child.head == word.id]
        assert len(reached) == len(words)


def assert_covers(document, text):
    assert document.text == text
    end = 0
    for token in document.tokens:
        assert end <= token.start < token.end
        assert not text[end : token.start].replace("\ufeff", "").strip()
        assert token.text == text[token.start : token.end] == token.text.strip()
        assert unicodedata.normalize(
            "NFC", token.text
        ).split() == token.form.split() or "\n" in token.text.replace("\r", "\n")
        end = token.end
    assert not text[end:].replace("\ufeff", "").strip()


def results(document):
    return format_json(document), document.corpus.confidence.tobytes()


def test_a_sentence_is_tagged_and_parsed():
    document = syntagma.load()("Rain flooded the road to Leeds.")
    assert [(w.text, w.lemma, w.upos, w.xpos) for w in document.words[1:]] == [
        ("flooded", "flood", "VERB", "VBD"),
        ("the", "the", "DET", "DT"),
        ("road", "road", "NOUN", "NN"),
        ("to", "to", "ADP", "IN"),
        ("Leeds", "Leeds", "PROPN", "NNP"),
        (".", ".", "PUNCT", "."),
    ]
    rain, flooded, the, road, *_ = document.words
    assert [(w.head, w.deprel) for w in (rain, flooded, the, road)] == [
        (2, "nsubj"),
        (0, "root"),
        (4, "det"),
        (2, "obj"),
    ]
    assert (road.parent, flooded.parent, road.children[0], road.feats) == (
        flooded,
        None,
        the,
        {"Number": "Sing"},
    )


def test_entities_and_multiword_tokens_have_exact_offsets(nlp):
    document = nlp(STORY)
    assert len(document.sentences) == 4
    found = {(entity.text, entity.label) for entity in document.entities}
    assert found >= {("Maria Lopez", "PER"), ("Microsoft", "ORG"), ("London", "LOC")}
    assert all(STORY[item.start : item.end] == item.text for item in [*document.entities, *document.words])
    assert [word.text for word in document.tokens[2].words] == ["did", "n't"]


def test_confidences_are_probabilities(nlp):
    document = nlp(STORY)
    for word in document.words:
        assert 0 < word.tag_confidence <= word.upos_confidence <= 1
        assert 0 < word.head_confidence <= 1 and 0 < word.deprel_confidence <= 1
    assert all(0 < entity.confidence <= 1 for entity in document.entities)


def test_typeset_text_is_read_as_typed_text_is(nlp):
    typed, typeset = nlp('He said, "I don\'t know."'), nlp("He said, “I don’t know.”")
    assert [(w.upos, w.head, w.deprel) for w in typed.words] == [
        (w.upos, w.head, w.deprel) for w in typeset.words
    ]
    assert typeset.words[6].text == "n’t"
    links = " See https://example.org/a_1/b-c?x=1 or write to help@example.org"
    text = f"In 1990–95 it rained—hard—so we waited…{links}."
    expected = f"In 1990 – 95 it rained — hard — so we waited …{links} ."
    assert [token.text for token in nlp(text).tokens] == expected.split()


def test_p01_empty_texts(nlp):
    assert nlp("").sentences == nlp(" \n\t").words == nlp("").entities == list(nlp.pipe([])) == []
    documents = list(nlp.pipe(["", "Rain fell.", "\n", ""]))
    assert [len(document.sentences) for document in documents] == [0, 1, 0, 0]
    assert results(documents[1]) == results(nlp("Rain fell."))
    assert format_conllu(documents[0]) == format_json(documents[0]) == ""


def test_p02_offsets_count_code_points(nlp):
    text = "Tea \U0001f375\tok\r\nso\u00a0hot"
    assert [(token.start, token.end) for token in nlp(text).tokens] == [
        (0, 3),
        (4, 5),
        (6, 8),
        (10, 12),
        (13, 16),
    ]
    assert_covers(nlp(text), text)


@pytest.mark.parametrize("n", [20_000, 40_000])
@pytest.mark.parametrize(
    "make", [lambda n: "www.example.org/?q=" + "z" * n + "★" * n, "k.".__mul__, "x@".__mul__, "(".__mul__]
)
def test_p03_long_runs_lose_nothing(make, n, nlp):
    assert "".join(token.text for token in nlp(make(n)).tokens) == make(n)


@pytest.mark.parametrize("text", ["Blue Sky Green Field Open Gate", "?! ... --", "Yes"])
def test_p04_every_sentence_is_a_tree(text, nlp):
    assert nlp(text).sentences
    assert_trees(nlp(text))


@pytest.mark.parametrize(("lines", "longest"), [(False, 250), (True, 1000)])
def test_p05_an_endless_sentence_is_split_at_the_limit(lines, longest, nlp):
    before, endless, after = nlp.pipe([STORY, "and then the boat drifted on " * 1000, "Yes."], lines=lines)
    assert len(endless.words) == 6000
    assert max(len(sentence.words) for sentence in endless.sentences) <= longest
    parse_conllu(format_conllu(endless), trees=True)
    assert [results(before), results(after)] == [results(nlp(text, lines=lines)) for text in (STORY, "Yes.")]


scraps = st.sampled_from(
    [*"\n\r\t .'-#_\u0301\u200d\u00a0\u2028\ufeff\0ก中한", "don't", "the", "E\u0301", "\u1112\u1161", "\n\n"]
)
texts = st.lists(scraps | st.text(max_size=3), max_size=12).map("".join)


@given(texts, st.booleans())
@example("ก\u0308\n\u0e38", False)
def test_any_text_is_covered_by_tokens_in_trees(nlp, text, lines):
    document = nlp(text, lines=lines)
    assert_covers(document, text)
    assert_trees(document)
    assert unicodedata.is_normalized("NFC", format_conllu(document))


def test_odd_text_passes_the_validator(nlp, validate, tmp_path):
    rng = np.random.default_rng(0)
    pieces = [
        *scraps.elements,
        *STORY.split(),
        "  ",
        "👩\u200d🔬",
        "|",
        "=",
        "\x85",
        "\x1c",
        "\u212b",
        "İ",
        "ß",
    ]
    documents = nlp.pipe("".join(rng.choice(pieces, 30)) for _ in range(200))
    syntagma.write_documents(documents, tmp_path / "odd.conllu")
    validate((tmp_path / "odd.conllu").read_bytes().decode())


def test_decomposed_accents_give_the_same_parse_and_keep_their_offsets(nlp):
    composed = "Zoë didn't like the café's crème brûlée."
    decomposed = unicodedata.normalize("NFD", composed)
    assert format_conllu(nlp(decomposed)) == format_conllu(nlp(composed))
    assert [w.text for w in nlp(decomposed).words] == [
        unicodedata.normalize("NFD", w.text) for w in nlp(composed).words
    ]


def test_line_breaks(nlp):
    assert format_conllu(nlp("The rain\r\nfell all\nday.")) == format_conllu(nlp("The rain fell all day."))
    assert [s.text for s in nlp("The rain\n \nfell all day.").sentences] == ["The rain", "fell all day."]
    assert [s.text for s in nlp("It fell. It stopped.\nand so", lines=True).sentences] == [
        "It fell. It stopped.",
        "and so",
    ]
    assert nlp("大雨，\n淹没\n道路").sentences[0].metadata["text"] == "大雨，淹没道路"


def test_results_depend_on_neither_batch_nor_threads(nlp, monkeypatch):
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(STORY.split(), rng.integers(1, 60))) for _ in range(300)]
    alone = [results(nlp(text)) for text in texts]
    assert list(map(results, nlp.pipe(texts, threads=1))) == alone
    monkeypatch.setattr(blocks, "BLOCK", 3000)
    monkeypatch.setattr(splitter, "_AT_ONCE", 50)
    assert list(map(results, nlp.pipe(texts[::-1], threads=3))) == alone[::-1]


@pytest.mark.parametrize(
    "text", [STORY * 60, f"{STORY}\n\n" * 60, "中文。" * 4000, "x" * 10_000, " " * 10_000 + "Yes."]
)
def test_a_text_longer_than_a_block_is_cut_without_a_trace(text, nlp, monkeypatch, validate):
    whole = nlp(text)
    monkeypatch.setattr(blocks, "BLOCK", 3000)
    cut = nlp(text)
    assert_covers(cut, text)
    assert parse_conllu(format_conllu(cut)).text == parse_conllu(format_conllu(whole)).text
    if text.startswith(STORY):
        assert results(cut) == results(whole)


def test_pipe_is_lazy(nlp):
    numbers = count()
    documents = nlp.pipe((f"It rained for {n} days." for n in numbers), threads=2)
    assert [document.words[3].text for document in islice(documents, 3)] == ["0", "1", "2"]
    assert next(numbers) < 20_000


def test_given_words_keep_all_that_is_not_predicted(nlp):
    rows = ["1-2\tAda's", "1\tAda", "2\t's", "2.1\tgone", "3\tdog"]
    text = "# note = kept\n" + "".join(row + "\t_" * 7 + "\tKey=1\n" for row in rows)
    lines = format_conllu(nlp(parse_conllu(text))).split("\n")
    assert [lines[i] for i in (0, 1, 4)] == [text.split("\n")[i] for i in (0, 1, 4)]
    assert lines[5] == "3\tdog\tdog\tNOUN\tNN\tNumber=Sing\t0\troot\t_\tKey=1"


def columns(document, *fields):
    return [list(document.corpus.column(field)) for field in fields]


@pytest.mark.parametrize(
    ("only", "kept", "sure"), [("tokens", (), 0), ("tags", ("lemma", "upos", "xpos", "feats"), 2)]
)
def test_only_some_columns_are_as_in_the_whole_and_the_rest_empty(only, kept, sure, nlp, tmp_path):
    whole, part = nlp(STORY), nlp(STORY, only=only)
    assert columns(part, "id", "form", "comments", *kept) == columns(whole, "id", "form", "comments", *kept)
    assert np.array_equal(part.corpus.span, whole.corpus.span)
    for field in {"lemma", "upos", "xpos", "feats", "head", "deprel"} - set(kept):
        assert set(part.corpus.column(field)) == {"_"}
    assert np.array_equal(part.corpus.confidence[:, :sure], whole.corpus.confidence[:, :sure], equal_nan=True)
    assert np.isnan(part.corpus.confidence[:, sure:]).all()
    assert (part.entities, part.words[0].parent, part.words[0].children) == ([], None, [])
    assert parse_conllu(format_conllu(part)).text == STORY.strip()

    (tmp_path / "story.txt").write_text(STORY)
    for document in (*nlp.pipe([STORY], only=only), *nlp.stream(tmp_path / "story.txt", only=only)):
        assert columns(document, *FIELDS) == columns(part, *FIELDS)
    for format in ("jsonl", "table", "html"):
        syntagma.write_documents(part, tmp_path / format, format)
        written = (tmp_path / format).read_text()
        assert "Leeds" in written and "nsubj" not in written and ("PROPN" in written) == bool(kept)


def test_only_tags_leaves_a_given_tree_alone(nlp):
    given = parse_conllu("1\tDogs\t_\tX\t_\t_\t0\troot\t_\tNER=B-ORG\n2\tbark\t_\tX\t_\t_\t1\tdep\t_\t_\n")
    tagged = nlp(given, only="tags")
    assert columns(tagged, "head", "deprel", "misc") == columns(given, "head", "deprel", "misc")
    assert (tagged.words[0].lemma, tagged.words[0].upos, tagged.words[0].head_confidence) == (
        "dog",
        "NOUN",
        None,
    )
    assert format_conllu(nlp(given, only="tokens")) == format_conllu(given)


def test_entity_tags_are_the_best_legal_sequence(nlp):
    rng, labels = np.random.default_rng(0), nlp.analyser.labels
    offsets = offsets_of(rng.integers(1, 5, 300))
    scores = np.log(rng.dirichlet([1] + [0.05] * (len(labels.entity_tags) - 1), offsets[-1]) + 1e-9)
    scores, batches = scores.astype(np.float32), np.array_split(rng.permutation(offsets[-1]), 3)
    tags, confidence = best_tags([(words, scores[words]) for words in batches], offsets, labels)
    expected = best_paths(scores, offsets, *labels.entity_moves)
    assert 0 < (expected != scores.argmax(axis=1)).mean() < 0.5
    assert tags[:-1].tolist() == expected.tolist()
    assert confidence[:-1] == pytest.approx(np.exp(scores[np.arange(len(scores)), expected]))


def test_a_short_texts_document_is_pickled_without_the_rest_of_its_block(nlp):
    *_, last = nlp.pipe([STORY * 50, "She didn't."])
    assert len(pickle.dumps(last)) < 1.2 * len(pickle.dumps(nlp("She didn't.")))
    assert results(pickle.loads(pickle.dumps(last))) == results(nlp("She didn't."))


def test_a_document_from_a_pipe_holds_only_its_own_memory(nlp):
    texts = [STORY * 100, "", "She didn't.", " ", STORY, "Yes"]
    for options in ({}, {"only": "tokens"}, {"lines": True}):
        found = nlp.pipe(texts, threads=1, **options)
        assert list(map(results, found)) == [results(nlp(text, **options)) for text in texts]
    tracemalloc.start()
    kept = list(nlp.pipe(texts, threads=1))[2]
    gc.collect()
    held, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 50_000 < 1_000_000 < peak
    assert [word.lemma for word in kept.words] == ["she", "do", "not", "."]


def test_a_lemma_is_not_one_letter_of_a_longer_word(nlp):
    lemmas = [word.lemma for word in nlp("They fled, and I cancelled an order.").words]
    assert lemmas[1] in ("fled", "flee") and lemmas[4:7] == ["I", "cancel", "a"]


def test_threads_may_be_the_first_to_read_a_blocks_columns(nlp):
    texts = [STORY, "She didn't.", "", "Rain fell on Leeds."]
    expected = [results(nlp(text)) for text in texts]
    with ThreadPoolExecutor(4) as pool:
        for _ in range(5):
            assert list(pool.map(results, list(nlp.pipe(texts)) * 2)) == expected * 2


def test_tokenize_gives_the_words_of_each_line(nlp):
    assert list(nlp.tokenize(["I can't. No.", "", "Yes"])) == [
        ["I", "ca", "n't", ".", "No", "."],
        [],
        ["Yes"],
    ]


@pytest.mark.parametrize(
    "text",
    [
        PORTUGUESE * 7,
        FRENCH * 9,
        GERMAN * 15,
        DUTCH * 15,
        SPANISH * 15,
        PORTUGUESE.upper() * 7,
        "Дождь затопил дорогу. " * 70,
        "大雨淹没了通往城里的道路。" * 40,
    ],
)
def test_the_built_in_model_refuses_other_languages(text, nlp):
    with pytest.raises(LanguageError, match=r"-m MODEL.*train pipeline.*--any-language"):
        syntagma.load()(text)
    assert nlp(text).words


def test_english_with_names_numbers_or_a_quotation_is_not_refused():
    english = syntagma.load()
    for text in (
        STORY.upper() * 9,
        STORY * 5 + PORTUGUESE,
        CLINICAL * 20,
        "Zbigniew Wrzesniewski, 1042, 77.5\n" * 200,
        PORTUGUESE,
    ):
        assert english(text).words


def test_a_long_text_is_judged_by_its_opening_and_short_ones_together():
    english = syntagma.load()
    opening = f"{STORY}\n\n" * (blocks.BLOCK // (len(STORY) + 2))
    assert english(opening + PORTUGUESE * 5).words[-2].text == "vizinhos"
    with pytest.raises(LanguageError, match=r"^text 2 "):
        list(english.pipe([STORY * 50, PORTUGUESE * 5]))
    with pytest.raises(LanguageError):
        list(english.pipe([PORTUGUESE] * 10))


def test_wrong_arguments_are_refused(nlp):
    with pytest.raises(TypeError, match="text 2 must be a string, not float"):
        list(nlp.pipe(["Yes", math.nan]))
    for method in (nlp.pipe, nlp.tokenize):
        with pytest.raises(syntagma.SyntagmaError, match="list of texts"):
            list(method("Yes"))
    with pytest.raises(ValueError, match="not 'conll'"):
        nlp.stream("file", input="conll")
    for call in (partial(nlp, "Yes"), partial(syntagma.AnnotateJob, nlp)):
        with pytest.raises(ValueError, match="not 'words'"):
            call(only="words")
    with pytest.raises(syntagma.SyntagmaError, match="sentence 1 has more than 1,000 words"):
        nlp(parse_conllu("".join(f"{i}\ta" + "\t_" * 8 + "\n" for i in range(1, 1002))))


@given(texts, texts)
@example("Yes", "\ufe0fGreat day")
def test_a_text_does_not_feel_the_one_before_it(nlp, before, text):
    assert results(list(nlp.pipe([before, text]))[1]) == results(nlp(text))


def test_an_explanation_adds_up(nlp):
    working = nlp.explain(STORY)
    assert working.total() == pytest.approx(working.score, abs=1e-4)
    assert working.score == pytest.approx(sum(math.log(word.head_confidence) for word in nlp(STORY).words))
    assert working["Tree, sentence 2"].cell("3 the", "head") == "4 road"


def test_a_pipeline_and_its_documents_cross_to_a_forked_process(nlp):
    expected = [results(document) for document in nlp.pipe([STORY, "Yes."], threads=2)]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert list(map(results, pool.map_async(nlp, [STORY, "Yes."]).get(60))) == expected
    assert pickle.loads(pickle.dumps(syntagma.load())).english_only


def test_accuracy_and_validity_on_real_text(nlp, data, validate):
    gold = data / "ud/en_ewt-ud-dev.conllu.xz"
    scores = nlp.evaluate(gold, entities=data / "ner/uner_en_ewt-dev.iob2.xz")
    recorded = nlp.provenance["dev"]
    assert scores.pop("entities")["f1"] == pytest.approx(recorded["entities"]["f1"], abs=0.01)
    assert scores == pytest.approx({name: recorded[name] for name in scores}, abs=0.003)
    validate(format_conllu(nlp(syntagma.read_conllu(gold).text)))


@pytest.mark.skipif(not shutil.which("valgrind"), reason="valgrind stands in for a processor with only AVX2")
def test_the_network_gives_the_same_scores_without_vnni(nlp, tmp_path):
    tokens, vectors, _ = nlp.segmenter(STORY, lines=True)
    vectors = vectors[tokens.words.ids]
    neighbours = neighbours_in_group(np.array([0, len(vectors)]))
    inputs = vectors, *encoder_inputs(neighbours, len(vectors))
    np.savez(tmp_path / "in.npz", nlp.analyser.encoder.data, *inputs)
    script = (
        "import numpy as np; from syntagma.neural.runner import Graph;"
        "graph, *inputs = np.load('in.npz').values(); np.savez('out.npz', *Graph(graph)(*inputs))"
    )
    subprocess.run(["valgrind", "-q", "--tool=none", sys.executable, "-c", script], cwd=tmp_path, check=True)
    here, there = nlp.analyser.encoder(*inputs), list(np.load(tmp_path / "out.npz").values())
    assert np.abs(here[0] - there[0]).max() < 0.1
    assert np.abs(np.exp(here[1]) - np.exp(there[1])).max() < 0.1
    assert np.abs(here[3] - there[3]).mean() < 0.02 * np.abs(here[3]).mean()
