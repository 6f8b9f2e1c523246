"""spaCy's small English model doing the main job, file to file, at its fastest settings.

python benchmarks/spacy_peer.py TEXT OUTPUT BATCH_SIZE
"""

import sys
from pathlib import Path


def load():
    sys.modules["torch"] = None  # spaCy would spend a second importing it, and this model does not use it
    import spacy
    from thinc.api import NumpyOps, set_current_ops

    set_current_ops(NumpyOps(use_blis=False))  # OpenBLAS is faster here than spaCy's own BLIS
    return spacy.load("en_core_web_sm")


def annotate(source, target, batch_size):
    paragraphs = filter(None, (" ".join(part.split()) for part in Path(source).read_text().split("\n\n")))
    with Path(target).open("w") as file:
        for document in load().pipe(paragraphs, batch_size=int(batch_size)):
            for sentence in document.sents:
                lines = [f"# text = {sentence.text}"]
                for number, t in enumerate(sentence, 1):
                    head = 0 if t.head.i == t.i else t.head.i - sentence.start + 1
                    misc = f"NER={t.ent_iob_}-{t.ent_type_}" if t.ent_type else "_"
                    tags = f"{t.pos_}\t{t.tag_}\t{t.morph}"
                    lines.append(f"{number}\t{t.text}\t{t.lemma_}\t{tags}\t{head}\t{t.dep_}\t_\t{misc}")
                file.write("\n".join(lines) + "\n\n")


if __name__ == "__main__":
    annotate(*sys.argv[1:])
