"""Causal models, against transformers' own results. Most tests use tiny networks with random weights."""

import json
import math
import pickle
import runpy
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import syntagma

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

PAIRS = {"Owls": "They hunt mice, at night.", "Tides": "The sea comes in\nand goes out."}


def save_tiny(folder, config):
    from tokenizers import ByteLevelBPETokenizer

    pieces = ByteLevelBPETokenizer()
    pieces.train_from_iterator([*PAIRS, *PAIRS.values()], 290, 1, False, ["<|end|>"])
    (folder / "pieces.json").write_text(pieces.to_str())
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_file=str(folder / "pieces.json"), eos_token="<|end|>"
    )
    config.update(
        {"vocab_size": len(tokenizer), "bos_token_id": 0, "eos_token_id": 0, "initializer_range": 0.2}
    )
    with torch.random.fork_rng():
        torch.manual_seed(0)
        transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def gpt(tmp_path_factory):
    config = transformers.GPT2Config(n_positions=48, n_embd=32, n_layer=2, n_head=2)
    return save_tiny(tmp_path_factory.mktemp("gpt"), config)


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    return save_tiny(tmp_path_factory.mktemp("llama"), transformers.LlamaConfig(**sizes))


@pytest.fixture(params=["gpt", "llama"])
def folder(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(autouse=True)
def one_thread(monkeypatch):
    """These networks are too small to share."""
    monkeypatch.setattr("syntagma.neural.processor.openmp_threads", lambda threads: 1)


def theirs(name):
    return transformers.AutoModelForCausalLM.from_pretrained(
        name
    ), transformers.AutoTokenizer.from_pretrained(name)


def logs_of(network, tokens):
    with torch.no_grad():
        logs = network(torch.tensor([tokens[:-1]])).logits[0].log_softmax(-1)
    return logs[range(len(tokens) - 1), tokens[1:]].numpy()


def test_greedy_and_beam_equal_transformers(folder):
    model, (network, tokenizer) = syntagma.load(folder), theirs(folder)
    for width in (1, 3):
        options = {
            "max_new_tokens": 10,
            "min_new_tokens": 10,
            "num_beams": width,
            "num_return_sequences": width,
        }
        expected = network.generate(**tokenizer("The sea", return_tensors="pt"), **options)
        found = syntagma.generate(model, "The sea", beam=width, count=width, length=10, min_length=10)
        assert [text.text for text in found] == tokenizer.batch_decode(expected)


def test_scores_equal_a_plain_forward_pass(folder):
    model, (network, tokenizer) = syntagma.load(folder), theirs(folder)
    texts = ["They hunt mice", "", "at night, the sea goes out", "a <|end|> b"]
    tokens = tokenizer(texts, split_special_tokens=True)["input_ids"]
    expected = [logs_of(network, [0, *row, 0]) for row in tokens]
    assert model.log_probabilities(texts) == pytest.approx([logs.sum() for logs in expected], rel=1e-5)
    assert model.evaluate(texts)["perplexity"] == pytest.approx(
        np.exp(-np.concatenate(expected).mean()), rel=1e-4
    )
    working = model.explain(texts[0])
    assert working.total() == working.score == pytest.approx(expected[0].sum() / math.log(10), rel=1e-5)
    assert model.log_probabilities([]).shape == (0,)
    assert pickle.loads(pickle.dumps(model)).score(texts[0]) == working.score


def test_cached_rows_may_fork_and_wait(folder):
    predictor, (network, _) = syntagma.load(folder).predictor(), theirs(folder)
    start = predictor.begin(np.array([5, 6]))
    predictor.advance(start, np.array([0]), np.array([99]))  # which must leave the start as it was
    states = predictor.advance(start, np.array([0, 0]), np.array([7, -1]))
    states = predictor.advance(states, np.array([1, 0, 1]), np.array([8, -1, -1]))
    expected = [logs_of(network, [5, 6, *more, 9])[-1] for more in ([8], [7], [])]
    assert predictor.log_next(states, np.arange(3), np.full(3, 9)) == pytest.approx(expected, rel=1e-5)


def test_texts_may_outgrow_the_context(gpt):
    model, (network, tokenizer) = syntagma.load(gpt), theirs(gpt)
    tokens = [0, *tokenizer(text := "q7 " * 30)["input_ids"], 0]
    spans = ((0, 1), (25, 24), (50, 24))  # where each window starts, and how much of it is context
    expected = np.concatenate([logs_of(network, tokens[at : at + 49])[known - 1 :] for at, known in spans])
    assert [value * math.log(10) for value, _ in model.full_scores(text)] == pytest.approx(expected, rel=1e-4)
    predictor = model.predictor()
    states = predictor.advance(predictor.begin(np.array(tokens[:60])), np.array([0]), np.array(tokens[60:61]))
    assert predictor.log_next(states, [0], [9]) == pytest.approx(
        logs_of(network, [*tokens[37:61], 9])[-1:], rel=1e-4
    )


def test_reranking_by_position_equals_enumeration(gpt):
    model, slots = syntagma.load(gpt), [["", "They"], ["hunt", "hint", "h"], ["mice", "", "at night"]]
    rows = [("x", at, 4.0 * len(text), text) for at, texts in enumerate(slots) for text in texts]
    paths = [(a, b, c) for a in slots[0] for b in slots[1] for c in slots[2]]
    whole = [("x", 4.0 * len("".join(path)), " ".join(path)) for path in paths]
    chosen = [syntagma.rerank(model, rows, weight=weight).texts["x"] for weight in (0.1, 1, 2, 9)]
    assert chosen == [syntagma.rerank(model, whole, weight=weight).texts["x"] for weight in (0.1, 1, 2, 9)]
    assert len(set(chosen)) > 2


def test_fine_tuning_learns_a_body_for_each_title_and_its_leak_is_reported(invoke, gpt, tmp_path):
    table, tuned = tmp_path / "columns.jsonl", tmp_path / "tuned"
    table.write_text("".join(json.dumps({"Headline": t, "Body": b}) + "\n" for t, b in PAIRS.items()))
    options = ["--start", gpt, "--epochs", 80, "--learning-rate", 0.02, "--dev", table]
    assert "perplexity" in invoke("train", "lm", table, "-o", tuned, *options).stderr
    result = invoke("generate", tuned, "Tides", "--greedy", "--training", table)
    assert result.stdout == PAIRS["Tides"] + "\n"
    assert f"longest copied run: 7 words, in text 1, from {table}:2: The sea comes in and" in result.stderr
    model = syntagma.load(tuned)
    assert syntagma.generate(model, "Owls", greedy=True)[0].text == PAIRS["Owls"]
    assert model.info()["titled"] and model.evaluate(table)["perplexity"] < 1.2
    assert invoke("generate", tuned, "Tides", "-n", 2, "--top-k", 1).stdout.count("\n") == 2
    scored = map(json.loads, invoke("score", tuned, table).stdout.splitlines())
    expected = list(map(model.score, PAIRS.values()))
    assert [record["log10_probability"] for record in scored] == pytest.approx(expected, abs=0.01)
    reruns = [syntagma.ScoreJob(model).run(table, f"{tmp_path}/scored/") for _ in range(2)]
    assert [report.done for report in reruns] == [1, 0]


def test_the_same_seed_gives_the_same_weights_and_saving_replaces_only_its_own(gpt, tmp_path):
    def weights(seed):
        syntagma.CausalModel.train(PAIRS.values(), start=gpt, epochs=2, seed=seed).save(tmp_path / "tuned")
        return (tmp_path / "tuned" / "model.safetensors").read_bytes()

    assert weights(1) == weights(1) != weights(2)
    assert [path.name for path in tmp_path.iterdir()] == ["tuned"]
    with pytest.raises(syntagma.SyntagmaError, match="holds something else"):
        syntagma.load(tmp_path / "tuned").save(gpt)


class Trap:
    def __init__(self, marker):
        self.marker = marker

    def __reduce__(self):
        return open, (str(self.marker), "w")


@pytest.mark.parametrize("fault", ["pickle", "code", "cut", "tokenizer", "encoder"])
def test_a_folder_that_is_unsafe_or_unsound_is_refused(gpt, tmp_path, fault):
    """P23, for Hugging Face's folders."""
    folder, marker = shutil.copytree(gpt, tmp_path / "model"), tmp_path / "marker"
    weights = folder / "model.safetensors"
    if fault == "pickle":
        weights.unlink()
        (folder / "pytorch_model.bin").write_bytes(pickle.dumps(Trap(marker)))
    elif fault == "code":
        (folder / "own.py").write_text(f"open({str(marker)!r}, 'w')")
        classes = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
        (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    elif fault == "cut":
        weights.write_bytes(weights.read_bytes()[:5000])
    elif fault == "tokenizer":
        for file in folder.glob("tokenizer*"):
            file.unlink()
    else:
        sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
        transformers.BertForMaskedLM(transformers.BertConfig(vocab_size=300, **sizes)).save_pretrained(folder)
    with pytest.raises(syntagma.ModelError):
        syntagma.load(folder)
    assert not marker.exists()


def test_distilgpt2_writes_and_chooses_as_expected():
    name, prompt = "distilbert/distilgpt2", "The river rose in the night, and"
    try:
        network, tokenizer = theirs(name)
    except OSError:
        pytest.skip("the model cannot be fetched")
    model = syntagma.load(name)
    expected = network.generate(**tokenizer(prompt, return_tensors="pt"), max_new_tokens=8, do_sample=False)
    assert syntagma.generate(model, prompt, greedy=True, length=8)[0].text == tokenizer.decode(expected[0])
    rows = [(1, -1.0, "I went to the sea the doctor."), (1, -2.0, "I went to see the doctor.")]
    assert syntagma.rerank(model, rows).texts == {1: "I went to see the doctor."}
    with torch.no_grad():
        logits = network(**tokenizer(prompt, return_tensors="pt")).logits[:, -1]
    kept = transformers.TopPLogitsWarper(0.6)(None, logits).isfinite().sum().item()
    assert syntagma.explain_sampling(model, prompt, top_p=0.6)["Next token"].results["tokens kept"] == kept


def test_the_title_to_column_example(gpt, tmp_path, monkeypatch, capsys):
    table = tmp_path / "columns.csv"
    table.write_text("title,body\n" + "".join(f'{title},"{body}"\n' for title, body in PAIRS.items()))
    monkeypatch.setattr(sys, "argv", ["", str(table), "Foxes", str(gpt)])
    runpy.run_path(str(Path(__file__).parents[1] / "examples" / "title_to_column.py"))
    output = capsys.readouterr().out
    assert output.startswith("Foxes\n\n") and output.count("[longest run from the training text: ") == 3


def test_fine_tuning_goes_on_from_a_checkpoint(gpt, invoke, checkpointing, tmp_path):
    (tmp_path / "texts.txt").write_text("They hunt mice, at night.\nThe sea comes in.\n")
    command = ["train", "lm", tmp_path / "texts.txt", "--start", gpt, "--epochs", 5, "-o"]
    invoke(*command, tmp_path / "unbroken")
    with checkpointing(stop=2):
        invoke(*command, f"{tmp_path}/resumed/")
    with checkpointing() as saves:
        invoke(*command, f"{tmp_path}/resumed/")
    assert len(saves) == 3 and not (tmp_path / "resumed.checkpoints").exists()
    for name in ("model.safetensors", "config.json"):
        assert (tmp_path / "resumed" / name).read_bytes() == (tmp_path / "unbroken" / name).read_bytes()
