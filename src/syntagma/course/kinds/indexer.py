"""Pass a text through the indexer's filters. The problem gives the tags and lemmas, so none is guessed."""

import math
import re
import unicodedata
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from typing import cast

import numpy as np

from syntagma.core.annotator import Annotator
from syntagma.core.normal_forms import normalize
from syntagma.course.tables import stated, table
from syntagma.formats.typed import Typed
from syntagma.search.filters import TAGS, Chain, Filter, tally
from syntagma.working.model import Cell, Step, Working
from syntagma.working.scripts import shortened

BASES = {
    "kept": "A relative frequency is of the words that the filters before it let through.",
    "all": "A relative frequency is of all the words of the text.",
}
_GIVEN = cast(Annotator, object())  # the words come with their lemmas and tags, so it is never called


def solve(file: Typed) -> Working:
    """Show what each of the `filters` leaves of the `text`."""
    file.expect("text", "filters", optional=("tags", "lemmas", "frequency_of"))
    text, base = file.text_of("text"), file.choice("frequency_of", *BASES)
    counted = _words(file, normalize("NFC", text))
    words, counts, written = list(counted), np.array(list(counted.values())), file.texts("filters", most=20)
    if any(each.lower().lstrip().startswith("stop-file") for each in written):
        raise file.error(("filters",), "names another file", "List the words, as stop=a,the")
    with file.blame("filters"):
        chain = Chain.of(written, pipeline=_GIVEN)
    names = [each.name for each in chain.filters]
    if "pos" in names and all(word.endswith("\tX") for word in words):
        raise file.error(("filters",), "needs tags, and no word has one", 'Add [tags] with NOUN = "owl barn"')
    if "lemma" in names and "lemmas" not in file.data:
        raise file.error(("filters",), "needs lemmas", 'Add [lemmas] with mice = "mouse"')
    if base == "all":
        chain = replace(chain, filters=tuple(_of_all(each, counted.total()) for each in chain.filters))
    left = [tally(terms, counted.values()) for terms in chain.fitted(words, counts).stages(words)]
    steps = [
        stated("Text", {"text": shortened(text, 2000), **_lists(file)}),
        Step("Words", results={"words": counted.total(), "distinct": len(left[0])}),
    ]
    for filter_text, name, before, after in zip(written, names, left, left[1:], strict=False):
        rows: list[tuple[Cell, ...]] = list(after.most_common())
        columns, total = ["term", "count"], (counted if base == "all" else before).total()
        if name == "frequency":
            columns += ["relative frequency", "fate"]
            fates = {term: "kept" if term in after else "dropped" for term in before}
            rows = [(term, n, Fraction(n, total), fates[term]) for term, n in before.most_common()]
        results = {"words left": after.total(), "distinct": len(after)}
        steps.append(table(f"Filter {filter_text}", "", columns, rows, results, telling=True))
    parts = left[-1].most_common()
    answer = shortened(", ".join(f"{term}({count})" for term, count in parts)) or "no term is left"
    conventions = ["A word is a run of letters and digits, with any apostrophe inside it."]
    conventions += [f"{BASES[base]} Both bounds are included."] * chain.has_cutoffs
    return Working("The indexer", answer, left[-1].total(), parts, steps, conventions=conventions)


def _lists(file: Typed) -> dict[str, str]:
    """Spell the tags and the lemmas that the problem gives."""
    return {
        key: shortened(
            "; ".join(f"{name}{sign} {' '.join(file.words(key, name))}" for name in file.table(key))
        )
        for key, sign in (("tags", ":"), ("lemmas", " →"))
        if key in file.data
    }


def _words(file: Typed, text: str) -> Counter[str]:
    """Count the words as the filters take them: form, lemma and tag."""
    tags: dict[str, str] = {}
    for tag in file.table("tags") if "tags" in file.data else ():
        if tag.upper() not in TAGS:
            raise file.error(("tags", tag), "is no universal tag", f"Use {', '.join(sorted(TAGS))}")
        for word in file.words("tags", tag):
            if tags.setdefault(_key(word), tag.upper()) != tag.upper():
                mend = f"List it once, and write {word}/{tag.upper()} where the text needs that tag"
                raise file.error(("tags", tag), f"gives {word!r} a second tag", mend)
    listed = file.table("lemmas") if "lemmas" in file.data else ()
    lemmas = {_key(word): " ".join(file.words("lemmas", word)) for word in listed}
    marks = "".join(letter for letter in set(text) if unicodedata.category(letter)[0] == "M")
    pattern = rf"([\w{marks}]+(?:['’][\w{marks}]+)*)(?:/({'|'.join(TAGS)})\b)?"
    words = Counter(
        f"{form}\t{lemmas.get(_key(form), _key(form))}\t{tag or tags.get(_key(form), 'X')}"
        for form, tag in re.findall(pattern, text)
    )
    if not words:
        raise file.error(("text",), "has no words", "Give a few sentences")
    return words


def _key(word: str) -> str:
    return normalize("NFC", word).lower().replace("’", "'")


def _of_all(each: Filter, total: int) -> Filter:
    """Turn a cut-off's shares into counts."""
    if each.name != "frequency":
        return each
    bounds = (
        bound if not bound or bound.isdecimal() else str(whole(Fraction(bound) * total))
        for bound, whole in zip(each.values, (math.ceil, math.floor), strict=True)
    )
    return Filter(each.name, tuple(bounds))
