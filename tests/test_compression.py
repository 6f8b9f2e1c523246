"""Compressed files, against the standard library."""

import gzip

import pytest

from syntagma import SyntagmaError
from syntagma.core.files import read_text
from syntagma.formats.lines import write_texts

TEXT = "".join(f"line {number} of the café's menu\n" for number in range(3000))


def test_gzip_is_the_usual_format_and_the_same_each_time(tmp_path):
    for name in "a.gz", "b.gz":
        write_texts([TEXT], tmp_path / name)
    packed = (tmp_path / "a.gz").read_bytes()
    assert packed == (tmp_path / "b.gz").read_bytes() and gzip.decompress(packed).decode() == TEXT
    (tmp_path / "joined.gz").write_bytes(packed + gzip.compress(b"more\n"))
    assert read_text(tmp_path / "joined.gz") == TEXT + "more\n"


def test_a_damaged_gzip_file_is_refused(tmp_path):
    whole = gzip.compress(TEXT.encode())
    for data in (
        whole[:5],
        whole[:-1],
        whole[:10] + b"\xff" + whole[11:],
        whole[:-8] + bytes(8),
        b"plain text",
    ):
        (tmp_path / "a.gz").write_bytes(data)
        with pytest.raises(SyntagmaError, match="cannot be unpacked"):
            read_text(tmp_path / "a.gz")
