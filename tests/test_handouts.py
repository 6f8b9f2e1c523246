"""What holds for every problem and exercise: any numbers and any words, nothing given away, nothing long."""

import html
import json
import random
import re
from fractions import Fraction
from pathlib import Path

import pytest

import syntagma
from syntagma import SyntagmaError, Working
from syntagma.working.model import RENDERERS, Step

COURSE = Path(__file__).parents[1] / "examples" / "course"
FILES = sorted(path.stem for path in COURSE.glob("*.toml"))
NUMBER = re.compile(r"(?<![\w.\"/])\d+(\.\d+)?(?![\w.\"/])")


@pytest.fixture
def solve(tmp_path):
    def solve(text):
        (path := tmp_path / "problem.toml").write_text(text, "utf-8")
        return syntagma.solve(path)

    return solve


def source(name):
    return re.sub("(?m)^#.*", "", (COURSE / f"{name}.toml").read_text("utf-8"))


def filled(step):
    return [cell for row in step.rows for cell in row[1:] if cell is not None]


@pytest.mark.parametrize("name", FILES)
def test_any_numbers_give_a_working_or_name_the_file(solve, name):
    """Zeros and repeats make empty classes, ties and singular matrices."""
    chance = random.Random(name)

    def changed(share, numbers):
        return NUMBER.sub(lambda old: chance.choice(numbers) if chance.random() < share else old[0], text)

    text = source(name)
    ways = [(0.7, ["0"]), (0.3, ["0"]), (0.9, ["1"]), (0.4, ["0", "1", "2"]), (0.1, ["0.5", "3", "1e12"])]
    for each in {changed(*way) for way in ways * 2}:
        try:
            working = solve(each)
        except SyntagmaError as error:
            assert "problem.toml" in str(error), each
        else:
            assert not re.search(r"\bnan\b|np\.|Fraction\(", working.render()), each
            assert json.loads(working.blank().render("json"))["answer"] == ""
            assert working.render("html") and working.render("latex")


@pytest.mark.parametrize("word", ["<script>", "$x_1$", r"\input", "|", "&"])
@pytest.mark.parametrize(
    "problem",
    [
        'kind = "ngram"\ntrain = [@, "a"]\ninput = @\nask = [@]',
        'kind = "top-p"\nprobabilities = { @ = 0.5, "" = 0.5 }\ndraw = 0',
        'kind = "beam-search"\nstart = { @ = 1 }\nnext = { @ = { @ = 1 } }\nlength = 2',
        'kind = "chain"\ninput = [@, @]\ntransitions = {}\nemissions = { @ = [1, 2] }',
        'kind = "oracle"\ninput = [@]\nheads = [0]\nrelations = [@]',
        'kind = "attachment"\n[[sentences]]\ninput = @\nheads = "0"\nrelations = @\n'
        'predicted_heads = "0"\npredicted_relations = @',
        'kind = "confusion"\ntable = [[1, 0], [2, 3]]\nlabels = [@, "b"]',
        'kind = "nearest-neighbours"\npoints = [0, 2]\nlabels = [@, "b"]\ninput = 0\nk = 1',
        'kind = "regex"\ntext = @',
    ],
    ids=lambda problem: problem.split('"')[1],
)
def test_a_problems_words_stay_as_typed(solve, problem, word):
    working = solve(problem.replace("@", json.dumps(word)))
    times, page = working.render().count(word), working.render("html")
    assert times and "<script" not in page
    assert html.unescape(re.sub("<[^>]*>", "", page)).count(word) >= times
    assert r"\input" not in working.render("latex")


def test_a_label_that_never_occurs_scores_0(solve):
    working = solve('kind = "confusion"\ntp = 0\nfn = 0\nfp = 0\ntn = 5')
    assert working.answer == "accuracy 1, precision 0, recall 0, F1 0"
    working = solve('kind = "confusion"\ntable = [[3, 0, 1], [0, 0, 0], [0, 0, 4]]')
    assert working["Labels"].cell("(macro average)", "recall") == Fraction(7, 8)


@pytest.mark.parametrize("name", ["10-word-bigrams", "11-dirichlet", "13-kneser-ney"])
def test_an_ngram_exercise_leaves_the_counting_to_the_student(solve, name):
    steps = solve(source(name)).blank().steps
    assert not [step.title for step in steps if filled(step) and step.title != "Method"]
    assert {"pseudocount", "discount"} & steps[0].results.keys()


@pytest.mark.parametrize("tokens", [8, 100])
def test_a_top_p_exercise_does_not_show_where_the_cut_is(solve, tokens):
    problem = f'kind = "top-p"\nprobabilities = ["1/{tokens}"]\nrepeat = [{tokens}]\ntop_p = '
    first, *others = (solve(problem + p).blank().steps for p in ("0.1", "0.5", "0.9"))
    assert others == [first, first] and len(first[-1].rows) == min(tokens, 25)


def test_a_grammar_exercise_does_not_count_the_parses(solve):
    problem = "kind = 'grammar'\nrules = '''S -> S S [0.5] | 'a' [0.5]'''\ninput = "
    assert (
        solve(problem + "'a a'").blank()["Trees"].rows == solve(problem + "'a a a a'").blank()["Trees"].rows
    )


def test_an_exercise_keeps_counts_and_not_their_totals(solve):
    assert filled(solve(source("16-agreement")).blank()["Counts"]) == [80, 40, 20, 860]


def test_an_indexer_exercise_gives_its_tags_and_lemmas(solve):
    given = solve(source("21-indexer")).blank()["Text"].results
    assert "NOUN: " in given["tags"] and "mice → mouse" in given["lemmas"]


def test_a_set_that_python_would_misread_is_refused(solve):
    with pytest.raises(SyntagmaError, match=r"problem.toml:3: token has a set"):
        solve("kind = 'regex'\ntext = 'owls'\ntoken = '[[:alpha:]]+'")


@pytest.mark.parametrize("style", sorted({*RENDERERS} - {"json"}))
def test_one_long_cell_does_not_make_a_long_working(style):
    rows = [("x" * 50_000, 1), *[("owl", 2)] * 100]
    written = Working("Title", "yes", 1, [], [Step("Words", "", ("word", "n"), rows)]).render(style)
    assert len(written) < 16_000 and "000 more characters" in written


@pytest.mark.parametrize("given", [["--top-p", "0.5"], ["--fix", "1=E"], ["--beam", "1"], ["a", "b"]])
def test_what_a_problem_would_ignore_is_refused(invoke, given):
    assert invoke("explain", COURSE / "14-top-p.toml", *given).exit_code == 2


def test_explain_takes_threads(invoke):
    for given in ([], ["pie a la carte"]):
        assert (
            "E E F F" in invoke("explain", COURSE / "04-code-switching.toml", *given, "--threads", 1).stdout
        )
