"""How every renderer writes a number.

>>> [write_number(n) for n in (Fraction(2, 3), Fraction(1, 3) ** 100, -0.123456, Decimal("1.5e-900"))]
['2/3', '≈1.9403e-48', '-0.12346', '1.5e-900']
"""

from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction

from syntagma.working.model import Number

ROUNDED = Context(prec=20, Emin=MIN_EMIN, Emax=MAX_EMAX)


def fits(value: Fraction, digits: int) -> bool:
    """Say whether a fraction's numerator and denominator each have at most this many digits."""
    return bool(max(abs(value.numerator), value.denominator) < 10**digits)


def rounded(value: Number) -> Decimal:
    """Return any number as a decimal, however small it is."""
    if isinstance(value, Fraction):
        return ROUNDED.divide(value.numerator, value.denominator)
    return ROUNDED.create_decimal(value)


def write_number(value: Number) -> str:
    """Write a fraction exactly if it is short enough to read, and anything else to five figures."""
    if isinstance(value, float):
        return f"{value + 0.0:.5g}"
    if isinstance(value, int) or (
        isinstance(value, Fraction) and abs(value.numerator) < 10**9 and fits(value, 24)
    ):
        return str(value)
    near = rounded(value)
    if near.is_finite() and near and abs(near.adjusted()) > 300:
        mantissa, exponent = f"{near:.4e}".split("e")
        text = f"{float(mantissa):g}e{exponent}"
    else:
        text = f"{float(near) + 0.0:.5g}"
    return f"≈{text}" if isinstance(value, Fraction) else text
