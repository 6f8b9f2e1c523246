"""The transition-based parser's scores on EWT's dev set, with gold words and its own tags. About a minute.

python -m benchmarks.studies.parsing
"""

import syntagma
from benchmarks.inputs import data
from benchmarks.races.parsing import our_parser
from benchmarks.studies import report

if __name__ == "__main__":
    parser = syntagma.load(our_parser())
    scores = {beam: parser.evaluate(data("ud/en_ewt-ud-dev.conllu"), beam=beam) for beam in (1, 4, 16)}
    report("UPOS", 100 * scores[1]["upos"])
    for beam, score in scores.items():
        report(f"beam {beam}: UAS", 100 * score["uas"])
        report(f"beam {beam}: LAS", 100 * score["las"], at_least=81)
    report("beam 16: LAS gained", 100 * (scores[16]["las"] - scores[1]["las"]), at_least=1)
