"""The table of stack, buffer and move, for a parse or for the oracle.

>>> working = explain_oracle("Dogs bark", [2, 0], ["nsubj", "root"])
>>> working.answer, working["Moves"].cell(3, "stack")
('SHIFT, SHIFT, LEFTARC nsubj, RIGHTARC root', '[ROOT, Dogs, bark]')
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from syntagma.core.arrays import Ints
from syntagma.core.errors import SyntagmaError
from syntagma.formats.conllu import parse_conllu
from syntagma.parsing.search import Reading
from syntagma.parsing.system import KINDS, SHIFT, Configurations, arcs_of, oracle
from syntagma.parsing.trees import make_projective, non_projective_arcs, require_tree
from syntagma.text.spaces import split_words
from syntagma.working.model import Cell, Step, Working
from syntagma.working.pictures import Arcs

LONGEST = 1000  # words in a sentence to explain

_ROWS, _ITEMS = 200, 6  # rows of a table, and words of a stack or a buffer, that are shown
_COLUMNS = ("step", "stack", "buffer", "move", "arc")
_SYSTEM = (
    "Arc-standard: LEFTARC makes the top of the stack, on the right, the head of the word below it, and "
    "RIGHTARC the reverse. ROOT starts on the stack and takes one word, last."
)


def words_to_explain(sentence: str | Sequence[str]) -> list[str]:
    """Return a sentence's words, if there are neither none nor too many."""
    words = split_words(sentence) if isinstance(sentence, str) else list(sentence)
    if not 1 <= len(words) <= LONGEST:
        raise SyntagmaError(f"there are {len(words):,} words to explain. Give 1 to {LONGEST:,}.")
    return words


def tree_in(conllu: str) -> tuple[list[str], tuple[list[int], list[str]] | None]:
    """Return the words of one sentence, and its heads and relations if every word has a head."""
    document = parse_conllu(conllu, "the input")
    if len(document.corpus) != 1:
        raise SyntagmaError(f"there are {len(document.corpus):,} sentences of CoNLL-U to explain. Give one.")
    words = document.corpus.words()
    return list(words.form), (words.head.tolist(), list(words.deprel)) if words.head.min() >= 0 else None


def explain_oracle(
    sentence: str | Sequence[str], heads: str | Sequence[int], relations: str | Sequence[str] | None = None
) -> Working:
    """Show the moves that build a given tree. Its score is their number.

    Words count from 1, and the head 0 is ROOT. A string of heads or relations is split at spaces and commas.
    A tree that is not projective is lifted first, as in training.
    """
    words = words_to_explain(sentence)
    given = _listed(heads, "heads", words)
    tree = [int(head) if isinstance(head, str) and head.isdecimal() else head for head in given]
    labels = [""] * len(words) if relations is None else _listed(relations, "relations", words)
    require_tree(tree, single_root=True)
    names, lifted = ["ROOT", *words], make_projective(tree)
    moves = np.array(oracle(lifted, range(len(words))))
    rows = list(_trace(words, moves, labels))
    listed = list(zip(range(1, len(words) + 1), words, tree, labels, strict=True))
    posed = _step("Tree", "", ("id", "word", "head", "relation"), listed)
    posed = replace(posed, picture=Arcs(words, tree, labels), given=[*posed.columns, "picture"])
    steps = [posed, _step("Moves", "", _COLUMNS, rows)]
    answer = ", ".join(str(row[3]) for row in rows)
    if crossing := non_projective_arcs(tree):
        arcs = [[f"{names[h]} → {names[word]}" for h in (head, lifted[word - 1])] for head, word in crossing]
        note = "Each arc here spans a word that its head does not dominate. The moves build the lifted tree."
        steps.insert(1, replace(_step("Lifting", note, ("arc", "lifted to"), arcs), aliases={"Lifting": ""}))
        answer = f"no moves build this tree, since {arcs[0][0]} is not projective"
    parts = list(zip(KINDS, np.bincount(moves % 3, minlength=3).tolist(), strict=True))
    early = "The oracle makes each arc as early as it can, but a word must first have all its own dependents."
    return Working(
        f"The oracle: {' '.join(words)}", answer, len(moves), parts, steps, conventions=[_SYSTEM, early]
    )


