"""Generation beside transformers and nltk.lm, and reranking beside KenLM, on one core. About three minutes.

    python benchmarks/generation.py [causal] [ngram] [rerank] [large]

`large` runs the n-gram model on all the text, and reranks ten times as many candidates.
"""

import csv
import lzma
import math
import os
import random
import re
import sys
import tempfile
import time
from functools import partial
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path

import kenlm
from harness import ENVIRONMENT, data, report

import syntagma

NAME, PROMPT, TOKENS = "distilbert/distilgpt2", "The river rose in the night, and by morning", 24


def timed(function, repeats=2):
    """Return the least CPU seconds of some runs, and the last result."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = function()
        times.append(time.process_time() - start)
    return min(times), result


def sentences(pattern):
    files = sorted(data("text").glob(f"{pattern}.txt.xz"))
    text = "".join(lzma.decompress(file.read_bytes()).decode() for file in files)
    parts = (re.findall(r"\w+|[^\w\s]", part) for part in re.split(r"(?<=[.!?]) |\n", text))
    return [" ".join(words) for words in parts if words]


def causal():
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    model, tokenizer = syntagma.load(NAME), AutoTokenizer.from_pretrained(NAME)
    peers = {kind: AutoModelForCausalLM.from_pretrained(NAME, dtype=kind) for kind in ("float32", "bfloat16")}
    given = {**tokenizer(PROMPT, return_tensors="pt"), "pad_token_id": tokenizer.eos_token_id}
    sampling = {"do_sample": True, "top_p": 0.9, "top_k": 0}
    for job, options, peer_options in (
        ("greedy", {"greedy": True}, {}),
        ("beam of 4", {"beam": 4}, {"num_beams": 4}),
        ("top-p, 1 text", {"top_p": 0.9}, sampling),
        ("top-p, 8 texts", {"top_p": 0.9, "count": 8}, sampling | {"num_return_sequences": 8}),
    ):
        ours, texts = timed(
            partial(syntagma.generate, model, PROMPT, length=TOKENS, min_length=TOKENS, **options)
        )
        report(f"distilgpt2, {job}: tokens/s", len(texts) * TOKENS / ours)
        for kind, peer in peers.items():
            lengths = {"max_new_tokens": TOKENS, "min_new_tokens": TOKENS}
            theirs, tokens = timed(partial(peer.generate, **given, **lengths, **peer_options))
            report(
                f"  times transformers in {kind}", theirs / ours, at_least=2 if kind == "float32" else None
            )
            if "top_p" not in options:
                same = tokenizer.decode(tokens[0]) == texts[0].text
                report("    the same text", same, at_least=1 if kind == "float32" else None)

    lines, tokenizer.pad_token = sentences("ntrex")[:48], tokenizer.eos_token

    def peer_scores(peer):
        marked = sorted((tokenizer.bos_token + line + tokenizer.eos_token for line in lines), key=len)
        for start in range(0, len(marked), 12):
            batch = tokenizer(marked[start : start + 12], padding=True, return_tensors="pt")
            with torch.inference_mode():
                logs = peer(**batch, use_cache=False).logits[:, :-1].log_softmax(-1)
            yield (logs.gather(2, batch.input_ids[:, 1:, None])[..., 0] * batch.attention_mask[:, 1:]).sum(1)

    ours, logs = timed(partial(model.log_probabilities, lines))
    report("distilgpt2, scoring: sentences/s", len(lines) / ours)
    for kind, peer in peers.items():
        theirs, scores = timed(lambda peer=peer: torch.cat(list(peer_scores(peer))).tolist())
        report(f"  times transformers in {kind}", theirs / ours, at_least=2 if kind == "float32" else None)
        report("    largest difference in ln P", abs(sorted(scores) - logs[logs.argsort()]).max())


def speed(model, count, calls=1, **options):
    generate = partial(syntagma.generate, model, length=40, **options)
    generate()
    seconds, texts = timed(lambda: [t for seed in range(calls) for t in generate(count=count, seed=seed)], 1)
    return sum(len(text.text.split()) + text.ended for text in texts) / seconds


def ngram():
    from nltk.lm import MLE, KneserNeyInterpolated
    from nltk.lm.preprocessing import padded_everygram_pipeline

    news = sentences("wikinews")
    for method, peer, lines, count, length in (
        ("mle", MLE(3), news, 40, 40),
        ("kneser-ney", KneserNeyInterpolated(3), news[:500], 1, 1),  # on all of it, a token takes 30 s
    ):
        peer.fit(*padded_everygram_pipeline(3, [line.split() for line in lines]))

        def peer_tokens(peer=peer, count=count, length=length):
            rng, tokens = random.Random(0), 0
            for _ in range(count):
                words = ["<s>", "<s>"] if length > 1 else ["of", "the"]
                while words[-1] != "</s>" and len(words) < length + 2:
                    words.append(peer.generate(1, words[-2:], rng))
                tokens += len(words) - 2
            return tokens

        theirs, tokens = timed(peer_tokens, 1)
        model = syntagma.NgramModel.train(lines, order=3, method=method)
        for batch in (500, 1):
            ours = speed(model, batch, calls=1 if batch > 1 else 50)
            report(f"trigrams, {method}, {batch} a call: tokens/s", ours)
            report("  times nltk.lm", ours / (tokens / theirs), at_least=2)


def misread(lines):
    """Give each word four rivals, with noisy scores, as rows of item, position, score and text."""
    rng, words = random.Random(0), " ".join(lines).split()
    return [
        (item, at, round(rng.gauss(-3 if rival == word else -5.5, 1), 3), rival)
        for item, line in enumerate(lines)
        for at, word in enumerate(line.split())
        for rival in dict.fromkeys([word, *rng.choices(words, k=4)])
    ]


def kenlm_whole(model, path):
    best = {}
    for item, score, text in rows_of(path):
        total = float(score) + model.score(text) * math.log(10)
        if item not in best or total > best[item][0]:
            best[item] = total, text
    return {item: text for item, (_, text) in best.items()}


def kenlm_by_position(model, path):
    """Viterbi over KenLM's states, which is exact."""
    chosen, ln10 = {}, math.log(10)
    for item, rows in groupby(rows_of(path), itemgetter(0)):
        model.BeginSentenceWrite(start := kenlm.State())
        cells = {start: (0.0, "")}
        for _, slot in groupby([*rows, (item, "end", 0, "</s>")], itemgetter(1)):
            before, cells = cells, {}
            for *_, score, word in slot:
                for state, (total, text) in before.items():
                    total += float(score) + model.BaseScore(state, word, after := kenlm.State()) * ln10
                    if after not in cells or total > cells[after][0]:
                        cells[after] = total, f"{text} {word}"
        chosen[item] = max(cells.values())[1].removesuffix("</s>").strip()
    return chosen


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        yield from islice(csv.reader(file), 1, None)


