"""Correct a handwriting recogniser, which offers several readings of each word, with a language model.

    python examples/handwriting.py text.txt

The file is any English text. Its last sentences are held out, and a simulated recogniser reads them,
confusing letters that look alike. A real one's output goes in the same rows: item, position, score, word.
"""

import random
import re
import sys

import syntagma
from syntagma.core.files import read_text

LOOK_ALIKE = dict(zip("aoeclitfnuhbrvmwgy", "oaceilftunbhvrwmyg", strict=True))
rng = random.Random(0)


def readings(word):
    """Yield a word and each of its misreadings, with noisy log scores that favour the word."""
    yield rng.gauss(-3, 1), word
    for at, letter in enumerate(word):
        if letter in LOOK_ALIKE:
            yield rng.gauss(-5, 1), word[:at] + LOOK_ALIKE[letter] + word[at + 1 :]


def recognise(sentences):
    words = ((item, at, word) for item, text in enumerate(sentences) for at, word in enumerate(text.split()))
    return [(item, at, score, reading) for item, at, word in words for score, reading in readings(word)]


parts = (re.findall(r"[a-z']+", part) for part in re.split(r"[.!?\n]", read_text(sys.argv[1]).lower()))
sentences = [" ".join(words) for words in parts if len(words) > 2]
train, dev, test = sentences[:-400], sentences[-400:-200], sentences[-200:]
model = syntagma.NgramModel.train(train, order=3)

# Fit the model's weight on one set of sentences, and judge it on another.
fitted = syntagma.rerank(model, recognise(dev), references=dict(enumerate(dev)))
rows = recognise(test)
mix = {"weight": fitted.weight, "penalty": fitted.penalty}
result = syntagma.rerank(model, rows, references=dict(enumerate(test)), **mix)

print(
    "weight {weight}: word error rate {wer_before:.1%} before, {wer_after:.1%} after".format(**result.report)
)
alone = syntagma.rerank(model, rows, weight=0)
for item in [item for item, text in result.texts.items() if text != alone.texts[item]][:3]:
    print(f"\nread:      {alone.texts[item]}\ncorrected: {result.texts[item]}")
