"""Choose passages by their documents' metadata.

A table's cells are text, so values are compared as numbers where both are numbers, and otherwise as text.

>>> tests = tests_of(["year>=2020", "year<2024", "genre=news", "genre=blog"])
>>> [(field, test("2021"), test("blog")) for field, test in tests]
[('year', True, False), ('year', True, False), ('genre', False, True)]
"""

import json
import operator
import re
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from functools import cached_property, partial
from typing import Any

import numpy as np

from syntagma.core.arrays import Bools, Ints
from syntagma.core.errors import OptionError, SyntagmaError
from syntagma.core.normal_forms import normalize
from syntagma.search.passages import Passages

Where = Mapping[str, Any] | str | Iterable[str]
Test = Callable[[Any], Any]

_SIGNS = {"!=": operator.ne, "<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}
_NUMBER = re.compile(r"[-+]?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d{1,3})?")  # 007 is a code, and stays text


class Metadata:
    """The fields of some passages, each made into a column when it is first asked about."""

    def __init__(self, passages: Passages) -> None:
        self._passages = passages
        self._columns: dict[str, tuple[list[Any], Ints, Ints]] = {}

    def allowed(self, where: Where) -> Bools:
        """Say which passages meet every condition. A list meets one if any of its items does."""
        allowed = np.ones(len(self._passages), np.bool_)
        for field, test in tests_of(where) if len(allowed) else ():
            if field not in self._columns:
                self._columns[field] = self._column(field)
            values, codes, rows = self._columns[field]
            passing = np.zeros_like(allowed)
            passing[rows[np.array([bool(test(value)) for value in values], np.bool_)[codes]]] = True
            allowed &= passing
        return allowed

    @cached_property
    def _records(self) -> list[dict[str, Any]]:
        return list(json.loads(f"[{','.join(text or '{}' for text in self._passages.metadata)}]"))

    def _column(self, field: str) -> tuple[list[Any], Ints, Ints]:
        """Return a field's distinct values, and for each occurrence of one its number and its row."""
        if field.casefold() in ("id", "title"):
            own = self._passages.ids.__getitem__ if field.casefold() == "id" else self._passages.title
            records: list[dict[str, Any]] = [{field: own(row)} for row in range(len(self._passages))]
        else:
            records = self._records
        fields = sorted(set().union(*records))
        names = (
            [field] if field in fields else [name for name in fields if name.casefold() == field.casefold()]
        )
        if not names:
            known = ", ".join(dict.fromkeys(["id", "title", *fields[:30]]))
            raise SyntagmaError(f"no document has the field {field!r}. Use one of: {known}.")
        cells = ((row, record.get(name)) for name in names for row, record in enumerate(records))
        found = [
            (row, value)
            for row, cell in cells
            for value in (cell if isinstance(cell, list) else [cell])
            if value is not None
        ]
        distinct: dict[str, tuple[int, Any]] = {}
        codes = [distinct.setdefault(repr(value), (len(distinct), value))[0] for _, value in found]
        values = [value for _, value in distinct.values()]
        return values, np.array(codes, np.int64), np.array([row for row, _ in found], np.int64)


def tests_of(where: Where) -> list[tuple[str, Test]]:
    """Read conditions such as `year>=2020`, or a mapping from fields to a value, several, or a function."""
    tests: list[tuple[str, Test]] = []
    if not isinstance(where, Mapping):
        choices: dict[str, list[str]] = {}
        for text in [where] if isinstance(where, str) else where:
            if not (parts := re.fullmatch(r"\s*(.+?)\s*(!=|<=|>=|<|>|==?)\s*(.*?)\s*", text, re.DOTALL)):
                raise OptionError(f"{text!r} is not a condition. Write it like genre=news or year>=2020.")
            field, sign, value = parts.groups()
            if sign in _SIGNS:
                tests.append((field, partial(_compare, _SIGNS[sign], _comparable(value))))
            else:
                choices.setdefault(field, []).append(value)
        where = choices
    for field, wanted in where.items():
        several = isinstance(wanted, Iterable) and not isinstance(wanted, str)
        members = set(map(_comparable, wanted if several else [wanted]))
        tests.append((field, wanted if callable(wanted) else partial(_among, members)))
    return tests


def _comparable(value: Any) -> Decimal | str:
    text = normalize("NFC", str(value).strip())
    if text.lower() in ("true", "false"):  # as JSON, Python and spreadsheets each write them
        return text.lower()
    return Decimal(text) if _NUMBER.fullmatch(text) else text


def _among(members: set[Decimal | str], value: Any) -> bool:
    return _comparable(value) in members


def _compare(sign: Callable[[Any, Any], Any], bound: Decimal | str, value: Any) -> bool:
    own = _comparable(value)
    if isinstance(bound, Decimal) and isinstance(own, str) and own.isdecimal():
        own = Decimal(own)
    if isinstance(bound, Decimal) and isinstance(own, str) and not own[:1].isdecimal():
        return sign is operator.ne
    return bool(sign(own, bound) if type(own) is type(bound) else sign(str(own), str(bound)))
