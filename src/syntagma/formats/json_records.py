"""JSON Lines, or one JSON array, as objects that each know their line.

>>> parse_lines("a.jsonl", 7, ['{"n": 1}\\n', "\\n", " {}\\n"])
([7, 9], ['{"n": 1}', '{}'], [{'n': 1}, {}])
"""

import json
import os
import re
from collections.abc import Iterable, Sequence
from itertools import compress, count
from typing import Any

from syntagma.core.errors import FormatError

Objects = list[dict[str, Any]]

_OPENING = re.compile(r'\s*(\[\s*)?\{\s*"')
_USUAL, _MARK = json.JSONDecoder(), os.urandom(6).hex()


def is_json(text: str) -> bool:
    """Say whether a text begins as an object does, or an array of them."""
    return bool(_OPENING.match(text))


def parse_lines(
    name: str, first: int, lines: Iterable[str], decoder: json.JSONDecoder = _USUAL
) -> tuple[list[int], list[str], Objects]:
    """Return the number, the text and the object of each line that is not blank."""
    lines = list(map(str.strip, lines))
    numbers, lines = list(compress(count(first), lines)), list(filter(None, lines))
    try:  # as one array, which takes half the time; the marks show that each line held just one value
        values = decoder.decode("[" + f',"{_MARK}",'.join([*lines, "0"]) + "]")
    except (ValueError, RecursionError):
        values = []
    objects = values[:-1:2]
    if values[1::2] != [_MARK] * len(lines):  # so find the one at fault
        objects = [_parse(name, number, line, decoder) for number, line in zip(numbers, lines, strict=True)]
    return numbers, lines, _checked(name, numbers, objects)


def parse_array(name: str, text: str) -> Objects:
    """Return the objects of an array. Messages number them from 1, as if each had a line."""
    objects = _parse(name, 1, text, _USUAL)
    return _checked(name, range(1, len(objects) + 1), objects)


def _parse(name: str, line: int, text: str, decoder: json.JSONDecoder) -> Any:
    try:
        return decoder.decode(text)
    except (ValueError, RecursionError) as error:
        reason = "it is nested too deeply" if isinstance(error, RecursionError) else "a number is too long"
        cause, line = (
            f"this is not JSON ({getattr(error, 'msg', reason)})",
            line + getattr(error, "lineno", 1) - 1,
        )
        raise FormatError(name, line, cause, "Put one whole object on each line") from None


def _checked(name: str, numbers: Sequence[int], objects: list[Any]) -> Objects:
    if set(map(type, objects)) - {dict}:
        line = next(number for number, each in zip(numbers, objects, strict=True) if type(each) is not dict)
        raise FormatError(name, line, "this record is not an object", 'Write it as {"text": "..."}')
    return objects
