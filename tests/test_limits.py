"""Input past a limit in docs/limits.md is refused, in words that give the limit, and at little cost."""

import re
import signal
import tomllib
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest

import syntagma
from cases import all_cases
from cases.parsing import conllu
from syntagma import CRF, HMM, Classifier, Grammar, NgramModel, Parser, SyntagmaError, Vectors
from test_course_learning import toml

resource = pytest.importorskip("resource")

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs" / "limits.md").read_text("utf-8")


@contextmanager
def capped(megabytes=1000, seconds=120):
    """Allow so much more memory and CPU time. The time only ends a runaway, and leaves room to compile."""
    if not Path("/proc/self/statm").exists():
        pytest.skip("only Linux enforces a cap on memory")
    held = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    before = resource.getrlimit(resource.RLIMIT_AS)
    handler = signal.signal(signal.SIGPROF, lambda *_: pytest.fail("it took too long"))
    signal.setitimer(signal.ITIMER_PROF, seconds)
    resource.setrlimit(resource.RLIMIT_AS, (held + megabytes * 10**6, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, handler)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(name):
    return syntagma.load(ROOT / "tests" / "saved" / f"{name}.model")


def written(name, text):
    Path(name).write_text(text, "utf-8")
    return name


def names(count):
    return [f"w{at}" for at in range(count)]


def classifier(rows, labels, **options):
    answers = np.arange(rows) % labels
    return Classifier.train(["owl"] * rows, answers.tolist(), calibrate=False, report=False, **options)


def flat_tree(words):
    return conllu(" ".join(["owl/NOUN/0/root", *(f"owl/NOUN/1/{name}" for name in names(words - 1))]))


def many_states(count):
    return HMM.baum_welch(["owl"], count, order=2, iterations=0)


def features(count):
    words = "\n".join(f"A[F={name}] -> '{name}'" for name in names(count))
    return written("wide.fcfg", f"S -> A[F=?a] A[F=?b] A[F=?c]\n{words}")


# The number that the page and the message both give, and something that goes past it.
REFUSALS = {
    "words in CoNLL-U": (
        "1,000",
        lambda: list(saved("pipeline").stream([written("a.conllu", flat_tree(1001))], input="conllu")),
    ),
    "characters in CoNLL-U": (
        "4,000,000",
        lambda: list(
            saved("pipeline").stream(
                [written("a.conllu", conllu("o" * 6_000_000 + "/NOUN/0/root"))], input="conllu"
            )
        ),
    ),
    "tags": ("5,000", lambda: CRF.train([["owl"] * 5001], [names(5001)])),
    "transitions": ("50,000,000", lambda: many_states(5000)),
    "trellis": ("200,000,000", lambda: many_states(100).tag(["owl"] * 20_002)),
    "words to explain": ("1,000", lambda: saved("crf").explain("owl " * 1001)),
    "words to explain a parse of": ("1,000", lambda: saved("parser").explain("owl " * 1001)),
    "tokens to explain": ("1,000", lambda: saved("ngram").explain("owl " * 1001)),
    "moves to explain": ("1,000,000", lambda: many_states(100).explain("owl " * 9)),
    "paths": ("10,000", lambda: saved("crf").best("the owl", 10_001)),
    "relations": ("1,000", lambda: Parser.train(syntagma.parse_conllu(flat_tree(1002)))),
    "words for a parser's network": (
        "1,000",
        lambda: Parser.train(syntagma.parse_conllu(flat_tree(1001)), method="network"),
    ),
    "a parser's beam": ("1,000", lambda: saved("parser").parse("the owl", beam=1001)),
    "a generator's beam": ("1,000", lambda: list(syntagma.generate(saved("ngram"), beam=1001))),
    "words for a grammar": ("500", lambda: saved("grammar").parse("owl " * 501)),
    "matches of features": ("2,000,000", lambda: syntagma.load(features(1500))),
    "order": ("32", lambda: NgramModel.train(["owl"], order=33)),
    "order in ARPA": (
        "32",
        lambda: syntagma.load(
            written("a.arpa", "\\data\\\n" + "".join(f"ngram {n}=1\n" for n in range(1, 34)) + "\\1-grams:\n")
        ),
    ),
    "n-grams in ARPA": (
        "2,000,000,000",
        lambda: syntagma.load(written("a.arpa", "\\data\\\nngram 1=2000000001\n\\1-grams:\n")),
    ),
    "labels": ("5,000", lambda: classifier(5001, 5001)),
    "examples of a linear model": ("500,000,000", lambda: classifier(100_001, 5000)),
    "examples of a tree": ("100 million", lambda: classifier(20_001, 5000, method="tree")),
    "examples of a kernel": ("100,000", lambda: classifier(100_001, 2, method="svm", kernel="rbf")),
    "labels of a kernel": ("500", lambda: classifier(501, 501, method="svm", kernel="rbf")),
    "n-grams as features": ("10", lambda: classifier(2, 2, features={"ngrams": 11})),
    "models to choose among": (
        "20,000",
        lambda: syntagma.choose(Classifier, ["a", "b"], "ab", choices={"l1": range(200), "l2": range(101)}),
    ),
    "rows for kernel PCA": (
        "10,000",
        lambda: syntagma.project(np.arange(20_002.0).reshape(-1, 2), method="kernel-pca"),
    ),
    "a query": ("1,000,000", lambda: saved("index").search("o" * 1_000_001)),
    "Ratcliff/Obershelp": (
        "100,000",
        lambda: syntagma.similarity("o" * 100_001, "owl", "ratcliff-obershelp"),
    ),
    "dimensions": ("10,000", lambda: Vectors.train(["owls hunt"], dimensions=10_001)),
    "a window": ("1,000", lambda: Vectors.train(["owls hunt"], window=1001)),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_input_past_a_limit_is_refused(name):
    number, job = REFUSALS[name]
    alone = rf"(?<![\d,]){number}(?![\d]|,\d)"
    with capped(), pytest.raises(SyntagmaError, match=alone):
        job()
    assert re.search(alone, PAGE)


def test_a_line_with_no_end(invoke):
    with Path("line.txt").open("w") as file:
        file.writelines(["owls hunt\n", *["owls hunt " * 100_000] * 101])
    with capped(), pytest.raises(SyntagmaError, match=r"line.txt:2: .* 100,000,000 characters"):
        invoke("score", ROOT / "tests/saved/ngram.model", "line.txt", "--threads", 1)
    Path("line.txt").unlink()


def test_a_sentence_too_long_for_so_many_tags():
    tagger = HMM.train([[name] for name in names(1000)], [[name] for name in names(1000)], order=1)
    with capped(), pytest.raises(SyntagmaError, match="50,001 words, and this model's limit is 50,000"):
        tagger.tag(["owl"] * 50_001)


def test_rules_of_a_grammar(monkeypatch):
    monkeypatch.setattr("syntagma.formats.grammars.MOST_RULES", 1000)  # a million take seconds to read
    with capped(), pytest.raises(SyntagmaError, match=":1001: the grammar has over 1,000 rules"):
        Grammar.from_text("".join(f"S -> '{name}'\n" for name in names(100_000)))


def test_tokens_to_count(monkeypatch):
    monkeypatch.setattr("syntagma.lm.text.MOST_COUNT", 1000)
    with capped(), pytest.raises(SyntagmaError, match="over 4 billion tokens"):
        NgramModel.train(["owls hunt"] * 1000)


@pytest.mark.parametrize("option", ["--count", "--length"])
def test_texts_to_generate(option, invoke):
    result = invoke("generate", ROOT / "tests/saved/ngram.model", option, 1_000_001)
    assert result.exit_code == 2 and "1000000" in result.output


def test_a_pattern_that_backtracks_for_ever(monkeypatch):
    monkeypatch.setattr("syntagma.course.kinds.regex.SECONDS", 0.1)
    problem = written("problem.toml", f"kind = 'regex'\ntext = '{'a' * 60}!'\ntoken = '(a+)+$'")
    with capped(), pytest.raises(SyntagmaError, match=r"problem.toml:3: .*not finished matching"):
        syntagma.solve(problem)


@pytest.mark.parametrize("name", ["a.toml", "a.jsonl"])
def test_brackets_nested_without_end(name):
    text = {"a.toml": "kind = ", "a.jsonl": '{"text": '}[name] + "[" * 100_000
    with capped(), pytest.raises(SyntagmaError, match=name):
        (syntagma.load if name == "a.toml" else syntagma.Index.build)(written(name, text))


@pytest.mark.parametrize("phrase", ["(S ", "(S (N owl) "])
def test_trees_nest_to_any_depth(phrase, invoke):
    trees = written("deep.txt", phrase * 10_000 + "(N owl)" + ")" * 10_000)
    with capped():
        assert invoke("train", "grammar", trees, "-o", "grammar").exit_code == 0
        assert '"f1": 1.0' in invoke("compare", trees, trees, "--format", "json").stdout


@pytest.mark.parametrize(
    "name", ["crf", "hmm", "parser", "parser-network", "grammar", "ngram", "logistic", "network", "index"]
)
def test_a_word_may_be_very_long(name):
    case, model = all_cases()[name], saved(name)
    with capped():
        assert case.many(model, ["o" * 200_000], 1) == [case.one(model, "o" * 200_000)]


def swollen(value):
    """Yield a problem's entry made far larger, if its type allows that."""
    if isinstance(value, str):
        yield f"{value} " * (30_000 // (len(value) + 1))
    elif isinstance(value, list):
        yield value * (2000 // len(value))
    elif isinstance(value, int) and not isinstance(value, bool):
        yield 10**9


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/course/*.toml")), ids=lambda path: path.stem)
def test_no_entry_of_a_typed_problem_runs_away(example):
    keys = tomllib.loads(example.read_text("utf-8"))
    assert syntagma.solve(example).steps
    for key, value in keys.items():
        for larger in swollen(value):
            text = "".join(f"{name} = {toml(entry)}\n" for name, entry in (keys | {key: larger}).items())
            with capped(seconds=30), suppress(SyntagmaError):
                syntagma.solve(written("problem.toml", text))
