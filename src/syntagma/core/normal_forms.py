"""Unicode's normal forms, in time that does not grow with the square of the marks on one letter."""

import re
import unicodedata
from itertools import groupby
from typing import Literal

_MANY = 64
# Signs and marks, and the two letters that become marks.
_RUN = re.compile(rf"(?:[^\w\s\0-\u02ff]|[\uff9e\uff9f]){{{_MANY},}}")


def normalize(form: Literal["NFC", "NFD", "NFKC", "NFKD"], text: str) -> str:
    """Return what `unicodedata.normalize` does. That sorts marks by insertion, so sort long runs first."""

    def in_order(run: re.Match[str]) -> str:
        apart = "".join(unicodedata.normalize("NFKD" if "K" in form else "NFD", each) for each in run[0])
        groups = groupby(apart, lambda character: unicodedata.combining(character) > 0)
        return "".join(each for _, group in groups for each in sorted(group, key=unicodedata.combining))

    if len(text) < _MANY:
        return unicodedata.normalize(form, text)
    is_normal = unicodedata.is_normalized(form, text)  # it stops at the first mark that is out of order
    return text if is_normal else unicodedata.normalize(form, _RUN.sub(in_order, text))
