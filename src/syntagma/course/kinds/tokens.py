"""Split a text as the classifiers do; then replace patterns, join compounds and drop stop words."""

from typing import Any

from syntagma.course.tables import stated
from syntagma.course.tokens import counted, listing
from syntagma.formats.typed import Typed
from syntagma.text.normaliser import Normaliser
from syntagma.working.model import Working
from syntagma.working.scripts import shortened

MOST = 1000  # compounds, and stop words


def solve(file: Typed) -> Working:
    """Show the tokens of `text` after each kind of rule that the problem has."""
    file.expect("text", optional=("patterns", "compounds", "stop_words", "punctuation", "keep_case"))
    text, signs, keep_case = (
        file.text_of("text"),
        file.flag("punctuation", True),
        file.flag("keep_case", False),
    )
    rules: dict[str, Any] = {"keep_case": keep_case, "signs": signs}

    def tokens_now() -> list[str]:
        terms = Normaliser(**rules).terms([text])
        return [terms.types[at] for at in terms.ids]

    tokens = tokens_now()
    steps = [stated("Text", {"text": shortened(text, 2000)})]
    steps.append(listing("Split", "The text is cut at spaces and punctuation.", tokens))
    answer = f"{len(tokens):,} tokens"
    for key in filter(file.data.__contains__, ("patterns", "compounds", "stop_words")):
        if key == "patterns":
            rules[key] = {term: file.string(key, term) for term in file.table(key)}
            note = "; ".join(f"{pattern} becomes {term}" for term, pattern in rules[key].items())
        elif key == "compounds":
            rules[key] = file.texts(key, most=MOST)
            note = f"Joined: {', '.join(rules[key])}"
        else:
            rules[key] = file.sentence(key, most=MOST)
            note = f"Dropped: {', '.join(rules[key])}"
        with file.blame(key):
            tokens = tokens_now()
        steps.append(listing(name := key.replace("_", " ").capitalize(), f"{shortened(note)}.", tokens))
        answer += f"; {len(tokens):,} after {name.lower()}"
    conventions = [
        "Each punctuation mark is a token." if signs else "Punctuation is dropped.",
        "Letter case is kept." if keep_case else "Letter case is folded.",
    ]
    return Working("Tokens", answer, len(tokens), counted(tokens), steps, conventions=conventions)
