"""What the English model gets wrong on EWT dev from raw text, and how it bears other ways of writing.

python -m benchmarks.studies.pipeline_errors [MODEL]
"""

import re
import sys
import textwrap
from collections import Counter

import syntagma
from benchmarks.inputs import data
from benchmarks.studies import report

KINDS = {
    "where a phrase attaches": "obl nmod advmod advcl acl",
    "lists, appositions and loose clauses": "conj cc appos parataxis list discourse vocative",
    "punctuation": "punct",
    "inside noun phrases": "compound flat amod nummod det case fixed",
}
KIND_OF = {relation: kind for kind, relations in KINDS.items() for relation in relations.split()}


def span(item):
    return item and (item.start, item.end)


def errors(gold, found):
    """Yield the kind of each gold word that LAS counts as wrong."""
    words = {span(word): word for word in found.words}
    for word in gold.words:
        guess, relation = words.get(span(word)), word.deprel.partition(":")[0]
        if guess is None or (word.parent and span(word.parent) not in words):
            yield "it or its head is cut wrongly"
        elif (span(guess.parent), guess.deprel.partition(":")[0]) != (span(word.parent), relation):
            whole = span(guess.sentence) == span(word.sentence)
            yield (
                KIND_OF.get(relation, "roots and arguments") if whole else "in a sentence that is cut wrongly"
            )


def typeset(text):
    opened = re.sub(r"(?<![^\s(\[])['\"]", lambda sign: {"'": "‘", '"': "“"}[sign[0]], text)
    return opened.replace("'", "’").replace('"', "”")


def wrapped(text):
    options = {"width": 60, "break_long_words": False, "break_on_hyphens": False}
    return "\n\n".join(textwrap.fill(paragraph, **options) for paragraph in text.split("\n\n"))


def respelt(gold, text):
    """Return the treebank with the forms of a text that differs from its own character by character."""
    assert len(text) == len(gold.text)
    lines, spans = syntagma.format_conllu(gold).split("\n"), iter(gold.corpus.span.tolist())
    for number, cells in enumerate(line.split("\t") for line in lines):
        if len(cells) == 10:
            lines[number] = "\t".join([cells[0], text[slice(*next(spans))] or cells[1], *cells[2:]])
    return syntagma.parse_conllu("\n".join(lines))


if __name__ == "__main__":
    nlp = syntagma.load(*sys.argv[1:])
    gold = syntagma.read_conllu(data("ud/en_ewt-ud-dev.conllu.xz"))
    for kind, count in Counter(errors(gold, nlp(gold.text))).most_common():
        report(f"% of words wrong: {kind}", 100 * count / len(gold.words))
    changes = {"as it is": str, "typographic quotes": typeset, "lower case": str.lower, "capitals": str.upper}
    texts = {name: (respelt(gold, text := change(gold.text)), text) for name, change in changes.items()}
    for name, (expected, text) in (texts | {"wrapped at 60 columns": (gold, wrapped(gold.text))}).items():
        scores = syntagma.compare_parses(expected, nlp(text))
        for key in ("sentences", "upos", "las"):
            report(f"{name}: {key}", 100 * scores[key])
