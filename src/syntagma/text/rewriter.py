"""Rewrite words by edit rules learned from examples: into lemmas, or into the words of a multiword token.

A rule keeps a stem and replaces what stands before and after it: `studies` to `study` cuts 3
characters from the back and adds `y`. A rule that enough different words share applies to any word
with those ends; the others apply only to the words they were seen with. A `Ranker` picks among
the rules that apply.
"""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from syntagma.core.arrays import Array, Bools, Codes, Hashes, Ints, group_of, lengths_of, offsets_of, ranges
from syntagma.core.jit import kernel
from syntagma.core.model import are_offsets, require, within
from syntagma.core.strings import Strings
from syntagma.core.vocabulary import Vocabulary
from syntagma.text.characters import Characters
from syntagma.text.features import FORM, SHAPE, combine, describe, through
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
        words: Strings,
        targets: Strings,
        features: Hashes,
        characters: Characters,
        rng: np.random.Generator,
        bits: int = 20,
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
        return replace(rewriter, ranker=Ranker.train(choices, correct, rng, items, bits))

    def keys_of(self, words: Strings) -> Ints:
        """Return each word's key under each template, or -1. Its rules are those of its keys."""
        return self.keys.find(describe(words, self.templates, self.characters))

    def may_change(self, keys: Ints) -> Bools:
        """Return which words, given by their keys, have any rule but rule 0."""
        changes: Bools = np.logical_or.reduce(self._key_changes[keys], axis=1)
        return changes

    def choices(self, words: Strings, features: Hashes) -> Choices:
        """List the rules that apply to each word, rule 0 first."""
        found = self.keys_of(words)
        keys = found[found >= 0]
        starts, ends = self.key_offsets[keys], self.key_offsets[keys + 1]
        offsets = offsets_of(ends - starts)[offsets_of((found >= 0).sum(axis=1))]
        return Choices(features, offsets, self.key_rules[ranges(starts, ends)])

    def choose(self, keys: Ints, features: Hashes) -> Ints:
        """Return the best rule for each word, given its keys."""
        return self.ranker.choose(Choices(features, self.key_offsets, self.key_rules), keys)

    def best(self, words: Strings, features: Hashes) -> Ints:
        """Return the best rule for each word, but none that leaves a single letter of a longer new one.

        The rule that is learned from `cancelled` would make `f` of `fled`.
        """
        keys, (cut, added) = self.keys_of(words), self._sizes
        rules = self.choose(keys, features)
        stumps = ((words.lengths - cut[rules] + added[rules] == 1) & (cut[rules] > 2)).nonzero()[0]
        for word in stumps:
            rules[word] *= (keys[word, self.templates[:, 0] == FORM[0]] >= 0).any()  # it has rules of its own
        return rules

    def apply(self, words: Strings, rules: Ints, casings: Ints) -> Strings:
        """Apply a rule and a casing to each word."""
        cut, added = self._sizes
        offsets = offsets_of(np.maximum(words.lengths - cut[rules], 0) + added[rules])
        out, case = np.empty(offsets[-1], np.uint32), (self.characters.fold, self.characters.upper)
        edits = self.cuts, self.additions.codes, self.additions.starts, self.additions.ends
        _rewrite(words.codes, words.starts, words.ends, rules, casings, edits, case, out, offsets)
        return Strings.packed(out, offsets)

    @cached_property
    def _key_changes(self) -> Bools:
        """Which keys have any rule but rule 0; then false, for the key -1."""
        return np.append(lengths_of(offsets_of(self.key_rules > 0)[self.key_offsets]) > 0, False)

    @cached_property
    def _sizes(self) -> tuple[Ints, Ints]:
        """How many characters each rule cuts, and how many it adds."""
        return self.cuts.sum(axis=1), self.additions.lengths.reshape(-1, 2).sum(axis=1)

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
        added, lengths, templates = arrays["added"], arrays["added_lengths"], arrays["templates"]
        require(offsets.shape == (len(keys) + 1,) and are_offsets(offsets, len(rules)), "rules for each key")
        require(within(rules, 0, len(cuts)) and cuts.shape[1:] == (2,), "cuts for each rule")
        require(within(cuts, 0, 2**31) and within(added, 0, 0x110000), "edits of characters")
        require(len(lengths) == cuts.size and are_offsets(offsets_of(lengths), len(added)), "additions")
        require(templates.shape[1:] == (2,) and within(templates - SHAPE, 0, 2**31), "ends of words")
        additions, ranker = Strings.packed(added, offsets_of(lengths)), Ranker.unpack(arrays)
        return Rewriter(characters, templates, Vocabulary(keys), offsets, rules, cuts, additions, ranker)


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


@kernel
def _rewrite(
    codes: Codes,
    starts: Ints,
    ends: Ints,
    rules: Ints,
    casings: Ints,
    edits: tuple[Ints, Codes, Ints, Ints],
    case: tuple[Codes, Codes],
    out: Codes,
    offsets: Ints,
) -> None:
    """Write each word's new front, its stem and its new back at its offset, and set their case.

    For KEEP, `at` follows along the word, and a character that matches the one there is taken from there.
    """
    (cuts, added, added_starts, added_ends), (fold, upper) = edits, case
    for w in range(len(starts)):
        at, end, rule, casing = starts[w], ends[w], rules[w], casings[w]
        new, size = added_starts[2 * rule], offsets[w + 1] - offsets[w]
        front, stem = added_ends[2 * rule] - new, size - (added_ends[2 * rule + 1] - new)
        first = codes[at]
        capital = casing == TITLE or (
            casing == KEEP and through(upper, first) == first != through(fold, first)
        )
        for i in range(size):
            place = starts[w] + cuts[rule, 0] + i - front
            at = place if i == front else at
            code = (
                added[new + i] if i < front else codes[place] if i < front + stem else added[new + i - stem]
            )
            code = through(fold, code)
            if casing == KEEP and at < end and through(fold, codes[at]) == code:
                code, at = codes[at], at + 1
            elif casing == UPPER or (capital and i == 0):
                code = through(upper, code)
            out[offsets[w] + i] = code
