"""Tables of ratings: a user, an item and a number on each row."""

import re
from collections.abc import Iterable, Mapping
from itertools import chain, islice

from syntagma.core.errors import SyntagmaError
from syntagma.core.files import PathLike
from syntagma.core.normal_forms import normalize
from syntagma.formats.lines import saved_lines
from syntagma.formats.records import Column, Table, read_table, without_header
from syntagma.formats.sheets import is_workbook

_USUAL = {
    "user": ("user", "customer", "reader", "reviewer", "member", "person"),
    "item": ("item", "movie", "film", "book", "product", "song", "title"),
    "label": ("rating", "score", "stars"),
}


def read_ratings(
    path: PathLike, wanted: Mapping[str, Column | None], usual: Mapping[str, str]
) -> tuple[Table, dict[str, str]]:
    """Return a table, and its `columns_of`. Cells may also be parted by MovieLens's `::`, or by spaces."""
    names = [name + ending for role in _USUAL.values() for name in role for ending in ("", "id", "_id")]
    rest = saved_lines(path)
    top = [] if is_workbook(path) else list(islice(rest, 100))
    lines: Iterable[str] = chain(top, rest)
    if all("::" in line for line in top if line.strip()) and not re.search("[\t;,]", "".join(top)):
        lines = (line.replace("::", "\t") for line in lines)
    elif not re.search("[\t;,|]", "".join(top)):
        lines = ("\t".join(line.split()) + "\n" for line in lines)
    names += [*usual.values(), *map(str, filter(None, wanted.values()))]
    table = read_table(path, names, lines=lines)
    unnamed = set(map(_plain, names)).isdisjoint(map(_plain, table.header))
    if "label" not in wanted and table.has_header and table.separator and len(table.header) == 2 and unnamed:
        table = without_header(table)  # with no number in it, a user and an item look like a header
    if not len(table):
        raise SyntagmaError(f"{table.name}: there are no rows. Give a user, an item and a rating on each.")
    return table, columns_of(table, wanted, usual)


def columns_of(table: Table, wanted: Mapping[str, Column | None], usual: Mapping[str, str]) -> dict[str, str]:
    """Return the column for each role that is `wanted`: `user`, `item` and perhaps `label`.

    A column that is not given is the `usual` one, or one with a usual name. Without a header, or with no
    other columns and no known name, they come in that order.
    """
    places = {role: table.find(column) for role, column in wanted.items() if column is not None}
    plain = list(map(_plain, table.header))
    for role in [role for role in wanted if role not in places and table.has_header]:
        found = [
            at for at, name in enumerate(table.header) if name.casefold() == usual.get(role, "\0").casefold()
        ]
        found += [at for name in _USUAL[role] for at, each in enumerate(plain) if each == name]
        if found:
            places[role] = found[0]
    missing = [role for role in wanted if role not in places]
    free = [at for at in range(len(table.header)) if at not in places.values()]
    in_order = not table.has_header or (len(free) == len(missing) and ("label" in wanted or places))
    if missing and not (in_order and len(free) >= len(missing)):
        cause = f"it is not plain which column holds the {missing[0].replace('label', 'rating')}s"
        mend = f"With one rating on each row, give --{missing[0]} the name or number of one of"
        raise SyntagmaError(f"{table.name}: {cause}. {mend}: {table.listing()}.")
    places |= dict(zip(missing, free, strict=False))
    if len(set(places.values())) < len(places):
        raise SyntagmaError(f"{table.name}: one column was chosen twice. Choose from: {table.listing()}.")
    return {role: table.header[places[role]] or str(places[role] + 1) for role in wanted}


def _plain(name: str) -> str:
    return re.sub(r"[\W_]|id$", "", name.casefold())


def ids_of(table: Table, column: str) -> list[str]:
    """Return a column of users or items, none of which may be empty."""
    cells = table.strings(column)
    plain = {cell: plain_id(cell) for cell in dict.fromkeys(cells)}
    for cell in plain:
        if not plain[cell]:
            raise table.error(
                cells.index(cell), f"column {column!r} is empty", "Fill it in, or delete the row"
            )
    return list(map(plain.__getitem__, cells))


def plain_id(name: object) -> str:
    """Ids are compared as text, without the space round them, and with accents composed; 7.0 is 7."""
    if isinstance(name, float) and name.is_integer():
        name = int(name)
    return normalize("NFC", str(name).strip())
