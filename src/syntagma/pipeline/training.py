"""Train every part of a pipeline from a treebank."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from syntagma import __version__
from syntagma.core.arrays import Ints, group_of, offsets_at, offsets_of, position_in_group
from syntagma.core.corpus import Corpus, Row
from syntagma.core.entities import tags_of
from syntagma.core.progress import track
from syntagma.core.strings import Strings
from syntagma.formats.conllu import gaps_of, lay_out
from syntagma.neural.optimiser import session
from syntagma.pipeline.analyser import Analyser
from syntagma.pipeline.embeddings import TEMPLATES
from syntagma.pipeline.fitting import Features, Recipe, fit_analyser, fit_splitter
from syntagma.pipeline.labels import Labels
from syntagma.pipeline.lemmas import Lemmatiser
from syntagma.pipeline.multiwords import Expander
from syntagma.pipeline.networks import IGNORED
from syntagma.pipeline.segmenter import Segmenter
from syntagma.pipeline.splitter import INSIDE, PARAGRAPH, SPACED, TIGHT, Splitter
from syntagma.pipeline.tidy import tidy
from syntagma.pipeline.tokenizer import Tokenizer
from syntagma.pipeline.treebank import Treebank
from syntagma.text.characters import Characters
from syntagma.text.features import describe

_TYPESET = {"--": "—", "...": "…"}  # treebanks of typed text seldom have the signs that typeset text uses


def recipe_for(words: int, epochs: int | None) -> Recipe:
    return Recipe(epochs or 6, 1000, 0.1, 0.1)


def train_parts(
    treebank: Treebank, epochs: int | None, seed: int, threads: int | None, progress: bool
) -> tuple[tuple[Segmenter, Analyser, Lemmatiser | None], dict[str, Any]]:
    """Return the parts of a pipeline, and a record of how they were trained."""
    rng, characters = np.random.default_rng(seed), Characters.current()
    corpus = _typeset(treebank.corpus, rng)
    words, parsed = corpus.words(), corpus.sentences(0, treebank.parsed)
    labels, targets = _targets(words, treebank)
    recipe = recipe_for(len(words.form), epochs)
    features = Features(describe(words.form, TEMPLATES, characters), recipe)

    offsets, gaps = words.offsets[: treebank.parsed + 1], np.append(gaps_of(parsed)[:-1], PARAGRAPH)
    word_gaps = np.full(offsets[-1], INSIDE)
    word_gaps[_token_offsets(parsed)[1:] - 1] = gaps
    with session(seed, threads):
        embeddings, analyser = fit_analyser(features, words.offsets, targets, labels, recipe, rng, progress)
        syntax = np.maximum(targets[2] + 1, 0)
        splitter = fit_splitter(features, embeddings, offsets, word_gaps, syntax, rng, progress)
    steps = (
        lambda: _train_tokenizer(parsed, gaps, characters, rng),
        lambda: _train_expander(parsed, gaps, characters, rng),
        lambda: _train_lemmatiser(parsed.words(), targets[0], labels, characters, rng),
    )
    tokenizer, expander, lemmatiser = (step() for step in track(steps, "Tokens and lemmas", progress))
    segmenter = Segmenter(characters, tokenizer, expander, embeddings, Splitter(splitter, 1.5))
    training = {"files": treebank.files, "sentences": len(words), "words": len(words.form), "seed": seed}
    return (segmenter, analyser, lemmatiser), {"version": __version__, "training": training | asdict(recipe)}


def _typeset(corpus: Corpus, rng: np.random.Generator) -> Corpus:
    """Put forms and lemmas in normal form C, and give a third of the dashes and ellipses their own sign."""
    forms, lemmas = corpus.form.composed(), corpus.lemma.composed()
    rows = np.flatnonzero(forms.apply(_TYPESET.__contains__, bool) & (rng.random(len(forms)) < 1 / 3))
    forms, lemmas = (
        c.replace(rows, c[rows].map(lambda cell: _TYPESET.get(cell, cell))) for c in (forms, lemmas)
    )
    return replace(corpus, form=forms, lemma=lemmas)


def _targets(words: Corpus, treebank: Treebank) -> tuple[Labels, Ints]:
    """Return the labels, and the (4, words) targets that `fit_analyser` takes."""
    targets, parsed = np.full((4, len(words.form)), IGNORED), words.sentences(0, treebank.parsed)
    count, attached = len(parsed.form), np.flatnonzero(parsed.head > 0)
    tags, targets[0, :count] = Strings.join(parsed.upos, "\t", parsed.xpos, "\t", parsed.feats).types()
    targets[1, :count] = np.where(parsed.head > 0, parsed.head - 1, position_in_group(parsed.offsets))
    deprels = parsed.deprel[attached].map(lambda deprel: "dep" if deprel in ("root", "_") else deprel)
    relations, targets[2, attached] = deprels.types()
    labels = Labels(tags, relations or ["dep"], treebank.entity_types)
    number = {tag: i for i, tag in enumerate(labels.entity_tags)}
    for start, stop, spans in zip(words.offsets, words.offsets[1:], treebank.entities, strict=False):
        if spans is not None:
            targets[3, start:stop] = [number[tag] for tag in tags_of(spans, stop - start, "bilou")]
    return labels, targets


def _token_offsets(corpus: Corpus) -> Ints:
    """Return the offsets of the surface tokens among the words."""
    return offsets_of(corpus.is_word)[offsets_at(corpus.is_token)]


def _train_tokenizer(
    corpus: Corpus, gaps: Ints, characters: Characters, rng: np.random.Generator
) -> Tokenizer:
    # Some treebanks put no space after any sentence, where real text has one; so learn both.
    last, gaps = corpus.offsets_among(corpus.is_token)[1:] - 1, gaps.copy()
    gaps[last[(gaps[last] == TIGHT) & (rng.random(len(last)) < 0.5)]] = SPACED
    document = lay_out(corpus, gaps)
    return Tokenizer.train(
        tidy(document.text, characters), document.corpus.span[corpus.is_token, 0], characters, rng
    )


def _train_expander(corpus: Corpus, gaps: Ints, characters: Characters, rng: np.random.Generator) -> Expander:
    tokens = corpus.form[corpus.is_token]
    spelled = Strings.join(corpus.form[corpus.is_word], "\t").grouped(_token_offsets(corpus))
    expansions = Strings(spelled.codes, spelled.starts, spelled.ends - 1)
    features, paragraphs = describe(tokens, TEMPLATES, characters), offsets_at(np.roll(gaps, 1) == PARAGRAPH)
    return Expander.train(tokens, features, paragraphs, expansions, characters, rng)


def _train_lemmatiser(
    words: Corpus, tags: Ints, labels: Labels, characters: Characters, rng: np.random.Generator
) -> Lemmatiser | None:
    given = np.flatnonzero(words.lemma.apply("_".__ne__, bool))
    if not len(given):
        return None
    forms, tags = words.form[given], tags[given]
    features = describe(forms, TEMPLATES, characters)
    return Lemmatiser.train(forms, words.lemma[given], features, tags, labels.upos_of[tags], characters, rng)
