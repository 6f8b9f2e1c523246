"""A naive Bayes model that a person typed, from the tables of a TOML file."""

from fractions import Fraction
from typing import Any

from syntagma.core.arrays import lengths_of
from syntagma.core.errors import SyntagmaError
from syntagma.formats.typed import Typed
from syntagma.text.featuriser import Featuriser
from syntagma.text.normaliser import Normaliser
from syntagma.text.patterns import compiled

_SHARED = ("bernoulli", "keep_case", "input", "ordered", "examples")  # `input` and `ordered` are for `solve`


def read_naive_bayes(file: Typed) -> tuple[list[str], Featuriser, list[Fraction], list[list[Fraction]], bool]:
    """Check the tables. Return the labels, the featuriser, the priors, the likelihoods and `bernoulli`."""
    file.expect("priors", "likelihoods", optional=("default", "patterns", "compounds", *_SHARED))
    priors = file.probabilities("priors")
    if len(priors) < 2:
        raise file.error(("priors",), "has fewer than two labels", "Give a prior for each label")
    default = file.probability("default") if "default" in file.data else Fraction(0)
    bernoulli, keep_case = (_setting(file, key, False, "true or false") for key in ("bernoulli", "keep_case"))
    patterns, normaliser = _patterns(file), Normaliser(keep_case)
    entries: dict[str, dict[str, Fraction]] = {}
    compounds: dict[str, None] = {}
    for label in file.table("likelihoods"):
        if label not in priors:
            raise file.error(("likelihoods", label), "has no prior", f"Add one, or use {', '.join(priors)}")
        keys = list(file.table("likelihoods", label))
        if not bernoulli:
            file.probabilities("likelihoods", label)
        lengths = lengths_of(normaliser.split(keys).offsets).tolist()
        for key, spelled, length in zip(keys, normaliser.spelled(keys), lengths, strict=True):
            term, entry = key if key in patterns else spelled, ("likelihoods", label, key)
            if not length:
                raise file.error(entry, "is not a word", "Remove it")
            if label in entries.setdefault(term, {}):
                raise file.error(
                    entry, "repeats a word", "Keep one, or if case matters write keep_case = true"
                )
            entries[term][label] = file.probability(*entry)
            if length > 1 and key not in patterns:
                compounds[term] = None
    if not entries:
        raise file.error(("likelihoods",), "has no words", "Give each label a row such as { prize = 0.5 }")
    listed = _setting(file, "compounds", [], 'a list such as ["new york"]')
    for key, terms in (("patterns", list(patterns)), ("compounds", normaliser.spelled(map(str, listed)))):
        if unused := [term for term in terms if term not in entries]:
            raise file.error(
                (key,), f"has {unused[0]!r}, which has no likelihood", "Add it to a row, spelled so"
            )
    featuriser = Featuriser(
        weighting="binary" if bernoulli else "counts",
        keep_case=keep_case,
        signs=True,
        patterns=patterns,
        compounds=list(compounds),
    )
    likelihoods = [[row.get(label, default) for label in priors] for row in entries.values()]
    return list(priors), featuriser.fit_terms(list(entries)), list(priors.values()), likelihoods, bernoulli


def read_texts(file: Typed) -> dict[str, list[str]]:
    """Return each label's training texts."""
    texts = {}
    for label, own in file.table("examples").items():
        if not isinstance(own, list) or not own:
            raise file.error(("examples", label), "is not a list of texts", 'Write it as ["one", "another"]')
        texts[label] = [file.string("examples", label, at) for at in range(len(own))]
    if len(texts) < 2:
        raise file.error(("examples",), "has fewer than two labels", 'Give rows such as spam = ["a prize"]')
    return texts


def read_counting(file: Typed) -> dict[str, Any]:
    """Return the settings with which those texts are counted."""
    file.expect("examples", optional=("pseudocount", *_SHARED[:-1]))
    if (pseudocount := file.number("pseudocount") if "pseudocount" in file.data else 1) < 0:
        raise file.error(("pseudocount",), "is negative", "Give 0 or more")
    bernoulli, keep_case = (_setting(file, key, False, "true or false") for key in ("bernoulli", "keep_case"))
    return {"pseudocount": pseudocount, "bernoulli": bernoulli, "features": {"keep_case": keep_case}}


def _setting(file: Typed, key: str, default: Any, form: str) -> Any:
    if type(value := file.data.get(key, default)) is not type(default):
        raise file.error((key,), f"is {str(value)[:40]}", f"Write {form}")
    return value


def _patterns(file: Typed) -> dict[str, str]:
    patterns = file.table("patterns") if "patterns" in file.data else {}
    for term, pattern in patterns.items():
        try:
            compiled(term, pattern if isinstance(pattern, str) else "(")
        except SyntagmaError:
            mend = r"""Write it between single quotes, as in "$N" = '\$\d+'"""
            raise file.error(("patterns", term), "is not a term with a regular expression", mend) from None
    return patterns
