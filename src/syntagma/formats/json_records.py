"""JSON Lines, or one JSON array, as objects that each know their line.

>>> parse_lines("a.jsonl", 7, ['{"n": 1}\\n', "\\n", " {}\\n"])
([7, 9], ['{"n": 1}', '{}'], [{'n': 1}, {}])
"""

import json
import re
from collections.abc import Iterable, Sequence
from itertools import compress, count
from typing import Any

from syntagma.core.errors import FormatError

Objects = list[dict[str, Any]]

_OPENING = re.compile(r'\s*(\[\s*)?\{\s*"')
_USUAL = json.JSONDecoder()


def is_json(text: str) -> bool:
    """Say whether a text begins as an object does, or an array of them."""
    return bool(_OPENING.match(text))


def parse_lines(
    name: str, first: int, lines: Iterable[str], decoder: json.JSONDecoder = _USUAL
) -> tuple[list[int], list[str], Objects]:
    """Return the number, the text and the object of each line that is not blank."""
    lines = list(map(str.strip, lines))
    numbers, lines, objects = list(compress(count(first), lines)), list(filter(None, lines)), []
    try:
        for line in lines:
            record, end = decoder.raw_decode(line)  # `decode` takes twice as long, to look for white space
            if end < len(line):
                raise json.JSONDecodeError("Extra data", line, end)
            objects.append(record)
    except (ValueError, RecursionError) as error:
        raise _not_json(name, numbers[len(objects)], error) from None
    return numbers, lines, _checked(name, numbers, objects)


def parse_array(name: str, text: str) -> Objects:
    """Return the objects of an array. Messages number them from 1, as if each had a line."""
    try:
        objects = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise _not_json(name, getattr(error, "lineno", 1), error) from None
    return _checked(name, range(1, len(objects) + 1), objects)


def _not_json(name: str, line: int, error: Exception) -> FormatError:
    reason = "it is nested too deeply" if isinstance(error, RecursionError) else "a number is too long"
    cause = f"this is not JSON ({getattr(error, 'msg', reason)})"
    return FormatError(name, line, cause, "Put one whole object on each line")


def _checked(name: str, numbers: Sequence[int], objects: list[Any]) -> Objects:
    if set(map(type, objects)) - {dict}:
        line = next(number for number, each in zip(numbers, objects, strict=True) if type(each) is not dict)
        raise FormatError(name, line, "this record is not an object", 'Write it as {"text": "..."}')
    return objects
