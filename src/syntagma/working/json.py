"""A working as one JSON object, with the same field names.

An exact fraction is a string such as `"2/3"` or `"1"`, and any other number is a JSON number. One
that no JSON reader could hold is a string too: `"1.5e-900"`, `"-inf"`.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from fractions import Fraction
from functools import cache
from typing import Any

from syntagma.formats.brackets import Tree
from syntagma.working.model import Working
from syntagma.working.numbers import fits, rounded
from syntagma.working.pictures import Picture

DIGITS = 500  # a longer fraction is rounded

_FOR_EXERCISES = ("given", "telling", "aliases", "posed")


def render(working: Working) -> str:
    """Return the working as a line of JSON."""
    data = _value(working) | ({"score": None} if working.is_blank else {})
    return json.dumps(data, ensure_ascii=False, allow_nan=False) + "\n"


@cache
def _fields_of(kind: type) -> list[str]:
    return (
        [field.name for field in fields(kind) if field.name not in _FOR_EXERCISES]
        if is_dataclass(kind)
        else []
    )


def _value(item: Any) -> Any:
    if item is None or isinstance(item, str | int):
        return item
    if isinstance(item, float) and 1e-299 < abs(item) < 1e300:
        return item
    if type(item) in (list, tuple):
        return [each if type(each) is str else _value(each) for each in item]
    if names := _fields_of(item.__class__):
        kind = {"kind": type(item).__name__.lower()} if isinstance(item, Picture) else {}
        return kind | {name: _value(getattr(item, name)) for name in names}
    if isinstance(item, Mapping):
        return {name: _value(value) for name, value in item.items()}
    if isinstance(item, Sequence):
        return str(item) if isinstance(item, Tree) else list(map(_value, item))
    if isinstance(item, Fraction) and fits(item, DIGITS):
        return str(item)
    near = rounded(item)
    if not near.is_finite():
        return str(float(near))
    return float(near) if not near or abs(near.adjusted()) < 300 else f"{near:.15e}"
