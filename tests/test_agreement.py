"""Agreement between annotators."""

import json

import krippendorff
import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import cohen_kappa_score, confusion_matrix
from statsmodels.stats import inter_rater

from syntagma import FormatError, SyntagmaError, agreement

COEFFICIENTS = ("raw_agreement", "cohen_kappa", "scott_pi", "fleiss_kappa", "krippendorff_alpha")
FIRST = ["yes"] * 120 + ["no"] * 880
SECOND = ["yes"] * 80 + ["no"] * 40 + ["yes"] * 20 + ["no"] * 860


def ratings(annotators, items, blank, seed=0):
    rng = np.random.default_rng(seed)
    noisy = rng.integers(4, size=items) + rng.integers(2, size=(annotators, items))
    return np.where(rng.random(noisy.shape) < blank, np.nan, noisy**2)


def test_two_annotators():
    """Worked example 16."""
    scores = agreement(FIRST, SECOND)
    expected = {
        "raw_agreement": 47 / 50,
        "chance_agreement": 201 / 250,
        "cohen_kappa": 34 / 49,
        "scott_pi": 679 / 979,
    }
    assert {key: scores[key] for key in expected} == approx(expected)
    assert scores["fleiss_kappa"] == approx(679 / 979)
    assert scores["confusion"] == {"yes": {"yes": 80, "no": 40}, "no": {"yes": 20, "no": 860}}


@pytest.mark.parametrize("labels", [2, 100])
def test_the_interval_matches_kappas_standard_error(labels):
    """With 100 labels there are too many patterns of answers to hold, so items go into buckets."""
    first, noise = np.random.default_rng(0).integers(labels, size=(2, 8000))
    second = np.where(np.arange(8000) % 2, first, noise)
    peer = inter_rater.cohens_kappa(confusion_matrix(first, second))
    ours = agreement(first, second)["intervals"]["cohen_kappa"]
    assert list(ours.values()) == approx([peer.kappa_low, peer.kappa_upp], abs=peer.std_kappa / 2)


def test_many_annotators_equal_the_peers():
    table = ratings(3, 200, blank=0).astype(int)
    scores = agreement(*table)
    assert scores["fleiss_kappa"] == approx(
        inter_rater.fleiss_kappa(inter_rater.aggregate_raters(table.T)[0])
    )
    kappas = [cohen_kappa_score(table[a], table[b]) for a, b in ((0, 1), (0, 2), (1, 2))]
    assert [pair["cohen_kappa"] for pair in scores["pairs"].values()] == approx(kappas)
    assert scores["cohen_kappa"] == approx(np.mean(kappas))


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval"])
@pytest.mark.parametrize(("annotators", "items"), [(2, 30), (5, 1500), (40, 20)])
def test_alpha_with_blanks_equals_the_peers(level, annotators, items):
    table = ratings(annotators, items, blank=0.4)
    scores = agreement(*table, level=level, resamples=0)
    assert scores["krippendorff_alpha"] == approx(krippendorff.alpha(table, level_of_measurement=level))
    assert scores["items"] + scores.get("skipped_items", 0) == items


def test_one_label_leaves_nothing_beyond_chance():
    scores = agreement({"Ann": "aaa", "Bo": "aaa"})
    assert [scores[key] for key in COEFFICIENTS] == [1, None, None, None, None]


@pytest.fixture
def agree(tmp_path, invoke):
    def agree(text, *options):
        (tmp_path / "labels.csv").write_text(text, encoding="utf-8")
        return json.loads(invoke("agree", tmp_path / "labels.csv", "--format", "json", *options).stdout)

    return agree


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Ann,Bo\nyes,yes\nyes,no\nno,no\nno,no\nno,\n", ()),
        (
            "id,tweet,source,Ann,Bo\n1,a b,web,Yes,yes\n2,c,web,yes ,no\n3,d,app,no,NO\n4,e,web,no,no\n",
            (),
        ),
        ("Ann,Bo,age,stars\nyes,yes,3,3\nyes,no,1,2\nno,no,4,1\nno,no,2,2\n", ()),
        ("Ann,Bo,year\n1,1,2020\n1,0,2019\n0,0,2020\n0,0,2021\n", ()),
        ("Round one;\r\n\r\nAnn;Bo\r\n1;1.0\r\n1;0.0\r\n;\r\n0;0.0\r\n0;0.0\r\n0;NA\r\n", ()),
        ("n,Ann,Bo\n0,1,1\n1,1,0\n2,0,0\n3,0,0\n4,0,\n5,,\n", ()),
        ("Ann,Bo\nyes,yes\nyes,no\nno,no\nno,no\nno,NA\n", ("--missing", "NA")),
        (
            "Ann,Cy,Bo\nyes,no,yes\nyes,no,no\nno,no,no\nno,no,no\n",
            ("--annotator", "ann", "--annotator", "3"),
        ),
    ],
)
def test_tables_as_people_keep_them(agree, text, options):
    scores = agree(text, *options)
    assert (scores["annotators"], scores["items"], scores["cohen_kappa"]) == (["Ann", "Bo"], 4, 0.5)


def test_labels_may_be_taken_as_typed(agree):
    text = "Ann,Bo\na,A\nb,b\nN/A,N/A\n"
    with pytest.raises(FormatError, match=r":4: column 'Ann' holds 'N/A', which may be a label"):
        agree(text)
    assert agree(text, "--exact")["raw_agreement"] == approx(2 / 3)
    assert agree(text, "--missing", "n/a")["merged_labels"] == ["'A' / 'a'"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("item,annotator,label\n1,1,2\n1,2,2\n", (), "a column for each annotator"),
        ("Ann,Bo\nyes,\n,yes\nno,\n,no\n", (), "no item has two answers"),
        ("Ann,Bo\n1,2\n2,high\n", ("--level", "ordinal"), ":3: column 'Bo' holds 'high'"),
        ("", (), "two or more columns"),
    ],
)
def test_tables_that_cannot_be_scored(agree, text, options, message):
    with pytest.raises(SyntagmaError, match=message):
        agree(text, *options)


@pytest.mark.parametrize("data", [([FIRST, SECOND],), (FIRST, SECOND[1:])])
def test_lists_that_cannot_be_scored(data):
    with pytest.raises(SyntagmaError, match="each with as many answers"):
        agreement(*data)


@pytest.mark.parametrize(
    ("text", "annotators", "raw"),
    [
        ("r1,r2,r3\nx,x,z\ny,y,z\n", ["r1", "r2", "r3"], 1 / 3),
        ("coder a,coder b\nx,y\nx,y\n", ["coder a", "coder b"], 0),
        ("A,B\nA,A\nB,B\n", ["A", "B"], 1),
        ("item,A,B\ni,A,A\nj,B,B\n", ["A", "B"], 1),
        ("doc,Ann,Bo\n1,1,2\n2,2,2\n", ["Ann", "Bo"], 1 / 2),
    ],
)
def test_every_annotator_counts_and_nothing_else(agree, text, annotators, raw):
    scores = agree(text)
    assert scores["annotators"] == annotators and abs(scores["raw_agreement"] - raw) < 1e-12
