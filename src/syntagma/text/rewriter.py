"""Rewrite words by edit rules learned from examples: into lemmas, or into the words of a multiword token.

A rule keeps a stem and replaces what stands before and after it: `studies` to `study` cuts 3
characters from the back and adds `y`. A rule that enough different words share applies to any word
with those ends; the others apply only to the words they were seen with. A `Ranker` picks among
the rules that apply.
"""

from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from syntagma.core.arrays import Array, Codes, Hashes, Ints, group_of, offsets_of, ranges
from syntagma.core.jit import inline, kernel
from syntagma.core.model import require
from syntagma.core.strings import Strings
from syntagma.core.vocabulary import Vocabulary
from syntagma.text.characters import Characters
from syntagma.text.features import FORM, combine, describe
from syntagma.text.ranker import Choices, Ranker

KEEP, LOWER, TITLE, UPPER = CASINGS = range(4)  # KEEP: a character that the word had keeps its case

_SHARED = 3  # a rule seen with this many different words applies to new ones


class _Edit(NamedTuple):
    front: str
    back: str
    new_front: str
    new_back: str

    @staticmethod
    def between(word: str, target: str) -> "_Edit":
        """Keep the longest stretch that the two share, the earliest if several are as long."""
        start = size = 0
        for i in range(len(word)):
            while i + size < len(word) and word[i : i + size + 1] in target:
                start, size = i, size + 1
        at = target.index(word[start : start + size])
        return _Edit(word[:start], word[start + size :], target[:at], target[at + size :])


@dataclass(frozen=True, eq=False)
class Rewriter:
    """Rule 0 leaves a word as it is."""

    characters: Characters
    templates: Ints  # (n, 2): the ends, and FORM, by which rules are found
    keys: Vocabulary  # a word's hash under a template
    key_offsets: Ints  # key k has the rules key_rules[key_offsets[k]:key_offsets[k + 1]]
    key_rules: Ints
    cuts: Ints  # (rules, 2): characters cut from the front and from the back
    additions: Strings  # rows 2r and 2r + 1: what rule r adds at the front and at the back
    ranker: Ranker

    @staticmethod
    def train(
        words: Strings, targets: Strings, features: Hashes, characters: Characters, rng: np.random.Generator
    ) -> "Rewriter":
        """Learn to turn each word into its target, up to case, given its features."""
        pair = combine(words.hashes(), targets.hashes())
        _, firsts = np.unique(pair, return_index=True)
        folded = (map(characters.folded, column[firsts]) for column in (words, targets))
        rewriter = _collect_rules(sorted(set(zip(*folded, strict=True))), characters)
        # Frequent words would drown the rare ones, which are the model for new words.
        example = combine(pair, np.bitwise_xor.reduce(features, axis=1))
        _, kept, counts = np.unique(example, return_index=True, return_counts=True)
        choices = rewriter.choices(words[kept], features[kept])
        item = kept[group_of(choices.offsets)]
        results = rewriter.apply(words[item], choices.candidates, np.full(len(item), LOWER))
        correct = describe(results, FORM, characters)[:, 0] == describe(targets, FORM, characters)[item, 0]
        items = np.arange(len(kept)).repeat(1 + np.log2(counts).astype(np.int64))
        return replace(rewriter, ranker=Ranker.train(choices, correct, rng, items))

    def choices(self, words: Strings, features: Hashes) -> Choices:
        """Return the rules that apply to each word, rule 0 first."""
        found = self.keys.find(describe(words, self.templates, self.characters))
        keys = found[found >= 0]
        starts, ends = self.key_offsets[keys], self.key_offsets[keys + 1]
        offsets = offsets_of(ends - starts)[offsets_of((found >= 0).sum(axis=1))]
        return Choices(features, offsets, self.key_rules[ranges(starts, ends)])

    def choose(self, words: Strings, features: Hashes) -> Ints:
        """Return the best rule for each word."""
        return self.ranker.choose(self.choices(words, features))

    def apply(self, words: Strings, rules: Ints, casings: Ints) -> Strings:
        """Apply a rule and a casing to each word."""
        stem_starts = np.minimum(words.starts + self.cuts[rules, 0], words.ends)
        stems = Strings(words.codes, stem_starts, np.maximum(words.ends - self.cuts[rules, 1], stem_starts))
        fronts = self.additions[2 * rules]
        out = Strings.join(fronts, stems, self.additions[2 * rules + 1])
        sources = np.column_stack([words.starts, words.ends, stem_starts, fronts.lengths, casings])
        _recase(
            out.codes, out.starts, out.ends, words.codes, sources, self.characters.fold, self.characters.upper
        )
        return out

    def pack(self) -> dict[str, Array]:
        return self.ranker.pack() | {
            "templates": self.templates,
            "keys": self.keys.keys,
            "key_offsets": self.key_offsets,
            "key_rules": self.key_rules,
            "cuts": self.cuts,
            "added": self.additions.codes,
            "added_lengths": self.additions.lengths,
        }

    @staticmethod
    def unpack(arrays: dict[str, Array], characters: Characters) -> "Rewriter":
        keys, offsets, rules, cuts = (arrays[name] for name in ("keys", "key_offsets", "key_rules", "cuts"))
        added, lengths = arrays["added"], arrays["added_lengths"]
        require(len(offsets) == len(keys) + 1 and offsets.max() == len(rules), "rules for each key")
        require(2 * rules.max() < 2 * len(cuts) == len(lengths) and cuts.min() >= 0, "cuts for each rule")
        require(lengths.min() >= 0 and lengths.sum() == len(added), "additions for each rule")
        additions, ranker = Strings.packed(added, offsets_of(lengths)), Ranker.unpack(arrays)
        return Rewriter(
            characters, arrays["templates"], Vocabulary(keys), offsets, rules, cuts, additions, ranker
        )


