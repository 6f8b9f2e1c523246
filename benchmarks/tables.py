"""Results as Markdown, and their place in docs/performance.md."""

import re
import textwrap
from pathlib import Path

from benchmarks.race import Race

PAGE = Path(__file__).parent.parent / "docs" / "performance.md"
HEADER = (
    "| Job | As | Peer | Time | Times as fast | Two threads | Peak MB | Quality |\n"
    "|---|---|---|---|---|---|---|---|"
)


def duration(seconds):
    unit, size = next(
        pair for pair in (("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 0)) if seconds >= pair[1]
    )
    return f"{_rounded(seconds / (size or 1e-9))} {unit}"


def _rounded(number):
    return f"{number:,.0f}" if number >= 10 else f"{number:.1f}" if number >= 1 else f"{number:.2g}"


def _digits(number):
    return f"{float(f'{number:.4g}'):g}"


def row(result, note=""):
    """Return one line of a table. In each pair, ours comes first."""
    race, ours, theirs = result.race, result.ours[1], result.theirs[1]
    ratio = f"**{_rounded(result.ratio)}**" if result.missed else _rounded(result.ratio)
    aim = "" if race.target == Race.target else f" for {race.target:g}"
    cells = (
        race.job,
        "command" if ours.command else "API",
        result.peer,
        f"{duration(ours.seconds)} / {duration(theirs.seconds)}",
        ratio + aim + note,
        " / ".join(duration(side[2].seconds) for side in (result.ours, result.theirs) if 2 in side)
        if 2 in result.ours
        else "",
        f"{ours.megabytes:,.0f} / {theirs.megabytes:,.0f}",
        f"{race.judge[0]} {_digits(ours.quality)} / {_digits(theirs.quality)}" if race.judge else "",
    )
    return f"| {' | '.join(cells)} |"


def table(results):
    """Return a table, and under it what stops each race that is short of its target or of the usual one."""
    limits = [each.race.limit * (each.missed or each.ratio < Race.target) for each in results]
    notes = {limit: number for number, limit in enumerate(filter(None, dict.fromkeys(limits)), 1)}
    rows = [row(each, limit and f" ({notes[limit]})") for each, limit in zip(results, limits, strict=True)]
    reasons = [textwrap.fill(f"{n}. {limit}", 125, subsequent_indent="   ") for limit, n in notes.items()]
    return "\n".join([HEADER, *rows, *[""][: len(reasons)], *reasons])


def write(name, results, page=PAGE):
    """Replace what stands between `<!-- name -->` and `<!-- end -->`."""
    place = re.compile(rf"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    text, found = place.subn(lambda _: f"{table(results)}\n", page.read_text("utf-8"), count=1)
    if not found:
        raise ValueError(f"{page} has no place for the table {name}")
    page.write_text(text, "utf-8")
