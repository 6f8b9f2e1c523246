"""Grammars in NLTK's notation, and as people type them.

>>> written = parse_grammar("S → NP 'hunt' [2/3] | [1/3] \\n owls : NP [1]")
>>> print(*written.rules, sep="\\n")
S -> NP 'hunt' [2/3]
S -> [1/3]
NP -> 'owls' [1]
"""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Context
from fractions import Fraction
from typing import NamedTuple

from syntagma.core.errors import FormatError, ModelError, SyntagmaError
from syntagma.core.normal_forms import normalize
from syntagma.text.spaces import split_words

ROUNDING = Fraction(1, 1000)  # how far above 1 a symbol's rounded probabilities may come
MOST_RULES = 1_000_000

_ARROW = r"-+>|[–—=]>|::=|[→⟶⇒]"
_QUOTED = r"""'[^']*'|"[^"]*"|‘[^’]*’|“[^”]*”"""
_NAME = rf"""(?!//)(?:\w++|(?!{_ARROW})[^\s|;,\[\]()'"‘’“#])++(?:['’]+(?!\w))?"""
_FEATURES = r"\[(?!\s*[-+]?[\d.])(?:[^\[\]]|\[(?:[^\[\]]|\[[^\[\]]*\])*+\])*+\]"
_SYMBOL = rf"{_NAME}(?:{_FEATURES}(?:/{_NAME}(?:{_FEATURES})?)?)?|(?<![^\s|])[,()](?![^\s|])"
_OPENING = re.compile(rf"\s*({_SYMBOL})\s*(?:{_ARROW})")
_TOKENS = re.compile(rf"({_QUOTED})|({_SYMBOL})|\[([^\[\]]*)\]|(#.*|{_ARROW}|\S)").findall
_ENTRY = re.compile(r"(.*\S)\s*:\s*([^:\s][^:]*)")
_NUMBER = re.compile(r"\d{1,100}/0*[1-9]\d{0,99}|(\d{1,100}\.?\d{0,200}|\.\d{1,200})([eE][-+]?0*\d\d?)?")
_NLTK_NAME = re.compile(r"[\w/](?:(?!->)[\w/^<>-])*(?<!-)")
_SHOWN = re.compile(r"#%(?:label (\S+) (\S+)|hide (\S+))")
_START = re.compile(
    rf"%\s*start\s+({_SYMBOL})\s*(?:#.*)?|Grammar with \d+ productions \(start state = ({_SYMBOL})\)",
    re.IGNORECASE,
)
_FULL_STOP = re.compile(r"""\.(?<=[\w'"’”\]]\.)(?=\s+#[^'"]*$|$)""")  # as in "VP -> Adv V."
_BETWEEN_ENTRIES = re.compile(r"(?<=[\w\]'’$])\s?;(?:\s+|$)")
_NO_WORD = re.compile(r".*['’]|\d*\.\d+")  # more likely half a quotation, or a probability
_EMPTY = ("ε", "ϵ", "λ", "epsilon")
_EXAMPLE = "Write a rule as NP -> Det N | 'word', or an entry as word : Tag, Tag"


class Terminal(NamedTuple):
    """A word in a rule, as distinct from a symbol of the same spelling."""

    word: str

    def __str__(self) -> str:
        return f'"{self.word}"' if "'" in self.word else f"'{self.word}'"


Body = tuple[str | Terminal, ...]


class Rule(NamedTuple):
    """One way to rewrite a symbol. In a grammar without probabilities, `probability` is None."""

    head: str
    body: Body
    probability: Fraction | None = None

    def __str__(self) -> str:
        weight = [] if self.probability is None else [f"[{self.probability}]"]
        return " ".join([self.head, "->", *map(str, self.body), *weight])


