"""Dependency trees by their definition, with no code of the package's."""


def ancestors(heads, word):
    seen = []
    while word and word not in seen:
        seen.append(word)
        word = heads[word - 1]
    return [*seen, word]


def is_tree(heads):
    return all(ancestors(heads, word)[-1] == 0 for word in range(1, len(heads) + 1))
