"""gensim's word2vec at its fastest, from `corpus_file`. syntagma's rate suits it better than its own.

python -m benchmarks.peers.gensim train TEXT OUTPUT.bin skip-gram|cbow
python -m benchmarks.peers.gensim similar VECTORS.kv WORD
"""

import sys

from gensim.models import KeyedVectors, Word2Vec


def train(text, method, threads=1):
    return Word2Vec(corpus_file=str(text), sg=method == "skip-gram", alpha=0.05, workers=threads).wv


if __name__ == "__main__":
    match sys.argv[1:]:
        case "train", text, output, method:
            train(text, method).save_word2vec_format(output, binary=True)
        case "similar", vectors, word:
            print(KeyedVectors.load(vectors, mmap="r").most_similar(word))