@dataclass
class Written:
    """A grammar as its file has it. Any features are still part of the symbols' names."""

    name: str
    start: str = ""
    rules: list[Rule] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # of each rule
    labels: dict[str, str] = field(default_factory=dict)  # what trees call a symbol; "" hides it

    def error(self, rule: int, cause: str, mend: str) -> FormatError:
        """Return an error at the line of a rule."""
        return FormatError(self.name, self.lines[rule], cause, mend)


def has_features(symbol: str) -> bool:
    """Say whether a symbol is written with features or a variable."""
    return "[" in symbol or "/?" in symbol


def parse_grammar(text: str, name: str = "<string>") -> Written:
    """Read and check a grammar; errors call it `name`."""
    reader = _Reader(name)
    held = ""
    for number, line in enumerate([*normalize("NFC", text).split("\n"), ""], 1):
        line = f"{held} {line}".strip()
        held = line[:-1] if line.endswith("\\") and line[0] != "#" else ""
        if line and not held:
            reader.line = number
            reader.read(line if line[0] == "#" or "." not in line else _FULL_STOP.sub("", line))
    return reader.checked()


class _Reader:
    def __init__(self, name: str) -> None:
        self.written, self.line, self.head = Written(name), 0, ""
        self.declared = 0  # the line of %start
        self.numbers: dict[str, Fraction] = {}
        self.quotes = False  # whether any rule has a quoted word
        self.entries: list[int] = []  # the rules that are lexicon entries

    def error(self, cause: str, mend: str = _EXAMPLE) -> FormatError:
        return FormatError(self.written.name, self.line, cause, mend)

    def read(self, line: str) -> None:
        if shown := _SHOWN.fullmatch(line):
            self.written.labels[shown[1] or shown[3]] = shown[2] or ""
        elif line[0] == "#":
            return
        elif opening := _OPENING.match(line):
            self.head = opening[1]
            self.written.start = self.written.start or self.head
            self.alternatives(line[opening.end() :])
        elif start := _START.fullmatch(line):
            self.written.start, self.declared = start[1] or start[2], self.line
        elif line[0] == "|" and self.head:
            self.alternatives(line[1:])
        elif re.search(_ARROW, re.sub(rf"^(?:{_QUOTED})|\s#.*", "", line)):
            raise self.error("the left of the arrow is not one symbol")
        else:
            for piece in filter(None, re.split(_BETWEEN_ENTRIES, re.sub(r"\s#.*", "", line).strip())):
                if not (entry := _ENTRY.fullmatch(piece)):
                    raise self.error(f"{piece[:40]!r} has no arrow", f"{_EXAMPLE}; begin a comment with #")
                self.entry(*entry.groups())

    def alternatives(self, text: str) -> None:
        """Read what follows an arrow. After a semicolon, another rule may begin."""
        body: list[str | Terminal] = []
        probability = None
        tokens = iter(_TOKENS(text))
        for quoted, symbol, number, mark in tokens:
            if symbol and probability is None:
                body.append(symbol)
            elif mark == "|":
                self.add(self.head, body, probability)
                body, probability = [], None
            elif mark == ";":
                head, arrow = next(tokens, None), next(tokens, None)
                if head is None or head[3].startswith("#"):
                    break
                if not (head[1] and arrow and re.fullmatch(_ARROW, arrow[3])):
                    raise self.error("what follows the semicolon is not a rule", "Quote it if it is a word")
                self.add(self.head, body, probability)
                self.head, body, probability = head[1], [], None
            elif mark.startswith("#"):
                break
            elif mark:
                raise self.stray(mark)
            elif probability is not None:
                raise self.error("the rule goes on after its probability", "Put | between alternatives")
            elif quoted:
                body += map(Terminal, split_words(quoted[1:-1]))
                self.quotes |= len(quoted) > 2
            else:
                probability = self.number(number)
        self.add(self.head, body, probability)

    def stray(self, mark: str) -> FormatError:
        if mark in "'\"‘’“[]":
            return self.error(f"a {mark} has no partner", "Close each quote and bracket")
        if re.fullmatch(_ARROW, mark):
            return self.error("the rule has a second arrow", "Give each rule a line of its own")
        return self.error(
            f"{mark!r} is no part of a rule", "Quote it if it is a word, and put | between choices"
        )

    def entry(self, words: str, tags: str) -> None:
        found: list[tuple[str, Fraction | None]] = []
        expected = True
        for _, symbol, number, mark in _TOKENS(tags.replace(",", ", ").replace(" ,", ",")):
            if symbol and expected:
                found.append((symbol, None))
            elif number and not expected and found[-1][1] is None:
                found[-1] = found[-1][0], self.number(number)
            elif mark not in (",", "|"):
                raise self.error(f"{tags[:40]!r} is not a list of tags with commas between them")
            expected = bool(mark)
        for word in [words] if re.fullmatch(_QUOTED, words) else re.split(r",\s+|(?<=\w),(?=[^\W\d])", words):
            bare = word[1:-1] if re.fullmatch(_QUOTED, word) else word
            if bare == word and re.search(r"\s:|:\s", word):
                raise self.error("the entry has a second colon", "Give each entry a line of its own")
            for tag, probability in found:
                self.entries.append(len(self.written.rules))
                self.add(tag, list(map(Terminal, split_words(bare))), probability)
        self.head = ""

    def number(self, text: str) -> Fraction:
        if text not in self.numbers:
            if not _NUMBER.fullmatch(plain := text.replace(" ", "").replace(",", ".")):
                raise self.error(f"[{text[:40]}] is not a probability", "Write it as [0.25] or [1/4]")
            self.numbers[text] = Fraction(plain)
        return self.numbers[text]

    def add(self, head: str, body: list[str | Terminal], probability: Fraction | None) -> None:
        if len(self.written.rules) == MOST_RULES:
            raise self.error(f"the grammar has over {MOST_RULES:,} rules", "Leave out the rarest")
        self.written.rules.append(Rule(head, tuple(body), probability))
        self.written.lines.append(self.line)

    def checked(self) -> Written:
        written = self.written
        if not written.rules:
            raise ModelError(written.name, "the grammar has no rules", _EXAMPLE)
        heads = {rule.head for rule in written.rules}
        written.start = written.start or written.rules[0].head
        if self.declared and written.start.partition("[")[0] not in {
            head.partition("[")[0] for head in heads
        }:
            cause = f"the start symbol {written.start} has no rules"
            raise FormatError(
                written.name, self.declared, cause, "Name a symbol that stands left of an arrow"
            )
        self.settle(heads)
        if self.numbers:
            _check_probabilities(written)
        return written

    def settle(self, heads: set[str]) -> None:
        """Decide what each name that has no rules stands for: nothing, a word, or a symbol."""
        rules, error = self.written.rules, self.written.error
        used = {item for rule in rules for item in rule.body if isinstance(item, str)}
        defined = heads | {head.partition("[")[0] for head in heads}
        loose = {name for name in used - defined if not has_features(name)}
        meanings: dict[str | Terminal, Body] = dict.fromkeys(loose & {*_EMPTY}, ())
        loose.difference_update(meanings)
        for at in self.entries:
            tag, body, _ = rules[at]
            if tag not in used and len(body) == 1 and (word := body[0][0]) in loose and word[0].isupper():
                raise error(at, f"{word} is a tag in the rules, and a word here", f"Write {tag} : {word}")
        meanings |= {word: (Terminal(word),) for word in self.unquoted(loose, heads)}
        faulty = {name for name in loose if name not in meanings and not _NLTK_NAME.fullmatch(name)}
        for at, rule in enumerate(rules if meanings or faulty else ()):
            for name in filter(faulty.__contains__, rule.body):
                cause = f"{name[:40]} is neither a quoted word nor a symbol that has rules"
                raise error(at, cause, "Put a quote on each side of a word, and [ ] round a probability")
            body = tuple(part for item in rule.body for part in meanings.get(item, (item,)))
            rules[at] = rule._replace(body=body)

    def unquoted(self, loose: set[str], heads: set[str]) -> set[str]:
        """Return the names that are words. A grammar that quotes any word means what it does to NLTK."""
        names = {name for name in loose if not _NO_WORD.fullmatch(name)}
        plain = {name for name in names if not name[0].isupper()}
        if self.quotes or not plain:
            return set()
        if not self.entries:
            return names
        return set() if any(head[0].islower() for head in heads) else plain - {"(", ")"}


