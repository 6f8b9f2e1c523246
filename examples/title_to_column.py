"""Teach a causal model to write a column for a title, and check how much of its training text it repeats.

    python examples/title_to_column.py columns.csv "A new title" [MODEL]

The table has the columns `title` and `body`. MODEL is a Hugging Face name or folder, by default
distilbert/distilgpt2. This needs the extra `hub`.
"""

import sys

import syntagma

path, title, *start = sys.argv[1:]
table = syntagma.read_table(path, ["title", "body"])
titles, bodies = table.strings("title"), table.strings("body")

model = syntagma.CausalModel.train(
    bodies, titles, start=start[0] if start else "distilbert/distilgpt2", progress=True
)

columns = syntagma.generate(model, title, count=3, length=120, min_length=20, top_p=0.9)
for column, copy in zip(columns, syntagma.longest_copies(columns, path), strict=True):
    print(f"{title}\n\n{column}\n\n[longest run from the training text: {copy.words} words, {copy.text!r}]\n")
