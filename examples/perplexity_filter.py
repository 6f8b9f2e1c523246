"""Pick, from a mixed corpus, the lines that are most like a sample of the text that is wanted.

    python examples/perplexity_filter.py sample.txt corpus.txt 1000 > chosen.txt

Low perplexity under the sample's model alone would favour lines that are merely short and plain. So a line
is judged by how much lower its perplexity is under that model than under one of the corpus itself
(Moore and Lewis 2010). Both models know the same words, or their perplexities could not be compared.
"""

import random
import sys

import numpy as np

import syntagma
from syntagma.formats.lines import read_lines

sample, corpus, count = sys.argv[1:]
lines = [line for line in read_lines(corpus) if line.strip()]

wanted = syntagma.NgramModel.train(sample, order=3, min_count=2)
gains = wanted.score_many(lines)
for half in (0, 1):  # a model would flatter the lines that it was trained on, so each half judges the other
    others = lines[1 - half :: 2]
    drawn = random.Random(0).sample(others, min(wanted.info()["training"]["sentences"], len(others)))
    general = syntagma.NgramModel.train(drawn, order=3, vocabulary=wanted.vocabulary)
    gains[half::2] -= general.score_many(lines[half::2])

tokens = np.array([len(line.split()) + 1 for line in lines])  # with </s>
ratios = 10 ** (-gains / tokens)  # of the two perplexities
chosen = [lines[number] for number in sorted(np.argsort(ratios)[: int(count)])]

print(*chosen, sep="\n")
before, after = (wanted.evaluate(text)["perplexity"] for text in (lines, chosen))
print(
    f"Kept {len(chosen):,} of {len(lines):,} lines. Perplexity: {before:.0f} to {after:.0f}", file=sys.stderr
)
