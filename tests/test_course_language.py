"""The worked examples about language, each solved from its file in `examples/course/`."""

import json
import math
import tomllib
from fractions import Fraction as F
from itertools import pairwise, product
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import syntagma
from syntagma import SyntagmaError

COURSE = Path(__file__).parents[1] / "examples" / "course"
CASES = {*range(1, 6), *range(10, 16), 19, *range(21, 34)}
FILES = sorted(path.stem for path in COURSE.glob("*.toml") if int(path.name[:2]) in CASES)


def keys_of(name):
    return tomllib.loads((COURSE / f"{name}.toml").read_text("utf-8"))


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{toml(key)} = {toml(item)}" for key, item in value.items()) + "}"
    return f"[{', '.join(map(toml, value))}]" if isinstance(value, list) else json.dumps(value)


@pytest.fixture(scope="module")
def solve(tmp_path_factory):
    """Solve an example as it is, or with some keys changed; None removes one."""
    copy = tmp_path_factory.mktemp("course") / "problem.toml"

    def solve(name=None, **changes):
        if changes:
            keys = (keys_of(name) if name else {}) | changes
            copy.write_text(
                "".join(f"{key} = {toml(item)}\n" for key, item in keys.items() if item is not None)
            )
        return syntagma.solve(copy if changes else COURSE / f"{name}.toml")

    return solve


def test_every_case_has_a_file():
    assert {int(name[:2]) for name in FILES} == CASES


@pytest.mark.parametrize("name", FILES)
def test_parts_give_the_score_and_an_exercise_hides_the_answer(solve, invoke, name):
    working = solve(name)
    assert working.total() == working.score
    assert working.answer in invoke("explain", COURSE / f"{name}.toml").stdout
    assert f"Answer: {working.answer}" not in working.blank().render()


def test_a_partial_hmm(solve):
    """Case 1."""
    working = solve("01-partial-hmm")
    assert (working.answer, working.score) == ("DET N N N ADV", F(209, 1250000000000))
    assert [row[2] for row in working["Paths"].rows] == [F(n, 889) for n in (475, 380, 22, 12)]
    assert working["Paths"].results["probability of the words"] == F(9779, 31250000000000)
    assert working["Marginals"].cell("N", "programs") == F(71, 127)
    assert working.blank()["Transitions"].cell("DET", "N") == F(11, 20)
    rescaled = solve("01-partial-hmm", rescale=True)
    assert rescaled["Paths"].rows[0][::2] == ("DET N N V ADV", F(4506040, 6610159))
    assert ["as given" in " ".join(each.conventions) for each in (working, rescaled)] == [True, False]


@pytest.mark.parametrize("name", [name for name in FILES if keys_of(name)["kind"] == "hmm"])
def test_an_hmm_problem_opens_as_a_model(solve, name):
    tags = syntagma.load(COURSE / f"{name}.toml").tag(keys_of(name)["input"])
    assert " ".join(tags) in solve(name, fixed=None).answer


def test_the_least_likely_tag(solve):
    working = solve("01-least-likely-tag")
    assert working.answer == "process/V (word 3), with posterior 34/889"
    assert working.score == F(121, 15625000000000)
    assert solve("01-least-likely-tag", by="product").answer == "process/V (word 3), with product 1/2500"
    assert solve("01-least-likely-tag", tags="DET N N N V", by="emission").answer.startswith("accurately/V")


def test_greedy_loses_to_viterbi(solve):
    """Case 2."""
    working = solve("02-greedy-loses")
    assert (working.answer, working.score) == ("V D N; greedy search: N D N", F(7, 160))
    assert list(working["Greedy search"].results.values()) == ["N D N", F(1, 80), F(2, 9)]
    assert solve("02-greedy-loses", beam=2).answer == "V D N; beam of 2: V D N"
    assert solve("02-greedy-loses", fixed={"1": "V"}).answer == "V D N; greedy search: V D N"
    assert solve("02-additive-scores").answer == "V D N, with score 10; greedy search: N D N"


def test_greedy_search_beside_a_trellis_too_large_for_fractions(solve):
    row = dict.fromkeys("ABCDEFGHIJ", 0.1)
    tables = {"transitions": dict.fromkeys(row, row), "emissions": {state: {"x": 1} for state in row}}
    working = solve(kind="hmm", input="x " * 40, beam=1, start=row, **tables)
    assert float(working["Greedy search"].results["posterior"]) * 1e40 == pytest.approx(1)


