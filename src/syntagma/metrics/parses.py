"""The scores of the CoNLL 2018 shared task, which compares parses even where their words differ.

Both sides must spell the same text, apart from spaces. Tokens and sentences are then spans of it.
Words are aligned by span, or within multiword tokens by their forms, and each score is the F1 of
aligned words that agree. Relations are compared without their subtypes.
"""

from itertools import zip_longest

import numpy as np

from syntagma.core.arrays import Bools, Ints, group_of, offsets_of
from syntagma.core.corpus import Row
from syntagma.core.document import Document
from syntagma.core.errors import SyntagmaError
from syntagma.core.files import PathLike
from syntagma.core.normal_forms import normalize
from syntagma.core.strings import Strings
from syntagma.formats.conllu import read_conllu
from syntagma.metrics.confusion import precision_recall

_FUNCTION = {"aux", "case", "cc", "clf", "cop", "det", "mark"}
_CONTENT = {
    *("acl", "advcl", "advmod", "amod", "appos", "ccomp", "compound", "conj", "csubj", "dep", "discourse"),
    *("dislocated", "expl", "fixed", "flat", "goeswith", "iobj", "list", "nmod", "nsubj", "nummod", "obj"),
    *("obl", "orphan", "parataxis", "reparandum", "root", "vocative", "xcomp"),
}
_UNIVERSAL = {
    *("Abbr", "Animacy", "Aspect", "Case", "Definite", "Degree", "Evident", "Foreign", "Gender", "Mood"),
    *("NumType", "Number", "Person", "Polarity", "Polite", "Poss", "PronType", "Reflex", "Tense"),
    *("VerbForm", "Voice"),
}
_ROOT, _UNALIGNED, _MISSING = -1, -2, -3


def compare_parses(
    gold: Document | PathLike, predicted: Document | PathLike, *, punctuation: bool = True
) -> dict[str, float]:
    """Score a parse against the gold one; each is a document or a CoNLL-U file.

    Beside the shared task's scores, `label_accuracy` is that of relations alone, and `exact_match` the
    share of gold sentences whose words, heads and relations are all right. Without `punctuation`,
    `uas`, `las` and `label_accuracy` leave out the words whose gold relation is `punct`.
    """
    ours, theirs = (
        _Side(side if isinstance(side, Document) else read_conllu(side)) for side in (gold, predicted)
    )
    _require_one_text(ours, theirs)
    g, p = _align(ours, theirs)
    as_gold = np.full(len(theirs.parent) + 3, _UNALIGNED)  # negative parents index its end
    as_gold[p], as_gold[_ROOT] = g, _ROOT

    upos, xpos, feats, label, lemma = ours.cells[:, g] == theirs.cells[:, p]
    lemma |= ours.no_lemma[g]
    head = ours.parent[g] == as_gold[theirs.parent[p]]
    arc = head & label
    # For MLAS, a word's function words must be the same on both sides, and right in all but XPOS.
    whole, function = arc & upos & feats, ours.is_function[g]
    children = (ours.count_children(g[whole & function])[g], ours.count_children(ours.is_function)[g])
    complete = (children[0] == children[1]) & (children[0] == theirs.count_children(theirs.is_function)[p])

    def f1(right: Bools, counted: Bools | None = None, counted_there: Bools | None = None) -> float:
        if counted is None or counted_there is None:
            return _f1(right.sum(), len(ours.parent), len(theirs.parent))
        return _f1((right & counted[g]).sum(), counted.sum(), counted_there.sum())

    content = ours.is_content, theirs.is_content
    scored = ~ours.is_punctuation | punctuation, ~theirs.is_punctuation | punctuation
    scored[1][p] = scored[0][g]
    sentences = _shared(ours.sentences, theirs.sentences)
    right_in = np.bincount(group_of(ours.offsets)[g[arc]], minlength=len(sentences))
    size_there = np.append(np.diff(theirs.offsets), 0)[theirs.sentences.searchsorted(ours.sentences[:-1])]
    exact = sentences & (right_in == np.diff(ours.offsets)) & (right_in == size_there)
    return {
        "tokens": _f1(
            _shared(ours.tokens, theirs.tokens).sum(), len(ours.tokens) - 1, len(theirs.tokens) - 1
        ),
        "sentences": _f1(sentences.sum(), len(sentences), len(theirs.sentences) - 1),
        "words": f1(np.ones(len(g), bool)),
        "upos": f1(upos),
        "xpos": f1(xpos),
        "ufeats": f1(feats),
        "alltags": f1(upos & xpos & feats),
        "lemmas": f1(lemma),
        "uas": f1(head, *scored),
        "las": f1(arc, *scored),
        "clas": f1(arc, *content),
        "mlas": f1(whole & complete, *content),
        "blex": f1(arc & lemma, *content),
        "label_accuracy": f1(label, *scored),
        "exact_match": float(exact.sum() / max(len(exact), 1)),
    }


def _f1(right: int | np.integer, gold: int | np.integer, predicted: int | np.integer) -> float:
    return float(precision_recall(int(right), int(gold), int(predicted))["f1"])


def _shared(offsets: Ints, others: Ints) -> Bools:
    """Say which spans of one partition of the text are also spans of the other."""
    place = others.searchsorted(offsets)
    found = others[place] == offsets
    shared: Bools = found[:-1] & found[1:] & (np.diff(place) == 1)
    return shared


def _squeezed(form: str) -> str:
    return normalize("NFC", "".join(form.split())) or form


def _universal(feats: str) -> str:
    return "|".join(sorted(pair for pair in feats.split("|") if pair.partition("=")[0] in _UNIVERSAL))


