"""Classifiers and the regressor, beside scikit-learn and fastText."""

import csv
import pickle
from functools import partial

import syntagma
from benchmarks import labelled
from benchmarks.commands import cli, python
from benchmarks.inputs import lines_of, made, scratch, write_lines
from benchmarks.race import START, Race

ONCE = {"report": False, "calibrate": False, "threads": 1}
CALLS = 1000

ONE_TEXT = (
    "A call costs about 4 µs before it reads a word: its Python, its entry into the kernel, and the kernel's "
    "small arrays. With two labels that is most of fastText's time, and we also look up character n-grams."
)
UNKNOWN_WORDS = (
    "Each word that training never met costs some 25 look-ups of character n-grams, which fastText does not "
    "make, and a small batch seldom repeats one."
)
FIVE_FITS = "A small set is fitted five times, for the report and the calibration, and the peer's once."
AREAS = "Half of our time goes on a ROC AUC for each label, which fastText does not give."
BORROWED = {"target": 1, "limit": "scikit-learn's CART, SVD or LIBSVM does the fitting on both sides."}


@made(".pickle")
def saved_split(path, name):
    path.write_bytes(pickle.dumps(labelled.split(name)))


def split(name):
    return pickle.loads(saved_split(name).read_bytes())


@made(".csv")
def table(path, name):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *zip(*split(name)[:2], strict=True)])


@made(".model")
def our_model(path, name, method="logistic"):
    syntagma.Classifier.train(*split(name)[:2], method=method).save(path)


@made(".bin")
def their_model(path, name):
    from benchmarks.peers import fasttext

    texts, labels = split(name)[:2]
    lines = write_lines(scratch("lines"), fasttext.labelled(texts, labels))
    fasttext.train(lines, len(set(labels))).save_model(str(path))


@made(".txt")
def lines(path, count, prepared):
    from benchmarks.peers import fasttext

    texts = split("banking").asked + split("banking").texts
    write_lines(path, ((fasttext.prepared(texts) if prepared else texts) * 50)[:count])


def accuracy(name, answers_in=lambda result: result):
    def judge(result):
        return labelled.accuracy([a.removeprefix("__label__") for a in answers_in(result)], split(name).gold)

    return "accuracy", judge


def recipe(learner="svm:LinearSVC", **settings):
    from pkgutil import resolve_name

    from benchmarks.peers import sklearn

    return sklearn.recipe(resolve_name(f"sklearn.{learner}")(**settings))


def fasttext_on(name):
    """Return fastText's model, and the held-out texts as it needs them."""
    from benchmarks.peers import fasttext

    return fasttext.fasttext.load_model(str(their_model(name))), fasttext.prepared(split(name).asked)


def training(job, name, **options):
    def answers(model):
        asked = split(name).asked
        return model.predict(asked) if hasattr(model, "steps") else model.classify_many(asked).labels

    return Race(
        job,
        lambda threads: partial(syntagma.Classifier.train, *split(name)[:2], threads=threads),
        {"scikit-learn": lambda: partial(recipe(C=0.5).fit, *split(name)[:2])},
        judge=accuracy(name, answers),
        **options,
    )


def method(job, name, settings, peer, **options):
    """One fit, and then the held-out texts. `peer` makes scikit-learn's pipeline for the same method."""

    def ours():
        texts, labels, asked, _ = split(name)
        train = partial(syntagma.Classifier.train, texts, labels, **settings, **ONCE)
        return lambda: train().classify_many(asked, threads=1).labels

    def theirs():
        (texts, labels, asked, _), pipeline = split(name), peer()
        return lambda: pipeline.fit(texts, labels).predict(asked)

    return Race(job, ours, {"scikit-learn": theirs}, judge=accuracy(name), **options)


def on_words(learner, tfidf=False, ngrams=1, **settings):
    def pipeline():
        from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

        vectoriser = partial(TfidfVectorizer, sublinear_tf=True) if tfidf else CountVectorizer
        words = vectoriser(token_pattern=r"\w+|[^\w\s]", ngram_range=(1, ngrams))
        return recipe(learner, **settings).set_params(featureunion=words)

    return pipeline


def projected():
    from sklearn.decomposition import TruncatedSVD

    pipeline = on_words("discriminant_analysis:LinearDiscriminantAnalysis", tfidf=True, solver="lsqr")()
    pipeline.steps.insert(1, ("svd", TruncatedSVD(200, n_iter=3, random_state=0)))
    return pipeline


def with_kernel():
    from sklearn.metrics.pairwise import rbf_kernel

    return on_words("svm:SVC", tfidf=True, ngrams=2, C=10, kernel=partial(rbf_kernel, gamma=1))()


def labelling(job, name, *method, **options):
    def ours():
        model, asked = syntagma.load(our_model(name, *method)), split(name).asked
        return lambda: model.classify_many(asked, threads=1).labels

    def theirs():
        model, asked = fasttext_on(name)
        return lambda: [labels[0] for labels in model.predict(asked)[0]]

    return Race(job, ours, {"fastText": theirs}, judge=accuracy(name), **options)


def one_by_one(job, name, **options):
    def ours():
        model, asked = syntagma.load(our_model(name)), split(name).asked[:CALLS]
        return lambda: [model.classify(text).label for text in asked]

    def theirs():
        model, asked = fasttext_on(name)
        return lambda: [model.predict([text])[0][0][0] for text in asked[:CALLS]]

    return Race(job, ours, {"fastText": theirs}, CALLS, accuracy(name), **options)


