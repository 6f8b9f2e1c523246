"""Filter spam with naive Bayes, when losing a real message is worse than letting spam through.

    python examples/spam.py sms_spam.tsv

The data is the SMS Spam Collection (Almeida, Gómez Hidalgo and Yamakami 2011): `ham` or `spam`, a tab, and
a message on each line.
"""

import sys

import syntagma

messages, labels, *_ = syntagma.read_examples(sys.argv[1])
train, _, test = syntagma.split(messages.texts, labels, dev=0, test=0.25)  # copies stay on one side

# Each phone number and each amount is rare, but as a kind they are common in spam.
patterns = {"PHONE": r"\b\d{5,}\b", "MONEY": r"[£$]\d[\d,.]*|\b\d+p\b"}
model = syntagma.NaiveBayes.train(
    messages[train], [labels[row] for row in train], features={"patterns": patterns}, calibrate=True
)

for name, costs in {"equal costs": None, "lost ham costs 50": {"ham": {"spam": 50}}}.items():
    answers = model.classify_many(messages[test], costs=costs)
    scores = syntagma.label_scores([labels[row] for row in test], answers.labels, positive="spam")
    print(f"{name}: precision {scores['precision']:.3f}, recall {scores['recall']:.3f}")

print(model.explain("You won £900! Call 09061701461 to claim"))
