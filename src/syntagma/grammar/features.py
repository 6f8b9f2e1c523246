"""Expand symbols with features, in NLTK's notation, into plain ones.

Rules are instantiated from the words up, with the features that their parts can really have. One that
no word settles stays open, so `the fish` is one phrase and not a singular and a plural.

>>> from syntagma.formats.grammars import parse_grammar
>>> written = parse_grammar("NP[N=?n] -> D[N=?n] N[N=?n] \\n the : D \\n owl : N[N=sg] \\n owls : N[N=pl]")
>>> print(*expanded(written).rules[:4], sep="\\n")
@start -> NP[N=sg]
@start -> NP[N=pl]
NP[N=sg] -> D N[N=sg]
NP[N=pl] -> D N[N=pl]
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from syntagma.formats.grammars import Body, Rule, Terminal, Written
from syntagma.grammar.trees import HIDDEN_START

MOST_MATCHES, LONGEST_NAME = 2_000_000, 250

# A category is a dictionary. Its name is under NAME, what it lacks under "/", and a variable begins with ?.
Features = dict[str, Any]
NAME = ""
_FEATURE = re.compile(r"""\s*(?:([+-])(\w+)|(\w+)\s*=\s*(?:(?=\[)|(\??[\w.+-]+)|'(\w+)'|"(\w+)"))""")
_GAP, _CATEGORY = re.compile(r"\s*,?\s*"), re.compile(r"[^\[/]+")


def expanded(written: Written) -> Written:
    """Return the same grammar in plain rules, whose symbols are named for their features."""
    if written.rules[0].probability is not None:
        raise written.error(0, "the grammar has both features and probabilities", "Keep one or the other")
    return _Expansion(written).result()


class _Expansion:
    def __init__(self, written: Written) -> None:
        self.written, self.work = written, 0
        self.patterns = [
            [self.parsed(at, item) for item in (rule.head, *rule.body)]
            for at, rule in enumerate(written.rules)
        ]
        self.known: dict[str, dict[str, Features]] = defaultdict(dict)  # by category, then by full name
        self.instances: list[dict[Rule, None]] = [{} for _ in self.patterns]
        parts = [[item[NAME] for item in body if isinstance(item, dict)] for _, *body in self.patterns]
        for name in {name for names in parts for name in names} - {head[NAME] for head, *_ in self.patterns}:
            self.known[name][name] = {NAME: name, "/": ""}  # so that `info` names it as dead
        tried: dict[int, list[int]] = {}
        changed = True
        while changed:
            changed = False
            for at, names in enumerate(parts):
                if tried.get(at) != (sizes := [len(self.known[name]) for name in names]):
                    tried[at], changed = sizes, True
                    self.instantiate(at)

    def parsed(self, at: int, item: str | Terminal) -> Any:
        if isinstance(item, Terminal):
            return item
        try:
            category, end = _category(item, 0)
            if end == len(item) and not category[NAME].startswith("?"):
                return category
        except ValueError:
            pass
        mend = "Write them as NP[NUM=sg, PER=?p, +WH, AGR=[CASE=nom]]; logical forms are not read"
        raise self.written.error(at, f"the features of {item[:60]} cannot be read", mend)

    def instantiate(self, at: int) -> None:
        head, *items = self.patterns[at]
        partial: list[tuple[Body, Features]] = [((), {})]
        for item in items:
            if isinstance(item, Terminal):
                partial = [((*body, item), bound) for body, bound in partial]
                continue
            self.work += len(partial) * len(self.known[item[NAME]])
            if self.work > MOST_MATCHES:
                cause = f"expanding the features takes over {MOST_MATCHES:,} matches by this rule"
                raise self.written.error(at, cause, "Use fewer features, or fewer values")
            partial = [
                ((*body, name), more)
                for body, bound in partial
                for name, category in self.known[item[NAME]].items()
                if _matches(item, category, more := dict(bound))
            ]
        shared = [variable for variable, uses in Counter(_variables(head)).items() if uses > 1]
        for body, bound in partial:
            if loose := [variable for variable in shared if not isinstance(bound.get(variable), str)]:
                cause = f"{loose[0]} ties two features together, but has no single value"
                raise self.written.error(at, cause, "Write a rule for each value")
            category = _filled(head, bound)
            if len(name := _spelt(category)) > LONGEST_NAME:
                cause = f"the features of {head[NAME]} nest ever deeper, so they have no finite expansion"
                raise self.written.error(at, cause, "Do not put a variable inside its own value")
            self.known[head[NAME]][name] = category
            self.instances[at][Rule(name, body)] = None

    def result(self) -> Written:
        wanted = self.parsed(0, self.written.start)
        starts = [name for name, found in self.known[wanted[NAME]].items() if _matches(wanted, found, {})]
        rules = [rule for instances in self.instances for rule in instances]
        if len(starts) < 2:
            return Written(self.written.name, starts[0] if starts else wanted[NAME], rules)
        rules[:0] = [Rule(HIDDEN_START, (start,)) for start in starts]
        return Written(self.written.name, HIDDEN_START, rules, labels={HIDDEN_START: ""})


def _category(text: str, at: int) -> tuple[Features, int]:
    """Read a name, any features, and any slash category. Return them and where they end."""
    if not (name := _CATEGORY.match(text, at)):
        raise ValueError
    features, at = _bracket(text, name.end()) if text.startswith("[", name.end()) else ({}, name.end())
    lacks, at = _category(text, at + 1) if text.startswith("/", at) else ("", at)
    return {NAME: name[0], **features, "/": lacks}, at


def _bracket(text: str, at: int) -> tuple[Features, int]:
    features: Features = {}
    at += 1
    while found := _FEATURE.match(text, at):
        sign, flag, name, *values = found.groups()
        value = sign or "".join(filter(None, values))
        features[flag or name], at = (value, found.end()) if value else _bracket(text, found.end())
        at = gap.end() if (gap := _GAP.match(text, at)) else at
    if not text.startswith("]", at):
        raise ValueError
    return features, at + 1


def _matches(pattern: Any, value: Any, bound: Features) -> bool:
    """Unify a pattern with a value that has no variables, and add to what is `bound`."""
    if isinstance(pattern, dict):
        return isinstance(value, dict) and all(
            _matches(part, value[name], bound) for name, part in pattern.items() if name in value
        )
    if not pattern.startswith("?"):
        return bool(pattern == value)
    earlier = bound.get(pattern, value)
    if not _matches(earlier, value, bound):
        return False
    bound[pattern] = _merged(earlier, value)
    return True


def _merged(first: Any, second: Any) -> Any:
    if not isinstance(first, dict):
        return first
    return second | {name: _merged(value, second.get(name, value)) for name, value in first.items()}


def _variables(pattern: Features) -> Iterator[str]:
    for value in pattern.values():
        yield from _variables(value) if isinstance(value, dict) else [value] * value.startswith("?")


def _filled(pattern: Features, bound: Features) -> Features:
    return {
        name: _filled(value, bound) if isinstance(value, dict) else bound.get(value, value)
        for name, value in pattern.items()
        if isinstance(value, dict) or value in bound or not value.startswith("?")
    }


def _spelt(category: Features) -> str:
    features = [
        f"{value}{name}"
        if value in ("+", "-")
        else f"{name}={value if isinstance(value, str) else _spelt(value) or '[]'}"
        for name, value in sorted(category.items())
        if name not in (NAME, "/")
    ]
    lacks = f"/{_spelt(category['/']) or '?'}" if isinstance(category.get("/"), dict) else ""
    return f"{category.get(NAME, '')}{'[' + ','.join(features) + ']' if features else ''}{lacks}"
