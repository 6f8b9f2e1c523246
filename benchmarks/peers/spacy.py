"""spaCy's small English model, file to file, at its fastest settings.

python benchmarks/spacy_peer.py TEXT OUTPUT BATCH_SIZE    the main job
python benchmarks/spacy_peer.py TEXT OUTPUT               its tokenizer alone, which finds no sentences
"""

import sys
from pathlib import Path


def load(blank=False):
    sys.modules["torch"] = None  # spaCy would spend a second importing it, and this model does not use it
    import spacy
    from thinc.api import NumpyOps, set_current_ops

    set_current_ops(NumpyOps(use_blis=False))  # OpenBLAS is faster here than spaCy's own BLIS
    nlp = spacy.blank("en") if blank else spacy.load("en_core_web_sm")
    nlp.tokenizer.max_cache_size = 10**7  # the default of 10,000 makes it slower on long texts
    return nlp


def paragraphs(source):
    return filter(None, (" ".join(part.split()) for part in Path(source).read_text().split("\n\n")))


def annotate(source, target, batch_size):
    with Path(target).open("w") as file:
        for document in load().pipe(paragraphs(source), batch_size=int(batch_size)):
            for sentence in document.sents:
                lines = [f"# text = {sentence.text}"]
                for number, t in enumerate(sentence, 1):
                    head = 0 if t.head.i == t.i else t.head.i - sentence.start + 1
                    misc = f"NER={t.ent_iob_}-{t.ent_type_}" if t.ent_type else "_"
                    tags = f"{t.pos_}\t{t.tag_}\t{t.morph}"
                    lines.append(f"{number}\t{t.text}\t{t.lemma_}\t{tags}\t{head}\t{t.dep_}\t_\t{misc}")
                file.write("\n".join(lines) + "\n\n")


def tokenize(source, target):
    blanks, tokenizer = "\t_" * 7, load(blank=True).tokenizer
    with Path(target).open("w") as file:
        for text in paragraphs(source):
            lines = [
                f"{number}\t{t.text}{blanks}\t{'_' if t.whitespace_ else 'SpaceAfter=No'}\n"
                for number, t in enumerate(tokenizer(text), 1)
            ]
            file.write(f"# text = {text}\n{''.join(lines)}\n")


if __name__ == "__main__":
    (annotate if len(sys.argv) > 3 else tokenize)(*sys.argv[1:])
