"""Scores of labels and numbers, and `compare` on files of them."""

import json
from math import sqrt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from sklearn import metrics

from syntagma import FormatError, SyntagmaError, compare_labels, label_scores, number_scores
from syntagma.formats.answers import hold_labels, read_pair


def from_counts(tp, fn, fp, tn, **options):
    gold = ["pos"] * (tp + fn) + ["neg"] * (fp + tn)
    return label_scores(gold, ["pos"] * tp + ["neg"] * fn + ["pos"] * fp + ["neg"] * tn, **options)


def test_recall_from_counts():
    """Worked example 17."""
    assert from_counts(540, 60, 100, 300)["recall"] == 9 / 10
    assert from_counts(540, 60, 100, 300, positive="neg")["recall"] == 3 / 4


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ((540, 60, 100, 300), (21 / 25, 27 / 32, 9 / 10, 27 / 31, 0.6634)),
        ((6, 2, 1, 3), (3 / 4, 6 / 7, 3 / 4, 4 / 5, 16 / sqrt(1120))),
        ((90, 5, 4, 1), (91 / 100, 45 / 47, 18 / 19, 20 / 21, 70 / sqrt(267900))),
        ((89991, 9, 9900, 100), (90091 / 100000, 909 / 1009, 9999 / 10000, 6666 / 7033, 0.0900)),
    ],
)
def test_scores_of_a_confusion_table(counts, expected):
    """Worked example 18."""
    scores = from_counts(*counts)
    assert [scores[key] for key in ("accuracy", "precision", "recall", "f1")] == approx(expected[:4])
    assert scores["mcc"] == approx(expected[4], abs=5e-5)


def test_scores_that_see_through_a_common_label():
    """Worked example 18, its last row."""
    scores = from_counts(89991, 9, 9900, 100)
    expected = {"informedness": 99 / 10000, "markedness": 90000 / 109981, "p4": 1333200 / 34396597}
    assert {key: scores[key] for key in expected} == approx(expected)
    poor = from_counts(80, 10, 5, 5)
    assert (poor["accuracy"], poor["majority_baseline"]) == (0.85, 0.9)


def test_raising_a_threshold():
    """Worked example 20, from each answer's own probability."""
    scores = label_scores(
        [1, 0, 1, 1, 0, 0],
        [1, 1, 1, 1, 0, 0],
        [0.9, 0.8, 0.7, 0.6, 0.6, 0.8],
        thresholds=(0.3, 0.5, 0.6, 0.7, 0.8),
    )
    found = [(row["precision"], row["recall"]) for row in scores["thresholds"].values()]
    assert found == [(3 / 5, 1), (3 / 4, 1), (2 / 3, 2 / 3), (1 / 2, 1 / 3), (1, 1 / 3)]
    assert scores["roc_auc"] == approx(7 / 9)


def test_with_many_labels_a_threshold_withholds_answers():
    scores = label_scores("abcc", "abca", [0.9, 0.4, 0.8, 0.7], thresholds=[0.5])
    assert scores["thresholds"]["0.5"] == approx(
        {"precision": 2 / 3, "recall": 1 / 2, "f1": 4 / 7, "gold": 4, "predicted": 3}
    )
    assert scores["calibration_error"] == approx((0.1 + 0.6 + 0.2 + 0.7) / 4)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from("abce")), min_size=1, max_size=30))
def test_label_scores_equal_scikit_learns(pairs):
    gold, predicted = zip(*pairs, strict=True)
    scores = label_scores(gold, predicted, resamples=0)
    for average, ours in scores["averages"].items():
        theirs = metrics.precision_recall_fscore_support(gold, predicted, average=average, zero_division=0)
        assert list(ours.values()) == approx(theirs[:3])
    assert scores["macro_f1"] == approx(scores["averages"]["macro"]["f1"])
    assert scores["mcc"] == approx(metrics.matthews_corrcoef(gold, predicted))
    assert sum(scores["confusion"].get(a, {}).get(b, 0) for a, b in set(pairs)) == len(pairs)


@pytest.mark.parametrize("k", [2, 4])
def test_scores_of_probabilities_equal_scikit_learns(k):
    rng = np.random.default_rng(k)
    gold = rng.integers(k, size=300)
    shares = rng.integers(1, 5, (300, k)) + np.eye(k)[gold]  # with many ties
    shares /= shares.sum(axis=1, keepdims=True)
    scores = label_scores(gold, shares.argmax(axis=1), shares[:, ::-1], labels=range(k)[::-1])
    assert scores["roc_auc"] == approx(
        metrics.roc_auc_score(gold, shares[:, 1] if k == 2 else shares, multi_class="ovr")
    )
    assert scores["log_loss"] == approx(metrics.log_loss(gold, shares))
    assert k > 2 or scores["average_precision"] == approx(metrics.average_precision_score(gold, shares[:, 1]))


