"""Whatever stops a command, its inputs and its earlier output stay whole, and there is no traceback."""

import hashlib
import multiprocessing
import os
import runpy
import shutil
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest

import syntagma
from cases import all_cases
from cases.classifiers import LABELS, TEXTS
from cases.grammar import TREES
from cases.parsing import NON_PROJECTIVE, conllu
from cases.parsing import TREES as PARSES
from cases.vectors import RATINGS, SENTENCES
from syntagma.cli import COMMANDS, main

resource = pytest.importorskip("resource")

CASES = all_cases()
SAVED = Path(__file__).parent / "saved"
USES = [
    "annotate text.txt -m pipeline.model",
    "tag crf.model text.txt",
    "parse parser.model text.txt",
    "classify logistic.model text.txt",
    "score ngram.model text.txt",
    "generate ngram.model -n 9",
    "rerank ngram.model candidates.csv",
    "index text.txt --filter stop-file=stop.txt",
    "search index.model --queries text.txt",
    "similarity owls foxes",
    "similar vectors.model owl",
    "embed vectors.model text.txt",
    "cluster texts.tsv -k 2 --stop-words stop.txt",
    "project texts.tsv",
    "recommend recommender.model r1",
    "explain hmm.model owl",
    "evaluate parser.model trees.conllu",
    "compare trees.conllu trees.conllu",
    "agree answers.csv",
    "export grammar.model",
    "info hmm.model",
    "train tagger trees.conllu --epochs 1",
    "train parser trees.conllu --epochs 1",
    "train grammar trees.txt",
    "train lm text.txt --dev stop.txt",
    "train classifier texts.tsv --method naive-bayes --try stop-words=none,stop.txt",
    "train regressor ratings.csv --text book --label stars",
    "train vectors text.txt --start vectors.model",
    "train recommender ratings.csv --factors 2 --epochs 1",
    "train pipeline trees.conllu --unlabelled text.txt stop.txt",
]


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    rows = (f"{text}\t{label}\n" for text, label in zip(TEXTS, LABELS, strict=True))
    files = {
        "text.txt": "\n".join(SENTENCES),
        "stop.txt": "the\nan\n",
        "trees.conllu": conllu(*PARSES, *PARSES, NON_PROJECTIVE),
        "trees.txt": "\n".join(TREES),
        "texts.tsv": "text\tlabel\n" + "".join(rows),
        "ratings.csv": RATINGS.read_text("utf-8"),
        "candidates.csv": "item,score,text\n1,-1,ferns spread\n1,-2,moss likes shade\n",
        "answers.csv": "item,ada,bob\n1,yes,yes\n2,no,yes\n3,no,no\n",
    }
    for name, text in files.items():
        Path(name).write_text(text, "utf-8")
    for name in request.node.name.partition("[")[2].rstrip("]").split():
        if name.endswith(".model"):
            shutil.copy(SAVED / name, name)


def contents():
    return {
        path: path.read_bytes() for path in Path().rglob("*") if path.is_file() and path.suffix != ".lock"
    }


def forked(job, meanwhile=lambda child: None):
    """Run a job in a fork of this process, and return its exit status and its standard error."""
    reader, writer = os.pipe()

    def child():
        sys.stderr = os.fdopen(writer, "w")
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.alarm(60)  # a hang ends as a failure
        job()

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    os.close(writer)
    meanwhile(process)
    with os.fdopen(reader) as file:
        messages = file.read()
    process.join()
    assert "Traceback" not in messages, messages
    return process.exitcode, messages


def with_no_room(job, reaction=signal.SIG_IGN):
    """Let no file grow past a few bytes. The write that tries fails, or is met by the reaction to SIGXFSZ."""

    def limited():
        signal.signal(signal.SIGXFSZ, reaction)
        resource.setrlimit(resource.RLIMIT_FSIZE, (5, 5))
        job()

    return forked(limited)


def command_line(*arguments):
    sys.argv = ["syntagma", *arguments]
    main()


def test_every_command_is_tried():
    assert [name for name in COMMANDS if not any(use.startswith(f"{name} ") for use in USES)] == []


@pytest.mark.parametrize("use", USES[:-1])  # a pipeline takes long to train, and is saved as any model is
def test_a_full_disk_or_ctrl_c_or_a_kill_while_writing(use, invoke):
    output = "out.pcfg" if use.startswith("export") else "out.tsv"
    arguments = [*use.split(), "-o", output]
    assert invoke(*arguments).exit_code == 0
    Path(output).write_text("an earlier result")
    before, job = contents(), partial(command_line, *arguments)
    status, messages = with_no_room(job)
    assert status == 1 and f"syntagma: {output}: " in messages and contents() == before
    assert with_no_room(job, lambda *_: signal.raise_signal(signal.SIGINT))[0] == 130 and contents() == before
    assert with_no_room(job, signal.SIG_DFL)[0] == -signal.SIGXFSZ and contents().items() >= before.items()


@pytest.mark.parametrize("use", [use for use in USES if "." in use])
def test_an_output_that_names_an_input_is_refused(use, invoke):
    before = contents()
    for name in (path for path in before if path.name in use):
        Path("soft").symlink_to(name)
        Path("hard").hardlink_to(name)
        for output in (name, name.resolve(), "soft", "hard"):
            with pytest.raises(syntagma.SyntagmaError, match="would replace an input"):
                invoke(*use.split(), "-o", output)
        Path("soft").unlink()
        Path("hard").unlink()
    assert contents() == before


