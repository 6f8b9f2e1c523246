"""Scores and descriptions, laid out as a table of keys and values or as JSON."""

import json
import math
from collections.abc import Iterator, Mapping
from typing import Any

from syntagma.metrics.summary import summary

_WIDEST = 25  # labels in a confusion table; past this, only the commonest mistakes are listed
_LONG_KEY = 32  # characters; the values beside a longer key line up only with those of its own group


def format_report(report: Mapping[str, Any], style: str = "table") -> str:
    """Return the text of a report, in the style `table` or `json`."""
    if style == "json":
        return json.dumps(finite(report), ensure_ascii=False) + "\n"
    grids = {key: value for key, value in report.items() if _is_grid(key, value)}
    rows = list(_rows({key: value for key, value in report.items() if key not in grids}, ""))
    width = max((len(key) for key, _ in rows if len(key) <= _LONG_KEY), default=0)
    lines = [f"{key:<{width}}  {value}" for key, value in rows]
    for key, grid in grids.items():
        lines += ["", *_aligned(_confusion(grid) if key == "confusion" else _grid(key, grid))]
    return "".join(line.rstrip() + "\n" for line in lines)


def finite(value: Any) -> Any:
    """JSON has no infinity, so it is written as the string "inf"."""
    if isinstance(value, Mapping):
        return {key: finite(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return list(map(finite, value))
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _is_grid(key: str, value: Any) -> bool:
    """A part of a report is a table of its own if it holds rows that have the same keys."""
    if not (isinstance(value, Mapping) and value and all(isinstance(row, Mapping) for row in value.values())):
        return False
    return key == "confusion" or len({tuple(row) for row in value.values()}) == 1


def _grid(title: str, grid: Mapping[str, Mapping[str, Any]]) -> list[list[Any]]:
    return [[title, *next(iter(grid.values()))], *([name, *row.values()] for name, row in grid.items())]


def _confusion(counts: Mapping[str, Mapping[str, int]]) -> list[list[Any]]:
    labels = sorted({*counts}.union(*counts.values()))
    if len(labels) <= _WIDEST:
        full = {gold: {label: row.get(label, ".") for label in labels} for gold, row in counts.items()}
        return _grid("gold \\ predicted", full)
    commonest = summary({"confusion": counts}, _WIDEST)["most_confused"] or {}
    return [["gold → predicted", "count"], *map(list, commonest.items())]


def _aligned(table: list[list[Any]]) -> Iterator[str]:
    rows = [list(map(_cell, row)) for row in table]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows)


def _rows(report: Mapping[str, Any], indent: str) -> Iterator[tuple[str, str]]:
    width = max(map(len, report), default=0)
    for key, value in report.items():
        if isinstance(value, Mapping):
            yield indent + key, ""
            yield from _rows(value, indent + "  ")
        else:
            yield indent + key.ljust(width), _cell(value)


def _cell(value: Any) -> str:
    if value is None:
        return "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return ", ".join(map(_cell, value)) or "none"
    return (
        f"{value:.4f}" if isinstance(value, float) else f"{value:,}" if isinstance(value, int) else str(value)
    )