@settings(max_examples=25)
@given(st.lists(st.sampled_from([-1, 0, 0.5, 1, "-inf"]), min_size=14, max_size=14))
def test_additive_scores_against_every_path(solve, numbers):
    start, end, *move = (dict(zip("AB", numbers[at : at + 2], strict=True)) for at in range(0, 8, 2))
    moves, emit = dict(zip("AB", move, strict=True)), {"A": numbers[8:11], "B": numbers[11:]}
    working = solve(kind="chain", input="x x x", start=start, end=end, transitions=moves, emissions=emit)

    def score(path):
        terms = [start[path[0]], end[path[-1]], *(moves[a][b] for a, b in pairwise(path))]
        return sum(map(float, terms + [emit[tag][at] for at, tag in enumerate(path)]))

    scores = {" ".join(path): score(path) for path in product("AB", repeat=3)}
    assert working.score == working.total() == max(scores.values())
    if working.score > -math.inf:
        assert all((path in working.answer) == (value == working.score) for path, value in scores.items())
        assert math.exp(working["Paths"].results["log Z"]) == pytest.approx(
            sum(map(math.exp, scores.values()))
        )


def test_how_far_a_tag_reaches(solve):
    """Case 3."""
    found = [solve(name) for name in ("03-fixed-adjective", "03-fixed-noun")]
    assert [working.answer for working in found] == ["Adj N V N V", "N V N N V"]
    found += [solve("03-fixed-noun", fixed={"1": tag, "bears": "N"}) for tag in ("Adj", "N")]
    shares = [working["Marginals"].cell("V", "drink") for working in found]
    assert shares == [F(87, 101), F(21, 43), F(21, 23), F(21, 23)]


@pytest.mark.parametrize(
    ("count_end", "total", "french", "after"),
    [
        (True, F(3, 156250000), "F → F 4/7, F → END 3/7", [F(27, 133984375), F(7, 12)]),
        (False, F(3, 16000000), "F → F 1", [F(27, 25000000), F(4, 9)]),
    ],
)
def test_code_switching_and_an_em_step(solve, count_end, total, french, after):
    """Cases 4 and 5."""
    paths = solve("04-code-switching", count_end=count_end)["Paths"]
    assert paths.rows == [("E E F F", total * 2 / 3, F(2, 3)), ("E F F F", total / 3, F(1, 3))]
    working = solve("05-em-step", count_end=count_end)
    assert working.answer.endswith(f"START → E 1, E → E 2/5, E → F 3/5, {french}")
    assert list(working["One EM step"].results.values()) == after


def test_an_hmm_of_order_2(solve):
    tables = {"order": 2, "start": {"A": 1}, "end": {"A B": 0.5, "B A": 0.1}, "input": "x x x"}
    tables["transitions"] = {"A": {"A": 0.5, "B": 0.5}, "A A": {"B": 0.2}, "A B": {"A": 0.5}}
    tables["emissions"] = {"A": {"x": 1}, "B": {"x": 1}}
    working = solve(kind="least-likely-tag", tags="A B A", **tables)
    assert (working.score, working["Tags"].cell(2, "posterior")) == (F(1, 40), F(1, 3))
    assert working["Transitions"].cell("B A", "END") == F(1, 10)


def test_word_bigrams(solve):
    """Case 10."""
    assert solve("10-word-bigrams").answer == "probability 1/270"
    changes = {"method": "mle"}, {"empty_sentence": False}, {"vocabulary_size": 6}
    assert [solve("10-word-bigrams", **change).score for change in changes] == [0, F(1, 216), F(1, 896)]
    marked = solve("10-word-bigrams", train="<s> A C C B A B C </s>", input=None, ask=["<s> A", "B </s>"])
    assert marked.answer == "P(A | <s>) = 2/5; P(</s> | B) = 1/6"


def test_dirichlet_smoothing(solve):
    """Case 11."""
    assert solve("11-dirichlet").answer == "P(steam engine) = 201/15800; P(electric engine) = 1/15800"
    assert (
        solve("11-dirichlet", joint=False).answer
        == "P(engine | steam) = 67/100; P(engine | electric) = 1/200"
    )
    assert solve("11-dirichlet", joint=False, lowercase=True).answer.endswith("1/300")


