"""What one would write to score files with other tools. Each job prints one score, as JSON.

python -m benchmarks.peers.scorers JOB FILE...
"""

import json
import sys
from pathlib import Path

MEASURES = {
    "map",
    "recip_rank",
    "ndcg",
    "iprec_at_recall",
    *(f"{m}.1,5,10,100" for m in ("ndcg_cut", "P", "recall")),
}


def label_report(gold, predicted):
    from sklearn import metrics

    metrics.precision_recall_fscore_support(gold, predicted, zero_division=0)
    metrics.confusion_matrix(gold, predicted)
    return {"mcc": metrics.matthews_corrcoef(gold, predicted)}


def ranking_report(judgements, run):
    import pytrec_eval

    each = pytrec_eval.RelevanceEvaluator(judgements, MEASURES).evaluate(run).values()
    return {name: sum(scores[name] for scores in each) / len(each) for name in next(iter(each))}


def labels(gold, predicted):
    import numpy as np

    _, numbers = np.unique([path.read_text().split() for path in (gold, predicted)], return_inverse=True)
    return label_report(*numbers)


def parses(gold, predicted):
    from udtools import udeval

    return {"las": udeval.evaluate(*map(udeval.load_conllu_file, (gold, predicted)))["LAS"].f1}


def run(gold, predicted):
    import pytrec_eval

    with gold.open() as judgements, predicted.open() as found:
        return ranking_report(pytrec_eval.parse_qrel(judgements), pytrec_eval.parse_run(found))


def agree(table):
    import krippendorff
    import pandas

    alpha = krippendorff.alpha(pandas.read_csv(table).T, level_of_measurement="nominal")
    return {"krippendorff_alpha": alpha}


if __name__ == "__main__":
    job = {job.__name__: job for job in (labels, parses, run, agree)}[sys.argv[1]]
    print(json.dumps(job(*map(Path, sys.argv[2:]))))
