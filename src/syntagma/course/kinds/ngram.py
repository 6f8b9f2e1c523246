"""Count the n-grams of a few sentences, and work out a sentence's or a single n-gram's probability."""

import math
from dataclasses import replace
from typing import Any

from syntagma.course.tables import ROWS, stated, table
from syntagma.formats.typed import Typed
from syntagma.lm.model import NgramModel
from syntagma.working.model import Cell, Step, Working
from syntagma.working.numbers import write_number
from syntagma.working.scripts import shortened

METHODS = ("mle", "add-k", "dirichlet", "kneser-ney")
FLAGS = {"start": True, "end": True, "characters": False, "joint": False, "closed": False}
SETTINGS = ("order", "method", "pseudocount", "discount", "vocabulary", "vocabulary_size", *FLAGS)
SENTENCES, ASKED = 10_000, 20


def solve(file: Typed) -> Working:
    """Train on `train`; then score `input`, and each n-gram of `ask`."""
    file.expect("train", optional=("input", "ask", *SETTINGS, "lowercase", "empty_sentence"))
    spell = str.lower if file.flag("lowercase", False) else str
    text, settings = list(map(spell, file.texts("train", most=SENTENCES))), _settings(file)
    vocabulary = (
        list(map(spell, file.texts("vocabulary", most=SENTENCES))) if "vocabulary" in file.data else None
    )
    with file.blame():
        model = NgramModel.train(text, vocabulary=vocabulary, threads=1, **settings)
    given = {key: file.data[key] for key in SETTINGS if key in file.data}
    if model.smoothing and model.smoothing.pseudocount:
        given.setdefault("pseudocount", model.smoothing.pseudocount)
    shown = {
        key: shortened(str(value).lower() if key in FLAGS else str(value)) for key, value in given.items()
    }
    counts = _counts(model, model.order, "Counts", "How often each n-gram occurs.")
    steps = [stated("Training", {"text": shortened(" / ".join(text)), **shown}), counts]
    if settings["method"] == "kneser-ney" and model.order > 1:
        note = "How many different tokens come before each; the lowest level is estimated from these."
        steps.append(_counts(model, 1, "Continuation counts", note))
    conventions = ["Letter case is folded." if spell is str.lower else "Letter case is kept."]
    conventions += ["A space is a character, shown as _."] * model.characters

    texts = file.texts("ask", most=ASKED) if "ask" in file.data else []
    asked = [_ask(file, at, model, spell(text)) for at, text in enumerate(texts)]
    if "input" in file.data:
        with file.blame("input"):
            working = model.explain(spell(" ".join(file.sentence("input", most=100))))
        if not file.flag("empty_sentence", True):
            working = _without_empty(file, model, working)
    elif asked:
        working = replace(asked[0], steps=asked[0].steps[:1], answer="")
    else:
        parts = [(" ".join(ngram), count) for ngram, count in model.counts().items()]
        answer = ", ".join(f"{value} {name}" for name, value in counts.results.items())
        working = Working(f"N-grams of order {model.order}", answer, sum(n for _, n in parts), parts, [])
    answers = [working.answer, *(each.answer for each in asked)]
    for step in (*working.steps, *(each.steps[-1] for each in asked)):
        # Here the student does the counting, and only a typed discount is given.
        steps.append(step if step.title == "Method" and "discount" in given else replace(step, given=()))
    return replace(
        working,
        answer="; ".join(filter(None, answers)),
        steps=steps,
        conventions=[*working.conventions, *conventions],
    )


def _settings(file: Typed) -> dict[str, Any]:
    settings: dict[str, Any] = {key: file.flag(key, default) for key, default in FLAGS.items()}
    settings["order"] = file.whole("order", least=1, most=6) if "order" in file.data else 2
    settings["method"] = file.choice("method", *METHODS)
    if "vocabulary_size" in file.data:
        settings["vocabulary_size"] = file.whole("vocabulary_size", least=1, most=10**9)
    return settings | {key: str(file.data[key]) for key in ("pseudocount", "discount") if key in file.data}


def _counts(model: NgramModel, n: int, title: str, note: str) -> Step:
    def spelt(ngram: tuple[str, ...]) -> str:
        return "".join(ngram).replace(" ", "_") if model.characters else " ".join(ngram)

    rows = sorted((spelt(ngram), count) for ngram, count in model.counts(n).items() if ngram != ("<s>",))
    results: dict[str, Cell] = {"in all": sum(count for _, count in rows), "distinct": len(rows)}
    if n == model.order and not (model.start or model.end):
        results["possible"] = model.info()["outcomes"] ** n
    if len(rows) > ROWS:
        rows.sort(key=lambda row: -row[1])
    return table(title, note, ("n-gram", "count"), rows, results, telling=True)


def _ask(file: Typed, at: int, model: NgramModel, text: str) -> Working:
    """Return the working of one n-gram: the model's method, and one step for its probability."""
    with file.blame("ask", at):
        working = model.explain(text, bos=False, eos=False)
    if not working.parts:
        raise file.error(("ask", at), "has no token to predict", 'Write it as "new york"')
    if len(working.parts) + text.startswith("<s>") > model.order:
        raise file.error(
            ("ask", at), "is too long", f"Give up to {model.order} tokens, or score it as `input`"
        )
    method, *_, last, _ = working.steps
    name, value = working.parts[-1]
    if file.flag("joint", False):
        name, value = f"P({text})", working.score
        last = Step("", "The product of these factors.", ("factor", "value"), working.parts, {name: value})
    title, answer = working.title.partition(":")[0], f"{name} = {write_number(value)}"
    return Working(title, answer, value, [(name, value)], [method, replace(last, title=name)], "product")


def _without_empty(file: Typed, model: NgramModel, working: Working) -> Working:
    """Share the probability of </s> straight after <s> among the other first tokens."""
    if not (model.start and model.end):
        raise file.error(("empty_sentence",), "needs a start and an end", "Remove it")
    empty: Any = model.explain("").score
    parts = [*working.parts, ("1 / (1 − P(</s> | <s>))", 1 / (1 - empty))]
    score: Any = math.prod(value for _, value in parts)
    note = "A sentence has at least one token, so the first factor is divided by 1 − P(</s> | <s>)."
    step = Step("No empty sentence", note, results={"P(</s> | <s>)": empty, "probability": score})
    answer, steps = f"probability {write_number(score)}", [*working.steps, step]
    conventions = [*working.conventions, "</s> may not follow <s>."]
    return replace(working, answer=answer, score=score, parts=parts, steps=steps, conventions=conventions)