def test_character_bigrams(solve):
    """Case 12."""
    counts = solve("12-character-bigrams")["Counts"]
    assert counts.results == {"in all": 18, "distinct": 12, "possible": 729}
    assert [pair for pair, count in counts.rows if count == 2] == ["_c", "at", "e_", "he", "t_", "th"]


def test_kneser_ney(solve):
    """Case 13."""
    working = solve("13-kneser-ney")
    assert working.answer == (
        "probability 133/20480; P(york | new) = 37/48; P(cat | york) = 1/12; P(york | york) = 1/24"
    )
    assert working["Counts"].results == {"in all": 20, "distinct": 12}
    assert [working["Continuation counts"].cell(word, "count") for word in ("cat", "york")] == [2, 1]


def test_top_p(solve):
    """Case 14."""
    working = solve("14-top-p")
    assert working.answer == "20 of 100 tokens are kept, with probability 3/4; a draw of 1/2 picks t3"
    assert [working["Next token"].cell(t, "rescaled") for t in ("t1", "t2", "t6")] == [
        F(4, 15),
        F(2, 15),
        F(1, 75),
    ]
    changes = [{"cut": "above"}, {"cut": "ties"}, *({"top_p": p} for p in (0.6, 0.8, 0.9))]
    found = [solve("14-top-p", **change) for change in changes]
    assert [each["Next token"].results["tokens kept"] for each in found] == [21, 25, 5, 25, 63]
    assert "mass is above p" in " ".join(found[0].conventions)
    named = solve(kind="top-p", probabilities={"cat": 0.2, "dog": 0.7, "eel": 0.1}, top_k=2, temperature=0.5)
    assert named["Next token"].cell("dog", "rescaled") == F(49, 53)


def test_greedy_and_beam(solve):
    """Case 15."""
    working = solve("15-greedy-and-beam")
    assert working.answer == "greedy search: x x (33/100); beam of 2: y x (9/25)"
    assert [working[search].cell("y", "fate") for search in ("Greedy search", "Beam of 2")] == [
        "dropped",
        "kept",
    ]
    ending = solve("15-greedy-and-beam", length=3, next={"x": {"x": 0.5, "y": 0.5}, "y": {"</s>": 1}})
    assert ending.answer.endswith("beam of 2: y </s> (2/5)")


def test_precision_at_recall_levels(solve):
    """Case 19."""
    name = "19-precision-at-recall"
    working = solve(name)
    assert working.answer == "average precision 68/105; mean over 11 levels 160/231"
    curve = [1] * 3 + [F(2, 3)] * 2 + [F(4, 7)] * 4 + [F(1, 2)] * 2
    assert [p for _, p in working["Interpolated precision"].rows] == curve
    assert solve(name, missed=1).answer == "average precision 34/63; mean over 11 levels 127/231"
    assert solve(name, missed=1, divide_by="retrieved").score == F(68, 105)
    three = [solve(name, relevant=[1, 2, 6], levels=levels) for levels in ("exact", "trec")]
    assert [each["Interpolated precision"].cell("0.7", "precision") for each in three] == [F(1, 2), 1]


def test_the_indexer(solve):
    """Case 21."""
    working = solve("21-indexer")
    assert working.answer == "barn(2), field(2)"
    assert (working["Words"].results["words"], working["Filter lemma"].results["words left"]) == (53, 20)
    assert solve("21-indexer", frequency_of="all").answer == "owl(5)"
    assert solve("21-indexer", text="Owls hunt, and the hunt/NOUN ends", filters=["pos=NOUN"]).score == 2
    assert solve("21-indexer", text="हिन्दी भाषा हिन्दी", filters=["case"]).answer == "हिन्दी(2), भाषा(1)"


def test_tokens(solve):
    """Case 22."""
    assert solve("22-tokens").answer == "13 tokens; 7 after compounds"
    ruled = solve("22-tokens", text="It is $5!", compounds=None, patterns={"$N": r"\$\d+"}, stop_words="it")
    assert ruled["Stop words"].results["result"] == "[is] [$N] [!]"
    assert solve("22-regular-expressions").answer == (
        "11 tokens: [low-dose] [agents] [do] [not] [cost] [PRICE] [,] [or] [even] [PRICE] [.]"
    )