@pytest.mark.parametrize("n", [200, 3000])
def test_intervals_match_scipys_bootstrap(n):
    rng = np.random.default_rng(n)
    gold = rng.random(n) < 0.3
    share = 1 / (1 + np.exp(1 - 2 * gold - rng.standard_normal(n)))
    ours = label_scores(gold, share > 0.5, np.stack([1 - share, share], 1), labels=[False, True])["intervals"]
    ours |= number_scores(gold, share)["intervals"]

    def scores(y, p, axis):
        hit, ranks, m = y == (p > 0.5), stats.rankdata(p, axis=axis), y.sum(axis)
        f1 = 2 * (hit * y).sum(axis) / (m + (p > 0.5).sum(axis))
        area = ((ranks * y).sum(axis) - m * (m + 1) / 2) / (m * (n - m))
        return np.stack([hit.mean(axis), f1, area, ((y - p) ** 2).mean(axis) ** 0.5])

    theirs = stats.bootstrap(
        (gold, share), scores, paired=True, n_resamples=1000, method="percentile", rng=rng
    )
    for name, low, high in zip(
        ("accuracy", "f1", "roc_auc", "rmse"), *theirs.confidence_interval, strict=True
    ):
        assert list(ours[name].values()) == approx([low, high], abs=(high - low) / 8), name


def test_number_scores_equal_scikit_learns():
    rng = np.random.default_rng(0)
    gold = 1e9 + rng.standard_normal(5000)
    predicted = gold + rng.standard_normal(5000)
    scores = number_scores(gold, predicted)
    peers = (metrics.root_mean_squared_error, metrics.mean_absolute_error, metrics.r2_score)
    assert [scores[key] for key in ("rmse", "mae", "r2")] == approx([peer(gold, predicted) for peer in peers])
    assert number_scores([0.1] * 3, [1, 2, 3])["r2"] is None


