"""Turn presses on a telephone keypad into words. Each key has several letters, so 4663 is `good` or `home`.

    python examples/keypad.py text.txt "4 26 46464 2225 4663" "8428 47 2 4663 4332"

The file is any English text, and best if it is like the messages to be typed.
"""

import re
import sys
from collections import defaultdict

import syntagma
from syntagma.core.files import read_text

KEYS = str.maketrans("abcdefghijklmnopqrstuvwxyz", "22233344455566677778889999", "'")
path, *messages = sys.argv[1:]

parts = (re.findall(r"[a-z']+", part) for part in re.split(r"[.!?\n]", read_text(path).lower()))
sentences = [words for words in parts if words]
model = syntagma.NgramModel.train([" ".join(words) for words in sentences], order=3)

spellings = defaultdict(list)
for word in sorted({word for words in sentences for word in words}):
    spellings[word.translate(KEYS)].append(word)

# The keys prefer none of their spellings, so each scores 0. Keys that spell nothing stay as digits.
rows = [
    (number, position, 0, word)
    for number, message in enumerate(messages)
    for position, keys in enumerate(message.split())
    for word in spellings.get(keys, [keys])
]
for number, text in syntagma.rerank(model, rows).texts.items():
    step = syntagma.explain_sampling(model, text.rpartition(" ")[0], top_k=3)["Next token"]
    expected = ", ".join(row[0] for row in step.rows[:3])
    print(f"{messages[number]}: {text}  (before the last word, it would have offered: {expected})")