def test_cosine(solve):
    """Case 23."""
    working = solve("23-cosine")
    assert working.answer == "1, 8/9, 0.70711"
    assert (working.steps[0].results["distance"], working.steps[2].results["cosine squared"]) == (3, F(1, 2))
    assert solve("23-cosine", against=[-2, -1, -2]).score == F(-8, 9)
    assert solve("23-cosine", input="a b b c c", against="A a b c c").score == F(8, 9)
    assert solve("23-cosine", method="euclidean").answer == "3, 1.4142, 2.2361"


def test_ratcliff_obershelp(solve):
    """Case 24."""
    name = "24-ratcliff-obershelp"
    assert (solve(name).score, [row[0] for row in solve(name).steps[0].rows]) == (F(7, 9), ["WIKIM", "IA"])
    ties = [solve(name, input="tide", against="diet", earliest_in=side) for side in ("input", "other")]
    assert [working.score for working in ties] == [F(1, 4), F(1, 2)]


def test_symbol_counts(solve):
    """Case 25."""
    assert (
        solve("25-symbol-counts").answer
        == "10 non-terminals, 16 terminals, 10 syntactic rules, 20 lexical rules"
    )
    for name in ("25-symbol-counts", "28-tag-strings"):
        found = [solve(name, input=None, count_tags=tags)["Counts"] for tags in (True, False)]
        assert [step.results["non-terminals"] for step in found] == [10, 5]


def test_number_agreement(solve):
    """Case 26."""
    name = "26-number-agreement"
    assert solve(name).answer.endswith("20 syntactic rules, 8 lexical rules; parses: 1, 1, 1, 0, 0")
    singular = keys_of(name)["rules"].replace("| NN NN", "| NN[NUM=s] NN")
    assert "18 syntactic" in solve(name, rules=singular).answer


def test_normal_form(solve):
    """Case 27."""
    working = solve("27-normal-form")
    assert working.answer.endswith("10 syntactic rules, 40 lexical rules")
    assert working["Chomsky normal form: rules"].cell("X1", "rewrites as") == "NP PNP"
    assert solve("27-normal-form", unit_rules=True).answer.endswith("11 syntactic rules, 20 lexical rules")
    assert "8 syntactic rules, 8 lexical rules" in solve("28-tag-strings", normal_form=True).answer


@pytest.mark.parametrize("form", [{}, {"normal_form": True}, {"normal_form": True, "unit_rules": True}])
def test_parse_counts(solve, form):
    """Case 28."""
    assert solve("28-parse-counts", **form).answer.endswith("parses: 1, 1, 1, 1, 0, 0, 2, 4, 10")
    assert solve("28-tag-strings", **form).answer.endswith("parses: 1, 2, 5, 14, 2, 2, 2, 0")
    brackets = {"rules": "S -> S S | '(' S ')' | '(' ')'", "input": ["( ( ) )", "( ) ( ) ( )", "( ( )"]}
    assert solve(kind="grammar", **brackets, **form).answer.endswith("parses: 1, 2, 0")


def test_a_full_chart(solve):
    """Case 29."""
    cells = {"0,1": "N NP0 NP", "1,2": "N V NP0 NP VP", "2,3": "Adj N NP0 NP", "3,4": "N V NP0 NP VP"}
    cells |= {"0,2": "S", "1,3": "VP", "2,4": "NP0 NP S", "0,3": "S", "1,4": "VP", "0,4": "S"}
    expected = {f"{symbol}[{span}]": 1 for span, symbols in cells.items() for symbol in symbols.split()}
    assert {row[0]: row[-1].value for row in solve("29-full-chart")["Chart"].rows} == expected


def test_the_oracle(solve):
    """Case 30."""
    working = solve("30-oracle")
    assert (working.score, working["Moves"].rows[6][:4]) == (
        12,
        (7, "[ROOT, flooded, road]", "[to, town]", "SHIFT"),
    )
    assert list(working["Other orders"].results.values()) == [4]
    crossing = solve("31-projectivity", kind="oracle")
    assert crossing.answer.startswith("no moves") and list(crossing["Other orders"].results.values()) == [0]


def test_projectivity(solve):
    """Case 31."""
    working = solve("31-projectivity")
    assert working.answer == "not projective: man → smiled"
    assert working["Arcs"].cell("man → smiled", "crosses") == "ROOT → arrived"
    assert working["Trees on 5 words"].rows == [("one", 625, 143), ("any number", 1296, 273)]
    assert solve("31-projectivity", test="crossing").answer == "projective"
    assert solve("30-oracle", kind="projectivity", relations=None).answer == "projective"


