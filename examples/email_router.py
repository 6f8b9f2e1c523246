"""Route messages to the right desk, and leave the doubtful ones to a person.

    python examples/email_router.py banking77-train.csv

The data is Banking77 (Casanueva, Temčinas, Gerz, Henderson and Vulić 2020; CC BY 4.0): a customer's message
and one of 77 intents on each row. `email_router.toml` is a router with no data, typed as probabilities.
"""

import sys

import syntagma

examples = syntagma.read_examples(sys.argv[1])
router = syntagma.Classifier.train(examples.rows, examples.labels)
print(f"held-out accuracy {router.info()['held_out']['accuracy']:.3f}")

inbox = ["My new card still hasn't arrived.", "Why was I charged a fee at the ATM?", "Lovely weather today!"]
for message, (desk, probability) in zip(inbox, router.classify_many(inbox, threshold=0.7), strict=True):
    print(f"{message} → {desk or 'a person'} ({probability:.2f})")

print(router.explain(inbox[0]))
