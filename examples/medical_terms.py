"""Find the names of diseases and chemicals in medical abstracts, as entities with confidences.

    python examples/medical_terms.py bc5cdr-train.tsv bc5cdr-dev.tsv

The data is BC5CDR (Li et al. 2016) as converted by Crichton, Pyysalo, Chiu and Korhonen (2017; CC BY 4.0):
a word, a tab and an IOB2 tag on each line. The NCBI disease corpus works the same way.
"""

import sys

import syntagma

train, dev = sys.argv[1:]

# BILOU also marks where a term ends, which helps with long ones such as "acute renal failure".
crf = syntagma.CRF.train(*syntagma.read_tagged(train), scheme="bilou")

scores = crf.evaluate(dev)
print(f"F1 {scores['f1']:.3f}")
for name, of_type in scores["types"].items():
    print(f"  {name}: precision {of_type['precision']:.3f}, recall {of_type['recall']:.3f}")

for term in crf.entities("Two patients developed acute renal failure after treatment with cisplatin ."):
    print(f"{term.text}: {term.type}, words {term.start} to {term.end}, confidence {term.confidence:.2f}")
