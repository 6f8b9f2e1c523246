"""Markdown, LaTeX and HTML, each read back by a program that knows the format; pictures; exercises."""

import html
import json
import os
import re
import runpy
import shutil
import subprocess
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import syntagma
from syntagma import Working
from syntagma.formats.brackets import Tree, parse_trees
from syntagma.text.spaces import split_words
from syntagma.working.draw import draw, draw_step
from syntagma.working.drawing import WIDTH, Drawing, Line
from syntagma.working.model import RENDERERS, Entry, Step
from syntagma.working.pictures import Arcs, Evidence, Phrases, Spans
from syntagma.working.svg import inline

ROOT = Path(__file__).parents[1]
HMM = ROOT / "examples/code_switching.toml"
AWKWARD = ["<script>", "$x_1$", r"\input", "|", "&", "[a]", "*b*", "--", "%#{}", "~^", "`c`", "''", "&amp;"]
FORTY = split_words(
    "When the old Mississippi bridge near Memphis was closed last winter , many commuters who had long "
    "relied on it wrote to Mayor Williams , demanding that the city finally build a wider crossing before "
    "the next flood came ."
)
HEBREW = ["הילד", "הקטן", "אכל", "תפוח", "אדום"]
VITERBI = "Viterbi trellis"


def pictured(words):
    """Return a working with these words in every place that takes text, and in every kind of picture."""
    n, said = len(words), " ".join(words)
    tree = Tree("NP", (words[-1],))
    for word in reversed(words[:-1]):
        tree = Tree("VP", (Tree("V", (word,)), tree))
    heads = [0, *(at // 2 + 1 for at in range(n - 1))]
    pictures = [
        Arcs(words, heads, ["nmod:poss"] * n, ["PROPN"] * n, [(1, 3, "PER")]),
        Phrases(words, [tree]),
        Spans(words, [(at, end, "VP 1/20", end == n) for at in range(n) for end in {at + 1, n}]),
        Evidence(words, [at % 5 - 2.5 for at in range(n)], words[0], words[1]),
    ]
    entry = Entry(Fraction(-1, 2500), tuple(words[:2]), True)
    rows = [[state, *[entry] * n] for state in words[:2]]
    steps = [
        Step(said, said, ("word", "p"), [(word, 1e-9) for word in words], {said: said}, said, finding=said),
        Step("Trellis", "", ("state", *words), rows, shape="trellis"),
        *(Step("Picture", picture=picture) for picture in pictures),
    ]
    return Working(said, said, 1, [], steps, conventions=[said])


def texts(page, tag):
    """Return the text of each element of one kind."""
    found = re.findall(f"<{tag}(?: [^>]*)?>(.*?)</{tag}>", page, re.DOTALL)
    return [html.unescape(re.sub("<[^>]*>", "", inner)) for inner in found]


def as_html(markdown):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown)


@given(st.text("\\`*_[]()<>|&$~#!-+=.;:1a ", min_size=1).map(str.strip).filter(bool))
def test_markdown_shows_any_text_as_typed(text):
    step = Step(text, text, ("a", "b"), [(text, 1)])
    page = as_html(Working(text, "yes", 1, [], [step], conventions=[text]).render("markdown"))
    assert texts(page, "h1") == texts(page, "li") == [text]
    assert (texts(page, "p"), texts(page, "td")) == (["Answer: yes", text], [text, "1"])


def test_html_shows_words_as_typed_and_loads_nothing():
    page = pictured(AWKWARD).render("html")
    assert texts(page, "h1") == texts(page, "li") == [" ".join(AWKWARD)]
    assert {*AWKWARD} <= {*texts(page, "td")} & {*texts(page, "th")} & {*texts(page, "text")}
    assert not re.search(r"<script|<link|src=|href=|url\(|@import", page)


@pytest.mark.parametrize("engine", ["pdflatex", "xelatex"])
def test_latex_compiles_to_the_words_as_typed(engine, tmp_path):
    if not (shutil.which(engine) and shutil.which("pdftotext")):
        pytest.skip(f"there is no {engine} or pdftotext")
    (tmp_path / "a.tex").write_text(
        pictured(["(a)", *AWKWARD, "naïve", "λ≈", "茶", "жук"]).render("latex"), "utf-8"
    )
    command = [engine, "-interaction=nonstopmode", "-halt-on-error", "a.tex"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True, text=True, errors="replace")
    assert "Overfull" not in log.stdout
    printed = subprocess.check_output(["pdftotext", tmp_path / "a.pdf", "-"], encoding="utf-8").split()
    assert {*AWKWARD, "naïve", "жук" if engine == "xelatex" else "U+0436"} <= {*printed}


MEASURE = """<script>
const faults = [], box = element => element.getBoundingClientRect();
for (const svg of document.querySelectorAll("svg")) {
  const labels = [...svg.querySelectorAll("text")], frame = box(svg);
  labels.forEach((label, at) => {
    const a = box(label), name = label.textContent;
    if (a.left < frame.left - 1 || a.right > frame.right + 1 || a.top < frame.top - 1
        || a.bottom > frame.bottom + 1) faults.push(`${name} is cut off`);
    for (const other of labels.slice(0, at)) {
      const b = box(other);
      if (a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom)
        faults.push(`${name} overlaps ${other.textContent}`);
    }
  });
}
for (const part of document.querySelectorAll("figure, .table"))
  if (part.scrollWidth > part.clientWidth) faults.push(`${part.tagName} scrolls`);
const word = document.querySelector("text"), page = document.documentElement;
document.body.textContent = JSON.stringify({faults, labels: document.querySelectorAll("text").length,
  ink: getComputedStyle(word).fill, paper: getComputedStyle(page).backgroundColor});
</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="there is no chromium")
def test_in_a_browser_nothing_overlaps_or_is_cut_off_and_a_dark_page_has_light_ink(tmp_path):
    pieces = "".join(pictured(words)._repr_html_() for words in (HEBREW, AWKWARD))
    page = pictured(FORTY).render("html").replace("</body>", f"{pieces}{MEASURE}</body>")
    (tmp_path / "page.html").write_text(page, "utf-8")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-sync "
    flags += "disable-component-update window-size=1000,800 blink-settings=preferredColorScheme=0 dump-dom"
    flags += " no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = ["chromium", *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path}/profile"]
    shown = subprocess.check_output([*command, (tmp_path / "page.html").as_uri()], text=True, timeout=120)
    seen = json.loads(texts(shown, "body")[0])
    assert seen.pop("labels") > 10 * len(FORTY)
    assert seen == {"faults": [], "ink": "rgb(230, 237, 243)", "paper": "rgb(13, 17, 23)"}


def pointed_at(drawing, line, words):
    """Return the words nearest to the two ends of a line."""
    labels = [(x, text) for x, _, text, _ in drawing.labels if text in words]
    ends = line.points[0], line.points[-1]
    return tuple(min(labels, key=lambda label: abs(label[0] - x))[1] for x, _ in ends)


@pytest.mark.parametrize("words", [["a", "b", "c", "d", "e"], HEBREW])
def test_arcs_lead_from_heads_to_dependents_in_the_order_of_reading(words):
    heads = [3, 1, 0, 3, 1]
    [drawing] = draw(Arcs(words, heads))
    arcs = {(words[(head or at) - 1], words[at - 1]) for at, head in enumerate(heads, 1)}
    assert {pointed_at(drawing, line, words) for line in drawing.lines} == arcs
    in_order = [text for _, _, text, _ in sorted(drawing.labels) if text in words]
    assert in_order == (words[::-1] if words is HEBREW else words)


@given(st.lists(st.integers(0, 60), min_size=60, max_size=60))
def test_however_arcs_wrap_each_word_gets_one_arrow(heads):
    drawings = draw(Arcs([f"word{at}" for at in range(60)], heads))
    assert len(drawings) > 1 and all(drawing.width <= WIDTH for drawing in drawings)
    arrows = sum(line.arrow for drawing in drawings for line in drawing.lines)
    assert arrows == sum(head != at for at, head in enumerate(heads, 1))


def test_a_bent_line_and_its_arrow_end_where_they_should():
    points = [(10, 50), (10, 6), (19.5, 6), (19.5, 50)]
    line, head = re.findall(' d="([^"]*)"', inline(Drawing(30, 60, lines=[Line(points, arrow=True)])))

    def end_of(path):
        ends = [move.split()[-2:] for move in re.split("[Mmlq]", path)[1:]]
        return tuple(sum(map(float, axis)) for axis in zip(*ends, strict=True))

    assert end_of(line) == end_of(head.partition("l")[0]) == points[-1] and line.count("q") == 2


def test_the_trellis_marks_the_best_path():
    [drawing], _ = draw_step(syntagma.load(HMM).explain("pie a la carte")[VITERBI])
    states = {y: text for _, y, text, _ in drawing.labels if text in ("E", "F")}
    path = [[states[y] for _, y in line.points] for line in drawing.lines if line.chosen]
    assert path == [["E", "E"], ["E", "F"], ["F", "F"]]


def test_evidence_adds_up_to_the_lead_of_the_words():
    texts, labels = ["not good at all", "good good film", "bad film", "not bad"], ["no", "yes", "no", "yes"]
    working = syntagma.Classifier.train(texts, labels, report=False).explain("not good, not good film")
    picture = working.steps[0].picture
    assert (picture.words, picture.favoured) == (["not", "good", ",", "not", "good", "film"], "yes")
    assert sum(picture.weights) == pytest.approx(working.score - dict(working.parts)["bias"], abs=1e-5)


def test_documents_and_trees_draw_themselves(nlp, invoke, tmp_path):
    document = nlp("The rain fell in London. " * 23)
    assert document._repr_html_().count("<svg") == 20 and "not drawn: 3" in document._repr_html_()
    labels = texts(document.sentences[0]._repr_html_(), "text")
    assert {"rain", "NOUN", "nsubj", "root", "LOC"} <= {*labels}
    assert sorted(texts(parse_trees("(S (NP <owls>) hunt)")[0]._repr_html_(), "text")) == sorted(
        ["S", "NP", "<owls>", "hunt"]
    )
    invoke("annotate", "-o", tmp_path / "a.html", stdin="We saw <script> & $x_1$.\n\nRain fell on Leeds.")
    page = (tmp_path / "a.html").read_text("utf-8")
    assert texts(page, "p") == ["We saw <script> & $x_1$.", "Rain fell on Leeds."]
    assert "<script" not in page and page.endswith("</html>\n")


@pytest.mark.parametrize(("name", "suffix"), RENDERERS.items())
def test_the_suffix_chooses_the_format_and_an_exercise_has_no_answers(name, suffix, invoke, tmp_path):
    path, working = tmp_path / f"a{suffix}", syntagma.load(HMM).explain("pie a la carte")
    invoke("explain", HMM, "pie a la carte", "-o", path)
    assert path.read_text("utf-8") == working.render(name)
    exercise = invoke("explain", HMM, "pie a la carte", "--blank", "--format", name).stdout
    assert VITERBI in exercise and "carte" in exercise
    for telling in ("E E F F", "62500", "la | F"):
        assert telling in working.render("text") and telling not in exercise


def test_an_exercise_keeps_just_what_was_given():
    rows = [("count", Entry(1, chosen=True), 2), ("prior", 3, 4)]
    marks = {"given": ("count", "prior", "n"), "aliases": {"spam": "label"}, "finding": "So it is spam."}
    step = Step(
        "A", "", ("word", "count", "spam"), rows, {"n": 5, "sum": 6}, picture=Arcs("ab", [0, 1]), **marks
    )
    steps = [step, Step("B", "", ("rank",), [("x",)], telling=True), Step("C", aliases={"C": ""})]
    blank = Working("Title", "spam", 6, [("all", 6)], steps).blank()
    rows = [["count", 1, None], ["prior", 3, 4]]
    assert blank.steps == [
        Step("A", "", ["word", "count", "label"], rows, {"n": 5, "sum": None}, picture=Arcs("ab")),
        Step("B", "", ["rank"], [[None]]),
    ]
    data = json.loads(blank.render("json"))
    assert (data["answer"], data["score"], data["parts"]) == ("", None, [])


def test_the_manuals_pictures_are_current():
    for path, picture in runpy.run_path(ROOT / "docs/pictures/draw.py")["pictures"]().items():
        assert path.read_text("utf-8") == picture, "Run docs/pictures/draw.py"