class _Side:
    """One parse, with its spans in the text without spaces, and its cells as they are compared."""

    def __init__(self, document: Document) -> None:
        corpus, words = document.corpus, document.corpus.words()
        spelled = Strings.join(corpus.form[corpus.is_token].map(_squeezed))
        self.name, self.text, self.offsets = document.name, spelled.text(), words.offsets
        self.tokens = offsets_of(spelled.lengths)
        self.sentences = self.tokens[corpus.offsets_among(corpus.is_token)]
        token = (corpus.is_token.cumsum() - 1)[corpus.is_word]
        self.starts, self.ends = self.tokens[token].tolist(), self.tokens[token + 1].tolist()
        self.is_part, self.forms = (words.kind == Row.PART).tolist(), words.form

        relation = words.deprel.map(lambda deprel: deprel.partition(":")[0])
        columns = words.upos, words.xpos, words.feats.map(_universal), relation, words.lemma.composed()
        self.cells = np.stack([column.hashes() for column in columns])
        self.no_lemma = words.lemma.apply("_".__eq__, bool)
        self.is_content = relation.apply(_CONTENT.__contains__, bool)
        self.is_function = relation.apply(_FUNCTION.__contains__, bool)
        self.is_punctuation = relation.apply("punct".__eq__, bool)
        inside = words.offsets[group_of(words.offsets)] + words.head - 1
        self.parent = np.select([words.head > 0, words.head == 0], [inside, _ROOT], _MISSING)

    def count_children(self, words: Ints | Bools) -> Ints:
        """Return how many of these words depend on each word."""
        parents = self.parent[words]
        return np.bincount(parents[parents >= 0], minlength=len(self.parent))

    def is_within(self, word: int, end: int) -> bool:
        """Say whether a word belongs to a stretch of multiword tokens that so far reaches `end`."""
        if word == len(self.starts):
            return False
        return bool(self.starts[word] < end if self.is_part[word] else self.ends[word] <= end)


def _require_one_text(gold: _Side, predicted: _Side) -> None:
    if gold.text == predicted.text:
        return
    at = next(i for i, (ours, theirs) in enumerate(zip_longest(gold.text, predicted.text)) if ours != theirs)

    def there(side: _Side, role: str) -> str:
        found, sentence = side.text[at : at + 20], side.sentences.searchsorted(at, "right")
        return f"{side.name or role} " + (f"has {found!r} in sentence {sentence}" if found else "ends")

    cause = f"{there(gold, 'the gold parse')}, where {there(predicted, 'the prediction')}"
    raise SyntagmaError(f"the texts differ: {cause}. Give two parses of one text.")


def _align(gold: _Side, predicted: _Side) -> tuple[Ints, Ints]:
    """Return the indexes of the words that are aligned, on each side."""
    pairs: list[tuple[int, int]] = []
    g = p = 0
    while g < len(gold.starts) and p < len(predicted.starts):
        if gold.is_part[g] or predicted.is_part[p]:
            ours, theirs = _stretch(gold, predicted, g, p)
            forms = (
                [side.forms[i].lower() for i in words] for side, words in ((gold, ours), (predicted, theirs))
            )
            pairs += [(ours[i], theirs[j]) for i, j in _common_subsequence(*forms)]
            g, p = ours.stop, theirs.stop
        elif gold.starts[g] == predicted.starts[p] and gold.ends[g] == predicted.ends[p]:
            pairs.append((g, p))
            g, p = g + 1, p + 1
        elif gold.starts[g] <= predicted.starts[p]:
            g += 1
        else:
            p += 1
    aligned = np.array(pairs, np.int64).reshape(-1, 2)
    return aligned[:, 0], aligned[:, 1]


def _stretch(gold: _Side, predicted: _Side, g: int, p: int) -> tuple[range, range]:
    """Return the words, on each side, of the multiword token here and of all that overlap it."""
    sides, at = (gold, predicted), [g, p]
    opener = 0 if gold.is_part[g] else 1
    other, end = 1 - opener, sides[opener].ends[at[opener]]
    if (
        not sides[other].is_part[at[other]]
        and sides[other].starts[at[other]] < sides[opener].starts[at[opener]]
    ):
        at[other] += 1
    first = at.copy()
    while gold.is_within(at[0], end) or predicted.is_within(at[1], end):
        starts = [
            side.starts[i] if i < len(side.starts) else np.inf for side, i in zip(sides, at, strict=True)
        ]
        earlier = int(starts[1] < starts[0])
        if sides[earlier].is_part[at[earlier]]:
            end = max(end, sides[earlier].ends[at[earlier]])
        at[earlier] += 1
    return range(first[0], at[0]), range(first[1], at[1])


def _common_subsequence(first: list[str], second: list[str]) -> list[tuple[int, int]]:
    """Return the pairs of places of a longest common subsequence; in a tie, `first` moves on."""
    left = [[0] * (len(second) + 1) for _ in range(len(first) + 1)]  # its length from each pair of places on
    for i in reversed(range(len(first))):
        for j in reversed(range(len(second))):
            left[i][j] = (
                left[i + 1][j + 1] + 1 if first[i] == second[j] else max(left[i + 1][j], left[i][j + 1])
            )
    pairs, i, j = [], 0, 0
    while i < len(first) and j < len(second):
        if first[i] == second[j]:
            pairs.append((i, j))
            i, j = i + 1, j + 1
        elif left[i][j] == left[i + 1][j]:
            i += 1
        else:
            j += 1
    return pairs
