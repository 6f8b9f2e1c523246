r"""Text and numbers in TeX, such that pdfLaTeX and XeLaTeX both print what was typed.

>>> print(escape(r"$x_1$ & \input ≈ λ"))
\$x\_1\$ \& \textbackslash{}input \ensuremath{\approx} \ensuremath{\lambda}
>>> print(number(Fraction(-2, 3)), number(1.5e-9))
$-\frac{2}{3}$ $1.5\times10^{-9}$
"""

import re
from fractions import Fraction
from functools import lru_cache

from syntagma.core.normal_forms import normalize
from syntagma.working.model import Number
from syntagma.working.numbers import write_number
from syntagma.working.scripts import LEFTWARD_RUN, plain

_NAMED = (
    "αalpha βbeta γgamma δdelta εvarepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu νnu ξxi πpi ρrho "
    "σsigma τtau υupsilon φphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΦPhi ΨPsi ΩOmega "
    "←leftarrow →rightarrow ↑uparrow ↓downarrow ↔leftrightarrow ↖nwarrow ⇒Rightarrow ⇔Leftrightarrow "
    "≈approx ≠neq ≤leq ≥geq ≡equiv ∝propto ∞infty ∂partial ∇nabla ∑Sigma ∏Pi √surd ∈in ∉notin ∩cap ∪cup "
    "∧wedge ∨vee ∅emptyset ⊥perp ⊤top ⊙odot ⊗otimes ⟨langle ⟩rangle ‖Vert ⌊lfloor ⌋rfloor ⌈lceil ⌉rceil "
    "⋅cdot ∘circ ℓell ✓checkmark"
)
_MATHS = {
    **{name[0]: f"\\{name[1:]}" for name in _NAMED.split()},
    **{mark: f"{{}}^{{{normalize('NFKC', mark)}}}" for mark in "⁰¹²³⁴⁵⁶⁷⁸⁹⁺ⁿⁱᵀᵗᵏ"},
    **{mark: f"{{}}_{{{normalize('NFKC', mark)}}}" for mark in "₀₁₂₃₄₅₆₇₈₉₊ₐₑₓₖₙₜᵢⱼ"},
    **{"−": "-", "⁻": "{}^{-}", "₋": "{}_{-}", "′": "{}'", "ȳ": r"\bar y"},
}
_SPECIAL = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    **{character: f"{{{character}}}" for character in "[]*-,<>"},  # lest they join, or follow a command
    **{character: f"\\ensuremath{{{command}}}" for character, command in _MATHS.items()},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    '"': r"\textquotedbl{}",
}
_LATIN = " -~\xa0-ĥĨ-ķĹ-ľŁ-ňŊ-ťŨ-žȘ-ț–—‘’‚“”„†‡•…‰‹›€™"  # what every engine's own fonts have
_GREEK = "[Ά-ώἀ-ῼ]{3,}|[Ά-ώ][ά-ώ]"  # a word; a lone letter or two capitals are mathematics
_FOREIGN = f"{_GREEK}|[^{_LATIN}{''.join(_MATHS)}]{{1,24}}"
_PIECES = re.compile(f"({_FOREIGN})|[^a-zA-Z0-9 .]")
_UNBROKEN = re.compile("[!-~]{24}(?=[!-~])")
_BREAK = "\0"  # which `plain` leaves in no text


@lru_cache(1 << 12)
def escape(text: str) -> str:
    """Write any text."""
    text = _UNBROKEN.sub(rf"\g<0>{_BREAK}", normalize("NFC", plain(text)))
    return r"\allowbreak{}".join(
        "".join(
            rf"\leftward{{{_PIECES.sub(_piece, run)}}}" if at % 2 else _PIECES.sub(_piece, run)
            for at, run in enumerate(LEFTWARD_RUN.split(part))
        )
        for part in text.split(_BREAK)
    )


def number(value: Number) -> str:
    """Write a number as every format does, but with a real fraction or power of ten."""
    text = write_number(value)
    if "/" in text and isinstance(value, Fraction):
        return rf"${'-' * (value < 0)}\frac{{{abs(value.numerator)}}}{{{value.denominator}}}$"
    mantissa, _, exponent = text.partition("e")
    text = rf"{mantissa}\times10^{{{int(exponent)}}}" if exponent else text
    return "${}$".format(text.replace("≈", r"{\approx}").replace("inf", r"\infty"))


def _piece(match: re.Match[str]) -> str:
    if not (run := match[1]):
        return _SPECIAL.get(match[0], match[0])
    codes = " ".join(f"U+{ord(character):04X}" for character in run)
    return rf"\foreign{{{ord(run[0]):X}}}{{{run}}}{{{codes}}}"
