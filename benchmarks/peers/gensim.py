"""gensim's word2vec at its fastest, from `corpus_file`. It prints the seconds that training took.

python benchmarks/gensim_peer.py TEXT OUTPUT.bin skip-gram|cbow RATE THREADS
"""

import sys
import time

if __name__ == "__main__":
    from gensim.models import Word2Vec

    text, output, method, rate, threads = sys.argv[1:]
    start = time.perf_counter()
    model = Word2Vec(corpus_file=text, sg=method == "skip-gram", alpha=float(rate), workers=int(threads))
    print(time.perf_counter() - start)
    model.wv.save_word2vec_format(output, binary=True)
