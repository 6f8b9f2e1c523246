"""Training that goes on from a checkpoint ends as an unbroken run does, and does no step twice."""

import errno
from pathlib import Path

import pytest

import syntagma
from cases.classifiers import LABELS, TEXTS
from cases.parsing import NON_PROJECTIVE, conllu
from cases.parsing import TREES as PARSES
from cases.vectors import SENTENCES
from syntagma.core import drafts
from syntagma.core.progress import track

NETWORK = "classifier texts.tsv --method cnn --dimensions 8 --filters 4 --epochs 6"

# Each command, and the saves after which it is interrupted in turn.
TRAININGS = {
    "tagger trees.conllu --epochs 6 --l1 0.01": [2, 3],
    "tagger trees.conllu --method perceptron --epochs 6": [1, 2],
    "parser trees.conllu --epochs 4": [40, 112],  # among the taggers of its folds, and then among its moves
    "vectors text.txt --epochs 9 --sample 0": [4, 5],
    "vectors text.txt --epochs 400 --method cbow --threads 2": [150],
}


@pytest.fixture
def train(invoke, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("trees.conllu").write_text(conllu(*PARSES, *PARSES, NON_PROJECTIVE))
    Path("text.txt").write_text("\n".join(SENTENCES), "utf-8")
    rows = (f"{text}\t{label}\n" for text, label in zip(TEXTS, LABELS, strict=True))
    Path("texts.tsv").write_text("text\tlabel\n" + "".join(rows))

    def train(command, output="model"):
        kind, *options = command.split()
        assert invoke("train", kind, "--threads", 1, *options, "-o", output).exit_code == 0
        return Path(output).read_bytes()

    return train


@pytest.mark.parametrize("command", TRAININGS)
def test_interruptions_change_nothing(command, train, checkpointing):
    with checkpointing() as steps:
        unbroken = train(command, "unbroken")
    for stop in TRAININGS[command]:
        with checkpointing(stop):
            train(command)
        assert not Path("model").exists() and any(Path("model.checkpoints").iterdir())
    with checkpointing() as rest:
        assert train(command) == unbroken
    assert len(rest) == len(steps) - sum(TRAININGS[command])
    assert not Path("model.checkpoints").exists()


@pytest.mark.parametrize("stop", [3, 6, 9])
def test_baum_welch_goes_on_in_any_restart(stop, train, checkpointing):
    command = "tagger text.txt --states 3 --epochs 5 --restarts 1"
    with checkpointing(stop):
        train(command)
    with checkpointing() as rest:
        resumed = train(command)
    assert resumed == train(command, "unbroken")
    assert len(rest) == 12 - stop + (1 if stop <= 6 else 2)  # each takes up the step that it had begun


@pytest.mark.parametrize(
    ("command", "steps"),
    [
        ("classifier texts.tsv --method cnn-rnn --dimensions 8 --filters 4 --hidden 4 --epochs 6", 6),
        ("parser trees.conllu --method network --epochs 4", 6),
    ],
)
def test_networks_go_on(command, steps, train, checkpointing):
    """Export takes long, so both runs are stopped before it, at the same step."""
    torch = pytest.importorskip("torch")
    weights = []
    for output, stops in (("unbroken", [steps]), ("resumed", [2, steps - 2])):
        for stop in stops:
            with checkpointing(stop) as saves:
                train(command, output)
        done, tensors, *_ = torch.load(saves[-1])
        assert done == steps
        weights.append(tensors)
    torch.testing.assert_close(*weights, rtol=0, atol=0)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("tagger trees.conllu", "tagger trees.conllu --l2 1"),
        ("tagger trees.conllu", "tagger trees.conllu --column deprel"),
        ("tagger text.txt --states 2", "tagger text.txt --states 2 --seed 1"),
        ("vectors text.txt", "vectors text.txt --window 1"),
        ("vectors text.txt", "vectors text.txt text.txt"),
    ],
)
def test_other_data_or_settings_start_afresh(first, second, train, checkpointing):
    with checkpointing(3):
        train(first)
    assert train(second) == train(second, "fresh")


@pytest.mark.parametrize("command", [*list(TRAININGS)[:4], "tagger text.txt --states 2"])
def test_a_short_run_writes_nothing(command, train):
    train(f"{command} --checkpoints kept")
    assert not Path("kept").exists()


def test_a_chosen_folder_stays_and_a_damaged_checkpoint_is_named(train, checkpointing):
    with checkpointing() as saves:
        train("vectors text.txt --checkpoints kept")
    saves[-1].write_bytes(saves[-1].read_bytes()[:-1])
    with pytest.raises(syntagma.ModelError, match=rf"{saves[-1].name}: .*damaged. Delete it"):
        train("vectors text.txt --checkpoints kept")


def test_a_changed_weight_in_a_networks_checkpoint_is_noticed(train, checkpointing):
    torch = pytest.importorskip("torch")
    with checkpointing(1) as saves:
        train(NETWORK)
    weight = next(iter(torch.load(saves[0])[1].values())).numpy()
    saves[0].write_bytes(saves[0].read_bytes().replace(weight.tobytes(), (weight + 1).tobytes()))
    with pytest.raises(syntagma.ModelError, match="damaged"):
        train(NETWORK)


def test_a_disk_that_fills_under_a_networks_checkpoint_is_named(train, checkpointing, monkeypatch):
    pytest.importorskip("torch")

    def full(_, data):
        if len(data) > 50_000:  # in the middle of a tensor
            raise OSError(errno.ENOSPC, "No space left on device")
        return len(data)

    monkeypatch.setattr(drafts._Draft, "write", full)
    with checkpointing(), pytest.raises(OSError, match="No space"):
        train(f"{NETWORK} --dimensions 2000")


def test_a_place_that_cannot_hold_checkpoints_is_refused_at_once(train):
    with pytest.raises(syntagma.SyntagmaError, match=r"text\.txt is not a folder"):
        train("tagger trees.conllu --checkpoints text.txt/kept")


def test_a_model_may_be_saved_again_beside_its_checkpoints(train):
    assert train("tagger trees.conllu --checkpoints .") == train("tagger trees.conllu --checkpoints .")


def test_progress_says_how_much_a_checkpoint_holds(capsys, monkeypatch):
    monkeypatch.setattr("syntagma.core.progress._LOG_PAUSE", -1)
    assert list(track(range(4), "Moves", True, done=3)) == [3]
    assert capsys.readouterr().err.startswith("Moves: 75% is in a checkpoint\nMoves, the rest: 100%")


@pytest.mark.parametrize(
    "command",
    [
        "tagger trees.conllu --method hmm",
        "vectors text.txt --method ppmi",
        "lm text.txt",
        "classifier texts.tsv",
    ],
)
def test_methods_that_keep_none_refuse_the_option(command, train, invoke):
    result = invoke("train", *command.split(), "--checkpoints", "kept", "-o", "model")
    assert result.exit_code == 2 and "--checkpoints" in result.output
