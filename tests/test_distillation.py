"""Distillation from a tiny transformer with random weights, and resuming from its checkpoints."""

import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import syntagma
from syntagma.core import checkpoints
from syntagma.core.strings import Strings
from syntagma.pipeline.words import Words
from test_pipeline_training import NAMES, NOUNS, VERBS, spaced_treebank

torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")

from syntagma.neural import export, optimiser, rounded  # noqa: E402
from syntagma.pipeline import distillation, fit_analyser, fit_splitter, labelling, teacher, training  # noqa: E402
from syntagma.pipeline.lessons import HEAD, RELATION, TAG, Lessons, labels_of  # noqa: E402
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


@pytest.fixture(scope="module", autouse=True)
def each_export_once():
    """Export takes longer than all the rest, and the same weights and samples give the same graph."""
    graphs = {}

    def once(module, samples, axes):
        tensors = [*module.state_dict().values(), *(tensor for sample in samples for tensor in sample)]
        key = tuple(tensor.numpy().tobytes() for tensor in tensors)
        if key not in graphs:
            graphs[key] = export.export(module, samples, axes)
        return graphs[key]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fit_analyser, "export", once)
        patch.setattr(fit_splitter, "export", once)
        yield


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("distillation")
    words = [*NAMES, *NOUNS, *VERBS, "elk", "yak", "##s", "12", "500", "ad", "hoc", "a", "el", "."]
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
    record = dict(student.provenance["training"]["teacher"])
    assert record.pop("dev")["las"] > 0.9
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
    interrupt(distillation, "label", 3)
    interrupt(fit_analyser, "at_heads", 9)
    interrupt(fit_splitter, "summed_loss", 9)
    for _ in range(4):
        with pytest.raises(KeyboardInterrupt):
            train(folder, "broken")
    assert train(folder, "broken").to_file().to_bytes() == student.to_file().to_bytes()
    assert (
        calls[distillation] == 4
    )  # the held-out sentences, two files, and the one attempt that was cut short


def test_a_splitter_is_not_resumed_over_other_embeddings(student, folder, tmp_path, monkeypatch):
    """A network that is trained again, as on another processor, has other embeddings."""

    def splitter_stage(levels):
        embeddings = replace(student.segmenter.embeddings, levels=levels)
        monkeypatch.setattr(training, "fit_analyser", lambda *_: (embeddings, None))
        monkeypatch.setattr(training, "fit_splitter", lambda *given: sys.exit(given[4].path.name))
        with pytest.raises(SystemExit, match="splitter") as stopped:
            syntagma.Pipeline.train(folder / "train.conllu", checkpoints=tmp_path)
        return stopped.value.code

    levels = student.segmenter.embeddings.levels
    assert splitter_stage(levels) == splitter_stage(levels.copy()) != splitter_stage(-levels)


def distil(name, folder, kept):
    treebank, held_out = Treebank.read(folder / "train.conllu").with_dev(Treebank.read(()))

    def words_of(text):
        return Strings.of(text.split()), np.append(np.full(len(text.split()) - 1, SPACED), PARAGRAPH)

    options = checkpoints.Checkpoints(kept), 0, 1, False
    return distillation.distil(name, treebank, held_out, [folder / "a.txt"], words_of, *options)