def test_spellings_are_one_label_unless_they_are_told_apart():
    assert label_scores(["Spam", "1.0"], ["spam", 1])["accuracy"] == 1
    stray = label_scores(["spam", "Spam."], ["spam", "spam"])
    assert (stray["confusion"], stray["merged_labels"]) == ({"spam": {"spam": 2}}, ["'Spam.' / 'spam'"])
    for apart in (label_scores("aAaA", "aAAa"), label_scores("aA", "aa", labels="aA")):
        assert (apart["accuracy"], apart["similar_labels"]) == (0.5, ["'A' / 'a'"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: label_scores([], []), "nothing to score"),
        (lambda: label_scores("ab", "a"), "2 gold answers and 1 predicted"),
        (lambda: label_scores("ab", "ab", positive="c"), "no label is called 'c'"),
        (lambda: label_scores("ab", "ab", [0.5, 7]), "do not fit"),
        (lambda: label_scores("ab", "ab", np.eye(2)), "`labels`"),
        (lambda: number_scores([1, 2], [1, np.nan]), "answer 2"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(SyntagmaError, match=message):
        call()


@pytest.fixture
def files(tmp_path):
    def files(*texts):
        paths = [tmp_path / f"{at}{'.csv' if ',' in text[:12] else '.txt'}" for at, text in enumerate(texts)]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(text, encoding="utf-8")
        return paths

    return files


GOLDS = [
    "lost card\nfees\nrefund\nfees\n",
    "label\nlost card\nfees\nrefund\nfees\n",
    "text,category\nmy card is gone,lost card\nwhy pay more,fees\n=money back,refund\nthe rate,fees\n",
    "\ufeffTickets;\r\n\r\nID;Label\r\n7;lost card\r\n8;fees\r\n;\r\n9;refund\r\n10;fees\r\n",
    "lost card\tmy card is gone.\nfees\twhy pay more?\nrefund\tmoney back\nfees\tthe rate\n",
    "".join(json.dumps({"intent": name}) + "\n" for name in ("lost card", "fees", "refund", "fees")),
]
PREDICTIONS = [
    "lost card\nfees\nfees\nfees\n",
    "lost card\t0.9000\nfees\t1.0000\nfees\t0.4000\treview\nfees\t0.7500\n",
    "Gone!,lost card,0.9,gone\nWhy pay?,fees,1.0,pay\nMoney back.,fees,0.4,money\nThe rate.,fees,0.75,rate\n",
    "text,label,label_2,probability\nmy card is gone,x,lost card,0.9\nwhy pay more,x,fees,1\n"
    "'=money back,x,fees,0.4\nthe rate,x,fees,0.75\n",
]


@pytest.mark.parametrize("gold", GOLDS)
@pytest.mark.parametrize("predicted", PREDICTIONS)
def test_files_of_labels(files, gold, predicted):
    paths = files(gold, predicted)
    scores = compare_labels(*paths, resamples=0)
    assert hold_labels(*paths)
    assert scores["confusion"] == {"fees": {"fees": 2}, "lost card": {"lost card": 1}, "refund": {"fees": 1}}
    assert "0.9" not in predicted or scores["thresholds"]["0.5"]["precision"] == 1


@given(
    st.lists(st.sampled_from(["spam", "lost card", "text", "7", "é", '5" disk']), min_size=1, max_size=8),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
    st.sampled_from(["", "\t0.5000"]),
)
def test_a_list_of_labels_reads_back_whole(tmp_path_factory, labels, end, probability):
    gold, predicted = (tmp_path_factory.getbasetemp() / name for name in ("gold.txt", "predicted.txt"))
    gold.write_bytes(end.join(labels).encode())
    predicted.write_bytes("".join(label + probability + end for label in labels).encode())
    assert [side.labels() for side in read_pair(gold, predicted, None)] == [labels, labels]


def test_no_line_of_a_list_is_lost_as_a_header(files):
    gold, predicted, headed = files("text\nspam\ntext\n", "spam\nspam\ntext\n", "mine\nspam\nspam\ntext\n")
    assert compare_labels(gold, predicted)["accuracy"] == compare_labels(gold, headed)["accuracy"] == 2 / 3


def test_fasttexts_files(files):
    paths = files(
        "__label__a one two\n__label__b three\n", "__label__a 0.75\n__label__a 1.00001\n", "__label__a\n" * 2
    )
    assert [compare_labels(paths[0], path)["accuracy"] for path in paths] == [1, 0.5, 0.5]


def test_rows_are_matched_by_their_ids(files):
    gold, shuffled, other = files(
        "id,label\n1,a\n2,b\n3,c\n", "id,label\n3,c\n1,a\n2,b\n", "id,label\n1,a\n2,b\n4,c\n"
    )
    assert compare_labels(gold, shuffled)["accuracy"] == 1
    with pytest.raises(FormatError, match=r":4: .* no prediction for the id '3'"):
        compare_labels(gold, other)


def test_one_table_may_hold_both_sides(files):
    (both,) = files("text,category,label,probability\nno fee,a,a,0.9\nan old fee,b,a,0.6\n")
    assert compare_labels(both, both)["accuracy"] == 0.5


def test_files_of_numbers(files):
    gold, amounts, whole = files("1\n2\n9\n", "1.5\n2.5\n8.5\n", "1\n2\n6\n")
    assert compare_labels(gold, amounts)["rmse"] == 0.5
    assert compare_labels(gold, whole)["accuracy"] == 2 / 3
    assert compare_labels(gold, whole, numbers=True)["mae"] == 1


@pytest.mark.parametrize(
    ("predicted", "message"),
    [("a\nb\n", "has 2 answers, and .* has 3"), ("", "no answers"), ("x\ny\nx\n", "none of its answers")],
)
def test_files_that_do_not_match(files, predicted, message):
    with pytest.raises(SyntagmaError, match=message):
        compare_labels(*files("a\nb\na\n", predicted))


@pytest.mark.parametrize(
    "text",
    [
        "Ada\tB-PER\nleft\tO\n\nIt\tO\n",
        "Ada B-PER\nleft O\n",
        "Ada/N left/V\nIt/P rained/V\n",
        "word,label\nAda,N\nleft,V\n",
        "# text = Hi\n1\tHi\thi\tINTJ\t_\t_\t0\troot\t_\t_\n\n",
    ],
)
def test_tagged_files_do_not_pass_for_labels(files, text):
    assert not hold_labels(*files(text, text))


def test_the_command(files, invoke):
    """Worked example 20, from a score a line."""
    gold, _ = files("1\n0\n1\n1\n0\n0\n", "")
    result = invoke("compare", gold, "-", "--format", "json", stdin="0.9\n0.8\n0.7\n0.6\n0.4\n0.2\n")
    scores = json.loads(result.stdout)
    assert [scores["thresholds"][t]["precision"] for t in ("0.3", "0.6", "0.8")] == [3 / 5, 2 / 3, 1]
    assert scores["intervals"]["accuracy"]["low"] < scores["accuracy"] == 5 / 6


def test_whole_numbers_get_an_rmse(files):
    ratings = compare_labels(*files("1\n2\n5\n5\n", "1\n2\n5\n1\n"))
    assert (ratings["accuracy"], ratings["rmse"]) == (0.75, 2)
    assert compare_labels(*files("1\n2\n9\n", "4\n4\n4\n"))["mae"] == approx(10 / 3)