def test_but_a_model_may_be_named_for_its_method(invoke):
    Path("hmm").touch()
    assert invoke("train", "tagger", "trees.conllu", "--method", "hmm", "-o", "hmm").exit_code == 0


def test_an_output_among_the_texts_of_an_input_folder_is_refused(invoke):
    with pytest.raises(syntagma.SyntagmaError, match="would replace an input"):
        invoke("index", ".", "-o", "text.txt")
    assert [invoke("index", ".", "-o", "all.index").exit_code for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(
    ("stream", "arguments", "message"),
    [(0, ["-o", "text.txt"], "would replace an input"), (1, ["text.txt"], "redirected into this input")],
)
def test_an_output_that_the_shell_joins_to_an_input_is_refused(stream, arguments, message):
    def job():
        os.dup2(os.open("text.txt", os.O_RDWR | os.O_APPEND), stream)
        command_line("score", str(SAVED / "ngram.model"), *arguments)

    before, (status, messages) = contents(), forked(job)
    assert status == 1 and message in messages and contents() == before


def test_a_place_where_no_model_can_be_saved_is_refused_before_training(invoke, monkeypatch):
    monkeypatch.setattr(syntagma.CRF, "train", None)
    Path("lost").symlink_to("absent/model")
    for output, message in (
        (".", "this is a folder"),
        ("absent/m", "no such folder"),
        ("lost", "no such folder"),
    ):
        with pytest.raises(syntagma.SyntagmaError, match=message):
            invoke("train", "tagger", "trees.conllu", "-o", output)
    monkeypatch.setattr(os, "access", lambda *_: False)  # permissions would not stop root
    with pytest.raises(syntagma.SyntagmaError, match="cannot be written to"):
        invoke("train", "tagger", "trees.conllu", "-o", "model")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_command_inside_a_long_kernel(number, monkeypatch):
    inside = multiprocessing.get_context("fork").Event()

    def endless(*_):
        threading.Timer(0.1, inside.set).start()
        hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1)  # like a kernel, it heeds no signal

    monkeypatch.setattr(syntagma, "similarity", endless)
    monkeypatch.setattr("syntagma.cli.interrupts.GRACE", 0.05)
    job = partial(command_line, "similarity", "owls", "foxes")
    assert forked(job, lambda child: inside.wait(60) and os.kill(child.pid, number)) == (128 + number, "")


def test_an_option_for_several_files_takes_all_of_a_glob(invoke, monkeypatch):
    monkeypatch.setattr(syntagma.Pipeline, "train", lambda *_, unlabelled, **__: sys.exit(len(unlabelled)))
    assert invoke(*USES[-1].split(), "trees.txt", "-o", "model").exit_code == 3


def test_a_lack_of_memory_is_a_message(invoke, monkeypatch):
    monkeypatch.setattr(syntagma, "similarity", lambda *_: bytes(2**60))
    with pytest.raises(syntagma.SyntagmaError, match="not enough memory"):
        invoke("similarity", "owls", "foxes")


def test_a_read_only_install_with_no_cache_folder(run):
    """A file stands where each cache folder would be, since permissions would not stop root."""
    source = Path(syntagma.__file__).parent
    shutil.copytree(source, "syntagma", ignore=shutil.ignore_patterns("__pycache__", "*.model"))
    for package in Path("syntagma").rglob("__init__.py"):
        package.with_name("__pycache__").touch()
    homeless = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), os.devnull)
    before, result = contents(), run("info", SAVED / "crf-items.model", env=os.environ | homeless)
    assert "crf" in result.stdout and "NUMBA_CACHE_DIR" in result.stderr and contents() == before


def test_a_kernel_runs_though_there_is_no_room_to_cache_it():
    Path("own.py").write_text(
        "from syntagma.core.jit import kernel\nraise SystemExit(kernel(lambda x: x + 2)(40))"
    )
    assert with_no_room(partial(runpy.run_path, "own.py", run_name="__main__"))[0] == 42


@pytest.mark.parametrize("name", CASES)
def test_one_model_in_many_threads_and_then_in_a_fork(name):
    case, path = CASES[name], SAVED / f"{name}.model"
    expected = [case.one(syntagma.load(path), given) for given in case.inputs]
    model, together = syntagma.load(path), threading.Barrier(6)  # what it builds on first use is raced for

    def use(turn):
        together.wait()
        return (
            case.many(model, case.inputs, 2) if turn % 2 else [case.one(model, each) for each in case.inputs]
        )

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(6) as pool:
            assert list(pool.map(use, range(6))) == [expected] * 6
    finally:
        sys.setswitchinterval(interval)
    assert forked(lambda: sys.exit(case.many(model, case.inputs * 2, 2) != expected * 2))[0] == 0


def test_pytorch_works_in_a_fork_after_its_threads_have():
    torch = pytest.importorskip("torch")
    from syntagma.neural.processor import using

    def job():
        with using(2):
            assert torch.ones(1 << 20).add(1).sum() == 1 << 21

    job()
    assert forked(job)[0] == 0
