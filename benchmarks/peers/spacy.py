"""spaCy's small English model, at its fastest settings.

python -m benchmarks.peers.spacy annotate TEXT    print CoNLL-U
python -m benchmarks.peers.spacy tokenize TEXT    the same from its tokenizer alone, which finds no sentences
"""

import sys
from pathlib import Path

BATCH = 64  # paragraphs; 16 and 256 are slower


def load(blank=False):
    sys.modules["torch"] = None  # spaCy would spend a second importing it, and this model does not use it
    import spacy
    from thinc.api import NumpyOps, set_current_ops

    set_current_ops(NumpyOps(use_blis=False))  # OpenBLAS is faster here than spaCy's own BLIS
    nlp = spacy.blank("en") if blank else spacy.load("en_core_web_sm")
    nlp.tokenizer.max_cache_size = 10**7  # the default of 10,000 makes it slower on long texts
    nlp.batch_size = BATCH
    return nlp


def paragraphs(path):
    return filter(None, (" ".join(part.split()) for part in Path(path).read_text("utf-8").split("\n\n")))


def annotate(path):
    for document in load().pipe(paragraphs(path)):
        for sentence in document.sents:
            lines = [f"# text = {sentence.text}"]
            for number, t in enumerate(sentence, 1):
                head = 0 if t.head.i == t.i else t.head.i - sentence.start + 1
                misc = f"NER={t.ent_iob_}-{t.ent_type_}" if t.ent_type else "_"
                tags = f"{t.pos_}\t{t.tag_}\t{t.morph}"
                lines.append(f"{number}\t{t.text}\t{t.lemma_}\t{tags}\t{head}\t{t.dep_}\t_\t{misc}")
            yield "\n".join(lines) + "\n\n"


def tokenize(path):
    blanks, tokenizer = "\t_" * 7, load(blank=True).tokenizer
    for text in paragraphs(path):
        lines = [
            f"{number}\t{t.text}{blanks}\t{'_' if t.whitespace_ else 'SpaceAfter=No'}\n"
            for number, t in enumerate(tokenizer(text), 1)
        ]
        yield f"# text = {text}\n{''.join(lines)}\n"


if __name__ == "__main__":
    with open(sys.stdout.fileno(), "w", encoding="utf-8") as output:  # noqa: PTH123
        output.writelines({"annotate": annotate, "tokenize": tokenize}[sys.argv[1]](sys.argv[2]))