def explain_parse(
    words: list[str],
    tags: list[str],
    relations: list[str],
    reading: Reading,
    moves: Ints,
    score: float,
    beam: int,
) -> Working:
    """Show the moves that a search found, with the probability that the scorer gives each."""
    offsets = np.array([0, len(words)])
    configurations = Configurations(offsets, len(moves))
    views = configurations.view(configurations.replay(moves))
    of_kind = reading.chances(views)[np.arange(len(moves)), moves % 3]
    _, of_relation = reading.label(views, moves % 3)
    heads, numbers = arcs_of(moves, offsets)
    labels = [relations[number if head else -1] for head, number in zip(heads, numbers, strict=True)]
    rows, parts = [], []
    for row, move, kind, relation in zip(
        _trace(words, moves, labels), moves, of_kind, of_relation, strict=True
    ):
        rows.append(
            (*row, round(float(np.exp(kind)), 4), round(float(np.exp(relation)), 4) if move else None)
        )
        parts.append((f"{row[0]} {row[3]}", float(kind + relation)))
    tree = list(zip(range(1, len(words) + 1), words, tags, heads.tolist(), labels, strict=True))
    note = (
        "Each step takes its likeliest kind of move."
        if beam == 1
        else f"These moves scored best in a beam of {beam}, so a step may pass over its likeliest."
    )
    steps = [
        _step("Moves", note, (*_COLUMNS, "P(kind)", "P(relation)"), rows),
        replace(
            _step("Tree", "", ("id", "word", "tag", "head", "relation"), tree),
            picture=Arcs(words, heads.tolist(), labels, ["" if tag == "_" else tag for tag in tags]),
            given=["word"],
        ),
    ]
    answer = " ".join("/".join(map(str, row[1:])) for row in tree)
    summed = "The score is the sum of the natural logs of the probabilities."
    title = f"Transition-based parser: {' '.join(words)}"
    return Working(title, answer, score, parts, steps, conventions=[_SYSTEM, summed])


def _listed(values: str | Sequence[object], what: str, words: list[str]) -> list[Any]:
    items = values.replace(",", " ").split() if isinstance(values, str) else list(values)
    if len(items) != len(words):
        raise SyntagmaError(f"there are {len(words)} words and {len(items)} {what}. Give one for each word.")
    return items


def _trace(words: list[str], moves: Ints, relations: Sequence[str]) -> Iterator[tuple[Cell, ...]]:
    """Yield a row of `_COLUMNS` for each move, given each word's relation."""
    names, stack, front = ["ROOT", *words], [0], 1
    for step, kind in enumerate((moves % 3).tolist(), 1):
        held = ["…"] * (len(stack) > _ITEMS) + [names[word] for word in stack[-_ITEMS:]]
        waiting = names[front : front + _ITEMS] + ["…"] * (len(names) > front + _ITEMS)
        shown = step, f"[{', '.join(held)}]", f"[{', '.join(waiting)}]"
        if kind == SHIFT:
            stack.append(front)
            front += 1
            yield *shown, KINDS[kind], None
        else:
            dependent = stack.pop(kind - 3)  # s2 for LEFTARC, and s1 for RIGHTARC
            move = f"{KINDS[kind]} {relations[dependent - 1]}".rstrip()
            yield *shown, move, f"{names[stack[-1]]} → {names[dependent]}"


def _step(title: str, note: str, columns: Sequence[str], rows: Sequence[Sequence[Cell]]) -> Step:
    omitted = f"The last {len(rows) - _ROWS:,} rows are left out." if len(rows) > _ROWS else ""
    return Step(title, note, columns, rows[:_ROWS], omitted=omitted)