def _collect_rules(pairs: list[tuple[str, str]], characters: Characters) -> Rewriter:
    """Return an untrained rewriter with the rules behind these distinct, folded pairs."""
    nothing = _Edit("", "", "", "")
    edits = [_Edit.between(*pair) for pair in pairs]
    counts = Counter(edits)
    number = {edit: i for i, edit in enumerate(dict.fromkeys([nothing, *edits]))}
    # For each template, the words to hash under it, and the rule that each hash will then find.
    entries: dict[tuple[int, int], set[tuple[str, int]]] = {(0, 0): {("_", 0)}}
    for (word, _), edit in zip(pairs, edits, strict=True):
        if edit == nothing or (counts[edit] >= _SHARED and len(edit.front + edit.back) < len(word)):
            template, word = (len(edit.front), len(edit.back)), f"{edit.front}_{edit.back}"
        else:
            template = FORM
        entries.setdefault(template, set()).add((word, number[edit]))
    hashes = [
        describe(Strings.of(w for w, _ in sorted(found)), t, characters)[:, 0] for t, found in entries.items()
    ]
    rules = np.array([rule for found in entries.values() for _, rule in sorted(found)])
    keys, key, sizes = np.unique(np.concatenate(hashes), return_inverse=True, return_counts=True)
    return Rewriter(
        characters,
        np.array(list(entries)),
        Vocabulary(keys),
        offsets_of(sizes),
        rules[np.argsort(key, kind="stable")],
        np.array([(len(edit.front), len(edit.back)) for edit in number]),
        Strings.of(added for edit in number for added in (edit.new_front, edit.new_back)),
        Ranker(np.zeros(1, np.int8)),
    )


@inline
def _through(table: Codes, code: np.uint32) -> np.uint32:
    return np.uint32(table[code] if code < len(table) else code)


@kernel
def _recase(
    out: Codes, starts: Ints, ends: Ints, source: Codes, words: Ints, fold: Codes, upper: Codes
) -> None:
    """Set the case of each rewritten word in place.

    A row of `words` has the word's start and end in `source`, its stem's start there and in the
    rewritten word, and its casing.
    """
    for w in range(len(starts)):
        at, end, stem_there, stem_here, casing = (
            words[w, 0],
            words[w, 1],
            words[w, 2],
            words[w, 3],
            words[w, 4],
        )
        first = source[at]
        capital = casing == TITLE or (
            casing == KEEP and _through(upper, first) == first != _through(fold, first)
        )
        for i in range(ends[w] - starts[w]):
            at = stem_there if i == stem_here else at
            code = _through(fold, out[starts[w] + i])
            if casing == KEEP and at < end and _through(fold, source[at]) == code:
                code, at = source[at], at + 1
            elif casing == UPPER or (capital and i == 0):
                code = _through(upper, code)
            out[starts[w] + i] = code
