"""Cut a report of scores down to what says whether a model is any good.

>>> summary({"accuracy": 0.5, "recall": 0.5, "confusion": {"ham": {"ham": 3, "spam": 3}}})
{'accuracy': 0.5, 'most_confused': {'ham → spam': 3}}
"""

from collections.abc import Mapping
from typing import Any

_KEYS = ("examples", "accuracy", "majority_baseline", "macro_f1", "mcc", "rmse", "baseline_rmse", "mae", "r2")


def summary(scores: Mapping[str, Any], mistakes: int = 5) -> dict[str, Any]:
    """Keep the chief scores of labels or of numbers, and so many of the commonest mistakes in labels."""
    kept = {key: scores[key] for key in _KEYS if key in scores}
    if mistakes and "confusion" in scores:
        rows = scores["confusion"].items()
        wrong = [(f"{gold} → {guess}", n) for gold, row in rows for guess, n in row.items() if guess != gold]
        kept["most_confused"] = dict(sorted(wrong, key=lambda pair: -pair[1])[:mistakes]) or None
    return kept
