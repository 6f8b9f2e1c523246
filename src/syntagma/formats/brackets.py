"""Phrase trees, and the bracketed notation of the Penn Treebank. Nothing here recurses, so any depth reads.

>>> [tree] = parse_trees("( (S (NP owls)\\n   (VP hunt)) )")
>>> tree.label, tree.words, [child.label for child in tree.children]
('S', ['owls', 'hunt'], ['NP', 'VP'])
>>> Tree("S", ("(", tree.children[0], ")"))
(S -LRB- (NP owls) -RRB-)
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module
from itertools import islice
from os import PathLike
from typing import NamedTuple

from syntagma.core.errors import FormatError, SyntagmaError
from syntagma.core.files import can_reread, name_of
from syntagma.formats.lines import read_lines

# An opening bracket with its label, or a whole tag with its word; a closing bracket; a word.
_TOKENS = re.compile(r"\([ \t]*+[^() \t-\r]*+(?: [^() \t-\r]++\))?|\)|[^() \t-\r]+").findall
_COMMENTS = ("#", "%", ";", "*x*")
_OPENING = re.compile(r"\(\s*\(\S|\([^\s()/]+(\s+\(| [^()]*\)$)", re.MULTILINE)
_FAILED = ("", "()", "(())")  # what parsers write for a sentence with no parse


class Tree(NamedTuple):
    """A label over phrases and words. It prints as one bracketed line."""

    label: str
    children: "tuple[Tree | str, ...]"

    def walk(self) -> "Iterator[Tree | str | None]":
        """Yield each phrase where it opens, each word, and None where a phrase closes."""
        waiting: list[Tree | str | None] = [self]
        while waiting:
            yield (item := waiting.pop())
            if isinstance(item, Tree):
                waiting.append(None)
                waiting += item.children[::-1]

    @property
    def words(self) -> list[str]:
        """The leaves, in order."""
        return [item for item in self.walk() if isinstance(item, str)]

    @property
    def is_tag(self) -> bool:
        """Whether this is a label over one word."""
        return len(self.children) == 1 and isinstance(self.children[0], str)

    def __repr__(self) -> str:
        pieces = [
            ")" if item is None else f" {escaped(item)}" if isinstance(item, str) else f" ({item.label}"
            for item in self.walk()
        ]
        return "".join(pieces)[1:]

    def _repr_html_(self) -> str:
        return str(import_module("syntagma.working.html").show_tree(self))


def escaped(word: str) -> str:
    """Spell round brackets as treebanks do."""
    return word.replace("(", "-LRB-").replace(")", "-RRB-")


def read_trees(path: str | PathLike[str]) -> list[Tree]:
    """Read a file of bracketed trees, each on one line or on several."""
    return list(_trees(read_lines(path), name_of(path)))


def read_parses(path: str | PathLike[str], sentences: int) -> list[Tree | None]:
    """Read a parser's output. If it has a line for each sentence, an empty one is None: no parse."""
    lines = list(read_lines(path))
    failed = [line.replace(" ", "").strip() in _FAILED for line in lines]
    kept = ("" if empty else line for empty, line in zip(failed, lines, strict=True))
    trees: list[Tree | None] = list(_trees(kept, name_of(path)))
    if len(trees) == failed.count(False) < sentences <= len(lines) and all(failed[sentences:]):
        found = iter(trees)
        return [None if empty else next(found) for empty in failed[:sentences]]
    return trees


def holds_trees(path: str | PathLike[str]) -> bool:
    """Say whether a file begins as trees do. A pipe cannot be looked into, and is taken not to."""
    lines = map(str.strip, read_lines(path)) if can_reread(path) else ()
    opening = islice((line for line in lines if line and not line.startswith(_COMMENTS)), 2)
    return bool(_OPENING.match("\n".join(opening)))


def parse_trees(text: str) -> list[Tree]:
    """Read bracketed trees from a string."""
    return list(_trees(text.split("\n"), "<string>"))


Treebank = str | PathLike[str] | Iterable[Tree | str]


def trees_of(treebank: Treebank) -> list[Tree]:
    """Take a file, or trees. Anything but a `Tree` must print as bracketed text, as NLTK's trees do."""
    if isinstance(treebank, str | PathLike):
        return read_trees(treebank)
    if isinstance(treebank, Tree):
        raise SyntagmaError("this is one tree, not a treebank. Give a list of trees.")
    trees: list[Tree] = []
    for number, given in enumerate(treebank, 1):
        trees += [given] if isinstance(given, Tree) else _trees(str(given).split("\n"), f"<tree {number}>")
    return trees


def _trees(lines: Iterable[str], name: str) -> Iterator[Tree]:
    """Brackets with no label may wrap a tree, and comments may stand between trees."""
    labels: list[str] = []
    children: list[list[Tree | str]] = []
    began, tag = 0, cache(_tag)  # trees share each tag over a word
    for number, line in enumerate(lines, 1):
        if not labels and line.lstrip().startswith(_COMMENTS):
            continue
        for token in _TOKENS(line):
            if token[0] == "(" and token[-1] == ")":
                if labels:
                    children[-1].append(tag(token))
                else:
                    yield tag(token)
            elif token[0] == "(":
                label = token[1:].lstrip(" \t")
                if labels and not label and labels[-1]:
                    cause = f"a bracket with no label opens inside the tree that began on line {began}"
                    raise FormatError(name, number, cause, "Close that tree, or label this phrase")
                began = began if labels else number
                labels.append(label)
                children.append([])
            elif not labels:
                cause = "this bracket closes nothing" if token == ")" else f"{token[:40]!r} is in no tree"
                raise FormatError(name, number, cause, "Write each tree as (S (NP owls) (VP hunt))")
            elif token != ")":
                children[-1].append(token)
            elif (tree := _closed(labels.pop(), children.pop())) is None:
                cause = "these brackets are empty, or hold a word with no label"
                raise FormatError(name, number, cause, "Put a label right after each opening bracket")
            elif labels:
                children[-1].append(tree)
            else:
                yield tree
    if labels:
        raise FormatError(name, began, "the tree that begins here is never closed", "Add the missing )")


def _tag(token: str) -> Tree:
    label, _, word = token[1:-1].lstrip(" \t").partition(" ")
    return Tree(label, (word,))


def _closed(label: str, children: list[Tree | str]) -> Tree | None:
    if label:
        return Tree(label, tuple(children))
    phrases = [child for child in children if isinstance(child, Tree)]
    if not children or len(phrases) < len(children):
        return None
    return phrases[0] if len(phrases) == 1 else Tree("ROOT", tuple(phrases))
