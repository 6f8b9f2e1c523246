"""Generation beside markovify, nltk.lm and transformers, and reranking beside scripts on KenLM."""

import csv
import random
import re
from functools import partial
from itertools import islice

import syntagma
from benchmarks.commands import Command, cli, python
from benchmarks.inputs import lines_of, made, paragraphs, scratch, write_lines
from benchmarks.race import Race
from benchmarks.races.language_models import theirs

CAUSAL, PROMPT, TOKENS = "distilbert/distilgpt2", "The river rose in the night, and by morning", 16
ITEMS = 2000


@made(".txt")
def sentences(path, names):
    parts = (part for line in paragraphs(names) for part in re.split(r"(?<=[.!?]) ", line))
    write_lines(path, filter(None, (" ".join(re.findall(r"\w+|[^\w\s]", part)) for part in parts)))


def training():
    return sentences("blog_18f gap oanc_travel wikinews")


@made(".model")
def model(path, method, order):
    syntagma.NgramModel.train(training(), method=method, order=order).save(path)


@made(".bin")
def binary(path):
    syntagma.load(model("kneser-ney", 3)).export(scratch("model.arpa"))
    Command("build_binary", scratch("model.arpa"), path).run()


def sampling(method, order, count, calls=1, threads=1, **options):
    write = partial(syntagma.generate, syntagma.load(model(method, order)), threads=threads, **options)
    return lambda: [each.text for seed in range(calls) for each in write(count=count, seed=seed)]


def markovify_sampling(count):
    import markovify

    chain = markovify.Chain([line.split() for line in lines_of(training())], 2).compile(inplace=True)
    return lambda: [" ".join(islice(chain.gen(), 200)) for _ in range(count)]


def nltk_sampling():
    from nltk.lm import KneserNeyInterpolated
    from nltk.lm.preprocessing import padded_everygram_pipeline

    peer = KneserNeyInterpolated(3)
    peer.fit(*padded_everygram_pipeline(3, [line.split() for line in lines_of(training())[:200]]))
    return partial(peer.generate, 3, ["of", "the"], 0)


def small_sampling():
    small = syntagma.NgramModel.train(lines_of(training())[:200], order=3)
    return partial(syntagma.generate, small, "of the", length=3, min_length=3)


def distributions():
    """As many whole distributions as 5 texts of 20 words need, and a draw from each."""
    import numpy as np

    loaded, rng = syntagma.load(model("kneser-ney", 5)), np.random.default_rng(0)

    def write():
        for _ in range(5):
            words = []
            for _ in range(20):
                probabilities = loaded.distribution(words)
                probabilities[:3] = 0
                ranked = np.argsort(-probabilities)
                totals = probabilities[ranked].cumsum()
                kept = totals[totals.searchsorted(0.9 * totals[-1])]
                words.append(loaded.vocabulary[ranked[totals.searchsorted(rng.random() * kept)]])

    return write


def copies():
    texts = sampling("mle", 3, 200)()
    return partial(syntagma.longest_copies, texts, training())


def mean_length(texts):
    return sum(len(text.split()) for text in texts) / len(texts)


def causal(**options):
    write = partial(syntagma.generate, syntagma.load(CAUSAL), PROMPT, length=TOKENS, min_length=TOKENS)
    return lambda: [each.text for each in write(**options)]


def pretrained():
    from transformers import AutoModelForCausalLM, AutoTokenizer

    network = AutoModelForCausalLM.from_pretrained(CAUSAL, dtype="float32")
    return network, AutoTokenizer.from_pretrained(CAUSAL, pad_token="<|endoftext|>")


def transformers_writing(**options):
    network, tokenizer = pretrained()
    options |= {"min_new_tokens": TOKENS, "max_new_tokens": TOKENS, "pad_token_id": tokenizer.pad_token_id}
    return lambda: tokenizer.batch_decode(
        network.generate(**tokenizer(PROMPT, return_tensors="pt"), **options)
    )


def transformers_scoring():
    import torch

    (network, tokenizer), lines = pretrained(), references()[:24]

    def batches():
        marked = sorted((tokenizer.bos_token + line + tokenizer.eos_token for line in lines), key=len)
        for start in range(0, len(marked), 8):
            batch = tokenizer(marked[start : start + 8], padding=True, return_tensors="pt")
            with torch.inference_mode():
                logs = network(**batch, use_cache=False).logits[:, :-1].log_softmax(-1)
            yield (logs.gather(2, batch.input_ids[:, 1:, None])[..., 0] * batch.attention_mask[:, 1:]).sum(1)

    return lambda: torch.cat(list(batches())).tolist()


def references():
    return lines_of(sentences("onestop"))[:ITEMS]


