"""scikit-learn's k-means for texts, and Surprise's matrix factorisation, with syntagma's settings.

python -m benchmarks.peers.unsupervised TEXTS K STOP_WORDS     prints the cluster of each line
"""

import sys
from pathlib import Path


def tfidf(texts, stop_words):
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectoriser = TfidfVectorizer(stop_words=stop_words, token_pattern=r"[^\W_]+", sublinear_tf=True)
    return vectoriser.fit_transform(texts)


def k_means(matrix, k, algorithm="lloyd"):
    from sklearn.cluster import KMeans

    return KMeans(k, n_init=10, random_state=0, algorithm=algorithm).fit(matrix)


def surprise_model(ratings, **options):
    from surprise import SVD, Dataset, Reader

    rows = Dataset.load_from_file(ratings, Reader(line_format="user item rating", sep=",", skip_lines=1))
    return SVD(n_factors=20, random_state=0, **options).fit(rows.build_full_trainset())


if __name__ == "__main__":
    path, k, stop_words = sys.argv[1:]
    lines = Path(path).read_text("utf-8").split("\n")[:-1]
    labels = k_means(tfidf(lines, stop_words.split()), int(k)).labels_
    sys.stdout.writelines(f"{line}\t{label}\n" for line, label in zip(lines, labels, strict=True))
