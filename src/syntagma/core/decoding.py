"""Bytes to text, in the encoding that was named. One that does not fit is refused, and none is guessed."""

import codecs
import io
from collections.abc import Iterable, Iterator
from itertools import chain

from syntagma.core.errors import FormatError, OptionError

UTF_8 = "utf-8"


def encoding_named(name: str) -> str:
    """Return Python's own name for an encoding.

    >>> encoding_named("Windows-1252"), encoding_named("utf-8-sig")
    ('cp1252', 'utf-8')
    """
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        mend = "Give one that Python knows, such as cp1252, latin-1, utf-16 or shift_jis"
        raise OptionError(f"there is no encoding called {name!r}. {mend}.") from None
    return codecs.lookup(name).name.removesuffix("-sig")


def decoded(pieces: Iterable[bytes], encoding: str, name: str) -> Iterator[str]:
    """Yield the text without a byte order mark, and with LF line endings; errors call it `name`."""
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    pieces, line, begun = chain(pieces, [b""]), 1, False
    for data in pieces if encoding == UTF_8 else _other_than_utf_8(pieces, encoding, name):
        try:
            text = decoder.decode(data, final=not data)
        except UnicodeDecodeError as error:
            line += error.object[: error.start].decode(encoding, "replace").count("\n")
            sign = error.reason if "BOM" in error.reason else f"byte 0x{error.object[error.start]:02x}"
            raise _misfit(name, line, encoding, sign, data) from None
        except UnicodeError as error:
            raise _misfit(name, line, encoding, str(error), data) from None
        if b"\0" in data and "\0" in text:  # as in UTF-16, which otherwise passes for UTF-8
            raise _misfit(name, line + text.count("\n", 0, text.index("\0")), encoding, "byte 0x00", data)
        if text and not begun:
            text, begun = text.removeprefix("\ufeff"), True
        line += text.count("\n")
        if text:
            yield text


def _misfit(name: str, line: int, encoding: str, sign: str, data: bytes) -> FormatError:
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        mend = "Save a document as plain text; or a workbook as .xlsx, and give it where a table is taken"
    elif data.startswith((b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"GIF8")):
        mend = "It is a PDF or a picture: leave it out, or save its words in a text file"
    elif data[7:10] == b'\0{"':  # a header's length in 8 bytes, and then its JSON
        mend = "It is a model, which `annotate` takes after -m, and other commands before their input"
    elif sign == "byte 0x00" and 100 * data.count(0) < len(data):
        mend = "Remove that byte, or if the file is UTF-16, give --encoding utf-16"
    elif encoding == "utf-16" and "BOM" in sign:
        mend = "Say which byte comes first, with --encoding utf-16-le or utf-16-be"
    elif encoding != UTF_8:
        mend = "Give its true encoding with --encoding NAME, or for one file of several --encoding FILE=NAME"
    elif b"\0" in data:
        mend = "Name its encoding, as in --encoding utf-16"
    else:
        mend = "Name its encoding, as in --encoding cp1252 (Western), cp1251 (Cyrillic) or cp932 (Japanese)"
    return FormatError(name, line, f"this is not {encoding.upper()} text ({sign})", mend)


def _other_than_utf_8(pieces: Iterator[bytes], encoding: str, name: str) -> Iterator[bytes]:
    """Pass the pieces on, unless they are UTF-8, which most encodings would garble without complaint."""
    decoder, line = codecs.getincrementaldecoder(UTF_8)(), 1
    keeps_ascii = "a".encode(encoding) == b"a"
    for data in pieces:
        try:
            text = decoder.decode(data, final=not data)
        except UnicodeDecodeError:
            text = "\0"
        if "\0" in text:
            yield from chain([data], pieces)
            return
        if text and not (keeps_ascii and text.isascii()):
            line += next((at for at, each in enumerate(text.split("\n")) if not each.isascii()), 0)
            mend = "Leave out --encoding, or give it for just the files that need it: --encoding FILE=NAME"
            raise FormatError(name, line, f"this is UTF-8 text, which {encoding} would garble", mend)
        line += text.count("\n")
        yield data