def rerank(items=500):
    lines = sentences("wikinews")
    model, held_out = syntagma.NgramModel.train(lines, order=3), sentences("onestop")[:items]
    references, rows, rng = dict(enumerate(held_out)), misread(held_out), random.Random(0)
    whole = [
        (
            item,
            round(-len(words) - 2 * rng.random(), 3),
            " ".join(w for w in words if not n or rng.random() > 0.1),
        )
        for item, words in enumerate(map(str.split, held_out))
        for n in range(50)
    ]
    with tempfile.TemporaryDirectory() as folder:
        model.export(arpa := Path(folder, "model.arpa"))
        config = kenlm.Config()
        config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE
        peer = kenlm.Model(str(arpa), config)
        for job, table, header, script in (
            ("whole", whole, (), kenlm_whole),
            ("by position", rows, ("position",), kenlm_by_position),
        ):
            with (path := Path(folder, "candidates.csv")).open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows([("item", *header, "score", "text"), *table])
            syntagma.rerank(model, table[:5], references={0: "warm"})
            seconds, result = timed(partial(syntagma.rerank, model, path))
            report(f"reranking {len(table):,} rows, {job}: rows/s", len(table) / seconds)
            theirs, chosen = timed(partial(script, peer, path))
            report("  times a script on KenLM", theirs / seconds, at_least=2)
            report("  the same choices, %", 100 * sum(result.texts[i] == chosen[i] for i in chosen) / items)
            seconds, result = timed(partial(syntagma.rerank, model, path, references=references), 1)
            report("  with fitting: rows/s", len(table) / seconds)
            for when in ("before", "after"):
                report(f"  word error rate {when}, %", 100 * result.report[f"wer_{when}"])


def large():
    lines = sentences("*")
    model = syntagma.NgramModel.train(lines, order=5)
    report("5-grams of all the text: words in the vocabulary", model.predictor().size)
    for options in ({}, {"temperature": 0.8}, {"top_k": 40}, {"top_p": 0.9}):
        report(f"  sampling {options or ''}: tokens/s", speed(model, 200, **options))
    texts = syntagma.generate(model, count=200)
    report(
        "  finding what 200 texts copied: seconds",
        timed(partial(syntagma.longest_copies, texts, lines), 1)[0],
    )
    rerank(5000)


if __name__ == "__main__":
    if dict(os.environ) != ENVIRONMENT:
        os.execve(sys.executable, [sys.executable, *sys.argv], ENVIRONMENT)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:1])
    for part in sys.argv[1:] or ("causal", "ngram", "rerank"):
        {"causal": causal, "ngram": ngram, "rerank": rerank, "large": large}[part]()
