"""A grammar's symbols, its rules with features expanded or in normal form, and its parses of sentences."""

import math
from dataclasses import replace

from syntagma.course.tables import table
from syntagma.formats.grammars import Rule, Terminal, has_features, parse_grammar
from syntagma.formats.typed import Typed
from syntagma.grammar.model import Grammar
from syntagma.grammar.symbols import symbols_of
from syntagma.working.model import Cell, Step, Working
from syntagma.working.scripts import shortened

SENTENCES, WORDS = 60, 60
NORMAL_FORM = "Long rules are split from the right, empty rules go, and unreachable symbols stay."


def solve(file: Typed) -> Working:
    """Show the chart of one `input`, or count the parses of a list; with none, describe the `rules`."""
    file.expect("rules", optional=("input", "normal_form", "unit_rules", "count_tags"))
    text = file.passage("rules")
    written, grammar = parse_grammar(text, file.name).rules, Grammar.from_text(text, file.name)
    steps, conventions, answers = _rules("Grammar", written, given=True), [], []
    if any(map(has_features, symbols_of(written)[0])):
        steps += _rules("Features expanded", grammar.rules)[:1]
    if file.flag("normal_form", False):
        units = file.flag("unit_rules", False)
        grammar = grammar.chomsky(unit_rules=units)
        steps += _rules("Chomsky normal form", grammar.rules)
        conventions.append(f"{NORMAL_FORM} Unit rules {'stay' if units else 'are removed'}.")
    if isinstance(file.data.get("input"), str):
        with file.blame("input"):
            working = grammar.explain(file.sentence("input", most=WORDS))
        return replace(
            working, steps=[*steps, *working.steps], conventions=[*conventions, *working.conventions]
        )
    parts: list[tuple[str, int | float]] = []
    if "input" not in file.data or grammar.rules != list(dict.fromkeys(written)):
        tags = file.flag("count_tags", True)
        counts = _symbols(grammar, tags)
        steps.append(
            Step("Counts", "A lexical rule gives only words; any other is syntactic.", results=counts)
        )
        conventions.append(f"Part-of-speech tags {'count' if tags else 'do not count'} as non-terminals.")
        answers.append(", ".join(f"{count} {name}" for name, count in counts.items()))
        parts = [(name, count) for name, count in counts.items() if name.endswith("rules")]
    if "input" in file.data:
        parts = []
        for at, sentence in enumerate(file.texts("input", most=SENTENCES)):
            with file.blame("input", at):
                parts.append((sentence, grammar.count(file.sentence("input", at, most=WORDS))))
        rows: list[tuple[str, Cell]] = [
            (words, n if n < math.inf else "infinitely many") for words, n in parts
        ]
        unknown = dict.fromkeys(word for words, _ in parts for word in grammar.unknown_words(words))
        finding = f"No rule gives {shortened(', '.join(map(repr, unknown)))}." if unknown else ""
        note = "The chart sums each symbol's trees over each span. A sentence with 0 is rejected."
        steps.append(Step("Parses", note, ("sentence", "parses"), rows, finding=finding))
        answers.append(f"parses: {', '.join(str(count) for _, count in rows)}")
    score = sum(count for _, count in parts)
    return Working("Context-free grammar", "; ".join(answers), score, parts, steps, conventions=conventions)


def _is_lexical(rule: Rule) -> bool:
    return bool(rule.body) and all(isinstance(item, Terminal) for item in rule.body)


def _rules(title: str, rules: list[Rule], given: bool = False) -> list[Step]:
    """Return a step of syntactic rules and one of lexical rules, each with a row for a symbol."""
    steps = []
    for name, lexical in (("rules", False), ("lexicon", True)):
        bodies: dict[str, list[str]] = {}
        for rule in rules:
            if _is_lexical(rule) == lexical:
                body = " ".join(map(str, rule.body)) or "ε"
                weight = "" if rule.probability is None else f" [{rule.probability}]"
                bodies.setdefault(rule.head, []).append(body + weight)
        rows = [(head, shortened(" | ".join(each))) for head, each in bodies.items()]
        columns = ("symbol", "rewrites as")
        steps += [table(f"{title}: {name}", "", columns, rows, given=columns * given)] * bool(rows)
    return steps


def _symbols(grammar: Grammar, tags: bool) -> dict[str, int]:
    facts = grammar.describe()
    phrases = len({rule.head for rule in grammar.rules if not _is_lexical(rule)})
    return {
        "non-terminals": facts["nonterminals"] if tags else phrases,
        "terminals": facts["terminals"],
        "syntactic rules": facts["syntactic_rules"],
        "lexical rules": facts["lexical_rules"],
    }
