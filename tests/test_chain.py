"""Each chain algorithm against the enumeration of all paths, for both orders, in floats and exactly."""

import math
from collections import Counter
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from syntagma.decode import contenders
from syntagma.decode.chain import best_paths, viterbi
from syntagma.decode.exact import log, probability_of
from syntagma.decode.kbest import top_paths
from syntagma.decode.lattice import Chain, Lattice
from syntagma.decode.marginals import forward_backward, weigh_chain, weigh_lattice


class Problem:
    """A random chain whose scores are small whole numbers, so that ties are common and sums exact."""

    def __init__(self, n, k, order, seed):
        rng = np.random.default_rng(seed)

        def draw(*shape):
            return np.where(rng.random(shape) < 0.15, -np.inf, rng.integers(-3, 3, shape))

        rows = k + 2  # several contexts may share a row
        self.n, self.k, self.order = n, k, order
        self.context = rng.integers(0, rows, (1 if order == 1 else k + 1, k))
        self.start, self.move, self.end, self.emit = draw(k), draw(rows, k), draw(rows), draw(n, k)
        self.chain = Chain.of(self.start, self.move, self.end, self.context)
        self.lattice = Lattice.sparse(self.emit, self.emit > -np.inf, np.arange(n), np.array([0, n]))
        if seed % 2:
            self.lattice = Lattice.full(self.emit, np.array([0, n]))
        self.paths = {path: self.score(path) for path in product(range(k), repeat=n)}

    def row(self, prefix):
        return self.context[prefix[-2] if self.order == 2 and len(prefix) > 1 else -1, prefix[-1]]

    def score(self, path):
        moves = [self.move[self.row(path[:t]), path[t]] for t in range(1, len(path))]
        closing = self.end[self.row(path)] if len(path) == self.n else 0
        return self.start[path[0]] + sum(moves) + sum(self.emit[t, y] for t, y in enumerate(path)) + closing

    def exact(self):
        """Return the lattice and chain with 2 ** score for each weight."""
        power = np.frompyfunc(weight, 1, 1)
        return self.lattice._replace(scores=power(self.lattice.scores)), self.chain.map(power)


def weight(score):
    return Fraction(2) ** int(score) if score > -np.inf else Fraction(0)


problems = st.builds(Problem, st.integers(1, 5), st.integers(1, 4), st.integers(1, 2), st.integers(0, 10**6))
CASES = list(product((1, 2, 3, 5), (1, 2, 3), (1, 2), range(8)))


def test_viterbi_picks_the_best_of_all_paths_or_says_where_they_died():
    for case in CASES:
        problem = Problem(*case)
        best = min(problem.paths, key=lambda path: (-problem.paths[path], path[::-1]))
        trellis = viterbi(problem.lattice, problem.chain)
        assert trellis.best[0] == problem.paths[best]
        if trellis.best[0] > -np.inf:
            assert tuple(trellis.path) == best
        else:
            problem.end[:] = 0
            reached = [max(problem.score(path[: t + 1]) for path in problem.paths) for t in range(problem.n)]
            assert trellis.died_at() == [*reached, -np.inf].index(-np.inf)


@given(problems, st.integers(1, 4))
def test_a_beam_carries_on_its_best_cells(problem, beam):
    kept = [()]
    for t in range(problem.n):
        ranked = sorted(
            ((*prefix, label) for prefix in kept for label in range(problem.k)),
            key=lambda path: (-problem.score(path), path[-problem.order :], path[::-1]),
        )
        cells = {}
        for path in ranked:
            cells.setdefault(path[-problem.order :], path)
        kept = list(cells.values())[: beam if t + 1 < problem.n else None]
    assert viterbi(problem.lattice, problem.chain, beam).best[0] == problem.score(kept[0])


@given(problems, st.integers(1, 40))
def test_top_paths_are_the_best_in_order(problem, n):
    paths, scores = top_paths(problem.lattice, problem.chain, n)
    assert scores.tolist() == sorted((s for s in problem.paths.values() if s > -np.inf), reverse=True)[:n]
    assert [problem.paths[tuple(path)] for path in paths] == scores.tolist()
    assert len(set(map(tuple, paths))) == len(paths)
    if len(paths):
        assert paths[0].tolist() == viterbi(problem.lattice, problem.chain).path.tolist()


