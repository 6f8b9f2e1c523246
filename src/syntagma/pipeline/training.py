"""Train every part of a pipeline from a treebank."""

from dataclasses import asdict, replace
from importlib.metadata import version
from typing import Any

import numpy as np

from syntagma.core.arrays import Ints, offsets_at, offsets_of
from syntagma.core.corpus import Corpus
from syntagma.core.strings import Strings
from syntagma.formats.conllu import gaps_of, lay_out
from syntagma.neural.embeddings import TEMPLATES
from syntagma.neural.optimiser import session
from syntagma.pipeline.analyser import Analyser
from syntagma.pipeline.examples import TAG, Examples, labels_of, vocabulary_of
from syntagma.pipeline.fit_analyser import Recipe, fit_analyser
from syntagma.pipeline.fit_splitter import fit_splitter, vary_gaps
from syntagma.pipeline.labels import Labels
from syntagma.pipeline.lemmas import Lemmatiser
from syntagma.pipeline.multiwords import Expander
from syntagma.pipeline.segmenter import Segmenter
from syntagma.pipeline.splitter import INSIDE, PARAGRAPH
from syntagma.pipeline.tidy import tidy
from syntagma.pipeline.tokenizer import Tokenizer
from syntagma.pipeline.treebank import Treebank
from syntagma.text.characters import Characters
from syntagma.text.features import describe

# Treebanks of typed text seldom have the signs that typeset text uses.
_TYPESET = (("--", "—"), ("--", "–"), ("-", "–"), ("...", "…"))

# The recipes that suit treebanks of these sizes in words. Those between get a recipe between.
_RECIPES = {
    12_000: Recipe(epochs=50, batch=500, rate=0.03, decay=0.3, dropout=0.3, forget=0.2),
    200_000: Recipe(epochs=30, batch=1000, rate=0.02, decay=0.04, dropout=0.2, forget=0.1),
    500_000: Recipe(epochs=18, batch=1500, rate=0.02, decay=0.03, dropout=0.15, forget=0.1),
}


def recipe_for(words: int) -> Recipe:
    """Return the settings for this much data."""
    known = [asdict(recipe) for recipe in _RECIPES.values()]
    between = {
        name: np.interp(np.log(words), np.log(list(_RECIPES)), [k[name] for k in known]) for name in known[0]
    }
    return Recipe(**{name: type(known[0][name])(round(value, 3)) for name, value in between.items()})


def train_parts(
    treebank: Treebank, held_out: Treebank, epochs: int | None, seed: int, threads: int | None, progress: bool
) -> tuple[tuple[Segmenter, Analyser, Lemmatiser | None], dict[str, Any]]:
    """Return the parts of a pipeline, and a record of how they were trained."""
    rng, characters = np.random.default_rng(seed), Characters.current()
    treebank = replace(treebank, corpus=_typeset(treebank.corpus, rng))
    labels, vocabulary, trees = labels_of(treebank), vocabulary_of(treebank, characters), treebank.trees
    examples, dev = (Examples.of(part, labels, vocabulary, characters) for part in (treebank, held_out))
    recipe = recipe_for(len(examples.rows))
    recipe = replace(recipe, epochs=epochs or recipe.epochs)
    lighter = replace(recipe, epochs=(recipe.epochs + 1) // 2, decay=0.1, dropout=recipe.dropout / 2)

    gaps = np.append(gaps_of(trees)[:-1], PARAGRAPH)
    token_offsets = offsets_of(trees.is_word)[offsets_at(trees.is_token)]
    word_gaps = np.full(token_offsets[-1], INSIDE)
    word_gaps[token_offsets[1:] - 1] = gaps
    tokenizer = _train_tokenizer(trees, gaps, characters, rng)
    expander = _train_expander(trees, gaps, token_offsets, characters, rng)
    lemmatiser = _train_lemmatiser(trees.words(), examples.targets[TAG], labels, characters, rng)
    with session(seed, threads):
        embeddings, analyser = fit_analyser(examples, dev, vocabulary, labels, recipe, rng, progress)
        splitter = fit_splitter(examples, word_gaps, embeddings, lighter, rng, progress)

    sizes = {"files": treebank.files, "sentences": len(treebank.corpus), "words": len(examples.rows)}
    record = {"version": version("syntagma"), "training": sizes | asdict(recipe) | {"seed": seed}}
    return (Segmenter(characters, tokenizer, expander, embeddings, splitter), analyser, lemmatiser), record


def _typeset(corpus: Corpus, rng: np.random.Generator) -> Corpus:
    """Put forms and lemmas in normal form C, and give some dashes and ellipses their own sign."""
    forms, lemmas = corpus.form.composed(), corpus.lemma.composed()
    is_number = forms.apply(lambda form: form[0].isdigit(), bool)
    in_range = np.roll(is_number, 1) & np.roll(is_number, -1)  # only there does a hyphen stand for a dash
    for typed, sign in _TYPESET:
        chance = 0.5 * in_range if typed == "-" else 0.3
        rows = np.flatnonzero(forms.apply(typed.__eq__, bool) & (rng.random(len(forms)) < chance))
        signed = rows[lemmas[rows].apply(typed.__eq__, bool)]
        forms = forms.replace(rows, Strings.repeat(sign, len(rows)))
        lemmas = lemmas.replace(signed, Strings.repeat(sign, len(signed)))
    return replace(corpus, form=forms, lemma=lemmas)


def _train_tokenizer(
    corpus: Corpus, gaps: Ints, characters: Characters, rng: np.random.Generator
) -> Tokenizer:
    last, gaps = corpus.offsets_among(corpus.is_token)[1:] - 1, gaps.copy()
    gaps[last] = vary_gaps(gaps[last], rng)
    document = lay_out(corpus, gaps)
    starts = document.corpus.span[corpus.is_token, 0]
    return Tokenizer.train(tidy(document.text, characters), starts, characters, rng)


def _train_expander(
    corpus: Corpus, gaps: Ints, token_offsets: Ints, characters: Characters, rng: np.random.Generator
) -> Expander:
    tokens = corpus.form[corpus.is_token]
    spelled = Strings.join(corpus.form[corpus.is_word], "\t").grouped(token_offsets)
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