def test_a_teachers_folder_is_known_by_its_weights(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(teacher, "_EPOCHS", (1, 1))
    copy, counts = shutil.copytree(folder / "bert", tmp_path / "copy"), []
    for name, changed in ((folder / "bert", False), (copy, False), (copy, True)):
        if changed:
            transformers.BertModel(transformers.BertConfig.from_pretrained(copy)).save_pretrained(copy)
        distil(name, folder, tmp_path)
        counts.append(len(list(tmp_path.glob("teacher-*"))))
    assert counts == [1, 1, 2]


@pytest.mark.skipif(sys.platform != "linux", reason="it counts the files in /proc")
def test_saved_labels_hold_no_file_open(tmp_path):
    """There may be more files of text than a process can open."""
    lessons = Lessons(Strings.of(["Bo"]), np.array([PARAGRAPH]), np.array([0, 1]), np.zeros((4, 1), int))
    (kept := checkpoints.Checkpoints(tmp_path)).stage("labels").save(lessons.pack())
    before = len(list(Path("/proc/self/fd").iterdir()))
    loaded = [distillation._labelled(None, None, None, kept) for _ in range(20)]
    assert list(loaded[-1].forms) == ["Bo"] and len(list(Path("/proc/self/fd").iterdir())) <= before


def test_the_teachers_scores_count_each_kind_of_error(folder):
    treebank = Treebank.read(folder / "train.conllu")
    gold = Lessons.of(treebank, labels := labels_of(treebank))
    targets = gold.targets.copy()  # of sentences of 8 words, in which the second is the root
    targets[TAG, 0::8], targets[HEAD, 2::8], targets[RELATION, 3::8] = (
        targets[TAG, 1],
        0,
        targets[RELATION, 0],
    )
    scores = distillation._scores(replace(gold, targets=targets), gold, treebank, labels)
    assert scores == {"upos": 7 / 8, "uas": 7 / 8, "las": 6 / 8}


@pytest.mark.parametrize(
    ("kind", "is_encoder"), [("distilbert", True), ("xlm-roberta", True), ("gpt2", False)]
)
def test_other_encoders_teach_and_a_decoder_does_not(kind, is_encoder, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(teacher, "_EPOCHS", (1, 1))
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "pad_token_id": 0}
    config = transformers.AutoConfig.for_model(kind, vocab_size=40, **sizes)
    transformers.AutoModel.from_config(config).save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(folder / "bert").save_pretrained(tmp_path)
    if is_encoder:
        assert list(distil(tmp_path, folder, None)[0].forms) == TEXT.split()
    else:
        with pytest.raises(syntagma.ModelError, match="not an encoder"):
            distil(tmp_path, folder, None)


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


def test_a_folder_and_records_give_their_texts(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"One\r\nline.\r\n\r\nTwo.")
    (tmp_path / "b.txt").write_text("Three.")
    parts = distillation.read_parts(tmp_path)
    (tmp_path / "c.jsonl").write_text('{"text": "One\\nline.\\n\\nTwo."}\n{"n": 2, "text": "Three."}\n')
    assert parts == distillation.read_parts(tmp_path / "c.jsonl") == ["One\nline.\n\nTwo.\n\nThree."]


def test_a_workbook_gives_the_texts_of_the_sheet_that_is_named(tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    for sheet in book.active, book.create_sheet("Second"):
        sheet.append(["text"])
        sheet.append([f"From {sheet.title}."])
    book.save(tmp_path / "a.xlsx")
    assert distillation.read_parts(syntagma.File(tmp_path / "a.xlsx", sheet="Second")) == ["From Second."]


@pytest.mark.parametrize("word", ["elks, ", "แมว"])
def test_one_huge_line_is_labelled_in_parts(word, tmp_path):
    (tmp_path / "a.txt").write_text(text := word * 400_000, "utf-8")
    parts = distillation.read_parts(tmp_path / "a.txt")
    assert max(map(len, parts)) < 801_000 and "".join(parts).replace("\n", "") == text.strip()
    assert " " not in word or {found for part in parts for found in part.split()} == {"elks,"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--teacher", "bert"), "need each other"),
        (("--unlabelled", "a.txt", "b.txt"), "need each other"),
        (("--teacher", "bert", "--unlabelled", "a.txt", "empty.txt"), "empty.txt: there is no text"),
        (("--teacher", "bert", "--unlabelled", "a.txt", "train.conllu"), "named as labelled data"),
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


def test_a_missing_exporter_is_found_before_any_training(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxscript", None)
    for module in (training, fit_analyser, export):
        monkeypatch.delitem(sys.modules, module.__name__)
    with pytest.raises(syntagma.SyntagmaError, match=r"`train`.*pip install .*onnxscript"):
        syntagma.Pipeline.train(folder / "train.conllu", teacher="absent", unlabelled="absent")