@given(problems)
def test_exact_numbers_take_the_same_paths(problem):
    lattice, chain = problem.exact()
    paths, scores = top_paths(lattice._replace(scores=log(lattice.scores)), chain.map(log), 7)
    expected_paths, expected = top_paths(problem.lattice, problem.chain, 7)
    assert paths.tolist() == expected_paths.tolist()
    assert list(map(probability_of, scores)) == list(map(weight, expected))


@pytest.mark.parametrize("exact", [False, True])
def test_forward_backward_counts_what_all_paths_do(exact):
    for case in CASES:
        problem = Problem(*case)
        total, expected = sum(map(weight, problem.paths.values())), Counter()
        for path, score in problem.paths.items():
            events = [("start", path[0]), ("end", problem.row(path))]
            events += [("label", t, label) for t, label in enumerate(path)]
            events += [("move", problem.row(path[:t]), path[t]) for t in range(1, problem.n)]
            for event in events:
                expected[event] += weight(score) / (total or 1)
        lattice, chain = problem.exact()
        if not exact:
            lattice = lattice._replace(scores=lattice.scores.astype(float))
            chain = chain.map(lambda table: table.astype(float))
        sums = forward_backward(lattice, chain, moves=True)
        same = (lambda value: value) if exact else (lambda value: pytest.approx(float(value)))
        assert math.prod(sums.scales) == same(total)
        tables = {"start": sums.start, "end": sums.end, "move": sums.move * chain.move}
        for name, table in (tables | {"label": lattice.spread(sums.labels, problem.k)}).items():
            for index, value in np.ndenumerate(table):
                assert value == same(expected[name, *index]), (case, name)


@given(problems)
def test_logs_too_large_for_exp_still_sum(problem):
    lattice, tops = weigh_lattice(problem.lattice._replace(scores=problem.lattice.scores + 900))
    chain, top = weigh_chain(problem.chain.map(lambda table: table + 800))
    total = forward_backward(lattice, chain).log_totals(lattice.offsets)[0] + tops.sum()
    expected = np.logaddexp.reduce(list(problem.paths.values())) + 900 * problem.n
    assert total + (top - 800) * (problem.n + 1) == pytest.approx(expected)


@pytest.mark.parametrize("exact_up_to", [0, 128])
def test_leaving_out_hopeless_labels_changes_no_best_path(exact_up_to, monkeypatch):
    monkeypatch.setattr(contenders, "_EXACT", exact_up_to)
    dropped = 0
    for seed in range(300):
        problem = Problem(4, 3, 1, seed)
        emit, offsets = problem.emit * 3, problem.lattice.offsets
        lattice = contenders.contenders(emit.astype(np.float32), offsets, contenders.slack_of(problem.chain))
        fast, full = viterbi(lattice, problem.chain), viterbi(Lattice.full(emit, offsets), problem.chain)
        assert fast.best[0] == full.best[0]
        assert fast.best[0] == -np.inf or fast.path.tolist() == full.path.tolist()
        dropped += np.isfinite(emit).sum() - np.isfinite(lattice.scores[: lattice.ends[-1]]).sum()
    assert dropped > 20


def test_a_ragged_batch_equals_its_sentences():
    rng = np.random.default_rng(0)
    offsets, emit = np.array([0, 0, 4, 5, 5, 9, 9]), 4 * rng.normal(size=(9, 3))
    start, move, end = rng.normal(size=3), rng.normal(size=(3, 3)), rng.normal(size=3)
    expected = []
    for rows in np.split(emit, offsets[1:-1]):
        paths = [np.array(path) for path in product(range(3), repeat=len(rows)) if path]
        scores = [
            start[y[0]] + rows[range(len(y)), y].sum() + move[y[:-1], y[1:]].sum() + end[y[-1]] for y in paths
        ]
        expected += paths[np.argmax(scores)].tolist() if paths else []
    assert best_paths(emit, offsets, start, move, end).tolist() == expected
    assert best_paths(emit[:0], offsets[:1], start, move, end).tolist() == []
    with pytest.raises(ValueError, match="a row for each word"):
        best_paths(emit[:5], offsets, start, move, end)