def command(job, count, **options):
    return Race(
        job,
        lambda threads: cli("classify", our_model("banking"), lines(count, False)),
        {"fastText": lambda: python("benchmarks.peers.fasttext", their_model("banking"), lines(count, True))},
        judge=accuracy("banking", lambda output: [line.split("\t")[0] for line in lines_of(output)[:2000]]),
        **options,
    )


def our_loading():
    path, text = our_model("banking"), split("banking").asked[0]
    return lambda: syntagma.load(path).classify(text)


def their_loading():
    import fasttext

    path, text = str(their_model("banking")), split("banking").asked[0]
    return lambda: fasttext.load_model(path).predict([text])


def their_evaluation():
    from benchmarks.peers import fasttext

    gold = write_lines(scratch("gold"), fasttext.labelled(*split("banking")[2:]))
    return partial(fasttext_on("banking")[0].test_label, str(gold))


def our_explaining():
    model, asked = syntagma.load(our_model("spam")), split("spam").asked[:100]
    return lambda: list(map(model.explain, asked))


def their_explaining():
    pipeline, asked = recipe(C=0.5).fit(*split("spam")[:2]), split("spam").asked[:100]
    names, weights = pipeline[0].get_feature_names_out(), pipeline[1].coef_[0]

    def explain(text):
        row = pipeline[0].transform([text])
        return sorted(zip(row.data * weights[row.indices], names[row.indices], strict=True))

    return lambda: list(map(explain, asked))


def reviews():
    """Return reviews to train on, their scores of 0 or 1, and the same held out."""
    parts = zip(*map(split, ("amazon_cells", "imdb", "yelp")), strict=True)
    texts, scores, asked, gold = ([item for each in part for item in each] for part in parts)
    return texts, list(map(float, scores)), asked, list(map(float, gold))


def our_ridge():
    texts, scores, asked, _ = reviews()
    train = partial(syntagma.Regressor.train, texts, scores, report=False, threads=1)
    return lambda: train().predict_many(asked, threads=1)


def their_ridge():
    (texts, scores, asked, _), pipeline = reviews(), recipe("linear_model:Ridge", alpha=0.5)
    return lambda: pipeline.fit(texts, scores).predict(asked)


RACES = [
    training("Train on 8,000 texts with 77 labels", "banking"),
    Race(
        "Train on 8,000 texts with 77 labels",
        lambda threads: cli("train", "classifier", table("banking"), "-o", scratch("model")),
        {"scikit-learn": lambda: python("benchmarks.peers.sklearn", table("banking"), scratch("model"))},
    ),
    training("Train on 800 reviews", "yelp", limit=FIVE_FITS),
    training("Train on 5,600 Portuguese sentences", "portuguese"),
    one_by_one("Label one text, of 77 labels", "banking", limit=ONE_TEXT),
    one_by_one("Label one Portuguese sentence", "portuguese", limit=ONE_TEXT),
    labelling("Label 200 reviews", "yelp", limit=UNKNOWN_WORDS),
    labelling("Label 2,000 texts, of 77 labels", "banking"),
    labelling("Label 2,400 paragraphs, of 19 sources", "sources"),
    labelling("Label 2,000 texts with `ffnn`", "banking", "ffnn"),
    command("Label 200,000 lines", 200_000),
    command("Label one line", 1, limit=START),
    Race("Load 77 labels' weights, and label a text", our_loading, {"fastText": their_loading}),
    Race(
        "Save them",
        lambda: partial(syntagma.load(our_model("banking")).save, scratch("model")),
        {"fastText": lambda: partial(fasttext_on("banking")[0].save_model, str(scratch("model")))},
        limit="We also take a checksum, and wait until the file is on the disk.",
    ),
    Race(
        "`evaluate` on 2,000 texts",
        lambda: partial(syntagma.load(our_model("banking")).evaluate, *split("banking")[2:], resamples=0),
        {"fastText": their_evaluation},
        limit=AREAS,
    ),
    Race("`explain` a text", our_explaining, {"scikit-learn's features × weights": their_explaining}, 100),
    method(
        "Naive Bayes: fit 8,000 texts, label 2,000",
        "banking",
        {"method": "naive-bayes"},
        on_words("naive_bayes:MultinomialNB"),
    ),
    method(
        "kNN: the same",
        "banking",
        {"method": "knn"},
        on_words("neighbors:KNeighborsClassifier", tfidf=True, metric="cosine"),
    ),
    method(
        "Tree: the same", "banking", {"method": "tree"}, on_words("tree:DecisionTreeClassifier"), **BORROWED
    ),
    method("Gaussian: the same", "banking", {"method": "gaussian"}, projected, **BORROWED),
    method("Linear SVM: fit 4,500 texts, label 1,100", "spam", {"method": "svm"}, partial(recipe, C=0.5)),
    method(
        "Perceptron: the same", "spam", {"method": "perceptron"}, partial(recipe, "linear_model:Perceptron")
    ),
    method(
        "SVM with a kernel: the same",
        "spam",
        {"method": "svm", "kernel": "rbf"},
        with_kernel,
        **BORROWED,
    ),
    Race(
        "Ridge: fit 2,400 reviews, predict 600",
        our_ridge,
        {"scikit-learn": their_ridge},
        judge=("RMSE", lambda found: syntagma.number_scores(reviews()[3], found)["rmse"]),
    ),
]
