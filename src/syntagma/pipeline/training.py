"""Train every part of a pipeline from a treebank."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from importlib.metadata import version
from typing import Any

import numpy as np

from syntagma.core.arrays import Ints
from syntagma.core.checkpoints import Checkpoints
from syntagma.core.corpus import Corpus
from syntagma.core.errors import OptionError
from syntagma.core.files import PathLike
from syntagma.core.strings import Strings
from syntagma.formats.conllu import gaps_of, lay_out
from syntagma.neural.optimiser import session
from syntagma.pipeline.analyser import Analyser
from syntagma.pipeline.examples import Examples, vocabulary_of
from syntagma.pipeline.fit_analyser import fit_analyser
from syntagma.pipeline.fit_lemmas import fit_lemmatiser
from syntagma.pipeline.fit_splitter import fit_splitter
from syntagma.pipeline.lemmas import Lemmatiser
from syntagma.pipeline.lessons import Lessons, labels_of, token_offsets_of, vary_gaps
from syntagma.pipeline.multiwords import Expander
from syntagma.pipeline.recipe import Recipe, recipe_for
from syntagma.pipeline.segmenter import Segmenter, find_words
from syntagma.pipeline.splitter import PARAGRAPH
from syntagma.pipeline.tidy import tidy
from syntagma.pipeline.tokenizer import Tokenizer
from syntagma.pipeline.treebank import Treebank
from syntagma.text.characters import Characters

# Treebanks of typed text seldom have the signs that typeset text uses.
_TYPESET = (("--", "—"), ("--", "–"), ("-", "–"), ("...", "…"))

_GOLD = 2  # times that an epoch shows the treebank, when there are a teacher's labels too
_GOLD_ENDS, _TAUGHT_ENDS = 8, 4  # the same for the splitter, and the treebanks' worth of labels that it sees
_RUN = 50  # sentences of the teacher's that the splitter sees together


def train_parts(
    treebank: Treebank,
    held_out: Treebank,
    teacher: PathLike | None,
    unlabelled: Sequence[PathLike],
    epochs: int | None,
    checkpoints: Checkpoints,
    seed: int,
    threads: int | None,
    progress: bool,
) -> tuple[tuple[Segmenter, Analyser, Lemmatiser | None], dict[str, Any]]:
    """Return the parts of a pipeline, and a record of how they were trained."""
    if epochs is not None and epochs < 1:
        raise OptionError(f"epochs is {epochs}, which is out of range. Give 1 or more.")
    rng, characters, labels = np.random.default_rng(seed), Characters.current(), labels_of(treebank)
    typeset = replace(treebank, corpus=_typeset(treebank.corpus, rng))
    lessons, trees = Lessons.of(typeset, labels), typeset.trees
    gaps = np.append(gaps_of(trees)[:-1], PARAGRAPH)
    tokenizer = _train_tokenizer(trees, gaps, characters, rng)
    expander = _train_expander(trees, gaps, characters, rng)
    record: dict[str, Any] = {
        "files": treebank.files,
        "sentences": len(treebank.corpus),
        "words": len(lessons.gaps),
    }

    epoch = np.arange(len(treebank.corpus))
    if teacher is not None:
        from syntagma.pipeline.distillation import distil  # which needs the extra `hub`

        def words_of(text: str) -> tuple[Strings, Ints]:
            tokens = find_words(tidy(text, characters), tokenizer, expander)
            return tokens.words.forms, tokens.gaps

        taught, record["teacher"] = distil(
            teacher, treebank, held_out, unlabelled, words_of, checkpoints, seed, threads, progress
        )
        lessons = Lessons.concatenate([lessons, taught])
        epoch = np.concatenate([*[epoch] * (_GOLD - 1), np.arange(len(lessons.offsets) - 1)])

    vocabulary, recipe = vocabulary_of(lessons, characters), recipe_for(len(lessons.gaps))
    recipe = replace(recipe, epochs=epochs or recipe.epochs)
    lighter = replace(recipe, epochs=(recipe.epochs + 1) // 2, decay=0.1, dropout=recipe.dropout / 2)
    examples, dev = (
        Examples.of(part, labels, vocabulary, characters) for part in (lessons, Lessons.of(held_out, labels))
    )
    running = np.arange(treebank.parsed)  # entity files show no spacing
    if teacher is not None:
        running, lighter = _mostly_gold(running, epoch[epoch >= len(treebank.corpus)], lighter)
    kept = checkpoints.given(seed, recipe, labels, *lessons.pack().values())
    with session(seed, threads):
        embeddings, analyser = fit_analyser(
            examples, epoch, dev, vocabulary, labels, recipe, kept.stage("network"), rng, progress
        )
        stage = kept.given(embeddings.levels).stage("splitter")  # they differ if the network was redone
        splitter = fit_splitter(examples, running, embeddings, lighter, stage, rng, progress)
    lemmatiser = fit_lemmatiser(trees.words(), lessons, labels, characters, rng)
    record = {"version": version("syntagma"), "training": record | asdict(recipe) | {"seed": seed}}
    return (Segmenter(characters, tokenizer, expander, embeddings, splitter), analyser, lemmatiser), record


def _mostly_gold(gold: Ints, taught: Ints, recipe: Recipe) -> tuple[Ints, Recipe]:
    """Return the splitter's sentences and settings. Plain text's easy ends would drown the hard ones."""
    step = -(-len(taught) // (_TAUGHT_ENDS * len(gold)))
    sample = taught[np.arange(len(taught)) // _RUN % step == 0]
    settings = replace(recipe, epochs=min(recipe.epochs, 3), batch=min(recipe.batch, 2000), forget=0.1)
    return np.append(np.tile(gold, _GOLD_ENDS), sample), settings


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


def _train_expander(corpus: Corpus, gaps: Ints, characters: Characters, rng: np.random.Generator) -> Expander:
    tokens = corpus.form[corpus.is_token]
    spelled = Strings.join(corpus.form[corpus.is_word], "\t").grouped(token_offsets_of(corpus))
    expansions = Strings(spelled.codes, spelled.starts, spelled.ends - 1)
    return Expander.train(tokens, gaps, expansions, characters, rng)