def _check_probabilities(written: Written) -> None:
    """Sums are taken in floats, whose error is far below what rounding is allowed."""
    totals: dict[str, float] = {}
    seen: dict[tuple[str, Body], int] = {}
    most = float(1 + ROUNDING) + 1e-9
    for at, rule in enumerate(written.rules):
        if rule.probability is None:
            cause = f"the rule {rule} has no probability, though others have"
            raise written.error(at, cause, "End it with one, such as [0.5]")
        if (earlier := seen.setdefault(rule[:2], at)) != at:
            cause = f"the rule {Rule(*rule[:2])} is on line {written.lines[earlier]} too"
            raise written.error(at, cause, "Give it once, with the sum of its probabilities")
        share = float(rule.probability)
        total = totals[rule.head] = totals.get(rule.head, 0) + share
        if total > most or share > 1:
            cause = f"the probabilities of {rule.head} come to {total:.10g} here, which is above 1"
            raise written.error(at, cause, "Lower one; if they were rounded, write fractions such as [2/3]")


def format_grammar(start: str, rules: Sequence[Rule], labels: Mapping[str, str]) -> Iterator[str]:
    """Yield lines that NLTK reads too.

    A symbol that NLTK could not read is renamed. Comments keep what trees call it, or that they hide it.
    """
    symbols = dict.fromkeys(
        item for rule in rules for item in (rule.head, *rule.body) if isinstance(item, str)
    )
    names: dict[str | Terminal, str] = {}
    taken = set(symbols)
    for symbol in dict.fromkeys([start, *symbols]):
        name = symbol
        if not _NLTK_NAME.fullmatch(symbol):
            name = _spelt_out(symbol)
            while name in taken:
                name += "_"
            taken.add(name)
        names[symbol] = name
    yield f"%start {names[start]}\n"
    for head, body, probability in rules:
        pieces = [names[head], "->", *(names.get(item) or _quoted(item) for item in body)]
        if probability is not None:
            decimal = Context(prec=17).divide(probability.numerator, probability.denominator)
            pieces.append(f"[{decimal:f}]")
        yield " ".join(pieces) + "\n"
    for symbol in symbols:
        if (label := labels.get(symbol, symbol)) != names[symbol]:
            yield f"#%label {names[symbol]} {label}\n" if label else f"#%hide {names[symbol]}\n"


def _spelt_out(symbol: str) -> str:
    """
    >>> _spelt_out("NP[NUM=sg,PER=3]"), _spelt_out("PRP$"), _spelt_out(",")
    ('NP_NUM_sg_PER_3', 'PRP_DOLLAR_SIGN', 'COMMA')
    """
    pieces = re.findall(r"\w+|[^][=,]" if has_features(symbol) else r"\w+|[^@^<>]", symbol)
    named = (piece if re.match(r"\w", piece) else unicodedata.name(piece, "") for piece in pieces)
    return re.sub(r"\W", "_", "_".join(named)) or "_"


def _quoted(terminal: str | Terminal) -> str:
    if '"' in terminal[0] and "'" in terminal[0]:
        raise SyntagmaError(
            f"the word {terminal[0]} has both kinds of quote, which NLTK's notation cannot hold. "
            "Write the grammar to a .model file."
        )
    return str(terminal)
