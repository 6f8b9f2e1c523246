"""Sampling from the trie, against the whole distribution."""

import math
from collections import Counter

import numpy as np
import pytest

import syntagma
from syntagma import NgramModel

WORDS = [f"w{rank}" for rank in range(60)]
DRAWS = 6000
UNNORMALISED = """\\data\\
ngram 1=5
ngram 2=3
\\1-grams:
-99 <s> 0.5
-1 </s>
-0.3 w0 -0.2
-0.1 w1
-1.2 w2 1
\\2-grams:
-0.1 <s> w2
-2 w0 w0
-0.5 w0 </s>
\\end\\
"""


def zipf():
    rng, weights = np.random.default_rng(0), 1 / np.arange(1, len(WORDS) + 1)
    return [" ".join(rng.choice(WORDS, rng.integers(6), p=weights / weights.sum())) for _ in range(500)]


@pytest.fixture(
    scope="module",
    params=[
        {},
        {"method": "mle"},
        {"method": "add-k", "vocabulary_size": 500},
        {"prune": [1, 2], "start": False, "end": False},
        {"order": 1},
        "exported",
        "unnormalised",
    ],
    ids=str,
)
def model(request, tmp_path_factory):
    if isinstance(request.param, dict):
        return NgramModel.train(zipf(), **{"order": 3} | request.param)
    path = tmp_path_factory.mktemp("drawing") / "model.arpa"
    if request.param == "exported":
        NgramModel.train(zipf(), order=3).export(path)
    else:
        path.write_text(UNNORMALISED)
    return syntagma.load(path)


@pytest.mark.parametrize(("prompt", "least"), [("", 0), ("w1 w0", 0), ("w0", 1), ("zebu", 1)])
def test_draws_follow_the_distribution(model, prompt, least):
    chances = dict(zip(model.vocabulary, model.distribution(prompt), strict=True))
    barred = {"<unk>", "<s>", *["</s>"] * least}
    whole = sum(p for word, p in chances.items() if word not in barred)
    texts = syntagma.generate(model, prompt, count=DRAWS, length=1, min_length=least, threads=1)
    drawn = Counter(text.continuation.strip() or "</s>" for text in texts)
    for word, p in chances.items():
        expected = DRAWS * p / whole * (word not in barred)
        assert abs(drawn[word] - expected) <= 4.5 * math.sqrt(expected) + (expected > 0)


def test_texts_have_the_models_probability_and_depend_only_on_the_seed(model):
    texts = syntagma.generate(model, count=600, length=12, seed=5, threads=2)
    logs = [model.score(text.text, eos=text.ended) * math.log(10) for text in texts]
    assert [text.log_probability for text in texts] == pytest.approx(logs)
    assert syntagma.generate(model, count=300, length=12, seed=5, threads=1) == texts[:300]
    assert syntagma.generate(model, count=300, length=12, seed=6) != texts[:300]


def test_an_end_that_is_nearly_or_quite_forced():
    model = NgramModel.train(["go on"] * 3000 + ["go on up"] + ["go on by"] * 3, order=3, method="mle")
    texts = syntagma.generate(model, count=1000, min_length=5)
    drawn = Counter(text.text for text in texts)
    assert set(drawn) == {"go on up", "go on by"} and abs(drawn["go on up"] - 250) < 55
    assert not any(text.ended for text in texts)
