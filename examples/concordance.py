"""Stream a corpus into frequency lists and a concordance.

    python examples/concordance.py hunt corpus

Give files or folders, of raw text or of CoNLL-U that `syntagma annotate` wrote earlier. One block of
sentences is in memory at a time, so memory grows with the vocabulary and not with the corpus. Counting is
done on whole columns; only the sentences that hold the lemma are looked at word by word.
"""

import sys
from collections import Counter
from itertools import chain

import syntagma
from syntagma.core.files import plain_name
from syntagma.corpora.sources import find_sources
from syntagma.formats.conllu import stream_conllu

if len(sys.argv) < 3:
    sys.exit(__doc__)
lemma, files = sys.argv[1], [source.path for source in find_sources(sys.argv[2:])]
annotated = [file for file in files if plain_name(file).suffix == ".conllu"]
raw = [file for file in files if plain_name(file).suffix != ".conllu"]
documents = chain(chain.from_iterable(map(stream_conllu, annotated)), syntagma.load().stream(raw))

counts = {upos: Counter() for upos in ("NOUN", "VERB", "ADJ")}
print(f"Concordance of {lemma}")
for document in documents:
    words = document.corpus.words()
    lemmas = list(words.lemma)
    for (upos, found), count in Counter(zip(words.upos, lemmas, strict=True)).items():
        if upos in counts:
            counts[upos][found] += count

    sentences = document.sentences
    for row in (row for row, found in enumerate(lemmas) if found == lemma):
        number = words.offsets.searchsorted(row, "right") - 1
        sentence = sentences[number]
        word = sentence.words[row - words.offsets[number]]
        left = " ".join(document.text[sentence.start : word.start].split())
        right = " ".join(document.text[word.end : sentence.end].split())
        print(f"{left[-35:]:>35} [{word.text}] {right[:35]:<35}  {word.upos} {word.deprel}  {document.name}")

for upos, seen in counts.items():
    print(f"\n{upos}: {seen.total():,} words, {len(seen):,} lemmas")
    for found, count in seen.most_common(10):
        print(f"{count:>10,}  {found}")
