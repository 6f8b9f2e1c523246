"""Trained grammars' bracket scores, and counts of parses against ATIS's published ones. Some seconds.

    python -m benchmarks.studies.grammars

NLTK_DATA must hold NLTK's `treebank` and `large_grammars`. NLTK refuses files that are hard links or
writable by others, as conda installs them, so give it a copy.
"""

import syntagma
from benchmarks.races.parsing import atis, atis_cases, trees
from benchmarks.studies import report

if __name__ == "__main__":
    for name, options in ("plain rules", {"markov": None, "parents": 0}), ("defaults", {}):
        scores = syntagma.Grammar.train(trees(0, 179), **options).evaluate(trees(179, 199))
        report(f"{name}: F1 on {scores['sentences']} sentences", 100 * scores["f1"])
        report(f"{name}: with no parse", scores["unparsed"])
    grammar, cases = syntagma.Grammar.read(atis("atis.cfg")), atis_cases()
    wrong = sum(grammar.count(words) != count for words, count in cases)
    report(f"ATIS: wrong counts, of {len(cases)}", wrong, at_most=0)