@made(".csv")
def candidates(path, kind):
    """Simulated readings, with noisy scores: 50 of each sentence, or four rivals for each word."""
    rng, lines = random.Random(0), list(map(str.split, references()))
    words = [word for line in lines for word in line]

    def misread(line):
        return " ".join(word if rng.random() > 0.05 else rng.choice(words) for word in line)

    if kind == "whole":
        rows = [("item", "score", "text")] + [
            (item, round(rng.gauss(-2, 1) - len(line), 3), misread(line))
            for item, line in enumerate(lines)
            for _ in range(50)
        ]
    else:
        rows = [("item", "position", "score", "text")] + [
            (item, at, round(rng.gauss(-3 if rival == word else -5.5, 1), 3), rival)
            for item, line in enumerate(lines)
            for at, word in enumerate(line)
            for rival in dict.fromkeys([word, *rng.choices(words, k=4)])
        ]
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def reranking(kind, **options):
    rerank = partial(syntagma.rerank, syntagma.load(model("kneser-ney", 3)), candidates(kind), **options)
    return lambda: rerank().texts


def kenlm_reranking(kind):
    from benchmarks.peers import kenlm

    return partial(getattr(kenlm, kind), theirs(binary()), candidates(kind))


def error_rate(chosen):
    return 100 * syntagma.word_error_rate(references(), list(chosen.values()))


def error_rate_printed(stdout):
    return error_rate({row["item"]: row["text"] for row in csv.DictReader(lines_of(stdout))})


LENGTH, ERRORS = ("words a text", mean_length), ("% word errors", error_rate)
TOP_P = {"do_sample": True, "top_p": 0.9, "top_k": 0, "num_return_sequences": 8}
CALL = "Checking the options, reading the prompt and making the result take over half of our time."
WEIGHTS = (
    "Each token reads all 330 MB of float32 weights, at the speed of memory. Narrower ones change the text."
)
ARITHMETIC = "Both sides spend their time on the same float32 products. Narrower numbers change the scores."
TABLE = (
    "Reading and checking the table takes about as long as the whole script, which checks nothing. Scoring "
    "alone takes two thirds as long."
)
BEAM = "A third of our time reads and checks the table. The beam is general, and takes each step in NumPy."
RACES = [
    Race(
        "Sample 2,000 texts from unsmoothed trigrams",
        lambda threads: sampling("mle", 3, 2000, threads=threads),
        {"markovify": lambda: markovify_sampling(2000)},
        judge=LENGTH,
    ),
    Race(
        "Sample one text from unsmoothed trigrams",
        lambda: sampling("mle", 3, 1, calls=200),
        {"markovify": lambda: markovify_sampling(200)},
        200,
        LENGTH,
        limit=CALL,
    ),
    Race("Sample 3 words from Kneser-Ney trigrams of 200 lines", small_sampling, {"nltk.lm": nltk_sampling}),
    Race(
        "Sample 5 texts with top-p from Kneser-Ney 5-grams",
        lambda: sampling("kneser-ney", 5, 5, top_p=0.9, length=20, min_length=20),
        {"NumPy on our `distribution`": distributions},
    ),
    Race(
        "Write 1,000 texts from Kneser-Ney 5-grams",
        lambda: cli("generate", model("kneser-ney", 5), "-n", 1000),
        {"our `score` of 2,000 lines": lambda: cli("score", model("kneser-ney", 5), sentences("ntrex"))},
        target=0.5,
    ),
    Race(
        "Find what 200 texts copied from 1.3M words",
        copies,
        {"splitting them with `re`": lambda: lambda: re.findall(r"\w+", training().read_text("utf-8"))},
        target=0.5,
    ),
    Race(
        "Write one text greedily with distilgpt2",
        lambda: causal(greedy=True),
        {"transformers": transformers_writing},
        judge=("characters", lambda texts: len(texts[0])),
        limit=WEIGHTS,
    ),
    Race(
        "Sample 8 texts with top-p from distilgpt2",
        lambda: causal(top_p=0.9, count=8),
        {"transformers": lambda: transformers_writing(**TOP_P)},
    ),
    Race(
        "Score 24 sentences with distilgpt2",
        lambda: partial(syntagma.load(CAUSAL).log_probabilities, references()[:24]),
        {"transformers": transformers_scoring},
        judge=("ln P", sum),
        limit=ARITHMETIC,
    ),
    Race(
        "Rerank 100,000 whole sentences",
        lambda: reranking("whole"),
        {"a script on KenLM": lambda: kenlm_reranking("whole")},
        judge=ERRORS,
        limit=TABLE,
    ),
    Race(
        "Rerank 100,000 whole sentences",
        lambda: cli("rerank", model("kneser-ney", 3), candidates("whole")),
        {"a script on KenLM": lambda: python("benchmarks.peers.kenlm", binary(), candidates("whole"))},
        judge=("% word errors", error_rate_printed),
        limit=TABLE,
    ),
    Race(
        "Rerank 250,000 alternatives by position",
        lambda: reranking("by_position"),
        {"Viterbi on KenLM": lambda: kenlm_reranking("by_position")},
        judge=ERRORS,
        limit=BEAM,
    ),
    Race(
        "Fit the mix to 2,000 references, and rerank",
        lambda: reranking("whole", references=dict(enumerate(references()))),
        {"our `rerank` alone": lambda: reranking("whole")},
        judge=ERRORS,
        target=0.25,
    ),
]
