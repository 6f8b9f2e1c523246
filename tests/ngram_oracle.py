"""N-gram models straight from their definitions, in dictionaries and fractions."""

from collections import Counter
from fractions import Fraction


class Oracle:
    """Takes the options of `NgramModel.train`, but for Kneser-Ney the discounts of each order."""

    def __init__(self, lines, order, method, start, end, closed, prune=(0,), pseudocount=0, discounts=None):
        self.order, self.start, self.end = order, start, end
        self.pseudocount, self.discounts = Fraction(pseudocount), discounts or [(0, 0, 0)] * order
        self.raw, before = Counter(), {}
        for words in map(self.padded, lines):
            for i in range(len(words)):
                for j in range(i + 1, min(i + order, len(words)) + 1):
                    self.raw[ngram := tuple(words[i:j])] += 1
                    before.setdefault(ngram, set()).add(words[i - 1] if i else None)
        del self.raw["<s>",]
        self.counts = {
            ngram: len(before[ngram])
            if method == "kneser-ney" and len(ngram) < order and ngram[0] != "<s>"
            else n
            for ngram, n in self.raw.items()
        }
        self.kept = {
            ngram
            for ngram, n in self.raw.items()
            if n > prune[min(len(ngram), len(prune)) - 1] or ngram == ("</s>",)
        }
        self.outcomes = {ngram[0] for ngram in self.kept if len(ngram) == 1}
        dropped = any(len(ngram) == 1 and ngram not in self.kept for ngram in self.raw)
        self.outcomes |= {"<unk>"} if not closed and (method == "kneser-ney" or dropped) else set()
        self.closed = closed

    def padded(self, line):
        return ["<s>"] * self.start + line.split() + ["</s>"] * self.end

    def tallies(self, n):
        counts = [count for ngram, count in self.counts.items() if len(ngram) == n]
        return [counts.count(k) for k in (1, 2, 3, 4)]

    def probability(self, context, word):
        uniform = Fraction(word in self.outcomes or not self.closed, len(self.outcomes))
        lower = self.probability(context[1:], word) if context and not self.pseudocount else uniform
        family = {ngram: count for ngram, count in self.counts.items() if ngram[:-1] == context}
        if not family:
            return lower
        discounts = self.discounts[len(context)]
        keeps = {g: n - discounts[min(n, 3) - 1] for g, n in family.items() if g in self.kept}
        total = sum(family.values()) + self.pseudocount * len(self.outcomes)
        return (keeps.get((*context, word), 0) + (total - sum(keeps.values())) * lower) / total

    def factors(self, line):
        words = [word if word in {*self.outcomes, "<s>"} else "<unk>" for word in self.padded(line)]
        places = range(self.start, len(words))
        return [self.probability(tuple(words[max(t - self.order + 1, 0) : t]), words[t]) for t in places]


def backed_off(entries, context, word):
    """ARPA's meaning. `entries` maps an n-gram to its log probability and back-off weight."""
    if (*context, word) in entries:
        return entries[*context, word][0]
    return entries.get(context, (0, 0))[1] + backed_off(entries, context[1:], word)
