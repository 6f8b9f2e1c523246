"""Distillation from a tiny transformer with random weights, and resuming from its checkpoints."""

import shutil

import pytest

import syntagma
from syntagma.core import checkpoints
from syntagma.core.strings import Strings
from syntagma.pipeline.words import Words
from test_pipeline_training import NAMES, NOUNS, VERBS, spaced_treebank

torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")

from syntagma.neural import optimiser, rounded  # noqa: E402
from syntagma.pipeline import distillation, fit_analyser, fit_splitter, labelling, teacher  # noqa: E402
from syntagma.pipeline.lessons import Lessons, labels_of  # noqa: E402
from syntagma.pipeline.splitter import PARAGRAPH, SPACED  # noqa: E402
from syntagma.pipeline.treebank import Treebank  # noqa: E402

TEXT = "Ada sees 12 500 elks al elk. York hears ad hoc owls al dog.\n" * 20  # the treebank has no elk


@pytest.fixture(scope="module", autouse=True)
def bold_steps():
    """The teacher starts from nothing here, so it needs more and larger steps than a pretrained one."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(optimiser, "_TUNING", 0.01)
        patch.setattr(teacher, "_BATCH", 160)
        yield


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("distillation")
    words = [*NAMES, *NOUNS, *VERBS, "##s", "12", "500", "ad", "hoc", "a", "el", "."]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *map(str.lower, words)]
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    torch.manual_seed(0)
    transformers.BertModel(transformers.BertConfig(vocab_size=len(pieces), **sizes)).save_pretrained(
        folder / "bert"
    )
    transformers.BertTokenizer({piece: i for i, piece in enumerate(pieces)}).save_pretrained(folder / "bert")
    (folder / "train.conllu").write_text(spaced_treebank(100, 0), encoding="utf-8")
    (folder / "a.txt").write_text(TEXT)
    (folder / "b.txt").write_text(TEXT.replace("elk", "yak"))
    return folder


def train(folder, saved):
    texts = [folder / "a.txt", folder / "b.txt"]
    options = {"epochs": 8, "checkpoints": folder / saved, "threads": 1}
    return syntagma.Pipeline.train(
        folder / "train.conllu", teacher=folder / "bert", unlabelled=texts, **options
    )


@pytest.fixture(scope="module")
def student(folder):
    return train(folder, "whole")


def test_the_student_learns_words_that_only_the_teacher_labelled(student):
    record = student.provenance["training"]["teacher"]
    assert record == {"name": "bert", "files": ["a.txt", "b.txt"], "model_labelled_words": 2 * 20 * 16}
    assert student.provenance["dev"]["las"] > 0.9
    forms = Words.of(Strings.of(["yak", "gnu"]), student.segmenter.characters).features[:, 0]
    assert (student.segmenter.embeddings.vocabulary.find(forms) >= 0).tolist() == [True, False]
    assert [word.upos for word in student("Bo sees 12 500 yaks al elk.").words[3:7:3]] == ["NOUN", "NOUN"]


def test_a_run_interrupted_in_every_stage_ends_with_the_same_model(student, folder, monkeypatch):
    monkeypatch.setattr(checkpoints, "INTERVAL", 0)
    monkeypatch.setattr(checkpoints, "_SHARE", 1e9)
    calls = {}

    def interrupt(module, name, at):
        original, calls[module] = getattr(module, name), 0

        def counted(*arguments):
            calls[module] += 1
            if calls[module] == at:
                raise KeyboardInterrupt
            return original(*arguments)

        monkeypatch.setattr(module, name, counted)

    interrupt(teacher, "at_heads", 20)
    interrupt(distillation, "label", 2)
    interrupt(fit_analyser, "at_heads", 9)
    interrupt(fit_splitter, "summed_loss", 9)
    for _ in range(4):
        with pytest.raises(KeyboardInterrupt):
            train(folder, "broken")
    assert train(folder, "broken").to_file().to_bytes() == student.to_file().to_bytes()
    assert calls[distillation] == 3  # two files, and the one attempt that was cut short


def test_a_paragraph_longer_than_a_passage_gets_the_treebanks_own_labels(student, folder):
    treebank = Treebank.read(folder / "train.conllu")
    gold = Lessons.of(treebank, labels := labels_of(treebank))
    assert (gold.gaps == PARAGRAPH).sum() == 1 and len(gold.gaps) > 4 * teacher.PASSAGE
    model = teacher.Teacher(folder / "bert", labels)
    model.load_state_dict(torch.load(next((folder / "whole").glob("teacher-*")))[1])
    found = labelling.label(model.eval(), gold.forms, gold.gaps)
    assert found.offsets.tolist() == gold.offsets.tolist()
    assert (found.targets == gold.targets).mean(axis=1).min() > 0.95
    assert gold.gaps[teacher.PASSAGE - 1] == SPACED  # where a passage was cut


def test_rounded_layers_agree_with_exact_ones_beside_an_outlier(monkeypatch):
    monkeypatch.setattr(rounded, "VNNI", True)
    torch.manual_seed(0)
    network, x = torch.nn.Sequential(torch.nn.Linear(64, 32)), torch.randn(2, 9, 64)
    x[0, 0, 0] = 1000
    exact = network(x).detach()
    rounded.round_layers(network)
    assert 0 < (network(x) - exact).abs().flatten(0, 1)[1:].max() < 0.03


@pytest.mark.parametrize(
    ("text", "paragraphs"),
    [("One.\nTwo.\n", "One.\n\nTwo."), ("One\nline.\n \nTwo.\n", "One\nline.\n\nTwo.")],
)
def test_lines_are_paragraphs_unless_the_file_has_blank_ones(text, paragraphs, tmp_path):
    (tmp_path / "a.txt").write_text(text)
    assert distillation.read_parts(tmp_path / "a.txt") == [paragraphs]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--teacher", "bert"), "need each other"),
        (("--unlabelled", "a.txt", "b.txt"), "need each other"),
        (("--teacher", "bert", "--unlabelled", "a.txt", "empty.txt"), "empty.txt: there is no text"),
        (("--teacher", "broken", "--unlabelled", "a.txt"), "broken: this cannot be opened as a text encoder"),
    ],
)
def test_wrong_use_is_refused_before_any_training(options, message, folder, invoke, tmp_path, monkeypatch):
    monkeypatch.chdir(
        shutil.copytree(folder, tmp_path / "copy", ignore=shutil.ignore_patterns("*.checkpoint"))
    )
    (tmp_path / "copy/empty.txt").write_text("\n")
    (tmp_path / "copy/broken").mkdir(exist_ok=True)
    try:
        said = invoke("train", "pipeline", "train.conllu", *options, "-o", "a.model").output
    except syntagma.SyntagmaError as error:
        said = str(error)
    assert message in said and not list((tmp_path / "copy").glob("a.model*"))
