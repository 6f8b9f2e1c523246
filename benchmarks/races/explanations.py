"""Rendering workings, and `explain` as a command. Each family's table has its models' own `explain`."""

import contextlib
import io
import json
import sys
from functools import partial
from pathlib import Path

import syntagma
from benchmarks.commands import Command, cli
from benchmarks.inputs import scratch, unpacked
from benchmarks.race import START, Race

EXAMPLES = Path(__file__).parents[2] / "examples"
SENTENCE = (
    "When the rain stopped on Friday, the council of Leeds opened the roads that the river had flooded."
)
DRINKS = "friends drink blue drinks"
CALLS = 10
NUMPY = {"`import numpy`": lambda: Command(sys.executable, "-c", "import numpy")}

LAYOUT = (
    "Each label is measured, arcs are piled up and long sentences are wrapped, in Python, by code that also "
    "draws for LaTeX, and that is two fifths of our time. displaCy puts words at a fixed pitch on one line."
)
TRACE = "We make a `Working` that any format can show, and lay out its tables. NLTK prints edges as it goes."


def working():
    """Return the pipeline's working: a tree, and tables of tags, heads and entities."""
    return syntagma.load().explain(SENTENCE)


def repeated(function):
    return lambda: [function() for _ in range(CALLS)]


def rendering(name, style, layout):
    def ours():
        return repeated(partial(working().render, style))

    def tables_alone():
        from tabulate import tabulate

        steps = [step for step in working().steps if step.rows]
        return repeated(lambda: [tabulate(step.rows, step.columns, layout) for step in steps])

    return Race(f"Render a working as {name}", ours, {"tabulate, on its tables": tables_alone}, CALLS)


def our_json():
    return repeated(partial(working().render, "json"))


def asdict_json():
    from dataclasses import asdict

    found = working()
    return repeated(lambda: json.dumps(asdict(found), default=str))


def treebank():
    return syntagma.read_conllu(unpacked("ud/pt_bosque-ud-dev.conllu"))


def our_page():
    return partial(syntagma.write_documents, treebank(), scratch("a.html"))


def displacy_page():
    """displaCy is given its words and arcs ready made, which is its fastest way."""
    from spacy import displacy

    def parse(words):
        arcs = [
            {"start": min(w.id, w.head) - 1, "end": max(w.id, w.head) - 1, "label": w.deprel}
            | {"dir": "left" if w.id < w.head else "right"}
            for w in words
            if w.head
        ]
        return {"words": [{"text": w.form, "tag": w.upos} for w in words], "arcs": arcs}

    parses = [parse(sentence.words) for sentence in treebank().sentences]
    return lambda: scratch("a.html").write_text(displacy.render(parses, manual=True, page=True), "utf-8")


def our_chart():
    grammar = syntagma.load(EXAMPLES / "postman.cfg")
    return repeated(lambda: grammar.explain(DRINKS).render())


def nltk_grammar():
    syntagma.load(EXAMPLES / "postman.cfg").export(scratch("a.cfg"))
    return scratch("a.cfg")


def nltk_chart():
    import nltk

    parser = nltk.LeftCornerChartParser(nltk.CFG.fromstring(nltk_grammar().read_text("utf-8")), trace=2)

    def traced():
        with contextlib.redirect_stdout(io.StringIO()):
            print(*parser.parse(DRINKS.split()))

    return repeated(traced)


def nltk_command():
    program = "import nltk, sys; grammar = nltk.CFG.fromstring(open(sys.argv[1]).read())\n"
    program += "print(*nltk.LeftCornerChartParser(grammar, trace=2).parse(sys.argv[2:]))"
    return Command(sys.executable, "-c", program, nltk_grammar(), *DRINKS.split())


def spacy_command():
    program = "import sys; from benchmarks.peers.spacy import load; nlp = load()\n"
    program += "from spacy import displacy; print(displacy.render(nlp(sys.argv[1]), page=True))"
    return Command(sys.executable, "-c", program, SENTENCE)


def soft_margin():
    scratch("svm.toml").write_text(
        (EXAMPLES / "course/40-svm.toml").read_text("utf-8") + "C = 0.1\n", "utf-8"
    )
    return cli("explain", scratch("svm.toml"))


def problem(name, file):
    ours = partial(cli, "explain", EXAMPLES / "course" / f"{file}.toml")
    return Race(f"Solve {name}", ours, NUMPY, target=0.5, limit=START)


RACES = [
    rendering("text", "text", "simple"),
    rendering("Markdown", "markdown", "pipe"),
    rendering("LaTeX", "latex", "latex_booktabs"),
    rendering("HTML", "html", "html"),
    Race("Render a working as JSON", our_json, {"`dataclasses.asdict`": asdict_json}, CALLS, target=1),
    Race("Draw 1,200 dependency trees", our_page, {"displaCy": displacy_page}, limit=LAYOUT),
    Race("Print a sentence's chart", our_chart, {"NLTK's trace": nltk_chart}, CALLS, limit=TRACE),
    Race(
        "Print a sentence's chart",
        lambda: cli("explain", EXAMPLES / "postman.cfg", DRINKS),
        {"NLTK's trace": nltk_command},
    ),
    Race(
        "Parse and draw a sentence",
        lambda: cli("explain", "english", SENTENCE, "--format", "html"),
        {"spaCy and displaCy": spacy_command},
        limit=START,
    ),
    problem("a problem of Bayes' rule", "41-bayes-rule"),
    problem("an HMM problem", "04-code-switching"),
    problem("an n-gram problem", "13-kneser-ney"),
    Race("Solve a soft-margin SVM", soft_margin, NUMPY, target=0.5, limit=START),
]
