"""Find the language of each word in posts that mix Algerian Arabic, in Latin script, with French.

    python examples/code_switching.py qaf_arabizi-ud-train.conllu qaf_arabizi-ud-dev.conllu

The data is UD_Maghrebi_Arabic_French-Arabizi (Riabi, Essaidi, Fethi, Mahamdi and Seddah; CC BY-SA 4.0),
which gives a word's language as `LangO=` in MISC. `code_switching.toml` is the same task, worked by hand.
"""

import sys

import syntagma

train, dev = sys.argv[1:]
sentences, languages = syntagma.read_tagged(train, column="LangO")

# A word's language shows in its spelling, so add more affixes to the built-in templates.
templates = [*syntagma.CRF.TEMPLATES, "prefix2[0]", "prefix1[0]+suffix1[0]"]
crf = syntagma.CRF.train(sentences, languages, templates=templates)
hmm = syntagma.HMM.train(sentences, languages)

for name, model in {"HMM": hmm, "CRF": crf}.items():
    scores = model.evaluate(dev, column="LangO")
    print(
        f"{name} accuracy {scores['accuracy']:.3f}, and on unknown words {scores['unknown']['accuracy']:.3f}"
    )

print(crf.explain("rabi m3ak et bonne chance"))
