"""Labelled bracket scores, by the conventions of evalb with Collins's parameters.

>>> from syntagma.formats.brackets import parse_trees
>>> gold, guess = parse_trees("(S (NP (D a) (N b)) (VP (V c))) (S (D a) (VP (N b) (V c)))")
>>> scores = bracket_scores([gold], [guess])
>>> scores["precision"], scores["recall"] == 1 / 3, scores["crossing"]
(0.5, True, 1.0)
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, zip_longest
from typing import Any

from syntagma.core.errors import SyntagmaError
from syntagma.core.files import PathLike
from syntagma.core.normal_forms import normalize
from syntagma.formats.brackets import Tree, escaped, read_parses, read_trees
from syntagma.metrics.confusion import precision_recall

TRACE = "-NONE-"
_PUNCTUATION = {",", ":", "``", "''", "."}
_ROOTS = {"TOP", "ROOT"}
_SHORT = 40  # words

Bracket = tuple[str, int, int]


def compare_trees(gold: PathLike, predicted: PathLike) -> dict[str, Any]:
    """Return the `bracket_scores` of two files. An empty line in place of a tree is a failed parse."""
    trees = read_trees(gold)
    return bracket_scores(trees, read_parses(predicted, len(trees)))


def bracket_scores(gold: Sequence[Tree], predicted: Sequence[Tree | None]) -> dict[str, Any]:
    """Score trees against gold trees over the same words. None stands for a sentence with no parse.

    Its brackets count as missed. evalb skips such a sentence, and `parsed` then has the scores without it.
    """
    if len(gold) != len(predicted) or not gold:
        cause = f"there are {len(gold):,} gold trees and {len(predicted):,} predicted"
        raise SyntagmaError(f"{cause}. Give one of each for every sentence, and at least one sentence.")
    tallies = [_tally(number, *pair) for number, pair in enumerate(zip(gold, predicted, strict=True), 1)]
    total = sum(tallies, Counter[str]())
    parsed = sum((tally for tally in tallies if tally["parsed"]), Counter[str]())
    short = sum((tally for tally in tallies if tally["length"] <= _SHORT), Counter[str]())
    return {
        "sentences": len(gold),
        "unparsed": len(gold) - total["parsed"],
        **_rates(total),
        "exact_match": total["exact"] / len(gold),
        "crossing": total["crossing"] / max(total["parsed"], 1),
        "tag_accuracy": total["tags"] / max(total["words"], 1),
        f"up_to_{_SHORT}_words": _rates(short),
        **({"parsed": _rates(parsed)} if total["parsed"] < len(gold) else {}),
    }


def _rates(tally: Counter[str]) -> dict[str, float]:
    scores = precision_recall(tally["right"], tally["gold"], tally["guessed"])
    return {share: scores[share] for share in ("precision", "recall", "f1")}


def _tally(number: int, gold: Tree, guess: Tree | None) -> Counter[str]:
    words, tags, phrases = _spans(gold)
    scored = [tag not in _PUNCTUATION for tag in tags]
    places = list(accumulate(scored, initial=0))
    wanted = _brackets(phrases, places)
    tally = Counter(length=len(tags), words=places[-1], gold=wanted.total())
    if guess is None:
        return tally
    guessed_words, guessed_tags, guessed_phrases = _spans(guess)
    for at, (word, other) in enumerate(zip_longest(words, guessed_words, fillvalue="missing"), 1):
        if word != other:
            cause = f"word {at} of sentence {number} is {word} in the gold tree and {other} in the other"
            raise SyntagmaError(f"{cause}. Give trees over the same words, in the same order.")
    found = _brackets(guessed_phrases, places)
    around = list(_innermost(wanted, places[-1]))
    crossing = (around[a][1] < b or a < around[b][0] for _, a, b in found.elements())
    tally.update(parsed=1, guessed=found.total(), right=(found & wanted).total(), exact=int(found == wanted))
    same = (counts and a == b for counts, a, b in zip(scored, tags, guessed_tags, strict=True))
    tally.update(crossing=sum(crossing), tags=sum(same))
    return tally


def _innermost(brackets: Counter[Bracket], words: int) -> Iterator[tuple[int, int]]:
    """Yield, for each place between words, the start and end of the smallest bracket that it is inside."""
    waiting = sorted(((start, end) for _, start, end in brackets), key=lambda span: (-span[0], span[1]))
    around = [(-1, words + 1)]
    for place in range(words + 1):
        while around[-1][1] <= place:
            around.pop()
        yield around[-1]
        while waiting and waiting[-1][0] == place:
            around.append(waiting.pop())


def _spans(tree: Tree) -> tuple[list[str], list[str], list[Bracket]]:
    """Return the words, in quotes and without traces; their tags; and each phrase that is not a tag."""
    words: list[str] = []
    tags: list[str] = []
    phrases: list[Bracket] = []
    above: list[tuple[Tree, int]] = []
    for item in tree.walk():
        if isinstance(item, Tree):
            above.append((item, len(tags)))
        elif item is None:
            phrase, start = above.pop()
            if not phrase.is_tag:
                phrases.append((_bare(phrase.label), start, len(tags)))
        elif above[-1][0].label != TRACE:
            words.append(repr(normalize("NFC", escaped(item))))
            tags.append(_bare(above[-1][0].label))
    return words, tags, phrases


def _brackets(phrases: list[Bracket], places: list[int]) -> Counter[Bracket]:
    return Counter(
        ("ADVP" if label == "PRT" else label, places[start], places[end])
        for label, start, end in phrases
        if places[start] < places[end] and label not in _ROOTS
    )


@lru_cache(1024)
def _bare(label: str) -> str:
    return re.split("[-=]", label)[0] or label