def test_arc_scores(solve):
    """Case 32."""
    working = solve("32-arc-scores")
    assert working.answer == "2 0 2 0, with score 35"
    assert [head for _, head, _ in working["Best heads"].rows] == ["2", "1", "2", "ROOT"]
    assert [working["Cycle 1"].cell(f"ROOT → {word}", "cost") for word in (2, 1)] == [4, 5]
    assert [working["Best tree"].results[key] for key in ("next best", "its score")] == ["0 1 2 0", 34]
    assert solve("32-arc-scores", single_root=True).answer == "2 0 2 3, with score 32"


@given(
    st.lists(st.sampled_from(["-1", "0.1", "0.2", "0.3", "1/3", "-inf"]), min_size=12, max_size=12),
    st.booleans(),
)
def test_arc_scores_against_every_tree(solve, numbers, single_root):
    rows = [numbers[at : at + 3] for at in range(0, 12, 3)]
    trees = (tree for tree in product(range(4), repeat=3) if syntagma.is_tree(tree, single_root=single_root))
    arcs = ([rows[head][word] for word, head in enumerate(tree)] for tree in trees)
    scores = sorted((sum(map(F, each)) for each in arcs if "-inf" not in each), reverse=True)
    if not scores:
        with pytest.raises(SyntagmaError, match="allows no tree"):
            solve(kind="arc-scores", scores=rows, single_root=single_root)
        return
    working = solve(kind="arc-scores", scores=rows, single_root=single_root)
    assert [working.score, working["Best tree"].results.get("its score")] == [*scores, None][:2]
    assert ("tie" in working.answer) == (scores.count(scores[0]) > 1)


def test_attachment_scores(solve):
    """Case 33."""
    name = "33-attachment-scores"
    assert solve(name).answer == "UAS 7/9, LAS 2/3, label accuracy 8/9, exact match 1/2"
    assert solve(name, punctuation=False).answer == "UAS 3/4, LAS 5/8, label accuracy 7/8, exact match 1/2"
    assert solve(name, average="sentences").score == F(3, 4)


@pytest.mark.parametrize(
    ("name", "right", "wrong", "message"),
    [
        ("03-fixed-noun", 'nice = "N"', 'nise = "N"', ":5: fixed.nise is no word of the input"),
        ("02-additive-scores", "D = { N = 3 }", "D = { X = 3 }", ":11: transitions.D.X is no row"),
        ("10-word-bigrams", '"add-k"', '"mle"\npseudocount = 2', ": pseudocount does not apply to mle"),
        ("13-kneser-ney", '"york cat"', '"new york cat"', r":8: ask\[2\] is too long"),
        ("14-top-p", '"3/4"', "75", ":5: top-p cannot be 75"),
        ("15-greedy-and-beam", "\ny = ", "\nY = ", ":7: next has no row for 'y'"),
        ("21-indexer", '"lemma"', '"lemmas"', ":3: 'lemmas' is not a filter"),
        ("22-regular-expressions", "(?:-", "(?-", ":6: token is not a regular expression"),
        ("25-symbol-counts", "PNP -> Prep", "PNP Prep", ":8: 'PNP Prep NP' has no arrow"),
        ("30-oracle", "[2, 0,", "[2, 1,", ":4: this is not a tree"),
        ("32-arc-scores", "[7, 6, 1, 8],", "", ":4: scores has the wrong shape"),
        (
            "33-attachment-scores",
            "d_heads = [2, 0, 2]",
            "d_heads = [2, 0]",
            r":15: sentences\[2\].predicted_heads has 2",
        ),
    ],
)
def test_a_fault_is_reported_at_its_line(tmp_path, name, right, wrong, message):
    text = (COURSE / f"{name}.toml").read_text("utf-8").replace(right, wrong)
    (path := tmp_path / "problem.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    with pytest.raises(SyntagmaError, match=f"problem.toml{message}"):
        syntagma.solve(path)


@pytest.mark.parametrize("name", {keys_of(name)["kind"]: name for name in FILES}.values())
def test_any_value_gives_a_working_or_names_the_file(solve, name):
    for key, value in product(keys_of(name), [None, "", "x", 0, True, [], [[]], ["x"], [1], {}, {"x": "y"}]):
        try:
            assert solve(name, **{key: value}).answer
        except SyntagmaError as error:
            assert "problem.toml" in str(error), (key, value)
